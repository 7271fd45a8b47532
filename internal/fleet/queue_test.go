package fleet_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/guard"
)

const settings = `
[fleet]
allow = ["shop.test"]
backoff = "1m"
[fleet.sites."one.test"]
concurrency = 1
[fleet.sites."*.slow.test"]
per_minute = 2
`

// TestQueue is the one suite for both databases.
func TestQueue(t *testing.T) {
	cases := map[string]func(*testing.T, *fleet.Queue){
		"a key adds one task":                keysAddOnce,
		"one claim wins":                     oneClaimWins,
		"a stale attempt writes nothing":     staleAttempts,
		"failures back off, then end":        failuresBackOff,
		"a write is never tried again":       writesGoToReview,
		"a dry run needs approval":           dryRuns,
		"sites have limits":                  siteLimits,
		"a halt stops one site":              halts,
		"a parent merges its children":       planner,
		"logins are debounced":               loginHealth,
		"a schedule fires once":              schedules,
		"an interrupted task stays in front": keepsItsPlace,
		"a lost job is put back":             lostJobs,
		"hostile text is stored as it came":  hostileText,
		"an action is bound to its state":    boundActions,
		"tasks are found by their words":     finding,
	}
	fleettest.OnBothDatabases(t, cases, func(t *testing.T, test func(*testing.T, *fleet.Queue), database string) {
		q := fleettest.Open(t, settings, map[string]string{"ERRAND_DATABASE_URL": database})
		test(t, q)
		checkBooks(t, q)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reading(target string) fleet.Spec {
	return fleet.Spec{Type: fleet.Script, Procedure: "headline", Target: target}
}

var (
	acting = fleet.Spec{Type: fleet.Act, Instruction: "order a kettle", Target: "https://shop.test/"}
	order  = guard.Shown{Method: "POST", URL: "https://shop.test/orders", Fields: []guard.Field{{Name: "item", Value: "kettle"}}}
)

func want(t *testing.T, q *fleet.Queue, id int64, state fleet.State, reason string) *fleet.Detail {
	t.Helper()
	got := must(q.Show(t.Context(), id))
	if got.State != state || !strings.Contains(got.Reason, reason) {
		t.Fatalf("task %d is %s (%s), want %s (%s)", id, got.State, got.Reason, state, reason)
	}
	return got
}

func eventsOf(t *testing.T, q *fleet.Queue, kind fleet.EventKind) []fleet.Event {
	return slices.DeleteFunc(must(q.Events(t.Context(), 0, 1000)), func(e fleet.Event) bool { return e.Kind != kind })
}

// checkBooks holds after any story: the counts are true, and exactly the queued tasks have a job.
func checkBooks(t *testing.T, q *fleet.Queue) {
	counted, jobs := map[fleet.State]int{}, 0
	for _, task := range must(q.List(t.Context(), fleet.Filter{Limit: fleet.MaxListed})) {
		if task.Children == 0 {
			counted[task.State]++
		}
	}
	for state, n := range must(q.Status(t.Context())).Tasks {
		if n != counted[state] {
			t.Errorf("the status counts %d %s tasks, and there are %d", n, state, counted[state])
		}
	}
	if ok(t, q.DB.QueryRowContext(t.Context(), `SELECT count(*) FROM river_job WHERE state <> 'running'`).Scan(&jobs)); jobs != counted[fleet.Queued] {
		t.Errorf("%d jobs for %d queued tasks", jobs, counted[fleet.Queued])
	}
	var astray int
	ok(t, q.DB.QueryRowContext(t.Context(), `SELECT count(*) FROM fleet_tasks t LEFT JOIN river_job j ON j.id = t.job WHERE t.lane <> coalesce(j.queue, '')`).Scan(&astray))
	if astray > 0 {
		t.Errorf("%d tasks name another lane than that of their job", astray)
	}
}

func together(n int, do func()) {
	var all sync.WaitGroup
	for range n {
		all.Go(do)
	}
	all.Wait()
}

func keysAddOnce(t *testing.T, q *fleet.Queue) {
	spec := reading("https://a.test/")
	spec.Key = "once"
	var created atomic.Int32
	together(8, func() {
		if _, isNew, err := q.Add(t.Context(), spec); err != nil {
			t.Error(err)
		} else if isNew {
			created.Add(1)
		}
	})
	first := must(q.Find(t.Context(), "once"))
	must(q.Cancel(t.Context(), first.ID, fleet.Answer{}))
	if again := fleettest.Add(t, q, spec); created.Load() != 1 || again.ID != first.ID || again.State != fleet.Cancelled {
		t.Errorf("%d were created, and the key later gave %+v", created.Load(), again)
	}
	added := must(q.AddMany(t.Context(), []fleet.Spec{reading("https://a.test/"), {Type: "fly"}, reading("https://a.test/")}))
	if !added[0].Created || added[1].Refused == nil || !added[2].Created {
		t.Errorf("a malformed task held up its neighbours: %+v", added)
	}
}

func oneClaimWins(t *testing.T, q *fleet.Queue) {
	claim := fleettest.Claim(t, q, fleettest.Add(t, q, reading("https://a.test/")).ID)
	var won atomic.Int32
	together(8, func() {
		if _, err := q.Begin(t.Context(), claim); err == nil {
			won.Add(1)
		} else if !errors.Is(err, fleet.ErrStale) {
			t.Error(err)
		}
	})
	if got := want(t, q, claim.Job.Task, fleet.Running, ""); won.Load() != 1 || len(got.Attempts) != 1 || len(got.Attempts[0].ID) != 36 {
		t.Errorf("%d claims won: %+v", won.Load(), got.Attempts)
	}
}

func outliveLeases(t *testing.T, q *fleet.Queue) {
	must(q.DB.ExecContext(t.Context(), `UPDATE fleet_attempts SET seen = seen - $1`, fleet.Lease.Milliseconds()+1))
}

func staleAttempts(t *testing.T, q *fleet.Queue) {
	ctx, task, other := t.Context(), fleettest.Add(t, q, acting), fleettest.Add(t, q, acting)
	dead, alive := fleettest.Begin(t, q, task.ID), fleettest.Begin(t, q, other.ID)
	outliveLeases(t, q)
	must(q.Heartbeat(ctx, "test", nil, []string{alive.Attempt}))
	ok(t, q.Rescue(ctx))
	want(t, q, task.ID, fleet.Queued, "worker went away")
	want(t, q, other.ID, fleet.Running, "")

	next := fleettest.Begin(t, q, task.ID)
	for _, err := range []error{q.Journal(ctx, dead, guard.Entry{Shown: order}), q.Finish(ctx, dead, fleet.Outcome{Ending: fleet.Done, Result: []byte(`"old"`)})} {
		if !errors.Is(err, fleet.ErrStale) {
			t.Errorf("a stale attempt got %v", err)
		}
	}
	if current := must(q.Heartbeat(ctx, "test", nil, []string{dead.Attempt, next.Attempt})); !slices.Equal(current, []string{next.Attempt}) {
		t.Errorf("current: %v", current)
	}
	ok(t, q.Finish(ctx, next, fleet.Outcome{Ending: fleet.Done, Result: []byte(`"new"`)}))
	if got := want(t, q, task.ID, fleet.Succeeded, ""); string(got.Result) != `"new"` || len(eventsOf(t, q, fleet.TaskFinished)) != 1 {
		t.Errorf("result %s", got.Result)
	}
}

func failuresBackOff(t *testing.T, q *fleet.Queue) {
	task := fleettest.Add(t, q, reading("https://a.test/"))
	end := func(ending fleet.Ending) {
		ok(t, q.Finish(t.Context(), fleettest.Begin(t, q, task.ID), fleet.Outcome{Ending: ending, Reason: "HTTP 500"}))
	}
	for _, wait := range []time.Duration{time.Minute, 4 * time.Minute} {
		end(fleet.Interrupted) // which costs no attempt
		end(fleet.Faulted)
		got := want(t, q, task.ID, fleet.Queued, "HTTP 500")
		if waits := got.Due.Sub(got.Attempts[len(got.Attempts)-1].Finished); waits < wait || waits > wait*11/10 {
			t.Errorf("it waits %v, want %v", waits, wait)
		}
	}
	end(fleet.Faulted)
	want(t, q, task.ID, fleet.Failed, "HTTP 500")
	must(q.Retry(t.Context(), task.ID, fleet.Answer{}))
	end(fleet.Faulted)
	want(t, q, task.ID, fleet.Queued, "HTTP 500")
}

func writesGoToReview(t *testing.T, q *fleet.Queue) {
	ctx := t.Context()
	begin := func(basis guard.Basis) *fleet.Claimed {
		claimed := fleettest.Begin(t, q, fleettest.Add(t, q, acting).ID)
		ok(t, q.Journal(ctx, claimed, guard.Entry{Shown: order, Basis: basis}))
		return claimed
	}
	killed, failed, cancelled, signedIn := begin(guard.Unrestricted), begin(guard.Approved), begin(guard.Unrestricted), begin(guard.AsRead)
	claim := fleettest.Claim(t, q, fleettest.Add(t, q, acting).ID)
	claim.Hosted = true
	hosted := must(q.Begin(ctx, claim))
	ok(t, q.Finish(ctx, failed, fleet.Outcome{Ending: fleet.Faulted}))
	must(q.Cancel(ctx, cancelled.Task.ID, fleet.Answer{}))
	ok(t, q.Leave(ctx, "test"))
	for _, claimed := range []*fleet.Claimed{killed, failed, cancelled} {
		if got := want(t, q, claimed.Task.ID, fleet.Review, "a write may have left"); got.Review != fleet.Unsure || got.Attempts[0].Journal[0].URL != order.URL {
			t.Errorf("%+v", got)
		}
	}
	want(t, q, hosted.Task.ID, fleet.Review, "a write may have left")
	want(t, q, signedIn.Task.ID, fleet.Queued, "")
	got := []fleet.State{must(q.Accept(ctx, killed.Task.ID, fleet.Answer{Note: "seen"})).State, must(q.Reject(ctx, failed.Task.ID, fleet.Answer{})).State, must(q.Retry(ctx, cancelled.Task.ID, fleet.Answer{})).State}
	if !slices.Equal(got, []fleet.State{fleet.Succeeded, fleet.Failed, fleet.Queued}) {
		t.Errorf("after the verdicts: %v", got)
	}
	if _, err := q.Retry(ctx, killed.Task.ID, fleet.Answer{}); !errors.As(err, new(*fleet.Refusal)) {
		t.Errorf("retrying a success: %v", err)
	}
}

func dryRuns(t *testing.T, q *fleet.Queue) {
	ctx, spec := t.Context(), acting
	spec.DryRun = true
	task, write := fleettest.Add(t, q, spec), &fleet.Write{Shown: order, Fingerprint: "f"}
	if _, err := q.Accept(ctx, task.ID, fleet.Answer{}); !errors.As(err, new(*fleet.Refusal)) {
		t.Errorf("accepting before the dry run: %v", err)
	}
	dry := fleettest.Begin(t, q, task.ID)
	ok(t, q.Finish(ctx, dry, fleet.Outcome{Ending: fleet.Rehearsed, Pending: write}))
	rehearsed := must(q.Get(ctx, task.ID))
	must(q.Accept(ctx, task.ID, fleet.Answer{ReviewID: &rehearsed.ReviewID}))
	live := fleettest.Begin(t, q, task.ID)
	if !dry.DryRun || live.DryRun || live.Task.Approved.Fingerprint != "f" {
		t.Fatalf("dry %+v, live %+v", dry, live)
	}
	ok(t, q.Hold(ctx, live, write))
	for _, stale := range []string{rehearsed.ReviewID, ""} {
		if _, err := q.Accept(ctx, task.ID, fleet.Answer{ReviewID: &stale}); !errors.As(err, new(*fleet.Refusal)) || !must(q.Held(ctx, live)) {
			t.Errorf("an answer to the question %q: %v", stale, err)
		}
	}
	must(q.Reject(ctx, task.ID, fleet.Answer{Note: "no"}))
	if _, err := q.Held(ctx, live); !errors.Is(err, fleet.ErrStale) {
		t.Errorf("a rejected write: %v", err)
	}
	must(q.Retry(ctx, task.ID, fleet.Answer{}))
	if !fleettest.Begin(t, q, task.ID).DryRun {
		t.Error("an approval outlived a retry")
	}
}

// tryTwice goes as a worker does: a task that can't begin is first moved to a lane of its own.
func tryTwice(t *testing.T, q *fleet.Queue, id int64) *fleet.Busy {
	t.Helper()
	shared := fleettest.Claim(t, q, id)
	_, moved := q.Begin(t.Context(), shared)
	own := fleettest.Claim(t, q, id)
	_, err := q.Begin(t.Context(), own)
	busy, isBusy := errors.AsType[*fleet.Busy](err)
	if !errors.Is(moved, fleet.ErrStale) || own.Lane == shared.Lane || !isBusy {
		t.Fatalf("first %v, then %v", moved, err)
	}
	return busy
}

func siteLimits(t *testing.T, q *fleet.Queue) {
	add := func(target string) int64 { return fleettest.Add(t, q, reading(target)).ID }
	first, second, third := add("https://one.test/1"), add("https://one.test/2"), add("https://one.test/3")
	running := fleettest.Begin(t, q, first)
	_ = tryTwice(t, q, second)
	if fleettest.Claim(t, q, third).Lane != fleettest.Claim(t, q, second).Lane {
		t.Error("the site's other tasks still stand in the shared lane")
	}
	ok(t, q.Finish(t.Context(), running, fleet.Outcome{Ending: fleet.Done}))
	fleettest.Begin(t, q, second)

	fleettest.Begin(t, q, add("https://a.slow.test/"))
	fleettest.Begin(t, q, add("https://b.slow.test/"))
	if wait := tryTwice(t, q, add("https://a.slow.test/")).Wait; wait < 15*time.Second || wait > 30*time.Second {
		t.Errorf("two a minute waits %v", wait)
	}
}

func halts(t *testing.T, q *fleet.Queue) {
	ctx := t.Context()
	first, second := fleettest.Add(t, q, reading("https://a.test/1")), fleettest.Add(t, q, reading("https://a.test/2"))
	for _, claimed := range []*fleet.Claimed{fleettest.Begin(t, q, first.ID), fleettest.Begin(t, q, second.ID)} {
		ok(t, q.Finish(ctx, claimed, fleet.Outcome{Ending: fleet.Deferred, Signal: "a bot wall"}))
	}
	_ = tryTwice(t, q, first.ID)
	if lanes := must(q.Lanes(ctx)); len(lanes) != 0 || len(eventsOf(t, q, fleet.SiteHalted)) != 1 {
		t.Errorf("lanes %v, events %v", lanes, eventsOf(t, q, fleet.SiteHalted))
	}
	want(t, q, fleettest.Add(t, q, reading("https://a.test/3")).ID, fleet.Queued, "a.test is halted: a bot wall")
	fleettest.Begin(t, q, fleettest.Add(t, q, reading("https://b.test/")).ID)
	ok(t, q.Resume(ctx, "https://A.test/"))
	if lanes := must(q.Lanes(ctx)); len(lanes) != 1 || !errors.Is(q.Resume(ctx, "a.test"), fleet.ErrNotFound) {
		t.Errorf("lanes %v", lanes)
	}
	fleettest.Begin(t, q, second.ID)
}

func planner(t *testing.T, q *fleet.Queue) {
	ctx, spec := t.Context(), reading("https://a.test/")
	spec.Targets = []string{"https://b.test/", "https://a.test/"}
	parent := fleettest.Add(t, q, spec)
	children := must(q.List(ctx, fleet.Filter{Parent: parent.ID}))
	ok(t, q.Finish(ctx, fleettest.Begin(t, q, children[0].ID), fleet.Outcome{Ending: fleet.Done, Result: []byte(`{"answer":"A"}`)}))
	want(t, q, parent.ID, fleet.Running, "")
	ok(t, q.Finish(ctx, fleettest.Begin(t, q, children[1].ID), fleet.Outcome{Ending: fleet.Permanent, Reason: "gone"}))
	var merged fleet.Merged
	ok(t, json.Unmarshal(want(t, q, parent.ID, fleet.Failed, "1 of 2").Result, &merged))
	if merged.Status != "partial" || string(merged.Parts[0].Result) != `{"answer":"A"}` || merged.Parts[1].Reason != "gone" {
		t.Errorf("%+v", merged)
	}
	must(q.Retry(ctx, parent.ID, fleet.Answer{}))
	want(t, q, children[0].ID, fleet.Succeeded, "")
	ok(t, q.Finish(ctx, fleettest.Begin(t, q, children[1].ID), fleet.Outcome{Ending: fleet.Done}))
	want(t, q, parent.ID, fleet.Succeeded, "")
	if other := must(q.Cancel(ctx, fleettest.Add(t, q, spec).ID, fleet.Answer{})); other.State != fleet.Cancelled {
		t.Errorf("a cancelled parent is %s", other.State)
	}
}

func loginHealth(t *testing.T, q *fleet.Queue) {
	in, out, down := fleet.SignedIn, fleet.SignedOut, fleet.Unreachable
	for i, step := range []struct {
		finding        fleet.Finding
		health         fleet.Health
		usable         bool
		reds, restores int
	}{
		{in, fleet.Green, true, 0, 0},
		{out, fleet.Yellow, false, 0, 0},
		{in, fleet.Green, true, 0, 0},
		{down, fleet.Yellow, true, 0, 0},
		{down, fleet.Yellow, true, 0, 0},
		{out, fleet.Yellow, false, 0, 0},
		{out, fleet.Red, false, 1, 0},
		{down, fleet.Red, false, 1, 0},
		{out, fleet.Red, false, 1, 0},
		{in, fleet.Green, true, 1, 1},
	} {
		// The other slot was never signed in, which is nobody's loss.
		got := must(q.RecordProbes(t.Context(), []fleet.Probe{{Slot: "w/2", Login: "shop", Finding: out}, {Slot: "w/1", Login: "shop", Finding: step.finding}}))[1]
		reds, restores := len(eventsOf(t, q, fleet.LoginRed)), len(eventsOf(t, q, fleet.LoginRestored))
		if got.Health != step.health || got.Usable() != step.usable || reds != step.reds || restores != step.restores {
			t.Fatalf("step %d: %+v after %d alerts and %d sign-ins", i, got, reds, restores)
		}
	}
	fleettest.Register(t, q, "canaries/new.yaml", "version: 1\nurl: https://new.test/\nshows: ann")
	for _, alerts := range []int{1, 2, 2} {
		must(q.RecordProbes(t.Context(), []fleet.Probe{{Slot: "w/1", Pool: "default", Login: "new", Finding: out}, {Slot: "w/2", Pool: "default", Login: "new", Finding: out}}))
		if reds := eventsOf(t, q, fleet.LoginRed); len(reds) != alerts {
			t.Errorf("a login that no slot has: %v", reds)
		}
		want(t, q, fleettest.Add(t, q, reading("https://new.test/")).ID, fleet.Queued, "no slot is signed in to new")
	}
}

func schedules(t *testing.T, q *fleet.Queue) {
	ctx, spec := t.Context(), reading("https://a.test/")
	spec.Key = "morning"
	for _, line := range []string{"", "61 * * * *", "TZ=UTC", "0 0 30 2 *", "TZ=Mars/Base 0 6 * * *"} {
		if _, err := q.AddSchedule(ctx, line, spec); !errors.As(err, new(*fleet.Refusal)) {
			t.Errorf("%q: %v", line, err)
		}
	}
	if next := must(q.AddSchedule(ctx, "TZ=Asia/Tokyo 0 15 * * *", spec)).Next; next.Hour() != 6 {
		t.Errorf("first at %v", next)
	}
	must(q.DB.ExecContext(ctx, `UPDATE fleet_schedules SET due = due - $1`, (72 * time.Hour).Milliseconds()))
	together(4, func() {
		if err := q.FireSchedules(ctx); err != nil {
			t.Error(err)
		}
	})
	tasks := must(q.List(ctx, fleet.Filter{}))
	if len(tasks) != 1 || tasks[0].Origin != "schedule:morning" || !strings.Contains(must(q.Source(ctx, tasks[0])), "read: headline") {
		t.Errorf("three missed days gave %+v", tasks)
	}
	if ok(t, q.RemoveSchedule(ctx, "morning")); len(must(q.Schedules(ctx))) != 0 {
		t.Error("the schedule is still there")
	}
}

func lostJobs(t *testing.T, q *fleet.Queue) {
	lost := fleettest.Claim(t, q, fleettest.Add(t, q, reading("https://a.test/")).ID)
	must(q.DB.ExecContext(t.Context(), `UPDATE river_job SET state = 'running'`))
	if job := must(q.Fetched(t.Context()))[lost.JobID]; job != lost.Job {
		t.Fatalf("fetched: %v", job)
	}
	ok(t, q.PutBack(t.Context(), lost.JobID, lost.Job))
	if _, err := q.Begin(t.Context(), lost); !errors.Is(err, fleet.ErrStale) || len(must(q.Fetched(t.Context()))) != 0 {
		t.Errorf("the old job: %v", err)
	}
	fleettest.Begin(t, q, lost.Job.Task)
}

func keepsItsPlace(t *testing.T, q *fleet.Queue) {
	first := must(q.AddMany(t.Context(), []fleet.Spec{acting, acting, acting}))[0].Task
	ok(t, q.Finish(t.Context(), fleettest.Begin(t, q, first.ID), fleet.Outcome{Ending: fleet.Interrupted}))
	var next int64
	ok(t, q.DB.QueryRowContext(t.Context(), `SELECT id FROM river_job ORDER BY priority, scheduled_at, id LIMIT 1`).Scan(&next))
	if next != fleettest.Claim(t, q, first.ID).JobID {
		t.Error("it waits behind the tasks that were added with it")
	}
}

func hostileText(t *testing.T, q *fleet.Queue) {
	spec := acting
	spec.Key, spec.Instruction = `'); DROP TABLE fleet_tasks; -- $1 é`, `<script>"\`
	task := fleettest.Add(t, q, spec)
	ok(t, q.Finish(t.Context(), fleettest.Begin(t, q, task.ID), fleet.Outcome{Ending: fleet.Permanent, Reason: "a\x00b\xff" + strings.Repeat("é", 5000), Result: []byte(`"\u0000"`)}))
	if got := must(q.Find(t.Context(), spec.Key)); got.Instruction != spec.Instruction || !strings.HasPrefix(got.Reason, "abéé") || string(got.Result) != `"\u0000"` {
		t.Errorf("%+v", got)
	}
}
