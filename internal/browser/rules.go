package browser

import (
	"cmp"
	"context"
	"slices"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// Rules say what one job may do in a session. A nil rule permits everything.
// They never change once given, and hold for the job's pages and workers as long as those live:
// after a strict job has ended its rules are no longer asked, and all those writes are refused.
type Rules struct {
	// Open is asked about an address that the caller gave to Navigate or NewTab, once Visit has allowed it.
	// It is never asked about one that a page, a link or a redirect led to. It may wait for a person.
	Open func(ctx context.Context, url string) error
	// Visit is asked before any document is loaded: by a navigation, a redirect, a frame or a popup.
	Visit func(ctx context.Context, url string) error
	// Act is asked before input goes to the page or frame at url. It may wait for a person, until ctx ends with a *guard.Withdrawn.
	Act func(ctx context.Context, url string, intent *guard.Intent) error
	// Trusts spares Act the addresses at which it would allow anything. It must answer at once.
	Trusts func(url string) bool
	// Upload is asked before a file is given to a page.
	Upload func(path string) error
	// Request is asked, and must answer at once, before anything but a document is loaded.
	Request func(url string) error
	// Write is asked before a request with a method other than GET, HEAD or OPTIONS leaves. It may wait as long as it likes:
	// no time limit of the session runs meanwhile if Strict is set. ctx has the values of the latest call.
	Write func(ctx context.Context, write *guard.Request) error
	// Strict says that Write may refuse or wait. It is then asked about WebSocket messages too, and tabs bypass service workers.
	Strict bool
	// ReadOnly says that Write refuses whatever alters something, as in a read-only job or a dry run. It goes with Strict.
	// Nothing that such a job sets going in a page outlasts it.
	ReadOnly bool
	// Confined says that Visit rules out whole hosts. Tabs then bypass service workers, which could answer for those.
	Confined bool
	// Secrets fill in what is typed, and are masked in every result.
	Secrets *secret.Vault
	// Face words the advice in results.
	Face advice.Face
}

func (s *Session) forRequests(r Rules) intercept.Rules {
	return intercept.Rules{Visit: r.Visit, Request: r.Request, Write: s.signIns.marking(r.Write), Strict: r.Strict, ReadOnly: r.ReadOnly, Confined: r.Confined}
}

// SetRules puts the session under the next job's rules, and keeps its tabs. It waits for a running call to end.
// Pages that may hold a write which the last job's rules did not allow are loaded anew.
func (s *Session) SetRules(rules Rules) {
	s.callMu.lock()
	defer s.callMu.unlock()
	s.secrets.Store(rules.Secrets)
	if s.instance == nil || s.instance.dead() {
		s.options.Rules = rules
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), loadTime)
	defer cancel()
	var emptied map[*tab]string
	if !s.interception.CanHandOver(s.forRequests(rules)) {
		emptied = s.emptyTabs(ctx)
	}
	s.instance.mu.Lock()
	s.options.Rules = rules
	s.instance.mu.Unlock()
	err := s.interception.SetRules(ctx, s.forRequests(rules))
	if err == nil {
		err = s.undoQueuedWrites(ctx)
	}
	if err != nil {
		s.note("tab", "all were closed, since they could not be put under this job's rules: %v", err)
		s.close()
		return
	}
	for t, address := range emptied {
		s.reopen(ctx, t, address)
	}
}

// emptyTabs ends the job's documents, and gives the address that each tab was at. A tab that can't be emptied is given up.
func (s *Session) emptyTabs(ctx context.Context) map[*tab]string {
	s.interception.Seal(ctx)
	var tabs []*tab
	s.instance.mu.Lock()
	tabs = slices.DeleteFunc(slices.Clone(s.tabs), func(t *tab) bool { return t.closed || t.crashed })
	s.instance.mu.Unlock()
	emptied := map[*tab]string{}
	for _, t := range tabs {
		address := t.url()
		origin := intercept.Origin(address)
		err := t.empty(ctx, origin)
		if script := s.interception.UndoInTabs()[origin]; script != "" && err == nil {
			err = t.runAt(ctx, origin, script, nil)
		}
		if err != nil {
			t.locked(func() { t.crashed = true })
			t.close()
			continue
		}
		emptied[t] = address
	}
	return emptied
}

