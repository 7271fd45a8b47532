package browser

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// Outcome is the first word of an action's result. It is empty for a look that worked.
type Outcome string

// The outcomes of an action.
const (
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
	Navigated Outcome = "navigated"
	Submitted Outcome = "submitted"
	Blocked   Outcome = "blocked"
	Failed    Outcome = "failed"
)

// Write says what became of the requests by which an action altered something.
type Write string

// The fates of a write.
const (
	NoWrite     Write = ""
	WriteSent   Write = "sent"
	WriteFailed Write = "failed" // stopped, rejected, or still unanswered
)

// Result is the answer to any call of a session.
type Result struct {
	Outcome Outcome
	// Action is what was asked, such as `click button "Save"`.
	Action string
	// Detail follows the outcome on the first line.
	Detail string
	// Facts are what the call did, for code to read.
	Facts evidence.Facts
	// Notes are errand's remarks on what the facts don't cover.
	Notes []Note
	// Body is a snapshot, a diff, or the data that was asked for.
	Body string
	// Value is what a script returned, as JSON.
	Value string
	// TabCount is how many tabs Tabs has listed.
	TabCount int
	// Err is the cause of a blocked or failed outcome.
	Err   error
	Write Write
	// Stopped is the first write of the action that a rule kept from leaving, such as the one that ends a dry run.
	Stopped *guard.Stopped
	// Wall is set when the page lets only a person go on.
	Wall snapshot.Wall
	// NoVision says that the reader can't see pictures, so that the wording advises none.
	NoVision bool
	// Halt says that calls planned before this one no longer fit the page.
	Halt bool
	// Downloads are the paths of the files that have arrived since the last result.
	Downloads []string
	// File is a screenshot or a PDF.
	File *File
	// Page is nil if the page could not be looked at.
	Page *PageState
	// Alert holds the address and words of an open alert, which keeps the page from being looked at.
	Alert *PageState

	showsPage bool // the text names the page, since the body is of a new one
	onlyRead  bool // requests that read were all that came of the action
}

// File is binary content with its media type.
type File struct {
	MediaType string
	Data      []byte
}

// PageState is the current page after a call.
type PageState struct {
	URL, Title, Digest string
	// Prose is all that the page shows or showed during the call, without what the session typed into its fields.
	Prose string
	// Ticks is the state of its boxes and switches.
	Ticks string
	// SignedIn says that the page has cookies, stored data or an Authorization header behind it, so its text may be private.
	SignedIn bool
}

// entries remembers what a session has put into pages.
type entries struct {
	values []string
	// passwords masks those that are rare enough to be masked anywhere.
	passwords atomic.Pointer[secret.Masker]

	hiding sync.Mutex // guards short, and is held while passwords is replaced
	// short has the latest passwords, even those too common to mask in a page. They are hidden as a request's whole field.
	short []string
}

const maxEntries = 200

func (e *entries) add(field *snapshot.Node, text string) {
	if field.IsSecret() {
		e.addPassword(text)
	} else if text = form.Essence(text); text != "" {
		e.values = append(e.values[max(0, len(e.values)-maxEntries):], text)
	}
}

func (e *entries) addPassword(password string) {
	e.hide(password)
	e.hiding.Lock()
	defer e.hiding.Unlock()
	e.short = append(e.short[max(0, len(e.short)-maxEntries):], password)
}

func (e *entries) isPassword(text string) bool {
	e.hiding.Lock()
	defer e.hiding.Unlock()
	return text != "" && slices.Contains(e.short, text)
}

func (e *entries) hide(password string) {
	// A short word such as "admin" would be masked wherever a page happens to use it.
	if len(password) >= 12 || len(password) >= 6 && strings.ContainsFunc(password, func(r rune) bool { return !unicode.IsLetter(r) }) {
		e.hiding.Lock()
		defer e.hiding.Unlock()
		if known := e.passwords.Load(); known.Mask(password) != snapshot.Masked {
			e.passwords.Store(known.With(password, snapshot.Masked))
		}
	}
}

// wrote reports whether a field shows what the session put there, which proves nothing about the page.
func (e *entries) wrote(line *snapshot.Line) bool {
	shown := form.Essence(line.Value())
	return slices.ContainsFunc(e.values, func(value string) bool { return strings.Contains(shown, value) || strings.Contains(value, shown) })
}
