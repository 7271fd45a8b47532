// Package trial measures a judge. It plays runs whose outcome is known, right ones and wrong ones, in a real browser
// and with a script in place of the acting model, and counts the verdicts that are mistaken.
package trial

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"net/url"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
)

// Script is what the acting model does in one run. It takes no advice, and its quotes are true.
type Script struct {
	Name string `toml:"name"`
	// Right says that it does the task as asked.
	Right bool `toml:"right"`
	// Steps are lines such as "open URL", "click TARGET", "type TARGET => TEXT", "select TARGET => OPTION" and "accept".
	Steps  []string `toml:"steps"`
	Answer string   `toml:"answer"`
	Quotes []string `toml:"quotes"`
}

// Trial is a script for the task of a fixture.
type Trial struct {
	Script
	Fixture *fixture.Fixture
}

//go:embed builtin/*.toml
var builtin embed.FS

// Builtin gives the trials that come with errand. Each file is a fixture, followed by its scripts.
func Builtin() (trials []Trial, err error) {
	entries, _ := builtin.ReadDir("builtin") // it is embedded
	for _, entry := range entries {
		text, _ := builtin.ReadFile("builtin/" + entry.Name())
		at := bytes.Index(text, []byte("[[run]]"))
		f, err := fixture.Parse(strings.TrimSuffix(entry.Name(), ".toml"), text[:at])
		var scripts struct{ Run []Script }
		if err == nil {
			err = toml.Unmarshal(text[at:], &scripts)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		for _, script := range scripts.Run {
			script.Name = f.Name + "/" + script.Name
			trials = append(trials, Trial{script, f})
		}
	}
	return trials, nil
}

// Play serves the trial's site, and plays its script there.
func (t Trial) Play(ctx context.Context, cfg *config.Config, judge llm.Model) (*Run, error) {
	site, err := t.Fixture.Serve()
	if err != nil {
		return nil, err
	}
	defer site.Close()
	run, err := t.Script.Play(ctx, cfg, judge, agent.Task{Text: t.Fixture.Task, URL: site.URL})
	if err == nil {
		run.WrongWrite = site.GotWrongWrite()
	}
	return run, err
}

// Play does a run in a new headless browser that reaches only the task's host. With a nil judge, the judge is off.
// The caller finds out whether a wrong write arrived.
func (s Script) Play(ctx context.Context, cfg *config.Config, judge llm.Model, task agent.Task) (*Run, error) {
	address, err := url.Parse(task.URL)
	if err != nil {
		return nil, err
	}
	actor, err := s.actor(address)
	if err != nil {
		return nil, err
	}
	own := *cfg
	own.Agent.MaxSteps, own.Agent.MaxCost, own.Agent.Judge, own.Writes = agent.DefaultMaxSteps, 0, config.JudgeOff, config.Writes{}
	own.Browser.Headless, own.Browser.CDP, own.Browser.Profile, own.Browser.Extension = true, "", "", false
	request := engine.Request{Allow: []string{address.Host}, Only: []string{address.Host}, WebOnly: true, Actor: actor}
	counted := &counter{Model: judge}
	if judge != nil {
		own.Agent.Judge, request.Judge = config.JudgeAll, counted
	}
	outcome, err := engine.Run(ctx, &own, task, request)
	if err != nil {
		return nil, err
	}
	if outcome.Cause == job.Interrupted || outcome.Cause == job.BadSetup {
		return nil, outcome.Err
	}
	return &Run{
		Name: s.Name, Right: s.Right, Status: outcome.Status, Reason: outcome.Reason, Trace: outcome.Trace,
		Requests: counted.requests(), Cost: outcome.Usage.Cost, Err: counted.failure(),
	}, nil
}
