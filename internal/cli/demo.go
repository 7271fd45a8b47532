package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/procedure"
)

func (a *app) demoCommand() *cobra.Command {
	var flags loopFlags
	var serve, replayOnly bool
	cmd := &cobra.Command{
		Use: "demo [TASK]", Short: "Run an errand on a small built-in site",
		Long: "Run an errand on a small built-in site with a shop, an issue list and a newsletter, replay it with other values and no model, " +
			"and show what the site itself holds. With no model, only the replay is shown.",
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

var errWrongState = &exitError{status: exitFailed, err: errors.New("that is not what the task asked for")}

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
		d.out.warn("no model is configured (`errand doctor` says how to get one)")
	}
	d.out.say(bold, "With no model, the demo shows only a replay, of this procedure:")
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
	if recording != nil {
		d.showState()
	}
	if err != nil {
		return nil, err
	} else if !task.Check(d.site.State(), recording.Answer) {
		return nil, errWrongState
	}
	p, err := procedure.Store{Home: d.cfg.Home}.Load(name)
	if err == nil {
		d.out.say(faint, "\n"+string(p.Source))
	}
	return p, err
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
		return errWrongState
	}
	return nil
}
