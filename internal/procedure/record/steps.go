package record

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/secret"
)

// This file gives the step for a call of a browser tool.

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
		step = procedure.Step{Action: "dialog", Subject: "dismiss", Value: args.PromptText}
		if args.Accept {
			step.Subject = "accept"
		}
	case "file_upload", "drop":
		return r.upload(args, aims), len(args.Paths) > 0 || name == "file_upload"
	case "scroll", "mouse_wheel":
		step = procedure.Step{Action: "scroll", Subject: cmp.Or(args.Direction, "down")}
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
