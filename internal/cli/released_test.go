package cli

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool/google/googletest"
)

var recordRelease = flag.Bool("record-release", false, "add what this tree offers to testdata/released, on the day of a release")

const repositoryRoot = "../.."

// surface is a set of things that a user's program can rely on, one to a line. No line names an internal package.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

// TestNothingReleasedIsGone fails for each line of testdata/released that this tree no longer offers. Additions pass.
// Stored files are held by the samples in cmd/errand/testdata.
func TestNothingReleasedIsGone(t *testing.T) {
	for name, list := range map[string]func(*testing.T, surface){
		"commands": listCommands, "settings": listSettings, "names": listNamesInSource, "api": listAPI,
		"mcp-tools": listMCPTools, "agent-tools": listAgentTools, "json": listJSONOutputs, "go": listGoAPI,
	} {
		t.Run(name, func(t *testing.T) {
			offered := surface{}
			list(t, offered)
			path := filepath.Join("testdata", "released", name+".txt")
			for line := range strings.Lines(string(orFatal(os.ReadFile(path))(t))) {
				if line = strings.TrimSpace(line); !offered[line] {
					t.Errorf("released, and now gone or changed: %s", line)
				}
			}
			if *recordRelease && !t.Failed() {
				lines := strings.Join(slices.Sorted(maps.Keys(offered)), "\n") + "\n"
				orFatal(0, os.WriteFile(path, []byte(lines), 0o600))(t)
			}
		})
	}
}

func orFatal[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func listCommands(_ *testing.T, s surface) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		s.add("%s", path)
		for _, alias := range cmd.Aliases {
			s.add("%s alias %s", path, alias)
		}
		addFlag := func(f *pflag.Flag) {
			s.add("%s --%s %s", path, f.Name, f.Value.Type())
			if f.Shorthand != "" {
				s.add("%s -%s is --%s", path, f.Shorthand, f.Name)
			}
		}
		cmd.LocalFlags().VisitAll(addFlag)
		cmd.InheritedFlags().VisitAll(addFlag)
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit((&app{}).rootCommand())
}

func listSettings(_ *testing.T, s surface) {
	var visit func(key string, of reflect.Type)
	visit = func(key string, of reflect.Type) {
		_, isText := reflect.PointerTo(of).MethodByName("UnmarshalText")
		switch kind := of.Kind(); {
		case isText:
			s.add("%s string", key[1:])
		case kind == reflect.Pointer:
			visit(key, of.Elem())
		case kind == reflect.Slice:
			visit(key+"[]", of.Elem())
		case kind == reflect.Map:
			visit(key+".*", of.Elem())
		case kind == reflect.Struct:
			for field := range of.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
				if field.Anonymous && name == "" {
					visit(key, field.Type)
				} else if name != "" && name != "-" {
					visit(key+"."+name, field.Type)
				}
			}
		default:
			s.add("%s %s", key[1:], strings.TrimRight(kind.String(), "0123456789"))
		}
	}
	visit("", reflect.TypeFor[config.Config]())
}

