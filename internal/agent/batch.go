package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

const maxParallel = 8

// call is one tool call of the reply in hand.
type call struct {
	llm.ToolCall
	tool tool.Tool
	spec tool.Spec

	started time.Time
	ranIn   int    // the step, once the call has been handed to its tool
	before  string // the page's digest when it started
	ended   bool
	result  tool.Result
	fault   string // why the call needs a correction
	refused bool   // as a repeat
	// A finish has the run's result if it ends the run, and otherwise the ruling against it.
	ending *job.Result
	ruling *judge.Ruling
}

func (c *call) String() string { return c.Name + " " + clip(c.Args, 120) }

func (c *call) args() json.RawMessage {
	return json.RawMessage(cmp.Or(strings.TrimSpace(c.Args), "{}"))
}

// plan finds each call's tool, and marks the calls that can't be run.
func (t *turn) plan(calls []llm.ToolCall, cutOff bool) []*call {
	batch := make([]*call, len(calls))
	for i, toolCall := range calls {
		c := &call{ToolCall: toolCall, tool: t.tools[toolCall.Name]}
		if c.tool != nil {
			c.spec = c.tool.Spec()
		}
		switch {
		case cutOff:
			c.fault = "the reply was cut off at the length limit, so nothing was run; send less at once"
		case c.tool == nil:
			var names []string
			for _, def := range t.defs {
				names = append(names, def.Name)
			}
			c.fault = fmt.Sprintf("there is no tool %q; use one of: %s", clip(c.Name, 64), strings.Join(names, ", "))
		case !isObject(c.args()):
			c.fault = fmt.Sprintf("the arguments of %s are not a valid JSON object: %s", c.Name, clip(c.Args, 200))
		}
		batch[i] = c
	}
	return batch
}

func isObject(args []byte) bool { return len(args) > 0 && args[0] == '{' && json.Valid(args) }

type returned struct {
	*call
	result tool.Result
}

// act runs the batch: a lane's calls in order, the rest side by side, and finish after them all.
func (t *turn) act(ctx context.Context) state {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	returns := make(chan returned, len(t.batch))
	running := 0
	for slices.ContainsFunc(t.batch, func(c *call) bool { return !c.ended }) {
		if c := t.nextCall(); c != nil && running < maxParallel && ctx.Err() == nil {
			c.started, c.before = time.Now(), t.digest()
			t.emit(ctx, event.Event{Kind: event.Call, Step: t.steps, Call: &c.ToolCall})
			if result, answered := t.answerUnrun(ctx, c); answered {
				if ctx.Err() != nil {
					return nil
				}
				if err := t.record(ctx, c, result, false); err != nil {
					return t.end(storeFailure(err))
				}
				continue
			}
			running++
			c.ranIn = t.steps
			callScope := t.scope
			callScope.parent = c.ID
			go func() { returns <- returned{c, t.runCall(context.WithValue(ctx, scopeKey{}, callScope), c)} }()
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case got := <-returns:
			running--
			if ctx.Err() != nil {
				return nil
			}
			if err := t.record(ctx, got.call, got.result, true); err != nil {
				return t.end(storeFailure(err))
			}
		}
	}
	return t.conclude
}

// nextCall is the first call that has not started and waits for no other.
func (t *turn) nextCall() *call {
	for i, c := range t.batch {
		holdsUp := func(other *call) bool { return !other.ended && c.spec.Lane != "" && other.spec.Lane == c.spec.Lane }
		others := t.batch[:i]
		if c.Name == finishName {
			holdsUp, others = func(other *call) bool { return !other.ended && other.Name != finishName }, t.batch
		}
		if c.started.IsZero() && !slices.ContainsFunc(others, holdsUp) {
			return c
		}
	}
	return nil
}

// answerUnrun gives the result of a call that no tool is to see.
func (t *turn) answerUnrun(ctx context.Context, c *call) (tool.Result, bool) {
	if c.fault != "" {
		result := tool.Fail("%s", c.fault)
		result.BadArgs = true
		return result, true
	}
	for _, earlier := range t.batch[:slices.Index(t.batch, c)] {
		sameLane := c.spec.Lane != "" && earlier.spec.Lane == c.spec.Lane
		if sameLane && earlier.ended && earlier.result.Skips(c.spec, c.args()) || earlier.fault != "" && !c.spec.ReadOnly {
			return tool.NotRun(earlier.Name, earlier.result), true
		}
	}
	if c.Name == finishName {
		return t.finish(ctx, c), true
	}
	if c.refused = t.repeats.refuses(c); c.refused {
		return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + refusalAdvice}, true
	}
	return tool.Result{}, false
}

