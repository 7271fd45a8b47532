package worker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
)

const probeTime = 30 * time.Second

// recallLogins takes up what was known before a restart, so that a red login raises no second alert.
// None counts as usable before it has been probed again.
func (w *Worker) recallLogins(ctx context.Context) error {
	known, err := w.queue.Logins(ctx, w.Name)
	for _, login := range known {
		at := slices.IndexFunc(w.slots.all, func(s *slot) bool { return s.name == login.Slot })
		if at < 0 || w.canaries[login.Name] == nil {
			err = cmp.Or(err, w.queue.ForgetLogin(ctx, login.Slot, login.Name))
		} else {
			w.awaited[fleet.Lane{Pool: login.Pool, Login: login.Name}] = true
		}
	}
	return err
}

// reloadCanaries follows the registry. A broken file leaves the canaries as they were.
func (w *Worker) reloadCanaries(ctx context.Context) error {
	entries, err := registry.Load(w.cfg.Fleet.Registry)
	if err != nil {
		return err
	}
	var gone []fleet.Login
	w.slots.update(func() {
		for _, s := range w.slots.all {
			for name, login := range s.logins {
				if entries.Canaries[name] == nil {
					delete(s.logins, name)
					gone = append(gone, login)
				}
			}
		}
	})
	for _, login := range gone {
		err = cmp.Or(err, w.queue.ForgetLogin(ctx, login.Slot, login.Name))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.canaries = entries.Canaries
	for _, s := range w.slots.all {
		if _, missing := os.Stat(w.cfg.Home.Path("profiles", s.profile)); missing == nil { // it may have been signed in
			for name := range w.canaries {
				w.awaited[fleet.Lane{Pool: s.pool, Login: name}] = true
			}
		}
	}
	return err
}

// probeDue starts a round with the free slots whose probes are due. Busy ones get no task before theirs.
func (w *Worker) probeDue(ctx context.Context) error {
	due := func(halts []fleet.Halt, take bool) map[*slot][]*registry.Canary {
		round := map[*slot][]*registry.Canary{}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.slots.update(func() {
			for _, s := range w.slots.all {
				var canaries []*registry.Canary
				for name, canary := range w.canaries {
					if w.awaited[fleet.Lane{Pool: s.pool, Login: name}] && time.Now().After(s.due[name]) && time.Now().After(s.brokenUntil) {
						canaries = append(canaries, canary)
					}
				}
				for _, canary := range slices.Clone(canaries) {
					if slices.ContainsFunc(halts, func(halt fleet.Halt) bool { return halt.Site == canary.Site }) {
						s.due[canary.Name] = time.Now().Add(w.cfg.Fleet.Recheck.Duration)
						canaries = slices.DeleteFunc(canaries, func(other *registry.Canary) bool { return other == canary })
					}
				}
				if s.wanted = len(canaries) > 0; s.wanted && !s.held {
					round[s], s.held, s.wanted = canaries, take, !take
				}
			}
		})
		return round
	}
	if len(due(nil, false)) == 0 {
		return nil
	}
	halts, err := w.queue.Halts(ctx)
	if err == nil {
		round := due(halts, true)
		w.use(func() { w.probeRound(round) })
	}
	return err
}

// probeRound records the looks together, so that a slot which never had a login is judged knowing of those that have.
func (w *Worker) probeRound(round map[*slot][]*registry.Canary) {
	var looking sync.WaitGroup
	var mu sync.Mutex
	var probes []fleet.Probe
	for s, canaries := range round {
		defer w.slots.release(s)
		looking.Go(func() {
			for _, canary := range canaries {
				if w.warm(s) != nil {
					return
				}
				probe := w.probe(s, canary, true)
				mu.Lock()
				probes = append(probes, probe)
				mu.Unlock()
			}
		})
	}
	looking.Wait()
	w.recordProbes(probes)
}

// probe opens a canary in a tab of its own, read-only. With halt, a security signal there halts the site.
func (w *Worker) probe(s *slot, canary *registry.Canary, halt bool) fleet.Probe {
	ctx, cancel := context.WithTimeout(w.taking, probeTime)
	defer cancel()
	process := s.PID()
	probe := fleet.Probe{Slot: s.name, Pool: s.pool, Login: canary.Name, Site: canary.Site, Finding: fleet.Unreachable}
	session, err := s.OpenProbe(s.settings)
	if err != nil {
		probe.Reason = err.Error()
		return probe
	}
	defer session.Close()

	opened := session.Navigate(ctx, canary.URL)
	var missing error
	if opened.Err == nil {
		missing = session.Shows(ctx, &browser.Account{Name: canary.Shows, Within: canary.Within})
	}
	switch signal, status := signalOn(ctx, session); {
	case signal != "":
		if probe.Reason = signal; halt {
			_ = w.queue.HaltFor(ctx, canary.Site, "at the canary "+canary.Name+", "+signal) // the next probe meets it again
		}
	case opened.Wall == snapshot.Login || status == http.StatusUnauthorized:
		probe.Finding, probe.Reason = fleet.SignedOut, "the canary leads to a sign-in page"
	case opened.Err != nil:
		probe.Reason = opened.Detail
	case status >= http.StatusInternalServerError:
		probe.Reason = fmt.Sprintf("the canary answers with HTTP %d", status)
	case ctx.Err() != nil || s.PID() != process:
		probe.Reason = "the look at the canary was cut short"
	case missing != nil:
		probe.Finding, probe.Reason = fleet.SignedOut, fmt.Sprintf("the canary doesn't show %q", canary.Shows)
	default:
		probe.Finding = fleet.SignedIn
		_ = session.KeepCookies(ctx) // so that the login outlives the browser; the next probe does it again
	}
	return probe
}

func (w *Worker) recordProbes(probes []fleet.Probe) {
	if len(probes) == 0 || w.taking.Err() != nil {
		return
	}
	var logins []fleet.Login
	if persist(w.taking, func(ctx context.Context) (err error) {
		logins, err = w.queue.RecordProbes(ctx, probes)
		return err
	}) != nil {
		return
	}
	var changes []string
	w.slots.update(func() {
		for _, login := range logins {
			s := w.slots.all[slices.IndexFunc(w.slots.all, func(s *slot) bool { return s.name == login.Slot })]
			if login.Health != s.logins[login.Name].Health {
				changes = append(changes, fmt.Sprintf("%s is %s for %s", s.profile, login.Health, login.Name))
			}
			wait := w.cfg.Fleet.Probe.Duration
			if login.Health == fleet.Yellow || login.Health == "" {
				wait = w.cfg.Fleet.Recheck.Duration
			}
			s.logins[login.Name], s.due[login.Name], s.wanted = login, time.Now().Add(wait), false
		}
	})
	for _, line := range changes {
		w.options.Log(line)
	}
}

func (w *Worker) canary(login string) *registry.Canary {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.canaries[login]
}

// signedOut probes the login of a task that has failed, since the fault may be the slot's.
func (a *attempt) signedOut(login string) bool {
	canary := a.canary(login)
	if canary == nil {
		return false
	}
	probe := a.probe(a.slot, canary, true)
	a.recordProbes([]fleet.Probe{probe})
	return probe.Finding == fleet.SignedOut
}
