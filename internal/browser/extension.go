package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
)

// quietWait is how long the extension may be away before the person is told.
const quietWait = 1500 * time.Millisecond

// ErrStopped is the answer to every call once the person has cancelled the browser's debugging bar, until they give a tab again.
var ErrStopped error = &guard.Refusal{NeedsPerson: true, Reason: "the debugging bar in the browser was cancelled, which stops errand until it is given a tab again"}

// relayed is the state of an instance that is reached through the extension.
type relayed struct {
	notify func(string)
	// away is set while no host is connected, and back is when one last was again. No time limit counts what lies before.
	away atomic.Bool
	back atomic.Pointer[time.Time]

	// Guarded by the instance's lock.
	telling *time.Timer
	offered bool   // the person may have offered a tab that nobody has taken
	ended   string // why the bridge hung up
}

// consent is what the person has said about a session's use of their browser. Its lock is taken last.
type consent struct {
	mu      sync.Mutex
	tab     int   // given, and not taken yet
	others  []int // given with it
	stopped bool
	onStop  func()
}

func (b *Browser) relay(ctx context.Context, state *accessState) (*instance, error) {
	transport, err := b.options.Extension(ctx)
	if err != nil {
		return nil, err
	}
	inst := newInstance(transport, nil, &relayed{notify: b.options.Notify, offered: true}, state)
	if err = inst.start(ctx); err == nil {
		return inst, nil
	}
	if inst.close(); inst.relay.ended != "" {
		return nil, errors.New(inst.relay.ended)
	}
	return nil, fmt.Errorf("can't reach the extension (%w): %s", err, b.options.Face.Say(advice.CheckExtension))
}

func (inst *instance) onRelay(event cdp.Event) {
	r := inst.relay
	if r.telling != nil {
		r.telling.Stop()
	}
	switch event.Method {
	case "Relay.waiting":
		if r.away.Store(true); r.notify != nil {
			r.telling = time.AfterFunc(quietWait, func() {
				if !inst.dead() {
					r.notify("waiting for the extension, which looks for work every 30 s; a click in the browser's window wakes it sooner")
				}
			})
		}
	case "Relay.resumed":
		r.back.Store(new(time.Now()))
		r.away.Store(false)
		on(event, func(e struct{ Gap bool }) {
			for _, target := range inst.targets {
				target.tab.behind = target.tab.behind || e.Gap
			}
		})
	case "Relay.offered":
		r.offered = true
	case "Relay.ended":
		on(event, func(e struct{ Reason string }) { r.ended = e.Reason })
	case "Relay.stopped":
		for s := range inst.sessions {
			if len(s.tabs) > 0 {
				s.stop()
			}
		}
	}
}

// uptime is how long the extension has been there without a break. Other instances have none.
func (inst *instance) uptime() time.Duration {
	if inst != nil && inst.relay != nil {
		if inst.relay.away.Load() {
			return 0
		}
		if back := inst.relay.back.Load(); back != nil {
			return time.Since(*back)
		}
	}
	return 1<<63 - 1
}

// Give makes one of the person's tabs the current one from the next call on. Any others join the session's tabs.
// The extension must have been told of each too.
func (s *Session) Give(tabID int, others ...int) {
	s.consent.mu.Lock()
	defer s.consent.mu.Unlock()
	s.consent.tab, s.consent.others, s.consent.stopped = tabID, others, false
}

// TabID is the extension's number for the tab that the session is in, or 0. It waits for no call.
func (s *Session) TabID() int {
	shown, _ := s.Shown()
	t, is := shown.(liveTab)
	if !is || t.instance.relay == nil {
		return 0
	}
	id, _ := strconv.Atoi(t.root.session) // the extension names a tab's session by its number
	return id
}

// OnStop sets what is called, on a goroutine of its own, when the person cancels the debugging bar.
func (s *Session) OnStop(stop func()) {
	s.consent.mu.Lock()
	defer s.consent.mu.Unlock()
	s.consent.onStop = stop
}

