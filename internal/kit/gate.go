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
	var target struct{ URL string }
	if spec.Name == "web_fetch" && json.Unmarshal(args, &target) == nil {
		if err := g.policy.Visit(target.URL); err != nil {
			return blocked(err, tool.NoWrite)
		}
	}
	if spec.ReadOnly {
		return g.Tool.Run(ctx, args)
	}
	var shown bytes.Buffer
	_ = json.Compact(&shown, args) // the loop passes only valid JSON
	resume := tool.Pause(ctx)
	err := g.policy.Use(ctx, spec.Name, shown.String())
	resume()
	if err != nil {
		return blocked(err, tool.WriteFailed)
	}
	return g.Tool.Run(ctx, args)
}

func blocked(err error, write tool.Write) tool.Result {
	return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + err.Error(), Write: write, NeedsPerson: policy.NeedsPerson(err)}
}
