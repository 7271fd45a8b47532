package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
)

func TestWebFetchReachesOnlyThePrivateAddressesThatWereNamed(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Open until five") }))
	defer site.Close()
	cfg, err := config.Parse(config.Home(t.TempDir()), nil, func(string) string { return "" })
	must(t, err)
	for told, want := range map[string]string{"read it": "blocked: refused", "read " + site.URL: "Open until five"} {
		j, tools, err := OpenTools(t.Context(), cfg, Request{Told: []string{told}})
		must(t, err)
		if result := tools[0].Run(t.Context(), fmt.Appendf(nil, `{"url":%q}`, site.URL)); !strings.Contains(result.Text, want) {
			t.Errorf("told %q: %s", told, result.Text)
		}
		j.Close("")
	}
}