func (s *Session) stop() {
	s.consent.mu.Lock()
	defer s.consent.mu.Unlock()
	if !s.consent.stopped && s.consent.onStop != nil {
		go s.consent.onStop()
	}
	s.consent.stopped = true
	s.notify()
}

func (s *Session) isStopped() bool {
	s.consent.mu.Lock()
	defer s.consent.mu.Unlock()
	return s.consent.stopped
}

// LetGo is Close for the person's browser, except that the tabs which the session opened stay too, as the person's.
func (s *Session) LetGo() {
	s.callMu.lock()
	if inst := s.instance; inst != nil && inst.relay != nil {
		inst.mu.Lock()
		for _, t := range s.tabs {
			t.theirs = t.theirs || t.main.url != "about:blank"
		}
		inst.mu.Unlock()
	}
	s.callMu.unlock()
	s.Close()
	s.Give(0)
	if s.browser.options.Extension != nil {
		s.browser.CloseIfUnused()
	}
}

// takeGivenTabs takes the tabs that the person has given since the last call, and catches up with what a stopped worker missed.
func (s *Session) takeGivenTabs(ctx context.Context) error {
	inst := s.instance
	s.consent.mu.Lock()
	given, others := s.consent.tab, s.consent.others
	s.consent.tab, s.consent.others = 0, nil
	s.consent.mu.Unlock()
	if given != 0 {
		if _, err := s.take(ctx, cdp.Params{"tabId": given}); err != nil {
			return err
		}
	}
	s.takeOthers(ctx, others)
	inst.mu.Lock()
	offered := inst.relay.offered && s.options.Offered != nil
	inst.relay.offered = inst.relay.offered && !offered
	inst.mu.Unlock()
	for offered {
		t, err := s.take(ctx, nil)
		if err != nil {
			inst.mu.Lock()
			inst.relay.offered = true // there may be more
			inst.mu.Unlock()
			return err
		}
		if offered = t != nil; offered {
			s.Give(0)
			s.note("tab", "the user gave you %s", describeTab(s.tabFacts(t)))
		}
	}
	if s.isStopped() {
		return &refusal{err: ErrStopped}
	}
	inst.mu.Lock()
	defer inst.mu.Unlock()
	for _, t := range s.tabs {
		if t.behind && t.dialog == nil {
			t.catchUp()
		}
	}
	return nil
}

// takeOthers adds tabs of the person's, and stays in the current one. The work can go on without one that can't be had.
func (s *Session) takeOthers(ctx context.Context, tabIDs []int) {
	current := s.current
	for _, id := range tabIDs {
		if _, err := s.take(ctx, cdp.Params{"tabId": id}); err != nil {
			s.note("tab", "one of the tabs that the user named is left out: %v", err)
		}
	}
	s.current = current
}

// take attaches to a tab of the person's, and makes it the current one. It gives nil if none was offered.
func (s *Session) take(ctx context.Context, which cdp.Params) (*tab, error) {
	t, err := s.instance.obtainTab(ctx, s, "Relay.take", which)
	if refused, ok := errors.AsType[*cdp.Error](err); ok {
		return nil, fmt.Errorf("the user's tab can't be controlled: %s", refused.Message)
	}
	if t == nil && err == nil && which != nil {
		return nil, errors.New("the user's tab can't be controlled: another of errand's tasks is at work in it")
	}
	if t == nil {
		return nil, err
	}
	t.locked(func() {
		t.theirs = true
		t.root.learnFrames(nil)
	})
	if which == nil {
		s.options.Offered(t.url())
	}
	if s.options.Visit != nil {
		if err := s.options.Visit(ctx, t.url()); err != nil {
			t.locked(func() {
				t.close()
				s.tabs = slices.DeleteFunc(s.tabs, func(other *tab) bool { return other == t })
			})
			return nil, &refusal{err: err}
		}
	}
	s.current = t
	// Its reply follows the news of the page's frames. A dialog that is open is found by the call that comes next.
	_ = t.root.call(ctx, "Page.getFrameTree", nil, nil)
	return t, nil
}

