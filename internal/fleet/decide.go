package fleet

import (
	"cmp"
	"context"
)

// decide changes a task for a person, and gives it as it then is.
func (q *Queue) decide(ctx context.Context, id int64, do func(*change, *Task) error) (t *Task, _ error) {
	err := q.change(ctx, func(c *change) (err error) {
		if t, err = c.task(id); err == nil {
			err = do(c, t)
		}
		if err == nil {
			t, err = c.task(id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// forChildren does to each child of a parent in a fitting state what was asked of the parent.
func (c *change) forChildren(t *Task, fits func(State) bool, do func(*change, *Task) error) error {
	children, err := c.children(t.ID)
	for _, child := range children {
		if err == nil && fits(child.State) {
			err = do(c, child)
		}
	}
	return err
}

// Cancel ends a task. A running one whose write may have left goes to review instead.
func (q *Queue) Cancel(ctx context.Context, id int64, a Answer) (*Task, error) {
	return q.answer(ctx, id, a, cancel)
}

func cancel(c *change, t *Task) error {
	switch {
	case t.State == Cancelled:
		return nil
	case t.State.Final():
		return refuse("task %d has %s already", t.ID, t.State)
	case t.Children > 0:
		return c.forChildren(t, func(s State) bool { return !s.Final() }, cancel)
	case t.attempt != "":
		return c.finish(t, Outcome{Ending: Withdrawn, Reason: "it was cancelled while it ran"})
	}
	return c.move(t, Cancelled)
}

// Retry queues a task again that has failed, was cancelled, is in review, or whose result was rejected.
// Of a parent, it queues the children that failed or were cancelled. A dry run must be approved anew.
func (q *Queue) Retry(ctx context.Context, id int64, a Answer) (*Task, error) {
	return q.answer(ctx, id, a, retry)
}

func retry(c *change, t *Task) error {
	switch {
	case t.State == Succeeded && (t.Verdict != Rejected || t.Children > 0):
		return refuse("task %d has succeeded; to do it again, reject its result first, or add it under a new key", t.ID)
	case t.Children > 0:
		return c.forChildren(t, func(s State) bool { return s == Failed || s == Cancelled }, retry)
	case t.attempt != "":
		return refuse("task %d is running; cancel it first", t.ID)
	}
	t.failures, t.Approved, t.Verdict, t.Note, t.Reason, t.Result, t.Due = 0, nil, "", "", "", nil, c.now
	return c.move(t, Queued)
}

// Answer is what a person may add to a decision about a task.
type Answer struct {
	Note     string  `json:"note,omitempty" maxLength:"2000"`
	ReviewID *string `json:"review_id,omitempty" doc:"The task's review_id as it was shown, or empty if it had none. If it has changed since, the answer is refused"`
	StateID  string  `json:"state_id,omitempty" doc:"The task's state_id as it was shown. If it has changed since, nothing is done"`
}

// answer is decide for a task that must still be as the person saw it.
func (q *Queue) answer(ctx context.Context, id int64, a Answer, do func(*change, *Task) error) (*Task, error) {
	return q.decide(ctx, id, func(c *change, t *Task) error {
		otherQuestion := a.ReviewID != nil && *a.ReviewID != t.ReviewID
		otherState := a.StateID != "" && a.StateID != t.StateID
		if otherQuestion || otherState {
			return refuse("task %d has changed since it was shown, so nothing was done; look at it again", t.ID)
		}
		if t.Review != NeedsAnswer { // its note is added to the earlier answers
			t.Note = cmp.Or(a.Note, t.Note)
		}
		return do(c, t)
	})
}

// Accept answers a review with yes: the pending write may leave, or the journal's writes did the job. On a finished task it records the verdict.
func (q *Queue) Accept(ctx context.Context, id int64, a Answer) (*Task, error) {
	return q.answer(ctx, id, a, func(c *change, t *Task) error {
		switch t.Review {
		case ApproveDryRun:
			t.Approved, t.Reason, t.Result = t.Pending, "", nil
			return c.move(t, Queued)
		case ApproveWrite:
			t.Reason = ""
			return c.move(t, Running)
		case NeedsAnswer:
			return c.takeAnswer(t, a.Note)
		case Unsure:
			t.Verdict, t.Reason = Accepted, "a person found the job done, after: "+t.Reason
			return c.move(t, Succeeded)
		}
		return c.judge(t, Accepted)
	})
}

// Reject answers a review with no, which ends the task. On a finished task it records the verdict.
func (q *Queue) Reject(ctx context.Context, id int64, a Answer) (*Task, error) {
	return q.answer(ctx, id, a, func(c *change, t *Task) error {
		switch t.Review {
		case NeedsAnswer:
			return cancel(c, t)
		case ApproveDryRun:
			t.Reason = "its dry run was rejected"
			return c.move(t, Cancelled)
		case ApproveWrite:
			if _, err := c.closeAttempt(t, Outcome{Ending: Withdrawn, Reason: "a further write was rejected; those in the journal had left"}); err != nil {
				return err
			}
			fallthrough
		case Unsure:
			t.Verdict = Rejected
			return c.move(t, Failed)
		}
		return c.judge(t, Rejected)
	})
}

func (c *change) judge(t *Task, verdict Verdict) error {
	if t.State != Succeeded && t.State != Failed {
		return refuse("task %d is %s, and has nothing to accept or reject", t.ID, t.State)
	}
	t.Verdict = verdict
	return c.move(t, t.State)
}
