package pool

import (
	"sync"
	"time"

	"github.com/errand/errand/internal/browser"
)

// Expiry says when a lease's tabs are closed for want of use. The zero value keeps them.
type Expiry struct {
	After time.Duration
	// Unless, if set, can put the expiry off for another period. Then, if set, is called once the tabs are closed.
	// Neither may call the lease.
	Unless func() bool
	Then   func()
}

// Lease is one holder's session: that of a conversation, an MCP client, a fleet slot or a single job.
// Its tabs stay open from one job to the next, each of which brings its own rules. It is safe for concurrent use.
type Lease struct {
	pool   *Pool
	expiry Expiry

	mu       sync.Mutex // guards the rest
	browser  *shared
	session  *browser.Session
	isolated bool
	users    int
	lastUsed time.Time
	timer    *time.Timer
}

// NewLease gives a lease that holds nothing yet.
func (p *Pool) NewLease(expiry Expiry) *Lease {
	return &Lease{pool: p, expiry: expiry, lastUsed: time.Now()}
}

// Acquire gives the lease's session, under the rules, the budget and the folder of downloads in options.
// It is a new session only at first, or if the job needs another browser. Nothing starts before the session is used.
func (l *Lease) Acquire(launch browser.Options, options browser.SessionOptions) *browser.Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	wanted := l.pool.get(launch)
	if l.browser == wanted && l.isolated == options.Isolated {
		l.session.SetRules(options.Rules)
		l.session.SetBudget(options.Budget)
		l.session.SetDownloads(options.Downloads)
		return l.session
	}
	if l.browser != nil {
		// The new browser may want the profile of the old, so not even a warm one stays.
		l.session.Close()
		l.browser.update(-l.users, false)
		l.browser.CloseIfUnused()
	}
	wanted.update(l.users, false)
	l.browser, l.session, l.isolated = wanted, wanted.NewSession(options), options.Isolated
	return l.session
}

// Pool is the pool that the lease is of.
func (l *Lease) Pool() *Pool { return l.pool }

// Session is the one last acquired, or nil.
func (l *Lease) Session() *browser.Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
}

// Use keeps the lease from expiring, and its browser from being ended, until done is called.
func (l *Lease) Use() (done func()) {
	l.count(1)
	return func() { l.count(-1) }
}

func (l *Lease) count(users int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users += users
	l.lastUsed = time.Now()
	if l.browser != nil {
		l.browser.update(users, false)
	}
	l.stopTimer()
	if l.users == 0 && l.expiry.After > 0 {
		l.timer = time.AfterFunc(l.expiry.After, l.expire)
	}
}

// LastUsed is when a use last began or ended.
func (l *Lease) LastUsed() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastUsed
}

func (l *Lease) expire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer == nil || time.Since(l.lastUsed) < l.expiry.After {
		return // it was used or released just as the timer fired
	}
	if l.expiry.Unless != nil && l.expiry.Unless() {
		l.timer.Reset(l.expiry.After)
		return
	}
	l.release()
	if l.expiry.Then != nil {
		l.expiry.Then()
	}
}

// Release closes the tabs, and the browser if nothing else needs it. The session can be used again, and then starts afresh.
func (l *Lease) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.release()
}

func (l *Lease) release() {
	l.stopTimer()
	if l.session != nil {
		l.session.Close()
		l.browser.update(0, true)
	}
}

func (l *Lease) stopTimer() {
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
}
