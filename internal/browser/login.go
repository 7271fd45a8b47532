package browser

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/browser/chrome"
)

// SignIn lends the browser's lasting profile to an ordinary window, in which a person signs in. It returns once they have closed
// that or finished is closed, and gives the origins that they visited. The browser then goes on without a window.
func (b *Browser) SignIn(ctx context.Context, address string, opened func(), finished <-chan struct{}) (origins []string, err error) {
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
