package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/sheet"
)

// rowFlags are those of --each. The ones about progress serve loops too.
type rowFlags struct {
	file                     string
	table                    sheet.Options
	restart, keepDone, check bool
	redo, markDone           []int
}

func (f *rowFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.file, "each", "", "replay for each row of the CSV or .xlsx `FILE`, whose header names the variables")
	registerRowFlags(cmd, &f.table, "with --each: ")
	flags.BoolVar(&f.restart, "restart", false, "forget which rows of --each, or items of loops, are finished, and start again")
	flags.BoolVar(&f.keepDone, "keep-done", false, "continue with the remaining rows or items, even though the site, the profile or a variable has changed")
	flags.IntSliceVar(&f.redo, "redo", nil, "repeat these `LINES` of the --each file, or these item numbers of a loop")
	flags.IntSliceVar(&f.markDone, "mark-done", nil, "mark these `LINES` of the --each file, or these item numbers of a loop, as finished")
	flags.BoolVar(&f.check, "check", false, "with --each: only show the rows as they are read, and how far each has got")
}

// registerRowFlags adds the flags that say how a file of rows is read.
func registerRowFlags(cmd *cobra.Command, options *sheet.Options, prefix string) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Ignore, "ignore-column", nil, prefix+"ignore the column `NAME` (repeatable)")
	flags.StringVar(&options.Sheet, "sheet", "", prefix+"read the sheet `NAME` of a workbook")
	flags.StringVar(&options.Encoding, "encoding", "", prefix+"the `NAME` of the file's encoding if it is not Unicode, such as windows-1250")
}

func (f *rowFlags) altersProgress() bool {
	return f.restart || f.keepDone || len(f.redo)+len(f.markDone) > 0
}

func (f *rowFlags) checkResuming(cfg *config.Config) error {
	switch {
	case f.restart && f.keepDone:
		return errors.New("--restart forgets the rows that --keep-done keeps; drop one")
	case (f.check || cfg.Writes.Mode == guard.DryRun) && f.altersProgress():
		return errors.New("--check and --dry-run change nothing, so they don't go with --restart, --keep-done, --redo or --mark-done")
	}
	return nil
}

func (f *rowFlags) resume() procedure.Resume {
	switch {
	case f.restart:
		return procedure.Restart
	case f.keepDone:
		return procedure.Regardless
	}
	return procedure.IfAlike
}

// sameCommand names the command that goes on after a stop.
func (f *rowFlags) sameCommand() string {
	if f.restart || len(f.redo) > 0 {
		return "the same command, without --restart and --redo,"
	}
	return "the same command"
}

// read gives no rows without --each.
func (f *rowFlags) read(p *procedure.Procedure, given map[string]string, out *printer) (*procedure.Rows, error) {
	if f.file == "" {
		if f.check || len(f.table.Ignore) > 0 || f.table.Sheet+f.table.Encoding != "" {
			return nil, errors.New("--check, --sheet, --encoding and --ignore-column go with --each FILE")
		}
		if f.altersProgress() && !p.KeepsProgress() {
			return nil, errors.New("--restart, --keep-done, --redo and --mark-done go with --each FILE, or with a procedure that has a loop which writes")
		}
		return &procedure.Rows{}, nil
	}
	rows, err := p.ReadRows(f.file, f.table)
	if err != nil {
		return nil, err
	}
	if rows.Warning != "" {
		out.warn(f.file + ": " + rows.Warning)
	}
	for name := range given {
		if slices.ContainsFunc(rows.Columns, func(column string) bool { return strings.EqualFold(column, name) }) {
			return nil, fmt.Errorf("%s is both a column of %s and given with --var; drop one", name, f.file)
		}
	}
	return rows, nil
}

type rowJob struct {
	cfg       *config.Config
	procedure *procedure.Procedure
	replayer  *engine.Replayer
	values    map[string]string
	rows      *procedure.Rows
	flags     *replayFlags
	out       *printer
}

func (j rowJob) openRowLog() (*procedure.RowLog, error) {
	f := j.flags.rows
	given := maps.Clone(j.values)
	given["--url"], given["--profile"] = j.procedure.Start, strings.ToLower(j.cfg.Browser.Profile)
	rowLog, err := procedure.Store{Home: j.cfg.Home}.OpenRowLog(j.procedure, j.rows, given, f.resume())
	if err != nil {
		return nil, err
	}
	for _, line := range f.redo {
		err = cmp.Or(err, rowLog.Redo(j.procedure, line))
	}
	for _, line := range f.markDone {
		err = cmp.Or(err, rowLog.Set(line, procedure.RowDone))
	}
	if err != nil {
		rowLog.Close()
		return nil, fmt.Errorf("%s: %w", f.file, err)
	}
	return rowLog, nil
}

