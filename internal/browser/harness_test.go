package browser

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser/relay/relaytest"
)

// shared is the real browser that most tests have a session in.
var shared *Browser

// overExtension has those sessions go through the extension, in the browser of sharedPerson.
var (
	overExtension = os.Getenv("ERRAND_TEST_TRANSPORT") == "extension"
	sharedPerson  *relaytest.Browser
)

func TestMain(m *testing.M) {
	relaytest.BeHost()
	shared = New(Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")})
	if overExtension {
		person, err := relaytest.Launch(context.Background(), relaytest.Options{})
		if err != nil {
			log.Fatal(err)
		}
		shared, sharedPerson = New(Options{Extension: person.Dial}), person
	}
	status := m.Run()
	if shared.Close(); overExtension {
		sharedPerson.Close()
	}
	os.Exit(status)
}

// prelude gives every page say(text), which shows a line, and $(id). {{other}} is the same server as another site.
const prelude = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
const $ = (id) => document.getElementById(id);
const say = (text) => { ($('out') ?? document.body.appendChild(Object.assign(document.createElement('p'), {id: 'out'}))).textContent = text; };
</script>`

// pages maps a path to HTML or to a handler. /gate answers once the test calls release, and /slow after 400 ms.
type pages map[string]any

type site struct {
	*testing.T
	*Session
	url, other string
	release    func()
	last       *Result

	mu   sync.Mutex
	hits []string
}

func serve(t *testing.T, served pages) *site {
	t.Helper()
	s := &site{T: t}
	gate := make(chan struct{})
	s.release = sync.OnceFunc(func() { close(gate) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.hits = append(s.hits, strings.TrimSpace(r.Method+" "+r.URL.RequestURI()+" "+string(body)))
		s.mu.Unlock()
		w.Header().Set("Cache-Control", "no-store")
		switch page := served[r.URL.Path].(type) {
		case string:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, prelude, strings.NewReplacer("{{other}}", s.other, "{{site}}", s.url).Replace(page))
		case func(http.ResponseWriter, *http.Request):
			page(w, r)
		default:
			switch r.URL.Path {
			case "/gate":
				<-gate
			case "/slow":
				time.Sleep(400 * time.Millisecond) // the server is slow, the test is not waiting
				fmt.Fprint(w, "answer to ", r.URL.RawQuery)
			default:
				http.Error(w, "no such page", http.StatusNotFound)
			}
		}
	}))
	s.url, s.other = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	t.Cleanup(func() {
		s.release()
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

func (s *site) in(b *Browser, options SessionOptions) *site {
	options.Downloads = s.TempDir()
	if b.options.Extension != nil {
		if options.Isolated { // there is one set of cookies, but what errand remembers can be apart
			b = ownBrowser(s.T)
		}
		options.Isolated, options.Width, options.Height = false, cmp.Or(options.Width, defaultWidth), cmp.Or(options.Height, defaultHeight)
	}
	s.Session = b.NewSession(options)
	s.Cleanup(s.Close)
	return s
}

// visit opens the first page of a site in the shared browser.
func visit(t *testing.T, served pages) *site {
	t.Helper()
	s := serve(t, served).in(shared, SessionOptions{})
	s.open("/")
	return s
}

func (s *site) open(path string) {
	s.Helper()
	s.want(s.Navigate(s.Context(), s.url+path), "navigated")
}

// want checks that a result begins with the first part, has the others, and lacks those that begin with "!".
func (s *site) want(r *Result, first string, parts ...string) {
	s.Helper()
	s.last = r
	text := r.Text()
	if !strings.HasPrefix(text, first) {
		s.Fatalf("want a result that begins %q, got:\n%s", first, text)
	}
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			s.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (s *site) shows(parts ...string) {
	s.Helper()
	s.want(s.Snapshot(s.Context(), View{Full: true}), "[page]", parts...)
}

func (s *site) click(target, outcome string, parts ...string) {
	s.Helper()
	s.want(s.Click(s.Context(), target, Click{}), outcome, parts...)
}

func (s *site) fill(target, text, outcome string, parts ...string) {
	s.Helper()
	s.want(s.Type(s.Context(), target, text, Typing{}), outcome, parts...)
}

func (s *site) wait(text string) {
	s.Helper()
	if r := s.Wait(s.Context(), Wait{Text: text, Time: time.Minute}); r.Err != nil {
		s.Fatal(r.Text())
	}
}

// ref finds the first ref in the last result whose line matches, after the given text.
func (s *site) ref(line string, after ...string) string {
	s.Helper()
	text := s.last.Text()
	for _, mark := range after {
		_, text, _ = strings.Cut(text, mark)
	}
	found := regexp.MustCompile(`\[(e\d{6})\] ` + regexp.QuoteMeta(line)).FindStringSubmatch(text)
	if found == nil {
		s.Fatalf("no %s in:\n%s", line, s.last.Text())
	}
	return found[1]
}

// got checks how often the server has had a request, written as "POST /path body".
func (s *site) got(request string, times int) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for _, hit := range s.hits {
		if hit == request {
			count++
		}
	}
	if count != times {
		s.Fatalf("the server had %q %d times, want %d; it had %q", request, count, times, s.hits)
	}
}

// quietly runs script in the page behind the session's back, as the page's own timer would between two calls.
func (s *site) quietly(script string) {
	s.Helper()
	if err := s.current.root.call(s.Context(), "Runtime.evaluate", map[string]any{"expression": script, "awaitPromise": true}, nil); err != nil {
		s.Fatal(err)
	}
}

var refPattern = regexp.MustCompile(`\[e\d{6}\]`)

// outline is the whole snapshot with every ref written [e].
func (s *site) outline() string {
	s.shows()
	return refPattern.ReplaceAllString(s.last.Body, "[e]")
}
