package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// control writes an element whose tag or role makes it one.
func (o *outliner) control(n *Node, role string, s, inner scope) {
	if o.refs.wasSecret(n) {
		n.conceal()
	}
	line := o.add(n, controlLine, role, n.name(role), s)
	inner.depth++
	switch {
	case leafRoles[role]:
		o.leaf(line, inner)
	case n.IsCodeEditor():
		line.Name, line.value, line.extra = n.editorInput().Name(), n.Value(), " editor"
		n.traits |= n.editorInput().traits & isFocused
	case labelable(n) || n.editable() || role == "textbox":
		line.value = n.Value()
		if hint := clean(n.Attr("placeholder")); hint != "" && hint != line.Name && line.value == "" {
			line.volatile = " placeholder=" + Quote(Shorten(hint, 60))
		}
	default:
		line.value = n.Value()
		at := len(o.lines)
		o.children(n, inner)
		o.flush()
		if role == "combobox" && line.value == "" {
			line.value = o.takeText(at)
		}
		if line.Name == "" && role == "combobox" {
			shown, _, _ := strings.Cut(n.Text(), "\n")
			line.Name, line.value, line.guessed = cmp.Or(line.value, Shorten(shown, maxNameLength)), "", true
		}
	}
}

func (o *outliner) leaf(line *Line, inner scope) {
	n := line.Node
	if n.InputType() == "file" {
		line.value = strings.TrimPrefix(n.value, `C:\fakepath\`)
	}
	if line.Name == "" || n.Has("aria-label") || n.Has("aria-labelledby") {
		// What is drawn can differ from the name, as a count on a button does.
		if text := clean(n.Text()); line.Name == "" {
			line.Name = text
		} else if !strings.Contains(strings.ToLower(line.Name), strings.ToLower(text)) {
			line.extra = " text=" + Quote(Shorten(text, 80))
		}
	}
	if !toggleRoles[line.Role] {
		line.describeIcon()
	}
	inner.muted, inner.leaf = true, n
	o.children(n, inner)
}

// takeText removes the line at an index if it is short text, and returns that text.
func (o *outliner) takeText(at int) string {
	if at >= len(o.lines) || o.lines[at].kind != textLine || len(o.lines[at].Name) > maxNameLength {
		return ""
	}
	text := o.lines[at].Name
	if at+1 < len(o.lines) && o.lines[at+1].depth > o.lines[at].depth {
		for _, child := range o.lines[at+1:] {
			child.depth = max(o.lines[at].depth, child.depth-1)
		}
	}
	o.drop(at, false)
	return text
}

// label leaves out text that is a control's name, and stands in for a control that is hidden.
func (o *outliner) label(n *Node, s, inner scope, usable bool) {
	control := n.Doc.controls[n]
	if control == nil {
		if hint := n.hintOf(s.pointer); usable && hint != noHint && (hint == strongHint || n.Has("onclick")) {
			o.candidate(n, "", hint, s, inner)
			return
		}
		o.children(n, inner)
		return
	}
	role := control.Role()
	standIn := toggleRoles[role] || control.InputType() == "file"
	hidden := !control.visible() || s.enter(control).hides(control) || control.is(transparent) && control.is(noPointerEvents)
	if usable && hidden && standIn && control.Line == nil {
		s.mayBeDisabled = true
		line := o.add(control, controlLine, role, control.name(role), s)
		line.Box, line.InView, line.paint = n.Box, n.Box.overlaps(s.clip), n.paint
	}
	named := isControl(role) && !control.Has("aria-label") && !s.inert && (!hidden || standIn)
	inner.muted = inner.muted || named
	o.children(n, inner)
}

func (o *outliner) imageMap(n *Node, s scope) {
	if o.mapped[n.Doc] == nil {
		images := map[string]*Node{}
		for image := range n.Doc.Root().Descendants() {
			if name := image.Attr("usemap"); name != "" && image.visible() && images[name] == nil {
				images[name] = image
			}
		}
		if o.mapped == nil {
			o.mapped = map[*Document]map[string]*Node{}
		}
		o.mapped[n.Doc] = images
	}
	image := o.mapped[n.Doc]["#"+n.Attr("name")]
	for area := range n.Descendants() {
		if image != nil && area.Tag == "area" && area.Has("href") {
			area.Box = image.Box
			o.add(area, controlLine, "link", area.Name(), s).describeIcon()
		}
	}
}

// candidate writes an element that only hints at taking input. What it holds decides whether it is a control.
func (o *outliner) candidate(n *Node, role string, strength hint, s, inner scope) {
	if o.delegateToItems(n) {
		o.structure(n, role, s, inner)
		return
	}
	if !n.Has("role") && role != "canvas" && role != "video" && role != "audio" && role != "img" {
		role = ""
	}
	line := o.add(n, controlLine, cmp.Or(role, "clickable"), cmp.Or(n.authoredName(), clean(n.Attr("title"))), s)
	line.describePosition()
	at := len(o.lines)
	inner.depth++
	if s.leaf != nil {
		inner.muted = false
	}
	if n.Role() == "row" {
		o.row(n, inner)
	} else {
		o.children(n, inner)
	}
	o.flush()
	content := o.lines[at:]
	controls := 0
	for _, inside := range content {
		if inside.kind == controlLine {
			controls++
		}
	}
	const maxLines = 8
	wrapper := controls > 0 && (controls == len(content) && (strength == weakHint || controls == 1 || line.Name == "") || n.Tag == "tbody")
	region := strength == weakHint && (len(content) > maxLines || len(content) > 1 && n.Box.area() > n.Doc.view.area()/3)
	switch {
	case role == "canvas":
	case n.scrolledBy() >= 0 && len(content) > 1:
		line.Role, line.volatile = cmp.Or(role, "pane"), fmt.Sprintf(" scrolled=%d%%", n.scrolledBy())
	case (wrapper || region) && groupRoles[role]:
		line.kind = groupLine
	case wrapper && !n.Has("draggable") || region || len(content) == 0 && line.Box.area() == 0:
		o.drop(at-1, true)
	case groupRoles[role] && !n.Has("aria-expanded"):
	case groupRoles[role] && line.Name == "" && (len(content) == 0 || content[0].kind != textLine):
		line.describeIcon()
	case line.Name == "" || len(content) > 0 && content[0].Name == line.Name:
		line.Name = o.takeText(at)
		if len(content) == 0 {
			line.describeIcon()
		}
	}
}

// delegateToItems passes a list's listener on to its items, so that each can be aimed at.
func (o *outliner) delegateToItems(n *Node) bool {
	if n.Has("draggable") || n.is(delegated) && n.Tag != "tbody" || !n.is(pointer|clickListener|otherListener) {
		return false
	}
	var items []*Node
	for child := range n.children() {
		if child.is(isText) && strings.TrimSpace(child.value) != "" {
			return false
		}
		if !child.is(isText|isPseudo) && child.Rendered() && child.Tag != "thead" {
			items = append(items, child)
		}
	}
	if len(items) == 1 && items[0].Tag == "tbody" {
		return o.markDelegated(items)
	}
	firstClass := func(item *Node) string { class, _, _ := strings.Cut(item.Attr("class"), " "); return class }
	unlike := func(item *Node) bool { return item.Tag != items[0].Tag || firstClass(item) != firstClass(items[0]) }
	if len(items) < 2 || slices.ContainsFunc(items, unlike) || items[0].Tag == "td" || items[0].Tag == "p" || items[0].Tag == "path" {
		return false
	}
	// Two or three plain children are the lines of one card.
	const fewLines = 3
	isList := items[0].Tag == "li" || items[0].Tag == "tr" || firstClass(items[0]) != "" || len(items) > fewLines
	return (isList || !n.is(pointer)) && o.markDelegated(items)
}

func (o *outliner) markDelegated(items []*Node) bool {
	for _, item := range items {
		holdsControl := false
		for inner := range item.Descendants() {
			holdsControl = inner.Tag != "" && isControl(inner.Role())
			if holdsControl {
				break
			}
		}
		if item.Tag == "tbody" {
			item.traits |= delegated | otherListener
		} else if !holdsControl {
			item.traits |= delegated
		}
	}
	return true
}

// scrolledBy is how far a pane has been scrolled, in percent, or -1 if it has nothing more to show.
func (n *Node) scrolledBy() int {
	if !n.is(scrollsY) || n.Tag == "html" || n.Tag == "body" {
		return -1
	}
	extent := n.Box
	for child := range n.children() {
		if child.is(laidOut) && !child.is(fixed) {
			extent = extent.union(child.Box)
		}
	}
	const slack = 8
	room := extent.H - n.Box.H
	if room < slack || n.Box.H < 1 {
		return -1
	}
	return int(100*(n.Box.Y-extent.Y)/room + 0.5)
}
