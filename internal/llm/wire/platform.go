package wire

import (
	"context"
	"errors"
	"net/http"

	"github.com/errand/errand/internal/llm"
)

// Platform is a cloud that serves a model under its own paths and credentials. It is safe for concurrent use.
// Its errors are of the type *llm.Error.
type Platform interface {
	// Adapt turns a call of the model's own API into the cloud's form. It may change the body, which is a copy.
	Adapt(ctx context.Context, call Call) (Call, error)
	// Authorize adds credentials to a request that is otherwise complete.
	Authorize(request *http.Request, body []byte) error
	// Secrets are the credentials that have been used, which no trace or message may show.
	Secrets() []string
	// Diagnose gives a failure's kind and its fix where the cloud knows better. Otherwise the fix is empty.
	Diagnose(Fault) (kind llm.Kind, fix string)
}

// Fault is a failed request, for a Platform to diagnose.
type Fault struct {
	Kind   llm.Kind // as it would be at any provider
	Status int
	Text   string // the message and its labels, in lower case
	// NoSuchHost is set if the address is not in the DNS and has never answered, which points at a mistake in it.
	NoSuchHost bool
}

// diagnose lets the platform, if there is one, correct a failure's kind and name a fix.
func (c *Client) diagnose(fault Fault) (llm.Kind, string) {
	if c.Platform != nil {
		if kind, fix := c.Platform.Diagnose(fault); fix != "" {
			return kind, fix
		}
	}
	return fault.Kind, ""
}

// adopt makes a platform's error one of this endpoint: named, on one line, and without credentials.
func (c *Client) adopt(err error) error {
	cause, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	failure := c.Fail(cause.Kind, cause.Message)
	failure.Fix = cause.Fix
	return failure
}
