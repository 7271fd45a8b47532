package browser

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
)

// signInTracker follows what a session enters, to tell a request that signs in from others that carry a password.
type signInTracker struct {
	mu sync.Mutex // guards all below, since writes arrive between calls too
	// page is the root of the document that was last typed into, and entries has its fields other than the password.
	page    snapshot.Key
	entries map[snapshot.Key]snapshot.Entry
	// password is the entry of that document's password field, and fits says that its form is one for signing in.
	password snapshot.Entry
	fits     bool
	// firstPages has the first document that was typed into on each origin. A password on a later one may confirm earlier work.
	firstPages map[string]snapshot.Key
	// written has the origins to which an action has sent something else, which a password may confirm too.
	written []string
}

// note takes a value that was entered, with its secrets filled in.
func (t *signInTracker) note(field *snapshot.Node, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	page, origin := field.Doc.Root().Key(), intercept.Origin(field.Doc.Address())
	if t.firstPages == nil {
		t.firstPages = map[string]snapshot.Key{}
	}
	if _, known := t.firstPages[origin]; !known {
		t.firstPages[origin] = page
	}
	if t.entries == nil || page != t.page {
		t.page, t.entries, t.password = page, map[snapshot.Key]snapshot.Entry{}, snapshot.Entry{}
	}
	const maxFields = 10 // each entry keeps a capture of its page alive, and no sign-in has this many
	t.fits = false
	if t.firstPages[origin] != page || len(t.entries) >= maxFields {
		return
	}
	if entry := (snapshot.Entry{Field: field, Text: text}); field.InputType() == "password" {
		t.password = entry
	} else {
		t.entries[field.Key()] = entry
	}
	t.fits = t.password.Text != "" && snapshot.IsSignInForm(t.password.Field, slices.Collect(maps.Values(t.entries)))
}

// marking gives a gate that sets Request.SignIn before it passes a write on. Without a gate it gives nil.
func (t *signInTracker) marking(gate func(context.Context, *guard.Request) error) func(context.Context, *guard.Request) error {
	if gate == nil {
		return nil
	}
	return func(ctx context.Context, request *guard.Request) error {
		t.mark(request)
		return gate(ctx, request)
	}
}

// mark sets Request.SignIn, and remembers where an action has sent anything else.
func (t *signInTracker) mark(request *guard.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	origin := intercept.Origin(request.URL)
	isFirst := !slices.Contains(t.written, origin)
	request.SignIn = t.take(request) && isFirst
	if isFirst && !request.SignIn && request.Cause == guard.ByAction {
		t.written = append(t.written, origin)
	}
}

// take reports whether a request is the first to carry the password of a sign-in form. The caller holds the lock.
func (t *signInTracker) take(request *guard.Request) bool {
	if !t.fits {
		return false
	}
	fields, _ := request.Values()
	carries := slices.ContainsFunc(fields, func(field guard.Field) bool { return field.Value == t.password.Text })
	t.fits = !carries
	return carries
}
