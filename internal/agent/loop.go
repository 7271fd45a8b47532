package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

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
	evidence *ledger // nil in a conversation, whose turns end with plain text
	message  string  // what a conversation's turn answers
	repeats  repeats
	started  time.Time

	steps, corrections, resends int
	reply                       *llm.Reply
	batch                       []*call
	deeds                       []string
	remark                      string // the model's last words
	inProse                     bool   // the last reply had no tool call
	undone                      *call  // in a conversation, a write that failed and was not made good
	result                      *Result
}

// state does one stage's work and returns the next, or nil once it has set the result.
type state func(context.Context) state

func (s *session) newTurn(scope scope) *turn {
	if scope.parent == "" {
		scope.maxCost = s.MaxCost
	}
	return &turn{session: s, scope: scope, started: time.Now()}
}

func (t *turn) run(ctx context.Context) *Result {
	for next := t.prepare; next != nil; next = next(ctx) {
		if ctx.Err() != nil {
			break
		}
	}
	if t.result == nil {
		t.result = &Result{Status: Partial, Cause: Interrupted, Reason: "interrupted", Answer: t.account(), Err: ctx.Err()}
	}
	if err := t.transcript.closeCalls(); err != nil {
		t.result = storeFailure(err)
	}
	return t.report(t.result)
}

func (t *turn) report(result *Result) *Result {
	result.Steps, result.Usage, result.Millis = t.steps, t.spend(llm.Usage{}), time.Since(t.started).Milliseconds()
	if result.Evidence == nil {
		result.Evidence = []Evidence{}
	}
	if t.parent == "" { // a sub-agent's end is the result of its call
		t.emit(context.Background(), Event{Kind: EventEnd, Step: t.steps, Result: result})
	}
	return result
}

// prepare applies the caps and makes the context fit.
func (t *turn) prepare(ctx context.Context) state {
	cost := t.spend(llm.Usage{}).Cost
	if t.maxCost > 0 && cost == 0 && t.steps == 1 && t.parent == "" {
		t.notice(ctx, "the model is free or its price is not known, so the cost cap can't stop it; a price can be set in the configuration")
	}
	if t.maxCost > 0 && cost >= t.maxCost {
		return t.stop(Partial, CostCap, fmt.Sprintf("reached the cost cap of $%g; raise it with --max-cost", t.maxCost))
	}
	if t.steps >= t.MaxSteps {
		return t.stop(Partial, StepCap, fmt.Sprintf("reached the cap of %d steps; raise it with --max-steps", t.MaxSteps))
	}
	if err := t.fit(ctx); err != nil {
		return t.end(storeFailure(err))
	}
	t.steps++
	t.resends = 0
	t.emit(ctx, Event{Kind: EventStep, Step: t.steps})
	return t.generate
}

// generate asks the model. Rate limits and outages are the model's own business.
func (t *turn) generate(ctx context.Context) state {
	request := t.nextRequest()
	reply, err := t.ask(ctx, "step", request, func(text string) { t.emit(ctx, Event{Kind: EventText, Step: t.steps, Text: text}) })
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
		t.emit(ctx, Event{Kind: EventDiscard, Step: t.steps, Text: "the tool call was malformed"})
		return t.correct(ctx, "a malformed tool call", malformedAdvice)
	}
	t.resends++
	switch {
	case kind == llm.CutStream && t.resends <= maxResends:
		t.emit(ctx, Event{Kind: EventDiscard, Step: t.steps, Text: "the reply broke off; asking again"})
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
	return t.end(&Result{Status: Failed, Cause: ModelError, Reason: err.Error(), Answer: t.account(), Err: err})
}

// interpret records the reply and decides what it calls for.
func (t *turn) interpret(ctx context.Context) state {
	message := t.reply.Message
	message.Role = llm.Assistant
	text := strings.TrimSpace(message.Text)
	if t.reply.Stop == llm.StopRefusal {
		return t.stop(Failed, Refused, strings.TrimSpace("the model refused. "+clip(text, 300)))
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
		t.batch = t.plan(message.Calls, t.reply.Stop == llm.StopLength)
		return t.act
	case t.evidence != nil:
		return t.correct(ctx, "a reply without a tool call", missingFinishAdvice)
	case t.reply.Stop == llm.StopLength:
		return t.end(&Result{Status: Partial, Answer: text, Reason: "the answer was cut off at the model's length limit"})
	case t.undone != nil && asksForChange(t.message): // whatever the prose says
		return t.end(&Result{Status: Partial, Answer: text, Reason: "a change did not go through: " + failureOf(t.undone.result)})
	}
	return t.end(&Result{Status: Done, Answer: text})
}

