package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/guard"
)

// Browsers are shared by desks, one for each way to start one, so that a sign-in at one desk holds at the next.
// The zero value is ready.
type Browsers struct {
	mu   sync.Mutex
	open map[string]*browser.Browser
}

func (b *Browsers) get(launch browser.Options) *browser.Browser {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := fmt.Sprint(launch)
	if b.open == nil {
		b.open = map[string]*browser.Browser{}
	}
	if b.open[key] == nil {
		b.open[key] = browser.New(launch)
	}
	return b.open[key]
}

// Close ends them all.
func (b *Browsers) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, open := range b.open {
		open.Close()
	}
}

// Desk keeps tabs open from one run, chat or replay to the next, each of which brings its own rules. It serves one at a time.
type Desk struct {
	Browsers *Browsers
	// own, if set, is the one browser that the desk uses. It stays up when the tabs close.
	own *browser.Browser

	rules atomic.Pointer[deskRules]

	mu      sync.Mutex
	shape   string // what a session can't change once it is open
	browser *browser.Browser
	session *browser.Session
}

type deskRules struct {
	browser.SessionOptions
	guard *guard.Network
}

// lend gives the desk's session under new rules. It is another session if they need another kind.
func (d *Desk) lend(launch browser.Options, options browser.SessionOptions, network *guard.Network) (*browser.Browser, *browser.Session) {
	launch.Owner = "errand serve"
	shape := fmt.Sprint(launch, options.Strict, options.Confined, options.Request == nil, options.Downloads, options.Budget)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shape != shape {
		d.close()
	}
	d.rules.Store(&deskRules{options, network})
	if d.session != nil {
		return d.browser, d.session
	}
	options.Visit = func(ctx context.Context, url string) error { return d.rules.Load().Visit(ctx, url) }
	options.Act = func(ctx context.Context, url, action string) error { return d.rules.Load().Act(ctx, url, action) }
	options.Upload = func(path string) error { return d.rules.Load().Upload(path) }
	options.Write = func(ctx context.Context, write *guard.Request) error { return d.rules.Load().Write(ctx, write) }
	if options.Request != nil {
		options.Request = func(url string) error {
			if request := d.rules.Load().Request; request != nil {
				return request(url)
			}
			return nil
		}
	}
	if d.shape, d.browser = shape, d.own; d.own == nil {
		d.browser = d.Browsers.get(launch)
	}
	d.session = d.browser.NewSession(options)
	return d.browser, d.session
}

// Session is the one last lent, or nil.
func (d *Desk) Session() *browser.Session {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.session
}

// Named lets the session reach a private address that the person has typed.
func (d *Desk) Named(address string) {
	if rules := d.rules.Load(); rules != nil {
		rules.guard.AllowNamedIn(address)
	}
}

// Close closes the tabs, and the browser if no other desk uses it. The desk can be used again.
func (d *Desk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.close()
}

func (d *Desk) close() {
	if d.session != nil {
		if d.session.Close(); d.own == nil {
			d.browser.CloseIfUnused()
		}
	}
	d.shape, d.browser, d.session = "", nil, nil
}
