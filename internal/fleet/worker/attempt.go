package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
)

const (
	// tabLife is how many tasks a tab serves, which bounds what its renderer and its history gather.
	tabLife       = 200
	largestResult = 4 << 20
)

var errOverdue = errors.New("overdue")

// attempt is one try at a task, in one slot.
type attempt struct {
	*Worker
	*fleet.Claimed
	slot  *slot
	stop  context.CancelCauseFunc
	clock *clock
	// settings are those of the moment at which it began.
	settings *config.Config
	// job is nil until the engine has begun the work.
	job   *engine.Job
	steps atomic.Pointer[stepsSoFar]
	// source is the task's schema, template or procedure.
	source string
	// signal is the first security signal that was seen.
	signal string
}

// report is what the work of one type of task says of itself.
type report struct {
	status job.Status
	reason string
	// err is the cause, where one is known.
	err    error
	result any
	usage  llm.Usage
	// unsent is the write at which the work stopped.
	unsent *guard.Shown
	// question is the one that got no answer.
	question string
}

func failure(err error) report { return report{status: job.Failed, reason: err.Error(), err: err} }

// permanentError marks a fault that another try would meet again.
type permanentError struct{ error }

func (a *attempt) run(ctx context.Context) (keepTab bool) {
	process := a.slot.PID()
	a.clock = newClock(time.Duration(a.Task.MaxSeconds)*time.Second, func() { a.stop(errOverdue) })
	told := a.work(ctx)
	a.clock.pause()
	if ctx.Err() == nil {
		_ = a.inspect(ctx) // the signal is kept
	}
	gone := told.status != job.Done && (a.slot.PID() != process || errors.Is(told.err, cdp.ErrClosed))
	outcome := a.outcomeOf(ctx, told, gone)
	if a.slot.served++; outcome.Ending != fleet.Done || a.Task.Type == fleet.Act || a.slot.served == tabLife {
		a.slot.served = 0
	}
	if login := a.Task.NeedsLogin(); login != "" && (outcome.Ending == fleet.Faulted || outcome.Ending == fleet.Permanent) && a.signedOut(login) {
		outcome.Ending, outcome.Reason = fleet.Deferred, "its slot was signed out of "+login
	}
	err := persist(a.life, func(ctx context.Context) error { return a.queue.Finish(ctx, a.Claimed, outcome) })
	if err == nil {
		a.options.Log(strings.TrimSuffix(fmt.Sprintf("task %d on %s: %s: %s", a.Task.ID, a.slot.profile, outcome.Ending, outcome.Reason), ": "))
	}
	return a.slot.served > 0
}

func (a *attempt) work(ctx context.Context) (told report) {
	a.steps.Store(&stepsSoFar{})
	defer func() {
		if a.job != nil {
			a.job.Close(string(told.status))
		}
	}()
	defer func() {
		if fault := recover(); fault != nil {
			a.report(a.Task.Pool, fmt.Sprintf("task %d met a fault in errand: %v", a.Task.ID, fault))
			told = failure(permanentError{fmt.Errorf("a fault in errand: %v", fault)})
		}
	}()
	err := persist(ctx, func(ctx context.Context) (err error) {
		a.source, err = a.queue.Source(ctx, a.Task)
		return err
	})
	if err != nil {
		return failure(err)
	}
	return map[fleet.Type]func(context.Context) report{
		fleet.Extract: a.extract, fleet.Audit: a.audit, fleet.Script: a.script, fleet.Act: a.act,
	}[a.Task.Type](ctx)
}

// open puts the slot's tab under the task's rules, for work in which no model chooses the actions.
func (a *attempt) open(ctx context.Context, named ...string) (*engine.Job, error) {
	title := fmt.Sprintf("task %d: %s %s", a.Task.ID, a.Task.Type, a.Task.Target)
	tab, err := a.slot.Open(a.settings, title, a.request(named...))
	if err != nil {
		return nil, err
	}
	return tab, tab.Guard.Visit(ctx, a.Task.Target)
}

// inspect looks for a security signal on the page, and gives an error if there has been one.
func (a *attempt) inspect(ctx context.Context) error {
	if session := a.slot.Session(); session != nil && a.signal == "" {
		a.signal, _ = signalOn(ctx, session)
	}
	if a.signal != "" {
		return errors.New(a.signal)
	}
	return nil
}

func signalOn(ctx context.Context, session *browser.Session) (signal string, status int) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	watcher := &browser.Watcher{Done: func(after browser.Aftermath) {
		if status = after.Status; after.Page != nil {
			signal = after.Page.SecuritySignal(status)
		}
	}}
	session.Study(browser.WithWatcher(ctx, watcher), func(browser.Look, func(*snapshot.Node) (string, error)) error { return nil })
	return signal, status
}

// outcomeOf turns the work's own account, and what the guard and the slot know, into the attempt's end.
func (a *attempt) outcomeOf(ctx context.Context, told report, browserGone bool) fleet.Outcome {
	mask := engine.OpenVault(a.settings).Mask
	o := fleet.Outcome{Ending: fleet.Faulted, Reason: mask(told.reason), Usage: told.usage, Signal: a.signal}
	if told.result != nil {
		if encoded, err := plainjson.Marshal(told.result); err != nil || len(encoded) > largestResult {
			told = failure(permanentError{cmp.Or(err, fmt.Errorf("its result is larger than the limit of %d MB", largestResult>>20))})
			o.Reason = told.reason
		} else {
			o.Result = encoded
		}
	}
	done := told.status == job.Done
	_, isPermanent := errors.AsType[permanentError](told.err)
	_, inSettings := errors.AsType[*config.Error](told.err)
	refusal, refused := errors.AsType[*guard.Refusal](told.err)
	pending, why := a.pending(told.unsent, done)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errUnapproved):
		o.Ending, o.Reason = fleet.Permanent, cause.Error()
	case pending != nil && cause == nil:
		o.Ending, o.Reason, o.Pending, o.Result = fleet.Rehearsed, why, pending, nil
	case done && (a.signal == "" || a.wrote()):
		o.Ending, o.Reason = fleet.Done, ""
	case a.signal != "":
		o.Ending, o.Reason, o.Result = fleet.Deferred, "its site is halted: "+a.signal, nil
	case told.question != "" && cause == nil:
		o.Ending, o.Question = fleet.Deferred, told.question
	case errors.Is(cause, errOverdue):
		o.Reason = fmt.Sprintf("it took longer than its %d seconds", a.Task.MaxSeconds)
	case cause != nil:
		o.Ending, o.Reason, o.Result = fleet.Interrupted, "its worker was stopped", nil
	case browserGone:
		o.Ending, o.Reason, o.Result = fleet.Interrupted, "its browser went away", nil
	case inSettings || llm.KindOf(told.err).Misconfigured():
		o.Ending = fleet.Permanent
		a.report(a.Task.Pool, "tasks can't use their model: "+o.Reason)
	case isPermanent || refused && !refusal.NeedsPerson || told.status == job.Blocked:
		o.Ending = fleet.Permanent
	}
	return o
}

// clock counts a task's seconds, but not those in which a person is waited for. One goroutine at a time uses it.
type clock struct {
	left  time.Duration
	since time.Time
	timer *time.Timer
}

func newClock(limit time.Duration, overdue func()) *clock {
	return &clock{left: limit, since: time.Now(), timer: time.AfterFunc(limit, overdue)}
}

func (c *clock) pause() {
	c.timer.Stop()
	c.left -= time.Since(c.since)
}

func (c *clock) resume() {
	c.since = time.Now()
	c.timer.Reset(c.left)
}
