package webpage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

// A merged cell is repeated in each place that it covers, within bounds that keep the output linear in the input.
const (
	maxSpan        = 1000
	maxRepeatBytes = 300
	placesPerCell  = 12
)

type tableRow struct {
	node   *html.Node
	cells  []*html.Node
	header bool
}

func (c *cutter) table(n *html.Node, rows []tableRow) {
	if c.inCell || c.inHeading || !holdsData(n, rows) {
		c.children(n)
		return
	}
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Caption {
			c.element(child)
		}
	}
	table := &block{kind: document.Table, owner: c.at, nest: c.nest}
	firstAnchor := len(c.page.anchors)
	grid := layOut(rows, func(cell *html.Node) document.Cell { return c.cell(cell, table) })
	if len(grid) == 0 {
		return
	}
	made := document.NewTable(grid)
	table.text, table.markdown = made.Text, made.Markdown
	c.page.blocks = append(c.page.blocks, table)
	from := 0
	for _, a := range c.page.anchors[firstAnchor:] {
		// Looking only a little way ahead keeps this linear.
		if i := strings.Index(table.text[from:min(from+8192, len(table.text))], a.label); i >= 0 {
			from += i
			a.block, a.start, a.end = table, from, from+len(a.label)
			from = a.end
		}
	}
}

// cell cuts a cell as any other content, then joins its blocks into one line.
func (c *cutter) cell(n *html.Node, table *block) document.Cell {
	first, outer := len(c.page.blocks), c.nest
	c.inCell, c.nest = true, nil
	c.element(n)
	c.flush() // a cell by role may be an inline element
	c.inCell, c.nest = false, outer
	var texts, markdowns []string
	for _, b := range c.page.blocks[first:] {
		table.add(b.counts)
		b.placeAnchors()
		for _, m := range b.marks {
			if m.anchor != nil && m.anchor.block == b {
				m.anchor.label, m.anchor.block = m.anchor.text(), nil
			}
		}
		text := b.plainText()
		if text == "" && len(c.page.blocks) == first+1 { // a tick drawn as a picture is the cell's value
			text = b.altText()
		}
		if text != "" {
			texts = append(texts, text)
		}
		markdowns = append(markdowns, c.page.inline(b))
	}
	c.page.blocks = c.page.blocks[:first]
	if len(markdowns) == 0 {
		if name := iconName(n); name != "" {
			return document.Cell{Text: name, Markdown: document.NewParagraph(name).Markdown}
		}
	}
	return document.Cell{
		Text:     strings.ReplaceAll(strings.Join(texts, " "), "\n", " "),
		Markdown: strings.ReplaceAll(strings.Join(markdowns, "\n"), "\n", "<br>"),
	}
}

// iconName is what the icon in a cell with no text stands for, such as the tick or the cross in a comparison.
func iconName(cell *html.Node) string {
	drawn := ""
	for n := range cell.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		if isHidden(n) || n.DataAtom == atom.A || n.DataAtom == atom.Button || n.DataAtom == atom.Input || n.DataAtom == atom.Select {
			return ""
		}
		name := cmp.Or(attr(n, "aria-label"), attr(n, "title"))
		if n.Data == "title" {
			name = textOf(n)
		}
		name = document.Squeeze(document.Printable(name))
		if name != "" {
			return name
		}
		switch parts := strings.NewReplacer("-", " ", "_", " ").Replace(attr(n, "class")); {
		case n.DataAtom != atom.I && n.DataAtom != atom.Svg && !hasWord(parts, "icon", "glyphicon", "fa"):
		case hasWord(parts, "check", "checkmark", "tick"):
			drawn = "✓"
		case hasWord(parts, "xmark", "times", "cross"):
			drawn = "✗"
		}
	}
	return drawn
}

func rowsOf(table *html.Node) []tableRow {
	var head, body, foot []tableRow
	for group := range table.ChildNodes() {
		for tr := range group.ChildNodes() {
			if tr.DataAtom != atom.Tr || isHidden(tr) || isHidden(group) {
				continue
			}
			row := tableRow{node: tr, header: true}
			for cell := range tr.ChildNodes() {
				if (cell.DataAtom == atom.Td || cell.DataAtom == atom.Th) && !isHidden(cell) {
					row.cells = append(row.cells, cell)
					row.header = row.header && (cell.DataAtom == atom.Th || cell.FirstChild == nil || group.DataAtom == atom.Thead)
				}
			}
			row.header = row.header && len(row.cells) > 0
			switch group.DataAtom {
			case atom.Thead:
				head = append(head, row)
			case atom.Tfoot:
				foot = append(foot, row)
			default:
				body = append(body, row)
			}
		}
	}
	return slices.Concat(head, body, foot)
}

