// Package bench runs models on fixtures, and says which does best.
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/sheet"
)

// Version is the newest format of a result that this build reads.
const Version = 1

// The files in a bench's folder.
const (
	ResultFile = "result.json"
	ReportFile = "report.html"
)

// Result is a bench, finished or not. It is also all that is needed to resume one.
type Result struct {
	Version int       `json:"version"`
	Errand  string    `json:"errand"`
	Started time.Time `json:"started"`
	// Complete is set once every model has had every run.
	Complete       bool     `json:"complete"`
	RunsEach       int      `json:"runs_each"`
	MaxSteps       int      `json:"max_steps"`
	TimeoutSeconds float64  `json:"timeout_seconds"`
	Cap            float64  `json:"cap_usd"`
	Fixtures       []Pin    `json:"fixtures"`
	Models         []*Model `json:"models"`
	// Spent is by provider. It includes runs that were broken off, and the most that a lost reply can have cost.
	Spent map[string]float64 `json:"spent_usd"`
	// Winner is empty if there is none. Verdict says why, either way.
	Winner  string `json:"winner"`
	Verdict string `json:"verdict"`
	Drift   *Drift `json:"drift,omitempty"`
	Runs    []Run  `json:"runs"`
}

// Pin names a fixture as it was.
type Pin struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Hash string `json:"hash"`
}

// Model is one contestant.
type Model struct {
	Name string `json:"name"`
	// Snapshot is what the provider itself called the model that answered.
	Snapshot string `json:"snapshot"`
	// Stopped says why it has not had all its runs.
	Stopped string `json:"stopped,omitempty"`
	Score
}

// Run is one model's try at one fixture.
type Run struct {
	Model   string     `json:"model"`
	Fixture string     `json:"fixture"`
	Round   int        `json:"round"`
	Success bool       `json:"success"`
	Status  job.Status `json:"status"`
	// Fault says why it is no success.
	Fault  string    `json:"fault,omitempty"`
	Answer string    `json:"answer"`
	Steps  int       `json:"steps"`
	Millis int64     `json:"duration_ms"`
	Usage  llm.Usage `json:"usage"`
	Cost   Cost      `json:"cost_usd"`
	Trace  string    `json:"trace"`
}

// FalseSuccess reports whether the run said done, and was wrong.
func (r Run) FalseSuccess() bool { return r.Status == job.Done && !r.Success }

// Cost is dollars by kind of token. Writes to a cache count as uncached.
type Cost struct {
	Uncached float64 `json:"uncached"`
	Cached   float64 `json:"cached"`
	Output   float64 `json:"output"`
}

// Total is the sum.
func (c Cost) Total() float64 { return c.Uncached + c.Cached + c.Output }

func (c *Cost) add(more Cost, times float64) {
	c.Uncached += more.Uncached * times
	c.Cached += more.Cached * times
	c.Output += more.Output * times
}

// Planned is the number of runs in the whole bench.
func (r *Result) Planned() int { return r.RunsEach * len(r.Fixtures) * len(r.Models) }

func (r *Result) runsWhere(keep func(Run) bool) []Run {
	return slices.DeleteFunc(slices.Clone(r.Runs), func(run Run) bool { return !keep(run) })
}

// ScoreOn is a model's score on one fixture.
func (r *Result) ScoreOn(model, fixture string) Score {
	return score(r.runsWhere(func(run Run) bool { return run.Model == model && run.Fixture == fixture }))
}

// tally works out everything that follows from the runs.
func (r *Result) tally() {
	for _, model := range r.Models {
		model.Score = score(r.runsWhere(func(run Run) bool { return run.Model == model.Name }))
	}
	r.Complete = len(r.Runs) >= r.Planned()
	r.Winner, r.Verdict = r.judge()
}

func (r *Result) save(dir string) error {
	text, err := json.MarshalIndent(r, "", " ")
	if err == nil {
		err = disk.Replace(filepath.Join(dir, ResultFile), append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("the result can't be saved: %w", err)
	}
	return nil
}

// Read gives the result in a file, or in a bench's folder.
func Read(path string) (*Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, ResultFile)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Result
	err = json.Unmarshal([]byte(sheet.DecodeText(text)), &r)
	switch {
	case r.Version > Version:
		return nil, fmt.Errorf("%s is of version %d, and this errand reads up to %d; update errand", path, r.Version, Version)
	case err != nil || r.Version < 1 || len(r.Models) == 0 || slices.Contains(r.Models, nil) || r.Spent == nil:
		return nil, fmt.Errorf("%s is not a result of errand bench", path)
	}
	return &r, nil
}
