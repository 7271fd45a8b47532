package browser

import (
	"context"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/chrome"
)

// link is one life of a browser: the connection, and the routing of its events to the tabs they concern.
type link struct {
	conn    *cdp.Conn
	process *chrome.Process // nil when attached
	relay   *relayed        // nil unless through the extension
	// life ends with the link, and helpers are the goroutines that events have started.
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

func newLink(transport cdp.Transport, process *chrome.Process, relay *relayed) *link {
	l := &link{
		process: process, relay: relay, targets: map[string]*target{}, sessions: map[*Session]bool{},
		downloads: map[string]*download{}, parked: map[string]attachment{},
	}
	l.life, l.end = context.WithCancel(context.Background())
	l.conn = cdp.NewConn(transport, l.handle)
	l.conn.Start()
	return l
}

func autoAttach(types ...string) cdp.Params {
	filter := make([]cdp.Params, len(types))
	for i, kind := range types {
		filter[i] = cdp.Params{"type": kind}
	}
	return cdp.Params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter}
}

func (l *link) start(ctx context.Context) error {
	l.watchDownloads("")
	return l.conn.Send("", "Target.setAutoAttach", autoAttach("page")).Wait(ctx, nil)
}

func (l *link) dead() bool {
	select {
	case <-l.conn.Done():
		return true
	default:
		return false
	}
}

func (l *link) unused() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.sessions) == 0
}

func (l *link) close() {
	var closing sync.WaitGroup
	l.mu.Lock()
	for s := range l.sessions {
		if s.options.Strict {
			closing.Go(func() { l.closeGuarded(s) })
		}
	}
	l.mu.Unlock()
	closing.Wait()
	l.end()
	l.conn.Close()
	l.helpers.Wait()
	if l.process != nil {
		l.process.Stop()
	}
}

// handle is the one door through which events change state.
func (l *link) handle(event cdp.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	domain, _, _ := strings.Cut(event.Method, ".")
	source := l.targets[event.Session]
	switch {
	case domain == "Target":
		l.onTarget(source, event)
	case domain == "Relay" && l.relay != nil:
		l.onRelay(event)
	case domain == "Browser":
		l.onDownload(event)
	case domain == "Fetch":
		l.onPaused(source, event)
	case event.Method == "Runtime.bindingCalled":
		l.onSocketMessage(source, event)
	case source == nil:
	case domain == "Network":
		source.onNetwork(event)
	default:
		if event.Method == "Page.frameAttached" && l.shields(source.tab.session) {
			on(event, func(e frameEvent) { l.noteFrame(source.tab.session, e.Frame) })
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
