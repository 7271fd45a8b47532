package procedure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

// conclude completes the result once no further step is taken.
func (r *replay) conclude(p *Procedure) {
	result := r.result
	result.Unsure, result.WroteOutsideLoops = r.Items.Unsure(), r.unit.wrote
	if result.Stop != nil && !r.Items.lasting {
		result.Unsure = nil // there is no record in which to settle them
	}
	if p.Collects() {
		result.Rows = slices.Concat(r.Items.rowsOfUnmet(), result.Rows)
		result.Data = EncodeRecords(result.Rows)
	} else {
		result.Rows = r.rowsRead()
	}
	if n := result.Items.Earlier; n > 0 {
		result.Warnings = append(result.Warnings, "not repeated, since an earlier replay did that: "+textutil.Counted(n, "item"))
	}
	if n := result.Items.Again; n > 0 {
		result.Warnings = append(result.Warnings, "met twice and done once: "+textutil.Counted(n, "item")+"; if they are different ones, give the loop a key:")
	}
	if result.Stop == nil {
		r.finish(p)
	}
}

func (r *replay) finish(p *Procedure) {
	result := r.result
	answer, err := r.values.expand(p.Answer, nil)
	switch {
	case len(result.Unsure) > 0:
		result.Status, result.Reason = job.Blocked, r.describeUnsure()
	case err != nil:
		result.Status, result.Reason = job.Partial, "the steps ran, but the answer can't be put together: "+err.Error()
	case r.incomplete != "":
		result.Status, result.Reason = job.Partial, "the steps ran, but "+r.incomplete
	case r.unanswered != "":
		result.Status, result.Reason = job.Partial, "the steps ran, but the task is not answered: "+r.unanswered
	default:
		result.Status = job.Done
	}
	// A procedure's own answer speaks of a job that is over.
	if p.Answer == "" || len(result.Unsure) > 0 {
		answer = r.plainAnswer(p)
	}
	if result.Answer = r.mask(strings.TrimSpace(answer)); r.repaired {
		result.Repaired = r.steps
	}
	if len(result.Unsure) > 0 || r.incomplete != "" {
		return
	}
	if err := r.Items.end(); err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
}

func (r *replay) describeUnsure() string {
	const maxNamed = 20
	unsure := r.result.Unsure
	var names []string
	for _, item := range unsure[:min(len(unsure), maxNamed)] {
		names = append(names, fmt.Sprintf("%q", item.Item))
	}
	if len(unsure) > maxNamed {
		names = append(names, fmt.Sprintf("and %d more", len(unsure)-maxNamed))
	}
	reason := fmt.Sprintf("not repeated, since a write may have left before: %s", strings.Join(names, ", "))
	if r.at < len(r.steps) {
		reason += "; the steps after the loop were not taken"
	}
	return reason
}

// plainAnswer tells what a procedure with no answer of its own has read, done and saved. A list that only feeds a loop is left out.
func (r *replay) plainAnswer(p *Procedure) string {
	var lines []string
	for _, name := range r.namesRead() {
		feeds := func(step *Step) bool {
			source, _ := soleName(step.Subject)
			return source == name && (step.Action == "each" || step.Action == "collect")
		}
		switch {
		case anyStep(nested(r.steps), feeds):
		case r.lists[name].heads != nil:
			lines = append(lines, r.values[name])
		default:
			lines = append(lines, name+": "+r.values[name])
		}
	}
	if items := r.result.Items; items != (ItemCounts{}) || len(r.result.Unsure) > 0 {
		lines = append(lines, fmt.Sprintf("%s done now, %d done earlier, %d unsure", textutil.Counted(items.Done, "item"), items.Earlier, len(r.result.Unsure)))
	}
	if p.Collects() {
		lines = append(lines, "collected "+textutil.Counted(len(r.result.Rows), "row"))
	}
	for _, path := range r.result.Downloads {
		lines = append(lines, "saved as "+path)
	}
	return strings.Join(lines, "\n")
}
