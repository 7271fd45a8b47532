package job

import (
	"fmt"

	"github.com/errand/errand/internal/evidence"
)

// Receipt tells a person what was to be done, what the judge found, and what was sent.
type Receipt struct {
	// Verified is true only after a verdict that found every criterion met, and nothing changed unasked.
	Verified bool        `json:"verified"`
	Criteria []Criterion `json:"criteria,omitzero"`
	// Writes are those that left or were stopped, in order.
	Writes []Write `json:"writes,omitempty"`
	// Unasked are changes that the judge found, and that the task did not ask for.
	Unasked []string `json:"unasked,omitempty"`
}

// Judged reports whether there was a verdict, for or against.
func (r Receipt) Judged() bool { return len(r.Criteria) > 0 && r.Criteria[0].Verdict != "" }

// Criterion is one thing that must be true when a task is done.
type Criterion struct {
	Text string        `json:"text"`
	Kind CriterionKind `json:"kind" enum:"answer,change,limit"`
	// Method says how the thing that it is about has to be found, where that takes more than its name.
	Method Method `json:"method,omitempty" enum:"compare,first,count,list"`
	// Verdict is empty if no judge gave one.
	Verdict  Verdict    `json:"verdict,omitempty" enum:"met,unmet,unknown"`
	Reason   string     `json:"reason,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// CriterionKind says what a criterion asks for.
type CriterionKind string

// The kinds of criterion.
const (
	AnswerCriterion CriterionKind = "answer" // the person wants to be told something
	ChangeCriterion CriterionKind = "change" // something must be different afterwards
	LimitCriterion  CriterionKind = "limit"  // something must not happen
)

// Method is a way to find something among the entries of a list.
type Method string

// The methods.
const (
	ByComparing Method = "compare" // such as the cheapest
	ByPosition  Method = "first"   // such as the top or the latest entry
	ByCounting  Method = "count"
	ByListing   Method = "list"
)

// Verdict is the judge's finding on a criterion.
type Verdict string

// The verdicts.
const (
	Met     Verdict = "met"
	NotMet  Verdict = "unmet"
	Unknown Verdict = "unknown" // the record does not show it
)

// Write is a request, or a call of a tool, that was to alter something.
type Write struct {
	// Action is what caused it, such as `click button "Save"`.
	Action string           `json:"action"`
	Method string           `json:"method"`
	URL    string           `json:"url"`
	Fields []evidence.Field `json:"fields,omitempty"`
	State  WriteState       `json:"state" enum:"sent,rejected,stopped,unknown"`
	// Status is the server's, if it answered. Reason says why a write was stopped or has no answer.
	Status int    `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// WriteState says what became of a write.
type WriteState string

// The states of a write.
const (
	WriteSent     WriteState = "sent"
	WriteRejected WriteState = "rejected" // by the server
	WriteStopped  WriteState = "stopped"  // it never left
	WriteUnknown  WriteState = "unknown"  // it may or may not have taken effect
)

// StateOf says what became of a request that is a write.
func StateOf(request evidence.Request) WriteState {
	switch {
	case request.Fate == evidence.Stopped:
		return WriteStopped
	case request.Fate == evidence.Unanswered:
		return WriteUnknown
	case request.Failed():
		return WriteRejected
	}
	return WriteSent
}

// Fate is the state of a write with its status or reason, as a person reads it.
func (w Write) Fate() string {
	fate := string(w.State)
	if w.State == WriteUnknown {
		fate = "outcome unknown"
	}
	if w.Status != 0 {
		fate += fmt.Sprintf(" (%d)", w.Status)
	}
	if w.Reason != "" {
		fate += ": " + w.Reason
	}
	return fate
}
