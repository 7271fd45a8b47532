package gateway_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway"
	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm/llmtest"
)

// running is a gateway on loopback.
type running struct {
	t    *testing.T
	url  string
	book *ledger.Ledger
	cfg  *config.Config
	stop func()
}

func parse(t *testing.T, toml string) *config.Config {
	t.Helper()
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(toml), func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func start(t *testing.T, cfg *config.Config) *running {
	t.Helper()
	book, err := ledger.Open(t.Context(), cfg.Gateway.Database)
	if err != nil {
		t.Fatal(err)
	}
	service, err := gateway.New(t.Context(), cfg, book, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- service.Serve(ctx, listener) }()
	g := &running{t: t, url: "http://" + listener.Addr().String() + "/v1", book: book, cfg: cfg}
	g.stop = sync.OnceFunc(func() {
		client.CloseIdleConnections()
		cancel()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		book.Close()
	})
	t.Cleanup(g.stop)
	return g
}

// over starts a gateway whose route "fast" is one fake provider, and whose plan "team" has the given lines.
func over(t *testing.T, api llmtest.API, script *llmtest.Model, plan string) (g *running, key string, fake *llmtest.Fake) {
	fake = llmtest.Serve(t, api, script)
	g = start(t, parse(t, fake.Config("p")+"input_price = 1\noutput_price = 2\n[routes.fast]\nmodels = ['p/"+fake.Name+"']\n[gateway.plans.team]\n"+plan))
	return g, g.key("ada", "team"), fake
}

func (g *running) key(user, plan string) string {
	g.t.Helper()
	key, err := g.book.AddKey(g.t.Context(), user, plan)
	if err != nil {
		g.t.Fatal(err)
	}
	return key
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

type response struct {
	status int
	header http.Header
	body   string
}

func (r response) code() string {
	var body struct{ Error struct{ Code string } }
	_ = json.Unmarshal([]byte(r.body), &body)
	return body.Error.Code
}

func (g *running) send(ctx context.Context, key, path, body string) (*http.Response, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	return client.Do(request)
}

func (g *running) call(key, path, body string) response {
	reply, err := g.send(g.t.Context(), key, path, body)
	if err != nil {
		return response{body: err.Error()}
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return response{reply.StatusCode, reply.Header, string(text)}
}

const hello = `"messages":[{"role":"user","content":"Hello"}]`

func (g *running) chat(key string) response {
	return g.call(key, "/chat/completions", `{"model":"fast","stream":true,`+hello+`}`)
}

func (g *running) standing(key string) ledger.Standing {
	g.t.Helper()
	var body struct{ Quota ledger.Standing }
	if err := json.Unmarshal([]byte(g.call(key, "/usage", "").body), &body); err != nil {
		g.t.Fatal(err)
	}
	return body.Quota
}

// crowd makes n requests at once, and counts the statuses. A 200 counts only if its stream is whole.
func crowd(n int, request func(i int) response) map[int]int {
	var mu sync.Mutex
	var all sync.WaitGroup
	statuses := map[int]int{}
	for i := range n {
		all.Go(func() {
			r := request(i)
			if r.status == http.StatusOK && !strings.HasSuffix(r.body, "data: [DONE]\n\n") {
				r.status = -1
			}
			mu.Lock()
			defer mu.Unlock()
			statuses[r.status]++
		})
	}
	all.Wait()
	return statuses
}
