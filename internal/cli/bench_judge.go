package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/bench"
	"github.com/errand/errand/internal/bench/trial"
	"github.com/errand/errand/internal/config"
)

// benchJudge is errand bench --judge.
func (a *app) benchJudge(cmd *cobra.Command, model string, plan bench.Plan, asJSON bool) error {
	for _, name := range []string{"model", "fixture", "runs", "max-steps", "timeout", "out", "compare", "restart", "profile", "list"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--judge plays its own runs, once each, so it does not go with --%s; it takes --max-cost and --json", name)
		}
	}
	if slices.Contains([]string{"", config.JudgeAll, config.JudgeResult, config.JudgeOff}, strings.TrimSpace(model)) {
		return errors.New("here --judge names the model to score, as provider/model; ERRAND_JUDGE sets the judge's mode for an ordinary bench")
	}
	if err := checkBenchPlan(plan); err != nil {
		return err
	}
	cfg, err := a.config()
	if err != nil {
		return err
	}
	p := a.newPrinter()
	score, err := bench.ScoreJudge(cmd.Context(), cfg, model, plan.Cap, func(run *trial.Run, number, total int) {
		colour := green
		if run.Mistake() != "" {
			colour = red
		}
		p.say(colour, fmt.Sprintf("[%d/%d] %s: %s", number, total, run.Name, cmp.Or(run.Mistake(), "judged rightly")))
	})
	if score.Model == "" || cmd.Context().Err() != nil {
		return err
	}
	if asJSON {
		err = cmp.Or(err, a.printJSON(score))
	} else if len(score.Runs) > 0 {
		fmt.Fprint(a.Out, printable(score.Table()))
	}
	return modelExit(err)
}
