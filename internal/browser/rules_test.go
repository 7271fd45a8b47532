package browser

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestOpenIsAskedOnlyAboutTheCallersAddresses(t *testing.T) {
	var asked []string
	s := serve(t, pages{
		"/":       `<a href="/bounce">Onward</a>`,
		"/bounce": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/end", http.StatusFound) },
		"/end":    `<p>The end</p>`,
	})
	s.in(shared, SessionOptions{Rules: Rules{Open: func(_ context.Context, url string) error {
		asked = append(asked, strings.TrimPrefix(url, s.url))
		if strings.Contains(url, "private") {
			return errors.New("not with that text")
		}
		return nil
	}}}).open("/")
	s.Click(t.Context(), "Onward", Click{})
	refused := s.NewTab(t.Context(), s.url+"/end?private")
	if refused.Outcome != Blocked || !slices.Equal(asked, []string{"/", "/end?private"}) {
		t.Errorf("asked about %q, and then: %s", asked, refused.Text())
	}
}

func TestSignedIn(t *testing.T) {
	served := pages{
		"/public": `<p>Hello</p>`,
		"/cookie": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", "session=1; HttpOnly")
			http.Redirect(w, r, "/public", http.StatusFound)
		},
		"/stored": `<p>Hello</p><script>localStorage.token = 1</script>`,
		"/bearer": `<p>Hello</p><script>fetch('/public', {headers: {Authorization: 'Bearer 1'}})</script>`,
	}
	for path := range served {
		s := serve(t, served).in(shared, SessionOptions{Isolated: true})
		if r := s.Navigate(t.Context(), s.url+path); r.Page == nil || r.Page.SignedIn != (path != "/public") {
			t.Errorf("%s: %+v", path, r.Page)
		}
	}
}
