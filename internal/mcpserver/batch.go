package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

const (
	batchName = "browser_batch"
	maxBatch  = 50
)

var batchSpec = tool.Spec{ToolDef: llm.ToolDef{
	Name:        batchName,
	Description: "Call several of these tools in order, up to the first that fails. After a navigation, only calls without refs go on.",
	Schema: json.RawMessage(`{"type":"object","properties":{"calls":{"type":"array","items":{"type":"object",` +
		`"properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}}},"required":["calls"]}`),
}}

// BatchSpec describes browser_batch, the one browser tool that only this server has.
func BatchSpec() tool.Spec { return batchSpec }

// batch runs the calls of browser_batch, after checking all their names. The caller has the client's turn.
func (c *client) batch(ctx context.Context, args json.RawMessage) tool.Result {
	var batch struct {
		Calls []struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if json.Unmarshal(args, &batch) != nil || len(batch.Calls) == 0 || len(batch.Calls) > maxBatch {
		return tool.Fail(`give 1 to %d calls, like {"calls":[{"name":"browser_click","arguments":{"target":"Save"}}]}`, maxBatch)
	}
	for _, call := range batch.Calls {
		if c.tools[call.Name] == nil {
			return tool.Fail("nothing was run, since a batch has no tool %.80q", call.Name)
		}
	}

	var results []tool.Result
	var all tool.Result
	for i, call := range batch.Calls {
		if len(call.Arguments) == 0 {
			call.Arguments = json.RawMessage("{}")
		}
		spec := c.tools[call.Name].Spec()
		var result tool.Result
		if at := slices.IndexFunc(results, func(earlier tool.Result) bool { return earlier.Skips(spec, call.Arguments) }); at >= 0 {
			result = tool.NotRun(batch.Calls[at].Name, results[at])
		} else {
			result = c.callOne(ctx, call.Name, call.Arguments)
		}
		results = append(results, result)
		all.Text += fmt.Sprintf("### %d. %s\n%s\n", i+1, call.Name, result.Text)
		all.Images = append(all.Images, result.Images...)
		if result.IsError() {
			all.Outcome = tool.Failed
		}
	}
	return all
}
