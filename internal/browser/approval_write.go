package browser

import (
	"cmp"
	"context"
	"time"
)

// callTabKey has the tab of the call that a write's context comes from.
type callTabKey struct{}

// AskAboutWrite runs ask, which puts an action's held write to a person. It withdraws the question if somebody takes over,
// or if the tab closes or leaves its page: the error is then a *guard.Withdrawn, whatever was answered.
// ctx is the one that Rules.Write was given.
func AskAboutWrite(ctx context.Context, ask func(context.Context) error) error {
	t, _ := ctx.Value(callTabKey{}).(*tab)
	if t == nil {
		return ask(ctx)
	}
	var document world
	t.locked(func() { document = t.main.page })
	taken := t.session.TakenOver()
	whyStale := func() (why error) {
		t.locked(func() {
			switch {
			case t.isGone():
				why = tabClosed
			case isClosed(taken):
				why = takenOver
			case t.main.page != document:
				why = pageChanged
			}
		})
		return why
	}
	if why := whyStale(); why != nil {
		return why
	}
	ctx, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	answered := make(chan error, 1)
	go func() { answered <- ask(ctx) }()
	ticker := time.NewTicker(recheckTime)
	defer ticker.Stop()
	for {
		select {
		case err := <-answered:
			return cmp.Or(whyStale(), err)
		case <-taken:
		case <-ticker.C:
		}
		if why := whyStale(); why != nil {
			withdraw(why)
			<-answered
			return why
		}
	}
}
