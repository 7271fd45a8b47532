package models

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/cloud"
	"github.com/errand/errand/internal/llm/openai"
	"github.com/errand/errand/internal/llm/wire"
)

// The presets that are clouds.
const (
	azure   = "azure"
	bedrock = "bedrock"
	vertex  = "vertex"
)

// hidesCloud reports whether the user's table of this name is a server of their own, such as a proxy, and not the cloud.
// That is so if it has an address and no preset, unless the address is an Azure resource and nothing more.
func hidesCloud(cfg *config.Config, name string) bool {
	user := cfg.Providers[name]
	if base, _ := presetNamed(name); !base.cloud || user.BaseURL == "" || user.Preset != "" {
		return false
	}
	address, err := url.Parse(user.BaseURL)
	isResource := err == nil && strings.HasSuffix(address.Hostname(), ".azure.com") && strings.Trim(address.Path, "/") == ""
	return name != azure || !isResource
}

// firstSet is the value of the first of the variables that has one.
func firstSet(cfg *config.Config, variables ...string) string {
	for _, variable := range variables {
		if value := strings.TrimSpace(cfg.Getenv(variable)); value != "" {
			return value
		}
	}
	return ""
}

// cloudProvider applies the user's settings to a cloud's preset. It reads no file: that waits for connect.
func cloudProvider(cfg *config.Config, name string, base preset) provider {
	user, configured := cfg.Providers[name]
	p := provider{preset: base}
	p.endpoint = wire.Endpoint{Info: llm.Info{Provider: name}, Headers: user.Headers, Timeout: user.Timeout.Duration, CAFile: user.CAFile, Face: cfg.Face}
	if name == base.name {
		p.endpoint.BaseURL = cmp.Or(firstSet(cfg, base.urlVar), user.BaseURL)
	} else {
		p.endpoint.BaseURL, p.keyVars = cmp.Or(user.BaseURL, firstSet(cfg, base.urlVar)), nil
	}
	p.findKey(cfg, user, false)

	// Credentials for a cloud are no wish to use its models: most people have them for other work.
	switch name {
	case azure:
		p.named = p.endpoint.BaseURL != ""
	case bedrock:
		p.named = p.endpoint.Key != ""
	case vertex:
		p.named, _ = strconv.ParseBool(firstSet(cfg, "GOOGLE_GENAI_USE_VERTEXAI"))
	}
	p.named = p.named || configured
	return p
}

// deployment is the one to use at Azure when none is named.
func (t target) deployment(cfg *config.Config) (string, error) {
	name := cmp.Or(firstSet(cfg, "AZURE_OPENAI_DEPLOYMENT", "AZURE_OPENAI_DEPLOYMENT_NAME"), cloud.AzureDeployment(t.endpoint.BaseURL))
	if name == "" {
		return "", noModel("no deployment is chosen for the provider "+t.endpoint.Provider,
			"set AZURE_OPENAI_DEPLOYMENT, or name one: "+cfg.Face.Say(advice.NameDeployment(t.endpoint.Provider)))
	}
	return name, nil
}

// connect gives a cloud's model its address, its platform and its API.
func (t *target) connect(ctx context.Context, cfg *config.Config) error {
	user := cfg.Providers[t.endpoint.Provider]
	settings := cloud.Settings{
		Provider: t.endpoint.Provider, Model: t.model, Address: t.endpoint.BaseURL, Key: t.endpoint.Key, KeyName: t.endpoint.KeyName,
		Region: user.Region, Project: user.Project, Profile: user.Profile, CAFile: user.CAFile, Face: cfg.Face,
	}
	t.api = cmp.Or(user.API, t.cloudAPI(cfg))
	if settings.Address != "" && !config.IsHTTPURL(settings.Address) {
		return noModel(t.urlVar+" is not an http or https address", "write it with https:// in front")
	}
	var platform wire.Platform
	var err error
	switch t.preset.name {
	case azure:
		platform, t.endpoint.BaseURL, err = cloud.NewAzure(settings)
	case bedrock:
		t.endpoint.CAFile = cmp.Or(user.CAFile, firstSet(cfg, "AWS_CA_BUNDLE"))
		platform, t.endpoint.BaseURL, err = cloud.NewBedrock(ctx, settings)
	case vertex:
		settings.Region = cmp.Or(user.Region, firstSet(cfg, "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"))
		settings.Project = cmp.Or(user.Project, firstSet(cfg, "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"))
		if strings.Contains(t.model, "gemini") {
			t.habits = openai.Habits{SignedCalls: true, SingleTypes: true}
		}
		platform, t.endpoint.BaseURL, err = cloud.NewVertex(settings)
	}
	if err == nil {
		t.endpoint.Platform = platform
	}
	return err
}

// cloudAPI is the API through which a cloud serves this model best.
func (t target) cloudAPI(cfg *config.Config) string {
	_, model := t.listedAs(cfg)
	switch {
	case t.preset.name == azure && strings.HasPrefix(model, "gpt-") && !strings.HasPrefix(model, "gpt-oss"):
		return "responses"
	case t.preset.name != azure && strings.Contains(model, "claude"):
		return "anthropic"
	case t.preset.name == bedrock:
		return "converse"
	}
	return "chat"
}

// listedAs is the provider and the name under which the catalogue would have this model.
func (t target) listedAs(cfg *config.Config) (provider, model string) {
	if provider, model, ok := strings.Cut(t.overrides(cfg).Like, "/"); ok {
		return provider, model
	}
	switch t.preset.name {
	case azure:
		return "openai", t.model
	case bedrock:
		return bedrock, path.Base(t.model) // an ARN ends in the id
	case vertex:
		model, _, _ = strings.Cut(path.Base(t.model), "@")
		if strings.HasPrefix(model, "claude") {
			return "anthropic", model
		}
		return "gemini", model
	}
	return t.preset.name, t.model
}
