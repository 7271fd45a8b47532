package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/trace"
)

type extractFlags struct {
	sourceFlags
	schema, format, model string
	maxPages              int
	asJSON, bom           bool
}

func (a *app) extractCommand() *cobra.Command {
	var f extractFlags
	cmd := &cobra.Command{
		Use:   "extract SOURCE [INSTRUCTION] --schema FILE",
		Short: "Turn a URL, a file or standard input (-) into JSON that fits a schema",
		Example: `  errand extract https://example.com/shop --schema products.json --format csv > products.csv
  errand extract invoice.pdf --schema '{"type":"object","properties":{"total":{"type":"number"}}}'`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("max-pages") && f.maxPages < 1 {
				return errors.New("--max-pages must be 1 or more")
			}
			return a.extract(cmd.Context(), &f, args[0], strings.Join(args[1:], ""))
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.schema, "schema", "", "a JSON Schema: a `FILE`, or the JSON itself")
	flags.StringVar(&f.format, "format", "json", "the output `FORMAT`: json, jsonl or csv")
	flags.BoolVar(&f.bom, "bom", false, "start CSV with a byte-order mark, so that Excel reads it as UTF-8")
	flags.IntVar(&f.maxPages, "max-pages", 0, fmt.Sprintf("read at most `N` pages of a list (default %d)", extract.DefaultMaxPages))
	flags.StringVarP(&f.model, "model", "m", "", "use `MODEL` instead of the route fast")
	flags.BoolVar(&f.asJSON, "json", false, "print one object with the data, its status, flags and pages")
	return cmd
}

func readSchema(given string) (*extract.Schema, error) {
	if given == "" {
		return nil, errors.New("--schema is required: give a file that holds a JSON Schema")
	}
	if strings.HasPrefix(strings.TrimSpace(given), "{") {
		return extract.ParseSchema([]byte(given))
	}
	data, err := disk.ReadUpTo(given, extract.MaxSchemaBytes)
	if err != nil {
		return nil, fmt.Errorf("--schema: %w", err)
	}
	schema, err := extract.ParseSchema(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", given, err)
	}
	return schema, nil
}

func (a *app) extract(ctx context.Context, f *extractFlags, source, instruction string) error {
	f.format = strings.ToLower(f.format)
	write := map[string]func(*extract.Result, io.Writer) error{
		"json": (*extract.Result).WriteJSON, "jsonl": (*extract.Result).WriteLines, "ndjson": (*extract.Result).WriteLines, "csv": (*extract.Result).WriteCSV,
	}[f.format]
	switch {
	case write == nil:
		return fmt.Errorf("--format is %q; it must be json, jsonl or csv", f.format)
	case f.asJSON && f.format != "json":
		return fmt.Errorf("give --json or --format %s, not both", f.format)
	case f.bom && f.format != "csv":
		return errors.New("--bom goes with --format csv")
	}
	p := a.newPrinter()
	work := extract.Job{Instruction: instruction, MaxPages: f.maxPages}
	var err error
	if work.Schema, err = readSchema(f.schema); err != nil {
		return err
	}
	cfg, err := a.config()
	if err != nil {
		return err
	}
	request, err := f.request(cfg, a.In)
	if err != nil {
		return err
	}
	var doc *read.Document
	request.Model, request.OnEvent = f.model, p.event
	request.Reading.OnRead = func(source *read.Document) { doc = source }
	result, err := engine.Extract(ctx, cfg, source, work, request)
	if err != nil {
		return readingExit(err)
	}
	if f.bom {
		fmt.Fprint(a.Out, "\uFEFF")
	}
	if f.asJSON {
		err = a.printJSON(result)
	} else {
		err = write(result.Result, a.Out)
	}
	if !result.Found {
		f.wholePageHint(p, doc)
	}
	reportExtraction(p, result.Result, trace.IDOf(result.Trace))
	if err != nil || result.Status != job.Done {
		return &exitError{status: exitFailed, err: err}
	}
	return nil
}

func reportExtraction(p *printer, result *extract.Result, traceID string) {
	for _, flag := range result.Flags {
		p.warn(fmt.Sprintf("%s = %s: %s", cmp.Or(flag.Path, "/"), inline(fmt.Sprint(flag.Value), 120), flag.Problem))
	}
	for _, warning := range result.Warnings {
		p.warn(warning)
	}
	parts := []string{string(result.Status), counted(len(result.Pages), "page"), describeUsage(result.Usage), "trace " + traceID}
	if !result.Found {
		parts[0] += ", nothing found"
	}
	if result.Next != "" {
		parts = append(parts, "next: "+result.Next)
	}
	p.say(faint, strings.Join(parts, " · "))
}
