package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/search"
	"github.com/errand/errand/internal/tool"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func fetcher(allowed ...string) func(args string, values ...any) tool.Result {
	fetch := (&Fetcher{Reader: &read.Reader{Guard: guard.New(guard.MustParse(guard.Spec{Allow: allowed}), guard.Options{})}, Budget: 6000}).Tool()
	return func(args string, values ...any) tool.Result {
		return fetch.Run(context.Background(), fmt.Appendf(nil, args, values...))
	}
}

func TestDefinitionsAreShort(t *testing.T) {
	request := llm.Request{Tools: []llm.ToolDef{(&Fetcher{}).Tool().Spec().ToolDef, SearchTool(nil).Spec().ToolDef}}
	if tokens := request.EstimateTokens(); tokens > 120 {
		t.Errorf("%d tokens", tokens)
	}
}

func TestShortPageComesWholeAndFresh(t *testing.T) {
	var visits atomic.Int32
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<html><title>Shop</title><main><p>Only <b>%d</b> left: <a href="/buy">buy [now]</a></p></main>`, visits.Add(1))
	})
	fetch := fetcher(site)
	for n := 1; n <= 2; n++ {
		result := fetch(`{"url":%q,"query":"stock"}`, site)
		if want := fmt.Sprintf("Shop\nOnly %d left: buy [now]\n%s/buy", n, site); len(result.Seen) != 1 || result.Seen[0].Text != want {
			t.Errorf("seen = %+v, want %q", result.Seen, want)
		}
		if !strings.Contains(result.Text, "]("+site+"/buy)") || !strings.Contains(result.Text, "(http)") {
			t.Errorf("text = %q", result.Text)
		}
	}
}

func TestLongPageComesInPartsOrPassages(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><article>")
		for i := range 40 {
			fmt.Fprintf(w, "<h2>Room %d</h2><p>The <em>code</em> of door%d is k%d. %s</p>", i, i, i, strings.Repeat("It has a fine view. ", 30))
		}
	})
	fetch := fetcher(site)
	best := fetch(`{"url":%q,"query":"code of door33"}`, site)
	if !strings.Contains(best.Seen[0].Text, "The code of door33 is k33.") || strings.Count(best.Seen[0].Text, "The code") > 5 || !strings.Contains(best.Text, "\n[more: these are the best") {
		t.Errorf("result = %+v", best)
	}
	all := ""
	for part := 1; !strings.Contains(all, "[this was the last"); part++ {
		result := fetch(`{"url":%q,"part":%d}`, site, part)
		if all += result.Text; result.IsError() || len(result.Text) > 6000+maxOutline {
			t.Fatalf("part %d: %d bytes, %.100s", part, len(result.Text), result.Text)
		}
	}
	if strings.Count(all, "of door") != 40 || !strings.Contains(all, `part 2: "Room`) {
		t.Errorf("the parts hold %d of 40 rooms", strings.Count(all, "of door"))
	}
	if result := fetch(`{"url":%q,"part":99}`, site); !result.IsError() {
		t.Errorf("result = %+v", result)
	}
}

func TestOnlyWhatThePersonNamedIsPrivateAndReachable(t *testing.T) {
	private := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server that nobody named was reached") })
	named := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/on" {
			http.Redirect(w, r, private, http.StatusFound)
			return
		}
		http.Error(w, "<p>A long and friendly error page.</p>", http.StatusNotFound)
	})
	file := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(file, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	fetch := fetcher(named)
	for _, source := range []string{private, strings.Replace(private, "127.0.0.1", "localhost", 1), named + "/on", file, "file://" + filepath.ToSlash(file)} {
		if result := fetch(`{"url":%q}`, source); result.Outcome != tool.Blocked || result.Seen != nil {
			t.Errorf("%s gave %+v", source, result)
		}
	}
	if result := fetch(`{"url":%q}`, named); result.Outcome != tool.Failed || result.Seen != nil || !strings.Contains(result.Text, "404") {
		t.Errorf("a 404 gave %+v", result)
	}
}

type hits []search.Hit

func (h hits) Search(context.Context, string, int) ([]search.Hit, error) { return h, nil }

func TestSearchShowsOnlyTheHits(t *testing.T) {
	result := SearchTool(hits{{Title: "Tides", URL: "https://a.example/", Snippet: "High at six"}}).Run(t.Context(), json.RawMessage(`{"query":"my words"}`))
	if result.Text != "1. Tides\nhttps://a.example/\nHigh at six" || !slices.Equal(result.Seen, []tool.SeenText{{URL: "https://a.example/", Text: "Tides\nHigh at six"}}) {
		t.Errorf("result = %+v", result)
	}
}
