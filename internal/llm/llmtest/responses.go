package llmtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
)

type responsesDialect struct {
	encrypt bool
	late    bool // encrypted reasoning comes only in the last event, as on Azure
	output  []fields
}

func (d *responsesDialect) path() string { return "/v1/responses" }

func (d *responsesDialect) read(_ http.Header, body object) llm.Request {
	body.only("model input instructions tools tool_choice parallel_tool_calls stream store include max_output_tokens temperature top_p reasoning text")
	require(string(body["store"]) == "false", "This fake stores nothing: send store:false.")
	require(!body.has("temperature"), "Unsupported parameter: 'temperature' is not supported with this model.")
	d.encrypt = slices.Contains(get[[]string](body, "include"), "reasoning.encrypted_content")
	req := llm.Request{System: body.text("instructions"), Options: readOptions(body), MaxTokens: get[int](body, "max_output_tokens")}
	require(!body.has("max_output_tokens") || req.MaxTokens >= 16, "Invalid 'max_output_tokens': expected a value >= 16.")
	for _, tool := range body.list("tools") {
		tool.only("type name description parameters strict")
		require(string(tool["strict"]) == "false", "Invalid schema: in strict mode, 'required' must list every property.")
		addTool(&req, tool, "parameters")
	}
	if format := body.child("text").child("format"); format.text("type") == "json_schema" {
		requireObjectRoot(format.child("schema"), "response_format")
		req.Schema = format["schema"]
	}
	reasoned, open := false, false // open: the last message is an assistant's that may go on
	assistant := func() *llm.Message {
		if !open {
			req.Messages, open = append(req.Messages, llm.Message{Role: llm.Assistant}), true
		}
		return &req.Messages[len(req.Messages)-1]
	}
	items := body.list("input")
	for i, item := range items {
		switch kind := item.text("type"); {
		case kind == "reasoning":
			require(item.text("encrypted_content") == sign(item.text("id")), "The encrypted content for item %s could not be verified.", item.text("id"))
			require(item.has("summary"), "Missing required parameter: 'input[].summary'.")
			require(i+1 < len(items) && items[i+1].has("id"), "Item of type 'reasoning' was provided without its required following item.")
			reasoned = true
		case kind == "function_call":
			require(reasoned || !item.has("id"), "Item of type 'function_call' was provided without its required 'reasoning' item.")
			require(len(item.text("call_id")) <= 64 && item.text("name") != "", "Invalid 'input[].call_id' or 'input[].name'.")
			message := assistant()
			message.Calls = append(message.Calls, llm.ToolCall{ID: item.text("call_id"), Name: item.text("name"), Args: item.text("arguments")})
		case item.text("role") == "assistant":
			assistant().Text += readItemContent(item, "content", "output_text").Text
		case kind == "function_call_output":
			message := readItemContent(item, "output", "input_text")
			message.Role, message.CallID = llm.Tool, item.text("call_id")
			req.Messages, reasoned, open = append(req.Messages, message), false, false
		default:
			require(item.text("role") == "user", "Invalid value for 'input[].role'.")
			message := readItemContent(item, "content", "input_text")
			message.Role = llm.User
			req.Messages, reasoned, open = append(req.Messages, message), false, false
		}
	}
	requirePairs(req.Messages)
	return req
}

func readItemContent(item object, field, textType string) (message llm.Message) {
	require(item.has(field), "Missing required parameter: 'input[].%s'.", field)
	if item.isText(field) {
		return llm.Message{Text: item.text(field)}
	}
	for _, part := range item.list(field) {
		if part.text("type") == "input_image" && strings.HasPrefix(textType, "input") {
			message.Images = append(message.Images, imageOf(part.text("image_url")))
			continue
		}
		require(part.text("type") == textType, "Invalid value: %q. Expected %q.", part.text("type"), textType)
		message.Text += part.text("text")
	}
	return message
}

func (d *responsesDialect) done(out *events, item fields) {
	out.named("response.output_item.done", fields{"output_index": len(d.output), "item": item})
	d.output = append(d.output, item)
}

func (d *responsesDialect) begin(out *events) {
	out.named("response.created", fields{"response": fields{"status": "in_progress", "error": nil}})
	item := fields{"type": "reasoning", "id": "rs_1", "summary": []fields{}, "encrypted_content": "partial"}
	out.named("response.output_item.added", fields{"item": item})
	delete(item, "encrypted_content")
	if d.encrypt && !d.late {
		item["encrypted_content"] = sign("rs_1")
	}
	d.done(out, item)
	if d.encrypt {
		item["encrypted_content"] = sign("rs_1") // d.output holds the same item
	}
}

func (d *responsesDialect) text(out *events, piece string) {
	out.named("response.output_text.delta", fields{"item_id": "msg_1", "delta": piece})
}

func (d *responsesDialect) end(out *events, reply *llm.Reply) {
	if text := reply.Message.Text; text != "" {
		d.done(out, fields{"type": "message", "id": "msg_1", "role": "assistant", "content": []fields{{"type": "output_text", "text": text}}})
	}
	for i, call := range reply.Message.Calls {
		item := fields{"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": call.ID, "name": call.Name, "arguments": ""}
		out.named("response.output_item.added", fields{"item": item})
		for _, piece := range fragments(call.Args) {
			out.named("response.function_call_arguments.delta", fields{"item_id": item["id"], "delta": piece})
		}
		item["arguments"] = call.Args
		d.done(out, item)
	}
	u := reply.Usage
	response := fields{"status": "completed", "error": nil, "output": d.output, "usage": fields{"input_tokens": u.Prompt(), "output_tokens": u.Output,
		"input_tokens_details": fields{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite}}}
	if reason := map[llm.Stop]string{llm.StopLength: "max_output_tokens", llm.StopRefusal: "content_filter"}[reply.Stop]; reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", fields{"reason": reason}
	}
	out.named(fmt.Sprint("response.", response["status"]), fields{"response": response})
}

func (d *responsesDialect) failure(err *llm.Error) (int, any) { return openAIFailure(err) }
