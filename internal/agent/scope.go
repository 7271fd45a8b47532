package agent

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
)

// sink takes the events and the usage of a turn, its sub-agents and its judge.
// Once it is closed, stragglers no longer reach the listener.
type sink struct {
	mu      sync.Mutex
	onEvent func(event.Event)
	spent   llm.Usage
	closed  bool
}

// scope is what a turn shares with its sub-agents.
type scope struct {
	*sink
	judged *judge.Case
	// parent is the call that started a sub-agent. It is empty in the outer loop.
	parent  string
	maxCost float64 // of the outer loop
}

type scopeKey struct{}

// openScope begins the work on a message of the person's. The outer loop's report closes it.
func openScope(ctx context.Context, config Config, task judge.Task) scope {
	s := scope{sink: &sink{onEvent: config.OnEvent}, maxCost: config.MaxCost}
	task.Earlier = withMaterial(task.Earlier, config.Material)
	hooks := s // without the case, which is assigned while the hooks may already run
	s.judged = config.Judge.Open(ctx, task, judge.Hooks{
		Spend:  func(usage llm.Usage) { hooks.spend(usage) },
		Notice: func(line string) { hooks.emit(ctx, event.Event{Kind: event.Notice, Text: line}) },
	})
	return s
}

func (s scope) emit(ctx context.Context, e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || ctx.Err() != nil {
		return
	}
	e.Parent = s.parent
	s.closed = e.Kind == event.End && s.parent == ""
	if s.onEvent != nil {
		s.onEvent(e)
	}
}

// spend adds to the turn's bill and returns the sum.
func (s scope) spend(usage llm.Usage) llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spent.Add(usage)
	return s.spent
}
