package server

import (
	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
)

// retell gives the events of the turns that begin at a position or later.
func retell(messages []llm.Message, turns []chatstore.Turn, from int) (events []Event) {
	for _, turn := range turns {
		if turn.Start < from {
			continue
		}
		result := turn.Result
		if result == nil {
			result = inferResult(messages[turn.Start:turn.End])
		}
		events = append(events,
			Event{Kind: "message", Mode: "chat", Text: messages[turn.Start].Text},
			Event{Kind: "end", Result: result, Messages: turn.End})
	}
	return events
}

// inferResult makes what it can of the messages of a turn that was stored without its result.
func inferResult(messages []llm.Message) *job.Result {
	result := &job.Result{Status: job.Partial, Cause: job.Interrupted, Evidence: []job.Evidence{}}
	if len(messages) < 2 {
		return result
	}
	before, last := messages[len(messages)-2], messages[len(messages)-1]
	reason, notDone := agent.NotDone(last)
	switch {
	case notDone:
		result.Cause, result.Reason, result.Answer = "", reason, before.Text
	case last.Role != llm.Assistant || len(last.Calls) > 0:
	case agent.AsksToSumUp(before):
		result.Cause, result.Reason, result.Answer = "", "reached the cap on steps or cost", last.Text
	default:
		result.Status, result.Cause, result.Answer = job.Done, "", last.Text
		result.Warnings = []string{"an earlier version of errand stored this answer without its result, so the work may be unfinished"}
	}
	return result
}
