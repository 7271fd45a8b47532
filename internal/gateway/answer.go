package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
)

// answer writes one chat completion. Nothing goes out before the first token, so that an early failure is a real HTTP status.
type answer struct {
	w       http.ResponseWriter
	control *http.ResponseController
	abandon context.CancelFunc
	id      string
	created int64
	model   string
	head    []byte // what every chunk begins with
	pending []byte
	started bool
	size    int // of the text so far
}

func newAnswer(w http.ResponseWriter, model string, abandon context.CancelFunc) *answer {
	return &answer{w: w, control: http.NewResponseController(w), abandon: abandon, id: "chatcmpl-" + rand.Text(), created: time.Now().Unix(), model: model}
}

func (a *answer) start() {
	if a.started {
		return
	}
	a.started = true
	a.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	a.w.Header().Set("Cache-Control", "no-cache")
	a.w.Header().Set("X-Accel-Buffering", "no")
	a.head = fmt.Appendf(nil, `data: {"id":%q,"object":"chat.completion.chunk","created":%d,"model":%s,"choices":`, a.id, a.created, plainjson.Encode(a.model))
	a.chunk([]byte(`{"role":"assistant","content":""}`), "null")
}

func (a *answer) chunk(delta []byte, finish string) {
	a.pending = fmt.Appendf(a.pending, "%s[{\"index\":0,\"delta\":%s,\"finish_reason\":%s}]}\n\n", a.head, delta, finish)
}

// write gives up on a caller who has stopped reading, which would otherwise hold the provider's stream and the quota.
func (a *answer) write(flush bool) {
	_ = a.control.SetWriteDeadline(time.Now().Add(clientWait))
	_, err := a.w.Write(a.pending)
	a.pending = a.pending[:0]
	if err == nil && flush {
		err = a.control.Flush()
	}
	if err != nil {
		a.abandon()
	}
}

func (a *answer) text(piece string) {
	first := !a.started
	a.start()
	a.size += len(piece)
	a.chunk(fmt.Appendf(nil, `{"content":%s}`, plainjson.Encode(piece)), "null")
	if first {
		a.flush()
	}
}

// flush sends the text that has gathered since the provider last paused.
func (a *answer) flush() {
	if len(a.pending) > 0 {
		a.write(true)
	}
}

func (a *answer) finish(reply *llm.Reply, state string, withUsage bool) {
	a.start()
	for i, call := range callsOf(reply) {
		call.Index = &i
		a.chunk(plainjson.Encode(object{"tool_calls": []chatCall{call}}), "null")
	}
	if state != "" {
		a.chunk(plainjson.Encode(object{"errand_state": state}), "null")
	}
	a.chunk([]byte("{}"), `"`+finishReasons[reply.Stop]+`"`)
	if withUsage {
		a.pending = fmt.Appendf(a.pending, "%s[],\"usage\":%s}\n\n", a.head, plainjson.Encode(usageOf(reply.Usage)))
	}
	a.pending = append(a.pending, "data: [DONE]\n\n"...)
	a.write(false)
}

// fail ends a stream that has begun, without [DONE], so that no client takes it for whole.
func (a *answer) fail(p *problem) {
	a.pending = fmt.Appendf(a.pending, "data: %s\n\n", plainjson.Encode(p.body()))
	a.write(false)
}

func (a *answer) whole(reply *llm.Reply, state string) {
	message := object{"role": "assistant", "content": reply.Message.Text}
	if calls := callsOf(reply); len(calls) > 0 {
		message["tool_calls"] = calls
		if reply.Message.Text == "" {
			message["content"] = nil
		}
	}
	if state != "" {
		message["errand_state"] = state
	}
	writeJSON(a.w, http.StatusOK, object{
		"id": a.id, "object": "chat.completion", "created": a.created, "model": a.model, "usage": usageOf(reply.Usage),
		"choices": []object{{"index": 0, "message": message, "finish_reason": finishReasons[reply.Stop]}},
	})
}

var finishReasons = map[llm.Stop]string{llm.StopEnd: "stop", llm.StopCalls: "tool_calls", llm.StopLength: "length", llm.StopRefusal: "content_filter"}

func callsOf(reply *llm.Reply) []chatCall {
	calls := make([]chatCall, len(reply.Message.Calls))
	for i, call := range reply.Message.Calls {
		calls[i] = chatCall{ID: call.ID, Type: "function"}
		calls[i].Function.Name, calls[i].Function.Arguments = call.Name, call.Args
	}
	return calls
}

func usageOf(u llm.Usage) object {
	return object{
		"prompt_tokens": u.Prompt(), "completion_tokens": u.Output, "total_tokens": u.Prompt() + u.Output, "cost": u.Cost,
		"prompt_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
	}
}
