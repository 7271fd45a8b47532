package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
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
	contains(t, c.want(http.StatusOK, "GET /v1/settings/model", nil), `"not_set_up":true`)
}

// The form that adds a server, the list of tools and a chat give the same advice, with none of the protocol's own errors in it.
func TestSettingsAdviseOnMCPServers(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	serve := func(handler http.HandlerFunc) string {
		remote := httptest.NewServer(handler)
		t.Cleanup(remote.Close)
		return remote.URL
	}
	answering := func(status int) string {
		return serve(func(rw http.ResponseWriter, _ *http.Request) { http.Error(rw, "<h1>Hello</h1>", status) })
	}
	selfSigned := httptest.NewUnstartedServer(http.NotFoundHandler())
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()

	cases := []struct {
		entry  server.NewMCPServer
		advice string
	}{
		{server.NewMCPServer{Command: "no-such-server"}, `there is no program "no-such-server"`},
		{server.NewMCPServer{Command: string(w.home)}, "not a program"},
		{server.NewMCPServer{Command: "sh", Args: []string{"-c", "echo TOKEN is not set >&2; exit 3"}}, `exit status 3; check its arguments and its environment. It last wrote "TOKEN is not set"`},
		{server.NewMCPServer{Command: "echo"}, "did not start an MCP server"},
		{server.NewMCPServer{URL: goneServer()}, "nothing answers at"},
		{server.NewMCPServer{URL: w.shop}, "often ends in /mcp"},
		{server.NewMCPServer{URL: answering(http.StatusOK)}, "often ends in /mcp"},
		{server.NewMCPServer{URL: answering(http.StatusForbidden)}, "refused access (HTTP 403)"},
		{server.NewMCPServer{URL: answering(http.StatusBadGateway)}, "failed on its side (HTTP 502)"},
		{server.NewMCPServer{URL: selfSigned.URL}, "certificate"},
		{server.NewMCPServer{URL: strings.Replace(w.shop, "http:", "https:", 1)}, "begin the address with http://"},
		{server.NewMCPServer{URL: serve(http.RedirectHandler(w.shop, http.StatusTemporaryRedirect).ServeHTTP)}, "redirects to " + w.shop},
	}
	for i, tt := range cases {
		c.want(http.StatusNoContent, fmt.Sprintf("PUT /v1/settings/mcp/s%02d", i), tt.entry)
	}
	var tools server.Tools
	c.must(json.Unmarshal([]byte(c.want(http.StatusOK, "GET /v1/settings/tools", nil)), &tools))
	if len(tools.Problems) != len(cases) {
		t.Fatalf("the problems are %q", tools.Problems)
	}
	raw := regexp.MustCompile(`initialize|EOF|dial tcp|exec:|x509|tls:|content type`)
	for i, tt := range cases {
		inForm, inList := c.problemOf("POST /v1/settings/mcp/notes/test", tt.entry), tools.Problems[i]
		speaksOfTheForm(t, inForm)
		if !strings.Contains(inForm, tt.advice) || raw.MatchString(inForm) {
			t.Errorf("the form says %q, want %q", inForm, tt.advice)
		}
		if !strings.Contains(inList, fmt.Sprintf("s%02d", i)) || !strings.Contains(inList, inForm) {
			t.Errorf("the list says %q, want %q", inList, inForm)
		}
	}

	w.play(llmtest.Say("Hello."))
	var notices []string
	for _, e := range c.follow(c.send("", server.Message{Text: "Hello", Mode: "chat"}).Conversation, 0, "end") {
		if e.Kind == "notice" {
			notices = append(notices, e.Text)
		}
	}
	contains(t, strings.Join(notices, "\n"), tools.Problems...)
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

	p.click("Tools")
	p.see("The MCP server local is left out", "notes__add")
	p.check("console-tools")
	p.click("MCP servers")
	p.click("Delete local")
	p.click("Delete")
	p.wait(`!named('Delete local') && named('Delete notes')`)
}
