package browser

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/internal/evidence"
)

// lateAnswerTime bounds the wait for writes that pages have sent by themselves.
const lateAnswerTime = 2 * time.Second

// LateAnswers gives what the next result would tell of earlier writes, for a job that has no next call.
// It covers every tab, opens none, and gives the writes that are under way a moment to end.
func (s *Session) LateAnswers(ctx context.Context) []evidence.Request {
	if s.callMu.lockContext(ctx) != nil {
		return nil
	}
	defer s.callMu.unlock()
	if s.current == nil {
		return nil
	}
	var tabs []*tab
	s.current.locked(func() { tabs = slices.Clone(s.tabs) })
	a := &action{Session: s, ctx: ctx, result: &Result{}}
	a.facts = recorder{Facts: &a.result.Facts, session: s}
	deadline := time.Now().Add(lateAnswerTime)
	for _, t := range tabs {
		// A tab that is lost meanwhile still has its log.
		_, _ = t.until(ctx, time.Until(deadline), func() bool { return !slices.ContainsFunc(t.network.requests, (*request).isPendingWrite) })
		a.tab = t
		t.locked(func() {
			a.catchLateAnswers()
			a.catchLateFailures()
			a.catchPendingWrites()
		})
	}
	a.facts.recordRequests(ctx, activity{}, false)
	return a.result.Facts.Requests
}

func (r *request) isPendingWrite() bool {
	return r.isWrite() && r.isData() && r.status == 0 && r.awaited()
}

// catchLateAnswers copies the writes that an earlier action stopped waiting for. The caller holds the lock.
func (a *action) catchLateAnswers() {
	for _, r := range a.tab.network.requests {
		if r.givenUp && r.isWrite() && (r.over() || r.status != 0) {
			r.givenUp, r.finished, r.told = false, true, true
			a.facts.caught = append(a.facts.caught, caughtRequest{request: *r, late: true})
			a.result.Write = worse(a.result.Write, r.fate())
		}
	}
}

// catchLateFailures copies the failed writes that the page sent between two calls, as it does with a delayed save,
// and those that were told as pending and have ended since.
// They are not the action's own, and so leave its outcome as it is. The caller holds the lock.
func (a *action) catchLateFailures() {
	const maxTold = 3
	caught := 0
	for _, r := range a.tab.network.requests {
		failed := r.status >= http.StatusBadRequest || r.failure != "" && r.failure != aborted && !r.wasBlocked()
		answered := r.toldPending && (r.status != 0 || r.over())
		if !r.isUntoldWrite() || !failed && !answered {
			continue
		}
		r.told = true
		if caught++; caught <= maxTold {
			a.facts.caught = append(a.facts.caught, caughtRequest{request: *r, late: true})
		}
	}
}

// catchPendingWrites copies the writes that the page sent between two calls and that still have no answer. The caller holds the lock.
func (a *action) catchPendingWrites() {
	for _, r := range a.tab.network.requests {
		if r.isUntoldWrite() && r.isPendingWrite() && !r.toldPending {
			r.toldPending = true
			a.facts.caught = append(a.facts.caught, caughtRequest{request: *r, late: true})
		}
	}
}

// isUntoldWrite reports a write of the page's own frames or workers, whose end no result has told.
func (r *request) isUntoldWrite() bool {
	ownFrame := r.source.parent == nil || r.source.worker
	return !r.told && ownFrame && r.isWrite() && r.isData() && !r.isAnalytics()
}
