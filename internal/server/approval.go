package server

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/guard"
)

var guardAnswers = map[string]guard.Answer{"once": guard.Once, "session": guard.ThisRun, "always": guard.Always}

// Approve puts a question to whoever is watching. It waits until the turn ends, or the question is withdrawn.
func (t *turn) Approve(ctx context.Context, question guard.Question) (guard.Answer, error) {
	c, id, answers := t.conversation, rand.Text(), make(chan string, 1)
	c.mu.Lock()
	if c.current != t { // a page's late write, under the rules of a turn that is over
		c.mu.Unlock()
		return guard.No, nil
	} else if c.trusted[question.Subject] {
		c.mu.Unlock()
		return guard.ThisRun, nil
	}
	c.questions[id] = answers
	c.log.add(t.approvalEvent(id, question))
	c.mu.Unlock()
	var answer string
	select {
	case answer = <-answers:
	case <-t.done:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.questions, id)
	if ctx.Err() != nil {
		answer = "" // it came too late to count
	}
	// An approval of a write covers one address, which the subject doesn't name.
	if answer == "session" && !strings.HasPrefix(question.Subject, guard.WritePrefix) {
		c.trusted[question.Subject] = true
	}
	t.declined = t.declined || answer == "no"
	if c.current == t {
		c.log.add(Event{Kind: "decision", Approval: id, Answer: answer, Detail: guard.WhyWithdrawn(ctx)})
	}
	return guardAnswers[answer], ctx.Err()
}

func (t *turn) approvalEvent(id string, question guard.Question) Event {
	event := Event{Kind: "approval", Approval: id, Subject: question.Subject, Text: t.mask(question.Action), Intent: question.Intent}
	if write := question.Write; write != nil {
		event.Request, event.Title, event.Detail = &write.Shown, write.Action, write.Objection
	}
	return event
}

// decide answers an approval, or a model's question.
func (c *conversation) decide(id, answer string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	answers := c.questions[id]
	if answers == nil {
		return huma.Error409Conflict("that approval is no longer open: it has been answered or withdrawn")
	}
	delete(c.questions, id)
	answers <- answer
	return nil
}