// holdsData tells a table of data from one that lays out a page.
func holdsData(table *html.Node, rows []tableRow) bool {
	if role := attr(table, "role"); role == "presentation" || role == "none" || len(rows) == 0 {
		return false
	}
	widest, headed := 0, false
	for _, row := range rows {
		widest = max(widest, len(row.cells))
		headed = headed || slices.ContainsFunc(row.cells, func(n *html.Node) bool { return n.DataAtom == atom.Th })
	}
	if !headed && widest < 2 {
		return false
	}
	longest := 600
	if headed {
		longest = 3000
	} else if len(rows) == 1 {
		longest = 80
	}
	for _, row := range rows {
		for _, cell := range row.cells {
			size := 0
			for d := range cell.Descendants() {
				switch {
				case d.Type == html.TextNode && !showsNoText(d.Parent):
					size += len(strings.TrimSpace(d.Data))
				case d.DataAtom == atom.H1, !headed && (d.DataAtom == atom.Table || d.DataAtom == atom.Pre || d.DataAtom == atom.H2):
					return false
				}
				if size > longest {
					return false
				}
			}
		}
	}
	return true
}

// grid places cells as a browser does.
type grid struct {
	line  []document.Cell
	above []hanging // by column
	spare int       // places that merged cells may still fill
}

// hanging is a cell that reaches down into more rows.
type hanging struct {
	cell document.Cell
	rows int
}

// layOut gives the rows that show something, with the header's folded into one.
func layOut(rows []tableRow, read func(*html.Node) document.Cell) [][]document.Cell {
	g := grid{spare: 100}
	for _, row := range rows {
		g.spare += placesPerCell * len(row.cells)
	}
	var lines [][]document.Cell
	headerRows := 0
	for i, row := range rows {
		if i > 0 && row.node.Parent != rows[i-1].node.Parent || g.spare <= 0 {
			g.above = nil // no cell reaches out of its group of rows
		}
		for _, node := range row.cells {
			g.place(read(node), span(node, "colspan"), span(node, "rowspan"), len(row.cells) == 1)
		}
		if line := g.endRow(); slices.ContainsFunc(line, func(c document.Cell) bool { return c.Markdown != "" }) {
			if row.header && headerRows == len(lines) && len(row.cells) > 1 {
				headerRows++
			}
			lines = append(lines, line)
		}
	}
	if headerRows > 1 && headerRows < len(lines) && headerRows <= 4 {
		lines[headerRows-1] = foldHeader(lines[:headerRows])
		lines = lines[headerRows-1:]
	}
	return lines
}

func (g *grid) place(cell document.Cell, across, down int, alone bool) {
	g.takeFromAbove()
	repeat := cell
	if len(cell.Markdown) > maxRepeatBytes {
		repeat = document.Cell{Markdown: "〃"}
	}
	isTitle := alone && len(g.line) == 0 // one that runs across the table is said once
	for range max(1, min(across, g.spare)) {
		g.line = append(g.line, cell)
		if len(g.above) < len(g.line) {
			g.above = append(g.above, hanging{})
		}
		g.above[len(g.line)-1] = hanging{repeat, down - 1}
		g.spare--
		if isTitle {
			repeat = document.Cell{}
		}
		cell = repeat
	}
}

func (g *grid) takeFromAbove() {
	for len(g.line) < len(g.above) && g.above[len(g.line)].rows > 0 {
		g.above[len(g.line)].rows--
		g.line = append(g.line, g.above[len(g.line)].cell)
		g.spare--
	}
}

func (g *grid) endRow() []document.Cell {
	for len(g.above) > len(g.line) && g.above[len(g.above)-1].rows == 0 {
		g.above = g.above[:len(g.above)-1]
	}
	for g.takeFromAbove(); len(g.line) < len(g.above); g.takeFromAbove() {
		g.line = append(g.line, document.Cell{})
		g.spare--
	}
	line := g.line
	g.line = nil
	return line
}

// foldHeader names each column by all the headers above it, as in "2025 / Q1".
func foldHeader(rows [][]document.Cell) []document.Cell {
	var folded, last []document.Cell
	for _, row := range rows {
		for i, cell := range row {
			switch {
			case i == len(folded):
				folded = append(folded, cell)
			case folded[i].Markdown == "":
				folded[i] = cell
			case cell.Markdown != "" && (i >= len(last) || cell != last[i]):
				folded[i].Text += " / " + cell.Text
				folded[i].Markdown += " / " + cell.Markdown
			}
		}
		last = row
	}
	return folded
}

func span(cell *html.Node, name string) int {
	n, err := strconv.Atoi(strings.TrimSpace(attr(cell, name)))
	switch {
	case err == nil && n == 0 && name == "rowspan": // to the end of the group
		return maxSpan
	case err != nil || n < 1:
		return 1
	}
	return min(n, maxSpan)
}
