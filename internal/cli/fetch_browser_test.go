package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFetchWithChromium(t *testing.T) {
	t.Setenv("ERRAND_HOME", t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=windows-1252")
		switch _, err := r.Cookie("user"); {
		case r.URL.Path == "/shell":
			fmt.Fprint(w, `<meta charset=windows-1252><div id=root>Loading...</div><script>fetch("/data").then(r => r.text()).then(t => root.innerHTML = t)</script>`)
		case r.URL.Path == "/data":
			fmt.Fprint(w, `<h1>Caf&eacute;</h1><p>See the <a href="menu">menu</a>.`)
		case r.URL.Path == "/login":
			http.SetCookie(w, &http.Cookie{Name: "user", Value: "ann", MaxAge: 3600})
			fmt.Fprint(w, "<p>Welcome")
		case err != nil:
			http.Error(w, "<p>No entry", http.StatusForbidden)
		default:
			fmt.Fprint(w, "<p>Two orders")
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"/shell", 0, "# Café\n\nSee the [menu](" + server.URL + "/menu).\n", "rung: browser"},
		{"/orders --render", 1, "", "HTTP 403"},
		{"/login --profile shop", 0, "Welcome\n", "rung: browser"},
		{"/orders --profile shop", 0, "Two orders\n", "rung: browser"},
	} {
		var stdout, stderr strings.Builder
		status := Run(t.Context(), strings.Fields("fetch "+server.URL+c.args), Stdio{Out: &stdout, Err: &stderr})
		if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("fetch %s: status %d, stdout %q, stderr %q", c.args, status, &stdout, &stderr)
		}
	}
}
