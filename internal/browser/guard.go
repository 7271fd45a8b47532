package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/guard"
)

// writingKinds are the kinds of request that can have a method other than GET.
var writingKinds = []string{"Document", "XHR", "Fetch", "Ping", "CSPViolationReport", "Other"}

// heldKinds lists the kinds of request that must wait for the session's rules. An empty kind stands for all.
func (o *SessionOptions) heldKinds() []string {
	switch {
	case o.Request != nil:
		return []string{""}
	case o.Write != nil:
		return writingKinds
	case o.Visit != nil:
		return []string{"Document"}
	}
	return nil
}

func fetchPatterns(kinds []string) cdp.Params {
	patterns := make([]cdp.Params, len(kinds))
	for i, kind := range kinds {
		if patterns[i] = (cdp.Params{"urlPattern": "*"}); kind != "" {
			patterns[i]["resourceType"] = kind
		}
	}
	return cdp.Params{"patterns": patterns}
}

// guard has a page or frame hold its requests, and those of its dedicated workers, until the rules have seen them.
// Redirects, frames and popups all pass this way. It needs nothing of the browser's own target.
func (t *target) guard() {
	options := &t.tab.session.options
	if options.Strict {
		guardSockets(t.tab.instance.conn, t.session, t.worker)
	}
	if options.Strict && !t.worker && t.tab.instance.relay != nil {
		t.send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": inject.Solitary, "runImmediately": true})
	}
	kinds := options.heldKinds()
	if t.worker || kinds == nil {
		return
	}
	t.send("Fetch.enable", fetchPatterns(kinds))
	t.tab.instance.noteFrame(t.tab.session, t.id)
	if options.Strict || options.Confined {
		// What a service worker answers is not held here, and at the worker it can't be told from another tab's.
		t.send("Network.setBypassServiceWorker", cdp.Params{"bypass": true})
	}
}

// paused is a request that the browser holds.
type paused struct {
	ID      string `json:"requestId"`
	Network string `json:"networkId"`
	Frame   string `json:"frameId"`
	Kind    string `json:"resourceType"`
	Request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
		HasBody bool              `json:"hasPostData"`
		Parts   []struct {
			Bytes []byte `json:"bytes"`
		} `json:"postDataEntries"`
	} `json:"request"`

	session   string // of CDP; empty at the browser's own target
	suspicion string
}

func (p *paused) isWrite() bool { return !isSafeMethod(p.Request.Method) }

func (p *paused) write() *guard.Request {
	r := p.Request
	write := &guard.Request{Method: r.Method, URL: r.URL, Headers: r.Headers, Partial: r.HasBody && len(r.Parts) == 0, Analytics: isTelemetry(p.Kind, r.URL), Suspicion: p.suspicion}
	for _, part := range r.Parts {
		write.Body, write.Partial = append(write.Body, part.Bytes...), write.Partial || part.Bytes == nil
	}
	return write
}

// onPaused takes a request that was held at a page, at a worker, or at the browser's own target.
func (inst *instance) onPaused(source *target, event cdp.Event) {
	on(event, func(p paused) {
		p.session = event.Session
		switch {
		case source == nil:
			inst.onPausedOutside(&p)
		case source.standIn:
			source.send("Fetch.fulfillRequest", cdp.Params{"requestId": p.ID, "responseCode": 200, "body": "", "responseHeaders": []cdp.Params{{"name": "Content-Type", "value": "text/html"}}})
		default:
			if p.Kind == "Document" {
				inst.noteSite(source.tab.session, p.Request.URL)
			}
			if source.tab.session.options.Write != nil {
				p.suspicion = source.tab.suspicion(&p)
			}
			inst.judge(source.tab.session, source.tab, &p)
		}
	})
}

// judge puts a request to a session's rules, and answers the browser. t is nil if no open tab sent it. The caller holds the lock.
func (inst *instance) judge(s *Session, t *tab, p *paused) {
	options, address := &s.options, p.Request.URL
	isPage := p.Kind == "Document" && t != nil && options.Visit != nil
	isWrite := (p.isWrite() || p.suspicion != "") && options.Write != nil
	var ruledOut error
	if !isPage && options.Request != nil && strings.HasPrefix(address, "http") {
		ruledOut = options.Request(address)
	}
	if !isPage && !isWrite {
		inst.release(p, ruledOut == nil)
		return
	}
	origin := attempt{tab: t, frame: p.Frame, kind: p.Kind}
	// The rules may look a name up or ask a person, which the reader of events can't wait for.
	inst.deliberate(s, isWrite, func(ctx context.Context) func() {
		var refused, stopped error
		if isPage {
			refused = options.Visit(ctx, address)
		}
		if refused == nil && isWrite {
			stopped = s.submit(ctx, p.write(), origin, ruledOut)
		}
		return func() {
			if refused != nil {
				t.activity.refusals = append(t.activity.refusals, &refusal{err: refused, inFrame: p.Frame != t.main.id})
			}
			inst.release(p, cmp.Or(refused, stopped) == nil)
		}
	})
}

// deliberate runs think aside, and then what it returns under the lock. The caller holds the lock.
func (inst *instance) deliberate(s *Session, aboutWrite bool, think func(context.Context) func()) {
	ctx, done := inst.life, func() {}
	if aboutWrite {
		ctx, done = s.keeper.begin(inst.life, s.options.Strict)
	}
	inst.helpers.Go(func() {
		conclude := think(ctx)
		inst.mu.Lock()
		defer inst.mu.Unlock()
		conclude()
		if done(); inst.sessions[s] {
			s.notify()
		}
	})
}

// release lets a held request go on, or fails it. The caller holds the lock.
func (inst *instance) release(p *paused, onward bool) {
	if onward {
		inst.shield.notePass(p)
		inst.conn.Send(p.session, "Fetch.continueRequest", cdp.Params{"requestId": p.ID})
		return
	}
	reason := "BlockedByClient"
	if p.Kind == "Document" {
		reason = "Aborted" // which leaves the page that was there in place
	}
	inst.conn.Send(p.session, "Fetch.failRequest", cdp.Params{"requestId": p.ID, "errorReason": reason})
}

// tabOfFrame is nil once the frame has gone. The caller holds the lock.
func (s *Session) tabOfFrame(id string) *tab {
	if at := slices.IndexFunc(s.tabs, func(t *tab) bool { return t.frames[id] != nil }); at >= 0 {
		return s.tabs[at]
	}
	return nil
}
