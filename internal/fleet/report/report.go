// Package report sums up the fleet's work: against its targets, for the console, for Prometheus, and as fixtures for the bench.
package report

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/bench"
	"github.com/errand/errand/internal/fleet"
)

// Alerts are the events that ping a person, with their titles. All but a halt, which is a site's doing, count as escalations.
var Alerts = map[fleet.EventKind]string{
	fleet.LoginRed: "A login is red", fleet.SystemError: "errand has a system error",
	fleet.FailuresOverdue: "Failures are unacknowledged", fleet.SiteHalted: "A site is halted",
}

// steps is the number of a Series' points.
const steps = 24

// Query chooses what a report covers. To is not included.
type Query struct {
	From, To time.Time
	// Pools are set side by side. With none, the whole fleet is one.
	Pools []string
}

// Report holds a period against the targets.
type Report struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Targets Targets   `json:"targets"`
	// Met is set if no pool has missed a target.
	Met   bool       `json:"met"`
	Pools []*Figures `json:"pools"`
}

// Targets are those of the settings.
type Targets struct {
	Success         float64 `json:"success"`
	P95             int64   `json:"p95_ms"`
	EscalationsADay float64 `json:"escalations_a_day"`
	// ReloginsAWeek is nil, and P95Ratio 0, if that target is not set.
	ReloginsAWeek *int    `json:"relogins_a_week,omitempty"`
	P95Ratio      float64 `json:"p95_ratio,omitempty"`
	P95Baseline   string  `json:"p95_baseline,omitempty"`
}

// Tally is of the tasks that ended in some span. A parent counts by its children.
type Tally struct {
	// Succeeded leaves out those whose result a person then rejected.
	Succeeded int `json:"succeeded"`
	Rejected  int `json:"rejected"`
	Failed    int `json:"failed"`
	// Verified counts those that succeeded with a judge's verdict. The others are unverified.
	Verified int `json:"verified"`
	// P50 and P95 are of the last attempts of all three.
	P50 int64 `json:"p50_ms"`
	P95 int64 `json:"p95_ms"`

	times []int64
}

// Figures are one pool's.
type Figures struct {
	// Pool is empty for the whole fleet.
	Pool string `json:"pool"`
	Tally
	Cancelled int `json:"cancelled"`
	// Success is from 0 to 1, with Wilson's 95% interval. It is 0 if no task has ended.
	Success     float64     `json:"success"`
	SuccessLow  float64     `json:"success_low"`
	SuccessHigh float64     `json:"success_high"`
	Cost        float64     `json:"cost_usd"`
	Escalations Escalations `json:"escalations"`
	Halts       int         `json:"halts"`
	Relogins    int         `json:"relogins"`
	// ReloginsBusiestWeek is the most in seven days. Weeks are counted back from the period's end.
	ReloginsBusiestWeek int `json:"relogins_busiest_week"`
	// P95Ratio is the p95 as a multiple of the baseline pool's. It is 0 for that pool, and if no task ended on either side.
	P95Ratio float64 `json:"p95_ratio,omitempty"`
	// Missed names the targets that were: success, p95, p95_ratio, escalations_a_day or relogins_a_week.
	Missed []string `json:"missed"`
	Series []Point  `json:"series"`
}

// Escalations is the breakdown of the ping budget.
type Escalations struct {
	Logins   int `json:"red_logins"`
	Errors   int `json:"system_errors"`
	Failures int `json:"unacknowledged_failures"`
	// BusiestDay is the most on one day. Days are counted back from the period's end.
	BusiestDay int `json:"busiest_day"`
}

// Point is one of the equal parts of the period.
type Point struct {
	From time.Time `json:"from"`
	Tally
}

// Ended counts the tasks that the rate of success is of.
func (t *Tally) Ended() int { return t.Succeeded + t.Rejected + t.Failed }

func (t *Tally) add(state fleet.State, verdict fleet.Verdict, verified bool, millis int64) {
	switch {
	case state == fleet.Failed:
		t.Failed++
	case verdict == fleet.Rejected:
		t.Rejected++
	default:
		t.Succeeded++
		if verified {
			t.Verified++
		}
	}
	t.times = append(t.times, millis)
}

func (t *Tally) close() {
	slices.Sort(t.times)
	if len(t.times) > 0 {
		t.P50, t.P95, t.times = bench.Percentile(t.times, 50), bench.Percentile(t.times, 95), nil
	}
}

// Of makes a report. Its cost depends on the tasks that ended in the period, and not on those that wait.
func Of(ctx context.Context, q *fleet.Queue, query Query) (*Report, error) {
	settings := q.Config.Reports
	r := &Report{
		From: query.From.In(settings.Location), To: query.To.In(settings.Location), Met: true,
		Targets: Targets{
			Success: settings.Success, P95: settings.P95.Milliseconds(), EscalationsADay: settings.EscalationsADay,
			ReloginsAWeek: settings.ReloginsAWeek, P95Ratio: settings.P95Ratio, P95Baseline: settings.P95Baseline,
		},
	}
	if r.To.UnixMilli() <= r.From.UnixMilli() {
		return nil, &fleet.Refusal{Reason: "the period must begin before it ends"}
	}
	if err := checkPools(ctx, q, query.Pools); err != nil {
		return nil, err
	}
	if len(query.Pools) == 0 {
		query.Pools = []string{""}
	}
	for _, pool := range query.Pools {
		f := &Figures{Pool: pool, Missed: []string{}}
		if err := r.countTasks(ctx, q, f, ""); err != nil {
			return nil, err
		}
		if err := r.countEvents(ctx, q, f); err != nil {
			return nil, err
		}
		if err := r.compareP95(ctx, q, f); err != nil {
			return nil, err
		}
		f.judge(r.Targets)
		r.Pools, r.Met = append(r.Pools, f), r.Met && len(f.Missed) == 0
	}
	return r, nil
}

