package worker

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
)

// shop is a site that counts what it is sent.
type shop struct {
	*httptest.Server
	mu     sync.Mutex
	posts  map[string]int
	values map[string]string
	// reached gets a request for /gate or the item "gate", which is then answered once open has been sent to.
	reached, open chan struct{}
}

func (s *shop) set(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[name] = value
}

func (s *shop) get(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.values[name]
}

// received gives the writes since it was last called.
func (s *shop) received() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.posts)
	return strings.TrimPrefix(fmt.Sprint(maps.Clone(s.posts)), "map")
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		s.mu.Lock()
		s.posts[r.URL.Path+r.FormValue("item")]++
		s.mu.Unlock()
	}
	if r.URL.Path == "/gate" || r.FormValue("item") == "gate" {
		s.reached <- struct{}{}
		select {
		case <-s.open:
		case <-r.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "text/html")
	cookie, _ := r.Cookie("session")
	switch r.Method + " " + r.URL.Path {
	case "GET /form":
		fmt.Fprintf(w, `<h1>Order</h1><form method=post action=/orders/><input type=hidden name=_csrf value=%s><input type=hidden name=price value="%s">
			<label>Item <input name=item></label><button>Order</button></form>`, rand.Text(), s.get("price"))
	case "POST /orders/":
		fmt.Fprint(w, `<h1>Ordered</h1><form method=post action=/wrap><button>Wrap it</button></form>`)
	case "GET /products":
		fmt.Fprint(w, `<h1>Products</h1><p>Kettle 24 euros<p>Lorem ipsum dolor<img src=/k.png width=9 height=9>
			<script>fetch("/seen", {method: "POST"}); onpagehide = () => navigator.sendBeacon("/left", "x")</script>`)
	case "GET /privacy":
		http.NotFound(w, r)
	case "GET /login":
		fmt.Fprint(w, `<form method=post><label>Password <input type=password name=password autofocus></label><button>Sign in</button></form>`)
	case "POST /login":
		http.SetCookie(w, &http.Cookie{Name: "session", Value: s.get("session")})
		http.Redirect(w, r, "/me", http.StatusSeeOther)
	case "GET /me":
		if cookie == nil || cookie.Value != s.get("session") {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
		fmt.Fprint(w, `<h1>Signed in as ann</h1>`)
	default:
		if s.get("page") == "429" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, "<h1>Welcome</h1>", s.get("page"))
	}
}

const ordering = `version: 1
variables:
  site: https://shop.test
  item: kettle
steps:
  - open: '{{site}}/form'
  - fill: textbox "Item"
    value: '{{item}}'
  - click: button "Order"
    writes: POST {{site}}/orders/
  - assert: Ordered
`

const wrapping = "  - click: button \"Wrap it\"\n"

// rig is a queue, a shop and a worker.
type rig struct {
	*testing.T
	*fleet.Queue
	shop   *shop
	worker *Worker
	stop   func()
	shown  chan *browser.Session
}

// newRig takes the text that follows [fleet] in config.toml.
func newRig(t *testing.T, settings string, env map[string]string) *rig {
	s := &shop{posts: map[string]int{}, values: map[string]string{"price": "24", "session": "first"}, reached: make(chan struct{}, 9), open: make(chan struct{})}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	r := &rig{T: t, shop: s, shown: make(chan *browser.Session, 1), Queue: fleettest.Open(t, fmt.Sprintf("[fleet]\nallow = [%q]\nbackoff = '10ms'\n%s", s.URL, settings), env)}
	fleettest.Register(t, r.Queue, "procedures/order.yaml", ordering)
	fleettest.Register(t, r.Queue, "procedures/wrap.yaml", ordering+wrapping)
	fleettest.Register(t, r.Queue, "procedures/declared.yaml", ordering+wrapping+"    writes: POST {{site}}/wrap\n")
	return r
}

func (r *rig) start() *rig {
	show := func(_, _ string, session *browser.Session) func() {
		r.shown <- session
		return func() {}
	}
	r.worker = must(Start(r.Context(), r.Queue, Options{Log: func(line string) { r.Log(line) }, Show: show}))
	r.stop = sync.OnceFunc(r.worker.Stop)
	r.Cleanup(r.stop)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) script(procedure, path string, change ...func(*fleet.Spec)) int64 {
	spec := fleet.Spec{Type: fleet.Script, Procedure: procedure, Target: r.shop.URL + path}
	for _, apply := range change {
		apply(&spec)
	}
	return fleettest.Add(r.T, r.Queue, spec).ID
}

func dryRun(s *fleet.Spec) { s.DryRun = true }
func atGate(s *fleet.Spec) { s.Vars = map[string]string{"item": "gate"} }

// until polls, since the database is all that workers and people share.
func (r *rig) until(holds func() (bool, any)) {
	r.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if done, seen := holds(); done {
			return
		} else if time.Now().After(deadline) {
			r.Fatalf("it never came about: %+v", seen)
		}
	}
}

func (r *rig) await(id int64, state fleet.State, reason string) (got *fleet.Detail) {
	r.Helper()
	r.until(func() (bool, any) {
		got = must(r.Show(r.Context(), id))
		fits := got.State == state && strings.Contains(got.Reason, reason)
		if !fits && got.State.Final() {
			r.Fatalf("task %d is %s (%s), want %s (%s)", id, got.State, got.Reason, state, reason)
		}
		return fits, got.Task
	})
	return got
}

func (r *rig) wantWrites(want string) {
	r.Helper()
	if got := r.shop.received(); got != want {
		r.Fatalf("the shop got %s, want %s", got, want)
	}
}

func (r *rig) count(kind fleet.EventKind) (n int) {
	for _, event := range must(r.Events(r.Context(), 0, 1000)) {
		if event.Kind == kind {
			n++
		}
	}
	return n
}
