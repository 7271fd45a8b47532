package webpage

import (
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

// element is an element that can show text, with sums over the blocks inside it.
type element struct {
	node       *html.Node
	parent     *element
	index      int
	depth      int
	within     region // what it or an ancestor is
	hints      hint   // what its own class and id suggest
	inherited  hint   // the same for it and its ancestors, short of those that wrap most of the page
	own, all   counts
	first, end int // its range of Page.blocks
}

// region is a kind of element that says something about all that it holds.
type region uint32

const (
	inMain region = 1 << iota
	inArticle
	inNav
	inHeader
	inFooter
	inAside
	inForm
	inDialog
	inFigure
	inCaption
	inButton
	inLabel
	inList
	inQuote
	inTable
	inDetails
	inSection
	inNoscript
	inUnspoken // aria-hidden
	inArticleBody
	inHidden
	regionCount = iota
)

func (e *element) in(r region) bool   { return e.within&r != 0 }
func (e *element) hinted(h hint) bool { return e.inherited&h != 0 }

// counts are additive measures of content.
type counts struct {
	blocks, words, linkWords, proseWords, codeWords int32
	stops, commas, digits, prices                   int32
	links, images, controls, headings               int32
}

func (c *counts) add(o counts) {
	c.blocks += o.blocks
	c.words += o.words
	c.linkWords += o.linkWords
	c.proseWords += o.proseWords
	c.codeWords += o.codeWords
	c.stops += o.stops
	c.commas += o.commas
	c.digits += o.digits
	c.prices += o.prices
	c.links += o.links
	c.images += o.images
	c.controls += o.controls
	c.headings += o.headings
}

func (p *Page) addElement(n *html.Node, parent *element) *element {
	e := &element{node: n, parent: parent, index: len(p.elements), within: regionOf(n), hints: hintsOf(n)}
	if parent != nil {
		e.depth = parent.depth + 1
		e.within |= parent.within
	}
	p.elements = append(p.elements, e)
	return e
}

func regionOf(n *html.Node) region {
	r := regionOfTag(n.DataAtom)
	for _, a := range n.Attr {
		switch {
		case a.Key == "role":
			r |= regionOfRole(a.Val)
		case a.Key == "aria-hidden" && a.Val == "true":
			r |= inUnspoken
		case a.Key == "itemprop" && hasWord(a.Val, "articleBody", "text", "description", "reviewBody"):
			r |= inArticleBody
		}
	}
	return r
}

func regionOfTag(tag atom.Atom) region {
	switch tag {
	case atom.Main:
		return inMain
	case atom.Article:
		return inArticle
	case atom.Nav, atom.Menu:
		return inNav
	case atom.Header:
		return inHeader
	case atom.Footer:
		return inFooter
	case atom.Aside:
		return inAside
	case atom.Form:
		return inForm
	case atom.Dialog:
		return inDialog
	case atom.Figure:
		return inFigure
	case atom.Figcaption:
		return inCaption
	case atom.Button:
		return inButton
	case atom.Label:
		return inLabel
	case atom.Li:
		return inList
	case atom.Blockquote:
		return inQuote
	case atom.Table, atom.Dl:
		return inTable
	case atom.Details:
		return inDetails
	case atom.Section:
		return inSection
	case atom.Noscript:
		return inNoscript
	}
	return 0
}

func regionOfRole(role string) region {
	switch role {
	case "main":
		return inMain
	case "article":
		return inArticle
	case "navigation", "menu", "menubar", "search", "toolbar":
		return inNav
	case "banner":
		return inHeader
	case "contentinfo":
		return inFooter
	case "complementary":
		return inAside
	case "dialog", "alertdialog", "tooltip":
		return inDialog
	case "button", "tab":
		return inButton
	case "tabpanel":
		return inDetails
	}
	return 0
}

func commonAncestor(a, b *element) *element {
	if a == nil {
		return b
	}
	for a != b {
		if a.depth > b.depth {
			a = a.parent
		} else {
			b = b.parent
		}
	}
	return a
}

// proseWords is the length from which a block counts as running text.
const proseWords = 12

func (b *block) count() {
	b.blocks, b.words = 1, countWords(b.text)
	for _, r := range b.text {
		switch r {
		case '.', '?', '!', '。', '？', '！', '।':
			b.stops++
		case ',', '，', '、', '،':
			b.commas++
		case '$', '€', '£', '¥', '₹', '₽', '₩', '円':
			b.prices++
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			b.digits++
		}
	}
	start := 0
	for _, m := range b.marks {
		if m.style == linked && !m.closes {
			start = m.at
		} else if m.style == linked {
			b.linkWords += countWords(b.text[start:m.at])
		}
	}
	b.linkWords = min(b.linkWords, b.words)
	switch {
	case b.kind == document.Heading:
		b.headings = 1
	case b.kind == document.Code:
		b.codeWords, b.prices = b.words, 0
	case b.words-b.linkWords >= proseWords:
		b.proseWords = b.words - b.linkWords
	}
}

// countWords takes two characters for a word in Chinese and Japanese, and five in Thai and its neighbours.
func countWords(text string) int32 {
	tenths := 0
	inWord := false
	for _, r := range text {
		switch {
		case r == ' ' || r == '\n' || r == '\t':
			inWord = false
		case r >= 0x3040 && r <= 0x9fff:
			tenths, inWord = tenths+5, false
		case r >= 0x0e00 && r <= 0x0eff || r >= 0x1000 && r <= 0x109f || r >= 0x1780 && r <= 0x17ff:
			tenths, inWord = tenths+2, false
		case !inWord && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			tenths, inWord = tenths+10, true
		}
	}
	return int32((tenths + 9) / 10)
}

// measure sums the blocks up the tree, and hands hints down it.
func (p *Page) measure() {
	for i, b := range p.blocks {
		b.index = i
		b.placeAnchors()
		b.owner.own.add(b.counts)
		b.owner.cover(i, i+1)
	}
	for i := len(p.elements) - 1; i >= 0; i-- {
		e := p.elements[i]
		e.all.add(e.own)
		if e.parent != nil {
			e.parent.all.add(e.all)
			e.parent.cover(e.first, e.end)
		}
	}
	page := p.elements[0].all
	for _, e := range p.elements[1:] {
		e.inherited = e.parent.inherited
		// "sidebar-left" on a wrapper of the whole page says nothing about what it holds.
		if e.node.DataAtom != atom.Body && e.node.DataAtom != atom.Html && (e.all.words*10 < page.words*7 || e.all.blocks < 3) {
			e.inherited |= e.hints
		}
	}
}

func (e *element) cover(first, end int) {
	switch {
	case first == end:
	case e.first == e.end:
		e.first, e.end = first, end
	default:
		e.first, e.end = min(e.first, first), max(e.end, end)
	}
}
