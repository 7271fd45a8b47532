package relay

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/errand/errand/internal/browser/cdp"
)

// limits are the bridge's times.
type limits struct {
	// idle is how long a host stays once no session is open.
	idle time.Duration
	// patience is how long a session waits for a host. It outlasts the worker's alarm.
	patience time.Duration
	// lapse is how long a session lasts without a heartbeat, as when its process has been suspended.
	lapse time.Duration
}

const heartbeatGap = 10 * time.Second

// Bridge is the daemon's end of the relay, and the handler of Prefix. It checks its own credentials.
type Bridge struct {
	instance, token string
	hold            func() (release func())
	withdraw        func()
	limits          limits
	closing         chan struct{}
	close           func()

	mu       sync.Mutex
	sessions map[string]*session
	// browsers end with the one at which the person last was.
	browsers []*browser
}

// session is one connection of the engine. It stays with one browser.
type session struct {
	id      string
	browser *browser   // nil until there is one
	early   []*command // what was sent until then
	outbox  [][]byte
	wake    signal
	ended   bool
	beat    time.Time
	waiting time.Time // since when it has had no host
}

// browser is one run of a browser with the extension.
type browser struct {
	id, life string
	host     *host // nil while none is connected
	// commands have had no reply. The host has been given those up to handed.
	commands     []*command
	last, handed int64
	// heard is the last output of this life of the worker.
	heard, acked int64
	sessions     []*session
	rosterSent   bool
	busy         time.Time // when it last had a session
}

// host is one connection of a native host.
type host struct {
	id       string
	wake     signal
	gone     chan struct{}
	welcomed bool
}

type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// NewBridge prepares a bridge. hold, which may be nil, keeps a daemon on demand alive for each open session.
func NewBridge(hold func() (release func())) *Bridge {
	if hold == nil {
		hold = func() func() { return func() {} }
	}
	b := &Bridge{
		instance: rand.Text(), token: rand.Text(), hold: hold, withdraw: func() {}, closing: make(chan struct{}), sessions: map[string]*session{},
		limits: limits{idle: time.Minute, patience: 38 * time.Second, lapse: 6 * heartbeatGap},
	}
	b.close = sync.OnceFunc(func() { close(b.closing) })
	return b
}

// Close ends every session and host. The extension then lets go of its tabs.
func (b *Bridge) Close() {
	b.withdraw()
	b.close()
}

