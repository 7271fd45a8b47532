package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The site turns away a browser that is being debugged, as Google does, and gives any other a session cookie.
func TestASignInNeedsNoDebuggerAndLasts(t *testing.T) {
	t.Run("Enter is pressed", func(t *testing.T) { signInAndReturn(t, "fetch('/done')") })
	t.Run("the window is closed", func(t *testing.T) { signInAndReturn(t, "close()") })
}

func signInAndReturn(t *testing.T, ending string) {
	signedIn := make(chan struct{})
	finish := sync.OnceFunc(func() { close(signedIn) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch cookie, err := r.Cookie("session"); {
		case r.URL.Path == "/login":
			fmt.Fprint(w, `<script>fetch('/try?debugged=' + navigator.webdriver).then(() => `+ending+`)</script>`)
		case r.URL.RawQuery == "debugged=false":
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "ada", HttpOnly: true})
		case r.URL.Path == "/done":
			finish()
		case err == nil:
			fmt.Fprint(w, "Hello, ", cookie.Value)
		}
	}))
	defer server.Close()
	options := Options{Executable: os.Getenv("ERRAND_BROWSER"), Profile: t.TempDir(), Headless: true, Args: []string{"--ozone-platform=headless"}}
	first := New(options)
	origins, err := first.SignIn(t.Context(), server.URL+"/login", func() {}, signedIn)
	first.Close()
	if err != nil || !slices.Contains(origins, server.URL) {
		t.Fatal(origins, err)
	}
	later := New(options)
	defer later.Close()
	if page := later.NewSession(SessionOptions{}).Navigate(t.Context(), server.URL).Text(); !strings.Contains(page, "Hello, ada") {
		t.Error(page)
	}
}
