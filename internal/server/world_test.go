package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// TestMain is errand itself when the browser starts it as the native host, or the host as the daemon.
func TestMain(m *testing.M) {
	keyring.MockInit()
	if len(os.Args) > 1 && (os.Args[1] == "extension" || os.Args[1] == "serve") {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "ERRAND_BROWSER" && regexp.MustCompile(`^(ERRAND|OLLAMA|LLAMA|SEARXNG)_|_API_KEY$|_BASE_URL$`).MatchString(name) {
			os.Unsetenv(name)
		}
	}
	os.Setenv("ERRAND_JUDGE", "off") // a script can play only one part
	os.Exit(m.Run())
}

// world is a home, a shop, and a model that plays the steps which a test hands it.
type world struct {
	t     *testing.T
	home  config.Home
	shop  string
	model *llmtest.Model
	fake  *llmtest.Fake
	steps chan llmtest.Step
	shown atomic.Int32 // how often the shop's page has been painted

	mu       sync.Mutex
	reserved []string
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, home: config.Home(t.TempDir()), steps: make(chan llmtest.Step, 50)}
	w.model = llmtest.Script().Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		select {
		case step := <-w.steps:
			return step(ctx, request)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	w.fake = llmtest.Serve(t, llmtest.Chat, w.model)
	site := http.NewServeMux()
	site.HandleFunc("/kettle", func(rw http.ResponseWriter, r *http.Request) { http.ServeFile(rw, r, "testdata/shop.html") })
	for path, text := range map[string]string{
		"/film":    `<!doctype html><title>Caring for a kettle</title><h1>Caring for a kettle</h1><video controls><track kind="captions" src="/film.vtt"></video>`,
		"/engrave": `<!doctype html><title>Engraving</title><script>fetch('/reserve', {method: 'POST', body: new URLSearchParams({who: prompt('Which name?', 'Ada')})})</script>`,
		"/inscribe": `<!doctype html><title>Inscription</title><label>Inscription <textarea id=t></textarea></label><p id=o></p>
			<button onclick="fetch('/reserve', {method: 'POST', body: new URLSearchParams({who: t.value})}).then(async (r) => o.textContent = await r.text())">Order</button>`,
		"/gift":     `<!doctype html><title>Gift</title><a href="/engrave" target="_blank" style="position: fixed; inset: 0">Engrave it</a>`,
		"/film.vtt": "WEBVTT\n\n00:02.000 --> 00:06.000\nFirst fill it with vinegar.\n\n01:15.000 --> 01:19.000\nThen rinse it twice with cold water.\n",
	} {
		site.HandleFunc(path, func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, text) })
	}
	site.HandleFunc("/shown", func(http.ResponseWriter, *http.Request) { w.shown.Add(1) })
	site.HandleFunc("POST /reserve", func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.reserved = append(w.reserved, r.FormValue("who")) //nolint:gosec // the test's own page
		fmt.Fprintf(rw, "Reserved for %s. Pick it up by Friday.", w.reserved[len(w.reserved)-1])
	})
	site.HandleFunc("/manual.pdf", func(rw http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("member"); err != nil {
			http.Error(rw, "members only", http.StatusForbidden)
			return
		}
		fmt.Fprint(rw, manual)
	})
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	w.shop = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return w
}

const manual = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [5 0 R 3 0 R] /Count 2>> endobj
5 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 72>> stream
BT /F 12 Tf 72 700 Td (Descale the kettle with vinegar monthly.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
`

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) setUpModel() {
	settings := fmt.Sprintf("model = \"fake/%s\"\n%sinput_price = 3\noutput_price = 15\n", w.fake.Name, w.fake.Config("fake"))
	w.must(w.home.WriteFile("config.toml", []byte(settings)))
}

func (w *world) play(steps ...llmtest.Step) {
	for _, step := range steps {
		w.steps <- step
	}
}

// hang has the model think until it is cancelled. The channel closes when it has begun to.
func (w *world) hang() <-chan struct{} {
	begun := make(chan struct{})
	w.play(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		close(begun)
		return llmtest.Hang()(ctx, request)
	})
	return begun
}

// lastInput is all that the model was last sent.
func (w *world) lastInput() string {
	requests := w.model.Requests()
	return inputOf(requests[len(requests)-1])
}

func inputOf(request llm.Request) (input string) {
	for _, message := range request.Messages {
		input += message.Text + "\n"
	}
	return input
}

func (w *world) wantReserved(names ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.reserved, names) {
		w.t.Fatalf("the shop has the reservations %q, want %q", w.reserved, names)
	}
}

// on calls a tool with the ref that the model was last shown for a node.
func on(node, tool string, args map[string]any) llmtest.Step {
	return func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		refs := regexp.MustCompile(`\[(e\d+)\] `+node).FindAllStringSubmatch(inputOf(request), -1)
		if refs == nil {
			return nil, fmt.Errorf("the model was shown no %s", node)
		}
		args["target"] = refs[len(refs)-1][1]
		return llmtest.Call(tool, args)(ctx, request)
	}
}

func typeName(name string) llmtest.Step {
	return on(`textbox "Name`, "browser_type", map[string]any{"text": name})
}

func clickReserve() llmtest.Step { return on(`button "Reserve"`, "browser_click", map[string]any{}) }

func finishFor(name string) llmtest.Step {
	return llmtest.Call("finish", map[string]any{
		"status": "done", "answer": "The Harbour kettle is reserved for **" + name + "**. Pick it up by Friday.", "evidence": []string{"Reserved for " + name + ". Pick it up by Friday."},
	})
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// gated holds a step back until a channel closes.
func gated(open <-chan struct{}, step llmtest.Step) llmtest.Step {
	return func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		select {
		case <-open:
		case <-ctx.Done():
		}
		return step(ctx, request)
	}
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatal("waited in vain for " + what)
		}
	}
}

func (w *world) awaitReservations(count int) {
	w.t.Helper()
	w.until("a reservation", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return len(w.reserved) >= count
	})
}
