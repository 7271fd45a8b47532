package browser

import (
	"context"
	"crypto/sha256"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
)

const (
	maxRemembered = 4096
	// partingTime is how long the requests of a page that has just closed are still waited for.
	partingTime = 150 * time.Millisecond
)

// shield guards what no tab's own guard sees: service workers, shared workers, and what a page sends as it closes.
// It stands at the browser's own target, where it lets everything that is not a guarded session's go on at once.
// The link's lock guards it.
type shield struct {
	kinds   []string                 // that the browser's own target holds; nil while the shield is down
	frames  map[string]*Session      // also those that have gone
	workers map[string]*sharedWorker // by CDP session
	passed  map[[sha256.Size]byte]int
}

// sharedWorker is a service worker or a shared worker, which belongs to a site rather than to a tab.
type sharedWorker struct {
	id, session, context, site string
	held, strict               bool
}

func (inst *instance) shields(s *Session) bool {
	o := &s.options
	// A journal alone is no reason to stand between a person's own browser and the network.
	return o.Strict || o.Request != nil || o.Write != nil && inst.process != nil
}

// fitShield raises, widens or lowers the shield to suit the sessions. The caller holds the lock.
func (inst *instance) fitShield() (calls []*cdp.Call) {
	var kinds []string
	for s := range inst.sessions {
		if inst.shields(s) && (kinds == nil || s.options.Request != nil) {
			kinds = s.options.heldKinds()
		}
	}
	was := inst.shield.kinds
	inst.shield.kinds = kinds
	inst.fitWorkers()
	switch {
	case kinds == nil && was != nil:
		calls = append(calls, inst.conn.Send("", "Fetch.disable", nil))
	case kinds != nil:
		calls = append(calls, inst.conn.Send("", "Fetch.enable", fetchPatterns(kinds)))
	}
	if kinds != nil && inst.shield.workers == nil {
		inst.shield.workers, inst.shield.frames, inst.shield.passed = map[string]*sharedWorker{}, map[string]*Session{}, map[[sha256.Size]byte]int{}
		calls = append(calls, inst.conn.Send("", "Target.setAutoAttach", autoAttach("page", "service_worker", "shared_worker")))
	}
	return calls
}

func (inst *instance) noteFrame(s *Session, id string) {
	if !inst.shields(s) {
		return
	}
	if len(inst.shield.frames) >= maxRemembered {
		maps.DeleteFunc(inst.shield.frames, func(id string, owner *Session) bool { return !inst.sessions[owner] || owner.tabOfFrame(id) == nil })
	}
	inst.shield.frames[id] = s
}

