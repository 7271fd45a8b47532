// Package record watches a run's browser tools, and makes a procedure of what they did.
package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// Recorder collects the actions of one run.
type Recorder struct {
	// StartURL is the page that the tools open before their first call.
	StartURL string
	// Opened says that they find it open already.
	Opened bool
	// Face words the advice in notes and errors.
	Face advice.Face

	mu      sync.Mutex
	started bool
	events  []*event
	// passwords are all that was typed into password fields, in steps that are kept or not.
	passwords []string
	// obstacle is something that the run did and no step can.
	obstacle error
}

// event is one action, with its subject and values still as they were.
type event struct {
	step procedure.Step
	aims []aim
	browser.Aftermath
	before *snapshot.Page
	// pages are the looks that followed it, and prose what they showed.
	pages []*snapshot.Page
	prose string
	// reads follow it in the procedure.
	reads   []procedure.Step
	asserts []string
	// held are its writes as the gate saw them, if there was one.
	held []request
	// found marks the arrival at a page that was open already. inputLost says that input followed which is no step.
	found, inputLost bool
	// maySignIn marks a step that looks like signing in, whether or not that is sure enough for step.SignIn.
	maySignIn bool
	// person is set if a person did it by hand.
	person *byPerson
}

type aim struct {
	page *snapshot.Page
	node *snapshot.Node
	held string
}

func (e *event) page() *snapshot.Page {
	if len(e.pages) == 0 {
		return nil
	}
	return e.pages[len(e.pages)-1]
}

func (e *event) node() *snapshot.Node {
	if len(e.aims) == 0 {
		return nil
	}
	return e.aims[len(e.aims)-1].node
}

func (e *event) targetName() string {
	if e.node() == nil {
		return ""
	}
	return locator.NameOf(e.node())
}

// Watch gives the same tools, recorded.
func (r *Recorder) Watch(tools []tool.Tool) (watched []tool.Tool) {
	for _, t := range tools {
		watched = append(watched, watchedTool{t, r})
	}
	return watched
}

type watchedTool struct {
	tool.Tool
	recorder *Recorder
}

func (w watchedTool) Run(ctx context.Context, raw json.RawMessage) tool.Result {
	var aims []aim
	var calls []browser.Aftermath
	var held heldWrites
	ctx = guard.WithCheck(ctx, held.add)
	result := w.Tool.Run(browser.WithWatcher(ctx, &browser.Watcher{
		Aimed: func(page *snapshot.Page, n *snapshot.Node, held string) { aims = append(aims, aim{page, n, held}) },
		Done:  func(after browser.Aftermath) { calls = append(calls, after) },
	}), raw)
	var args arguments
	name := w.Spec().Name
	_ = json.Unmarshal(browsing.Mended(name, raw), &args) // with bad ones the tool did nothing
	w.recorder.note(strings.TrimPrefix(name, "browser_"), args, aims, calls, held.take())
	return result
}

// heldWrites collects the writes that one call causes. The gate has more of a body than the browser's log does.
type heldWrites struct {
	mu       sync.Mutex
	requests []request
	taken    bool
}

func (h *heldWrites) add(write *guard.Request) error {
	if write.Cause != guard.ByAction && write.Cause != guard.AfterAction || write.IsGraphQLQuery() {
		return nil
	}
	fields, _ := write.Values()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.taken {
		h.requests = append(h.requests, request{write.Method, write.URL, fields})
	}
	return nil
}

func (h *heldWrites) take() []request {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.taken = true
	return h.requests
}

func (r *Recorder) note(name string, args arguments, aims []aim, calls []browser.Aftermath, held []request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(calls) > 0 && !r.started && r.Opened {
		r.arrive(name, aims, calls[0])
	}
	if len(calls) > 0 && !r.started && r.StartURL != "" && calls[0].Result.Facts.Kind == evidence.Open && (name != "navigate" || len(calls) > 1) {
		if r.started = true; worked(calls[0]) {
			r.add(procedure.Step{Action: "open", Subject: r.StartURL}, nil, calls[0])
		}
		calls = calls[1:]
	}
	if len(calls) == 0 {
		return
	}
	call := calls[0]
	r.noteCall(name, args, aims, call)
	if last := len(r.events) - 1; last >= 0 && r.events[last].Result == call.Result {
		r.events[last].held = held
	} else if last >= 0 && call.Sent {
		r.events[last].inputLost = true
	}
	for _, call := range calls {
		r.look(call)
	}
}

func (r *Recorder) noteCall(name string, args arguments, aims []aim, call browser.Aftermath) {
	if name == "fill_form" {
		var values []string
		for _, field := range args.Fields {
			values = append(values, field.Value)
		}
		r.noteFields(values, aims, call)
		return
	}
	step, known := r.stepOf(name, args, &aims, call)
	hadEffect := call.Sent && (call.Result.Outcome != browser.Unchanged || len(call.Writes) > 0)
	switch {
	case worked(call) && call.Result.Outcome != "" && step.Action != "":
		r.add(step, aims, call)
	case !known && hadEffect, call.Result.Write == browser.WriteSent:
		r.obstacle = fmt.Errorf("the run did something that no step can repeat (%s: %s)", name, snapshot.Shorten(call.Result.Detail, 120))
	case worked(call):
	case name == "type":
		r.noteFields([]string{args.Text}, aims, call)
	case name == "select_option" && len(args.Values) == 1 && len(aims) > 0 && aims[0].node.Tag == "select":
		r.noteFields(args.Values, aims, call)
	}
}

// arrive stands in for the opening of a page that was open before the first call.
func (r *Recorder) arrive(name string, aims []aim, first browser.Aftermath) {
	arrival := browser.Aftermath{Result: &browser.Result{Outcome: browser.Navigated, Page: &browser.PageState{}}, Page: first.Page, Status: first.Status}
	if len(aims) > 0 {
		arrival.Page = aims[0].page
	} else if first.Result.Page != nil {
		arrival.Result.Page = first.Result.Page
	}
	if r.started = name == "navigate" || arrival.Page != nil; r.started && name != "navigate" {
		r.add(procedure.Step{Action: "open", Subject: r.StartURL}, nil, arrival)
		r.events[len(r.events)-1].found = true
	}
}

// worked takes a login page for an arrival, since the run went on from there.
func worked(call browser.Aftermath) bool {
	return (call.Result.Err == nil || call.Result.Wall == snapshot.Login) && (call.Result.Write != browser.WriteFailed ||
		slices.ContainsFunc(call.Writes, func(write browser.SentWrite) bool { return write.Fate == browser.WriteSent }))
}

func (r *Recorder) add(step procedure.Step, aims []aim, call browser.Aftermath) {
	e := &event{step: step, aims: aims, Aftermath: call}
	if last := len(r.events) - 1; last >= 0 {
		if e.before = r.events[last].page(); e.before == nil {
			e.before = r.events[last].before // a dialog came between
		}
	}
	r.events = append(r.events, e)
	r.look(call)
}

func (r *Recorder) look(call browser.Aftermath) {
	if len(r.events) == 0 || call.Page == nil {
		return
	}
	if e := r.events[len(r.events)-1]; !slices.Contains(e.pages, call.Page) && (len(e.pages) == 0 || call.Page.SameDocument(e.page()) || call.Result.Err == nil) {
		e.pages, e.prose = append(e.pages, call.Page), e.prose+"\n"+call.Result.Page.Prose
	}
}

func isPassword(e *event) bool { return e.step.Action == "fill" && e.node().IsSecret() }

func isLink(e *event) bool {
	return e.step.Action == "click" && locator.Destination(e.node()) != "" && e.Result.Outcome == browser.Navigated
}
