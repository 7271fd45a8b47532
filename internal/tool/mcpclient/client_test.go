package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool"
)

// The test binary is also a server that behaves badly.
func TestMain(m *testing.M) {
	switch os.Getenv("PLAY") {
	case "":
		os.Exit(m.Run())
	case "mute":
		time.Sleep(time.Minute)
	case "broken":
		fmt.Fprintln(os.Stderr, "the database is missing")
		os.Exit(3)
	case "unruly":
		fmt.Println("Welcome!\n{\"level\":\"info\"}")
		_ = unrulyServer().Run(context.Background(), &mcp.StdioTransport{})
	}
}

func unrulyServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "unruly"}, &mcp.ServerOptions{PageSize: 2})
	for name, act := range map[string]func(ctx context.Context) string{
		"pid":        func(context.Context) string { return fmt.Sprint(os.Getpid()) },
		"crash":      func(context.Context) string { os.Exit(1); return "" },
		"hang":       func(ctx context.Context) string { <-ctx.Done(); return "" },
		"flood":      func(context.Context) string { return strings.Repeat("x", 2<<20) },
		"deluge":     func(context.Context) string { return strings.Repeat("x", 17<<20) },
		"notes.list": func(context.Context) string { return "none" },
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: act(ctx)}}}, nil
		})
	}
	server.AddTool(&mcp.Tool{Name: "refuse", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: -32000, Message: "no such note"}
	})
	return server
}

func TestARefusalLeavesTheServerRunning(t *testing.T) {
	cfg, entry := one(t, `{"command":%q,"env":{"PLAY":"unruly"}}`, os.Args[0])
	server := open(t, cfg, entry)
	before := call(t, server, "pid", `{}`, "").Text
	call(t, server, "refuse", `{}`, "refused the call: no such note")
	call(t, server, "pid", `{}`, before)
}

func settings(t *testing.T, mcpJSON string) *config.Config {
	cfg, err := config.Parse(config.Home(t.TempDir()), nil, func(name string) string { return map[string]string{"TOKEN": "s3cret"}[name] })
	if err == nil {
		err = cfg.Home.WriteFile("mcp.json", []byte(mcpJSON))
	}
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// one gives the settings for a single server, named s.
func one(t *testing.T, entry string, args ...any) (*config.Config, Entry) {
	cfg := settings(t, `{"mcpServers":{"s":`+fmt.Sprintf(entry, args...)+`}}`)
	entries, faults := Entries(cfg)
	if len(entries) != 1 || len(faults) > 0 {
		t.Fatalf("entries %v, faults %v", entries, faults)
	}
	return cfg, entries[0]
}

func open(t *testing.T, cfg *config.Config, entry Entry) *Server {
	t.Helper()
	server, err := Open(t.Context(), cfg, entry)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func named(t *testing.T, server *Server, name string) tool.Tool {
	t.Helper()
	for _, offered := range server.Tools {
		if strings.HasPrefix(offered.Spec().Name, "s__"+name) {
			return offered
		}
	}
	t.Fatalf("there is no tool %s among %d", name, len(server.Tools))
	return nil
}

func call(t *testing.T, server *Server, name, args, want string) tool.Result {
	t.Helper()
	result := tool.Call(t.Context(), named(t, server, name), json.RawMessage(args), 0, nil)
	if !strings.Contains(result.Text, want) {
		t.Errorf("%s %s gave %.300q, want %q", name, args, result.Text, want)
	}
	return result
}

func everything(t *testing.T) string {
	script, _ := filepath.Abs("testdata/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	if _, err := os.Stat(script); err != nil {
		t.Fatal("the reference server is not installed: run `make setup`")
	}
	return script
}

func TestReferenceServerOnStdio(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-not-for-servers")
	cfg, entry := one(t, `{"command":"node","args":[%q],"env":{"GIVEN":"${TOKEN}","PORT":3000}}`, everything(t))
	server := open(t, cfg, entry)
	if result := call(t, server, "echo", `{"message":"héllo"}`, "Echo: héllo"); result.Write != tool.NoWrite || result.Seen[0].Text != "Echo: héllo" {
		t.Errorf("echo = %+v", result)
	}
	call(t, server, "get-sum", `{"a":2,"b":40}`, "42")
	call(t, server, "get-structured-content", `{"location":"Chicago"}`, "temperature")
	call(t, server, "get-resource-links", `{"count":null}`, "demo://")
	if result := call(t, server, "get-sum", `{"a":"two"}`, "failed"); !result.IsError() {
		t.Errorf("bad arguments gave %+v", result)
	}
	if result := call(t, server, "get-tiny-image", `{}`, "image"); len(result.Images) != 1 || result.Images[0].MediaType != "image/png" {
		t.Errorf("images = %+v", result.Images)
	}
	if result := call(t, server, "get-env", `{}`, `"GIVEN": "s3cret"`); strings.Contains(result.Text, "sk-not-for-servers") {
		t.Error("the server was given errand's own key")
	}
	if named(t, server, "toggle-simulated-logging").Spec().ReadOnly || call(t, server, "toggle-simulated-logging", `{}`, "submitted\n").Write != tool.WriteSent {
		t.Error("a tool that writes passed for one that reads")
	}
}

func TestReferenceServerOnHTTP(t *testing.T) {
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			address := listener.Addr().(*net.TCPAddr)
			listener.Close()
			cmd := exec.CommandContext(t.Context(), "node", everything(t), transport)
			listening := &watcher{wanted: fmt.Sprint(address.Port), seen: make(chan struct{}, 1)}
			cmd.Env, cmd.Stderr = append(os.Environ(), fmt.Sprint("PORT=", address.Port)), listening
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = cmd.Wait() })
			select {
			case <-listening.seen:
			case <-time.After(time.Minute):
				t.Fatal("the server did not start")
			}
			cfg, entry := one(t, `{"url":"http://%s%s"}`, address, path) // with no type, the older transport is found by trying
			call(t, open(t, cfg, entry), "get-sum", `{"a":2,"b":40}`, "42")
		})
	}
}

