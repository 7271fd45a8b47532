package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/delay"
)

const (
	// handOver is how long a daemon may take to make way: to drain, and to close its browsers.
	handOver  = 45 * time.Second
	drainTime = 30 * time.Second
	writeTime = 30 * time.Second
)

// Options say how a daemon lives.
type Options struct {
	Home  config.Home
	Build Build
	// Linger, if not zero, makes it a daemon on demand, which exits once nothing has held it for that long.
	Linger time.Duration
	// Ready is called once the socket is open.
	Ready func(Status)
}

// Server answers requests until it is stopped. Requests run side by side, also those of one connection.
type Server struct {
	options  Options
	status   Status
	methods  map[string]func(context.Context, json.RawMessage) (any, error)
	starters []func() error
	closers  []func()
	stop     chan stopParams
	requests sync.WaitGroup

	mu       sync.Mutex
	holds    int
	free     time.Time // when the last hold ended
	stopping bool
}

// NewServer prepares a daemon. Add its services, then Run it.
func NewServer(options Options) *Server {
	s := &Server{options: options, methods: map[string]func(context.Context, json.RawMessage) (any, error){}, stop: make(chan stopParams, 1), free: time.Now()}
	Handle(s, methodStatus, func(context.Context, struct{}) (Status, error) { return s.status, nil })
	Handle(s, methodStop, func(_ context.Context, params stopParams) (Status, error) {
		select {
		case s.stop <- params:
		default:
		}
		return s.status, nil
	})
	return s
}

// OnStart adds work to do once this is the home's only daemon, and before a client can find it. An error ends Run.
func (s *Server) OnStart(starter func() error) { s.starters = append(s.starters, starter) }

// OnStop adds work to do after the last request, and before the next daemon may start. It also runs after a failed start.
func (s *Server) OnStop(closer func()) { s.closers = append(s.closers, closer) }

// Hold keeps a daemon on demand from going idle until release is called.
func (s *Server) Hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.holds--
		s.free = time.Now()
	})
}

// Run serves until ctx ends, a client stops it or it goes idle. It returns when all that it started has ended.
func (s *Server) Run(ctx context.Context) error {
	lock, err := s.claim(ctx)
	if lock == nil {
		return err
	}
	defer lock.Close()
	listener, socket, err := s.start()
	if err != nil {
		s.close()
		return err
	}
	s.status = Status{Protocol: Protocol, Build: s.options.Build, PID: os.Getpid(), Socket: socket, Started: time.Now(), OnDemand: s.options.Linger > 0}
	if s.options.Ready != nil {
		s.options.Ready(s.status)
	}

	work, cancelWork := context.WithCancel(context.WithoutCancel(ctx))
	open, hangUp := context.WithCancel(context.Background())
	var connections sync.WaitGroup
	connections.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(50 * time.Millisecond) // out of descriptors, for now
				continue
			}
			connections.Go(func() {
				defer context.AfterFunc(open, func() { conn.Close() })()
				s.serve(work, conn)
			})
		}
	})

	how := s.awaitEnd(ctx, lock)
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	// If the home was deleted and made again, these paths are another daemon's.
	ours := stillHeld(lock)
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	_ = listener.Close()
	if ours {
		_ = os.Remove(s.options.Home.Path(addressFile))
	}
	if ours || isOutside(socket) {
		removeSocket(socket)
	}
	if !how.Drain {
		cancelWork()
	}
	overdue := time.AfterFunc(drainTime, cancelWork)
	s.requests.Wait()
	overdue.Stop()
	cancelWork()
	s.close()
	hangUp()
	connections.Wait()
	return nil
}

func (s *Server) start() (listener net.Listener, socket string, err error) {
	for _, starter := range s.starters {
		if err := starter(); err != nil {
			return nil, "", err
		}
	}
	return listen(s.options.Home)
}

func (s *Server) close() {
	for _, closer := range s.closers {
		closer()
	}
}

// claim takes the home's lock, from a daemon on demand if this one is started by hand.
// It gives neither lock nor error to a daemon on demand that finds another at work.
func (s *Server) claim(ctx context.Context) (*flock.Flock, error) {
	dir, err := s.options.Home.Dir(stateDir)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	for deadline := time.Now().Add(handOver); time.Now().Before(deadline); {
		if got, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("can't lock %s: %w", lock.Path(), err)
		} else if got {
			return lock, nil
		}
		if other, err := Dial(ctx, s.options.Home); err == nil {
			if s.options.Linger > 0 {
				return nil, other.Close()
			}
			if !other.Status.OnDemand {
				other.Close()
				return nil, fmt.Errorf("a daemon is running already (process %d): end it with `errand serve stop`, or use another ERRAND_HOME", other.Status.PID)
			}
			_ = other.Stop(ctx, true) // the lock tells whether it worked
		}
		if !delay.Sleep(ctx, 10*time.Millisecond) {
			return nil, context.Cause(ctx)
		}
	}
	return nil, fmt.Errorf("another process holds %s but doesn't answer: end that `errand serve`", lock.Path())
}

func stillHeld(lock *flock.Flock) bool {
	held, err := lock.Stat()
	now, other := os.Stat(lock.Path())
	return err == nil && other == nil && os.SameFile(held, now)
}

// awaitEnd also ends a daemon on demand that no client could find any more, as when its home has been deleted.
func (s *Server) awaitEnd(ctx context.Context, lock *flock.Flock) stopParams {
	var ticks <-chan time.Time
	if s.status.OnDemand {
		ticker := time.NewTicker(min(max(s.options.Linger/4, time.Millisecond), time.Second))
		defer ticker.Stop()
		ticks = ticker.C
	}
	for {
		select {
		case <-ctx.Done():
			return stopParams{}
		case how := <-s.stop:
			return how
		case <-ticks:
			if socket, _ := readAddress(s.options.Home); socket != s.status.Socket || !exists(socket) || !stillHeld(lock) || s.stopIfIdle() {
				return stopParams{Drain: true}
			}
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (s *Server) stopIfIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = s.holds == 0 && time.Since(s.free) >= s.options.Linger
	return s.stopping
}
