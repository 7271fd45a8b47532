// Package question is ask_user, the tool with which a model asks the person and goes on.
package question

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

// The limits of a question, in bytes, and of the number of its options.
const (
	maxQuestion = 1000
	maxOption   = 200
	maxOptions  = 10
)

// ErrNobody says that there is nobody to answer.
var ErrNobody = errors.New("there is nobody to ask")

// Asker puts a question to the person, and waits for the answer. Any error leaves the question open, and the job blocked.
type Asker func(context.Context, job.Question) (answer string, err error)

// Tool returns ask_user. It is in the browser's lane, so that the page stays as it is while the person thinks.
func Tool(session *browser.Session, ask Asker) tool.Tool {
	type args struct {
		Question string
		Options  []string
	}
	return tool.New(tool.Spec{ReadOnly: true, Lane: "browser", Timeout: -1, ToolDef: llm.ToolDef{
		Name:        "ask_user",
		Description: "Ask the user what only they know, such as which of several they mean. Never a password.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"question":{"type":"string"},"options":{"type":"array","items":{"type":"string"}}},"required":["question"]}`),
	}}, func(ctx context.Context, args args) tool.Result {
		question := job.Question{Text: strings.TrimSpace(args.Question)}
		for _, option := range args.Options {
			if option = textutil.OneLine(option, maxOption); option != "" && !slices.Contains(question.Options, option) {
				question.Options = append(question.Options, option)
			}
		}
		result := put(ctx, session, ask, question)
		result.Summary = "ask: " + textutil.OneLine(question.Text, 200)
		return result
	})
}

func put(ctx context.Context, session *browser.Session, ask Asker, question job.Question) tool.Result {
	switch {
	case question.Text == "" || len(question.Text) > maxQuestion || len(question.Options) > maxOptions:
		return tool.Fail("ask one question of up to %d bytes, with up to %d options", maxQuestion, maxOptions)
	case wantsPassword(ctx, session):
		return tool.Fail("no question is put while the page asks for a password. If you can't sign in, finish with blocked; if this is about something else, ask from another page")
	}
	answer, err := ask(ctx, question)
	if err != nil {
		return tool.Result{Outcome: tool.Blocked, Text: "blocked: no answer has come yet", NeedsPerson: "it needs an answer: " + question.Text}
	}
	// What was planned before the answer may not fit it.
	return tool.Result{Text: "The user answers: " + answer, Halt: true}
}

// wantsPassword reports whether the page has an empty password field, other than in its header or footer.
func wantsPassword(ctx context.Context, session *browser.Session) (wants bool) {
	if session.Address() == "" {
		return false // no browser is started for a question
	}
	session.Study(ctx, func(view browser.Look, _ func(*snapshot.Node) (string, error)) error {
		wants = slices.ContainsFunc(view.Page.Lines, func(line *snapshot.Line) bool {
			return line.IsField() && line.Node.IsSecret() && line.Value() == "" && !line.IsBoilerplate()
		})
		return nil
	})
	return wants
}
