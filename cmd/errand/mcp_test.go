//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/demo"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

// listen starts a server on HTTP. It gives its address, and that of a proxy which adds the token and nothing else.
func (m *machine) listen(flags ...string) (direct, withToken string) {
	_, line := m.start(append([]string{"mcp", "--headless", "--port", "0"}, flags...)...)
	address, err := url.Parse(strings.TrimPrefix(line, "Listening on "))
	check(m.T, err)
	m.want(line, "http://127.0.0.1:")
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", address.Host
		r.Out.Header.Set("Authorization", "Bearer open-sesame")
	}})
	m.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return address.String(), proxy.URL + address.Path
}

func (m *machine) node(script string, args ...string) string {
	m.Helper()
	dir, _ := filepath.Abs("testdata/mcp")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		m.Fatal("the official MCP clients are not installed: run `make setup`")
	}
	out, err := m.command("node", append([]string{filepath.Join(dir, script)}, args...)...).CombinedOutput()
	if err != nil {
		m.Errorf("%s %q: %v\n%.4000s", script, args, err, out)
	}
	return string(out)
}

func TestOfficialTypeScriptClients(t *testing.T) {
	m := newMachine(t)
	address, _ := m.listen()
	m.node("client.mjs", "sdk", "stdio", m.site, t.TempDir())
	m.node("client.mjs", "sdk", address, m.site, t.TempDir())
	m.want(m.node("client.mjs", "client", "stdio", m.site, t.TempDir()), "2026-07-28")
	m.want(m.node("client.mjs", "client", address, m.site, t.TempDir()), "2025-11-25")
}

func TestConformanceSuite(t *testing.T) {
	m := newMachine(t)
	_, address := m.listen()
	expected, _ := filepath.Abs("testdata/mcp/expected-failures.yml")
	out := m.node("conformance.mjs", "server", "--url", address, "--expected-failures", expected)
	m.want(out, "✓ server-initialize", "✓ tools-list", "✓ dns-rebinding-protection")
}

func TestHTTPAccess(t *testing.T) {
	m := newMachine(t)
	address, _ := m.listen("--allowed-hosts", "errand.test")
	own := strings.TrimSuffix(address, "/mcp")
	const token = "Bearer open-sesame"
	for _, c := range []struct {
		method, token, host, origin string
		status                      int
	}{
		{"POST", token, "", "", 200},
		{"POST", token, "", own, 200},
		{"POST", token, "localhost:1", "", 200},
		{"POST", token, "errand.test", "", 200},
		{"POST", "", "", "", 401},
		{"POST", "Bearer ", "", "", 401},
		{"POST", token + "x", "", "", 401},
		{"DELETE", "", "", "", 401},
		{"POST", token, "other.test", "", 403},
		{"POST", token, "other.test", "http://other.test", 403},
		{"POST", token, "", "http://other.test", 403},
		{"POST", token, "", "http://127.0.0.1:1", 403},
		{"POST", token, "", "null", 403},
		{"GET", token, "", "http://other.test", 403},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, address, strings.NewReader(initialize))
		check(t, err)
		request.Host = c.host
		request.Header = http.Header{"Authorization": {c.token}, "Origin": {c.origin}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%+v: got %s", c, response.Status)
		}
	}
}

func TestHTTPClientsSeeOnlyTheirOwn(t *testing.T) {
	m := newMachine(t)
	_, address := m.listen()
	var clients sync.WaitGroup
	for n := range 4 {
		p := m.connect(&mcp.StreamableClientTransport{Endpoint: address})
		clients.Go(func() {
			for round := range 3 {
				name := fmt.Sprint("c", n, "r", round)
				m.want(p.call("navigate", "url", m.site+"/visit?name="+name), "Cookies: ()")
				m.want(p.call("snapshot"), "Page of "+name)
				if tabs := p.call("tabs", "action", "list"); strings.Contains(tabs, "\n") || !strings.Contains(tabs, name) {
					t.Errorf("%s has the tabs\n%s", name, tabs)
				}
				p.call("close")
			}
		})
	}
	clients.Wait()
	m.wantNothingLeft()

	p := m.connect(&mcp.StreamableClientTransport{Endpoint: address})
	m.want(p.call("navigate", "url", m.site), "navigated")
	check(t, p.Close())
	m.wantNothingLeft()
}

