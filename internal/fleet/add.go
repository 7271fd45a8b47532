package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/internal/guard"
)

// Added is what became of one Spec.
type Added struct {
	// Task is nil if the spec was refused. If its key was known, it is the task that has that key.
	Task    *Task
	Created bool
	// Refused is a *Refusal, or nil.
	Refused error
}

// Add queues a task, unless its key is known. A malformed one gets a *Refusal; any other error may pass.
func (q *Queue) Add(ctx context.Context, spec Spec) (_ *Task, created bool, _ error) {
	added, err := q.AddMany(ctx, []Spec{spec})
	if err != nil {
		return nil, false, err
	}
	return added[0].Task, added[0].Created, added[0].Refused
}

// Check gives, for each spec, the *Refusal that adding it would get, or nil. It adds nothing.
func (q *Queue) Check(specs []Spec) ([]error, error) {
	k, err := q.newChecker()
	if err != nil {
		return nil, err
	}
	refusals := make([]error, len(specs))
	for i, spec := range specs {
		_, refusals[i] = k.check(spec)
	}
	return refusals, nil
}

// batch is how many tasks one transaction adds, so that workers get their turn in between.
const batch = 200

// AddMany is Add for each spec, in order. With an error, it gives what became of those before the fault; the rest were not added.
func (q *Queue) AddMany(ctx context.Context, specs []Spec) (all []Added, _ error) {
	k, err := q.newChecker()
	if err != nil {
		return nil, err
	}
	for len(all) < len(specs) {
		var drafts []*draft
		var added []Added
		for size := 0; size < batch && len(all)+len(added) < len(specs); {
			spec := specs[len(all)+len(added)]
			d, refused := k.check(spec)
			drafts, added, size = append(drafts, d), append(added, Added{Refused: refused}), size+1+len(spec.Targets)
		}
		err := q.change(ctx, func(c *change) (err error) {
			for i, d := range drafts {
				if d != nil && err == nil {
					added[i].Task, added[i].Created, err = c.add(d)
				}
			}
			return err
		})
		if err != nil {
			return all, fmt.Errorf("not queued: %w", err)
		}
		all = append(all, added...)
	}
	return all, nil
}

// add stores a task and, if it has several targets, a child for each.
func (c *change) add(d *draft) (_ *Task, created bool, err error) {
	if d.Spec.Key != "" {
		if known, err := findTask(c.ctx, c.tx, byKey, d.Spec.Key); !errors.Is(err, ErrNotFound) {
			return known, false, err
		}
	}
	t := &Task{State: Queued, Spec: d.Spec, Origin: d.Origin, Children: len(d.Spec.Targets), Created: c.now, pin: d.pin()}
	t.Spec.Origin, t.Allow = d.Origin, d.Allow
	t.StateID = StateID(Queued, "", "", 0, time.Time{})
	if t.pin != "" {
		if err := c.exec(`INSERT INTO fleet_pins VALUES ($1, $2) ON CONFLICT DO NOTHING`, t.pin, d.Source); err != nil {
			return nil, false, err
		}
	}
	if t.Children == 0 {
		t.Site, t.Login = guard.HostOf(t.Target), d.Logins[0]
	}
	err = c.insert(t)
	for i := 0; i < t.Children && err == nil; i++ {
		child := *t
		child.Key, child.Parent, child.Children, child.Targets = "", t.ID, 0, nil
		child.Target, child.Site, child.Login = t.Targets[i], guard.HostOf(t.Targets[i]), d.Logins[i]
		err = c.insert(&child)
	}
	return t, true, err
}

func (c *change) insert(t *Task) error {
	err := c.row(`INSERT INTO fleet_tasks (key, type, pool, site, origin, parent, children, spec, allow, pin, created, state)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 'queued') RETURNING id`,
		t.Key, string(t.Type), t.Pool, t.Site, t.Origin, t.Parent, t.Children, encode(t.Spec), encode(t.Allow), t.pin, millisOf(t.Created)).Scan(&t.ID)
	if err != nil || t.Children > 0 {
		return err
	}
	c.counts[[2]string{t.Pool, string(Queued)}]++
	return c.requeue(t)
}

// Source gives the text of a task's schema, template or procedure as it was when the task was added.
func (q *Queue) Source(ctx context.Context, t *Task) (source string, err error) {
	if t.pin != "" {
		err = q.DB.QueryRowContext(ctx, `SELECT source FROM fleet_pins WHERE hash = $1`, t.pin).Scan(&source)
	}
	return source, err
}
