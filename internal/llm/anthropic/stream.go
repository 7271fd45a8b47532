package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

// usage is cumulative: a later count replaces an earlier one, and one that is left out stands.
type usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Cached     int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

type event struct {
	Type    string
	Index   int
	Block   json.RawMessage `json:"content_block"`
	Message struct{ Usage usage }
	Usage   usage
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	// These two are of a reply that came whole.
	Content    []json.RawMessage
	StopReason string `json:"stop_reason"`
}

type block struct {
	start json.RawMessage
	head  struct {
		Type, ID, Name, Text, Thinking, Signature string
		Input                                     json.RawMessage
	}
	body, signature strings.Builder // body is the text, the thinking or the input
}

// stream assembles a reply, which may span several responses if the model pauses.
type stream struct {
	client *wire.Client
	text   wire.Text
	blocks []*block
	open   map[int]*block
	usage  usage
	spent  llm.Usage
	stop   string
	ended  bool
}

const maxBlocks = 1024

func (s *stream) take(raw wire.Event) error {
	if raw.Name != "" && raw.Name != wire.Whole && raw.Name != "error" && !strings.HasPrefix(raw.Name, "message_") && !strings.HasPrefix(raw.Name, "content_block_") {
		return nil
	}
	var e event
	if err := s.client.Decode(raw.Data, &e); err != nil {
		return err
	}
	s.count(e.Message.Usage)
	s.count(e.Usage)
	s.stop = cmp.Or(e.Delta.StopReason, e.StopReason, s.stop)
	switch e.Type {
	case "error":
		return s.client.Explain(0, nil, raw.Data)
	case "content_block_start":
		return s.start(e.Index, e.Block)
	case "content_block_delta":
		b := s.open[e.Index]
		if b == nil {
			return s.client.Fail(llm.CutStream, "the reply continues a block that it never started")
		}
		b.body.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.PartialJSON)
		b.signature.WriteString(e.Delta.Signature)
		s.text.Add(e.Delta.Text)
	case "message", "message_stop":
		for i, whole := range e.Content {
			if err := s.start(i, whole); err != nil {
				return err
			}
		}
		s.ended = true
		return wire.ErrDone
	}
	return nil
}

func (s *stream) count(u usage) {
	s.usage = usage{
		Input: max(u.Input, s.usage.Input), CacheWrite: max(u.CacheWrite, s.usage.CacheWrite),
		Cached: max(u.Cached, s.usage.Cached), Output: max(u.Output, s.usage.Output),
	}
}

func (s *stream) start(index int, raw json.RawMessage) error {
	b := &block{start: raw}
	if err := s.client.Decode(raw, &b.head); err != nil {
		return err
	}
	if len(s.blocks) == maxBlocks {
		return s.client.Fail(llm.MalformedCall, "the reply has more blocks than the limit of 1,024")
	}
	if s.open == nil {
		s.open = map[int]*block{}
	}
	s.blocks, s.open[index] = append(s.blocks, b), b
	if b.head.Type == "text" {
		s.text.Add(b.head.Text)
	}
	return nil
}

// resume closes one response's accounts, and reports whether the model paused and must be asked to go on.
func (s *stream) resume() bool {
	s.spent.Add(llm.Usage{Input: s.usage.Input, Cached: s.usage.Cached, CacheWrite: s.usage.CacheWrite, Output: s.usage.Output})
	s.usage = usage{}
	if !s.ended || s.stop != "pause_turn" {
		return false
	}
	s.open, s.stop, s.ended = nil, "", false
	return true
}

func (b *block) input() string {
	if b.body.Len() == 0 && string(b.head.Input) != "{}" {
		return string(b.head.Input)
	}
	return b.body.String()
}

// content gives the blocks as they would have been in a reply that was not streamed.
func (s *stream) content() (content []json.RawMessage) {
	for _, b := range s.blocks {
		fields := wire.ParseMembers(b.start)
		switch {
		case b.head.Type == "text":
			text := b.head.Text + b.body.String()
			if strings.TrimSpace(text) == "" {
				continue // the API writes blank text, but refuses to read it
			}
			fields = fields.With("text", plainjson.Encode(text))
		case b.head.Type == "thinking":
			fields = fields.With("thinking", plainjson.Encode(b.head.Thinking+b.body.String())).
				With("signature", plainjson.Encode(b.head.Signature+b.signature.String()))
		case b.head.Input != nil:
			fields = fields.With("input", json.RawMessage(wire.ObjectArgs(b.input())))
		}
		content = append(content, fields.JSON())
	}
	return content
}

func (s *stream) reply(history []llm.Message, prefix string) (*llm.Reply, error) {
	reply := &llm.Reply{Message: llm.Message{Text: s.text.String()}, Usage: s.spent}
	switch {
	case !s.ended:
		return nil, s.client.Cut()
	case s.stop == "model_context_window_exceeded":
		return nil, s.client.Fail(llm.Overflow, "the reply ran into the end of the model's window")
	case s.stop == "schema_enforcement_failed":
		return nil, s.client.Fail(llm.MalformedCall, "the reply did not match its schema, and was discarded")
	case s.stop == "max_tokens":
		reply.Stop = llm.StopLength
	case s.stop == "refusal":
		reply.Stop = llm.StopRefusal
	}
	hasOpaque, signed := false, true
	for _, b := range s.blocks {
		switch b.head.Type {
		case "text":
		case "tool_use":
			reply.Message.Calls = append(reply.Message.Calls, llm.ToolCall{ID: b.head.ID, Name: b.head.Name, Args: b.input()})
		default:
			hasOpaque = true
			signed = signed && (b.head.Type != "thinking" || b.head.Signature != "" || b.signature.Len() > 0)
		}
	}
	digest := wire.Digest(reply.Message)
	s.client.Seal(reply, history)
	// Thinking that was cut off, or that led to nothing, is refused if sent back.
	if hasOpaque && signed && (strings.TrimSpace(reply.Message.Text) != "" || len(reply.Message.Calls) > 0) {
		reply.Message.Opaque.Data = plainjson.Encode(kept{Blocks: s.content(), Digest: digest, Prefix: prefix})
	}
	return reply, nil
}
