package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"
)

// MaxResultBytes is the most text that a call may return.
const MaxResultBytes = 4 << 20

var errTimeout = errors.New("the tool's time ran out")

// Call runs a tool so that it cannot take its caller down: a panic, a flood or a hang becomes a failed result,
// and Call returns as soon as ctx ends. The tool's own Timeout beats the one given.
// If not nil, ended is called when the tool has really returned, which may be after Call has.
func Call(ctx context.Context, t Tool, args json.RawMessage, timeout time.Duration, ended func()) Result {
	spec := t.Spec()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if timeout = cmp.Or(spec.Timeout, timeout); timeout > 0 {
		limit := &watchdog{timeout: timeout, timer: time.AfterFunc(timeout, func() { cancel(errTimeout) })}
		defer limit.timer.Stop()
		ctx = context.WithValue(ctx, watchdogKey{}, limit)
	}

	results := make(chan Result, 1)
	go func() {
		if ended != nil {
			defer ended()
		}
		defer func() {
			if cause := recover(); cause != nil {
				results <- unknownFate(spec, Fail("%s crashed: %v", spec.Name, cause))
			}
		}()
		results <- t.Run(ctx, args)
	}()

	select {
	case result := <-results:
		if len(result.Text) > MaxResultBytes {
			flood := Fail("%s ran, but returned more than %d MiB; ask for less", spec.Name, MaxResultBytes>>20)
			flood.Write, flood.Summary, flood.Facts = result.Write, result.Summary, result.Facts
			return flood
		}
		if ctx.Err() == nil || !result.IsError() {
			result.Text = strings.ToValidUTF8(result.Text, "\uFFFD")
			return result
		}
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), errTimeout) {
		return unknownFate(spec, Fail("%s gave no result within %s", spec.Name, timeout))
	}
	return Interrupted(spec)
}

// Interrupted is the result of a call that was cut off before it answered.
func Interrupted(spec Spec) Result { return unknownFate(spec, Fail("interrupted")) }

func unknownFate(spec Spec, result Result) Result {
	if !spec.ReadOnly {
		result.Text += "; it may or may not have taken effect, so check before doing it again"
		result.Write = WriteFailed
	}
	return result
}

type watchdogKey struct{}

type watchdog struct {
	timeout time.Duration
	timer   *time.Timer
	mu      sync.Mutex
	pauses  int
}

// Pause stops the clock of the call that ctx belongs to, for as long as a person is being waited for.
func Pause(ctx context.Context) (resume func()) {
	limit, ok := ctx.Value(watchdogKey{}).(*watchdog)
	if !ok {
		return func() {}
	}
	limit.mu.Lock()
	defer limit.mu.Unlock()
	limit.pauses++
	limit.timer.Stop()
	return func() {
		limit.mu.Lock()
		defer limit.mu.Unlock()
		if limit.pauses--; limit.pauses == 0 {
			limit.timer.Reset(limit.timeout)
		}
	}
}
