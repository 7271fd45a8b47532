package server

import (
	"context"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/watch"
)

// Watches are all that there are.
type Watches struct {
	Watches []*watch.Watch `json:"watches"`
	Served  bool           `json:"served" doc:"Whether a daemon is running that makes the scheduled checks"`
}

// WatchHistory is a watch with what it has read.
type WatchHistory struct {
	Watch   *watch.Watch  `json:"watch"`
	History []watch.Entry `json:"history" doc:"Oldest first"`
	Limit   *float64      `json:"limit,omitempty" doc:"The number that its condition compares with"`
}

func (s *Server) addWatches(f Fleet) {
	route(s, "GET /v1/watches", "List the watches", onQueue(f, func(ctx context.Context, q *fleet.Queue, _ *struct{}) (all Watches, err error) {
		if all.Watches, err = watch.New(q).List(ctx); err != nil {
			return all, err
		}
		all.Served, err = q.HasWorker(ctx)
		return all, err
	}))
	route(s, "POST /v1/watches", "Add a watch, after a first check", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *struct {
		Replace bool `query:"replace" doc:"Replace the watch of this name, and keep its history"`
		NoCheck bool `query:"no_check" doc:"Add it without a first check"`
		Body    watch.Spec
	}) (*watch.Added, error) {
		return watch.New(q).Add(ctx, in.Body, watch.AddOptions{Replace: in.Replace, NoCheck: in.NoCheck})
	}))
	route(s, "GET /v1/watches/{name}", "Show a watch with its history", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *byName) (shown WatchHistory, err error) {
		if shown.Watch, err = watch.New(q).Get(ctx, in.Name); err != nil {
			return shown, err
		}
		shown.Limit = shown.Watch.Limit()
		shown.History, err = watch.New(q).History(ctx, in.Name)
		return shown, err
	}))
	route(s, "POST /v1/watches/{name}/check", "Check a watch now", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *byName) (*watch.Check, error) {
		return watch.New(q).Check(ctx, in.Name)
	}))
	action(s, "DELETE /v1/watches/{name}", "Remove a watch and its history", func(ctx context.Context, in *byName) error {
		q, err := f.Queue()
		if err == nil {
			err = watch.New(q).Remove(ctx, in.Name)
		}
		return fleetError(err)
	})
}
