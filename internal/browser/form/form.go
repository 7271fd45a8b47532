// Package form sets the controls of a page as a person does, so that the app's own state changes, and reads them back.
// It goes by what a control is and does, never by the library that drew it. It holds no locks: a Driver lives within one action.
package form

import (
	"fmt"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

// Page is the tab that an action runs in.
type Page interface {
	// Before is the page as the action found it, and Latest as it was last seen.
	Before() *snapshot.Page
	Latest() *snapshot.Page
	// Settle waits until the page has reacted to the input so far, and looks at it again.
	Settle() error
	// Hold makes a node of a look usable.
	Hold(*snapshot.Node) (Element, error)
	// Send sends input, and waits until the page has taken it.
	Send(...input.Event) error
}

// Element is a live element of the page.
type Element interface {
	Node() *snapshot.Node
	// Call calls a function of the act script (inject/src/act) on the element, and decodes its value into result, which may be nil.
	Call(result any, function string, args ...any) error
	// Click clicks it with the mouse, or fails without clicking anything else.
	Click() error
	DoubleClick() error
	Hover() error
	// Wheel turns the mouse wheel over it, by pixels.
	Wheel(deltaX, deltaY float64) error
	// DragBy drags it by pixels.
	DragBy(deltaX, deltaY float64) error
	// Reach brings it into view, and gives a point at which the mouse gets to it.
	Reach() (input.Point, error)
	// FillSecrets replaces the names of secrets in a text by their values, if the element's site may have them.
	FillSecrets(text string, appending bool) (filled string, isSecret bool, err error)
	// PutSecret enters text without keys, which another site's frame could catch. keysSafe says that there is no such frame.
	PutSecret(text string) (got string, keysSafe bool, err error)
}

// Report takes what the action's result should say.
type Report interface {
	// Acted says that the page was touched without input events, and Changed that it changed in a way that no snapshot shows.
	Acted()
	Changed()
	// Advise replaces the usual words on what to try if nothing happened.
	Advise(text string)
	Notef(format string, args ...any)
	// Entered records what was typed or chosen.
	Entered(field *snapshot.Node, text string)
	// Verify adds a check to run once the page has settled. Its error fails the action.
	Verify(check func() error)
}

// Driver works the controls of one action.
type Driver struct {
	page   Page
	report Report
}

// NewDriver returns the driver of an action.
func NewDriver(page Page, report Report) *Driver { return &Driver{page, report} }

// Set gives a control of any kind a value: text, an option, a number, or true or false.
func (d *Driver) Set(e Element, value string) error {
	n := e.Node()
	_, isToggle := n.Checked()
	takesText := (n.Tag == "input" || n.Tag == "textarea") && !n.Has("readonly")
	switch role := n.Role(); {
	case isToggle:
		on, err := parseSwitch(value, n)
		if err != nil {
			return err
		}
		return d.Toggle(e, on)
	case role == "slider" && n.Tag != "input":
		return d.slide(e, value)
	case n.Tag == "select" || role == "listbox" || role == "tree" || role == "radiogroup" || role == "combobox" && !takesText:
		return d.Choose(e, []string{value})
	case role == "combobox" && !n.Has("list"):
		return d.typeOrChoose(e, value)
	}
	return d.Type(e, value, Typing{})
}

// Focus gives an element the keyboard's focus.
func (d *Driver) Focus(e Element) error {
	var focused bool
	d.report.Acted()
	if err := e.Call(&focused, "focus"); err != nil || focused {
		return err
	}
	return aim.Refuse(e.Node(), "can't take the keyboard's focus")
}

// checkUncovered refuses a control that a person could not get at, although a script could set it.
func checkUncovered(e Element) error {
	if line := e.Node().Line; line == nil || !line.Covered() {
		return nil
	}
	if _, err := e.Reach(); aim.ProblemOf(err) == aim.Covered {
		return err
	}
	return nil
}

// QuoteAll lists texts for a message, as many as it has room for.
func QuoteAll(texts []string) string {
	const maxTexts = 12
	var quoted []string
	for _, text := range texts[:min(maxTexts, len(texts))] {
		quoted = append(quoted, snapshot.Quote(snapshot.Shorten(text, 60)))
	}
	if len(texts) > maxTexts {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(texts)-maxTexts))
	}
	return strings.Join(quoted, ", ")
}
