// Package job says how a piece of work ended: a run, a turn of a chat, an answer or a replay.
package job

import "github.com/errand/errand/internal/llm"

// Status says how a run or a turn ended.
type Status string

// The ways to end. Only the runtime gives Done to a run, once the model's claim has passed its checks.
const (
	Done    Status = "done"
	Partial Status = "partial"
	Blocked Status = "blocked" // a person is needed
	Failed  Status = "failed"
)

// Cause names what ended a run, when the model did not.
type Cause string

// The causes of an early end.
const (
	StepCap     Cause = "step_cap"
	CostCap     Cause = "cost_cap"
	Stalled     Cause = "stalled"      // the same calls again and again
	BadReplies  Cause = "bad_replies"  // corrections did not help
	BadEvidence Cause = "bad_evidence" // the model claimed a success that it could not show
	Unmet       Cause = "unmet"        // the judge found that the task was not done as asked
	NoVerdict   Cause = "no_verdict"   // the judge was asked, and gave none
	Refused     Cause = "refused"      // by the model
	NeedsPerson Cause = "needs_person"
	BadSetup    Cause = "bad_setup" // a tool can't work until the settings or the machine are mended
	ModelError  Cause = "model_error"
	StoreError  Cause = "store_error"
	Interrupted Cause = "interrupted"
	TimeLimit   Cause = "time_limit" // of a task that the HTTP API began
)

// Result is the end of a run or a turn.
type Result struct {
	Status   Status     `json:"status"`
	Answer   string     `json:"answer"`
	Evidence []Evidence `json:"evidence"`
	Output
	// Warnings are doubts that did not rule the result out, such as a figure in the answer that no source showed.
	Warnings []string `json:"warnings,omitempty"`
	Cause    Cause    `json:"cause,omitempty"`
	// Reason is the cause as a line for a person.
	Reason string    `json:"reason,omitempty"`
	Steps  int       `json:"steps"`
	Usage  llm.Usage `json:"usage"`
	Millis int64     `json:"duration_ms"`
	Receipt
	// Err is the error behind BadSetup, ModelError, StoreError and Interrupted.
	Err error `json:"-"`
}

// Evidence is a quote that the runtime found in a source.
type Evidence struct {
	Quote string `json:"quote"`
	URL   string `json:"url"`
	// Context is the text around the quote, if its line holds more.
	Context string `json:"context,omitempty"`
}
