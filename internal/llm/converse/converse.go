// Package converse speaks Amazon Bedrock's Converse API, which serves all its models alike.
package converse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

// Model is a model behind Converse. Its endpoint's Platform puts the model's id in the path.
type Model struct{ client wire.Client }

// New makes a Converse client.
func New(endpoint wire.Endpoint) *Model { return &Model{client: wire.Client{Endpoint: endpoint}} }

// Info implements llm.Model.
func (m *Model) Info() llm.Info { return m.client.Info }

// Generate implements llm.Model.
func (m *Model) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	return m.client.Negotiate(func(terms *wire.Terms) (*llm.Reply, error) {
		stream := &stream{client: &m.client, text: wire.Text{OnText: onText}}
		if err := m.client.Stream(ctx, wire.Call{Path: "/converse-stream", Body: m.body(req, terms)}, stream.take); err != nil {
			return nil, err
		}
		return stream.reply(req.Messages)
	})
}

func (m *Model) body(req llm.Request, terms *wire.Terms) wire.Object {
	// There is no choice of "none", so the only way to rule out calls is to offer no tools.
	hasTools := len(req.Tools) > 0 && req.Options.ToolChoice != llm.ChooseNone
	body := wire.Object{"inferenceConfig": inference(req, terms), "messages": m.turns(req.Messages, hasTools, terms)}
	if req.Schema != nil {
		req.System = wire.AskForJSON(req.System, req.Schema)
	}
	if req.System != "" {
		body["system"] = []wire.Object{{"text": req.System}}
	}
	if hasTools {
		body["toolConfig"] = toolConfig(req, terms)
	}
	return body
}

func inference(req llm.Request, terms *wire.Terms) wire.Object {
	config := wire.Object{}
	if req.MaxTokens > 0 {
		config["maxTokens"] = req.MaxTokens
	}
	if req.Options.Temperature != nil {
		terms.Set(config, "temperature", *req.Options.Temperature)
	}
	if req.Options.TopP != nil {
		terms.Set(config, "topP", *req.Options.TopP, "topp", "top_p")
	}
	if len(req.Options.Stop) > 0 {
		config["stopSequences"] = req.Options.Stop
	}
	return config
}

func toolConfig(req llm.Request, terms *wire.Terms) wire.Object {
	tools := make([]wire.Object, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = wire.Object{"toolSpec": wire.Object{
			"name": tool.Name, "description": cmp.Or(tool.Description, tool.Name), "inputSchema": wire.Object{"json": wire.ToolSchema(tool.Schema)},
		}}
	}
	config := wire.Object{"tools": tools}
	switch wish := req.Options.ToolChoice; wish {
	case "":
	case llm.ChooseAny:
		terms.Set(config, "toolChoice", wire.Object{"any": wire.Object{}}, "toolchoice", "tool_choice")
	default:
		terms.Set(config, "toolChoice", wire.Object{"tool": wire.Object{"name": wish}}, "toolchoice", "tool_choice")
	}
	return config
}

type turn struct {
	Role    llm.Role `json:"role"`
	Content []any    `json:"content"`
}

// turns is the history with roles that alternate, beginning and ending with the user.
func (m *Model) turns(messages []llm.Message, hasTools bool, terms *wire.Terms) (turns []turn) {
	add := func(role llm.Role, blocks ...any) {
		if len(turns) == 0 || turns[len(turns)-1].Role != role {
			turns = append(turns, turn{Role: role})
		}
		turns[len(turns)-1].Content = append(turns[len(turns)-1].Content, blocks...)
	}
	history := m.client.History(messages, terms)
	if len(history) > 0 && history[0].Role == llm.Assistant {
		add(llm.User, textBlock("(The conversation so far is left out.)"))
	}
	var pictures []llm.Image // few models take them inside a result, so they follow the last one
	for i, message := range history {
		switch message.Role {
		case llm.Assistant:
			add(llm.Assistant, m.assistantBlocks(message, hasTools, terms)...)
		case llm.Tool:
			add(llm.User, resultBlock(message, hasTools))
			pictures = append(pictures, message.Images...)
			if i+1 == len(history) || history[i+1].Role != llm.Tool {
				add(llm.User, userBlocks("", pictures)...)
				pictures = nil
			}
		default:
			add(llm.User, userBlocks(message.Text, message.Images)...)
		}
	}
	if len(turns) > 0 && turns[len(turns)-1].Role == llm.Assistant {
		add(llm.User, textBlock("Continue."))
	}
	return turns
}

func textBlock(text string) wire.Object { return wire.Object{"text": text} }

func userBlocks(text string, images []llm.Image) (blocks []any) {
	if strings.TrimSpace(text) != "" {
		blocks = append(blocks, textBlock(text))
	}
	for _, image := range images {
		blocks = append(blocks, wire.Object{"image": wire.Object{
			"format": strings.TrimPrefix(image.MediaType, "image/"), "source": wire.Object{"bytes": image.Data},
		}})
	}
	return blocks
}

// resultBlock is text when no tools are offered, since the API then refuses calls and results in the history.
func resultBlock(message llm.Message, hasTools bool) wire.Object {
	text := message.Text
	if strings.TrimSpace(text) == "" {
		text = "(An image follows the results.)"
	}
	if !hasTools {
		return textBlock("[The tool's result]\n" + text)
	}
	return wire.Object{"toolResult": wire.Object{"toolUseId": message.CallID, "content": []any{textBlock(text)}}}
}

func (m *Model) assistantBlocks(message llm.Message, hasTools bool, terms *wire.Terms) (blocks []any) {
	var original kept
	isUnedited := m.client.Kept(message, &original) && original.Digest == wire.Digest(message)
	if isUnedited && terms.Try("reasoningcontent", "signature", "bound to a different conversation") {
		for _, reasoning := range original.Reasoning {
			blocks = append(blocks, wire.Object{"reasoningContent": reasoning})
		}
	}
	if strings.TrimSpace(message.Text) != "" {
		blocks = append(blocks, textBlock(message.Text))
	}
	for _, call := range message.Calls {
		if hasTools {
			blocks = append(blocks, wire.Object{"toolUse": wire.Object{"toolUseId": call.ID, "name": call.Name, "input": json.RawMessage(call.Args)}})
		} else {
			blocks = append(blocks, textBlock(fmt.Sprintf("[Called %s with %s]", call.Name, call.Args)))
		}
	}
	return blocks
}
