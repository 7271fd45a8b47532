package fleet

import (
	"context"
	"fmt"
	"time"
)

// FailuresOverdue is the escalation of failures that nobody has acknowledged in time.
const FailuresOverdue EventKind = "failures_overdue"

// Unacknowledged is the SQL condition for a failure that has had neither a verdict nor a retry.
const Unacknowledged = `state = 'failed' AND verdict = '' AND children = 0`

// EscalateFailures records one event once a failure, or a write of unknown outcome, has waited for so long.
// The event stands for all that wait at that time, so there is at most one in any such span.
func (q *Queue) EscalateFailures(ctx context.Context, after time.Duration) error {
	return q.change(ctx, func(c *change) error {
		var waiting, oldest int64
		err := c.row(`WITH last AS (SELECT coalesce(max(at), 0) AS at FROM fleet_events WHERE kind = $1)
			SELECT count(*), coalesce(min(since), 0) FROM (
				SELECT finished AS since FROM fleet_tasks WHERE `+Unacknowledged+` AND finished > (SELECT at FROM last)
				UNION ALL SELECT started + millis FROM fleet_tasks WHERE state = 'review' AND review = 'unsure' AND started + millis > (SELECT at FROM last)
			) AS waiting`, string(FailuresOverdue)).Scan(&waiting, &oldest)
		if err != nil || waiting == 0 || c.now.Sub(timeOf(oldest)) < after {
			return err
		}
		what := fmt.Sprintf("%d failures wait for a person, the oldest", waiting)
		if waiting == 1 {
			what = "a failure has waited for a person"
		}
		return c.record(Event{Kind: FailuresOverdue, Text: fmt.Sprintf("%s since %s: see the console's Fleet page",
			what, timeOf(oldest).In(q.Config.Reports.Location).Format("2 January 15:04 MST"))})
	})
}

// Acknowledge accepts every failure up to a time that has no verdict, and says how many there were.
func (q *Queue) Acknowledge(ctx context.Context, until time.Time) (n int64, _ error) {
	err := q.change(ctx, func(c *change) error {
		result, err := c.tx.ExecContext(ctx, `UPDATE fleet_tasks SET verdict = 'accepted' WHERE `+Unacknowledged+` AND finished <= $1`, millisOf(until))
		if err == nil {
			n, err = result.RowsAffected()
		}
		return err
	})
	return n, err
}
