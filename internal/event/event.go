// Package event is how any job tells of its progress. The terminal, the API's stream, the trace and Go programs all follow this one type.
package event

import (
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// Kind tells events apart.
type Kind string

// A turn is a series of steps and then one End, after which nothing more of it comes.
// Each Call is followed by its Result, unless the turn is interrupted; parallel calls interleave.
const (
	Step     Kind = "step"     // the model is being asked
	Text     Kind = "text"     // Text is a piece of its reply
	Discard  Kind = "discard"  // the text of this step is void, for the reason in Text
	Call     Kind = "call"     // Call begins
	Result   Kind = "result"   // Call has ended with Output
	Notice   Kind = "notice"   // Text tells of a retry, a correction or a shortened context
	Progress Kind = "progress" // Text tells how far a job has got, such as the page that it is at
	Criteria Kind = "criteria" // Criteria are what must be true at the end
	Plan     Kind = "plan"     // Plan is the model's, with its progress
	End      Kind = "end"      // Result is set
)

// Event is something that happened in the loop.
type Event struct {
	Kind Kind `json:"kind"`
	// Parent is the id of the call whose sub-agent the event comes from, and empty for the outer loop.
	Parent   string          `json:"parent,omitempty"`
	Step     int             `json:"step"`
	Text     string          `json:"text,omitempty"`
	Call     *llm.ToolCall   `json:"call,omitempty"`
	Output   *tool.Result    `json:"output,omitempty"`
	Millis   int64           `json:"duration_ms,omitempty"` // of a call
	Criteria []job.Criterion `json:"criteria,omitempty"`
	Plan     *job.Plan       `json:"plan,omitempty"`
	Result   *job.Result     `json:"result,omitempty"`
}
