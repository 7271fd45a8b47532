package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
)

var errNoProgress = errors.New("an earlier attempt has written, and this worker has no record of the items that it did; " +
	"look at the site, and add a new task to do all items again")

// openItemLog gives the progress of a script's loops, or nil if it keeps none. The progress is the task's own:
// a retry goes on with the items that are left, and each task of a schedule begins anew.
func (a *attempt) openItemLog(ctx context.Context, p *procedure.Procedure, values map[string]string) (*procedure.ItemLog, error) {
	mode := a.settings.Writes.Mode
	items, err := procedure.Store{Home: a.settings.Home}.OpenItemLog(p, values, procedure.Resumption{
		Task:   fmt.Sprint(a.Task.ID, " ", a.Task.Created.UnixMilli()),
		DryRun: a.DryRun || mode == guard.DryRun || mode == guard.ReadOnly,
	})
	if items == nil || !items.IsEmpty() {
		return items, err
	}
	// The log is a file, so an attempt on another machine has left nothing in it.
	detail, err := a.queue.Show(ctx, a.Task.ID)
	if err == nil && slices.ContainsFunc(detail.Attempts, hasWritten) {
		err = errNoProgress
	}
	if err != nil {
		items.Close()
		return nil, err
	}
	return items, nil
}

func hasWritten(earlier fleet.Attempt) bool {
	return slices.ContainsFunc(earlier.Journal, func(entry guard.Entry) bool { return entry.Basis != guard.AsRead })
}
