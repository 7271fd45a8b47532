package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand/errand/internal/guard"
)

// outboxes keeps an order's cancellation in every kind of storage, and sends what it finds there at each visit.
// Its token, which the server renews on each click, is in local storage beside a queue, and in IndexedDB.
const outboxes = `<script>
const wait = (request) => new Promise((done) => request.onsuccess = () => done(request.result));
const opening = indexedDB.open('shop');
opening.onupgradeneeded = () => { opening.result.createObjectStore('outbox', {autoIncrement: true}); opening.result.createObjectStore('auth'); };
const database = wait(opening);
const store = async (name) => (await database).transaction(name, 'readwrite').objectStore(name);
const state = () => JSON.parse(localStorage.state ?? '{"queue": []}');
const post = (via, order) => fetch('/cancel/' + via, {method: 'POST', body: JSON.stringify({order})}).catch(() => {});
async function flush() {
	if (localStorage.flag) await fetch('/flagged', {method: 'POST'}).catch(() => {});
	if (sessionStorage.order) await post('session', sessionStorage.order);
	for (const order of state().queue) await post('state', order);
	for (const {order} of await wait((await store('outbox')).getAll())) await post('database', order);
	const cached = await caches.match('/queued');
	if (cached) await post('cache', await cached.text());
	say('Flushed as ' + state().token + ' and ' + await wait((await store('auth')).get('token')));
}
async function renew() {
	const token = await (await fetch('/token')).text();
	localStorage.state = JSON.stringify({...state(), token});
	await wait((await store('auth')).put(token, 'token'));
}
async function cancel() {
	localStorage.flag = 1;
	await renew();
	sessionStorage.order = 1042;
	localStorage.state = JSON.stringify({...state(), queue: [...state().queue, 1042]});
	await wait((await store('outbox')).add({order: 1042}));
	await (await caches.open('outbox')).put('/queued', new Response('1042'));
	await flush();
	await renew();
	say('Tried');
}
onload = flush;
</script><button onclick="cancel()">Cancel</button>`

func shopWithOutboxes(t *testing.T) *site {
	var tokens atomic.Int32
	return serve(t, pages{"/": outboxes, "/token": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "t", tokens.Add(1)) }})
}

func (s *site) wroteNothing() {
	s.Helper()
	if leaked := s.written(); len(leaked) > 0 {
		s.Errorf("the server had %q", leaked)
	}
}

var (
	refusing = Rules{Strict: true, Write: func(context.Context, *guard.Request) error { return errors.New("the review refused it") }}
	readOnly = Rules{Strict: true, ReadOnly: true, Write: refusing.Write}
	allowing = Rules{Write: func(context.Context, *guard.Request) error { return nil }}
)

func TestAQueuedWriteIsUndoneAndTheSignInStays(t *testing.T) {
	notOverExtension(t, "errand leaves a person's storage alone")
	reviewing := Rules{Strict: true, Write: allowing.Write}
	for name, next := range map[string]func(*site){
		"in a kept tab": func(s *site) { s.SetRules(reviewing) },
		"after Leave": func(s *site) {
			if !s.Leave(s.Context()) {
				s.Close()
			}
			s.SetRules(allowing)
			s.open("/")
		},
		"in another session": func(s *site) {
			s.Close()
			s.in(shared, SessionOptions{}).open("/")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := shopWithOutboxes(t).in(shared, SessionOptions{Rules: refusing})
			s.open("/")
			s.Click(t.Context(), "Cancel", Click{})
			s.wait("Tried")
			next(s)
			s.wait("Flushed as")
			s.shows("Flushed as t2 and t2")
			s.wroteNothing()
			s.Click(t.Context(), "Cancel", Click{})
			s.wait("Tried")
			s.got(`POST /cancel/state {"order":1042}`, 1)
			s.got(`POST /cancel/database {"order":1042}`, 1)
		})
	}
}

// The record is on disk while the write is still held, so it is there however the process ends.
func TestAQueuedWriteIsUndoneAtTheNextLaunch(t *testing.T) {
	notOverExtension(t, "it needs a profile")
	first, recorded := ownBrowser(t), make(chan error, 10)
	record := filepath.Join(first.options.Profile, "errand-undo.json")
	s := shopWithOutboxes(t).in(first, SessionOptions{Rules: Rules{Strict: true, Write: func(context.Context, *guard.Request) error {
		_, err := os.Stat(record)
		recorded <- err
		return errors.New("it was declined")
	}}})
	s.open("/")
	s.Click(t.Context(), "Cancel", Click{})
	s.wait("Tried")
	s.must(<-recorded)
	first.Close()
	second := New(first.options)
	t.Cleanup(second.Close)
	s.in(second, SessionOptions{}).open("/")
	s.wait("Flushed as")
	s.shows("Flushed as t2 and t2")
	s.wroteNothing()
	second.Close()
	if _, err := os.Stat(record); err == nil {
		t.Error("the record is still there")
	}
}

