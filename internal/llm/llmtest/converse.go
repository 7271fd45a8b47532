package llmtest

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"github.com/errand/errand/internal/llm"
)

// frame writes one message of Amazon's binary event stream. Its kind is "event" or "exception".
func (e *events) frame(kind, name string, payload any) {
	if !e.started {
		e.started = true
		e.w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	}
	message := eventstream.Message{Payload: []byte(encode(payload))}
	message.Headers.Set(":message-type", eventstream.StringValue(kind))
	message.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	_ = eventstream.NewEncoder().Encode(e.w, message) // a client that left is noticed through the context
	_ = http.NewResponseController(e.w).Flush()
}

// converseDialect is Bedrock's Converse API, with a model that signs its reasoning.
type converseDialect struct {
	hasTools bool
	block    int
}

func (d *converseDialect) path() string { return "/converse-stream" }

func (d *converseDialect) read(_ http.Header, body object) llm.Request {
	body.only("model stream messages system inferenceConfig toolConfig")
	body.child("inferenceConfig").only("maxTokens temperature topP stopSequences")
	req := llm.Request{MaxTokens: get[int](body.child("inferenceConfig"), "maxTokens")}
	for _, block := range body.list("system") {
		req.System += block.text("text")
	}
	tools := body.child("toolConfig")
	tools.only("tools toolChoice")
	tools.child("toolChoice").only("auto any tool")
	for _, tool := range tools.list("tools") {
		spec := tool.child("toolSpec")
		require(spec.text("description") != "", "Value at 'toolSpec.description' failed to satisfy constraint: Member must have length greater than or equal to 1")
		spec["schema"] = spec.child("inputSchema")["json"]
		addTool(&req, spec, "schema")
	}
	d.hasTools = len(req.Tools) > 0
	turns := body.list("messages")
	require(len(turns)%2 == 1, "A conversation must start and end with a user message.")
	for i, turn := range turns {
		role := []llm.Role{llm.User, llm.Assistant}[i%2]
		require(turn.text("role") == string(role), "A conversation must alternate between user and assistant roles.")
		require(len(turn.list("content")) > 0, "The content field in the Message object is empty.")
		req.Messages = append(req.Messages, d.readTurn(role, turn.list("content"))...)
	}
	requirePairs(req.Messages)
	return req
}

func (d *converseDialect) readTurn(role llm.Role, blocks []object) (messages []llm.Message) {
	message := llm.Message{Role: role}
	for _, block := range blocks {
		require(len(block) == 1, "A content block must have exactly one member.")
		require(d.hasTools || !block.has("toolUse") && !block.has("toolResult"), "The toolConfig field must be defined when using toolUse and toolResult content blocks.")
		switch use, result := block.child("toolUse"), block.child("toolResult"); {
		case use != nil:
			require(isName(use.text("toolUseId"), 64) && use.child("input") != nil, "The format of the value at toolUse is invalid.")
			message.Calls = append(message.Calls, llm.ToolCall{ID: use.text("toolUseId"), Name: use.text("name"), Args: string(use["input"])})
		case result != nil:
			parts := result.list("content")
			require(len(parts) == 1 && strings.TrimSpace(parts[0].text("text")) != "", "This model takes only text in a toolResult, and it can't be blank.")
			messages = append(messages, llm.Message{Role: llm.Tool, CallID: result.text("toolUseId"), Text: parts[0].text("text")})
		case block.has("reasoningContent"):
			reasoning := block.child("reasoningContent").child("reasoningText")
			require(reasoning.text("signature") == sign(reasoning.text("text")), "Invalid signature in reasoningContent.")
		case block.has("image"):
			image := block.child("image")
			require(isName(image.text("format"), 4), "Member must satisfy enum value set: [png, jpeg, gif, webp]")
			message.Images = append(message.Images, imageOf("data:image/"+image.text("format")+";base64,"+image.child("source").text("bytes")))
		default:
			require(strings.TrimSpace(block.text("text")) != "", "The text field in the ContentBlock object is blank.")
			message.Text += block.text("text")
		}
	}
	if len(messages) == 0 || message.Text != "" || message.Images != nil {
		messages = append(messages, message)
	}
	return messages
}

func (d *converseDialect) delta(out *events, delta fields) {
	out.frame("event", "contentBlockDelta", fields{"contentBlockIndex": d.block, "delta": delta, "p": "abcd"})
}

func (d *converseDialect) stop(out *events) {
	out.frame("event", "contentBlockStop", fields{"contentBlockIndex": d.block})
	d.block++
}

func (d *converseDialect) begin(out *events) {
	out.frame("event", "messageStart", fields{"role": "assistant"})
	for _, piece := range fragments(thought) {
		d.delta(out, fields{"reasoningContent": fields{"text": piece}})
	}
	d.delta(out, fields{"reasoningContent": fields{"signature": sign(thought)}})
	d.stop(out)
}

func (d *converseDialect) text(out *events, piece string) { d.delta(out, fields{"text": piece}) }

func (d *converseDialect) end(out *events, reply *llm.Reply) {
	if reply.Message.Text != "" {
		d.stop(out)
	}
	for _, call := range reply.Message.Calls {
		out.frame("event", "contentBlockStart", fields{"contentBlockIndex": d.block, "start": fields{"toolUse": fields{"toolUseId": call.ID, "name": call.Name}}})
		for _, piece := range fragments(call.Args) {
			d.delta(out, fields{"toolUse": fields{"input": piece}})
		}
		d.stop(out)
	}
	reason := map[llm.Stop]string{llm.StopEnd: "end_turn", llm.StopCalls: "tool_use", llm.StopLength: "max_tokens", llm.StopRefusal: "content_filtered"}[reply.Stop]
	out.frame("event", "messageStop", fields{"stopReason": reason})
	u := reply.Usage
	out.frame("event", "metadata", fields{"metrics": json.RawMessage(`{"latencyMs":1}`), "usage": fields{
		"inputTokens": u.Input, "outputTokens": u.Output, "cacheReadInputTokens": u.Cached, "cacheWriteInputTokens": u.CacheWrite}})
}

func (d *converseDialect) failure(err *llm.Error) (int, any) {
	refused := amazonFailure(err)
	return refused.status, refused.body
}
