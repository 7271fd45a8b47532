package gateway

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

const maxReply = 1 << 20 // tokens

type chatRequest struct {
	Model    string
	Messages []chatMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	ToolChoice    json.RawMessage `json:"tool_choice"`
	ParallelCalls *bool           `json:"parallel_tool_calls"`
	Format        struct {
		Type   string
		Schema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
	Stream        bool
	StreamOptions struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens     *int `json:"max_tokens"`
	MaxCompletion *int `json:"max_completion_tokens"`
	Temperature   *float64
	TopP          *float64 `json:"top_p"`
	Frequency     *float64 `json:"frequency_penalty"`
	Presence      *float64 `json:"presence_penalty"`
	Seed          *int64
	Stop          json.RawMessage
	Effort        string `json:"reasoning_effort"`

	// These would change the answer's meaning if ignored, so they are refused.
	N         *int
	Logprobs  bool
	LogitBias map[string]json.RawMessage `json:"logit_bias"`
	Functions []json.RawMessage
	Audio     json.RawMessage
}

type chatMessage struct {
	Role    string
	Content json.RawMessage
	Calls   []chatCall `json:"tool_calls"`
	CallID  string     `json:"tool_call_id"`
	State   string     `json:"errand_state"`
}

type chatCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// translate checks a caller's request and puts it in errand's own terms.
func (c *chatRequest) translate(who caller) (req llm.Request, err error) {
	for i, refused := range []bool{c.N != nil && *c.N != 1, c.Logprobs, len(c.LogitBias) > 0, len(c.Functions) > 0, !wire.IsNull(c.Audio)} {
		if refused {
			return req, invalid("%s is not supported by this gateway", []string{"n other than 1", "logprobs", "logit_bias", "functions (use tools)", "audio"}[i])
		}
	}
	if limit := cmp.Or(c.MaxCompletion, c.MaxTokens); limit != nil {
		req.MaxTokens = min(*limit, maxReply)
		if *limit < 1 {
			return req, invalid("max_tokens must be 1 or more")
		}
	}
	if allowed := who.plan.MaxOutput; allowed > 0 {
		req.MaxTokens = min(cmp.Or(req.MaxTokens, allowed), allowed)
	}
	req.Options = llm.Options{
		Temperature: c.Temperature, TopP: c.TopP, FrequencyPenalty: c.Frequency, PresencePenalty: c.Presence,
		Seed: c.Seed, Effort: c.Effort, OneCall: c.ParallelCalls != nil && !*c.ParallelCalls,
	}
	var ok bool
	req.Options.Stop, ok = oneOrMany(c.Stop)
	if !ok {
		return req, invalid("stop must be a string or a list of strings")
	}
	switch c.Format.Type {
	case "", "text":
	case "json_object":
		req.Schema = json.RawMessage(`{"type":"object"}`)
	case "json_schema":
		req.Schema = c.Format.Schema.Schema
		if wire.IsNull(req.Schema) {
			return req, invalid("response_format.json_schema.schema is required")
		}
	default:
		return req, invalid("response_format.type must be text, json_object or json_schema")
	}
	if err := c.translateTools(&req); err != nil {
		return req, err
	}
	return req, c.translateMessages(&req, who)
}

func oneOrMany(raw json.RawMessage) (list []string, ok bool) {
	if len(raw) > 0 && raw[0] == '"' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	ok = wire.IsNull(raw) || json.Unmarshal(raw, &list) == nil
	return list, ok
}

func (c *chatRequest) translateTools(req *llm.Request) error {
	for i, tool := range c.Tools {
		if tool.Type != "function" || tool.Function.Name == "" {
			return invalid("tools[%d] must have the type function, and a function.name", i)
		}
		req.Tools = append(req.Tools, llm.ToolDef{Name: tool.Function.Name, Description: tool.Function.Description, Schema: tool.Function.Parameters})
	}
	switch string(c.ToolChoice) {
	case "", "null", `"auto"`:
	case `"none"`:
		req.Options.ToolChoice = llm.ChooseNone
	case `"required"`:
		req.Options.ToolChoice = llm.ChooseAny
	default:
		var named chatCall
		if json.Unmarshal(c.ToolChoice, &named) != nil || !slices.ContainsFunc(req.Tools, func(t llm.ToolDef) bool { return t.Name == named.Function.Name }) {
			return invalid("tool_choice must be auto, none, required, or one of the functions in tools")
		}
		req.Options.ToolChoice = named.Function.Name
	}
	return nil
}

func (c *chatRequest) translateMessages(req *llm.Request, who caller) error {
	var system []string
	for i, given := range c.Messages {
		message := llm.Message{Role: llm.Role(given.Role)}
		if fault := readContent(given.Content, &message); fault != "" {
			return invalid("messages[%d].content %s", i, fault)
		}
		switch message.Role {
		case "system", "developer":
			system = append(system, message.Text)
			continue
		case llm.User:
		case llm.Tool:
			message.CallID = given.CallID
		case llm.Assistant:
			message.Opaque = who.unseal(given.State)
			for _, call := range given.Calls {
				message.Calls = append(message.Calls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
			}
		default:
			return invalid("messages[%d].role must be system, developer, user, assistant or tool", i)
		}
		req.Messages = append(req.Messages, message)
	}
	req.System = strings.Join(system, "\n\n")
	if len(req.Messages) == 0 && req.System != "" { // not every provider takes instructions alone
		req.System, req.Messages = "", []llm.Message{{Role: llm.User, Text: req.System}}
	}
	if err := llm.CheckHistory(req.Messages); err != nil {
		return invalid("messages: %v", err)
	}
	return nil
}

func readContent(raw json.RawMessage, message *llm.Message) (fault string) {
	if wire.IsNull(raw) || raw[0] == '"' && json.Unmarshal(raw, &message.Text) == nil {
		return ""
	}
	var parts []struct {
		Type, Text, Refusal string
		Image               struct{ URL string } `json:"image_url"`
	}
	if json.Unmarshal(raw, &parts) != nil {
		return "must be a string or a list of parts"
	}
	var texts []string
	for _, part := range parts {
		switch part.Type {
		case "text", "refusal":
			texts = append(texts, part.Text+part.Refusal)
		case "image_url":
			// The gateway fetches nothing on a caller's behalf.
			head, encoded, _ := strings.Cut(part.Image.URL, ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			if !strings.HasPrefix(head, "data:image/") || err != nil || len(data) == 0 {
				return "has an image that is not a base64 data: URL"
			}
			message.Images = append(message.Images, llm.Image{MediaType: strings.TrimPrefix(head, "data:"), Data: data})
		default:
			return "may hold only parts of the types text and image_url"
		}
	}
	message.Text = strings.Join(texts, "\n")
	return ""
}

var conversationSeed = maphash.MakeSeed()

// conversationKey is the same for every turn of a conversation, since they all begin alike.
func conversationKey(who caller, req llm.Request) uint64 {
	return maphash.Comparable(conversationSeed, [3]string{who.Name, req.System, req.Messages[0].Text})
}
