package browser

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/browser/intercept"
)

// SignIn lends the browser's lasting profile to an ordinary window, in which a person signs in. It returns once they have closed
// that or finished is closed, and gives the origins that they visited. The browser then goes on without a window.
func (b *Browser) SignIn(ctx context.Context, address string, opened func(), finished <-chan struct{}) (origins []string, err error) {
	if err := b.undoBeforeLending(ctx); err != nil {
		return nil, err
	}
	b.mu.lock()
	b.disconnect()
	origins, err = chrome.SignIn(ctx, b.launchConfig(), address, opened, finished)
	b.options.Headless, b.options.Args = true, append(slices.Clip(b.options.Args), chrome.KeepSessionCookies)
	b.mu.unlock()
	if err != nil {
		return nil, err
	}
	// Other starts lack the flag, so the session cookies must become lasting ones.
	return origins, b.NewSession(SessionOptions{}).KeepCookies(ctx)
}

// undoBeforeLending drops the writes that pages have queued in the profile, which nothing would stop in an ordinary window.
func (b *Browser) undoBeforeLending(ctx context.Context) error {
	if !intercept.AwaitsUndo(b.options.Profile) {
		return nil
	}
	b.mu.lock()
	b.disconnect()
	b.mu.unlock()
	options := b.options
	options.Headless = true
	unseen := New(options)
	defer unseen.Close()
	return unseen.NewSession(SessionOptions{}).manage(ctx, func() error { return nil }) // a session begins by undoing
}