// conclude weighs a batch whose calls all have their results.
func (t *turn) conclude(ctx context.Context) state {
	var fault *call
	for _, c := range t.batch {
		switch {
		case c.result.Fatal != nil:
			return t.end(&Result{Status: Failed, Cause: BadSetup, Reason: c.result.Fatal.Error(), Err: c.result.Fatal})
		case c.result.NeedsPerson != "":
			return t.stop(Blocked, NeedsPerson, c.result.NeedsPerson)
		case c.verdict != nil:
			return t.end(c.verdict)
		case c.refused && t.repeats.refusals >= maxRefusals:
			return t.stop(Failed, Stalled, t.stallReason(c))
		case c.fault != "" && fault == nil:
			fault = c
		}
	}
	if fault == nil {
		t.corrections = 0
		return t.prepare
	}
	if t.corrections++; t.corrections > maxCorrections && fault.Name == finishName && !fault.result.BadArgs {
		return t.stop(Failed, BadEvidence, "the model claimed success but could not show it: "+fault.fault)
	}
	return t.retry(ctx, fault.fault)
}

// correct tells the model what was wrong with a reply that ran no call.
func (t *turn) correct(ctx context.Context, fault, advice string) state {
	if t.corrections++; t.corrections <= maxCorrections {
		if err := t.transcript.add(llm.Message{Role: llm.User, Text: notePrefix + advice}); err != nil {
			return t.end(storeFailure(err))
		}
	}
	return t.retry(ctx, fault)
}

func (t *turn) retry(ctx context.Context, fault string) state {
	if t.corrections > maxCorrections {
		return t.stop(Failed, BadReplies, fmt.Sprintf("%d corrections did not help; the model's last fault: %s; try a stronger --model", maxCorrections, fault))
	}
	if last := t.transcript.last(); last.Role != llm.Tool { // a call's fault has been shown as its result
		t.notice(ctx, "correcting "+fault)
	}
	return t.prepare
}

func (t *turn) notice(ctx context.Context, line string) {
	t.emit(ctx, Event{Kind: EventNotice, Step: t.steps, Text: line})
}

func (t *turn) end(result *Result) state {
	t.result = result
	return nil
}

func (t *turn) stop(status Status, cause Cause, reason string) state {
	return t.end(&Result{Status: status, Cause: cause, Reason: reason, Answer: t.account()})
}

func storeFailure(err error) *Result {
	return &Result{Status: Failed, Cause: StoreError, Reason: "the conversation could not be saved: " + err.Error(), Err: err}
}

func (t *turn) stallReason(c *call) string {
	reason := "stalled, repeating " + c.String()
	if t.page != nil {
		reason += " at " + t.page.URL
	}
	return reason
}

// account says what was done, from the record and not from the model, for a run that did not finish.
func (t *turn) account() string {
	const most = 20
	if len(t.deeds) == 0 && t.remark == "" {
		return ""
	}
	lines := []string{"Not finished. What was done:"}
	if len(t.deeds) == 0 {
		lines[0] = "Not finished, and no tool was used."
	}
	if left := len(t.deeds) - most; left > 0 {
		lines = append(lines, fmt.Sprintf("- (%d earlier calls)", left))
	}
	for _, deed := range t.deeds[max(0, len(t.deeds)-most):] {
		lines = append(lines, "- "+deed)
	}
	if t.page != nil {
		lines = append(lines, strings.TrimSpace("Last page: "+t.page.URL+" "+t.page.Title))
	}
	if t.remark != "" {
		lines = append(lines, "The model's last words, unchecked: "+clip(t.remark, 600))
	}
	return strings.Join(lines, "\n")
}
