package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/fleet"
)

type decision func(*fleet.Queue, context.Context, int64, fleet.Answer) (*fleet.Task, error)

func (a *app) fleetDecideCommand(verb, short string, decide decision) *cobra.Command {
	var answer fleet.Answer
	var asJSON bool
	cmd := &cobra.Command{
		Use: verb + " ID|KEY...", Short: short, Args: cobra.MinimumNArgs(1),
		Example: fmt.Sprintf("  errand fleet %s 12\n  errand fleet %[1]s lid 14 15", verb),
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, args []string) error {
			var faults []error
			for _, name := range args {
				task, err := q.Find(ctx, name)
				if err == nil {
					task, err = decide(q, ctx, task.ID, answer)
				}
				if err == nil {
					err = a.printOr(asJSON, task, "%s\n", describeTask(task))
				}
				faults = append(faults, err)
			}
			return errors.Join(faults...)
		}),
	}
	if verb == "accept" || verb == "reject" {
		cmd.Flags().StringVar(&answer.Note, "note", "", "save `TEXT` as a note on the task, or as the answer to its question")
		cmd.Flags().Func("review-id", "act only if the task's pending review still has this `ID`, which fleet show prints", func(id string) error {
			answer.ReviewID = &id
			return nil
		})
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each task as a line of JSON")
	return cmd
}

func (a *app) fleetSiteCommand(verb, short, done string, do func(*fleet.Queue, context.Context, string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " HOST", Short: short, Args: cobra.ExactArgs(1), Example: "  errand fleet " + verb + " shop.example.com",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, args []string) error {
			if err := do(q, ctx, args[0]); err != nil {
				return err
			}
			return a.printOr(false, nil, "%s is %s\n", args[0], done)
		}),
	}
}

func (a *app) fleetAcknowledgeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "acknowledge", Short: "Mark all failures as seen, so that they are not escalated", Args: cobra.NoArgs,
		Example: "  errand fleet acknowledge",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, _ []string) error {
			n, err := q.Acknowledge(ctx, time.Now())
			if err != nil {
				return err
			}
			fmt.Fprintln(a.Out, "acknowledged", counted(int(n), "failure"))
			return nil
		}),
	}
}
