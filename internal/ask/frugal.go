package ask

import (
	"context"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// textFirst has a model try the passages before it may call a tool. They mostly hold the answer,
// and a small model that may call tools will, whether it needs to or not.
type textFirst struct{ llm.Model }

func (m textFirst) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	if len(req.Messages) > 1 {
		return m.Model.Generate(ctx, req, onText)
	}
	first := req
	first.System, first.Options.ToolChoice = instructions(true, 0), llm.ChooseNone
	held, passing := "", false
	reply, err := m.Model.Generate(ctx, first, func(text string) {
		if !passing {
			held += text
			text, passing = held, !strings.HasPrefix(opening(notFound), opening(held)) && !declines(held)
		}
		if passing && onText != nil {
			onText(text)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(reply.Message.Calls) > 0 || !declines(reply.Message.Text) {
		if !passing && held != "" && onText != nil {
			onText(held)
		}
		return reply, nil
	}
	second, err := m.Model.Generate(ctx, req, onText)
	if err == nil {
		second.Usage.Add(reply.Usage)
	}
	return second, err
}

func opening(reply string) string { return strings.ToLower(strings.TrimLeft(reply, "*\"_ \n")) }

// declines reports whether a reply says that the source has no answer.
func declines(reply string) bool {
	return strings.HasPrefix(opening(reply), opening(strings.TrimSuffix(notFound, ".")))
}
