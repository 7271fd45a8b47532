package snapshot

import (
	"slices"
	"strings"
)

// A row is one of the repeated parts of a page: a table's row, a list's item, a card. It is what tells apart controls
// that look alike, so names, refs, diffs and searches all go by it.

const (
	// maxRowNodes is the size past which a repeated element is a part of the page's layout.
	maxRowNodes = 400
	// maxCellHeight is the height up to which the repeated parts of a row are its cells or chips, not rows again.
	maxCellHeight = 72
)

// Row is the innermost table row, list item or card that n is or lies in, or nil.
func (n *Node) Row() *Node {
	return n.Closest(func(at *Node) bool { return at.is(isRow) })
}

// markRows finds the rows of a document: by tag or role, and among plain elements by their likeness to a sibling.
func (d *Document) markRows() {
	var siblings []*Node
	var rowEnd, lowRowEnd int32 // how far the rows reach that have begun
	for i := range d.nodes {
		parent := &d.nodes[i]
		if parent.is(isRow) {
			rowEnd = max(rowEnd, parent.end)
			if parent.Box.H <= maxCellHeight {
				lowRowEnd = max(lowRowEnd, parent.end)
			}
		}
		if parent.Size() < 3 || !parent.Rendered() {
			continue
		}
		siblings = siblings[:0]
		for child := range parent.Children() {
			if child.Size() <= maxRowNodes {
				siblings = append(siblings, child)
			}
		}
		for at, n := range siblings {
			if n.isRowByRole() {
				n.traits |= isRow
				continue
			}
			// One other element, such as a rule or a date, may stand between two rows.
			for _, earlier := range siblings[max(0, at-2):at] {
				sideBySide := n.Box.H <= maxCellHeight && n.Box.sharesLine(earlier.Box)
				areCells := parent.index < lowRowEnd || parent.index < rowEnd && sideBySide
				if !areCells && areAlike(earlier, n) {
					earlier.traits |= isRow
					n.traits |= isRow
				}
			}
		}
		d.noteRowClasses(slices.DeleteFunc(siblings, func(n *Node) bool { return !n.is(isRow) }))
	}
}

func (n *Node) isRowByRole() bool {
	role := n.Attr("role")
	return n.Tag == "tr" || n.Tag == "li" || n.Tag == "article" || role == "row" || role == "listitem" || role == "article"
}

var neverRows = set("td th thead tbody tfoot ul ol table svg g button select nav")

// areAlike reports whether two siblings seem to come from one template.
func areAlike(a, b *Node) bool {
	if !sameKind(a, b) || min(a.Size(), b.Size()) < 3 || !a.is(isBlock|isInlineBlock) || neverRows[a.Tag] {
		return false
	}
	if role := a.Attr("role"); strings.HasSuffix(role, "cell") || strings.HasSuffix(role, "header") {
		return false
	}
	if a.class() != "" && a.class() == b.class() {
		return true
	}
	firstA, lastA := a.outerParts()
	firstB, lastB := b.outerParts()
	if firstA == lastA || firstB == lastB {
		return false
	}
	if a.firstClass() == "" {
		return sameKind(firstA, firstB) && sameKind(lastA, lastB)
	}
	return sameKind(firstA, firstB) || sameKind(lastA, lastB)
}

func sameKind(a, b *Node) bool { return a.Tag == b.Tag && a.firstClass() == b.firstClass() }

// outerParts gives the first and the last of what n shows, looking through wrappers of one element.
func (n *Node) outerParts() (first, last *Node) {
	for child := range n.children() {
		if child.Rendered() && !child.is(isPseudo) && (!child.is(isText) || strings.TrimSpace(child.value) != "") {
			if first == nil {
				first = child
			}
			last = child
		}
	}
	if first != nil && first == last && !first.is(isText) {
		return first.outerParts()
	}
	return first, last
}

// row is the lines of one row at one look.
type row struct {
	node  *Node
	outer *row
	lines []*Line // without those of the rows inside it
	// title is the first line with words, also of a row inside it.
	title *Line
	// heading is that of the section which the row is in.
	heading string
}

// rowIndex is some lines of a page, by row.
type rowIndex struct {
	rows   []*row
	byNode map[*Node]*row
	// headings has the heading above each control that is in no row.
	headings map[*Line]string
}

func indexRows(lines []*Line) *rowIndex {
	index := &rowIndex{byNode: map[*Node]*row{}, headings: map[*Line]string{}}
	var headings []*Line // the last is in force; one inside a row ends with that row
	for _, line := range lines {
		for len(headings) > 0 {
			if within := headings[len(headings)-1].row; within == nil || within.Contains(line.Node) {
				break
			}
			headings = headings[:len(headings)-1]
		}
		heading := ""
		if len(headings) > 0 && !line.inNav {
			heading = headings[len(headings)-1].Name
		}
		if line.isHeading() {
			headings = append(headings, line)
		}
		if line.row == nil {
			index.headings[line] = heading
			continue
		}
		r := index.rowAt(line.row, heading)
		r.lines = append(r.lines, line)
		for ; r != nil && r.title == nil && line.hasWords(); r = r.outer {
			r.title = line
		}
	}
	return index
}

func (x *rowIndex) rowAt(n *Node, heading string) *row {
	r := x.byNode[n]
	if r == nil {
		r = &row{node: n, heading: heading}
		if outer := n.Parent.Row(); outer != nil {
			r.outer = x.rowAt(outer, heading)
		}
		x.byNode[n] = r
		x.rows = append(x.rows, r)
	}
	return r
}

// name is what a message calls the row.
func (r *row) name() string {
	if r.title == nil {
		return ""
	}
	return r.title.Name
}

// texts lists what the row says of itself, a cell at a time: not its buttons, its fields or their states.
func (r *row) texts() []string {
	var texts []string
	for _, line := range r.lines {
		if line.isContent() || line == r.title && !line.IsField() {
			texts = slices.AppendSeq(texts, strings.SplitSeq(line.identifyingWords(), " | "))
		}
	}
	return texts
}

// rowAround gives the range of the lines that share a row with the one at an index, up to a number on each side.
func rowAround(lines []*Line, at, reach int) (from, to int) {
	from, to = at, at+1
	row := lines[at].row
	for row != nil && from > 0 && at-from < reach && row.Contains(lines[from-1].Node) {
		from--
	}
	for row != nil && to < len(lines) && to-at <= reach && row.Contains(lines[to].Node) {
		to++
	}
	return from, to
}
