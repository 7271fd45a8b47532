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
	NotSetUp  bool              `json:"not_set_up,omitempty" doc:"The problem is only that no model has been chosen yet."`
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
				settings.Problem, settings.NotSetUp = err.Error(), isError[*models.NotSetUpError](err)
				// The form below the problem is the fix.
				if failure, ok := errors.AsType[*llm.Error](err); ok {
					settings.Problem = failure.Message
				}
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
	action(s, "PUT /v1/settings/model", "Try a model and use it", s.setModel)
}

func (s *Server) setModel(ctx context.Context, in *struct{ Body ModelChoice }) error {
	choice := in.Body
	choice.Model, choice.Key, choice.BaseURL = strings.TrimSpace(choice.Model), strings.TrimSpace(choice.Key), strings.TrimSpace(choice.BaseURL)
	if choice.BaseURL != "" && !config.IsHTTPURL(choice.BaseURL) {
		return badField("base_url", "write the whole address, beginning with https:// or http://, like https://api.example.com/v1")
	}
	if err := checkKey(choice.Key); err != nil {
		return err
	}
	name := strings.TrimSuffix(choice.Provider+"/"+choice.Model, "/")
	changes := []config.Change{{Key: "model", Value: name}}
	for key, value := range map[string]string{"key": choice.Key, "base_url": choice.BaseURL} {
		if value != "" {
			changes = append(changes, config.Change{Key: "providers." + choice.Provider + "." + key, Value: value})
		}
	}
	cfg, err := s.config()
	if err != nil {
		return err
	}
	if variable := cfg.Providers[choice.Provider].KeyEnv; variable != "" && choice.Key != "" {
		return badField("key", "this provider is set up to take its key from the variable "+variable+", so leave this empty")
	}
	if cfg, err = cfg.With(changes...); err != nil {
		return invalid(err)
	}
	if err := tryModel(ctx, cfg, choice, name); err != nil {
		return err
	}
	return invalid(cfg.Save(changes...))
}

// checkKey refuses a key that could not be sent in a header, as when more than the key was copied.
func checkKey(key string) error {
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return badField("key", "this has a character that no key has; copy the key again, with nothing around it")
	}
	return nil
}

func tryModel(ctx context.Context, cfg *config.Config, choice ModelChoice, name string) error {
	ctx, cancel := context.WithTimeout(ctx, models.TryTime)
	defer cancel()
	providers := models.Providers(cfg)
	at := slices.IndexFunc(providers, func(p models.Provider) bool { return p.Name == choice.Provider })
	if at < 0 {
		return badField("base_url", "a provider that errand doesn't know needs its address")
	}
	err := models.Try(ctx, cfg, name)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%s gave no answer within %s; check that its server is running and not busy", name, models.TryTime)
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return adviseOnModel(failure, choice, providers[at])
	}
	return invalid(err)
}

// adviseOnModel says what to change in the form. A failure's own fix speaks of flags, variables and config.toml.
func adviseOnModel(failure *llm.Error, choice ModelChoice, provider models.Provider) error {
	switch kind := failure.Kind; {
	case kind == llm.BadKey && provider.KeyVariable != "":
		return badField("key", "the provider refused the key in "+provider.KeyVariable+", which errand was started with and which beats one given here; change or unset it, and start errand again")
	case kind == llm.BadKey && choice.Key != "":
		return badField("key", "the provider refused that key; check that all of it was copied, and that it is for this provider")
	case kind == llm.BadKey && provider.HasKey:
		return badField("key", "the provider refused the key that is saved; paste a new one")
	case kind == llm.BadKey:
		return badField("key", "this provider needs a key, and has none that it accepts; paste one here")
	case kind == llm.UnknownModel:
		return badField("model", "the provider has no such model for you; check the name against the provider's list")
	case kind == llm.DeadEndpoint && failure.Status == 0 && !failure.Final:
		return badField("base_url", "nothing answers at "+provider.Address+"; check the address, and that the server is running")
	case kind == llm.DeadEndpoint:
		return badField("base_url", failure.Message+"; check the address, which usually ends in /v1")
	case kind == llm.NoModel && (provider.Name == "bedrock" || provider.Name == "vertex"):
		return huma.Error422UnprocessableEntity(failure.Message + "; errand takes the region and the project from the cloud's own setup on its computer, so set them there and start errand again")
	case kind == llm.NoModel && provider.Address == "":
		return badField("base_url", "give the address of your resource, like https://NAME.openai.azure.com")
	case kind == llm.NoModel && provider.Name == "azure":
		return badField("model", "give the name of your deployment")
	case kind == llm.NoModel && choice.Model == "":
		return badField("model", "errand found no model to choose at this provider; install one if it is a server of your own, or name one here")
	case kind == llm.OutOfMoney:
		return huma.Error422UnprocessableEntity(failure.Message + "; add credit at the provider, or choose another model")
	case kind.Transient():
		return huma.Error422UnprocessableEntity(failure.Message + "; try again in a moment")
	}
	return huma.Error422UnprocessableEntity(failure.Message)
}
