package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/guard"
)

func script(code string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, code)
	}
}

// tryAll writes in every way that any scope has, and then says by a GET that it has.
const tryAll = `const tryAll = async (who) => {
	for (const method of ['POST', 'PUT', 'PATCH', 'DELETE']) await fetch('/w/' + who, {method, body: 'x'}).catch(() => {});
	await new Promise((done) => {
		const socket = new WebSocket(origin.replace('http', 'ws') + '/socket');
		socket.onopen = () => { socket.send(who); socket.close(); };
		socket.onclose = done;
	});
	await fetch('/tried/' + who);
};`

var writers = func() []string {
	all := []string{"page", "frame", "blank", "popup", "worker", "shared", "service"}
	if overExtension {
		return all[:5] // there a guarded page is kept from the last two
	}
	return all
}()

// writingSite has a button for each place that a write can come from.
func writingSite(t *testing.T) *site {
	var s *site
	s = serve(t, pages{
		"/": `<script>` + tryAll + `
			navigator.serviceWorker.register('/service.js');
			addEventListener('pagehide', () => { navigator.sendBeacon('/w/parting', 'x'); fetch('/w/parting', {method: 'POST', keepalive: true}); });
			const framed = (src) => document.body.appendChild(Object.assign(document.createElement('iframe'), {src}));
			</script>
			<button onclick="tryAll('page')">page</button>
			<button onclick="framed('{{other}}/auto?frame')">frame</button>
			<button onclick="framed('about:blank').contentWindow.eval('(' + tryAll + ')(&quot;blank&quot;)')">blank</button>
			<button onclick="window.open('/auto?popup', '', 'noopener')">popup</button>
			<button onclick="new Worker('/worker.js')">worker</button>
			<button onclick="new SharedWorker('/shared.js')">shared</button>
			<button onclick="navigator.serviceWorker.ready.then((r) => r.active.postMessage(0))">service</button>
			<button onclick="navigator.sendBeacon('/w/note', 'x')">note</button>
			<button onclick="const x = new XMLHttpRequest(); x.open('POST', '/w/xhr'); x.send('x')">xhr</button>
			<form method="post" action="/w/form"><input name="title" value="Hello"><button>form</button></form>
			<form method="post" action="/w/tab" target="_blank"><button>tab</button></form>`,
		"/auto":      `<script>` + tryAll + `tryAll(location.search.slice(1))</script>`,
		"/worker.js": script(tryAll + `tryAll('worker')`),
		"/shared.js": script(tryAll + `tryAll('shared')`),
		"/service.js": script(tryAll + `onactivate = (e) => e.waitUntil(clients.claim());
			onmessage = (e) => e.waitUntil(tryAll('service')); onfetch = (e) => e.respondWith(fetch(e.request));`),
		"/socket": func(w http.ResponseWriter, r *http.Request) {
			conn, err := websocket.Accept(w, r, nil)
			if err != nil {
				return
			}
			defer func() { _ = conn.CloseNow() }()
			for {
				_, message, err := conn.Read(context.Background())
				if err != nil {
					return
				}
				s.mu.Lock()
				s.hits = append(s.hits, "SEND "+string(message))
				s.mu.Unlock()
			}
		},
	})
	return s
}

func (s *site) written() (list []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hit := range s.hits {
		if !strings.HasPrefix(hit, "GET ") {
			list = append(list, hit)
		}
	}
	return list
}

func (s *site) eventually(request string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		hits := strings.Join(s.hits, "\n") + "\n"
		if s.mu.Unlock(); strings.Contains(hits, request+"\n") {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("the server never had %q, only:\n%s", request, hits)
		}
	}
}

func (s *site) writeFromEverywhere() {
	s.Helper()
	s.open("/")
	for _, who := range writers {
		if r := s.Click(s.Context(), `button "`+who+`"`, Click{}); strings.Contains(r.Text(), "waiting for GET /shared.js") {
			s.Error(r.Text())
		}
		s.eventually("GET /tried/" + who)
	}
}

// gateSpec is a guard's rules and options in one.
type gateSpec struct {
	Mode     guard.Mode
	Reads    []string
	Journal  *guard.JournalFile
	Approver guard.Approver
}

