package models

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/catalogue"
)

// The virtual models that exist without being configured.
const (
	Fast   = "fast"
	Smart  = "smart"
	Browse = "browse"
	Embed  = "embed"
)

// Judge is the route of the model that reviews writes and gives verdicts. It exists only if it is configured.
const Judge = "judge"

// Tiers are the virtual models for text that always exist.
var Tiers = []string{Fast, Smart, Browse}

// target is one model at one provider.
type target struct {
	provider
	model    string
	unusable error // a fault in its cloud's settings
}

// problem says why the model can't be used, as far as that is known without a request.
func (t target) problem(cfg *config.Config) error { return cmp.Or(t.unusable, t.checkKey(cfg)) }

func (t target) name() string { return t.endpoint.Provider + "/" + t.model }

// resolve lists the models behind a name. Path holds the routes that led here.
func resolve(ctx context.Context, cfg *config.Config, name string, path []string) ([]target, error) {
	route, isRoute := cfg.Routes[name]
	isTier := slices.Contains(Tiers, name)
	switch {
	case isRoute && slices.Contains(path, name):
		return nil, cfg.Errorf("routes."+name+".models", "the route contains itself: %s", strings.Join(append(path, name), " > "))
	case isRoute:
		var targets []target
		for _, member := range route.Models {
			more, err := resolve(ctx, cfg, strings.TrimSpace(member), append(path, name))
			if err != nil {
				return nil, err
			}
			for _, t := range more {
				if !slices.ContainsFunc(targets, func(other target) bool { return other.name() == t.name() }) {
					targets = append(targets, t)
				}
			}
		}
		return targets, nil
	case isTier && cfg.Model != "" && !slices.Contains(Tiers, cfg.Model):
		return resolve(ctx, cfg, cfg.Model, path)
	case isTier && name != Smart && !slices.Contains(path, Smart) && len(cfg.Routes[Smart].Models) > 0:
		return resolve(ctx, cfg, Smart, path)
	}
	found, err := locate(cfg, name, path)
	if err != nil {
		return nil, err
	}
	// ERRAND_MODEL=smart asks a gateway for its own tier.
	passOn := found.endpoint.Provider == custom && name == cfg.Model
	if found.model == "" || (isTier || name == Embed) && !passOn {
		if found.model, err = found.defaultModel(ctx, cfg, name); err != nil {
			return nil, err
		}
	}
	if like := found.overrides(cfg).Like; like != "" {
		if facts := catalogue.Lookup(found.listedAs(cfg)); !facts.Listed && facts.GuessedFrom == "" {
			return nil, cfg.Errorf("models."+found.name()+".like", "the catalogue has no model %q", like)
		}
	}
	if found.cloud {
		found.unusable = found.connect(ctx, cfg)
	}
	return []target{found}, nil
}

// locate finds the provider of a name: "provider/model", "provider", or a model alone.
func locate(cfg *config.Config, name string, routes []string) (target, error) {
	inRoute := len(routes) > 0
	names := providerNames(cfg)
	prefix, model, hasSlash := strings.Cut(name, "/")
	_, configured := cfg.Providers[prefix]
	// With ERRAND_BASE_URL, "openai/gpt-oss-20b" is a model of that endpoint.
	toCustom := cfg.Getenv("ERRAND_BASE_URL") != "" && prefix != custom && (name == cfg.Getenv("ERRAND_MODEL") || !configured && !inRoute)
	switch {
	case toCustom:
		prefix, model = custom, name
	case slices.Contains(names, prefix):
	case slices.Contains(names, strings.ReplaceAll(strings.ToLower(prefix), ".", "")): // OpenAI, llama.cpp
		prefix = strings.ReplaceAll(strings.ToLower(prefix), ".", "")
	case hasSlash && inRoute:
		return target{}, cfg.Errorf("routes."+routes[len(routes)-1]+".models", "there is no provider %q; the providers are %s", prefix, strings.Join(names, ", "))
	default:
		var err error
		if prefix, err = defaultProvider(cfg, name); err != nil {
			return target{}, err
		}
		model = name
	}
	p, err := findProvider(cfg, prefix)
	return target{provider: p, model: model}, err
}

