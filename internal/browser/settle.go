package browser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

const (
	// settleTime caps the wait for what an action started; a navigation begins it anew.
	settleTime = 5 * time.Second
	// parseTime is how long a document may keep arriving.
	parseTime = 12 * time.Second
	// loadEventTime is how long pictures and the like may hold back the load event.
	loadEventTime = time.Second
	// longestAction ends a chain of navigations.
	longestAction = 35 * time.Second
	tabTime       = 1500 * time.Millisecond
	socketTime    = 700 * time.Millisecond
	// pollGap is the longest pause between two questions to a page that is still busy.
	pollGap = 40 * time.Millisecond
	// maxGlances bounds the looks taken to catch messages that go again before the action is over.
	maxGlances = 4
)

// pageStatus is what the watch script says of a frame, or the sum over frames.
type pageStatus struct {
	Dirty, Moving    bool
	Own, Foreign     int // mutations by the action's work, and by the page's older timers
	Written          int // those of its own that may have written text
	Scrolls, Invalid int
	Tried, Submitted bool
	Passkey          bool // the browser's sheet is asking for one
	Pending          string
	Wait, PutOff     float64 // milliseconds
	Ready            string
	Others           []string
}

func (s *pageStatus) add(more pageStatus) {
	s.Dirty, s.Moving, s.Tried, s.Submitted = s.Dirty || more.Dirty, s.Moving || more.Moving, s.Tried || more.Tried, s.Submitted || more.Submitted
	s.Own, s.Foreign, s.Scrolls, s.Invalid = s.Own+more.Own, s.Foreign+more.Foreign, s.Scrolls+more.Scrolls, s.Invalid+more.Invalid
	s.Written, s.Passkey = s.Written+more.Written, s.Passkey || more.Passkey
	if s.Pending == "" {
		s.Pending, s.Wait = more.Pending, more.Wait
	}
}

func (a *action) totalEffects() (total pageStatus) {
	for _, status := range a.effects {
		total.add(status)
	}
	return total
}

// askFrames calls the watch script in every frame that shows. A "%t" in the call says whether the frame matters.
func (a *action) askFrames(call string) (pageStatus, error) {
	frames := a.tab.liveFrames(false)
	if len(frames) == 0 || frames[0].id != a.tab.main.id {
		return pageStatus{}, errPageLeft
	}
	calls := make([]*cdp.Call, len(frames))
	for i, f := range frames {
		calls[i] = f.target.send("Runtime.evaluate", watchCall(f, strings.Replace(call, "%t", fmt.Sprint(i == 0 || f.id == a.frame), 1)))
	}
	var total pageStatus
	for i, f := range frames {
		var reply evaluation
		if err := f.target.await(a.ctx, calls[i], &reply); err != nil {
			if i == 0 || errors.Is(err, errDialog) || a.ctx.Err() != nil {
				return total, err
			}
			total.Dirty = true
			continue
		}
		status := pageStatus{Dirty: true} // as a page without the script must be taken to be
		_ = reply.decode(&status)
		a.effects[f.page.unique] = status
		for _, address := range status.Others {
			a.others[address] = true
		}
		if i == 0 {
			total.Ready, total.PutOff = status.Ready, status.PutOff
		} else if f.id != a.frame && f.target != a.tab.root && status.Ready != "loading" {
			status.Pending = "" // another site's frame, most often an advert, is busy on its own account
		} else if status.Ready == "loading" && f.response != nil && f.response.began.After(a.tab.began()) {
			status.Pending = "a frame"
		}
		total.add(status)
	}
	a.moving = total.Moving
	return total, nil
}

// needsFrame reports whether the action may have scrolled or resized something, which a page learns only at its next frame.
func (a *action) needsFrame() bool {
	plain := a.mode == moves || a.typing || a.target != nil && !a.scrollIsOwn && a.pixels == nil && !a.scrolling
	return !plain || a.tab.page != nil && a.tab.page.HasPanes()
}

func (t *tab) began() (began time.Time) {
	t.locked(func() { began = t.activity.began })
	return began
}

