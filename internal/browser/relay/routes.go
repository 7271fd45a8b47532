package relay

import (
	"bufio"
	"bytes"
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/segmentio/encoding/json"
)

// tick is how often the bridge looks at its clocks, and acknowledges what no command has.
const tick = 250 * time.Millisecond

// ServeHTTP serves the routes below Prefix, each of which needs the instance id and the token of the published file.
func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given, wanted := r.Header.Get(instanceHeader)+" "+r.Header.Get("Authorization"), b.instance+" Bearer "+b.token
	if subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) != 1 {
		http.Error(w, "send the instance id and the token that are in "+endpointFile+" in errand's home", http.StatusUnauthorized)
		return
	}
	switch r.Method + " " + strings.TrimPrefix(r.URL.Path, Prefix) {
	case "GET session/open":
		b.serveSession(w, r)
	case "POST session/heartbeat":
		b.serveHeartbeat(w, r)
	case "POST host/register":
		b.serveRegister(w, r)
	case "GET pending":
		answer(w, b.status())
	case "GET command/next":
		b.withHost(w, r, b.serveCommands)
	case "POST command/result":
		b.withHost(w, r, b.serveResults)
	default:
		http.NotFound(w, r)
	}
}

func answer(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the asker has gone
}

func (b *Bridge) status() (status Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	status.Sessions = len(b.sessions)
	for _, s := range b.sessions {
		status.Commands += len(s.early)
	}
	for _, w := range b.browsers {
		if status.Commands += len(w.commands); w.host != nil {
			status.Hosts++
		}
	}
	return status
}

// serveSession is a WebSocket that speaks the DevTools protocol. A message to it may hold several calls, one a line.
func (b *Bridge) serveSession(w http.ResponseWriter, r *http.Request) {
	defer b.hold()()
	var s *session
	b.locked(func() { s = b.openSession() })
	end := func(why string) { b.locked(func() { b.endSession(s, why) }) }
	defer end("")
	w.Header().Set(sessionHeader, s.id)
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	conn.SetReadLimit(largestMessage)
	read := make(chan struct{})
	go func() {
		defer close(read)
		defer end("")
		for {
			if _, calls, err := conn.Read(context.WithoutCancel(r.Context())); err != nil || !b.submit(s, calls) {
				return
			}
		}
	}()
	defer func() { <-read }()
	defer func() { _ = conn.CloseNow() }()

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-s.wake:
		case <-ticker.C:
			b.locked(func() { b.check(s) })
		case <-b.closing:
			end("the daemon stopped")
		}
		var messages [][]byte
		b.locked(func() { messages, s.outbox, ended = s.outbox, nil, s.ended })
		if len(messages) == 0 {
			continue
		}
		ctx, cancel := context.WithTimeout(r.Context(), b.limits.lapse)
		err := conn.Write(ctx, websocket.MessageBinary, bytes.Join(messages, []byte{'\n'}))
		if cancel(); err != nil {
			return
		}
	}
}

// submit queues a session's calls, and reports whether they all were calls.
func (b *Bridge) submit(s *session, calls []byte) bool {
	var commands []*command
	for call := range bytes.SplitSeq(calls, []byte{'\n'}) {
		var head struct {
			ID     int64  `json:"id"`
			Method string `json:"method"`
		}
		if json.Unmarshal(call, &head) != nil || head.Method == "" {
			return false
		}
		commands = append(commands, &command{Client: s.id, Call: call, id: head.ID, repeatable: repeatable(head.Method)})
	}
	b.locked(func() {
		switch {
		case s.ended:
		case s.browser == nil:
			s.early = append(s.early, commands...)
		default:
			s.browser.queue(commands...)
		}
	})
	return true
}

func (b *Bridge) serveHeartbeat(w http.ResponseWriter, r *http.Request) {
	var s *session
	b.locked(func() {
		if s = b.sessions[r.URL.Query().Get("session")]; s != nil {
			s.beat = time.Now()
		}
	})
	if s == nil {
		http.Error(w, "there is no such session", http.StatusNotFound)
		return
	}
	answer(w, b.status())
}

type registration struct {
	Host string `json:"host"`
}

func (b *Bridge) serveRegister(w http.ResponseWriter, r *http.Request) {
	var h hello
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&h) != nil {
		http.Error(w, "the body must be the worker's hello", http.StatusBadRequest)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if h.Protocol == protocol {
		answer(w, registration{Host: b.register(h).id})
		return
	}
	for _, s := range b.sessions {
		if s.browser == nil {
			b.endSession(s, outdated)
		}
	}
	http.Error(w, outdated, http.StatusConflict)
}

// withHost serves one of a host's two streams. When either ends, the host has gone.
func (b *Bridge) withHost(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter, *http.Request, *browser, *host)) {
	var at *browser
	var h *host
	b.locked(func() {
		for _, candidate := range b.browsers {
			if candidate.host != nil && candidate.host.id == r.URL.Query().Get("host") {
				at, h = candidate, candidate.host
			}
		}
	})
	if h == nil {
		http.Error(w, "there is no such host: register first", http.StatusNotFound)
		return
	}
	defer b.locked(func() { at.drop(h) })
	serve(w, r, at, h)
}

// serveCommands streams frames for as long as the host is wanted, which spares each command a request of its own.
func (b *Bridge) serveCommands(w http.ResponseWriter, r *http.Request, at *browser, h *host) {
	w.Header().Set("Content-Type", "application/octet-stream")
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		var frame toWorker
		var due, worthSending bool
		select {
		case <-h.wake:
		case <-ticker.C:
			due = true
		case <-h.gone:
			return
		case <-b.closing:
			return
		case <-r.Context().Done():
			return
		}
		b.locked(func() {
			if at.host == h {
				frame, worthSending = b.nextFrame(at, due)
			}
			if frame.Idle {
				at.drop(h)
			}
		})
		if worthSending && (writeFrame(w, frame) != nil || http.NewResponseController(w).Flush() != nil) {
			return
		}
	}
}

// serveResults reads the worker's frames from a request that lasts as long as the host.
func (b *Bridge) serveResults(w http.ResponseWriter, r *http.Request, at *browser, h *host) {
	done, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-h.gone:
		case <-done:
		}
		_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // which ends the read below
	}()
	defer func() { <-watched }()
	defer close(done)
	for body := bufio.NewReaderSize(r.Body, 64<<10); ; {
		frame, err := readFromWorker(body)
		if err != nil {
			return
		}
		b.locked(func() {
			if at.host == h {
				b.take(at, frame)
			}
		})
	}
}
