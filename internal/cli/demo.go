package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/trace"
)

// showpieceSteps is ample for a task that takes three.
const showpieceSteps = 10

func (a *app) demoCommand() *cobra.Command {
	var flags loopFlags
	var serve, replayOnly bool
	cmd := &cobra.Command{
		Use: "demo [TASK]", Short: "Try errand on a small built-in site",
		Long: "Try errand on a small built-in site with a shop, an issue list and a newsletter.\n" +
			"A model does a task, errand replays it with other values, and the site's own data is shown. If no model is set up, only the replay runs.",
		Example: "  errand demo\n  errand demo \"put two glass teapots in the basket\"\n  errand demo --serve",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.settings(cmd, &flags)
			if err != nil {
				return err
			}
			site, err := demo.Start()
			if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			defer site.Close()
			p := a.newPrinter()
			if serve {
				fmt.Fprintln(a.Out, site.URL)
				p.say(faint, "Serving the demo site until Ctrl-C.")
				<-cmd.Context().Done()
				return nil
			}

			flags.allow = append(flags.allow, strings.TrimPrefix(site.URL, "http://"))
			show := demoShow{app: a, cfg: cfg, site: site, flags: &flags, out: p}
			if len(args) > 0 {
				return show.ownTask(cmd.Context(), strings.Join(args, " "))
			}
			// A small model may invent addresses, or wander for an hour.
			if len(flags.only) == 0 {
				flags.only = []string{site.URL}
			}
			if !cmd.Flags().Changed("max-steps") {
				cfg.Agent.MaxSteps = showpieceSteps
			}
			return show.showpiece(cmd.Context(), replayOnly)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&serve, "serve", false, "only serve the site, and print its address")
	cmd.Flags().BoolVar(&replayOnly, "replay", false, "only replay a built-in procedure, which needs no model")
	return cmd
}

type demoShow struct {
	*app
	cfg   *config.Config
	site  *demo.Site
	flags *loopFlags
	out   *printer
}

func (d demoShow) showState() { d.out.say(faint, "The site now holds: "+d.site.State().String()) }

func (d demoShow) ownTask(ctx context.Context, text string) error {
	d.out.say(bold, fmt.Sprintf("$ errand run %q --url %s/ --allow 127.0.0.1", text, d.site.URL))
	outcome, err := d.runTask(ctx, d.cfg, agent.Task{Text: text, URL: d.site.URL + "/"}, d.flags)
	if err != nil {
		return err
	}
	d.showState()
	return resultExit(outcome.Result)
}

// showpiece has a model do a task once, and then repeats it without one.
func (d demoShow) showpiece(ctx context.Context, replayOnly bool) error {
	if !replayOnly {
		p, err := d.learn(ctx)
		if err == nil {
			return d.repeat(ctx, p)
		} else if llm.KindOf(err) != llm.NoModel {
			return err
		}
		d.out.warn("no model is configured, so the demo shows only a replay (`errand doctor` says how to get one)")
	}
	d.out.say(bold, "A replay needs no model. It follows this procedure:")
	d.out.say(faint, demo.Procedure)
	p, err := procedure.Parse("demo.yaml", []byte(demo.Procedure))
	if err != nil {
		return err
	}
	return d.repeat(ctx, p)
}

func (d demoShow) learn(ctx context.Context) (*procedure.Procedure, error) {
	const name = "errand-demo"
	task := demo.Showpiece()
	d.out.say(bold, fmt.Sprintf("$ errand run %q --url %s%s --allow 127.0.0.1 --save %s", task.Text, d.site.URL, task.Path, name))
	recording, err := d.recordTask(ctx, d.cfg, name, agent.Task{Text: task.Text, URL: d.site.URL + task.Path}, d.flags)
	if recording == nil || ctx.Err() != nil {
		return nil, err
	}
	d.showState()
	if shortfall := demo.Shortfall(d.site.State()); shortfall != "" || recording.Status != job.Done {
		return nil, modelFailure(recording.Outcome, shortfall)
	}
	if err != nil {
		return nil, err
	}
	p, err := procedure.Store{Home: d.cfg.Home}.Load(name)
	if err == nil {
		d.out.say(faint, "\n"+string(p.Source))
	}
	return p, err
}

// modelFailure says what went wrong with the model's run, by the site's state and by the run's own end, and what to try next.
func modelFailure(outcome *engine.Outcome, shortfall string) error {
	status, what := exitFailed, "the model's run failed: "+cmp.Or(shortfall, "it created the right issue, but did not show that")
	if exit, ok := errors.AsType[*exitError](resultExit(outcome.Result)); ok {
		status = exit.status
	}
	end := "The run ended as " + string(outcome.Status)
	if why := cmp.Or(outcome.Reason, outcome.Answer); why != "" {
		end += ": " + inline(why, 400)
	}
	advice := "A larger model does better: name one with --model or ERRAND_MODEL."
	if outcome.Cause == job.ModelError || outcome.Cause == job.BadSetup {
		advice = "`errand doctor` checks the model and the browser."
	}
	return &exitError{status: status, err: fmt.Errorf("%s.\n%s\n%s `errand trace show %s` has every step", what, end, advice, trace.IDOf(outcome.Trace))}
}

func (d demoShow) repeat(ctx context.Context, p *procedure.Procedure) error {
	wanted := demo.Issue{Number: len(d.site.State().Issues) + 1, Title: "Sell tea cosies", Label: "idea"}
	flags := replayFlags{loopFlags: *d.flags, url: d.site.URL, noModel: true}
	command := "$ errand replay " + p.Name
	for _, v := range p.Variables {
		if value := map[string]string{"Kettle lid rattles": wanted.Title, "bug": wanted.Label}[v.Default]; value != "" {
			flags.vars, command = append(flags.vars, v.Name+"="+value), fmt.Sprintf("%s --var %s=%q", command, v.Name, value)
		}
	}
	d.out.say(bold, command+" --allow 127.0.0.1")
	if err := d.replay(ctx, d.cfg, p, &flags); err != nil {
		return err
	}
	if d.showState(); !slices.Contains(d.site.State().Issues, wanted) {
		return &exitError{status: exitFailed, err: fmt.Errorf("the replay did not create the issue %q with the label %s", wanted.Title, wanted.Label)}
	}
	return nil
}
