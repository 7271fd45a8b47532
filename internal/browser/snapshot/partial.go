package snapshot

import (
	"fmt"
	"strconv"
	"strings"
)

// What a page has more of than it draws: virtual lists, code editors, and canvases.

// describeScroll says how far a pane is scrolled, and whether it draws only the rows near its view. content is its lines.
func (l *Line) describeScroll(content []*Line) {
	n := l.Node
	percent := n.scrolledBy()
	if percent < 0 {
		return
	}
	l.volatile += fmt.Sprintf(" scrolled=%d%%", percent)
	var drawn Rect
	for _, line := range content {
		drawn = drawn.union(line.Box)
	}
	const minRows = 3
	if blank := n.scrollExtent().H - drawn.H; len(content) >= minRows && blank > n.Box.H && blank > drawn.H/2 {
		l.volatile += " [more: only the rows near the view are drawn; scroll it for the rest]"
		l.partial = true
	}
}

// describeEditorWindow says so if an editor has drawn only the lines near its view, which else would pass for its whole text.
func (l *Line) describeEditorWindow() {
	n := l.Node
	lines := n.codeLines()
	if len(lines) == 0 {
		return
	}
	first, last := lines[0].Box, lines[len(lines)-1].Box
	content := n.Box
	for at := lines[0].Parent; at != n; at = at.Parent {
		content = content.union(at.Box)
	}
	shown, slack := n.Box.intersect(n.Doc.view), 2*min(first.H, last.H)
	moreAbove := first.Y-content.Y > slack && first.Y <= shown.Y+slack
	moreBelow := content.Y+content.H-(last.Y+last.H) > slack && last.Y+last.H >= shown.Y+shown.H-1
	if moreAbove || moreBelow {
		l.volatile += " [more: only the lines near the view are drawn; scroll it for the rest]"
		l.partial = true
	}
}

// statedRowCount is a line for a table or list whose ARIA attributes say that it has more rows than are there.
func (n *Node) statedRowCount(role string) string {
	stated, present := n.Attr("aria-rowcount"), 0
	if stated == "" && role != "list" && role != "listbox" && role != "feed" {
		return ""
	}
	for inner := range n.Descendants() {
		if size := inner.Attr("aria-setsize"); size != "" && !n.Has("aria-rowcount") {
			stated = size
			present++
		} else if n.Has("aria-rowcount") && (inner.Tag == "tr" || inner.Attr("role") == "row") {
			present++
		}
	}
	switch total, _ := strconv.Atoi(stated); {
	case total > present:
		return fmt.Sprintf("[more: %d of its %d rows are drawn]", present, total)
	case total < 0:
		return fmt.Sprintf("[more: %d of its rows are drawn]", present)
	}
	return ""
}

// canvasFallback writes the text that a canvas holds for screen readers. It has no boxes, so nothing in it gets a ref.
func (o *outliner) canvasFallback(canvas *Node, s scope) {
	const maxLines = 300
	var lines []string
	for text := range strings.Lines(string(canvas.appendUnrendered(nil))) {
		if text = strings.TrimSuffix(clean(text), " |"); text != "" {
			lines = append(lines, text)
		}
	}
	s.block = canvas
	for _, text := range lines[:min(len(lines), maxLines)] {
		o.addTextLine(text, canvas.Box, s)
	}
	if len(lines) > maxLines {
		o.addMarker(canvas, fmt.Sprintf("[more: %d further lines in this canvas]", len(lines)-maxLines), s)
	}
}

var inlineByDefault = set("a b i em strong span small code label abbr time sup sub")

func (n *Node) appendUnrendered(text []byte) []byte {
	for child := range n.children() {
		role := child.Role()
		switch {
		case child.is(isText):
			text = append(text, strings.ReplaceAll(child.value, "\n", " ")...)
		case silentTags[child.Tag] || child.Has("hidden") || child.Attr("aria-hidden") == "true":
		case strings.HasSuffix(role, "cell") || strings.HasSuffix(role, "header"):
			text = append(append(text, clean(string(child.appendUnrendered(nil)))...), " | "...)
		case inlineByDefault[child.Tag]:
			text = child.appendUnrendered(text)
		default:
			text = append(child.appendUnrendered(append(text, '\n')), '\n')
		}
	}
	return text
}
