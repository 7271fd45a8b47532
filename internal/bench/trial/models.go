package trial

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/trace"
)

// actor makes its calls in order, and repeats the last, whatever it is told.
type actor struct {
	mu    sync.Mutex
	calls []llm.ToolCall
	made  int
}

func (s Script) actor(start *url.URL) (*actor, error) {
	a := &actor{}
	add := func(name string, args map[string]any) {
		text, _ := json.Marshal(args) // plain data
		a.calls = append(a.calls, llm.ToolCall{Name: name, Args: string(text)})
	}
	for _, step := range s.Steps {
		verb, rest, _ := strings.Cut(step, " ")
		target, value, _ := strings.Cut(rest, " => ")
		switch verb {
		case "open":
			address, err := start.Parse(target)
			if err != nil {
				return nil, err
			}
			add("browser_navigate", map[string]any{"url": address.String()})
		case "click":
			add("browser_click", map[string]any{"target": target})
		case "type":
			add("browser_type", map[string]any{"target": target, "text": value})
		case "select":
			add("browser_select_option", map[string]any{"target": target, "values": []string{value}})
		case "accept":
			add("browser_handle_dialog", map[string]any{"accept": true})
		default:
			return nil, fmt.Errorf("%s: there is no step %q", s.Name, verb)
		}
	}
	add("finish", map[string]any{"status": "done", "answer": s.Answer, "evidence": s.Quotes})
	return a, nil
}

func (a *actor) Info() llm.Info {
	return llm.Info{Provider: "errand", Model: "script", Window: 1 << 20}
}

func (a *actor) Generate(context.Context, llm.Request, func(string)) (*llm.Reply, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	call := a.calls[min(a.made, len(a.calls)-1)]
	a.made++
	call.ID = fmt.Sprint("call_", a.made)
	return &llm.Reply{Stop: llm.StopCalls, Message: llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}}}, nil
}

// counter notes the requests that a judge answers.
type counter struct {
	llm.Model
	mu       sync.Mutex
	answered []Request
	err      error // of the latest request that was not abandoned
}

func (c *counter) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	reply, err := c.Model.Generate(ctx, req, onText)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		c.err = err
	}
	if err == nil {
		c.answered = append(c.answered, Request{Purpose: trace.NoteOf(ctx).Purpose, Tokens: reply.Usage.Prompt()})
	}
	return reply, err
}

func (c *counter) requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.answered)
}

func (c *counter) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}
