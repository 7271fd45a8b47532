package main

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/report"
	"github.com/errand/errand/internal/guard"
)

// claimer stands in for a slot: it takes jobs from River, and begins and ends their tasks at once.
func claimer(q *fleet.Queue, slots int, permit <-chan struct{}, done chan<- struct{}) (stop func()) {
	life, end := context.WithCancel(ctx)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[fleet.Job]) error {
		select {
		case <-permit:
		case <-life.Done():
			return river.JobSnooze(0)
		}
		claimed := must(q.Begin(ctx, fleet.Claim{JobID: job.ID, Job: job.Args, Lane: job.Queue}))
		check(q.Journal(ctx, claimed, guard.Entry{Basis: guard.Unrestricted}))
		check(q.Finish(ctx, claimed, fleet.Outcome{Ending: fleet.Done}))
		done <- struct{}{}
		return nil
	}))
	driver, free, err := q.Driver(ctx)
	check(err)
	client := must(river.NewClient(driver, &river.Config{
		Queues: map[string]river.QueueConfig{fleet.Lane{Pool: "default"}.Name(): {MaxWorkers: slots}}, Workers: workers,
		FetchCooldown: 2 * time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	}))
	check(client.Start(ctx))
	return sync.OnceFunc(func() {
		end()
		check(client.Stop(ctx))
		free()
	})
}

// depth holds a deep queue against a shallow one. They take turns, so that both meet the same noise.
func depth(s *stage) {
	const rounds, each, burst = 30, 10, 500
	other := filepath.Join(s.dir, "shallow.db")
	if s.postgres != nil {
		must(s.DB.ExecContext(ctx, "CREATE SCHEMA shallow"))
		other = s.database + "&search_path=shallow"
	}
	queues, sizes := []*fleet.Queue{s.open(other), s.Queue}, []int{rounds*each + 100, s.tasks}
	var permits []chan struct{}
	var stops []func()
	done := make(chan struct{}, burst)
	for i, q := range queues {
		adding := timed(func() {
			addAll(q, sizes[i], func(n int) fleet.Spec {
				return fleet.Spec{Type: fleet.Script, Procedure: "headline", Target: fmt.Sprintf("https://site%d.example.com/%d", n%50, n), Key: fmt.Sprint(n), Priority: 1 + n%4}
			})
		})
		fmt.Printf("%d tasks added in %v\n", sizes[i], adding.Round(time.Millisecond))
		permits = append(permits, make(chan struct{}, burst))
		stops = append(stops, claimer(q, 1, permits[i], done))
	}
	work := func(permit chan<- struct{}, n int) {
		for range n {
			permit <- struct{}{}
		}
		for range n {
			<-done
		}
	}
	for _, measure := range []struct {
		name string
		do   func(i int)
	}{
		{"fetch, claim, journal and finish", func(i int) { work(permits[i], 1) }},
		{"the dashboard's overview", func(i int) { must(report.OverviewOf(ctx, queues[i])) }},
		{"the newest 50 queued", func(i int) { must(queues[i].List(ctx, fleet.Filter{State: fleet.Queued, Newest: true, Limit: 50})) }},
		{"a worker's look for lanes", func(i int) { must(queues[i].Lanes(ctx)); must(queues[i].Fetched(ctx)) }},
	} {
		var times [2][]time.Duration
		for round := range 2 * rounds {
			times[round%2] = append(times[round%2], timed(func() {
				for range each {
					measure.do(round % 2)
				}
			})/each)
		}
		fmt.Printf("%-34s %6.2f ms shallow, %6.2f ms deep: %.2f\n", measure.name, median(times[0]), median(times[1]), median(times[1])/median(times[0]))
	}
	for _, stop := range stops {
		stop()
	}
	defer claimer(s.Queue, 32, permits[1], done)()
	fmt.Printf("with 32 claiming at once: %.0f tasks a second\n", burst/timed(func() { work(permits[1], burst) }).Seconds())
}
