package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

type actionKey struct{}

// Begin records a call of the model's numbered reply. The call must run under the context that is returned,
// which ties its writes to it. If end is never called, its outcome stays unknown.
func (c *Case) Begin(ctx context.Context, reply int, callID string, spec tool.Spec) (_ context.Context, end func(tool.Result)) {
	if spec.InSteps {
		begin := func(ctx context.Context, step tool.Spec) (context.Context, func(tool.Result)) {
			return c.Begin(ctx, reply, callID, step)
		}
		return tool.WithSteps(ctx, begin), func(tool.Result) {}
	}
	id := c.record.Begin(evidence.Action{Reply: reply, CallID: callID, Tool: spec.Name, ReadOnly: spec.ReadOnly, Enters: spec.Enters})
	if !spec.ReadOnly {
		c.mu.Lock()
		c.lastActing = id
		c.mu.Unlock()
	}
	ctx = evidence.WithListener(context.WithValue(ctx, actionKey{}, id), func(facts evidence.Facts) { c.record.Aim(id, facts) })
	return ctx, func(result tool.Result) { c.record.End(id, ReportOf(result)) }
}

// ReportOf is what the record keeps of a tool's result.
func ReportOf(result tool.Result) evidence.Report {
	report := evidence.Report{
		Summary: result.Summary, Outcome: string(result.Outcome), Facts: result.Facts,
		Sent: result.Write == tool.WriteSent, Unsent: result.Write == tool.WriteFailed,
	}
	sourceOf := func(seen tool.SeenText) *evidence.Source {
		return &evidence.Source{URL: seen.URL, Text: seen.Text + "\n" + seen.Ticks, InBrowser: result.Page != nil && !seen.Excerpt}
	}
	if result.Before != nil {
		report.Before = sourceOf(*result.Before)
	}
	for _, seen := range result.Seen {
		report.Sources = append(report.Sources, sourceOf(seen))
	}
	if result.IsError() {
		// An error may repeat the call's arguments, so none of it can be quoted.
		line, _, _ := strings.Cut(result.Text, "\n")
		report.Error = textutil.Clip(line, 400)
	} else if len(result.Seen) > 0 {
		report.Shown = &evidence.Source{URL: result.Seen[0].URL, Text: result.Text}
	}
	if len(result.Images) > 0 {
		report.Picture = &evidence.Picture{MediaType: result.Images[0].MediaType, Data: result.Images[0].Data}
	}
	return report
}

// NeverBegan reports whether the record shows that a call, made in answer to a message, was not started.
func (j *Judge) NeverBegan(message, callID string) bool {
	turns := j.record.Turns()
	if len(turns) == 0 || turns[len(turns)-1].Message != j.opening(message) || j.record.Err() != nil {
		return false // the record is not of that turn
	}
	return !slices.ContainsFunc(j.record.Actions(), func(a *evidence.Action) bool { return a.Turn == len(turns) && a.CallID == callID })
}