// stopped is the error of a call that the person's stop has cut short.
func (a *action) stopped() error {
	if a.sent {
		return &refusal{err: fmt.Errorf("%w; whether the action took effect is unknown", ErrStopped)}
	}
	return &refusal{err: ErrStopped}
}

// afterLostReply looks at the page, since a call that may have run is never sent again.
func (a *action) afterLostReply() (page *snapshot.Page, err error) {
	a.tab.locked(a.tab.catchUp)
	if !a.sent {
		return nil, fmt.Errorf("%w, before anything was done; try again", cdp.ErrLost)
	}
	if a.settle() == nil {
		page, _ = a.tab.look(a.ctx, true) // the cause matters more than a second failure
	}
	return page, fmt.Errorf("%w, so whether the action took effect is unknown; it was not sent again: check the page before you repeat it", cdp.ErrLost)
}

// catchUp has a tab's targets tell again of their contexts and addresses. The caller holds the lock.
func (t *tab) catchUp() {
	t.behind, t.framesChanged = false, true
	t.network.cutOff(func(r *request) bool { return r.status != 0 }) // its end may have been among the news
	for _, target := range t.instance.targets {
		if target.tab != t || target.worker {
			continue
		}
		target.send("Runtime.disable", nil)
		target.send("Runtime.enable", nil)
		target.interception.Rebind()
		target.learnFrames(nil)
	}
}

type frameTree struct {
	Frame struct {
		ID, URL     string
		Loader      string `json:"loaderId"`
		Fragment    string `json:"urlFragment"`
		Unreachable string `json:"unreachableUrl"`
	}
	Children []frameTree `json:"childFrames"`
}

// learnFrames asks for the addresses of frames whose loading was not seen, and then calls then. The caller holds the lock.
func (t *target) learnFrames(then func(context.Context)) {
	tab, before := t.tab, map[string]string{}
	for id, f := range tab.frames {
		before[id] = f.url
	}
	var learn func(frameTree)
	learn = func(tree frameTree) {
		// An event that has come meanwhile is the later news.
		if f := tab.frames[tree.Frame.ID]; f != nil && f.url == before[f.id] && len(tree.Frame.URL) > len(":") {
			f.url = cmp.Or(tree.Frame.Unreachable, tree.Frame.URL+tree.Frame.Fragment)
			if tree.Frame.Unreachable == "" && f.url != "about:blank" {
				f.requested = time.Time{}
			}
		}
		// A page can arrive after its request was seen, and before its frame is listened to.
		if f := tab.frames[tree.Frame.ID]; f != nil && f.loading != nil && f.loading.loader == tree.Frame.Loader {
			f.response = f.loading
			f.arrived()
		}
		for _, child := range tree.Children {
			learn(child)
		}
	}
	call := t.send("Page.getFrameTree", nil)
	tab.instance.helpers.Go(func() {
		var reply struct{ FrameTree frameTree }
		if call.Wait(tab.instance.life, &reply) == nil {
			tab.locked(func() { learn(reply.FrameTree) })
		}
		if then != nil {
			then(tab.instance.life)
		}
	})
}

// joinLate takes up a popup, which the extension can attach to only once it is on its way. The caller holds the lock.
func (t *tab) joinLate() {
	asked := t.main.url
	if t.unvetted = true; asked != "about:blank" {
		t.main.requested = time.Now().Add(tabTime)
	}
	t.root.learnFrames(func(ctx context.Context) { t.vet(ctx, asked, t.url()) })
}

// vet empties a popup that has gone where it may not.
func (t *tab) vet(ctx context.Context, addresses ...string) {
	var refused error
	for _, address := range slices.Compact(addresses) {
		if visit := t.session.options.Visit; visit != nil && refused == nil && address != "about:blank" {
			refused = visit(ctx, address)
		}
	}
	t.locked(func() {
		if refused != nil {
			t.activity.refusals = append(t.activity.refusals, &refusal{err: refused})
			t.main.arrived()
			t.root.send("Page.navigate", cdp.Params{"url": "about:blank"})
		}
		if t.unvetted = false; t.instance.sessions[t.session] {
			t.session.notify()
		}
	})
}
