package browser

import (
	"context"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/chrome"
)

// instance is one run of a browser: the connection, and the routing of its events to the tabs they concern.
type instance struct {
	conn    *cdp.Conn
	process *chrome.Process // nil when attached
	relay   *relayed        // nil unless through the extension
	// life ends with the instance, and helpers are the goroutines that events have started.
	life    context.Context
	end     context.CancelFunc
	helpers sync.WaitGroup

	mu        sync.Mutex
	targets   map[string]*target // by CDP session
	sessions  map[*Session]bool
	downloads map[string]*download
	creating  int                   // tabs that are being asked for
	parked    map[string]attachment // pages that came meanwhile, by target id
	shield    shield
	restored  *State // what the default context was last given
}

func newInstance(transport cdp.Transport, process *chrome.Process, relay *relayed) *instance {
	inst := &instance{
		process: process, relay: relay, targets: map[string]*target{}, sessions: map[*Session]bool{},
		downloads: map[string]*download{}, parked: map[string]attachment{},
	}
	inst.life, inst.end = context.WithCancel(context.Background())
	inst.conn = cdp.NewConn(transport, inst.handle)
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
		if s.options.Strict {
			closing.Go(func() { inst.closeGuarded(s) })
		}
	}
	inst.mu.Unlock()
	closing.Wait()
	inst.end()
	inst.conn.Close()
	inst.helpers.Wait()
	if inst.process != nil {
		inst.process.Stop()
	}
}

// handle is the one door through which events change state.
func (inst *instance) handle(event cdp.Event) {
	inst.mu.Lock()
	defer inst.mu.Unlock()
	domain, _, _ := strings.Cut(event.Method, ".")
	source := inst.targets[event.Session]
	switch {
	case domain == "Target":
		inst.onTarget(source, event)
	case domain == "Relay" && inst.relay != nil:
		inst.onRelay(event)
	case domain == "Browser":
		inst.onDownload(event)
	case domain == "Fetch":
		inst.onPaused(source, event)
	case event.Method == "Runtime.bindingCalled":
		inst.onSocketMessage(source, event)
	case source == nil:
	case domain == "Network":
		source.onNetwork(event)
	default:
		if event.Method == "Page.frameAttached" && inst.shields(source.tab.session) {
			on(event, func(e frameEvent) { inst.noteFrame(source.tab.session, e.Frame) })
		}
		if event.Method == "Page.javascriptDialogClosed" {
			source.tab.noteConfirmation(event)
		}
		source.onPage(event)
	}
}

// on calls apply with an event's parameters, if they can be read.
func on[T any](event cdp.Event, apply func(T)) {
	var params T
	if event.Decode(&params) {
		apply(params)
	}
}
