package trace

import (
	"slices"

	"github.com/errand/errand/internal/llm"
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

func (t *Trace) mask(data []byte) []byte { return []byte(t.keys.Mask(string(data))) }
