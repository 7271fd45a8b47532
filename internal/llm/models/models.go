// Package models turns the configuration and a name into a model that is ready to use.
package models

import (
	"cmp"
	"context"
	"path"
	"strings"
	"sync"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/anthropic"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/converse"
	"github.com/errand/errand/internal/llm/ollama"
	"github.com/errand/errand/internal/llm/openai"
	"github.com/errand/errand/internal/llm/router"
)

// Pick names the model for a command: its --model flag, else ERRAND_MODEL, else its tier's route, else the file's model.
func Pick(cfg *config.Config, flag, tier string) string {
	if _, routed := cfg.Routes[tier]; routed && cfg.Getenv("ERRAND_MODEL") == "" {
		return cmp.Or(flag, tier)
	}
	return cmp.Or(flag, cfg.Model, tier)
}

// Open gives the model of a name: a route, a tier, "provider/model", a provider, or a model alone. Empty is the default.
func Open(ctx context.Context, cfg *config.Config, name string) (llm.Model, error) {
	return NewPool(cfg).Model(ctx, name)
}

// OpenEmbedder is Open for embeddings. Empty is the route "embed", or else a provider's usual embedding model.
func OpenEmbedder(cfg *config.Config, name string) (llm.Embedder, error) {
	return NewPool(cfg).Embedder(context.Background(), name) // at most one short request, to a local server
}

// Pool opens models that share their clients, so that a rate limit met through one route is honoured by all.
type Pool struct {
	cfg     *config.Config
	mu      sync.Mutex
	members map[string]*router.Member[llm.Model]
}

// NewPool makes an empty pool.
func NewPool(cfg *config.Config) *Pool {
	return &Pool{cfg: cfg, members: map[string]*router.Member[llm.Model]{}}
}

// Model is Open within the pool.
func (p *Pool) Model(ctx context.Context, name string) (llm.Model, error) {
	name = Pick(p.cfg, strings.TrimSpace(name), Smart)
	targets, err := usable(ctx, p.cfg, name)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	members := make([]*router.Member[llm.Model], len(targets))
	for i, t := range targets {
		if p.members[t.name()] == nil {
			p.members[t.name()] = &router.Member[llm.Model]{Model: t.open(ctx, p.cfg)}
		}
		members[i] = p.members[t.name()]
	}
	order := cmp.Or(p.cfg.Routes[name].Order, config.Fallback)
	if _, routed := p.cfg.Routes[name]; !routed {
		order = p.cfg.Routes[cmp.Or(p.cfg.Model, Smart)].Order // a tier that stands for the default route
	}
	return router.New(name, order == config.RoundRobin, members...), nil
}

// Embedder is OpenEmbedder within the pool.
func (p *Pool) Embedder(ctx context.Context, name string) (llm.Embedder, error) {
	name = cmp.Or(strings.TrimSpace(name), Embed)
	targets, err := usable(ctx, p.cfg, name)
	if err != nil {
		return nil, err
	}
	var members router.Embedders
	for _, t := range targets {
		if path.Base(t.model) != path.Base(targets[0].model) {
			return nil, p.cfg.Errorf("routes."+name+".models", "vectors of different models can't be compared: list one model, at as many providers as you like")
		}
		if t.api == "anthropic" || t.cloud && t.preset.name != azure {
			return nil, errNoEmbedder
		}
		endpoint := t.endpoint
		endpoint.Model, endpoint.Params = t.model, t.overrides(p.cfg).Params
		endpoint.Window = catalogue.Lookup(t.listedAs(p.cfg)).Override(t.overrides(p.cfg)).Window
		if t.api == "ollama" {
			endpoint.BaseURL += "/v1"
		}
		members = append(members, &router.Member[llm.Embedder]{Model: openai.NewEmbedder(endpoint)})
	}
	return members, nil
}

// usable resolves a name and leaves out the models that lack a key or a cloud's settings, unless all do.
func usable(ctx context.Context, cfg *config.Config, name string) (targets []target, err error) {
	all, err := resolve(ctx, cfg, name, nil)
	for _, t := range all {
		if missing := t.problem(cfg); missing == nil {
			targets = append(targets, t)
		} else if err == nil {
			err = missing
		}
	}
	if len(targets) == 0 {
		return nil, err
	}
	return targets, nil
}

func (t target) open(ctx context.Context, cfg *config.Config) llm.Model {
	facts := t.facts(ctx, cfg)
	endpoint := t.endpoint
	endpoint.Model, endpoint.Window, endpoint.Vision = t.model, facts.Window, facts.Vision
	endpoint.MaxOutput, endpoint.Blind, endpoint.Params = facts.MaxOutput, facts.Blind, t.overrides(cfg).Params
	var model llm.Model
	switch t.api {
	case "anthropic":
		model = anthropic.New(endpoint)
	case "responses":
		model = openai.NewResponses(endpoint)
	case "converse":
		model = converse.New(endpoint)
	case "ollama":
		model = ollama.New(endpoint)
	default:
		t.habits.AskForCache = t.preset.name == "openrouter" && strings.HasPrefix(t.model, "anthropic/")
		t.habits.MayTruncate = !facts.Listed && !t.cloud
		model = openai.NewChat(endpoint, t.habits)
	}
	if t.api == "anthropic" || strings.Contains(t.model, "claude") {
		model = aliased{model}
	}
	return &metered{Model: model, facts: facts, insist: t.overrides(cfg).Tools == config.NativeTools}
}

// Description is what errand believes of one model.
type Description struct {
	Name, API, Address string
	Facts              catalogue.Facts
	Problem            error // why it can't be used
}

// Describe lists the models behind a name, in order.
func Describe(ctx context.Context, cfg *config.Config, name string) (list []Description, err error) {
	targets, err := resolve(ctx, cfg, name, nil)
	for _, t := range targets {
		list = append(list, Description{t.name(), t.api, t.prober().Address(""), t.facts(ctx, cfg), t.problem(cfg)})
	}
	return list, err
}