func siteOf(address string) string {
	parsed, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

// noteSite makes a site's workers answer to a session that is about to open it.
func (inst *instance) noteSite(s *Session, address string) {
	if site := siteOf(address); !s.sites[site] && site != "" {
		s.sites[site] = true
		inst.fitWorkers()
	}
}

func (inst *instance) addWorker(a attachment) {
	inst.shield.workers[a.Session] = &sharedWorker{id: a.Info.ID, session: a.Session, context: a.Info.Context, site: siteOf(a.Info.URL)}
	inst.fitWorkers()
	inst.conn.Send(a.Session, "Runtime.runIfWaitingForDebugger", nil)
}

// strictest gives the guarded session that fits, preferring one that may refuse writes.
func (inst *instance) strictest(fits func(*Session) bool) (found *Session) {
	for s := range inst.sessions {
		if inst.shields(s) && fits(s) && (found == nil || s.options.Strict) {
			found = s
		}
	}
	return found
}

// masterOf gives the session whose rules hold for a worker: one that has been on its site.
func (inst *instance) masterOf(w *sharedWorker) *Session {
	return inst.strictest(func(s *Session) bool { return s.home == w.context && (w.site == "" || s.sites[w.site]) })
}

// fitWorkers guards the workers that have a master, and leaves the others as they were.
func (inst *instance) fitWorkers() {
	for _, w := range inst.shield.workers {
		master := inst.masterOf(w)
		held, strict := master != nil, master != nil && master.options.Strict
		if held && !w.held {
			inst.conn.Send(w.session, "Fetch.enable", fetchPatterns([]string{""}))
		} else if w.held && !held {
			inst.conn.Send(w.session, "Fetch.disable", nil)
		}
		if strict && !w.strict {
			guardSockets(inst.conn, w.session, true)
		} else if w.strict && !strict {
			inst.conn.Send(w.session, "Runtime.evaluate", cdp.Params{"expression": inject.GuardAPI + "?.lift()"})
		}
		w.held, w.strict = held, strict
	}
}

func (p *paused) fingerprint() [sha256.Size]byte {
	return sha256.Sum256(append([]byte(p.Network+" "+p.Request.Method+" "+p.Request.URL+" "), p.write().Body...))
}

// notePass remembers a write that was let go at a page or a worker, since it is held once more at the browser's own target.
func (sh *shield) notePass(p *paused) {
	if sh.kinds == nil || p.session == "" || !p.isWrite() {
		return
	}
	if len(sh.passed) >= maxRemembered {
		clear(sh.passed)
	}
	sh.passed[p.fingerprint()]++
}

func (sh *shield) usePass(p *paused) bool {
	if !p.isWrite() {
		return false
	}
	key := p.fingerprint()
	left := sh.passed[key]
	if sh.passed[key] = left - 1; left <= 1 {
		delete(sh.passed, key)
	}
	return left > 0
}

// onPausedOutside takes a request that was held at a worker or at the browser's own target.
func (inst *instance) onPausedOutside(p *paused) {
	w := inst.shield.workers[p.session]
	if p.session == "" {
		if inst.shield.usePass(p) || !p.isWrite() && p.Kind == "Document" {
			inst.release(p, true)
			return
		}
		for _, other := range inst.shield.workers {
			if other.id == p.Frame {
				w = other
			}
		}
	} else if w == nil {
		inst.release(p, false) // of a tab that its session has left
		return
	}
	owner := inst.shield.frames[p.Frame]
	if w != nil {
		owner = inst.masterOf(w)
	}
	switch {
	case owner != nil && w != nil && w.strict && p.isWrite() && !inst.allGuarded():
		inst.judgeUnlessRelayed(owner, w, p)
		return
	case owner == nil && p.isWrite() && inst.allGuarded():
		owner = inst.strictest(func(*Session) bool { return true })
	}
	if owner == nil {
		inst.release(p, true)
	} else {
		inst.judge(owner, nil, p)
	}
}

// allGuarded reports that nobody in this browser may write unasked.
func (inst *instance) allGuarded() bool {
	return inst.process != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(inst.sessions)), func(s *Session) bool { return !s.options.Strict })
}

// judgeUnlessRelayed lets a service worker pass on what a tab has asked of it. That tab is another's, since ours bypass it.
func (inst *instance) judgeUnlessRelayed(s *Session, w *sharedWorker, p *paused) {
	call := inst.conn.Send(w.session, "Runtime.evaluate", cdp.Params{"expression": inject.GuardAPI + "?.relays(" + quoteJS(p.Request.Method+" "+p.Request.URL) + ")", "returnByValue": true})
	inst.deliberate(s, true, func(ctx context.Context) func() {
		ctx, cancel := context.WithTimeout(ctx, frameTime)
		defer cancel()
		var reply evaluation
		var relayed bool
		if call.Wait(ctx, &reply) == nil && reply.decode(&relayed) == nil && relayed {
			return func() { inst.release(p, true) }
		}
		return func() { inst.judge(s, nil, p) }
	})
}

// closeGuarded closes a strict session's tabs while the guard still stands.
// A request that is held when the connection ends would be sent, and so would one that a page sends as it closes.
func (inst *instance) closeGuarded(s *Session) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*closeTime)
	defer cancel()
	until := func(holds func() bool) {
		for ; ctx.Err() == nil && !inst.dead(); time.Sleep(5 * time.Millisecond) {
			inst.mu.Lock()
			done := holds()
			if inst.mu.Unlock(); done {
				return
			}
		}
	}
	s.keeper.setClosing(true)
	until(s.keeper.idle)
	var tabs []*tab
	until(func() bool {
		for _, target := range inst.targets {
			if target.tab.session == s {
				target.send("Network.setBlockedURLs", cdp.Params{"urls": []string{"*"}})
			}
		}
		for _, t := range s.tabs {
			tabs = append(tabs, t)
			t.close()
		}
		return true
	})
	until(func() bool { return !slices.ContainsFunc(tabs, func(t *tab) bool { return !t.closed }) })
	if len(tabs) > 0 && !inst.dead() {
		time.Sleep(partingTime)
	}
	until(s.keeper.idle)
	_ = inst.conn.Send("", "Target.getTargetInfo", nil).Wait(ctx, nil) // any reply shows that the refusals have arrived
}
