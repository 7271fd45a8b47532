package agent

import (
	"context"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
)

const resumedAdvice = "The run was stopped, and now goes on with new steps. The browser was started anew: earlier refs are void, and what was typed but not sent is gone."

// Resume goes on with a run from its history. The judge of the config must have that run's record.
// The note tells the model what is new, and task.URL is the page that the browser tools now begin at.
func Resume(ctx context.Context, config Config, task Task, history History, note string) *job.Result {
	if len(history.Messages) == 0 {
		return Run(ctx, config, task)
	}
	config = config.withDefaults(runPrompt(config))
	s := newSession(config, history, config.Journal, true)
	err := s.transcript.closeCalls(func(call llm.ToolCall) bool { return isRecorded(call.Name) && s.Judge.NeverBegan(task.Text, call.ID) })
	scope := openScope(ctx, config, judge.Task(task))
	t := s.newTurn(scope, scope.judged.WholeJob())
	t.task = task.Text
	if err == nil {
		err = t.transcript.add(llm.Message{Role: llm.User, Text: notePrefix + resumedAdvice + note})
	}
	if err == nil {
		err = t.transcript.addWrites(scope.judged.WritesSoFar())
	}
	if err == nil && task.URL != "" {
		err = t.showStartPage(ctx, task.URL)
	}
	if err != nil {
		return t.report(storeFailure(err))
	}
	return t.run(ctx)
}
