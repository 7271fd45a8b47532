// Package ollama speaks Ollama's own API. Its OpenAI-compatible one can't set the context size, and silently drops what doesn't fit.
package ollama

import (
	"context"
	"encoding/json"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

// Model is a model that Ollama serves. It is loaded with a context of the endpoint's Window.
type Model struct{ client wire.Client }

// New makes a client for a base URL without /v1.
func New(endpoint wire.Endpoint) *Model { return &Model{client: wire.Client{Endpoint: endpoint}} }

// Info implements llm.Model.
func (m *Model) Info() llm.Info { return m.client.Info }

type toolCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type message struct {
	Role     llm.Role   `json:"role"`
	Content  string     `json:"content"`
	Thinking string     `json:"thinking,omitempty"`
	Images   [][]byte   `json:"images,omitempty"`
	Calls    []toolCall `json:"tool_calls,omitempty"`
	ToolName string     `json:"tool_name,omitempty"`
	CallID   string     `json:"tool_call_id,omitempty"`
}

type chunk struct {
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Prompt  int    `json:"prompt_eval_count"`
	Cached  int    `json:"prompt_eval_cached_count"`
	Output  int    `json:"eval_count"`
	Error   json.RawMessage
}

type kept struct {
	Thinking string `json:"thinking"`
}

// Generate implements llm.Model.
func (m *Model) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	return m.client.Negotiate(func(terms *wire.Terms) (*llm.Reply, error) {
		reply := &llm.Reply{}
		text, thinking := wire.Text{OnText: onText}, wire.Text{}
		var last chunk
		err := m.client.Stream(ctx, wire.Call{Path: "/api/chat", Body: m.body(req, terms)}, func(event wire.Event) error {
			last = chunk{}
			if err := m.client.Decode(event.Data, &last); err != nil {
				return err
			}
			if !wire.IsNull(last.Error) {
				return m.client.Explain(0, nil, event.Data)
			}
			text.Add(last.Message.Content)
			thinking.Add(last.Message.Thinking)
			for _, call := range last.Message.Calls {
				reply.Message.Calls = append(reply.Message.Calls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Args: string(call.Function.Arguments)})
			}
			if last.Done {
				return wire.ErrDone
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if !last.Done {
			return nil, m.client.Cut()
		}
		if last.Reason == "length" {
			reply.Stop = llm.StopLength
		}
		reply.Message.Text = text.String()
		reply.Usage = llm.Usage{Input: max(last.Prompt-last.Cached, 0), Cached: max(last.Cached, 0), Output: max(last.Output, 0)}
		m.client.Seal(reply, req.Messages)
		if thinking.String() != "" {
			reply.Message.Opaque.Data = plainjson.Encode(kept{thinking.String()})
		}
		return reply, nil
	})
}

func (m *Model) body(req llm.Request, terms *wire.Terms) wire.Object {
	options := wire.Object{"num_ctx": m.client.Window}
	terms.Sampling(options, req.Options)
	terms.Penalties(options, req.Options)
	if req.MaxTokens > 0 {
		options["num_predict"] = req.MaxTokens
	}
	if req.Options.Seed != nil {
		options["seed"] = *req.Options.Seed
	}
	if len(req.Options.Stop) > 0 {
		options["stop"] = req.Options.Stop
	}
	body := wire.Object{
		"model": m.client.Model, "stream": true, "truncate": false, "shift": false,
		"options": options, "messages": m.messages(req, terms),
	}
	if req.Schema != nil {
		body["format"] = req.Schema
	}
	// There is no tool_choice, so the only way to rule out calls is to offer none.
	if len(req.Tools) > 0 && req.Options.ToolChoice != llm.ChooseNone {
		tools := make([]wire.Object, len(req.Tools))
		for i, tool := range req.Tools {
			function := wire.Object{"name": tool.Name, "description": tool.Description, "parameters": wire.ToolSchema(tool.Schema)}
			tools[i] = wire.Object{"type": "function", "function": function}
		}
		body["tools"] = tools
	}
	return body
}

func (m *Model) messages(req llm.Request, terms *wire.Terms) (out []message) {
	if req.System != "" {
		out = append(out, message{Role: "system", Content: req.System})
	}
	names := map[string]string{}
	for _, from := range m.client.History(req.Messages, terms) {
		var original kept
		m.client.Kept(from, &original)
		to := message{Role: from.Role, Content: from.Text, Thinking: original.Thinking, CallID: from.CallID, ToolName: names[from.CallID]}
		for _, image := range from.Images {
			to.Images = append(to.Images, image.Data)
		}
		for _, call := range from.Calls {
			names[call.ID] = call.Name
			encoded := toolCall{ID: call.ID}
			encoded.Function.Name, encoded.Function.Arguments = call.Name, json.RawMessage(call.Args)
			to.Calls = append(to.Calls, encoded)
		}
		out = append(out, to)
	}
	return out
}
