package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/store/storetest"
)

func TestAThousandStreamsSurviveTwoFailingProviders(t *testing.T) {
	const streams = 1000
	var arrived atomic.Int64
	allIn := make(chan struct{})
	// The healthy provider answers nobody until all are in flight at once.
	healthy := llmtest.Serve(t, llmtest.Anthropic, llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		if arrived.Add(1) == streams {
			close(allIn)
		}
		select {
		case <-allIn:
		case <-time.After(time.Minute):
		}
		return llmtest.Say("echo "+req.Messages[0].Text)(ctx, req)
	}))
	limited := llmtest.Serve(t, llmtest.Responses, llmtest.Script().Then(llmtest.Fail(&llm.Error{Kind: llm.RateLimited, Wait: time.Minute})))
	down := httptest.NewUnstartedServer(nil)
	defer down.Close()
	go func() { // it keeps its port, lest another server get it, and drops every connection
		for conn, err := down.Listener.Accept(); err == nil; conn, err = down.Listener.Accept() {
			conn.Close()
		}
	}()
	g := start(t, parse(t, healthy.Config("healthy")+limited.Config("limited")+fmt.Sprintf(`
		[providers.down]
		base_url = "http://%s/v1"
		[routes.fast]
		models = ["down/m", "limited/%s", "healthy/%s"]
		order = "round-robin"
		[gateway.plans.team]
		requests = %d`, down.Listener.Addr(), limited.Name, healthy.Name, streams)))
	key := g.key("ada", "team")

	statuses := crowd(streams+50, func(i int) response {
		r := g.call(key, "/chat/completions", fmt.Sprintf(`{"model":"fast","stream":true,"messages":[{"role":"user","content":"n%d."}]}`, i))
		if r.status == 200 && !strings.Contains(r.body, fmt.Sprintf(`"n%d."`, i)) {
			t.Errorf("stream %d got %s", i, r.body)
		}
		return r
	})
	if statuses[200] != streams || statuses[429] != 50 || arrived.Load() != streams || len(limited.Bodies()) == 0 {
		t.Errorf("statuses %v; %d reached the healthy provider and %d the limited one", statuses, arrived.Load(), len(limited.Bodies()))
	}
}

func TestQuotasHoldAcrossGatewaysAndRestarts(t *testing.T) {
	for name, database := range map[string]string{"sqlite": filepath.Join(t.TempDir(), "shared.db"), "postgres": storetest.Postgres(t)} {
		t.Run(name, func(t *testing.T) {
			fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(func(context.Context, llm.Request) (*llm.Reply, error) {
				return &llm.Reply{Message: llm.Message{Text: "Hi."}, Usage: llm.Usage{Input: 10, Output: 90}}, nil
			}))
			cfg := parse(t, fake.Config("p")+fmt.Sprintf(`input_price = 1000
				output_price = 1000
				[routes.fast]
				models = ["p/fake-model"]
				[gateway]
				database = '%s'
				plans.requests = {requests = 137}
				plans.tokens = {tokens = 3700, max_output = 90}
				plans.cost = {cost = 2.3, max_output = 90}
				plans.rate = {requests_per_minute = 11}`, database))
			pair := []*running{start(t, cfg), start(t, cfg)}
			keys := map[string]string{}
			for plan, want := range map[string]int{"requests": 137, "tokens": 37, "cost": 23, "rate": 11} {
				keys[plan] = pair[0].key(plan+"-user", plan)
				both := []string{keys[plan], pair[1].key(plan+"-user", plan)}
				if got := crowd(200, func(i int) response { return pair[i%2].chat(both[i/2%2]) }); got[200] != want || got[429] != 200-want {
					t.Errorf("the plan %s admits %d, and the statuses are %v", plan, want, got)
				}
			}
			if _, err := pair[0].book.Revoke(t.Context(), "cost-user"); err != nil || pair[1].chat(keys["cost"]).status != 401 {
				t.Errorf("the other gateway took a revoked key (%v)", err)
			}
			pair[0].stop()
			pair[1].stop()

			g := start(t, cfg)
			if r := g.chat(keys["requests"]); r.code() != "insufficient_quota" || r.header.Get("X-Should-Retry") != "false" {
				t.Errorf("after a restart: %+v", r)
			}
			if r := g.chat(keys["rate"]); r.code() != "rate_limit_exceeded" || r.header.Get("Retry-After") == "" {
				t.Errorf("after a restart: %+v", r)
			}
			report, err := g.book.Report(t.Context(), "tokens-user", time.Now().Add(-time.Hour), time.Now())
			if got := fmt.Sprint(report); err != nil || got != "[{tokens-user p/fake-model 37 370 0 3330 3.7}]" {
				t.Errorf("the report is %s, %v", got, err)
			}
		})
	}
}

func TestARequestThatGotNothingCostsNothing(t *testing.T) {
	g, key, _ := over(t, llmtest.Chat, llmtest.Script(llmtest.Fail(&llm.Error{Kind: llm.Unavailable, Final: true}), llmtest.Say("Hi.")), "requests = 1\ntokens = 5000")
	for _, want := range []int{503, 200, 429} {
		if r := g.chat(key); r.status != want {
			t.Errorf("want %d, got %+v", want, r)
		}
	}
	if used := g.standing(key); used.Requests.Used != 1 || used.Tokens.Used != 9 {
		t.Errorf("%+v", used)
	}
}

func TestHangingUpStopsTheProviderAndIsStillCharged(t *testing.T) {
	asked, dropped := make(chan struct{}), make(chan struct{})
	g, key, _ := over(t, llmtest.Chat, llmtest.Script(func(ctx context.Context, _ llm.Request) (*llm.Reply, error) {
		close(asked)
		<-ctx.Done()
		close(dropped)
		return nil, ctx.Err()
	}), "tokens = 5000")
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		if reply, err := g.send(ctx, key, "/chat/completions", `{"model":"fast","stream":true,`+hello+`}`); err == nil {
			_, _ = io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
		}
	}()
	<-asked
	if r := g.chat(key); r.code() != "rate_limit_exceeded" || !strings.Contains(r.body, "on hold") {
		t.Errorf("while the quota is on hold: %+v", r)
	}
	hangUp()
	<-dropped
	cfg := g.cfg
	g.stop()
	if used := start(t, cfg).standing(key); used.Requests.Used != 1 || used.Tokens.Used != 5 {
		t.Errorf("%+v", used)
	}
}
