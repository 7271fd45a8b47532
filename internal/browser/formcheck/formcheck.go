// Package formcheck keeps a small model from sending a form before it has set the fields that its task speaks of.
//
// It does not know what a task means. It compares the task's text with the form's own labels, options and values,
// in any language, and points out a field that seems to have been forgotten.
package formcheck

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser/snapshot"
)

// maxReported is the number of fields that one refusal names.
const maxReported = 3

// Checker follows the actions of one run. It is safe for concurrent use, and a nil Checker objects to nothing.
type Checker struct {
	task string

	mu sync.Mutex
	// targets are what the action under way has aimed at. They count as set once it has succeeded.
	targets []snapshot.Key
	set     map[snapshot.Key]bool
	// reported has the fields that a refusal has named.
	reported map[snapshot.Key]bool
}

// New makes a Checker for a task.
func New(task string) *Checker {
	return &Checker{task: task, set: map[snapshot.Key]bool{}, reported: map[snapshot.Key]bool{}}
}

// Aimed notes a target of the action under way.
func (c *Checker) Aimed(n *snapshot.Node) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.targets = append(c.targets, n.Key())
}

// Done notes the end of an action.
func (c *Checker) Done(succeeded bool) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if succeeded {
		for _, key := range c.targets {
			c.set[key] = true
		}
	}
	c.targets = nil
}

// Activate is asked before a control is clicked or gets Enter. typed is the text that it gets first, if any.
// An error means that this would send a form too early, and says which fields to set.
//
// A field that has an option which the task names holds the form until the field has been set, to any value.
// Every other doubt is raised once.
func (c *Checker) Activate(page *snapshot.Page, control *snapshot.Node, typed string) error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	scope := c.formOf(page, control)
	if scope == nil {
		return nil
	}
	f := form{page: page, fields: fieldsOf(page, scope), set: c.set}
	if typed != "" {
		f.typedInto, f.typed = control, typed
	}
	var problems []string
	for _, d := range f.doubts(c.task) {
		key := d.field.Node.Key()
		if len(problems) < maxReported && (d.firm || !c.reported[key]) {
			c.reported[key] = true
			problems = append(problems, d.String())
		}
	}
	if len(problems) == 0 {
		return nil
	}
	undone := "the form was not sent"
	if typed != "" {
		undone = "nothing was typed or sent"
	}
	return fmt.Errorf("%s, because %s. Use browser_fill_form first; if a field is right as it is, give it that same value", undone, strings.Join(problems, "; and "))
}

// formOf gives the element whose fields a control would send, or nil.
func (c *Checker) formOf(page *snapshot.Page, control *snapshot.Node) *snapshot.Node {
	if submitter := control.Closest((*snapshot.Node).Submits); submitter != nil {
		return submitter.Form()
	}
	isTextInput := control.Tag == "input" && control.Role() != "button" && control.Role() != "combobox"
	if form := control.Form(); form != nil && (isTextInput || control.Tag == "select") {
		return form
	}
	// A script's form has no markup to tell by. Take a plain button that follows a field which the run has set.
	button := control.Closest(func(at *snapshot.Node) bool { return at.Role() == "button" })
	if button == nil || button.Has("aria-haspopup") || button.Has("aria-expanded") || button.Has("aria-pressed") {
		return nil
	}
	for _, line := range slices.Backward(page.Lines) {
		if n := line.Node; isField(line) && c.set[n.Key()] && n.Doc == button.Doc && n.Before(button) {
			return button.Closest(func(at *snapshot.Node) bool { return at.Contains(n) })
		}
	}
	return nil
}

// fieldsOf lists the fields that a form shows, and that can be altered.
func fieldsOf(page *snapshot.Page, scope *snapshot.Node) (fields []*snapshot.Line) {
	for _, line := range page.Lines {
		n := line.Node
		if isField(line) && (scope.Contains(n) || n.Form() == scope) && !n.Disabled() && !n.IsSecret() {
			fields = append(fields, line)
		}
	}
	return fields
}

func isField(line *snapshot.Line) bool {
	if line.Ref == "" {
		return false
	}
	_, isToggle := line.Node.Checked()
	return line.IsField() || isToggle && line.Role != "button"
}
