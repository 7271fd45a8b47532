package chrome

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func linuxHome(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("the folders are those of Linux")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	return home
}

func TestPackagedBrowsersAreRecognised(t *testing.T) {
	home := linuxHome(t)
	snap := write(t, home+"/snap/bin/chromium", "\x7fELF")
	if err := os.Symlink(snap, home+"/link"); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		snap:           "Snap, which",
		home + "/link": home + "/snap/chromium/common/errand",
		write(t, home+"/chromium-browser", "#!/bin/sh\nexec /snap/bin/chromium \"$@\"\n"):                                      "Snap, which",
		write(t, home+"/flatpak/exports/bin/org.chromium.Chromium", "#!/bin/sh\n"):                                             home + "/.var/app/org.chromium.Chromium/errand",
		write(t, home+"/brave", "#!/bin/sh\nexec /usr/bin/flatpak run --branch=stable --arch=x86_64 com.brave.Browser \"$@\""): home + "/.var/app/com.brave.Browser/errand",
		write(t, home+"/plain", "#!/bin/sh\nexec /usr/lib/chromium/chromium \"$@\"\n"):                                         "",
	} {
		if got := strings.Join(Cautions(path), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestASnapGetsOnlyPathsThatItCanReach(t *testing.T) {
	home := linuxHome(t)
	config := Config{Executable: write(t, home+"/snap/bin/chromium", "#!/bin/sh\n"), Profile: home + "/.errand/profiles/work"}
	start := func() (dataDir string) {
		p, err := newProcess(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		defer p.cleanUp()
		uploads, err := p.Reachable([]string{write(t, home+"/.errand/downloads/a.txt", "hello")})
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := os.ReadFile(uploads[0]); string(text) != "hello" || filepath.Base(uploads[0]) != "a.txt" {
			t.Errorf("%s holds %q", uploads[0], text)
		}
		for _, path := range []string{p.Scratch, p.dataDir, uploads[0]} {
			if !strings.HasPrefix(path, home+"/snap/chromium/common/") {
				t.Errorf("%s is out of its reach", path)
			}
		}
		return p.dataDir
	}
	first := start()
	if again := start(); again != first {
		t.Errorf("the profile moved from %s to %s", first, again)
	}
	if err := os.RemoveAll(config.Profile); err != nil {
		t.Fatal(err)
	}
	if start() == first {
		t.Error("a deleted profile came back")
	}
}

func TestTheBrowserIsKeptFromStartingItselfAgain(t *testing.T) {
	for _, flags := range [][]string{Config{}.flags("p"), Config{}.signInFlags("p")} {
		if !slices.Contains(flags, "--do-not-de-elevate") || !slices.Contains(flags, "--edge-skip-compat-layer-relaunch") {
			t.Error(flags)
		}
	}
}

// The server is a browser whose debugging was switched on at chrome://inspect: it has a socket, and no HTTP.
func TestAttachWithoutDiscovery(t *testing.T) {
	home := linuxHome(t)
	dialled := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Upgrade") == "":
			http.NotFound(w, r)
		case !strings.HasPrefix(r.URL.Path, "/devtools/browser") || r.URL.RawQuery == "declined":
			w.WriteHeader(http.StatusForbidden)
		default:
			dialled <- r.URL.Path
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				_ = conn.CloseNow()
			}
		}
	}))
	defer server.Close()
	port := server.URL[strings.LastIndex(server.URL, ":")+1:]
	for noted, want := range map[string]string{"1": "/devtools/browser", port: "/devtools/browser/id"} {
		write(t, home+"/.config/google-chrome/DevToolsActivePort", noted+"\n/devtools/browser/id")
		transport, err := Attach(t.Context(), port)
		if err != nil {
			t.Fatal(err)
		}
		_ = transport.Close()
		if got := <-dialled; got != want {
			t.Errorf("dialled %s, want %s", got, want)
		}
	}
	if _, err := Attach(t.Context(), server.URL+"?declined"); err == nil || !strings.Contains(err.Error(), "Allow") {
		t.Errorf("got %v", err)
	}
}
