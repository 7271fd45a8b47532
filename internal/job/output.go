package job

import (
	"encoding/json"
	"fmt"

	"github.com/errand/errand/internal/textutil"
)

// Output is what a job hands over besides its answer.
type Output struct {
	// Data fits the job's schema. Without a schema it is the rows that were collected, if there are any.
	Data json.RawMessage `json:"data,omitempty"`
	// List is set if the rows of Data were copied from pages by code.
	List  *List  `json:"list,omitempty"`
	Files []File `json:"files,omitempty"`
	// Question is the one that nobody was there to answer, and Options are the answers that it offered.
	Question string   `json:"question,omitempty"`
	Options  []string `json:"options,omitempty"`
}

// List tells how rows were collected.
type List struct {
	Rows  int `json:"rows"`
	Pages int `json:"pages"`
	// Complete means that the list was read to its end. Otherwise Reason says why not.
	Complete bool   `json:"complete"`
	Reason   string `json:"reason,omitempty"`
	// Sources has, for each row in order, the address of the page that showed it.
	Sources []string `json:"sources"`
}

// String says in a line how much was read.
func (l List) String() string {
	read := fmt.Sprintf("%s from %s", textutil.Counted(l.Rows, "row"), textutil.Counted(l.Pages, "page"))
	if l.Complete {
		return read + ", to the end of the list"
	}
	return read + ", not the whole list: " + l.Reason
}

// File is one that a job wrote or downloaded.
type File struct {
	Path       string `json:"path"`
	Bytes      int64  `json:"bytes"`
	Downloaded bool   `json:"downloaded,omitempty"`
}

// Question is something that only the person knows.
type Question struct {
	Text string `json:"text"`
	// Options are likely answers. Any other will do too.
	Options []string `json:"options,omitempty"`
}

// Plan is a model's own account of a long job. Nothing in it is evidence.
type Plan struct {
	// Text has the steps and the notes.
	Text string `json:"text,omitempty"`
	// Done of Total items are dealt with. Total is 0 if they have not been counted.
	Done  int `json:"done"`
	Total int `json:"total"`
}
