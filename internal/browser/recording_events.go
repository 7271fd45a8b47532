package browser

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/person"
)

// This file makes a recording's signals of the browser's events. All of it runs under the instance's lock.

// recordBinding is the function through which the script reports. Only the isolated world has it.
const recordBinding = "errandRecord"

// recordedEvents is what events have told a recording.
type recordedEvents struct {
	tabs  map[*tab]*recordedTab
	queue []queuedSignal
	// current is the tab of the latest signal, and acted the time of that.
	current *tab
	acted   time.Time
	// writes are the requests that may have altered something, and arrivals the times at which a tab got a new document.
	writes    []*request
	arrivals  []time.Time
	downloads []*download
	ended     error
}

// recordedTab tells a person's navigations from the page's own.
type recordedTab struct {
	// dirty says that the page has changed since the last look.
	dirty bool
	// history are the addresses that lead back from the present one, which is the last.
	history []string
	// started is the browser's name for the kind of navigation under way.
	started string
	// requested is the address that the page itself has asked for, and movesItself says that it is going through its history.
	requested   string
	movesItself bool
	// sentBack says that the person has pressed Back in the live view, which the page can't tell from a script of its own.
	sentBack bool
}

type queuedSignal struct {
	person.Signal
	tab *tab
	// frame is where it came from, and backend the input that opened a file chooser.
	frame   frame
	backend int32
}

// onTarget takes up a frame or a tab that has just appeared. A tab that no page opened is one that the person has turned to.
func (r *Recording) onTarget(t *target, a attachment) {
	if t.parent == nil && a.Info.Opener == "" && !r.session.expectsTab() && r.currentTab() != nil {
		r.end(ErrTabLeft)
	}
	if r.events.ended == nil {
		r.attach(t)
	}
}

// currentTab is the open tab that the person last used, or nil once the recording has ended.
func (r *Recording) currentTab() *tab {
	if r.events.ended != nil || r.session.recording != r {
		return nil
	}
	for _, t := range slices.Concat([]*tab{r.events.current}, r.session.tabs) {
		if !t.closed && !t.crashed && r.events.tabs[t] != nil {
			return t
		}
	}
	return nil
}

// onEvent comes after the session has applied an event. source is nil for one of the browser itself.
func (r *Recording) onEvent(source *target, event cdp.Event) {
	switch {
	case r.events.ended != nil:
	case event.Method == "Relay.left" || event.Method == "Relay.stopped":
		r.end(ErrTabLeft)
	case event.Method == "Relay.resumed":
		on(event, func(e struct{ Gap bool }) {
			if e.Gap {
				r.end(errLinkBroke)
			}
		})
	case r.currentTab() == nil:
		r.end(ErrTabClosed)
	case event.Method == "Browser.downloadWillBegin":
		for _, d := range r.session.downloads {
			if !slices.Contains(r.events.downloads, d) {
				r.events.downloads = append(r.events.downloads, d)
			}
		}
	case source != nil && r.events.tabs[source.tab] != nil:
		r.onTabEvent(source, event)
	}
}

func (r *Recording) onTabEvent(source *target, event cdp.Event) {
	t, state := source.tab, r.events.tabs[source.tab]
	switch event.Method {
	case "Runtime.bindingCalled":
		on(event, func(call bindingCall) { r.onBinding(source, call) })
	case "Network.requestWillBeSent":
		if log := t.network.requests; len(log) > 0 && log[len(log)-1].isWrite() && !slices.Contains(r.events.writes, log[len(log)-1]) {
			r.events.writes = append(r.events.writes, log[len(log)-1])
		}
	case "Page.javascriptDialogOpening":
		on(event, func(d dialog) { r.queue(t, queuedSignal{Signal: person.Signal{Kind: "asks", Value: d.Message}}) })
	case "Page.javascriptDialogClosed":
		on(event, func(e struct {
			Accepted bool   `json:"result"`
			Reply    string `json:"userInput"`
		}) {
			answer := person.Signal{Kind: string(person.Dialog), Subject: "dismiss"}
			if e.Accepted {
				answer.Subject, answer.Value = "accept", e.Reply
			}
			r.queue(t, queuedSignal{Signal: answer})
		})
	case "Page.fileChooserOpened":
		on(event, func(c fileChooser) {
			r.queue(t, queuedSignal{Signal: person.Signal{Kind: "chooser"}, frame: *t.frame(c.Frame), backend: c.Backend})
		})
	case "Page.frameRequestedNavigation":
		on(event, func(e frameEvent) {
			if e.Frame == t.main.id && e.Disposition == "currentTab" {
				state.requested = e.URL
			}
		})
	case "Page.frameStartedNavigating", "Page.frameNavigated", "Page.navigatedWithinDocument":
		on(event, func(e navigationEvent) {
			if cmp.Or(e.Frame.ID, e.FrameID) == t.main.id {
				r.onNavigation(t, event.Method, e)
			}
		})
	}
}

