package browser

import (
	"cmp"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/live"
	"github.com/errand/errand/internal/browser/snapshot"
)

// requestedFor is how long a navigation that a page has asked for may take to reach the network. A mailto: never does.
const requestedFor = 500 * time.Millisecond

// longestRefresh is the longest delay, in seconds, of a refresh to another page that is waited for.
const longestRefresh = 2

type tab struct {
	instance   *instance
	session    *Session
	root       *target
	main       *frame
	screencast *live.Screencast

	// Written by events.
	frames        map[string]*frame
	framesChanged bool // since the last look
	network       networkLog
	console       consoleLog
	dialog        *dialog
	chooser       *fileChooser
	dragged       *input.DragData
	activity      activity
	popup         bool   // the page opened it, and nobody has been told
	unvetted      bool   // a popup whose first page, which the extension could not hold back, has yet to be checked
	theirs        bool   // it is the person's, and is handed back where another would be closed
	behind        bool   // events may have been lost
	fate          string // why it left the session, if it was not closed
	crashed       bool
	closed        bool

	// Owned by the running call.
	refs        *snapshot.Refs
	page        *snapshot.Page // the latest look
	shown       *snapshot.Page // the latest look that was reported
	view        viewport
	signIn      signInState
	rejected    []string // what the browser's validation said at the latest look
	interrupted *action  // the action that the open dialog came from
	reopened    bool     // its page was loaded again between two jobs, and no call has waited for that
	mouse       input.Mouse
}

// activity is what has happened in a tab since its latest action began.
type activity struct {
	began          time.Time
	committed      time.Time // of the main frame's latest navigation
	formSent       bool
	tabsAsked      int
	tabAskedAt     time.Time
	socketSent     time.Time
	socketMessages []string
	refusals       []error // of loads that the policy stopped
	loadFailure    string
}

func (a *activity) noteSocketMessage(event cdp.Event) {
	const maxMessages, textFrame = 5, 1
	a.socketSent = time.Now()
	if len(a.socketMessages) == maxMessages {
		return
	}
	on(event, func(e struct {
		Response struct {
			Opcode      int
			PayloadData string
		}
	}) {
		text := e.Response.PayloadData
		if e.Response.Opcode != textFrame {
			text = "(binary)"
		}
		a.socketMessages = append(a.socketMessages, text)
	})
}

// world is one JavaScript context.
type world struct {
	id     int
	unique string
}

type frame struct {
	id       string
	target   *target
	url      string
	page     world // the page's own
	isolated world
	document string // the object id of the document, once known

	known     time.Time // since when
	requested time.Time
	loading   *request // the navigation under way
	response  *request // the navigation that brought this document
}

func (t *tab) frame(id string) *frame {
	f := t.frames[id]
	if f == nil {
		f = &frame{id: id, known: time.Now()}
		t.frames[id] = f
	}
	return f
}

func (f *frame) navigating() bool {
	return f.loading != nil || time.Since(f.requested) < requestedFor
}

func (f *frame) arrived() { f.loading, f.requested = nil, time.Time{} }

type frameEvent struct {
	Frame       string  `json:"frameId"`
	URL         string  `json:"url"`
	Reason      string  `json:"reason"`
	Disposition string  `json:"disposition"`
	Delay       float64 `json:"delay"`
}

func (t *target) onPage(event cdp.Event) {
	tab := t.tab
	switch event.Method {
	case "Page.frameRequestedNavigation":
		on(event, func(e frameEvent) {
			tab.activity.formSent = tab.activity.formSent || strings.HasPrefix(e.Reason, "formSubmission")
			if e.Disposition == "currentTab" {
				tab.frame(e.Frame).requested = time.Now()
			} else if e.Disposition != "download" {
				tab.activity.tabsAsked, tab.activity.tabAskedAt = max(1, tab.activity.tabsAsked), time.Now()
			}
		})
	case "Page.frameScheduledNavigation":
		on(event, func(e frameEvent) {
			// A page that only says "Redirecting" is not the destination. One that refreshes itself is.
			if f := tab.frame(e.Frame); strings.HasSuffix(e.Reason, "Refresh") && e.Delay <= longestRefresh && e.URL != f.url {
				f.requested = time.Now().Add(time.Duration(e.Delay * float64(time.Second)))
			}
		})
	case "Page.windowOpen":
		tab.activity.tabsAsked, tab.activity.tabAskedAt = tab.activity.tabsAsked+1, time.Now()
	case "Page.frameNavigated":
		on(event, t.onNavigated)
	case "Page.navigatedWithinDocument":
		on(event, func(e frameEvent) {
			f := tab.frame(e.Frame)
			f.url, f.requested, tab.framesChanged = e.URL, time.Time{}, true
		})
	case "Page.frameStoppedLoading":
		on(event, func(e frameEvent) {
			if f := tab.frames[e.Frame]; f != nil && f.loading != nil && f.loading.over() {
				f.loading = nil
			}
		})
	case "Page.frameDetached":
		on(event, func(e frameEvent) {
			if e.Reason != "swap" {
				delete(tab.frames, e.Frame)
				tab.network.cutOff(func(r *request) bool { return r.frame == e.Frame })
			}
		})
	case "Page.javascriptDialogOpening":
		on(event, func(d dialog) { tab.dialog = &d })
	case "Page.screencastFrame":
		on(event, tab.screencast.OnFrame)
		return
	case "Page.javascriptDialogClosed":
		tab.dialog = nil
	case "Page.fileChooserOpened":
		on(event, func(c fileChooser) {
			if c.Backend != 0 { // else it is a picker that no files can be given to, and the page has had its refusal
				c.target, tab.chooser = t, &c
			}
		})
	case "Input.dragIntercepted":
		on(event, func(e struct{ Data *input.DragData }) { tab.dragged = e.Data })
	case "Inspector.targetCrashed":
		tab.crashed, tab.framesChanged = tab.crashed || t == tab.root, true
		tab.instance.conn.Abandon(t.session)
	case "Page.domContentEventFired", "Page.loadEventFired":
	default:
		if !t.onContext(event) {
			tab.console.record(event)
			return
		}
	}
	tab.session.notify()
}

