package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// Press presses a key or a chord, such as Enter or Control+a, wherever the focus is.
func (s *Session) Press(ctx context.Context, keys string) *Result {
	return s.run(ctx, evidence.Press, "press "+snapshot.Shorten(keys, 40), func(a *action) error {
		events, err := input.ParseChord(keys)
		if err != nil {
			return err
		}
		if err := a.refresh(); err != nil { // the focus moves without a mutation
			return err
		}
		a.result.Facts.Key = a.fact(keys, shortFact)
		d := a.before.Document
		if n := a.before.Focused(); n != nil {
			d, a.result.Action = cmp.Or(n.Content, n.Doc), a.result.Action+" in "+n.Describe()
			a.facts.addTarget(a.tab.page, n)
		}
		a.frame, a.scrollCounts = d.Frame, true
		a.proposal.key = input.KeyName(keys)
		if err := a.permit(d, func() *snapshot.Node { return a.tab.page.Focused() }); err != nil {
			return err
		}
		if err := a.checkFormOnKey(keys); err != nil {
			return err
		}
		if copies(keys) {
			if err := a.refuseNearSecrets(d.Frame, "copying"); err != nil {
				return err
			}
		}
		if a.before.Focused() != nil && movesCaret(keys) {
			a.verify = append(a.verify, func() error {
				a.advice = "The caret, the selection and the clipboard don't show in a snapshot."
				return nil
			})
		}
		a.verify = append(a.verify, a.noteFocus)
		return a.input(events...)
	})
}

func movesCaret(keys string) bool {
	keys = strings.ToLower(keys)
	return strings.Contains(keys, "arrow") || slices.ContainsFunc([]string{"+a", "+c", "home", "end"}, func(end string) bool { return strings.HasSuffix(keys, end) })
}

// noteFocus says where a key has taken the focus, and keeps what it typed out of the evidence.
func (a *action) noteFocus() error {
	was, now := a.before.Focused(), a.tab.page.Focused()
	switch {
	case now == nil || now.Line == nil:
	case was == nil || was.Key() != now.Key():
		a.note("focus", "%s", now.Line)
		a.advice = "Only the focus moved."
	case was.Value() != now.Value():
		actionPage{a}.Entered(now, now.Value())
	}
	return nil
}

// Focus gives an element the keyboard's focus.
func (s *Session) Focus(ctx context.Context, target string) *Result {
	return s.run(ctx, evidence.Focus, "focus "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, "focus")
		if err != nil {
			return err
		}
		a.advice = "It has the focus now."
		return a.form().Focus(e)
	})
}

// IsChord reports whether Press would take these keys.
func IsChord(keys string) bool {
	_, err := input.ParseChord(keys)
	return err == nil
}
