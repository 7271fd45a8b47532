// Package record watches a run's browser tools, and makes a procedure of what they did.
package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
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

// arguments are those of all browser tools that a step needs.
type arguments struct {
	URL, Text, TextGone, Key, Button, PromptText, Action, Direction, Target string
	DoubleClick, Submit, Slowly, Append, Accept                             bool
	Checked                                                                 *bool
	Index                                                                   *int
	Values, Paths, Modifiers                                                []string
	Fields                                                                  []struct{ Value string }
	Time, X, Y                                                              float64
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

func (r *Recorder) fill(a aim, value string) procedure.Step {
	if a.node.IsSecret() && value != "" && !secret.Mentioned(value) {
		r.passwords = append(r.passwords, value)
	}
	if _, isToggle := a.node.Checked(); isToggle {
		return procedure.Step{Action: checkAction(!form.IsOff(value))}
	}
	if a.node.Tag == "select" {
		return procedure.Step{Action: "select", Values: []string{value}}
	}
	return procedure.Step{Action: "fill", Value: value}
}

// stepOf gives no action for a call that only looks. known is false for one that no step can repeat.
func (r *Recorder) stepOf(name string, args arguments, aims *[]aim, call browser.Aftermath) (step procedure.Step, known bool) {
	switch name {
	case "navigate":
		step = procedure.Step{Action: "open", Subject: args.URL}
	case "navigate_back":
		step.Action = "back"
	case "navigate_forward":
		if call.Page != nil {
			step = procedure.Step{Action: "open", Subject: call.Page.URL}
		}
	case "reload", "hover", "drag":
		step.Action = name
	case "mouse_click_xy":
		if *aims = r.aimAtPoint(args); len(*aims) == 0 {
			return step, false
		}
		fallthrough
	case "click":
		if len(args.Modifiers) > 0 || args.Button == "middle" {
			return step, false
		}
		step.Action = clickAction(args, *aims, call)
	case "type":
		if len(*aims) > 0 {
			if step = r.fill((*aims)[0], args.Text); step.Action == "fill" {
				step.Submit, step.Slowly, step.Append = args.Submit, args.Slowly, args.Append
			}
		}
	case "check":
		step.Action = checkAction(args.Checked == nil || *args.Checked)
	case "select_option":
		step = procedure.Step{Action: "select", Values: args.Values}
	case "press_key":
		if call.Page != nil && call.Page.Focused() != nil && call.Page.Focused().IsSecret() && len([]rune(args.Key)) == 1 {
			r.obstacle = fmt.Errorf("the run typed a password key by key, which a procedure must not keep")
		}
		step = procedure.Step{Action: "press", Subject: args.Key}
	case "handle_dialog":
		step = procedure.Step{Action: "dialog", Subject: map[bool]string{true: "accept", false: "dismiss"}[args.Accept], Value: args.PromptText}
	case "file_upload", "drop":
		return r.upload(args, aims), len(args.Paths) > 0 || name == "file_upload"
	case "scroll", "mouse_wheel":
		step = procedure.Step{Action: "scroll", Subject: map[bool]string{true: args.Direction, false: "down"}[args.Direction != ""]}
	case "wait_for":
		step = waitStep(args)
	case "tabs":
		step = tabStep(args)
	case "focus", "mouse_move_xy", "resize", "emulate_media":
	default:
		return step, false
	}
	return step, true
}

// checkAction is the action that leaves a checkbox in a state.
func checkAction(checked bool) string {
	if checked {
		return "check"
	}
	return "uncheck"
}

// clickAction takes a click on a box for the state that it was to reach, which a second replay then doesn't undo.
func clickAction(args arguments, aims []aim, call browser.Aftermath) string {
	switch {
	case args.DoubleClick:
		return "double_click"
	case args.Button == "right":
		return "right_click"
	case len(aims) > 0 && call.Page != nil:
		if now := call.Page.Node(aims[0].node.Key()); now != nil && now.Role() != "button" {
			was, _ := aims[0].node.Checked()
			if is, isToggle := now.Checked(); isToggle && is != was {
				return checkAction(is)
			}
		}
	}
	return "click"
}

func (r *Recorder) aimAtPoint(args arguments) (aims []aim) {
	if len(r.events) == 0 || r.events[len(r.events)-1].page() == nil {
		return nil
	}
	page := r.events[len(r.events)-1].page()
	for _, line := range page.Lines {
		if line.Ref != "" && line.Name != "" && line.Role != "canvas" && !line.Covered() && line.Box.Contains(snapshot.Rect{X: float32(args.X), Y: float32(args.Y)}) {
			aims = []aim{{page: page, node: line.Node}}
		}
	}
	return aims
}

// upload joins the click that opened a file chooser with the answer to it.
func (r *Recorder) upload(args arguments, aims *[]aim) procedure.Step {
	if last := len(r.events) - 1; len(*aims) == 0 && last >= 0 && r.events[last].step.Action == "click" {
		*aims, r.events = r.events[last].aims, r.events[:last]
	}
	if len(args.Paths) == 0 || len(*aims) == 0 {
		return procedure.Step{}
	}
	return procedure.Step{Action: "upload", Values: args.Paths}
}

func waitStep(args arguments) procedure.Step {
	step := procedure.Step{Action: "assert", Timeout: max(15*time.Second, time.Duration(args.Time*float64(time.Second)))}
	if args.Text != "" {
		step.Expect.Text = []string{args.Text}
	}
	if args.TextGone != "" {
		step.Expect.NoText = []string{args.TextGone}
	}
	if step.Expect.IsZero() {
		return procedure.Step{Action: "wait", Subject: strconv.FormatFloat(max(args.Time, 1), 'f', -1, 64) + "s"}
	}
	return step
}

func tabStep(args arguments) procedure.Step {
	switch {
	case args.Action == "new":
		return procedure.Step{Action: "tab", Subject: "new", Value: args.URL}
	case args.Action == "close" && args.Index == nil:
		return procedure.Step{Action: "tab", Subject: "close"}
	case args.Action == "select" && args.Index != nil:
		return procedure.Step{Action: "tab", Subject: strconv.Itoa(*args.Index)}
	case args.Action == "close":
		return procedure.Step{Action: "tab", Subject: "close", Value: strconv.Itoa(*args.Index)}
	}
	return procedure.Step{}
}

func isPassword(e *event) bool { return e.step.Action == "fill" && e.node().IsSecret() }

func isLink(e *event) bool {
	return e.step.Action == "click" && locator.Destination(e.node()) != "" && e.Result.Outcome == browser.Navigated
}