func (t *target) onNavigated(e struct {
	Frame struct {
		ID          string `json:"id"`
		Loader      string `json:"loaderId"`
		URL         string `json:"url"`
		Fragment    string `json:"urlFragment"`
		Unreachable string `json:"unreachableUrl"`
	}
}) {
	tab := t.tab
	f := tab.frame(e.Frame.ID)
	f.target, f.url = t, cmp.Or(e.Frame.Unreachable, e.Frame.URL+e.Frame.Fragment)
	f.response = tab.network.find(e.Frame.Loader)
	if f.loading == nil || f.loading == f.response || f.loading.over() {
		f.arrived()
	}
	tab.framesChanged = true
	tab.network.cutOff(func(r *request) bool {
		return (f == tab.main || r.frame == f.id) && r.loader != e.Frame.Loader && r != f.loading
	})
	if f != tab.main {
		return
	}
	tab.activity.committed, tab.chooser = time.Now(), nil
	tab.console.turnPage()
	tab.network.turnPage(f.response)
	for id, other := range tab.frames {
		if other != f && other.target == t {
			delete(tab.frames, id)
		}
	}
}

func (t *target) onContext(event cdp.Event) bool {
	drop := func(gone func(world) bool) {
		for _, f := range t.tab.frames {
			if f.target == t && gone(f.page) {
				f.page, f.document = world{}, ""
			}
			if f.target == t && gone(f.isolated) {
				f.isolated = world{}
			}
		}
	}
	switch event.Method {
	case "Runtime.executionContextCreated":
		on(event, t.onContextCreated)
	case "Runtime.executionContextDestroyed":
		on(event, func(e struct {
			Unique string `json:"executionContextUniqueId"`
		}) {
			drop(func(w world) bool { return w.unique == e.Unique })
		})
	case "Runtime.executionContextsCleared":
		drop(func(world) bool { return true })
	default:
		return false
	}
	return true
}

func (t *target) onContextCreated(e struct {
	Context struct {
		ID     int    `json:"id"`
		Unique string `json:"uniqueId"`
		Name   string `json:"name"`
		Aux    struct {
			Frame     string `json:"frameId"`
			IsDefault bool   `json:"isDefault"`
		} `json:"auxData"`
	}
}) {
	c := e.Context
	if c.Aux.Frame == "" || !c.Aux.IsDefault && c.Name != isolatedWorld {
		return
	}
	f := t.tab.frame(c.Aux.Frame)
	if f.target != t {
		f.target, f.page, f.isolated = t, world{}, world{}
	}
	if c.Aux.IsDefault {
		f.page, f.document, t.tab.framesChanged = world{c.ID, c.Unique}, "", true
	} else {
		f.isolated = world{c.ID, c.Unique}
	}
}

// locked runs read or change under the lock that guards what events write.
func (t *tab) locked(use func()) {
	t.instance.mu.Lock()
	defer t.instance.mu.Unlock()
	use()
}

// frameNow is a copy of a frame as it stands.
func (t *tab) frameNow(id string) (f frame, ok bool) {
	t.locked(func() {
		if current := t.frames[id]; current != nil && current.target != nil {
			f, ok = *current, true
		}
	})
	return f, ok
}

func (t *tab) url() (url string) {
	t.locked(func() { url = t.main.url })
	return url
}
