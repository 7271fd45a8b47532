package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
)

const (
	// Lease is how long an attempt outlives its worker's last heartbeat.
	Lease      = 20 * time.Second
	maxBackoff = time.Hour
	// maxTries ends a task that keeps being interrupted, since it may be what brings its worker down.
	maxTries = 50
)

// Claim asks to begin the task of a job that River has delivered.
type Claim struct {
	JobID        int64
	Job          Job
	Lane         string
	Worker, Slot string
	// Hosted says that the browser outlives its worker, and may then send a write that is in no journal.
	Hosted bool
}

// Claimed is an attempt that has begun.
type Claimed struct {
	Task    *Task
	Attempt string
	// DryRun says that no write may leave.
	DryRun bool
}

// Busy is the error for a task whose site is halted or at its limit.
type Busy struct{ Wait time.Duration }

func (*Busy) Error() string { return "the site is at its limit" }

// Begin starts an attempt. ErrStale means that the job is done with: its task has gone on, or has been given another.
func (q *Queue) Begin(ctx context.Context, claim Claim) (claimed *Claimed, _ error) {
	err := q.change(ctx, func(c *change) error {
		t, err := c.task(claim.Job.Task)
		if err != nil || t.job != claim.JobID {
			return err
		}
		halted, wait, err := c.admit(t.Site)
		switch {
		case err != nil:
			return err
		case (halted || wait > 0) && claim.Lane == Lane{Pool: t.Pool}.Name():
			return c.divert(t)
		case halted:
			return &Busy{time.Second}
		case wait > 0:
			return &Busy{wait}
		}
		t.attempt, t.Started, t.Reason, t.Result = uuid.NewString(), c.now, "", nil
		t.Tries++
		claimed = &Claimed{Task: t, Attempt: t.attempt, DryRun: t.DryRun && t.Approved == nil}
		err = c.exec(`INSERT INTO fleet_attempts (id, task, number, worker, slot, site, dry_run, exposed, started, seen) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9)`,
			t.attempt, t.ID, t.Tries, claim.Worker, claim.Slot, t.Site, claimed.DryRun, claim.Hosted && (t.Type == Act || t.Type == Script), millisOf(c.now))
		if err != nil {
			return err
		}
		return c.move(t, Running)
	})
	if err != nil {
		return nil, err
	} else if claimed == nil {
		return nil, ErrStale
	}
	return claimed, nil
}

// Admit applies a site's halt and its limits to a visit that is no task. With neither a halt nor a wait, the visit may begin.
func (q *Queue) Admit(ctx context.Context, site string) (halted bool, wait time.Duration, _ error) {
	err := q.change(ctx, func(c *change) (err error) {
		halted, wait, err = c.admit(site)
		return err
	})
	return halted, wait, err
}

// admit says whether a site is halted or must be waited for. If neither, it counts a start against its rate.
func (c *change) admit(site string) (halted bool, wait time.Duration, err error) {
	const lookAgain = 500 * time.Millisecond
	var running int
	var last time.Time
	err = c.row(`SELECT EXISTS (SELECT 1 FROM fleet_halts WHERE site = $1), (SELECT count(*) FROM fleet_attempts WHERE finished = 0 AND site = $1),
		coalesce((SELECT started FROM fleet_rates WHERE site = $1), 0)`, site).Scan(&halted, &running, millisColumn{&last})
	limit := c.settings().Limit(site)
	switch {
	case err != nil || halted:
		return halted, 0, err
	case limit.Concurrency > 0 && running >= limit.Concurrency:
		return false, lookAgain, nil
	case limit.PerMinute == 0:
		return false, 0, nil
	}
	if next := last.Add(time.Duration(float64(time.Minute) / limit.PerMinute)); next.After(c.now) {
		return false, next.Sub(c.now), nil
	}
	return false, 0, c.exec(`INSERT INTO fleet_rates VALUES ($1, $2) ON CONFLICT (site) DO UPDATE SET started = $2`, site, millisOf(c.now))
}

// within changes the task of an attempt, if that is still its current one.
func (q *Queue) within(ctx context.Context, claimed *Claimed, do func(*change, *Task) error) error {
	return q.change(ctx, func(c *change) error {
		t, err := c.task(claimed.Task.ID)
		if err != nil {
			return err
		} else if t.attempt != claimed.Attempt {
			return ErrStale
		}
		return do(c, t)
	})
}

// Journal records a write. It may leave once this has returned nil.
func (q *Queue) Journal(ctx context.Context, claimed *Claimed, entry guard.Entry) error {
	return q.within(ctx, claimed, func(c *change, t *Task) error {
		entry.Version, entry.Time = guard.JournalVersion, c.now
		return c.exec(`INSERT INTO fleet_journal (attempt, basis, entry) VALUES ($1, $2, $3)`, t.attempt, string(entry.Basis), encode(entry))
	})
}

// Hold puts a running task in review over a write. Accepting that sets it running again.
func (q *Queue) Hold(ctx context.Context, claimed *Claimed, write *Write) error {
	return q.within(ctx, claimed, func(c *change, t *Task) error {
		held := *write
		held.Held = c.now // the same request twice is two questions
		t.Review, t.Pending, t.Reason = ApproveWrite, &held, "a further write waits for approval: "+write.Method+" "+write.URL
		return c.move(t, Review)
	})
}

