package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/fleet/report"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/store/storetest"
)

const settings = "[fleet]\nallow = ['a.example']\n[fleet.pools.hosted]\nslots = 1\n[reports]\ntime_zone = 'UTC'"

func onBoth[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, test func(T, func() *fleet.Queue)) {
	t.Run("sqlite", func(t T) { test(t, func() *fleet.Queue { return fleettest.Open(t, settings, nil, notify.Schemas...) }) })
	t.Run("postgres", func(t T) {
		test(t, func() *fleet.Queue {
			return fleettest.Open(t, settings, map[string]string{"ERRAND_DATABASE_URL": storetest.Postgres(t)}, notify.Schemas...)
		})
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func audit(pool string) fleet.Spec {
	return fleet.Spec{Type: fleet.Audit, Template: "basics", Target: "https://a.example/", Pool: pool}
}

// play runs a task that took so many seconds.
func play(t testing.TB, q *fleet.Queue, spec fleet.Spec, ending fleet.Ending, result string, seconds int) int64 {
	id := fleettest.Add(t, q, spec).ID
	must(t, q.Finish(t.Context(), fleettest.Begin(t, q, id), fleet.Outcome{Ending: ending, Result: json.RawMessage(result)}))
	_, err := q.DB.Exec(`UPDATE fleet_tasks SET millis = $2 WHERE id = $1`, id, seconds*1000)
	must(t, err)
	return id
}

func today() report.Query {
	return report.Query{From: time.Now().Add(-23 * time.Hour), To: time.Now().Add(time.Hour)}
}

func TestADayInFigures(t *testing.T) {
	onBoth(t, func(t *testing.T, open func() *fleet.Queue) {
		q, ctx := open(), t.Context()
		var metrics report.Metrics
		_, err := metrics.Text(ctx, q)
		must(t, err)
		for i := range 19 {
			play(t, q, audit(""), fleet.Done, `{"answer":"fine\u0000 \ud800"}`, i+1)
		}
		play(t, q, audit(""), fleet.Permanent, "", 100)
		play(t, q, audit("hosted"), fleet.Done, "{}", 50)
		_, err = q.Reject(ctx, play(t, q, audit("hosted"), fleet.Done, "{}", 1), fleet.Answer{})
		must(t, err)
		_, err = q.Cancel(ctx, fleettest.Add(t, q, fleet.Spec{Type: fleet.Audit, Template: "basics", Targets: []string{"https://a.example/1", "https://a.example/2"}}).ID, fleet.Answer{})
		must(t, err)
		fleettest.Add(t, q, audit(""))
		for i := range 4 {
			must(t, q.ReportError(ctx, "hosted", fmt.Sprint("fault ", i)))
		}
		for _, finding := range []fleet.Finding{fleet.SignedIn, fleet.SignedOut, fleet.SignedOut, fleet.SignedIn} {
			_, err := q.RecordProbes(ctx, []fleet.Probe{{Slot: "w/1", Pool: "default", Login: "shop", Site: "a.example", Finding: finding}})
			must(t, err)
		}

		query := today()
		query.Pools = []string{"default", "hosted"}
		r, err := report.Of(ctx, q, query)
		must(t, err)
		table := strings.Join(strings.Fields(r.Table()), " ")
		for _, want := range []string{
			"success 95% 50% MISSED at least 93%", "result rejected 0 1", "p95 19s 50s MISSED at most 45s", "p50 10s 1s",
			"escalations in a day 1 4 MISSED at most 3", "red logins 1 0", "re-logins 1 0", "cancelled 2 0",
		} {
			if !strings.Contains(table, want) || r.Met {
				t.Errorf("no %q in\n%s", want, r.Table())
			}
		}
		if r, err := report.Of(ctx, q, report.Query{From: query.From.AddDate(0, 0, -1), To: query.From}); err != nil || !r.Met || r.Pools[0].Ended() != 0 {
			t.Errorf("the day before: %v %+v", err, r)
		}

		o, err := report.OverviewOf(ctx, q)
		must(t, err)
		if len(o.Results) != 20 || !strings.HasPrefix(o.Results[19].Text, "fine") || o.Unacknowledged != 1 || o.Failures[0].Target != "https://a.example/" || len(o.Alerts) != 5 || o.OldestQueued.IsZero() {
			t.Errorf("%+v", o)
		}
		text, err := metrics.Text(ctx, q)
		must(t, err)
		for _, want := range []string{
			`errand_tasks{pool="default",state="queued"} 1`, `errand_tasks_finished_total{pool="default",state="cancelled"} 2`, `errand_events_total{kind="system_error"} 4`,
			`errand_task_duration_seconds_bucket{pool="default",le="10"} 10`, `errand_task_duration_seconds_sum{pool="default"} 290`, "errand_unacknowledged_failures 1",
		} {
			if !strings.Contains(text, "\n"+want+"\n") {
				t.Errorf("no %s in\n%s", want, text)
			}
		}

		escalations := func(after time.Duration) int {
			must(t, q.EscalateFailures(ctx, after))
			r, err := report.Of(ctx, q, today())
			must(t, err)
			return r.Pools[0].Escalations.Failures
		}
		if early, due, again := escalations(time.Hour), escalations(0), escalations(0); early != 0 || due != 1 || again != 1 {
			t.Errorf("escalations: %d, %d, %d", early, due, again)
		}
		play(t, q, audit(""), fleet.Permanent, "", 1)
		if n, err := q.Acknowledge(ctx, today().To); err != nil || n != 2 || escalations(0) != 1 {
			t.Errorf("%d were acknowledged: %v", n, err)
		}
	})
}

func TestPeriods(t *testing.T) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	now := time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC)
	for ends, want := range map[[2]string]string{
		{}: "03-09 12:00 03-10 12:00", {"7d", "90m"}: "03-03 12:00 03-10 10:30", {"2027-03-01", "2027-03-01"}: "02-28 23:00 03-01 23:00", {"01/02/2027"}: "is not a time", {"7"}: "is not a time",
	} {
		query, err := report.Period(ends[0], ends[1], now, zone)
		if got := fmt.Sprint(query.From.UTC().Format("01-02 15:04 "), query.To.UTC().Format("01-02 15:04"), err); !strings.Contains(got, want) {
			t.Errorf("%q: %s", ends, got)
		}
	}
}

func TestReviewedTasksBecomeFixtures(t *testing.T) {
	q, ctx, dir := fleettest.Open(t, settings, nil), t.Context(), t.TempDir()
	extract, act := fleet.Spec{Type: fleet.Extract, Schema: "products", Target: "https://a.example/"}, fleet.Spec{Type: fleet.Act, Instruction: "Find the price.", Target: "https://a.example/"}
	judge := func(_ *fleet.Task, err error) { must(t, err) }
	judge(q.Accept(ctx, play(t, q, extract, fleet.Done, `{"data":{"products":[]}}`, 1), fleet.Answer{}))
	judge(q.Reject(ctx, play(t, q, act, fleet.Done, `{"answer":"31.15"}`, 1), fleet.Answer{Note: "Expected: 27.40"}))
	judge(q.Reject(ctx, play(t, q, act, fleet.Done, `{"answer":"31.15"}`, 1), fleet.Answer{Note: "no"}))
	writer := fleettest.Begin(t, q, fleettest.Add(t, q, act).ID)
	must(t, q.Journal(ctx, writer, guard.Entry{Shown: guard.Shown{Method: "POST"}}))
	must(t, q.Finish(ctx, writer, fleet.Outcome{Ending: fleet.Done, Result: json.RawMessage(`{"answer":"Sent."}`)}))
	judge(q.Accept(ctx, writer.Task.ID, fleet.Answer{}))
	play(t, q, act, fleet.Done, `{"answer":"not reviewed"}`, 1)

	exported, err := report.Export(ctx, q, today(), dir)
	if err != nil || len(exported) != 4 || !strings.Contains(exported[2].Skipped, "not known") || !strings.Contains(exported[3].Skipped, "writes") {
		t.Fatalf("%v %+v", err, exported)
	}
	fixtures, err := fixture.Load(dir)
	if err != nil || len(fixtures) != 2 || fixtures[0].Expect.JSON != `{"products":[]}` || !strings.Contains(fixtures[0].Task, `"price"`) || fixtures[1].Expect.Answer[0] != "27.40" {
		t.Errorf("%v %+v", err, fixtures)
	}
}

// BenchmarkDashboard times all that the Fleet page asks for, by turns on two databases that differ by 100,000 queued tasks.
func BenchmarkDashboard(b *testing.B) {
	onBoth(b, func(b *testing.B, open func() *fleet.Queue) {
		queues := []*fleet.Queue{open(), open()}
		for i, q := range queues {
			for n := range 300 {
				play(b, q, audit(""), map[bool]fleet.Ending{true: fleet.Permanent, false: fleet.Done}[n%20 == 0], `{"answer":"fine"}`, n)
			}
			// Copies of a queued task are quicker made than added, and the page doesn't read River's jobs.
			const columns = "key, type, pool, site, origin, parent, children, spec, allow, pin, created, state"
			_, err := q.DB.Exec(fmt.Sprintf(`WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
				INSERT INTO fleet_tasks (%s) SELECT %[2]s FROM fleet_tasks, copies WHERE id = %d`, 9+100_000*i, columns, fleettest.Add(b, q, audit("")).ID))
			if must(b, err); q.DB.Postgres {
				_, err = q.DB.Exec("ANALYZE") // as autovacuum soon would
			}
			must(b, err)
		}
		var spent [2]time.Duration
		for b.Loop() {
			for i, q := range queues {
				began := time.Now()
				_, err := report.OverviewOf(b.Context(), q)
				must(b, err)
				_, err = report.Of(b.Context(), q, today())
				must(b, err)
				spent[i] += time.Since(began)
			}
		}
		b.ReportMetric(spent[0].Seconds()*1000/float64(b.N), "ms/10-queued")
		b.ReportMetric(spent[1].Seconds()*1000/float64(b.N), "ms/100k-queued")
		b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
	})
}
