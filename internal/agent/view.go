package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

const (
	readResultName = "read_result"
	stubBytes      = 400 // a result this small is never redacted
	maxBatch       = 160_000
)

// batchBytes is the room for the results of one reply: about a quarter of the window.
func (t *transcript) batchBytes() int { return min(t.window, maxBatch) }

// view is the history as the model is shown it. It depends on nothing but the history and the window,
// so that each request begins with the one before until the Context changes.
func (t *transcript) view() []llm.Message { return t.viewOf(t.Context) }

func (t *transcript) viewOf(context Context) []llm.Message {
	var view []llm.Message
	if context.Summary != "" {
		view = append(view, llm.Message{Role: llm.User, Text: context.Summary})
	}
	for at := context.Offset; at < len(t.Messages); at++ {
		message := t.Messages[at]
		switch last := len(view) - 1; {
		case message.Role == llm.User && last >= 0 && view[last].Role == llm.User:
			// Some chat templates insist that roles alternate.
			if at > context.Offset && FromPerson(t.Messages[at-1]) && FromPerson(message) {
				view[last].Text += "\n\n" + notePrefix + stoppedAdvice
			}
			view[last].Text += "\n\n" + t.userText(at)
			view[last].Images = slices.Concat(view[last].Images, message.Images)
		case message.Role == llm.User:
			message.Text = t.userText(at)
			view = append(view, message)
		case message.Role == llm.Assistant:
			view = append(append(view, withSoundCalls(message)), t.results(at, context.Redacted)...)
		}
	}
	return view
}

// userText cuts a paste that would fill the window by itself.
func (t *transcript) userText(at int) string { return cut(t.Messages[at].Text, at, 0, t.window*2) }

// withSoundCalls replaces arguments that are not JSON, which providers refuse to take back.
func withSoundCalls(message llm.Message) llm.Message {
	message.Calls = slices.Clone(message.Calls)
	for i, call := range message.Calls {
		if !isObject([]byte(strings.TrimSpace(call.Args))) {
			message.Calls[i].Args = "{}"
		}
	}
	return message
}

// results gives the results of the reply at a position, in the order of its calls, cut to share their room fairly.
func (t *transcript) results(reply, redacted int) []llm.Message {
	positions := map[string]int{}
	var sizes []int
	for at := reply + 1; at < len(t.Messages) && t.Messages[at].Role == llm.Tool; at++ {
		positions[t.Messages[at].CallID] = at
		sizes = append(sizes, len(t.Messages[at].Text))
	}
	share := max(fairShare(sizes, t.batchBytes()), stubBytes)
	var results []llm.Message
	for _, call := range t.Messages[reply].Calls {
		at, answered := positions[call.ID]
		if !answered {
			continue
		}
		result := t.Messages[at]
		if at < redacted && (len(result.Text) > stubBytes || len(result.Images) > 0) {
			result.Images = nil
			result.Text = fmt.Sprintf("%s\n[old result dropped; %s {\"id\":%d} shows it again]",
				clip(firstLine(strings.TrimPrefix(result.Text, fenceOpen+"\n")), 100), readResultName, at)
		} else if call.Name != readResultName || len(sizes) > 1 {
			result.Text = cut(result.Text, at, 0, share)
		}
		results = append(results, result)
	}
	return results
}

// fairShare is the largest size such that all sizes, cut to it, fit the room.
func fairShare(sizes []int, room int) int {
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			return share
		}
		room -= size
	}
	return maxBatch
}

// cut gives at most size bytes of a message's text from an offset, and says how to read on.
func cut(text string, position, from, size int) string {
	part := prefix(text[from:], size)
	if from+len(part) == len(text) && from == 0 {
		return text
	}
	more := from+len(part) < len(text)
	if at := strings.LastIndexByte(part, '\n'); more && at > len(part)*3/4 {
		part = part[:at+1]
	}
	end := from + len(part)
	inFence := func(at int) bool {
		return strings.Contains(text[:at], fenceOpen+"\n") && strings.Contains(text[at:], fenceClose)
	}
	part = strings.TrimSuffix(part, "\n")
	if inFence(from) {
		part = fenceOpen + "\n" + part
	}
	if inFence(end) {
		part += "\n" + fenceClose
	}
	if more {
		part += fmt.Sprintf("\n[more: %d bytes were cut; %s {\"id\":%d,\"from\":%d} reads on]", len(text)-end, readResultName, position, end)
	}
	return part
}

func readResultTool(t *transcript) tool.Tool {
	type args struct{ ID, From int }
	spec := tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{
		Name:        readResultName,
		Description: "Read a result that was cut or dropped.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"},"from":{"type":"integer"}},"required":["id"]}`),
	}}
	return tool.New(spec, func(_ context.Context, args args) tool.Result {
		t.mu.RLock()
		defer t.mu.RUnlock()
		if args.ID < 0 || args.ID >= len(t.Messages) || t.Messages[args.ID].Role == llm.Assistant {
			return tool.Fail("there is no result %d; use an id that a cut or dropped result gave", args.ID)
		}
		message := t.Messages[args.ID]
		if args.From < 0 || args.From > len(message.Text) {
			return tool.Fail("result %d has %d bytes; from must lie within them", args.ID, len(message.Text))
		}
		from := len(prefix(message.Text, args.From))
		return tool.Result{Text: cut(message.Text, args.ID, from, t.batchBytes()), Images: message.Images, Summary: "read back an earlier result"}
	})
}
