// Package llmtest stands in for models in tests: a scripted one, strict fakes of the providers' APIs, and a person.
package llmtest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/llm"
)

// Step answers one request. With both a reply and an error, the reply's text is streamed and then the error comes.
type Step func(ctx context.Context, req llm.Request) (*llm.Reply, error)

// Say answers with text.
func Say(text string) Step { return Answer(llm.Message{Text: text}) }

// Call answers with one tool call. Its arguments are a string, sent as it is, or a value to encode.
func Call(name string, args any) Step {
	text, isText := args.(string)
	if !isText {
		encoded, err := json.Marshal(args)
		if err != nil {
			return Fail(err)
		}
		text = string(encoded)
	}
	return Answer(llm.Message{Calls: []llm.ToolCall{{Name: name, Args: text}}})
}

// Answer answers with a message. Its role, and ids for calls that lack one, are filled in.
func Answer(message llm.Message) Step {
	return func(context.Context, llm.Request) (*llm.Reply, error) { return &llm.Reply{Message: message}, nil }
}

// Fail answers with an error.
func Fail(err error) Step {
	return func(context.Context, llm.Request) (*llm.Reply, error) { return nil, err }
}

// Cut streams some text and then breaks off.
func Cut(text string) Step {
	return func(context.Context, llm.Request) (*llm.Reply, error) {
		return &llm.Reply{Message: llm.Message{Text: text}}, &llm.Error{Kind: llm.CutStream, Message: "the reply broke off"}
	}
}

// Hang answers only when the request is cancelled.
func Hang() Step {
	return func(ctx context.Context, _ llm.Request) (*llm.Reply, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
}

// Model plays steps in order. Like a provider, it refuses a history in which calls and results don't pair up.
type Model struct {
	About llm.Info

	mu       sync.Mutex
	steps    []Step
	then     Step
	requests []llm.Request
	calls    int
}

// Script is a model that gives each step once, and fails when they run out.
func Script(steps ...Step) *Model {
	return &Model{About: llm.Info{Provider: "test", Model: "script", Window: 32768}, steps: steps,
		then: Fail(&llm.Error{Kind: llm.BadRequest, Message: "the script has run out of steps"})}
}

// Then has step answer every request after the script's end.
func (m *Model) Then(step Step) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.then = step
	return m
}

// Requests are those received so far.
func (m *Model) Requests() []llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Info implements llm.Model.
func (m *Model) Info() llm.Info { return m.About }

// Generate implements llm.Model.
func (m *Model) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := llm.CheckHistory(req.Messages); err != nil {
		return nil, &llm.Error{Kind: llm.BadRequest, Message: err.Error()}
	}
	given, err := m.next(req)(ctx, req)
	if given != nil && onText != nil {
		for word := range strings.SplitAfterSeq(given.Message.Text, " ") {
			if word != "" {
				onText(word)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return m.complete(*given, req), nil
}

func (m *Model) next(req llm.Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	req.Messages = slices.Clone(req.Messages)
	m.requests = append(m.requests, req)
	if n := len(m.requests); n <= len(m.steps) {
		return m.steps[n-1]
	}
	return m.then
}

// complete fills in what a step left out.
func (m *Model) complete(reply llm.Reply, req llm.Request) *llm.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply.Model = m.About.Name()
	reply.Message.Role = llm.Assistant
	reply.Message.Calls = slices.Clone(reply.Message.Calls)
	for i := range reply.Message.Calls {
		if call := &reply.Message.Calls[i]; call.ID == "" {
			m.calls++
			call.ID = fmt.Sprintf("call_%d_%d", len(req.Messages), m.calls)
		}
	}
	if reply.Stop == "" {
		reply.Stop = llm.StopEnd
		if len(reply.Message.Calls) > 0 {
			reply.Stop = llm.StopCalls
		}
	}
	if reply.Usage == (llm.Usage{}) {
		reply.Usage = llm.Usage{Input: req.EstimateTokens(), Output: reply.Message.EstimateTokens()}
	}
	return &reply
}

// CheckHistory is llm.CheckHistory, for tests that look at what a model was sent.
func CheckHistory(messages []llm.Message) error { return llm.CheckHistory(messages) }
