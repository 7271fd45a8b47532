package locator

import (
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// largestItem is the most nodes that a row or a card is taken to have.
const largestItem = 600

// Item is the row, card or list entry that a node belongs to, or nil.
func Item(n *snapshot.Node) *snapshot.Node {
	item, _ := climb(n, nil)
	return item
}

// itemOf is the part of the page in which near= looks: the node's item, else all that it doesn't share with a twin,
// else its closest surroundings. It never takes in a neighbouring row, nor a message elsewhere on the page.
func itemOf(n *snapshot.Node, twins []*snapshot.Node) *snapshot.Node {
	item, closest := climb(n, twins)
	if item == nil {
		return closest
	}
	return item
}

func climb(n *snapshot.Node, twins []*snapshot.Node) (item, closest *snapshot.Node) {
	var neighbours []*snapshot.Node
	if at := slices.Index(twins, n); at >= 0 {
		neighbours = twins[max(0, at-1):min(len(twins), at+2)]
	}
	holdsTwin := func(at *snapshot.Node) bool {
		return slices.ContainsFunc(neighbours, func(twin *snapshot.Node) bool { return twin != n && at.Contains(twin) })
	}
	for at := n; at.Parent != nil && at.Tag != "body" && at.Tag != "main" && at.Size() <= largestItem; at = at.Parent {
		if saysMore(at, n) {
			if isItem(at) {
				return at, at
			}
			if closest == nil {
				closest = at
			}
		}
		// Twins in one table row share it.
		if holdsTwin(at.Parent) && at.Parent.Closest(isRow) == nil {
			return at, at
		}
	}
	return nil, closest
}

// saysMore reports whether an ancestor has text besides the node's own and that of buttons.
func saysMore(ancestor, n *snapshot.Node) bool {
	name, own := Fold(Bare(NameOf(n))), 0
	for holder, text := range ancestor.Pieces() {
		if n.Contains(holder) {
			if own++; own > 1 && !isControl(n) && isItem(n) {
				return true
			}
		} else if Fold(Bare(text)) != name && holder.Closest(isButton) == nil {
			return true
		}
	}
	return false
}

func isButton(n *snapshot.Node) bool { return n.Role() == "button" }
func isRow(n *snapshot.Node) bool    { return n.Role() == "row" }

func isItem(n *snapshot.Node) bool {
	switch n.Role() {
	case "row", "listitem":
		return true
	case "cell", "gridcell", "columnheader", "rowheader":
		return false
	}
	if n.Tag == "p" || n.Tag == "span" || n.Tag == "a" {
		return false
	}
	for class := range strings.FieldsSeq(n.Attr("class")) {
		if words := Words(class); len(words) > 0 && slices.Contains([]string{"item", "card", "entry", "result", "tile"}, words[len(words)-1]) {
			return true
		}
	}
	for sibling := range n.Parent.Children() {
		if sibling != n && build(sibling) == build(n) {
			return true
		}
	}
	return false
}

// build sums up an element and its first child, which the entries of one list have in common.
func build(n *snapshot.Node) string {
	kind := func(n *snapshot.Node) string {
		class, _, _ := strings.Cut(n.Attr("class"), " ")
		return n.Tag + "." + class
	}
	for child := range n.Children() {
		return kind(n) + ">" + kind(child)
	}
	return kind(n)
}

// Labels lists the whole texts inside an element: of each cell, link, badge and the like.
func Labels(item *snapshot.Node) (labels []string) {
	if item == nil {
		return nil
	}
	add := func(text string) {
		if text = Bare(strings.ReplaceAll(text, "\n", " ")); text != "" && !slices.Contains(labels, text) {
			labels = append(labels, text)
		}
	}
	for holder, text := range item.Pieces() {
		// A search marks the words that it found, which leaves "Oak Lamp XL" in pieces.
		for holder != item && slices.Contains([]string{"mark", "b", "strong", "em", "i", "u"}, holder.Tag) && hasOwnText(holder.Parent) && holder.Parent != item {
			holder = holder.Parent
		}
		if holder.Size() > 2 && holder != item && isMarkedUp(holder) {
			text = holder.Text()
		}
		add(text)
	}
	return labels
}

func hasOwnText(n *snapshot.Node) bool {
	for holder := range n.Pieces() {
		if holder == n {
			return true
		}
	}
	return false
}

func isMarkedUp(n *snapshot.Node) bool {
	for child := range n.Children() {
		if child.Text() != "" && !slices.Contains([]string{"mark", "b", "strong", "em", "i", "u"}, child.Tag) {
			return false
		}
	}
	return true
}

func holds(item *snapshot.Node, pattern string) bool {
	return slices.ContainsFunc(Labels(item), func(label string) bool { return Fits(Bare(pattern), label) })
}

// Table is a table's heads and its rows of data.
type Table struct {
	Heads []string
	rows  []*snapshot.Node
}

// Place is where a node stands in a table. Row counts the rows of data from 0, and is -1 outside them.
type Place struct {
	Table       *Table
	Row, Column int
}

// ColumnName is the column's head or, for want of one, its number.
func (p Place) ColumnName() string {
	if p.Column < len(p.Table.Heads) && p.Table.Heads[p.Column] != "" {
		return p.Table.Heads[p.Column]
	}
	return strconv.Itoa(p.Column + 1)
}

// IsTable reports whether a node is a table or a grid.
func IsTable(n *snapshot.Node) bool {
	role := n.Role()
	return role == "table" || role == "grid" || role == "treegrid"
}

// Place finds a node in its table.
func (p *Page) Place(n *snapshot.Node) Place {
	row := n.Closest(isRow)
	if row == nil || row == n || row.Closest(IsTable) == nil {
		return Place{Row: -1}
	}
	place := Place{Table: p.Table(row.Closest(IsTable))}
	place.Row = slices.Index(place.Table.rows, row)
	place.Column = max(0, slices.IndexFunc(cells(row), func(cell *snapshot.Node) bool { return cell.Contains(n) }))
	return place
}

// cells lists a row's cells, each as often as it spans columns.
func cells(row *snapshot.Node) (all []*snapshot.Node) {
	for cell := range row.Children() {
		span, _ := strconv.Atoi(cell.Attr("colspan"))
		all = append(all, slices.Repeat([]*snapshot.Node{cell}, min(max(span, 1), 200))...)
	}
	return all
}

// Table reads the table that is a node.
func (p *Page) Table(n *snapshot.Node) *Table {
	if t := p.tables[n]; t != nil {
		return t
	}
	t := &Table{}
	p.tables[n] = t
	for row := range n.Descendants() {
		if !row.Rendered() || !isRow(row) || row.Closest(IsTable) != n || row.Parent.Tag == "tfoot" {
			continue
		}
		all := cells(row)
		if row.Parent.Tag != "thead" && (len(t.rows) > 0 || slices.ContainsFunc(all, func(cell *snapshot.Node) bool { return cell.Role() != "columnheader" && cell.Text() != "" })) {
			t.rows = append(t.rows, row)
			continue
		}
		for i, cell := range all {
			if i == len(t.Heads) {
				t.Heads = append(t.Heads, "")
			}
			for _, text := range cell.Pieces() { // the first, since marks of sorting follow
				t.Heads[i] = strings.TrimRight(Bare(text), " ▲▼↑↓")
				break
			}
		}
	}
	return t
}
