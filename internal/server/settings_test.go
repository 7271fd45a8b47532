package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

// searchService answers as SearXNG does, and as Serper does to a key that it doesn't know.
func searchService(t *testing.T) string {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /search", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"results":[]}`) })
	routes.HandleFunc("POST /search", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	service := httptest.NewServer(routes)
	t.Cleanup(service.Close)
	return service.URL
}

// goneServer is the address of a server that is gone.
func goneServer() string {
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	return gone.URL
}

func TestSettingsAdviseOnTheirOwnFields(t *testing.T) {
	w := newWorld(t)
	c := w.serve()
	const model, search, secret = "PUT /v1/settings/model", "PUT /v1/settings/search?test=true", "PUT /v1/settings/secrets/"
	mine := func(address, name, key string) server.ModelChoice {
		return server.ModelChoice{Provider: "mine", BaseURL: address, Model: name, Key: key}
	}
	finder := searchService(t)
	for _, tt := range []struct {
		request       string
		body          any
		field, advice string
	}{
		{model, mine("api.example.com/v1", "m", "k"), "base_url", "beginning with https://"},
		{model, mine(finder, "m", "k"), "base_url", "usually ends in /v1"},
		{model, mine(w.fake.URL, w.fake.Name, "sk-wrong"), "key", "refused that key"},
		{model, mine(w.fake.URL, w.fake.Name, ""), "key", "needs a key"},
		{model, mine(w.fake.URL, w.fake.Name, "“sk-quoted”"), "key", "a character that no key has"},
		{model, mine(w.fake.URL, "mistyped", w.fake.Key), "model", "no such model"},
		{model, mine(finder, "", "k"), "model", "name one here"},
		{model, server.ModelChoice{Provider: "vllm", BaseURL: goneServer()}, "base_url", "nothing answers at"},
		{search, server.Search{Service: "searxng", URL: "localhost:8888"}, "url", "beginning with https://"},
		{search, server.Search{Service: "searxng", URL: goneServer()}, "url", "nothing answers there"},
		{search, server.Search{Service: "searxng", URL: w.shop}, "url", "no search service"},
		{search, server.Search{Service: "serper", URL: finder, Key: "wrong"}, "key", "refused that key"},
		{search, server.Search{Service: "brave"}, "key", "paste the key"},
		{"PUT /v1/settings/sites/shop%3F", nil, "site", "give one host"},
		{"PUT /v1/settings/mcp/notes", server.NewMCPServer{URL: "ftp://example.com"}, "url", "whole address"},
		{secret + "my-pin", server.NewSecret{Value: "12345678", Hosts: []string{"a.example"}}, "name", "letters, digits"},
		{secret + "PIN", server.NewSecret{Value: "12345678", Hosts: []string{}}, "hosts", "name the host"},
		{secret + "PIN", server.NewSecret{Value: "12345678", Hosts: []string{"a.example/login"}}, "hosts", "is not a host"},
		{secret + "PIN", server.NewSecret{Value: "123456", Hosts: []string{"a.example"}, TOTP: true}, "value", "beside its QR code"},
		{"PUT /v1/procedures/p", server.Revision{Source: "version: 1\nsteps:\n  - jump: high\n"}, "source", "line 3: "},
	} {
		c.refused(tt.request, tt.body, tt.field, tt.advice)
	}
	if saved, err := os.ReadFile(w.home.ConfigFile()); err == nil {
		t.Errorf("something that was refused is saved:\n%s", saved)
	}
	speaksOfTheForm(t, c.problemOf("GET /v1/settings/model", nil))

	for advice, entry := range map[string]server.NewMCPServer{
		`no program "no-such-server"`: {Command: "no-such-server"},
		"not a program":               {Command: string(w.home)},
		"did not start an MCP server": {Command: "node", Args: []string{"-e", "process.exit(3)"}},
		"nothing answers at":          {URL: goneServer()},
		"often ends in /mcp":          {URL: w.shop},
	} {
		problem := c.problemOf("POST /v1/settings/mcp/notes/test", entry)
		contains(t, problem, advice)
		speaksOfTheForm(t, problem)
	}
}

func (c *client) problemOf(line string, body any) string {
	var answer struct{ Problem string }
	c.must(json.Unmarshal([]byte(c.want(200, line, body)), &answer))
	return answer.Problem
}

// notesServer is a remote MCP server, of the official SDK, that wants a key and keeps a note.
func notesServer(t *testing.T, key string, kept *atomic.Value) string {
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	type note struct {
		Text string `json:"text"`
	}
	mcp.AddTool(notes, &mcp.Tool{Name: "add", Description: "Adds a note."}, func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
		kept.Store(in.Text)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Note 1 was added."}}}, nil, nil
	})
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		if token != key {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}, nil
	}
	remote := httptest.NewServer(auth.RequireBearerToken(verify, nil)(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil)))
	t.Cleanup(remote.Close)
	return remote.URL + "/mcp"
}

func TestConsoleAddsMCPServers(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	var kept atomic.Value
	address := notesServer(t, "first-key", &kept)
	p := openConsole(w, w.serve().Link()+"&to=/settings/mcp")
	stored := func() string {
		text, _ := os.ReadFile(w.home.Path("mcp.json"))
		return strings.Join(strings.Fields(string(text)), " ")
	}

	// A remote server is saved only once its key works, and a task can then use it.
	p.fill("Name", "notes")
	p.fill("Command or address", address)
	p.fill("Environment or headers (optional)", "Authorization: Bearer mistyped")
	p.click("Add")
	p.see("It refused the key", "No server has been added")
	p.fill("Environment or headers (optional)", "Authorization: Bearer first-key")
	p.doubleClick("Add")
	p.see("1 tool")
	p.click("Chat")
	w.play(llmtest.Call("notes__add", `{"text":"Descale the kettle"}`), llmtest.Call("finish", `{"status":"done","answer":"It is noted.","evidence":["Note 1 was added."]}`))
	p.say("Add a note to descale the kettle")
	p.click("Allow once")
	p.see("It is noted.")
	if kept.Load() != "Descale the kettle" {
		t.Fatalf("the server has the note %q", kept.Load())
	}

	// A missing command is found out, and a name in use is a question.
	p.click("Settings")
	p.click("MCP servers")
	p.fill("Name", "notes")
	p.fill("Command or address", `no-such-server "open`)
	p.press("Enter")
	p.advised("Command or address", "never closed")
	missing := filepath.Join(t.TempDir(), "no such server")
	p.fill("Command or address", `MODE=quiet "`+missing+`" --x="a b" --y='c "d"' C:\notes ""`)
	p.press("Enter")
	p.see("There is no program")
	p.click("Add it anyway")
	p.see("Replace notes?")
	p.press("Escape")
	p.wait(`!document.querySelector('dialog')`)
	contains(t, stored(), "Bearer first-key")
	p.fill("Name", "local")
	p.click("Add it anyway")
	p.see("Not working", "1 tool")
	p.check("console-mcp")
	contains(t, stored(), `"args": [ "--x=a b", "--y=c \"d\"", "C:\\notes", "" ]`, `"MODE": "quiet"`, "Bearer first-key")

	p.click("Delete local")
	p.click("Delete")
	p.wait(`!named('Delete local') && named('Delete notes')`)
}
