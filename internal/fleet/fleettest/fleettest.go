// Package fleettest opens queues for tests, and begins attempts without a worker.
package fleettest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/store"
)

// Open gives a queue in a new home, with the registry's examples and the given text as config.toml. The environment holds only env.
func Open(t testing.TB, settings string, env map[string]string, more ...store.Schema) *fleet.Queue {
	t.Helper()
	home := config.Home(t.TempDir())
	if err := os.WriteFile(home.ConfigFile(), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse(home, []byte(settings), func(name string) string { return env[name] })
	if err == nil {
		err = registry.Init(cfg.Fleet.Registry)
	}
	if err != nil {
		t.Fatal(err)
	}
	q, err := fleet.Open(t.Context(), cfg, more...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(q.Close)
	return q
}

// Register puts a file, such as procedures/order.yaml, in the queue's registry.
func Register(t testing.TB, q *fleet.Queue, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(q.Config.Fleet.Registry, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Add queues a task.
func Add(t testing.TB, q *fleet.Queue, spec fleet.Spec) *fleet.Task {
	t.Helper()
	task, _, err := q.Add(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return task
}

// Claim is what a worker would ask for on getting the job of a queued task.
func Claim(t testing.TB, q *fleet.Queue, task int64) fleet.Claim {
	t.Helper()
	claim := fleet.Claim{Job: fleet.Job{Task: task}, Worker: "test", Slot: "test/slot-1"}
	err := q.DB.QueryRowContext(t.Context(), `SELECT job, lane FROM fleet_tasks WHERE id = $1 AND job <> 0`, task).Scan(&claim.JobID, &claim.Lane)
	if err != nil {
		t.Fatalf("the job of task %d: %v", task, err)
	}
	return claim
}

// Begin starts an attempt at a queued task. Queue.Finish ends it.
func Begin(t testing.TB, q *fleet.Queue, task int64) *fleet.Claimed {
	t.Helper()
	claimed, err := q.Begin(t.Context(), Claim(t, q, task))
	if err != nil {
		t.Fatal(err)
	}
	return claimed
}
