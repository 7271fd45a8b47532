// Package googletest is a strict fake of Google's OAuth, Sheets and Calendar APIs, on loopback.
package googletest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool/google"
)

const (
	clientID     = "test.apps.googleusercontent.com"
	clientSecret = "test-client-secret"
	scopePrefix  = "https://www.googleapis.com/auth/"
)

// Server is one person's Google account. Its calendar's zone is Europe/Berlin.
type Server struct {
	URL string

	mu        sync.Mutex
	codes     map[string]url.Values // the consent page's query
	refreshes map[string]string     // token to scopes
	accesses  map[string]string
	unticked  string
	faults    []Fault
	files     map[string]*spreadsheet
	events    []object
	mails     int
}

type object = map[string]any

// Fault makes the next request of a method fail.
type Fault struct {
	Method string
	Status int
	Reason string
	// CarriedOut has the request take effect all the same, as when only the answer is lost.
	CarriedOut bool
}

// Start runs a fake until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{codes: map[string]url.Values{}, refreshes: map[string]string{}, accesses: map[string]string{}, files: map[string]*spreadsheet{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /o/oauth2/v2/auth", s.consent)
	mux.HandleFunc("POST /token", s.token)
	const sheets, events = " /v4/spreadsheets", " /calendar/v3/calendars/primary/events"
	for pattern, handler := range map[string]handler{
		"POST" + sheets: s.createFile, "GET" + sheets + "/{id}": s.describeFile, "GET" + sheets + "/{id}/values/{range}": s.readValues,
		"PUT" + sheets + "/{id}/values/{range}": s.writeValues, "POST" + sheets + "/{id}/values/{range}": s.writeValues,
		"GET" + events: s.listEvents, "POST" + events: s.insertEvent,
		"GET" + events + "/{id}": s.oneEvent, "PATCH" + events + "/{id}": s.oneEvent, "DELETE" + events + "/{id}": s.oneEvent,
	} {
		mux.HandleFunc(pattern, s.api(handler))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Config is the part of config.toml that points errand at the fake.
func (s *Server) Config() string {
	return fmt.Sprintf("[tools.google]\nclient_id = %q\nclient_secret = %q\nbase_url = %q\n", clientID, clientSecret, s.URL)
}

// SignIn goes through the whole sign-in, and leaves the grant in home.
func (s *Server) SignIn(t testing.TB, home string) {
	t.Helper()
	cfg, err := config.Parse(config.Home(home), []byte(s.Config()), func(string) string { return "" })
	if err == nil {
		err = google.Login(t.Context(), cfg, false, Consent(t))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Consent plays a person who opens the consent page and agrees.
func Consent(t testing.TB) func(address string) {
	return func(address string) {
		resp, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			t.Fatalf("the consent page answered %s", resp.Status)
		}
	}
}

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// Untick has the person withhold a scope, such as "spreadsheets", at later sign-ins.
func (s *Server) Untick(scope string) { s.locked(func() { s.unticked = scopePrefix + scope }) }

// ExpireAccess ends every access token.
func (s *Server) ExpireAccess() { s.locked(func() { clear(s.accesses) }) }

// Revoke ends every token.
func (s *Server) Revoke() { s.locked(func() { clear(s.accesses); clear(s.refreshes) }) }

// Inject queues faults.
func (s *Server) Inject(faults ...Fault) { s.locked(func() { s.faults = append(s.faults, faults...) }) }

func (s *Server) consent(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	back, err := url.Parse(q.Get("redirect_uri"))
	if err != nil || back.Scheme != "http" || back.Hostname() != "127.0.0.1" || q.Get("client_id") != clientID || q.Get("response_type") != "code" ||
		q.Get("code_challenge_method") != "S256" || q.Get("state") == "" || !strings.HasPrefix(q.Get("scope"), scopePrefix) {
		http.Error(w, "invalid_request", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	s.codes[code] = q
	back.RawQuery = url.Values{"code": {code}, "state": {q.Get("state")}}.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("client_id") != clientID || r.PostFormValue("client_secret") != clientSecret {
		reply(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	}
	access := rand.Text()
	granted := object{"access_token": access, "token_type": "Bearer", "expires_in": 3599}
	var scopes string
	switch r.PostFormValue("grant_type") {
	case "refresh_token":
		scopes = s.refreshes[r.PostFormValue("refresh_token")]
	case "authorization_code":
		q := s.codes[r.PostFormValue("code")]
		delete(s.codes, r.PostFormValue("code"))
		if q.Get("redirect_uri") != r.PostFormValue("redirect_uri") || q.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) {
			break
		}
		scopes = strings.Join(slices.DeleteFunc(strings.Fields(q.Get("scope")), func(scope string) bool { return scope == s.unticked }), " ")
		if q.Get("access_type") == "offline" && q.Get("prompt") == "consent" {
			refresh := rand.Text()
			granted["refresh_token"], s.refreshes[refresh] = refresh, scopes
		}
	}
	if scopes == "" {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	granted["scope"], s.accesses[access] = scopes, scopes
	reply(w, http.StatusOK, granted)
}

// handler answers an API request whose token is good.
type handler func(r *http.Request, body object) (status int, answer object)

func (s *Server) api(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, answer := s.answer(w, r, handle)
		reply(w, status, answer)
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, handle handler) (int, object) {
	scopes := strings.Fields(s.accesses[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")])
	needed := scopePrefix + "spreadsheets"
	if strings.HasPrefix(r.URL.Path, "/calendar/") {
		needed = scopePrefix + "calendar.events"
	}
	var body object
	switch hasBody := r.Method != http.MethodGet && r.Method != http.MethodDelete; {
	case len(scopes) == 0:
		return refuse(http.StatusUnauthorized, "Request had invalid authentication credentials.")
	case !slices.Contains(scopes, needed) && (r.Method != http.MethodGet || !slices.Contains(scopes, needed+".readonly")):
		return refuse(http.StatusForbidden, "Request had insufficient authentication scopes.")
	case hasBody && (r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&body) != nil):
		return refuse(http.StatusBadRequest, "Invalid JSON payload received.")
	}
	at := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Method == r.Method })
	if at < 0 {
		return handle(r, body)
	}
	fault := s.faults[at]
	s.faults = slices.Delete(s.faults, at, at+1)
	if fault.CarriedOut {
		handle(r, body)
	}
	w.Header().Set("Retry-After", "0") // Google sends none; this spares tests the wait
	return fault.Status, object{"error": object{"code": fault.Status, "message": cmp.Or(fault.Reason, "Backend error"), "errors": []object{{"reason": fault.Reason}}}}
}

func refuse(status int, message string) (int, object) {
	return status, object{"error": object{"code": status, "message": message}}
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if body != nil {
		_ = json.NewEncoder(w).Encode(body)
	}
}