func TestIdleClientLosesItsTabs(t *testing.T) {
	m := newMachine(t)
	p, _ := m.overStdio("--idle-timeout", "200")
	m.want(p.call("navigate", "url", m.site), "navigated")
	m.wantNothingLeft()
	m.want(p.call("snapshot"), "about:blank", "closed after 200ms without a call")
}

func TestNothingOutlivesTheServer(t *testing.T) {
	m := newMachine(t)
	closed, _ := m.overStdio()
	killed, process := m.overStdio()
	m.want(closed.call("navigate", "url", m.site), "navigated")
	m.want(killed.call("navigate", "url", m.site), "navigated")
	if len(m.browsers()) < 2 {
		t.Fatal("the browsers are not to be seen")
	}
	check(t, closed.Close()) // it gives the exit status
	m.want(killed.call("snapshot"), `button "Save"`)
	check(t, process.Process.Kill())
	m.wantNothingLeft()
}

func TestProfileHasOneOwner(t *testing.T) {
	m := newMachine(t)
	first, _ := m.overStdio("--profile", "work")
	second, _ := m.overStdio("--user-data-dir", filepath.Join(m.home, "profiles", "work"))
	visit := m.site + "/visit?name="
	m.want(first.call("navigate", "url", visit+"first"), "navigated")
	m.want(second.call("navigate", "url", visit), "failed", "in use by `errand mcp`")
	m.want(m.run(2, "browser", "open", visit, "--profile", "work"), "in use by `errand mcp`")
	first.call("close")
	m.want(m.run(0, "browser", "open", visit+"daemon", "--profile", "work"), "last=first")
	m.want(second.call("navigate", "url", visit), "in use by `errand browser`")
	m.run(0, "browser", "close")
	m.want(second.call("navigate", "url", visit), "last=daemon")
}

