package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
)

// report completes a result. For the outer loop it also closes the judge's case, and tells the listener.
func (t *turn) report(result *job.Result) *job.Result {
	if t.parent == "" { // a sub-agent's end is the result of its call
		t.judged.Close(result.Cause != job.Interrupted && result.Cause != job.StoreError)
		verified := result.Verified
		result.Receipt = t.judged.Receipt()
		result.Verified = verified
		t.blockAtLoginWall(result)
		if err := t.judged.RecordErr(); err != nil {
			result.Warnings = append(result.Warnings, "the job's record could not be stored, so a later turn may not know of its writes: "+err.Error())
		}
	}
	result.Steps, result.Usage, result.Millis = t.steps, t.spend(llm.Usage{}), time.Since(t.started).Milliseconds()
	if result.Evidence == nil {
		result.Evidence = []job.Evidence{}
	}
	if t.parent == "" {
		t.emit(context.Background(), event.Event{Kind: event.End, Step: t.steps, Result: result})
	}
	return result
}

// blockAtLoginWall hands a run to a person if it got no further than a login page. The model has had its chance to sign in.
func (t *turn) blockAtLoginWall(result *job.Result) {
	sent := slices.ContainsFunc(result.Writes, func(w job.Write) bool { return w.State == job.WriteSent })
	switch {
	case t.loginWall == "" || result.Verified || result.Status == job.Done && sent:
	case result.Err == nil && result.Cause != job.NeedsPerson && result.Cause != job.NoVerdict:
		result.Status, result.Cause, result.Reason = job.Blocked, job.NeedsPerson, t.loginWall
	}
}

// showCriteria tells the listener of the criteria once they have come. In a conversation, only those of an order are worth a line.
func (t *turn) showCriteria(ctx context.Context) {
	criteria := t.judged.Criteria()
	if t.criteriaShown || t.parent != "" || criteria == nil {
		return
	}
	t.criteriaShown = true
	if t.isRun() || slices.ContainsFunc(criteria, func(c job.Criterion) bool { return c.Kind == job.ChangeCriterion }) {
		t.emit(ctx, event.Event{Kind: event.Criteria, Step: t.steps, Criteria: criteria})
	}
}

// sumUp ends a turn at a cap. The model is asked once more, with no tools, so that what it has read is not lost.
func (t *turn) sumUp(ctx context.Context, cause job.Cause, reason string) state {
	if t.NoSummary || len(t.callLog) == 0 {
		return t.stop(job.Partial, cause, reason)
	}
	if err := t.transcript.add(llm.Message{Role: llm.User, Text: notePrefix + sumUpAdvice}); err != nil {
		return t.end(storeFailure(err))
	}
	if err := t.fit(ctx); err != nil {
		return t.end(storeFailure(err))
	}
	request := t.nextRequest()
	request.Options.ToolChoice = llm.ChooseNone // the list stays, since providers refuse earlier calls without it
	reply, err := t.ask(ctx, "summary", request, nil)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil || reply.Stop == llm.StopRefusal || strings.TrimSpace(reply.Message.Text) == "" {
		return t.stop(job.Partial, cause, reason)
	}
	summary := strings.TrimSpace(reply.Message.Text)
	if err := t.transcript.add(llm.Message{Role: llm.Assistant, Text: summary}); err != nil {
		return t.end(storeFailure(err))
	}
	t.remark = ""
	answer := "What the model had found, unchecked:\n" + summary + "\n\n" + t.account()
	return t.end(&job.Result{Status: job.Partial, Cause: cause, Reason: reason, Answer: answer})
}

// AsksToSumUp reports whether a message of a history says that its turn had reached a cap.
func AsksToSumUp(message llm.Message) bool {
	return message.Role == llm.User && message.Text == notePrefix+sumUpAdvice
}

// account says what was done, in errand's words and not the model's, for a turn that did not finish.
func (t *turn) account() string {
	const maxListed = 20
	if len(t.callLog) == 0 && t.remark == "" {
		return ""
	}
	lines := []string{"Not finished. What was done:"}
	if len(t.callLog) == 0 {
		lines[0] = "Not finished, and no tool was used."
	}
	if earlier := len(t.callLog) - maxListed; earlier > 0 {
		lines = append(lines, fmt.Sprintf("- (%d earlier calls)", earlier))
	}
	for _, line := range t.callLog[max(0, len(t.callLog)-maxListed):] {
		lines = append(lines, "- "+line)
	}
	if t.page != nil {
		lines = append(lines, strings.TrimSpace("Last page: "+t.page.URL+" "+t.page.Title))
	}
	if t.remark != "" {
		lines = append(lines, "The model's last words, unchecked: "+clip(t.remark, 600))
	}
	return strings.Join(lines, "\n")
}
