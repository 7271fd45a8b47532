package guard

import (
	"context"
	"mime"
	"slices"
	"strings"
)

type checkKey struct{}

// WithCheck has the gate show check each write that is made under the returned context, ahead of its other rules.
// An error stops the write. A check can only take permission away, and must answer at once.
func WithCheck(ctx context.Context, check func(*Request) error) context.Context {
	return context.WithValue(ctx, checkKey{}, check)
}

func runCheck(ctx context.Context, r *Request) *Refusal {
	check, found := ctx.Value(checkKey{}).(func(*Request) error)
	if !found || r.Analytics {
		return nil
	}
	if err := check(r); err != nil {
		return &Refusal{Reason: err.Error()}
	}
	return nil
}

type observerKey struct{}

// WithObserver has the gate tell observe of each write that is made under the returned context, and whether it may leave.
func WithObserver(ctx context.Context, observe func(r *Request, leaves bool)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

func tellObserver(ctx context.Context, r *Request, leaves bool) {
	if observe, found := ctx.Value(observerKey{}).(func(*Request, bool)); found {
		observe(r, leaves)
	}
}

// Values gives the fields of the address's query and of the body, whole and with their secrets.
// complete is false if the body may have further fields.
func (r *Request) Values() (fields []Field, complete bool) {
	complete = !r.Partial
	if kind, settings, _ := mime.ParseMediaType(r.header("Content-Type")); strings.HasPrefix(kind, "multipart/") && len(r.Body) > 0 {
		_, complete = partFields(r.Body, settings["boundary"]) // a file's content is never handed over, but its part is
	}
	return slices.Concat(QueryFields(r.URL), r.fields()), complete
}

// QueryFields gives the fields of an address's query, in order.
func QueryFields(address string) []Field {
	address, _, _ = strings.Cut(address, "#")
	_, query, _ := strings.Cut(address, "?")
	return formFields(query)
}

// IsGraphQLQuery reports whether the request is GraphQL that only reads.
func (r *Request) IsGraphQLQuery() bool { return isQuery(r, QueryFields(r.URL)) }
