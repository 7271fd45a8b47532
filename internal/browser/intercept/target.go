package intercept

import (
	"maps"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
)

// TargetInfo describes a page, a frame in a process of its own, or a dedicated worker.
type TargetInfo struct {
	// Session is its CDP session, and Context its browser context.
	Session, ID, Context string
	Worker               bool
	// Parent is nil for a page.
	Parent *Target
	// Refused is told of a document that the rule Visit has kept from loading in a frame, before the page is.
	Refused func(frame string, err error)
}

// Target holds the requests of one page, frame or dedicated worker.
type Target struct {
	in           *Interceptor
	session, id  string
	worker       bool
	parent, page *Target
	refused      func(frame string, err error)

	job *job
	// parting is the sealed job whose last document may still be sending. It answers for the target until the next one is asked for.
	parting *job
	// standIn answers every request with an empty page.
	standIn bool

	// What the browser has been told.
	kinds                      []string
	bypassing, frozen, watched bool
	guardScripts               []*cdp.Call // nil unless the target is guarded

	// For a page.
	confirming  bool // a confirm() is open
	confirmedAt time.Time
}

// AddTarget puts a target, which should still be paused, under the client's rules.
func (c *Client) AddTarget(info TargetInfo) *Target {
	in := c.in
	in.mu.Lock()
	defer in.mu.Unlock()
	t := &Target{in: in, session: info.Session, id: info.ID, worker: info.Worker, parent: info.Parent, refused: info.Refused, job: c.job}
	if t.parent == nil {
		t.page, c.context = t, info.Context
	} else {
		t.page = t.parent.page
	}
	in.targets[t.session] = t
	t.noteFrame(t.id)
	t.configure()
	return t
}

func (t *Target) send(method string, params any) *cdp.Call {
	return t.in.conn.Send(t.session, method, params)
}

func (t *Target) owner() *job {
	if t.parting != nil {
		return t.parting
	}
	return t.job
}

// configure brings the target up to date with its job's rules.
func (t *Target) configure() {
	j, config := t.job, t.in.config
	// A page with the scripts in it has to be reloaded when it goes back to the person, which only a read-only job may do to it.
	scripted := j.Strict && (j.ReadOnly || !config.Extension)
	if scripted && t.guardScripts == nil {
		t.installGuard()
	} else if !scripted && t.guardScripts != nil {
		t.removeGuard()
	}
	if t.worker {
		return // its page holds its requests
	}
	kinds := j.heldKinds()
	if t.standIn || config.Authenticates {
		kinds = []string{kindAny}
	}
	if !slices.Equal(kinds, t.kinds) {
		t.kinds = kinds
		t.in.hold(t.session, kinds)
	}
	// What a service worker answers is not held here, and at the worker it can't be told from another tab's.
	if bypass := j.Strict || j.Confined || t.standIn; bypass != t.bypassing {
		t.bypassing = bypass
		t.send("Network.setBypassServiceWorker", bypassParams{bypass})
	}
	// A page with an unsent write might store it as it goes, when nothing is listening any more.
	if freeze := j.sealed && j.unsent && config.Launched; freeze != t.frozen {
		t.frozen = freeze
		t.send("Emulation.setScriptExecutionDisabled", switchParams{freeze})
	}
	if j.Write != nil && !t.watched {
		t.watched = true
		t.send("Runtime.addBinding", bindingParams{Name: passwordBinding, World: config.World})
		t.send("Page.addScriptToEvaluateOnNewDocument", scriptParams{Source: inject.Passwords, World: config.World, RunImmediately: true})
	}
}

// installGuard runs the scripts that see what the browser's own interception doesn't.
func (t *Target) installGuard() {
	t.guardScripts = []*cdp.Call{}
	if t.worker {
		t.in.guardWorker(t.session)
		return
	}
	sources := t.in.bindGuard(t.session)
	if t.in.config.Extension {
		sources = append(sources, inject.Solitary)
	}
	if t.in.config.Launched {
		t.send("DOMStorage.enable", nil)
	}
	for _, source := range sources {
		added := t.send("Page.addScriptToEvaluateOnNewDocument", scriptParams{Source: source, RunImmediately: true})
		t.guardScripts = append(t.guardScripts, added)
	}
}

// removeGuard spares the target's later documents the scripts.
func (t *Target) removeGuard() {
	for _, added := range t.guardScripts {
		select {
		case <-added.Done():
			var script scriptID
			if added.Wait(t.in.life, &script) == nil {
				t.send("Page.removeScriptToEvaluateOnNewDocument", script)
			}
		default: // the script stays, and is allowed everything
		}
	}
	t.guardScripts = nil
}

// Rebind gives the target's scripts their bindings back after its Runtime domain was disabled.
func (t *Target) Rebind() {
	t.in.mu.Lock()
	defer t.in.mu.Unlock()
	if t.guardScripts != nil {
		t.in.bindGuard(t.session)
	}
	if t.watched {
		t.send("Runtime.addBinding", bindingParams{Name: passwordBinding, World: t.in.config.World})
	}
}

// SetStandIn has every address be an empty page to the target, which gives a script an origin's storage without the network.
func (t *Target) SetStandIn(on bool) {
	t.in.mu.Lock()
	defer t.in.mu.Unlock()
	t.standIn = on
	t.configure()
}

// Loading notes that the target asks for a document. The workers of its origin then answer to the target's job.
func (t *Target) Loading(address string) {
	t.in.mu.Lock()
	defer t.in.mu.Unlock()
	t.loading(address)
}

func (t *Target) loading(address string) {
	origin := Origin(address)
	if t.standIn || origin == "" {
		return
	}
	t.parting = nil
	if !t.job.origins[origin] {
		t.job.origins[origin] = true
		t.in.assignWorkers()
	}
}

func (t *Target) noteFrame(id string) {
	frames := t.in.frames
	if len(frames) >= maxRemembered {
		maps.DeleteFunc(frames, func(id string, owner *Target) bool { return id != owner.id || t.in.targets[owner.session] == nil })
	}
	frames[id] = t
}

func (t *Target) onPageEvent(method string, e pageEvent) {
	if t == nil {
		return
	}
	switch method {
	case "Page.frameAttached":
		t.noteFrame(e.AttachedFrame)
	case "Page.frameNavigated":
		if c := t.job.client; c.input.page == t && e.NavigatedFrame.ID == t.id {
			c.input.arrived = true
		}
	case "Page.javascriptDialogOpening":
		t.page.confirming = e.DialogType == "confirm"
	case "Page.javascriptDialogClosed":
		if t.page.confirming && e.Accepted {
			t.page.confirmedAt = time.Now()
		}
	}
}
