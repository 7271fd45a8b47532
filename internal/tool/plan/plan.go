// Package plan is the tool with which a model keeps its plan and its notes during a long job.
package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// MaxBytes bounds the text, which is repeated after each compaction.
const MaxBytes = 4000

// Tool returns the tool. keep gets each new plan; its Text is empty if only the count has changed.
func Tool(keep func(job.Plan)) tool.Tool {
	return tool.New(tool.Spec{ReadOnly: true, Lane: "plan", ToolDef: llm.ToolDef{
		Name:        "plan",
		Description: "For a long job: keep a short plan and notes, which outlast old pages, and show progress. text replaces the last. Call it beside your next action.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"},"done":{"type":"integer"},"total":{"type":"integer"}}}`),
	}}, func(_ context.Context, plan job.Plan) tool.Result {
		plan.Text = strings.TrimSpace(plan.Text)
		switch {
		case len(plan.Text) > MaxBytes:
			return tool.Fail("the text has %d bytes, and %d are kept; shorten it", len(plan.Text), MaxBytes)
		case plan.Done < 0 || plan.Done > plan.Total:
			return tool.Fail("done must be from 0 to total, which is the number of items")
		}
		keep(plan)
		summary := "update the plan"
		if plan.Total > 0 {
			summary += fmt.Sprintf(": %d of %d", plan.Done, plan.Total)
		}
		return tool.Result{Text: "kept", Summary: summary}
	})
}
