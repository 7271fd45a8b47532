// Package cdp is a thin client of the Chrome DevTools Protocol with flat sessions.
package cdp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"
)

// longestCall bounds a call whose context has no deadline.
const longestCall = time.Minute

// Errors of calls that will never be answered.
var (
	ErrClosed   = errors.New("the connection to the browser is closed")
	ErrDetached = errors.New("the page is gone")
)

// Lost is the message with which a transport fails a call that may have run, but whose reply went missing.
const Lost = "the reply was lost"

// ErrLost is what such a call gives.
var ErrLost = errors.New("the link to the browser broke for a moment")

// Error is the browser's refusal of a call.
type Error struct {
	Method  string `json:"-"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Method + ": " + e.Message }

// Params are a call's arguments.
type Params map[string]any

// Event is a notification from the browser.
type Event struct {
	Session string
	Method  string
	params  json.RawMessage
}

// Decode reads the event's parameters and reports whether they fitted.
func (e Event) Decode(into any) bool { return json.Unmarshal(e.params, into) == nil }

// Conn is one connection to a browser.
//
// Calls leave in the order in which they were sent. Events are handled one at a time on the reader's goroutine, so
// when a call returns, every event that preceded its reply has been handled. A handler may Send, but must not Wait.
type Conn struct {
	transport Transport
	handle    func(Event)
	done      chan struct{}
	wake      chan struct{}
	workers   sync.WaitGroup

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*Call
	outbox  [][]byte
	closed  bool
}

// NewConn prepares a connection. Nothing is read or written before Start.
func NewConn(transport Transport, handle func(Event)) *Conn {
	return &Conn{transport: transport, handle: handle, done: make(chan struct{}), wake: make(chan struct{}, 1), pending: map[int64]*Call{}}
}

// Start begins the exchange.
func (c *Conn) Start() {
	c.workers.Go(c.read)
	c.workers.Go(c.write)
}

// Call is a command on its way.
type Call struct {
	id      int64
	session string
	method  string
	done    chan struct{}
	result  json.RawMessage
	err     error
}

// Send queues a command and never blocks. An empty session addresses the browser itself.
// The parameters are a struct with JSON tags, Params, or nil.
func (c *Conn) Send(session, method string, params any) *Call {
	if untyped, ok := params.(Params); ok && len(untyped) == 0 {
		params = nil
	}
	call := &Call{session: session, method: method, done: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	call.id = c.lastID
	message, err := json.Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{call.id, session, method, params})
	if c.closed {
		err = ErrClosed
	}
	if err != nil {
		call.finish(nil, err)
		return call
	}
	c.pending[call.id] = call
	c.outbox = append(c.outbox, message)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return call
}

// Wait decodes the reply into result, which may be nil. If ctx ends first, it returns the cause.
func (call *Call) Wait(ctx context.Context, result any) error {
	select {
	case <-call.done:
	default:
		if err := call.await(ctx); err != nil {
			return err
		}
	}
	if call.err != nil || result == nil {
		return call.err
	}
	// The reply was checked when it arrived, which a very large one can make use of.
	if parser, ok := result.(interface{ ParseValidJSON([]byte) error }); ok {
		return parser.ParseValidJSON(call.result)
	}
	// Nothing else holds the reply's buffer, so strings can point into it.
	if _, err := json.Parse(call.result, result, json.ZeroCopy); err != nil {
		return fmt.Errorf("%s: unreadable reply: %w", call.method, err)
	}
	return nil
}

func (call *Call) await(ctx context.Context) error {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, longestCall)
		defer cancel()
	}
	select {
	case <-call.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done is closed once the call has a reply, or will never have one.
func (call *Call) Done() <-chan struct{} { return call.done }

func (call *Call) finish(result json.RawMessage, err error) {
	call.result, call.err = result, err
	close(call.done)
}

// Abandon fails the calls that wait on a session which has detached or crashed.
func (c *Conn) Abandon(session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, call := range c.pending {
		if call.session == session {
			delete(c.pending, id)
			call.finish(nil, ErrDetached)
		}
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close ends the connection and returns when its goroutines have.
func (c *Conn) Close() {
	c.shutDown()
	c.workers.Wait()
}

func (c *Conn) shutDown() {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return
	}
	c.closed = true
	close(c.done)
	for _, call := range c.pending {
		call.finish(nil, ErrClosed)
	}
	c.pending = nil
	c.mu.Unlock()
	_ = c.transport.Close() // there is nothing left to lose
}

func (c *Conn) write() {
	for {
		select {
		case <-c.done:
			return
		case <-c.wake:
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		if err := c.transport.Write(batch); err != nil {
			c.shutDown()
			return
		}
	}
}

func (c *Conn) read() {
	defer c.shutDown()
	for {
		data, err := c.transport.Read()
		if err != nil {
			return
		}
		c.receive(data)
	}
}

func (c *Conn) receive(data []byte) {
	var message struct {
		ID      int64           `json:"id"`
		Session string          `json:"sessionId"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
		Result  json.RawMessage `json:"result"`
		Error   *Error          `json:"error"`
	}
	if _, err := json.Parse(data, &message, json.DontCopyRawMessage); err != nil {
		return // its call, if any, ends at its deadline
	}
	if message.Method != "" {
		c.handle(Event{Session: message.Session, Method: message.Method, params: message.Params})
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.pending[message.ID]
	if call == nil {
		return
	}
	delete(c.pending, message.ID)
	switch {
	case message.Error == nil:
		call.finish(message.Result, nil)
	case message.Error.Message == Lost:
		call.finish(nil, ErrLost)
	default:
		message.Error.Method = call.method
		call.finish(nil, message.Error)
	}
}
