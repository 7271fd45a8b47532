package fleet

import (
	"context"
	"fmt"
	"strings"
)

// answerPrefix begins the note that holds a person's answer to the task's question.
const answerPrefix = "Asked "

// Ask puts a running task in review over its model's question. Accepting that with a note sets it running again.
func (q *Queue) Ask(ctx context.Context, claimed *Claimed, question string) error {
	return q.within(ctx, claimed, func(c *change, t *Task) error {
		t.Review, t.Pending, t.Reason = NeedsAnswer, nil, question
		return c.move(t, Review)
	})
}

// takeAnswer lets a task go on: in its slot if it still waits there, and otherwise from its beginning.
func (c *change) takeAnswer(t *Task, answer string) error {
	if answer = strings.TrimSpace(answer); answer == "" {
		return refuse("task %d asks %q: give the answer as the note", t.ID, t.Reason)
	}
	// One line for each answer, since a task that begins anew needs them all.
	t.Note = strings.TrimSpace(fmt.Sprintf("%s\n%s%q, the user answered: %s", t.Answers(), answerPrefix, t.Reason, strings.Join(strings.Fields(answer), " ")))
	t.Reason = ""
	if t.attempt != "" {
		return c.move(t, Running)
	}
	t.Result, t.Due = nil, c.now
	return c.move(t, Queued)
}

// Answers has a line for each question of the task's that a person has answered.
func (t *Task) Answers() string {
	if !strings.HasPrefix(t.Note, answerPrefix) {
		return ""
	}
	return t.Note
}

// LastAnswer is the person's words in the last line of Answers.
func (t *Task) LastAnswer() string {
	const lead = `", the user answered: `
	answers := t.Answers()
	if at := strings.LastIndex(answers, lead); at >= 0 {
		return answers[at+len(lead):]
	}
	return ""
}
