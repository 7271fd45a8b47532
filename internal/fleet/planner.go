package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// Merged is the result of a task with several targets.
type Merged struct {
	// Status is done if every child succeeded, failed if none did, and otherwise partial.
	Status    string `json:"status"`
	Answer    string `json:"answer"`
	Succeeded int    `json:"succeeded"`
	Parts     []Part `json:"parts"`
}

// Part is one child's share in a Merged.
type Part struct {
	ID     int64           `json:"id"`
	Target string          `json:"target"`
	State  State           `json:"state"`
	Reason string          `json:"reason,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// maxMerged bounds the children's results that a parent repeats. The rest are found under their own ids.
const maxMerged = 16 << 20

func (c *change) children(parent int64) ([]*Task, error) {
	return collect(c.ctx, c.tx, scanTask, selectTasks+"WHERE parent > 0 AND parent = $1 ORDER BY id", parent)
}

// followChildren keeps a parent running while any child is open, and then gives it their results.
func (c *change) followChildren(id int64) error {
	var state State
	var open bool
	err := c.row(`SELECT state, EXISTS (SELECT 1 FROM fleet_tasks WHERE parent > 0 AND parent = $1 AND state IN ('queued', 'running', 'review'))
		FROM fleet_tasks WHERE id = $1`, id).Scan(&state, &open)
	if err != nil || open && state == Running {
		return err
	}
	parent, err := c.task(id)
	if err != nil {
		return err
	}
	parent.Started, parent.Reason, parent.Result, parent.Verdict = cmp.Or(parent.Started, c.now), "", nil, ""
	if open {
		return c.move(parent, Running)
	}
	children, err := c.children(id)
	if err != nil {
		return err
	}
	merged, size, cancelled := Merged{Status: "partial"}, 0, 0
	parent.Cost, parent.Millis = 0, c.now.Sub(parent.Started).Milliseconds()
	for _, child := range children {
		part := Part{ID: child.ID, Target: child.Target, State: child.State, Reason: child.Reason}
		size += len(child.Result)
		if size <= maxMerged {
			part.Result = child.Result
		}
		merged.Parts, parent.Cost = append(merged.Parts, part), parent.Cost+child.Cost
		switch child.State {
		case Succeeded:
			merged.Succeeded++
		case Cancelled:
			cancelled++
		}
	}
	merged.Answer = fmt.Sprintf("%d of %d targets succeeded", merged.Succeeded, len(children))
	state, parent.Reason = Failed, merged.Answer
	if merged.Succeeded == len(children) {
		state, parent.Reason, merged.Status = Succeeded, "", "done"
	} else if merged.Succeeded+cancelled == len(children) {
		state = Cancelled
	}
	if merged.Succeeded == 0 {
		merged.Status = "failed"
	}
	parent.Result = json.RawMessage(encode(merged))
	return c.move(parent, state)
}
