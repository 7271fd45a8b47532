package worker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/secret"
)

// warm reads the settings anew for a slot that the caller holds, and sees to it that its browser is running.
// While the settings can't be read, the slot does no work: the old rules may be the very ones that were to change.
func (w *Worker) warm(s *slot) error {
	settings, err := w.cfg.Reload()
	if err == nil {
		s.settings = settings
		err = s.Warm(w.taking, settings)
	}
	if w.taking.Err() != nil {
		return cmp.Or(err, w.taking.Err())
	}
	var problem, before string
	if err != nil {
		problem = err.Error()
		if address := w.cfg.Fleet.Pools[s.pool].CDP; address != "" {
			problem = new(secret.Masker).WithAddress(address).Mask(problem)
		}
	}
	w.slots.update(func() {
		before, s.warm, s.problem = s.problem, err == nil, problem
		if err != nil {
			s.brokenUntil = time.Now().Add(restTime)
		}
	})
	if err != nil && problem != before {
		w.report(s.pool, fmt.Sprintf("a browser of %s can't be started: %s", w.Name, problem))
	}
	return err
}

// warmPool starts the browsers of a pool that have yet to be started.
func (w *Worker) warmPool(pool string) {
	var cold []*slot
	w.slots.update(func() {
		cold = slices.DeleteFunc(slices.Clone(w.slots.all), func(s *slot) bool { return s.pool != pool || s.warm || s.held || s.problem != "" })
		for _, s := range cold {
			s.held = true
		}
	})
	for _, s := range cold {
		w.use(func() {
			_ = w.warm(s) // it has been reported
			w.slots.release(s)
		})
	}
}
