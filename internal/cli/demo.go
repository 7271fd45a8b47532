package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var flags loopFlags
	var serve bool
	cmd := &cobra.Command{
		Use: "demo [TASK]", Short: "Run an errand on a small built-in site",
		Long:    "Run an errand on a small built-in site with a shop, an issue list and a newsletter, and then show what the site itself holds.",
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

			task := demo.Showpiece()
			if len(args) > 0 {
				task = demo.Task{Text: strings.Join(args, " "), Path: "/"}
			}
			flags.allow = append(flags.allow, strings.TrimPrefix(site.URL, "http://"))
			p.say(bold, fmt.Sprintf("$ errand run %q --url %s%s --allow 127.0.0.1", task.Text, site.URL, task.Path))
			outcome, err := a.runTask(cmd.Context(), cfg, agent.Task{Text: task.Text, URL: site.URL + task.Path}, &flags)
			if err != nil {
				return err
			}
			p.say(faint, "The site now holds: "+site.State().String())
			if outcome.Status == agent.Done && task.Check != nil && !task.Check(site.State(), outcome.Answer) {
				return &exitError{status: exitFailed, err: errors.New("that is not what the task asked for")}
			}
			return resultExit(outcome.Result)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&serve, "serve", false, "only serve the site, and print its address")
	return cmd
}
