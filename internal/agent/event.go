package agent

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/llm"
)

// outlet is shared by a turn and its sub-agents. Once it is closed, stragglers reach neither the listener nor the bill.
type outlet struct {
	mu      sync.Mutex
	onEvent func(Event)
	spent   llm.Usage
	closed  bool
}

// scope places a loop within a turn.
type scope struct {
	*outlet
	parent  string
	maxCost float64 // of the outer loop
}

type scopeKey struct{}

func newScope(onEvent func(Event)) scope { return scope{outlet: &outlet{onEvent: onEvent}} }

func (s scope) emit(ctx context.Context, event Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || ctx.Err() != nil {
		return
	}
	event.Parent = s.parent
	s.closed = event.Kind == EventEnd && s.parent == ""
	if s.onEvent != nil {
		s.onEvent(event)
	}
}

// spend adds to the turn's bill and returns the sum.
func (s scope) spend(usage llm.Usage) llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spent.Add(usage)
	return s.spent
}