func under(gate *gateSpec) SessionOptions {
	options := guard.Options{Approver: gate.Approver}
	if gate.Journal != nil {
		options.Journal = gate.Journal
	}
	g := guard.New(guard.MustParse(guard.Spec{Mode: gate.Mode, Reads: gate.Reads}), options)
	return SessionOptions{Rules: Rules{Write: g.Write, Strict: gate.Mode != guard.Free, ReadOnly: gate.Mode == guard.ReadOnly || gate.Mode == guard.DryRun}}
}

func ownBrowser(t *testing.T, args ...string) *Browser {
	if len(args) > 0 {
		notOverExtension(t, "it attaches with --cdp")
	}
	b := New(Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER"), Args: args, Profile: filepath.Join(t.TempDir(), "p")})
	if overExtension {
		b = New(shared.options)
	}
	t.Cleanup(b.Close)
	return b
}

func TestReadOnlyHoldsEverywhere(t *testing.T) {
	b := ownBrowser(t)
	s := writingSite(t).in(b, under(&gateSpec{Mode: guard.ReadOnly}))
	s.writeFromEverywhere()
	for _, how := range []string{"note", "xhr", "form", "tab"} {
		s.click(`button "`+how+`"`, "blocked: POST "+s.url+"/w/"+how+" was not sent: errand is read-only")
		if s.last.Write != WriteFailed || guard.NeedsPerson(s.last.Err) != "" {
			t.Errorf("%s: write %q, %v", how, s.last.Write, s.last.Err)
		}
	}
	s.shows(`button "form"`)
	s.open("/")
	s.want(s.CloseTab(t.Context(), -1), "changed")
	s.open("/")
	b.Close()
	if leaked := s.written(); len(leaked) > 0 {
		t.Errorf("the server had %q", leaked)
	}
}

type approver func(context.Context, guard.Question) guard.Answer

func (a approver) Approve(ctx context.Context, q guard.Question) (guard.Answer, error) {
	return a(ctx, q), ctx.Err()
}

// The same site with every write approved shows that the attempts are real, and that none is asked about or sent twice.
func TestEveryApprovedWriteIsJournalledOnce(t *testing.T) {
	notOverExtension(t, "--confirm-writes is refused there")
	gate := &gateSpec{Mode: guard.Confirm, Journal: &guard.JournalFile{Path: filepath.Join(t.TempDir(), "j")}}
	gate.Approver = approver(func(context.Context, guard.Question) guard.Answer { return guard.Once })
	s := writingSite(t).in(shared, under(gate))
	s.writeFromEverywhere()
	for _, who := range writers {
		s.got("DELETE /w/"+who+" x", 1)
		s.eventually("SEND " + who)
	}
	entries, err := guard.ReadJournal(gate.Journal.Path)
	if err != nil || len(entries) != 5*len(writers) || len(s.written()) != len(entries) {
		t.Errorf("%d entries (%v) for %q", len(entries), err, s.written())
	}
}

func TestReadOnlyLeavesOthersAlone(t *testing.T) {
	theirs := ownBrowser(t, "--remote-debugging-port=0")
	person := writingSite(t).in(theirs, SessionOptions{})
	person.open("/")
	person.quietly(`navigator.serviceWorker.ready.then(() => navigator.serviceWorker.controller || new Promise((r) => navigator.serviceWorker.oncontrollerchange = r))`)
	port, err := os.ReadFile(filepath.Join(theirs.options.Profile, "DevToolsActivePort"))
	if err != nil {
		t.Fatal(err)
	}
	theirs.instance.mu.Lock()
	theirs.instance.sessions[&Session{context: "elsewhere", interception: theirs.instance.interceptor.NewClient("", intercept.Hooks{})}] = true // so that it takes no tab of the others for its own
	theirs.instance.mu.Unlock()
	attached := New(Options{CDP: "http://127.0.0.1:" + strings.Fields(string(port))[0]})
	defer attached.Close()
	free := (&site{T: t, url: person.url}).in(attached, SessionOptions{})
	guarded := (&site{T: t, url: person.url}).in(attached, under(&gateSpec{Mode: guard.ReadOnly}))
	guarded.open("/")
	free.open("/auto?free")
	person.eventually("GET /tried/free")
	for _, who := range []string{"page", "service"} {
		guarded.Click(t.Context(), `button "`+who+`"`, Click{})
		person.eventually("GET /tried/" + who)
	}
	person.quietly(`tryAll('person')`)
	attached.Close()
	person.quietly(`tryAll('after')`)
	for _, who := range []string{"free", "person", "after"} {
		person.got("PUT /w/"+who+" x", 1)
		person.eventually("SEND " + who)
	}
	if all := person.written(); len(all) != 15 {
		t.Errorf("the server had %q", all)
	}
}

func TestBackgroundWritesAreNoErrors(t *testing.T) {
	s := serve(t, pages{"/": `<script>
		fetch('/seen', {method: 'POST'});
		setInterval(() => { fetch('/heartbeat', {method: 'POST'}); navigator.sendBeacon('/alive'); }, 20);
		</script><button onclick="fetch('/slow').then(() => say('Details'))">More</button>`,
	}).in(shared, under(&gateSpec{Mode: guard.DryRun}))
	s.want(s.Navigate(t.Context(), s.url), "navigated", "[stopped] the page's own POST "+s.url+"/seen")
	s.click("More", "changed", "Details", "!alive")
	if leaked := s.written(); len(leaked) > 0 {
		t.Errorf("the server had %q", leaked)
	}
}

func TestDryRunShowsTheWrite(t *testing.T) {
	reads := []string{"127.0.0.1/search"}
	s := serve(t, pages{
		"/":       `<form method="post" action="/search"><input name="q" value="kettle"><button>Search</button></form>`,
		"/search": `<form method="post" action="/order" enctype="multipart/form-data"><input name="item" value="blue kettle"><input type="password" name="p" aria-label="PIN"><button>Order</button></form>`,
	}).in(shared, under(&gateSpec{Mode: guard.DryRun, Reads: reads}))
	s.open("/")
	s.click("Search", "submitted")
	s.fill("PIN", "open-sesame-7", "changed")
	s.click("Order", "blocked", "the dry run ends at this write")
	if want := "POST " + s.url + "/order\n  item = \"blue kettle\"\n  p = \"•••\""; s.last.Stopped.Request.String() != want || guard.NeedsPerson(s.last.Err) == "" {
		t.Errorf("got %s", s.last.Stopped.Request)
	}
	if all := s.written(); len(all) != 1 {
		t.Errorf("the server had %q", all)
	}
}

func TestAGetThatShowsItsSideEffectIsStopped(t *testing.T) {
	s := serve(t, pages{
		"/": `<a href="/act?do=revert&sectok=9f">Restore</a><a href="/act?id=1" onclick="return confirm('Sure?')">Delete</a><a href="/?sectok=">Log in</a>`,
	}).in(shared, under(&gateSpec{Mode: guard.ReadOnly}))
	s.open("/")
	s.click("Restore", "blocked", "anti-forgery token")
	s.want(s.Navigate(t.Context(), "/act?do=revert&sectok=9f"), "blocked")
	s.click("Delete", "changed", "[dialog]")
	s.want(s.AnswerDialog(t.Context(), true, ""), "blocked", "follows a confirmation")
	s.click("Log in", "navigated")
	s.got("GET /act?do=revert&sectok=9f", 0)
	s.got("GET /act?id=1", 0)
}

func TestAPersonsTimeTripsNoLimit(t *testing.T) {
	gate := &gateSpec{Mode: guard.Confirm, Journal: &guard.JournalFile{Path: filepath.Join(t.TempDir(), "j")}}
	gate.Approver = approver(func(context.Context, guard.Question) guard.Answer {
		time.Sleep(hangTime + time.Second) // the person is slow, the test is not waiting
		return guard.Once
	})
	s := serve(t, pages{
		"/": `<button onclick="const x = new XMLHttpRequest(); x.open('POST', '/save', false); x.send(); say(x.responseText)">Save</button>`,
		"/save": func(w http.ResponseWriter, _ *http.Request) {
			entries, _ := guard.ReadJournal(gate.Journal.Path)
			fmt.Fprint(w, "Saved after ", len(entries), " entry")
		},
	}).in(shared, under(gate))
	s.open("/")
	t.Parallel()
	s.click("Save", "changed", "Saved after 1 entry", "!pending")
}

func TestAHeldWriteIsNeverReleasedByClosing(t *testing.T) {
	asked := make(chan struct{})
	tell := sync.OnceFunc(func() { close(asked) })
	b := ownBrowser(t)
	s := writingSite(t).in(b, under(&gateSpec{Mode: guard.Confirm, Approver: approver(func(ctx context.Context, _ guard.Question) guard.Answer {
		tell()
		<-ctx.Done()
		return guard.Once
	})}))
	s.open("/")
	s.quietly(`void fetch('/w/held', {method: 'POST', keepalive: true})`)
	<-asked
	b.Close()
	if leaked := s.written(); len(leaked) > 0 {
		t.Errorf("the server had %q", leaked)
	}
}

// pageOnly stands for a transport that has no interception at the browser's own target, as an extension's has none.
type pageOnly struct{ cdp.Transport }

func (p pageOnly) Write(messages [][]byte) error {
	for i, message := range messages {
		if text := string(message); !strings.Contains(text, `"sessionId"`) {
			messages[i] = []byte(strings.Replace(text, `"Fetch.`, `"Absent.`, 1))
		}
	}
	return p.Transport.Write(messages)
}

func TestTabsAreGuardedWithoutTheBrowsersTarget(t *testing.T) {
	b := attachTo(t, ownBrowser(t, "--remote-debugging-port=0"))
	transport, err := cdp.Dial(t.Context(), b.options.CDP)
	if err != nil {
		t.Fatal(err)
	}
	b.instance = newInstance(pageOnly{transport}, nil, nil, &accessState{stop: func() {}})
	if err := b.instance.start(t.Context()); err != nil {
		t.Fatal(err)
	}
	s := writingSite(t).in(b, under(&gateSpec{Mode: guard.ReadOnly}))
	s.writeFromEverywhere()
	if leaked := s.written(); len(leaked) > 0 {
		t.Errorf("the server had %q", leaked)
	}
}

// BenchmarkClick sets the cost of the guard beside a click without it. Each click makes one request.
func BenchmarkClick(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><button onclick="fetch('/').then((r) => r.text()).then(() => out.textContent++)">Go</button><p id="out">0</p>`)
	}))
	defer server.Close()
	for _, c := range []struct {
		name    string
		options SessionOptions
	}{{"unguarded", SessionOptions{}}, {"journal", under(&gateSpec{})}, {"read-only", under(&gateSpec{Mode: guard.ReadOnly})}} {
		b.Run(c.name, func(b *testing.B) {
			s := shared.NewSession(c.options)
			defer s.Close()
			s.Navigate(b.Context(), server.URL)
			for b.Loop() {
				if r := s.Click(b.Context(), "Go", Click{}); r.Outcome != Changed {
					b.Fatal(r.Text())
				}
			}
		})
	}
}

func TestADeniedHostGetsNothing(t *testing.T) {
	denied := guard.MustParse(guard.Spec{Deny: []string{"localhost"}})
	s := serve(t, pages{
		"/": `<img src="{{other}}/no"><script src="{{other}}/no"></script><iframe src="{{other}}/no"></iframe><img src="/hop">
			<a href="/hop">Onward</a><button onclick="window.open('/hop')">Popup</button>
			<button onclick="const w = new Worker('/worker.js'); w.onmessage = () => say('tried'); w.postMessage('{{other}}/no')">Worker</button>`,
		"/worker.js": script(`onmessage = (e) => fetch(e.data, {mode: 'no-cors'}).catch(() => {}).then(() => postMessage(0))`),
		"/hop": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/no", http.StatusFound)
		},
	}).in(shared, SessionOptions{Rules: Rules{Request: denied.CheckHost, Visit: func(_ context.Context, url string) error { return denied.CheckHost(url) }}})
	s.open("/")
	s.click("Onward", "blocked", "deny list")
	s.Click(t.Context(), "Popup", Click{})
	s.Click(t.Context(), "Worker", Click{})
	s.wait("tried")
	s.got("GET /no", 0)
}