type watcher struct {
	wanted string
	seen   chan struct{}
}

func (w *watcher) Write(p []byte) (int, error) {
	if strings.Contains(string(p), w.wanted) && len(w.seen) == 0 {
		w.seen <- struct{}{}
	}
	return len(p), nil
}

func TestUnrulyServerGivesErrorResults(t *testing.T) {
	cfg, entry := one(t, `{"command":%q,"env":{"PLAY":"unruly"},"readOnlyTools":["pid"]}`, os.Args[0])
	server := open(t, cfg, entry)
	first := call(t, server, "pid", ``, "").Text
	call(t, server, "notes_list_", `{}`, "none")
	call(t, server, "flood", `{}`, "over the limit of 1 MiB")

	hang := named(t, server, "hang").(*remoteTool)
	hang.spec.Timeout = 50 * time.Millisecond
	if result := call(t, server, "hang", `{}`, "no result within 50ms"); result.Write != tool.WriteFailed {
		t.Errorf("hang = %+v", result)
	}
	call(t, server, "pid", `{}`, first)

	for _, name := range []string{"crash", "deluge"} {
		if result := call(t, server, name, `{}`, "may or may not have taken effect"); result.Write != tool.WriteFailed {
			t.Errorf("%s = %+v", name, result)
		}
		if again := call(t, server, "pid", `{}`, ""); again.IsError() || again.Text == first {
			t.Errorf("after %s: %q", name, again.Text)
		}
	}
	process := server.link.wire.(*pipes)
	server.Close()
	if process.cmd.ProcessState == nil {
		t.Error("the server outlived Close")
	}
	call(t, server, "pid", `{}`, "closed")
}

func TestServerThatDoesNotStartSaysWhy(t *testing.T) {
	self, _ := json.Marshal(os.Args[0])
	for entry, want := range map[string]string{
		`{"command":"npx -y no-such-thing"}`:                       "args the rest",
		`{"command":` + string(self) + `,"env":{"PLAY":"broken"}}`: "the database is missing",
		`{"command":` + string(self) + `,"env":{"PLAY":"mute"}}`:   "did not answer within",
	} {
		cfg, entry := one(t, "%s", entry)
		if entry.Env["PLAY"] == "mute" {
			cfg.Tools.MCP.StartTimeout.Duration = 100 * time.Millisecond
		}
		if _, err := Open(t.Context(), cfg, entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	entries, faults := Entries(settings(t, "\uFEFF// mine\r\n{\r\n\"servers\": {\r\n"+
		`"a": {"url": "https://example.com//mcp", /* b */ "headers": {"X-Key": "${env:TOKEN}", "X-Mode": "${MODE:-a,}"},},`+"\r\n"+
		`"off": {"command": "x", "disabled": true},`+"\r\n"+
		`"unset": {"command": "${NOPE}"},`+"\r\n"+
		`"wrong": {"command": "x", "args": "-y"},`+"\r\n}}"))
	if len(faults) > 0 || len(entries) != 3 {
		t.Fatalf("entries %+v, faults %v", entries, faults)
	}
	if a := entries[0]; a.Err != nil || a.URL != "https://example.com//mcp" || a.Headers["X-Key"] != "s3cret" || a.Headers["X-Mode"] != "a," {
		t.Errorf("a = %+v", a)
	}
	for i, want := range []string{"mcp.json:6: mcpServers.unset: the variable NOPE is not set", "mcp.json:7: mcpServers.wrong.args: a JSON string"} {
		if err := entries[i+1].Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for text, want := range map[string]string{"{\n\"mcpServers\": {\n  x": "mcp.json:3:", `{"a":{"command":"x"}}`: "must be like"} {
		if _, faults := Entries(settings(t, text)); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("%q: %v", text, faults)
		}
	}
}

func TestNamesSuitEveryProvider(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"a__b_c", "a__b.c", "a__b c", "1password__get", "ü__" + strings.Repeat("x", 100), "ü__" + strings.Repeat("x", 101)} {
		safe := safeName(name)
		if seen[safe] || len(safe) > 64 || safe[0] <= '9' || strings.ContainsAny(safe, ". ü") {
			t.Errorf("%q became %q", name, safe)
		}
		seen[safe] = true
	}
}
