package rows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

type node = *snapshot.Node

// pattern is what one row has taught: where rows are on a page, and where in a row each column is.
// It holds no nodes, so it serves for further pages.
type pattern struct {
	// home is that of the rows' parent.
	home    string
	tag     string
	classes []string
	// width is the number of columns of a table's row, and 0 for any other.
	width  int
	fields []*field
}

// learn finds the row that shows the columns' examples. Of several, it takes the one whose list is longest.
func learn(page *snapshot.Page, columns []Column) (*pattern, error) {
	elements := page.Elements()
	matches := make([][]match, len(columns))
	for i, column := range columns {
		if matches[i] = findExample(elements, column); len(matches[i]) == 0 {
			return nil, fmt.Errorf("the page does not show %q; give each column's example exactly as one row shows it", column.Example)
		}
	}
	const maxTried = 20
	var best *pattern
	var bestRows []node
	rarest := slices.MinFunc(matches, func(a, b []match) int { return len(a) - len(b) })
	for _, anchor := range rarest[:min(len(rarest), maxTried)] {
		p := patternAround(anchor.node, columns, matches)
		if p == nil {
			continue
		}
		if rows, _ := p.rowsAmong(elements); len(rows) > len(bestRows) {
			best, bestRows = p, rows
		}
	}
	if best == nil {
		return nil, fmt.Errorf("no row of a table or a list holds all of the examples; take them from one and the same row")
	}
	for _, f := range best.fields {
		f.learnRepeats(bestRows)
	}
	return best, nil
}

// patternAround climbs from an example to the smallest element that holds all examples and is one of a kind of siblings.
func patternAround(anchor node, columns []Column, matches [][]match) *pattern {
	const maxRowNodes = 2000
	var alone *pattern // for a list that has one row
	for row := anchor; row != nil && row.Parent != nil && row.Tag != "body" && row.Size() <= maxRowNodes; row = row.Parent {
		p := patternOf(row, columns, matches)
		if p == nil || isCell(row) {
			continue
		}
		if p.width > 0 {
			return p
		}
		if slices.ContainsFunc(children(row.Parent), func(other node) bool { return other != row && p.fits(other) }) {
			return p
		}
		if alone == nil && row.Row() == row {
			alone = p
		}
	}
	return alone
}

// patternOf is nil unless an element holds an example of each column.
func patternOf(row node, columns []Column, matches [][]match) *pattern {
	p := &pattern{home: homeOf(row.Parent), tag: row.Tag, classes: classesOf(row), width: widthOf(row)}
	var taken []node
	for i, column := range columns {
		inside := slices.DeleteFunc(slices.Clone(matches[i]), func(m match) bool { return !row.Contains(m.node) })
		if len(inside) == 0 {
			return nil
		}
		// Two columns may have the same example, such as 0. They are taken in the order of the row.
		chosen := inside[0]
		free := slices.IndexFunc(inside, func(m match) bool { return m.isWhole() == chosen.isWhole() && !slices.Contains(taken, m.node) })
		if column.Type != Link {
			chosen = inside[max(free, 0)]
			taken = append(taken, chosen.node)
		}
		// The examples of one row don't lie in several rows of another list.
		if inner := chosen.node.Closest(isTableRow); inner != nil && inner != row && row.Contains(inner) && row.Row() != row {
			return nil
		}
		f := &field{Column: column, path: pathTo(row, chosen.node), before: chosen.before, after: chosen.after, position: chosen.position, separator: chosen.separator}
		for _, other := range inside {
			if other.node != chosen.node && other.isWhole() == chosen.isWhole() && column.Type != Link {
				f.rivals = append(f.rivals, pathTo(row, other.node))
			}
		}
		p.fields = append(p.fields, f)
	}
	return p
}

// fits reports whether an element in the rows' home is a row.
func (p *pattern) fits(n node) bool {
	if n.Tag != p.tag || widthOf(n) != p.width {
		return false
	}
	found := 0
	for _, f := range p.fields {
		if len(f.locate(n)) > 0 {
			found++
		}
	}
	classes := classesOf(n)
	sameKind := p.width > 0 || n.Tag == "li" || len(classes)+len(p.classes) == 0 || sharesClass(classes, p.classes)
	return found > 0 && sameKind || found == len(p.fields) && found > 1
}

// rowsAmong gives the rows, and the texts of their neighbours that look like rows but have another layout.
func (p *pattern) rowsAmong(elements []node) (rows []node, leftOut []string) {
	homes := map[node]string{}
	for _, n := range elements {
		if n.Tag != p.tag || n.Parent == nil {
			continue
		}
		if _, known := homes[n.Parent]; !known {
			homes[n.Parent] = homeOf(n.Parent)
		}
		switch {
		case homes[n.Parent] != p.home || isHeader(n):
		case p.fits(n):
			rows = append(rows, n)
		case n.Text() != "" && (p.width > 0 && len(children(n)) > 1 || p.width == 0 && (n.Tag == "li" || sharesClass(classesOf(n), p.classes))):
			leftOut = append(leftOut, textOf(n))
		}
	}
	return rows, leftOut
}

// homeOf is the same for the elements that hold the rows of one list: on each of its pages, and in each of its groups.
func homeOf(parent node) string {
	var home strings.Builder
	for n, depth := parent, 0; n != nil; n, depth = n.Parent, depth+1 {
		home.WriteString(n.Tag + " ")
		if depth < 2 && n.Tag != "body" && n.Tag != "html" {
			home.WriteString("." + firstClass(n) + " ")
		}
		if n.Tag == "table" && depth < 2 {
			home.WriteString(headerOf(n))
		}
	}
	return home.String()
}

// headerOf tells a table from others on its page.
func headerOf(table node) string {
	for n := range table.Descendants() {
		if n.Tag == "tr" && isHeader(n) {
			return textOf(n)
		} else if n.Tag == "tr" {
			break
		}
	}
	return ""
}

func isTableRow(n node) bool { return n.Tag == "tr" || n.Attr("role") == "row" }

func isCell(n node) bool {
	role := n.Attr("role")
	return n.Tag == "td" || n.Tag == "th" || strings.HasSuffix(role, "cell") || strings.HasSuffix(role, "header")
}

func isHeader(n node) bool {
	isData := func(cell node) bool {
		return cell.Tag != "th" && cell.Attr("role") != "columnheader" && cell.Text() != ""
	}
	return isTableRow(n) && !slices.ContainsFunc(children(n), isData)
}

func widthOf(n node) (width int) {
	if isTableRow(n) {
		width = len(children(n))
	}
	return width
}

func children(n node) []node { return slices.Collect(n.Children()) }

func textOf(n node) string { return strings.Join(strings.Fields(n.Text()), " ") }

func classesOf(n node) []string { return strings.Fields(n.Attr("class")) }

func firstClass(n node) string {
	first, _, _ := strings.Cut(strings.TrimSpace(n.Attr("class")), " ")
	return first
}

func sharesClass(a, b []string) bool {
	return slices.ContainsFunc(a, func(class string) bool { return slices.Contains(b, class) })
}
