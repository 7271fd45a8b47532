package report

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/outbox"
)

// shown is the length of each of an Overview's lists.
const shown = 20

// Overview is what wants an operator's attention now. Its cost doesn't depend on the number of queued tasks.
type Overview struct {
	*fleet.Status
	// OldestQueued is when the first of the queued tasks was added.
	OldestQueued time.Time `json:"oldest_queued,omitzero"`
	// Review has the oldest tasks that wait for a decision.
	Review []Brief `json:"review"`
	// Failures has the newest of the Unacknowledged ones.
	Failures       []Brief `json:"failures"`
	Unacknowledged int     `json:"unacknowledged"`
	// Results has the last week's newest successes that have no verdict.
	Results []Brief `json:"results"`
	// Alerts has the last day's newest.
	Alerts []fleet.Event `json:"alerts"`
	Outbox []outbox.Pile `json:"outbox"`
}

// Brief is a task without its result, which may be large.
type Brief struct {
	ID      int64          `json:"id"`
	StateID string         `json:"state_id"`
	Type    fleet.Type     `json:"type"`
	Target  string         `json:"target"`
	Review  fleet.Question `json:"review,omitempty" enum:"dry_run,write,unsure,question"`
	// Text is the beginning of its reason, or else of its answer.
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}

const selectBriefs = `SELECT id, state, verdict, tries, finished, type, spec, review, reason, CASE WHEN octet_length(result) < 65536 THEN result ELSE '{"answer": "a long result"}' END,
	CASE WHEN finished > 0 THEN finished ELSE started + millis END FROM fleet_tasks WHERE `

func scanBrief(rows *sql.Rows) (b Brief, err error) {
	var spec, result []byte
	var state fleet.State
	var verdict fleet.Verdict
	var tries int
	var finished, at int64
	var parts struct{ Target, Answer string }
	err = rows.Scan(&b.ID, &state, &verdict, &tries, &finished, &b.Type, &spec, &b.Review, &b.Text, &result, &at)
	b.StateID = fleet.StateID(state, b.Review, verdict, tries, time.UnixMilli(finished))
	_, _ = json.Unmarshal(result, &parts), json.Unmarshal(spec, &parts) // a failure may have no result
	b.Target, b.Text, b.At = parts.Target, fmt.Sprintf("%.300s", cmp.Or(b.Text, parts.Answer)), time.UnixMilli(at).UTC()
	return b, err
}

// OverviewOf gives the overview.
func OverviewOf(ctx context.Context, q *fleet.Queue) (o *Overview, err error) {
	o = &Overview{Alerts: []fleet.Event{}}
	if o.Status, err = q.Status(ctx); err != nil {
		return nil, err
	}
	briefs := func(into *[]Brief, choice string, args ...any) error {
		*into = []Brief{}
		return q.DB.Each(ctx, func(rows *sql.Rows) error {
			b, err := scanBrief(rows)
			*into = append(*into, b)
			return err
		}, selectBriefs+choice+` LIMIT $1`, append([]any{shown}, args...)...)
	}
	now := time.Now()
	err = cmp.Or(
		briefs(&o.Review, `state = 'review' ORDER BY id`),
		briefs(&o.Failures, fleet.Unacknowledged+` ORDER BY finished DESC`),
		// The concatenation keeps the planner to the index of finishing times, which needs no sort.
		briefs(&o.Results, `finished > 0 AND finished > $2 AND state || verdict = 'succeeded' AND children = 0 ORDER BY finished DESC`, now.AddDate(0, 0, -7).UnixMilli()),
		q.DB.QueryRowContext(ctx, `SELECT count(*) FROM fleet_tasks WHERE `+fleet.Unacknowledged).Scan(&o.Unacknowledged),
		q.DB.Each(ctx, func(rows *sql.Rows) error {
			var e fleet.Event
			var at int64
			err := rows.Scan(&e.ID, &at, &e.Kind, &e.Text)
			e.At = time.UnixMilli(at).UTC()
			o.Alerts = append(o.Alerts, e)
			return err
		}, `SELECT id, at, kind, text FROM fleet_events WHERE kind IN ($1, $2, $3, $4) AND at > $5 ORDER BY at DESC LIMIT $6`,
			string(fleet.LoginRed), string(fleet.SystemError), string(fleet.FailuresOverdue), string(fleet.SiteHalted), now.Add(-24*time.Hour).UnixMilli(), shown),
	)
	if err == nil {
		o.OldestQueued, err = oldestQueued(ctx, q)
	}
	if err == nil {
		o.Outbox, err = outbox.Waiting(ctx, q.DB)
	}
	return o, err
}

func oldestQueued(ctx context.Context, q *fleet.Queue) (at time.Time, _ error) {
	err := q.DB.Each(ctx, func(rows *sql.Rows) error {
		var millis int64
		err := rows.Scan(&millis)
		at = time.UnixMilli(millis).UTC()
		return err
	}, `SELECT created FROM fleet_tasks WHERE state = 'queued' AND children = 0 ORDER BY id LIMIT 1`)
	return at, err
}
