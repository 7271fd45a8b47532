package llmtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"net/http"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// anthropicDialect behaves as the models from 5.5 on do, on an account that enforces the binding of thinking.
type anthropicDialect struct {
	prefix      hash.Hash
	dropUnbound bool
	ids         map[string]bool
	blocks      int
	inText      bool
}

func (d *anthropicDialect) path() string { return "/v1/messages" }

func (d *anthropicDialect) read(header http.Header, body object) llm.Request {
	version := header.Get("Anthropic-Version")
	require(version == "2023-06-01" || version == "2026-10-21", "anthropic-version: header is required")
	body.only("model messages system tools tool_choice max_tokens stream stop_sequences cache_control thinking output_config metadata")
	req := llm.Request{System: body.text("system"), MaxTokens: get[int](body, "max_tokens")}
	require(req.MaxTokens > 0, "max_tokens: Field required")
	req.Options.Stop = get[[]string](body, "stop_sequences")
	choice := body.child("tool_choice")
	require(choice.text("type") != "any" && choice.text("type") != "tool", "tool_choice: forced tool use is not supported for this model")
	if req.Options.OneCall = get[bool](choice, "disable_parallel_tool_use"); choice.text("type") == "none" {
		req.Options.ToolChoice = llm.ChooseNone
	}
	thinking := body.child("thinking")
	thinking.only("type display block_binding")
	if thinking.has("block_binding") {
		require(strings.Contains(header.Get("Anthropic-Beta"), "thinking-binding-controls-2026-08-01") && thinking.text("type") == "adaptive",
			"thinking.block_binding: Extra inputs are not permitted")
		d.dropUnbound = thinking.child("block_binding").text("prefix_mismatch_behavior") == "drop_block"
	}
	for _, tool := range body.list("tools") {
		tool.only("name description input_schema cache_control")
		addTool(&req, tool, "input_schema")
		eachSchema(tool["input_schema"], func(schema object) {
			for name := range schema.child("properties") {
				require(isName(strings.ReplaceAll(name, ".", "_"), 64), "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'")
			}
		})
	}
	if format := body.child("output_config").child("format"); format != nil {
		require(string(format.child("schema")["additionalProperties"]) == "false", "output_config.format.schema: 'additionalProperties' must be false")
		req.Schema = format["schema"]
	}

	d.prefix, d.ids = sha256.New(), map[string]bool{}
	d.bind(body["system"])
	d.bind(body["tools"])
	turns := body.list("messages")
	require(len(turns) > 0 && turns[0].text("role") == "user", "messages: first message must use the \"user\" role")
	require(turns[len(turns)-1].text("role") == "user", "This model does not support assistant message prefill.")
	for _, turn := range turns {
		turn.only("role content")
		req.Messages = append(req.Messages, d.readTurn(turn)...)
		d.bind(turn["content"])
	}
	requirePairs(req.Messages)
	return req
}

// bind adds to what the next thinking block is signed over: the value, however it is spelt.
func (d *anthropicDialect) bind(raw json.RawMessage) {
	var value any
	_ = json.Unmarshal(raw, &value) // absent is nil
	blocks, _ := value.([]any)
	for _, block := range blocks {
		if block, ok := block.(fields); ok {
			delete(block, "cache_control") // the mark moves with every turn
		}
	}
	fmt.Fprint(d.prefix, encode(value))
}

func (d *anthropicDialect) signature(thinking string) string {
	return sign(thinking) + "." + sign(d.prefix.Sum(nil))
}

