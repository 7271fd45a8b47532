package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/tool"
)

type replayFlags struct {
	loopFlags
	rows    rowFlags
	vars    []string
	url     string
	out     string
	noModel bool
}

func (a *app) replayCommand() *cobra.Command {
	flags := replayFlags{loopFlags: loopFlags{maxSteps: agent.DefaultMaxSteps}}
	cmd := &cobra.Command{
		Use:   "replay NAME|FILE",
		Short: "Repeat a saved procedure, with no model",
		Long: `Repeat a procedure that ` + "`errand run --save NAME`" + ` made, or that you wrote. NAME@2 is its second revision.

If a step can't find its element, errand tries the step's other locators, and then asks a model if one is set up.
If a target is ambiguous or a step doesn't have its expected result, the replay stops and saves a screenshot.

errand remembers which rows of --each, and which items of a loop that writes, are finished. The same command continues where it stopped,
and repeats nothing unless you pass --restart.

Exit status: 0 done, 1 stopped or partial, 2 wrong usage or a broken procedure, 3 a person is needed, 130 interrupted.`,
		Example: `  errand replay new-issue --var title="Crash on save" --allow localhost
  errand replay add-product --each products.csv --profile shop --allow shop.example.com
  errand replay list-orders --out orders.xlsx --profile shop --allow shop.example.com
  errand replay ./check-stock.yaml --url https://staging.example.com --read-only --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one procedure or file, like: errand replay new-issue --var title=Hello; `errand procedure list` shows the saved ones")
			}
			cfg, err := a.settings(cmd, &flags.loopFlags)
			if err != nil {
				return err
			}
			p, err := procedure.Store{Home: cfg.Home}.Load(args[0])
			if err != nil {
				return err
			}
			return a.replay(cmd.Context(), cfg, p, &flags)
		},
	}
	flags.policyFlags.register(cmd)
	flags.browser.register(cmd.Flags())
	flags.rows.register(cmd)
	cmd.Flags().StringArrayVar(&flags.vars, "var", nil, "give a variable its value, as `NAME=VALUE` (repeatable)")
	cmd.Flags().StringVar(&flags.url, "url", "", "start at `URL` instead of the recorded site")
	cmd.Flags().StringVar(&flags.out, "out", "", "write the collected rows, or the values that were read, to `FILE`: .csv, .xlsx, .json or .jsonl")
	cmd.Flags().StringVarP(&flags.model, "model", "m", "", "repair steps with `MODEL`")
	cmd.Flags().BoolVar(&flags.noModel, "no-model", false, "never ask a model for a repair")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the result as JSON; with --each, a line for each row")
	return cmd
}

func parseVars(pairs []string) (map[string]string, error) {
	given := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if _, twice := given[name]; twice {
			return nil, fmt.Errorf("--var %s is given twice", name)
		} else if !found || name == "" {
			return nil, errors.New("--var takes NAME=VALUE, like --var title=Hello") // what was given may be a password
		}
		given[name] = value
	}
	return given, nil
}

func (a *app) replay(ctx context.Context, cfg *config.Config, p *procedure.Procedure, flags *replayFlags) error {
	given, err := parseVars(flags.vars)
	if err != nil {
		return err
	}
	if flags.url != "" {
		if err := p.StartAt(flags.url, given); err != nil {
			return fmt.Errorf("--url: %w", err)
		}
	}
	rows, err := flags.rows.read(p, given, a.newPrinter())
	if err != nil {
		return err
	}
	if err := flags.rows.checkResuming(cfg); err != nil {
		return err
	}
	values, err := p.Bind(given, cfg.Getenv, rows.Columns...)
	if err != nil {
		return err
	}
	out := a.newPrinter()
	request := flags.request(out)
	request.Approver, request.Output.File = a.newApprover(out), flags.out
	if rows.File != "" {
		request.OnEvent = func(e event.Event) { // of many rows, only what went wrong
			if e.Kind != event.Result || e.Output.IsError() {
				out.event(e)
			}
		}
	}
	replayer, err := engine.NewReplayer(cfg, p, request)
	if err != nil {
		return err
	}
	defer replayer.Close()
	replayer.NoModel = flags.noModel
	if rows.File != "" {
		return a.replayEach(ctx, rowJob{cfg, p, replayer, values, rows, flags, out})
	}
	replayer.Resumption = procedure.Resumption{Resume: flags.rows.resume(), Redo: flags.rows.redo, MarkDone: flags.rows.markDone}
	replayed, err := replayer.Replay(ctx, values)
	if err != nil {
		return err
	}
	if flags.json {
		err = a.printJSON(replayed)
	} else {
		a.printAnswer(&replayed.Result.Result)
		a.printOutput(replayed.Output)
	}
	out.aftermath(replayed)
	out.offerToGoOn(replayed, flags.rows)
	out.replayClosing(replayed)
	return cmp.Or(err, resultExit(&replayed.Result.Result))
}

// procedureStep is the line for the result of a procedure's step.
func (p *printer) procedureStep(e event.Event) string {
	mark, said := p.paint(green, "✓"), e.Output.Text
	if e.Output.IsError() {
		mark = p.paint(red, "✗")
	} else if e.Output.Outcome == tool.Unchanged {
		mark = p.paint(yellow, "–")
	}
	if said != "" {
		said = " → " + inline(said, 120)
	}
	if e.Millis >= 1000 {
		said += " (" + elapsed(e.Millis) + ")"
	}
	return fmt.Sprintf("%s %d %s%s", mark, e.Step, inline(e.Output.Summary, 120), p.paint(faint, said))
}

// aftermath tells what a replay sent, and what it left behind for a person to look at.
func (p *printer) aftermath(replayed *engine.Replayed) {
	result := replayed.WithReceipt()
	for _, warning := range result.Warnings {
		p.warn(warning)
	}
	p.receipt(result.Receipt)
	if replayed.Unsent != nil && replayed.Stop != nil {
		p.say(bold, "Not sent: "+replayed.Unsent.String())
	}
	if stop := replayed.Stop; stop != nil && stop.Screenshot != "" {
		p.say(faint, "screenshot: "+stop.Screenshot)
	}
	if replayed.Stop != nil && (replayed.WroteOutsideLoops || replayed.Wrote && replayed.Items.Done+len(replayed.Unsure) == 0) {
		p.warn("a write was sent before the stop, or may have been: look at the site before replaying this again")
	}
	for _, unsure := range replayed.Unsure {
		p.warn(fmt.Sprintf("item %d is unsure: %s: %s", unsure.Number, inline(unsure.Item, 200), inline(unsure.Reason, 400)))
	}
	if saved := replayed.Saved; saved != nil {
		p.say(bold, fmt.Sprintf("saved the repair as revision %d: %s", saved.Revision, saved.Path))
		p.say(faint, strings.TrimSpace(saved.Diff))
	}
}

// offerToGoOn says how a replay with loops is taken further.
func (p *printer) offerToGoOn(replayed *engine.Replayed, flags rowFlags) {
	var numbers []string
	for _, unsure := range replayed.Unsure {
		numbers = append(numbers, strconv.Itoa(unsure.Number))
	}
	if replayed.Stop != nil && replayed.Items.Done+replayed.Items.Earlier+len(numbers) > 0 {
		p.say(bold, flags.sameCommand()+" goes on from here, and repeats no item")
	} else if replayed.Items.Earlier > 0 && replayed.Items.Done+len(numbers) == 0 {
		p.say(faint, "--restart does all items again")
	}
	if len(numbers) > 0 {
		p.say(bold, fmt.Sprintf("look at the site, then run %s with --redo %s for what is missing or --mark-done %[2]s for what is there",
			flags.sameCommand(), strings.Join(numbers, ",")))
	}
}

func (p *printer) replayClosing(replayed *engine.Replayed) {
	usage := "no model"
	if replayed.Usage.Prompt() > 0 {
		usage = describeUsage(replayed.Usage)
	}
	p.statusLine(&replayed.Result.Result, usage)
}
