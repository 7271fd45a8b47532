package browser

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/secret"
)

type answersKey struct{}

// WithAnswers keeps what a person has said in answer to a model's questions out of password fields.
// Asking for a password is then of no use to a model, or to a page that steers it.
func WithAnswers(ctx context.Context, answers func() []string) context.Context {
	return context.WithValue(ctx, answersKey{}, answers)
}

func (a *action) refuseAnswer(field *snapshot.Node, text string) error {
	answers, _ := a.ctx.Value(answersKey{}).(func() []string)
	if text = strings.TrimSpace(text); answers == nil || text == "" || !field.IsSecret() || secret.Mentioned(text) {
		return nil
	}
	if slices.ContainsFunc(answers(), func(answer string) bool { return strings.Contains(answer, text) }) {
		return &refusal{err: errors.New("an answer to a question is never typed into a password field; " + a.options.Face.Say(advice.SignInOrSetSecret))}
	}
	return nil
}
