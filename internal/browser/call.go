package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

const (
	// hangTime is how long a page may leave a call unanswered before it counts as stuck.
	hangTime = 10 * time.Second
	// frameTime is the same for a frame that the action is not in.
	frameTime = 2 * time.Second
	// loadTime is how long a server may take to begin a page.
	loadTime = 30 * time.Second
	// objectGroup holds the page objects of one call, which are released together.
	objectGroup = "errand"
)

// obstacle says why the tab can't answer now, if it can't. The caller holds the lock.
func (t *tab) obstacle() error {
	switch {
	case t.instance.dead():
		return cdp.ErrClosed
	case t.session.isStopped():
		return &refusal{err: ErrStopped}
	case t.crashed:
		return errCrashed
	case t.closed:
		return t.loss()
	case t.dialog != nil:
		return errDialog
	}
	return nil
}

// loss says how a tab that is closed to the session came to be. The caller holds the lock.
func (t *tab) loss() error {
	if t.fate == "" {
		return errTabClosed
	}
	return fmt.Errorf("%w %s", errTabLeft, t.fate)
}

// wait waits for a reply, racing it against everything that would keep it from coming.
func (t *tab) wait(ctx context.Context, call *cdp.Call, patience time.Duration, result any) error {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	wasLoading, from := false, time.Now()
	for {
		var err error
		var changed <-chan struct{}
		var loading *request
		t.locked(func() { err, changed, loading = t.obstacle(), t.session.changed(), t.main.loading })
		select {
		case <-call.Done():
			if failure := call.Wait(ctx, result); failure == nil || err == nil {
				return t.explain(failure)
			}
		default:
		}
		// Chrome holds calls back during a navigation, and that is no hang.
		switch {
		case err != nil:
			return err
		case loading != nil:
			timer.Reset(loadTime - t.session.since(loading.began))
		case wasLoading:
			from = time.Now()
			timer.Reset(patience)
		}
		wasLoading = loading != nil
		select {
		case <-call.Done():
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timer.C:
			switch left := patience - t.session.since(from); {
			case wasLoading && t.session.since(loading.began) >= loadTime:
				return errSlowLoad
			case !wasLoading && left <= 0:
				return errHung
			case !wasLoading: // a write was held meanwhile
				timer.Reset(left)
			}
		}
	}
}

var pageLeftSigns = []string{"Cannot find context", "context was destroyed", "uniqueContextId not found", "navigated or closed", "Promise was collected", "Could not find object", "Not attached to an active page"}

// explain turns the browser's words for a vanished document into errPageLeft.
func (t *tab) explain(err error) error {
	if err == nil {
		return nil
	}
	var obstacle error
	t.locked(func() { obstacle = t.obstacle() })
	if obstacle != nil && !errors.Is(obstacle, errDialog) {
		return obstacle
	}
	for _, sign := range pageLeftSigns {
		if strings.Contains(err.Error(), sign) {
			return errPageLeft
		}
	}
	if errors.Is(err, cdp.ErrDetached) {
		return errPageLeft
	}
	return err
}

func (t *target) call(ctx context.Context, method string, params cdp.Params, result any) error {
	return t.tab.wait(ctx, t.send(method, params), hangTime, result)
}

// pause waits until something happens in the session, or for a time at most.
func (t *tab) pause(ctx context.Context, changed <-chan struct{}, most time.Duration) error {
	timer := time.NewTimer(most)
	defer timer.Stop()
	select {
	case <-changed:
	case <-timer.C:
	case <-t.instance.conn.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var err error
	t.locked(func() { err = t.obstacle() })
	return err
}

// until waits for a condition on what events write, and reports whether it came to hold in time.
func (t *tab) until(ctx context.Context, most time.Duration, holds func() bool) (bool, error) {
	for deadline := time.Now().Add(most); ; {
		var done bool
		var changed <-chan struct{}
		t.locked(func() { done, changed = holds(), t.session.changed() })
		if done || time.Now().After(deadline) {
			return done, nil
		}
		if err := t.pause(ctx, changed, time.Until(deadline)); err != nil {
			return false, err
		}
	}
}
