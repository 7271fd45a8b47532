package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// Score sums up some runs. Failed ones count in cost and latency too.
type Score struct {
	Runs           int     `json:"runs"`
	Successes      int     `json:"successes"`
	FalseSuccesses int     `json:"false_successes"`
	Rate           float64 `json:"success_rate"`
	// Low and High bound Rate by Wilson's 95% interval.
	Low        float64   `json:"success_low"`
	High       float64   `json:"success_high"`
	Usage      llm.Usage `json:"usage"`
	CostPerRun Cost      `json:"cost_per_run_usd"`
	P50        int64     `json:"p50_ms"`
	P95        int64     `json:"p95_ms"`
	P99        int64     `json:"p99_ms"`
}

func score(runs []Run) Score {
	s := Score{Runs: len(runs), High: 1}
	if len(runs) == 0 {
		return s
	}
	var times []int64
	for _, run := range runs {
		if run.Success {
			s.Successes++
		} else if run.FalseSuccess() {
			s.FalseSuccesses++
		}
		s.Usage.Add(run.Usage)
		s.CostPerRun.add(run.Cost, 1/float64(len(runs)))
		times = append(times, run.Millis)
	}
	slices.Sort(times)
	s.Rate = float64(s.Successes) / float64(s.Runs)
	s.Low, s.High = Wilson(s.Successes, s.Runs)
	s.P50, s.P95, s.P99 = Percentile(times, 50), Percentile(times, 95), Percentile(times, 99)
	return s
}

// Wilson is the 95% interval of a rate of success.
func Wilson(successes, runs int) (low, high float64) {
	const z = 1.959964
	n := float64(runs)
	p := float64(successes) / n
	centre, spread, scale := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)), 1+z*z/n
	// Rounding must not leave the rate outside its own interval.
	return min(p, max(0, (centre-spread)/scale)), max(p, min(1, (centre+spread)/scale))
}

// Percentile is by nearest rank, so it is always a time that was measured.
func Percentile(sorted []int64, percent int) int64 { return sorted[(len(sorted)*percent+99)/100-1] }

// differs reports whether Newcombe's 95% interval for the difference of two success rates leaves out zero.
func differs(a, b Score) bool {
	if a.Rate < b.Rate {
		a, b = b, a
	}
	return a.Runs > 0 && b.Runs > 0 && a.Rate-b.Rate > math.Hypot(a.Rate-a.Low, b.High-b.Rate)
}

// measures are what a winner must be in the top two of. Less is better.
var measures = []struct {
	name  string
	value func(Score) float64
}{
	{"success", func(s Score) float64 { return -s.Rate }},
	{"cost", func(s Score) float64 { return math.Round(s.CostPerRun.Total() * 1e9) }},
	{"p50", func(s Score) float64 { return float64(s.P50) }},
	{"p95", func(s Score) float64 { return float64(s.P95) }},
}

// judge ranks the models on the runs that all of them have had, so that one that stopped early is neither helped nor hurt.
func (r *Result) judge() (winner, verdict string) {
	var field []Model
	for _, model := range r.Models {
		if model.Runs > 0 {
			field = append(field, *model)
		}
	}
	if len(field) < 2 {
		return "", "No winner: that takes runs of two models or more."
	}
	type slot struct {
		fixture string
		round   int
	}
	had := map[slot]int{}
	for _, run := range r.Runs {
		had[slot{run.Fixture, run.Round}]++
	}
	for i, model := range field {
		field[i].Score = score(r.runsWhere(func(run Run) bool { return run.Model == model.Name && had[slot{run.Fixture, run.Round}] == len(field) }))
	}
	winner, verdict = rank(field)
	if !r.Complete {
		verdict += fmt.Sprintf(" The bench is unfinished: this rests on the first %d runs of each of %d models.", field[0].Runs, len(field))
	}
	return winner, verdict
}

func rank(field []Model) (winner, verdict string) {
	slices.SortStableFunc(field, func(a, b Model) (order int) {
		for _, measure := range measures {
			order = cmp.Or(order, cmp.Compare(measure.value(a.Score), measure.value(b.Score)))
		}
		return order
	})
	var misses []string
	for i, model := range field {
		lacks := shortfalls(model, field)
		if len(lacks) > 0 {
			misses = append(misses, model.Name+" misses on "+strings.Join(lacks, " and "))
			continue
		}
		verdict = "Winner: " + model.Name + " is in the top two on success, cost, p50 and p95."
		if i > 0 && differs(field[0].Score, model.Score) {
			verdict += " But " + field[0].Name + " succeeds clearly more often."
		} else if rival := field[1-min(i, 1)]; !differs(rival.Score, model.Score) {
			verdict += " Its success rate can't be told from that of " + rival.Name + " on these runs."
		}
		return model.Name, verdict
	}
	return "", "No winner: none is in the top two on success, cost, p50 and p95 alike (" + strings.Join(misses, "; ") + ")."
}

// shortfalls names the measures on which two others are better. A model that never succeeds is in no top two of success.
func shortfalls(model Model, field []Model) (names []string) {
	for i, measure := range measures {
		better := 0
		for _, other := range field {
			if measure.value(other.Score) < measure.value(model.Score) {
				better++
			}
		}
		if better >= 2 || i == 0 && model.Successes == 0 {
			names = append(names, measure.name)
		}
	}
	return names
}
