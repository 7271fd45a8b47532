package server

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/job"
)

// The states of a Task.
const (
	taskRunning = "running"
	taskWaiting = "waiting"
	taskEnded   = "ended"
)

// Task is how a task stands. It is worked out from the events of its conversation's first turn, and so outlasts the daemon.
type Task struct {
	ID     string         `json:"id" doc:"It is also the id of its conversation."`
	State  string         `json:"state" enum:"running,waiting,ended" doc:"ended is not success: see the result's status."`
	Run    string         `json:"run,omitempty" doc:"The id under /v1/runs, where its files and its data in other formats are."`
	Prompt *TaskPrompt    `json:"prompt,omitempty" doc:"What it is waiting for."`
	Result *job.Result    `json:"result,omitempty" doc:"How it ended."`
	Values map[string]any `json:"values,omitempty" doc:"What the steps of a procedure read. The rows that it collected are the result's data."`
}

// TaskPrompt is a question or an approval that a task waits on.
type TaskPrompt struct {
	ID      string   `json:"id"`
	Kind    string   `json:"kind" enum:"question,approval"`
	Text    string   `json:"text" doc:"The question, or the action to approve."`
	Subject string   `json:"subject,omitempty" doc:"For an approval: a host, tool:NAME or write:HOST."`
	Options []string `json:"options,omitempty" doc:"Likely answers to a question; the only answers to an approval."`
}

// TaskAnswer answers a prompt. Sending the same one again does no harm.
type TaskAnswer struct {
	Prompt string `json:"prompt" minLength:"1" doc:"The prompt's id."`
	Answer string `json:"answer" minLength:"1" maxLength:"20000"`
}

var approvalAnswers = []string{"no", "once", "session", "always"}

// taskProgress gathers a task's events.
type taskProgress struct {
	task    Task
	open    []TaskPrompt
	answers map[string]string // by the prompt's id
	after   int               // the id of the last event
}

func (p *taskProgress) add(event Event) {
	if p.task.Result != nil {
		return // a person has gone on with the conversation
	}
	settle := func(id, answer string) {
		p.answers[id] = answer
		p.open = slices.DeleteFunc(p.open, func(prompt TaskPrompt) bool { return prompt.ID == id })
	}
	switch event.Kind {
	case "run":
		p.task.Run = event.Run
	case "question":
		p.open = append(p.open, TaskPrompt{ID: event.Question, Kind: event.Kind, Text: event.Text, Options: event.Options})
	case "approval":
		p.open = append(p.open, TaskPrompt{ID: event.Approval, Kind: event.Kind, Text: event.Text, Subject: event.Subject, Options: approvalAnswers})
	case "reply":
		settle(event.Question, event.Text)
	case "decision":
		settle(event.Approval, event.Answer)
	case "end":
		p.task.Result, p.task.Values, p.open = event.Result, event.Values, nil
	}
}

// view leaves out a prompt that has just been answered, since the event that says so may not be stored yet.
func (p *taskProgress) view(answered string) *Task {
	task := p.task
	task.State = taskRunning
	if at := slices.IndexFunc(p.open, func(prompt TaskPrompt) bool { return prompt.ID != answered }); at >= 0 {
		task.State, task.Prompt = taskWaiting, &p.open[at]
	}
	if task.Result != nil {
		task.State = taskEnded
	}
	return &task
}

// readTask reads all that has happened so far. It ends a task that a crash has left open.
func (c *conversation) readTask(ctx context.Context) (*taskProgress, error) {
	c.refresh(ctx)
	progress := &taskProgress{task: Task{ID: c.id}, answers: map[string]string{}}
	return progress, c.readOn(ctx, progress)
}

func (c *conversation) readOn(ctx context.Context, progress *taskProgress) (err error) {
	var events []Event
	events, progress.after, err = storedEvents(ctx, c.chats, c.id, progress.after)
	for _, event := range events {
		progress.add(event)
	}
	return err
}

// awaitTask returns when the task has ended or needs an answer, or when the wait is over.
func (c *conversation) awaitTask(ctx context.Context, query WaitQuery, answered string) (*Task, error) {
	timeUp := time.After(time.Duration(query.Wait) * time.Second)
	stored := c.log.changed()
	progress, err := c.readTask(ctx)
	for err == nil && progress.view(answered).State == taskRunning {
		if has, err := c.chats.Has(ctx, c.id); err == nil && !has {
			return nil, huma.Error404NotFound("the task's conversation has been deleted")
		}
		select {
		case <-stored:
			stored = c.log.changed()
			err = c.readOn(ctx, progress)
		case <-timeUp:
			return progress.view(answered), nil
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if ctx.Err() != nil { // a client that has hung up reads nothing, so the daemon is stopping
		return nil, huma.Error503ServiceUnavailable("errand is stopping; once it runs again, ask for task " + c.id)
	}
	return progress.view(answered), err
}

func (s *Server) answerTask(ctx context.Context, in *struct {
	WaitQuery
	ID   string `path:"id"`
	Body TaskAnswer
}) (*Task, error) {
	c, err := s.task(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	progress, err := c.readTask(ctx)
	if err != nil {
		return nil, err
	}
	id, answer := in.Body.Prompt, in.Body.Answer
	at := slices.IndexFunc(progress.open, func(prompt TaskPrompt) bool { return prompt.ID == id })
	switch {
	case progress.answers[id] == answer: // a retry
	case at < 0:
		err = huma.Error409Conflict("that prompt is no longer open; get the task to see how it stands")
	case progress.open[at].Kind == "question":
		err = c.reply(id, answer)
	case !slices.Contains(approvalAnswers, answer):
		err = badField("answer", "the answer to an approval is one of: "+strings.Join(approvalAnswers, ", "))
	default:
		err = c.decide(id, answer)
	}
	if err != nil {
		return nil, err
	}
	return c.awaitTask(ctx, in.WaitQuery, id)
}