func TestNothingOfAReadOnlyJobWritesLater(t *testing.T) {
	notOverExtension(t, "it has no workers")
	// Each writes without end once it has been armed, and tells the server by a GET whenever it tries.
	const arm = `const arm = (who) => fetch('/w/' + who, {method: 'POST'}).catch(() => {}).then(() => fetch('/tried/' + who)).finally(() => setTimeout(arm, 50, who));`
	for _, handOver := range []string{"SetRules", "Leave", "Close"} {
		t.Run(handOver, func(t *testing.T) {
			s := serve(t, pages{
				"/": `<script>` + arm + `
					navigator.serviceWorker.register('/service.js');
					const shared = new SharedWorker('/shared.js'), tell = (what) => navigator.serviceWorker.ready.then((r) => r.active.postMessage(what));
					function armAll() {
						arm('page'); tell('arm'); shared.port.postMessage(0);
						onpagehide = () => navigator.sendBeacon('/w/parting');
						onbeforeunload = (e) => ` + fmt.Sprint(handOver == "SetRules") + ` ? e.preventDefault() : undefined;
					}</script><button onclick="tell('save')">Save</button>`,
				"/service.js": script(arm + `onfetch = (e) => e.respondWith(fetch(e.request));
					onmessage = (e) => e.waitUntil(e.data === 'arm' ? new Promise(() => void arm('service')) : fetch('/saved', {method: 'POST'}))`),
				"/shared.js": script(arm + `onconnect = (e) => e.ports[0].onmessage = () => arm('shared')`),
			}).in(shared, SessionOptions{Rules: readOnly})
			s.open("/")
			s.current.root.send("Runtime.evaluate", map[string]any{"expression": "armAll()", "userGesture": true})
			for _, who := range []string{"page", "service", "shared"} {
				s.eventually("GET /tried/" + who)
			}
			if handOver == "Close" {
				s.Close()
			} else if handOver == "Leave" && !s.Leave(t.Context()) {
				t.Fatal("the tab was not kept")
			}
			s.SetRules(allowing)
			if handOver != "SetRules" {
				s.open("/")
			}
			s.Click(t.Context(), "Save", Click{})
			s.eventually("POST /saved")
			if all := s.written(); len(all) != 1 {
				t.Errorf("the server had %q", all)
			}
		})
	}
}

func TestAKeptPageAnswersToTheNextJob(t *testing.T) {
	s := writingSite(t).in(shared, SessionOptions{})
	s.open("/")
	s.quietly(`say("Kept")`)
	s.SetRules(readOnly)
	for _, who := range writers {
		s.Click(t.Context(), `button "`+who+`"`, Click{})
		s.eventually("GET /tried/" + who)
	}
	s.shows("Kept")
	s.wroteNothing()
	s.SetRules(Rules{})
	s.want(s.Snapshot(t.Context(), View{Full: true}), "[tab]", "was loaded again", "!Kept")
	s.Click(t.Context(), `button "page"`, Click{})
	s.eventually("SEND page")
	s.got("PUT /w/page x", 1)
}

func TestAWriteNamesItsCause(t *testing.T) {
	causes := make(chan string, 10)
	s := serve(t, pages{"/": `<script>const post = (path) => fetch(path, {method: 'POST'}); post('/seen')</script>
		<button onclick="post('/payments/collect')">Collect</button><button onclick="navigator.sendBeacon('/track')">Track</button>`,
	}).in(shared, SessionOptions{Rules: Rules{Strict: true, Write: func(_ context.Context, w *guard.Request) error {
		causes <- fmt.Sprintf("%s, %s, %s, %t", w.URL[strings.LastIndex(w.URL, "/"):], w.Cause, w.Action, w.Analytics)
		return nil
	}}})
	want := func(cause string) {
		t.Helper()
		if got := <-causes; got != cause {
			t.Errorf("got %q, want %q", got, cause)
		}
	}
	s.open("/")
	want("/seen, , , false")
	s.Click(t.Context(), "Collect", Click{})
	want(`/collect, action, click button "Collect", false`)
	s.Click(t.Context(), "Track", Click{})
	want(`/track, action, click button "Track", false`)
	s.quietly(`void post('/later')`)
	want(`/later, after action, click button "Track", false`)
}

