package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/config"
)

// rig is a real bridge, real hosts and real clients. The test plays the worker, so it chooses the moment of each death.
type rig struct {
	*testing.T
	*Bridge
	home config.Home
	url  string
}

func newRig(t *testing.T, adjust func(*limits)) *rig {
	r := &rig{T: t, Bridge: NewBridge(nil), home: config.Home(t.TempDir())}
	if adjust != nil {
		adjust(&r.limits)
	}
	server := httptest.NewServer(r.Bridge)
	t.Cleanup(server.Close)
	t.Cleanup(r.Close)
	r.url = server.URL
	r.must(r.Publish(r.home, server.URL))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

type worker struct {
	*rig
	toHost   *os.File
	fromHost *os.File
	exited   chan error
}

func (r *rig) startHost(h hello) *worker {
	in, toHost, err := os.Pipe()
	r.must(err)
	fromHost, out, err := os.Pipe()
	r.must(err)
	w := &worker{rig: r, toHost: toHost, fromHost: fromHost, exited: make(chan error, 1)}
	go func() {
		w.exited <- ServeHost(context.Background(), r.home, in, out, nil)
		out.Close()
	}()
	r.Cleanup(w.die)
	r.must(writeFrame(toHost, map[string]hello{"hello": h}))
	return w
}

func (w *worker) die() {
	w.toHost.Close()
	w.fromHost.Close()
}

func (w *worker) next() (frame toWorker) {
	w.Helper()
	data, err := readFrame(w.fromHost)
	w.must(err)
	w.must(json.Unmarshal(data, &frame))
	return frame
}

// commands reads until it has had count, and names their methods.
func (w *worker) commands(count int) (all []*command, methods string) {
	w.Helper()
	for len(all) < count {
		all = append(all, w.next().Commands...)
	}
	for _, c := range all {
		var call struct {
			ID     int64
			Method string
		}
		w.must(json.Unmarshal(c.Call, &call))
		c.id, methods = call.ID, strings.TrimSpace(methods+" "+call.Method)
	}
	return all, methods
}

func (w *worker) emit(n int, c *command, re int64, message string) {
	w.must(writeFrame(w.toHost, map[string]any{"n": n, "client": c.Client, "re": re, "message": json.RawMessage(message)}))
}

func (w *worker) answer(n int, c *command) {
	w.emit(n, c, c.N, fmt.Sprintf(`{"id":%d,"result":{}}`, c.id))
}

func (r *rig) connect() (*cdp.Conn, chan cdp.Event) {
	transport, err := dial(r.Context(), r.home)
	r.must(err)
	events := make(chan cdp.Event, 100)
	conn := cdp.NewConn(transport, func(e cdp.Event) { events <- e })
	conn.Start()
	r.Cleanup(conn.Close)
	return conn, events
}

func (r *rig) hears(events chan cdp.Event, methods ...string) (last cdp.Event) {
	r.Helper()
	for _, method := range methods {
		if last = <-events; last.Method != method {
			r.Fatalf("the client heard %s, want %s", last.Method, method)
		}
	}
	return last
}

func TestEveryRouteNeedsTheInstanceAndTheToken(t *testing.T) {
	r := newRig(t, nil)
	for _, route := range []string{"GET session/open", "POST session/heartbeat", "POST host/register", "GET pending", "GET command/next", "POST command/result", "GET "} {
		method, path, _ := strings.Cut(route, " ")
		for _, e := range []endpoint{{}, {Token: r.token}, {Instance: r.instance}, {Instance: "older", Token: r.token}, {Instance: r.instance, Token: r.token}} {
			request, _ := http.NewRequestWithContext(t.Context(), method, r.url+Prefix+path, nil)
			request.Header = e.header()
			response, err := loopback.Do(request)
			r.must(err)
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if right := e.Instance == r.instance && e.Token == r.token; right == (response.StatusCode == http.StatusUnauthorized) || bytes.Contains(body, []byte(r.token)) {
				t.Errorf("%s with %+v: %s %s", route, e, response.Status, body)
			}
		}
	}
	if info, err := os.Stat(r.home.Path(endpointFile)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v (%v)", info, err)
	}
	r.Close()
	if _, err := os.Stat(r.home.Path(endpointFile)); err == nil {
		t.Error("the file outlives the bridge")
	}
}

func TestADeadHostLosesAndDoublesNothing(t *testing.T) {
	r := newRig(t, nil)
	conn, events := r.connect()
	press, release := conn.Send("1", "Input.press", nil), conn.Send("1", "Input.release", nil)
	h := hello{Protocol: protocol, Browser: "b", Life: "first", Instance: r.instance}
	w := r.startHost(h)
	sent, _ := w.commands(2)
	w.emit(1, sent[0], 0, `{"method":"Page.one"}`)
	r.hears(events, "Relay.waiting", "Relay.resumed", "Page.one")
	w.die()
	r.hears(events, "Relay.waiting")

	h.Received = sent[0].N // the second went down with the host
	w = r.startHost(h)
	again, methods := w.commands(1)
	if methods != "Input.release" {
		t.Fatalf("the worker was sent %s", methods)
	}
	w.emit(1, sent[0], 0, `{"method":"Page.one"}`)
	w.emit(2, sent[0], 0, `{"method":"Page.two"}`)
	w.answer(3, sent[0])
	w.answer(4, again[0])
	r.must(press.Wait(t.Context(), nil))
	r.must(release.Wait(t.Context(), nil))
	r.hears(events, "Relay.resumed", "Page.two")
	for w.next().Ack != 4 {
		t.Log("not all is acknowledged yet")
	}
}

func TestAfterADeadWorkerOnlyWhatCannotHaveRunIsSentAgain(t *testing.T) {
	r := newRig(t, nil)
	conn, events := r.connect()
	calls := []*cdp.Call{conn.Send("1", "Input.dispatchMouseEvent", nil), conn.Send("1", "Runtime.evaluate", nil), conn.Send("1", "DOMSnapshot.captureSnapshot", nil), conn.Send("1", "Page.navigate", nil)}
	w := r.startHost(hello{Protocol: protocol, Browser: "b", Life: "first"})
	sent, _ := w.commands(4)
	// The second host dies too, before its worker has had anything.
	for range 2 {
		w.die()
		w = r.startHost(hello{Protocol: protocol, Browser: "b", Life: "second", Instance: r.instance, Received: sent[2].N})
		if _, methods := w.commands(2); methods != "DOMSnapshot.captureSnapshot Page.navigate" {
			t.Fatalf("the worker was sent %s", methods)
		}
	}
	for _, call := range calls[:2] {
		if err := call.Wait(t.Context(), nil); !errors.Is(err, cdp.ErrLost) {
			t.Errorf("a call that may have run gave %v", err)
		}
	}
	for e := range events {
		if params := new(struct{ Gap bool }); e.Decode(params) && params.Gap {
			break
		}
	}
}

func TestTheHostStaysOnlyWhileThereIsWork(t *testing.T) {
	r := newRig(t, func(l *limits) { l.idle = 0 })
	h := hello{Protocol: protocol, Browser: "b", Life: "l"}
	if w := r.startHost(h); !w.next().Idle || <-w.exited != nil {
		t.Fatal("a host stayed with nothing pending")
	}
	conn, _ := r.connect()
	conn.Send("", "Browser.getVersion", nil)
	w := r.startHost(h)
	w.commands(1)
	if status, _ := Ask(t.Context(), r.home); status != (Status{Sessions: 1, Commands: 1, Hosts: 1}) {
		t.Errorf("the status is %+v", status)
	}
	conn.Close()
	for !w.next().Idle {
		t.Log("not idle yet")
	}
	r.must(<-w.exited)
}

func TestASessionEndsWithItsReason(t *testing.T) {
	for reason, adjust := range map[string]func(*limits){
		"open your browser":         func(l *limits) { l.patience = time.Nanosecond },
		"silent for too long":       func(l *limits) { l.lapse = time.Second },
		"doesn't match this errand": nil,
	} {
		r := newRig(t, adjust)
		conn, events := r.connect()
		if adjust == nil {
			r.startHost(hello{Protocol: protocol + 1})
		}
		var ended struct{ Reason string }
		if r.hears(events, "Relay.waiting", "Relay.ended").Decode(&ended); !strings.Contains(ended.Reason, reason) {
			t.Errorf("got %q, want %q", ended.Reason, reason)
		}
		<-conn.Done()
	}
}

func TestASessionGoesToTheBrowserThatThePersonIsAt(t *testing.T) {
	r := newRig(t, nil)
	var last *worker
	for _, name := range []string{"work", "home"} {
		last = r.startHost(hello{Protocol: protocol, Browser: name, Life: name, Front: true})
		last.next()
	}
	conn, _ := r.connect()
	call := conn.Send("", "Relay.take", nil)
	sent, _ := last.commands(1)
	last.answer(1, sent[0])
	r.must(call.Wait(t.Context(), nil))
}

func TestLargeFramesAreSplitUnderChromesLimit(t *testing.T) {
	for _, unit := range []string{"a", `"`, "😀", "é<\u2028"} {
		message, _ := json.Marshal(strings.Repeat(unit, toBrowserLimit))
		var stream bytes.Buffer
		if err := writeFrame(&stream, map[string]any{"n": 7, "message": json.RawMessage(message)}); err != nil {
			t.Fatal(err)
		}
		for frames := bytes.NewReader(stream.Bytes()); frames.Len() > 0; {
			if data, err := readFrame(frames); err != nil || len(data) > toBrowserLimit {
				t.Fatalf("%q: a frame of %d bytes (%v)", unit, len(data), err)
			}
		}
		if whole, err := readFromWorker(&stream); err != nil || whole.N != 7 || !bytes.Equal(whole.Message, message) {
			t.Errorf("%q came back altered (%v)", unit, err)
		}
	}
}
