package models

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/wire"
)

const (
	probeTimeout   = 5 * time.Second
	loadingTimeout = time.Minute
	// ollamaWindow holds a page and its history in modest memory. Ollama's own default, 4,096, does not hold them.
	ollamaWindow = 16384
)

func (t target) prober() *wire.Client {
	client := &wire.Client{Endpoint: t.endpoint}
	client.Model, client.Timeout = t.model, probeTimeout
	return client
}

// probe asks a server about itself, off the record. It waits for one that is still loading its model.
func probe(ctx context.Context, client *wire.Client, call wire.Call, into any) error {
	for deadline := time.Now().Add(loadingTimeout); ; {
		err := client.JSON(llm.WithRecorder(ctx, nil), call, into)
		failure, failed := errors.AsType[*llm.Error](err)
		if !failed || failure.Kind != llm.Unavailable || failure.Wait == 0 || time.Now().Add(failure.Wait).After(deadline) {
			return err
		}
		if !delay.Sleep(ctx, failure.Wait) {
			return ctx.Err()
		}
	}
}

func (t target) listModels(ctx context.Context) (names []string, err error) {
	path := "/models"
	if t.api == "ollama" {
		path = "/v1/models"
	}
	var list struct{ Data []struct{ ID string } }
	t.model = ""
	err = probe(ctx, t.prober(), wire.Call{Path: path}, &list)
	for _, model := range list.Data {
		names = append(names, model.ID)
	}
	return names, err
}

// Digest names the weights behind one of Ollama's names, which a pull can change. It is empty for any other model.
func Digest(ctx context.Context, cfg *config.Config, name string) string {
	targets, err := resolve(ctx, cfg, name, nil)
	var tags struct {
		Models []struct{ Name, Digest string }
	}
	if err != nil || targets[0].api != "ollama" || probe(ctx, targets[0].prober(), wire.Call{Path: "/api/tags"}, &tags) != nil {
		return ""
	}
	for _, model := range tags.Models {
		if model.Name == targets[0].model || model.Name == targets[0].model+":latest" {
			return model.Digest
		}
	}
	return ""
}

// facts is the catalogue's word on a model, then its local server's, then the user's.
// A server that doesn't answer changes nothing here: the first request will report it.
func (t target) facts(ctx context.Context, cfg *config.Config) catalogue.Facts {
	facts := catalogue.Lookup(t.listedAs(cfg))
	facts.Parameters = catalogue.SizeInName(t.model)
	switch {
	case t.api == "ollama":
		t.askOllama(ctx, cfg, &facts)
	case t.preset.name == "llamacpp":
		t.askLlamaCpp(ctx, &facts)
		facts.Parameters = cmp.Or(t.llamaCppSize(ctx), facts.Parameters)
	case t.preset.name == "vllm":
		t.askVLLM(ctx, &facts)
	case t.preset.name == "lmstudio":
		t.askLMStudio(ctx, &facts)
	}
	return facts.Override(t.overrides(cfg))
}

func (t target) overrides(cfg *config.Config) config.ModelFacts {
	for _, name := range []string{t.name(), strings.TrimSuffix(t.name(), ":latest"), t.model} {
		if user, ok := cfg.Catalogue[name]; ok {
			return user
		}
	}
	return config.ModelFacts{}
}

func (t target) askOllama(ctx context.Context, cfg *config.Config, facts *catalogue.Facts) {
	facts.Window = ollamaWindow
	if wanted, err := strconv.Atoi(cfg.Getenv("OLLAMA_CONTEXT_LENGTH")); err == nil && wanted > 0 {
		facts.Window = wanted
	}
	var shown struct {
		Capabilities []string
		Details      struct {
			Size string `json:"parameter_size"`
		}
		Info map[string]any `json:"model_info"`
	}
	if probe(ctx, t.prober(), wire.Call{Path: "/api/show", Body: wire.Object{"model": t.model}}, &shown) != nil {
		return
	}
	counted, _ := shown.Info["general.parameter_count"].(float64)
	facts.Parameters = cmp.Or(counted, catalogue.ParseSize(shown.Details.Size), facts.Parameters)
	architecture, _ := shown.Info["general.architecture"].(string)
	if trained, _ := shown.Info[architecture+".context_length"].(float64); trained > 0 {
		facts.Window = min(facts.Window, int(trained))
	}
	if len(shown.Capabilities) > 0 {
		facts.SchemaTools = facts.SchemaTools || !slices.Contains(shown.Capabilities, "tools")
		facts.Vision = slices.Contains(shown.Capabilities, "vision")
		facts.Blind = !facts.Vision
	}
}