// settle waits until what the action started is over. Past the cap, it leaves word of what is not.
func (a *action) settle() error {
	t, started := a.tab, time.Now()
	var parsed time.Time
	a.unsettled = ""
	for {
		var changed <-chan struct{}
		var navigating bool
		var loading *request
		var ends int
		var from time.Time
		t.locked(func() {
			changed, navigating, loading, ends, from = a.changed(), t.main.navigating(), t.main.loading, t.network.ends, t.activity.committed
		})
		if from.Before(started) {
			from = started
		}
		pending, gap, limit := "the next page", pollGap, settleTime
		switch {
		case loading != nil && a.since(loading.began) > loadTime, navigating && a.since(started) > longestAction:
			return errSlowLoad
		case navigating:
			limit = longestAction
		default:
			status, err := a.askFrames("poll(" + strconv.FormatBool(a.needsFrame()) + ", %t)")
			if err != nil && !errors.Is(err, errPageLeft) {
				return err
			}
			if status.Ready == "loading" || parsed.Before(from) {
				parsed = time.Now()
			}
			var again bool
			var outside string
			t.locked(func() { outside, again = a.pendingOutside(), t.network.ends != ends || t.main.navigating() })
			switch {
			case err != nil:
			case status.Ready == "loading":
				pending, limit = "the page itself", parseTime
			case outside != "" || status.Pending != "":
				pending = cmp.Or(outside, status.Pending)
			case status.Ready == "interactive" && time.Since(parsed) < loadEventTime:
				pending = "the page's pictures"
			case again:
				pending, gap = "the page's requests", 0
			default:
				return nil
			}
			if status.Pending != "" {
				gap = min(gap, time.Duration(status.Wait*float64(time.Millisecond)))
			}
			if err := a.glance(status, from.Equal(started), time.Since(started)); err != nil {
				return err
			}
		}
		if a.since(from) > limit || a.since(started) > longestAction {
			a.unsettled = pending
			t.locked(a.giveUpRequests)
			return nil
		}
		if err := t.pause(a.ctx, changed, gap); err != nil {
			return err
		}
	}
}

// glance looks at a page that has changed and is still busy, since a message that it shows may soon go again.
func (a *action) glance(status pageStatus, samePage bool, waited time.Duration) error {
	// Ever further apart, so that an animation doesn't use them all up.
	due := 100 * time.Millisecond << len(a.glances)
	beforeLongTimer := status.Pending != "" && status.Wait > 200
	if a.mode != acts || !samePage || status.Own == a.glanced || len(a.glances) >= maxGlances || waited < due && !beforeLongTimer {
		return nil
	}
	a.glanced = status.Own
	page, err := a.tab.lookOnce(a.ctx, false)
	if err == nil {
		a.glances = append(a.glances, page)
	} else if !errors.Is(err, errPageLeft) {
		return err
	}
	return nil
}

// pendingOutside names what the action started that the page's script can't see. The caller holds the lock.
func (a *action) pendingOutside() string {
	t := a.tab
	for _, r := range a.requests() {
		if r.awaited() && (r.kind != "Document" || a.shows(r.frame)) {
			return r.method + " " + shortURL(r.url, t.main.url)
		}
	}
	if a.pendingWrite() {
		return "a write"
	}
	if f := t.frames[a.frame]; f != nil && f.navigating() {
		return "a frame"
	}
	for _, f := range t.frames {
		// A frame in a process of its own is announced a moment before its document is.
		if f.target != nil && f.target.id == f.id && f.page.id == 0 && f.loading == nil && time.Since(f.known) < frameTime {
			return "a frame"
		}
	}
	if slices.ContainsFunc(a.downloads, func(d *download) bool { return !d.over() && d.began.After(t.activity.began) }) {
		return "a download"
	}
	opened := 0
	for _, other := range a.tabs {
		if !other.popup {
			continue
		}
		opened++
		blank := other.activity.committed.IsZero() && time.Since(other.activity.began) < requestedFor && len(other.network.requests) == 0
		if !other.closed && other.dialog == nil && (blank || other.unvetted || other.main.navigating()) {
			return "a new tab"
		}
	}
	if opened < t.activity.tabsAsked && time.Since(t.activity.tabAskedAt) < tabTime {
		return "a new tab"
	}
	if time.Since(t.activity.socketSent) < socketTime {
		return "an answer on a WebSocket"
	}
	return ""
}

// shows reports whether a frame may be in sight: one that was seen to be hidden is not waited for.
func (a *action) shows(frame string) bool {
	if a.tab.page == nil || frame == a.frame {
		return true
	}
	for _, d := range a.tab.page.Documents()[1:] {
		if d.Frame == frame && d.URL != "about:blank" {
			return d.Owner.Rendered()
		}
	}
	return true
}
