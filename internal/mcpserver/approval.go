package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/tool"
)

const (
	// From this version on, a server sends no requests: it answers a call with its question, and the client calls again with the answer.
	roundTripProtocol = "2026-07-28"
	questionKey       = "approval"
)

// elicit asks the person at the MCP host. It fails if the host can't do that.
type elicit func(context.Context, *mcp.ElicitParams) (*mcp.ElicitResult, error)

func (ask elicit) Approve(ctx context.Context, question guard.Question) (guard.Answer, error) {
	defer tool.Pause(ctx)()
	answer, err := ask(ctx, &mcp.ElicitParams{
		Message:         "May the browser send this request?\n" + question.Action,
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	})
	if err != nil || answer == nil || answer.Action != "accept" {
		return guard.No, err
	}
	return guard.Once, nil
}

// longCall is a tool call that outlives the request that began it, while the host puts its question to the person.
type longCall struct {
	life      context.Context
	cancel    context.CancelFunc
	questions chan *mcp.ElicitParams
	result    chan tool.Result
	// state is new for each question, so that an answer counts once.
	state   string
	answers chan *mcp.ElicitResult
}

func (l *longCall) ask(ctx context.Context, question *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	select {
	case l.questions <- question:
	case <-l.life.Done():
		return nil, l.life.Err()
	}
	select {
	case answer := <-l.answers:
		return answer, nil
	case <-ctx.Done():
		l.cancel() // or the answer to this question could be taken for that to the next
	case <-l.life.Done():
	}
	return nil, l.life.Err()
}

// callOrAsk gives a call's result or, to a client that takes questions that way, the question at which it has stopped.
func (c *client) callOrAsk(ctx context.Context, params *mcp.CallToolParamsRaw) (tool.Result, *mcp.CallToolResult) {
	peer := c.peer.InitializeParams()
	if c.server.options.Safety.Mode != guard.Confirm || peer == nil || peer.ProtocolVersion < roundTripProtocol || peer.Capabilities == nil || peer.Capabilities.Elicitation == nil {
		return c.call(guard.WithApprover(ctx, elicit(c.peer.Elicit)), params.Name, params.Arguments), nil
	}
	l := c.asking.Swap(nil)
	if l != nil && l.state == params.RequestState {
		answer, _ := params.InputResponses[questionKey].(*mcp.ElicitResult)
		l.answers <- answer
	} else {
		if l != nil {
			l.cancel() // the client has gone on to something else, which refuses the write
		}
		if params.RequestState != "" {
			return tool.Fail("that question is no longer open, and its request was not sent"), nil
		}
		l = &longCall{questions: make(chan *mcp.ElicitParams), answers: make(chan *mcp.ElicitResult, 1), result: make(chan tool.Result, 1)}
		l.life, l.cancel = context.WithCancel(c.server.life)
		go func() { l.result <- c.call(guard.WithApprover(l.life, elicit(l.ask)), params.Name, params.Arguments) }()
	}
	defer context.AfterFunc(ctx, l.cancel)()
	select {
	case result := <-l.result:
		l.cancel()
		return result, nil
	case question := <-l.questions:
		l.state = rand.Text()
		c.asking.Store(l)
		return tool.Result{}, &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{questionKey: question}, RequestState: l.state}
	}
}
