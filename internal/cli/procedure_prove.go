package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
)

func (a *app) procedureProveCommand() *cobra.Command {
	flags := loopFlags{maxSteps: agent.DefaultMaxSteps}
	var vars []string
	cmd := &cobra.Command{
		Use: "prove NAME|FILE", Short: "Test a procedure with a dry run",
		Long: `Replay a procedure with no model up to its first write, and compare that write with the recorded one. The write is not sent, but steps marked sign_in do run, and what they send is listed.

Exit status: 0 proved, 1 not proved, 2 wrong usage or a broken procedure, 3 a person is needed, 130 interrupted.`,
		Example: `  errand procedure prove new-issue --var title="Crash on save" --allow localhost`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one procedure or file; `errand procedure list` shows the saved ones")
			}
			given, err := parseVars(vars)
			if err != nil {
				return err
			}
			cfg, err := a.settings(cmd, &flags)
			if err != nil {
				return err
			}
			return a.prove(cmd.Context(), cfg, args[0], given, &flags)
		},
	}
	flags.policyFlags.register(cmd)
	flags.browser.register(cmd.Flags())
	cmd.Flags().StringArrayVar(&vars, "var", nil, "give a variable its value, as `NAME=VALUE` (repeatable)")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the result as JSON")
	return cmd
}

func (a *app) prove(ctx context.Context, cfg *config.Config, reference string, given map[string]string, flags *loopFlags) error {
	p, err := procedure.Store{Home: cfg.Home}.Load(reference)
	if err != nil {
		return err
	}
	values, err := p.Bind(given, cfg.Getenv)
	if err != nil {
		return err
	}
	out := a.newPrinter()
	request := flags.request(out)
	request.Approver = a.newApprover(out)
	request.OnEvent = func(e event.Event) { // the step that stops is told below, since that may be just as it should
		if e.Kind != event.Result || !e.Output.IsError() {
			out.event(e)
		}
	}
	proof, err := engine.Prove(ctx, cfg, p, values, request)
	if err != nil {
		return err
	}
	if flags.json {
		err = a.printJSON(proof)
	}
	out.proof(proof)
	if proof.Proved {
		return err
	}
	return cmp.Or(err, resultExit(&proof.Result.Result))
}

func (p *printer) proof(proof *engine.Proof) {
	p.receipt(proof.Receipt)
	switch stop := proof.Stop; {
	case !proof.Proved && stop != nil && stop.Screenshot != "":
		p.say(red, "not proved; screenshot: "+stop.Screenshot)
	case !proof.Proved:
		p.say(red, "not proved")
	case stop == nil:
		p.say(green, "proved: all steps ran, and none had a write to hold back")
	default:
		p.say(green, fmt.Sprintf("proved up to step %d (%s), which would send:", stop.Step, stop.Action))
		p.say(faint, describeUnsent(proof.Unsent))
	}
}

func describeUnsent(unsent *guard.Shown) string {
	return unsent.String() + "\nIt was not sent, so the steps after it were not tried."
}