// runCall holds the lane until the tool has really returned, so that one that was abandoned never overlaps the next.
func (t *turn) runCall(ctx context.Context, c *call) tool.Result {
	lane := t.lanes[c.spec.Lane]
	if lane == nil {
		return t.callOnRecord(ctx, c, nil)
	}
	select {
	case lane <- struct{}{}:
	case <-time.After(t.ToolTimeout):
		return tool.Fail("not run, because an earlier call is still stuck")
	case <-ctx.Done():
		return tool.Interrupted(c.spec)
	}
	if ctx.Err() != nil {
		<-lane
		return tool.Interrupted(c.spec)
	}
	return t.callOnRecord(ctx, c, func() { <-lane })
}

// callOnRecord runs a call between its two entries in the job's record. One that is cut off stays there as of unknown outcome.
func (t *turn) callOnRecord(ctx context.Context, c *call, ended func()) tool.Result {
	if !isRecorded(c.Name) {
		return tool.Call(ctx, c.tool, c.args(), t.ToolTimeout, ended)
	}
	ctx, end := t.judged.Begin(ctx, c.ranIn, c.ID, c.spec)
	result := tool.Call(ctx, c.tool, c.args(), t.ToolTimeout, ended)
	if ctx.Err() == nil {
		end(result)
	}
	return result
}

// isRecorded is false for the tools whose results are a model's words, or say again what is on record.
func isRecorded(name string) bool { return name != browseName && name != readResultName }

// neverBegan reports whether a call of the last reply was still waiting when the turn was cut off.
func (t *turn) neverBegan(open llm.ToolCall) bool {
	return !slices.ContainsFunc(t.batch, func(c *call) bool { return c.ID == open.ID && c.ranIn > 0 })
}

// record takes a call's result into the turn's state, and stores it before anyone is told.
func (t *turn) record(ctx context.Context, c *call, result tool.Result, ran bool) error {
	c.ended, c.result = true, result
	text := cmp.Or(fenced(result), "(no output)")
	switch {
	case result.BadArgs:
		c.fault = cmp.Or(c.fault, strings.TrimPrefix(firstLine(result.Text), "failed: "))
	case ran:
		t.noteCall(c)
		if t.repeats.note(c) {
			text += "\n" + notePrefix + repeatAdvice
		}
	}
	if byHand := t.checker.WritesByHand(); byHand != "" {
		text += "\n" + writesNote(byHand)
	}
	if t.isRun() && c == t.batch[len(t.batch)-1] {
		if t.steps == t.MaxSteps-1 {
			text += "\n" + notePrefix + lastStepAdvice
		} else if t.Coach && (ran || c.refused) {
			text += "\n" + notePrefix + t.reminder(ctx, result)
		}
	}
	message := llm.Message{Role: llm.Tool, CallID: c.ID, Text: text, Images: result.Images, IsError: result.IsError()}
	if err := t.transcript.add(message); err != nil {
		return err
	}
	t.emit(ctx, event.Event{Kind: event.Result, Step: t.steps, Call: &c.ToolCall, Output: &result, Millis: time.Since(c.started).Milliseconds()})
	return nil
}

// noteCall keeps what the turn needs to know of a call that ran.
func (t *turn) noteCall(c *call) {
	t.notePage(c.result)
	t.callLog = append(t.callLog, cmp.Or(c.result.Summary, c.String())+": "+string(cmp.Or(c.result.Outcome, "read")))
	t.acted = t.acted || !c.spec.ReadOnly
	if !c.result.IsError() {
		t.unfinished = ""
	} else if c.Name == browseName {
		t.unfinished = firstLine(c.result.Text)
	}
}

func (t *turn) notePage(result tool.Result) {
	if result.Page == nil {
		return
	}
	if result.LoginWall != "" || t.page != nil && t.page.URL != result.Page.URL {
		t.loginWall = result.LoginWall
	}
	t.page = result.Page
}

func (t *turn) digest() string {
	if t.page == nil {
		return ""
	}
	return t.page.Digest
}
