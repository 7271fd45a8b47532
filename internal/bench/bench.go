package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/trace"
)

const maxOutages = 3

// Bench is a plan with its folder, which it holds until Close.
type Bench struct {
	Dir    string
	Result *Result
	// OnEvent gets each step of a run as progress, and notices. OnRun gets each run that counts.
	OnEvent func(event.Event)
	OnRun   func(Run)

	cfg   *config.Config
	plan  Plan
	field []*contestant
	lock  *flock.Flock
}

// Open checks a plan, and finds how far it has got. It asks no model for anything.
func Open(ctx context.Context, cfg *config.Config, plan Plan) (_ *Bench, err error) {
	b := &Bench{cfg: cfg, plan: plan, OnEvent: func(event.Event) {}, OnRun: func(Run) {}}
	if b.field, err = contestants(ctx, cfg, plan.Models); err != nil {
		return nil, err
	}
	// Without a browser every run would fail, at a price.
	if _, err := chrome.Find(cfg.Browser.Executable); err != nil {
		return nil, err
	}
	wanted := plan.blank(b.field)
	if b.Dir, err = plan.folder(cfg.Home, wanted); err != nil {
		return nil, err
	}
	b.lock = flock.New(filepath.Join(b.Dir, ".lock"))
	if held, err := b.lock.TryLock(); !held {
		return nil, cmp.Or(err, fmt.Errorf("another errand bench is at work in %s; wait for it, or name another folder with --out", b.Dir))
	}
	if b.Result, err = plan.resume(b.Dir, wanted); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bench) notice(line string) { b.OnEvent(event.Event{Kind: event.Notice, Text: line}) }

// Close frees the folder.
func (b *Bench) Close() { _ = b.lock.Unlock() }

// Run does the runs that are missing, and writes the result and the report, also when it ends early.
func (b *Bench) Run(ctx context.Context) error {
	err := b.runAll(ctx)
	b.Result.tally()
	if b.plan.Earlier != nil {
		b.Result.Drift = compare(b.plan.Earlier, b.Result)
	}
	var page bytes.Buffer
	return cmp.Or(err, b.Result.save(b.Dir), b.Result.writeHTML(&page), disk.Replace(filepath.Join(b.Dir, ReportFile), page.Bytes()))
}

// runAll goes one run at a time, since runs side by side would slow each other, and the models take turns, so that all meet the same load.
func (b *Bench) runAll(ctx context.Context) error {
	for round := 1; round <= b.plan.Runs; round++ {
		for _, f := range b.plan.Fixtures {
			for i, c := range b.field {
				model := b.Result.Models[i]
				isThis := func(run Run) bool { return run.Round == round && run.Fixture == f.Name && run.Model == model.Name }
				for model.Stopped == "" && !slices.ContainsFunc(b.Result.Runs, isThis) {
					if err := b.try(ctx, c, model, f, round); err != nil {
						return err
					}
					if model.Stopped != "" {
						b.notice(model.Name + " is stopped: " + model.Stopped)
					}
				}
			}
		}
	}
	return nil
}

// try records a run, unless what ended it says nothing of the model.
func (b *Bench) try(ctx context.Context, c *contestant, model *Model, f *fixture.Fixture, round int) error {
	site, err := f.Serve()
	if err != nil {
		return err
	}
	defer site.Close()
	m := &meter{facts: c.Facts, left: func() float64 { return b.plan.Cap - b.Result.Spent[c.provider()] }, book: func(dollars float64) error {
		b.Result.Spent[c.provider()] = max(0, b.Result.Spent[c.provider()]+dollars)
		return b.Result.save(b.Dir)
	}}
	outcome, err := b.attempt(ctx, c, f, site.URL, m)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if c.digest != "" && m.snapshot != "" {
		m.snapshot += fmt.Sprintf("@%.12s", c.digest)
	}
	switch kind := llm.KindOf(outcome.Err); {
	case errors.Is(m.halt, errCap):
		model.Stopped = fmt.Sprintf("its next request could take %s past the cap of $%g; raise --max-cost to go on", c.provider(), b.plan.Cap)
	case m.halt != nil || outcome.Cause == job.BadSetup:
		return cmp.Or(m.halt, outcome.Err)
	case kind.Misconfigured() || kind == llm.OutOfMoney:
		model.Stopped = outcome.Reason
	case kind == llm.RateLimited || kind == llm.Unavailable || kind == llm.DeadEndpoint:
		if c.outages++; c.outages >= maxOutages || kind == llm.DeadEndpoint {
			model.Stopped = outcome.Reason
		} else {
			b.notice("the run does not count, and is tried again: " + outcome.Reason)
		}
	case m.snapshot != "" && model.Snapshot != "" && m.snapshot != model.Snapshot:
		model.Stopped = fmt.Sprintf("it was %s and now answers as %s; begin a new bench with --restart", model.Snapshot, m.snapshot)
	default:
		c.outages, model.Snapshot = 0, cmp.Or(model.Snapshot, m.snapshot)
		run := Run{
			Model: model.Name, Fixture: f.Name, Round: round, Status: outcome.Status, Fault: site.Judge(outcome.Result), Steps: outcome.Steps,
			Answer: fmt.Sprintf("%.500s", outcome.Answer), Millis: outcome.Millis, Usage: outcome.Usage, Cost: m.cost, Trace: trace.IDOf(outcome.Trace),
		}
		if outcome.Cause == job.Interrupted {
			run.Fault = "it took longer than " + b.plan.Timeout.String()
		}
		run.Success = run.Fault == ""
		b.Result.Runs = append(b.Result.Runs, run)
		b.Result.tally()
		b.OnRun(run)
		return b.Result.save(b.Dir)
	}
	return nil
}

// attempt is errand run, in a new headless browser that can reach the fixture's site alone, or that only reads a live one.
func (b *Bench) attempt(ctx context.Context, c *contestant, f *fixture.Fixture, start string, m *meter) (*engine.Outcome, error) {
	address, _ := url.Parse(start) // checked when the fixture was read
	cfg := *b.cfg
	cfg.Agent.MaxSteps, cfg.Agent.MaxCost, cfg.Writes = b.plan.MaxSteps, 0, config.Writes{}
	cfg.Browser.Headless, cfg.Browser.CDP, cfg.Browser.Profile = true, "", ""
	// The model is its own judge, so that the cap holds for those requests too.
	cfg.Routes = maps.Clone(cfg.Routes)
	delete(cfg.Routes, models.Judge)
	options := engine.Request{
		Model: c.Name, Allow: []string{address.Host}, Only: []string{address.Host}, WebOnly: true,
		WrapModel: func(model llm.Model) llm.Model { m.Model = model; return m },
		OnEvent: func(e event.Event) {
			if e.Kind == event.Step {
				b.OnEvent(event.Event{Kind: event.Progress, Step: e.Step, Text: fmt.Sprintf("%s %s, step %d", c.Name, f.Name, e.Step)})
			}
		},
	}
	if f.Live() {
		cfg.Writes.Mode, cfg.Writes.Reads, cfg.Browser.Profile, options.Only = guard.ReadOnly, b.cfg.Writes.Reads, b.plan.Profile, nil
	}
	ctx, cancel := context.WithTimeout(ctx, b.plan.Timeout)
	defer cancel()
	return engine.Run(ctx, &cfg, agent.Task{Text: f.Task, URL: start}, options)
}
