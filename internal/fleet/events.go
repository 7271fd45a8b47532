package fleet

import (
	"context"
	"database/sql"
	"time"
)

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	// TaskFinished is for each time that a task, a child or a parent reaches a final state.
	TaskFinished EventKind = "task_finished"
	TaskInReview EventKind = "task_review"
	// LoginRed is the one alert for a login that has gone. LoginRestored follows once someone has signed in again.
	LoginRed      EventKind = "login_red"
	LoginRestored EventKind = "login_restored"
	SiteHalted    EventKind = "site_halted"
	SiteResumed   EventKind = "site_resumed"
	SystemError   EventKind = "system_error"
)

// Event is written in the transaction that makes it true. Ids rise in the order of commits, so a reader needs only the last it saw.
type Event struct {
	ID   int64     `json:"id"`
	At   time.Time `json:"at"`
	Kind EventKind `json:"kind"`
	Task int64     `json:"task,omitempty"`
	Pool string    `json:"pool,omitempty"`
	Slot string    `json:"slot,omitempty"`
	Site string    `json:"site,omitempty"`
	Text string    `json:"text"`
}

func (c *change) record(e Event) error {
	return c.exec(`INSERT INTO fleet_events (at, kind, task, pool, slot, site, text) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		millisOf(c.now), string(e.Kind), e.Task, e.Pool, e.Slot, e.Site, columnText(e.Text))
}

// Events gives up to limit events after the one with an id, oldest first.
func (q *Queue) Events(ctx context.Context, after int64, limit int) ([]Event, error) {
	return collect(ctx, q.DB, func(rows *sql.Rows) (e Event, err error) {
		err = rows.Scan(&e.ID, millisColumn{&e.At}, &e.Kind, &e.Task, &e.Pool, &e.Slot, &e.Site, &e.Text)
		return e, err
	}, `SELECT id, at, kind, task, pool, slot, site, text FROM fleet_events WHERE id > $1 ORDER BY id LIMIT $2`, after, limit)
}

// ReportError records a fault of the system, unless the same words were recorded in the last hour.
func (q *Queue) ReportError(ctx context.Context, pool, text string) error {
	return q.change(ctx, func(c *change) error {
		var told bool
		err := c.row(`SELECT EXISTS (SELECT 1 FROM fleet_events WHERE kind = $1 AND at > $2 AND text = $3)`,
			string(SystemError), millisOf(c.now.Add(-time.Hour)), columnText(text)).Scan(&told)
		if err != nil || told {
			return err
		}
		return c.record(Event{Kind: SystemError, Pool: pool, Text: text})
	})
}
