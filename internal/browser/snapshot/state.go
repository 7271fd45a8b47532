package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// What a line shows of long values and lists, unless everything is asked for.
const (
	maxValueLength = 1500
	maxOptions     = 8
	maxNameLength  = 200
)

var (
	shownInputTypes = set("date time datetime-local month week color password file")
	stateClasses    = set("active selected checked current open expanded disabled completed done")
)

// state writes what follows a control's name. Nothing that a person could see change is left out.
func (l *Line) state(whole bool) string {
	n := l.Node
	var out strings.Builder
	flag := func(word string, holds bool) {
		if holds {
			out.WriteString(" " + word)
		}
	}
	if value := l.value; value != "" {
		if whole || utf8.RuneCountInString(value) <= maxValueLength {
			out.WriteString(" value=" + Quote(value))
		} else {
			fmt.Fprintf(&out, " value=%s (of %d characters)", Quote(Shorten(value, maxValueLength)), utf8.RuneCountInString(value))
		}
	}
	out.WriteString(l.extra)
	if len(n.attrs) == 0 && !labelable(n) && n.Tag != "summary" && !n.is(isDrawnToggle) {
		return out.String()
	}
	if kind := n.InputType(); shownInputTypes[kind] {
		out.WriteString(" type=" + kind)
	}
	mixed := n.Mixed()
	flag("mixed", mixed)
	checked := n.is(isChecked) || n.Attr("aria-checked") == "true"
	flag("checked", !mixed && checked)
	// Of a group of radio buttons, the one that is checked says it all.
	statesOff := n.InputType() == "checkbox" || n.is(isDrawnToggle) || n.Attr("aria-checked") == "false"
	flag("unchecked", !mixed && !checked && statesOff && !strings.HasSuffix(l.Role, "radio"))
	flag("selected", n.Attr("aria-selected") == "true")
	flag("pressed", n.Attr("aria-pressed") == "true")
	flag("unpressed", n.Attr("aria-pressed") == "false")
	flag("current", n.Attr("aria-current") != "" && n.Attr("aria-current") != "false")
	summary := n.Tag == "summary" && n.Parent.Tag == "details"
	flag("expanded", n.Attr("aria-expanded") == "true" || summary && n.Parent.Has("open"))
	flag("collapsed", n.Attr("aria-expanded") == "false" || summary && !n.Parent.Has("open"))
	flag("submenu", l.Role == "menuitem" && !n.Has("aria-expanded") && n.Has("aria-haspopup") && n.Attr("aria-haspopup") != "false")
	flag("disabled", l.disabled)
	flag("readonly", fieldRoles[l.Role] && (n.Has("readonly") || n.Attr("aria-readonly") == "true"))
	flag("required", n.Has("required") || n.Attr("aria-required") == "true")
	flag("invalid", n.is(isInvalid) || n.Attr("aria-invalid") == "true")
	flag("multiple", n.Has("multiple") && n.Tag == "select")
	flag("draggable", n.Attr("draggable") == "true")
	if l.Role == "slider" {
		writeRange(&out, n)
	}
	if n.Tag == "select" {
		writeOptions(&out, n.options(), whole)
	}
	if !n.is(isDrawnToggle) {
		writeStateClasses(&out, n)
	}
	return out.String()
}

func writeRange(out *strings.Builder, n *Node) {
	for _, end := range []string{"min", "max"} {
		if value := cmp.Or(n.Attr("aria-value"+end), n.Attr(end)); value != "" {
			fmt.Fprintf(out, " %s=%s", end, Quote(Shorten(value, 20)))
		}
	}
}

func optionsOf(l *Line) string {
	var out strings.Builder
	if l.Node.Tag == "select" {
		writeOptions(&out, l.Node.options(), false)
	}
	return out.String()
}

func writeOptions(out *strings.Builder, options []*Node, whole bool) {
	shown := options
	length := 0
	for _, option := range options[:min(len(options), maxOptions)] {
		length += len(option.Name())
	}
	if !whole && (len(options) > maxOptions || len(options) > maxOptions/2 && length > maxNameLength/2) {
		shown = options[:maxOptions/2]
	}
	names := make([]string, len(shown))
	for i, option := range shown {
		names[i] = Quote(Shorten(option.Name(), maxNameLength))
	}
	out.WriteString(" options=[" + strings.Join(names, ",") + "]")
	if more := len(options) - len(shown); more > 0 {
		fmt.Fprintf(out, "+%d", more)
	}
}

// writeStateClasses shows the states that a page draws by a class alone, such as a tick in a menu.
func writeStateClasses(out *strings.Builder, n *Node) {
	var states []string
	for class := range strings.FieldsSeq(n.Attr("class")) {
		word := class[strings.LastIndexAny(class, "-_")+1:]
		isState := stateClasses[word] && !strings.Contains(class, ":") && !strings.Contains(class, "not-")
		if isState && !strings.Contains(out.String(), " "+word) && !slices.Contains(states, word) {
			states = append(states, word)
		}
	}
	if len(states) > 0 {
		out.WriteString(" class=" + Quote(strings.Join(states, " ")))
	}
}
