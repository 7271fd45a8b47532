package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
)

const mostSessions = 100

// browsers keeps one browser for each distinct setting, and the named sessions in them.
type browsers struct {
	server *Server
	idle   time.Duration

	mu       sync.Mutex
	engines  map[string]*warmBrowser
	sessions map[string]*session
}

// warmBrowser is a browser and the number of sessions in it.
type warmBrowser struct {
	*browser.Browser
	options browser.Options
	users   int
}

// ServeBrowsers adds the browser methods to a daemon. A session closes after idle without a call, unless that is zero.
func ServeBrowsers(s *Server, idle time.Duration) {
	b := &browsers{server: s, idle: idle, engines: map[string]*warmBrowser{}, sessions: map[string]*session{}}
	Handle(s, methodCall, b.call)
	Handle(s, methodSessions, b.list)
	Handle(s, methodClose, b.close)
	s.OnStop(func() { _, _ = b.close(context.Background(), closeParams{All: true}) })
}

func (b *browsers) call(ctx context.Context, call ToolCall) (ToolResult, error) {
	s, opened, err := b.enter(cmp.Or(call.Session, "default"), call.Settings)
	if err != nil {
		return ToolResult{}, &Error{Code: CodeSettings, Message: err.Error()}
	}
	defer b.leave(s)
	// A session whose browser can't start must not bind its name to those settings.
	if err := s.engine.Start(ctx); err != nil {
		if opened || ctx.Err() == nil {
			b.end(s)
		}
		return ToolResult{}, &Error{Code: CodeSettings, Message: err.Error()}
	}
	result, err := s.run(ctx, call)
	result.Opened = opened
	return result, err
}

// enter finds or opens a session, and keeps it from going idle until leave.
func (b *browsers) enter(name string, settings Settings) (s *session, opened bool, err error) {
	if config.CheckProfile(name) != nil {
		return nil, false, fmt.Errorf("%.70q is not a session's name: use up to 64 letters, digits, dots, dashes and underscores", name)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s = b.sessions[name]; s != nil {
		err = s.admits(settings)
	} else {
		s, err = b.open(name, settings)
		opened = true
	}
	if err != nil {
		return nil, false, err
	}
	s.calls++
	s.lastUsed = time.Now()
	return s, opened, nil
}

func (b *browsers) open(name string, settings Settings) (*session, error) {
	if len(b.sessions) >= mostSessions {
		return nil, fmt.Errorf("%d sessions are open, which is the most: close some", mostSessions)
	}
	options := browser.Options{CDP: settings.CDP}
	if settings.Extension {
		options = engine.ExtensionOptions(&config.Config{Home: b.server.options.Home})
	} else if settings.CDP == "" {
		options = browser.Options{Executable: settings.Executable, Args: settings.Args, Headless: settings.Headless, Profile: settings.Profile, Owner: "errand browser"}
	}
	key := fmt.Sprintf("%#v", options)
	e := b.engines[key]
	if e == nil {
		for _, other := range b.sessions {
			if options.Profile != "" && other.engine.options.Profile == options.Profile {
				return nil, fmt.Errorf("the profile %q is open with other browser settings in the session %q: close that one first", filepath.Base(options.Profile), other.name)
			}
		}
		e = &warmBrowser{Browser: browser.New(options), options: options}
	}
	settings.Downloads = cmp.Or(settings.Downloads, b.server.options.Home.Path("downloads"))
	settings.Safety.Home = cmp.Or(settings.Safety.Home, b.server.options.Home)
	s, err := newSession(name, e, settings)
	if err != nil {
		return nil, err
	}
	e.users++
	s.release = b.server.Hold()
	b.engines[key], b.sessions[name] = e, s
	return s, nil
}

func (b *browsers) leave(s *session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s.calls--
	s.lastUsed = time.Now()
	if s.timer != nil {
		s.timer.Stop()
	}
	if b.idle > 0 && b.sessions[s.name] == s {
		s.timer = time.AfterFunc(b.idle, func() {
			b.endIf(s, func() bool { return s.calls == 0 && time.Since(s.lastUsed) >= b.idle })
		})
	}
}

func (b *browsers) end(s *session) { b.endIf(s, func() bool { return true }) }

// endIf closes a session. Its browser stays warm only if that holds nothing that others may want.
func (b *browsers) endIf(s *session, due func() bool) {
	b.mu.Lock()
	if b.sessions[s.name] != s || !due() {
		b.mu.Unlock()
		return
	}
	delete(b.sessions, s.name)
	if s.timer != nil {
		s.timer.Stop()
	}
	b.mu.Unlock()

	defer s.release()
	s.close()
	b.mu.Lock()
	s.engine.users--
	b.mu.Unlock()
	b.closeUnused(func(e *warmBrowser) bool { return e == s.engine && !e.throwaway() })
}

func (e *warmBrowser) throwaway() bool { return e.options.Profile == "" && !e.options.Attached() }

func (b *browsers) closeUnused(chosen func(*warmBrowser) bool) {
	var closing sync.WaitGroup
	b.mu.Lock()
	for key, e := range b.engines {
		if e.users == 0 && chosen(e) {
			delete(b.engines, key)
			closing.Go(e.Close)
		}
	}
	b.mu.Unlock()
	closing.Wait()
}

func (b *browsers) close(_ context.Context, params closeParams) ([]string, error) {
	closed := []string{}
	var closing sync.WaitGroup
	b.mu.Lock()
	for name, s := range b.sessions {
		if params.All || name == cmp.Or(params.Session, "default") {
			closed = append(closed, name)
			closing.Go(func() { b.end(s) })
		}
	}
	b.mu.Unlock()
	closing.Wait()
	if params.All {
		b.closeUnused(func(*warmBrowser) bool { return true })
	}
	slices.Sort(closed)
	return closed, nil
}

func (b *browsers) list(context.Context, struct{}) ([]SessionInfo, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	list := []SessionInfo{}
	for _, name := range slices.Sorted(maps.Keys(b.sessions)) {
		list = append(list, b.sessions[name].info())
	}
	return list, nil
}
