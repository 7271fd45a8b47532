package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files
)

// Tools is the [tools] section.
type Tools struct {
	// Timeout limits one call of a Google tool, a custom tool or an MCP server's tool.
	Timeout Duration              `toml:"timeout"`
	Search  Search                `toml:"search"`
	Google  Google                `toml:"google"`
	Custom  map[string]CustomTool `toml:"custom"`
	MCP     MCP                   `toml:"mcp"`
}

// Search chooses the service behind web_search. With none, Service is empty.
type Search struct {
	// Service is `serper`, `exa`, `brave`, `searxng` or `none`. The default is the first whose environment variable is set.
	Service string `toml:"service"`
	// Key is the service's API key.
	Key string `toml:"key"`
	// URL is the address of SearXNG, or of a proxy for another service.
	URL string `toml:"url"`
}

// Google holds the OAuth client for Sheets and Calendar.
type Google struct {
	// ClientID identifies your OAuth client. `GOOGLE_CLIENT_ID` overrides it.
	ClientID string `toml:"client_id"`
	// ClientSecret is that client's secret. `GOOGLE_CLIENT_SECRET` overrides it.
	ClientSecret string `toml:"client_secret"`
	// TimeZone is the zone of times that are given without one. The default is your calendar's.
	TimeZone string `toml:"time_zone"`
	// Sheets maps names to the addresses of spreadsheets, so that a task can say "my notes sheet".
	Sheets map[string]string `toml:"sheets"`
	// BaseURL replaces the addresses of all Google's services, as for a proxy.
	BaseURL string `toml:"base_url"`
}

// CustomTool is an HTTP call or a command. In its strings, {{name}} is an argument and ${NAME} a variable of the environment.
type CustomTool struct {
	// Description tells the model what the tool does. It is required.
	Description string `toml:"description"`
	// Schema is a JSON Schema of the arguments, as a table or as JSON text. Each call is checked against it.
	Schema any `toml:"schema"`
	// ReadOnly says that the tool changes nothing, and so needs no approval. The default is true only for GET and HEAD.
	ReadOnly *bool `toml:"read_only"`
	// Timeout replaces `tools.timeout` for this tool.
	Timeout Duration `toml:"timeout"`

	// URL is the address of an HTTP call. A tool has either this or `command`.
	URL string `toml:"url"`
	// Method is the HTTP method. The default is GET, or POST if there is a body.
	Method string `toml:"method"`
	// Query holds the parameters of the query string.
	Query map[string]string `toml:"query"`
	// Headers holds the HTTP headers.
	Headers map[string]string `toml:"headers"`
	// JSON is a body that is sent as JSON.
	JSON any `toml:"json"`
	// Form is a body that is sent as a form.
	Form map[string]string `toml:"form"`

	// Command is a program and its arguments. No shell is involved.
	Command []string `toml:"command"`
	// Stdin is the program's standard input.
	Stdin string `toml:"stdin"`
	// Env holds more environment variables for the program.
	Env map[string]string `toml:"env"`
	// Dir is the program's working directory.
	Dir string `toml:"dir"`
}

// MCP says where MCP servers are listed.
type MCP struct {
	// Files lists more files of MCP servers to read after `mcp.json` in errand's home. If two use a name, the later wins.
	Files []string `toml:"files"`
	// StartTimeout is how long a server may take to start and list its tools.
	StartTimeout Duration `toml:"start_timeout"`
}

func (s *Tools) setDefaults() {
	s.Timeout.Duration = time.Minute
	s.MCP.StartTimeout.Duration = 20 * time.Second
}

func (s *Tools) finish(c *Config) error {
	if s.Timeout.Duration == 0 {
		return c.Errorf("tools.timeout", "must be more than 0")
	}
	if s.MCP.StartTimeout.Duration == 0 {
		return c.Errorf("tools.mcp.start_timeout", "must be more than 0")
	}
	if err := s.Search.finish(c); err != nil {
		return err
	}
	if err := s.Google.finish(c); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Custom)) {
		custom := s.Custom[name]
		if err := custom.finish(c, name); err != nil {
			return err
		}
		s.Custom[name] = custom
	}
	return nil
}

