package browser

import (
	"context"

	"github.com/errand/errand/internal/browser/formcheck"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

type formCheckKey struct{}

// WithFormCheck keeps the calls that are made with the returned context from sending a form while a field that the task speaks of is unset.
func WithFormCheck(ctx context.Context, task string) context.Context {
	return context.WithValue(ctx, formCheckKey{}, formcheck.New(task))
}

func (a *action) formCheck() *formcheck.Checker {
	checker, _ := a.ctx.Value(formCheckKey{}).(*formcheck.Checker)
	return checker
}

// checkForm comes before Enter in a control, which first gets the text typed.
func (a *action) checkForm(control *snapshot.Node, typed string) error {
	if err := a.formCheck().Activate(a.tab.page, control, typed); err != nil {
		a.target = nil // no write was tried, so none has failed
		return &refusal{err: err}
	}
	return nil
}

// checkFormOnClick comes before a click. One on a field sends nothing.
func (a *action) checkFormOnClick(target *snapshot.Node) error {
	if target.Closest(func(at *snapshot.Node) bool { return at.Submits() || at.Role() == "button" }) == nil {
		return nil
	}
	return a.checkForm(target, "")
}

// checkFormOnKey comes before a key press: Enter, or the space bar, which clicks a button.
func (a *action) checkFormOnKey(keys string) error {
	focused := a.before.Focused()
	if focused == nil {
		return nil
	}
	switch input.KeyName(keys) {
	case "Enter":
		return a.checkForm(focused, "")
	case " ":
		return a.checkFormOnClick(focused)
	}
	return nil
}
