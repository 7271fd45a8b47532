package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// DefaultBrowseSteps caps the browser sub-agent.
const DefaultBrowseSteps = 14

const browseName = "browser"

// Browse is a tool that hands a task to a run of its own, which has the browser tools. Its pages stay out of the caller's context:
// only its answer and its quotes come back. Its events, its cost and its record are part of the caller's turn, and so is the verdict.
func Browse(config Config) tool.Tool {
	type args struct{ Task, URL string }
	if config.MaxSteps == 0 {
		config.MaxSteps = DefaultBrowseSteps
	}
	config = config.withDefaults(runPrompt(config))
	spec := tool.Spec{Lane: "browser", Timeout: -1, ToolDef: llm.ToolDef{
		Name:        browseName,
		Description: "Have an agent do a task in a web browser: click, type, submit. It sees only the task, so give every detail. Slow: to read a page, use web_fetch.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"task":{"type":"string"},"url":{"type":"string","description":"where to start"}},"required":["task"]}`),
	}}
	return tool.New(spec, func(ctx context.Context, args args) tool.Result {
		task := Task{Text: args.Task + "\n\nbrowser_snapshot shows the page that the browser is at."}
		if args.URL != "" {
			task.Text = args.Task + "\n\nBegin with browser_navigate to " + args.URL
		}
		parent, nested := ctx.Value(scopeKey{}).(scope)
		if !nested {
			return handBack(args.Task, Run(ctx, config, task))
		}
		return handBack(args.Task, runTask(ctx, config, task, parent, parent.judged.SubChecker()))
	})
}

func handBack(task string, result *job.Result) tool.Result {
	out := tool.Result{Summary: "browser: " + clip(firstLine(task), 80)}
	head := "the task is done"
	if result.Status != job.Done {
		out.Outcome, head = tool.Failed, "the task is not done ("+string(result.Status)+")"
	}
	if result.Status == job.Blocked {
		out.Outcome = tool.Blocked
	}
	if result.Cause == job.NeedsPerson {
		out.NeedsPerson = result.Reason
	}
	if result.Cause == job.StepCap {
		head += fmt.Sprintf(": it took all of its %d steps; the browser stays where it is, for a next call to go on", result.Steps)
	} else if result.Reason != "" {
		head += ": " + firstLine(result.Reason)
	}
	lines := []string{head, clip(result.Answer, 4000)}
	out.Seen = []tool.SeenText{{}} // the answer repeats what pages said, so it is fenced even without evidence
	for _, quoted := range result.Evidence {
		lines = append(lines, fmt.Sprintf("Evidence: %q at %s", clip(quoted.Quote, 300), quoted.URL))
		out.Seen = append(out.Seen, tool.SeenText{URL: quoted.URL, Text: quoted.Quote})
	}
	if out.IsError() {
		lines[0] = string(out.Outcome) + ": " + head
	}
	out.Text = strings.Join(append(lines, result.Warnings...), "\n")
	return out
}
