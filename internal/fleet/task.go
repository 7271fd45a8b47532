package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
)

// Type is the kind of work that a task is.
type Type string

// The types of task.
const (
	Extract Type = "extract"
	Audit   Type = "audit"
	Script  Type = "script"
	Act     Type = "act"
)

// ReadOnly reports whether no write of such a task may leave the browser.
func (t Type) ReadOnly() bool { return t == Extract || t == Audit }

// State is where a task stands.
type State string

// The states of a task.
const (
	Queued    State = "queued"
	Running   State = "running"
	Review    State = "review"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// States lists them all.
var States = []State{Queued, Running, Review, Succeeded, Failed, Cancelled}

// Final reports whether nothing more happens to a task unless it is retried.
func (s State) Final() bool { return s == Succeeded || s == Failed || s == Cancelled }

// Question is what a task in Review asks of a person.
type Question string

// The questions of a review.
const (
	// ApproveDryRun asks whether the real run may send the pending write.
	ApproveDryRun Question = "dry_run"
	// ApproveWrite asks the same while a slot holds the write back.
	ApproveWrite Question = "write"
	// Unsure asks whether the writes in the journal did the job.
	Unsure Question = "unsure"
	// NeedsAnswer is the model's own question, which is the task's Reason.
	NeedsAnswer Question = "question"
)

// Verdict is a person's word on a result.
type Verdict string

// The verdicts.
const (
	Accepted Verdict = "accepted"
	Rejected Verdict = "rejected"
)

// Spec is a task as it is asked for.
type Spec struct {
	Type   Type   `json:"type" enum:"extract,audit,script,act"`
	Target string `json:"target,omitempty"`
	// Targets makes the task a parent, with one child for each.
	Targets     []string          `json:"targets,omitempty"`
	Schema      string            `json:"schema,omitempty" doc:"For extract, or for an act that ends in data: a schema of the registry"`
	Template    string            `json:"template,omitempty" doc:"For audit: a template of the registry"`
	Procedure   string            `json:"procedure,omitempty" doc:"For script: NAME or NAME@REVISION"`
	Instruction string            `json:"instruction,omitempty" doc:"For act: what to do. For extract: which records to take"`
	Vars        map[string]string `json:"vars,omitempty"`
	MaxSeconds  int               `json:"max_seconds,omitempty"`
	DryRun      bool              `json:"dry_run_required,omitempty"`
	Priority    int               `json:"priority,omitempty" doc:"From 1, the most urgent, to 4; by default 2"`
	Key         string            `json:"key" required:"false" doc:"A task with a key that is known is not added again"`
	Pool        string            `json:"pool,omitempty"`
	Login       string            `json:"login,omitempty" doc:"A canary of the registry, or none; by default that of the target's site"`

	// Origin says where the task came from. One that begins with Backlog was written by an outsider.
	Origin string `json:"-"`
	// Local marks a task from this machine's command line, whose Procedure may be a file.
	Local bool `json:"-"`
	// Allow lists further hosts that this task may write to.
	Allow []string `json:"-"`
}

// Backlog begins the origin of a task that an issue's author wrote. It reaches private addresses only if they are allowed, and no files.
const Backlog = "backlog:"

// Task is a Spec and what has become of it.
type Task struct {
	ID    int64 `json:"id"`
	State State `json:"state" enum:"queued,running,review,succeeded,failed,cancelled"`
	// StateID lets an action be bound to the task as it was shown.
	StateID string `json:"state_id,omitempty" doc:"New whenever the task changes its state, is tried again or gets a verdict"`
	Spec
	Origin   string `json:"origin"`
	Site     string `json:"site,omitempty"`
	Parent   int64  `json:"parent,omitempty"`
	Children int    `json:"children,omitempty"`
	// Tries counts the attempts that were begun.
	Tries int `json:"tries"`
	// Reason says why it failed, waits or is in review.
	Reason   string          `json:"reason,omitempty"`
	Review   Question        `json:"review,omitempty"`
	ReviewID string          `json:"review_id,omitempty" doc:"New for each question that the task asks"`
	Pending  *Write          `json:"pending,omitempty"`
	Approved *Write          `json:"approved,omitempty"`
	Verdict  Verdict         `json:"verdict,omitempty"`
	Note     string          `json:"note,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	// Cost is that of all attempts, and Millis the length of the last.
	Cost     float64   `json:"cost_usd"`
	Millis   int64     `json:"duration_ms"`
	Created  time.Time `json:"created"`
	Due      time.Time `json:"due,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`

	pin      string
	job      int64  // River's id for it, while it is queued
	lane     string // the queue of that job
	attempt  string // the only one that may write
	failures int
}

// StateID names one moment in a task's life.
func StateID(state State, review Question, verdict Verdict, tries int, finished time.Time) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, state, review, verdict, tries, millisOf(finished))))
}

// Write is a request that waits for approval, or has got it.
type Write struct {
	guard.Shown
	// Fingerprint is equal for requests that differ only in one-time tokens.
	Fingerprint string `json:"fingerprint"`
	// Held is when a slot began to hold it back.
	Held time.Time `json:"held,omitzero"`
}

// Ending is how an attempt ended.
type Ending string

// The endings of an attempt.
const (
	Done Ending = "done"
	// Faulted may go better another time, and Permanent will not.
	Faulted   Ending = "failed"
	Permanent Ending = "fatal"
	// Interrupted means that the worker or its browser went.
	Interrupted Ending = "interrupted"
	// Deferred means that a login or a halt is in the way, which is no fault of the task.
	Deferred Ending = "deferred"
	// Rehearsed means that it stopped before a write that needs approval.
	Rehearsed Ending = "dry_run"
	// Withdrawn means that a person cancelled the task or rejected its write.
	Withdrawn Ending = "withdrawn"
)

// Attempt is one try at a task.
type Attempt struct {
	ID       string    `json:"id"`
	Number   int       `json:"number"`
	Slot     string    `json:"slot"`
	DryRun   bool      `json:"dry_run,omitempty"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	Outcome  Ending    `json:"outcome,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Usage    llm.Usage `json:"usage"`
	// Journal has the requests that may have left.
	Journal []guard.Entry `json:"journal"`
}

// Detail is a task with its attempts.
type Detail struct {
	*Task
	Attempts []Attempt `json:"attempts"`
}

// Refusal is the error for a task that is malformed, or for a request that doesn't fit a task's state. Trying again won't help.
type Refusal struct {
	Reason string
	// Field is the JSON name of the field at fault, if one is.
	Field string
	// FormReason is for a person at a form, where Reason speaks of flags, commands or files. Otherwise it is empty.
	FormReason string
}

func (r *Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }

func refuseField(field, format string, args ...any) *Refusal {
	return &Refusal{Field: field, Reason: fmt.Sprintf(format, args...)}
}

// InForm sets FormReason.
func (r *Refusal) InForm(format string, args ...any) *Refusal {
	r.FormReason = fmt.Sprintf(format, args...)
	return r
}

var (
	// ErrNotFound is wrapped by the error for a task, a schedule or a halt that doesn't exist.
	ErrNotFound = errors.New("not found")
	// ErrStale is the error for an attempt that is no longer its task's.
	ErrStale = errors.New("the attempt is no longer the task's current one")
)
