// Package intercept holds a browser's requests until the rules of the job that made them have seen them.
//
// An Interceptor serves one connection to a browser, a Client one session in it, and a Target one page, frame or
// dedicated worker. Requests are held in three places: at each target, at each service or shared worker, and at the
// browser itself, which alone sees what a page sends as it closes.
//
// Interceptor.mu guards everything in this package. Callers may hold locks of their own while they call in, because
// Hooks and the rules that may wait are only called on other goroutines, with no lock held.
package intercept

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

const (
	// maxRemembered bounds each table that a page could fill.
	maxRemembered = 4096
	// partingTime is how long the requests of a page that has just closed are still waited for.
	partingTime = 150 * time.Millisecond
)

// Conn is the connection to the browser.
type Conn interface {
	Send(session, method string, params any) *cdp.Call
}

// Config describes the browser.
type Config struct {
	// Launched says that errand started the browser, so that nobody else uses it.
	Launched bool
	// Extension says that the connection reaches only tabs: neither the browser itself nor its workers.
	Extension bool
	// Profile is the folder of a launched browser's lasting profile, if it has one.
	Profile string
	// Authenticates says that clients have passwords for servers or proxies, which any request may need.
	Authenticates bool
	// World names an isolated world that every document has.
	World string
}

// Interceptor decides the fate of the requests in one browser.
type Interceptor struct {
	conn   Conn
	config Config
	life   context.Context // ends with the connection
	tasks  sync.WaitGroup  // the goroutines that ask rules

	mu      sync.Mutex
	changed *sync.Cond // broadcast when a write is decided or a worker stops
	clients map[*Client]bool
	targets map[string]*Target // by CDP session
	frames  map[string]*Target // by frame id, also of frames that have just gone
	workers map[string]*worker // by CDP session
	// formerJobs has the job that each worker had when it last ended, by its id. What it had sent may still arrive.
	formerJobs map[string]*job
	// visitors has the last job to have been at each origin, whose workers answer to it once no open job is there.
	visitors map[place]*job
	kinds    []string // of request that the browser itself holds; nil for none
	passes   map[fingerprint]int
	parked   map[string]chan struct{} // by request id; closed once the request is parked
	answered map[authAttempt]bool
	partedAt time.Time // when pages that may not write last closed
	undo     undoList
}

// place is an origin in one browser context.
type place struct{ context, origin string }

// New prepares an interceptor, which does nothing until a client has rules. life must end when the connection does.
func New(life context.Context, conn Conn, config Config) *Interceptor {
	in := &Interceptor{
		conn: conn, config: config, life: life,
		clients: map[*Client]bool{}, targets: map[string]*Target{}, frames: map[string]*Target{}, workers: map[string]*worker{},
		visitors: map[place]*job{}, passes: map[fingerprint]int{}, parked: map[string]chan struct{}{},
		formerJobs: map[string]*job{}, answered: map[authAttempt]bool{}, undo: loadUndoList(config.Profile),
	}
	in.changed = sync.NewCond(&in.mu)
	return in
}

// Handle takes every event of the connection, in order.
func (in *Interceptor) Handle(event cdp.Event) {
	switch session := event.Session; event.Method {
	case "Fetch.requestPaused":
		handle(in, event, func(p pausedRequest) { in.onPaused(session, &p) })
	case "Fetch.authRequired":
		handle(in, event, func(e authEvent) { in.onAuthRequired(session, e) })
	case "Runtime.bindingCalled":
		handle(in, event, func(call bindingCall) { in.onBinding(session, call) })
	case "Target.attachedToTarget":
		handle(in, event, func(e attachEvent) { in.onAttached(session, e) })
	case "Target.detachedFromTarget":
		handle(in, event, func(e attachEvent) { in.onDetached(e.Session) })
	case "Inspector.targetCrashed":
		handle(in, event, func(struct{}) { in.onWorkerStopped(session) })
	case "Inspector.targetReloadedAfterCrash":
		handle(in, event, func(struct{}) { in.onWorkerStarted(session) })
	case "Page.frameAttached", "Page.frameNavigated", "Page.javascriptDialogOpening", "Page.javascriptDialogClosed":
		handle(in, event, func(e pageEvent) { in.targets[session].onPageEvent(event.Method, e) })
	case "DOMStorage.domStorageItemAdded", "DOMStorage.domStorageItemUpdated":
		handle(in, event, func(e storageEvent) { in.noteChange(session, e.change()) })
	case "Network.responseReceived":
		handle(in, event, func(e responseEvent) { in.noteResponse(session, e.Kind) })
	case "Network.webSocketFrameReceived":
		handle(in, event, func(struct{}) { in.noteResponse(session, kindSocket) })
	}
}