// defaultProvider is who serves a model named without a provider: its maker if that is set up, else the first that is.
// A cloud is chosen only if nothing else is set up.
func defaultProvider(cfg *config.Config, model string) (string, error) {
	maker, hasMaker := findPreset(func(p preset) bool {
		return slices.ContainsFunc(p.prefixes, func(prefix string) bool { return strings.HasPrefix(model, prefix) })
	})
	var hosted, others, clouds []string
	for _, name := range providerNames(cfg) {
		p, err := findProvider(cfg, name)
		switch {
		case err != nil:
			return "", err
		case !p.named:
		case name == maker.name:
			return name, nil
		case model == Embed && p.embed == "" && !p.local:
		case p.cloud:
			clouds = append(clouds, name)
		case p.usual(Smart) != "" && p.checkKey(cfg) == nil:
			hosted = append(hosted, name)
		default:
			others = append(others, name)
		}
	}
	isVirtual := slices.Contains(Tiers, model) || model == Embed
	switch {
	case len(hosted)+len(others) == 0 && len(clouds) > 0:
		return clouds[0], nil
	case hasMaker && len(others) == 0:
		return maker.name, nil // whose missing key is the clearest thing to report
	case strings.Contains(model, "/") && slices.Contains(hosted, "openrouter"):
		return "openrouter", nil
	case !isVirtual && len(others) > 0:
		return others[0], nil
	case len(hosted)+len(others) > 0:
		return append(hosted, others...)[0], nil
	case model == Embed:
		return "", errNoEmbedder
	}
	return "", &NotSetUpError{noModel("no model is set up", cfg.Face.Say(advice.SetUpModel))}
}

// NotSetUpError means that no provider is set up at all, as on a first run.
type NotSetUpError struct{ Err error }

func (e *NotSetUpError) Error() string { return e.Err.Error() }
func (e *NotSetUpError) Unwrap() error { return e.Err }

var errNoEmbedder = noModel("no embedding model is set up",
	`set OPENAI_API_KEY or GEMINI_API_KEY, or name one in config.toml: routes.embed.models = ["ollama/nomic-embed-text"]`)

// defaultModel is the provider's model for a tier. A server without a preset is asked what it has.
func (t target) defaultModel(ctx context.Context, cfg *config.Config, tier string) (string, error) {
	if tier == Embed && t.embed == "" && !t.local {
		return "", errNoEmbedder
	}
	if tier == Embed && t.embed != "" {
		return t.embed, nil
	}
	if t.preset.name == azure {
		return t.deployment(cfg)
	}
	if usual := cmp.Or(t.usual(tier), t.usual(Smart)); usual != "" {
		return usual, nil
	}
	served, err := t.listModels(ctx)
	if err != nil && t.local {
		return "", err
	}
	if slices.Contains(served, tier) {
		return tier, nil
	}
	served = slices.DeleteFunc(served, func(name string) bool { return isEmbedding(name) != (tier == Embed) })
	switch {
	case len(served) == 1, len(served) > 1 && t.local:
		return served[0], nil
	case tier == Embed:
		return "", errNoEmbedder
	case t.api == "ollama":
		return "", noModel("Ollama has no model yet", `run "ollama pull qwen3:4b"`)
	}
	fix := cfg.Face.Say(advice.ChooseModel)
	if len(served) > 0 {
		fix += ", such as " + strings.Join(served[:min(len(served), 5)], ", ")
	}
	return "", noModel("no model is chosen for the provider "+t.endpoint.Provider, fix)
}

func isEmbedding(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "embed") || strings.Contains(name, "minilm") || strings.Contains(name, "bge-")
}
