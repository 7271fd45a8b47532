package fleet

import (
	"encoding/json"

	"github.com/errand/errand/internal/job"
)

// Receipt is what the judge found of the task's result. Only an act task has a judge.
func (t *Task) Receipt() (receipt job.Receipt) {
	if t.Type == Act {
		_ = json.Unmarshal(t.Result, &receipt) // there may be no result yet
	}
	return receipt
}

// Assurance is "verified" or "unverified" for a task that has succeeded, and otherwise empty.
func (t *Task) Assurance() string {
	switch {
	case t.State != Succeeded:
		return ""
	case t.Receipt().Verified:
		return "verified"
	}
	return "unverified"
}
