package openai

import (
	"context"
	"encoding/json"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

const minOutputTokens = 16

// Responses is a model behind the Responses API. Nothing is stored at the provider.
type Responses struct{ client wire.Client }

// NewResponses makes a Responses client.
func NewResponses(endpoint wire.Endpoint) *Responses {
	return &Responses{client: wire.Client{Endpoint: endpoint}}
}

// Info implements llm.Model.
func (r *Responses) Info() llm.Info { return r.client.Info }

// Generate implements llm.Model.
func (r *Responses) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	return r.client.Negotiate(func(terms *wire.Terms) (*llm.Reply, error) {
		stream := &responsesStream{client: &r.client, text: wire.Text{OnText: onText}}
		if err := r.client.Stream(ctx, wire.Call{Path: "/responses", Body: r.body(req, terms)}, stream.take); err != nil {
			return nil, err
		}
		return stream.reply(req.Messages)
	})
}

func (r *Responses) body(req llm.Request, terms *wire.Terms) wire.Object {
	body := wire.Object{"model": r.client.Model, "stream": true, "store": false}
	terms.Set(body, "include", []string{"reasoning.encrypted_content"}, "encrypted content is not")
	if req.MaxTokens > 0 {
		body["max_output_tokens"] = max(req.MaxTokens, minOutputTokens)
	}
	if req.Schema != nil {
		if wire.IsPlainObject(req.Schema) && terms.Try("response_format", "text.format") {
			body["text"] = wire.Object{"format": wire.Object{"type": "json_schema", "name": "reply", "schema": req.Schema, "strict": false}}
		} else {
			req.System = wire.AskForJSON(req.System, req.Schema)
		}
	}
	if req.System != "" {
		body["instructions"] = req.System
	}
	if len(req.Tools) > 0 {
		tools := make([]wire.Object, len(req.Tools))
		for i, tool := range req.Tools {
			tools[i] = function(tool)
			tools[i]["type"], tools[i]["strict"] = "function", false
		}
		body["tools"] = tools
		setToolChoice(body, terms, req.Options, wire.Object{"type": "function", "name": req.Options.ToolChoice})
	}
	terms.Sampling(body, req.Options)
	if req.Options.Effort != "" {
		terms.Set(body, "reasoning", wire.Object{"effort": req.Options.Effort})
	}
	input := []any{}
	for _, message := range r.client.History(req.Messages, terms) {
		input = append(input, r.items(message, terms)...)
	}
	body["input"] = input
	return body
}

// responsesKept is a reply's output, to go back as it came.
type responsesKept struct {
	Items  []json.RawMessage `json:"items"`
	Digest string            `json:"digest"`
}

func (r *Responses) items(message llm.Message, terms *wire.Terms) (items []any) {
	switch message.Role {
	case llm.Tool:
		return []any{wire.Object{"type": "function_call_output", "call_id": message.CallID, "output": inputContent(message)}}
	case llm.Assistant:
	default:
		return []any{wire.Object{"role": "user", "content": inputContent(message)}}
	}
	// Reasoning is encrypted for one organisation, so after a change of key it can't be read.
	var kept responsesKept
	if r.client.Kept(message, &kept) && kept.Digest == wire.Digest(message) && terms.Try("could not be verified", "could not be decrypted") {
		for _, item := range kept.Items {
			items = append(items, item)
		}
		return items
	}
	if message.Text != "" {
		items = append(items, wire.Object{"role": "assistant", "content": message.Text})
	}
	for _, call := range message.Calls {
		items = append(items, wire.Object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	return items
}

func inputContent(message llm.Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	var parts []wire.Object
	if message.Text != "" {
		parts = append(parts, wire.Object{"type": "input_text", "text": message.Text})
	}
	for _, image := range message.Images {
		parts = append(parts, wire.Object{"type": "input_image", "image_url": wire.DataURL(image)})
	}
	return parts
}