func TestStdioCarriesOnlyAnswersInOrder(t *testing.T) {
	m := newMachine(t)
	call := func(id int, name, args string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"browser_%s","arguments":%s}}`, id, name, args)
	}
	cmd := m.command("errand", "mcp", "--headless", "--timeout-action", "100")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	check(t, cmd.Start())
	go fmt.Fprintln(in, strings.Join([]string{
		"not JSON", `{"id":"x"}`, strings.Repeat("x", 17<<20), "", initialize + "\r", `{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		call(1, "navigate", `{"url":"`+m.site+`"}`),
		call(2, "type", `{"target":"Name","text":"A","append":true}`),
		call(3, "type", `{"target":"Name","text":"X","append":true}`),
		call(4, "type", `{"target":"Name","text":"B","append":true}`),
		call(5, "click", `{"target":"Save"}`),
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`,
	}, "\n"))
	var order []string
	for answers := json.NewDecoder(out); ; {
		var answer struct {
			ID, Result json.RawMessage
			Error      struct{ Code int }
		}
		if err := answers.Decode(&answer); err == io.EOF {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if order = append(order, fmt.Sprintf("%s:%d", answer.ID, answer.Error.Code)); string(answer.ID) == "5" {
			m.want(string(answer.Result), "Saved AB")
			fmt.Fprintln(in, `{"jsonrpc":"2.0","id":6,"method":"ping"}`)
			in.Close()
		}
	}
	check(t, cmd.Wait())
	m.want(strings.Join(order, " "), `null:-32700 "x":-32600 null:-32600 0:0 1:0 2:0 4:0 5:0 6:0`)
}

func TestFilesStayInTheirFolders(t *testing.T) {
	m := newMachine(t)
	outside, output := t.TempDir(), t.TempDir()
	secret := filepath.Join(outside, "secret.txt")
	check(t, os.WriteFile(secret, []byte("hush"), 0o600))
	check(t, os.WriteFile(filepath.Join(m.work, "page.html"), []byte(`<h1>Local</h1><iframe src="file://`+secret+`"></iframe>`), 0o600))
	p, _ := m.overStdio("--output-dir", output)
	if page := p.call("navigate", "url", "file://"+m.work+"/page.html"); !strings.Contains(page, "Local") || strings.Contains(page, "hush") {
		t.Errorf("the local page shows as\n%s", page)
	}
	m.want(p.call("navigate", "url", "file://"+secret), "blocked", "outside the folders")
	p.call("navigate", "url", m.site)
	m.want(p.call("file_upload", "paths", []string{secret}), "blocked", "outside the folders")
	m.want(p.call("drop", "target", "Save", "paths", []string{secret}), "blocked", "outside the folders")
	m.want(p.call("snapshot", "filename", secret), "failed", "outside the folders")
	m.want(p.call("file_upload", "paths", []string{"page.html"}), "changed", "page.html")
	m.want(p.call("snapshot", "filename", "out/page.txt"), "out/page.txt")
	m.want(p.call("click", "target", "Report"), filepath.Join(output, "report.csv"))
	m.want(p.call("take_screenshot"), filepath.Join(output, "screenshot.png"), "<image>")
	if data, _ := os.ReadFile(secret); string(data) != "hush" {
		t.Errorf("the file outside now holds %q", data)
	}
}

func TestPlaywrightFlags(t *testing.T) {
	m := newMachine(t)
	var proxied atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "ads.shop.test" || r.Host == "other.test" {
			t.Errorf("%s was requested", r.URL)
		}
		proxied.Add(1)
		fmt.Fprint(w, `<h1>By proxy</h1><img src="http://ads.shop.test/a"><script src="http://other.test/a"></script>`)
	}))
	defer proxy.Close()
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Self-signed</h1>") }))
	defer secure.Close()
	check(t, os.WriteFile(filepath.Join(m.work, "a.js"), []byte("window.a = 1"), 0o600))
	check(t, os.WriteFile(filepath.Join(m.work, "b.js"), []byte("window.b = a + 1"), 0o600))
	m.env = []string{"PLAYWRIGHT_MCP_BLOCKED_ORIGINS=http://ads.shop.test"}
	p, _ := m.overStdio("--isolated", "--ignore-roots", "--session-name", "a", "--no-sandbox", "--viewport-size", "800x600", "--user-agent", "Tester/1", "--ignore-https-errors",
		"--proxy-server", proxy.URL, "--proxy-bypass", "127.0.0.1", "--caps=vision,pdf", "--image-responses", "omit", "--timeout-navigation", "90000",
		"--allowed-origins", "http://shop.test;http://*.shop.test;https://127.0.0.1:*", "--init-script", "a.js", "b.js")
	m.want(p.call("navigate", "url", secure.URL), "Self-signed")
	m.want(p.call("navigate", "url", "http://shop.test"), "By proxy")
	m.want(p.call("evaluate", "function", "() => [innerWidth, innerHeight, navigator.userAgent, b]"), `[800,600,"Tester/1",2]`)
	m.want(p.call("network_requests", "all", true, "static", true), ". GET "+secure.URL, "\n1. GET http://shop.test")
	m.want(p.call("network_request", "index", -1), secure.URL)
	m.want(p.call("tabs", "action", "new", "isolatedContext", "guest"), "failed", "no tab was opened")
	m.want(p.call("mouse_move_xy", "x", 1, "y", 1), "changed")
	if shot := p.call("take_screenshot"); strings.Contains(shot, "<image>") || proxied.Load() == 0 {
		t.Errorf("after %d requests by proxy, the screenshot is %s", proxied.Load(), shot)
	}
	for _, address := range []string{"http://other.test", "http://ads.shop.test", "http://shop.test:8080"} {
		m.want(p.call("navigate", "url", address), "blocked", "--allowed-origins")
	}
}

func TestWritesWaitForTheHost(t *testing.T) {
	m := newMachine(t)
	var posts atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<form method=post><input name=item value=kettle><button>Order</button></form>`)
	}))
	defer site.Close()
	answers := make(chan string, 1)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			m.want(r.Params.Message, "POST", "kettle")
			return &mcp.ElicitResult{Action: <-answers}, nil
		},
	})
	_, address := m.listen("--confirm-writes")
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: address}, nil)
	check(t, err)
	defer session.Close()
	asked, mute := peer{m, session}, m.connect(&mcp.StreamableClientTransport{Endpoint: address})
	asked.call("navigate", "url", site.URL)
	answers <- "decline"
	m.want(asked.call("click", "target", "Order"), "blocked", "declined")
	answers <- "accept"
	m.want(asked.call("click", "target", "Order"), "submitted")
	mute.call("navigate", "url", site.URL)
	m.want(mute.call("click", "target", "Order"), "blocked", "nobody to ask")

	// A session of the daemon keeps its mode, and can't be given one later.
	m.run(0, "browser", "open", site.URL, "--read-only")
	m.want(m.run(1, "browser", "click", "Order"), "blocked", "read-only")
	m.run(0, "browser", "open", site.URL, "--session", "free")
	m.want(m.run(2, "browser", "click", "Order", "--session", "free", "--read-only"), "close it first")
	if posts.Load() != 1 {
		t.Errorf("%d writes arrived, want 1", posts.Load())
	}
}

