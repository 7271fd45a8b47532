package webpage

import (
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

func isCaption(b *block) bool {
	return b.kind == document.Paragraph && (b.owner.in(inCaption) || b.owner.hinted(hintCaption))
}

// flowOf is the element in whose running text a block stands, looking through lists, quotations and lone wrappers.
func (s *survey) flowOf(b *block) *element {
	e := s.groupOf(b)
	for range maxNesting {
		switch e.node.DataAtom {
		case atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dd, atom.Blockquote, atom.Table, atom.P, atom.Details:
			e = s.places[e.index].group
		}
	}
	return e
}

// fillGaps keeps the ordinary blocks that stand between kept paragraphs of one text, and its tables and code wherever they stand.
func (s *survey) fillGaps(odds []float32) {
	type reach struct {
		first, last int
		prose       int32
	}
	flows := map[*element]reach{}
	for i, b := range s.blocks {
		if b.keep && b.proseWords > 0 {
			flow := s.flowOf(b)
			r, ok := flows[flow]
			if !ok {
				r.first = i
			}
			flows[flow] = reach{r.first, i, r.prose + b.proseWords}
		}
	}
	for i, b := range s.blocks {
		if b.keep || b.text == "" || s.isFurniture(b) {
			continue
		}
		flow := s.flowOf(b)
		r, ok := flows[flow]
		if b.kind == document.Code || b.kind == document.Table {
			if !ok {
				_, ok = flows[s.places[flow.index].group]
			}
			b.keep = ok && b.linkWords*2 <= b.words
			continue
		}
		ordinary := b.linkWords*2 <= b.words && b.owner.inherited == flow.inherited && s.texts[i].opening&(cueElsewhere|cueAdvert|cueShare|cueSignup) == 0
		b.keep = ok && ordinary && r.prose*3 > flow.all.words && (r.first < i && i < r.last || odds[i] > 0.2)
	}
}

// dropCopies drops text that a page holds again for another size of screen.
func (s *survey) dropCopies() {
	firstIn := map[string]int{}
	for i, b := range s.blocks {
		if b.keep && b.words >= 8 && b.kind != document.Code && s.texts[i].copies > 1 {
			if family, ok := firstIn[b.text]; !ok {
				firstIn[b.text] = s.texts[i].family
			} else if family != s.texts[i].family {
				b.keep = false
			}
		}
	}
}

// dropHidden drops what no reader sees, short of what a tab or a fold would show, or all that a script has yet to reveal.
func (p *Page) dropHidden() {
	var shown, hidden int32
	unseen := func(b *block) bool {
		return b.owner.in(inHidden) && !b.owner.in(inDetails) && !b.owner.hinted(hintFold)
	}
	for _, b := range p.blocks {
		if b.keep && unseen(b) {
			hidden += b.words
		} else if b.keep {
			shown += b.words
		}
	}
	for _, b := range p.blocks {
		b.keep = b.keep && (!unseen(b) || hidden > 100+3*shown)
		if b.owner.in(inNoscript) && isPlaceholder(b) && shown > b.words {
			b.keep = false
		}
	}
}

// keepHeadings keeps the headline, and each heading that leads straight into kept text.
func (s *survey) keepHeadings(story bool) {
	leads := false
	for i := len(s.blocks) - 1; i >= 0; i-- {
		b := s.blocks[i]
		switch {
		case b.text == "":
			continue
		case i == s.headline && !b.owner.in(inHidden|inNav|inFooter):
			b.keep, b.framing = true, story
		case b.kind == document.Heading && leads && !b.keep:
			b.keep = !s.isFurniture(b) && !b.owner.in(inHidden) && b.linkWords == 0 && i > s.headline
		}
		leads = b.keep
	}
}

// keepPictures keeps a described picture, with its caption, where it stands in kept text.
func (s *survey) keepPictures() {
	keptWords := make([]int32, len(s.blocks)+1)
	for i, b := range s.blocks {
		keptWords[i+1] = keptWords[i]
		if b.keep {
			keptWords[i+1] += b.words
		}
	}
	for _, b := range s.blocks {
		if b.keep || b.kind != document.Image && !isCaption(b) || b.owner.in(inHidden) || b.owner.hinted(hintAuthor|hintCard|hintCarousel) || s.isFurniture(b) {
			continue
		}
		group := s.groupOf(b)
		for up := 0; up < 2 && keptWords[group.end] == keptWords[group.first] && group.all.blocks <= 4; up++ {
			group = s.places[group.index].group
		}
		if (keptWords[group.end]-keptWords[group.first])*3 >= group.all.words*2 {
			b.keep, b.framing = true, true
		}
	}
}
