package intercept

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/guard"
)

// Rules are the part of browser.Rules that concerns requests, and are described there.
type Rules struct {
	Visit   func(ctx context.Context, url string) error
	Request func(url string) error
	Write   func(ctx context.Context, write *guard.Request) error

	Strict, ReadOnly, Confined bool
}

// Hooks connect a client to its session. All must be set.
type Hooks struct {
	// Mask hides the session's secrets in a text.
	Mask func(text string) string
	// Password is given what a password field holds, before the rules are asked about a write that may carry it.
	Password func(value string)
	// Credentials answers a demand for a user name and a password, if it can.
	Credentials func(Challenge) (user, password string, ok bool)
	// Sent is told of each write that is let through, analytics aside.
	Sent func()
	// Decided is told after each request that had to wait for the rules.
	Decided func()
}

// Client is one session's use of the interceptor. It serves one job after another.
type Client struct {
	in    *Interceptor
	hooks Hooks
	// isolation is the id of the session's own browser context, and empty for the default one, whose id is then in context.
	isolation, context string
	job                *job

	call       context.Context // the latest, for its values
	calls      int             // counts those that have begun
	stopFollow func() bool     // nil between calls
	input      input

	held    map[*write]bool
	waits   []span    // in which a strict job's write was held
	stopped []Stopped // not yet taken
	// known has the patterns of writes that no action caused, and the addresses of those that were stopped.
	known     map[string]bool
	passwords map[string]string // by field
}

// job is the time for which one set of rules is a client's. Its pages and workers keep it after that.
type job struct {
	Rules
	client  *Client
	origins map[string]bool // of the documents that it has loaded or taken over
	storage *storageLog
	// refused has the errors of the writes that followed input and were stopped.
	refused map[fingerprint]error
	// hadInput says that a page was given input, and unsent that a write was stopped after that.
	hadInput, unsent bool
	// sealed refuses every write without asking.
	sealed bool
}

// heldKinds lists the kinds of request that must wait for the rules.
func (r *Rules) heldKinds() []string {
	switch {
	case r.Request != nil:
		return []string{kindAny}
	case r.Write != nil:
		return writingKinds
	case r.Visit != nil:
		return []string{kindDocument}
	}
	return nil
}

// coversWorkers reports whether the job's rules hold for service and shared workers, and for pages as they close.
func (j *job) coversWorkers() bool {
	// A journal alone is no reason to stand between a person's own browser and the network.
	return j.Strict || j.Request != nil || j.Write != nil && j.client.in.config.Launched
}

// NewClient begins a session, which must have SetRules called next. isolation is the id of its own browser context, if it has one.
func (in *Interceptor) NewClient(isolation string, hooks Hooks) *Client {
	c := &Client{
		in: in, hooks: hooks, isolation: isolation, call: in.life,
		held: map[*write]bool{}, known: map[string]bool{}, passwords: map[string]string{},
	}
	c.job = c.newJob(Rules{})
	return c
}

func (c *Client) newJob(rules Rules) *job {
	return &job{Rules: rules, client: c, origins: map[string]bool{}, storage: &storageLog{}, refused: map[fingerprint]error{}}
}

// CanHandOver reports whether a job with the next rules may take the open documents over as they are.
// If not, they may hold a write that must never leave: Seal the client, and replace them before SetRules.
func (c *Client) CanHandOver(next Rules) bool {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	j := c.job
	switch {
	case j.sealed:
		return false
	case !j.Strict || next.ReadOnly:
		return true
	}
	undecided := j.hadInput && len(c.held) > 0
	return next.Strict && !j.ReadOnly && !j.unsent && !undecided
}

// SetRules begins the next job, and returns when its rules are in force.
// It takes over the last job's documents and workers, unless that job was sealed.
func (c *Client) SetRules(ctx context.Context, rules Rules) error {
	for _, call := range c.beginJob(ctx, rules) {
		// A transport without a target for the browser itself refuses, and must see to workers in its own way.
		if err := call.Wait(ctx, nil); err != nil && !errors.As(err, new(*cdp.Error)) {
			return err
		}
	}
	return nil
}

