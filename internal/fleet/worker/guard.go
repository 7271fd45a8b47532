package worker

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/tool"
)

const mostStopped = 100

var errUnapproved = errors.New("a further write was not approved in time")

// guard decides on each write of an attempt. None leaves before it is in the journal, which a stale attempt can't write to.
type writeGuard struct {
	*attempt
	// reads lets through only what the settings take for a read.
	reads   *guard.Gate
	allowed guard.Hosts
	steps   atomic.Pointer[stepsSoFar]
	life    context.Context
	end     context.CancelFunc

	turn    sync.Mutex // one write at a time; guards the rest
	wrote   bool
	stopped []*fleet.Write // for want of an approved dry run
}

// stepsSoFar is what a procedure has declared up to its running step.
type stepsSoFar struct {
	running  procedure.Step
	declared []string
}

func (g *writeGuard) open(allowed []string) (err error) {
	g.life, g.end = context.WithCancel(context.Background())
	g.steps.Store(&stepsSoFar{})
	// All lists were checked where they were read.
	rules, _ := guard.ParseReadRules(g.cfg.Writes.Reads)
	hosts, _ := guard.NewPolicy(guard.Config{Only: g.cfg.Policy.Only, Deny: g.cfg.Policy.Deny})
	g.reads = &guard.Gate{Mode: guard.ReadOnly, Reads: rules, Hosts: hosts}
	g.allowed, err = guard.ParseHosts("allow", allowed...)
	return err
}

// close refuses all further writes, and returns when none is being decided.
func (g *writeGuard) close() {
	if g.end != nil {
		g.end()
	}
	g.turn.Lock()
	g.turn.Unlock() //nolint:staticcheck // it only waits
}

func (g *writeGuard) beginStep(step procedure.Step) {
	next := &stepsSoFar{running: step, declared: g.steps.Load().declared}
	if !step.SignIn {
		next.declared = slices.Concat(next.declared, step.Writes)
	}
	g.steps.Store(next)
}

func declares(patterns []string, r *guard.Request) bool {
	return slices.ContainsFunc(patterns, func(write string) bool {
		method, pattern, _ := strings.Cut(write, " ")
		return method == r.Method && procedure.AddressFits(pattern, r.URL)
	})
}

func (g *writeGuard) pass(ctx context.Context, r *guard.Request) error {
	steps := g.steps.Load()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	g.turn.Lock()
	defer g.turn.Unlock()
	mode, entry := g.cfg.Writes.Mode, guard.Entry{Shown: r.Show(), Basis: guard.Unrestricted}
	signsIn := steps.running.SignIn && g.allowed.Match(g.Task.Target) && (declares(steps.running.Writes, r) || len(steps.running.Writes) == 0 && g.allowed.Match(r.URL))
	switch notRead := g.reads.Pass(ctx, r); {
	case g.life.Err() != nil:
		return g.reads.Stop(r, false, "the task is over")
	case notRead == nil:
		entry.Basis = guard.AsRead
	case r.Analytics || g.reads.Hosts.Visit(r.URL) != nil || g.Task.Type.ReadOnly() || mode == guard.ReadOnly:
		return notRead
	case signsIn:
		entry.Basis, entry.Rule = guard.AsRead, "signing in"
	case !g.allowed.Match(r.URL):
		return g.reads.Stop(r, false, guard.HostOf(r.URL)+" is not an allowed target: add it to allow under [fleet] in config.toml")
	case g.DryRun || mode == guard.DryRun || g.Task.DryRun && !g.wrote && r.Fingerprint() != g.Task.Approved.Fingerprint:
		if len(g.stopped) < mostStopped {
			g.stopped = append(g.stopped, &fleet.Write{Shown: entry.Shown, Fingerprint: r.Fingerprint()})
		}
		return (&guard.Gate{Mode: guard.DryRun}).Stop(r, true, "it needs a person's approval, and the task ends here")
	case g.Task.DryRun && !g.wrote:
		entry.Basis = guard.Approved
	case mode == guard.Confirm || g.Task.DryRun && !declares(steps.declared, r):
		if err := g.awaitApproval(ctx, &fleet.Write{Shown: entry.Shown, Fingerprint: r.Fingerprint()}); err != nil {
			g.stop(err)
			return g.reads.Stop(r, true, "it was not approved")
		}
		entry.Basis = guard.Approved
	}
	if err := persist(ctx, func(ctx context.Context) error { return g.queue.Journal(ctx, g.Claimed, entry) }); err != nil {
		return g.reads.Stop(r, true, fmt.Sprintf("it can't be put in the journal (%v)", err))
	}
	g.wrote = g.wrote || entry.Basis != guard.AsRead
	return nil
}

// awaitApproval holds a write, and with it the slot, while the task is in review.
func (g *writeGuard) awaitApproval(ctx context.Context, write *fleet.Write) error {
	defer tool.Pause(ctx)()
	g.clock.pause()
	defer g.clock.resume()
	ctx, cancel := context.WithTimeout(ctx, g.cfg.Fleet.Approval.Duration)
	defer cancel()
	err := persist(ctx, func(ctx context.Context) error { return g.queue.Hold(ctx, g.Claimed, write) })
	for !errors.Is(err, fleet.ErrStale) {
		if err != nil || !delay.Sleep(ctx, 200*time.Millisecond) {
			return fmt.Errorf("%w: %s %s", errUnapproved, write.Method, write.URL)
		}
		held, failure := g.queue.Held(ctx, g.Claimed)
		if !held && failure == nil {
			return nil
		} else if !held {
			err = failure
		}
	}
	return err
}

// pending gives the write that a person must approve before the task can go on, if there is one, and says why.
// Work that ended well without its write has not done its job either.
func (g *writeGuard) pending(unsent *guard.Shown, done bool) (*fleet.Write, string) {
	at := slices.IndexFunc(g.stopped, func(w *fleet.Write) bool {
		return done && unsent == nil || unsent != nil && reflect.DeepEqual(w.Shown, *unsent)
	})
	if at < 0 || g.wrote {
		return nil, ""
	}
	write := g.stopped[at]
	if approved := g.Task.Approved; approved != nil {
		return write, "its first write was not sent, since it is not the one that was approved: " + write.Difference(approved.Shown)
	}
	return write, "its dry run stopped before " + write.Method + " " + write.URL
}
