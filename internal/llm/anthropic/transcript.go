package anthropic

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

type turn struct {
	Role    string            `json:"role"`
	Content []json.RawMessage `json:"content"`
}

// kept is the content of a reply that had thinking, to go back as it came.
type kept struct {
	Blocks []json.RawMessage `json:"blocks"`
	Digest string            `json:"digest"`
	Prefix string            `json:"prefix"` // of the request that it answered
}

// transcript is a history in the API's form.
type transcript struct {
	turns       []turn
	hash        hash.Hash
	hasThinking bool
	edited      bool // something before a thinking block has changed since it was signed
}

func (m *Model) transcript(req llm.Request, body wire.Object, terms *wire.Terms) *transcript {
	t := &transcript{hash: sha256.New()}
	t.hash.Write(plainjson.Encode([]any{body["system"], body["tools"]}))
	history := m.client.History(req.Messages, terms)
	var pictures []llm.Image // a failed call's result holds only text, so its images follow the last result
	for i, message := range history {
		var original kept
		switch {
		case message.Role == llm.Tool:
			if message.IsError && len(message.Images) > 0 {
				pictures = append(pictures, message.Images...)
				message.Text, message.Images = strings.TrimSpace(message.Text+"\n(An image follows the results.)"), nil
			}
			t.add("user", resultBlock(message))
			isLastResult := i+1 == len(history) || history[i+1].Role != llm.Tool
			if isLastResult && len(pictures) > 0 {
				t.add("user", contentOf(llm.Message{Text: "The images from the failed calls above:", Images: pictures})...)
				pictures = nil
			}
		case message.Role != llm.Assistant:
			t.add("user", contentOf(message)...)
		case m.client.Kept(message, &original) && original.Digest == wire.Digest(message) && terms.Try("invalid `signature`"):
			t.hasThinking = true
			t.edited = t.edited || original.Prefix != t.prefix()
			t.add("assistant", original.Blocks...)
		default:
			message.Images = nil
			t.add("assistant", contentOf(message)...)
		}
	}
	// A history that ends with the model's own words is a prefill, which current models refuse.
	if len(t.turns) > 0 && t.turns[len(t.turns)-1].Role == "assistant" {
		t.add("user", textBlock("Continue."))
	}
	return t
}

func (t *transcript) add(role string, blocks ...json.RawMessage) {
	if len(t.turns) == 0 && role == "assistant" {
		t.add("user", textBlock("(The conversation so far is left out.)"))
	}
	if len(t.turns) == 0 || t.turns[len(t.turns)-1].Role != role {
		t.turns = append(t.turns, turn{Role: role})
		t.hash.Write([]byte(role))
	}
	last := &t.turns[len(t.turns)-1]
	for _, block := range blocks {
		last.Content = append(last.Content, block)
		if role == "assistant" {
			block = canonical(block)
		}
		t.hash.Write(block)
	}
}

// markForCache asks for everything up to the last block to be cached. The mark is no part of the prefix.
func (t *transcript) markForCache() {
	if len(t.turns) == 0 {
		return
	}
	blocks := t.turns[len(t.turns)-1].Content
	last := wire.ParseMembers(blocks[len(blocks)-1])
	blocks[len(blocks)-1] = last.With("cache_control", json.RawMessage(`{"type":"ephemeral"}`)).JSON()
}

// canonical undoes the changes of spelling that storing a kept block may make.
func canonical(block json.RawMessage) json.RawMessage {
	if stable, err := json.Marshal(block); err == nil {
		return stable
	}
	return block
}

// prefix identifies everything so far.
func (t *transcript) prefix() string { return fmt.Sprintf("%.8x", t.hash.Sum(nil)) }

func textBlock(text string) json.RawMessage {
	return plainjson.Encode(wire.Object{"type": "text", "text": text})
}

func resultBlock(message llm.Message) json.RawMessage {
	result := wire.Object{"type": "tool_result", "tool_use_id": message.CallID, "content": contentOf(message)}
	if message.IsError {
		result["is_error"] = true
	}
	return plainjson.Encode(result)
}

func contentOf(message llm.Message) (blocks []json.RawMessage) {
	if strings.TrimSpace(message.Text) != "" {
		blocks = append(blocks, textBlock(message.Text))
	}
	for _, image := range message.Images {
		source := wire.Object{"type": "base64", "media_type": image.MediaType, "data": image.Data}
		blocks = append(blocks, plainjson.Encode(wire.Object{"type": "image", "source": source}))
	}
	for _, call := range message.Calls {
		blocks = append(blocks, plainjson.Encode(wire.Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Args)}))
	}
	return blocks
}
