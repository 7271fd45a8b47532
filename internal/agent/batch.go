package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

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
	before  string // the page's digest when it started
	ended   bool
	result  tool.Result
	fault   string  // why the call needs a correction
	refused bool    // as a repeat
	verdict *Result // of an accepted finish
}

func (c *call) String() string { return c.Name + " " + clip(c.Args, 120) }

func (c *call) args() json.RawMessage {
	return json.RawMessage(cmp.Or(strings.TrimSpace(c.Args), "{}"))
}

func (c *call) halts() bool { return c.ended && (c.result.Halt || c.result.IsError()) }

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

type ending struct {
	*call
	result tool.Result
}

// act runs the batch: a lane's calls in order, the rest side by side, and finish after them all.
func (t *turn) act(ctx context.Context) state {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	endings := make(chan ending, len(t.batch))
	running := 0
	for slices.ContainsFunc(t.batch, func(c *call) bool { return !c.ended }) {
		if c := t.nextCall(); c != nil && running < maxParallel && ctx.Err() == nil {
			c.started, c.before = time.Now(), t.digest()
			t.emit(ctx, Event{Kind: EventCall, Step: t.steps, Call: &c.ToolCall})
			if result, answered := t.answerUnrun(c); answered {
				if err := t.record(ctx, c, result, false); err != nil {
					return t.end(storeFailure(err))
				}
				continue
			}
			running++
			callScope := t.scope
			callScope.parent = c.ID
			go func() { endings <- ending{c, t.runCall(context.WithValue(ctx, scopeKey{}, callScope), c)} }()
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case got := <-endings:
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
func (t *turn) answerUnrun(c *call) (tool.Result, bool) {
	if c.fault != "" {
		result := tool.Fail("%s", c.fault)
		result.BadArgs = true
		return result, true
	}
	for _, earlier := range t.batch[:slices.Index(t.batch, c)] {
		sameLane := c.spec.Lane != "" && earlier.spec.Lane == c.spec.Lane
		if sameLane && earlier.halts() || earlier.fault != "" && !c.spec.ReadOnly {
			why := "failed"
			if !earlier.result.IsError() {
				why = "changed the situation"
			}
			return tool.Fail("not run, because %s before it %s; call it again if it is still needed", earlier.Name, why), true
		}
	}
	if c.Name == finishName {
		return t.finish(c), true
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
		return tool.Call(ctx, c.tool, c.args(), t.ToolTimeout, nil)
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
	return tool.Call(ctx, c.tool, c.args(), t.ToolTimeout, func() { <-lane })
}

// record takes a call's result into the turn's state, and stores it before anyone is told.
func (t *turn) record(ctx context.Context, c *call, result tool.Result, ran bool) error {
	c.ended, c.result = true, result
	text := cmp.Or(fenced(result), "(no output)")
	switch {
	case result.BadArgs:
		c.fault = cmp.Or(c.fault, strings.TrimPrefix(firstLine(result.Text), "failed: "))
	case ran:
		t.page = cmp.Or(result.Page, t.page)
		t.deeds = append(t.deeds, cmp.Or(result.Summary, c.String())+": "+string(cmp.Or(result.Outcome, "read")))
		t.evidence.note(t.steps, c.spec, c.args(), result)
		t.noteUndone(c)
		if t.repeats.note(c) {
			text += "\n" + notePrefix + repeatAdvice
		}
	}
	if t.evidence != nil && c == t.batch[len(t.batch)-1] {
		if t.steps == t.MaxSteps-1 {
			text += "\n" + notePrefix + lastStepAdvice
		} else if t.Coach && (ran || c.refused) {
			text += "\n" + notePrefix + t.evidence.reminder(result)
		}
	}
	message := llm.Message{Role: llm.Tool, CallID: c.ID, Text: text, Images: result.Images, IsError: result.IsError()}
	if err := t.transcript.add(message); err != nil {
		return err
	}
	t.emit(ctx, Event{Kind: EventResult, Step: t.steps, Call: &c.ToolCall, Output: &result, Millis: time.Since(c.started).Milliseconds()})
	return nil
}

// noteUndone remembers a failed write until a later reply writes, or uses the same tool with success.
func (t *turn) noteUndone(c *call) {
	switch {
	case c.result.Write == tool.WriteFailed:
		t.undone = c
	case t.undone == nil || slices.Contains(t.batch, t.undone) || c.result.IsError():
	case c.result.Write == tool.WriteSent || c.Name == t.undone.Name:
		t.undone = nil
	}
}

func (t *turn) digest() string {
	if t.page == nil {
		return ""
	}
	return t.page.Digest
}
