package snapshot

import (
	"cmp"
	"slices"
	"strings"
)

// structure writes an element that takes no input.
func (o *outliner) structure(n *Node, role string, s, inner scope) {
	switch {
	case role == "iframe" || n.Content != nil:
		o.frame(n, s, inner)
	case s.muted:
		o.children(n, inner)
	case n.scrolledBy() >= 0:
		line := o.add(n, controlLine, cmp.Or(groupRole(role), "pane"), n.name(role), s)
		at := len(o.lines)
		inner.depth++
		o.children(n, inner)
		o.flush()
		line.describeScroll(o.lines[at:])
	case groupRoles[role] || role == "table" && n.Has("aria-label"):
		o.group(n, role, s, inner)
	case role == "row":
		o.row(n, inner)
	case !s.inert && n.revealsOnHover():
		o.hoverable(n, inner)
	case role == "listitem" || role == "article":
		o.flush()
		at := len(o.lines)
		o.children(n, inner)
		o.nest(at)
	case textRoles[role]:
		o.textWithRole(n, role, inner)
	case role == "progressbar" || role == "meter":
		o.add(n, textLine, role, cmp.Or(n.name(role), role), s).extra = " value=" + Quote(n.Value())
	case (role == "img" || role == "image" || n.Tag == "svg") && n.name("img") != "" && n.Attr("aria-hidden") != "true":
		o.add(n, textLine, "img", Shorten(n.name("img"), maxNameLength), s)
		inner.muted = n.Tag != "svg"
		if n.Tag == "canvas" {
			o.canvasFallback(n, inner)
		}
		o.children(n, inner)
	case n.isCard():
		const maxLines = 16
		at := len(o.lines)
		o.children(n, inner)
		o.flush()
		if count := len(o.lines) - at; count > 0 && count <= maxLines && o.lines[at].row == n {
			o.nest(at)
		}
	default:
		o.children(n, inner)
	}
}

// revealsOnHover guesses that the mouse would bring out a link or a button: one that a style sheet hides in n, or a script in or after it.
// A listener alone is not enough, since most of those only show a tooltip.
func (n *Node) revealsOnHover() bool {
	listens := n.is(hoverListener) && !n.is(delegatesAll)
	if !listens && !n.is(isBlock) || n.Tag == "details" || n.Tag == "body" || n.Tag == "html" {
		return false
	}
	for child := range n.children() {
		if child.hidesControl() && (listens || !child.isHiddenByScript()) {
			return true
		}
	}
	for next := n.end; listens && next < n.Parent.end; next++ {
		if sibling := &n.Doc.nodes[next]; !sibling.is(isText) {
			return sibling.hidesControl()
		}
	}
	return false
}

func (n *Node) hidesControl() bool {
	const maxNodes = 20
	if n.is(isText|isPseudo) || n.Rendered() && !n.is(invisible) || silentTags[n.Tag] {
		return false
	}
	for i := n.index; i < min(n.end, n.index+maxNodes); i++ {
		if tag := n.Doc.nodes[i].Tag; tag == "a" || tag == "button" {
			return true
		}
	}
	return false
}

func (n *Node) isHiddenByScript() bool {
	class := n.Attr("class")
	if n.Has("hidden") || n.Has("style") {
		return true
	}
	hides := func(word string) bool { return hidingWords[word] }
	return !strings.Contains(class, "hover") && slices.ContainsFunc(classWords(class), hides)
}

var hidingWords = set("hide hidden none invisible collapse modal")

// hoverable gives a ref to a few words that have nothing else to put the mouse on.
func (o *outliner) hoverable(n *Node, inner scope) {
	const maxLines = 3
	o.flush()
	at := len(o.lines)
	o.children(n, inner)
	o.flush()
	content := o.lines[at:]
	onlyProse := !slices.ContainsFunc(content, func(l *Line) bool { return !l.isProse() })
	if onlyProse && len(content) > 0 && len(content) <= maxLines && len(content[0].Name) <= maxNameLength {
		n.Line = content[0]
		n.Line.Node, n.Line.key, n.Line.kind, n.Line.Role = n, n.Key(), controlLine, "hoverable"
	}
	if n.Tag == "li" || n.isCard() {
		o.nest(at)
	}
}

// isCard reports whether n is a row that is made of plain elements, and styled as one.
func (n *Node) isCard() bool { return n.is(isRow) && n.is(isBlock) && n.Tag != "p" && n.class() != "" }

