package browser

import (
	"context"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// Typing says how to type.
type Typing = form.Typing

// Type puts text into a field or an editor, and reads it back.
func (s *Session) Type(ctx context.Context, target, text string, how Typing) *Result {
	return s.run(ctx, evidence.Type, "type into "+snapshot.Shorten(target, 60), func(a *action) error {
		a.proposal.fields = []Field{{target, text}}
		if how.Append {
			a.proposal.verb = "add to the text in"
		}
		if how.Submit {
			a.proposal.key = "Enter"
		}
		e, err := a.aimAt(target, "type into")
		if err != nil {
			return err
		}
		if e.node.Tag == "select" {
			return a.form().Choose(e, []string{text})
		}
		if how.Submit {
			if err := a.checkForm(e.node, text); err != nil {
				return err
			}
		}
		a.typing = !how.Submit
		if err := a.form().Type(e, text, how); err != nil || !how.Submit {
			return err
		}
		a.result.Action += " and press Enter"
		a.result.Facts.Key, a.advice = "Enter", ""
		return a.input(input.Chord("Enter")...)
	})
}

// Select chooses options by their text or value, in a native list or in a menu that the page draws itself.
func (s *Session) Select(ctx context.Context, target string, values []string) *Result {
	return s.run(ctx, evidence.Select, "select in "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, "select "+form.QuoteAll(values)+" in")
		if err != nil {
			return err
		}
		return a.form().Choose(e, values)
	})
}

// Check ticks or clears a checkbox, a radio button or a switch. One that is already so is left alone.
func (s *Session) Check(ctx context.Context, target string, on bool) *Result {
	verb := map[bool]string{true: "check", false: "uncheck"}[on]
	return s.run(ctx, evidence.Check, verb+" "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, verb)
		if err != nil {
			return err
		}
		return a.form().Toggle(e, on)
	})
}

const maxFields = 100

// Field is a value for a control of any kind: text, an option, a number, or true or false.
type Field struct{ Target, Value string }

// Fill sets fields in order, and stops at the first that fails. All are read back at the end.
func (s *Session) Fill(ctx context.Context, fields []Field) *Result {
	return s.run(ctx, evidence.Fill, "fill a form", func(a *action) error {
		if len(fields) == 0 || len(fields) > maxFields {
			return fmt.Errorf("give 1 to %d fields", maxFields)
		}
		a.typing = true
		var done []string
		for i, f := range fields {
			a.proposal.fields = fields[i:]
			err := a.fillField(f, i > 0)
			if err != nil && i > 0 {
				return fmt.Errorf("field %d of %d (the %d before it were set): %w", i+1, len(fields), i, err)
			} else if err != nil {
				return err
			}
			a.result.Facts.Completed++
			done = append(done, a.target.Describe())
		}
		if len(done) > 3 {
			done = []string{fmt.Sprintf("%d fields", len(done))}
		}
		a.result.Action = "fill " + strings.Join(done, ", ")
		return nil
	})
}

func (a *action) fillField(f Field, afterAnother bool) error {
	if afterAnother {
		if err := a.nextStep(); err != nil {
			return err
		}
	}
	if !a.tab.page.SameDocument(a.before) {
		return errPageLeft
	}
	e, err := a.aimAt(f.Target, "fill")
	if err != nil {
		return err
	}
	return a.form().Set(e, f.Value)
}
