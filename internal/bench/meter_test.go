package bench

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/llmtest"
)

// The model is as dear as one can be: a token for each byte, and every reply as long as it may be.
func TestTheCapIsNeverPassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		price := catalogue.Tier{Input: rapid.Float64Range(0.5, 30).Draw(t, "input"), Output: rapid.Float64Range(1, 150).Draw(t, "output")}
		facts, limit := catalogue.Facts{Tiers: []catalogue.Tier{price}}, rapid.Float64Range(0.001, 2).Draw(t, "cap")
		var billed, booked float64
		m := &meter{facts: facts, left: func() float64 { return limit - booked }, book: func(dollars float64) error { booked += dollars; return nil }}
		m.Model = llmtest.Script().Then(func(_ context.Context, req llm.Request) (*llm.Reply, error) {
			usage := llm.Usage{Input: len(req.Messages[0].Text), Output: req.MaxTokens}
			usage.Cost = facts.Cost(usage)
			billed += usage.Cost
			return &llm.Reply{Message: llm.Message{Text: "ok"}, Usage: usage}, nil
		})
		request := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: strings.Repeat("x", rapid.IntRange(1, 20_000).Draw(t, "bytes"))}}}
		var err error
		for err == nil {
			_, err = m.Generate(context.Background(), request, nil)
		}
		if !errors.Is(err, errCap) || billed > limit || math.Abs(billed-booked) > 1e-9 || math.Abs(billed-m.cost.Total()) > 1e-9 {
			t.Fatalf("%v: billed %g, booked %g, reported %g, cap %g", err, billed, booked, m.cost.Total(), limit)
		}
	})
}

func TestALostReplyStaysBooked(t *testing.T) {
	booked := 0.0
	m := &meter{
		Model: llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(llmtest.Cut("half a"))).Open(t),
		facts: catalogue.Facts{Tiers: []catalogue.Tier{{Output: 10}}},
		left:  func() float64 { return 0.2 - booked }, book: func(dollars float64) error { booked += dollars; return nil },
	}
	_, err := m.Generate(t.Context(), llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}}, nil)
	if want := longestReply * 10 / 1e6; err == nil || math.Abs(booked-want) > 1e-9 {
		t.Errorf("%v: booked %g, want %g", err, booked, want)
	}
}

func TestCostIsSplitByKindOfToken(t *testing.T) {
	facts := catalogue.Facts{Tiers: []catalogue.Tier{{Input: 2, Cached: 1, CacheWrite: 4, Output: 8}}}
	usage := llm.Usage{Input: 1e6, Cached: 1e6, CacheWrite: 1e6, Output: 1e6, Cost: 30} // twice the list price
	if got := split(facts, usage); math.Abs(got.Uncached-12)+math.Abs(got.Cached-2)+math.Abs(got.Output-16) > 1e-9 {
		t.Errorf("%+v", got)
	}
}
