package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/document"
)

func (a *app) fetchCommand() *cobra.Command {
	var (
		format string
		asJSON bool
		source sourceFlags
	)
	cmd := &cobra.Command{
		Use:     "fetch SOURCE",
		Short:   "Print the main content of a URL, a file or standard input (-)",
		Example: "  errand fetch example.com/pricing\n  errand fetch report.pdf --format text",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format = strings.ToLower(format); asJSON && format != "json" && cmd.Flags().Changed("format") {
				return fmt.Errorf("give --json or --format %s, not both", format)
			} else if asJSON {
				format = "json"
			}
			if !slices.Contains([]string{"markdown", "md", "text", "json"}, format) {
				return fmt.Errorf("--format is %q; it must be markdown, text or json", format)
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			request, err := source.request(cfg, a.In)
			if err != nil {
				return err
			}
			doc, err := engine.Fetch(cmd.Context(), cfg, args[0], request)
			if err != nil {
				return readingExit(err)
			}
			return a.printDocument(doc, format)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&format, "format", "markdown", "the output `FORMAT`: markdown, text or json")
	flags.BoolVar(&asJSON, "json", false, "the same as --format json")
	source.register(cmd)
	return cmd
}

func (a *app) printDocument(doc *read.Document, format string) error {
	content := doc.Markdown
	switch format {
	case "json":
		return a.printJSON(struct {
			*read.Document
			Outline  []document.Section `json:"outline,omitempty"`
			Markdown string             `json:"markdown"`
			Text     string             `json:"text"`
		}{doc, doc.Outline(), doc.Markdown(), doc.Text()})
	case "text":
		content = doc.Body
	}
	if _, err := fmt.Fprintln(a.Out, content()); err != nil {
		return &exitError{status: exitFailed, err: err}
	}
	a.reportReading(doc)
	return nil
}

func (a *app) reportReading(doc *read.Document) {
	if doc.Rung == read.RungHTTP || doc.Rung == read.RungBrowser {
		fmt.Fprintf(a.Err, "read %s (%s, rung: %s)\n", doc.URL, doc.Kind, doc.Rung)
	}
	if doc.Next != "" {
		fmt.Fprintln(a.Err, "next page:", doc.Next)
	} else if doc.Paging.NextButton != "" {
		fmt.Fprintf(a.Err, "next page: behind the button %q, which `errand extract` presses\n", doc.Paging.NextButton)
	}
	for _, note := range doc.Notes {
		fmt.Fprintln(a.Err, "note:", note)
	}
}
