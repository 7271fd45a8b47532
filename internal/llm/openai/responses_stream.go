package openai

import (
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

type response struct {
	Status     string
	Output     []json.RawMessage
	Error      json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input   int          `json:"input_tokens"`
		Output  int          `json:"output_tokens"`
		Details tokenDetails `json:"input_tokens_details"`
	}
}

type outputItem struct {
	Type, ID  string
	CallID    string `json:"call_id"`
	Name      string
	Arguments string
	Encrypted string `json:"encrypted_content"`
	Content   []struct{ Type, Text, Refusal string }
}

// responsesStream assembles a reply. Items are taken when done, since those just added may be partial.
type responsesStream struct {
	client *wire.Client
	text   wire.Text
	items  []json.RawMessage
	final  *response
}

func (s *responsesStream) take(event wire.Event) error {
	if string(event.Data) == "[DONE]" {
		return wire.ErrDone
	}
	if event.Name == wire.Whole {
		return s.finish(event.Data)
	}
	var body struct {
		Type                         string
		Delta, Item, Response, Error json.RawMessage
	}
	if err := s.client.Decode(event.Data, &body); err != nil {
		return err
	}
	if body.Type == "error" || !wire.IsNull(body.Error) {
		return s.client.Explain(0, nil, event.Data)
	}
	switch body.Type {
	case "response.output_text.delta", "response.refusal.delta":
		s.text.Add(stringOf(body.Delta))
	case "response.output_item.done":
		s.items = append(s.items, body.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return s.finish(body.Response)
	}
	return nil
}

func (s *responsesStream) finish(data []byte) error {
	var final response
	if err := s.client.Decode(data, &final); err != nil {
		return err
	}
	if !wire.IsNull(final.Error) {
		return s.client.Explain(0, nil, final.Error)
	}
	if final.Status != "completed" && final.Status != "incomplete" {
		return s.client.Fail(llm.Unavailable, "the response did not complete: its status is "+string(plainjson.Encode(final.Status)))
	}
	if len(final.Output) > len(s.items) {
		s.items = append(s.items, final.Output[len(s.items):]...)
	}
	s.completeReasoning(final.Output)
	s.final = &final
	return wire.ErrDone
}

// completeReasoning takes encrypted reasoning from the last event, which on Azure may be the only one that has it.
func (s *responsesStream) completeReasoning(output []json.RawMessage) {
	for i := range min(len(output), len(s.items)) {
		var streamed, final outputItem
		if json.Unmarshal(s.items[i], &streamed) != nil || json.Unmarshal(output[i], &final) != nil {
			continue
		}
		if streamed.ID == final.ID && streamed.Encrypted == "" && final.Encrypted != "" {
			s.items[i] = output[i]
		}
	}
}

func (s *responsesStream) reply(history []llm.Message) (*llm.Reply, error) {
	if s.final == nil {
		return nil, s.client.Cut()
	}
	reply := &llm.Reply{Usage: splitUsage(s.final.Usage.Input, s.final.Usage.Output, s.final.Usage.Details)}
	var text strings.Builder
	// An unstored item can be replayed only with its content, and reasoning only with what followed it.
	replayable := s.final.Status == "completed" && len(s.items) > 0
	for i, raw := range s.items {
		var item outputItem
		if err := s.client.Decode(raw, &item); err != nil {
			return nil, err
		}
		switch item.Type {
		case "reasoning":
			replayable = replayable && item.Encrypted != "" && i+1 < len(s.items)
		case "function_call":
			reply.Message.Calls = append(reply.Message.Calls, llm.ToolCall{ID: item.CallID, Name: item.Name, Args: item.Arguments})
		case "message":
			for _, part := range item.Content {
				text.WriteString(part.Text + part.Refusal)
				if part.Type == "refusal" {
					reply.Stop = llm.StopRefusal
				}
			}
		}
	}
	if rest, ok := strings.CutPrefix(text.String(), s.text.String()); ok {
		s.text.Add(rest)
	}
	reply.Message.Text = s.text.String()
	if s.final.Incomplete.Reason == "content_filter" {
		reply.Stop = llm.StopRefusal
	} else if s.final.Status == "incomplete" {
		reply.Stop = llm.StopLength
	}
	digest := wire.Digest(reply.Message) // before ids are mended, so that items with a bad one are never replayed
	s.client.Seal(reply, history)
	if replayable {
		reply.Message.Opaque.Data = plainjson.Encode(responsesKept{Items: s.items, Digest: digest})
	}
	return reply, nil
}