type bindingCall struct {
	Name, Payload string
	Context       int `json:"executionContextId"`
}

func (r *Recording) onBinding(source *target, call bindingCall) {
	t, state := source.tab, r.events.tabs[source.tab]
	var s queuedSignal
	for _, f := range t.frames {
		if f.target == source && f.isolated.id == call.Context {
			s.frame = *f
		}
	}
	if call.Name != recordBinding || s.frame.target == nil || json.Unmarshal([]byte(call.Payload), &s.Signal) != nil {
		return
	}
	switch s.Kind {
	case "stir":
		state.dirty = true
		r.wakeUp()
	case "own":
		state.movesItself = true
	default:
		r.queue(t, s)
	}
}

func (r *Recording) queue(t *tab, s queuedSignal) {
	s.tab = t
	r.stamp(&s.Signal, t)
	r.events.queue, r.events.tabs[t].dirty = append(r.events.queue, s), true
	r.wakeUp()
}

// stamp gives a signal its time and its tab.
func (r *Recording) stamp(s *person.Signal, t *tab) {
	open := slices.DeleteFunc(slices.Clone(r.session.tabs), func(other *tab) bool { return other.closed })
	place := slices.Index(open, t)
	s.At, s.Tab, s.Place = time.Now(), t.root.id, strconv.Itoa(max(place, 0))
	if place > 0 && place == len(open)-1 {
		s.Place = "last"
	}
	r.events.current, r.events.acted = t, s.At
}

type navigationEvent struct {
	FrameID string `json:"frameId"`
	Kind    string `json:"navigationType"`
	Frame   struct {
		ID          string `json:"id"`
		Unreachable string `json:"unreachableUrl"`
	} `json:"frame"`
}

// onNavigation records the moves that the person makes with the browser's address bar and buttons.
func (r *Recording) onNavigation(t *tab, method string, e navigationEvent) {
	state, now := r.events.tabs[t], t.main.url
	if method == "Page.frameStartedNavigating" {
		state.started = e.Kind
		return
	}
	asked, kind := now, state.started
	own := state.movesItself && !state.sentBack
	if method == "Page.navigatedWithinDocument" {
		if !strings.HasSuffix(strings.ToLower(kind), "samedocument") {
			state.history, state.movesItself = append(state.history, now), false
			return // the page has rewritten its address
		}
	} else {
		r.events.arrivals = append(r.events.arrivals, time.Now())
		for hop := t.main.response; hop != nil; hop = hop.from {
			asked = withFragmentOf(hop.url, now)
		}
		own = own || state.requested != "" && withoutQuery(withoutFragment(state.requested)) == withoutQuery(withoutFragment(asked))
	}
	history := state.history
	isPopupsFirst := len(r.events.tabs) > 1 && !isWebPage(history[len(history)-1]) || len(history) == 1 && t.popup
	earlier := slices.Index(history[:len(history)-1], now)
	signal := person.Signal{Kind: string(person.Open), Subject: asked}
	switch history = append(history, now); {
	case strings.HasPrefix(kind, "history") && earlier >= 0:
		signal, history = person.Signal{Kind: string(person.Back)}, history[:lastIndex(history[:len(history)-2], now)+1]
	case strings.HasPrefix(kind, "reload"):
		signal, history = person.Signal{Kind: string(person.Reload)}, history[:len(history)-1]
	}
	*state = recordedTab{dirty: true, history: history}
	if !own && !isPopupsFirst && isWebPage(asked) && e.Frame.Unreachable == "" {
		r.queue(t, queuedSignal{Signal: signal})
	}
}

func lastIndex(texts []string, text string) int {
	for i, other := range slices.Backward(texts) {
		if other == text {
			return i
		}
	}
	return -1
}

func isWebPage(address string) bool {
	return strings.HasPrefix(address, "http") || strings.HasPrefix(address, "file:")
}

func withoutFragment(address string) string {
	address, _, _ = strings.Cut(address, "#")
	return address
}

// withFragmentOf gives a request's address the fragment of a page's, which is never sent.
func withFragmentOf(address, page string) string {
	return address + strings.TrimPrefix(page, withoutFragment(page))
}

// noteSentBack tells a recording that the next move back is the person's.
func (t *tab) noteSentBack() {
	if r := t.session.recording; r != nil && r.events.tabs[t] != nil {
		r.events.tabs[t].sentBack = true
	}
}