// reopen loads an emptied tab's address again.
func (s *Session) reopen(ctx context.Context, t *tab, address string) {
	t.root.interception.SetStandIn(false)
	t.page, t.shown = nil, nil
	if t.root.call(ctx, "Page.navigate", cdp.Params{"url": address}, nil) != nil || address == "about:blank" {
		return // the next call finds what became of the tab
	}
	_, _ = t.until(ctx, hangTime, func() bool { return !t.main.navigating() })
	t.reopened = true
	s.note("tab", "%s was loaded again, to drop what the last job left unsent in it", showURL(address))
}

// Leave ends the job: nothing of its pages or workers may write from now on. It ends the current page too, and keeps its tab
// and its process for the next job. It reports whether that was the session's only tab, and went without a question.
// If not, close the session.
func (s *Session) Leave(ctx context.Context) (left bool) {
	s.callMu.lock()
	defer s.callMu.unlock()
	t := s.current
	if t == nil || s.instance.dead() {
		return false
	}
	s.interception.Seal(ctx)
	var alone bool
	var page world
	t.locked(func() {
		alone, page = len(s.tabs) == 1 && s.tabWithDialog() == nil && len(s.downloads) == 0, t.main.page
	})
	if alone {
		// Sent there by the browser, the tab would get a new process, and then another.
		t.root.send("Runtime.evaluate", cdp.Params{"expression": `location.replace("about:blank")`})
		left, _ = t.until(ctx, hangTime/2, func() bool { return t.main.url == "about:blank" && t.main.page.id != 0 && t.main.page != page })
	}
	t.page, t.shown, s.notes, s.entered.values = nil, nil, nil, nil
	if !left || len(s.interception.UndoInTabs()) > 0 {
		return false
	}
	// One job's requests, messages and refs are nothing to the next.
	t.locked(func() {
		t.network.forgetEnded()
		t.console.messages = nil
	})
	t.refs.Release()
	t.refs = snapshot.NewRefs(s.issuer)
	ending, cancel := context.WithTimeout(ctx, hangTime)
	defer cancel()
	return s.interception.SetRules(ending, s.forRequests(s.options.Rules)) == nil
}

// closeSealed closes a strict session's tabs, and refuses what they hold and what they send as they go.
func (inst *instance) closeSealed(s *Session, client *intercept.Client) {
	ctx, cancel := context.WithTimeout(inst.life, 3*closeTime)
	defer cancel()
	client.Seal(ctx)
	client.Disconnect()
	inst.mu.Lock()
	tabs := slices.Clone(s.tabs)
	for _, t := range tabs {
		t.close()
	}
	for slices.ContainsFunc(tabs, func(t *tab) bool { return !t.closed }) && inst.sessions[s] && ctx.Err() == nil && !inst.dead() {
		changed := s.changed()
		inst.mu.Unlock()
		select {
		case <-changed:
		case <-inst.conn.Done():
		case <-ctx.Done():
		}
		inst.mu.Lock()
	}
	inst.mu.Unlock()
	client.Close(ctx)
}

// hooks connect the session to the interceptor of an instance.
func (s *Session) hooks(inst *instance) intercept.Hooks {
	return intercept.Hooks{
		Mask: s.maskField, Password: s.entered.hide,
		Credentials: func(c intercept.Challenge) (string, string, bool) { return s.credentials(inst.access, c) },
		Sent:        func() { s.writesSent.Add(1) },
		Decided: func() {
			inst.mu.Lock()
			defer inst.mu.Unlock()
			if inst.sessions[s] {
				s.notify()
			}
		},
	}
}

// SetBudget changes the most tokens that a snapshot takes. Zero means DefaultBudget.
func (s *Session) SetBudget(tokens int) {
	s.callMu.lock()
	defer s.callMu.unlock()
	s.options.Budget = cmp.Or(tokens, DefaultBudget)
}
