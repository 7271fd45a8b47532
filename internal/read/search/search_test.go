package search

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

// fake answers as the service does. The key "poor" has no credit, and the query "nothing" no results.
func fake(t *testing.T, name string) string {
	mux := http.NewServeMux()
	results := func(link, text, snippet string) string {
		return fmt.Sprintf(`[{"title":"Tides &amp; times","%[1]s":"https://a.example/t","%[2]s":%[3]s},
			{"title":"again","%[1]s":"https://a.example/t"},{"title":"script","%[1]s":"javascript:alert(1)"},
			{"title":null,"%[1]s":"https://b.example/"},{"title":"one too many","%[1]s":"https://c.example/"}]`, link, text, snippet)
	}
	const snippet = `"High\n water"`
	switch name {
	case "serper":
		mux.HandleFunc("POST /search", func(w http.ResponseWriter, r *http.Request) {
			var body struct{ Q string }
			_ = json.NewDecoder(r.Body).Decode(&body)
			switch key := r.Header.Get("X-API-KEY"); {
			case key == "poor":
				http.Error(w, `{"message":"Not enough credits"}`, http.StatusBadRequest)
			case key != "good" || body.Q == "":
				http.Error(w, `{"message":"Unauthorized."}`, http.StatusForbidden)
			case body.Q == "nothing":
				fmt.Fprint(w, `{"organic":[]}`)
			default:
				fmt.Fprintf(w, `{"organic":%s}`, results("link", "snippet", snippet))
			}
		})
	case "exa":
		mux.HandleFunc("POST /search", func(w http.ResponseWriter, r *http.Request) {
			var body struct {
				Query    string
				Contents struct{ Highlights bool }
			}
			_ = json.NewDecoder(r.Body).Decode(&body)
			switch key := r.Header.Get("x-api-key"); {
			case key == "poor":
				http.Error(w, `{"tag":"NO_MORE_CREDITS"}`, http.StatusPaymentRequired)
			case key != "good" || !body.Contents.Highlights:
				http.Error(w, `{}`, http.StatusUnauthorized)
			case body.Query == "nothing":
				fmt.Fprint(w, `{"results":[]}`)
			default:
				fmt.Fprintf(w, `{"results":%s}`, results("url", "highlights", "["+snippet+"]"))
			}
		})
	case "brave":
		mux.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
			switch q := r.FormValue("q"); {
			case r.Header.Get("X-Subscription-Token") != "good":
				http.Error(w, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}`, http.StatusUnprocessableEntity)
			case len([]rune(q)) > 400 || len(strings.Fields(q)) > 50 || r.FormValue("text_decorations") != "false":
				http.Error(w, `{"error":{"code":"VALIDATION"}}`, http.StatusUnprocessableEntity)
			case q == "nothing":
				fmt.Fprint(w, `{"type":"search"}`)
			default:
				fmt.Fprintf(w, `{"web":{"results":%s}}`, results("url", "description", snippet))
			}
		})
	case "searxng":
		mux.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
			switch q := r.FormValue("q"); {
			case r.FormValue("format") != "json" || q == "locked":
				http.Error(w, "Forbidden", http.StatusForbidden)
			case q == "nothing":
				fmt.Fprint(w, `{"results":[],"unresponsive_engines":[]}`)
			case q == "broken":
				fmt.Fprint(w, `{"results":[],"unresponsive_engines":[["google","CAPTCHA"]]}`)
			case q == "html":
				fmt.Fprint(w, `<html>`)
			default:
				fmt.Fprintf(w, `{"results":%s}`, results("url", "content", snippet))
			}
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func client(t *testing.T, name, key, address string) *Client {
	c, err := New(name, key, address)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryServiceGivesTheSameHits(t *testing.T) {
	want := []Hit{{"Tides & times", "https://a.example/t", "High water"}, {"b.example", "https://b.example/", ""}}
	for name := range services() {
		c := client(t, name, "good", fake(t, name)+"/")
		hits, err := c.Search(t.Context(), strings.Repeat("extraordinary tides & ", 40), 2)
		if err != nil || !reflect.DeepEqual(hits, want) {
			t.Errorf("%s: %+v, %v", name, hits, err)
		}
		if hits, err := c.Search(t.Context(), "nothing", 2); err != nil || len(hits) > 0 {
			t.Errorf("%s with no results: %+v, %v", name, hits, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, key, query, want string }{
		{"serper", "bad", "q", "SERPER_API_KEY"},
		{"serper", "poor", "q", "out of credit"},
		{"exa", "bad", "q", "EXA_API_KEY"},
		{"exa", "poor", "q", "out of credit"},
		{"brave", "bad", "q", "BRAVE_API_KEY"},
		{"searxng", "", "locked", "search.formats"},
		{"searxng", "", "broken", "google CAPTCHA"},
		{"searxng", "", "html", "tools.search.url"},
		{"searxng", "", " ", "query is empty"},
	} {
		_, err := client(t, c.name, c.key, fake(t, c.name)).Search(t.Context(), c.query, 5)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestRateLimitIsRetriedWithinALimit(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) != 2 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	c := client(t, "brave", "good", server.URL)
	if _, err := c.Search(t.Context(), "q", 5); err != nil {
		t.Error(err)
	}
	if _, err := c.Search(t.Context(), "q", 5); err == nil || requests.Load() != 5 {
		t.Errorf("%d requests, %v", requests.Load(), err)
	}
}
