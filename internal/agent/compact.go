package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// outdatedTokens of results in one turn are redacted even if the window has room, since each step pays for them again.
const outdatedTokens = 40_000

// fit shortens the context when it has passed its limit, and then by enough to last: each change costs the provider's cache.
func (t *turn) fit(ctx context.Context) error {
	s := t.transcript
	limit := int(float64(s.window) * t.CompactAt)
	size := t.size(s.Context)
	start := t.start()

	redacted := s.Context
	redacted.Redacted = max(s.Context.Redacted, t.keepFrom(min(limit, outdatedTokens)/3, start))
	ownTurn := s.Context.Offset >= start // no earlier turn is in view
	if size <= limit && (size <= outdatedTokens || t.weight(max(start, s.Context.Redacted)) <= outdatedTokens) {
		return nil
	}
	if after := t.size(redacted); after <= size*2/3 && after <= limit*3/4 && (ownTurn || size <= limit) {
		t.notice(ctx, fmt.Sprintf("dropped old results from the context (%d to %d tokens)", size, after))
		return s.setContext(redacted)
	}
	if size <= limit {
		return nil
	}
	offset := t.keepFrom(limit/4, s.Context.Offset)
	// What must stay may be over the limit by itself. A summary that gains little is not worth its request, until the window nears.
	if gain := size - t.size(Context{Offset: offset, Redacted: s.Context.Redacted, Summary: s.Context.Summary}); gain < limit/5 && size < s.window*3/4 {
		return nil
	}
	return t.compact(ctx, offset)
}

// shrink answers an overflow error, and reports whether the request has become shorter.
func (t *turn) shrink(ctx context.Context, request llm.Request, overflow error) (bool, error) {
	s := t.transcript
	before := request.EstimateTokens()
	window := min(s.window, s.tokens(request)) * 9 / 10
	if failure, ok := errors.AsType[*llm.Error](overflow); ok && failure.Window > 0 && failure.Window < s.window {
		window = failure.Window
	}
	s.mu.Lock()
	s.window = max(window, min(s.window, 2048))
	s.mu.Unlock()
	t.notice(ctx, "the model's window overflowed")
	err := t.compact(ctx, t.keepFrom(0, s.Context.Offset))
	return t.nextRequest().EstimateTokens() < before, err
}

func (t *turn) size(context Context) int {
	return t.transcript.tokens(llm.Request{System: t.System, Tools: t.defs, Messages: t.transcript.viewOf(context)})
}

// weight is the size of the messages from a position on.
func (t *turn) weight(from int) int {
	return t.transcript.tokens(llm.Request{Messages: t.transcript.viewOf(Context{Offset: from, Redacted: t.transcript.Context.Redacted})})
}

// start is the position of the message that began this turn.
func (t *turn) start() int {
	for at, message := range slices.Backward(t.transcript.Messages) {
		if FromPerson(message) {
			return at
		}
	}
	return 0
}

// keepFrom is the earliest position, not before floor, from which the messages fit a budget. It never parts a call from
// its result, and it always keeps the last message, with the calls that it answers, since the model has yet to see it.
func (t *turn) keepFrom(budget, floor int) int {
	messages := t.transcript.Messages
	keep := len(messages)
	for at := len(messages) - 1; at >= floor; at-- {
		if messages[at].Role == llm.Tool {
			continue
		}
		if keep < len(messages) && t.weight(at) > budget {
			break
		}
		keep = at
	}
	return keep
}

// compact replaces the messages before offset with a summary.
func (t *turn) compact(ctx context.Context, offset int) error {
	s := t.transcript
	if offset <= s.Context.Offset || offset >= len(s.Messages) {
		return nil
	}
	before := t.size(s.Context)
	room := min(max(int(float64(s.window)*t.CompactAt)/8, 200), 2000) // tokens
	record := t.writeOut(offset, int(float64(s.window)*2/s.density))
	request := llm.Request{
		System:   fmt.Sprintf(summaryPrompt, room/2),
		Messages: []llm.Message{{Role: llm.User, Text: fenceOpen + "\n" + disarm(record) + "\n" + fenceClose + "\nWrite the summary."}},
	}
	reply, err := t.ask(ctx, "summary", request, nil)
	if ctx.Err() != nil {
		return nil
	}
	var summary string
	if err == nil && reply.Stop != llm.StopRefusal {
		summary = clip(strings.TrimSpace(reply.Message.Text), room*6)
	}
	if summary == "" {
		t.notice(ctx, "the model gave no summary; keeping an excerpt instead")
		summary = t.writeOut(offset, room*4)
	}
	summary = notePrefix + "Summary of the conversation so far:\n" + fenceOpen + "\n" + disarm(summary) + "\n" + fenceClose
	if start := t.start(); start < offset {
		summary += "\nThe user's request, word for word:\n" + s.userText(start)
	}
	if t.Recap != nil {
		summary += t.Recap()
	}
	if err := s.setContext(Context{Summary: summary, Offset: offset, Redacted: s.Context.Redacted}); err != nil {
		return err
	}
	t.notice(ctx, fmt.Sprintf("compacted the context (%d to %d tokens)", before, t.size(s.Context)))
	return nil
}

// writeOut writes out the summary so far and the messages up to a position, in about size bytes. The longest entries give way first.
func (t *turn) writeOut(upTo, size int) string {
	s := t.transcript
	var entries []string
	for at := s.Context.Offset; at < upTo; at++ {
		message := s.Messages[at]
		entry := string(message.Role) + ": " + message.Text
		if message.Role == llm.Tool {
			entry = fmt.Sprintf("result %d: %s", at, strings.NewReplacer(fenceOpen+"\n", "", "\n"+fenceClose, "").Replace(message.Text))
		}
		for _, call := range message.Calls {
			entry += " (calls " + call.Name + " " + call.Args + ")"
		}
		entries = append(entries, entry)
	}
	earlier := clip(s.Context.Summary, size/2)
	size -= len(earlier)
	const least = 80
	entries = entries[max(0, len(entries)-size/least):]
	sizes := make([]int, len(entries))
	for i, entry := range entries {
		sizes[i] = len(entry)
	}
	share := fairShare(sizes, size)
	for i, entry := range entries {
		entries[i] = clip(entry, share)
	}
	return strings.TrimSpace(earlier + "\n" + strings.Join(entries, "\n"))
}
