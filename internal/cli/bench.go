package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/bench"
	"github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
)

func (a *app) benchCommand() *cobra.Command {
	plan := bench.Plan{}
	var chosen []string
	var earlier, judge string
	var list, asJSON bool
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare models on test tasks, by success, cost and speed",
		Long: `Compare models on test tasks, by success, false successes, cost and latency. Each task's site checks the outcome.
If a bench is interrupted or reaches its cost limit, run the same command again to continue it.

Exit status: 0 finished, whatever the scores; 1 a model was stopped; 2 wrong usage or configuration; 130 interrupted.`,
		Example: `  errand bench --model openai/gpt-6-luna --model anthropic/claude-haiku-5-5 --runs 5
  errand bench --fixture builtin --fixture ./fixtures --out december --compare november
  errand bench --list
  errand bench --judge anthropic/claude-haiku-5-5`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("judge") {
				return a.benchJudge(cmd, judge, plan, asJSON)
			}
			if plan.Fixtures, err = chooseFixtures(chosen); err != nil {
				return err
			}
			if list {
				return a.listFixtures(plan.Fixtures, asJSON)
			}
			if err := checkBenchPlan(plan); err != nil {
				return err
			}
			if earlier != "" {
				if plan.Earlier, err = bench.Read(earlier); err != nil {
					return fmt.Errorf("--compare: %w", err)
				}
			}
			return a.runBench(cmd, plan, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&plan.Models, "model", "m", nil, "try `MODEL`: provider/model, or a route for each of its models (repeatable)")
	flags.StringArrayVar(&chosen, "fixture", nil, "use `FIXTURE`: a built-in one, a file, a folder, or builtin for all 15 (repeatable; default builtin)")
	flags.IntVar(&plan.Runs, "runs", 20, "run each fixture `N` times with each model")
	flags.Float64Var(&plan.Cap, "max-cost", 5, "never spend more than `DOLLARS` at one provider")
	flags.IntVar(&plan.MaxSteps, "max-steps", 15, "fail a run after `N` model replies")
	flags.DurationVar(&plan.Timeout, "timeout", 5*time.Minute, "fail a run after `TIME`")
	flags.StringVar(&plan.Dir, "out", "", "keep result.json and report.html in `DIR` (default: a folder under ERRAND_HOME)")
	flags.StringVar(&earlier, "compare", "", "show what has changed since `RESULT`: an earlier result.json, or its folder")
	flags.BoolVar(&plan.Restart, "restart", false, "begin a new bench, even if one like it is unfinished")
	flags.StringVar(&plan.Profile, "profile", "", "use the logins of the profile `NAME` for fixtures that read real sites")
	flags.StringVar(&judge, "judge", "", "test how well `MODEL` tells right runs from wrong ones, instead of running fixtures")
	flags.BoolVar(&list, "list", false, "only list the fixtures")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	flags.Bool("headless", true, "")
	_ = flags.MarkHidden("headless") // it always is, but the flag is a habit
	return cmd
}

func checkBenchPlan(plan bench.Plan) error {
	switch {
	case plan.Runs < 1 || plan.Runs > 1000:
		return errors.New("--runs must be from 1 to 1000")
	case !(plan.Cap > 0) || math.IsInf(plan.Cap, 0):
		return errors.New("--max-cost must be more than 0 dollars, like 0.50")
	case plan.MaxSteps < 1:
		return errors.New("--max-steps must be 1 or more")
	case plan.Timeout < time.Second:
		return errors.New("--timeout must be a second or more, like 5m")
	}
	return config.CheckProfile(plan.Profile)
}

