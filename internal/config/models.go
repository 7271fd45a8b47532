package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Models are the top-level settings that say which models there are.
type Models struct {
	// Model is the one to use when a command names none.
	Model     string                `toml:"model"`
	Providers map[string]Provider   `toml:"providers"`
	Routes    map[string]Route      `toml:"routes"`
	Catalogue map[string]ModelFacts `toml:"models"` // by "provider/model"
}

// Provider adds an endpoint, or alters the preset of the same name.
type Provider struct {
	BaseURL string            `toml:"base_url"`
	API     string            `toml:"api"`
	Preset  string            `toml:"preset"` // whose habits the endpoint shares
	Key     string            `toml:"key"`
	KeyEnv  string            `toml:"key_env"`
	Headers map[string]string `toml:"headers"`
	Timeout Duration          `toml:"timeout"` // the longest silence
	CAFile  string            `toml:"ca_file"` // private certificate authorities, in PEM form

	// These are for the clouds, and beat their general variables, such as AWS_REGION.
	Region  string `toml:"region"`
	Project string `toml:"project"` // of Google Cloud
	Profile string `toml:"profile"` // of AWS
}

// Route is a virtual model.
type Route struct {
	Models []string `toml:"models"`
	Order  string   `toml:"order"`
}

// The orders in which a route tries its models.
const (
	Fallback   = "fallback"
	RoundRobin = "round-robin"
)

// ModelFacts overrides what the catalogue knows of a model. Prices are dollars for a million tokens.
type ModelFacts struct {
	Like            string         `toml:"like"` // the listed model that this one is, under another name
	Window          int            `toml:"window"`
	MaxOutput       int            `toml:"max_output"`
	Vision          *bool          `toml:"vision"`
	Tools           string         `toml:"tools"`
	InputPrice      *float64       `toml:"input_price"`
	OutputPrice     *float64       `toml:"output_price"`
	CachedPrice     *float64       `toml:"cached_price"`
	CacheWritePrice *float64       `toml:"cache_write_price"`
	Params          map[string]any `toml:"params"` // added to every request's body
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