// handle calls apply under the lock with an event's parameters, if they can be read.
func handle[T any](in *Interceptor, event cdp.Event, apply func(T)) {
	var params T
	if event.Decode(&params) {
		in.mu.Lock()
		defer in.mu.Unlock()
		apply(params)
	}
}

func (in *Interceptor) onDetached(session string) {
	in.onWorkerStopped(session)
	if t := in.targets[session]; t != nil {
		in.removeTarget(t)
	}
	if w := in.workers[session]; w != nil {
		in.removeWorker(w)
	}
	for _, t := range in.targets {
		if t.parent != nil && t.parent.session == session {
			in.onDetached(t.session)
		}
	}
	in.changed.Broadcast()
}

// jobAt gives the job that a target or worker now answers to, or nil.
func (in *Interceptor) jobAt(session string) *job {
	if t := in.targets[session]; t != nil {
		return t.owner()
	}
	if w := in.workers[session]; w != nil {
		return w.job
	}
	return nil
}

// coverBrowser has the browser itself hold the kinds of request that its clients' rules need.
// A launched browser never holds fewer again, because a job's workers outlive it.
func (in *Interceptor) coverBrowser() (calls []*cdp.Call) {
	var kinds []string
	if in.config.Launched {
		kinds = in.kinds
	}
	for c := range in.clients {
		if c.job.coversWorkers() && (kinds == nil || c.job.Request != nil) {
			kinds = c.job.heldKinds()
		}
	}
	if in.config.Launched && in.config.Authenticates {
		kinds = []string{kindAny}
	}
	was := in.kinds
	in.kinds = kinds
	in.assignWorkers()
	if !slices.Equal(kinds, was) {
		calls = append(calls, in.hold("", kinds))
	}
	if was == nil && kinds != nil {
		calls = append(calls, in.conn.Send("", "Target.setAutoAttach", attachTo("page", "service_worker", "shared_worker")))
	}
	return calls
}

// hold has a CDP session hold these kinds of request, and no others.
func (in *Interceptor) hold(session string, kinds []string) *cdp.Call {
	if kinds == nil {
		return in.conn.Send(session, "Fetch.disable", nil)
	}
	params := fetchParams{HandleAuth: true}
	for _, kind := range kinds {
		params.Patterns = append(params.Patterns, fetchPattern{URL: "*", Kind: kind})
	}
	return in.conn.Send(session, "Fetch.enable", params)
}

// await waits until a condition holds or ctx ends. The caller holds the lock, which is free meanwhile.
func (in *Interceptor) await(ctx context.Context, holds func() bool) {
	wake := func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.changed.Broadcast()
	}
	defer context.AfterFunc(ctx, wake)()
	defer context.AfterFunc(in.life, wake)()
	for !holds() && ctx.Err() == nil && in.life.Err() == nil {
		in.changed.Wait()
	}
}

// Drain returns once what closed pages sent last has been refused. The browser sends whatever it still holds when the connection ends.
func (in *Interceptor) Drain(ctx context.Context) {
	in.mu.Lock()
	partedAt := in.partedAt
	in.mu.Unlock()
	if partedAt.IsZero() {
		return
	}
	select {
	case <-time.After(partingTime - time.Since(partedAt)):
	case <-ctx.Done():
	}
	_ = in.conn.Send("", "Target.getTargetInfo", nil).Wait(ctx, nil) // any reply shows that the refusals have arrived
}

// Wait returns when the interceptor's goroutines have ended, which they do once the connection has.
func (in *Interceptor) Wait() { in.tasks.Wait() }

// Origin gives the scheme, host and port of an address, or nothing if it has no host.
func Origin(address string) string {
	parsed, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}
