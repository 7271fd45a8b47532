package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

// ModelSettings say which models are in use, and which providers there are. They never hold a key.
type ModelSettings struct {
	Problem   string            `json:"problem,omitempty" doc:"Why no model can be used."`
	Tiers     []Tier            `json:"tiers"`
	Providers []models.Provider `json:"providers"`
	Fixed     string            `json:"fixed,omitempty" doc:"What beats a choice that is made here."`
}

// Tier is the first model behind fast, smart or browse.
type Tier struct {
	Name   string `json:"name"`
	Model  string `json:"model"`
	Window int    `json:"window"`
}

// ModelChoice is tried, and saved only if the model answers.
type ModelChoice struct {
	Provider string `json:"provider" pattern:"^[A-Za-z0-9_-]+$" patternDescription:"letters, digits, - and _" maxLength:"64"`
	Model    string `json:"model,omitempty" maxLength:"200" doc:"By default, the provider's usual ones."`
	Key      string `json:"key,omitempty" maxLength:"4000" doc:"If empty, the key stays as it is."`
	BaseURL  string `json:"base_url,omitempty" maxLength:"2000"`
}

func (s *Server) addModelSettings() {
	route(s, "GET /v1/settings/model", "Get the models in use", func(ctx context.Context, _ *struct{}) (*ModelSettings, error) {
		cfg, err := s.config()
		if err != nil {
			return nil, err
		}
		settings := &ModelSettings{Tiers: []Tier{}, Providers: models.Providers(cfg)}
		for _, tier := range models.Tiers {
			described, err := models.Describe(ctx, cfg, models.Pick(cfg, "", tier))
			for _, d := range described {
				if err = d.Problem; err == nil {
					settings.Tiers = append(settings.Tiers, Tier{tier, d.Name, d.Facts.Window})
					break
				}
			}
			if err != nil {
				settings.Problem = err.Error()
			}
			if _, routed := cfg.Routes[tier]; routed {
				settings.Fixed = "routes." + tier + " in config.toml"
			}
		}
		if cfg.Getenv("ERRAND_MODEL") != "" {
			settings.Fixed = "ERRAND_MODEL"
		}
		return settings, nil
	})
	action(s, "PUT /v1/settings/model", "Try a model and use it", func(ctx context.Context, in *struct{ Body ModelChoice }) error {
		choice := in.Body
		name := strings.TrimSuffix(choice.Provider+"/"+strings.TrimSpace(choice.Model), "/")
		changes := []config.Change{{Key: "model", Value: name}}
		for key, value := range map[string]string{"key": choice.Key, "base_url": choice.BaseURL} {
			if value = strings.TrimSpace(value); value != "" {
				changes = append(changes, config.Change{Key: "providers." + choice.Provider + "." + key, Value: value})
			}
		}
		cfg, err := s.config()
		if err != nil {
			return err
		}
		if cfg, err = cfg.With(changes...); err != nil {
			return invalid(err)
		}
		if err := tryModel(ctx, cfg, choice, name); err != nil {
			return err
		}
		return invalid(cfg.Save(changes...))
	})
}

func tryModel(ctx context.Context, cfg *config.Config, choice ModelChoice, name string) error {
	ctx, cancel := context.WithTimeout(ctx, models.TryTime)
	defer cancel()
	if !slices.ContainsFunc(models.Providers(cfg), func(p models.Provider) bool { return p.Name == choice.Provider }) {
		return huma.Error422UnprocessableEntity("a provider that is not a preset needs its address")
	}
	err := models.Try(ctx, cfg, name)
	// A key from the environment beats the one given here, and is rightly blamed by its name.
	if refusal, ok := errors.AsType[*llm.Error](err); ok && refusal.Kind == llm.BadKey && choice.Key != "" && strings.Contains(refusal.Fix, "config.toml") {
		err = errors.New("the provider refused that key; check that all of it was copied, and that it is for this provider")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s gave no answer within %s; check that its server is running and not busy", name, models.TryTime)
	}
	return invalid(err)
}
