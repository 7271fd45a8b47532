package agent

import (
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
)

//nolint:revive // short names within the loop
type (
	Status   = job.Status
	Cause    = job.Cause
	Result   = job.Result
	Evidence = job.Evidence
	Event    = event.Event
	Kind     = event.Kind
)

//nolint:revive // short names within the loop
const (
	Done         = job.Done
	Partial      = job.Partial
	Blocked      = job.Blocked
	Failed       = job.Failed
	StepCap      = job.StepCap
	CostCap      = job.CostCap
	Stalled      = job.Stalled
	BadReplies   = job.BadReplies
	BadEvidence  = job.BadEvidence
	Refused      = job.Refused
	NeedsPerson  = job.NeedsPerson
	BadSetup     = job.BadSetup
	ModelError   = job.ModelError
	StoreError   = job.StoreError
	Interrupted  = job.Interrupted
	EventStep    = event.Step
	EventText    = event.Text
	EventDiscard = event.Discard
	EventCall    = event.Call
	EventResult  = event.Result
	EventNotice  = event.Notice
	EventEnd     = event.End
)
