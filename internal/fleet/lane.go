package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/errand/errand/internal/fleet/registry"
)

// Job is River's job for a queued task. One that its task no longer names means nothing.
type Job struct {
	Task int64 `json:"task"`
}

// Kind names the job to River.
func (Job) Kind() string { return "errand_task" }

// Lane is one of River's queues. A pool's tasks share one, but for those that may have to wait for more than a slot:
// those of a login, and those of a site that has met a limit or a halt. So no task stands in the way of one that could run.
type Lane struct{ Pool, Site, Login string }

// Name is that of River's queue.
func (l Lane) Name() string {
	return fmt.Sprintf("lane-%.12x", sha256.Sum256([]byte(l.Pool+"\n"+l.Site+"\n"+l.Login)))
}

// NeedsLogin names the canary of the login that a slot must hold for the task, or gives "".
func (s *Spec) NeedsLogin() string {
	if s.Login == registry.NoLogin {
		return ""
	}
	return s.Login
}

func (c *change) openLane(l Lane) error {
	return c.exec(`INSERT INTO fleet_lanes VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, l.Name(), l.Pool, l.Site, l.Login)
}

func (c *change) laneOf(t *Task) (string, error) {
	own, shared := Lane{t.Pool, t.Site, t.NeedsLogin()}, Lane{Pool: t.Pool}
	var hasOwn, hasShared bool
	err := c.row(`SELECT EXISTS (SELECT 1 FROM fleet_lanes WHERE name = $1), EXISTS (SELECT 1 FROM fleet_lanes WHERE name = $2)`, own.Name(), shared.Name()).Scan(&hasOwn, &hasShared)
	switch {
	case err != nil || hasOwn:
		return own.Name(), err
	case own.Login != "":
		return own.Name(), c.openLane(own)
	case !hasShared:
		err = c.openLane(shared)
	}
	return shared.Name(), err
}

// replaceJob drops a task's job, and gives it a new one if it is queued. That keeps the task's place in the order.
func (c *change) replaceJob(t *Task) error {
	place := t.Created
	if t.job != 0 || t.Tries > 0 {
		place = place.Add(-time.Millisecond) // or its new job would come after all that were added together with it
	}
	if t.job != 0 {
		if err := c.exec(`DELETE FROM river_job WHERE id = $1`, t.job); err != nil {
			return err
		}
	}
	if t.job = 0; t.State != Queued || t.Children > 0 {
		return nil
	}
	lane, err := c.laneOf(t)
	if err != nil {
		return err
	}
	inserted, err := c.river.InsertTx(c.ctx, c.tx, Job{t.ID}, &river.InsertOpts{Queue: lane, Priority: t.Priority, ScheduledAt: cmp.Or(t.Due, place)})
	if err == nil {
		t.job = inserted.Job.ID
	}
	return err
}

// divert gives a site a lane of its own, and takes its tasks out of the shared one.
func (c *change) divert(t *Task) error {
	own := Lane{Pool: t.Pool, Site: t.Site}
	opened, err := c.tx.ExecContext(c.ctx, `INSERT INTO fleet_lanes VALUES ($1, $2, $3, '') ON CONFLICT DO NOTHING`, own.Name(), own.Pool, own.Site)
	if err != nil {
		return err
	}
	if n, _ := opened.RowsAffected(); n > 0 { // both drivers count
		err = c.exec(`UPDATE river_job SET queue = $1 WHERE queue = $2 AND state = 'available' AND id IN (SELECT job FROM fleet_tasks WHERE state = 'queued' AND site = $3)`,
			own.Name(), Lane{Pool: t.Pool}.Name(), t.Site)
	}
	if err != nil {
		return err
	}
	return c.move(t, Queued)
}

// Lanes lists those that have jobs, and whose site is not halted.
func (q *Queue) Lanes(ctx context.Context) ([]Lane, error) {
	return collect(ctx, q.DB, func(rows *sql.Rows) (l Lane, err error) {
		err = rows.Scan(&l.Pool, &l.Site, &l.Login)
		return l, err
	}, `SELECT pool, site, login FROM fleet_lanes WHERE site NOT IN (SELECT site FROM fleet_halts)
		AND coalesce((SELECT priority FROM river_job WHERE state = 'available' AND queue = fleet_lanes.name ORDER BY priority LIMIT 1),
			(SELECT priority FROM river_job WHERE state = 'running' AND queue = fleet_lanes.name ORDER BY priority LIMIT 1)) IS NOT NULL`)
}

// Fetched lists the jobs that River has handed to a worker, and whose tasks have not begun. The keys are the jobs' ids.
func (q *Queue) Fetched(ctx context.Context) (map[int64]Job, error) {
	jobs := map[int64]Job{}
	_, err := collect(ctx, q.DB, func(rows *sql.Rows) (id int64, err error) {
		var job Job
		err = rows.Scan(&id, &job.Task)
		jobs[id] = job
		return id, err
	}, `SELECT id, CAST(args ->> 'task' AS BIGINT) FROM river_job WHERE state = 'running'`)
	return jobs, err
}

// PutBack returns a job that was fetched to its place in the queue.
func (q *Queue) PutBack(ctx context.Context, id int64, job Job) error {
	return q.change(ctx, func(c *change) error {
		t, err := c.task(job.Task)
		if err != nil {
			return err
		} else if t.job != id {
			return c.exec(`DELETE FROM river_job WHERE id = $1`, id)
		}
		return c.move(t, Queued)
	})
}
