package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

const (
	// secondLookTime is how long a page that seems unchanged gets for its own timers to show an effect.
	secondLookTime = 300 * time.Millisecond
	// tickTime is long enough to see a clock tick again.
	tickTime = 1100 * time.Millisecond
)

// conclude observes what the work did, whether or not it went well, and writes the result.
func (a *action) conclude(err error) {
	var page *snapshot.Page
	if a.tab != nil && !isInterruption(err) && a.ctx.Err() == nil {
		var failure error
		if page, failure = a.observe(err == nil); failure != nil && (err == nil || isInterruption(failure)) {
			err = failure
		}
	}
	if isInterruption(err) && a.tab != nil && a.ctx.Err() == nil {
		page, err = a.recover(err)
	}
	if a.ctx.Err() != nil {
		err = fmt.Errorf("cancelled (%w)", context.Cause(a.ctx))
	}
	a.report(page, err)
}

func isInterruption(err error) bool {
	for _, kind := range []error{errDialog, errCrashed, errTabClosed, errHung, errTabLeft, errSlowLoad, cdp.ErrClosed, cdp.ErrLost, ErrStopped} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}

// observe lets the page settle, looks at it, and reads back what the action meant to do.
func (a *action) observe(wentWell bool) (page *snapshot.Page, err error) {
	if !a.sent {
		if a.showPage && (a.tab.page == nil || a.mode != reads || !wentWell) {
			return a.tab.look(a.ctx, true)
		}
		if a.mode == acts || a.mode == reads {
			return a.tab.page, nil
		}
		return nil, nil
	}
	if err := a.settle(); err != nil {
		return nil, err
	}
	if page, err = a.tab.look(a.ctx, true); err != nil {
		return nil, err
	}
	page, err = a.lookAgain(page)
	if err == nil && wentWell && !page.SameDocument(a.before) {
		page, err = a.awaitDrawing(page)
	}
	if err != nil || !wentWell || !page.SameDocument(a.before) {
		return page, err
	}
	for _, verify := range a.verify {
		if err := verify(); err != nil && !errors.Is(err, errPageLeft) {
			return page, err
		}
	}
	return page, nil
}

// lookAgain gives more time to a page that seems unfinished, or not to have reacted.
func (a *action) lookAgain(page *snapshot.Page) (*snapshot.Page, error) {
	patience := secondLookTime
	switch {
	case a.unsettled != "":
		return page, nil
	case !page.SameDocument(a.before):
		status, err := a.statusIf(page.Unfinished())
		if err != nil || status.PutOff == 0 {
			return page, err
		}
		patience = time.Duration(status.PutOff*float64(time.Millisecond)) + pollGap
	case a.effective || a.advice != "" || page.URL != a.before.URL || a.sideEffects() || a.reacted(a.before, page):
		return page, nil
	default:
		a.tab.locked(a.disownPolling)
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if err := a.tab.pause(a.ctx, nil, pollGap); err != nil {
			return nil, err
		}
		status, err := a.askFrames("poll(false, false)")
		if err != nil && !errors.Is(err, errPageLeft) {
			return nil, err
		}
		if err == nil && !status.Dirty && !a.sideEffects() {
			continue
		}
		if err := a.settle(); err != nil {
			return nil, err
		}
		later, err := a.tab.look(a.ctx, true)
		if err != nil || a.sideEffects() || a.reacted(page, later) {
			return later, err
		}
	}
	return a.tab.page, nil
}

// disownPolling takes any further fetch of an address that the page has fetched, and the action has not, for the page's own.
// The watch script tells those apart only until the first look. The caller holds the lock.
func (a *action) disownPolling() {
	own := a.requests()
	for _, r := range a.tab.network.requests {
		isRead := r.method == http.MethodGet && (r.kind == "Fetch" || r.kind == "XHR")
		if isRead && !slices.ContainsFunc(own, func(other *request) bool { return other.url == r.url }) {
			a.others[r.url] = true
		}
	}
}

// reacted reports whether a page has changed by more than text from its own older timers, which may be just a clock.
func (a *action) reacted(before, after *snapshot.Page) bool {
	changes := snapshot.Diff(before, after)
	effects := a.totalEffects()
	if effects.Own == 0 && effects.Foreign > 0 && after.SameDocument(a.before) {
		changes = slices.DeleteFunc(changes, snapshot.Change.IsText)
	}
	return len(changes) > 0
}

func (a *action) statusIf(needed bool) (pageStatus, error) {
	if !needed {
		return pageStatus{}, nil
	}
	status, err := a.askFrames("poll(false, false)")
	if errors.Is(err, errPageLeft) {
		err = nil
	}
	return status, err
}

// recover deals with whatever cut the call short, and says what the caller should hear of it.
func (a *action) recover(cause error) (*snapshot.Page, error) {
	switch {
	case errors.Is(cause, errSlowLoad):
		a.tab.root.send("Page.stopLoading", nil)
		a.tab.locked(a.tab.main.arrived)
	case errors.Is(cause, ErrStopped):
		return nil, a.stopped()
	case errors.Is(cause, cdp.ErrLost):
		return a.afterLostReply()
	case errors.Is(cause, errHung):
		cause = a.tab.revive(a.ctx)
	}
	if errors.Is(cause, errDialog) {
		if a.sent {
			a.tab.interrupted, a.effective = a, true
			return nil, nil
		}
		if a.mode == reads && a.showPage {
			return nil, nil // the dialog is what there is to see
		}
		return nil, errors.New("a dialog is open, and must be answered first")
	}
	lost := a.tab
	t, _, err := a.ready(a.ctx)
	if err != nil {
		return nil, errors.Join(cause, err)
	}
	page, _ := t.look(a.ctx, true) // the cause matters more than a second failure
	if t == lost {
		return page, cause
	}
	if a.sent {
		// A question about a write of the lost tab is being withdrawn, and the result must tell of that.
		_, _ = t.until(a.ctx, 4*recheckTime, func() bool { return !a.interception.Holding() })
		lost.locked(a.catchRequests)
		a.result.Facts.Began = true
	}
	a.tab, a.before, a.showPage, a.result.Halt = t, nil, true, true
	if errors.Is(cause, errTabClosed) && a.sent {
		a.effective, a.sent = true, false
		return page, nil // as a popup does when its job is done
	}
	a.sent = false
	return page, fmt.Errorf("%s; whether the action took effect is unknown", lossOf(cause))
}
