package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
)

const (
	maxCorrections = 3 // in a row
	maxRefusals    = 3
	maxResends     = 2 // of one request, after a cut stream or an overflow
)

// turn is one pass through the state machine: a whole run, or the answer to one message.
//
//	prepare -> generate -> interpret -> act -> conclude -> prepare
//
// Only the goroutine in run alters the transcript. Models and tools work on others, and are abandoned on cancel.
type turn struct {
	*session
	scope
	checker *judge.Checker
	// task is what a run is to do. It is empty in a conversation, whose turns end with plain text.
	task    string
	repeats repeats
	started time.Time

	steps, corrections, resends int
	reply                       *llm.Reply
	batch                       []*call
	callLog                     []string // a line for each call that ran
	remark                      string   // the model's last words
	inProse                     bool     // the last reply had no tool call
	acted                       bool     // a tool ran that is not read-only
	criteriaShown               bool
	loginWall                   string // why the current page lets only somebody with an account go on
	unfinished                  string // why a sub-agent fell short, unless a later call has worked
	result                      *job.Result
}

func (t *turn) isRun() bool { return t.task != "" }

// state does one stage's work and returns the next, or nil once it has set the result.
type state func(context.Context) state

func (s *session) newTurn(scope scope, checker *judge.Checker) *turn {
	return &turn{session: s, scope: scope, checker: checker, started: time.Now()}
}

func (t *turn) run(ctx context.Context) *job.Result {
	for next := t.prepare; next != nil; next = next(ctx) {
		if ctx.Err() != nil {
			break
		}
	}
	if t.result == nil {
		t.result = &job.Result{Status: job.Partial, Cause: job.Interrupted, Reason: "interrupted", Answer: t.account(), Err: ctx.Err()}
	}
	if err := t.transcript.closeCalls(t.neverBegan); err != nil {
		t.result = storeFailure(err)
	}
	return t.report(t.result)
}

// prepare applies the caps and makes the context fit.
func (t *turn) prepare(ctx context.Context) state {
	cost := t.spend(llm.Usage{}).Cost
	if t.maxCost > 0 && cost == 0 && t.steps == 1 && t.parent == "" {
		t.notice(ctx, "the model is free or its price is not known, so the cost cap can't stop it; a price can be set in the configuration")
	}
	if t.maxCost > 0 && cost >= t.maxCost {
		return t.sumUp(ctx, job.CostCap, fmt.Sprintf("reached the cost cap of $%g; %s", t.maxCost, t.Face.Say(advice.RaiseMaxCost)))
	}
	if t.steps >= t.MaxSteps {
		return t.sumUp(ctx, job.StepCap, fmt.Sprintf("reached the cap of %d steps; %s", t.MaxSteps, t.Face.Say(advice.RaiseMaxSteps)))
	}
	t.offerMore()
	if err := t.fit(ctx); err != nil {
		return t.end(storeFailure(err))
	}
	t.steps++
	t.resends = 0
	t.showCriteria(ctx)
	t.emit(ctx, event.Event{Kind: event.Step, Step: t.steps})
	return t.generate
}

// generate asks the model. Rate limits and outages are the model's own business.
func (t *turn) generate(ctx context.Context) state {
	request := t.nextRequest()
	reply, err := t.ask(ctx, "step", request, func(text string) { t.emit(ctx, event.Event{Kind: event.Text, Step: t.steps, Text: text}) })
	if ctx.Err() != nil {
		return nil
	}
	if err == nil {
		t.transcript.calibrate(request, reply.Usage)
		t.reply = reply
		return t.interpret
	}

	kind := llm.KindOf(err)
	if kind == llm.MalformedCall {
		t.emit(ctx, event.Event{Kind: event.Discard, Step: t.steps, Text: "the tool call was malformed"})
		return t.correct(ctx, "a malformed tool call", malformedAdvice)
	}
	t.resends++
	switch {
	case kind == llm.CutStream && t.resends <= maxResends:
		t.emit(ctx, event.Event{Kind: event.Discard, Step: t.steps, Text: "the reply broke off; asking again"})
		return t.generate
	case kind == llm.Overflow && t.resends <= maxResends:
		shorter, storeErr := t.shrink(ctx, request, err)
		if storeErr != nil {
			return t.end(storeFailure(storeErr))
		}
		if shorter {
			return t.generate
		}
	}
	return t.end(&job.Result{Status: job.Failed, Cause: job.ModelError, Reason: err.Error(), Answer: t.account(), Err: err})
}

