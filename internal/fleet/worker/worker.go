// Package worker keeps a daemon's slots, and works through the fleet's queue with them.
package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
)

// Options are what a daemon brings to its worker.
type Options struct {
	// Log gets one line for each thing that an operator would want in a log. It may be nil.
	Log func(line string)
	// Show puts a session in the live view, for signing in.
	Show func(name, title string, session *browser.Session) (hide func())
}

// Worker runs tasks between Start and Stop.
type Worker struct {
	Name    string
	queue   *fleet.Queue
	cfg     *config.Config
	options Options
	slots   *roster
	river   *river.Client[*sql.Tx]
	free    func()

	// taking ends when the drain begins, working when it has lasted too long, and life once all attempts are settled.
	taking, working, life         context.Context
	endTaking, endWorking, endAll context.CancelFunc
	// outage says that the database has failed, which is recorded once it works again.
	outage      atomic.Bool
	uses, loops sync.WaitGroup

	mu       sync.Mutex
	attempts map[string]context.CancelCauseFunc
	lanes    map[string]*subscription
	canaries map[string]*registry.Canary
	// awaited has the logins that tasks have waited for, by pool.
	awaited  map[fleet.Lane]bool
	finished chan struct{} // closed and replaced when an attempt ends
}

// Start begins to take tasks. It starts no browser before one is needed.
func Start(ctx context.Context, queue *fleet.Queue, options Options) (_ *Worker, err error) {
	cfg := queue.Config
	if options.Log == nil {
		options.Log = func(string) {}
	}
	w := &Worker{
		Name: cmp.Or(cfg.Fleet.Name, usualName(cfg.Home)), queue: queue, cfg: cfg, options: options, finished: make(chan struct{}),
		attempts: map[string]context.CancelCauseFunc{}, lanes: map[string]*subscription{}, awaited: map[fleet.Lane]bool{},
	}
	entries, err := registry.Load(cfg.Fleet.Registry)
	if err != nil {
		return nil, fmt.Errorf("the registry must be mended first: %w", err)
	}
	w.canaries = entries.Canaries
	if w.slots, err = newRoster(cfg, w.Name); err != nil {
		return nil, err
	}
	if err := cmp.Or(queue.Leave(ctx, w.Name), w.recallLogins(ctx)); err != nil {
		return nil, err
	}
	w.life, w.endAll = context.WithCancel(context.WithoutCancel(ctx))
	w.working, w.endWorking = context.WithCancel(w.life)
	w.taking, w.endTaking = context.WithCancel(w.working)
	if err := w.startRiver(); err != nil {
		w.endAll()
		return nil, err
	}
	w.repeat(w.life, "the heartbeat", time.Second, w.heartbeat())
	w.repeat(w.taking, "the queue's upkeep", time.Second, w.upkeep())
	w.repeat(w.taking, "finding work", 250*time.Millisecond, w.followLanes)
	w.repeat(w.taking, "checking logins", 100*time.Millisecond, w.probeDue)
	w.repeat(w.taking, "reading the registry", 5*time.Second, w.reloadCanaries)
	return w, nil
}

// usualName is the same after a restart, and differs between the homes of one machine.
func usualName(home config.Home) string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.24s-%.2x", cmp.Or(host, "worker"), sha256.Sum256([]byte(home)))
}

func (w *Worker) startRiver() error {
	queues := map[string]river.QueueConfig{}
	for pool := range w.cfg.Fleet.Pools {
		if lane := (fleet.Lane{Pool: pool}); w.cfg.Fleet.Pools[pool].Slots > 0 {
			queues[lane.Name()], w.lanes[lane.Name()] = w.queueConfig(lane), &subscription{Lane: lane, open: w.taking}
		}
	}
	if len(queues) == 0 {
		return nil
	}
	driver, free, err := w.queue.Driver(w.life)
	if err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(w.deliver))
	w.river, err = river.NewClient(driver, &river.Config{
		Queues: queues, Workers: workers, FetchCooldown: 2 * time.Millisecond, FetchPollInterval: time.Second, JobTimeout: 5 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute,                   // a job is complete once its attempt has begun, and the task keeps the history
		Logger:                      slog.New(slog.DiscardHandler), // the heartbeat tells of a database that fails
	})
	if err == nil {
		err = w.river.Start(w.life)
	}
	w.free = free
	if err != nil {
		free()
	}
	return err
}

