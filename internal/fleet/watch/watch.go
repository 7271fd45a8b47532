// Package watch reads a page again and again, and tells a person when what it read changes or meets a condition.
//
// A watch is a read-only procedure with a schedule, kept in the fleet's database. Each check starts a browser of its own,
// so it sees the same page whether a daemon runs it or the command line does.
package watch

import (
	"embed"
	"slices"
	"time"

	"github.com/errand/errand/internal/desktop"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Schemas are the tables that watches need besides the fleet's: their own, and those for notifying.
var Schemas = append(slices.Clone(notify.Schemas), store.Schema{Owner: "watches", Migrations: migrations})

// Desktop stands among the names of channels for a notification on this machine's desktop.
const Desktop = "desktop"

// Spec is a watch as it is asked for. It has either a Procedure, or a URL and what to read there.
type Spec struct {
	Name      string            `json:"name"`
	Procedure string            `json:"procedure,omitempty" doc:"NAME or NAME@REVISION of a procedure that reads values"`
	Vars      map[string]string `json:"vars,omitempty"`
	URL       string            `json:"url,omitempty" doc:"The page to read. With a procedure, where that begins"`
	Example   string            `json:"example,omitempty" doc:"The value as the page shows it now, by which errand finds its place"`
	Near      string            `json:"near,omitempty" doc:"Text beside the example, if the page shows that in several places"`
	Read      string            `json:"read,omitempty" doc:"A CSS selector, or a target as in a procedure"`
	Match     string            `json:"match,omitempty" doc:"A regular expression for the value"`
	Every     string            `json:"every,omitempty" doc:"The time between checks, like 15m or 1d; by default 1h"`
	Cron      string            `json:"cron,omitempty" doc:"A schedule, in place of every"`
	When      *Condition        `json:"when,omitempty" doc:"Notify only when this turns true; by default on every change"`
	Decimal   string            `json:"decimal,omitempty" doc:"The page's decimal mark, a point or a comma, for a number like 1.299"`
	Notify    []string          `json:"notify,omitempty" doc:"Channels, or desktop; by default those that take watches, or else the desktop"`
	Profile   string            `json:"profile,omitempty" doc:"A browser profile that is signed in to the site"`
	AllowRead []string          `json:"allow_read,omitempty" doc:"Rules for requests that only sign in or search"`
}

// Values are what a procedure read, by name. Each is a text, a list of texts, or a table as a list of objects.
type Values map[string]any

// State is what the checks so far have left.
type State struct {
	// Values are those of the latest check that read any.
	Values Values `json:"values,omitempty"`
	// Met says whether the condition held for them.
	Met bool `json:"met"`
	// Problem says why the latest check failed.
	Problem string `json:"problem,omitempty"`
	// Broken is set from the notice of a failure until a check succeeds.
	Broken bool `json:"broken"`
	// Checked is when the latest check began, and LastChange when the latest one that found a change did.
	Checked    time.Time `json:"checked,omitzero"`
	LastChange time.Time `json:"last_change,omitzero"`
}

// Watch is a Spec, and where it stands.
type Watch struct {
	Spec
	State
	Site    string    `json:"site"`
	Created time.Time `json:"created"`
	Next    time.Time `json:"next"`

	source string
}

// Entry is one line of a watch's history: a run of checks with the same result.
type Entry struct {
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Checks  int       `json:"checks"`
	Values  Values    `json:"values,omitempty"`
	Problem string    `json:"problem,omitempty"`
	// Numbers has those of the values that hold one number, which can be read in one way only.
	Numbers map[string]float64 `json:"numbers,omitempty"`
	Notice  *Notice            `json:"notice,omitempty"`
}

// Check is the result of running a watch once.
type Check struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	// Changed says that Values differ from Previous. It is false for the first reading.
	Changed bool `json:"changed"`
	// Values are null if the page could not be read, and Previous if it has not been read before.
	Values   Values `json:"values"`
	Previous Values `json:"previous"`
	// Met is left out if there is no condition, or no telling whether it holds.
	Met      *bool    `json:"met,omitempty"`
	Problem  string   `json:"problem,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Notice   *Notice  `json:"notice,omitempty"`
}

// Service adds, checks and lists the watches in a queue's database, which must have been opened with Schemas.
// Any number of them may work on one database, in any number of processes.
type Service struct {
	queue *fleet.Queue
	// read and show stand for the browser and the desktop.
	read reader
	show func(title, text string) error
}

// New gives the service for a queue.
func New(q *fleet.Queue) *Service {
	return &Service{queue: q, read: readInBrowser, show: desktop.Notify}
}

// schedule is the watch's line of cron.
func (s *Spec) schedule() string {
	if s.Cron != "" {
		return s.Cron
	}
	every, _ := parseEvery(s.Every) // checked when it was added
	return "@every " + every.String()
}
