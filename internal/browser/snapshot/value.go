package snapshot

import (
	"cmp"
	"slices"
	"strings"
)

// Value is what a field holds.
func (n *Node) Value() string {
	switch {
	case n.Tag == "input" || n.Tag == "textarea":
		return n.value
	case n.Tag == "select":
		var chosen []string
		for _, option := range n.options() {
			if option.is(isSelected) {
				chosen = append(chosen, option.Name())
			}
		}
		return strings.Join(chosen, ", ")
	case n.IsCodeEditor():
		return n.drawnCode()
	case n.Tag == "progress" || n.Tag == "meter":
		return n.Attr("value")
	case n.editable() || n.Attr("role") == "textbox":
		return n.Text()
	}
	return cmp.Or(n.Attr("aria-valuetext"), n.Attr("aria-valuenow"))
}

func (n *Node) options() []*Node {
	var options []*Node
	for inner := range n.Descendants() {
		if inner.Tag == "option" && !inner.Has("hidden") || inner.is(isSelected) {
			options = append(options, inner)
		}
	}
	return options
}

var codeLineClasses = set("view-line cm-line CodeMirror-line ace_line")

// codeLines lists the lines that an editor has drawn. They are recycled, so only their place gives their order.
func (n *Node) codeLines() []*Node {
	var lines []*Node
	for inner := range n.Descendants() {
		if inner.is(laidOut) && slices.ContainsFunc(strings.Fields(inner.Attr("class")), func(class string) bool { return codeLineClasses[class] }) {
			lines = append(lines, inner)
		}
	}
	slices.SortStableFunc(lines, func(a, b *Node) int { return cmp.Compare(a.Box.Y, b.Box.Y) })
	return lines
}

func (n *Node) drawnCode() string {
	var code strings.Builder
	for i, line := range n.codeLines() {
		if i > 0 {
			code.WriteByte('\n')
		}
		for inner := range line.Descendants() {
			if inner.is(isText) {
				code.WriteString(inner.value)
			}
		}
	}
	return strings.NewReplacer("\u00a0", " ", "\u200b", "", "\u200c", "").Replace(code.String())
}

// Checked returns a toggle's state, and whether the node is a toggle at all.
func (n *Node) Checked() (checked, isToggle bool) {
	if kind := n.InputType(); kind == "checkbox" || kind == "radio" || n.is(isDrawnToggle) {
		return n.is(isChecked), true
	}
	state := cmp.Or(n.Attr("aria-checked"), n.Attr("aria-pressed"))
	return state == "true", state != "" || toggleRoles[n.Role()]
}

// Disabled reports whether the node refuses input, by itself or through an ancestor.
func (n *Node) Disabled() bool {
	native := labelable(n) || n.Tag == "option"
	if native && n.Has("disabled") {
		return true
	}
	for at := n; at != nil; at = at.Parent {
		if at.Attr("aria-disabled") == "true" {
			return true
		}
		if native && at.Tag == "fieldset" && at.Has("disabled") {
			if legend := at.child("legend"); legend == nil || !legend.Contains(n) {
				return true
			}
		}
	}
	return false
}

// Form is the form that a control belongs to, or nil.
func (n *Node) Form() *Node {
	if id := n.Attr("form"); id != "" {
		return n.ByID(id)
	}
	return n.Closest(func(at *Node) bool { return at.Tag == "form" })
}

// Submits reports whether a click on the node sends a form.
func (n *Node) Submits() bool {
	kind := strings.ToLower(n.Attr("type"))
	return (kind == "submit" || n.InputType() == "image" || n.Tag == "button" && kind == "") && n.Form() != nil
}

// Chosen reports whether a menu's item is ticked. Classes such as "active" and "selected" often mean only the highlight.
func (n *Node) Chosen() bool {
	checked, _ := n.Checked()
	multiple := n.Closest(func(at *Node) bool { return at.Attr("aria-multiselectable") == "true" }) != nil
	return checked || multiple && n.Attr("aria-selected") == "true" || slices.Contains(strings.Fields(n.Attr("class")), "checked")
}

// Mixed reports whether a checkbox is neither ticked nor clear.
func (n *Node) Mixed() bool { return n.is(isMixed) || n.Attr("aria-checked") == "mixed" }

// Transparent reports whether the node is there but not drawn.
func (n *Node) Transparent() bool { return n.is(transparent) }

// Floats reports whether the node is in something that lies over the page.
func (n *Node) Floats() bool {
	return n.Closest(func(at *Node) bool { return at.is(absolute | fixed) }) != nil
}

// FileInput is the file input that the node is, labels or holds, or nil.
func (n *Node) FileInput() *Node {
	if control := cmp.Or(n.Doc.controls[n], n); control.InputType() == "file" {
		return control
	}
	for inner := range n.Descendants() {
		if inner.InputType() == "file" {
			return inner
		}
	}
	return nil
}
