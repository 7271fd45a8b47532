// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

const (
	apiVersion       = "2023-06-01"
	bindingBeta      = "thinking-binding-controls-2026-08-01"
	defaultMaxTokens = 8192
	roomyMaxTokens   = 32000 // thinking counts too
	maxPauses        = 5
)

// Model is a model behind the Messages API.
type Model struct{ client wire.Client }

// New makes a Messages client.
func New(endpoint wire.Endpoint) *Model { return &Model{client: wire.Client{Endpoint: endpoint}} }

// Info implements llm.Model.
func (m *Model) Info() llm.Info { return m.client.Info }

// Generate implements llm.Model.
func (m *Model) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	return m.client.Negotiate(func(terms *wire.Terms) (*llm.Reply, error) {
		call, history := m.call(req, terms)
		stream := &stream{client: &m.client, text: wire.Text{OnText: onText}}
		for range maxPauses {
			if err := m.client.Stream(ctx, call, stream.take); err != nil {
				return nil, err
			}
			if !stream.resume() {
				break
			}
			call.Body["messages"] = append(history.turns, turn{Role: "assistant", Content: stream.content()})
		}
		return stream.reply(req.Messages, history.prefix())
	})
}

func (m *Model) call(req llm.Request, terms *wire.Terms) (wire.Call, *transcript) {
	body := wire.Object{
		"model": m.client.Model, "stream": true,
		"max_tokens": cmp.Or(req.MaxTokens, min(cmp.Or(m.client.MaxOutput, defaultMaxTokens), roomyMaxTokens)),
	}
	if m.isClassic() {
		terms.Sampling(body, req.Options)
	}
	if len(req.Options.Stop) > 0 {
		body["stop_sequences"] = req.Options.Stop
	}
	output := wire.Object{}
	if req.Options.Effort != "" && terms.Try("effort") {
		output["effort"] = req.Options.Effort
	}
	if req.Schema != nil {
		if schema, ok := closedSchema(req.Schema); ok && terms.Try("output_config.format", "output format", "schema") {
			output["format"] = wire.Object{"type": "json_schema", "schema": schema}
		} else {
			req.System = wire.AskForJSON(req.System, req.Schema)
		}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	if req.System != "" {
		body["system"] = req.System
	}
	m.setTools(body, req, terms)

	history := m.transcript(req, body, terms)
	if m.client.Platform == nil {
		terms.Set(body, "cache_control", wire.Object{"type": "ephemeral"})
	} else if terms.Allows("cache_control", "prompt caching") { // the clouds take the mark only on a block
		history.markForCache()
	}
	body["messages"] = history.turns
	headers := map[string]string{"anthropic-version": apiVersion}
	if m.client.Bearer {
		headers["Authorization"] = "Bearer " + m.client.Key
	} else if m.client.Key != "" {
		headers["x-api-key"] = m.client.Key
	}
	// A thinking block is signed over all that came before it. After an edit, the API must be told to drop it.
	if history.hasThinking && (history.edited || !terms.Assume("bound to a different conversation")) && terms.Try("block_binding", bindingBeta) {
		headers["anthropic-beta"] = bindingBeta
		body["thinking"] = wire.Object{"type": "adaptive", "block_binding": wire.Object{"prefix_mismatch_behavior": "drop_block"}}
	}
	return wire.Call{Path: "/messages", Headers: headers, Body: body}, history
}

// isClassic is false for the generations that refuse a temperature and a forced tool.
func (m *Model) isClassic() bool {
	_, version, isClaude := strings.Cut(m.client.Model, "claude") // a cloud or a gateway puts its own words in front
	major := 0
	_, _ = fmt.Sscanf(strings.TrimLeft(version, "-abcdefghijklmnopqrstuvwxyz"), "%d", &major) // a name without one is taken for new
	return !isClaude || major == 3 || major == 4
}

func (m *Model) setTools(body wire.Object, req llm.Request, terms *wire.Terms) {
	if len(req.Tools) == 0 {
		return
	}
	tools := make([]wire.Object, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = wire.Object{"name": tool.Name, "description": tool.Description, "input_schema": wire.ToolSchema(tool.Schema)}
	}
	body["tools"] = tools

	choice := wire.Object{"type": "auto"}
	switch wish := req.Options.ToolChoice; {
	case wish == llm.ChooseNone:
		body["tool_choice"] = wire.Object{"type": "none"}
		return
	case wish == llm.ChooseAny && m.isClassic():
		choice["type"] = "any"
	case wish != "" && m.isClassic():
		choice["type"], choice["name"] = "tool", wish
	case !req.Options.OneCall:
		return
	}
	if req.Options.OneCall {
		choice["disable_parallel_tool_use"] = true
	}
	terms.Set(body, "tool_choice", choice)
}
