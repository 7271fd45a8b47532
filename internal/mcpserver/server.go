// Package mcpserver serves the browser tools over the Model Context Protocol, on stdio or streamable HTTP.
// Clients share one browser, and each has its own tabs in it.
package mcpserver

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/reuse"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// maxClients bounds the clients that have tabs at one time.
const maxClients = 100

// Options say what is served.
type Options struct {
	Version string
	// SessionRequest is the pattern of each client's session. Its folders are Files and the client's own roots.
	engine.SessionRequest
	Files guard.Folders
	// IgnoreRoots keeps the server from asking a client for its roots.
	IgnoreRoots bool
	// Extra names further tools to list by the start of their names, such as "browser_mouse".
	Extra  []string
	Images Images
	// Procedures, if set, has the store whose procedures are listed as tools. Each client gets a copy with its own session.
	Procedures *reuse.Runner
	// Defaults are arguments, by tool, for the calls that don't give them.
	Defaults map[string]map[string]any
	// NavigationTime, if not zero, bounds the calls that open a page.
	NavigationTime time.Duration
	// Idle, if not zero, closes the tabs of a client that has made no call for that long.
	Idle time.Duration
}

// Images says what becomes of a picture in a result.
type Images string

// The ways to treat pictures.
const (
	ImagesAllow Images = "allow"
	ImagesOmit  Images = "omit"
	ImagesOnly  Images = "only" // without the text
)

// server is the state behind either transport. The browser starts with the first call that needs it.
type server struct {
	options  Options
	browsers pool.Pool
	protocol *mcp.Server
	// procedures are those that were saved when the server started.
	procedures []*procedure.Procedure
	// life ends every call when the server stops.
	life     context.Context
	stop     context.CancelFunc
	watchers sync.WaitGroup

	mu      sync.Mutex
	clients map[*mcp.ServerSession]*client
	active  int // clients that may have tabs
}

func newServer(ctx context.Context, options Options) *server {
	s := &server{options: options, clients: map[*mcp.ServerSession]*client{}}
	s.life, s.stop = context.WithCancel(ctx)
	s.protocol = mcp.NewServer(&mcp.Implementation{Name: "errand", Version: options.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	if options.Procedures != nil {
		s.procedures = reuse.Saved(options.Procedures.Store)
	}
	var specs []tool.Spec
	for _, t := range s.tools(browsing.Config{Secrets: secret.Open(options.Safety.Home, options.Safety.Secrets).Names("")}) {
		specs = append(specs, t.Spec())
	}
	for _, spec := range append(specs, batchSpec) {
		s.protocol.AddTool(&mcp.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Schema, Annotations: annotate(spec)}, s.handle)
	}
	return s
}

func (s *server) tools(config browsing.Config) []tool.Tool {
	tools := s.browserTools(config)
	for _, p := range s.procedures {
		runner := *s.options.Procedures
		runner.Browsing = config
		tools = append(tools, runner.Tool(p))
	}
	return tools
}

func (s *server) browserTools(config browsing.Config) []tool.Tool {
	tools := browsing.ForServer(config, false)
	if len(s.options.Extra) == 0 {
		return tools
	}
	return slices.DeleteFunc(browsing.ForServer(config, true), func(t tool.Tool) bool {
		name := t.Spec().Name
		return !slices.ContainsFunc(tools, func(usual tool.Tool) bool { return usual.Spec().Name == name }) &&
			!slices.ContainsFunc(s.options.Extra, func(start string) bool { return strings.HasPrefix(name, start) })
	})
}

// annotate tells a host what it may approve unasked. Opening a page alters nothing of the person's, but it does send
// something out, so only the tools that just look count as read-only.
func annotate(spec tool.Spec) *mcp.ToolAnnotations {
	name := strings.TrimPrefix(spec.Name, "browser_")
	looks := slices.Contains(strings.Fields("snapshot find get page_info tables take_screenshot pdf_save console_messages network_requests network_request wait_for"), name)
	title := strings.ToUpper(name[:1]) + strings.NewReplacer("_xy", " at coordinates", "_", " ").Replace(name[1:])
	return &mcp.ToolAnnotations{Title: title, ReadOnlyHint: looks, IdempotentHint: looks, DestructiveHint: new(!spec.ReadOnly), OpenWorldHint: new(true)}
}

func (s *server) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	c, err := s.clientOf(request.Session)
	if err != nil {
		return nil, err
	}
	result, question := c.callOrAsk(ctx, request.Params)
	if question != nil {
		return question, nil
	}

	var content []mcp.Content
	if s.options.Images != ImagesOnly || len(result.Images) == 0 || result.IsError() {
		content = append(content, &mcp.TextContent{Text: result.Text})
	}
	for _, image := range result.Images {
		content = append(content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	return &mcp.CallToolResult{Content: content, IsError: result.IsError()}, nil
}

func (s *server) clientOf(peer *mcp.ServerSession) (*client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.clients[peer]; c != nil {
		return c, nil
	}
	c, err := s.newClient(peer)
	if err != nil {
		return nil, err
	}
	s.clients[peer] = c
	s.watchers.Go(func() {
		_ = peer.Wait() // however it ended, its tabs go
		c.leave()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.clients, peer)
	})
	return c, nil
}

// countActive adds to the number of clients with tabs, unless that would pass the limit.
func (s *server) countActive(change int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active+change > maxClients {
		return false
	}
	s.active += change
	return true
}

// close returns when every client's tabs and the browser have gone.
func (s *server) close() {
	s.stop()
	for peer := range s.protocol.Sessions() {
		_ = peer.Close()
	}
	s.watchers.Wait()
	s.browsers.Close()
}