func (a *app) replayEach(ctx context.Context, batch rowJob) error {
	rowLog, err := batch.openRowLog()
	if err != nil {
		return err
	}
	defer rowLog.Close()
	if batch.flags.rows.check {
		refused := batch.replayer.AdmitRows(batch.values, batch.rows, rowLog)
		return cmp.Or(a.showRows(batch, rowLog), refused)
	}
	var done, earlier, partial, reported int
	var unsure []string
	var worst error
	var output []procedure.Record
	err = batch.replayer.Each(ctx, batch.values, batch.rows, rowLog, func(row engine.RowReport) {
		reported++
		output = append(output, row.Rows...)
		worst = cmp.Or(a.printRow(batch, row), worst)
		switch {
		case row.State == procedure.RowUnsure:
			unsure = append(unsure, strconv.Itoa(row.Line))
		case row.State == procedure.RowDone && row.Status == job.Partial:
			partial++
		case row.Earlier:
			earlier++
		case row.State == procedure.RowDone:
			done++
		}
	})
	if reported == 0 {
		return err
	}
	batch.out.say(bold, fmt.Sprintf("%s: %d done now, %d done earlier, %d partial, %d unsure, %d to do", counted(len(batch.rows.Rows), "row"), done, earlier, partial, len(unsure), len(batch.rows.Rows)-done-earlier-partial-len(unsure)))
	worst = cmp.Or(a.saveRows(batch, output, done+earlier == len(batch.rows.Rows)), worst)
	exit := &exitError{status: exitFailed}
	if errors.As(worst, &exit); err != nil {
		exit.err = fmt.Errorf("stopped: %w; %s goes on from here", err, batch.flags.rows.sameCommand())
	}
	if len(unsure) > 0 {
		lines := strings.Join(unsure, ",")
		exit.status, exit.err = exitBlocked, errors.Join(exit.err, fmt.Errorf("the row at line %s stopped after a write may have left, and is not repeated: "+
			"look at the site, then run again with --redo %[1]s or --mark-done %[1]s%s", lines, map[bool]string{true: ", and without --restart"}[batch.flags.rows.restart]))
	}
	if worst == nil && exit.err == nil {
		return nil
	}
	return exit
}

// saveRows writes what all rows gave to the file of --out, if there is one. It gives the exit status of a failure.
func (a *app) saveRows(batch rowJob, output []procedure.Record, allDone bool) error {
	result := job.Result{Status: job.Partial}
	if allDone {
		result.Status = job.Done
	}
	batch.replayer.SaveRows(&result, output)
	for _, file := range result.Files {
		batch.out.say(bold, fmt.Sprintf("wrote %s to %s", counted(len(output), "row"), file.Path))
	}
	if result.Cause == job.StoreError {
		return resultExit(&result)
	}
	return nil
}

// printRow gives the exit status that a row calls for.
func (a *app) printRow(batch rowJob, row engine.RowReport) error {
	said := cmp.Or(row.Reason, row.Answer)
	status := string(row.Status)
	if row.State == procedure.RowUnsure {
		status = "unsure"
	} else if row.Earlier {
		status += " earlier"
	}
	var err error
	if batch.flags.json {
		err = a.printJSON(row)
	} else {
		_, err = fmt.Fprintln(a.Out, strings.TrimSuffix(fmt.Sprintf("line %d: %s: %s", row.Line, status, inline(strings.ReplaceAll(said, "\n", "; "), 2000)), ": "))
	}
	batch.out.aftermath(row.Replayed)
	result := job.Result{Status: row.Status, Cause: row.Cause}
	return cmp.Or(err, resultExit(&result))
}

func (a *app) showRows(batch rowJob, rowLog *procedure.RowLog) error {
	for _, row := range batch.rows.Rows {
		for name := range row.Values {
			if batch.procedure.Variable(name).Secret {
				row.Values[name] = "(secret)"
			}
		}
		state, _ := rowLog.State(row.Line)
		if err := a.printJSON(map[string]any{"line": row.Line, "state": cmp.Or(state, "to do"), "values": row.Values}); err != nil {
			return err
		}
	}
	return nil
}
