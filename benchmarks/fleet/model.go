package main

import (
	"context"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/benchmarks/scripted"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// provider serves one daemon's scripted model and judge, so that a kill can be aimed at its review.
type provider struct {
	*httptest.Server
	// reviewing counts the reviews that are under way.
	reviewing atomic.Int64
}

func startProvider() *provider {
	p := &provider{}
	judge := &scripted.Judge{Proof: "Ordered", DuringReview: p.ponder}
	p.Server = httptest.NewServer(llmtest.NewFake(llmtest.Chat, judge.Beside(order)))
	return p
}

func (p *provider) env() []string {
	return []string{"ERRAND_BASE_URL=" + p.URL + "/v1", "ERRAND_MODEL=scripted", "ERRAND_JUDGE=all"}
}

// ponder makes a review last up to a second.
func (p *provider) ponder(ctx context.Context) {
	p.reviewing.Add(1)
	defer p.reviewing.Add(-1)
	select {
	case <-ctx.Done():
	case <-time.After(rand.N(time.Second)):
	}
}

// awaitReview gives the index of a provider that is reviewing a write, or -1 if none begins in time.
func awaitReview(providers []*provider, patience time.Duration) int {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		at := slices.IndexFunc(providers, func(p *provider) bool { return p.reviewing.Load() > 0 })
		if at >= 0 || time.Now().After(deadline) {
			return at
		}
	}
}

// order is the model. It clicks until it sees the confirmation, so only errand keeps it from ordering twice.
func order(ctx context.Context, request llm.Request) (*llm.Reply, error) {
	if strings.Contains(request.Messages[len(request.Messages)-1].Text, "Ordered") {
		return llmtest.Call("finish", `{"status":"done","answer":"The order is placed.","evidence":["Ordered"]}`)(ctx, request)
	}
	return llmtest.Call("browser_click", `{"target":"button \"Order\""}`)(ctx, request)
}
