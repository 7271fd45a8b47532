package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
)

// maxTasks is how many tasks may be under way at once. Each has tabs of its own; a backlog belongs in the fleet.
const maxTasks = 8

// NewTask is a job for a program that wants its result. It becomes the first turn of a conversation, so the console shows it too.
type NewTask struct {
	Task      string            `json:"task,omitempty" maxLength:"20000" doc:"What to do, in words. Give either this or procedure."`
	URL       string            `json:"url,omitempty" maxLength:"32000" doc:"Where the task begins."`
	Schema    json.RawMessage   `json:"schema,omitempty" doc:"A JSON Schema that the result's data must fit."`
	Procedure string            `json:"procedure,omitempty" doc:"The name of a saved procedure to replay."`
	Values    map[string]string `json:"values,omitempty" doc:"The procedure's variables."`
	Allow     []string          `json:"allow,omitempty" maxItems:"100" doc:"Sites and tools that this task may act on without asking, besides the trusted ones."`
	ReadOnly  bool              `json:"read_only,omitempty" doc:"Block the requests that errand recognises as changing something."`
	TimeLimit int               `json:"time_limit,omitempty" minimum:"1" maximum:"86400" default:"900" doc:"Seconds after which the task is stopped. Waiting for an answer counts."`
}

// taskStarter lets one task begin at a time, so that a request and its retry can't both begin one.
type taskStarter struct {
	sync.Mutex
	begun []*turn // those that may still be under way
}

// WaitQuery is how long a request waits for a task.
type WaitQuery struct {
	Wait int `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for the task to end or to need an answer; 240 unless given. The task goes on after that."`
}

// Resolve sets the default, which is under the five minutes at which Node's fetch gives up. A tag's default would also replace wait=0.
func (q *WaitQuery) Resolve(request huma.Context) []error {
	if request.Query("wait") == "" {
		q.Wait = 240
	}
	return nil
}

