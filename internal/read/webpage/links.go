package webpage

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/read/document"
)

// The context of a link is about contextRunes on each side. It reaches into a few neighbouring blocks,
// and reads no more bytes than could be needed.
const (
	contextRunes  = 50
	contextBlocks = 6
	contextBytes  = (contextRunes + 4) * utf8.UTFMax
)

// anchor is a link, and its place in the first block that shows text of it.
type anchor struct {
	element    *element
	href       string
	target     *string // resolved on first use
	label      string  // when it has no place in a block
	block      *block
	start, end int
}

func (p *Page) target(a *anchor) string {
	if a.target == nil {
		a.target = new(p.linkTarget(a.href))
	}
	return *a.target
}

func (b *block) placeAnchors() {
	var open mark
	for _, m := range b.marks {
		switch {
		case m.picture != nil && open.anchor != nil:
			open.anchor.label = cmp.Or(open.anchor.label, m.picture.alt)
		case m.anchor == nil:
		case !m.closes:
			open = m
		default:
			if a := m.anchor; a.block == nil || a.start == a.end {
				a.block, a.start, a.end = b, open.at, m.at
			}
			open = mark{}
		}
	}
}

func (a *anchor) text() string {
	if a.block != nil && a.start < a.end {
		return document.Squeeze(a.block.text[a.start:a.end])
	}
	return document.Squeeze(document.Printable(cmp.Or(a.label, attr(a.element.node, "aria-label"), attr(a.element.node, "title"))))
}

// links lists each pair of address and text once, in the page's order.
func (p *Page) links() []document.Link {
	links := make([]document.Link, 0, len(p.anchors))
	seen := make(map[[2]string]int, len(p.anchors))
	for _, a := range p.anchors {
		link := document.Link{URL: p.target(a), Text: a.text()}
		if link.URL == "" {
			continue
		}
		if b := a.block; b != nil {
			link.Main = b.keep
			link.Before, link.After = p.before(b, a.start), p.after(b, a.end)
		} else if first := a.element.first; first < a.element.end {
			link.Main = p.blocks[first].keep
		}
		key := [2]string{link.URL, link.Text}
		if i, ok := seen[key]; !ok {
			seen[key] = len(links)
			links = append(links, link)
		} else if link.Main && !links[i].Main {
			links[i] = link
		}
	}
	return links
}

func (p *Page) before(b *block, at int) string {
	text := b.text[max(0, at-contextBytes):at]
	for i := b.index - 1; i >= max(0, b.index-contextBlocks) && utf8.RuneCountInString(text) <= contextRunes; i-- {
		if other := p.blocks[i]; other.keep == b.keep && other.text != "" {
			text = other.text[max(0, len(other.text)-contextBytes):] + " " + text
		}
	}
	start := len(text)
	for n := 0; n < contextRunes && start > 0; n++ {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if space := strings.IndexAny(text[max(0, start-1):], " \t\n"); start > 0 && space >= 0 && space < 12 {
		start += space
	}
	return document.Squeeze(text[start:])
}

func (p *Page) after(b *block, at int) string {
	text := b.text[at:min(len(b.text), at+contextBytes)]
	for i := b.index + 1; i < min(len(p.blocks), b.index+contextBlocks) && utf8.RuneCountInString(text) <= contextRunes; i++ {
		if other := p.blocks[i]; other.keep == b.keep && other.text != "" {
			text += " " + other.text[:min(len(other.text), contextBytes)]
		}
	}
	end := 0
	for n := 0; n < contextRunes && end < len(text); n++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	if space := strings.LastIndexAny(text[:min(end+1, len(text))], " \t\n"); end < len(text) && space >= 0 && end-space < 12 {
		end = space
	}
	return document.Squeeze(text[:end])
}
