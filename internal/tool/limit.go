package tool

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// MaxOutput is the most bytes that an outside tool may return. More is a flood, and an error.
const MaxOutput = 1 << 20

// Limit makes an error result of a call that outlasts timeout, panics or floods.
func Limit(t Tool, timeout time.Duration) Tool { return limited{t, timeout} }

type limited struct {
	Tool
	timeout time.Duration
}

func (l limited) Run(parent context.Context, args json.RawMessage) Result {
	ctx, cancel := context.WithTimeout(parent, l.timeout)
	defer cancel()
	done := make(chan Result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- l.broken("%s crashed: %v", cause)
			}
		}()
		done <- l.Tool.Run(ctx, args)
	}()

	var result Result
	select {
	case result = <-done:
	case <-ctx.Done():
		select {
		case result = <-done:
		case <-time.After(2 * time.Second): // to stop what it started
			result = l.broken("%s was stopped: %v", ctx.Err())
		}
	}
	switch {
	case result.IsError() && parent.Err() == nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return l.broken("%s gave no result within %s, and was stopped", l.timeout)
	case len(result.Text) > MaxOutput:
		return Flood(l.Spec())
	}
	result.Text = strings.ToValidUTF8(result.Text, "\uFFFD")
	return result
}

func (l limited) broken(format string, cause any) Result {
	return Unsure(l.Spec(), format, l.Spec().Name, cause)
}

// Unsure is Fail for a call that had started. If the tool writes, it warns that the write may have happened.
func Unsure(spec Spec, format string, args ...any) Result {
	result := Fail(format, args...)
	if !spec.ReadOnly {
		result.Write = WriteFailed
		result.Text += "\nIt may have taken effect: check before calling it again."
	}
	return result
}

// Flood is the result of a call whose output is over MaxOutput.
func Flood(spec Spec) Result {
	return Unsure(spec, "the output of %s is over the limit of 1 MiB; ask it for less", spec.Name)
}