func (s *Search) finish(c *Config) error {
	services := []string{"serper", "exa", "brave", "searxng"}
	variables := []string{"SERPER_API_KEY", "EXA_API_KEY", "BRAVE_API_KEY", "SEARXNG_URL"}
	if err := c.oneOf("tools.search.service", &s.Service, append(services, "none")...); err != nil {
		return err
	}
	if s.Service == "" && (s.Key != "" || s.URL != "") {
		return c.Errorf("tools.search.service", "name the service: %s", strings.Join(services, ", "))
	}
	at := slices.Index(services, s.Service)
	if s.Service == "" {
		at = slices.IndexFunc(variables, func(name string) bool { return c.Getenv(name) != "" })
	}
	if at < 0 {
		s.Service = ""
		return nil
	}
	s.Service = services[at]
	needed, key := &s.Key, "tools.search.key"
	if s.Service == "searxng" {
		needed, key = &s.URL, "tools.search.url"
	}
	if *needed = cmp.Or(strings.TrimSpace(c.Getenv(variables[at])), *needed); *needed == "" {
		return c.Errorf(key, "%s needs it: set it here, or set %s", s.Service, variables[at])
	}
	if s.URL != "" && !IsHTTPURL(s.URL) {
		return c.Errorf("tools.search.url", "%q must be an http or https address (SEARXNG_URL sets it too)", s.URL)
	}
	return nil
}

func (s *Google) finish(c *Config) error {
	s.ClientID = cmp.Or(c.Getenv("GOOGLE_CLIENT_ID"), s.ClientID)
	s.ClientSecret = cmp.Or(c.Getenv("GOOGLE_CLIENT_SECRET"), s.ClientSecret)
	if s.BaseURL != "" && !IsHTTPURL(s.BaseURL) {
		return c.Errorf("tools.google.base_url", "must be an http or https address")
	}
	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		return c.Errorf("tools.google.time_zone", `%q is not a time zone: write it like "Europe/Berlin"`, s.TimeZone)
	}
	return nil
}

// finish checks the tool's shape. Its schema and placeholders are checked when it is built.
func (s *CustomTool) finish(c *Config, name string) error {
	key := "tools.custom." + name
	if name == "" || len(name) > 64 || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return c.Errorf(key, "a tool's name takes up to 64 letters, digits, _ and -")
	}
	isHTTP, isCommand := s.URL != "", len(s.Command) > 0
	s.Method = strings.ToUpper(s.Method)
	switch {
	case strings.TrimSpace(s.Description) == "":
		return c.Errorf(key+".description", "say what the tool does, since the model goes by it")
	case isHTTP == isCommand:
		return c.Errorf(key, `give either url or command, like ["git", "log", "{{file}}"]`)
	case isHTTP && (s.Stdin != "" || s.Env != nil || s.Dir != ""):
		return c.Errorf(key, "stdin, env and dir belong to a command, not to a url")
	case isCommand && (s.Method != "" || s.Query != nil || s.Headers != nil || s.JSON != nil || s.Form != nil):
		return c.Errorf(key, "method, query, headers, json and form belong to a url, not to a command")
	case s.JSON != nil && s.Form != nil:
		return c.Errorf(key+".form", "give json or form, not both")
	case !slices.Contains([]string{"", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}, s.Method):
		return c.Errorf(key+".method", "%q is not one of GET, HEAD, POST, PUT, PATCH, DELETE", s.Method)
	case s.Method == "" && (s.JSON != nil || s.Form != nil):
		s.Method = "POST"
	case s.Method == "" && isHTTP:
		s.Method = "GET"
	}
	return nil
}