// interpret records the reply and decides what it calls for.
func (t *turn) interpret(ctx context.Context) state {
	message := t.reply.Message
	message.Role = llm.Assistant
	text := strings.TrimSpace(message.Text)
	if t.reply.Stop == llm.StopRefusal {
		return t.stop(job.Failed, job.Refused, strings.TrimSpace("the model refused. "+clip(text, 300)))
	}
	if text == "" && len(message.Calls) == 0 {
		return t.correct(ctx, "an empty reply", emptyAdvice)
	}
	message.Calls = withDistinctIDs(message.Calls, len(t.transcript.Messages))
	if err := t.transcript.add(message); err != nil {
		return t.end(storeFailure(err))
	}
	t.remark, t.inProse = cmp.Or(text, t.remark), len(message.Calls) == 0
	switch {
	case len(message.Calls) > 0:
		t.showCriteria(ctx)
		t.batch = t.plan(message.Calls, t.reply.Stop == llm.StopLength)
		return t.act
	case t.isRun():
		return t.correct(ctx, "a reply without a tool call", missingFinishAdvice)
	case t.reply.Stop == llm.StopLength:
		return t.end(&job.Result{Status: job.Partial, Answer: text, Reason: "the answer was cut off at the model's length limit"})
	}
	return t.endInProse(ctx, text)
}

// conclude weighs a batch whose calls all have their results.
func (t *turn) conclude(ctx context.Context) state {
	var fault *call
	for _, c := range t.batch {
		switch {
		case c.result.Fatal != nil:
			return t.end(&job.Result{Status: job.Failed, Cause: job.BadSetup, Reason: c.result.Fatal.Error(), Err: c.result.Fatal})
		case c.result.NeedsPerson != "":
			return t.stop(job.Blocked, job.NeedsPerson, c.result.NeedsPerson)
		case c.ending != nil:
			return t.end(c.ending)
		case c.refused && t.repeats.refusals >= maxRefusals:
			return t.stop(job.Failed, job.Stalled, t.stallReason(c))
		case c.fault != "" && fault == nil:
			fault = c
		}
	}
	if fault == nil {
		t.corrections = 0
		return t.prepare
	}
	t.corrections++
	if fault.ruling != nil && (fault.ruling.Final || t.corrections > maxCorrections) {
		return t.stop(job.Failed, fault.ruling.Cause, "the model claimed success but could not show it: "+fault.fault)
	}
	return t.retry(ctx, fault.fault)
}

// correct tells the model what was wrong with a reply that ran no call.
func (t *turn) correct(ctx context.Context, fault, advice string) state {
	t.corrections++
	if t.corrections <= maxCorrections {
		if err := t.transcript.add(llm.Message{Role: llm.User, Text: notePrefix + advice}); err != nil {
			return t.end(storeFailure(err))
		}
	}
	return t.retry(ctx, fault)
}

func (t *turn) retry(ctx context.Context, fault string) state {
	if t.corrections > maxCorrections {
		reason := fmt.Sprintf("%d corrections did not help; the model's last fault: %s; %s", maxCorrections, fault, t.Face.Say(advice.TryStrongerModel))
		return t.stop(job.Failed, job.BadReplies, reason)
	}
	if last := t.transcript.last(); last.Role != llm.Tool { // a call's fault has been shown as its result
		t.notice(ctx, "correcting "+fault)
	}
	return t.prepare
}

func (t *turn) notice(ctx context.Context, line string) {
	t.emit(ctx, event.Event{Kind: event.Notice, Step: t.steps, Text: line})
}

func (t *turn) end(result *job.Result) state {
	t.result = result
	return nil
}

func (t *turn) stop(status job.Status, cause job.Cause, reason string) state {
	return t.end(&job.Result{Status: status, Cause: cause, Reason: reason, Answer: t.account()})
}

func storeFailure(err error) *job.Result {
	return &job.Result{Status: job.Failed, Cause: job.StoreError, Reason: "the conversation could not be saved: " + err.Error(), Err: err}
}

func (t *turn) stallReason(c *call) string {
	reason := "stalled, repeating " + c.String()
	if t.page != nil {
		reason += " at " + t.page.URL
	}
	return reason
}
