package webpage

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/textutil"
)

// inlineStyle is an element's style attribute, in lower case and without spaces.
func inlineStyle(n *html.Node) string {
	return strings.ToLower(strings.ReplaceAll(attr(n, "style"), " ", ""))
}

// isDrawnAsBlock is true of an inline element that its own style puts on a line by itself.
func isDrawnAsBlock(n *html.Node) bool {
	return n.DataAtom == atom.Span && textutil.ContainsAny(inlineStyle(n), "display:block", "display:flex", "display:grid")
}

// rowsByRole reads a table that is made of other elements, and says what it is by ARIA roles.
func rowsByRole(table *html.Node) (rows []tableRow) {
	if role := attr(table, "role"); role != "table" && role != "grid" {
		return nil
	}
	whole := true
	var visit func(n *html.Node, row *tableRow)
	visit = func(n *html.Node, row *tableRow) {
		for child := range n.ChildNodes() {
			switch role := attr(child, "role"); {
			case child.Type == html.TextNode:
				whole = whole && strings.TrimSpace(child.Data) == "" // text outside the cells would be lost
			case isHidden(child) || showsNoText(child):
			case row == nil && role == "row":
				next := tableRow{node: child, header: true}
				visit(child, &next)
				rows = append(rows, next)
			case row != nil && hasWord(role, "cell", "gridcell", "rowheader", "columnheader"):
				row.cells, row.header = append(row.cells, child), row.header && role == "columnheader"
			default:
				visit(child, row)
			}
		}
	}
	visit(table, nil)
	if !whole {
		return nil
	}
	return rows
}