func (t target) askLlamaCpp(ctx context.Context, facts *catalogue.Facts) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision bool }
		Template   struct {
			ToolCalls *bool `json:"supports_tool_calls"`
		} `json:"chat_template_caps"`
	}
	client := t.prober()
	client.BaseURL = strings.TrimSuffix(client.BaseURL, "/v1")
	if probe(ctx, client, wire.Call{Path: "/props"}, &props) != nil || props.Settings.Window <= 0 {
		return
	}
	facts.Window, facts.Vision, facts.Blind = props.Settings.Window, props.Modalities.Vision, !props.Modalities.Vision
	if props.Template.ToolCalls != nil {
		facts.SchemaTools = !*props.Template.ToolCalls
	}
}

// llamaCppSize is 0 if the server doesn't say. One that has a single model serves it under any name.
func (t target) llamaCppSize(ctx context.Context) float64 {
	var list struct {
		Data []struct {
			ID   string
			Meta struct {
				Parameters float64 `json:"n_params"`
			}
		}
	}
	if probe(ctx, t.prober(), wire.Call{Path: "/models"}, &list) != nil {
		return 0
	}
	for _, model := range list.Data {
		if model.ID == t.model || len(list.Data) == 1 {
			return model.Meta.Parameters
		}
	}
	return 0
}

func (t target) askVLLM(ctx context.Context, facts *catalogue.Facts) {
	type card struct {
		ID, Parent string
		Root       string // where the weights came from
		Window     int    `json:"max_model_len"`
	}
	var list struct{ Data []card }
	if probe(ctx, t.prober(), wire.Call{Path: "/models"}, &list) != nil {
		return
	}
	cards := map[string]card{}
	for _, model := range list.Data {
		cards[model.ID] = model
	}
	// A LoRA adapter has the size and the window of the model that it adapts.
	facts.Parameters = cmp.Or(catalogue.SizeInName(cards[cmp.Or(cards[t.model].Parent, t.model)].Root), facts.Parameters)
	if window := cmp.Or(cards[t.model].Window, cards[cards[t.model].Parent].Window); window > 0 {
		facts.Window = window
	}
}

// askLMStudio takes the context with which the model was loaded, which is often far below what it was trained for.
// Of one that is not loaded yet, only that upper bound is known.
func (t target) askLMStudio(ctx context.Context, facts *catalogue.Facts) {
	var list struct {
		Models []struct {
			Key          string
			Size         string `json:"params_string"`
			Trained      int    `json:"max_context_length"`
			Capabilities struct{ Vision bool }
			Instances    []struct {
				ID     string
				Config struct {
					Window int `json:"context_length"`
				}
			} `json:"loaded_instances"`
		}
	}
	client := t.prober()
	client.BaseURL = strings.TrimSuffix(client.BaseURL, "/v1")
	if probe(ctx, client, wire.Call{Path: "/api/v1/models"}, &list) != nil {
		return
	}
	for _, model := range list.Models {
		window, isThis := 0, model.Key == t.model
		if isThis {
			window = min(facts.Window, model.Trained)
		}
		for i, instance := range model.Instances {
			if instance.ID == t.model || model.Key == t.model && i == 0 {
				window, isThis = instance.Config.Window, true
			}
		}
		if isThis {
			facts.Parameters = cmp.Or(catalogue.ParseSize(model.Size), facts.Parameters)
		}
		if window > 0 {
			facts.Window, facts.Vision, facts.Blind = window, model.Capabilities.Vision, !model.Capabilities.Vision
		}
	}
}
