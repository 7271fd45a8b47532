package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure/reuse"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// rootsTime is how long a client gets to name its roots.
const rootsTime = 5 * time.Second

// client is one MCP client's use of the browser.
type client struct {
	server *server
	peer   *mcp.ServerSession
	lease  *pool.Lease
	tools  map[string]tool.Tool
	files  atomic.Pointer[guard.Folders]
	asking atomic.Pointer[longCall]

	// turn is held for a call, so that the client's calls run one at a time.
	turn chan struct{}
	// active says that the client may have tabs, and expired that they were closed for want of calls.
	active, expired atomic.Bool
}

// newClient gives each client a guard of its own, so that none gets another's approvals.
func (s *server) newClient(peer *mcp.ServerSession) (*client, error) {
	c := &client{server: s, peer: peer, tools: map[string]tool.Tool{}, turn: make(chan struct{}, 1)}
	c.files.Store(&s.options.Files)
	c.lease = s.browsers.NewLease(pool.Expiry{After: s.options.Idle, Then: func() {
		c.expired.Store(c.active.Load())
		c.setActive(false)
	}})
	request := s.options.SessionRequest
	request.Folders = c.files.Load
	session, err := engine.OpenSession(c.lease, request)
	if err != nil {
		return nil, err
	}
	for _, t := range s.tools(browsing.Config{
		Session: session, Vision: s.options.Images != ImagesOmit, Output: s.options.Files.Output,
		Place: func(_ context.Context, name string) (string, error) {
			files := c.files.Load()
			path := files.Resolve(name)
			return path, files.Check(path)
		},
	}) {
		c.tools[t.Spec().Name] = t
	}
	return c, nil
}

func (c *client) call(ctx context.Context, name string, args json.RawMessage) tool.Result {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return tool.Fail("interrupted before it began")
	}
	defer c.lease.Use()()
	if name == batchName {
		return c.batch(ctx, args)
	}
	return c.callOne(ctx, name, args)
}

func (c *client) callOne(ctx context.Context, name string, args json.RawMessage) tool.Result {
	closing := name == "browser_close"
	if !closing && !c.setActive(true) {
		return tool.Fail("%d clients have tabs open, which is the most; try again when one has called browser_close", maxClients)
	}

	var limit time.Duration
	if strings.HasPrefix(name, "browser_navigate") || name == "browser_reload" {
		limit = c.server.options.NavigationTime
	}
	result := tool.Call(ctx, c.tools[name], c.complete(ctx, name, args), limit, nil)
	if c.expired.Swap(false) && !closing {
		result.Text += fmt.Sprintf("\n[browser] the earlier tabs were closed after %v without a call", c.server.options.Idle)
	}
	if closing {
		c.closeTabs()
	}
	return result
}

// setActive fails if there is no room for another client with tabs.
func (c *client) setActive(active bool) bool {
	change := -1
	if active {
		change = 1
	}
	if active != c.active.Load() && !c.server.countActive(change) {
		return false
	}
	c.active.Store(active)
	return true
}

// complete gives a call its default arguments, and its files their whole paths.
// The client is asked for its roots only by a call that may name a file.
func (c *client) complete(ctx context.Context, name string, args json.RawMessage) json.RawMessage {
	namesFile := bytes.Contains(args, []byte(`"filename"`)) || bytes.Contains(args, []byte(`"paths"`)) || bytes.Contains(args, []byte(`"file:`))
	if strings.HasPrefix(name, reuse.Prefix) {
		c.askForRoots(ctx) // any of its arguments may be a file to upload
		return args
	}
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
			paths[i] = c.files.Load().Resolve(path)
		}
	}
	completed, _ := json.Marshal(fields) // it came from JSON
	return completed
}

func (c *client) askForRoots(ctx context.Context) {
	files := c.server.options.Files
	defer c.files.Store(&files)
	if c.server.options.IgnoreRoots {
		return
	}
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
		if path, isFile := guard.FilePath(root.URI); isFile {
			files.Roots = append(files.Roots, path)
		}
	}
}

// leave clears up after a client that has gone.
func (c *client) leave() {
	if l := c.asking.Swap(nil); l != nil {
		l.cancel()
	}
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	// A browser of our own that is about to end takes its tabs with it.
	if c.server.life.Err() == nil || c.server.options.Browser.Attached() {
		c.closeTabs()
	}
}

func (c *client) closeTabs() {
	c.lease.Release()
	c.setActive(false)
}
