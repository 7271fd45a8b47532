// Package mcpclient offers the tools of MCP servers, local and remote.
package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool"
)

const maxTools = 500

// Server is one MCP server. If it dies, the next call starts it again. It is safe for concurrent use.
type Server struct {
	cfg   *config.Config
	entry Entry
	// Tools are those that it listed when it was opened.
	Tools []tool.Tool

	life context.Context
	end  context.CancelFunc
	mu   sync.Mutex
	link *link
}

// link is one session with the server.
type link struct {
	session *mcp.ClientSession
	ended   chan struct{}
	wire    wire
	cancel  context.CancelFunc
}

// wire is the way to a server.
type wire interface {
	mcp.Transport
	// explain adds to an error what the protocol doesn't carry.
	explain(err error) error
	// release returns once all that the wire holds is freed.
	release()
}

// Open starts or reaches the server, and lists its tools.
func Open(ctx context.Context, cfg *config.Config, entry Entry) (*Server, error) {
	if entry.Err != nil {
		return nil, entry.Err
	}
	s := &Server{cfg: cfg, entry: entry}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	timeout := cfg.Tools.MCP.StartTimeout.Duration
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := s.list(ctx); err != nil {
		s.Close()
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("%w within %s (tools.mcp.start_timeout)", ErrNoAnswer, timeout)
		}
		return nil, &OpenError{Entry: entry, Err: err}
	}
	return s, nil
}

func (s *Server) list(ctx context.Context) error {
	l, err := s.connected(ctx)
	if err != nil {
		return err
	}
	if about := l.session.InitializeResult(); about != nil && about.Capabilities != nil && about.Capabilities.Tools == nil {
		return nil
	}
	listed := 0
	for remote, err := range l.session.Tools(ctx, nil) {
		if err != nil {
			return l.wire.explain(err)
		}
		if listed++; listed > maxTools {
			return ErrTooManyTools
		}
		if s.entry.offers(remote.Name) {
			s.Tools = append(s.Tools, s.adapt(remote))
		}
	}
	return nil
}

// connected returns the live session, and makes one if there is none.
func (s *Server) connected(ctx context.Context) (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errors.New("it has been closed")
	}
	if s.link != nil {
		select {
		case <-s.link.ended:
			s.link.close()
			s.link = nil
		default:
			return s.link, nil
		}
	}
	var err error
	if s.entry.Command != "" {
		s.link, err = s.connect(ctx, &pipes{entry: s.entry})
		return s.link, err
	}
	remote := newRemote(s.cfg, s.entry, strings.EqualFold(s.entry.Type, "sse"))
	if s.link, err = s.connect(ctx, remote); err != nil && s.entry.Type == "" && remote.maySpeakSSE() {
		if old, sseErr := s.connect(ctx, newRemote(s.cfg, s.entry, true)); sseErr == nil {
			s.link, err = old, nil
		}
	}
	return s.link, err
}

// connect makes a session that outlives ctx, which bounds only the handshake.
func (s *Server) connect(ctx context.Context, w wire) (*link, error) {
	life, cancel := context.WithCancel(s.life)
	defer context.AfterFunc(ctx, cancel)()
	client := mcp.NewClient(&mcp.Implementation{Name: "errand", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	session, err := client.Connect(life, w, nil)
	if err != nil {
		w.release()
		cancel()
		return nil, w.explain(err)
	}
	l := &link{session: session, ended: make(chan struct{}), wire: w, cancel: cancel}
	go func() {
		_ = session.Wait()
		close(l.ended)
	}()
	return l, nil
}

func (l *link) close() {
	l.wire.release() // first, since closing a session waits for its calls
	_ = l.session.Close()
	l.cancel()
	<-l.ended
}

// drop forgets a session that has failed, so that the next call makes a new one.
func (s *Server) drop(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == l {
		s.link = nil
		l.close()
	}
}

// Close ends the session, and returns when a local server has gone.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		s.link.close()
		s.link = nil
	}
	s.end()
}
