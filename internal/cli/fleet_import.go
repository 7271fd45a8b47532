package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/importer"
	"github.com/errand/errand/internal/sheet"
)

func (a *app) fleetImportCommand() *cobra.Command {
	var options importer.Options
	var rows sheet.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Queue the tasks of a CSV, .xlsx or JSON Lines file, or of - for standard input", Args: cobra.ExactArgs(1),
		Long: `Queue the tasks of a CSV, .xlsx or JSON Lines file. A malformed one is refused with its line, and the others are queued.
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
			entries, err := importer.Read(input, rows, func(warning string) { a.newPrinter().warn(args[0] + ": " + warning) })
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
	cmd.Flags().StringVar(&options.Batch, "batch", "", "queue rows without a key again, as the new batch `NAME`")
	registerRowFlags(cmd, &rows, "")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each row as it was read, and what became of it")
	return cmd
}

func (a *app) printImport(file string, entries []importer.Entry, checked, asJSON bool) (err error) {
	const maxNamed = 50
	var refused, known int
	for _, e := range entries {
		if e.Known {
			known++
		} else if e.Refused != "" {
			refused++
			if refused <= maxNamed {
				fmt.Fprintln(a.Err, printable(fmt.Sprintf("%s:%d: %s", file, e.Line, e.Refused)))
			}
		}
	}
	if refused > maxNamed {
		fmt.Fprintf(a.Err, "and %d more, which --json lists\n", refused-maxNamed)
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