func TestAPasswordIsMaskedByItsFieldsType(t *testing.T) {
	shown := make(chan string, 1)
	s := serve(t, pages{"/": `<form method="post"><input type="password" name="pw" id="pw"><input type="hidden" name="user" value="ann"></form>`})
	s.in(shared, SessionOptions{Rules: Rules{Write: func(_ context.Context, w *guard.Request) error {
		shown <- fmt.Sprint(w.Cause, w.Show().Fields, strings.Contains(w.Show().URL, "hunter2"))
		return nil
	}}})
	s.want(s.Navigate(t.Context(), strings.Replace(s.url, "//", "//ann:hunter2@", 1)), "navigated", "[page] "+s.url, "!hunter2")
	s.quietly(`$('pw').focus()`)
	s.SetControl(ByPerson)
	s.must(s.Drive(t.Context(), Gesture{Kind: "text", Text: "abc"}))
	s.must(s.Drive(t.Context(), Gesture{Kind: "keydown", Key: "Enter"}))
	if got := <-shown; got != "person[{pw •••} {user ann}] false" {
		t.Errorf("got %s", got)
	}
}

// A browser that errand did not launch sends what it holds when the connection ends, unless that is parked.
func TestAWaitingWriteInAnothersBrowser(t *testing.T) {
	b := shared
	if !overExtension {
		b = attachTo(t, ownBrowser(t, "--remote-debugging-port=0"))
	}
	var s *site
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", s.url)
		w.Header().Set("Access-Control-Allow-Methods", "PUT")
		_, noCookie := r.Cookie("session")
		fmt.Fprintf(w, "From %s, cookie %t, %s.", r.Header.Get("Origin"), noCookie == nil, r.Header.Get("Sec-Fetch-Site"))
	}
	s = serve(t, pages{"/echo": echo, "/": `<script>document.cookie = 'session=1; SameSite=Strict';
		const put = (to) => fetch(to, {method: 'PUT', body: 'x'}).then((r) => r.text()).then(say, () => fetch('/failed'))</script>
		<button onclick="put('/echo')">Own</button><button onclick="put('{{other}}/echo?other')">Other</button><button onclick="put('/echo?no')">No</button>
		<form method="post" action="/echo"><button name="a" value="1">Form</button></form>`})
	var asked atomic.Int32
	waiting := make(chan struct{})
	s.in(b, SessionOptions{Rules: Rules{Strict: true, Write: func(ctx context.Context, w *guard.Request) error {
		asked.Add(1)
		time.Sleep(150 * time.Millisecond) // the review is slow, the test is not waiting
		if strings.HasSuffix(w.URL, "forever") {
			close(waiting)
			<-ctx.Done()
		}
		if strings.HasSuffix(w.URL, "no") {
			return errors.New("not that")
		}
		return nil
	}}})
	s.open("/")
	s.click("Own", "changed", "From "+s.url+", cookie true, same-origin", "PUT /echo → 200", "!→ 307")
	s.click("Other", "changed", "From "+s.url+", cookie false, cross-site")
	s.click("No", "blocked: not that")
	s.click("Form", "submitted", "From "+s.url+", cookie true, same-origin", "!→ 307")
	s.got("PUT /echo x", 1)
	s.got("POST /echo a=1", 1)
	s.open("/")
	s.quietly(`void put('/echo?forever').then(() => fetch('/over'))`)
	<-waiting
	// Disabling interception lets go what is held, as the end of the connection does.
	s.current.root.send("Fetch.disable", nil)
	s.instance.conn.Send("", "Fetch.disable", nil)
	s.eventually("GET /over")
	s.got("PUT /echo?forever x", 0)
	s.got("PUT /echo?no x", 0)
	if asked.Load() != 5 {
		t.Errorf("the rule was asked %d times", asked.Load())
	}
}

// attachTo gives a second connection to a browser that was launched with a debugging port.
func attachTo(t *testing.T, host *Browser) *Browser {
	if err := host.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	// The browser may answer on its pipe before it has written the file.
	var port []byte
	for deadline := time.Now().Add(time.Minute); len(port) == 0 && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		port, _ = os.ReadFile(filepath.Join(host.options.Profile, "DevToolsActivePort"))
	}
	b := New(Options{CDP: "http://127.0.0.1:" + strings.Fields(string(port))[0]})
	t.Cleanup(b.Close)
	return b
}

func TestAPageThatIsLoadedAgainIsWaitedFor(t *testing.T) {
	s := serve(t, pages{"/": `<script src="/slow?script"></script><h1>Orders</h1>`}).in(shared, SessionOptions{Isolated: true, Rules: readOnly})
	s.open("/")
	s.SetRules(Rules{})
	s.want(s.Snapshot(t.Context(), View{}), "[tab]", "was loaded again", "Orders", "!still loading")
}
