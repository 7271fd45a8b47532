package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

// Receipt gives the criteria, with the latest verdict unless the model has worked on after it, and the writes of this turn.
// It leaves Verified to whoever has the ruling.
func (c *Case) Receipt() job.Receipt {
	receipt := job.Receipt{Criteria: append([]job.Criterion{}, c.Criteria()...)}
	c.mu.Lock()
	if v := c.verdict; v != nil && (v.version == c.record.Version() || len(v.faults()) == 0) {
		receipt.Criteria, receipt.Unasked = v.criteria, v.unasked
	}
	c.mu.Unlock()
	for _, action := range c.ownActions() {
		// A person needs only as much of a row as names it.
		action.Facts.Elements = slices.Clone(action.Facts.Elements)
		for i := range action.Facts.Elements {
			element := &action.Facts.Elements[i]
			element.Row, element.Dialog = textutil.OneLine(element.Row, 50), textutil.OneLine(element.Dialog, 50)
		}
		for _, write := range action.Writes {
			receipt.Writes = append(receipt.Writes, writeOf(action, write))
		}
	}
	return receipt
}

// CurrentReceipt is that of the case which was last opened.
func (j *Judge) CurrentReceipt() job.Receipt {
	if c := j.currentCase(); c != nil {
		return c.Receipt()
	}
	return job.Receipt{}
}

// RecordErr is the first failure to store the record.
func (j *Judge) RecordErr() error { return j.record.Err() }

// WritesSoFar lists what the job has sent or may have sent, for a model that begins with an empty context.
func (j *Judge) WritesSoFar() string { return listWrites(j.record.Actions()) }

// WritesUntold is WritesSoFar for the model of a conversation, which knows the results of its own calls.
// It lists the writes of the latest turn if that was cut off, and otherwise those that the person has made by hand.
func (j *Judge) WritesUntold() string {
	turns := j.record.Turns()
	return listWrites(slices.DeleteFunc(j.record.Actions(), func(a *evidence.Action) bool {
		return a.Turn != len(turns) || a.Actor != evidence.ByPerson && (len(turns) == 0 || turns[len(turns)-1].Answered)
	}))
}

func listWrites(actions []*evidence.Action) string {
	const maxListed = 20
	var lines []string
	for _, action := range actions {
		if action.Actor == evidence.ByPage {
			continue
		}
		for _, write := range action.Writes {
			if write.Fate != evidence.Stopped {
				lines = append(lines, strings.TrimSpace(describeAction(action)+": "+describeWrite(action, write)+" "+describeFields(write.Request, 300)))
			}
		}
		if !action.Ended && !action.ReadOnly && len(action.Writes) == 0 {
			lines = append(lines, describeAction(action)+": cut off before it had sent anything")
		}
	}
	if earlier := len(lines) - maxListed; earlier > 0 {
		lines = append([]string{fmt.Sprintf("(%d earlier writes)", earlier)}, lines[earlier:]...)
	}
	return strings.Join(lines, "\n")
}

// WritesByHand lists what the person has sent since the loop began, or last asked.
func (k *Checker) WritesByHand() string {
	var byHand []*evidence.Action
	for _, action := range k.record.Actions()[max(k.since, k.toldUpTo):] {
		if action.Actor == evidence.ByPerson && action.Ended {
			byHand, k.toldUpTo = append(byHand, action), action.Number
		}
	}
	return listWrites(byHand)
}
