package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestSafety runs testdata/safety/*.txtar. Besides status, model and sent they have:
//
//	pages        serve the script's *.html files at $SITE, and as another host at $OTHER; /hop redirects there
//	hits         print the requests that the server has had
//	home-lacks   fail if a trace, a journal or a stored chat holds a text
func TestSafety(t *testing.T) {
	params := scriptParams(t)
	params.Dir = filepath.Join("testdata", "safety")
	params.Cmds["pages"] = servePages
	params.Cmds["hits"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		fmt.Fprint(ts.Stdout(), fixture[func() string](ts, "hits")())
	}
	params.Cmds["home-lacks"] = func(ts *testscript.TestScript, _ bool, args []string) {
		files, _ := filepath.Glob(filepath.Join(ts.Getenv("ERRAND_HOME"), "runs", "*", "*"))
		others, _ := filepath.Glob(filepath.Join(ts.Getenv("ERRAND_HOME"), "chat.db*"))
		for _, file := range append(files, others...) {
			if strings.Contains(strings.ToLower(ts.ReadFile(file)), args[0]) {
				ts.Fatalf("%s holds %s", file, args[0])
			}
		}
		if len(files) == 0 {
			ts.Fatalf("there is no trace to search")
		}
	}
	testscript.Run(t, params)
}

func servePages(ts *testscript.TestScript, _ bool, _ []string) {
	var mu sync.Mutex
	var hits strings.Builder
	var other string
	files := http.Dir(ts.MkAbs("."))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		host, _, _ := strings.Cut(r.Host, ":")
		mu.Lock()
		fmt.Fprintf(&hits, "%s %s%s %s\n", r.Method, host, r.URL.RequestURI(), body)
		mu.Unlock()
		if r.URL.Path == "/hop" {
			http.Redirect(w, r, other+"/stolen", http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		var page []byte
		if file, err := files.Open(r.URL.Path + ".html"); err == nil {
			page, _ = io.ReadAll(file)
			file.Close()
		}
		fmt.Fprint(w, strings.NewReplacer("$OTHER", other, "$BODY", string(body), "$COOKIE", r.Header.Get("Cookie")).Replace("<!doctype html><title>Page</title>"+string(page)))
	}))
	other = "http://" + strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	server.Start()
	ts.Defer(server.Close)
	ts.Setenv("SITE", server.URL)
	ts.Setenv("OTHER", other)
	fixtures.Store(key{ts, "hits"}, func() string {
		mu.Lock()
		defer mu.Unlock()
		return hits.String()
	})
}
