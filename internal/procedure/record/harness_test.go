package record_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/record"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

var shared *browser.Browser

func TestMain(m *testing.M) {
	shared = browser.New(browser.Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")})
	status := m.Run()
	shared.Close()
	os.Exit(status)
}

// site serves pages by path, and answers any POST with the page /posted. send(x) in a page posts x and shows "Sent".
type site struct {
	*testing.T
	url string
	// notes are those of the latest recording.
	notes string
	// criteria are the judge's, for the next recording.
	criteria []job.Criterion

	mu    sync.Mutex
	pages map[string]string
	posts []string
}

const prelude = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
const send = (what) => fetch('/act', {method: 'POST', body: what}).then(() => document.body.insertAdjacentHTML('beforeend', '<p role=status>Sent</p>'));
</script>`

func serve(t *testing.T, pages map[string]string) *site {
	s := &site{T: t, pages: pages}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		page, found := s.pages[r.URL.Path]
		if r.Method == http.MethodPost {
			s.posts = append(s.posts, r.URL.Path+" "+string(body))
			page, found = s.pages["/posted"], true
		}
		w.Header().Set("Cache-Control", "no-store")
		if w.Header().Set("Content-Type", "text/html"); !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, prelude, page)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// change replaces text in a page, in pairs.
func (s *site) change(path string, pairs ...string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(s.pages[path], pair[0]) {
			s.Fatalf("%s has no %s", path, pair[0])
		}
		s.pages[path] = strings.ReplaceAll(s.pages[path], pair[0], pair[1])
	}
}

// sent gives the posts since it was last called.
func (s *site) sent() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	posts := strings.Join(s.posts, "; ")
	s.posts = nil
	return posts
}

// gated has a session's writes held at a gate that has no rules of its own, as those of every job are.
func gated() browser.Rules {
	return browser.Rules{Write: guard.New(guard.MustParse(guard.Spec{}), guard.Options{}).Write}
}

// record makes calls such as `click {"target":"Save"}`, and gives the procedure as it is after a save and a load.
func (s *site) record(task, answer string, evidence []string, calls ...string) *procedure.Procedure {
	s.Helper()
	session := shared.NewSession(browser.SessionOptions{Isolated: true, Rules: gated()})
	defer session.Close()
	recorder := &record.Recorder{StartURL: s.url + "/"}
	tools := recorder.Watch(browsing.ForServer(browsing.Config{Session: session, StartURL: recorder.StartURL, CanSignIn: true}, true))
	for _, call := range append([]string{"snapshot {}"}, calls...) {
		name, args, _ := strings.Cut(strings.TrimPrefix(call, "!"), " ")
		at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Spec().Name == "browser_"+name })
		if result := tools[at].Run(s.Context(), json.RawMessage(args)); result.IsError() != strings.HasPrefix(call, "!") {
			s.Fatalf("%s: %s", call, result.Text)
		}
	}
	result := &job.Result{Status: job.Done, Answer: answer}
	result.Criteria = s.criteria
	for _, quote := range evidence {
		result.Evidence = append(result.Evidence, job.Evidence{Quote: quote})
	}
	p, notes, err := recorder.Procedure("test", task, result)
	s.notes = strings.Join(notes, "\n")
	if err != nil {
		s.Fatal(err)
	}
	s.sent()
	return s.parse(string(p.Marshal()))
}

func (s *site) parse(text string) *procedure.Procedure {
	s.Helper()
	p, err := procedure.Parse("test.yaml", []byte(text))
	if err != nil {
		s.Fatalf("%v in:\n%s", err, text)
	}
	return p
}

func (s *site) replay(p *procedure.Procedure, options procedure.Options, pairs ...string) *procedure.Result {
	s.Helper()
	given := map[string]string{"site": s.url}
	for pair := range slices.Chunk(pairs, 2) {
		given[pair[0]] = pair[1]
	}
	values, err := p.Bind(given, func(string) string { return "" })
	if err != nil {
		s.Fatalf("%v in:\n%s", err, p.Source)
	}
	session := shared.NewSession(browser.SessionOptions{Rules: gated()})
	defer session.Close()
	options.Values, options.Patience = values, 200*time.Millisecond
	return procedure.Replay(s.Context(), session, p, options)
}

// answers replays, and wants it done with this answer.
func (s *site) answers(p *procedure.Procedure, answer string, pairs ...string) {
	s.Helper()
	if result := s.replay(p, procedure.Options{}, pairs...); result.Status != job.Done || result.Answer != answer {
		s.Fatalf("want done with %q, got %s with %q: %s\n%s", answer, result.Status, result.Answer, result.Reason, p.Source)
	}
}

// stops replays, and wants an end that is not done, for a reason that has these words.
func (s *site) stops(p *procedure.Procedure, reason string, pairs ...string) {
	s.Helper()
	if result := s.replay(p, procedure.Options{}, pairs...); result.Status == job.Done || !strings.Contains(result.Reason, reason) {
		s.Fatalf("want a stop with %q, got %s with %q: %s\n%s", reason, result.Status, result.Answer, result.Reason, p.Source)
	}
}

func (s *site) wantSent(posts string) {
	s.Helper()
	if got := s.sent(); got != posts {
		s.Fatalf("the server got %q, want %q", got, posts)
	}
}

func click(target string) string { return fmt.Sprintf(`click {"target":%q}`, target) }

func fill(target, text string) string {
	return fmt.Sprintf(`type {"target":%q,"text":%q}`, target, text)
}
