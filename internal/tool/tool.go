// Package tool defines what a model can call. Each sub-package is one family of tools.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/llm"
)

// Tool is one thing that a model can do.
type Tool interface {
	Spec() Spec
	// Run reports every failure in its Result, since the model must hear of it.
	Run(ctx context.Context, args json.RawMessage) Result
}

// Spec describes a tool to models and to the loop.
type Spec struct {
	llm.ToolDef
	// Lane names what the tool acts on. Calls in one lane run in order; others run in parallel.
	Lane string
	// ReadOnly promises that the tool alters nothing outside errand.
	ReadOnly bool
	// Public marks a tool that reads the web, so that its text is as private as the sites that it comes from. Any other tool's is private.
	Public bool
	// Enters marks a tool that puts text into a form, which may then lie there unsent.
	Enters bool
	// InSteps marks a tool that does several actions in one call. It runs each under BeginStep, and the call itself is not on record.
	InSteps bool
	// PageBound, if set, reports whether a call names something of the page that was there when it was planned, such as a ref.
	PageBound func(args json.RawMessage) bool
	// Timeout bounds a call made through Call. Zero leaves it to the caller; a negative one sets no bound.
	Timeout time.Duration
}

// Outcome is the first word of an action's result. A tool that only reads leaves it empty when it worked.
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

// Write says whether a call altered, or tried to alter, something in the outside world.
type Write string

// What became of a write.
const (
	NoWrite     Write = ""
	WriteSent   Write = "sent"
	WriteFailed Write = "failed" // refused, blocked, rejected by the server, or of unknown fate
)

// Result is what a call did: Text and Images for the model, the rest for the runtime.
type Result struct {
	Text    string
	Images  []llm.Image
	Outcome Outcome
	// Summary is one line for a person, such as `click button "Save"`.
	Summary string
	// Detail, if set, tells a person how the call went, where the first line of Text would suit only a model.
	Detail string `json:"-"`
	// Facts are what the call did, for code to read. Text is never parsed.
	Facts evidence.Facts
	// Halt says that the situation has changed, as after a navigation or a dialog. Skips says what that means for later calls.
	Halt bool
	// NeedsPerson says why only a person can go on: an approval, a login, a bot wall.
	NeedsPerson string
	// LoginWall says that a login page came instead of the one asked for. A run that gets no further needs a person.
	LoginWall string
	// Fatal is a fault of the set-up that no other call can get round, such as a missing browser. It ends the run.
	Fatal error `json:"-"`
	// BadArgs marks a call that never started because its arguments were wrong.
	BadArgs bool
	Write   Write
	// Seen is what sources really showed once the call was over: the only ground for evidence.
	// It leaves out the fields that the model typed into, and errand's own words.
	Seen []SeenText
	// Before is a page that was opened for the call, as it stood before the call did anything.
	Before *SeenText
	// Page is the browser's current page after the call, if the call used the browser.
	Page *Page
}

// SeenText is plain text, one block a line, that a source showed.
type SeenText struct {
	URL  string
	Text string
	// Ticks has a line for each named box or switch: its name, then "checked" or "unchecked".
	Ticks string
	// Excerpt means that the text was copied out of a page, and is not the page as it stands.
	Excerpt bool
}

// Page identifies a state of the browser's current page.
type Page struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	// Digest differs between two states exactly when their content or scroll position does.
	Digest string `json:"digest"`
}

// IsError reports whether the call did not do what was asked.
func (r Result) IsError() bool { return r.Outcome == Blocked || r.Outcome == Failed }

// Skips reports whether a call that was planned behind this one, in the same lane, must be left out.
// After a mere navigation, a call that names nothing of the old page goes on.
func (r Result) Skips(next Spec, args json.RawMessage) bool {
	if r.IsError() {
		return true
	}
	byName := next.PageBound != nil && !next.PageBound(args)
	if !r.Halt {
		// A name that was meant for what a click should have opened would fit something else on the page that is still there.
		onField := slices.ContainsFunc(r.Facts.Elements, func(e evidence.Element) bool { return e.Role == "textbox" || e.Role == "searchbox" })
		inVain := r.Outcome == Unchanged && r.Facts.Kind == evidence.Click && r.Write == NoWrite && !onField
		return inVain && byName && !next.ReadOnly
	}
	moved := r.Outcome == Navigated || r.Outcome == Submitted
	waits := r.Facts.Dialog != nil || r.Facts.FileChooser || r.NeedsPerson != "" || r.LoginWall != ""
	wentWrong := r.Write == WriteFailed || r.Facts.Status >= http.StatusBadRequest
	return !moved || waits || wentWrong || !byName
}

// NotRun is the result of a call that was skipped for what an earlier one did.
func NotRun(earlierName string, earlier Result) Result {
	why := "changed the situation"
	if earlier.IsError() {
		why = "failed"
	} else if earlier.Outcome == Unchanged {
		why = "did nothing"
	}
	return Fail("not run, because %s before it %s; call it again if it is still needed", earlierName, why)
}

// Fail is the result of a call that went wrong. The message names the cause and the fix.
func Fail(format string, args ...any) Result {
	return Result{Outcome: Failed, Text: "failed: " + fmt.Sprintf(format, args...)}
}
