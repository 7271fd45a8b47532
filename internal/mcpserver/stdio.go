package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxLineBytes = 16 << 20
	maxQueued    = 1000
	// lastWords is how long the requests that came before the end of input get to be answered.
	lastWords = 3 * time.Second
)

// ServeStdio serves one client until its input or ctx ends, and returns when the browser has gone.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := newServer(ctx, options)
	defer s.close()
	conn := &lineConn{out: out, ended: s.stop, wake: make(chan struct{}, 1), open: map[jsonrpc.ID]bool{}}
	go conn.receive(in) // a read of stdin can't be interrupted, so this may end only with the process
	if err := s.protocol.Run(ctx, conn); err != nil && !errors.Is(err, io.EOF) && s.life.Err() == nil {
		return err
	}
	return nil
}

// lineConn is the stdio transport. Unlike the SDK's, it runs tool calls in the order in which they were sent, answers
// a broken line and goes on, and answers what came just before the end of input.
type lineConn struct {
	ended func()
	wake  chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	queue   []jsonrpc.Message
	open    map[jsonrpc.ID]bool // the requests that are being served; true for a tool call
	drained bool                // the input has ended
	closed  bool
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *lineConn) SessionID() string                               { return "" }

func (c *lineConn) Close() error {
	c.update(func() { c.closed = true })
	return nil
}

func (c *lineConn) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *lineConn) receive(in io.Reader) {
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := readLine(reader)
		if errors.Is(err, bufio.ErrTooLong) {
			c.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message may take up to %d MiB", maxLineBytes>>20))
			continue
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			c.accept(line)
		}
		if err != nil {
			c.update(func() { c.drained = true })
			time.AfterFunc(lastWords, func() { c.Close() })
			return
		}
	}
}

func readLine(reader *bufio.Reader) (line []byte, err error) {
	for size := 0; ; {
		part, err := reader.ReadSlice('\n')
		if size += len(part); size <= maxLineBytes {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if size > maxLineBytes {
			return nil, bufio.ErrTooLong
		}
		return line, err
	}
}

func (c *lineConn) accept(line []byte) {
	if !json.Valid(line) {
		c.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON")
		return
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		var named struct{ ID json.RawMessage }
		_ = json.Unmarshal(line, &named) // it is then answered without an id
		c.refuse(named.ID, jsonrpc.CodeInvalidRequest, "send one JSON-RPC 2.0 message a line")
		return
	}
	request, _ := message.(*jsonrpc.Request)
	full := false
	c.update(func() {
		if request != nil && request.Method == "notifications/cancelled" {
			c.dropQueued(request.Params)
		}
		if full = isToolCall(message) && len(c.queue) >= maxQueued; !full {
			c.queue = append(c.queue, message)
		}
	})
	if full {
		c.refuse(request.ID.Raw(), jsonrpc.CodeInternalError, fmt.Sprintf("%d calls are waiting, which is the most", maxQueued))
	}
}

// dropQueued cancels a call that has not begun.
func (c *lineConn) dropQueued(params json.RawMessage) {
	var cancelled struct{ RequestID any }
	_ = json.Unmarshal(params, &cancelled)
	if id, err := jsonrpc.MakeID(cancelled.RequestID); err == nil {
		c.queue = slices.DeleteFunc(c.queue, func(m jsonrpc.Message) bool { return isToolCall(m) && m.(*jsonrpc.Request).ID == id })
	}
}

func isToolCall(message jsonrpc.Message) bool {
	request, ok := message.(*jsonrpc.Request)
	return ok && request.IsCall() && request.Method == "tools/call"
}

func (c *lineConn) refuse(id any, code int64, why string) {
	data, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": jsonrpc.Error{Code: code, Message: why}})
	_ = c.writeLine(data) // the next answer fails too, and ends the server
}

func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		if message, over := c.next(); message != nil {
			return message, nil
		} else if over {
			c.ended()
			return nil, io.EOF
		}
		select {
		case <-c.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// next holds tool calls back while one is running. Other messages pass them.
func (c *lineConn) next() (message jsonrpc.Message, over bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	busy := false
	for _, isCall := range c.open {
		busy = busy || isCall
	}
	at := slices.IndexFunc(c.queue, func(m jsonrpc.Message) bool { return !busy || !isToolCall(m) })
	if c.closed || at < 0 {
		return nil, c.closed || c.drained && len(c.open) == 0
	}
	message = c.queue[at]
	c.queue = slices.Delete(c.queue, at, at+1)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.open[request.ID] = c.open[request.ID] || isToolCall(message)
	}
	return message, false
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.update(func() { delete(c.open, response.ID) })
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(data)
}

func (c *lineConn) writeLine(data []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(data, '\n'))
	return err
}