// checkPools also lets a pool pass that has had tasks and is no longer configured.
func checkPools(ctx context.Context, q *fleet.Queue, pools []string) error {
	for _, pool := range pools {
		if _, configured := q.Config.Fleet.Pools[pool]; configured {
			continue
		}
		status, err := q.Status(ctx)
		if err != nil {
			return err
		} else if status.Pools[pool] == nil {
			return &fleet.Refusal{Reason: fmt.Sprintf("%.40q is not a pool: there are %s", pool, strings.Join(slices.Sorted(maps.Keys(q.Config.Fleet.Pools)), ", "))}
		}
	}
	return nil
}

// compareP95 sets a pool against the baseline. For the whole fleet it takes all the other pools together.
func (r *Report) compareP95(ctx context.Context, q *fleet.Queue, f *Figures) error {
	if r.Targets.P95Ratio == 0 || f.Pool == r.Targets.P95Baseline {
		return nil
	}
	baseline, others := &Figures{Pool: r.Targets.P95Baseline}, &Figures{Pool: f.Pool}
	if err := cmp.Or(r.countTasks(ctx, q, baseline, ""), r.countTasks(ctx, q, others, baseline.Pool)); err != nil {
		return err
	}
	if baseline.P95 > 0 {
		f.P95Ratio = float64(others.P95) / float64(baseline.P95)
	}
	return nil
}

// countTasks fills in the figures of f's pool, or of the whole fleet, less the tasks of exceptPool.
func (r *Report) countTasks(ctx context.Context, q *fleet.Queue, f *Figures, exceptPool string) error {
	from, span := r.From.UnixMilli(), r.To.UnixMilli()-r.From.UnixMilli()
	for i := range int64(steps) {
		f.Series = append(f.Series, Point{From: time.UnixMilli(from + span*i/steps).In(r.From.Location())})
	}
	// SQLite has one connection, so a long period is read in parts, between which the workers get their turn.
	for i := range int64(steps) {
		point := &f.Series[i]
		err := q.DB.Each(ctx, func(rows *sql.Rows) error {
			var state fleet.State
			var verdict fleet.Verdict
			var verified bool
			var millis int64
			var cost float64
			err := rows.Scan(&state, &verdict, &verified, &millis, &cost)
			f.Cost += cost
			if state == fleet.Cancelled {
				f.Cancelled++
			} else {
				f.add(state, verdict, verified, millis)
				point.add(state, verdict, verified, millis)
			}
			return err
		}, `SELECT state, verdict, type = 'act' AND result LIKE '%"verified":true%', millis, cost FROM fleet_tasks
			WHERE finished > 0 AND finished >= $1 AND finished < $2 AND children = 0 AND $3 IN (pool, '') AND pool <> $4`,
			from+span*i/steps, from+span*(i+1)/steps, f.Pool, exceptPool)
		point.close()
		if err != nil {
			return err
		}
	}
	f.close()
	return nil
}

// countEvents counts an event of the whole fleet against each pool.
func (r *Report) countEvents(ctx context.Context, q *fleet.Queue, f *Figures) error {
	e, days, weeks := &f.Escalations, map[int]int{}, map[int]int{}
	counters := map[fleet.EventKind]*int{fleet.LoginRed: &e.Logins, fleet.SystemError: &e.Errors, fleet.FailuresOverdue: &e.Failures, fleet.SiteHalted: &f.Halts, fleet.LoginRestored: &f.Relogins}
	for kind, counter := range counters {
		err := q.DB.Each(ctx, func(rows *sql.Rows) error {
			var at int64
			err := rows.Scan(&at)
			*counter++
			day := int((r.To.UnixMilli() - 1 - at) / (24 * time.Hour).Milliseconds())
			if kind == fleet.LoginRestored {
				weeks[day/7]++
				f.ReloginsBusiestWeek = max(f.ReloginsBusiestWeek, weeks[day/7])
			} else if kind != fleet.SiteHalted {
				days[day]++
				e.BusiestDay = max(e.BusiestDay, days[day])
			}
			return err
		}, `SELECT at FROM fleet_events WHERE kind = $1 AND at >= $2 AND at < $3 AND (pool = '' OR $4 IN (pool, ''))`, string(kind), r.From.UnixMilli(), r.To.UnixMilli(), f.Pool)
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Figures) judge(targets Targets) {
	if f.Ended() > 0 {
		f.Success = float64(f.Succeeded) / float64(f.Ended())
		f.SuccessLow, f.SuccessHigh = bench.Wilson(f.Succeeded, f.Ended())
		if f.Success < targets.Success {
			f.Missed = append(f.Missed, "success")
		}
	}
	if f.P95 > targets.P95 {
		f.Missed = append(f.Missed, "p95")
	}
	if f.P95Ratio > targets.P95Ratio {
		f.Missed = append(f.Missed, "p95_ratio")
	}
	if targets.ReloginsAWeek != nil && f.ReloginsBusiestWeek > *targets.ReloginsAWeek {
		f.Missed = append(f.Missed, "relogins_a_week")
	}
	if float64(f.Escalations.BusiestDay) > targets.EscalationsADay {
		f.Missed = append(f.Missed, "escalations_a_day")
	}
}
