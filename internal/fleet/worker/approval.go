package worker

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
)

var (
	errUnapproved = errors.New("a further write was not approved in time")
	errNoActions  = errors.New("the fleet's reviewers are asked about writes only")
)

// request is what every job of the attempt brings to the engine: the fleet's approver and its journal.
// named are the private addresses and files that the task would open, if it is trusted to.
func (a *attempt) request(named ...string) engine.Request {
	unattended := &engine.Unattended{Mode: a.settings.Writes.Mode, Journal: a, SignsIn: a.signsIn}
	switch {
	case a.Task.Type.ReadOnly() || unattended.Mode == guard.ReadOnly:
		unattended.Mode = guard.ReadOnly
	case a.DryRun || unattended.Mode == guard.DryRun:
		unattended.Mode = guard.DryRun
	case a.Task.DryRun:
		unattended.Mode, unattended.Rehearsed = guard.DryRun, a.Task.Approved.Fingerprint
	}
	request := engine.Request{
		Allow: slices.Concat(a.settings.Fleet.Allow, a.Task.Allow), Approver: a, Unattended: unattended,
		OnStart: func(j *engine.Job) { a.job = j },
	}
	if a.trusted() {
		request.Named, request.Told = append(named, a.Task.Target), []string{a.Task.Instruction}
	}
	return request
}

// trusted reports whether the task is an operator's, rather than one that anybody could have filed in a backlog.
func (a *attempt) trusted() bool { return !strings.HasPrefix(a.Task.Origin, fleet.Backlog) }

// Add puts a write in the task's journal. A stale attempt can't write to that, and so sends nothing.
func (a *attempt) Add(ctx context.Context, entry guard.Entry) error {
	return persist(ctx, func(ctx context.Context) error { return a.queue.Journal(ctx, a.Claimed, entry) })
}

// Approve puts a write up for review. The approval of a dry run covers those that the procedure has declared so far.
func (a *attempt) Approve(ctx context.Context, question guard.Question) (guard.Answer, error) {
	write := question.Write
	if write == nil {
		return guard.No, errNoActions
	}
	if a.settings.Writes.Mode != guard.Confirm && procedure.Declares(a.steps.Load().declared, write.Method, write.URL) {
		return guard.Once, nil
	}
	if err := a.awaitApproval(ctx, &fleet.Write{Shown: write.Shown, Fingerprint: write.Fingerprint}); err != nil {
		a.stop(err)
		return guard.No, nil
	}
	return guard.Once, nil
}

// awaitApproval holds a write, and with it the slot, while the task is in review.
func (a *attempt) awaitApproval(ctx context.Context, write *fleet.Write) error {
	a.clock.pause()
	defer a.clock.resume()
	ctx, cancel := context.WithTimeout(ctx, a.settings.Fleet.Approval.Duration)
	defer cancel()
	err := persist(ctx, func(ctx context.Context) error { return a.queue.Hold(ctx, a.Claimed, write) })
	for !errors.Is(err, fleet.ErrStale) {
		if err != nil || !delay.Sleep(ctx, 200*time.Millisecond) {
			return fmt.Errorf("%w: %s %s", errUnapproved, write.Method, write.URL)
		}
		held, failure := a.queue.Held(ctx, a.Claimed)
		if !held && failure == nil {
			return nil
		} else if !held {
			err = failure
		}
	}
	return err
}

// stepsSoFar is what a procedure has declared up to its running step.
type stepsSoFar struct {
	running  procedure.Step
	declared []string
}

func (a *attempt) beginStep(step procedure.Step) {
	next := &stepsSoFar{running: step, declared: a.steps.Load().declared}
	if !step.SignIn {
		next.declared = slices.Concat(next.declared, step.Writes)
	}
	a.steps.Store(next)
}

// signsIn recognises the request of a step that signs in to an allowed target: one that the step declares or,
// if it declares none, any to an allowed host.
func (a *attempt) signsIn(r *guard.Request) bool {
	step := a.steps.Load().running
	if !step.SignIn || !a.job.Guard.Rules().Allows(a.Task.Target) {
		return false
	}
	if len(step.Writes) == 0 {
		return a.job.Guard.Rules().Allows(r.URL)
	}
	return procedure.Declares(step.Writes, r.Method, r.URL)
}

func (a *attempt) wrote() bool { return a.job != nil && a.job.Guard.Wrote() }

// pending gives the write that a person must approve before the task can go on, if there is one, and says why.
// Work that ended well without its write has not done its job either.
func (a *attempt) pending(unsent *guard.Shown, done bool) (*fleet.Write, string) {
	if a.job == nil || a.wrote() {
		return nil, ""
	}
	stopped := a.job.Guard.Unsent()
	at := slices.IndexFunc(stopped, func(write guard.Held) bool {
		if unsent == nil {
			return done
		}
		return reflect.DeepEqual(write.Shown, *unsent)
	})
	if at < 0 {
		return nil, ""
	}
	write := &fleet.Write{Shown: stopped[at].Shown, Fingerprint: stopped[at].Fingerprint}
	if approved := a.Task.Approved; approved != nil {
		return write, "its first write was not sent, since it is not the one that was approved: " + write.Difference(approved.Shown)
	}
	return write, "its dry run stopped before " + write.Method + " " + write.URL
}
