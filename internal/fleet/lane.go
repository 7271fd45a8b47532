package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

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
		// A job that a worker holds is left for River to complete. It means nothing once its task names another.
		_, err := c.river.JobDeleteTx(c.ctx, c.tx, t.job)
		if err != nil && !errors.Is(err, rivertype.ErrJobRunning) && !errors.Is(err, rivertype.ErrNotFound) {
			return err
		}
	}
	t.job, t.lane = 0, ""
	if t.State != Queued || t.Children > 0 {
		return nil
	}
	lane, err := c.laneOf(t)
	if err != nil {
		return err
	}
	inserted, err := c.river.InsertTx(c.ctx, c.tx, Job{t.ID}, &river.InsertOpts{Queue: lane, Priority: t.Priority, ScheduledAt: cmp.Or(t.Due, place)})
	if err == nil {
		t.job, t.lane = inserted.Job.ID, lane
	}
	return err
}

// requeue gives a queued task a new job, and changes nothing else.
func (c *change) requeue(t *Task) error {
	if err := c.replaceJob(t); err != nil {
		return err
	}
	return c.exec(`UPDATE fleet_tasks SET job = $2, lane = $3 WHERE id = $1`, t.ID, t.job, t.lane)
}

// divert gives a site a lane of its own, and moves its tasks there from the shared one.
// It moves one batch, so that the transaction stays short; the next of them to be delivered brings the next batch.
func (c *change) divert(t *Task) error {
	const batch = 200
	if err := c.openLane(Lane{Pool: t.Pool, Site: t.Site}); err != nil {
		return err
	}
	shared := t.lane
	if err := c.requeue(t); err != nil {
		return err
	}
	others, err := collect(c.ctx, c.tx, scanTask, selectTasks+"WHERE lane <> '' AND lane = $1 AND site = $2 ORDER BY id LIMIT $3", shared, t.Site, batch)
	for i := 0; i < len(others) && err == nil; i++ {
		err = c.requeue(others[i])
	}
	return err
}

// fillInLanes completes the migration that made tasks note their lanes.
func (q *Queue) fillInLanes(ctx context.Context) error {
	for {
		tasks, err := collect(ctx, q.DB, scanTask, selectTasks+"WHERE lane <> '' AND lane = '?' LIMIT 1000")
		if err != nil || len(tasks) == 0 {
			return err
		}
		err = q.change(ctx, func(c *change) error {
			for _, t := range tasks {
				lane := Lane{Pool: t.Pool}.Name()
				if job, err := c.river.JobGetTx(ctx, c.tx, t.job); err == nil {
					lane = job.Queue
				} else if !errors.Is(err, rivertype.ErrNotFound) {
					return err
				}
				if err := c.exec(`UPDATE fleet_tasks SET lane = $2 WHERE id = $1 AND lane = '?'`, t.ID, lane); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// Lanes lists those that have queued tasks, and whose site is not halted.
func (q *Queue) Lanes(ctx context.Context) ([]Lane, error) {
	return collect(ctx, q.DB, func(rows *sql.Rows) (l Lane, err error) {
		err = rows.Scan(&l.Pool, &l.Site, &l.Login)
		return l, err
	}, `SELECT pool, site, login FROM fleet_lanes WHERE site NOT IN (SELECT site FROM fleet_halts)
		AND (SELECT lane FROM fleet_tasks WHERE lane <> '' AND lane = fleet_lanes.name ORDER BY lane, site LIMIT 1) IS NOT NULL`)
}

// Fetched lists the jobs that River has handed to a worker, and whose tasks have not begun. The keys are the jobs' ids.
func (q *Queue) Fetched(ctx context.Context) (map[int64]Job, error) {
	const maxListed = 10_000 // River's limit
	running, err := q.river.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).
		OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc).First(maxListed)) // by id, a database might walk the whole queue
	if err != nil {
		return nil, err
	}
	jobs := map[int64]Job{}
	for _, row := range running.Jobs {
		var job Job
		if err := json.Unmarshal(row.EncodedArgs, &job); err != nil {
			return nil, err
		}
		t, err := q.Get(ctx, job.Task)
		if err == nil && t.job == row.ID {
			jobs[row.ID] = job
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return jobs, nil
}

// PutBack returns a job that was fetched to its place in the queue.
func (q *Queue) PutBack(ctx context.Context, id int64, job Job) error {
	return q.change(ctx, func(c *change) error {
		t, err := c.task(job.Task)
		if err != nil || t.job != id {
			return err
		}
		return c.requeue(t)
	})
}
