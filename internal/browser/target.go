package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/browser/intercept"
)

// isolatedWorld names the world in which the act script runs.
const isolatedWorld = "errand-engine" // not the extension's name, which its own scripts' world bears

// target is a page, a frame in a process of its own, or a worker.
type target struct {
	tab     *tab
	parent  *target
	session string
	id      string // for a page or frame, also the id of its frame
	worker  bool
	owner   int32     // the backend id of the element that holds a frame, once known
	stalled *cdp.Call // a call that it has failed to answer in time

	interception *intercept.Target
}

type attachment struct {
	Session string `json:"sessionId"`
	// Fate is the extension's word on why it has lost a tab that is still open.
	Fate string `json:"fate"`
	Info struct {
		ID      string `json:"targetId"`
		Type    string `json:"type"`
		URL     string `json:"url"`
		Opener  string `json:"openerId"`
		Context string `json:"browserContextId"`
	} `json:"targetInfo"`
}

func (t *target) send(method string, params cdp.Params) *cdp.Call {
	return t.tab.instance.conn.Send(t.session, method, params)
}

func (t *target) command(c cdp.Command) *cdp.Call {
	return t.tab.instance.conn.SendCommand(t.session, c)
}

func (inst *instance) onTarget(source *target, event cdp.Event) {
	switch event.Method {
	case "Target.attachedToTarget":
		on(event, func(a attachment) {
			switch {
			case source != nil:
				source.tab.addTarget(a, source)
			case a.Info.Type != "page": // a service or shared worker, which is the interceptor's
			case inst.creating > 0 && a.Info.Opener == "":
				inst.parked[a.Info.ID] = a
			default:
				inst.place(a)
			}
		})
	case "Target.detachedFromTarget":
		on(event, func(a attachment) {
			inst.conn.Abandon(a.Session)
			if gone := inst.targets[a.Session]; gone != nil {
				gone.tab.fate = cmp.Or(gone.tab.fate, a.Fate)
				gone.forget()
			}
		})
	}
}

// place gives a page that errand did not ask for to the session that caused it, and leaves any other alone.
func (inst *instance) place(a attachment) {
	for s := range inst.sessions {
		opened := slices.ContainsFunc(s.tabs, func(t *tab) bool { return t.root.id == a.Info.Opener })
		sameContext := s.context == a.Info.Context || s.context == ""
		unclaimed := a.Info.Opener == "" && sameContext && (s.context != "" || s.expectsTab() || inst.process != nil && len(inst.sessions) == 1)
		if opened || unclaimed {
			s.adopt(a).popup = true
			return
		}
	}
	inst.conn.Send(a.Session, "Runtime.runIfWaitingForDebugger", nil)
	inst.conn.Send("", "Target.detachFromTarget", cdp.Params{"sessionId": a.Session})
}

// openTab makes a blank tab for a session.
func (inst *instance) openTab(ctx context.Context, s *Session) (*tab, error) {
	params := cdp.Params{"url": "about:blank"}
	if s.context != "" {
		params["browserContextId"] = s.context
	}
	t, err := inst.obtainTab(ctx, s, "Target.createTarget", params)
	if t == nil && err == nil {
		err = errors.New("the browser made a tab but did not attach to it")
	}
	return t, err
}

// obtainTab makes a call that answers with a page, and gives that to a session.
func (inst *instance) obtainTab(ctx context.Context, s *Session, method string, params cdp.Params) (*tab, error) {
	inst.mu.Lock()
	inst.creating++
	inst.mu.Unlock()
	var created struct {
		ID string `json:"targetId"`
	}
	// The page is announced before the reply that says it is ours.
	err := inst.conn.Send("", method, params).Wait(ctx, &created)

	inst.mu.Lock()
	defer inst.mu.Unlock()
	var t *tab
	if a, announced := inst.parked[created.ID]; announced {
		delete(inst.parked, created.ID)
		t = s.adopt(a)
	} else if at := slices.IndexFunc(s.tabs, func(t *tab) bool { return t.root.id == created.ID && !t.closed }); at >= 0 {
		t = s.tabs[at]
	}
	if inst.creating--; inst.creating == 0 {
		for id, a := range inst.parked {
			delete(inst.parked, id)
			inst.place(a)
		}
	}
	return t, err
}

// addTarget sets a target up while it is still paused, so that nothing it does is missed.
func (t *tab) addTarget(a attachment, parent *target) *target {
	added := &target{tab: t, parent: parent, session: a.Session, id: a.Info.ID, worker: a.Info.Type == "worker"}
	t.instance.targets[a.Session] = added
	added.send("Network.enable", cdp.Params{"maxTotalBufferSize": 20 << 20, "maxResourceBufferSize": 5 << 20, "maxPostDataSize": 64 << 10})
	if !added.worker {
		f := t.frame(added.id)
		f.target, f.url = added, a.Info.URL
		added.send("Page.enable", nil)
		added.send("Runtime.enable", nil)
		added.send("Log.enable", nil)
		added.send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": inject.Watch, "runImmediately": true})
		added.send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": inject.Act, "worldName": isolatedWorld, "runImmediately": true})
		for _, script := range t.session.options.InitScripts {
			added.send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": script})
		}
		added.send("Page.setInterceptFileChooserDialog", cdp.Params{"enabled": true})
		added.emulate()
		if recording := t.session.recording; recording != nil {
			recording.onTarget(added, a)
		}
	}
	info := intercept.TargetInfo{Session: a.Session, ID: a.Info.ID, Context: a.Info.Context, Worker: added.worker, Refused: t.noteRefusal}
	if parent != nil {
		info.Parent = parent.interception
	}
	added.interception = t.session.interception.AddTarget(info)
	added.send("Target.setAutoAttach", autoAttach("iframe", "worker"))
	added.send("Runtime.runIfWaitingForDebugger", nil)
	return added
}

// noteRefusal keeps, for the action's result, why a document was not loaded in a frame.
func (t *tab) noteRefusal(frame string, err error) {
	t.locked(func() {
		t.activity.refusals = append(t.activity.refusals, &refusal{err: err, inFrame: frame != t.main.id})
	})
}

func (t *target) forget() {
	tab := t.tab
	delete(tab.instance.targets, t.session)
	for _, other := range tab.instance.targets {
		if other.parent == t {
			tab.instance.conn.Abandon(other.session)
			other.forget()
		}
	}
	for id, f := range tab.frames {
		if f.target == t && f != tab.main {
			delete(tab.frames, id)
		}
	}
	tab.network.cutOff(func(r *request) bool { return r.source == t })
	tab.framesChanged = true
	if t == tab.root {
		tab.closed = true
	}
	tab.session.notify()
}

// responsive reports whether a frame's process is worth asking. One that hangs must not hold up the page around it.
func (t *target) responsive() bool {
	if t.stalled != nil {
		select {
		case <-t.stalled.Done():
			t.stalled = nil
		default:
		}
	}
	return t.stalled == nil
}
