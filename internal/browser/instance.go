package browser

import (
	"context"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/browser/intercept"
)

// instance is one run of a browser: the connection, and the routing of its events to the tabs they concern.
type instance struct {
	conn    *cdp.Conn
	process *chrome.Process // nil when attached
	relay   *relayed        // nil unless through the extension
	access  *accessState
	// life ends with the instance, and helpers are the goroutines that events have started.
	life    context.Context
	end     context.CancelFunc
	helpers sync.WaitGroup
	// interceptor has a lock of its own, which may be taken while mu is held.
	interceptor *intercept.Interceptor
	// undoMu is held while queued writes are undone, so that no session opens a page before that is done.
	undoMu mutex

	mu        sync.Mutex
	targets   map[string]*target // by CDP session
	sessions  map[*Session]bool
	downloads map[string]*download
	creating  int                   // tabs that are being asked for
	parked    map[string]attachment // pages that came meanwhile, by target id
	restored  *State                // what the default context was last given
}

func newInstance(transport cdp.Transport, process *chrome.Process, relay *relayed, access *accessState) *instance {
	inst := &instance{
		process: process, relay: relay, access: access, undoMu: newMutex(), targets: map[string]*target{}, sessions: map[*Session]bool{},
		downloads: map[string]*download{}, parked: map[string]attachment{},
	}
	inst.life, inst.end = context.WithCancel(context.Background())
	inst.conn = cdp.NewConn(transport, inst.handle)
	config := intercept.Config{Launched: process != nil, Extension: relay != nil, World: isolatedWorld}
	config.Authenticates = len(access.HTTPAuth) > 0 || access.certificates != nil
	if process != nil {
		config.Profile = process.LastingProfile
	}
	inst.interceptor = intercept.New(inst.life, inst.conn, config)
	inst.conn.Start()
	return inst
}

func autoAttach(types ...string) cdp.Params {
	filter := make([]cdp.Params, len(types))
	for i, kind := range types {
		filter[i] = cdp.Params{"type": kind}
	}
	return cdp.Params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter}
}

func (inst *instance) start(ctx context.Context) error {
	inst.watchDownloads("")
	if err := inst.access.learnUserAgent(ctx, inst.conn); err != nil {
		return err
	}
	return inst.conn.Send("", "Target.setAutoAttach", autoAttach("page")).Wait(ctx, nil)
}

func (inst *instance) dead() bool {
	select {
	case <-inst.conn.Done():
		return true
	default:
		return false
	}
}

func (inst *instance) unused() bool {
	inst.mu.Lock()
	defer inst.mu.Unlock()
	return len(inst.sessions) == 0
}

func (inst *instance) close() {
	var closing sync.WaitGroup
	inst.mu.Lock()
	for s := range inst.sessions {
		if client := s.interception; client.Strict() {
			closing.Go(func() { inst.closeSealed(s, client) })
		}
	}
	inst.mu.Unlock()
	closing.Wait()
	ctx, cancel := context.WithTimeout(inst.life, closeTime)
	defer cancel()
	inst.interceptor.Drain(ctx)
	if !inst.dead() {
		inst.interceptor.Flushed()
	}
	inst.end()
	inst.conn.Close()
	inst.interceptor.Wait()
	inst.helpers.Wait()
	inst.access.stop()
	if inst.process != nil {
		inst.process.Stop()
	}
}

// handle is the one door through which events change state.
func (inst *instance) handle(event cdp.Event) {
	inst.mu.Lock()
	defer inst.mu.Unlock()
	inst.interceptor.Handle(event)
	domain, _, _ := strings.Cut(event.Method, ".")
	source := inst.targets[event.Session]
	switch {
	case domain == "Target":
		inst.onTarget(source, event)
	case domain == "Relay" && inst.relay != nil:
		inst.onRelay(event)
	case domain == "Browser":
		inst.onDownload(event)
	case source == nil, domain == "Fetch", domain == "DOMStorage":
	case domain == "Network":
		source.onNetwork(event)
	default:
		source.onPage(event)
	}
	for s := range inst.sessions {
		if s.recording != nil {
			s.recording.onEvent(source, event)
		}
	}
}

// on calls apply with an event's parameters, if they can be read.
func on[T any](event cdp.Event, apply func(T)) {
	var params T
	if event.Decode(&params) {
		apply(params)
	}
}
