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
		Long:    "Queue tasks, and review what became of them. `errand serve` works through them; these commands need no daemon.",
		Example: "  errand fleet add --type script --procedure headline --target https://example.com --key first\n  errand serve &\n  errand fleet list",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.fleetAddCommand(),
		a.fleetImportCommand(),
		a.fleetListCommand(),
		a.fleetShowCommand(),
		a.fleetStatusCommand(),
		a.fleetDecideCommand("cancel", "End tasks that are queued, running or in review", (*fleet.Queue).Cancel),
		a.fleetDecideCommand("retry", "Queue tasks again that failed, were cancelled or are in review", (*fleet.Queue).Retry),
		a.fleetDecideCommand("accept", "Approve a dry run or a held write, answer a question, or accept a result", (*fleet.Queue).Accept),
		a.fleetDecideCommand("reject", "Refuse a dry run or a held write, or reject a result", (*fleet.Queue).Reject),
		a.fleetAcknowledgeCommand(),
		a.fleetReportCommand(),
		a.fleetExportCommand(),
		a.fleetSchedulesCommand(),
		a.fleetSiteCommand("halt", "Begin no more tasks on a site", "halted", (*fleet.Queue).Halt),
		a.fleetSiteCommand("resume", "Let the tasks of a halted site go on", "resumed", (*fleet.Queue).Resume),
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
			return fmt.Errorf("%w; `errand fleet list`, `status` and `schedules` show what there is", err)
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
			}
			return a.printOr(asJSON, task, "%s\n", describeTask(task))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&spec.Type), "type", "", "extract, audit, script or act")
	flags.StringArrayVar(&spec.Targets, "target", nil, "the `URL` to work on; with several, each gets a task of its own (repeatable)")
	flags.StringVar(&spec.Schema, "schema", "", "for extract or act: the `NAME` of a schema in the registry")
	flags.StringVar(&spec.Template, "template", "", "for audit: the `NAME` of a template in the registry")
	flags.StringVar(&spec.Procedure, "procedure", "", "for script: a `NAME`, NAME@REVISION or file, which is pinned as it is now")
	flags.StringVar(&spec.Instruction, "instruction", "", "for act: what to do; for extract: which records to take")
	flags.StringArrayVar(&vars, "var", nil, "give a variable its value, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&spec.Key, "key", "", "add nothing if a task has this key already")
	flags.IntVar(&spec.Priority, "priority", 0, "from 1, the most urgent, to 4 (default 2)")
	flags.IntVar(&spec.MaxSeconds, "max-seconds", 0, "how long an attempt may take (default 120)")
	flags.BoolVar(&spec.DryRun, "dry-run-required", false, "stop before the first write, and wait for that to be accepted")
	flags.StringSliceVar(&spec.Allow, "allow", nil, "let this task write to `HOST` (repeatable)")
	flags.StringVar(&spec.Login, "login", "", "the canary whose login a slot must hold, or none (default: that of the target's site)")
	flags.StringVar(&spec.Pool, "pool", "", "run it in this pool of slots")
	flags.StringVar(&cron, "cron", "", "add it on this `schedule`, in UTC, under the name --key")
	flags.BoolVar(&asJSON, "json", false, "print the task as JSON")
	return cmd
}
