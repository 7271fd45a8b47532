package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/passage"
	"github.com/errand/errand/internal/trace"
)

type askFlags struct {
	sourceFlags
	model                   string
	maxSteps                int
	maxCost                 float64
	passages, whole, asJSON bool
}

func (a *app) askCommand() *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask [SOURCE] QUESTION",
		Short: "Answer from a URL, a file or a web search, with checked citations",
		Example: `  errand ask manual.pdf "How do I reset the password?"
  errand ask --passages https://example.com/terms "notice period"
  errand ask "Who maintains SQLite?"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 || strings.TrimSpace(args[len(args)-1]) == "" {
				return errors.New(`ask takes a source and one question in quotes, like: errand ask report.pdf "What was the profit?"`)
			}
			if len(args) == 1 && (f.passages || looksLikeSource(args[0])) {
				return errors.New(`give a source and then a question, like: errand ask report.pdf "What is this about?"`)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkLimits(cmd, f.maxSteps, f.maxCost); err != nil {
				return err
			}
			return a.ask(cmd.Context(), &f, args)
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.passages, "passages", false, "only print the passages that match best, without asking a model")
	flags.BoolVar(&f.whole, "whole", false, "read all of a long source, as for a summary")
	flags.StringVarP(&f.model, "model", "m", "", "use `MODEL` instead of the routes fast and smart")
	flags.IntVar(&f.maxSteps, "max-steps", ask.DefaultMaxSteps, "stop searching and reading after `N` model replies")
	flags.Float64Var(&f.maxCost, "max-cost", 0, "stop once `DOLLARS` are spent")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object at the end")
	return cmd
}

func looksLikeSource(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || arg == "-" || strings.Contains(arg, "://") && len(strings.Fields(arg)) == 1
}

func (a *app) ask(ctx context.Context, f *askFlags, args []string) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	cfg.Agent.MaxCost = cmp.Or(f.maxCost, cfg.Agent.MaxCost)
	request, err := f.request(cfg, a.In)
	if err != nil {
		return err
	}
	p := a.newPrinter()
	var doc *read.Document
	request.Model, request.OnEvent = f.model, p.event
	request.Reading.OnRead = func(source *read.Document) {
		doc = source
		for _, note := range doc.Notes {
			p.warn(note)
		}
	}
	source, question := "", ask.Question{Text: args[len(args)-1], Whole: f.whole, MaxSteps: f.maxSteps}
	if len(args) == 2 {
		source = args[0]
	}
	if f.passages {
		if _, err := engine.Fetch(ctx, cfg, source, request); err != nil {
			return readingExit(err)
		}
		return a.printPassages(ask.Passages(ctx, cfg, doc, question.Text, p.warn), doc, f.asJSON)
	}
	if !f.asJSON {
		p.answerTo(a.Out)
	}
	answer, err := engine.Ask(ctx, cfg, source, question, request)
	if err != nil {
		return readingExit(err)
	}
	return a.printAnswered(f, p, answer, doc)
}

func (a *app) printPassages(best []passage.Passage, doc *read.Document, asJSON bool) error {
	if asJSON {
		if err := a.printJSON(map[string]any{"url": doc.URL, "title": doc.Title, "passages": append([]passage.Passage{}, best...)}); err != nil {
			return err
		}
	} else if len(best) > 0 {
		fmt.Fprintln(a.Out, printable(passage.Join(best)))
	}
	if len(best) == 0 {
		return &exitError{status: exitFailed, err: errors.New("no passage has any of the question's words")}
	}
	return nil
}

func (a *app) printAnswered(f *askFlags, p *printer, answer *engine.Answered, doc *read.Document) (err error) {
	if f.asJSON {
		err = a.printJSON(answer)
	} else {
		fmt.Fprint(a.Out, printable(listCitations(answer.Answer)))
	}
	for _, warning := range answer.Warnings {
		p.warn(warning)
	}
	if answer.Status == job.Partial && answer.Cause == "" && len(answer.Citations) == 0 {
		f.wholePageHint(p, doc)
	}
	p.closingLine(&answer.Result, trace.IDOf(answer.Trace))
	return cmp.Or(err, resultExit(&answer.Result))
}

// listCitations gives each citation's place and quote, and then the sources that were read but not cited.
func listCitations(answer *ask.Answer) string {
	var out strings.Builder
	cited := map[string]bool{}
	for _, c := range answer.Citations {
		place := c.URL
		switch {
		case c.Page > 0:
			place += fmt.Sprintf(", page %d", c.Page)
		case c.Time != "":
			place += " at " + c.Time
		}
		if c.Heading != "" && c.Heading != c.Title {
			place += " (" + inline(c.Heading, 70) + ")"
		}
		if c.Inferred {
			place += ", matched by errand"
		}
		fmt.Fprintf(&out, "[%d] %s\n    “%s”\n", c.Number, place, inline(c.Quote, 400))
		cited[c.URL] = true
	}
	for _, source := range answer.Sources {
		if !cited[source.URL] && (len(answer.Sources) > 1 || len(cited) > 0) {
			fmt.Fprintf(&out, "also read: %s\n", source.URL)
		}
	}
	if out.Len() == 0 {
		return ""
	}
	return "\nSources\n" + out.String()
}
