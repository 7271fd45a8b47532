package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
)

// RowReport is what became of one row of a file.
type RowReport struct {
	Line int `json:"line"`
	// State is the log's: done, unsure, or empty for a row that the next run tries again.
	State procedure.RowState `json:"state"`
	// Earlier says that the state and the answer are from an earlier run, and nothing was done now.
	Earlier bool `json:"earlier,omitempty"`
	*Replayed
}

// maxFailures in a row end a file's run: the fault is then hardly that of the rows.
const maxFailures = 3

func withRow(values map[string]string, row procedure.Row) map[string]string {
	all := maps.Clone(values)
	maps.Copy(all, row.Values)
	return all
}

// AdmitRows names the first row that is yet to do and could not get to its end.
func (r *Replayer) AdmitRows(values map[string]string, rows *procedure.Rows, rowLog *procedure.RowLog) error {
	for _, row := range rows.Rows {
		if state, _ := rowLog.State(row.Line); state == procedure.RowToDo {
			if err := r.admit(withRow(values, row)); err != nil {
				return &procedure.Error{File: rows.File, Line: row.Line, Message: err.Error()}
			}
		}
	}
	r.noteStatus(job.Done) // if the rows are only being checked, that is the whole job
	return nil
}

// Each replays for every row that the log has yet to do. All rows are checked before the first is begun.
// An error means that the rest were not begun.
func (r *Replayer) Each(ctx context.Context, values map[string]string, rows *procedure.Rows, rowLog *procedure.RowLog, report func(RowReport)) error {
	if err := r.AdmitRows(values, rows, rowLog); err != nil {
		return err
	}
	err := r.replayRows(ctx, values, rows, rowLog, report)
	if err != nil && r.status == job.Done {
		r.noteStatus(job.Partial)
	}
	return err
}

func (r *Replayer) replayRows(ctx context.Context, values map[string]string, rows *procedure.Rows, rowLog *procedure.RowLog, report func(RowReport)) error {
	failures := 0
	for _, row := range rows.Rows {
		if state, answer := rowLog.State(row.Line); state != procedure.RowToDo {
			result := &procedure.Result{Result: job.Result{Status: job.Done, Answer: answer, Reason: rowLog.Lacks(row.Line), Evidence: []job.Evidence{}}, Procedure: r.procedure.Name}
			if result.Rows = rowLog.Output(row.Line); state == procedure.RowUnsure {
				result.Status = job.Blocked
			} else if result.Reason != "" {
				result.Status = job.Partial
			}
			r.noteStatus(result.Status)
			report(RowReport{Line: row.Line, State: state, Earlier: true, Replayed: &Replayed{Result: result}})
			continue
		}
		replayed, err := r.replayRow(ctx, withRow(values, row), row, rows.Columns, rowLog)
		if replayed == nil {
			return err
		}
		if failures++; replayed.Stop == nil {
			failures = 0
		}
		state, _ := rowLog.State(row.Line)
		report(RowReport{Line: row.Line, State: state, Replayed: replayed})
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case replayed.Cause != "":
			return errors.New("the other rows would stop in the same way")
		case failures == maxFailures:
			return fmt.Errorf("%d rows in a row failed", failures)
		}
	}
	return nil
}

// replayRow replays for one row, and notes in the log how far that got. It gives nil if the row could not begin.
func (r *Replayer) replayRow(ctx context.Context, values map[string]string, row procedure.Row, columns []string, rowLog *procedure.RowLog) (*Replayed, error) {
	dry := r.job.cfg.Writes.Mode == guard.DryRun
	items, err := rowLog.OpenItemLog(r.procedure, row.Line, dry)
	if err != nil {
		return nil, err
	}
	defer items.Close()
	set := func(state procedure.RowState) error { return rowLog.Set(row.Line, state) }
	replayed := r.pass(ctx, procedure.Options{
		Values: values, Items: items,
		MayWrite:     func() error { return set(procedure.RowUnsure) },
		WroteNothing: func() error { return set(procedure.RowToDo) },
	})
	if !r.procedure.Collects() {
		replayed.Rows = r.labelled(replayed.Rows, row, columns)
	}
	switch {
	case dry:
		return replayed, set(procedure.RowToDo)
	case replayed.Stop == nil && len(replayed.Unsure) == 0:
		return replayed, rowLog.Finish(row.Line, replayed.Answer, replayed.Reason, replayed.Rows...)
	case replayed.Stop == nil || replayed.WroteOutsideLoops:
		return replayed, set(procedure.RowUnsure)
	}
	return replayed, set(procedure.RowToDo) // its loops know which of their items are done
}

// labelled puts a row's own values, but for secrets, before what was read for it.
func (r *Replayer) labelled(read []procedure.Record, row procedure.Row, columns []string) []procedure.Record {
	var own procedure.Record
	for _, name := range columns {
		if !r.procedure.Variable(name).Secret {
			own = append(own, procedure.Pair{Name: name, Value: row.Values[name]})
		}
	}
	for i, record := range read {
		read[i] = own.With(record)
	}
	return read
}
