package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool/mcpclient"
	"github.com/errand/errand/internal/tool/toolbox"
)

// Limits hold for every run.
type Limits struct {
	MaxSteps int     `json:"max_steps" minimum:"1"`
	MaxCost  float64 `json:"max_cost" minimum:"0" doc:"Dollars, or 0 for no cap."`
	Writes   string  `json:"writes" enum:",confirm-writes,dry-run,read-only"`
}

// Search is the service behind web_search.
type Search struct {
	Service string `json:"service" enum:"none,serper,exa,brave,searxng"`
	Key     string `json:"key,omitempty" doc:"Never given out. If empty, it stays as it is."`
	URL     string `json:"url,omitempty"`
}

// Tools are those that need no browser.
type Tools struct {
	Tools    []Tool   `json:"tools"`
	Problems []string `json:"problems" doc:"Why any is left out."`
}

// Tool is one that a model is offered.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ReadOnly    bool   `json:"read_only"`
}

// MCPServer is one that errand takes tools from. Its arguments, headers and environment may hold keys, and are left out.
type MCPServer struct {
	Name    string `json:"name"`
	Where   string `json:"where" doc:"Its command or its host."`
	Problem string `json:"problem,omitempty"`
}

// NewMCPServer has either a command or a url.
type NewMCPServer struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// withConfig makes a handler of one that takes no input but the settings.
func withConfig[Out any](s *Server, handle func(context.Context, *config.Config) (Out, error)) func(context.Context, *struct{}) (Out, error) {
	return func(ctx context.Context, _ *struct{}) (out Out, err error) {
		cfg, err := s.config()
		if err != nil {
			return out, err
		}
		return handle(ctx, cfg)
	}
}

func (s *Server) addToolSettings() {
	cfg := s.options.Config
	route(s, "GET /v1/settings/limits", "Get the limits", withConfig(s, func(_ context.Context, cfg *config.Config) (Limits, error) {
		return Limits{cfg.Agent.MaxSteps, cfg.Agent.MaxCost, string(cfg.Writes.Mode)}, nil
	}))
	action(s, "PUT /v1/settings/limits", "Set the limits", func(_ context.Context, in *struct{ Body Limits }) error {
		return invalid(cfg.Save(config.Change{Key: "agent.max_steps", Value: in.Body.MaxSteps},
			config.Change{Key: "agent.max_cost", Value: in.Body.MaxCost}, config.Change{Key: "writes.mode", Value: in.Body.Writes}))
	})
	route(s, "GET /v1/settings/search", "Get the search service", withConfig(s, func(_ context.Context, cfg *config.Config) (Search, error) {
		return Search{Service: cmp.Or(cfg.Tools.Search.Service, "none"), URL: cfg.Tools.Search.URL}, nil
	}))
	action(s, "PUT /v1/settings/search", "Set the search service", s.setSearch)
	route(s, "GET /v1/settings/tools", "List the tools", withConfig(s, listTools))
	route(s, "GET /v1/settings/mcp", "List MCP servers", withConfig(s, listMCPServers))
	action(s, "PUT /v1/settings/mcp/{name}", "Add an MCP server", func(_ context.Context, in *struct {
		Name string `path:"name" pattern:"^[A-Za-z0-9_-]+$" patternDescription:"letters, digits, - and _" maxLength:"64"`
		Body NewMCPServer
	}) error {
		entry, _ := json.Marshal(in.Body) // plain data
		return invalid(mcpclient.Set(cfg, in.Name, entry))
	})
	action(s, "DELETE /v1/settings/mcp/{name}", "Remove an MCP server", func(_ context.Context, in *byName) error {
		return invalid(mcpclient.Set(cfg, in.Name, nil))
	})
}

func (s *Server) setSearch(_ context.Context, in *struct{ Body Search }) error {
	cfg, err := s.config()
	if err != nil {
		return err
	}
	changes := []config.Change{{Key: "tools.search.service", Value: in.Body.Service}, {Key: "tools.search.url", Value: strings.TrimSpace(in.Body.URL)}}
	// One service's key is never sent to another.
	if key := strings.TrimSpace(in.Body.Key); key != "" || in.Body.Service != cfg.Tools.Search.Service {
		changes = append(changes, config.Change{Key: "tools.search.key", Value: key})
	}
	return invalid(cfg.Save(changes...))
}

func listTools(ctx context.Context, cfg *config.Config) (*Tools, error) {
	list := &Tools{Tools: []Tool{}, Problems: []string{}}
	box := toolbox.Open(ctx, cfg, toolbox.Options{Warn: func(line string) { list.Problems = append(list.Problems, line) }})
	defer box.Close()
	for _, t := range box.Tools {
		list.Tools = append(list.Tools, Tool{t.Spec().Name, textutil.Clip(t.Spec().Description, 300), t.Spec().ReadOnly})
	}
	return list, nil
}

func listMCPServers(_ context.Context, cfg *config.Config) ([]MCPServer, error) {
	entries, faults := mcpclient.Entries(cfg)
	if len(faults) > 0 {
		return nil, huma.Error409Conflict(errors.Join(faults...).Error())
	}
	all := []MCPServer{}
	for _, entry := range entries {
		server := MCPServer{Name: entry.Name, Where: cmp.Or(entry.Command, guard.HostOf(entry.URL))}
		if entry.Err != nil {
			server.Problem = entry.Err.Error()
		}
		all = append(all, server)
	}
	return all, nil
}
