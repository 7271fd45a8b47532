package watch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet"
)

const (
	// checkers is how many watches one daemon checks at a time.
	checkers = 2
	// lease is how long a watch is left to the daemon that took it. If that dies, another then checks it.
	lease = checkTimeout + time.Minute
	// haltedWait is how often a watch looks whether its site is still halted.
	haltedWait = time.Minute
)

// Start checks the watches as they fall due. Notices and faults go to log. stop returns once the work has ended.
// Of the times that passed while no daemon ran, one is made up for.
func (s *Service) Start(ctx context.Context, log func(line string)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var work sync.WaitGroup
	for range checkers {
		work.Go(func() {
			lastFault := ""
			for ctx.Err() == nil {
				found, err := s.checkDue(ctx, log)
				if err == nil {
					lastFault = ""
				} else if ctx.Err() == nil && err.Error() != lastFault {
					lastFault = err.Error()
					log("checking the watches failed: " + lastFault)
				}
				if !found || err != nil {
					delay.Sleep(ctx, time.Second)
				}
			}
		})
	}
	return func() {
		cancel()
		work.Wait()
	}
}

// checkDue checks the watch that has waited longest, and reports whether there was one.
func (s *Service) checkDue(ctx context.Context, log func(string)) (found bool, _ error) {
	w, err := s.claim(ctx)
	if w == nil {
		return false, err
	}
	halted, wait, err := s.queue.Admit(ctx, w.Site)
	if halted {
		wait = haltedWait
	}
	if err != nil || wait > 0 {
		return true, errors.Join(err, s.postpone(ctx, w, wait))
	}
	check, err := s.check(ctx, w, bySchedule)
	_, replaced := errors.AsType[*fleet.Refusal](err)
	switch {
	case replaced || errors.Is(err, fleet.ErrNotFound):
		return true, nil
	case ctx.Err() != nil && err != nil:
		return true, s.postpone(ctx, w, 0)
	case err != nil:
		return true, errors.Join(err, s.postpone(ctx, w, retryAfter))
	case check.Notice != nil:
		log(fmt.Sprintf("%s: %s", check.Notice.Title, check.Notice.Text))
		for _, warning := range check.Warnings {
			log(w.Name + ": " + warning)
		}
	}
	return true, nil
}

// claim takes a watch that is due from all other daemons, or gives nil. While none is due, it writes nothing.
func (s *Service) claim(ctx context.Context) (*Watch, error) {
	var name string
	began := now()
	err := s.queue.DB.QueryRowContext(ctx, `SELECT name FROM watches WHERE due <= $1 ORDER BY due LIMIT 1`, began.UnixMilli()).Scan(&name)
	var w *Watch
	if err == nil {
		w, err = scanWatch(s.queue.DB.QueryRowContext(ctx, `UPDATE watches SET due = $3 WHERE name = $1 AND due <= $2 RETURNING `+watchColumns,
			name, began.UnixMilli(), began.Add(lease).UnixMilli()))
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return w, err
}

// postpone gives a claimed watch back, also while the daemon stops.
func (s *Service) postpone(ctx context.Context, w *Watch, wait time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err := s.queue.DB.ExecContext(ctx, `UPDATE watches SET due = $3 WHERE name = $1 AND due = $2`, w.Name, w.Next.UnixMilli(), now().Add(wait).UnixMilli())
	return err
}
