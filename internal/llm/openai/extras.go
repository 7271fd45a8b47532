package openai

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

// extras gathers the fragments of fields that we don't know, such as reasoning and signatures.
type extras map[string][]json.RawMessage

func (e *extras) take(delta fields, known ...string) {
	for name, value := range delta {
		if wire.IsNull(value) || string(value) == "[]" || slices.Contains(known, name) {
			continue
		}
		if *e == nil {
			*e = extras{}
		}
		(*e)[name] = append((*e)[name], value)
	}
}

func (e extras) fields() fields {
	joined := make(fields, len(e))
	for name, fragments := range e {
		joined[name] = join(name, fragments)
	}
	return joined
}

// join gives a field the value that it would have had in a reply that was not streamed.
func join(name string, fragments []json.RawMessage) json.RawMessage {
	last := fragments[len(fragments)-1]
	isProse := strings.Contains(name, "reasoning") || strings.Contains(name, "thinking")
	if len(fragments) == 1 || !isProse && !slices.ContainsFunc(fragments, func(f json.RawMessage) bool { return !bytes.Equal(f, last) }) {
		return last
	}
	switch last[0] {
	case '"':
		var text strings.Builder
		for _, fragment := range fragments {
			text.WriteString(stringOf(fragment))
		}
		return plainjson.Encode(text.String())
	case '[':
		var items []json.RawMessage
		for _, fragment := range fragments {
			items = append(items, wire.List[json.RawMessage](fragment)...)
		}
		return plainjson.Encode(joinDetails(items))
	case '{':
		var inner extras
		for _, fragment := range fragments {
			var object fields
			if json.Unmarshal(fragment, &object) == nil {
				inner.take(object)
			}
		}
		return plainjson.Encode(inner.fields())
	}
	return last
}

// joinDetails joins OpenRouter's pieces of one reasoning block, whose signature covers the whole text.
func joinDetails(items []json.RawMessage) (joined []json.RawMessage) {
	for len(items) > 0 {
		block := wire.ParseMembers(items[0])
		field, isProse := map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}[string(block.Get("type"))]
		var text strings.Builder
		text.WriteString(stringOf(block.Get(field)))
		n := 1
		for ; isProse && n < len(items) && stringOf(block.Get("signature")) == ""; n++ {
			next := wire.ParseMembers(items[n])
			if !bytes.Equal(next.Get("type"), block.Get("type")) || !bytes.Equal(next.Get("index"), block.Get("index")) {
				break
			}
			text.WriteString(stringOf(next.Get(field)))
			for _, member := range next {
				if !wire.IsNull(member.Value) {
					block = block.With(member.Name, member.Value)
				}
			}
		}
		if n > 1 {
			items[0] = block.With(field, plainjson.Encode(text.String())).JSON()
		}
		joined, items = append(joined, items[0]), items[n:]
	}
	return joined
}
