// Package openai speaks OpenAI's APIs: Chat Completions as all compatible endpoints vary it, Responses, and embeddings.
package openai

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

// Habits are the ways in which an endpoint departs from the common form of Chat Completions.
type Habits struct {
	MaxCompletionTokens bool // in place of max_tokens
	SignedCalls         bool // every call in the history needs a thought signature
	SingleTypes         bool // a schema's type can't be a list
	ReasoningBack       bool // every assistant message needs reasoning_content
	NoSchema            bool // takes no json_schema
	AskForCache         bool // caches a prompt only when told to
	MayTruncate         bool // may drop the start of a long prompt without a word
}

// Chat is a model behind Chat Completions.
type Chat struct {
	client wire.Client
	habits Habits

	// What the endpoint has taught us about tools; see Generate.
	responses                 *Responses
	useResponses, noReasoning atomic.Bool
}

// NewChat makes a Chat Completions client.
func NewChat(endpoint wire.Endpoint, habits Habits) *Chat {
	return &Chat{client: wire.Client{Endpoint: endpoint}, habits: habits, responses: NewResponses(endpoint)}
}

// Info implements llm.Model.
func (c *Chat) Info() llm.Info { return c.client.Info }

// complete asks Chat Completions for a reply.
func (c *Chat) complete(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	return c.client.Negotiate(func(terms *wire.Terms) (*llm.Reply, error) {
		stream := &chatStream{client: &c.client, text: wire.Text{OnText: onText}}
		if err := c.client.Stream(ctx, wire.Call{Path: "/chat/completions", Body: c.body(req, terms)}, stream.take); err != nil {
			return nil, err
		}
		reply, err := stream.reply(req.Messages)
		if err == nil && c.habits.MayTruncate {
			err = c.checkTruncation(ctx, req, reply.Usage, stream.fingerprint)
		}
		return reply, err
	})
}

func (c *Chat) body(req llm.Request, terms *wire.Terms) wire.Object {
	body := wire.Object{"model": c.client.Model, "stream": true}
	terms.Set(body, "stream_options", wire.Object{"include_usage": true}, "include_usage")
	if !terms.Allows("'stream'", `"stream"`, "streaming", "stream is", "stream mode") {
		delete(body, "stream")
		delete(body, "stream_options")
	}
	if c.habits.AskForCache {
		terms.Set(body, "cache_control", wire.Object{"type": "ephemeral"})
	}
	if req.MaxTokens > 0 {
		if !c.habits.MaxCompletionTokens && terms.Assume("use 'max_completion_tokens'") {
			body["max_tokens"] = req.MaxTokens
		} else {
			body["max_completion_tokens"] = req.MaxTokens
		}
	}
	if req.Schema != nil {
		if c.habits.SingleTypes {
			req.Schema = wire.SingleTypes(req.Schema)
		}
		if !c.habits.NoSchema && terms.Try("response_format", "json_schema") {
			body["response_format"] = wire.Object{"type": "json_schema", "json_schema": wire.Object{"name": "reply", "schema": req.Schema, "strict": false}}
		} else {
			req.System = wire.AskForJSON(req.System, req.Schema)
		}
	}
	options := req.Options
	if len(req.Tools) > 0 {
		if c.noReasoning.Load() {
			body["reasoning_effort"], options.Effort = "none", ""
		}
		tools := make([]wire.Object, len(req.Tools))
		singleTypes := c.habits.SingleTypes || !terms.Assume("proto field is not repeating")
		for i, tool := range req.Tools {
			if singleTypes {
				tool.Schema = wire.SingleTypes(tool.Schema)
			}
			tools[i] = wire.Object{"type": "function", "function": function(tool)}
		}
		body["tools"] = tools
		setToolChoice(body, terms, options, wire.Object{"type": "function", "function": wire.Object{"name": options.ToolChoice}})
	}
	terms.Sampling(body, options)
	terms.Penalties(body, options)
	if options.Seed != nil {
		terms.Set(body, "seed", *options.Seed)
	}
	if options.Effort != "" {
		terms.Set(body, "reasoning_effort", options.Effort)
	}
	if len(options.Stop) > 0 {
		body["stop"] = options.Stop
	}
	body["messages"] = c.messages(req, terms)
	return body
}

