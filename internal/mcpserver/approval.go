package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/policy"
	"github.com/errand/errand/internal/tool"
)

// hostApprover asks the person at the MCP host, by elicitation. It fails if the host can't do that.
type hostApprover struct{ peer *mcp.ServerSession }

func (h hostApprover) Approve(ctx context.Context, question policy.Question) (policy.Answer, error) {
	defer tool.Pause(ctx)()
	answer, err := h.peer.Elicit(ctx, &mcp.ElicitParams{
		Message:         "May the browser send this request?\n" + question.Action,
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	})
	if err != nil || answer.Action != "accept" {
		return policy.No, err
	}
	return policy.Once, nil
}
