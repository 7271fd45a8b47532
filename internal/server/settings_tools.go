package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/read/search"
	"github.com/errand/errand/internal/textutil"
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
	s.addMCPSettings()
}

func (s *Server) setSearch(ctx context.Context, in *struct {
	Test bool `query:"test" doc:"Make one search first, and save only if it works."`
	Body Search
}) error {
	cfg, err := s.config()
	if err != nil {
		return err
	}
	service, key, address := in.Body.Service, strings.TrimSpace(in.Body.Key), strings.TrimSpace(in.Body.URL)
	if address != "" && !config.IsHTTPURL(address) {
		return badField("url", "write the whole address, beginning with https:// or http://, like http://localhost:8888")
	}
	if err := checkKey(key); err != nil {
		return err
	}
	changes := []config.Change{{Key: "tools.search.service", Value: service}, {Key: "tools.search.url", Value: address}}
	// One service's key is never sent to another.
	if key != "" || service != cfg.Tools.Search.Service {
		changes = append(changes, config.Change{Key: "tools.search.key", Value: key})
	}
	changed, err := cfg.With(changes...)
	if fault, ok := errors.AsType[*config.Error](err); ok && fault.Key == "tools.search.key" {
		return badField("key", service+" needs it: paste the key from your account there")
	} else if ok && fault.Key == "tools.search.url" {
		return badField("url", service+" needs it: give the address of your server")
	} else if err != nil {
		return invalid(err)
	}
	if in.Test && service != "none" {
		if err := trySearch(ctx, changed.Tools.Search); err != nil {
			return err
		}
	}
	return invalid(cfg.Save(changes...))
}

func trySearch(ctx context.Context, settings config.Search) error {
	client, err := search.New(settings.Service, settings.Key, settings.URL)
	if err == nil {
		_, err = client.Search(ctx, "weather", 1)
	}
	refusal, refused := errors.AsType[*search.Refusal](err)
	switch {
	case err == nil:
		return nil
	case refused && refusal.BadKey:
		return badField("key", "the service refused that key; check that all of it was copied, and that it is for this service")
	case isUnreachable(err) && settings.URL != "":
		return badField("url", "nothing answers there; check the address, and that the server is running")
	case isUnreachable(err):
		return huma.Error422UnprocessableEntity("the service can't be reached; check the network of errand's computer")
	case settings.URL != "" && (!refused || refusal.Status == http.StatusNotFound):
		return badField("url", "what answers there is no search service; give the address of the server's front page")
	}
	return invalid(err)
}

// isUnreachable reports whether no connection could be made.
func isUnreachable(err error) bool { return isError[*net.OpError](err) }

func listTools(ctx context.Context, cfg *config.Config) (*Tools, error) {
	list := &Tools{Tools: []Tool{}, Problems: []string{}}
	box := toolbox.Open(ctx, cfg, toolbox.Options{
		Warn:      func(line string) { list.Problems = append(list.Problems, line) },
		OnLeftOut: func(err error) { list.Problems = append(list.Problems, adviseOnLeftOut(err)) },
	})
	defer box.Close()
	for _, t := range box.Tools {
		list.Tools = append(list.Tools, Tool{t.Spec().Name, textutil.Clip(t.Spec().Description, 300), t.Spec().ReadOnly})
	}
	return list, nil
}