func groupRole(role string) string {
	if groupRoles[role] {
		return role
	}
	return ""
}

func (o *outliner) group(n *Node, role string, s, inner scope) {
	line := o.add(n, groupLine, role, Shorten(n.name(role), maxNameLength), s)
	at := len(o.lines)
	inner.depth++
	o.children(n, inner)
	o.flush()
	// A nameless wrapper of one thing says nothing.
	if count := len(o.lines) - at; count == 0 || count == 1 && line.Name == "" && !strings.HasSuffix(role, "dialog") {
		o.drop(at-1, true)
	}
}

func (o *outliner) frame(n *Node, s, inner scope) {
	if n.Box.W < 3 || n.Box.H < 3 || s.faded {
		return
	}
	line := o.add(n, groupLine, "iframe", Shorten(n.name("iframe"), maxNameLength), s)
	at := len(o.lines)
	if n.Content != nil {
		inner.depth++
		inner.clip = s.clip.intersect(n.Box)
		o.document(n.Content, inner)
	}
	awaited := n.Attr("src") != "" && n.Attr("src") != "about:blank" && (n.Content == nil || n.Content.URL == "about:blank")
	switch {
	case n.Content == nil || n.Content.Loading || awaited && len(o.lines) == at:
		line.extra = " loading"
	case len(o.lines) == at:
		o.drop(at-1, false)
	}
}

// nest puts the rest of an item under its first line, which shows what belongs together without a line of its own.
func (o *outliner) nest(first int) {
	o.flush()
	if len(o.lines) > first+1 && o.lines[first].kind != groupLine {
		o.indent(first+1, 1)
	}
}

func (o *outliner) textWithRole(n *Node, role string, inner scope) {
	o.flush()
	at := len(o.lines)
	o.children(n, inner)
	o.flush()
	for _, line := range o.lines[at:] {
		if line.kind == textLine && line.Role == "" && !isSeparator(line.Name) {
			line.Role = role
			return
		}
	}
	if len(o.lines) > at && role == "heading" && o.lines[at].kind == controlLine {
		o.lines[at].extra += " heading"
	}
}

// row joins the cells that hold only text, so that a row with no controls is one line.
func (o *outliner) row(n *Node, inner scope) {
	o.flush()
	first := len(o.lines)
	var run *Line // the line that text cells are being added to
	blanks := 0
	hasText, placeLost := false, false
	for cell := range n.children() {
		if cell.is(isText|isPseudo) || !cell.Rendered() {
			continue
		}
		at := len(o.lines)
		o.element(cell, inner)
		o.flush()
		text, isPlain := cellText(o.lines[at:])
		switch {
		case !isPlain:
			// With no text before it in its row, nothing shows which column a cell is in, as in a calendar.
			placeLost = !hasText && (placeLost || blanks > 0)
			if placeLost {
				describeColumn(cell, o.lines[at:])
			}
			run, blanks = nil, 0
		case run != nil:
			o.lines = o.lines[:at]
			run.Name += " |" + strings.TrimRight(" "+text, " ")
			run.Box = run.Box.union(cell.Box)
			run.InView = run.InView || cell.Box.overlaps(inner.clip)
		case text == "":
			blanks++
		default:
			run, o.lines, hasText = o.lines[at], o.lines[:at+1], true
			run.Role, run.Name, run.extra, run.depth = "", strings.Repeat("| ", blanks)+text, "", inner.depth
		}
	}
	for _, line := range o.lines[first:] {
		line.block = n
		if line.kind == textLine && len(o.lines) > first+1 {
			line.Name = strings.TrimSuffix(line.Name, " |")
		}
	}
	o.nest(first)
}

func describeColumn(cell *Node, lines []*Line) {
	for _, line := range lines {
		if line.kind == controlLine && line.Name != "" && line.depth == lines[0].depth {
			if column := cell.columnName(); column != "" {
				line.extra += " column=" + Quote(column)
			}
		}
	}
}

// cellText is a cell's text, unless it has controls or is a part of the page's layout.
func cellText(lines []*Line) (string, bool) {
	const maxLines = 6
	if len(lines) > maxLines {
		return "", false
	}
	var words []string
	for _, line := range lines {
		if line.kind != textLine || line.extra != "" {
			return "", false
		}
		words = append(words, strings.ReplaceAll(line.Name, "|", `\|`))
	}
	return strings.Join(words, " "), true
}
