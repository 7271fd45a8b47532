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

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
)

const maxSessions = 100

// browsers serves the named sessions of `errand browser`.
type browsers struct {
	server *Server
	idle   time.Duration
	pool   pool.Pool

	mu       sync.Mutex // guards sessions
	sessions map[string]*session
}

// ServeBrowsers adds the browser methods to a daemon. A session closes after idle without a call, unless that is zero.
func ServeBrowsers(s *Server, idle time.Duration) {
	b := &browsers{server: s, idle: idle, sessions: map[string]*session{}}
	b.pool.KeepWarm = pool.Key.Throwaway // any other holds a profile or a connection that somebody may want
	Handle(s, methodCall, b.call)
	Handle(s, methodSessions, b.list)
	Handle(s, methodClose, b.close)
	s.OnStop(func() {
		_, _ = b.close(context.Background(), closeParams{All: true})
		b.pool.Close()
	})
}

func (b *browsers) call(ctx context.Context, call ToolCall) (ToolResult, error) {
	s, opened, err := b.find(cmp.Or(call.Session, "default"), call.Settings)
	if err != nil {
		return ToolResult{}, &Error{Code: CodeSettings, Message: err.Error()}
	}
	done := s.lease.Use()
	if s.life.Err() != nil { // it was closed just now
		done()
		return b.call(ctx, call)
	}
	defer done()
	// A session whose browser can't start must not bind its name to those settings.
	if err := b.pool.Browser(s.launch).Start(ctx); err != nil {
		if opened || ctx.Err() == nil {
			b.end(s)
		}
		return ToolResult{}, &Error{Code: CodeSettings, Message: err.Error()}
	}
	result, err := s.run(ctx, call)
	result.Opened = opened
	return result, err
}

// find gives the session of a name, and opens it if need be.
func (b *browsers) find(name string, settings Settings) (s *session, opened bool, err error) {
	if config.CheckProfile(name) != nil {
		return nil, false, fmt.Errorf("%.70q is not a session's name: use up to 64 letters, digits, dots, dashes and underscores", name)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s = b.sessions[name]; s != nil {
		return s, false, s.admits(settings)
	}
	s, err = b.open(name, settings)
	return s, true, err
}

// open makes a session. The caller holds the lock.
func (b *browsers) open(name string, settings Settings) (*session, error) {
	if len(b.sessions) >= maxSessions {
		return nil, fmt.Errorf("%d sessions are open, which is the most: close some", maxSessions)
	}
	home := b.server.options.Home
	settings.Downloads = cmp.Or(settings.Downloads, home.Path("downloads"))
	settings.Safety.Home = cmp.Or(settings.Safety.Home, home)
	s := &session{name: name, settings: settings, launch: settings.browser(home)}
	key := pool.KeyOf(s.launch)
	for _, other := range b.sessions {
		if otherKey := pool.KeyOf(other.launch); key.Profile != "" && otherKey.Profile == key.Profile && otherKey != key {
			return nil, fmt.Errorf("the profile %q is open with other browser settings in the session %q: close that one first", filepath.Base(key.Profile), other.name)
		}
	}
	s.lease = b.pool.NewLease(pool.Expiry{After: b.idle, Then: func() { b.forget(s) }})
	if err := s.open(); err != nil {
		return nil, err
	}
	s.release = b.server.Hold()
	b.sessions[name] = s
	return s, nil
}

// forget frees a session's name, and interrupts its calls.
func (b *browsers) forget(s *session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sessions[s.name] == s {
		delete(b.sessions, s.name)
		s.cancel()
		s.release()
	}
}

func (b *browsers) end(s *session) {
	b.forget(s)
	s.lease.Release()
}

// current lists the open sessions by name.
func (b *browsers) current() []*session {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Values(b.sessions), func(x, y *session) int { return cmp.Compare(x.name, y.name) })
}

func (b *browsers) close(_ context.Context, params closeParams) ([]string, error) {
	closed := []string{}
	var closing sync.WaitGroup
	for _, s := range b.current() {
		if params.All || s.name == cmp.Or(params.Session, "default") {
			closed = append(closed, s.name)
			closing.Go(func() { b.end(s) })
		}
	}
	closing.Wait()
	if params.All {
		b.pool.CloseUnused()
	}
	return closed, nil
}

func (b *browsers) list(context.Context, struct{}) ([]SessionInfo, error) {
	list := []SessionInfo{}
	for _, s := range b.current() {
		list = append(list, s.info())
	}
	return list, nil
}
