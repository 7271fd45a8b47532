package trace

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
)

// Conceal has every request masked before it goes to a model, and so before it is recorded. Call it before Wrap.
func (t *Trace) Conceal(mask func(string) string) { t.conceal = mask }

func (t *Trace) concealed(request llm.Request) llm.Request {
	if t.conceal == nil {
		return request
	}
	request.System, request.Messages = t.conceal(request.System), slices.Clone(request.Messages)
	for i, message := range request.Messages {
		// A model's own words go back as they came: providers sign them.
		if message.Role != llm.Assistant {
			request.Messages[i].Text = t.conceal(message.Text)
		}
	}
	return request
}

func (t *Trace) mask(data []byte) []byte {
	for _, secret := range t.secrets {
		data = bytes.ReplaceAll(data, secret, []byte("[masked]"))
	}
	return data
}

// spellings are the ways in which text stands within a JSON string.
func spellings(text string) []string {
	if text == "" {
		return nil
	}
	plain := plainjson.Encode(text)
	escaped, _ := json.Marshal(text)
	return []string{string(plain[1 : len(plain)-1]), string(escaped[1 : len(escaped)-1])}
}