// repeat runs a duty at once, and then again and again. A fault is told once.
func (w *Worker) repeat(ctx context.Context, duty string, every time.Duration, do func(context.Context) error) {
	w.loops.Go(func() {
		for failing := false; ctx.Err() == nil; delay.Sleep(ctx, every) {
			bounded, cancel := context.WithTimeout(ctx, fleet.Lease/2)
			err := do(bounded)
			cancel()
			if err != nil && !failing && ctx.Err() == nil {
				w.report("", fmt.Sprintf("%s on %s failed: %v", duty, w.Name, err))
			} else if err == nil && failing {
				w.options.Log(duty + " works again")
			}
			failing = err != nil
		}
	})
}

// report tells of a fault that is the system's rather than a task's.
func (w *Worker) report(pool, text string) {
	w.options.Log(text)
	bounded, cancel := context.WithTimeout(w.life, holdTime)
	defer cancel()
	if w.queue.ReportError(bounded, pool, text) != nil {
		w.outage.Store(true)
	}
}

// persist tries until the database answers or ctx ends.
func persist(ctx context.Context, try func(context.Context) error) error {
	for failures := 1; ; failures++ {
		bounded, cancel := context.WithTimeout(ctx, fleet.Lease/2)
		err := try(bounded)
		cancel()
		if err == nil || errors.Is(err, fleet.ErrStale) {
			return err
		}
		if !delay.Sleep(ctx, delay.Backoff(failures, 100*time.Millisecond, 2, 2*time.Second)) {
			return err
		}
	}
}

// heartbeat renews the leases, stops attempts that have been ended elsewhere, and ends those of workers that have gone.
func (w *Worker) heartbeat() func(context.Context) error {
	var told []fleet.Slot
	var last, rescued time.Time
	unbroken := time.Now()
	return func(ctx context.Context) error {
		w.mu.Lock()
		attempts := maps.Clone(w.attempts)
		w.mu.Unlock()
		slots := w.slots.describe()
		if len(attempts) == 0 && reflect.DeepEqual(slots, told) && time.Since(last) < fleet.Lease/4 {
			return nil
		}
		current, err := w.queue.Heartbeat(ctx, w.Name, slots, slices.Collect(maps.Keys(attempts)))
		if err != nil || !last.IsZero() && time.Since(last) > fleet.Lease/2 {
			unbroken = time.Now()
		}
		if err != nil {
			return err
		}
		told, last = slots, time.Now()
		if w.outage.Swap(false) {
			w.report("", "the fleet's database could not be written for a while, and works again; the daemons' logs say why")
		}
		for id, stop := range attempts {
			if !slices.Contains(current, id) {
				stop(fleet.ErrStale)
			}
		}
		// After an outage every lease looks old, so the others first get time to renew theirs.
		if time.Since(unbroken) < fleet.Lease/4 || time.Since(rescued) < fleet.Lease/4 {
			return nil
		}
		rescued = time.Now()
		return w.queue.Rescue(ctx)
	}
}

// upkeep fires the schedules, and returns jobs that were fetched and then neither begun nor put back.
func (w *Worker) upkeep() func(context.Context) error {
	since := map[int64]time.Time{}
	return func(ctx context.Context) error {
		fetched, err := w.queue.Fetched(ctx)
		if err != nil {
			return err
		}
		maps.DeleteFunc(since, func(id int64, _ time.Time) bool { _, still := fetched[id]; return !still })
		for id, job := range fetched {
			since[id] = cmp.Or(since[id], time.Now())
			if time.Since(since[id]) > 3*holdTime {
				err = cmp.Or(err, w.queue.PutBack(ctx, id, job))
			}
		}
		return cmp.Or(err, w.queue.FireSchedules(ctx))
	}
}

// Stop takes no more tasks, lets the running ones finish for as long as the settings say, and ends the browsers.
func (w *Worker) Stop() {
	const lastWords = 10 * time.Second
	w.mu.Lock()
	w.endTaking()
	running := len(w.attempts)
	w.mu.Unlock()
	if running > 0 {
		w.options.Log(fmt.Sprintf("waiting up to %v for %d running tasks", w.cfg.Fleet.Drain, running))
	}
	defer time.AfterFunc(w.cfg.Fleet.Drain.Duration, w.endWorking).Stop()
	defer time.AfterFunc(w.cfg.Fleet.Drain.Duration+lastWords, w.endAll).Stop()
	if w.river != nil {
		_ = w.river.Stop(w.life) // jobs that stay fetched are returned by the next worker
		defer w.free()
	}
	w.uses.Wait()
	w.endAll()
	w.loops.Wait()
	w.slots.close()
	leaving, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = w.queue.Leave(leaving, w.Name) // its lease runs out in any case
}

// use runs work that holds a slot, unless the drain has begun. Stop waits for it.
func (w *Worker) use(work func()) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.taking.Err() != nil {
		return false
	}
	w.uses.Go(work)
	return true
}