func chooseFixtures(names []string) (chosen []*fixture.Fixture, err error) {
	builtin, err := fixture.Builtin()
	if err != nil || len(names) == 0 {
		return builtin, err
	}
	for _, name := range names {
		found := slices.DeleteFunc(slices.Clone(builtin), func(f *fixture.Fixture) bool { return name != f.Name && name != "builtin" })
		if len(found) == 0 {
			if found, err = fixture.Load(name); err != nil {
				return nil, fmt.Errorf("--fixture: %w; errand bench --list names the built-in ones", err)
			}
		}
		for _, f := range found {
			if at := slices.IndexFunc(chosen, func(other *fixture.Fixture) bool { return other.Name == f.Name }); at < 0 {
				chosen = append(chosen, f)
			} else if chosen[at].Hash() != f.Hash() {
				return nil, fmt.Errorf("two fixtures are named %s; rename one's file", f.Name)
			}
		}
	}
	slices.SortFunc(chosen, func(a, b *fixture.Fixture) int { return strings.Compare(a.Name, b.Name) })
	return chosen, nil
}

func (a *app) listFixtures(fixtures []*fixture.Fixture, asJSON bool) error {
	type entry struct {
		bench.Pin
		Task string `json:"task"`
	}
	var entries []entry
	for _, f := range fixtures {
		entries = append(entries, entry{bench.Pin{Name: f.Name, Kind: f.Kind, Hash: f.Hash()}, f.Task})
	}
	return listing[entry]{
		none:    "There are no fixtures.",
		columns: []string{"NAME", "KIND", "HASH", "TASK"},
		row:     func(e entry) []any { return []any{e.Name, e.Kind, e.Hash, inline(e.Task, 80)} },
	}.print(a, entries, asJSON)
}

func (a *app) runBench(cmd *cobra.Command, plan bench.Plan, asJSON bool) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	plan.Errand = version()
	b, err := bench.Open(cmd.Context(), cfg, plan)
	if err != nil {
		return err
	}
	defer b.Close()
	p := a.newPrinter()
	showBenchProgress(p, b)
	err = b.Run(cmd.Context())
	if cmd.Context().Err() != nil {
		p.say(faint, fmt.Sprintf("%d of %d runs are saved in %s; the same command goes on from there", len(b.Result.Runs), b.Result.Planned(), b.Dir))
	}
	if err != nil {
		return err
	}
	p.say(faint, "wrote "+filepath.Join(b.Dir, bench.ResultFile)+" and "+bench.ReportFile+"\n")
	if asJSON {
		err = a.printJSON(b.Result)
	} else if len(b.Result.Runs) > 0 {
		_, err = fmt.Fprint(a.Out, printable(b.Result.Table()))
	}
	if err == nil && !b.Result.Complete {
		return &exitError{status: exitFailed, err: fmt.Errorf("%d of %d runs are done; run the same command again to continue", len(b.Result.Runs), b.Result.Planned())}
	}
	return err
}

func showBenchProgress(p *printer, b *bench.Bench) {
	r, started, before := b.Result, time.Now(), len(b.Result.Runs)
	opening := fmt.Sprintf("%s, %s, %s of each", counted(len(r.Models), "model"), counted(len(r.Fixtures), "fixture"), counted(r.RunsEach, "run"))
	if before > 0 {
		opening += fmt.Sprintf("; going on after %d of %d", before, r.Planned())
	}
	p.say(faint, opening)
	b.OnEvent = func(e event.Event) {
		if e.Kind == event.Notice {
			p.warn(e.Text)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.passing(e.Text)
	}
	b.OnRun = func(run bench.Run) {
		colour, word := green, cmp.Or(run.Fault, "right")
		if run.FalseSuccess() {
			colour, word = red, "FALSE SUCCESS: "+word
		} else if !run.Success {
			colour, word = yellow, "wrong: "+word
		}
		line := fmt.Sprintf("[%d/%d] %s %s: %s · %s", len(r.Runs), r.Planned(), run.Model, run.Fixture, inline(word, 120), elapsed(run.Millis))
		if left := r.Planned() - len(r.Runs); left > 0 {
			line += " · about " + elapsed(time.Since(started).Milliseconds()/int64(len(r.Runs)-before)*int64(left)) + " left"
		}
		p.say(colour, line)
	}
}
