package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/trace"
)

func (a *app) runCommand() *cobra.Command {
	var flags loopFlags
	var task agent.Task
	var save string
	var asked jobFlags
	cmd := &cobra.Command{
		Use:   "run TASK",
		Short: "Do a task, and show the evidence",
		Long: `Do a task with a browser and errand's other tools, and show the evidence. TASK may be - for standard input.

Exit status: 0 done, 1 partial or failed, 2 wrong usage or configuration, 3 a person is needed, 130 interrupted.`,
		Example: `  errand run "what does the blue kettle cost?" --url https://shop.example.com
  errand run "open an issue titled Crash on save" --url http://localhost:3000/me/app --allow localhost
  errand run "collect all open issues: number, title, author" --url http://localhost:3000/me/app/issues --out issues.xlsx
  errand run --resume last "the blue one"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			resumes := cmd.Flags().Changed("resume")
			if len(args) == 0 && !resumes {
				return errors.New(`say what to do, like: errand run "find the opening hours" --url https://example.com`)
			}
			cfg, err := a.settings(cmd, &flags)
			if err != nil {
				return err
			}
			if task.Text = strings.Join(args, " "); task.Text == "-" {
				text, err := io.ReadAll(io.LimitReader(a.In, maxLineBytes))
				if err != nil {
					return err
				}
				task.Text = strings.TrimPrefix(string(text), "\uFEFF")
			}
			if flags.output, err = asked.output(); err != nil {
				return err
			}
			if resumes {
				return a.resumeTask(cmd.Context(), cfg, asked.resume, task.Text, &flags)
			}
			if cmd.Flags().Changed("save") {
				_, err := a.recordTask(cmd.Context(), cfg, save, task, &flags)
				if err == nil {
					a.newPrinter().offerProof(save)
				}
				return err
			}
			outcome, err := a.runTask(cmd.Context(), cfg, task, &flags)
			if err != nil {
				return err
			}
			return resultExit(outcome.Result)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&task.URL, "url", "", "start the browser at `URL`")
	cmd.Flags().StringVar(&save, "save", "", "if the run succeeds, save it as the procedure `NAME` for errand replay")
	asked.register(cmd)
	return cmd
}

// runTask shows a run from its first action to its closing line.
func (a *app) runTask(ctx context.Context, cfg *config.Config, task agent.Task, flags *loopFlags) (*engine.Outcome, error) {
	var savable bool
	outcome, err := a.showTask(flags, func(options engine.Request) (outcome *engine.Outcome, shown any, err error) {
		outcome, savable, err = engine.RunAndKeepDraft(ctx, cfg, task, options)
		return outcome, outcome, err
	})
	if savable {
		a.newPrinter().say(faint, "to keep this as a procedure, which needs no model: errand procedure save NAME --run "+outcome.ID)
	}
	return outcome, err
}

// showTask is runTask for any way to run one. shown is what --json prints.
func (a *app) showTask(flags *loopFlags, run func(engine.Request) (outcome *engine.Outcome, shown any, err error)) (*engine.Outcome, error) {
	p := a.newPrinter()
	options := flags.request(p)
	options.Approver, options.Output = a.newApprover(p), flags.output
	attend(&options, options.Approver)
	outcome, shown, err := run(options)
	if err != nil {
		return nil, err
	}
	if flags.json {
		err = a.printJSON(shown)
	} else {
		a.printAnswer(outcome.Result)
		a.printOutput(outcome.Output)
	}
	if outcome.Unsent != nil && !flags.json {
		fmt.Fprintf(a.Out, "\nThe dry run stopped before sending:\n%s\n", printable(outcome.Unsent.String()))
	}
	for _, warning := range outcome.Warnings {
		p.warn(warning)
	}
	p.offerResume(outcome)
	p.closingLine(outcome.Result, trace.IDOf(outcome.Trace))
	return outcome, err
}

func (a *app) printAnswer(result *job.Result) {
	p := painter(takesEscapes(a.Out))
	answer := printable(result.Answer)
	if p {
		var styled markdown
		answer = styled.feed(answer) + styled.flush()
	}
	if answer != "" {
		if isTerminal(a.Out) {
			fmt.Fprintln(a.Out)
		}
		fmt.Fprintln(a.Out, answer)
	}
	if len(result.Evidence) > 0 {
		fmt.Fprintln(a.Out, "\n"+p.paint(bold, "Evidence"))
	}
	for i, evidence := range result.Evidence {
		line := `  "` + inline(evidence.Quote, 400) + `"`
		if evidence.Context != "" {
			line += p.paint(faint, ` in "`+inline(evidence.Context, 400)+`"`)
		}
		fmt.Fprintln(a.Out, line)
		if next := result.Evidence[i+1:]; evidence.URL != "" && (len(next) == 0 || next[0].URL != evidence.URL) {
			fmt.Fprintln(a.Out, "    "+p.paint(cyan, inline(evidence.URL, 2000)))
		}
	}
	if answer != "" && isTerminal(a.Out) {
		fmt.Fprintln(a.Out)
	}
}

// recordTask is runTask for --save.
func (a *app) recordTask(ctx context.Context, cfg *config.Config, name string, task agent.Task, flags *loopFlags) (*engine.Recording, error) {
	var recording *engine.Recording
	_, err := a.showTask(flags, func(options engine.Request) (_ *engine.Outcome, shown any, err error) {
		if recording, err = engine.Record(ctx, cfg, name, task, options); err != nil {
			return nil, nil, err
		}
		return recording.Outcome, recording, nil
	})
	if err != nil {
		return nil, err
	}
	p := a.newPrinter()
	if saved := recording.Procedure; saved != nil {
		p.saved(saved, recording.Notes)
		return recording, nil
	}
	if recording.Status == job.Done {
		return recording, &exitError{status: exitFailed, err: errors.New("the task is done, but no procedure was saved: " + recording.Unsaved)}
	}
	p.warn("no procedure was saved: " + recording.Unsaved)
	return recording, resultExit(recording.Result)
}
