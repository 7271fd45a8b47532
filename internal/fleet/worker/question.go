package worker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/job"
)

// askUser holds the slot, with its page as it is, while the task is in review. After the time for an approval the attempt ends,
// and the task waits without a slot.
func (a *attempt) askUser(ctx context.Context, question job.Question) (string, error) {
	a.clock.pause()
	defer a.clock.resume()
	ctx, cancel := context.WithTimeout(ctx, a.settings.Fleet.Approval.Duration)
	defer cancel()
	err := persist(ctx, func(ctx context.Context) error { return a.queue.Ask(ctx, a.Claimed, describeQuestion(question)) })
	for err == nil && delay.Sleep(ctx, 200*time.Millisecond) {
		held, failure := a.queue.Held(ctx, a.Claimed)
		if errors.Is(failure, fleet.ErrStale) {
			return "", failure
		}
		if held {
			continue
		}
		if task, failure := a.queue.Get(ctx, a.Task.ID); failure == nil {
			return task.LastAnswer(), nil
		}
	}
	return "", cmp.Or(err, ctx.Err())
}

func describeQuestion(question job.Question) string {
	if len(question.Options) == 0 {
		return question.Text
	}
	return question.Text + " (" + strings.Join(question.Options, " / ") + ")"
}
