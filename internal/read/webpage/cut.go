package webpage

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

// block is a stretch of the page that a browser would set apart from its neighbours.
type block struct {
	kind     document.BlockKind
	level    int
	text     string
	marks    []mark
	markdown string   // of tables and code, which have no marks
	owner    *element // the innermost element that holds all of it
	nest     *nesting
	counts
	index   int
	keep    bool
	framing bool // kept, though outside the running text
}

// nesting is a list item or quotation around a block.
type nesting struct {
	parent *nesting
	marker string // "- ", "3. " or "> "
	depth  int
	begun  bool
}

// maxNesting bounds the indentation of Markdown, and so the size of the output.
const maxNesting = 10

// cutter walks the tree and cuts it into blocks.
type cutter struct {
	page      *Page
	at        *element
	line      line
	inHeading bool
	inCell    bool
	nest      *nesting
	numbers   *numbering // nil outside a numbered list
}

type numbering struct{ next, step int }

func cut(p *Page, root *html.Node) {
	c := &cutter{page: p, at: p.addElement(root, nil)}
	c.children(root)
	c.flush()
}

func (c *cutter) children(n *html.Node) {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		switch child.Type {
		case html.TextNode:
			c.line.write(child.Data, c.at)
		case html.ElementNode:
			c.element(child)
		}
	}
}

func (c *cutter) element(n *html.Node) {
	if showsNoText(n) || isOrnament(n) {
		return
	}
	hidden := isHidden(n)
	breaks := breaksLine(n.DataAtom) || headingLevel(n) > 0 || isDrawnAsBlock(n) || n.DataAtom == atom.Button && c.line.empty()
	if hidden && (c.inCell || c.inHeading) || !breaks && (hidden || isDecoration(n)) && !holdsBlocks(n) {
		return
	}
	breaks = breaks || hidden
	if breaks {
		c.boundary()
	} else if prev := n.PrevSibling; prev != nil && prev.Type == html.ElementNode && standsApart(prev) && standsApart(n) {
		c.line.joint = jointBetween(prev, n)
	}
	c.at = c.page.addElement(n, c.at)
	if hidden {
		c.at.within |= inHidden
	}
	c.content(n)
	if breaks {
		c.boundary()
	}
	c.at = c.at.parent
}

func (c *cutter) content(n *html.Node) {
	if level := headingLevel(n); level > 0 && !c.inHeading && !holdsProse(n) {
		c.inHeading = true
		c.children(n)
		c.inHeading = false
		c.flushAs(document.Heading, level)
		return
	}
	switch n.DataAtom {
	case atom.Br:
		if c.inHeading {
			c.line.write(" ", c.at)
		} else if c.line.newline() {
			c.flush()
		}
	case atom.Img:
		c.image(n)
	case atom.Math:
		c.math(n)
	case atom.A:
		c.link(n)
	case atom.B, atom.Strong:
		c.marked(n, mark{style: bold})
	case atom.I, atom.Em:
		c.marked(n, mark{style: italic})
	case atom.Del, atom.S, atom.Strike:
		c.marked(n, mark{style: struck})
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		c.marked(n, mark{style: code})
	case atom.Sup:
		c.superscript(n)
	case atom.Pre, atom.Listing, atom.Plaintext, atom.Xmp:
		c.preformatted(n)
	case atom.Table:
		c.table(n, rowsOf(n))
	case atom.Ul, atom.Ol, atom.Menu:
		c.list(n)
	case atom.Li:
		c.nested(n, c.itemMarker(n))
	case atom.Blockquote:
		c.nested(n, "> ")
	case atom.Input:
		c.input(n)
	case atom.Button:
		c.at.own.controls++
		c.children(n)
	default:
		if rows := rowsByRole(n); rows != nil {
			c.flush()
			c.table(n, rows)
		} else if strings.Contains(inlineStyle(n), "line-through") {
			c.marked(n, mark{style: struck})
		} else {
			c.children(n)
		}
	}
}

// boundary ends the block, but only parts the words of a heading, which stays whole whatever it holds.
func (c *cutter) boundary() {
	if c.inHeading {
		c.line.write(" ", c.at)
		return
	}
	c.flush()
}

func (c *cutter) flush() { c.flushAs(document.Paragraph, 0) }

func (c *cutter) flushAs(kind document.BlockKind, level int) {
	if b := c.line.take(); b != nil {
		if b.kind == "" {
			b.kind, b.level = kind, level
		}
		c.add(b)
	}
}

func (c *cutter) add(b *block) {
	b.nest = c.nest
	b.count()
	c.page.blocks = append(c.page.blocks, b)
}

func (c *cutter) marked(n *html.Node, m mark) {
	opened := c.line.open(m)
	c.children(n)
	if opened {
		c.line.close()
	}
}

func (c *cutter) writeStyled(text string, s style) {
	opened := c.line.open(mark{style: s})
	c.line.write(text, c.at)
	if opened {
		c.line.close()
	}
}

