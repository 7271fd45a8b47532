package kit

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/errand/errand/internal/policy"
	"github.com/errand/errand/internal/tool"
)

// gated puts a tool that is not the browser's under the policy: one that writes needs approval.
type gated struct {
	tool.Tool
	policy *policy.Policy
}

func (g gated) Run(ctx context.Context, args json.RawMessage) tool.Result {
	spec := g.Spec()
	if spec.ReadOnly {
		return g.Tool.Run(ctx, args)
	}
	var shown bytes.Buffer
	_ = json.Compact(&shown, args) // the loop passes only valid JSON
	resume := tool.Pause(ctx)
	err := g.policy.Use(ctx, spec.Name, shown.String())
	resume()
	if err != nil {
		return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + err.Error(), Write: tool.WriteFailed, NeedsPerson: policy.NeedsPerson(err)}
	}
	return g.Tool.Run(ctx, args)
}
