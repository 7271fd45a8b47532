package notify

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const token = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"

// github is the part of the REST API that a backlog uses. Its pages are short, and linked by the repository's id as the real ones are.
type github struct {
	*httptest.Server
	mu       sync.Mutex
	issues   []map[string]any
	comments map[int][]string
	chat     []string
	// permissions are by login. Anyone else may read, as in a public repository; "" stands for an outage.
	permissions map[string]string
	notModified int
	// limited refuses every call, and loseReply takes the next comment and then breaks off.
	limited, loseReply bool
}

func serveGitHub(t *testing.T) *github {
	g := &github{comments: map[int][]string{}}
	mux := http.NewServeMux()
	page := func(w http.ResponseWriter, r *http.Request, next string, items []map[string]any) {
		const size = 2
		at, _ := strconv.Atoi(r.URL.Query().Get("after"))
		if at+size < len(items) {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s&after=%d>; rel="next", <%[1]s/last>; rel="last"`, g.URL, next, at+size))
		}
		body, _ := json.Marshal(append([]map[string]any{}, items[at:min(at+size, len(items))]...))
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
		if w.Header().Set("Etag", etag); r.Header.Get("If-None-Match") == etag {
			g.notModified++
			w.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = w.Write(body)
	}
	list := func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("labels") != "errand" || r.FormValue("state") != "open" {
			t.Errorf("asked for %s", r.URL)
		}
		page(w, r, "/repositories/7/issues?state=open&labels=errand", g.issues)
	}
	mux.HandleFunc("GET /repos/acme/jobs/issues", list)
	mux.HandleFunc("GET /repositories/7/issues", list)
	mux.HandleFunc("GET /repos/acme/jobs/collaborators/{login}/permission", func(w http.ResponseWriter, r *http.Request) {
		switch permission, listed := g.permissions[r.PathValue("login")]; {
		case strings.HasSuffix(r.PathValue("login"), "[bot]"):
			http.Error(w, `{"message":"is not a user"}`, http.StatusNotFound)
		case !listed:
			fmt.Fprint(w, `{"permission":"read","role_name":"read"}`)
		case permission == "":
			http.Error(w, `{"message":"Server Error"}`, http.StatusBadGateway)
		default:
			fmt.Fprintf(w, `{"permission":%q,"role_name":"custom"}`, permission)
		}
	})
	mux.HandleFunc("/repos/acme/jobs/issues/{number}/comments", func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		var comment struct{ Body string }
		switch {
		case r.Method == http.MethodGet:
			var items []map[string]any
			for _, body := range g.comments[number] {
				items = append(items, map[string]any{"body": body})
			}
			page(w, r, r.URL.Path+"?", items)
		case json.NewDecoder(r.Body).Decode(&comment) != nil || len([]rune(comment.Body)) > 65536:
			http.Error(w, `{"message":"Validation Failed"}`, http.StatusUnprocessableEntity)
		default:
			if g.comments[number] = append(g.comments[number], comment.Body); g.loseReply {
				g.loseReply = false
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusCreated)
		}
	})
	g.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		var message struct{ Text string }
		switch {
		case r.URL.Path == "/slack" && json.NewDecoder(r.Body).Decode(&message) == nil:
			g.chat = append(g.chat, message.Text)
		case r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("X-GitHub-Api-Version") != "2026-03-10":
			http.Error(w, `{"message":"Bad credentials"}`, http.StatusUnauthorized)
		case g.limited:
			w.Header().Set("Retry-After", "600")
			http.Error(w, `{"message":"You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(g.Close)
	return g
}

func (g *github) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

// file opens an issue. The newest comes first.
func (g *github) file(body any, association string) (issue map[string]any) {
	g.with(func() {
		issue = map[string]any{
			"number": len(g.issues) + 1, "body": body, "author_association": association, "user": map[string]any{"login": "ada"}, "labels": []any{map[string]any{"name": "Errand"}},
		}
		g.issues = slices.Insert(g.issues, 0, issue)
	})
	return issue
}
