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
	mostRemembered = 4096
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

func (l *link) shields(s *Session) bool {
	o := &s.options
	// A journal alone is no reason to stand between a person's own browser and the network.
	return o.Strict || o.Request != nil || o.Write != nil && l.process != nil
}

// fitShield raises, widens or lowers the shield to suit the sessions. The caller holds the lock.
func (l *link) fitShield() (calls []*cdp.Call) {
	var kinds []string
	for s := range l.sessions {
		if l.shields(s) && (kinds == nil || s.options.Request != nil) {
			kinds = s.options.heldKinds()
		}
	}
	was := l.shield.kinds
	l.shield.kinds = kinds
	l.fitWorkers()
	switch {
	case kinds == nil && was != nil:
		calls = append(calls, l.conn.Send("", "Fetch.disable", nil))
	case kinds != nil:
		calls = append(calls, l.conn.Send("", "Fetch.enable", fetchPatterns(kinds)))
	}
	if kinds != nil && l.shield.workers == nil {
		l.shield.workers, l.shield.frames, l.shield.passed = map[string]*sharedWorker{}, map[string]*Session{}, map[[sha256.Size]byte]int{}
		calls = append(calls, l.conn.Send("", "Target.setAutoAttach", autoAttach("page", "service_worker", "shared_worker")))
	}
	return calls
}

func (l *link) noteFrame(s *Session, id string) {
	if !l.shields(s) {
		return
	}
	if len(l.shield.frames) >= mostRemembered {
		maps.DeleteFunc(l.shield.frames, func(id string, owner *Session) bool { return !l.sessions[owner] || owner.tabOfFrame(id) == nil })
	}
	l.shield.frames[id] = s
}

func siteOf(address string) string {
	parsed, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

// noteSite makes a site's workers answer to a session that is about to open it.
func (l *link) noteSite(s *Session, address string) {
	if site := siteOf(address); !s.sites[site] && site != "" {
		s.sites[site] = true
		l.fitWorkers()
	}
}

func (l *link) addWorker(a attachment) {
	l.shield.workers[a.Session] = &sharedWorker{id: a.Info.ID, session: a.Session, context: a.Info.Context, site: siteOf(a.Info.URL)}
	l.fitWorkers()
	l.conn.Send(a.Session, "Runtime.runIfWaitingForDebugger", nil)
}

// strictest gives the guarded session that fits, preferring one that may refuse writes.
func (l *link) strictest(fits func(*Session) bool) (found *Session) {
	for s := range l.sessions {
		if l.shields(s) && fits(s) && (found == nil || s.options.Strict) {
			found = s
		}
	}
	return found
}

// masterOf gives the session whose rules hold for a worker: one that has been on its site.
func (l *link) masterOf(w *sharedWorker) *Session {
	return l.strictest(func(s *Session) bool { return s.home == w.context && (w.site == "" || s.sites[w.site]) })
}

// fitWorkers guards the workers that have a master, and leaves the others as they were.
func (l *link) fitWorkers() {
	for _, w := range l.shield.workers {
		master := l.masterOf(w)
		held, strict := master != nil, master != nil && master.options.Strict
		if held && !w.held {
			l.conn.Send(w.session, "Fetch.enable", fetchPatterns([]string{""}))
		} else if w.held && !held {
			l.conn.Send(w.session, "Fetch.disable", nil)
		}
		if strict && !w.strict {
			guardSockets(l.conn, w.session, true)
		} else if w.strict && !strict {
			l.conn.Send(w.session, "Runtime.evaluate", cdp.Params{"expression": inject.GuardAPI + "?.lift()"})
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
	if len(sh.passed) >= mostRemembered {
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
func (l *link) onPausedOutside(p *paused) {
	w := l.shield.workers[p.session]
	if p.session == "" {
		if l.shield.usePass(p) || !p.isWrite() && p.Kind == "Document" {
			l.release(p, true)
			return
		}
		for _, other := range l.shield.workers {
			if other.id == p.Frame {
				w = other
			}
		}
	} else if w == nil {
		l.release(p, false) // of a tab that its session has left
		return
	}
	owner := l.shield.frames[p.Frame]
	if w != nil {
		owner = l.masterOf(w)
	}
	switch {
	case owner != nil && w != nil && w.strict && p.isWrite() && !l.allGuarded():
		l.judgeUnlessRelayed(owner, w, p)
		return
	case owner == nil && p.isWrite() && l.allGuarded():
		owner = l.strictest(func(*Session) bool { return true })
	}
	if owner == nil {
		l.release(p, true)
	} else {
		l.judge(owner, nil, p)
	}
}

// allGuarded reports that nobody in this browser may write unasked.
func (l *link) allGuarded() bool {
	return l.process != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(l.sessions)), func(s *Session) bool { return !s.options.Strict })
}

// judgeUnlessRelayed lets a service worker pass on what a tab has asked of it. That tab is another's, since ours bypass it.
func (l *link) judgeUnlessRelayed(s *Session, w *sharedWorker, p *paused) {
	call := l.conn.Send(w.session, "Runtime.evaluate", cdp.Params{"expression": inject.GuardAPI + "?.relays(" + quoteJS(p.Request.Method+" "+p.Request.URL) + ")", "returnByValue": true})
	l.deliberate(s, true, func(ctx context.Context) func() {
		ctx, cancel := context.WithTimeout(ctx, frameTime)
		defer cancel()
		var reply evaluation
		var relayed bool
		if call.Wait(ctx, &reply) == nil && reply.decode(&relayed) == nil && relayed {
			return func() { l.release(p, true) }
		}
		return func() { l.judge(s, nil, p) }
	})
}

// closeGuarded closes a strict session's tabs while the guard still stands.
// A request that is held when the connection ends would be sent, and so would one that a page sends as it closes.
func (l *link) closeGuarded(s *Session) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*closeTime)
	defer cancel()
	until := func(holds func() bool) {
		for ; ctx.Err() == nil && !l.dead(); time.Sleep(5 * time.Millisecond) {
			l.mu.Lock()
			done := holds()
			if l.mu.Unlock(); done {
				return
			}
		}
	}
	s.keeper.setClosing(true)
	until(s.keeper.idle)
	var tabs []*tab
	until(func() bool {
		for _, target := range l.targets {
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
	if len(tabs) > 0 && !l.dead() {
		time.Sleep(partingTime)
	}
	until(s.keeper.idle)
	_ = l.conn.Send("", "Target.getTargetInfo", nil).Wait(ctx, nil) // any reply shows that the refusals have arrived
}
