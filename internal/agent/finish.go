package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

const finishName = "finish"

// finishTool only offers finish to the model. The loop answers its calls itself.
func finishTool() tool.Tool {
	return tool.New(tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{
		Name:        finishName,
		Description: "End the task.",
		Schema: json.RawMessage(`{"type":"object","properties":{"status":{"type":"string","enum":["done","partial","blocked","failed"]},` +
			`"answer":{"type":"string"},"evidence":{"type":"array","items":{"type":"string"},"description":"exact quotes from the page"}},"required":["status","answer","evidence"]}`),
	}}, func(context.Context, struct{}) tool.Result { return tool.Fail("finish belongs to the loop") })
}

// claim is what a finish call says. Slips of form that leave no doubt are let through: each correction costs a step.
type claim struct {
	status job.Status
	judge.Claim
}

func parseClaim(args json.RawMessage) (claim, bool) {
	var fields struct {
		Status           string
		Answer, Evidence json.RawMessage
	}
	if json.Unmarshal(args, &fields) != nil {
		return claim{}, false
	}
	c := claim{status: job.Status(strings.ToLower(strings.TrimSpace(fields.Status)))}
	if json.Unmarshal(fields.Answer, &c.Answer) != nil {
		c.Answer = string(fields.Answer)
	}
	c.Answer = strings.TrimSpace(c.Answer)
	var single string
	if json.Unmarshal(fields.Evidence, &single) == nil && single != "" {
		if json.Unmarshal([]byte(single), &c.Quotes) != nil {
			c.Quotes = []string{single}
		}
	} else if len(fields.Evidence) > 0 && string(fields.Evidence) != `""` && json.Unmarshal(fields.Evidence, &c.Quotes) != nil {
		return claim{}, false
	}
	return c, slices.Contains([]job.Status{job.Done, job.Partial, job.Blocked, job.Failed}, c.status)
}

// finish answers a finish call. It sets the call's ending, or its fault.
func (t *turn) finish(ctx context.Context, c *call) tool.Result {
	claim, sound := parseClaim(c.args())
	if !sound {
		result := tool.Fail(`bad arguments for finish: give "status" (done, partial, blocked or failed), "answer" (text) and "evidence" (a list of quotes)`)
		result.BadArgs = true
		return result
	}
	var badData error
	if claim.Data, badData = t.takeData(c); badData != nil && claim.status == job.Done {
		result := tool.Fail("bad arguments for finish: %v", badData)
		result.BadArgs = true
		return result
	}
	var ruling judge.Ruling
	switch {
	case claim.status != job.Done:
		ruling = judge.Ruling{Evidence: t.checker.Evidence(claim.Claim), Warnings: t.checker.Unseen(claim.Answer)}
	case slices.ContainsFunc(t.batch, func(other *call) bool { return other.Name != finishName && other.result.IsError() }):
		ruling = judge.Ruling{Cause: job.BadEvidence, Fault: "a call in the same reply failed", Advice: "Look at its result first."}
	default:
		ruling = t.checker.Check(ctx, claim.Claim)
	}
	if ruling.Fault != "" {
		c.fault, c.ruling = ruling.Fault, &ruling
		result := tool.Fail("done is not accepted: %s", objectionText(ruling))
		result.Summary = "finish"
		return result
	}
	c.ending = resultOf(claim.status, claim.Answer, ruling)
	return tool.Result{Text: "finished", Summary: "finish"}
}

// endInProse ends a conversation's turn with its reply, unless the judge finds that reply untrue.
func (t *turn) endInProse(ctx context.Context, reply string) state {
	ruling := t.checker.CheckReply(ctx, reply, t.acted)
	switch {
	case ctx.Err() != nil:
		return nil
	case ruling.Fault != "" && !ruling.Final && t.corrections < maxCorrections:
		t.emit(ctx, event.Event{Kind: event.Discard, Step: t.steps, Text: "that answer is withdrawn: " + ruling.Fault})
		return t.correct(ctx, "the answer", "Your answer is not accepted: "+objectionText(ruling))
	case ruling.Fault != "":
		return t.endOnRecord(&job.Result{Status: job.Partial, Cause: ruling.Cause, Answer: reply, Reason: ruling.Fault})
	case t.unfinished != "" && ruling.Err == nil && !ruling.Verified: // whatever the prose says
		return t.endOnRecord(&job.Result{Status: job.Partial, Answer: reply, Reason: "the browser's work fell short: " + t.unfinished})
	}
	return t.endOnRecord(resultOf(job.Done, reply, ruling))
}

// notDoneNote follows, in the history, a reply that ended its turn without being done.
const notDoneNote = notePrefix + "That turn did not end as done: "

// endOnRecord keeps a reply that was not accepted from reading to the next turn like one that was.
func (t *turn) endOnRecord(result *job.Result) state {
	if result.Status != job.Done {
		if err := t.transcript.add(llm.Message{Role: llm.User, Text: notDoneNote + strconv.Quote(clip(result.Reason, 400))}); err != nil {
			return t.end(storeFailure(err))
		}
	}
	return t.end(result)
}

// NotDone gives the reason, if a message of a history says that the reply before it did not end as done.
func NotDone(message llm.Message) (reason string, found bool) {
	quoted, found := strings.CutPrefix(message.Text, notDoneNote)
	reason, _ = strconv.Unquote(quoted) // it was written by Quote
	return reason, found && message.Role == llm.User
}

// resultOf is the end of a turn whose claim met with no fault.
func resultOf(status job.Status, answer string, ruling judge.Ruling) *job.Result {
	result := &job.Result{Status: status, Answer: answer, Evidence: ruling.Evidence, Warnings: ruling.Warnings}
	result.Verified = ruling.Verified
	if ruling.Err != nil {
		result.Status, result.Cause, result.Reason = job.Failed, ruling.Cause, ruling.Err.Error()
	}
	return result
}

func objectionText(ruling judge.Ruling) string {
	text := strings.TrimSuffix(ruling.Fault, ".") + ".\n" + ruling.Advice
	if len(ruling.Shown) > 0 {
		text += "\nLines of the page that come close:\n" + Fence(strings.Join(ruling.Shown, "\n"))
	}
	return text
}
