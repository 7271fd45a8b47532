package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// rootsTime is how long a client gets to name its roots.
const rootsTime = 5 * time.Second

// client is one MCP client's use of the browser.
type client struct {
	server  *server
	peer    *mcp.ServerSession
	session *browser.Session
	tools   map[string]tool.Tool
	files   atomic.Pointer[Files]
	asking  atomic.Pointer[longCall]

	turn     chan struct{} // guards the rest
	active   bool
	expired  bool
	lastCall time.Time
	timer    *time.Timer
}

func (s *server) newClient(peer *mcp.ServerSession) *client {
	c := &client{server: s, peer: peer, tools: map[string]tool.Tool{}, turn: make(chan struct{}, 1)}
	c.files.Store(&s.options.Files)
	options, visit := s.options.Session, s.options.Session.Visit
	s.options.Safety.Apply(&options) // for each client, so that none gets another's approvals
	if origins, denied := s.options.Session.Request, options.Request; origins != nil {
		options.Confined = true
		if denied != nil {
			options.Request = func(address string) error { return cmp.Or(denied(address), origins(address)) }
		}
	}
	options.Upload = func(path string) error { return c.files.Load().check(path) }
	options.Visit = func(ctx context.Context, address string) error {
		if err := c.files.Load().checkURL(address); err != nil || visit == nil {
			return err
		}
		return visit(ctx, address)
	}
	c.session = s.browser.NewSession(options)
	for _, t := range s.tools(browsing.Config{
		Session: c.session, Vision: s.options.Images != ImagesOmit, Output: s.options.Files.Output,
		Place: func(_ context.Context, name string) (string, error) {
			files := c.files.Load()
			path := files.resolve(name)
			return path, files.check(path)
		},
	}) {
		c.tools[t.Spec().Name] = t
	}
	return c
}

func (c *client) call(ctx context.Context, name string, args json.RawMessage) tool.Result {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return tool.Fail("interrupted before it began")
	}
	closing := name == "browser_close"
	if !closing && !c.setActive(true) {
		return tool.Fail("%d clients have tabs open, which is the most; try again when one has called browser_close", mostClients)
	}
	done := c.server.using()
	defer done(closing)

	var limit time.Duration
	if strings.HasPrefix(name, "browser_navigate") || name == "browser_reload" {
		limit = c.server.options.NavigationTime
	}
	result := tool.Call(ctx, c.tools[name], c.complete(ctx, name, args), limit, nil)
	if c.expired && !closing {
		result.Text += fmt.Sprintf("\n[browser] the earlier tabs were closed after %v without a call", c.server.options.Idle)
	}
	c.expired, c.lastCall = false, time.Now()
	if closing {
		c.setActive(false)
	} else if idle := c.server.options.Idle; c.timer != nil {
		c.timer.Reset(idle)
	} else if idle > 0 {
		c.timer = time.AfterFunc(idle, c.expire)
	}
	return result
}

func (c *client) setActive(active bool) bool {
	if active != c.active {
		if !c.server.countActive(map[bool]int{true: 1, false: -1}[active]) {
			return false
		}
		c.active = active
	}
	return true
}

// complete gives a call its default arguments, and its files their whole paths.
// The client is asked for its roots only by a call that may name a file.
func (c *client) complete(ctx context.Context, name string, args json.RawMessage) json.RawMessage {
	namesFile := bytes.Contains(args, []byte(`"filename"`)) || bytes.Contains(args, []byte(`"paths"`)) || bytes.Contains(args, []byte(`"file:`))
	defaults := c.server.options.Defaults[name]
	if namesFile {
		c.askForRoots(ctx)
	} else if defaults == nil {
		return args
	}
	var fields map[string]any
	if len(args) > 0 && json.Unmarshal(args, &fields) != nil {
		return args
	}
	if fields == nil {
		fields = map[string]any{}
	}
	for key, value := range defaults {
		if fields[key] == nil {
			fields[key] = value
		}
	}
	paths, _ := fields["paths"].([]any)
	for i := range paths {
		if path, ok := paths[i].(string); ok {
			paths[i] = c.files.Load().resolve(path)
		}
	}
	completed, _ := json.Marshal(fields) // it came from JSON
	return completed
}

func (c *client) askForRoots(ctx context.Context) {
	files := c.server.options.Files
	defer c.files.Store(&files)
	if params := c.peer.InitializeParams(); params == nil || params.Capabilities == nil || params.Capabilities.RootsV2 == nil { //nolint:staticcheck // today's hosts use roots
		return
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTime)
	defer cancel()
	listed, err := c.peer.ListRoots(ctx, nil) //nolint:staticcheck // as above
	if err != nil {
		return
	}
	for _, root := range listed.Roots {
		if path, isFile := pathOf(root.URI); isFile && path != "" {
			files.roots = append(files.roots, path)
		}
	}
}

func (c *client) expire() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.active && time.Since(c.lastCall) >= c.server.options.Idle {
		c.closeTabs()
		c.expired = true
	}
}

// leave clears up after a client that has gone.
func (c *client) leave() {
	if l := c.asking.Swap(nil); l != nil {
		l.cancel()
	}
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.timer != nil {
		c.timer.Stop()
	}
	// A browser of our own that is about to end takes its tabs with it.
	if c.server.life.Err() == nil || c.server.options.Browser.Attached() {
		c.closeTabs()
	}
}

func (c *client) closeTabs() {
	defer c.server.using()(true)
	c.session.Close()
	c.setActive(false)
}
