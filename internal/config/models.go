package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Models are the top-level settings that say which models there are.
type Models struct {
	// Model is the model to use when a command names none. `ERRAND_MODEL` overrides it.
	Model     string                `toml:"model"`
	Providers map[string]Provider   `toml:"providers"`
	Routes    map[string]Route      `toml:"routes"`
	Catalogue map[string]ModelFacts `toml:"models"` // by "provider/model"
}

// Provider adds an endpoint, or alters the preset of the same name.
type Provider struct {
	// BaseURL is the address of the API, which usually ends in `/v1`. Redirects are not followed.
	BaseURL string `toml:"base_url"`
	// API is the protocol: `chat` (Chat Completions, the default), `responses` or `anthropic`.
	API string `toml:"api"`
	// Preset names a built-in provider whose address, protocol and prices apply. Its key is never used.
	Preset string `toml:"preset"`
	// Key is the API key.
	Key string `toml:"key"`
	// KeyEnv names an environment variable that holds the key.
	KeyEnv string `toml:"key_env"`
	// Headers are more HTTP headers to send.
	Headers map[string]string `toml:"headers"`
	// Timeout is how long the provider may stay silent. The default is 5 minutes, or 15 for a local or private address.
	Timeout Duration `toml:"timeout"`
	// CAFile is a PEM file of private certificate authorities to trust.
	CAFile string `toml:"ca_file"`

	// Region is the region of Bedrock or the location of Vertex. It overrides the cloud's own variables.
	Region string `toml:"region"`
	// Project is the Google Cloud project of Vertex.
	Project string `toml:"project"`
	// Profile is the AWS profile of Bedrock.
	Profile string `toml:"profile"`
}

// Route is a virtual model.
type Route struct {
	// Models lists the route's models, each as `provider/model` or as the name of another route.
	Models []string `toml:"models"`
	// Order is `fallback` (the default), which tries the models in order, or `round-robin`, which spreads requests over them.
	Order string `toml:"order"`
}

// The orders in which a route tries its models.
const (
	Fallback   = "fallback"
	RoundRobin = "round-robin"
)

// ModelFacts overrides what the catalogue knows of a model. Prices are dollars for a million tokens.
type ModelFacts struct {
	// Like names a `provider/model` of the catalogue whose context window, abilities and prices this model shares.
	Like string `toml:"like"`
	// Window is the context window, in tokens.
	Window int `toml:"window"`
	// MaxOutput is the longest reply, in tokens.
	MaxOutput int `toml:"max_output"`
	// Vision says whether the model can read images.
	Vision *bool `toml:"vision"`
	// Tools is `native` for the provider's own tool calls, or `schema` for replies constrained by a JSON Schema.
	Tools string `toml:"tools"`
	// Small says whether to treat the model as small, which keeps it from judging. By default its size and `tools` decide.
	Small *bool `toml:"small"`
	// InputPrice is the price of a million input tokens, in dollars.
	InputPrice *float64 `toml:"input_price"`
	// OutputPrice is the price of a million output tokens.
	OutputPrice *float64 `toml:"output_price"`
	// CachedPrice is the price of a million tokens read from the prompt cache.
	CachedPrice *float64 `toml:"cached_price"`
	// CacheWritePrice is the price of a million tokens written to the prompt cache.
	CacheWritePrice *float64 `toml:"cache_write_price"`
	// Params are added to the body of every request, such as `{ temperature = 0.2 }`.
	Params map[string]any `toml:"params"`
}

// The ways in which a model calls tools.
const (
	NativeTools = "native"
	SchemaTools = "schema"
)

func (s *Models) setDefaults() {}

func (s *Models) finish(c *Config) error {
	if name := strings.TrimSpace(c.Getenv("ERRAND_MODEL")); name != "" {
		s.Model = name
	}
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		provider := s.Providers[name]
		if err := provider.check(c, name); err != nil {
			return err
		}
		s.Providers[name] = provider
	}
	for _, name := range slices.Sorted(maps.Keys(s.Routes)) {
		route := s.Routes[name]
		if len(route.Models) == 0 {
			return c.Errorf("routes."+name+".models", `list at least one model, like ["openai/gpt-6-luna"]`)
		}
		if err := c.oneOf("routes."+name+".order", &route.Order, Fallback, RoundRobin); err != nil {
			return err
		}
		s.Routes[name] = route
	}
	for _, name := range slices.Sorted(maps.Keys(s.Catalogue)) {
		facts := s.Catalogue[name]
		if err := facts.check(c, "models."+name); err != nil {
			return err
		}
		s.Catalogue[name] = facts
	}
	return nil
}

func (p *Provider) check(c *Config, name string) error {
	key := "providers." + name
	if name == "" || strings.Contains(name, "/") {
		return c.Errorf(key, "a provider's name can't be empty or hold a slash")
	}
	if p.BaseURL != "" && !IsHTTPURL(p.BaseURL) {
		return c.Errorf(key+".base_url", "must be an http or https address, like \"https://api.example.com/v1\"")
	}
	if p.Key != "" && p.KeyEnv != "" {
		return c.Errorf(key+".key", "give key or key_env, not both")
	}
	return c.oneOf(key+".api", &p.API, "chat", "responses", "anthropic")
}

func (f *ModelFacts) check(c *Config, key string) error {
	if f.Like != "" && !strings.Contains(f.Like, "/") {
		return c.Errorf(key+".like", `name a provider and its model, like "openai/gpt-6-luna"`)
	}
	if f.Window < 0 {
		return c.Errorf(key+".window", "can't be negative")
	}
	if f.MaxOutput < 0 {
		return c.Errorf(key+".max_output", "can't be negative")
	}
	names := []string{"input_price", "output_price", "cached_price", "cache_write_price"}
	for i, price := range []*float64{f.InputPrice, f.OutputPrice, f.CachedPrice, f.CacheWritePrice} {
		if price != nil && !(*price >= 0 && *price < 1e6) {
			return c.Errorf(key+"."+names[i], "must be dollars for a million tokens, 0 or more")
		}
	}
	return c.oneOf(key+".tools", &f.Tools, NativeTools, SchemaTools)
}

// oneOf checks a value that may be empty against its choices, and puts it in lower case.
func (c *Config) oneOf(key string, value *string, choices ...string) error {
	*value = strings.ToLower(*value)
	if *value != "" && !slices.Contains(choices, *value) {
		return c.Errorf(key, "%q is not one of %s", *value, strings.Join(choices, ", "))
	}
	return nil
}

// IsHTTPURL reports whether address is an absolute http or https URL.
func IsHTTPURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
