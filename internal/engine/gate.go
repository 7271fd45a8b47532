package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
)

// gated puts a tool that is not the browser's under the same rules: one that writes needs approval and goes into the journal,
// and what any returns is masked.
type gated struct {
	tool.Tool
	policy    *guard.Policy
	gate      *guard.Gate
	secrets   *secret.Vault
	onStopped func(*guard.Stopped)
}

// gateAll leaves out the tools that write if nothing may.
func (k *kit) gateAll(all []tool.Tool) (tools []tool.Tool) {
	for _, t := range all {
		if t.Spec().ReadOnly || k.browser.gate.Mode != guard.ReadOnly {
			tools = append(tools, gated{t, k.policy, k.browser.gate, k.browser.secrets, k.noteStopped})
		}
	}
	return tools
}

// noteStopped keeps the write at which a dry run ended.
func (k *kit) noteStopped(stopped *guard.Stopped) {
	if stopped != nil && stopped.Mode == guard.DryRun && guard.NeedsPerson(stopped) != "" {
		k.unsent.CompareAndSwap(nil, &stopped.Request)
	}
}

// journal is the path of the write journal, or "" while that is empty.
func (k *kit) journal() string {
	if _, err := os.Stat(k.browser.gate.Journal.Path); err != nil {
		return ""
	}
	return k.browser.gate.Journal.Path
}

func (g gated) Run(ctx context.Context, args json.RawMessage) tool.Result {
	if err := g.admit(ctx, args); err != nil {
		stopped, _ := errors.AsType[*guard.Stopped](err)
		g.onStopped(stopped)
		return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + err.Error(), Write: tool.WriteFailed, NeedsPerson: guard.NeedsPerson(err)}
	}
	result := g.Tool.Run(ctx, args)
	if masker := g.secrets.Masker(); masker != nil {
		result.Text, result.Summary = masker.Mask(result.Text), masker.Mask(result.Summary)
		for i, seen := range result.Seen {
			result.Seen[i] = tool.Sighting{URL: masker.Mask(seen.URL), Text: masker.Mask(seen.Text)}
		}
	}
	return result
}

func (g gated) admit(ctx context.Context, args json.RawMessage) error {
	spec := g.Spec()
	if spec.ReadOnly {
		return nil
	}
	defer tool.Pause(ctx)()
	// Under a mode the gate itself asks, or sends nothing.
	if g.gate.Mode == guard.Free {
		var shown bytes.Buffer
		_ = json.Compact(&shown, args) // the loop passes only valid JSON
		if err := g.policy.Use(ctx, spec.Name, shown.String()); err != nil {
			return err
		}
	}
	return g.gate.Pass(ctx, &guard.Request{Method: guard.MethodTool, URL: spec.Name, Body: args, Mask: g.secrets.Mask})
}
