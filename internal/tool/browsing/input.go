package browsing

import (
	"context"

	"github.com/errand/errand/internal/browser"
)

type targeted struct{ Target string }

var button = oneOf("button", "left", "right", "middle").forCapable()

// inputTools act on elements.
func inputTools() []definition {
	return []definition{{
		name: "browser_click", brief: "Click an element by ref",
		description: "Click. Like every action, it waits for what it starts, then answers changed, unchanged, navigated, submitted, blocked or failed, " +
			"with the lines that appeared (+), went (-) or altered (~).",
		params: []param{element, target.needed(), flag("doubleClick").forCapable(), button, list("modifiers", oneOf("", "Alt", "Control", "ControlOrMeta", "Meta", "Shift")).seldom()},
		bind: does(func(ctx context.Context, f *family, args struct {
			Target, Button string
			DoubleClick    bool
			Modifiers      []string
		}) *browser.Result {
			return f.Session.Click(ctx, args.Target, browser.Click{Button: args.Button, Double: args.DoubleClick, Modifiers: args.Modifiers})
		}),
	}, {
		name: "browser_type", description: "Replace the text of a field or editor, and read it back", brief: "Replace a field's text; submit presses Enter", enters: true,
		params: []param{element, target.needed(), text("text").needed(), flag("submit").says("then press Enter"), flag("slowly").says("key by key").seldom(), flag("append").says("keep the old text").forCapable()},
		bind: does(func(ctx context.Context, f *family, args struct {
			Target, Text string
			browser.Typing
		}) *browser.Result {
			return f.Session.Type(ctx, args.Target, args.Text, args.Typing)
		}),
	}, {
		name: "browser_fill_form", description: "Set several fields of any kind, in order", brief: "Set several fields (checkbox: true or false)", enters: true,
		params: []param{list("fields", param{kind: "object", fields: []param{
			element, target.needed(), text("name").seldom(), text("type").seldom(), text("value").says("text, option, number, or true or false").needed(),
		}}).needed()},
		bind: does(func(ctx context.Context, f *family, args struct{ Fields []browser.Field }) *browser.Result {
			return f.Session.Fill(ctx, args.Fields)
		}),
	}, {
		name: "browser_check", description: "Tick or clear a checkbox, radio button or switch", offer: onRequest, enters: true,
		params: []param{target.needed(), flag("checked").says("true by default")},
		bind: does(func(ctx context.Context, f *family, args struct {
			Target  string
			Checked *bool
		}) *browser.Result {
			return f.Session.Check(ctx, args.Target, args.Checked == nil || *args.Checked)
		}),
	}, {
		name: "browser_select_option", description: "Choose options by text or value, in a native or custom menu", brief: "Choose in any dropdown or menu", enters: true,
		params: []param{element, target.needed(), list("values", text("")).needed()},
		bind: does(func(ctx context.Context, f *family, args struct {
			Target string
			Values []string
		}) *browser.Result {
			return f.Session.Select(ctx, args.Target, args.Values)
		}),
	}, {
		name: "browser_press_key", description: "Press a key or chord, such as Enter or Control+a", brief: "Press a key",
		params: []param{text("key").needed()},
		bind: does(func(ctx context.Context, f *family, args struct{ Key string }) *browser.Result {
			return f.Session.Press(ctx, args.Key)
		}),
	}, {
		name: "browser_hover", description: "Hover", params: []param{element, target.needed()}, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args targeted) *browser.Result {
			return f.Session.Hover(ctx, args.Target)
		}),
	}, {
		name: "browser_focus", description: "Give an element the keyboard's focus", params: []param{target.needed()}, readOnly: true, offer: onRequest,
		bind: does(func(ctx context.Context, f *family, args targeted) *browser.Result {
			return f.Session.Focus(ctx, args.Target)
		}),
	}, {
		name: "browser_drag", description: "Drag one element onto another", offer: toCapable,
		params: []param{text("startElement").seldom(), text("startTarget").needed(), text("endElement").seldom(), text("endTarget").needed()},
		bind: does(func(ctx context.Context, f *family, args struct{ StartTarget, EndTarget string }) *browser.Result {
			return f.Session.Drag(ctx, args.StartTarget, args.EndTarget)
		}),
	}, {
		name: "browser_handle_dialog", description: "Answer an alert, confirm or prompt", brief: "Answer a dialog",
		params: []param{flag("accept").needed(), text("promptText")},
		bind: does(func(ctx context.Context, f *family, args struct {
			Accept     bool
			PromptText string
		}) *browser.Result {
			return f.Session.AnswerDialog(ctx, args.Accept, args.PromptText)
		}),
	}, {
		name: "browser_file_upload", brief: "Attach files at a button or drop zone", enters: true,
		description: "Give files to the open chooser, or in one step to a target: a file input, button or drop zone. No paths cancel the chooser.",
		params:      []param{list("paths", text("")), target},
		bind: does(func(ctx context.Context, f *family, args struct {
			Paths  []string
			Target string
		}) *browser.Result {
			return f.Session.Upload(ctx, args.Target, args.Paths)
		}),
	}, {
		name: "browser_drop", description: "Drop files, or data by MIME type, onto an element", offer: toServers,
		params: []param{element, target.needed(), list("paths", text("")), {name: "data", kind: "object", items: &param{kind: "string"}}},
		bind: does(func(ctx context.Context, f *family, args struct {
			Target string
			Paths  []string
			Data   map[string]string
		}) *browser.Result {
			return f.Session.Drop(ctx, args.Target, args.Paths, args.Data)
		}),
	}}
}

// mouseTools act by coordinates, which are those of a screenshot at its default scale.
func mouseTools() []definition {
	x, y := number("x").needed(), number("y").needed()
	return []definition{{
		name: "browser_mouse_click_xy", description: "Click a point of a screenshot, where no ref serves", brief: "Click a point of a screenshot", offer: toSighted,
		params: []param{x, y, button, integer("clickCount").forCapable()},
		bind: does(func(ctx context.Context, f *family, args struct {
			browser.Point
			Button     string
			ClickCount int
		}) *browser.Result {
			return f.Session.ClickAt(ctx, args.Point, browser.Click{Button: args.Button, Double: args.ClickCount > 1})
		}),
	}, {
		name: "browser_mouse_move_xy", description: "Move the mouse to a point", params: []param{x, y}, offer: onRequest, readOnly: true,
		bind: does(func(ctx context.Context, f *family, at browser.Point) *browser.Result {
			return f.Session.MoveTo(ctx, at)
		}),
	}, {
		name: "browser_mouse_drag_xy", description: "Drag between two points", offer: toServers,
		params: []param{number("startX").needed(), number("startY").needed(), number("endX").needed(), number("endY").needed()},
		bind: does(func(ctx context.Context, f *family, args struct{ StartX, StartY, EndX, EndY float64 }) *browser.Result {
			return f.Session.DragBetween(ctx, browser.Point{X: args.StartX, Y: args.StartY}, browser.Point{X: args.EndX, Y: args.EndY})
		}),
	}, {
		name: "browser_mouse_wheel", description: "Turn the wheel by pixels, at a point or where the mouse is", offer: toServers, readOnly: true,
		params: []param{number("deltaX"), number("deltaY"), number("x"), number("y")},
		bind: does(func(ctx context.Context, f *family, args struct {
			DeltaX, DeltaY float64
			X, Y           *float64
		}) *browser.Result {
			var at *browser.Point
			if args.X != nil && args.Y != nil {
				at = &browser.Point{X: *args.X, Y: *args.Y}
			}
			return f.Session.Wheel(ctx, at, args.DeltaX, args.DeltaY)
		}),
	}}
}