func (s *Server) addTaskCalls() {
	route(s, "POST /v1/tasks", "Run a task and wait for it", func(ctx context.Context, in *struct {
		WaitQuery
		Key  string `header:"Idempotency-Key" maxLength:"255" doc:"A request with the key of an earlier one starts nothing, and waits for that task."`
		Body NewTask
	}) (*Task, error) {
		// A client that hangs up must not leave a task half begun.
		c, err := s.startTask(context.WithoutCancel(ctx), cmp.Or(in.Key, rand.Text()), in.Body)
		if err != nil {
			return nil, err
		}
		return c.awaitTask(ctx, in.WaitQuery, "")
	})
	route(s, "GET /v1/tasks/{id}", "Wait for a task", func(ctx context.Context, in *struct {
		WaitQuery
		ID string `path:"id"`
	}) (*Task, error) {
		c, err := s.task(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		return c.awaitTask(ctx, in.WaitQuery, "")
	})
	route(s, "POST /v1/tasks/{id}/answer", "Answer a task and wait for it", s.answerTask)
	route(s, "POST /v1/tasks/{id}/stop", "Stop a task", func(ctx context.Context, in *byID) (*Task, error) {
		c, err := s.task(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		// Once the task has ended, a turn under way is a person's own.
		if task, err := c.awaitTask(ctx, WaitQuery{}, ""); err != nil || task.State == taskEnded {
			return task, err
		}
		c.stop()
		return c.awaitTask(ctx, WaitQuery{}, "")
	})
}

func (s *Server) task(ctx context.Context, id string) (*conversation, error) {
	c, err := s.conversation(ctx, id)
	if refusal, ok := errors.AsType[huma.StatusError](err); ok && refusal.GetStatus() == http.StatusNotFound {
		return nil, huma.Error404NotFound("there is no such task; its conversation may have been deleted")
	}
	return c, err
}

// turnFor refuses what is wrong with a task, before anything is stored.
func (s *Server) turnFor(task NewTask) (*turn, error) {
	message := Message{Mode: "task", Text: task.Task, Schema: task.Schema}
	switch hasTask := strings.TrimSpace(task.Task) != ""; {
	case hasTask == (task.Procedure != ""):
		return nil, badField("task", "give either task, which says what to do, or procedure")
	case hasTask && task.Values != nil:
		return nil, badField("values", "values are for a procedure; put them in the words of the task")
	case !hasTask && (task.URL != "" || task.Schema != nil):
		return nil, badField("procedure", "a procedure takes values, and no url or schema")
	case !hasTask:
		message = Message{Mode: "replay", Text: task.Procedure, Values: task.Values}
		if err := s.checkValues(task.Procedure, task.Values); err != nil {
			return nil, err
		}
	case task.URL != "":
		if err := engine.CheckTask(agent.Task{Text: task.Task, URL: task.URL}); err != nil {
			return nil, badField("url", err.Error())
		}
		message.Page = &Page{URL: task.URL}
	}
	if _, err := guard.Parse(guard.Spec{Allow: task.Allow}); err != nil {
		return nil, badField("allow", err.Error())
	}
	t, err := s.newTurn(message)
	if err != nil {
		return nil, err
	}
	t.setRules(taskRules{allow: task.Allow, readOnly: task.ReadOnly, timeLimit: time.Duration(task.TimeLimit) * time.Second})
	return t, nil
}

// taskRules are what a task's request adds to the settings. They also hold for the turn that continues it after a hand-back.
type taskRules struct {
	allow     []string
	readOnly  bool
	timeLimit time.Duration // or 0
}

func (t *turn) setRules(rules taskRules) {
	t.rules = rules
	t.cfg.Policy.Allow = append(t.cfg.Policy.Allow, rules.allow...) // the turn has settings of its own
	if rules.readOnly {
		t.cfg.Writes.Mode = guard.ReadOnly
	}
}

// keepReadOnly holds a turn to the read-only mode of the task that began its conversation, so that a retry can't write either.
func (c *conversation) keepReadOnly(ctx context.Context, t *turn) error {
	stored, err := c.chats.Events(ctx, c.id, 0)
	if err != nil || len(stored) == 0 {
		return err
	}
	var first Event
	_ = json.Unmarshal(stored[0].Data, &first) // it was written as JSON
	if first.ReadOnly {
		t.cfg.Writes.Mode = guard.ReadOnly
	}
	return nil
}

// taskID is in two parts: one of the key, by which a retry finds its task, also after a restart of the daemon,
// and one of the request, by which a key that is used for another request is found out.
func taskID(key string, task NewTask) (ofKey, ofRequest string) {
	var schema any // decoded, so that the order of its keys doesn't count
	_ = json.Unmarshal(task.Schema, &schema)
	task.Schema = nil
	request, _ := json.Marshal([]any{key, task, schema}) // plain data
	keySum, requestSum := sha256.Sum256([]byte(key)), sha256.Sum256(request)
	return hex.EncodeToString(keySum[:8]), hex.EncodeToString(requestSum[:4])
}

// startTask begins a task, unless one has been begun under the key.
func (s *Server) startTask(ctx context.Context, key string, task NewTask) (*conversation, error) {
	chats, err := s.store()
	if err != nil {
		return nil, err
	}
	ofKey, ofRequest := taskID(key, task)
	s.tasks.Lock()
	defer s.tasks.Unlock()
	// A retry comes first: it gets its task even if the settings, or the procedure, would refuse a new one.
	if c, err := s.conversation(ctx, ofKey+ofRequest); err == nil {
		if begun, err := c.hasBegun(ctx); begun || err != nil {
			return c, err
		}
	}
	t, err := s.turnFor(task)
	if err != nil {
		return nil, err
	}
	if s.tasks.begun = slices.DeleteFunc(s.tasks.begun, (*turn).isOver); len(s.tasks.begun) >= maxTasks {
		tooMany := huma.Error429TooManyRequests(fmt.Sprintf("%d tasks are under way, which is the limit; send this one again later, or give a backlog to the fleet", maxTasks))
		return nil, huma.ErrorWithHeaders(tooMany, http.Header{"Retry-After": {"5"}})
	}
	id, err := chats.CreateOnce(ctx, ofKey, ofRequest, t.said())
	if err != nil {
		return nil, err
	}
	if id != ofKey+ofRequest {
		return nil, huma.Error422UnprocessableEntity("that Idempotency-Key was used for a different request, task " + id + "; make a new key for each task")
	}
	c, err := s.conversation(ctx, id)
	if err != nil {
		return nil, err
	}
	if _, err := c.begin(ctx, t); err != nil {
		return nil, err
	}
	s.tasks.begun = append(s.tasks.begun, t)
	s.work.Go(func() {
		<-t.done
		c.closeTaskTabs()
	})
	return c, nil
}

// isOver is true by the time that a turn's end can be read.
func (t *turn) isOver() bool {
	t.conversation.mu.Lock()
	defer t.conversation.mu.Unlock()
	return t.conversation.current != t
}

// hasBegun reports whether anything may have been done. A turn stores its message before it does any work.
func (c *conversation) hasBegun(ctx context.Context) (bool, error) {
	if c.state() != "idle" {
		return true, nil
	}
	history, err := c.chats.History(ctx, c.id)
	if err != nil || len(history.Messages) > 0 {
		return true, err
	}
	last, err := c.chats.LastEvent(ctx, c.id)
	return last > 0, err
}

// closeTaskTabs frees the tabs of a task that has ended. They stay for a person who is watching, or whom the task needs.
func (c *conversation) closeTaskTabs() {
	task, err := c.awaitTask(c.server.life, WaitQuery{}, "")
	if err != nil || task.Result == nil || task.Result.Status == job.Blocked || c.watched() {
		return
	}
	c.turnMu.Lock()
	defer c.turnMu.Unlock()
	if c.state() == "idle" {
		c.closeTabs()
	}
}

// timed stops a turn's work at its time limit, as Stop would, and has the result say so.
func (t *turn) timed(work func(context.Context) (Event, error)) func(context.Context) (Event, error) {
	return func(ctx context.Context) (Event, error) {
		timer := time.AfterFunc(t.rules.timeLimit, t.cancel)
		end, err := work(ctx)
		inTime := timer.Stop()
		end.Result = resultOf(ctx, end, err)
		if !inTime && end.Result.Cause == job.Interrupted {
			end.Result.Cause, end.Result.Reason = job.TimeLimit, fmt.Sprintf("the task was stopped at its time limit of %s", t.rules.timeLimit)
		}
		return end, nil
	}
}
