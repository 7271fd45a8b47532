package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFetch(t *testing.T) {
	t.Setenv("ERRAND_HOME", t.TempDir())
	const page = `<title>Ferries</title><nav><a href=/>Home</a></nav><h1>Ferries</h1><p>See the <a href=times>timetable</a>.`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, page)
		case "/wall":
			fmt.Fprint(w, "<html><p>Verify you are human")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	fetch := func(args string) (status int, stdout, stderr string) {
		var out, err strings.Builder
		status = Run(t.Context(), strings.Fields("fetch "+strings.ReplaceAll(args, "SITE", server.URL)), Stdio{In: strings.NewReader(page), Out: &out, Err: &err})
		return status, out.String(), err.String()
	}

	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"SITE", 0, "# Ferries\n\nSee the [timetable](" + server.URL + "/times).\n", "rung: http"},
		{"- --format text", 0, "Ferries\n\nSee the timetable.\n", ""},
		{"- --whole-page --base-url https://a.org/b/", 0, "[Home](https://a.org/)\n\n# Ferries\n\nSee the [timetable](https://a.org/b/times).\n", ""},
		{"SITE/gone", 1, "", "HTTP 404"},
		{"SITE --max-bytes 10", 1, "", "the limit is 10 bytes"},
		{"SITE --only example.com", 1, "", "--only"},
		{"SITE/wall", 3, "", "check for bots"},
		{"missing.html", 2, "", "there is no file missing.html"},
		{"- --format pdf", 2, "", "markdown, text or json"},
	} {
		if status, stdout, stderr := fetch(c.args); status != c.status || stdout != c.stdout || !strings.Contains(stderr, c.stderr) {
			t.Errorf("fetch %s: status %d, stdout %q, stderr %q", c.args, status, stdout, stderr)
		}
	}

	_, stdout, _ := fetch("SITE --json")
	var doc struct {
		Title, Rung, Markdown string
		Outline, Links        []struct{ Text, Before string }
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		t.Fatal(err)
	}
	if doc.Title != "Ferries" || doc.Rung != "http" || doc.Markdown == "" || len(doc.Outline) != 1 || doc.Links[1].Before != "Ferries See the" {
		t.Errorf("got %s", stdout)
	}
}
