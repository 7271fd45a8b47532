package llmtest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// thought is what every fake model thinks before it answers, and must be given back.
const thought = "Let me <think> & see."

type chatDialect struct {
	api       API
	allowance int
	wantUsage bool
}

func (d *chatDialect) path() string { return "/v1/chat/completions" }

func (d *chatDialect) read(_ http.Header, body object) llm.Request {
	body.only("model messages tools tool_choice parallel_tool_calls stream stream_options max_tokens max_completion_tokens " +
		"temperature top_p frequency_penalty presence_penalty seed stop reasoning_effort response_format user n")
	d.wantUsage = get[bool](body.child("stream_options"), "include_usage")
	req := llm.Request{Options: readOptions(body), MaxTokens: cmp.Or(get[int](body, "max_completion_tokens"), get[int](body, "max_tokens"))}
	req.Options.Stop = get[[]string](body, "stop")
	require(d.api != DeepSeek || !body.has("max_completion_tokens"), "Unknown parameter: 'max_completion_tokens'.")
	require(!body.has("tools") || len(body.list("tools")) > 0, "Invalid 'tools': empty array.")
	for _, tool := range body.list("tools") {
		require(tool.text("type") == "function", "Missing required parameter: 'tools[].type'.")
		addTool(&req, tool.child("function"), "parameters")
		eachSchema(tool.child("function")["parameters"], func(schema object) {
			require(d.api != Gemini || !schema.isList("type"), `Invalid JSON payload received. Unknown name "type": Proto field is not repeating, cannot start list.`)
		})
	}
	if d.api == Azure {
		require(body.text("reasoning_effort") != "none", "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
		require(!body.has("tools"), "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
	}
	if format := body.child("response_format"); format.text("type") == "json_schema" {
		require(d.api != DeepSeek, "This response_format type is unavailable now")
		require(isName(format.child("json_schema").text("name"), 64), "Missing required parameter: 'response_format.json_schema.name'.")
		req.Schema = format.child("json_schema")["schema"]
	}
	for _, raw := range body.list("messages") {
		message := llm.Message{Role: llm.Role(raw.text("role"))}
		require(raw.has("content") || raw.has("tool_calls"), "Invalid value for 'content': expected a string, got null.")
		readChatContent(raw, &message)
		switch message.Role {
		case "system", "developer":
			req.System += message.Text
			continue
		case llm.User:
			raw.only("role content name")
		case llm.Tool:
			raw.only("role content tool_call_id")
			message.CallID = raw.text("tool_call_id")
		case llm.Assistant:
			d.readAssistant(raw, &message, len(req.Tools) > 0)
		default:
			require(false, "Invalid value for 'role': %q.", message.Role)
		}
		req.Messages = append(req.Messages, message)
	}
	requirePairs(req.Messages)
	d.checkAllowance(req)
	return req
}

// longestReply is what OpenRouter supposes of a request that names no limit.
const longestReply = 65536

// checkAllowance refuses a request that is more than a small account allows.
func (d *chatDialect) checkAllowance(req llm.Request) {
	reply, total := cmp.Or(req.MaxTokens, longestReply), req.EstimateTokens()+req.MaxTokens
	switch {
	case d.allowance == 0:
	case d.api == OpenRouter && reply > d.allowance:
		refuse(http.StatusPaymentRequired, fields{"error": fields{"code": 402, "message": fmt.Sprintf(
			"This request requires more credits, or fewer max_tokens. You requested up to %d tokens, but can only afford %d.", reply, d.allowance)}})
	case d.api == Groq && total > d.allowance:
		refuse(http.StatusRequestEntityTooLarge, fields{"error": fields{"type": "tokens", "code": "rate_limit_exceeded", "message": fmt.Sprintf(
			"Request too large for model `fake-model` on tokens per minute (TPM): Limit %d, Requested %d, please reduce your message size and try again.",
			d.allowance, total)}})
	}
}

func readChatContent(raw object, message *llm.Message) {
	if raw.isText("content") {
		message.Text = raw.text("content")
		return
	}
	for _, part := range raw.list("content") {
		if part.text("type") == "text" {
			message.Text += part.text("text")
			continue
		}
		require(part.text("type") == "image_url" && message.Role == llm.User, "Only messages with role 'user' may have parts of type %q.", part.text("type"))
		message.Images = append(message.Images, imageOf(part.child("image_url").text("url")))
	}
}

func (d *chatDialect) readAssistant(raw object, message *llm.Message, hasTools bool) {
	raw.only("role content name refusal tool_calls " + map[API]string{OpenRouter: "reasoning reasoning_details", Groq: "reasoning", DeepSeek: "reasoning_content"}[d.api])
	if d.api == DeepSeek && hasTools {
		require(raw.has("reasoning_content"), "The reasoning_content in the thinking mode must be passed back to the API.")
	}
	for _, detail := range raw.list("reasoning_details") {
		require(detail.text("signature") == sign(detail.text("text")), "Invalid signature in thinking block.")
	}
	require(!raw.has("tool_calls") || len(raw.list("tool_calls")) > 0, "Invalid 'tool_calls': empty array.")
	for i, call := range raw.list("tool_calls") {
		call.only("id type function " + map[API]string{Gemini: "extra_content"}[d.api])
		function := call.child("function")
		require(call.text("type") == "function" && function.text("name") != "", "Missing required parameter: 'tool_calls[].function.name'.")
		require(len(call.text("id")) <= 40, "Invalid 'tool_calls[].id': string too long.")
		require(strings.HasPrefix(strings.TrimSpace(function.text("arguments")), "{"), "Invalid 'tool_calls[].function.arguments'.")
		if d.api == Gemini && i == 0 {
			signature := call.child("extra_content").child("google").text("thought_signature")
			require(signature == sign(function.text("name")) || signature == "skip_thought_signature_validator", "Function call is missing a thought_signature.")
		}
		message.Calls = append(message.Calls, llm.ToolCall{ID: call.text("id"), Name: function.text("name"), Args: function.text("arguments")})
	}
}

func chunk(delta fields, finish any) fields {
	return fields{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "fake-model",
		"choices": []fields{{"index": 0, "delta": delta, "finish_reason": finish}}}
}

func (d *chatDialect) begin(out *events) {
	if d.api == OpenRouter {
		out.raw(": OPENROUTER PROCESSING")
	}
	out.data(chunk(fields{"role": "assistant", "content": "", "refusal": nil}, nil))
	for _, piece := range fragments(thought) {
		switch d.api {
		case DeepSeek:
			out.data(chunk(fields{"content": nil, "reasoning_content": piece}, nil))
		case Groq:
			out.data(chunk(fields{"reasoning": piece, "channel": "analysis"}, nil))
		case OpenRouter:
			out.data(chunk(fields{"reasoning": piece, "reasoning_details": []fields{{"type": "reasoning.text", "text": piece, "index": 0}}}, nil))
		}
	}
	if d.api == OpenRouter {
		out.data(chunk(fields{"reasoning_details": []fields{{"type": "reasoning.text", "signature": sign(thought), "index": 0}}}, nil))
	}
}

func (d *chatDialect) text(out *events, piece string) { out.data(chunk(fields{"content": piece}, nil)) }

func (d *chatDialect) end(out *events, reply *llm.Reply) {
	for i, call := range reply.Message.Calls {
		d.writeCall(out, i, call)
	}
	finish := map[llm.Stop]string{llm.StopEnd: "stop", llm.StopCalls: "tool_calls", llm.StopLength: "length", llm.StopRefusal: "content_filter"}[reply.Stop]
	if d.api == Gemini && finish == "tool_calls" {
		finish = "stop"
	}
	u := reply.Usage
	usage := fields{"prompt_tokens": u.Prompt(), "completion_tokens": u.Output, "total_tokens": u.Prompt() + u.Output,
		"prompt_tokens_details": fields{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite}}
	if d.api == OpenRouter {
		usage["cost"] = u.Cost
	}
	last := chunk(fields{}, finish)
	if d.api == Groq {
		last["usage"], last["x_groq"] = usage, fields{"usage": usage}
	}
	out.data(last)
	if d.wantUsage {
		last["choices"], last["usage"] = []fields{}, usage
		out.data(last)
	}
	out.raw("data: [DONE]")
}

func (d *chatDialect) writeCall(out *events, i int, call llm.ToolCall) {
	send := func(delta fields) { out.data(chunk(fields{"tool_calls": []fields{delta}}, nil)) }
	whole := fields{"name": call.Name, "arguments": call.Args}
	switch d.api {
	case Gemini:
		send(fields{"id": "", "type": "function", "function": whole})
		if i == 0 {
			send(fields{"extra_content": fields{"google": fields{"thought_signature": sign(call.Name)}}})
		}
	case Groq:
		send(fields{"index": i, "id": fmt.Sprintf("functions.%.25s:%d", call.Name, i), "type": "function", "function": whole})
	default:
		send(fields{"index": i, "id": call.ID, "type": "function", "function": fields{"name": call.Name, "arguments": ""}})
		for _, piece := range fragments(call.Args) {
			send(fields{"index": i, "function": fields{"arguments": piece}})
		}
	}
}

func (d *chatDialect) failure(err *llm.Error) (int, any) {
	status, body := openAIFailure(err)
	detail := body["error"].(fields)
	if err.Kind == llm.Overflow && d.api != Chat && d.api != Azure {
		detail["code"] = nil
		detail["message"] = map[API]string{
			Gemini: fmt.Sprintf("The input token count exceeds the maximum number of tokens allowed (%d).", err.Window),
			Groq:   "Please reduce the length of the messages or completion.",
		}[d.api]
		if detail["message"] == "" {
			detail["message"] = fmt.Sprintf("This endpoint's maximum context length is %d tokens.", err.Window)
		}
	}
	switch {
	case d.api == Gemini && err.Kind == llm.BadKey:
		return http.StatusBadRequest, []fields{{"error": fields{"code": 400, "message": "Please pass a valid API key", "status": "INVALID_ARGUMENT"}}}
	case d.api == Gemini && err.Kind == llm.OutOfMoney: // it looks like any rate limit, and asks for a retry
		return status, []fields{{"error": fields{"code": 429, "status": "RESOURCE_EXHAUSTED",
			"message": "You exceeded your current quota.\n* Quota exceeded for metric: generate_content_free_tier_requests, limit: 0\nPlease retry in 25.5s."}}}
	case d.api == Gemini:
		if err.Wait > 0 {
			detail["message"] = fmt.Sprintf("%s\nPlease retry in %gs.", detail["message"], err.Wait.Seconds())
		}
		return status, []fields{body}
	case err.Kind == llm.OutOfMoney && (d.api == OpenRouter || d.api == DeepSeek):
		return http.StatusPaymentRequired, fields{"error": fields{"code": 402, "message": "Insufficient balance"}}
	case d.api == OpenRouter && err.Kind != llm.MalformedCall:
		return status, fields{"error": fields{"code": status, "message": detail["message"]}}
	}
	return status, body
}

func openAIFailure(err *llm.Error) (int, fields) {
	status, kind, code, message := http.StatusBadRequest, "invalid_request_error", "", err.Message
	switch err.Kind {
	case llm.Overflow:
		code, message = "context_length_exceeded", "Your input exceeds the context window of this model."
	case llm.MalformedCall:
		code, message = "tool_use_failed", "Failed to call a function. See 'failed_generation' for more details."
	case llm.BadKey:
		status, code, message = http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+err.Message
	case llm.UnknownModel:
		status, code, message = http.StatusNotFound, "model_not_found", "The model `"+err.Message+"` does not exist."
	case llm.RateLimited:
		status, kind, code, message = http.StatusTooManyRequests, "requests", "rate_limit_exceeded", "Rate limit reached."
	case llm.OutOfMoney:
		status, kind, code, message = http.StatusTooManyRequests, "insufficient_quota", "credit_balance_exhausted", "You exceeded your current quota."
	case llm.Unavailable:
		status, kind, message = http.StatusServiceUnavailable, "server_error", "The server had an error."
	}
	return status, fields{"error": fields{"message": message, "type": kind, "code": code}}
}
