package browser

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// Rules say what one job may do in a session. A nil rule permits everything.
// They never change once given, and are still asked about the job's pages and workers after the job has ended.
type Rules struct {
	// Open is asked about an address that the caller gave to Navigate or NewTab, once Visit has allowed it.
	// It is never asked about one that a page, a link or a redirect led to. It may wait for a person.
	Open func(ctx context.Context, url string) error
	// Visit is asked before any document is loaded: by a navigation, a redirect, a frame or a popup.
	Visit func(ctx context.Context, url string) error
	// Act is asked before input goes to the page or frame at url. It may wait for a person.
	Act func(ctx context.Context, url, action string) error
	// Upload is asked before a file is given to a page.
	Upload func(path string) error
	// Request is asked, and must answer at once, before anything but a document is loaded.
	Request func(url string) error
	// Write is asked before a request with a method other than GET, HEAD or OPTIONS leaves. It may wait for a person.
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
}

// SetRules puts the session under the next job's rules, and keeps its tabs. It waits for a running call to end.
func (s *Session) SetRules(rules Rules) {
	s.callMu.lock()
	defer s.callMu.unlock()
	s.secrets.Store(rules.Secrets)
	inst := s.instance
	if inst == nil {
		s.options.Rules = rules
		return
	}
	inst.mu.Lock()
	defer inst.mu.Unlock()
	s.options.Rules = rules
	inst.fitShield()
	if inst.relay != nil {
		s.guardInExtension()
	}
	for _, target := range inst.targets {
		if target.tab.session == s {
			target.guard()
		}
	}
}

// SetBudget changes the most tokens that a snapshot takes. Zero means DefaultBudget.
func (s *Session) SetBudget(tokens int) {
	s.callMu.lock()
	defer s.callMu.unlock()
	s.options.Budget = cmp.Or(tokens, DefaultBudget)
}