func (c *Client) beginJob(ctx context.Context, rules Rules) (calls []*cdp.Call) {
	in := c.in
	in.mu.Lock()
	defer in.mu.Unlock()
	last, next := c.job, c.newJob(rules)
	if last.sealed {
		c.endJob(ctx)
		c.input, c.stopped = input{}, nil
	} else {
		next.origins, next.storage, next.hadInput, next.unsent = last.origins, last.storage, last.hadInput, last.unsent
	}
	c.job, in.clients[c] = next, true
	for _, t := range c.targets() {
		t.job = next
		if last.sealed {
			t.parting = last
		}
		t.configure()
	}
	if in.config.Extension && (rules.Strict || rules.Confined || rules.Request != nil || last.Strict) {
		calls = append(calls, in.guardInExtension())
	}
	return append(calls, in.coverBrowser()...)
}

// guardInExtension has the extension stop what the tabs' own interception can't see. While it stops writes too,
// it also reloads the tabs that it hands back.
func (in *Interceptor) guardInExtension() *cdp.Call {
	var params extensionParams
	for c := range in.clients {
		params.Writes = params.Writes || c.job.ReadOnly || c.job.unsent
	}
	return in.conn.Send("", "Relay.guard", params)
}

// Seal refuses the job's held writes and all its later ones, without asking its rules. It returns when none is held.
func (c *Client) Seal(ctx context.Context) {
	in := c.in
	in.mu.Lock()
	defer in.mu.Unlock()
	c.job.sealed = true
	c.cancelHeld()
	in.await(ctx, func() bool { return len(c.held) == 0 })
	for _, t := range c.targets() {
		t.configure()
	}
}

// Disconnect keeps the client's documents from the network for good. It is for tabs that are about to close,
// whose last requests a browser sends unseen once the connection has ended.
func (c *Client) Disconnect() {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	for _, t := range c.targets() {
		t.send("Network.setBlockedURLs", blockParams{URLs: []string{"*"}})
	}
}

// Strict reports whether the job's rules may refuse or hold a write.
func (c *Client) Strict() bool {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	return c.job.Strict
}

// Close ends the session, whose tabs have closed. It is safe to call twice.
func (c *Client) Close(ctx context.Context) {
	in := c.in
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.clients[c] {
		return
	}
	for _, t := range c.targets() {
		in.removeTarget(t)
	}
	c.endJob(ctx)
	if c.job.sealed && len(c.job.origins) > 0 {
		in.partedAt = time.Now()
	}
	if c.job.sealed && !in.config.Launched {
		in.mu.Unlock()
		in.Drain(ctx) // another's browser stops holding requests below
		in.mu.Lock()
	}
	delete(in.clients, c)
	if c.isolation != "" {
		maps.DeleteFunc(in.visitors, func(at place, _ *job) bool { return at.context == c.isolation })
		in.undo.changes = slices.DeleteFunc(in.undo.changes, func(ch *change) bool { return ch.isolation == c.isolation })
	}
	in.coverBrowser()
}

// endJob stops a sealed job's workers, and leaves what its pages queued to be undone.
func (c *Client) endJob(ctx context.Context) {
	in, j := c.in, c.job
	if j.sealed {
		in.stopWorkers(ctx, j)
	}
	for origin := range j.origins {
		if in.config.Launched {
			in.noteVisitor(place{c.context, origin}, j)
		}
	}
	in.undo.changes = append(in.undo.changes, j.storage.toUndo(lasting)...)
	j.storage = &storageLog{}
}

func (c *Client) targets() (own []*Target) {
	for _, t := range c.in.targets {
		if t.job.client == c {
			own = append(own, t)
		}
	}
	return own
}
