package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// Schedule adds a task again and again. Its name is the key of its Spec.
type Schedule struct {
	Name string    `json:"name"`
	Cron string    `json:"cron"`
	Next time.Time `json:"next"`
	Task Spec      `json:"task"`

	draft draft
}

// AddSchedule makes or replaces a schedule. Its tasks keep the schema, template or procedure as it is now.
func (q *Queue) AddSchedule(ctx context.Context, line string, spec Spec) (s *Schedule, _ error) {
	k, err := q.newChecker()
	if err != nil {
		return nil, err
	}
	d, err := k.check(spec)
	if err != nil {
		return nil, err
	} else if d.Spec.Key == "" {
		return nil, refuseField("key", "a schedule needs a key, which is its name")
	}
	d.Origin = "schedule:" + d.Spec.Key
	s = &Schedule{Name: d.Spec.Key, Cron: columnText(strings.TrimSpace(line)), Task: d.Spec}
	return s, q.change(ctx, func(c *change) (err error) {
		if s.Next, err = NextTime(s.Cron, c.now); err != nil {
			return err
		}
		return c.exec(`INSERT INTO fleet_schedules VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE SET cron = $2, draft = $3, due = $4`, s.Name, s.Cron, encode(d), millisOf(s.Next))
	})
}

func schedules(ctx context.Context, db querier, where string, args ...any) ([]Schedule, error) {
	return collect(ctx, db, func(rows *sql.Rows) (s Schedule, err error) {
		err = rows.Scan(&s.Name, &s.Cron, millisColumn{&s.Next}, jsonColumn{&s.draft})
		s.Task = s.draft.Spec
		return s, err
	}, `SELECT name, cron, due, draft FROM fleet_schedules `+where+` ORDER BY name`, args...)
}

// Schedules lists them.
func (q *Queue) Schedules(ctx context.Context) ([]Schedule, error) { return schedules(ctx, q.DB, "") }

// RemoveSchedule ends a schedule, and leaves the tasks that it has added.
func (q *Queue) RemoveSchedule(ctx context.Context, name string) error {
	return q.change(ctx, func(c *change) error {
		removed, err := collect(ctx, c.tx, single[string], `DELETE FROM fleet_schedules WHERE name = $1 RETURNING name`, columnText(name))
		if err != nil || len(removed) == 0 {
			return cmp.Or(err, fmt.Errorf("the schedule %.80q: %w", name, ErrNotFound))
		}
		return nil
	})
}

// FireSchedules adds the tasks that are due. Of the times that passed while no worker ran, one is made up for.
func (q *Queue) FireSchedules(ctx context.Context) error {
	if due, err := schedules(ctx, q.DB, "WHERE due <= $1", millisOf(time.Now())); err != nil || len(due) == 0 {
		return err
	}
	return q.change(ctx, func(c *change) error {
		due, err := schedules(ctx, c.tx, "WHERE due <= $1", millisOf(c.now))
		for _, s := range due {
			s.draft.Spec.Key = s.Name + "@" + s.Next.Format(time.RFC3339)
			_, _, failure := c.add(&s.draft)
			next, unknown := NextTime(s.Cron, c.now)
			err = cmp.Or(err, failure, unknown, c.exec(`UPDATE fleet_schedules SET due = $2 WHERE name = $1`, s.Name, millisOf(next)))
		}
		return err
	})
}
