package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/errand/errand/internal/browser/chrome"
)

func launch(t *testing.T, options Options) *Browser {
	notOverExtension(t, "it is about a browser that errand launches")
	options.Headless, options.Executable = true, os.Getenv("ERRAND_BROWSER")
	b := New(options)
	t.Cleanup(b.Close)
	return b
}

const alive = `<button onclick="say('alive')">Ping</button>`

func TestABusyLoopIsStopped(t *testing.T) {
	t.Parallel()
	s := serve(t, pages{"/": alive + `<button onclick="for (;;);">Hang</button>`}).in(launch(t, Options{}), SessionOptions{})
	s.open("/")
	s.click("Hang", "failed", "was stopped")
	s.click("Ping", "changed", "alive")
}

func TestAFrozenFrameOrTabHoldsNothingElseUp(t *testing.T) {
	t.Parallel()
	s := serve(t, pages{"/": alive + `<iframe src="{{other}}/ad"></iframe>`, "/ad": `<p>Advert</p><script>onmessage = () => { for (;;); }</script>`}).in(launch(t, Options{}), SessionOptions{})
	s.open("/")
	s.wait("Advert")
	s.quietly(`frames[0].postMessage(0, '*')`)
	s.click("Ping", "changed", "alive")
	s.current.root.send("Runtime.evaluate", map[string]any{"expression": "for (;;);"})
	s.want(s.Tabs(t.Context()), "0: "+s.url)
	s.want(s.Navigate(t.Context(), s.url+"/none"), "navigated", "no such page")
}

func TestACrashedTabAndAKilledBrowserComeBack(t *testing.T) {
	b := launch(t, Options{})
	s := serve(t, pages{"/": alive}).in(b, SessionOptions{})
	s.open("/")
	crashed := s.current
	crashed.root.send("Page.crash", nil)
	if _, err := crashed.until(t.Context(), time.Minute, func() bool { return false }); !errors.Is(err, errCrashed) {
		t.Fatal(err)
	}
	s.click("Ping", "failed", "crashed", "[tab] now on 0: about:blank")
	s.open("/")

	process, err := os.FindProcess(b.PID())
	if err != nil || process.Kill() != nil {
		t.Fatal("can't kill the browser", err)
	}
	<-s.instance.conn.Done()
	s.click("Ping", "failed", "the browser ended", "the page was "+s.url)
	s.open("/")
	s.click("Ping", "changed", "alive")
}

func TestCancellingEndsACallAndKeepsTheSession(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := visit(t, pages{"/": alive + `<button onclick="fetch('/cancel')">Slow</button>`, "/cancel": func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}})
	s.want(s.Click(ctx, "Slow", Click{}), "failed: cancelled")
	s.click("Ping", "changed", "alive")
}

func TestNothingOutlivesTheBrowser(t *testing.T) {
	s := serve(t, pages{"/": alive})
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	b := launch(t, Options{})
	s.in(b, SessionOptions{}).open("/")
	scratch := b.instance.process.Scratch
	b.Close()
	if _, err := os.Stat(scratch); !errors.Is(err, os.ErrNotExist) || b.PID() != 0 {
		t.Errorf("%s is left: %v", scratch, err)
	}
	s.want(s.Navigate(t.Context(), s.url), "failed", "has been closed")
}

func TestAProfileLastsAndHasOneOwner(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "work")
	s := serve(t, pages{"/": `<body><script>say('cookie: ' + document.cookie); document.cookie = 'seen=yes; max-age=999'</script>`})
	first := launch(t, Options{Profile: profile, Owner: "errand mcp"})
	s.in(first, SessionOptions{}).open("/")

	second := launch(t, Options{Profile: profile})
	err := second.Start(t.Context())
	if _, busy := errors.AsType[*chrome.BusyError](err); !busy || !strings.Contains(err.Error(), fmt.Sprintf("`errand mcp` (process %d)", os.Getpid())) {
		t.Fatalf("a second owner got %v", err)
	}
	first.Close()
	s.in(second, SessionOptions{}).open("/")
	s.shows("cookie: seen=yes")
}

func TestSessionsSeeOnlyTheirOwn(t *testing.T) {
	notOverExtension(t, "the person's browser has one set of cookies")
	var all sync.WaitGroup
	for n := range 4 {
		s := serve(t, pages{"/": `<body><script>say('had ' + document.cookie + '.'); document.cookie = 'by=' + location.search</script>`}).in(shared, SessionOptions{Isolated: true})
		all.Go(func() {
			for round := range 2 {
				address := fmt.Sprintf("%s/?%d-%d", s.url, n, round)
				if text := s.Navigate(t.Context(), address).Text() + "\n" + s.Tabs(t.Context()).Body; !strings.HasSuffix(text, "had .\n0: "+address+" (current)") {
					t.Errorf("session %d saw\n%s", n, text)
				}
				s.Close()
			}
		})
	}
	all.Wait()
}

func TestAttachingLeavesTheBrowsersOwnTabsAlone(t *testing.T) {
	profile := t.TempDir()
	host := launch(t, Options{Profile: profile, Args: []string{"--remote-debugging-port=0"}})
	own := serve(t, pages{"/": alive}).in(host, SessionOptions{Isolated: true})
	own.open("/")
	active, err := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
	if err != nil {
		t.Fatal(err)
	}
	port, _, _ := strings.Cut(string(active), "\n")
	guest := New(Options{CDP: "http://127.0.0.1:" + port})
	s := serve(t, pages{"/": alive}).in(guest, SessionOptions{})
	s.open("/")
	s.click("Ping", "changed", "alive")
	s.want(s.Tabs(t.Context()), "0: "+s.url, "!\n1:")
	s.Close()
	guest.Close()
	own.click("Ping", "changed", "alive")
}

func TestStartErrorsNameTheFix(t *testing.T) {
	// The near end of a connection of our own is a port on which nothing listens.
	site := serve(t, nil)
	conn, err := net.Dial("tcp", strings.TrimPrefix(site.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for want, options := range map[string]Options{
		"correct ERRAND_BROWSER":     {Executable: filepath.Join(t.TempDir(), "none")},
		"ended as it started":        {Executable: "true"},
		"--remote-debugging-port":    {CDP: conn.LocalAddr().String()},
		"what answers is no browser": {CDP: site.url},
	} {
		r := New(options).NewSession(SessionOptions{}).Navigate(t.Context(), site.url)
		if _, ok := errors.AsType[*StartError](r.Err); !ok || !strings.Contains(r.Text(), want) || strings.Contains(r.Text(), "\n") {
			t.Errorf("want %q, got %s", want, r.Text())
		}
	}
	site.in(shared, SessionOptions{})
	site.want(site.Navigate(t.Context(), "http://"+conn.LocalAddr().String()), "failed", "the connection was refused", "!chrome-error")
}
