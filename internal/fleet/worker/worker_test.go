package worker

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/store/storetest"
)

func TestOneWarmBrowserServesTasksByPriority(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1", nil).start()
	r.until(func() (bool, any) { s := must(r.Status(t.Context())); return len(s.Slots) == 1, s })
	if pid := r.worker.slots.all[0].PID(); pid != 0 {
		t.Fatal("an empty queue started a browser")
	}
	r.stop()
	late, urgent := r.script("headline", "/"), r.script("order", "", func(s *fleet.Spec) { s.Priority = 1 })
	ordered := r.start().await(urgent, fleet.Succeeded, "")
	pid := r.worker.slots.all[0].PID()
	read := r.await(late, fleet.Succeeded, "")
	if read.Started.Before(ordered.Finished) || !strings.Contains(string(read.Result), `"answer":"Welcome"`) || r.worker.slots.all[0].PID() != pid {
		t.Errorf("%+v\n%+v", ordered.Task, read.Task)
	}
	if r.wantWrites("[/orders/kettle:1]"); len(ordered.Attempts[0].Journal) != 1 {
		t.Errorf("journal: %+v", ordered.Attempts)
	}

	slow := r.await(r.script("headline", "/gate", func(s *fleet.Spec) { s.MaxSeconds = 1 }), fleet.Failed, "longer than its 1 seconds")
	if slow.Tries != 3 {
		t.Errorf("%d tries", slow.Tries)
	}
}

func TestAKilledBrowserCostsNoTaskAndRepeatsNoWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1\nattempts = 1", nil).start()
	kill := func() {
		<-r.shop.reached
		if err := must(os.FindProcess(r.worker.slots.all[0].PID())).Kill(); err != nil {
			t.Fatal(err)
		}
	}
	writing := r.script("order", "", atGate)
	kill()
	if got := r.await(writing, fleet.Review, "a write may have left"); got.Attempts[0].Journal[0].Fields[2].Value != "gate" {
		t.Errorf("journal: %+v", got.Attempts)
	}
	reading := r.script("headline", "/gate")
	kill()
	close(r.shop.open)
	if got := r.await(reading, fleet.Succeeded, ""); got.Attempts[0].Outcome != fleet.Interrupted {
		t.Errorf("%+v", got.Attempts)
	}
	r.wantWrites("[/orders/gate:1]")
}

func TestShutdownDrainsAndCancellingStops(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1", nil).start()
	cancelled := r.script("headline", "/gate")
	<-r.shop.reached
	must(r.Cancel(t.Context(), cancelled, fleet.Answer{}))
	running, waiting := r.script("order", "", atGate), r.script("headline", "/")
	<-r.shop.reached
	var stopping sync.WaitGroup
	stopping.Go(r.stop)
	<-r.worker.taking.Done()
	close(r.shop.open)
	stopping.Wait()
	r.await(running, fleet.Succeeded, "")
	r.await(cancelled, fleet.Cancelled, "")
	if got := r.await(waiting, fleet.Queued, ""); got.Tries != 0 {
		t.Errorf("a task began during the drain: %+v", got.Task)
	}
}

func TestASiteAtItsLimitHoldsNoOtherUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 2\n[fleet.sites.'127.0.0.1']\nconcurrency = 1", nil)
	limited := []int64{r.script("headline", "/gate"), r.script("headline", "/"), r.script("headline", "/")}
	other := r.script("headline", "/", func(s *fleet.Spec) { s.Target = strings.Replace(s.Target, "127.0.0.1", "localhost", 1) })
	r.start().await(other, fleet.Succeeded, "")
	r.await(limited[1], fleet.Queued, "")
	close(r.shop.open)
	r.await(limited[1], fleet.Succeeded, "")
	r.await(limited[2], fleet.Succeeded, "")
}

func TestALaneThatRiverRefusedIsTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1", nil).start()
	own := fleet.Lane{Pool: "default", Site: r.await(r.script("headline", "/"), fleet.Succeeded, "").Site}
	// River refuses a queue that it has already. The worker knows nothing of this one, and snoozes its jobs.
	if err := r.worker.river.Queues().Add(own.Name(), r.worker.queueConfig(own)); err != nil {
		t.Fatal(err)
	}
	if err := r.Halt(t.Context(), r.shop.URL); err != nil {
		t.Fatal(err)
	}
	task := r.script("headline", "/")
	r.until(func() (bool, any) { return fleettest.Claim(t, r.Queue, task).Lane == own.Name(), "it is not diverted" })
	if err := r.Resume(t.Context(), r.shop.URL); err != nil {
		t.Fatal(err)
	}
	r.until(func() (bool, any) { return r.count(fleet.SystemError) > 0, "the refusal is not reported" })
	if err := r.worker.river.Queues().Remove(t.Context(), own.Name()); err != nil {
		t.Fatal(err)
	}
	r.await(task, fleet.Succeeded, "")
}

func TestASecuritySignalHaltsItsSite(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1\nattempts = 1", nil).start()
	for i, c := range [][2]string{
		{"429", "too many requests"},
		{`<div role=alert><b>You are being rate limited.</b></div><p>` + strings.Repeat("Fine words. ", 200), "too many requests"},
		{`<p>Enter the verification code from your phone <input name=code>`, "second factor"},
		{`<p>Verify you are human`, "check for bots"},
	} {
		r.shop.set("page", c[0])
		task := r.script("headline", "/")
		r.await(task, fleet.Queued, c[1])
		r.shop.set("page", "<p>"+strings.Repeat("On two-factor sign-in, and why too many requests get a 429. ", 30)+"<input>")
		if err := r.Resume(t.Context(), r.shop.URL); err != nil || r.count(fleet.SiteHalted) != i+1 {
			t.Fatalf("%v, after %d halts", err, r.count(fleet.SiteHalted))
		}
		r.await(task, fleet.Succeeded, "")
	}
}

func TestAnExpiredLoginAlertsOnceAndWaitsForAPerson(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 2\nattempts = 1\nrecheck = '100ms'", nil)
	fleettest.Register(t, r.Queue, "canaries/shop.yaml", fmt.Sprintf("version: 1\nurl: %s/me\nshows: ann", r.shop.URL))
	signIn := func() {
		must(r.worker.SignIn(t.Context(), "slot-2", ""))
		session := <-r.shown
		for _, g := range []browser.Gesture{{Kind: "text", Text: "pw"}, {Kind: "keydown", Key: "Enter"}, {Kind: "keyup", Key: "Enter"}} {
			if err := session.Drive(t.Context(), g); err != nil {
				t.Fatal(err)
			}
		}
	}
	r.start()
	signIn()
	r.until(func() (bool, any) {
		return r.worker.slots.serves(fleet.Lane{Pool: "default", Login: "shop"}), "no slot is green"
	})
	if got := r.await(r.script("headline", "/me"), fleet.Succeeded, ""); !strings.HasSuffix(got.Attempts[0].Slot, "/slot-2") || got.Login != "shop" {
		t.Fatalf("%+v", got.Attempts)
	}
	r.shop.set("session", "second")
	task := r.script("headline", "/me")
	r.await(task, fleet.Queued, "signed out")
	r.until(func() (bool, any) { return r.count(fleet.LoginRed) > 0, "no alert" })
	r.await(r.script("headline", "/", func(s *fleet.Spec) { s.Login = "none" }), fleet.Succeeded, "")
	signIn()
	if got := r.await(task, fleet.Succeeded, ""); got.Tries != 2 || r.count(fleet.LoginRed) != 1 || r.count(fleet.LoginRestored) != 1 {
		t.Errorf("%d tries; %+v", got.Tries, must(r.Events(t.Context(), 0, 99)))
	}
}

