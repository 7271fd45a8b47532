package verb

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// inputVerbs act on the page.
func inputVerbs() []verb {
	check := func(on bool) func(*input) error {
		return func(in *input) error { return in.call("check", "target", in.args[0], "checked", on) }
	}
	return []verb{
		{"click", "TARGET [--button right|middle] [--modifiers Shift,Alt] [--new-tab]", "click", "--button= --modifiers= --new-tab", 1, 1, click},
		{"dblclick", "TARGET", "double-click", "", 1, 1, func(in *input) error {
			return in.call("click", "target", in.args[0], "doubleClick", true)
		}},
		{"fill", "TARGET VALUE [TARGET VALUE ...] [--submit]", "set fields of any kind (a checkbox takes true or false); --submit presses Enter", "--submit", 2, -1, fill},
		{"type", "TARGET TEXT [--submit] [--slowly]", "add text to what a field holds", "--submit --slowly --clear", 2, -1, func(in *input) error {
			return in.call("type", "target", in.args[0], "text", strings.Join(in.args[1:], " "), "append?", !in.has("clear"), "submit?", in.has("submit"), "slowly?", in.has("slowly"))
		}},
		{"select", "TARGET OPTION...", "choose in a native or custom menu", "", 2, -1, func(in *input) error {
			return in.call("select_option", "target", in.args[0], "values", in.args[1:])
		}},
		{"check", "TARGET", "tick a checkbox, radio button or switch", "", 1, 1, check(true)},
		{"uncheck", "TARGET", "clear a checkbox or switch", "", 1, 1, check(false)},
		{"press key", "KEY...", "press keys or chords, such as Enter or Control+a", "", 1, -1, func(in *input) error {
			for _, key := range in.args {
				_ = in.call("press_key", "key", key)
			}
			return nil
		}},
		{"keyboard", "type|inserttext TEXT", "type into the field that has the focus", "", 2, -1, func(in *input) error {
			if in.args[0] != "type" && in.args[0] != "inserttext" {
				return errUsage
			}
			return in.call("type", "target", ":focus", "text", strings.Join(in.args[1:], " "), "append", true, "slowly?", in.args[0] == "type")
		}},
		{"hover", "TARGET", "move the mouse onto an element", "", 1, 1, targeted("hover")},
		{"focus", "TARGET", "give an element the focus", "", 1, 1, targeted("focus")},
		{"drag", "TARGET ONTO", "drag one element onto another", "", 2, 2, func(in *input) error {
			return in.call("drag", "startTarget", in.args[0], "endTarget", in.args[1])
		}},
		{"upload", "TARGET FILE... | FILE", "give files to an input, button or drop zone, or one to the open chooser", "", 1, -1, upload},
		{"dialog", "accept [TEXT] | dismiss", "answer an alert, confirm or prompt", "", 1, 2, dialog},
		{"mouse", "move X Y | click X Y | drag X Y X Y | wheel DY [DX]", "act at the coordinates of a screenshot", "--button= --double", 1, 5, mouse},
	}
}

func click(in *input) error {
	modifiers := strings.FieldsFunc(in.options["modifiers"], func(r rune) bool { return r == ',' || r == '+' })
	if in.has("new-tab") {
		modifiers = append(modifiers, "ControlOrMeta")
	}
	if len(modifiers) > 0 {
		return in.call("click", "target", in.args[0], "button?", in.options["button"], "modifiers", modifiers)
	}
	return in.call("click", "target", in.args[0], "button?", in.options["button"])
}

func fill(in *input) error {
	if len(in.args)%2 != 0 {
		return errors.New("fill takes pairs of a target and a value: quote any that has a space in it")
	}
	if len(in.args) == 2 && in.has("submit") {
		return in.call("type", "target", in.args[0], "text", in.args[1], "submit", true)
	}
	var fields []map[string]string
	for pair := range slices.Chunk(in.args, 2) {
		fields = append(fields, map[string]string{"target": pair[0], "value": pair[1]})
	}
	_ = in.call("fill_form", "fields", fields)
	if in.has("submit") {
		return in.call("press_key", "key", "Enter")
	}
	return nil
}

func upload(in *input) error {
	target, files := "", in.args
	if len(files) > 1 {
		target, files = files[0], files[1:]
	}
	paths := make([]string, len(files))
	for i, file := range files {
		var err error
		if paths[i], err = filepath.Abs(file); err != nil {
			return err
		}
	}
	return in.call("file_upload", "target?", target, "paths", paths)
}

func dialog(in *input) error {
	switch in.args[0] {
	case "accept":
		return in.call("handle_dialog", "accept", true, "promptText?", in.arg(1))
	case "dismiss":
		return in.call("handle_dialog", "accept", false)
	case "status":
		return in.call("wait_for", "time", glance)
	}
	return errUsage
}

func mouse(in *input) error {
	action := in.args[0]
	if action == "down" || action == "up" {
		return errors.New("a mouse button can't be held between commands: use `mouse click X Y` or `mouse drag X Y X Y`")
	}
	at, err := numbers(in.args[1:])
	switch {
	case err != nil:
		return err
	case action == "move" && len(at) == 2:
		return in.call("mouse_move_xy", "x", at[0], "y", at[1])
	case action == "click" && len(at) == 2:
		clicks := 0
		if in.has("double") {
			clicks = 2
		}
		return in.call("mouse_click_xy", "x", at[0], "y", at[1], "button?", in.options["button"], "clickCount?", clicks)
	case action == "drag" && len(at) == 4:
		return in.call("mouse_drag_xy", "startX", at[0], "startY", at[1], "endX", at[2], "endY", at[3])
	case action == "wheel" && (len(at) == 1 || len(at) == 2):
		return in.call("mouse_wheel", "deltaY", at[0], "deltaX?", append(at, 0)[1])
	}
	return errUsage
}
