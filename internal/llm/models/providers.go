package models

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/cloud"
	"github.com/errand/errand/internal/llm/openai"
	"github.com/errand/errand/internal/llm/wire"
)

// custom is the provider that ERRAND_BASE_URL names.
const custom = "custom"

// anthropicToken holds a bearer token, as gateways in front of Anthropic's API issue them.
const anthropicToken = "ANTHROPIC_AUTH_TOKEN"

// A local server says nothing while it loads a model and reads a prompt, which on a CPU takes minutes.
const localTimeout = 15 * time.Minute

// preset is what errand knows of a provider.
type preset struct {
	name, baseURL, api string
	keyVars            []string
	urlVar             string
	local              bool
	cloud              bool // its address and credentials follow the cloud's own conventions; see clouds.go
	habits             openai.Habits
	embed              string
	prefixes           []string // of its models' names
}

// presets are in the order in which a default provider is chosen.
var presets = []preset{
	{name: "anthropic", baseURL: "https://api.anthropic.com/v1", api: "anthropic", keyVars: []string{"ANTHROPIC_API_KEY", anthropicToken}, urlVar: "ANTHROPIC_BASE_URL",
		prefixes: []string{"claude-"}},
	{name: "openai", baseURL: "https://api.openai.com/v1", api: "responses", keyVars: []string{"OPENAI_API_KEY"}, urlVar: "OPENAI_BASE_URL",
		habits: openai.Habits{MaxCompletionTokens: true},
		embed:  "text-embedding-3-small", prefixes: []string{"gpt-", "o3", "text-embedding-"}},
	{name: "gemini", baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		habits: openai.Habits{SignedCalls: true, SingleTypes: true},
		embed:  "gemini-embedding-001", prefixes: []string{"gemini-"}},
	{name: "openrouter", baseURL: "https://openrouter.ai/api/v1", keyVars: []string{"OPENROUTER_API_KEY"},
		embed: "openai/text-embedding-3-small"},
	{name: "groq", baseURL: "https://api.groq.com/openai/v1", keyVars: []string{"GROQ_API_KEY"}},
	{name: "deepseek", baseURL: "https://api.deepseek.com/v1", keyVars: []string{"DEEPSEEK_API_KEY"},
		habits:   openai.Habits{ReasoningBack: true, NoSchema: true},
		prefixes: []string{"deepseek-"}},
	{name: "ollama", baseURL: "http://localhost:11434", api: "ollama", keyVars: []string{"OLLAMA_API_KEY"}, urlVar: "OLLAMA_HOST", local: true},
	{name: "llamacpp", baseURL: "http://localhost:8080/v1", keyVars: []string{"LLAMA_API_KEY"}, urlVar: "LLAMA_BASE_URL", local: true},
	{name: "vllm", baseURL: "http://localhost:8000/v1", keyVars: []string{"VLLM_API_KEY"}, local: true},
	{name: "lmstudio", baseURL: "http://localhost:1234/v1", keyVars: []string{"LM_API_TOKEN"}, local: true},
	{name: azure, keyVars: []string{"AZURE_OPENAI_API_KEY", cloud.AzureToken}, urlVar: "AZURE_OPENAI_ENDPOINT", cloud: true},
	{name: bedrock, keyVars: []string{"AWS_BEARER_TOKEN_BEDROCK"}, urlVar: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", cloud: true},
	{name: vertex, keyVars: []string{"CLOUDSDK_AUTH_ACCESS_TOKEN"}, urlVar: "GOOGLE_VERTEX_BASE_URL", cloud: true},
}

// usual is the preset's model for Fast or Smart. A local server has none.
func (p preset) usual(tier string) string {
	if p.name == vertex {
		return catalogue.Default("gemini", tier)
	}
	return catalogue.Default(p.name, tier)
}

func findPreset(match func(preset) bool) (preset, bool) {
	if i := slices.IndexFunc(presets, match); i >= 0 {
		return presets[i], true
	}
	return preset{}, false
}

func presetNamed(name string) (preset, bool) {
	return findPreset(func(p preset) bool { return p.name == name })
}

// provider is a preset with the user's settings applied.
type provider struct {
	preset
	endpoint wire.Endpoint
	named    bool // the configuration or the environment mentions it
}

// providerNames lists the presets and then the user's own.
func providerNames(cfg *config.Config) (names []string) {
	if cfg.Getenv("ERRAND_BASE_URL") != "" {
		names = append(names, custom)
	}
	for _, p := range presets {
		if !hidesCloud(cfg, p.name) {
			names = append(names, p.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Providers)) {
		// A table for custom without an address only tunes ERRAND_BASE_URL, whenever that is set.
		if !slices.Contains(names, name) && (name != custom || cfg.Providers[name].BaseURL != "") {
			names = append(names, name)
		}
	}
	return names
}

// Provider is one that a person can choose.
type Provider struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Local   bool   `json:"local"`
	HasKey  bool   `json:"has_key"`
	// Usual is the model that it gives unless one is named.
	Usual string `json:"usual,omitempty"`
	// KeyVariable is the variable of the environment that its key comes from, if one does.
	KeyVariable string `json:"key_variable,omitempty"`
}

// Providers lists the presets and then the user's own, without any whose settings are at fault.
func Providers(cfg *config.Config) (all []Provider) {
	for _, name := range providerNames(cfg) {
		if p, err := findProvider(cfg, name); err == nil {
			listed := Provider{Name: name, Address: (&wire.Client{Endpoint: p.endpoint}).Address(""), Local: p.local, HasKey: p.endpoint.Key != "", Usual: p.usual(Smart)}
			if cfg.Getenv(p.endpoint.KeyName) != "" {
				listed.KeyVariable = p.endpoint.KeyName
			}
			all = append(all, listed)
		}
	}
	return all
}

func findProvider(cfg *config.Config, name string) (provider, error) {
	user, configured := cfg.Providers[name]
	base, isPreset := presetNamed(cmp.Or(user.Preset, name))
	if user.Preset != "" && !isPreset {
		return provider{}, cfg.Errorf("providers."+name+".preset", "there is no preset %q", user.Preset)
	}
	if hidesCloud(cfg, name) {
		base, isPreset = preset{}, false
	}
	if base.cloud {
		return cloudProvider(cfg, name, base), nil
	}
	address, variable := addressInEnv(cfg, name, base)
	if variable != "" && !config.IsHTTPURL(address) {
		return provider{}, noModel(variable+" is not an http or https address", "write it like http://localhost:8080/v1")
	}
	if address = cmp.Or(address, user.BaseURL, base.baseURL); address == "" {
		return provider{}, cfg.Errorf("providers."+name+".base_url", "a provider that is not a preset needs its address")
	}
	if !isPreset {
		// An address that is a preset's gets its habits and prices, but never its key.
		base, _ = findPreset(func(p preset) bool { return !p.local && hostOf(p.baseURL) == hostOf(address) })
	}
	if name != base.name {
		base.keyVars = nil
	}
	if variable == "OPENAI_BASE_URL" && hostOf(address) != hostOf(base.baseURL) {
		base.api, base.habits = "", openai.Habits{} // all that compatible servers are sure to have
	}
	base.api = cmp.Or(user.API, base.api, "chat")
	p := provider{preset: base, named: configured || variable != "" && (base.local || name == custom)}
	p.endpoint = wire.Endpoint{
		Info: llm.Info{Provider: name}, BaseURL: p.tidy(address), Headers: user.Headers, Timeout: user.Timeout.Duration, CAFile: user.CAFile, Face: cfg.Face,
	}
	if ip := net.ParseIP(hostOf(address)); p.endpoint.Timeout == 0 && (p.local || hostOf(address) == "localhost" || ip.IsLoopback() || ip.IsPrivate()) {
		p.endpoint.Timeout = localTimeout
	}
	p.findKey(cfg, user, variable == "ERRAND_BASE_URL")
	return p, nil
}

// addressInEnv is the provider's address according to its usual variable, and that variable.
func addressInEnv(cfg *config.Config, name string, base preset) (address, variable string) {
	get := func(variable string) string { return strings.TrimSpace(cfg.Getenv(variable)) }
	switch {
	case name == custom && get("ERRAND_BASE_URL") != "":
		return get("ERRAND_BASE_URL"), "ERRAND_BASE_URL"
	case name != base.name:
		return "", ""
	case base.urlVar != "" && get(base.urlVar) != "":
		address, variable = get(base.urlVar), base.urlVar
	case name == "llamacpp" && get("LLAMA_ARG_HOST")+get("LLAMA_ARG_PORT") != "":
		address, variable = net.JoinHostPort(get("LLAMA_ARG_HOST"), cmp.Or(get("LLAMA_ARG_PORT"), "8080")), "LLAMA_ARG_HOST"
	default:
		return "", ""
	}
	if base.local && !strings.Contains(address, "://") {
		// These variables tell a server where to listen, so they may lack a scheme, a port or a host.
		usual, _ := url.Parse(base.baseURL)
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), usual.Port()
		}
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		address = "http://" + net.JoinHostPort(host, port)
	}
	return address, variable
}

