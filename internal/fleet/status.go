package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"
)

// Slot is one browser of a worker.
type Slot struct {
	// Name is the worker's, a slash, and that of the slot's profile.
	Name   string `json:"name"`
	Worker string `json:"worker"`
	Pool   string `json:"pool"`
	// State is cold until the browser is first needed.
	State  string `json:"state" enum:"cold,idle,busy,signing_in,broken"`
	Task   int64  `json:"task,omitempty"`
	Hosted bool   `json:"hosted,omitempty"`
	// Problem says why it is broken.
	Problem string  `json:"problem,omitempty"`
	Logins  []Login `json:"logins"`
}

// Status is the fleet at a glance. Its cost doesn't depend on the number of tasks.
type Status struct {
	// Tasks counts them by state, and Pools by pool and state. A parent is counted by its children.
	Tasks map[State]int            `json:"tasks"`
	Pools map[string]map[State]int `json:"pools"`
	// Slots are those of the workers that live.
	Slots []Slot `json:"slots"`
	Halts []Halt `json:"halts"`
}

// Status gives the counts, the slots and the halted sites.
func (q *Queue) Status(ctx context.Context) (*Status, error) {
	zeros := func() map[State]int {
		counts := map[State]int{}
		for _, state := range States {
			counts[state] = 0
		}
		return counts
	}
	s := &Status{Tasks: zeros(), Pools: map[string]map[State]int{}, Slots: []Slot{}}
	_, countErr := collect(ctx, q.DB, func(rows *sql.Rows) (n int, err error) {
		var pool string
		var state State
		err = rows.Scan(&pool, &state, &n)
		if s.Pools[pool] == nil {
			s.Pools[pool] = zeros()
		}
		s.Pools[pool][state], s.Tasks[state] = n, s.Tasks[state]+n
		return n, err
	}, `SELECT pool, state, n FROM fleet_counts`)
	if countErr != nil {
		return nil, countErr
	}
	workers, workerErr := collect(ctx, q.DB, func(rows *sql.Rows) (slots []Slot, err error) {
		err = rows.Scan(jsonColumn{&slots})
		return slots, err
	}, `SELECT slots FROM fleet_workers WHERE seen > $1 ORDER BY name`, millisOf(time.Now().Add(-Lease)))
	all, loginErr := logins(ctx, q.DB, "")
	bySlot := map[string][]Login{}
	for _, login := range all {
		bySlot[login.Slot] = append(bySlot[login.Slot], login)
	}
	for _, slot := range slices.Concat(workers...) {
		slot.Logins = append([]Login{}, bySlot[slot.Name]...)
		s.Slots = append(s.Slots, slot)
	}
	var err error
	s.Halts, err = q.Halts(ctx)
	return s, cmp.Or(workerErr, loginErr, err)
}

// HasWorker reports whether a daemon is working on the queue.
func (q *Queue) HasWorker(ctx context.Context) (has bool, _ error) {
	err := q.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM fleet_workers WHERE seen > $1)`, millisOf(time.Now().Add(-Lease))).Scan(&has)
	return has, err
}
