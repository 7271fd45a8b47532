package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestSignInPageIsNoSuccess(t *testing.T) {
	const form = `<form><label>Konto <input name=u></label><label>Kennwort <input type=PASSWORD></label><button>Weiter</button></form>`
	prose := func(sentences int) string {
		return "<p>" + strings.Repeat("The harbour office is open on every weekday morning. ", sentences) + "</p>"
	}
	pages := map[string]string{
		"/door":      prose(12) + form,
		"/in-place":  "<h1>Anmelden</h1>" + form,
		"/name-only": `<h1>Who are you?</h1><form><input type=email autocomplete="username webauthn"><button>Next</button></form>`,
		"/in-header": "<header>" + form + "</header><main>" + prose(1) + "</main>",
		"/article":   "<main>" + prose(12) + form + "</main>",
	}
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound) //nolint:gosec // the test's own site
			return
		}
		fmt.Fprint(w, "<!doctype html><html><title>Harbour</title>"+pages[r.URL.Path])
	})
	for path, refused := range map[string]bool{
		"/orders?to=/door": true, "/orders?to=/name-only": true, "/in-place": true,
		"/orders?to=/in-header": false, "/article": false, "/article/?to=/article": false,
	} {
		result := fetcher(site)(`{"url":%q}`, site+path)
		if result.IsError() != refused || refused && (len(result.Seen) > 0 || !strings.Contains(result.Text, "may open in their browser")) {
			t.Errorf("%s gave %q", path, result.Text)
		}
	}
}
