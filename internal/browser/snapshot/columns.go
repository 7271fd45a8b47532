package snapshot

import "strings"

// columnName is the header above a node in a table or grid. It goes by position, so merged cells and a header in a
// table of its own make no difference.
func (n *Node) columnName() string {
	const maxLength = 60
	for table := n.Closest(isTable); table != nil; table = table.Parent.Closest(isTable) {
		name, middle := "", n.Box.centreX()
		for _, header := range table.columnHeaders() {
			if !header.Parent.Contains(n) && header.Box.X <= middle && middle < header.Box.X+header.Box.W {
				name = Shorten(clean(header.Text()), maxLength) // the lowest is the most exact
			}
		}
		if name != "" || len(table.columnHeaders()) > 0 {
			return name
		}
	}
	return ""
}

// columnHeaders lists the cells of the rows at a table's top that consist of headers.
func (n *Node) columnHeaders() []*Node {
	headers, known := n.Doc.headers[n]
	if known {
		return headers
	}
	for row := range n.Descendants() {
		if !row.Rendered() || row.Tag != "tr" && row.Attr("role") != "row" {
			continue
		}
		var cells []*Node
		allHeaders := true
		for cell := range row.Children() {
			cells = append(cells, cell)
			allHeaders = allHeaders && (cell.Role() == "columnheader" || row.Parent.Tag == "thead" || cell.Text() == "")
		}
		if len(cells) < 2 || strings.TrimSpace(row.Text()) == "" {
			continue
		}
		if !allHeaders {
			break
		}
		headers = append(headers, cells...)
	}
	n.Doc.headers[n] = headers
	return headers
}
