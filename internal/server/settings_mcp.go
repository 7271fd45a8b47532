package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/tool/mcpclient"
	"github.com/errand/errand/internal/tool/signin"
)

// MCPServer is one that errand takes tools from. Its arguments, headers and environment may hold keys, and are left out.
type MCPServer struct {
	Name    string `json:"name"`
	Where   string `json:"where" doc:"Its command or its host."`
	Problem string `json:"problem,omitempty" doc:"What is known to be wrong without starting it."`
}

// NewMCPServer has either a command or a url.
type NewMCPServer struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// MCPHealth is what came of starting or reaching a server.
type MCPHealth struct {
	Tools   int    `json:"tools" doc:"How many it offers."`
	Problem string `json:"problem,omitempty"`
	// A sign-in is kept under the server's name, so such a server is added first.
	NeedsSignIn bool `json:"needs_sign_in,omitempty" doc:"It answers, but wants a key or a sign-in."`
}

func (s *Server) addMCPSettings() {
	route(s, "GET /v1/settings/mcp", "List MCP servers", withConfig(s, listMCPServers))
	action(s, "PUT /v1/settings/mcp/{name}", "Add an MCP server", s.setMCPServer)
	route(s, "POST /v1/settings/mcp/{name}/test", "Test an MCP server", s.testMCPServer)
	action(s, "DELETE /v1/settings/mcp/{name}", "Remove an MCP server", func(_ context.Context, in *byName) error {
		return invalid(mcpclient.Set(s.options.Config, in.Name, nil))
	})
}

func listMCPServers(_ context.Context, cfg *config.Config) ([]MCPServer, error) {
	entries, faults := mcpclient.Entries(cfg)
	if len(faults) > 0 {
		return nil, huma.Error409Conflict(errors.Join(faults...).Error())
	}
	all := []MCPServer{}
	for _, entry := range entries {
		server := MCPServer{Name: entry.Name, Where: cmp.Or(entry.Command, guard.HostOf(entry.URL))}
		fault := entry.Err
		// A relative path starts in the entry's own folder, so only starting it tells.
		if fault == nil && entry.Command != "" && (entry.Cwd == "" || filepath.IsAbs(entry.Command)) {
			_, fault = exec.LookPath(entry.Command)
		}
		if fault != nil {
			server.Problem = adviseOnMCP(fault, entry)
		}
		all = append(all, server)
	}
	return all, nil
}

func findMCPServer(cfg *config.Config, name string) (entry mcpclient.Entry, found bool) {
	entries, _ := mcpclient.Entries(cfg) // the list reports a broken file
	at := slices.IndexFunc(entries, func(entry mcpclient.Entry) bool { return entry.Name == name })
	if at < 0 {
		return entry, false
	}
	return entries[at], true
}

// parse gives the server as mcp.json holds it, and as errand would use it.
func (n NewMCPServer) parse(cfg *config.Config, name string) (json.RawMessage, mcpclient.Entry, error) {
	stored, _ := json.Marshal(n) // plain data
	entry, err := mcpclient.Parse(cfg, name, stored)
	if err != nil && entry.URL != "" && !config.IsHTTPURL(entry.URL) {
		return nil, entry, badField("url", "write the whole address, like https://mcp.example.com/mcp")
	}
	return stored, entry, invalid(err)
}

func (s *Server) setMCPServer(_ context.Context, in *struct {
	Name string `path:"name" pattern:"^[A-Za-z0-9_-]+$" patternDescription:"letters, digits, - and _" maxLength:"64"`
	New  bool   `query:"new" doc:"Answer 409 if the name is in use."`
	Body NewMCPServer
}) error {
	cfg, err := s.config()
	if err != nil {
		return err
	}
	stored, _, err := in.Body.parse(cfg, in.Name)
	if err != nil {
		return err
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	if in.New && mcpclient.Listed(cfg, in.Name) {
		return nameInUse("a server")
	}
	return invalid(mcpclient.Set(cfg, in.Name, stored))
}

// testMCPServer tries the server in the body, which is not saved, or else the saved one of that name.
func (s *Server) testMCPServer(ctx context.Context, in *struct {
	Name string `path:"name"`
	Body *NewMCPServer
}) (*MCPHealth, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	entry, found := findMCPServer(cfg, in.Name)
	if in.Body != nil {
		if _, entry, err = in.Body.parse(cfg, in.Name); err != nil {
			return nil, err
		}
	} else if !found {
		return nil, huma.Error404NotFound("there is no server of that name")
	}
	server, err := mcpclient.Open(ctx, cfg, entry)
	if err != nil {
		return &MCPHealth{Problem: adviseOnMCP(err, entry), NeedsSignIn: isError[*signin.Needed](err)}, nil
	}
	defer server.Close()
	return &MCPHealth{Tools: len(server.Tools)}, nil
}
