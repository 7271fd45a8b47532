package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
)

// jobFlags ask a run for data, or go on with one.
type jobFlags struct{ schema, out, resume string }

func (f *jobFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.schema, "schema", "", "return data that fits the JSON Schema in `FILE`; the JSON itself works too")
	cmd.Flags().StringVar(&f.out, "out", "", "write the data to `FILE`: .csv, .xlsx, .json or .jsonl")
	cmd.Flags().StringVar(&f.resume, "resume", "", "continue the run `ID` (or last); if it asked a question, give the answer instead of TASK")
	cmd.MarkFlagsMutuallyExclusive("resume", "url")
	cmd.MarkFlagsMutuallyExclusive("resume", "save")
	cmd.MarkFlagsMutuallyExclusive("out", "save")
}

func (f *jobFlags) output() (output engine.Output, err error) {
	output.File, output.Schema = f.out, []byte(f.schema)
	if f.schema != "" && !strings.HasPrefix(strings.TrimSpace(f.schema), "{") {
		if output.Schema, err = disk.ReadUpTo(f.schema, extract.MaxSchemaBytes); err != nil {
			return output, fmt.Errorf("--schema: %w", err)
		} else if len(output.Schema) == 0 {
			return output, fmt.Errorf("--schema: %s is empty", f.schema)
		}
	}
	return output, nil
}

func (a *app) resumeTask(ctx context.Context, cfg *config.Config, id, answer string, flags *loopFlags) error {
	outcome, err := a.showTask(flags, func(request engine.Request) (*engine.Outcome, any, error) {
		outcome, err := engine.Resume(ctx, cfg, id, answer, request)
		return outcome, outcome, err
	})
	if err != nil {
		return err
	}
	return resultExit(outcome.Result)
}

// attend lets a run ask at the terminal, if there is one, and write where the person is.
func attend(request *engine.Request, approver guard.Approver) {
	request.WorkDir, _ = os.Getwd() // without it, files go to the run's own folder
	if terminal, isThere := approver.(*terminalApprover); isThere {
		request.AskUser = terminal.askUser
	}
}

// askUser takes an option's number, or any words. An empty line leaves the question open.
func (t *terminalApprover) askUser(ctx context.Context, question job.Question) (string, error) {
	defer t.printer.answered()
	prompt := t.printer.paint(bold, "? "+inline(question.Text, 1000)) + "\n"
	for i, option := range question.Options {
		prompt += fmt.Sprintf("  [%d] %s\n", i+1, inline(option, 200))
	}
	t.printer.ask(prompt + "  Your answer (never a password; Enter to answer later): ")
	select {
	case <-ctx.Done():
		t.printer.ask("\n")
		return "", ctx.Err()
	case line, open := <-t.lines():
		if !open {
			t.printer.ask("\n")
			return "", io.EOF
		}
		return chosen(question.Options, strings.TrimSpace(line.text)), nil
	}
}

// chosen gives the option that an answer is the number of. An answer that is itself an option stands as it is.
func chosen(options []string, answer string) string {
	number, err := strconv.Atoi(answer)
	for _, option := range options {
		if option == answer {
			return answer
		}
	}
	if err == nil && number >= 1 && number <= len(options) {
		return options[number-1]
	}
	return answer
}

// printOutput shows a result's files or, if none was written, its data.
func (a *app) printOutput(output job.Output) {
	p, written := painter(takesEscapes(a.Out)), false
	if len(output.Files) > 0 {
		fmt.Fprintln(a.Out, "\n"+p.paint(bold, "Files"))
	}
	for _, file := range output.Files {
		written = written || !file.Downloaded
		fmt.Fprintln(a.Out, "  "+inline(file.Path, 2000))
	}
	var data bytes.Buffer
	if !written && json.Indent(&data, output.Data, "", "  ") == nil {
		fmt.Fprintf(a.Out, "\n%s\n%s\n", p.paint(bold, "Data"), printable(data.String()))
	}
}

// offerResume says how to go on with a run that stopped short.
func (p *printer) offerResume(outcome *engine.Outcome) {
	command := "errand run --resume " + outcome.ID
	switch {
	case outcome.Question != "":
		for _, option := range outcome.Options {
			p.say(faint, "  · "+inline(option, 200))
		}
		p.say(faint, "to answer: "+command+` "ANSWER"`)
	case outcome.Status == job.Blocked && outcome.Unsent == nil, outcome.Cause == job.StepCap, outcome.Cause == job.CostCap, outcome.Cause == job.Interrupted:
		p.say(faint, "to go on: "+command)
	}
}

// describePlan is a plan as the lines of a terminal.
func describePlan(plan *job.Plan) string {
	if plan.Total == 0 {
		return "plan: " + inline(plan.Text, 200)
	}
	return strings.TrimSuffix(fmt.Sprintf("%d of %d · %s", plan.Done, plan.Total, inline(plan.Text, 160)), " · ")
}