func function(tool llm.ToolDef) wire.Object {
	return wire.Object{"name": tool.Name, "description": tool.Description, "parameters": wire.ToolSchema(tool.Schema)}
}

func setToolChoice(body wire.Object, terms *wire.Terms, options llm.Options, named wire.Object) {
	switch options.ToolChoice {
	case "":
	case llm.ChooseNone:
		terms.Set(body, "tool_choice", "none")
	case llm.ChooseAny:
		terms.Set(body, "tool_choice", "required")
	default:
		terms.Set(body, "tool_choice", named)
	}
	if options.OneCall {
		terms.Set(body, "parallel_tool_calls", false)
	}
}

func (c *Chat) messages(req llm.Request, terms *wire.Terms) []wire.Object {
	out := make([]wire.Object, 0, len(req.Messages)+1)
	history := c.client.History(req.Messages, terms)
	switch {
	case req.System == "":
	case len(history) == 0 || terms.Allows("system role", "role 'system'", "support 'system'", "system message", "developer instruction"):
		out = append(out, wire.Object{"role": "system", "content": req.System})
	default:
		history[0].Text = req.System + "\n\n" + history[0].Text
	}
	var pictures []llm.Image // a tool message holds only text, so its images follow the last result
	for i, message := range history {
		switch message.Role {
		case llm.Assistant:
			out = append(out, c.assistantMessage(message, terms))
		case llm.Tool:
			out = append(out, wire.Object{"role": "tool", "tool_call_id": message.CallID, "content": message.Text})
			pictures = append(pictures, message.Images...)
			if len(pictures) > 0 && (i+1 == len(history) || history[i+1].Role != llm.Tool) {
				out = append(out, userMessage("The images from the tool results above:", pictures))
				pictures = nil
			}
		default:
			out = append(out, userMessage(message.Text, message.Images))
		}
	}
	return out
}

func userMessage(text string, images []llm.Image) wire.Object {
	if len(images) == 0 {
		return wire.Object{"role": "user", "content": text}
	}
	var parts []wire.Object
	if text != "" {
		parts = append(parts, wire.Object{"type": "text", "text": text})
	}
	for _, image := range images {
		parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": wire.DataURL(image)}})
	}
	return wire.Object{"role": "user", "content": parts}
}

// chatKept are the fields of a reply that we don't know, and so send back.
type chatKept struct {
	Message  map[string]json.RawMessage            `json:"message,omitempty"`
	Calls    map[string]map[string]json.RawMessage `json:"calls,omitempty"`    // by id
	Thinking string                                `json:"thinking,omitempty"` // that began the content
}

func (c *Chat) assistantMessage(message llm.Message, terms *wire.Terms) wire.Object {
	var kept chatKept
	c.client.Kept(message, &kept)
	out := wire.Object{}
	if c.habits.ReasoningBack || len(message.Calls) > 0 && kept.Message["reasoning_content"] == nil && !terms.Assume("reasoning_content") {
		out["reasoning_content"] = ""
	}
	for _, name := range slices.Sorted(maps.Keys(kept.Message)) {
		// Some endpoints write a field that they refuse to read.
		if lower := strings.ToLower(name); terms.Try("'"+lower+"'", `"`+lower+`"`, "."+lower) {
			out[name] = kept.Message[name]
		}
	}
	if kept.Thinking != "" {
		message.Text = kept.Thinking + "\n\n" + message.Text
	}
	out["role"], out["content"] = "assistant", message.Text
	if len(message.Calls) == 0 {
		return out
	}
	if message.Text == "" {
		out["content"] = nil
	}
	calls := make([]wire.Object, len(message.Calls))
	for i, call := range message.Calls {
		calls[i] = wire.Object{}
		// Gemini signs only the first call of a message.
		if i == 0 && kept.Calls[call.ID]["extra_content"] == nil && (c.habits.SignedCalls || !terms.Assume("thought_signature")) {
			calls[i]["extra_content"] = wire.Object{"google": wire.Object{"thought_signature": "skip_thought_signature_validator"}}
		}
		for name, value := range kept.Calls[call.ID] {
			calls[i][name] = value
		}
		calls[i]["id"], calls[i]["type"] = call.ID, "function"
		calls[i]["function"] = wire.Object{"name": call.Name, "arguments": call.Args}
	}
	out["tool_calls"] = calls
	return out
}
