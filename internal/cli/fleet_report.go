package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/fleet"
	reports "github.com/errand/errand/internal/fleet/report"
)

// periodFlags are the ends of a reports.Period.
type periodFlags struct{ since, until string }

func (p *periodFlags) register(flags *pflag.FlagSet, since string) {
	flags.StringVar(&p.since, "since", since, "begin at `TIME`, which is an age like 24h or 7d, or a date like 2026-12-01")
	flags.StringVar(&p.until, "until", "", "end at `TIME`; a date includes that whole day (default now)")
}

func (p *periodFlags) query(q *fleet.Queue) (reports.Query, error) {
	return reports.Period(p.since, p.until, time.Now(), q.Config.Reports.Location)
}

func (a *app) fleetReportCommand() *cobra.Command {
	var period periodFlags
	var pools []string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "report", Short: "Compare the last day, or another period, with your targets (exit status 1 if one is missed)", Args: cobra.NoArgs,
		Example: "  errand fleet report --since 7d\n  errand fleet report --since 2026-12-01 --until 2026-12-14 --pool default --pool hosted",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, _ []string) error {
			query, err := period.query(q)
			if err != nil {
				return err
			}
			query.Pools = pools
			r, err := reports.Of(ctx, q, query)
			if err != nil {
				return err
			} else if asJSON {
				err = a.printJSON(r)
			} else {
				_, err = fmt.Fprint(a.Out, r.Table())
			}
			if err == nil && !r.Met {
				return &exitError{status: exitFailed}
			}
			return err
		}),
	}
	period.register(cmd.Flags(), "")
	cmd.Flags().StringSliceVar(&pools, "pool", nil, "report on the pool `NAME`; repeat it to compare pools")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) fleetExportCommand() *cobra.Command {
	var period periodFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use: "export DIR", Short: "Write reviewed tasks as fixtures for errand bench", Args: cobra.ExactArgs(1),
		Example: "  errand fleet export fixtures --since 7d\n  errand bench --fixture fixtures",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, args []string) error {
			query, err := period.query(q)
			if err != nil {
				return err
			}
			if err := os.MkdirAll(args[0], 0o700); err != nil {
				return err
			}
			exported, err := reports.Export(ctx, q, query, args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(exported)
			case len(exported) == 0:
				fmt.Fprintln(a.Err, "no result of this period has been accepted or rejected")
			}
			for _, e := range exported {
				if e.File != "" {
					fmt.Fprintln(a.Out, e.File)
				} else {
					fmt.Fprintf(a.Err, "task %d is left out: %s\n", e.Task, printable(e.Skipped))
				}
			}
			return nil
		}),
	}
	period.register(cmd.Flags(), "30d")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
