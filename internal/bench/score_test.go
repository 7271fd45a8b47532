package bench

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/job"
)

// The intervals are those of Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
func TestWilson(t *testing.T) {
	for _, c := range []struct {
		successes, runs int
		low, high       float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		if low, high := Wilson(c.successes, c.runs); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%d of %d: %f to %f", c.successes, c.runs, low, high)
		}
	}
}

type entrant struct {
	name      string
	successes int
	cost      float64
	millis    int64
}

// played is a finished bench of 20 runs on one fixture. Every failure claims to be done.
func played(field ...entrant) *Result {
	r := &Result{Version: Version, RunsEach: 20, Fixtures: []Pin{{"price", "ordinary", "1"}}, Spent: map[string]float64{}}
	for _, e := range field {
		r.Models = append(r.Models, &Model{Name: e.name})
		for i := range 20 {
			r.Runs = append(r.Runs, Run{
				Model: e.name, Fixture: "price", Round: i + 1, Success: i < e.successes, Status: job.Done, Cost: Cost{Output: e.cost}, Millis: e.millis + int64(i),
			})
		}
	}
	r.tally()
	return r
}

func TestScore(t *testing.T) {
	s := played(entrant{"a", 17, 0.01, 1}).Models[0]
	if got := fmt.Sprint(s.Successes, s.FalseSuccesses, s.P50, s.P95, s.P99); got != "17 3 10 19 20" {
		t.Error(got)
	}
}

func TestAWinnerIsInTheTopTwoOnEveryMeasure(t *testing.T) {
	for want, field := range map[string][]entrant{
		"Winner: b is": {{"a", 20, 3, 300}, {"b", 19, 2, 200}, {"c", 5, 1, 100}},
		"No winner: none is in the top two on success, cost, p50 and p95 alike (a misses on cost; b misses on p50 and p95; c misses on success)": {
			{"a", 20, 3, 100}, {"b", 19, 2, 300}, {"c", 5, 1, 200},
		},
		"But a succeeds clearly more often": {{"a", 20, 3, 300}, {"b", 8, 2, 200}, {"c", 5, 1, 100}},
		"No winner: none":                   {{"a", 0, 1, 1}, {"b", 0, 1, 1}},
		"two models or more":                {{"a", 20, 1, 1}},
	} {
		if got := played(field...).Verdict; !strings.Contains(got, want) {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestASlowTailCostsTheWin(t *testing.T) {
	r := played(entrant{"a", 20, 1, 100}, entrant{"b", 19, 2, 200}, entrant{"c", 5, 3, 300})
	r.Runs[0].Millis, r.Runs[1].Millis = 9000, 9000
	if r.tally(); r.Winner != "b" {
		t.Errorf("with two slow runs in twenty of a: %s", r.Verdict)
	}
}

func TestDriftLeavesOutAChangedFixture(t *testing.T) {
	before, after := played(entrant{"a", 19, 1, 1}), played(entrant{"a", 9, 1, 1})
	if word := compare(before, after).Models[0].Word(); word != "worse" {
		t.Error(word)
	}
	if word := compare(before, played(entrant{"a", 17, 1, 1})).Models[0].Word(); word != "within chance" {
		t.Error(word)
	}
	after.Fixtures[0].Hash = "2"
	if drift := compare(before, after); len(drift.Models) > 0 || !strings.Contains(drift.Notes[0], "price has changed") {
		t.Errorf("%+v", drift)
	}
}

func TestAnAnswerStaysTextInTheReport(t *testing.T) {
	r := played(entrant{"a", 19, 1, 1}, entrant{"b", 20, 1, 1})
	r.Runs[19].Answer, r.Drift = "<img src=x>", compare(played(entrant{"a", 3, 1, 1}), r)
	var page bytes.Buffer
	if err := r.writeHTML(&page); err != nil || !strings.Contains(page.String(), "&lt;img src=x&gt;") || strings.Contains(page.String(), "ZgotmplZ") {
		t.Errorf("%v\n%s", err, &page)
	}
}

func TestStoredResults(t *testing.T) {
	r, err := Read("testdata/result-1.json")
	if err != nil || len(r.Runs) != 9 || r.Models[0].Snapshot == "" || r.Runs[0].Usage.Output == 0 {
		t.Fatalf("%v %+v", err, r)
	}
	stored := r.Models[0].Score
	if r.tally(); r.Models[0].Score != stored {
		t.Errorf("%+v was stored as %+v", r.Models[0].Score, stored)
	}
	newer := filepath.Join(t.TempDir(), ResultFile)
	if err := os.WriteFile(newer, []byte(`{"version": 2, "runs": {}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(newer); err == nil || !strings.Contains(err.Error(), "update errand") {
		t.Error(err)
	}
}