// listNamesInSource finds what has no table to ask: environment variables, metrics and other errand_ names, and the routes outside the OpenAPI document.
func listNamesInSource(t *testing.T, s surface) {
	patterns := map[string]*regexp.Regexp{
		"variable": regexp.MustCompile(`"((?:ERRAND|PLAYWRIGHT_MCP|OLLAMA|LLAMA|GOOGLE_CLIENT)_[A-Z_]*|XDG_DATA_HOME|[A-Z]+_(?:API_KEY|BASE_URL|URL)|NO_COLOR)"`),
		"name":     regexp.MustCompile(`"(errand_[a-z_]+)"`),
		"route":    regexp.MustCompile(`(?:Handle|HandleFunc|Mount\w*|\bg\.\w+)\((?:[\w.]+, |"[A-Z]+", )?"(?:[A-Z]+ )?(/[^"]+)"`),
	}
	err := filepath.WalkDir(filepath.Join(repositoryRoot, "internal"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && (strings.HasSuffix(name, "test") || name == "demo" || name == "bench") {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, err := os.ReadFile(path)
		for kind, pattern := range patterns {
			for _, match := range pattern.FindAllSubmatch(source, -1) {
				s.add("%s %s", kind, match[1])
			}
		}
		return err
	})
	orFatal(0, err)(t)
}

// jsonSchema is the part of a JSON Schema that a client depends on.
type jsonSchema struct {
	Ref                 string `json:"$ref"`
	Type                any
	Enum                []any
	Required            []string
	Properties          map[string]*jsonSchema
	Items               *jsonSchema
	OneOf, AnyOf, AllOf []*jsonSchema
}

// addSchema adds a line for each field's type and each value of an enum. An input that is optional must stay so.
func (s surface) addSchema(path string, schema *jsonSchema, isInput bool, named map[string]*jsonSchema) {
	if schema == nil {
		return
	}
	if schema.Ref != "" {
		name := filepath.Base(schema.Ref)
		others := maps.Clone(named)
		delete(others, name) // a schema may refer to itself
		s.addSchema(path, named[name], isInput, others)
		return
	}
	kinds, isList := schema.Type.([]any)
	if !isList {
		kinds = []any{schema.Type}
	}
	for _, kind := range kinds {
		if kind != nil && kind != "null" {
			s.add("%s %s", path, kind)
		}
	}
	for _, value := range schema.Enum {
		s.add("%s = %q", path, fmt.Sprint(value))
	}
	for name, property := range schema.Properties {
		if hasType := property.Type != nil || property.Ref != ""; !hasType || !*recordRelease {
			s.add("%s.%s", path, name)
		}
		if isInput && !slices.Contains(schema.Required, name) {
			s.add("%s.%s optional", path, name)
		}
		s.addSchema(path+"."+name, property, isInput, named)
	}
	s.addSchema(path+"[]", schema.Items, isInput, named)
	for _, choice := range slices.Concat(schema.OneOf, schema.AnyOf, schema.AllOf) {
		s.addSchema(path, choice, isInput, named)
	}
}

// listAPI reads the OpenAPI document, which a test of the server holds to the code.
func listAPI(t *testing.T, s surface) {
	type body struct {
		Content map[string]struct{ Schema *jsonSchema }
	}
	var document struct {
		Components struct{ Schemas map[string]*jsonSchema }
		Paths      map[string]map[string]struct {
			Parameters []struct {
				Name, In string
				Schema   *jsonSchema
			}
			RequestBody body
			Responses   map[string]body
		}
	}
	text := orFatal(os.ReadFile(filepath.Join(repositoryRoot, "web/src/api/generated/openapi.json")))(t)
	orFatal(0, json.Unmarshal(text, &document))(t)
	named := document.Components.Schemas
	for path, operations := range document.Paths {
		for method, operation := range operations {
			route := strings.ToUpper(method) + " " + path
			s.add("%s", route)
			for _, parameter := range operation.Parameters {
				s.addSchema(route+" "+parameter.In+" "+parameter.Name, parameter.Schema, true, named)
			}
			for _, content := range operation.RequestBody.Content {
				s.addSchema(route+" body", content.Schema, true, named)
			}
			for status, response := range operation.Responses {
				where := route + " " + status
				if status == "default" {
					where = "error"
				}
				for _, content := range response.Content {
					s.addSchema(where, content.Schema, false, named)
				}
			}
		}
	}
}

func (s surface) addTool(t *testing.T, name string, parameters any) {
	var schema jsonSchema
	orFatal(0, json.Unmarshal(orFatal(json.Marshal(parameters))(t), &schema))(t)
	s.addSchema(name, &schema, true, nil)
}

func listMCPTools(t *testing.T, s surface) {
	t.Setenv("ERRAND_HOME", t.TempDir())
	for label, args := range map[string][]string{"default": {"mcp"}, "vision": {"mcp", "--caps", "vision"}, "all": {"mcp", "--caps", "all"}} {
		serverIn, clientOut := io.Pipe()
		clientIn, serverOut := io.Pipe()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer serverOut.Close()
			Run(t.Context(), append(args, "--headless", "--isolated"), Stdio{In: serverIn, Out: serverOut, Err: io.Discard})
		}()
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
		session := orFatal(client.Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil))(t)
		for _, tool := range orFatal(session.ListTools(t.Context(), nil))(t).Tools {
			s.add("%s lists %s", label, tool.Name)
			s.addTool(t, tool.Name, tool.InputSchema)
		}
		session.Close()
		<-ended
	}
}

// listAgentTools takes the tools from the requests that run and chat make of a model.
func listAgentTools(t *testing.T, s surface) {
	home := t.TempDir()
	google := googletest.Start(t)
	orFatal(0, os.WriteFile(filepath.Join(home, "config.toml"), []byte(google.Config()), 0o600))(t)
	google.SignIn(t, home)
	t.Setenv("ERRAND_HOME", home)
	t.Setenv("BRAVE_API_KEY", "unused")
	for _, command := range []string{"run", "chat"} {
		model := llmtest.Script().Then(llmtest.Answer(llm.Message{Text: "Hello."}))
		fake := llmtest.Serve(t, llmtest.Chat, model)
		t.Setenv("ERRAND_JUDGE", "off")
		t.Setenv("ERRAND_BASE_URL", fake.URL)
		t.Setenv("ERRAND_API_KEY", fake.Key)
		t.Setenv("ERRAND_MODEL", fake.Name)
		var output bytes.Buffer
		Run(t.Context(), []string{command, "Say hello."}, Stdio{In: strings.NewReader(""), Out: io.Discard, Err: &output})
		if len(model.Requests()) == 0 {
			t.Fatalf("%s asked no model: %s", command, &output)
		}
		for _, request := range model.Requests() {
			for _, tool := range request.Tools {
				s.add("%s offers %s", command, tool.Name)
				s.addTool(t, tool.Name, tool.Schema)
			}
		}
	}
}
