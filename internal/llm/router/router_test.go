package router_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/llm/router"
)

var (
	hello = llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}}
	ok    = llmtest.Say("Hi.")
	down  = fail(llm.Unavailable, 0)
)

func fail(kind llm.Kind, wait time.Duration) llmtest.Step {
	return llmtest.Fail(&llm.Error{Kind: kind, Wait: wait})
}

// team is a route of members called a, b, c, each of which repeats its last step.
type team struct {
	*router.Route
	mu    sync.Mutex
	tried string
}

func newTeam(roundRobin bool, scripts ...[]llmtest.Step) *team {
	t := &team{}
	var members []*router.Member[llm.Model]
	for i, steps := range scripts {
		model, name, n := llmtest.Script(), string(rune('a'+i)), 0
		model.About = llm.Info{Provider: "p", Model: name, Window: 1000 * (3 - i), Vision: i == 0}
		members = append(members, &router.Member[llm.Model]{Model: model.Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
			t.mu.Lock()
			t.tried += name
			step := steps[min(n, len(steps)-1)]
			n++
			t.mu.Unlock()
			return step(ctx, req)
		})})
	}
	t.Route = router.New("test", roundRobin, members...)
	return t
}

func steps(list ...llmtest.Step) []llmtest.Step { return list }

func TestOneRequestsWalk(t *testing.T) {
	for name, c := range map[string]struct {
		scripts     [][]llmtest.Step
		tried       string
		kind        llm.Kind
		least, most time.Duration
	}{
		"fails over at once":          {scripts: [][]llmtest.Step{{down}, {fail(llm.RateLimited, time.Minute)}, {ok}}, tried: "abc"},
		"passes a bad account":        {scripts: [][]llmtest.Step{{fail(llm.OutOfMoney, 0)}, {fail(llm.BadKey, 0)}, {ok}}, tried: "abc"},
		"backs off, then gives up":    {[][]llmtest.Step{{down}}, "aaa", llm.Unavailable, 1490 * time.Millisecond, 1650 * time.Millisecond},
		"waits as long as it is told": {[][]llmtest.Step{{fail(llm.RateLimited, 7*time.Second), ok}}, "aa", "", 7 * time.Second, 7 * time.Second},
		"waits for the soonest":       {[][]llmtest.Step{{fail(llm.RateLimited, 9*time.Second)}, {fail(llm.RateLimited, 2*time.Second), ok}}, "abb", "", 2 * time.Second, 2 * time.Second},
		"won't wait long":             {scripts: [][]llmtest.Step{{fail(llm.RateLimited, 3*time.Minute)}}, tried: "a", kind: llm.RateLimited},
		"never waits for money":       {scripts: [][]llmtest.Step{{fail(llm.OutOfMoney, time.Second)}}, tried: "a", kind: llm.OutOfMoney},
		"reports the best hope":       {scripts: [][]llmtest.Step{{fail(llm.OutOfMoney, 0)}, {fail(llm.RateLimited, time.Hour)}}, tried: "ab", kind: llm.RateLimited},
		"hands back an overflow":      {scripts: [][]llmtest.Step{{fail(llm.Overflow, 0)}, {ok}}, tried: "a", kind: llm.Overflow},
		"asks again for a bad call":   {scripts: [][]llmtest.Step{{fail(llm.MalformedCall, 0)}}, tried: "aaa", kind: llm.MalformedCall},
		"moves on from a silent cut":  {scripts: [][]llmtest.Step{{llmtest.Cut("")}, {ok}}, tried: "ab"},
		"never splices":               {scripts: [][]llmtest.Step{{llmtest.Cut("Half")}, {ok}}, tried: "a", kind: llm.CutStream},
	} {
		synctest.Test(t, func(t *testing.T) {
			route, started := newTeam(false, c.scripts...), time.Now()
			_, err := route.Generate(t.Context(), hello, func(string) {})
			if took := time.Since(started); llm.KindOf(err) != c.kind || route.tried != c.tried || took < c.least || took > c.most {
				t.Errorf("%s: tried %s in %s, and got %v (%s)", name, route.tried, took, err, llm.KindOf(err))
			}
		})
	}
}

func TestLaterRequestsLearnFromEarlierOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		route := newTeam(false, steps(fail(llm.RateLimited, 30*time.Second), ok), steps(down, ok), steps(ok))
		for _, pause := range []time.Duration{0, time.Second, 10 * time.Second, 20 * time.Second} {
			time.Sleep(pause)
			if _, err := route.Generate(t.Context(), hello, nil); err != nil {
				t.Fatal(err)
			}
			route.tried += " "
		}
		if route.tried != "abc c b a " {
			t.Errorf("tried %q", route.tried)
		}
	})
}

func TestRoundRobinIsEvenUnderConcurrency(t *testing.T) {
	route := newTeam(true, steps(ok), steps(ok), steps(ok))
	var all sync.WaitGroup
	for range 300 {
		all.Go(func() { _, _ = route.Generate(t.Context(), hello, nil) })
	}
	all.Wait()
	if a, b := strings.Count(route.tried, "a"), strings.Count(route.tried, "b"); a != 100 || b != 100 || len(route.tried) != 300 {
		t.Errorf("%d and %d of %d", a, b, len(route.tried))
	}
	if got := fmt.Sprint(route.Info()); got != "{route test 1000 false}" {
		t.Errorf("the route promises %s", got)
	}
}

func TestAConversationStaysWhileItCan(t *testing.T) {
	route := newTeam(true, steps(ok), steps(ok, ok, ok, down), steps(ok))
	req := llm.Request{Messages: []llm.Message{hello.Messages[0], {Role: llm.Assistant, Opaque: &llm.Opaque{Provider: "p", Model: "b"}}, hello.Messages[0]}}
	for range 4 {
		if _, err := route.Generate(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
	}
	if route.tried != "bbbba" {
		t.Errorf("tried %q", route.tried)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := newTeam(false, steps(fail(llm.RateLimited, time.Minute), ok)).Generate(ctx, hello, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestANewRoundRobinRouteMayBeginWithAnyMember(t *testing.T) {
	first := map[string]bool{}
	for range 200 { // the chance of missing one of three is below 1e-34
		route := newTeam(true, steps(ok), steps(ok), steps(ok))
		if _, err := route.Generate(t.Context(), hello, nil); err != nil {
			t.Fatal(err)
		}
		first[route.tried] = true
	}
	if len(first) != 3 {
		t.Errorf("routes began only with %v", first)
	}
}
