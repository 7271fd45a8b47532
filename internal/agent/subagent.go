package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// DefaultBrowseSteps caps the browser sub-agent.
const DefaultBrowseSteps = 14

// Browse is a tool that hands a task to a run of its own, which has the browser tools. Its pages stay out of the caller's context:
// only the checked result comes back. Its events and its cost are part of the caller's turn.
func Browse(config Config) tool.Tool {
	type args struct{ Task, URL string }
	if config.MaxSteps == 0 {
		config.MaxSteps = DefaultBrowseSteps
	}
	spec := tool.Spec{Lane: "browser", Timeout: -1, ToolDef: llm.ToolDef{
		Name:        "browser",
		Description: "Have an agent do a task in a web browser: click, type, submit. It sees only the task, so give every detail. Slow: to read a page, use web_fetch.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"task":{"type":"string"},"url":{"type":"string","description":"where to start"}},"required":["task"]}`),
	}}
	return tool.New(spec, func(ctx context.Context, args args) tool.Result {
		parent, nested := ctx.Value(scopeKey{}).(scope)
		if !nested {
			parent = newScope(config.OnEvent)
		}
		task := Task{Text: args.Task + "\n\nbrowser_snapshot shows the page that the browser is at."}
		if args.URL != "" {
			task.Text = args.Task + "\n\nBegin with browser_navigate to " + args.URL
		}
		return handBack(args.Task, runTask(ctx, config, task, parent))
	})
}

func handBack(task string, result *Result) tool.Result {
	out := tool.Result{Summary: "browser: " + clip(firstLine(task), 80)}
	head := "the task is done"
	if result.Status != Done {
		out.Outcome, head = tool.Failed, "the task is not done ("+string(result.Status)+")"
	}
	if asksForChange(task) && result.Status == Done {
		out.Write = tool.WriteSent
	} else if asksForChange(task) || result.Cause == BadEvidence {
		out.Write = tool.WriteFailed
	}
	if result.Status == Blocked {
		out.Outcome = tool.Blocked
	}
	if result.Cause == NeedsPerson {
		out.NeedsPerson = result.Reason
	}
	if result.Cause == StepCap {
		head += fmt.Sprintf(": it took all of its %d steps; the browser stays where it is, for a next call to go on", result.Steps)
	} else if result.Reason != "" {
		head += ": " + firstLine(result.Reason)
	}
	lines := []string{head, clip(result.Answer, 4000)}
	out.Seen = []tool.Sighting{{}} // the answer repeats what pages said, so it is fenced even without evidence
	for _, evidence := range result.Evidence {
		lines = append(lines, fmt.Sprintf("Evidence: %q at %s", clip(evidence.Quote, 300), evidence.URL))
		out.Seen = append(out.Seen, tool.Sighting{URL: evidence.URL, Text: evidence.Quote})
	}
	if out.IsError() {
		lines[0] = string(out.Outcome) + ": " + head
	}
	out.Text = strings.Join(append(lines, result.Warnings...), "\n")
	return out
}
