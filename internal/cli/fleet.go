package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/watch"
)

func (a *app) fleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fleet", Short: "Queue tasks for the daemon's browsers, and review what they did", Args: cobra.NoArgs,
		Long:    "Queue tasks, and review their results. `errand serve` runs the tasks, but these commands work without it.",
		Example: "  errand fleet add --type script --procedure headline --target https://example.com --key first\n  errand serve &\n  errand fleet list",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.fleetAddCommand(),
		a.fleetImportCommand(),
		a.fleetListCommand(),
		a.fleetShowCommand(),
		a.fleetStatusCommand(),
		a.fleetDecideCommand("cancel", "Cancel tasks that are queued, running or in review", (*fleet.Queue).Cancel),
		a.fleetDecideCommand("retry", "Retry tasks that failed, were cancelled or are in review", (*fleet.Queue).Retry),
		a.fleetDecideCommand("accept", "Approve a dry run or a held write, answer a question, or accept a result", (*fleet.Queue).Accept),
		a.fleetDecideCommand("reject", "Refuse a dry run or a held write, or reject a result", (*fleet.Queue).Reject),
		a.fleetAcknowledgeCommand(),
		a.fleetReportCommand(),
		a.fleetExportCommand(),
		a.fleetSchedulesCommand(),
		a.fleetSiteCommand("halt", "Stop starting tasks on a site", "halted", (*fleet.Queue).Halt),
		a.fleetSiteCommand("resume", "Start tasks on a halted site again", "resumed", (*fleet.Queue).Resume),
		a.fleetSignInCommand(),
		a.fleetRegistryCommand(),
	)
	return cmd
}

// withFleet runs a command on the queue. A refusal is wrong usage, and any other error a failure.
func (a *app) withFleet(do func(ctx context.Context, q *fleet.Queue, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		q, err := fleet.Open(cmd.Context(), cfg, watch.Schemas...)
		if err == nil {
			defer q.Close()
			err = do(cmd.Context(), q, args)
		}
		if errors.Is(err, fleet.ErrNotFound) {
			return fmt.Errorf("%w; see `errand fleet list` for tasks, `errand fleet schedules` for schedules and `errand fleet status` for slots and halted sites", err)
		}
		_, refused := errors.AsType[*fleet.Refusal](err)
		if _, decided := errors.AsType[*exitError](err); err == nil || decided || refused {
			return err
		}
		return &exitError{status: exitFailed, err: err}
	}
}

func (a *app) fleetAddCommand() *cobra.Command {
	spec := fleet.Spec{Origin: "cli", Local: true}
	var vars []string
	var cron string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "add --type TYPE --target URL", Short: "Queue a task, now or on a schedule", Args: cobra.NoArgs,
		Long: `Queue a task, now or on a schedule. It runs when errand serve is running. Each type needs one more flag:

  script    --procedure     replay a procedure, with no model
  act       --instruction   have a model do a task in the browser
  extract   --schema        have a model turn the page into data
  audit     --template      check pages, and list what is wrong with them`,
		Example: `  errand fleet add --type script --procedure new-issue --target https://git.example.com --var title="Lid rattles" --key lid
  errand fleet add --type extract --schema products --target https://example.com/a --target https://example.com/b
  errand fleet add --type audit --template basics --target https://example.com --cron "0 6 * * *" --key morning
  errand fleet add --type act --instruction "Close issue 7" --target https://git.example.com --allow git.example.com --dry-run-required`,
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, _ []string) (err error) {
			if spec.Vars, err = parseVars(vars); err != nil {
				return &exitError{status: exitUsage, err: err}
			}
			if cron != "" {
				schedule, err := q.AddSchedule(ctx, cron, spec)
				if err != nil {
					return err
				}
				return a.printOr(asJSON, schedule, "%s is scheduled, first for %s\n", schedule.Name, localTime(schedule.Next))
			}
			task, created, err := q.Add(ctx, spec)
			if err != nil {
				return err
			} else if !created {
				a.newPrinter().warn(fmt.Sprintf("nothing was added: task %d has the key %q already", task.ID, task.Key))
			} else if served, err := q.HasWorker(ctx); err == nil && !served && !asJSON {
				a.newPrinter().warn("no daemon is working on the queue, so the task waits: start one with `errand serve`")
			}
			return a.printOr(asJSON, task, "%s\n", describeTask(task))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&spec.Type), "type", "", "the task's `TYPE`: extract, audit, script or act")
	flags.StringArrayVar(&spec.Targets, "target", nil, "the `URL` to work on; with several, each gets a task of its own (repeatable)")
	flags.StringVar(&spec.Schema, "schema", "", "for extract or act: the `NAME` of a schema in the registry")
	flags.StringVar(&spec.Template, "template", "", "for audit: the `NAME` of a template in the registry")
	flags.StringVar(&spec.Procedure, "procedure", "", "for script: a `NAME`, NAME@REVISION or file, of which the task keeps a copy")
	flags.StringVar(&spec.Instruction, "instruction", "", "`TEXT` that says what to do (for act) or which records to take (for extract)")
	flags.StringArrayVar(&vars, "var", nil, "give a variable its value, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&spec.Key, "key", "", "name the task `KEY`, and add nothing if that key has been used before")
	flags.IntVar(&spec.Priority, "priority", 0, "the priority `N`, from 1 (most urgent) to 4 (default 2)")
	flags.IntVar(&spec.MaxSeconds, "max-seconds", 0, "stop an attempt after `N` seconds (default 120)")
	flags.BoolVar(&spec.DryRun, "dry-run-required", false, "stop before the first write, and wait for errand fleet accept")
	flags.StringSliceVar(&spec.Allow, "allow", nil, "let this task write to `HOST` (repeatable)")
	flags.StringVar(&spec.Login, "login", "", "run it only in a browser that has the login `NAME`; 'none' allows any browser (default: the login for the target's site)")
	flags.StringVar(&spec.Pool, "pool", "", "run it in the pool `NAME`")
	flags.StringVar(&cron, "cron", "", "add the task again and again on the cron `SCHEDULE`, in UTC; --key names the schedule")
	flags.BoolVar(&asJSON, "json", false, "print the task as JSON")
	return cmd
}
