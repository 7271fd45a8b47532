// Package pool keeps browsers warm, and leases sessions in them. Every browser and session of errand is made here.
package pool

import (
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser"
)

// Key tells browsers apart: jobs with equal keys share one, and so share its sign-ins.
type Key struct {
	CDP, Executable, Profile    string
	Args, Access                string
	Extension, Headless, Abrupt bool
}

// KeyOf gives the key of the browser that the options mean.
func KeyOf(o browser.Options) Key {
	switch {
	case o.Extension != nil:
		return Key{Extension: true}
	case o.CDP != "":
		return Key{CDP: o.CDP, Access: o.Access.Key()}
	}
	return Key{
		Executable: o.Executable, Profile: o.Profile, Args: strings.Join(o.Args, "\x00"), Access: o.Access.Key(),
		Headless: o.Headless, Abrupt: o.Abrupt,
	}
}

// Throwaway reports whether the browser is errand's own and keeps nothing.
func (k Key) Throwaway() bool { return k.Profile == "" && k.CDP == "" && !k.Extension }

// Pool holds one browser for each key. A browser starts when it is first needed, and ends when its last tab has closed,
// which frees its profile. The zero value is ready, and it is safe for concurrent use.
type Pool struct {
	// KeepWarm, if set, chooses the browsers that go on running without tabs.
	KeepWarm func(Key) bool

	mu       sync.Mutex // guards browsers
	browsers map[Key]*shared
}

// shared is a browser, and the work that is going on in it.
type shared struct {
	*browser.Browser
	key      Key
	keepWarm bool

	mu sync.Mutex // guards the rest, and is held while the browser is being ended
	// users counts the calls and jobs that are running. They may not have opened their tab yet.
	users int
	// tabsClosed says that tabs were closed while it had users, so that it may have none left.
	tabsClosed bool
}

// Browser gives the pool's browser for the options, without starting it.
func (p *Pool) Browser(options browser.Options) *browser.Browser { return p.get(options).Browser }

func (p *Pool) get(options browser.Options) *shared {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := KeyOf(options)
	if p.browsers == nil {
		p.browsers = map[Key]*shared{}
	}
	if p.browsers[key] == nil {
		p.browsers[key] = &shared{Browser: browser.New(options), key: key, keepWarm: p.KeepWarm != nil && p.KeepWarm(key)}
	}
	return p.browsers[key]
}

// CloseUnused ends the browsers that have no tabs, warm ones too. They start again when needed.
func (p *Pool) CloseUnused() { p.each((*browser.Browser).CloseIfUnused) }

// Close ends every browser for good, and returns when they have gone.
func (p *Pool) Close() { p.each((*browser.Browser).Close) }

func (p *Pool) each(do func(*browser.Browser)) {
	var running sync.WaitGroup
	p.mu.Lock()
	for _, b := range p.browsers {
		running.Go(func() { do(b.Browser) })
	}
	p.mu.Unlock()
	running.Wait()
}

// update changes the count of users or notes closed tabs, and then ends the browser if nothing needs it.
func (b *shared) update(users int, tabsClosed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.users += users
	b.tabsClosed = b.tabsClosed || tabsClosed
	if b.tabsClosed && b.users == 0 && !b.keepWarm {
		b.tabsClosed = false
		b.CloseIfUnused()
	}
}