// Held reports whether an attempt's write still waits. It gives ErrStale once the attempt has been ended.
func (q *Queue) Held(ctx context.Context, claimed *Claimed) (bool, error) {
	t, err := q.Get(ctx, claimed.Task.ID)
	if err != nil {
		return true, err
	} else if t.attempt != claimed.Attempt {
		return false, ErrStale
	}
	return t.State == Review, nil
}

// Outcome is the end of an attempt.
type Outcome struct {
	Ending Ending
	Reason string
	Result json.RawMessage
	Usage  llm.Usage
	// Pending is the write of the ending Rehearsed.
	Pending *Write
	// Question, if not empty, is what the model asked and nobody answered in time.
	Question string
	// Signal, if not empty, halts the task's site.
	Signal string
}

// Finish ends an attempt, and decides what becomes of its task. A stale attempt gets ErrStale, and changes nothing.
func (q *Queue) Finish(ctx context.Context, claimed *Claimed, outcome Outcome) error {
	return q.within(ctx, claimed, func(c *change, t *Task) error {
		if outcome.Signal != "" {
			if err := c.halt(Event{Task: t.ID, Pool: t.Pool, Site: t.Site, Text: outcome.Signal}); err != nil {
				return err
			}
		}
		return c.finish(t, outcome)
	})
}

// closeAttempt reports whether a write may have left.
func (c *change) closeAttempt(t *Task, o Outcome) (wrote bool, err error) {
	var exposed bool
	err = c.row(`UPDATE fleet_attempts SET finished = $2, outcome = $3, reason = $4, usage = $5, cost = $6 WHERE id = $1
		RETURNING exposed, EXISTS (SELECT 1 FROM fleet_journal WHERE attempt = $1 AND basis <> 'read')`,
		t.attempt, millisOf(c.now), string(o.Ending), columnText(o.Reason), encode(o.Usage), o.Usage.Cost).Scan(&exposed, &wrote)
	t.attempt, t.Reason, t.Result, t.Cost, t.Millis = "", o.Reason, o.Result, t.Cost+o.Usage.Cost, c.now.Sub(t.Started).Milliseconds()
	return wrote || exposed && o.Ending == Interrupted, err
}

func (c *change) finish(t *Task, o Outcome) error {
	wrote, err := c.closeAttempt(t, o)
	if err != nil {
		return err
	}
	if o.Ending == Faulted {
		t.failures++
	}
	switch {
	case o.Ending == Done:
		return c.move(t, Succeeded)
	case wrote:
		t.Review, t.Pending, t.Reason = Unsure, nil, "a write may have left, so it is not tried again: "+o.Reason
		if t.State == Review { // the question is a new one, though the state is not
			err = c.record(Event{Kind: TaskInReview, Task: t.ID, Pool: t.Pool, Site: t.Site, Text: "review: " + t.Reason})
		}
		return cmp.Or(err, c.move(t, Review))
	case o.Ending == Withdrawn:
		return c.move(t, Cancelled)
	case o.Question != "":
		t.Review, t.Pending, t.Reason = NeedsAnswer, nil, o.Question
		return c.move(t, Review)
	case o.Ending == Rehearsed:
		t.Review, t.Pending, t.Approved = ApproveDryRun, o.Pending, nil
		return c.move(t, Review)
	case o.Ending == Permanent || t.failures >= c.settings().Attempts || t.Tries%maxTries == 0:
		return c.move(t, Failed)
	case o.Ending == Faulted:
		t.Due = c.now.Add(delay.Backoff(t.failures, c.settings().Backoff.Duration, 4, maxBackoff))
	}
	return c.move(t, Queued)
}

// Heartbeat says that a worker lives, and renews the leases of its attempts. It gives those that are still current.
func (q *Queue) Heartbeat(ctx context.Context, worker string, slots []Slot, attempts []string) (current []string, _ error) {
	err := q.change(ctx, func(c *change) (err error) {
		if len(attempts) > 0 {
			args, places := []any{millisOf(c.now)}, make([]string, len(attempts))
			for i, id := range attempts {
				args, places[i] = append(args, id), fmt.Sprintf("$%d", i+2)
			}
			if current, err = collect(ctx, c.tx, single[string], `UPDATE fleet_attempts SET seen = $1 WHERE finished = 0 AND id IN (`+strings.Join(places, ", ")+`) RETURNING id`, args...); err != nil {
				return err
			}
		}
		return c.exec(`INSERT INTO fleet_workers VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET seen = $2, slots = $3`, worker, millisOf(c.now), encode(slots))
	})
	return current, err
}

// Leave takes a worker off the list, and ends any attempts under its name. A worker that starts does so for its predecessor.
func (q *Queue) Leave(ctx context.Context, worker string) error {
	return q.change(ctx, func(c *change) error {
		return cmp.Or(c.rescue("worker = $1", worker), c.exec(`DELETE FROM fleet_workers WHERE name = $1`, worker))
	})
}

// Rescue ends the attempts whose lease has run out.
func (q *Queue) Rescue(ctx context.Context) error {
	return q.change(ctx, func(c *change) error {
		stale := millisOf(c.now.Add(-Lease))
		return cmp.Or(c.rescue("seen < $1", stale), c.exec(`DELETE FROM fleet_workers WHERE seen < $1`, stale))
	})
}

func (c *change) rescue(condition string, value any) error {
	tasks, err := collect(c.ctx, c.tx, scanTask, selectTasks+"WHERE id IN (SELECT task FROM fleet_attempts WHERE finished = 0 AND "+condition+")", value)
	for _, t := range tasks {
		err = cmp.Or(err, c.finish(t, Outcome{Ending: Interrupted, Reason: "its worker went away"}))
	}
	return err
}
