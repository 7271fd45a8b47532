package browser

import (
	"errors"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/guard"
)

// beaconTime is how long an action waits for its beacon to reach the rules.
const beaconTime = 500 * time.Millisecond

// WritesSent counts what has left the session's pages, whatever caused it: the writes that its rule let through,
// analytics aside, and messages on WebSockets. It may be called at any time.
func (s *Session) WritesSent() int64 { return s.writesSent.Load() }

// since is time.Since without the time for which writes were held, as they are while a person or a judge decides,
// and without the time up to the extension's latest return.
func (s *Session) since(from time.Time) time.Duration {
	passed := min(time.Since(from), s.instance.uptime())
	return passed - s.interception.HeldSince(time.Now().Add(-passed))
}

// claimWrites has the writes that follow put down to the action.
func (a *action) claimWrites() {
	a.tab.root.interception.Input(intercept.Input{Action: a.result.Action, Frame: a.frame, Navigation: a.mode == moves})
}

// pendingWrite reports whether the rules have yet to decide on a write. The caller holds the instance's lock.
func (a *action) pendingWrite() bool {
	isFreshBeacon := func(r *request) bool {
		return r.kind == "Ping" && !r.over() && r.status == 0 && time.Since(r.began) < beaconTime
	}
	return a.options.Strict && (a.interception.Holding() || slices.ContainsFunc(a.requests(), isFreshBeacon))
}

// stoppedWrite gives the refusal of the first write that the action caused, and tells of those that pages sent by themselves.
func (a *action) stoppedWrite() (own error) {
	const maxTold = 3
	if a.interception == nil {
		return nil
	}
	told := 0
	for _, write := range a.interception.TakeStopped() {
		sent := a.sent || a.result.Facts.Began // also to a tab that has been lost since
		byAction := write.ByAction && sent && !a.waiting && !a.others[write.URL]
		if byAction && own == nil {
			own = &refusal{err: write.Err}
		} else if !byAction && !write.Routine && told < maxTold {
			a.note("stopped", "the page's own %v", write.Err)
			told++
		}
	}
	if own != nil {
		a.result.Write = WriteFailed
		a.result.Stopped, _ = errors.AsType[*guard.Stopped](own)
	}
	return own
}
