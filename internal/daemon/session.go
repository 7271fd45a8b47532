package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/policy"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// session is one name's tabs.
type session struct {
	name    string
	engine  *engine
	tabs    *browser.Session
	tools   map[string]tool.Tool
	rules   atomic.Pointer[policy.Policy]
	page    atomic.Pointer[tool.Page]
	life    context.Context
	cancel  context.CancelFunc
	release func()

	// Guarded by the lock of browsers.
	settings Settings
	calls    int
	lastUsed time.Time
	timer    *time.Timer
}

func newSession(name string, e *engine, settings Settings) (*session, error) {
	s := &session{name: name, engine: e, settings: settings, tools: map[string]tool.Tool{}}
	if err := s.adopt(settings); err != nil {
		return nil, err
	}
	s.life, s.cancel = context.WithCancel(context.Background())
	s.tabs = e.NewSession(browser.SessionOptions{
		Isolated: e.throwaway(), Downloads: settings.Downloads, Budget: settings.Budget,
		Visit: func(_ context.Context, url string) error { return s.rules.Load().Visit(url) },
	})
	for _, t := range browsing.ForServer(browsing.Config{Session: s.tabs, Vision: true, Output: settings.Downloads, Place: placeAsNamed, Unbounded: true}, true) {
		s.tools[t.Spec().Name] = t
	}
	return s, nil
}

// placeAsNamed writes where the client says: whoever reaches the socket could write there too.
func placeAsNamed(_ context.Context, path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("give an absolute path: the daemon doesn't know the folder that %q is in", path)
	}
	return path, nil
}

// adopt applies what a later call asks for, or says why an open session can't.
func (s *session) adopt(asked Settings) error {
	next := s.settings
	given := func(name string) bool { return slices.Contains(asked.Given, name) }
	for name, differs := range map[string]bool{
		"profile": asked.Profile != next.Profile, "cdp": asked.CDP != next.CDP, "headless": asked.Headless != next.Headless && next.CDP == "",
		"downloads": asked.Downloads != next.Downloads,
	} {
		if differs && given(name) {
			return fmt.Errorf("the session %q is open with another --%s: close it first, or name another --session", s.name, name)
		}
	}
	if next.Deny = asked.Deny; given("only") {
		next.Only = asked.Only
	}
	rules, err := policy.New(policy.Config{Only: next.Only, Deny: next.Deny})
	if err != nil {
		return err
	}
	s.settings = next
	s.rules.Store(rules)
	return nil
}

func (s *session) run(ctx context.Context, call ToolCall) (ToolResult, error) {
	t, known := s.tools[call.Tool]
	if !known {
		return ToolResult{}, errorf(CodeSettings, "there is no tool %.80q", call.Tool)
	}
	// A call that comes too late must not open a tab in a session that has closed.
	running, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	r := tool.Call(running, t, call.Arguments, 0, nil)
	result := ToolResult{Outcome: r.Outcome, Text: r.Text, NeedsPerson: r.NeedsPerson, BadCall: r.BadArgs}
	if r.Page != nil {
		s.page.Store(r.Page)
		result.URL, result.Title = r.Page.URL, r.Page.Title
	}
	return result, nil
}

// close interrupts the session's calls and closes its tabs.
func (s *session) close() {
	s.cancel()
	s.tabs.Close()
}

func (s *session) info() SessionInfo {
	info := SessionInfo{Name: s.name, Attached: s.settings.CDP != "", LastUsed: s.lastUsed}
	if s.settings.Profile != "" {
		info.Profile = filepath.Base(s.settings.Profile)
	}
	if page := s.page.Load(); page != nil {
		info.URL, info.Title = page.URL, page.Title
	}
	return info
}
