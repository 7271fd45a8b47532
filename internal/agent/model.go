package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/trace"
)

func (t *turn) nextRequest() llm.Request {
	request := llm.Request{System: t.System, Messages: t.transcript.view(), Tools: t.defs}
	if t.isRun() && (t.Coach || t.inProse) {
		request.Options.ToolChoice = llm.ChooseAny
	}
	return request
}

// ask sends one request. It returns as soon as ctx ends, whatever the model does, and onText is never called after.
func (t *turn) ask(ctx context.Context, purpose string, request llm.Request, onText func(string)) (*llm.Reply, error) {
	var gate sync.Mutex
	open := true
	defer func() {
		gate.Lock()
		defer gate.Unlock()
		open = false
	}()
	whileOpen := func(pass func(string)) func(string) {
		return func(text string) {
			gate.Lock()
			defer gate.Unlock()
			if open && pass != nil {
				pass(text)
			}
		}
	}
	modelCtx := trace.WithNote(ctx, trace.Note{Purpose: purpose, Parent: t.parent, Step: t.steps, Page: t.page})
	modelCtx = llm.WithNotices(modelCtx, whileOpen(func(line string) { t.notice(ctx, line) }))

	type answer struct {
		reply *llm.Reply
		err   error
	}
	answers := make(chan answer, 1)
	go func() {
		reply, err := t.Model.Generate(modelCtx, request, whileOpen(onText))
		answers <- answer{reply, err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case got := <-answers:
		if got.err == nil && got.reply == nil {
			return nil, errors.New("the model gave neither a reply nor an error")
		}
		if got.reply != nil {
			t.spend(got.reply.Usage)
		}
		return got.reply, got.err
	}
}

// withDistinctIDs mends the empty and repeated ids that some servers give, since results are matched by them.
func withDistinctIDs(calls []llm.ToolCall, position int) []llm.ToolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		if calls[i].ID == "" || slices.ContainsFunc(calls[:i], func(c llm.ToolCall) bool { return c.ID == calls[i].ID }) {
			calls[i].ID = fmt.Sprintf("errand_%d_%d", position, i)
		}
	}
	return calls
}
