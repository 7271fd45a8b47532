package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

type fields = map[string]json.RawMessage

type chatChunk struct {
	Choices []struct {
		Index        int
		Delta        fields
		Message      fields
		FinishReason string `json:"finish_reason"`
		Error        json.RawMessage
	}
	Error       json.RawMessage
	Usage       *chatUsage
	Groq        struct{ Usage *chatUsage } `json:"x_groq"`
	Timings     *chatTimings
	Fingerprint string `json:"system_fingerprint"`
}

type tokenDetails struct {
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

type chatUsage struct {
	Prompt     int          `json:"prompt_tokens"`
	Completion int          `json:"completion_tokens"`
	Total      int          `json:"total_tokens"`
	Details    tokenDetails `json:"prompt_tokens_details"`
	CacheHit   int          `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cost       any          // OpenRouter's is a number
}

// chatTimings are llama.cpp's counts.
type chatTimings struct {
	Cached    int `json:"cache_n"`
	Prompt    int `json:"prompt_n"`
	Predicted int `json:"predicted_n"`
}

// chatStream assembles a reply from its chunks.
type chatStream struct {
	client      *wire.Client
	text        wire.Text
	thinking    thinking
	calls       []*partialCall
	extras      extras
	usage       chatUsage
	timings     chatTimings
	fingerprint string
	finish      string
	refused     bool
	answered    bool // some chunk had a choice
	closed      bool // the server said that the reply is over
}

type partialCall struct {
	index    *int
	id, name string
	args     strings.Builder
	extras   extras
}

const maxCalls = 256

func (s *chatStream) take(event wire.Event) error {
	switch {
	case string(event.Data) == "[DONE]":
		s.closed = true
		return wire.ErrDone
	case event.Name == "error", event.Data[0] == '[':
		return s.client.Explain(0, nil, event.Data)
	case event.Name == "ping":
		return nil
	}
	var chunk chatChunk
	if err := s.client.Decode(event.Data, &chunk); err != nil {
		return err
	}
	if !wire.IsNull(chunk.Error) {
		return s.client.Explain(0, nil, event.Data)
	}
	s.closed = event.Name == wire.Whole
	s.fingerprint = cmp.Or(chunk.Fingerprint, s.fingerprint)
	// Counts are totals so far, and Groq gives them twice: the last one stands.
	if usage := cmp.Or(chunk.Usage, chunk.Groq.Usage); usage != nil && usage.Prompt+usage.Completion > 0 {
		s.usage = *usage
	}
	if chunk.Timings != nil {
		s.timings = *chunk.Timings
	}
	for _, choice := range chunk.Choices {
		if choice.Index != 0 {
			continue
		}
		if !wire.IsNull(choice.Error) {
			return s.client.Explain(0, nil, choice.Error)
		}
		s.answered = true
		s.finish = cmp.Or(choice.FinishReason, s.finish)
		delta := choice.Delta
		if delta == nil && (s.closed || s.text.String() == "" && len(s.calls) == 0) {
			delta = choice.Message
		}
		if err := s.takeDelta(delta); err != nil {
			return err
		}
	}
	return nil
}

func (s *chatStream) takeDelta(delta fields) error {
	s.text.Add(s.thinking.answerIn(contentText(delta["content"])))
	if refusal := stringOf(delta["refusal"]); refusal != "" {
		s.refused = true
		s.text.Add(refusal)
	}
	if raw := delta["tool_calls"]; raw != nil {
		var calls []fields
		if err := s.client.Decode(raw, &calls); err != nil {
			return err
		}
		for _, call := range calls {
			if err := s.takeCall(call); err != nil {
				return err
			}
		}
	}
	s.extras.take(delta, "role", "content", "refusal", "tool_calls", "index", "channel")
	return nil
}

func (s *chatStream) takeCall(delta fields) error {
	var function struct {
		Name      string
		Arguments json.RawMessage
	}
	if raw := delta["function"]; raw != nil {
		if err := s.client.Decode(raw, &function); err != nil {
			return err
		}
	}
	var index *int
	if json.Unmarshal(delta["index"], &index) != nil {
		index = nil
	}
	id, args := stringOf(delta["id"]), stringOf(function.Arguments)
	if len(function.Arguments) > 0 && function.Arguments[0] == '{' {
		args = string(function.Arguments)
	}
	call := s.continued(index, id, function.Name, args)
	if call == nil {
		if len(s.calls) == maxCalls {
			return s.client.Fail(llm.MalformedCall, "the reply has more tool calls than the limit of 256")
		}
		call = &partialCall{index: index}
		s.calls = append(s.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, function.Name)
	call.args.WriteString(args)
	call.extras.take(delta, "index", "id", "type", "function")
	return nil
}

// continued finds the call that a fragment belongs to, or nil if it starts one.
// Servers leave out the index or give every call the same, and ids may be empty, repeated or changing.
func (s *chatStream) continued(index *int, id, name, args string) *partialCall {
	var call *partialCall
	for _, other := range s.calls {
		sameIndex := index == nil || other.index == nil || *index == *other.index
		if sameIndex && (call == nil || id == "" || call.id != id || other.id == id) {
			call = other
		}
	}
	if call == nil || name == "" || call.name == "" {
		return call
	}
	newID := id != "" && call.id != "" && id != call.id
	startsAgain := strings.HasPrefix(args, "{") && json.Valid([]byte(call.args.String()))
	if newID || name != call.name || startsAgain {
		return nil
	}
	return call
}

func (s *chatStream) reply(history []llm.Message) (*llm.Reply, error) {
	s.text.Add(s.thinking.rest())
	reply := &llm.Reply{Message: llm.Message{Text: s.text.String()}, Usage: s.counts()}
	switch finish := strings.ToLower(s.finish); {
	case finish == "" && !s.closed:
		return nil, s.client.Cut()
	case !s.answered:
		return nil, s.client.Fail(llm.Unavailable, "the reply has no choices")
	case finish == "error", finish == "insufficient_system_resource", finish == "abort":
		return nil, s.client.Fail(llm.CutStream, "the provider ended the reply early: "+finish)
	case strings.Contains(finish, "malformed_function_call"):
		return nil, s.client.Fail(llm.MalformedCall, "the model wrote a malformed tool call")
	case finish == "length", finish == "max_tokens":
		reply.Stop = llm.StopLength
	case strings.HasPrefix(finish, "content_filter"), s.refused:
		reply.Stop = llm.StopRefusal
	}
	for _, call := range s.calls {
		reply.Message.Calls = append(reply.Message.Calls, llm.ToolCall{ID: call.id, Name: call.name, Args: call.args.String()})
	}
	s.client.Seal(reply, history)

	kept := chatKept{Message: s.extras.fields(), Calls: map[string]fields{}, Thinking: s.thinking.block()}
	for i, call := range s.calls {
		if unknown := call.extras.fields(); len(unknown) > 0 {
			kept.Calls[reply.Message.Calls[i].ID] = unknown
		}
	}
	if len(kept.Message)+len(kept.Calls)+len(kept.Thinking) > 0 {
		reply.Message.Opaque.Data = plainjson.Encode(kept)
	}
	return reply, nil
}

func (s *chatStream) counts() llm.Usage {
	prompt := cmp.Or(s.usage.Prompt, s.timings.Cached+s.timings.Prompt)
	details := s.usage.Details
	details.Cached = cmp.Or(details.Cached, s.usage.CacheHit, s.timings.Cached)
	// Gemini bills thinking as output, but counts it only in the total.
	usage := splitUsage(prompt, max(cmp.Or(s.usage.Completion, s.timings.Predicted), s.usage.Total-prompt), details)
	if cost, ok := s.usage.Cost.(float64); ok && cost > 0 {
		usage.Cost = cost
	}
	return usage
}

// splitUsage parts a prompt's count, which includes the cached tokens.
func splitUsage(prompt, output int, details tokenDetails) llm.Usage {
	cached, written := max(details.Cached, 0), max(details.CacheWrite, 0)
	return llm.Usage{Input: max(prompt-cached-written, 0), Cached: cached, CacheWrite: written, Output: max(output, 0)}
}

// contentText reads content that is a string or a list of parts.
func contentText(raw json.RawMessage) string {
	if len(raw) == 0 || raw[0] != '[' {
		return stringOf(raw)
	}
	var text strings.Builder
	for _, part := range wire.List[fields](raw) {
		if stringOf(part["type"]) == "text" {
			text.WriteString(stringOf(part["text"]))
		}
	}
	return text.String()
}

// stringOf is a JSON string's value, and empty for anything else.
func stringOf(raw json.RawMessage) (text string) {
	if len(raw) == 0 || json.Unmarshal(raw, &text) != nil {
		return ""
	}
	return text
}
