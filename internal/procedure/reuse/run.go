package reuse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// maxWritesTold is how many of a call's latest writes its result lists.
const maxWritesTold = 20

// Runner makes tools that replay procedures in a session. The session's rules hold for every step, as they do for the browser's own tools.
type Runner struct {
	// Browsing is the set-up of those tools.
	Browsing browsing.Config
	Store    procedure.Store
	Getenv   func(string) string
	// OpenItems gives the progress of a procedure's loops, which a call shares with `errand replay`.
	OpenItems func(p *procedure.Procedure, values map[string]string) (*procedure.ItemLog, error)
	// OnStep, if set, gets a line for each step that has ended.
	OnStep func(line string)
	// OnCall, if set, hears of each procedure that begins.
	OnCall func(*procedure.Procedure)
}

// Tool offers a procedure, with its variables as arguments.
func (r *Runner) Tool(p *procedure.Procedure) tool.Tool {
	parameters := r.parametersOf(p)
	return &procedureTool{runner: r, procedure: p, parameters: parameters, spec: specOf(p, parameters)}
}

type procedureTool struct {
	runner     *Runner
	procedure  *procedure.Procedure
	parameters []parameter
	spec       tool.Spec
}

func (t *procedureTool) Spec() tool.Spec { return t.spec }

// Run replays with no repairs: the model that made the call is the one to go on from a stop.
func (t *procedureTool) Run(ctx context.Context, args json.RawMessage) tool.Result {
	values, err := t.runner.bind(t.procedure, t.parameters, args)
	if err == nil {
		err = t.runner.checkSites(t.procedure, values)
	}
	if err != nil {
		result := tool.Fail("bad arguments for %s, so nothing was done: %v", t.spec.Name, err)
		result.BadArgs = true
		return result
	}
	items, err := t.runner.OpenItems(t.procedure, values)
	if err != nil {
		return tool.Fail("nothing was done: %v", err)
	}
	defer items.Close()
	if t.runner.OnCall != nil {
		t.runner.OnCall(t.procedure)
	}
	c := &call{procedureTool: t}
	options := procedure.Options{Values: values, Items: items, SignedIn: true, Around: c.onRecord, OnEvent: c.tell}
	return c.conclude(ctx, procedure.Replay(ctx, t.runner.Browsing.Session, t.procedure, options))
}

// call is one use of a procedure's tool.
type call struct {
	*procedureTool
	// last is the result of the latest action, and before that of the one before it.
	last, before tool.Result
	// endLast, unless nil, has yet to put last on record.
	endLast func(tool.Result)
	// writes has a line for each that left, or may have.
	writes []string
}

func describeWrite(step procedure.Step, request evidence.Request, page string) string {
	line := browser.DescribeRequest(request, page)
	if step.SignIn {
		return line + " (signing in)"
	}
	for _, field := range request.Fields {
		isEntered := slices.ContainsFunc(slices.Concat(step.Sends...), func(sent procedure.Field) bool { return sent.Name == field.Name })
		if field.Value != "" && (isEntered || len(step.Sends) == 0) {
			line += fmt.Sprintf(" %s=%q", textutil.OneLine(field.Name, 40), textutil.OneLine(field.Value, 60))
		}
	}
	return textutil.Clip(line, 400)
}

func (c *call) tell(e event.Event) {
	if c.runner.OnStep != nil && e.Kind == event.Result && !e.Output.IsError() {
		c.runner.OnStep(strings.TrimSuffix(fmt.Sprintf("%s, step %d: %s → %s", c.procedure.Name, e.Step, e.Output.Summary, e.Output.Text), " → "))
	}
}

// conclude puts the page at which the replay ended on record, and words the call's result.
func (c *call) conclude(ctx context.Context, replayed *procedure.Result) tool.Result {
	c.recordLast(true)
	if ctx.Err() != nil {
		return tool.Interrupted(c.spec)
	}
	if c.last.Fatal != nil {
		return c.last
	}
	ranThrough := replayed.Status == job.Done
	result := c.look(ctx, replayed, ranThrough)
	result.Outcome, result.Halt, result.Summary = tool.Navigated, true, "procedure "+c.procedure.Name
	if replayed.Wrote {
		result.Outcome, result.Write = tool.Submitted, tool.WriteSent
	}
	headline := fmt.Sprintf("all steps of %s were done, and their checks held", c.procedure.Name)
	if !ranThrough {
		result.Outcome, result.NeedsPerson, result.LoginWall = tool.Failed, c.last.NeedsPerson, c.last.LoginWall
		if c.last.Outcome == tool.Blocked {
			result.Outcome = tool.Blocked
		}
		headline = fmt.Sprintf("%s. %s", textutil.OneLine(replayed.Reason, 600), c.advice(replayed))
	}
	lines := slices.Concat([]string{string(result.Outcome) + ": " + headline}, c.account(replayed), []string{result.Text})
	result.Text = c.runner.Browsing.Session.Mask(strings.Join(lines, "\n"))
	return result
}

func (c *call) advice(replayed *procedure.Result) string {
	if replayed.Wrote || len(replayed.Unsure) > 0 {
		return "A write has left, or may have: don't call it again, nor send that again. Go on from this page."
	}
	return "No change has been sent. Go on from this page."
}

// account lists what the replay sent, read and saw.
func (c *call) account(replayed *procedure.Result) (lines []string) {
	if earlier := len(c.writes) - maxWritesTold; earlier > 0 {
		lines = append(lines, fmt.Sprintf("[sent] %d earlier writes", earlier))
	}
	for _, write := range c.writes[max(0, len(c.writes)-maxWritesTold):] {
		lines = append(lines, "[sent] "+write)
	}
	for _, line := range readings(replayed) {
		lines = append(lines, "[read] "+line)
	}
	if len(replayed.Data) > 0 {
		lines = append(lines, "[rows] "+string(replayed.Data))
	}
	if items := replayed.Items; items != (procedure.ItemCounts{}) {
		lines = append(lines, fmt.Sprintf("[items] %d done now; %d were done before, and were not repeated", items.Done, items.Earlier+items.Again))
	}
	for _, warning := range replayed.Warnings {
		lines = append(lines, "[note] "+warning)
	}
	for _, path := range replayed.Downloads {
		lines = append(lines, "[download] saved as "+path)
	}
	for _, line := range checked(replayed) {
		lines = append(lines, "[checked] "+line)
	}
	return lines
}

// readings has a line for each value that the steps read from pages.
func readings(replayed *procedure.Result) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(replayed.Values)) {
		value, _ := plainjson.Line(replayed.Values[name]) // texts and lists of them
		lines = append(lines, name+": "+strings.TrimSpace(string(value)))
	}
	return lines
}

// checked has the last lines of pages by which the steps knew that they had worked.
func checked(replayed *procedure.Result) (lines []string) {
	const maxLines = 3
	for _, shown := range replayed.Evidence[max(0, len(replayed.Evidence)-maxLines):] {
		lines = append(lines, textutil.OneLine(cmp.Or(shown.Context, shown.Quote), 200))
	}
	return lines
}
