package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/fleet"
)

// Fleet is what the fleet's operations work on.
type Fleet struct {
	// Queue opens the queue when it is first needed.
	Queue func() (*fleet.Queue, error)
	// SignIn puts a slot's browser in the live view, and gives its name there.
	SignIn func(ctx context.Context, slot, login string) (string, error)
}

// SignInRequest names a slot of this daemon, and one of the registry's canaries.
type SignInRequest struct {
	Slot  string `json:"slot"`
	Login string `json:"login,omitempty" doc:"It may be left out if there is only one"`
}

// ScheduleRequest is a task, whose key names the schedule, and when to add it.
type ScheduleRequest struct {
	Cron string     `json:"cron" example:"0 6 * * 1-5"`
	Task fleet.Spec `json:"task"`
}

type taskPath struct {
	ID int64 `path:"id"`
}

func fleetError(err error) error {
	if refusal, ok := errors.AsType[*fleet.Refusal](err); ok {
		advice := cmp.Or(refusal.FormReason, refusal.Reason)
		if refusal.Field != "" {
			return huma.Error422UnprocessableEntity(refusal.Reason, &huma.ErrorDetail{Location: "body." + refusal.Field, Message: advice})
		}
		return huma.Error422UnprocessableEntity(advice)
	} else if errors.Is(err, fleet.ErrNotFound) {
		return huma.Error404NotFound(err.Error())
	} else if err != nil {
		return huma.Error503ServiceUnavailable(err.Error())
	}
	return nil
}

// onQueue gives a handler its queue, and its errors their status.
func onQueue[In, Out any](f Fleet, handle func(context.Context, *fleet.Queue, *In) (Out, error)) func(context.Context, *In) (Out, error) {
	return func(ctx context.Context, in *In) (out Out, _ error) {
		q, err := f.Queue()
		if err == nil {
			out, err = handle(ctx, q, in)
		}
		return out, fleetError(err)
	}
}

// AddFleet adds the operations under /v1/fleet.
func (s *Server) AddFleet(f Fleet) {
	s.addTasks(f)
	s.addReports(f)
	s.addFleetChoices(f)
	s.addWatches(f)
	route(s, "GET /v1/fleet/status", "Count the tasks, and list the slots and the halted sites", onQueue(f, func(ctx context.Context, q *fleet.Queue, _ *struct{}) (*fleet.Status, error) {
		return q.Status(ctx)
	}))
	route(s, "GET /v1/fleet/schedules", "List the schedules", onQueue(f, func(ctx context.Context, q *fleet.Queue, _ *struct{}) ([]fleet.Schedule, error) {
		return q.Schedules(ctx)
	}))
	route(s, "POST /v1/fleet/schedules", "Make or replace a schedule", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *struct{ Body ScheduleRequest }) (*fleet.Schedule, error) {
		return q.AddSchedule(ctx, in.Body.Cron, in.Body.Task)
	}))
	for _, op := range []struct {
		pattern, summary string
		do               func(*fleet.Queue, context.Context, string) error
	}{
		{"DELETE /v1/fleet/schedules/{name}", "Remove a schedule", (*fleet.Queue).RemoveSchedule},
		{"POST /v1/fleet/sites/{name}/resume", "Resume a halted site", (*fleet.Queue).Resume},
		{"POST /v1/fleet/sites/{name}/halt", "Halt a site", (*fleet.Queue).Halt},
	} {
		action(s, op.pattern, op.summary, func(ctx context.Context, in *struct {
			Name string `path:"name"`
		}) error {
			q, err := f.Queue()
			if err == nil {
				err = op.do(q, ctx, in.Name)
			}
			return fleetError(err)
		})
	}
	route(s, "POST /v1/fleet/sign-in", "Open a slot in the live view for signing in", func(ctx context.Context, in *struct{ Body SignInRequest }) (Browser, error) {
		name, err := f.SignIn(ctx, in.Body.Slot, in.Body.Login)
		if err != nil {
			return Browser{}, fleetError(err)
		}
		sc, err := s.screen(name)
		if err != nil {
			return Browser{}, err
		}
		return sc.Browser, nil
	})
}

func (s *Server) addTasks(f Fleet) {
	type added struct {
		Status int
		Body   *fleet.Task
	}
	add := operation("POST /v1/fleet/tasks", "Add a task")
	add.DefaultStatus, add.Description = http.StatusCreated, "If its key is known, the answer is 200 with the task that has that key."
	huma.Register(s.API, add, onQueue(f, func(ctx context.Context, q *fleet.Queue, in *struct{ Body fleet.Spec }) (*added, error) {
		task, created, err := q.Add(ctx, in.Body)
		return &added{map[bool]int{true: http.StatusCreated, false: http.StatusOK}[created], task}, err
	}))
	route(s, "GET /v1/fleet/tasks", "List tasks", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *struct {
		State  fleet.State `query:"state" enum:"queued,running,review,succeeded,failed,cancelled"`
		Pool   string      `query:"pool"`
		Parent int64       `query:"parent"`
		Find   string      `query:"find" maxLength:"200" doc:"An id, or a part of the key, target, work, variables, origin, reason or note"`
		Brief  bool        `query:"brief" doc:"Leave out results of more than 64 KB"`
		After  int64       `query:"after" doc:"Only greater ids"`
		Before int64       `query:"before" doc:"Only smaller ids"`
		Newest bool        `query:"newest" doc:"The newest first"`
		Limit  int         `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	}) ([]*fleet.Task, error) {
		return q.List(ctx, fleet.Filter{
			State: in.State, Pool: in.Pool, Parent: in.Parent, Text: in.Find, Brief: in.Brief,
			After: in.After, Before: in.Before, Newest: in.Newest, Limit: in.Limit,
		})
	}))
	type verdict struct {
		ID   int64 `path:"id"`
		Body *fleet.Answer
	}
	withAnswer := func(do func(*fleet.Queue, context.Context, int64, fleet.Answer) (*fleet.Task, error)) func(context.Context, *verdict) (*fleet.Task, error) {
		return onQueue(f, func(ctx context.Context, q *fleet.Queue, in *verdict) (*fleet.Task, error) {
			return do(q, ctx, in.ID, *cmp.Or(in.Body, &fleet.Answer{}))
		})
	}
	route(s, "GET /v1/fleet/tasks/{id}", "Show a task with its attempts and their journals", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *taskPath) (*fleet.Detail, error) {
		return q.Show(ctx, in.ID)
	}))
	route(s, "POST /v1/fleet/tasks/{id}/cancel", "Cancel a task", withAnswer((*fleet.Queue).Cancel))
	route(s, "POST /v1/fleet/tasks/{id}/retry", "Queue a task again", withAnswer((*fleet.Queue).Retry))
	route(s, "POST /v1/fleet/tasks/{id}/accept", "Accept a task's pending write or its result", withAnswer((*fleet.Queue).Accept))
	route(s, "POST /v1/fleet/tasks/{id}/reject", "Reject a task's pending write or its result", withAnswer((*fleet.Queue).Reject))
}
