package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/riverqueue/river"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet"
)

const (
	// holdTime is how long a job waits here for a slot before other workers, and more urgent tasks, get their turn.
	holdTime = 3 * time.Second
	// lingerTime is how long an empty lane is still listened to.
	lingerTime = 10 * time.Second
	spareLanes = 64
)

// subscription is a lane that this worker fetches from.
type subscription struct {
	fleet.Lane
	open context.Context
	end  context.CancelFunc // nil for a pool's shared lane, which stays
	seen time.Time
}

// queueConfig has River fetch only a little ahead. Its workers wait for a slot; the attempt then goes on without them.
func (w *Worker) queueConfig(lane fleet.Lane) river.QueueConfig {
	return river.QueueConfig{MaxWorkers: 1 + w.cfg.Fleet.Pools[lane.Pool].Slots/8}
}

// followLanes listens to the lanes that have tasks which a slot here could take.
func (w *Worker) followLanes(ctx context.Context) error {
	if w.river == nil {
		return nil
	}
	lanes, err := w.queue.Lanes(ctx)
	if err != nil {
		return err
	}
	var added, removed []*subscription
	w.mu.Lock()
	for _, lane := range lanes {
		if lane.Login != "" {
			w.awaited[fleet.Lane{Pool: lane.Pool, Login: lane.Login}] = true
		}
		if w.lanes[lane.Name()] == nil && w.slots.serves(lane) && len(w.lanes) < len(w.slots.all)+spareLanes {
			sub := &subscription{Lane: lane}
			sub.open, sub.end = context.WithCancel(w.taking)
			w.lanes[lane.Name()], added = sub, append(added, sub)
		}
		if sub := w.lanes[lane.Name()]; sub != nil {
			sub.seen = time.Now()
		}
	}
	for sub := range maps.Values(w.lanes) {
		if sub.end != nil && (time.Since(sub.seen) > lingerTime || !w.slots.serves(sub.Lane)) {
			removed = append(removed, sub)
		}
	}
	w.mu.Unlock()
	for _, sub := range added {
		// The lane is in the table first, since River may deliver from it at once. If River refuses, the next round tries again.
		if failure := w.river.Queues().Add(sub.Name(), w.queueConfig(sub.Lane)); failure != nil {
			err = cmp.Or(err, failure)
			sub.end()
			w.forgetLane(sub)
		}
	}
	for _, sub := range removed {
		sub.end()
		failure := w.river.Queues().Remove(w.life, sub.Name())
		err = cmp.Or(err, failure)
		w.forgetLane(sub)
	}
	return err
}

func (w *Worker) forgetLane(sub *subscription) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.lanes, sub.Name())
}

// deliver finds a slot for one of River's jobs and begins its attempt, or puts it back.
func (w *Worker) deliver(_ context.Context, job *river.Job[fleet.Job]) error {
	w.mu.Lock()
	sub := w.lanes[job.Queue]
	w.mu.Unlock()
	if sub == nil { // a lane that River was slow to leave
		return river.JobSnooze(time.Second)
	}
	waiting, cancel := context.WithTimeout(sub.open, holdTime)
	defer cancel()
	for {
		s := w.slots.take(waiting, job.Priority, job.Args.Task, func(s *slot) bool { return s.serves(sub.Lane) && !s.wanted })
		if s == nil {
			break
		}
		w.mu.Lock()
		finished := w.finished
		w.mu.Unlock()
		err := w.begin(s, job)
		if err == nil || errors.Is(err, fleet.ErrStale) || errors.Is(err, fleet.ErrNotFound) {
			return nil
		}
		wait := 200 * time.Millisecond
		if busy, ok := errors.AsType[*fleet.Busy](err); ok {
			wait = busy.Wait
		}
		select {
		case <-time.After(wait):
		case <-finished:
		case <-waiting.Done():
		}
	}
	bounded, cancel := context.WithTimeout(w.life, holdTime)
	defer cancel()
	// While stopping, River would fetch at once what has been put back.
	if sub.open.Err() != nil {
		delay.Sleep(bounded, 20*time.Millisecond)
	}
	if w.queue.PutBack(bounded, job.ID, job.Args) != nil {
		return river.JobSnooze(time.Second) // any other end would have River drop the job
	}
	return nil
}

// begin takes over the slot: it goes to the attempt, or is released.
func (w *Worker) begin(s *slot, job *river.Job[fleet.Job]) error {
	var claimed *fleet.Claimed
	err := w.warm(s)
	if err == nil {
		bounded, cancel := context.WithTimeout(w.life, fleet.Lease/2)
		defer cancel()
		claimed, err = w.queue.Begin(bounded, fleet.Claim{JobID: job.ID, Job: job.Args, Lane: job.Queue, Worker: w.Name, Slot: s.name, Hosted: s.hosted})
	}
	if err != nil {
		w.slots.release(s)
		return err
	}
	ctx, stop := context.WithCancelCause(w.working)
	w.slots.update(func() { s.task = claimed.Task.ID })
	w.mu.Lock()
	w.attempts[claimed.Attempt] = stop
	w.mu.Unlock()
	w.uses.Go(func() { // Stop waits for River first, and so for this call
		defer w.slots.release(s)
		keepTab := (&attempt{Worker: w, Claimed: claimed, slot: s, settings: s.settings, stop: stop}).run(ctx)
		stop(nil)
		w.mu.Lock()
		delete(w.attempts, claimed.Attempt)
		close(w.finished)
		w.finished = make(chan struct{})
		w.mu.Unlock()
		s.Rest(keepTab)
	})
	w.warmPool(s.pool)
	return nil
}