func (d *anthropicDialect) readTurn(turn object) (messages []llm.Message) {
	message := llm.Message{Role: llm.Role(turn.text("role"))}
	require(message.Role == llm.User || message.Role == llm.Assistant, "messages: Unexpected role %q", message.Role)
	for _, block := range blocksOf(turn) {
		switch kind := block.text("type"); {
		case kind == "thinking" && message.Role == llm.Assistant:
			require(strings.HasPrefix(block.text("signature"), sign(block.text("thinking"))+"."), "Invalid `signature` in `thinking` block")
			require(d.dropUnbound || block.text("signature") == d.signature(block.text("thinking")), "The thinking block is bound to a different conversation.")
		case kind == "tool_use" && message.Role == llm.Assistant:
			id := block.text("id")
			require(isName(id, 256), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
			require(!d.ids[id], "`tool_use` ids must be unique")
			require(block.child("input") != nil && block.text("name") != "", "tool_use.input: Input should be a valid dictionary")
			d.ids[id] = true
			message.Calls = append(message.Calls, llm.ToolCall{ID: id, Name: block.text("name"), Args: string(block["input"])})
		case kind == "tool_result" && message.Role == llm.User:
			require(message.Text == "" && message.Images == nil, "`tool_result` blocks must come first in their message")
			result := llm.Message{Role: llm.Tool, CallID: block.text("tool_use_id"), IsError: get[bool](block, "is_error")}
			for _, part := range blocksOf(block) {
				readBlock(part, &result)
			}
			require(!result.IsError || result.Images == nil, "tool_result: all content must be type `text` if `is_error` is true")
			messages = append(messages, result)
		case kind == "text" && message.Text != "" && message.Role == llm.User: // two of the caller's messages in one turn
			messages, message = append(messages, message), llm.Message{Role: llm.User}
			readBlock(block, &message)
		default:
			readBlock(block, &message)
		}
	}
	if len(messages) == 0 || message.Text != "" || message.Images != nil {
		messages = append(messages, message)
	}
	return messages
}

func blocksOf(holder object) []object {
	if holder.isText("content") {
		return []object{{"type": json.RawMessage(`"text"`), "text": holder["content"]}}
	}
	blocks := holder.list("content")
	require(len(blocks) > 0, "messages: all messages must have non-empty content")
	return blocks
}

func readBlock(block object, message *llm.Message) {
	if block.text("type") == "image" && message.Role != llm.Assistant {
		source := block.child("source")
		message.Images = append(message.Images, imageOf("data:"+source.text("media_type")+";base64,"+source.text("data")))
		return
	}
	require(block.text("type") == "text", "Unexpected block of type %q", block.text("type"))
	require(strings.TrimSpace(block.text("text")) != "", "messages: text content blocks must contain non-whitespace text")
	message.Text += block.text("text")
}

func (d *anthropicDialect) start(out *events, block fields) {
	out.named("content_block_start", fields{"index": d.blocks, "content_block": block})
}

func (d *anthropicDialect) delta(out *events, kind, field, piece string) {
	out.named("content_block_delta", fields{"index": d.blocks, "delta": fields{"type": kind, field: piece}})
}

func (d *anthropicDialect) stop(out *events) {
	out.named("content_block_stop", fields{"index": d.blocks})
	d.blocks++
}

func (d *anthropicDialect) begin(out *events) {
	out.named("message_start", fields{"message": fields{"role": "assistant", "content": []fields{}, "usage": fields{"output_tokens": 1}}})
	out.named("ping", fields{})
	d.start(out, fields{"type": "thinking", "thinking": "", "signature": ""})
	for _, piece := range fragments(thought) {
		d.delta(out, "thinking_delta", "thinking", piece)
	}
	d.delta(out, "signature_delta", "signature", d.signature(thought))
	d.stop(out)
	out.named("an_event_from_the_future", fields{"delta": 1})
}

func (d *anthropicDialect) text(out *events, piece string) {
	if !d.inText {
		d.inText = true
		d.start(out, fields{"type": "text", "text": ""})
	}
	d.delta(out, "text_delta", "text", piece)
}

func (d *anthropicDialect) end(out *events, reply *llm.Reply) {
	if d.inText {
		d.stop(out)
	}
	for _, call := range reply.Message.Calls {
		d.start(out, fields{"type": "tool_use", "id": call.ID, "name": call.Name, "input": fields{}})
		d.delta(out, "input_json_delta", "partial_json", "")
		if call.Args != "{}" {
			for _, piece := range fragments(call.Args) {
				d.delta(out, "input_json_delta", "partial_json", piece)
			}
		}
		d.stop(out)
	}
	reason := map[llm.Stop]string{llm.StopEnd: "end_turn", llm.StopCalls: "tool_use", llm.StopLength: "max_tokens", llm.StopRefusal: "refusal"}[reply.Stop]
	reason = cmp.Or(reason, string(reply.Stop)) // a script may give one of the API's own
	u := reply.Usage
	out.named("message_delta", fields{"delta": fields{"stop_reason": reason}, "usage": fields{
		"input_tokens": u.Input, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite, "output_tokens": u.Output}})
	out.named("message_stop", fields{})
}

func (d *anthropicDialect) failure(err *llm.Error) (int, any) {
	status, detail := http.StatusBadRequest, fields{"type": "invalid_request_error", "message": err.Message}
	switch err.Kind {
	case llm.Overflow:
		detail["message"] = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", err.Window+1, err.Window)
	case llm.BadKey:
		status, detail = http.StatusUnauthorized, fields{"type": "authentication_error", "message": "invalid x-api-key"}
	case llm.UnknownModel:
		status, detail = http.StatusNotFound, fields{"type": "not_found_error", "message": "model: " + err.Message}
	case llm.RateLimited:
		status, detail = http.StatusTooManyRequests, fields{"type": "rate_limit_error", "message": "Too many requests."}
	case llm.OutOfMoney:
		status = http.StatusTooManyRequests
		detail = fields{"type": "rate_limit_error", "message": "Limit reached.", "details": fields{"error_code": "workspace_spend_limit_reached"}}
	case llm.Unavailable:
		status, detail = 529, fields{"type": "overloaded_error", "message": "Overloaded"}
	}
	return status, fields{"type": "error", "error": detail}
}
