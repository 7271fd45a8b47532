package worker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
)

// restTime is how long a slot whose browser won't start is left alone.
const restTime = 15 * time.Second

// slot is one browser. Only its holder uses that; the roster's lock guards what follows it.
type slot struct {
	*engine.Slot
	name, profile, pool string
	hosted              bool
	// settings are those that were read when it was last warmed.
	settings *config.Config
	// served counts the tasks of its tab.
	served int

	held, warm, signingIn bool
	task                  int64
	problem               string
	brokenUntil           time.Time
	logins                map[string]fleet.Login
	// due is when each login is next probed, and wanted says that a probe waits for the slot.
	due    map[string]time.Time
	wanted bool
}

func (s *slot) serves(lane fleet.Lane) bool {
	return s.pool == lane.Pool && time.Now().After(s.brokenUntil) && (lane.Login == "" || s.logins[lane.Login].Usable())
}

// roster hands slots to those who wait, the most urgent first.
type roster struct {
	worker  string
	all     []*slot
	mu      sync.Mutex
	waiters []*waiter
}

type waiter struct {
	priority int
	task     int64
	fits     func(*slot) bool
	got      chan *slot
}

func newRoster(cfg *config.Config, worker string) (*roster, error) {
	r := &roster{worker: worker}
	for _, name := range slices.Sorted(maps.Keys(cfg.Fleet.Pools)) {
		pool, prefix := cfg.Fleet.Pools[name], name
		if pool.CDPEnv != "" && pool.CDP == "" && pool.Slots > 0 {
			return nil, cfg.Errorf("fleet.pools."+name+".cdp_env", "%s is not set", pool.CDPEnv)
		} else if name == config.DefaultPool {
			prefix = "slot"
		}
		for i := range pool.Slots {
			profile := fmt.Sprintf("%s-%d", prefix, i+1)
			r.all = append(r.all, &slot{
				Slot: engine.NewSlot(profile, pool.CDP), name: worker + "/" + profile, profile: profile, pool: name, hosted: pool.CDP != "",
				logins: map[string]fleet.Login{}, due: map[string]time.Time{},
			})
		}
	}
	return r, nil
}

// update is the one door through which slots change. Afterwards, waiters get what has become free.
func (r *roster) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.waiters = slices.DeleteFunc(r.waiters, func(w *waiter) bool {
		var best *slot
		for _, s := range r.all {
			if !s.held && w.fits(s) && (best == nil || s.price() < best.price()) {
				best = s
			}
		}
		if best != nil {
			best.held = true
			w.got <- best
		}
		return best != nil
	})
}

// price keeps slots with logins for the tasks that need them, and cold ones for last.
func (s *slot) price() (price int) {
	for _, login := range s.logins {
		if login.Usable() {
			price++
		}
	}
	if !s.warm {
		price += 1000
	}
	return price
}

// take waits for a slot that fits, and gives nil if ctx ends first. fits is called under the lock.
func (r *roster) take(ctx context.Context, priority int, task int64, fits func(*slot) bool) *slot {
	if ctx.Err() != nil {
		return nil
	}
	w := &waiter{priority, task, fits, make(chan *slot, 1)}
	r.update(func() {
		r.waiters = append(r.waiters, w)
		slices.SortStableFunc(r.waiters, func(a, b *waiter) int {
			return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.task, b.task))
		})
	})
	select {
	case s := <-w.got:
		return s
	case <-ctx.Done():
	}
	r.update(func() {
		if r.waiters = slices.DeleteFunc(r.waiters, func(other *waiter) bool { return other == w }); len(w.got) > 0 {
			(<-w.got).held = false
		}
	})
	return nil
}

func (r *roster) release(s *slot) { r.update(func() { s.held, s.signingIn, s.task = false, false, 0 }) }

func (r *roster) serves(lane fleet.Lane) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.all, func(s *slot) bool { return s.serves(lane) })
}

func (r *roster) describe() []fleet.Slot {
	r.mu.Lock()
	defer r.mu.Unlock()
	described := []fleet.Slot{}
	for _, s := range r.all {
		state := "cold"
		switch {
		case s.signingIn:
			state = "signing_in"
		case s.task != 0:
			state = "busy"
		case s.problem != "":
			state = "broken"
		case s.warm:
			state = "idle"
		}
		described = append(described, fleet.Slot{Name: s.name, Worker: r.worker, Pool: s.pool, State: state, Task: s.task, Hosted: s.hosted, Problem: s.problem})
	}
	return described
}

func (r *roster) close() {
	var closing sync.WaitGroup
	for _, s := range r.all {
		closing.Go(s.Close)
	}
	closing.Wait()
}