// tidy mends the usual slips in a base URL: a pasted request path, and a missing or extra /v1.
func (p *provider) tidy(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	u.Path = strings.TrimRight(u.Path, "/")
	for _, tail := range []string{"/chat/completions", "/responses", "/messages"} {
		u.Path = strings.TrimSuffix(u.Path, tail)
	}
	switch {
	case p.api == "ollama":
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	case p.api == "anthropic" && !strings.HasSuffix(u.Path, "/v1"), u.Path == "" && p.local:
		u.Path += "/v1"
	}
	return u.String()
}

func (p *provider) findKey(cfg *config.Config, user config.Provider, fromEnv bool) {
	switch {
	case user.KeyEnv != "":
		p.keyVars = []string{user.KeyEnv}
	case fromEnv:
		p.keyVars = []string{"ERRAND_API_KEY"}
	}
	for _, variable := range p.keyVars {
		if key := strings.TrimSpace(cfg.Getenv(variable)); key != "" {
			p.endpoint.Key, p.endpoint.KeyName, p.endpoint.Bearer = key, variable, variable == anthropicToken
			p.named = p.named || !p.local
			return
		}
	}
	p.endpoint.Key, p.endpoint.KeyName = strings.TrimSpace(user.Key), cfg.Face.Say(advice.StoredKey(p.endpoint.Provider))
	if user.Key == "" && len(p.keyVars) > 0 {
		p.endpoint.KeyName = p.keyVars[0]
	}
}

// checkKey spares a request that is sure to be refused.
func (p *provider) checkKey(cfg *config.Config) error {
	name := p.endpoint.Provider
	hosted := p.baseURL != "" && !p.local && hostOf(p.baseURL) == hostOf(p.endpoint.BaseURL)
	switch key := p.endpoint.Key; {
	case key == "" && (hosted && len(p.endpoint.Headers) == 0 || cfg.Providers[name].KeyEnv != ""):
		return &llm.Error{Kind: llm.BadKey, Message: "there is no key for " + name, Fix: "set " + p.endpoint.KeyName}
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return &llm.Error{Kind: llm.BadKey, Message: "the key for " + name + " has a character that no key has", Fix: "copy it again into " + p.endpoint.KeyName}
	}
	return nil
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

func noModel(message, fix string) error {
	return &llm.Error{Kind: llm.NoModel, Message: message, Fix: fix}
}
