package intercept

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/guard"
)

const shop = "https://shop.test"

// fakeBrowser answers every call with success, plays events, and passes on the verdicts on requests.
// What a real browser does with them is tested in package browser.
type fakeBrowser struct {
	*testing.T
	*Interceptor
	incoming chan []byte
	closed   chan struct{}
	verdicts chan string
	requests int
}

type object = map[string]any

func start(t *testing.T, config Config) *fakeBrowser {
	b := &fakeBrowser{T: t, incoming: make(chan []byte, 1000), closed: make(chan struct{}), verdicts: make(chan string, 10)}
	conn := cdp.NewConn(b, func(event cdp.Event) { b.Handle(event) })
	b.Interceptor = New(t.Context(), conn, config)
	conn.Start()
	t.Cleanup(conn.Close)
	return b
}

func (b *fakeBrowser) Read() ([]byte, error) {
	select {
	case message := <-b.incoming:
		return message, nil
	case <-b.closed:
		return nil, io.EOF
	}
}

func (b *fakeBrowser) Close() error {
	close(b.closed)
	return nil
}

func (b *fakeBrowser) Write(messages [][]byte) error {
	for _, message := range messages {
		var call struct {
			ID     int
			Method string
			Params struct{ TargetID string }
		}
		if err := json.Unmarshal(message, &call); err != nil {
			return err
		}
		b.incoming <- fmt.Appendf(nil, `{"id":%d,"result":{}}`, call.ID)
		switch call.Method {
		case "Fetch.continueRequest", "Fetch.failRequest":
			b.verdicts <- call.Method
		case "Target.closeTarget":
			b.emit(call.Params.TargetID, "Inspector.targetCrashed", object{})
		}
	}
	return nil
}

func (b *fakeBrowser) emit(session, method string, params object) {
	b.incoming <- []byte(literal(object{"sessionId": session, "method": method, "params": params}))
}

