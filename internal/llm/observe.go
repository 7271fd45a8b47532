package llm

import (
	"context"
	"encoding/json"
	"time"
)

// Exchange is one HTTP request to a provider and its reply, verbatim but for keys. Headers are left out.
type Exchange struct {
	Provider string          `json:"provider"`
	Model    string          `json:"model"`
	URL      string          `json:"url"`
	Request  json.RawMessage `json:"request"`
	Status   int             `json:"status,omitempty"`
	Response string          `json:"response"` // an event stream stays one
	Error    string          `json:"error,omitempty"`
	Started  time.Time       `json:"started"`
	// FirstByte and Took are milliseconds since Started.
	FirstByte int64 `json:"first_byte_ms"`
	Took      int64 `json:"took_ms"`
}

type (
	recorderKey struct{}
	noticeKey   struct{}
	counterKey  struct{}
	pauseKey    struct{}
)

// WithRecorder has every exchange made under the context, failed ones and retries too, passed to record.
// It is called on the goroutine that called Generate, before Generate returns.
func WithRecorder(ctx context.Context, record func(Exchange)) context.Context {
	return context.WithValue(ctx, recorderKey{}, record)
}

// Recorder is the context's recorder, or nil.
func Recorder(ctx context.Context) func(Exchange) {
	record, _ := ctx.Value(recorderKey{}).(func(Exchange))
	return record
}

// WithNotices has notify told, in a line for a person, why a reply is late: a retry, or a change of model.
func WithNotices(ctx context.Context, notify func(string)) context.Context {
	return context.WithValue(ctx, noticeKey{}, notify)
}

// Notify passes a line to the context's listener, if it has one.
func Notify(ctx context.Context, line string) {
	if notify, ok := ctx.Value(noticeKey{}).(func(string)); ok {
		notify(line)
	}
}

// WithTokenCounter has an Embedder add to count the tokens that its provider reports.
func WithTokenCounter(ctx context.Context, count *int) context.Context {
	return context.WithValue(ctx, counterKey{}, count)
}

// CountTokens adds to the context's counter, if it has one.
func CountTokens(ctx context.Context, tokens int) {
	if count, ok := ctx.Value(counterKey{}).(*int); ok {
		*count += max(tokens, 0)
	}
}

// WithPauses has pause called, on the goroutine that called Generate, each time a reply may have to be waited for.
// A caller that relays text can flush then, and so pass on in one write what came in one packet.
func WithPauses(ctx context.Context, pause func()) context.Context {
	return context.WithValue(ctx, pauseKey{}, pause)
}

// Pauses is the context's listener for pauses, or nil.
func Pauses(ctx context.Context) func() {
	pause, _ := ctx.Value(pauseKey{}).(func())
	return pause
}
