package mcpclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/errand/errand/internal/config"
)

const maxFileSize = 16 << 20 // some clients keep their history in the same file

// Entry is one server of an mcpServers file. Keys that other clients use are ignored.
type Entry struct {
	Name string `json:"-"`
	// Err says why the entry can't be used.
	Err error `json:"-"`

	Command string
	Args    []string
	Env     map[string]scalar
	Cwd     string

	Type      string
	URL       string
	ServerURL string
	HTTPURL   string
	Headers   map[string]scalar
	OAuth     struct {
		ClientID, ClientSecret string
		CallbackPort           int
		Scopes                 []string
	}

	Disabled bool
	// IncludeTools, if given, are the only tools to offer. ReadOnlyTools need no approval, whatever the server says of them.
	IncludeTools, ExcludeTools, ReadOnlyTools []string
}

// scalar is text that may have been written as a number or a boolean, like "PORT": 3000.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '{' || data[0] == '[' || data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// Entries reads mcp.json in the home and the files of tools.mcp.files, of which a later one wins a name.
// A broken file is reported, and doesn't hide the others.
func Entries(cfg *config.Config) ([]Entry, []error) {
	byName, faults := readFiles(cfg)
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if !byName[name].Disabled {
			entries = append(entries, byName[name])
		}
	}
	return entries, faults
}

// Listed reports whether a name is in use, if only by a server that is disabled.
func Listed(cfg *config.Config, name string) bool {
	byName, _ := readFiles(cfg)
	_, listed := byName[name]
	return listed
}

func readFiles(cfg *config.Config) (map[string]Entry, []error) {
	byName := map[string]Entry{}
	var faults []error
	for i, path := range append([]string{"mcp.json"}, cfg.Tools.MCP.Files...) {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			home, _ := os.UserHomeDir()
			path = filepath.Join(home, rest)
		} else if !filepath.IsAbs(path) {
			path = cfg.Home.Path(path)
		}
		err := readFile(path, cfg.Getenv, byName)
		if errors.Is(err, fs.ErrNotExist) {
			if i == 0 {
				continue
			}
			err = cfg.Errorf("tools.mcp.files", "there is no file %s", path)
		}
		if err != nil {
			faults = append(faults, err)
		}
	}
	return byName, faults
}

func readFile(path string, getenv func(string) string, into map[string]Entry) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileSize {
		return &config.Error{File: path, Problem: "the file is over the limit of 16 MiB"}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return &config.Error{File: path, Problem: "save the file as UTF-8"}
	}
	text = jsonc.ToJSON(text) // editors allow comments and trailing commas; lines stay where they are
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	lineAt := func(offset int) int { return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n")) }
	var file struct{ MCPServers, Servers map[string]json.RawMessage }
	err = json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return &config.Error{File: path, Line: lineAt(int(syntax.Offset) - 1), Problem: err.Error()}
	}
	if err != nil || file.MCPServers == nil && file.Servers == nil {
		return &config.Error{File: path, Line: 1, Key: "mcpServers", Problem: `the file must be like {"mcpServers": {"name": {"command": "..."}}}`}
	}
	for _, servers := range []map[string]json.RawMessage{file.Servers, file.MCPServers} {
		for name, raw := range servers {
			entry := Entry{Name: name}
			fault := &config.Error{File: path, Line: lineAt(bytes.Index(text, raw)), Key: "mcpServers." + name}
			err := json.Unmarshal(raw, &entry)
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				fault.Key = strings.TrimSuffix(fault.Key+"."+strings.ToLower(wrong.Field), ".")
				err = fmt.Errorf("a JSON %s doesn't belong here", wrong.Value)
			}
			if err == nil {
				err = entry.finish(getenv)
			}
			if err != nil {
				fault.Problem = err.Error()
				entry.Err = fault
			}
			into[name] = entry
		}
	}
	return nil
}

// finish fills in ${NAME}, ${NAME:-default} and ${env:NAME}, and checks the entry.
func (e *Entry) finish(getenv func(string) string) (err error) {
	expand := func(text string) string {
		var out strings.Builder
		for {
			before, rest, opens := strings.Cut(text, "${")
			inner, after, closes := strings.Cut(rest, "}")
			if !opens || !closes {
				return out.String() + text
			}
			name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
			if getenv(name) == "" && !hasFallback {
				err = fmt.Errorf("the variable %s is not set", name)
			}
			out.WriteString(before + cmp.Or(getenv(name), fallback))
			text = after
		}
	}
	e.URL = cmp.Or(e.URL, e.ServerURL, e.HTTPURL)
	for _, field := range []*string{&e.Command, &e.Cwd, &e.URL, &e.OAuth.ClientID, &e.OAuth.ClientSecret} {
		*field = expand(*field)
	}
	for i, arg := range e.Args {
		e.Args[i] = expand(arg)
	}
	for _, values := range []map[string]scalar{e.Env, e.Headers} {
		for name, value := range values {
			values[name] = scalar(expand(string(value)))
		}
	}
	switch {
	case err != nil:
		return err
	case (e.Command == "") == (e.URL == ""):
		return errors.New("give either command or url")
	case e.URL != "" && !config.IsHTTPURL(e.URL):
		return errors.New("url must be an http or https address")
	}
	return nil
}
