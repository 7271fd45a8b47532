package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/importer"
	reports "github.com/errand/errand/internal/fleet/report"
)

func (a *app) fleetImportCommand() *cobra.Command {
	var options importer.Options
	var ignore []string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Queue the tasks of a CSV or JSON Lines file, or of - for standard input", Args: cobra.ExactArgs(1),
		Long: `Queue the tasks of a CSV or JSON Lines file. A malformed one is refused with its line, and the others are queued.
The same file again adds only what is new in it, so mend the refused rows and import it once more.

Exit status: 0 every task is in the queue; 1 some were refused; 2 the file can't be read.`,
		Example: "  errand fleet import backlog.csv --check\n  errand fleet import backlog.jsonl --batch june",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, args []string) error {
			input := a.In
			if options.Name = filepath.Base(args[0]); args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return &exitError{status: exitUsage, err: err}
				}
				defer file.Close()
				input = file
			}
			entries, err := importer.Read(input, ignore)
			if err != nil {
				return &exitError{status: exitUsage, err: fmt.Errorf("%s: %w", args[0], err)}
			}
			if err := importer.Queue(ctx, q, entries, options); err != nil {
				return fmt.Errorf("%w; the same command goes on from there", err)
			}
			return a.printImport(args[0], entries, options.Check, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&options.Check, "check", false, "only say what would be refused")
	cmd.Flags().StringVar(&options.Batch, "batch", "", "queue the rows that have no key anew, once for each `NAME`")
	cmd.Flags().StringArrayVar(&ignore, "ignore-column", nil, "pass over the column `NAME` (repeatable)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each row as it was read, and what became of it")
	return cmd
}

func (a *app) printImport(file string, entries []importer.Entry, checked, asJSON bool) (err error) {
	const mostNamed = 50
	var refused, known int
	for _, e := range entries {
		if e.Known {
			known++
		} else if e.Refused != "" {
			if refused++; refused <= mostNamed {
				fmt.Fprintln(a.Err, printable(fmt.Sprintf("%s:%d: %s", file, e.Line, e.Refused)))
			}
		}
	}
	if refused > mostNamed {
		fmt.Fprintf(a.Err, "and %d more, which --json lists\n", refused-mostNamed)
	}
	switch {
	case asJSON:
		err = a.printJSON(entries)
	case checked:
		fmt.Fprintf(a.Out, "%d good, %d refused; nothing was queued\n", len(entries)-refused, refused)
	default:
		fmt.Fprintf(a.Out, "%d queued, %d known already, %d refused\n", len(entries)-known-refused, known, refused)
	}
	if err == nil && refused > 0 {
		return &exitError{status: exitFailed}
	}
	return err
}

// periodFlags are the ends of a reports.Period.
type periodFlags struct{ since, until string }

func (p *periodFlags) register(flags *pflag.FlagSet, since string) {
	flags.StringVar(&p.since, "since", since, "begin at `TIME`: so long ago, like 24h or 7d, or a date like 2026-12-01")
	flags.StringVar(&p.until, "until", "", "end at `TIME`, or with that date (default now)")
}

func (p *periodFlags) query(q *fleet.Queue) (reports.Query, error) {
	return reports.Period(p.since, p.until, time.Now(), q.Config.Reports.Location)
}

func (a *app) fleetReportCommand() *cobra.Command {
	var period periodFlags
	var pools []string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "report", Short: "Hold a period, by default the last day, against the targets (exit status 1 if one is missed)", Args: cobra.NoArgs,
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
	cmd.Flags().StringSliceVar(&pools, "pool", nil, "count only the pool `NAME`; several stand side by side (repeatable)")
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

func (a *app) fleetAcknowledgeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "acknowledge", Short: "Mark every failure as seen, so that it is not escalated; accept does so for one", Args: cobra.NoArgs,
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
