// Package schematool gives tool calls to a model that has none, through its server's schema-constrained output.
//
// The tools are listed in the system prompt, one a line. The model writes {"name":…,"arguments":…}, the form that
// small models have seen most, and its earlier calls are shown to it in the same form.
package schematool

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

// defaultMaxTokens ends a reply in which a small model repeats itself for ever.
const defaultMaxTokens = 1024

type model struct{ llm.Model }

// Wrap makes a model's tool calls out of constrained text. It makes one call a turn.
func Wrap(inner llm.Model) llm.Model { return model{inner} }

func (m model) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	inner := req
	inner.Tools, inner.Options.ToolChoice, inner.Options.OneCall = nil, "", false
	if len(req.Tools) == 0 {
		inner.Messages = flatten(req.Messages, "")
		return m.Model.Generate(ctx, inner, onText)
	}

	// Plain text is one more tool. The prompt is the same whatever the tool choice, so that it stays cached.
	say := sayTool(req.Tools)
	offered := append(slices.Clip(req.Tools), say)
	listed := offered
	if req.Options.ToolChoice != "" {
		listed = req.Tools
	}
	inner.System = strings.TrimSpace(req.System + "\n\n" + describe(listed))
	inner.Messages = flatten(req.Messages, say.Name)
	inner.MaxTokens = cmp.Or(req.MaxTokens, defaultMaxTokens)
	if req.Schema != nil {
		return m.Model.Generate(ctx, inner, onText)
	}
	inner.Schema = grammar(slices.DeleteFunc(slices.Clone(offered), func(tool llm.ToolDef) bool {
		switch choice := req.Options.ToolChoice; choice {
		case "":
			return false
		case llm.ChooseAny:
			return tool.Name == say.Name
		case llm.ChooseNone:
			return tool.Name != say.Name
		default:
			return tool.Name != choice
		}
	}))

	speech := &speech{tool: say.Name, out: wire.Text{OnText: onText}}
	reply, err := m.Model.Generate(ctx, inner, speech.take)
	if err != nil {
		return nil, err
	}
	unpack(reply, speech)
	return reply, nil
}

func sayTool(tools []llm.ToolDef) llm.ToolDef {
	name := "reply"
	for slices.ContainsFunc(tools, func(tool llm.ToolDef) bool { return tool.Name == name }) {
		name += "_"
	}
	return llm.ToolDef{
		Name: name, Description: "Answer the user, once you know the answer or when no tool is needed.",
		Schema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`),
	}
}

// flatten rewrites calls and results as plain turns that alternate, as simple chat templates demand.
func flatten(messages []llm.Message, sayName string) (flat []llm.Message) {
	names := map[string]string{}
	for _, message := range messages {
		turn := llm.Message{Role: message.Role, Text: message.Text, Images: message.Images}
		switch {
		case message.Role == llm.Tool:
			turn.Role, turn.Text = llm.User, "Result of "+names[message.CallID]+":\n"+message.Text
		case len(message.Calls) > 0:
			lines := make([]string, len(message.Calls))
			for i, call := range message.Calls {
				names[call.ID] = call.Name
				lines[i] = spell(call.Name, json.RawMessage(wire.ObjectArgs(call.Args)))
			}
			turn.Text = strings.Join(lines, "\n")
		case message.Role == llm.Assistant && sayName != "":
			turn.Text = spell(sayName, plainjson.Encode(wire.Object{"text": message.Text}))
		}
		if last := len(flat) - 1; last >= 0 && flat[last].Role == turn.Role {
			flat[last].Text += "\n\n" + turn.Text
			flat[last].Images = slices.Concat(flat[last].Images, turn.Images)
		} else {
			flat = append(flat, turn)
		}
	}
	return flat
}

type call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func spell(name string, args json.RawMessage) string {
	return string(plainjson.Encode(call{name, args}))
}

// unpack turns a reply's text into the call or the words that it stands for.
func unpack(reply *llm.Reply, speech *speech) {
	raw := reply.Message.Text
	var made call
	// A server that ignores the schema may put prose or a code fence around the call.
	start := max(strings.Index(raw, "{"), 0)
	parsed := json.NewDecoder(strings.NewReader(raw[start:])).Decode(&made) == nil && made.Name != ""
	said := raw
	switch {
	case parsed && made.Name == speech.tool:
		var args struct{ Text string }
		if json.Unmarshal(made.Arguments, &args) == nil {
			said = args.Text
		}
	case parsed:
		args := "{}"
		if !wire.IsNull(made.Arguments) {
			args = string(plainjson.Encode(made.Arguments))
		}
		said = ""
		reply.Message.Calls = []llm.ToolCall{{ID: wire.NewCallID(), Name: made.Name, Args: args}}
		reply.Stop = llm.StopCalls
	case speech.name != "" && speech.name != speech.tool: // cut off in its arguments
		said = ""
		_, args, _ := strings.Cut(raw, `"arguments":`)
		reply.Message.Calls = []llm.ToolCall{{ID: wire.NewCallID(), Name: speech.name, Args: cmp.Or(strings.TrimSpace(args), "{")}}
		if reply.Stop != llm.StopLength {
			reply.Stop = llm.StopCalls
		}
	case speech.name != "":
		said = ""
	}
	if rest, ok := strings.CutPrefix(said, speech.out.String()); ok {
		speech.out.Add(rest)
	}
	reply.Message.Text = speech.out.String()
	if reply.Message.Opaque != nil {
		reply.Message.Opaque.Data = nil // it belongs to text that is never sent back
	}
}
