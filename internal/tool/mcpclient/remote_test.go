package mcpclient

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/errand/errand/internal/tool"
)

// guardedServer is an MCP server and its authorization server. Each refresh token works once.
type guardedServer struct {
	url string

	mu              sync.Mutex
	access, refresh string
	consent         url.Values
	handler         http.Handler
}

func (g *guardedServer) change(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// restart forgets all sessions.
func (g *guardedServer) restart() {
	g.change(func() {
		g.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return unrulyServer() }, nil)
	})
}

// wordy gives a 404 a JSON-RPC error for its body, as the Python SDK does.
type wordy struct{ http.ResponseWriter }

func (w wordy) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w wordy) Write(data []byte) (int, error) {
	if strings.HasPrefix(string(data), "session not found") {
		data = []byte(`{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`)
	}
	return w.ResponseWriter.Write(data)
}

func startGuarded(t *testing.T) *guardedServer {
	g := &guardedServer{access: "s3cret"}
	g.restart()
	mux := http.NewServeMux()
	answer := func(pattern string, handle func(r *http.Request) (int, map[string]any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			g.change(func() {
				status, body := handle(r)
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(status)
				_ = json.NewEncoder(w).Encode(body)
			})
		})
	}
	answer("GET /resource", func(*http.Request) (int, map[string]any) {
		return 200, map[string]any{"resource": g.url + "/mcp", "authorization_servers": []string{g.url}}
	})
	answer("GET /.well-known/oauth-authorization-server", func(*http.Request) (int, map[string]any) {
		return 200, map[string]any{"issuer": g.url, "authorization_endpoint": g.url + "/consent", "token_endpoint": g.url + "/token",
			"registration_endpoint": g.url + "/register", "code_challenge_methods_supported": []string{"S256"}, "response_types_supported": []string{"code"}}
	})
	answer("POST /register", func(*http.Request) (int, map[string]any) {
		return 201, map[string]any{"client_id": "made-now", "token_endpoint_auth_method": "none"}
	})
	answer("POST /token", func(r *http.Request) (int, map[string]any) {
		if r.FormValue("resource") != g.url+"/mcp" {
			return 400, map[string]any{"error": "invalid_target"}
		}
		signsIn := r.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.consent.Get("code_challenge")
		if r.FormValue("client_id") != "made-now" || !signsIn && (g.refresh == "" || r.FormValue("refresh_token") != g.refresh) {
			return 400, map[string]any{"error": "invalid_grant"}
		}
		g.access, g.refresh = rand.Text(), rand.Text()
		return 200, map[string]any{"access_token": g.access, "refresh_token": g.refresh, "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("GET /consent", func(w http.ResponseWriter, r *http.Request) {
		g.change(func() { g.consent = r.URL.Query() })
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		access, handler := g.access, g.handler
		g.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+access {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", g.url+"/resource"))
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(wordy{w}, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func TestHeadersAndAForgottenSession(t *testing.T) {
	g := startGuarded(t)
	cfg, entry := one(t, `{"type":"http","url":"%s/mcp","headers":{"Authorization":"Bearer ${TOKEN}"}}`, g.url)
	server := open(t, cfg, entry)
	call(t, server, "notes_list", `{}`, "none")
	g.restart()
	call(t, server, "notes_list", `{}`, "none")

	entry.Headers = map[string]scalar{"Authorization": "Bearer wrong"}
	if _, err := Open(t.Context(), cfg, entry); err == nil || !strings.Contains(err.Error(), "check the Authorization header") {
		t.Errorf("err = %v", err)
	}
}

func TestHeadersDoNotFollowARedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was reached") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	cfg, entry := one(t, `{"url":"%s/key-in-path","headers":{"X-Key":"${TOKEN}"}}`, first.URL)
	if _, err := Open(t.Context(), cfg, entry); err == nil || !strings.Contains(err.Error(), "points on to") || strings.Contains(err.Error(), "key-in-path") {
		t.Errorf("err = %v", err)
	}
}

func TestOAuth(t *testing.T) {
	g := startGuarded(t)
	cfg, entry := one(t, `{"url":"%s/mcp"}`, g.url)
	if _, err := Open(t.Context(), cfg, entry); err == nil || !strings.Contains(err.Error(), "errand tools login s") {
		t.Fatalf("before signing in: %v", err)
	}
	err := Login(t.Context(), cfg, entry, func(address string) {
		resp, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	servers := []*Server{open(t, cfg, entry), open(t, cfg, entry), open(t, cfg, entry)}
	for range 2 { // all meet the expiry at once, and only one may spend the refresh token
		g.change(func() { g.access = "expired" })
		var calls sync.WaitGroup
		for _, server := range servers {
			calls.Go(func() { call(t, server, "notes_list", `{}`, "none") })
		}
		calls.Wait()
	}
	g.change(func() { g.access, g.refresh = "revoked", "" })
	if result := call(t, servers[0], "notes_list", `{}`, "errand tools login s"); result.Outcome != tool.Blocked || result.NeedsPerson == "" {
		t.Errorf("result = %+v", result)
	}
}
