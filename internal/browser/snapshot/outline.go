package snapshot

import "strings"

// scope is what a node inherits from its ancestors.
type scope struct {
	depth      int
	block, row *Node
	// clip is the part of the viewport that ancestors leave in sight; absClip is that for an absolutely placed child.
	clip, absClip             Rect
	collapsed, absCollapsed   bool
	inPane                    bool
	leaf                      *Node // the control whose name already holds this text
	muted                     bool  // text here is already a part of some name
	inToggle, inNav           bool
	faded, floating           bool
	inert, mayBeDisabled      bool
	pointer, pre, boilerplate bool
}

// outliner walks documents and writes their lines.
type outliner struct {
	lines  []*Line
	covers []cover
	refs   *Refs
	mapped map[*Document]map[string]*Node // the image of each map

	text       []byte // the run of text that is not yet a line
	textBox    Rect
	textScope  scope
	textPaint  int32
	textIsIcon bool
	textStruck bool
}

func (o *outliner) document(d *Document, outer scope) {
	s := scope{depth: outer.depth, block: d.Root(), clip: d.view.intersect(outer.clip), inert: outer.inert, boilerplate: outer.boilerplate}
	s.absClip = s.clip
	o.children(d.Root(), s)
	o.flush()
}

func (o *outliner) children(n *Node, s scope) {
	closed := n.Tag == "details" && !n.Has("open")
	for child := range n.children() {
		switch {
		case closed && child.Tag != "summary", !child.is(isText) && silentTags[child.Tag]:
		case child.is(isText | isPseudo):
			if child.is(painted) {
				noteDot(child, s)
			}
			o.addText(child, s)
		case child.Rendered() || child.Tag == "map":
			o.element(child, s)
		}
	}
}

func (o *outliner) element(n *Node, outer scope) {
	if n.Attr("hidden") == "until-found" {
		return
	}
	s := outer.enter(n)
	if n.is(isBlock) || n.Tag == "br" {
		o.flush()
		defer o.flush()
	}
	shown := !n.is(invisible) && !s.hides(n)
	if shown && n.mayCover(s) {
		o.covers = append(o.covers, cover{n, n.Box.intersect(s.clip)})
	}
	if shown && n.is(painted) {
		noteDot(n, s)
	}
	role := n.Role()
	if n.IsCodeEditor() {
		role = "textbox"
	}
	usable := shown && !s.inert && (!s.faded || !n.is(noPointerEvents))
	inner := s.within(n)
	switch {
	case n.Tag == "label":
		o.label(n, s, inner, usable)
	case n.Tag == "map":
		o.imageMap(n, s)
	case usable && o.drawn(n, role, s, outer):
	case usable && isControl(role):
		o.control(n, role, s, inner)
	case labelable(n) && n.Tag != "button" && n.Tag != "output" && role != "progressbar" && role != "meter":
		// A hidden field shows through its label, if at all.
	case usable && o.mayTakeInput(n, role, outer):
		o.candidate(n, role, n.hintOf(outer.pointer), s, inner)
	case shown:
		o.structure(n, role, s, inner)
	default:
		o.children(n, inner)
	}
	if shown && role != "" && !leafRoles[role] {
		if remark := n.statedRowCount(role); remark != "" {
			o.addMarker(n, remark, s)
			o.lines[len(o.lines)-1].partial = true
		}
	}
}

func (o *outliner) mayTakeInput(n *Node, role string, outer scope) bool {
	if outer.leaf != nil {
		// Inside a control, only a small part with a listener of its own is another one, as the cross on a tab is.
		return n.is(clickListener) && n.Box.area() < outer.leaf.Box.area()/3
	}
	if outer.inToggle && !n.is(clickListener) {
		return false // the picture of a switch, in its label
	}
	return role == "canvas" || role == "video" || role == "audio" || n.hintOf(outer.pointer) != noHint
}

// enter gives the scope in which n itself stands.
func (s scope) enter(n *Node) scope {
	switch {
	case n.is(fixed):
		s.clip, s.collapsed, s.inPane = n.Doc.view, false, false
	case n.is(absolute):
		s.clip, s.collapsed = s.absClip, s.absCollapsed
	}
	s.faded = s.faded || n.is(transparent)
	s.floating = s.floating || n.is(fixed|absolute)
	if n.is(isBlock) {
		s.block = n
	}
	if n.is(isRow) {
		s.row = n
	}
	s.inNav = s.inNav || n.Tag == "nav" || n.Attr("role") == "navigation"
	if len(n.attrs) > 0 {
		s.inert = s.inert || n.Has("inert")
		s.mayBeDisabled = s.mayBeDisabled || n.Has("disabled") || n.Has("aria-disabled")
	}
	s.boilerplate = s.boilerplate || n.isBoilerplate()
	return s
}

// within gives the scope of n's children.
func (s scope) within(n *Node) scope {
	// The overflow of these two is the viewport's.
	if n.is(clipsX|clipsY) && n.Tag != "html" && n.Tag != "body" {
		box := n.Box
		if !n.is(clipsX) {
			box.X, box.W = s.clip.X, s.clip.W
		}
		if !n.is(clipsY) {
			box.Y, box.H = s.clip.Y, s.clip.H
		}
		s.clip, s.inPane = s.clip.intersect(box), true
		s.collapsed = s.collapsed || n.is(clipsX) && n.Box.W < 1 || n.is(clipsY) && n.Box.H < 1
	}
	if n.is(positioned) {
		s.absClip, s.absCollapsed = s.clip, s.collapsed
	}
	if n.is(laidOut) {
		s.pointer = n.is(pointer)
	}
	s.pre = s.pre || n.Tag == "pre"
	return s
}