func (c *cutter) link(n *html.Node) {
	href, ok := lookupAttr(n, "href")
	if !ok {
		c.children(n)
		return
	}
	a := &anchor{element: c.at, href: href}
	c.page.anchors = append(c.page.anchors, a)
	c.at.own.links++
	c.marked(n, mark{style: linked, anchor: a})
}

// superscript keeps 10² from reading as 102.
func (c *cutter) superscript(n *html.Node) {
	if power := strings.TrimSpace(textOf(n)); c.line.endsInDigit() && power != "" && strings.Trim(power, "0123456789-−+") == "" {
		c.line.write("^", c.at)
	}
	c.children(n)
}

func (c *cutter) input(n *html.Node) {
	if attr(n, "type") == "hidden" {
		return
	}
	c.at.own.controls++
	isTask := attr(n, "type") == "checkbox" && c.line.empty() && c.nest != nil && hasAttr(n, "disabled")
	if isTask && hasAttr(n, "checked") {
		c.line.write("☑ ", c.at)
	} else if isTask {
		c.line.write("☐ ", c.at)
	}
}

func (c *cutter) image(n *html.Node) {
	c.at.own.images++
	alt := document.Squeeze(document.Printable(attr(n, "alt")))
	if alt == "" || c.at.in(inNoscript) {
		return
	}
	if hasWord(attr(n, "class"), "emoji", "wp-smiley") {
		c.line.write(alt, c.at)
		return
	}
	source := cmp.Or(attr(n, "data-src"), attr(n, "data-lazy-src"), attr(n, "data-original"), attr(n, "src"))
	c.line.picture(&picture{alt: alt, source: source}, c.at)
}

func (c *cutter) math(n *html.Node) {
	tex := attr(n, "alttext")
	for d := range n.Descendants() {
		if d.Data == "annotation" && d.Type == html.ElementNode && strings.Contains(attr(d, "encoding"), "tex") {
			tex = textOf(d)
			break
		}
	}
	if tex == "" {
		c.line.write(textOf(n), c.at)
		return
	}
	c.writeStyled("$"+strings.TrimSpace(tex)+"$", formula)
}

func (c *cutter) list(n *html.Node) {
	outer := c.numbers
	c.numbers = nil
	if n.DataAtom == atom.Ol {
		c.numbers = &numbering{next: 1, step: 1}
		if hasAttr(n, "reversed") {
			c.numbers = &numbering{step: -1}
			for item := range n.ChildNodes() {
				if item.DataAtom == atom.Li {
					c.numbers.next++
				}
			}
		}
		if start, err := strconv.Atoi(attr(n, "start")); err == nil && start >= 0 {
			c.numbers.next = start
		}
	}
	c.children(n)
	c.numbers = outer
}

func (c *cutter) itemMarker(n *html.Node) string {
	if c.numbers == nil {
		return "- "
	}
	number := max(c.numbers.next, 0)
	if value, err := strconv.Atoi(attr(n, "value")); err == nil && value >= 0 {
		number = value
	}
	c.numbers.next = number + c.numbers.step
	return strconv.Itoa(number) + ". "
}

func (c *cutter) nested(n *html.Node, marker string) {
	outer := c.nest
	c.nest = &nesting{parent: outer, marker: marker, depth: 1}
	if outer != nil {
		c.nest.depth = outer.depth + 1
		if outer.depth == maxNesting {
			c.nest.parent, c.nest.depth = outer.parent, maxNesting
		}
	}
	c.children(n)
	c.boundary()
	c.nest = outer
}

// isDecoration finds inline text that is only drawn, such as an icon or a second copy of a price.
func isDecoration(n *html.Node) bool {
	return attr(n, "aria-hidden") == "true" && n.DataAtom != atom.A
}

// holdsBlocks tells a wrapper with an inline or custom tag from a piece of a line.
func holdsBlocks(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if breaksLine(child.DataAtom) {
			return true
		}
	}
	return false
}

// holdsProse finds a heading that was never closed, and has swallowed what follows.
func holdsProse(n *html.Node) bool {
	blocks := 0
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.P || child.DataAtom == atom.Ul || child.DataAtom == atom.Table || child.DataAtom == atom.Pre {
			blocks++
		}
	}
	return blocks > 1
}

// jointBetween judges two elements that touch. Style sheets usually part them, but some pages wrap each letter or digit.
func jointBetween(a, b *html.Node) joint {
	isOneByte := func(n *html.Node) bool {
		return n.FirstChild != nil && n.FirstChild == n.LastChild && len(n.FirstChild.Data) == 1
	}
	switch {
	case a.DataAtom == atom.A && b.DataAtom == atom.A:
		return betweenLinks
	case isOneByte(a) && isOneByte(b) && attr(a, "class") == attr(b, "class"):
		return betweenCharacters
	}
	return betweenBoxes
}

// standsApart is true of inline elements that style sheets often lay out as boxes of their own.
func standsApart(n *html.Node) bool {
	switch n.DataAtom {
	case atom.A, atom.Span, atom.Label, atom.Button, atom.Time, atom.Small, atom.Strong, atom.B, atom.Del, atom.Ins, atom.S, 0:
		return true
	}
	return false
}
