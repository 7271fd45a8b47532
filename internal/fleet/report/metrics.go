package report

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/fleet"
)

// MetricsType is the media type of Prometheus's text format.
const MetricsType = "text/plain; version=0.0.4; charset=utf-8"

var families = []struct{ name, kind, help string }{
	{"errand_tasks", "gauge", "Tasks in each state."},
	{"errand_oldest_queued_seconds", "gauge", "Age of the first queued task."},
	{"errand_unacknowledged_failures", "gauge", "Failures without a verdict."},
	{"errand_slots", "gauge", "Slots of living workers."},
	{"errand_logins", "gauge", "Slots by the health of a login."},
	{"errand_halted_sites", "gauge", "Sites that wait to be resumed."},
	{"errand_outbox_waiting", "gauge", "Messages that have not been delivered."},
	{"errand_tasks_finished_total", "counter", "Tasks that have ended."},
	{"errand_cost_dollars_total", "counter", "What their models cost."},
	{"errand_events_total", "counter", "Escalations, halts and re-logins."},
	{"errand_task_duration_seconds", "histogram", "Length of the last attempt of a task that succeeded or failed."},
}

var buckets = []float64{0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 45, 60, 120, 300, 900}

// Metrics are those of the whole fleet, whichever daemon is asked. The counters follow the events since the first scrape.
type Metrics struct {
	mu       sync.Mutex
	cursor   int64
	counters samples
}

// samples keep the order in which they were first seen, as a histogram's buckets must.
type samples struct {
	order  []string
	values map[string]float64
}

func (s *samples) add(value float64, name string, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+labelEscapes.Replace(pair[1])+`"`)
	}
	name = strings.TrimSuffix(name+"{"+strings.Join(pairs, ",")+"}", "{}")
	if s.values == nil {
		s.values = map[string]float64{}
	}
	if _, known := s.values[name]; !known {
		s.order = append(s.order, name)
	}
	s.values[name] += value
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Text gives a scrape.
func (m *Metrics) Text(ctx context.Context, q *fleet.Queue) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, err := OverviewOf(ctx, q)
	if err == nil {
		err = m.follow(ctx, q)
	}
	if err != nil {
		return "", err
	}
	var text strings.Builder
	gauges := gaugesOf(o)
	for _, family := range families {
		fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", family.name, family.help, family.kind)
		from := m.counters
		if family.kind == "gauge" {
			from = gauges
		}
		for _, sample := range from.order {
			if name, _, _ := strings.Cut(sample, "{"); name == family.name || family.kind == "histogram" && strings.HasPrefix(name, family.name) {
				fmt.Fprintln(&text, sample, strconv.FormatFloat(from.values[sample], 'f', -1, 64))
			}
		}
	}
	return text.String(), nil
}

func gaugesOf(o *Overview) (s samples) {
	for _, pool := range slices.Sorted(maps.Keys(o.Pools)) {
		for _, state := range fleet.States {
			s.add(float64(o.Pools[pool][state]), "errand_tasks", "pool", pool, "state", string(state))
		}
	}
	s.add(0, "errand_oldest_queued_seconds")
	if !o.OldestQueued.IsZero() {
		s.add(time.Since(o.OldestQueued).Round(time.Second).Seconds(), "errand_oldest_queued_seconds")
	}
	s.add(float64(o.Unacknowledged), "errand_unacknowledged_failures")
	s.add(float64(len(o.Halts)), "errand_halted_sites")
	for _, slot := range o.Slots {
		s.add(1, "errand_slots", "pool", slot.Pool, "state", slot.State)
		for _, login := range slot.Logins {
			for _, health := range []fleet.Health{fleet.Green, fleet.Yellow, fleet.Red} {
				s.add(oneIf(login.Health == health), "errand_logins", "pool", slot.Pool, "login", login.Name, "health", string(health))
			}
		}
	}
	for _, pile := range o.Outbox {
		s.add(float64(pile.Waiting), "errand_outbox_waiting", "destination", pile.Destination)
	}
	return s
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// begin gives the counters a zero, without which Prometheus would miss their first rise.
func (m *Metrics) begin(ctx context.Context, q *fleet.Queue) error {
	if err := q.DB.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM fleet_events`).Scan(&m.cursor); err != nil {
		return err
	}
	for _, kind := range append(slices.Sorted(maps.Keys(Alerts)), fleet.LoginRestored) {
		m.counters.add(0, "errand_events_total", "kind", string(kind))
	}
	for _, pool := range slices.Sorted(maps.Keys(q.Config.Fleet.Pools)) {
		for _, state := range []fleet.State{fleet.Succeeded, fleet.Failed, fleet.Cancelled} {
			m.count(0, pool, state, 0, 0)
		}
	}
	return nil
}

func (m *Metrics) follow(ctx context.Context, q *fleet.Queue) error {
	if m.counters.values == nil {
		return m.begin(ctx, q)
	}
	return q.DB.Each(ctx, func(rows *sql.Rows) error {
		var e fleet.Event
		var children, millis int64
		var cost float64
		if err := rows.Scan(&e.ID, &e.Kind, &e.Pool, &e.Text, &children, &millis, &cost); err != nil {
			return err
		}
		if state, _, _ := strings.Cut(e.Text, ":"); e.Kind == fleet.TaskFinished && children == 0 {
			m.count(1, e.Pool, fleet.State(state), float64(millis)/1000, cost)
		} else if Alerts[e.Kind] != "" || e.Kind == fleet.LoginRestored {
			m.counters.add(1, "errand_events_total", "kind", string(e.Kind))
		}
		m.cursor = e.ID
		return nil
	}, `SELECT e.id, e.kind, e.pool, e.text, coalesce(t.children, 0), coalesce(t.millis, 0), coalesce(t.cost, 0)
		FROM fleet_events e LEFT JOIN fleet_tasks t ON t.id = e.task WHERE e.id > $1 ORDER BY e.id`, m.cursor)
}

func (m *Metrics) count(n float64, pool string, state fleet.State, seconds, cost float64) {
	const histogram = "errand_task_duration_seconds"
	m.counters.add(n, "errand_tasks_finished_total", "pool", pool, "state", string(state))
	m.counters.add(cost, "errand_cost_dollars_total", "pool", pool)
	if state == fleet.Cancelled {
		return
	}
	for _, bound := range buckets {
		m.counters.add(n*oneIf(seconds <= bound), histogram+"_bucket", "pool", pool, "le", fmt.Sprint(bound))
	}
	m.counters.add(n, histogram+"_bucket", "pool", pool, "le", "+Inf")
	m.counters.add(seconds, histogram+"_sum", "pool", pool)
	m.counters.add(n, histogram+"_count", "pool", pool)
}
