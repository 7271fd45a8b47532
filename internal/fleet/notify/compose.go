package notify

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/outbox"
	"github.com/errand/errand/internal/fleet/report"
)

// largestResult is how much of a result goes into a message.
const largestResult = 256 << 10

type draft struct {
	thread, key string
	outbox.Message
}

// compose turns what has happened since a destination's cursor into letters. Their keys make it safe to do twice.
func (n *Notifier) compose(ctx context.Context, a *audience) error {
	const batch = 200
	var cursor, summarised int64
	if err := n.q.DB.QueryRowContext(ctx, `SELECT event, summary FROM watch_cursors WHERE destination = $1`, a.Name).Scan(&cursor, &summarised); err != nil {
		return err
	}
	for {
		events, err := n.q.Events(ctx, cursor, batch)
		if err != nil {
			return err
		}
		var drafts []*draft
		for _, e := range events {
			d, err := n.draftOf(ctx, a, e)
			if err != nil {
				return err
			}
			cursor, drafts = e.ID, append(drafts, d)
		}
		if end := lastSummaryTime(n.q.Config.Reports, n.box.Now()); end.UnixMilli() > summarised && slices.Contains(a.topics, config.SendSummary) {
			d, err := n.summary(ctx, end)
			if err != nil {
				return err
			}
			summarised, drafts = end.UnixMilli(), append(drafts, d)
		}
		if len(drafts) == 0 {
			return nil
		}
		err = n.q.DB.Tx(ctx, func(tx *sql.Tx) error {
			for _, d := range slices.DeleteFunc(drafts, func(d *draft) bool { return d == nil }) {
				if console := n.q.Config.Reports.ConsoleURL; console != "" && a.forge == nil {
					d.Link = console + "/#/fleet" + d.Link
				} else {
					d.Link = ""
				}
				if err := n.box.Put(ctx, tx, a.Name, d.thread, d.key, d.Message); err != nil {
					return err
				}
			}
			_, err := tx.ExecContext(ctx, `UPDATE watch_cursors SET event = $2, summary = $3 WHERE destination = $1`, a.Name, cursor, summarised)
			return err
		})
		if err != nil || len(events) < batch {
			return err
		}
	}
}

// draftOf gives nil for an event that is not for this audience.
func (n *Notifier) draftOf(ctx context.Context, a *audience, e fleet.Event) (*draft, error) {
	if a.forge == nil && n.box.Now().Sub(e.At) > outbox.Patience { // as for a channel that comes back into the settings
		return nil, nil
	}
	d := &draft{key: fmt.Sprint("event ", e.ID, " ", e.At.UnixMilli())}
	if title := report.Alerts[e.Kind]; title != "" && slices.Contains(a.topics, config.SendEscalations) {
		d.Message = outbox.Message{Kind: outbox.Escalation, Title: title, Text: e.Text}
		d.Data, _ = json.Marshal(e) // plain data
		return d, nil
	}
	if e.Kind != fleet.TaskFinished && e.Kind != fleet.TaskInReview || a.forge == nil && !slices.Contains(a.topics, config.SendResults) {
		return nil, nil
	}
	t, err := n.q.Get(ctx, e.Task)
	if errors.Is(err, fleet.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// A child's result is told with its parent's. A task that has moved on since has a later event.
	if state, _, _ := strings.Cut(e.Text, ":"); t.Parent != 0 && t.State != fleet.Review || state != string(t.State) || t.State.Final() && t.Finished.After(e.At) {
		return nil, nil
	}
	if a.forge != nil {
		var ours bool
		if d.thread, ours = strings.CutPrefix(t.Origin, a.forge.Origin()); !ours {
			return nil, nil
		}
	}
	d.Message = resultOf(t)
	return d, nil
}

func resultOf(t *fleet.Task) outbox.Message {
	what := map[fleet.State]string{fleet.Succeeded: "succeeded", fleet.Failed: "failed", fleet.Cancelled: "was cancelled", fleet.Review: "waits for an operator's review"}[t.State]
	var result map[string]json.RawMessage
	var answer string
	_ = json.Unmarshal(t.Result, &result) // a task that never ran has none
	_ = json.Unmarshal(result["answer"], &answer)
	parts := []string{strings.TrimSpace(string(t.Type) + " " + t.Target), t.Reason}
	if answer != t.Reason {
		parts = append(parts, answer)
	}
	if t.Assurance() != "" {
		parts = append(parts, "This result is "+t.Assurance()+".")
	}
	shown := *t
	if shown.Pending, shown.Approved = nil, nil; len(t.Result) > largestResult {
		shown.Result, result = nil, nil
		parts = append(parts, fmt.Sprintf("The result is too long for a message: errand fleet show %d", t.ID))
	}
	for _, name := range []string{"data", "findings", "parts"} {
		var detail bytes.Buffer
		if json.Indent(&detail, result[name], "", "  ") == nil && detail.Len() > len("null") {
			parts = append(parts, detail.String())
		}
	}
	data, _ := json.Marshal(shown) // it was stored as JSON
	return outbox.Message{
		Kind: outbox.Result, Title: fmt.Sprintf("Task %d %s", t.ID, what), Link: fmt.Sprint("/", t.ID), Data: data,
		Text: strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"),
	}
}

func lastSummaryTime(settings config.Reports, now time.Time) time.Time {
	at, _ := time.Parse("15:04", settings.SummaryAt) // checked with the settings
	now = now.In(settings.Location)
	on := func(day int) time.Time {
		return time.Date(now.Year(), now.Month(), day, at.Hour(), at.Minute(), 0, 0, settings.Location)
	}
	if on(now.Day()).After(now) {
		return on(now.Day() - 1)
	}
	return on(now.Day())
}

func (n *Notifier) summary(ctx context.Context, end time.Time) (*draft, error) {
	r, err := report.Of(ctx, n.q, report.Query{From: end.AddDate(0, 0, -1), To: end})
	if err != nil {
		return nil, err
	}
	status, err := n.q.Status(ctx)
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(r) // plain data
	title := "The fleet's day: a target was missed"
	if r.Met {
		title = "The fleet's day: no target was missed"
	}
	text := fmt.Sprintf("%s\nNow %d queued, %d running and %d in review, on %d slots.", r.Table(), status.Tasks[fleet.Queued], status.Tasks[fleet.Running], status.Tasks[fleet.Review], len(status.Slots))
	return &draft{key: fmt.Sprint("summary ", end.Unix()), Message: outbox.Message{Kind: outbox.Summary, Title: title, Text: text, Data: data}}, nil
}
