package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
)

// config reads the settings. A command calls it once, then lets its flags beat them.
func (a *app) config() (*config.Config, error) {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return nil, &exitError{status: exitUsage, err: err}
	}
	cfg.StartDaemon = func(ctx context.Context) error { return startDaemon(ctx, cfg.Home) }
	cfg.Notify = func(line string) { fmt.Fprintln(a.Err, "errand:", line) }
	return cfg, nil
}

// loopFlags are those of the commands that run the loop with every tool.
type loopFlags struct {
	// output is set by run alone.
	output engine.Output
	policyFlags
	browser  browserFlags
	model    string
	judge    string
	maxSteps int
	maxCost  float64
	json     bool
}

func (f *loopFlags) register(cmd *cobra.Command) {
	f.policyFlags.register(cmd)
	f.browser.register(cmd.Flags())
	cmd.Flags().StringVarP(&f.model, "model", "m", "", "use `MODEL`: provider/model, or a route such as fast")
	cmd.Flags().StringVar(&f.judge, "judge", config.JudgeAll, "the judge's `MODE`: all (review each write and verify the result), result (only verify) or off")
	cmd.Flags().IntVar(&f.maxSteps, "max-steps", agent.DefaultMaxSteps, "stop after `N` model replies")
	cmd.Flags().Float64Var(&f.maxCost, "max-cost", 0, "stop once `DOLLARS` are spent")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as JSON")
}

// checkLimits holds for --max-steps and --max-cost in every command that has them.
func checkLimits(cmd *cobra.Command, maxSteps int, maxCost float64) error {
	if maxSteps < 1 {
		return errors.New("--max-steps must be 1 or more")
	}
	if cmd.Flags().Changed("max-cost") && (!(maxCost > 0) || math.IsInf(maxCost, 0)) {
		return errors.New("--max-cost must be more than 0 dollars, like 0.50")
	}
	return nil
}

// settings reads the configuration and lets the flags beat it.
func (a *app) settings(cmd *cobra.Command, f *loopFlags) (*config.Config, error) {
	if err := checkLimits(cmd, f.maxSteps, f.maxCost); err != nil {
		return nil, err
	}
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("max-steps") {
		cfg.Agent.MaxSteps = f.maxSteps
	}
	if cmd.Flags().Changed("max-cost") {
		cfg.Agent.MaxCost = f.maxCost
	}
	if cmd.Flags().Changed("judge") {
		if err := cfg.Agent.SetJudge("--judge", f.judge); err != nil {
			return nil, err
		}
	}
	return cfg, f.browser.apply(cfg)
}

func (f *loopFlags) request(p *printer) engine.Request {
	return engine.Request{Model: f.model, Allow: f.allow, Only: f.only, Yes: f.yes, OnEvent: p.event}
}
