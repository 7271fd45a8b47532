package bench

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"sync"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
)

const (
	// A priced reply is held to longestReply tokens, so that its cost is known beforehand.
	longestReply  = 16384
	shortestReply = 1024
	// Providers add instructions of their own to a request with tools.
	hiddenTokens  = 1000
	tokensOfImage = 5000
)

var errCap = errors.New("the next request could pass the cap")

// meter stands before the model of one run. It books the most that a request can cost before it is sent, and the true cost after.
type meter struct {
	llm.Model
	facts catalogue.Facts
	// left is what may still be spent, and book records a change in what has been, durably.
	left func() float64
	book func(dollars float64) error

	// mu is held for a whole request, so taking it waits for one that the loop has abandoned.
	mu       sync.Mutex
	cost     Cost
	snapshot string
	// halt is errCap, or the failure to book. It makes the run void.
	halt error
}

func (m *meter) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	worst, squeezed := m.bound(&req)
	if m.reserve(worst); m.halt != nil {
		return nil, m.halt
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	held, record := true, llm.Recorder(ctx)
	reply, err := m.Model.Generate(llm.WithRecorder(ctx, func(e llm.Exchange) {
		if record != nil {
			record(e)
		}
		if named := modelField().FindStringSubmatch(e.Response); named != nil && e.Error == "" {
			m.snapshot = named[1]
		}
		// A reply that was lost may have been billed in full. Its booking stays, and the client's retry needs a new one.
		if e.Error != "" && (e.Status == http.StatusOK || e.Status == 0 && ctx.Err() != nil) && held {
			if held = ctx.Err() == nil && m.reserve(worst); !held {
				cancel()
			}
		}
	}), req, onText)
	settlement := 0.0
	if held {
		settlement -= worst
	}
	if err == nil {
		settlement += reply.Usage.Cost
		m.cost.add(split(m.facts, reply.Usage), 1)
		if squeezed && reply.Stop == llm.StopLength {
			m.halt = errCap // the cap cut the reply short, which is no fault of the model's
		}
	}
	if settlement != 0 {
		m.halt = errors.Join(m.halt, m.book(settlement))
	}
	if m.halt != nil {
		return nil, m.halt
	}
	return reply, err
}

func (m *meter) reserve(dollars float64) bool {
	// A server that calls itself free may charge after all, as a gateway does; then nothing is left.
	if left := m.left(); dollars > left || left <= 0 {
		m.halt = errCap
	} else if dollars > 0 {
		m.halt = m.book(dollars)
	}
	return m.halt == nil
}

// bound limits the reply to what is affordable, and gives the most that the request can then cost. No token is shorter than a byte.
func (m *meter) bound(req *llm.Request) (worst float64, squeezed bool) {
	prompt := hiddenTokens + len(req.System) + len(req.Schema)
	tools, _ := json.Marshal(req.Tools) // the loop has checked the schemas
	prompt += len(tools)
	for _, message := range req.Messages {
		prompt += len(message.Images) * tokensOfImage
		message.Images = nil
		text, _ := json.Marshal(message)
		prompt += len(text)
	}
	price := m.facts.Price(prompt)
	worst = float64(prompt) * max(price.Input, price.Cached, price.CacheWrite) / 1e6
	if price.Output == 0 {
		return worst, false
	}
	affordable := (m.left() - worst) * 1e6 / price.Output
	req.MaxTokens = max(shortestReply, int(min(affordable-1, longestReply)))
	return worst + float64(req.MaxTokens)*price.Output/1e6, req.MaxTokens < longestReply
}

// split shares out a request's cost, which the provider may have stated itself, by the list prices.
func split(facts catalogue.Facts, usage llm.Usage) (cost Cost) {
	price := facts.Price(usage.Prompt())
	listed := Cost{
		Uncached: float64(usage.Input)*price.Input + float64(usage.CacheWrite)*price.CacheWrite,
		Cached:   float64(usage.Cached) * price.Cached, Output: float64(usage.Output) * price.Output,
	}
	if listed.Total() == 0 {
		return Cost{Uncached: usage.Cost}
	}
	cost.add(listed, usage.Cost/listed.Total())
	return cost
}

// modelField finds the name that a reply gives its model, in any API. Within generated text the quotes would be escaped.
var modelField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"model":\s*"([^"\\]{1,200})"`) })
