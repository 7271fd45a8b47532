package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
		line.describeEditorWindow()
	case n.Tag == "button": // the button of a menu, whose text is what was chosen
		if text := clean(n.Text()); text != line.Name {
			line.value = cmp.Or(n.Value(), text)
		}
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
		line.describeScroll(o.lines[at:])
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
	line.nameFromWords()
	line.describeStruck()
	inner.inToggle = toggleRoles[line.Role]
	if !inner.inToggle {
		line.describeIcon()
	} else if n.Tag != "input" && !n.Has("aria-checked") {
		n.readDrawnState(line.Role)
	}
	inner.muted, inner.leaf = true, n
	o.children(n, inner)
}

// nameFromWords mends a name that holds a picture. An icon beside words is left out, and one alone gives way to a title.
func (l *Line) nameFromWords() {
	n := l.Node
	words := l.Name
	for inner := range n.Descendants() {
		if inner.is(isText) && inner.Parent.isIconFont() && !n.Has("aria-label") {
			words = clean(strings.Replace(words, clean(inner.value), "", 1))
		}
	}
	if hasWords(words) && utf8.RuneCountInString(words) > 1 || l.Name == "" {
		l.rename(words)
		return
	}
	if title := n.tooltip(); title != "" && !strings.ContainsFunc(words, unicode.IsDigit) {
		l.rename(title)
	} else {
		l.isIcon = words == ""
	}
}

// tooltip is the title of a control, or of the picture in it.
func (n *Node) tooltip() string {
	const maxNodes = 4
	for i := n.index; i < min(n.end, n.index+maxNodes); i++ {
		at := &n.Doc.nodes[i]
		if title := clean(cmp.Or(at.Attr("title"), at.Attr("data-tooltip"))); title != "" {
			return title
		}
	}
	return ""
}

// drawn writes n as a switch or a checkbox, if it is drawn as one and takes clicks, and reports whether it did.
func (o *outliner) drawn(n *Node, role string, s, outer scope) bool {
	if role != "" && role != "button" || s.muted || n.Box.W > 120 || n.Tag == "input" {
		return false
	}
	if role == "" && !n.is(pointer) && n.hintOf(outer.pointer) == noHint {
		return false
	}
	toggle := n.drawnToggle()
	if toggle != "" {
		o.add(n, controlLine, toggle, cmp.Or(n.authoredName(), clean(n.Attr("title"))), s).AltRole = cmp.Or(role, "clickable")
	}
	return toggle != ""
}

// takeName names a card by the first of its lines that has words, and takes that line out. Its lines begin at an index.
func (o *outliner) takeName(card *Line, at int) {
	const maxSkipped = 5
	content := o.lines[at:]
	first := slices.IndexFunc(content[:min(len(content), maxSkipped+1)], (*Line).hasWords)
	if first <= 0 || content[first].kind != textLine || len(content[first].Name) > maxNameLength {
		card.isIcon = len(content) > 0 && content[0].isIcon
		card.Name = o.takeText(at)
	} else {
		if content[0].kind == textLine {
			card.AltName = content[0].Name
		}
		card.Name = o.takeText(at + first)
		if lead := o.lines[at]; lead.isIcon && lead.isProse() || lead.isProse() && areInitialsOf(lead.Name, card.Name) {
			o.takeText(at)
		}
	}
	if card.Node.Doc.hasStruck && strings.Contains(card.Name, struckMark) {
		card.Name = strings.ReplaceAll(card.Name, struckMark, "")
		card.describeStruck()
	}
}

func areInitialsOf(initials, name string) bool {
	var firsts string
	for word := range strings.FieldsSeq(name) {
		first, _ := utf8.DecodeRuneInString(word)
		firsts += string(unicode.ToUpper(first))
	}
	return isInitials(initials) && strings.HasPrefix(firsts, initials)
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
	inner.inToggle = toggleRoles[role]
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
	switch {
	case n.Role() == "row":
		o.row(n, inner)
	case n.Tag == "canvas":
		o.canvasFallback(n, inner)
	default:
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
		line.Role = cmp.Or(role, "pane")
		line.describeScroll(content)
	case (wrapper || region) && groupRoles[role]:
		line.kind = groupLine
	case wrapper && !n.Has("draggable") || region || len(content) == 0 && line.Box.area() == 0:
		o.drop(at-1, true)
	case groupRoles[role] && !n.Has("aria-expanded"):
	case groupRoles[role] && line.Name == "" && (len(content) == 0 || content[0].kind != textLine):
		line.describeIcon()
	case line.Name == "" || len(content) > 0 && content[0].Name == line.Name:
		o.takeName(line, at)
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
	// The children of a row that each have a class of their own are its columns.
	columns := n.is(isRow) && len(items) > 2 && items[0].class() != items[1].class() && items[1].class() != items[2].class()
	unlike := func(item *Node) bool { return columns || !sameKind(item, items[0]) }
	if len(items) < 2 || slices.ContainsFunc(items, unlike) || items[0].Tag == "td" || items[0].Tag == "p" || items[0].Tag == "path" {
		return false
	}
	// Two or three plain children are the lines of one card.
	const fewLines = 3
	isList := items[0].Tag == "li" || items[0].Tag == "tr" || items[0].firstClass() != "" || len(items) > fewLines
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
	extent := n.scrollExtent()
	const slack = 8
	room := extent.H - n.Box.H
	if room < slack || n.Box.H < 1 {
		return -1
	}
	return int(100*(n.Box.Y-extent.Y)/room + 0.5)
}

// scrollExtent is the box of all that a pane can show.
func (n *Node) scrollExtent() Rect {
	extent := n.Box
	for child := range n.children() {
		if child.is(laidOut) && !child.is(fixed) {
			extent = extent.union(child.Box)
		}
	}
	return extent
}
