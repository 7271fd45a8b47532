package llm

import (
	"errors"
	"strings"
	"time"
)

// Kind says what went wrong with a request, and so what to do about it.
type Kind string

// The kinds of failure.
const (
	Overflow      Kind = "overflow"       // the input is over the window: shorten it and ask again
	MalformedCall Kind = "malformed_call" // the provider could not parse the model's tool call: ask again, boundedly
	CutStream     Kind = "cut_stream"     // the reply broke off: discard the streamed text and ask again
	RateLimited   Kind = "rate_limited"   // wait, or ask another model
	Unavailable   Kind = "unavailable"    // a server error or a timeout: likewise
	DeadEndpoint  Kind = "dead_endpoint"  // nothing that speaks the API answers at the address
	OutOfMoney    Kind = "out_of_money"   // waiting will not help
	BadKey        Kind = "bad_key"
	UnknownModel  Kind = "unknown_model"
	BadRequest    Kind = "bad_request" // the same request will fail again
	NoModel       Kind = "no_model"    // none is configured
)

// Error is a failed request. A cancelled one gives its context's error instead.
type Error struct {
	Kind            Kind
	Provider, Model string
	Status          int           // the HTTP status, if there was one
	Wait            time.Duration // how long the provider asked to be left alone
	Window          int           // the true window, if an overflow revealed it
	Final           bool          // the provider said not to ask again
	Message         string        // the cause, on one line and without keys
	Fix             string
}

func (e *Error) Error() string {
	text := e.Message
	if e.Provider != "" {
		text = strings.TrimSuffix(e.Provider+"/"+e.Model, "/") + ": " + text
	}
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	return text
}

// KindOf is the kind of a model's error, and empty for any other.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// Transient reports whether the same request may work in a moment.
func (k Kind) Transient() bool {
	return k == RateLimited || k == Unavailable || k == CutStream || k == DeadEndpoint || k == MalformedCall
}

// Misconfigured reports whether the settings are at fault, so that a command should exit as for wrong usage.
func (k Kind) Misconfigured() bool { return k == BadKey || k == UnknownModel || k == NoModel }
