package converse

import (
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

const maxBlocks = 1024

// event has the fields of all the stream's events.
type event struct {
	Index int `json:"contentBlockIndex"`
	Start struct {
		ToolUse struct{ ToolUseID, Name string }
	}
	Delta struct {
		Text             string
		ToolUse          struct{ Input string }
		ReasoningContent struct {
			Text, Signature string
			RedactedContent []byte
		}
	}
	StopReason string
	Usage      struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheWriteInputTokens int }
}

// block is a tool call or a piece of reasoning, as far as it has come.
type block struct {
	index                       int
	callID, name                string
	input, reasoning, signature strings.Builder
	redacted                    []byte
}

// kept is a reply's reasoning, to go back as it came.
type kept struct {
	Reasoning []wire.Object `json:"reasoning"`
	Digest    string        `json:"digest"`
}

// stream assembles a reply.
type stream struct {
	client *wire.Client
	text   wire.Text
	blocks []*block
	stop   string
	usage  llm.Usage
}

func (s *stream) take(raw wire.Event) error {
	if raw.Name == "error" {
		return s.client.Explain(0, nil, raw.Data)
	}
	var e event
	if err := s.client.Decode(raw.Data, &e); err != nil {
		return err
	}
	switch raw.Name {
	case "contentBlockStart", "contentBlockDelta":
		return s.extend(e)
	case "messageStop":
		s.stop = e.StopReason
	case "metadata":
		s.usage = llm.Usage{Input: e.Usage.InputTokens, Output: e.Usage.OutputTokens, Cached: e.Usage.CacheReadInputTokens, CacheWrite: e.Usage.CacheWriteInputTokens}
	}
	return nil
}

func (s *stream) extend(e event) error {
	if len(s.blocks) == 0 || s.blocks[len(s.blocks)-1].index != e.Index {
		if len(s.blocks) == maxBlocks {
			return s.client.Fail(llm.MalformedCall, "the reply has more blocks than the limit of 1,024")
		}
		s.blocks = append(s.blocks, &block{index: e.Index, callID: e.Start.ToolUse.ToolUseID, name: e.Start.ToolUse.Name})
	}
	b := s.blocks[len(s.blocks)-1]
	s.text.Add(e.Delta.Text)
	b.input.WriteString(e.Delta.ToolUse.Input)
	b.reasoning.WriteString(e.Delta.ReasoningContent.Text)
	b.signature.WriteString(e.Delta.ReasoningContent.Signature)
	b.redacted = append(b.redacted, e.Delta.ReasoningContent.RedactedContent...)
	return nil
}

func (s *stream) reply(history []llm.Message) (*llm.Reply, error) {
	reply := &llm.Reply{Message: llm.Message{Text: s.text.String()}, Usage: s.usage}
	switch s.stop {
	case "":
		return nil, s.client.Cut()
	case "model_context_window_exceeded":
		return nil, s.client.Fail(llm.Overflow, "the reply ran into the end of the model's window")
	case "malformed_model_output", "malformed_tool_use":
		return nil, s.client.Fail(llm.MalformedCall, "the model wrote a malformed tool call")
	case "max_tokens":
		reply.Stop = llm.StopLength
	case "guardrail_intervened", "content_filtered":
		reply.Stop = llm.StopRefusal
	}
	var reasoning []wire.Object
	for _, b := range s.blocks {
		switch {
		case b.name != "":
			reply.Message.Calls = append(reply.Message.Calls, llm.ToolCall{ID: b.callID, Name: b.name, Args: b.input.String()})
		case len(b.redacted) > 0:
			reasoning = append(reasoning, wire.Object{"redactedContent": b.redacted})
		case b.signature.Len() > 0:
			reasoning = append(reasoning, wire.Object{"reasoningText": wire.Object{"text": b.reasoning.String(), "signature": b.signature.String()}})
		case b.reasoning.Len() > 0:
			reasoning = append(reasoning, wire.Object{"reasoningText": wire.Object{"text": b.reasoning.String()}})
		}
	}
	s.client.Seal(reply, history)
	if len(reasoning) > 0 && reply.Stop != llm.StopLength {
		reply.Message.Opaque.Data = plainjson.Encode(kept{Reasoning: reasoning, Digest: wire.Digest(reply.Message)})
	}
	return reply, nil
}
