package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// session is one name's tabs.
type session struct {
	name     string
	settings Settings
	launch   browser.Options
	lease    *pool.Lease
	tabs     *browser.Session
	page     atomic.Pointer[tool.Page]
	life     context.Context
	cancel   context.CancelFunc
	// release lets a daemon on demand exit.
	release func()

	mu    sync.Mutex // guards tools
	tools []tool.Tool
}

// browser says which browser the settings mean.
func (s Settings) browser(home config.Home) browser.Options {
	switch {
	case s.Extension:
		return engine.ExtensionOptions(&config.Config{Home: home})
	case s.CDP != "":
		return browser.Options{CDP: s.CDP, Access: s.Access}
	}
	return browser.Options{Executable: s.Executable, Args: s.Args, Headless: s.Headless, Profile: s.Profile, Access: s.Access, Owner: "errand browser", Abrupt: s.Safety.Mode != guard.Free}
}

func (s *session) open() (err error) {
	pages := browser.SessionOptions{Isolated: pool.KeyOf(s.launch).Throwaway(), Downloads: s.settings.Downloads, Budget: s.settings.Budget}
	if s.settings.Extension {
		pages.Offered = func(string) {}
	}
	if s.tabs, err = engine.OpenSession(s.lease, engine.SessionRequest{Browser: s.launch, Pages: pages, Safety: s.settings.Safety}); err != nil {
		return err
	}
	s.life, s.cancel = context.WithCancel(context.Background())
	s.saveIn(s.settings.Downloads)
	return nil
}

// resultKey leads from a call's context to where the browser's own result is kept.
type resultKey struct{}

// saveIn sets the folder for downloads and for the files that a call doesn't name.
func (s *session) saveIn(dir string) {
	s.tabs.SetDownloads(dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = browsing.ForServer(browsing.Config{
		Session: s.tabs, Vision: true, Output: dir, Place: placeAsNamed, Unbounded: true,
		Observe: func(ctx context.Context, r *browser.Result) {
			ctx.Value(resultKey{}).(*atomic.Pointer[browser.Result]).Store(r)
		},
	}, true)
}

func (s *session) tool(name string) tool.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.tools, func(t tool.Tool) bool { return t.Spec().Name == name }); at >= 0 {
		return s.tools[at]
	}
	return nil
}

// placeAsNamed writes where the client says: whoever reaches the socket could write there too.
func placeAsNamed(_ context.Context, path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("give an absolute path: the daemon doesn't know the folder that %q is in", path)
	}
	return path, nil
}

// admits says why an open session can't serve a call that asks for other settings.
func (s *session) admits(asked Settings) error {
	own := s.settings
	for name, differs := range map[string]bool{
		"profile": asked.Profile != own.Profile, "cdp": asked.CDP != own.CDP, "headless": asked.Headless != own.Headless && own.CDP == "" && !own.Extension,
		"extension": asked.Extension != own.Extension,
		"only":      !slices.Equal(asked.Safety.Only, own.Safety.Only),
	} {
		// A list of hosts that has come into config.toml since counts as asked for.
		if differs && (slices.Contains(asked.Given, name) || name == "only" && len(own.Safety.Only) == 0) {
			return fmt.Errorf("the session %q was opened without this --%s: close it first, or name another --session", s.name, name)
		}
	}
	for _, name := range asked.Given {
		if slices.Contains(access.Flags, name) && asked.Access.Key() != own.Access.Key() {
			return fmt.Errorf("the session %q was opened with other settings than this --%s goes with: close it first, or name another --session", s.name, name)
		}
	}
	return own.Safety.Admits(asked.Safety)
}

func (s *session) run(ctx context.Context, call ToolCall) (ToolResult, error) {
	if slices.Contains(call.Settings.Given, "downloads") && filepath.IsAbs(call.Settings.Downloads) {
		s.saveIn(call.Settings.Downloads)
	}
	t := s.tool(call.Tool)
	if t == nil {
		return ToolResult{}, errorf(CodeSettings, "there is no tool %.80q", call.Tool)
	}
	// A call that comes too late must not open a tab in a session that has closed.
	running, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	var observed atomic.Pointer[browser.Result]
	r := tool.Call(context.WithValue(running, resultKey{}, &observed), t, call.Arguments, 0, nil)
	result := ToolResult{Outcome: r.Outcome, Text: r.Text, BodyAt: len(r.Text), Headline: r.Text, NeedsPerson: r.NeedsPerson, BadCall: r.BadArgs || r.Fatal != nil}
	if own := observed.Load(); own != nil && r.Outcome == tool.Outcome(own.Outcome) {
		result.BodyAt = max(0, len(r.Text)-len(strings.ToValidUTF8(own.Body, "\uFFFD")))
		result.Headline, result.Value, result.Notes = own.Headline(), own.Value, own.AllNotes()
	}
	if r.Page != nil {
		s.page.Store(r.Page)
		result.URL, result.Title = r.Page.URL, r.Page.Title
	}
	return result, nil
}

func (s *session) info() SessionInfo {
	info := SessionInfo{Name: s.name, Attached: s.settings.CDP != "" || s.settings.Extension, LastUsed: s.lease.LastUsed()}
	if s.settings.Profile != "" {
		info.Profile = filepath.Base(s.settings.Profile)
	}
	if page := s.page.Load(); page != nil {
		info.URL, info.Title = page.URL, page.Title
	}
	return info
}
