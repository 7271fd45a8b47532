package browser

import (
	"context"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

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
			var err error
			if i > 0 {
				err = a.nextStep()
			}
			if err == nil && !a.tab.page.SameDocument(a.before) {
				err = errPageLeft
			}
			if err == nil {
				err = a.set(f)
			}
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

// set goes by what the control is, whatever the caller took it for.
func (a *action) set(f Field) error {
	e, err := a.aimAt(f.Target, "fill")
	if err != nil {
		return err
	}
	n := e.node
	_, isToggle := n.Checked()
	switch role := n.Role(); {
	case isToggle:
		on, err := parseSwitch(f.Value, n)
		if err != nil {
			return err
		}
		return a.toggle(e, on)
	case role == "slider" && n.Tag != "input":
		return a.slide(e, f.Value)
	case n.Tag == "select" || role == "listbox" || role == "radiogroup" || role == "combobox" && (n.Tag != "input" && n.Tag != "textarea" || n.Has("readonly")):
		return a.choose(e, []string{f.Value})
	}
	check, err := a.enter(e, f.Value, Typing{})
	if err == nil {
		a.verify = append(a.verify, check)
	}
	return err
}

func parseSwitch(value string, n *snapshot.Node) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "on", "yes", "1", "checked", strings.ToLower(n.Name()):
		return true, nil
	case "false", "off", "no", "0", "unchecked":
		return false, nil
	}
	return false, unusable(n, "takes true or false")
}

// Check ticks or clears a checkbox, a radio button or a switch. One that is already so is left alone.
func (s *Session) Check(ctx context.Context, target string, on bool) *Result {
	verb := map[bool]string{true: "check", false: "uncheck"}[on]
	return s.run(ctx, evidence.Check, verb+" "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, verb)
		if err != nil {
			return err
		}
		return a.toggle(e, on)
	})
}

func (a *action) toggle(e *element, on bool) error {
	n := e.node
	checked, isToggle := n.Checked()
	switch {
	case !isToggle:
		return unusable(n, "is not a checkbox, a radio button or a switch; click it instead")
	case checked && !on && strings.HasSuffix(n.Role(), "radio"):
		return unusable(n, "can't be cleared; choose another of its group")
	}
	wrong := func() *snapshot.Node {
		if now := a.tab.page.Successor(n); now != nil {
			if checked, _ := now.Checked(); checked != on || now.Mixed() {
				return now
			}
		}
		return nil
	}
	a.verify = append(a.verify, func() error {
		if wrong() != nil {
			return fmt.Errorf("%s did not take the new state, or did not keep it", n.Describe())
		}
		return nil
	})
	if checked == on && !n.Mixed() {
		a.sent, a.advice = true, "It already was so."
		return nil
	}
	if err := a.click(e, Click{}); err != nil || !n.Mixed() {
		return err
	}
	// The page decides where a click leads from mixed, so it may take a second.
	if err := a.nextStep(); err != nil {
		return err
	}
	now := wrong()
	if now == nil || now.Mixed() {
		return nil
	}
	e, err := a.tab.hold(a.ctx, now)
	if err != nil {
		return err
	}
	return a.click(e, Click{})
}