func (b *Bridge) locked(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (s *session) deliver(message []byte) {
	s.outbox = append(s.outbox, message)
	s.wake.raise()
}

func (s *session) tell(method string, params cdp.Params) {
	message, _ := json.Marshal(cdp.Params{"method": method, "params": params}) // plain values always can be
	s.deliver(message)
}

func (s *session) wait() {
	if s.waiting.IsZero() {
		s.waiting = time.Now()
		s.tell("Relay.waiting", nil)
	}
}

// resume says that the host is back. gap says that events may have gone with the worker.
func (s *session) resume(gap bool) {
	s.waiting = time.Time{}
	s.tell("Relay.resumed", cdp.Params{"gap": gap})
}

func (b *Bridge) openSession() *session {
	s := &session{id: rand.Text(), wake: newSignal(), beat: time.Now()}
	b.sessions[s.id] = s
	for _, candidate := range slices.Backward(b.browsers) {
		if candidate.host != nil {
			candidate.bind(s)
			return s
		}
	}
	s.wait()
	return s
}

func (w *browser) bind(s *session) {
	s.browser, w.sessions = w, append(w.sessions, s)
	w.queue(s.early...)
	s.early = nil
	w.changeRoster()
}

func (w *browser) changeRoster() {
	if w.rosterSent, w.busy = false, time.Now(); w.host != nil {
		w.host.wake.raise()
	}
}

func (w *browser) queue(commands ...*command) {
	for _, c := range commands {
		w.last++
		// A copy, since a host that has gone may still be writing the old one.
		w.commands = append(w.commands, &command{N: w.last, Client: c.Client, Call: c.Call, id: c.id, repeatable: c.repeatable})
	}
	if w.host != nil {
		w.host.wake.raise()
	}
}

// endSession drops what the session has not had run. why, if given, is told to its client.
func (b *Bridge) endSession(s *session, why string) {
	if s.ended {
		return
	}
	if why != "" {
		s.tell("Relay.ended", cdp.Params{"reason": why})
	}
	s.ended = true
	s.wake.raise()
	delete(b.sessions, s.id)
	if w := s.browser; w != nil {
		w.sessions = slices.DeleteFunc(w.sessions, func(other *session) bool { return other == s })
		w.commands = slices.DeleteFunc(w.commands, func(c *command) bool { return c.Client == s.id })
		w.changeRoster()
	}
}

// check ends a session that has waited too long for a host, or whose client has fallen silent.
func (b *Bridge) check(s *session) {
	switch {
	case !s.waiting.IsZero() && time.Since(s.waiting) > b.limits.patience:
		b.endSession(s, "the extension did not answer: open your browser, and see that errand is turned on at chrome://extensions")
	case time.Since(s.beat) > b.limits.lapse:
		b.endSession(s, "this process was silent for too long, and its tabs were let go")
	}
}

const outdated = "the extension in the browser doesn't match this errand: run `errand extension install`, then reload it at chrome://extensions"

// register connects a host, and settles what became of the commands that its worker has not answered.
func (b *Bridge) register(h hello) *host {
	b.browsers = slices.DeleteFunc(b.browsers, func(w *browser) bool {
		return w.host == nil && len(w.sessions) == 0 && time.Since(w.busy) > time.Hour
	})
	at := slices.IndexFunc(b.browsers, func(w *browser) bool { return w.id == h.Browser })
	if at < 0 {
		at, b.browsers = 0, slices.Insert(b.browsers, 0, &browser{id: h.Browser})
	}
	w := b.browsers[at]
	if h.Front {
		b.bringToFront(w)
	}
	if h.Instance != b.instance {
		h.Received = 0
	}
	w.drop(w.host)
	reborn := w.life != h.Life
	if reborn {
		w.life, w.heard = h.Life, 0
	}
	w.host, w.acked, w.last = &host{id: rand.Text(), wake: newSignal(), gone: make(chan struct{})}, 0, max(w.last, h.Received)
	for _, s := range w.sessions {
		s.resume(reborn)
	}
	unanswered := w.commands
	w.commands, w.handed = nil, w.last
	var again []*command
	for _, c := range unanswered {
		switch {
		case c.N > h.Received || reborn && c.repeatable:
			again = append(again, c)
		case reborn:
			message, _ := json.Marshal(cdp.Params{"id": c.id, "error": cdp.Error{Message: cdp.Lost}})
			b.sessions[c.Client].deliver(message)
		default:
			w.commands = append(w.commands, c) // the worker has it, and will answer
		}
	}
	w.queue(again...)
	for _, s := range b.sessions {
		if s.browser == nil {
			s.resume(false)
			w.bind(s)
		}
	}
	w.changeRoster()
	return w.host
}

func (b *Bridge) bringToFront(w *browser) {
	b.browsers = append(slices.DeleteFunc(b.browsers, func(other *browser) bool { return other == w }), w)
	w.busy = time.Now()
}

// drop disconnects a host, unless another has taken its place.
func (w *browser) drop(h *host) {
	if h == nil || w.host != h {
		return
	}
	close(h.gone)
	w.host = nil
	for _, s := range w.sessions {
		s.wait()
	}
}

// nextFrame gives what the host has not been given yet. A bare acknowledgement is sent only if asked for.
func (b *Bridge) nextFrame(w *browser, acknowledge bool) (frame toWorker, worthSending bool) {
	if len(w.sessions) == 0 && time.Since(w.busy) >= b.limits.idle {
		return toWorker{Idle: true}, true
	}
	if !w.host.welcomed {
		frame.Instance, w.host.welcomed = b.instance, true
	}
	if !w.rosterSent {
		clients := make([]string, len(w.sessions))
		for i, s := range w.sessions {
			clients[i] = s.id
		}
		frame.Clients, w.rosterSent = &clients, true
	}
	for _, c := range w.commands {
		if c.N > w.handed {
			frame.Commands, frame.Once = append(frame.Commands, c), frame.Once || !c.repeatable
		}
	}
	if worthSending = frame.Clients != nil || frame.Commands != nil || acknowledge && w.heard > w.acked; worthSending {
		frame.Ack, w.acked, w.handed = w.heard, w.heard, w.last
	}
	return frame, worthSending
}

// take passes on a reply or an event, unless it has come before through another host.
func (b *Bridge) take(w *browser, frame fromWorker) {
	if frame.Front {
		b.bringToFront(w)
	}
	if frame.N <= w.heard {
		return
	}
	w.heard = frame.N
	if frame.Re != 0 {
		w.commands = slices.DeleteFunc(w.commands, func(c *command) bool { return c.N == frame.Re })
	}
	if s := b.sessions[frame.Client]; s != nil && s.browser == w {
		s.deliver(frame.Message)
	}
}
