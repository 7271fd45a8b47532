package agent

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// Kind tells events apart.
type Kind string

// A turn is a series of steps and then one EventEnd, after which nothing more of it comes.
// Each EventCall is followed by its EventResult, unless the turn is interrupted; parallel calls interleave.
const (
	EventStep    Kind = "step"    // the model is being asked
	EventText    Kind = "text"    // Text is a piece of its reply
	EventDiscard Kind = "discard" // the text of this step is void, for the reason in Text
	EventCall    Kind = "call"    // Call begins
	EventResult  Kind = "result"  // Call has ended with Output
	EventNotice  Kind = "notice"  // Text tells of a retry, a correction or a shortened context
	EventEnd     Kind = "end"     // Result is set
)

// Event is something that happened in the loop.
type Event struct {
	Kind Kind `json:"kind"`
	// Parent is the id of the call whose sub-agent the event comes from, and empty for the outer loop.
	Parent string        `json:"parent,omitempty"`
	Step   int           `json:"step"`
	Text   string        `json:"text,omitempty"`
	Call   *llm.ToolCall `json:"call,omitempty"`
	Output *tool.Result  `json:"output,omitempty"`
	Millis int64         `json:"duration_ms,omitempty"` // of a call
	Result *Result       `json:"result,omitempty"`
}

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