func TestAHostedBrowserServesItsPool(t *testing.T) {
	t.Parallel()
	profile := t.TempDir()
	hosted := browser.New(browser.Options{Headless: true, Profile: profile, Args: []string{"--remote-debugging-port=0"}})
	t.Cleanup(hosted.Close)
	must(hosted.Version(t.Context()))
	var port []byte
	(&rig{T: t}).until(func() (bool, any) {
		written, err := os.ReadFile(profile + "/DevToolsActivePort")
		port = regexp.MustCompile(`^\d+\n`).Find(written)
		return port != nil, err
	})
	r := newRig(t, "slots = 0\n[fleet.pools.cloud]\nslots = 1\ncdp_env = 'CDP'", map[string]string{"CDP": "http://127.0.0.1:" + strings.TrimSpace(string(port))}).start()
	local := r.script("headline", "/")
	got := r.await(r.script("order", "", func(s *fleet.Spec) { s.Pool = "cloud" }), fleet.Succeeded, "")
	if r.wantWrites("[/orders/kettle:1]"); !strings.HasSuffix(got.Attempts[0].Slot, "/cloud-1") {
		t.Errorf("%+v", got.Attempts)
	}
	r.await(local, fleet.Queued, "")
}

func TestABrowserThatWontStartCostsNoAttempt(t *testing.T) {
	t.Parallel()
	r := newRig(t, "[browser]\nexecutable = '/no/browser'", nil).start()
	task := r.script("headline", "/")
	r.until(func() (bool, any) {
		slots := must(r.Status(t.Context())).Slots
		return strings.Count(string(must(json.Marshal(slots))), `"broken"`) == 3, slots
	})
	if r.stop(); r.await(task, fleet.Queued, "").Tries != 0 || r.count(fleet.SystemError) != 1 {
		t.Errorf("%+v", must(r.Events(t.Context(), 0, 99)))
	}
}

// wire leads to a database, and can be cut.
type wire struct {
	mu      sync.Mutex
	cut     bool
	conns   []net.Conn
	refused chan struct{}
}

func (w *wire) serve(listener net.Listener, database string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", database)
		w.mu.Lock()
		if w.conns = append(w.conns, client); err == nil {
			w.conns = append(w.conns, server)
			go io.Copy(server, client) //nolint:errcheck // it ends with the connection
			go io.Copy(client, server) //nolint:errcheck // as above
		}
		cut := w.cut
		if w.mu.Unlock(); cut {
			w.set(true)
			select {
			case w.refused <- struct{}{}:
			default:
			}
		}
	}
}

func (w *wire) set(cut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		conn.Close()
	}
	w.cut, w.conns = cut, nil
}

func TestADatabaseOutageLosesNothing(t *testing.T) {
	t.Parallel()
	address, listener, w := must(url.Parse(storetest.Postgres(t))), must(net.Listen("tcp", "127.0.0.1:0")), &wire{refused: make(chan struct{})}
	defer listener.Close()
	go w.serve(listener, address.Host)
	address.Host = listener.Addr().String()
	r := newRig(t, "slots = 1", map[string]string{"ERRAND_DATABASE_URL": address.String()}).start()
	running, waiting := r.script("order", "", atGate), r.script("order", "")
	<-r.shop.reached
	w.set(true)
	close(r.shop.open)
	if _, _, err := r.Add(t.Context(), fleet.Spec{Type: fleet.Script, Procedure: "headline", Target: r.shop.URL}); err == nil {
		t.Error("a task was accepted with no database")
	}
	for range 20 {
		<-w.refused
	}
	w.set(false)
	r.until(func() (bool, any) {
		err := r.DB.PingContext(t.Context())
		return err == nil && r.DB.Stats().Idle > 0, err
	})
	r.await(running, fleet.Succeeded, "")
	r.await(waiting, fleet.Succeeded, "")
	r.wantWrites("[/orders/gate:1 /orders/kettle:1]")
	r.until(func() (bool, any) { return r.count(fleet.SystemError) > 0, "the outage is not on record" })
	r.stop()
}