func TestUnusableFlagsAreRefused(t *testing.T) {
	m := newMachine(t)
	for flags, message := range map[string]string{
		"--browser firefox":           "errand drives chrome",
		"--executable-path /nowhere":  "--executable-path",
		"--secrets .env":              "would not be hidden",
		"--storage-state s.json":      "s.json",
		"--viewport-size wide":        "1280x720",
		"--isolated --profile work":   "doesn't go with --profile",
		"--cdp 1 --proxy-server p":    "already running",
		"--allowed-origins a.test/x":  "not a host",
		"--device Nokia":              "Pixel 7",
		"--http-auth a:{{secret.NO}}": "--http-auth",
		"--only a/b":                  "not a host",
		"--init-script none.js":       "none.js",
		"--image-responses sometimes": "allow, omit or only",
		"stray":                       "is not a flag",
	} {
		m.want(m.run(2, append([]string{"mcp"}, strings.Fields(flags)...)...), message)
	}
	m.env = []string{"ERRAND_TOKEN="}
	if token := m.run(0, "mcp", "token"); len(token) < 20 || token != m.run(0, "mcp", "token") {
		t.Errorf("the token %q is weak, or doesn't last", token)
	}
}

func TestTheHostApprovesWritesUnderEitherProtocol(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		m := newMachine(t)
		site, err := demo.Start()
		check(t, err)
		defer site.Close()
		answers := []string{"decline", "accept"}
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				m.want(request.Params.Message, "POST", "/products/kettle")
				defer func() { answers = answers[1:] }()
				return &mcp.ElicitResult{Action: answers[0]}, nil
			},
		})
		transport := &mcp.CommandTransport{Command: m.command("errand", "mcp", "--headless", "--confirm-writes"), TerminateDuration: time.Minute}
		session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
		check(t, err)
		p := peer{m, session}
		for sent, outcome := range []string{"blocked", "submitted"} {
			p.call("navigate", "url", site.URL+"/products/kettle")
			m.want(p.call("click", "target", "Add to basket"), outcome)
			if got := site.State().Basket["kettle"]; got != sent || len(answers) != 1-sent {
				t.Errorf("%s: %d in the basket, want %d; answers left: %v", version, got, sent, answers)
			}
		}
		check(t, session.Close())
	}
}

func TestAHeldWriteDiesWithErrand(t *testing.T) {
	for _, flags := range [][]string{nil, {"--profile", "work"}} {
		m := newMachine(t)
		site, err := demo.Start()
		check(t, err)
		defer site.Close()
		cmd := m.command("errand", append([]string{"mcp", "--headless", "--confirm-writes"}, flags...)...)
		asked := make(chan struct{})
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				defer close(asked)
				return nil, errors.Join(cmd.Process.Kill(), errors.New("errand is gone"))
			},
		})
		session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		check(t, err)
		peer{m, session}.call("navigate", "url", site.URL+"/products/kettle")
		_, _ = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "browser_click", Arguments: map[string]any{"target": "Add to basket"}})
		select {
		case <-asked:
		case <-time.After(time.Minute):
			t.Fatal("the write was never held")
		}
		_ = session.Close()
		m.eventually("the browser is gone", func() bool { return len(m.browsers()) == 0 })
		if basket := site.State().Basket; len(basket) > 0 {
			t.Errorf("with %v, the write left: %v", flags, basket)
		}
	}
}