// play returns once the event has been handled.
func (b *fakeBrowser) play(session, method string, params object) {
	b.emit(session, method, params)
	if err := b.conn.Send("", "Barrier", nil).Wait(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
}

// open gives a client with one page at the shop. The page's CDP session and frame have its name.
func (b *fakeBrowser) open(name string, rules Rules) (*Client, *Target) {
	c := b.NewClient("", Hooks{Mask: func(text string) string { return text }, Password: func(string) {}, Sent: func() {}, Decided: func() {}})
	b.setRules(c, rules)
	page := c.AddTarget(TargetInfo{Session: name, ID: name})
	page.Loading(shop)
	return c, page
}

func (b *fakeBrowser) setRules(c *Client, rules Rules) {
	if err := c.SetRules(b.Context(), rules); err != nil {
		b.Fatal(err)
	}
}

func (b *fakeBrowser) begin(session, frame, path, body string) {
	b.requests++
	b.emit(session, "Fetch.requestPaused", object{
		"requestId": fmt.Sprint(b.requests), "networkId": fmt.Sprint(b.requests), "frameId": frame, "resourceType": "Fetch",
		"request": object{"url": shop + path, "method": "POST", "postDataEntries": []object{{"bytes": []byte(body)}}},
	})
}

func (b *fakeBrowser) wantVerdict(sent bool) {
	b.Helper()
	if got := <-b.verdicts; (got == "Fetch.continueRequest") != sent {
		b.Fatalf("request %d got %s", b.requests, got)
	}
}

// post holds a write of a frame at a CDP session, or with none at the browser itself, and checks its fate.
func (b *fakeBrowser) post(session, frame string, sent bool) {
	b.Helper()
	b.begin(session, frame, "/orders/cancel", `{"order":1042}`)
	b.wantVerdict(sent)
}

func (b *fakeBrowser) store(key string, old any, value string) {
	b.play("page", "DOMStorage.domStorageItemUpdated", object{
		"storageId": object{"securityOrigin": shop, "isLocalStorage": true}, "key": key, "oldValue": old, "newValue": value,
	})
}

var (
	allowing = Rules{Write: func(context.Context, *guard.Request) error { return nil }}
	refusing = Rules{Strict: true, Write: func(context.Context, *guard.Request) error { return errors.New("no") }}
	readOnly = Rules{Strict: true, ReadOnly: true, Write: refusing.Write}
)

func TestAClosedPageKeepsItsJob(t *testing.T) {
	b := start(t, Config{Launched: true})
	strict, _ := b.open("strict", refusing)
	b.open("free", allowing)
	strict.Seal(t.Context())
	strict.Close(t.Context())
	b.post("", "strict", false)
	b.post("", "free", true)
}

func TestATabChangesHandsWithItsNextDocument(t *testing.T) {
	b := start(t, Config{Launched: true})
	c, page := b.open("page", allowing)
	c.Seal(t.Context())
	b.setRules(c, allowing)
	b.post("page", "page", false)
	b.post("", "page", false)
	page.Loading(shop)
	b.post("page", "page", true)
}

func TestAWorkerThatWakesAnswersToItsLastVisitor(t *testing.T) {
	b := start(t, Config{Launched: true})
	c, _ := b.open("page", readOnly)
	b.play("", "Target.attachedToTarget", object{"sessionId": "worker", "targetInfo": object{"targetId": "worker", "type": "service_worker", "url": shop + "/sw.js"}})
	c.Seal(t.Context())
	c.Close(t.Context())
	b.play("worker", "Inspector.targetReloadedAfterCrash", object{})
	b.post("worker", "", false)
	b.open("next", allowing) // which stops it once more
	b.play("", "Barrier", object{})
	b.play("worker", "Inspector.targetReloadedAfterCrash", object{})
	b.post("worker", "", true)
}

func TestWhatAWorkerLetsGoAsItEndsKeepsItsJob(t *testing.T) {
	b := start(t, Config{Launched: true})
	c, _ := b.open("page", readOnly)
	b.play("", "Target.attachedToTarget", object{"sessionId": "worker", "targetInfo": object{"targetId": "worker", "type": "shared_worker", "url": shop + "/w.js"}})
	c.Seal(t.Context())
	c.Close(t.Context())
	b.open("next", allowing)
	b.post("", "worker", false)
	b.play("", "Target.detachedFromTarget", object{"sessionId": "worker"})
	b.post("", "worker", false)
}

func TestACancelledCallSendsNothing(t *testing.T) {
	b := start(t, Config{Launched: true})
	ctx, cancel := context.WithCancel(t.Context())
	c, _ := b.open("page", Rules{Strict: true, Write: func(ctx context.Context, _ *guard.Request) error {
		cancel()
		<-ctx.Done()
		return nil // an approval that comes too late
	}})
	c.BeginCall(ctx)
	b.post("page", "page", false)
}

func TestOnlyAnActionAsksAgainAboutARefusedWrite(t *testing.T) {
	b := start(t, Config{Launched: true})
	verdict := errors.New("not yet")
	c, page := b.open("page", Rules{Strict: true, Write: func(context.Context, *guard.Request) error {
		defer func() { verdict = nil }()
		return verdict
	}})
	page.Input(Input{Action: "click"})
	b.post("page", "page", false)
	c.EndCall()
	b.post("page", "page", false)
	page.Input(Input{Action: "click"})
	b.post("page", "page", true)
}

func TestCanHandOver(t *testing.T) {
	reviewing := Rules{Strict: true, Write: allowing.Write}
	for name, c := range map[string]struct {
		last, next  Rules
		wrote, want bool
	}{
		"from a free job":             {allowing, readOnly, true, true},
		"between read-only jobs":      {readOnly, readOnly, true, true},
		"between reviewed jobs":       {reviewing, reviewing, true, true},
		"after a refused write":       {refusing, reviewing, true, false},
		"from a read-only job":        {readOnly, reviewing, false, false},
		"from a reviewed to free job": {reviewing, allowing, false, false},
	} {
		b := start(t, Config{Launched: true})
		client, page := b.open("page", c.last)
		if page.Input(Input{Action: "click"}); c.wrote {
			b.begin("page", "page", "/save", "")
			<-b.verdicts
		}
		if client.CanHandOver(c.next) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestWhatIsRecordedForUndoingWhileAWriteIsHeld(t *testing.T) {
	profile, asked, answer := t.TempDir(), make(chan struct{}), make(chan error)
	b := start(t, Config{Launched: true, Profile: profile})
	_, page := b.open("page", Rules{Strict: true, Write: func(context.Context, *guard.Request) error {
		asked <- struct{}{}
		return <-answer
	}})
	recorded := func() string {
		file, err := readUndoFile(filepath.Join(profile, undoFileName))
		if err != nil {
			t.Fatal(err)
		}
		var keys []string
		for _, ch := range file.Changes {
			keys = append(keys, ch.Key)
		}
		return strings.Join(keys, " ")
	}
	b.store("on load", nil, "1042")
	page.Input(Input{Action: "click"})
	b.store("flag", nil, "1")
	b.play("page", "Network.responseReceived", object{"type": "Fetch"})
	b.store("token", `{"t":"a","last":1042}`, `{"t":"b","last":1042}`)
	b.store("by value", "[]", "[1042]")
	b.store("by path", nil, "POST /orders/cancel")
	b.begin("page", "page", "/orders/cancel", `{"order":1042}`)
	<-asked
	if got := recorded(); got != "flag by value by path" {
		t.Errorf("while held: %s", got)
	}
	answer <- nil
	b.wantVerdict(true)
	if got := recorded(); got != "" {
		t.Errorf("once sent: %s", got)
	}
}

func TestPrepareProfile(t *testing.T) {
	profile := t.TempDir()
	workers, record := filepath.Join(profile, "Default", "Service Worker", "Database"), filepath.Join(profile, undoFileName)
	sample, err := os.ReadFile("testdata/undo-1.json")
	if err = errors.Join(err, os.MkdirAll(workers, 0o700), PrepareProfile(profile, profile), os.WriteFile(record, []byte("{"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := PrepareProfile(profile, profile); err == nil || !strings.Contains(err.Error(), record) {
		t.Errorf("a broken record gave %v", err)
	}
	_, kept := os.Stat(workers)
	if err := errors.Join(kept, os.WriteFile(record, sample, 0o600), PrepareProfile(profile, profile)); err != nil {
		t.Fatal(err)
	}
	c, _ := start(t, Config{Launched: true, Profile: profile}).open("page", allowing)
	scripts, _ := c.Undo()
	if _, err := os.Stat(workers); err == nil || !strings.Contains(scripts[shop], `"key":"outbox"`) {
		t.Errorf("workers: %v; scripts for %d origins", err, len(scripts))
	}
}

func TestAnalyticsAreKnownByFactsAlone(t *testing.T) {
	for _, c := range []struct {
		kind, url string
		headers   map[string]string
		want      bool
	}{
		{kindFetch, shop + "/payments/collect", nil, false},
		{kindPing, shop + "/analytics/track", nil, false},
		{kindPing, shop + "/out", map[string]string{"Ping-To": shop}, true},
		{kindReport, shop + "/csp", nil, true},
		{kindFetch, "https://api.mixpanel.com/track", map[string]string{"Origin": shop}, true},
		{kindFetch, "https://api.mixpanel.com/boards/7", map[string]string{"Origin": "https://mixpanel.com"}, false},
		{kindFetch, "https://notmixpanel.com/track", nil, false},
	} {
		p := &pausedRequest{Kind: c.kind}
		p.Request.URL, p.Request.Headers = c.url, c.headers
		if p.isAnalytics() != c.want {
			t.Errorf("%s %s: want %t", c.kind, c.url, c.want)
		}
	}
}

func TestAWriteThatIsStoppedAsItsCallEndsIsNotTheNextCalls(t *testing.T) {
	b := start(t, Config{Launched: true})
	c, page := b.open("page", refusing)
	for range 2 {
		c.BeginCall(t.Context())
		page.Input(Input{Action: "click"})
		b.post("page", "page", false)
		c.EndCall()
	}
	stopped := c.TakeStopped()
	if len(stopped) != 2 || stopped[0].ByAction || stopped[0].Routine || !stopped[1].ByAction {
		t.Errorf("%+v", stopped)
	}
}