// hides reports whether no scrolling can bring a laid-out node into sight.
func (s scope) hides(n *Node) bool {
	if s.collapsed || s.inPane || !n.is(laidOut) || !s.floating {
		return s.collapsed
	}
	view := n.Doc.view
	return n.Box.X+n.Box.W < view.X-n.Doc.scrolled[0] && (!n.Doc.overflow || n.Box.X < -5000) || n.Box.Y+n.Box.H < view.Y-n.Doc.scrolled[1]
}

func (o *outliner) addText(n *Node, s scope) {
	blank := strings.TrimSpace(n.value) == ""
	switch {
	case s.muted || n.value == "":
		return
	case blank && !s.pre:
		if len(o.text) > 0 {
			o.text = append(o.text, ' ')
		}
		return
	case !n.visible() || s.hides(n):
		return
	case s.faded && (s.floating || n.Box.overlaps(s.clip)):
		return // further down, text is often transparent only until it is scrolled to
	}
	if len(o.text) == 0 {
		o.textScope, o.textPaint, o.textIsIcon, o.textStruck = s, n.paint, true, false
	}
	o.textIsIcon = o.textIsIcon && n.Parent.isIconFont()
	if n.is(isStruck) && !s.pre {
		o.text, o.textStruck = append(o.text, strike(n.value)...), true
	} else {
		o.text = append(o.text, n.value...)
	}
	o.textBox = o.textBox.union(n.Box)
}

func (o *outliner) flush() {
	if len(o.text) == 0 {
		return
	}
	text, box, s := string(o.text), o.textBox, o.textScope
	o.text, o.textBox = o.text[:0], Rect{}
	if !s.pre {
		text = clean(text)
		if o.textStruck {
			text = adjacentStrikes.Replace(text)
		}
		if text != "" {
			o.addTextLine(text, box, s).isIcon = o.textIsIcon
		}
		return
	}
	box.H /= float32(strings.Count(strings.TrimRight(text, "\n"), "\n") + 1)
	for line := range strings.Lines(text) {
		if words := clean(line); words != "" {
			o.addTextLine(strings.Repeat(" ", len(line)-len(strings.TrimLeft(line, " \t")))+words, box, s)
		}
		box.Y += box.H
	}
}

func (o *outliner) addTextLine(text string, box Rect, s scope) *Line {
	s.block.parts++
	key := s.block.Key()
	key.part = s.block.parts
	o.lines = append(o.lines, &Line{
		Node: s.block, Name: text, Box: box, InView: box.overlaps(s.clip),
		key: key, depth: s.depth, block: s.block, boilerplate: s.boilerplate, paint: o.textPaint,
		row: s.row, inNav: s.inNav, preformatted: s.pre,
	})
	return o.lines[len(o.lines)-1]
}

// addMarker writes a remark of errand's own about n.
func (o *outliner) addMarker(n *Node, remark string, s scope) {
	o.flush()
	s.block = n
	line := o.addTextLine("", n.Box, s)
	line.kind, line.extra = markerLine, remark
}

// add writes the line of an element.
func (o *outliner) add(n *Node, kind lineKind, role, name string, s scope) *Line {
	o.flush()
	box := n.Box
	for i := n.index + 1; box.area() == 0 && i < min(n.end, n.index+20); i++ {
		box = n.Doc.nodes[i].Box // a wrapper may have no box of its own
	}
	n.Line = &Line{
		Node: n, Role: role, Name: name, Box: box, InView: box.overlaps(s.clip),
		key: n.Key(), kind: kind, depth: s.depth, block: s.block, boilerplate: s.boilerplate, paint: n.paint,
		row: s.row, inNav: s.inNav, disabled: s.mayBeDisabled && n.Disabled(),
	}
	o.lines = append(o.lines, n.Line)
	return n.Line
}

// drop takes out the line at an index, and moves those after it a level up if they were its children.
func (o *outliner) drop(index int, hadChildren bool) {
	if line := o.lines[index]; line.Node.Line == line {
		line.Node.Line = nil
	}
	o.lines = append(o.lines[:index], o.lines[index+1:]...)
	if hadChildren {
		o.indent(index, -1)
	}
}

func (o *outliner) indent(from, by int) {
	for _, line := range o.lines[from:] {
		line.depth += by
	}
}

var boilerplateClasses = set("nav navbar navigation menu sidebar header footer breadcrumb breadcrumbs toolbar topbar")

// isBoilerplate recognises the parts that a site repeats on every page.
func (n *Node) isBoilerplate() bool {
	switch n.Tag {
	case "nav", "aside", "header", "footer":
		return true
	case "div", "ul", "p":
		if role := n.Attr("role"); role == "navigation" || role == "banner" || role == "contentinfo" {
			return true
		}
		if len(n.attrs) == 0 {
			return false
		}
		for _, word := range classWords(n.Attr("id") + " " + n.class()) {
			if boilerplateClasses[word] {
				return true
			}
		}
	}
	return false
}
