package webpage

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/textutil"
)

// completeRecords makes a list whole: a field that is kept in most of its records is kept in all,
// and a kept record keeps its name, its price and its author.
func (s *survey) completeRecords() {
	type field struct {
		list   *element
		family int
	}
	lean, kept := map[field]int{}, map[*element]bool{}
	for i, b := range s.blocks {
		if record := s.places[b.owner.index].record; record != nil && b.text != "" {
			lean[field{record.parent, s.texts[i].family}] += int(2*flag(b.keep)) - 1
			kept[record] = kept[record] || b.keep
		}
	}
	priced, named, signed := map[*element]bool{}, map[*element]bool{}, map[*element]bool{}
	for i, b := range s.blocks {
		record := s.places[b.owner.index].record
		if record == nil || b.text == "" || b.owner.in(inHidden|inNav|inDialog) {
			continue
		}
		b.keep = b.keep || lean[field{record.parent, s.texts[i].family}] > 0
		first := func(seen map[*element]bool, is bool) {
			if is && kept[record] && !seen[record] {
				seen[record], b.keep = true, true
			}
		}
		first(priced, isPrice(b))
		first(named, b.kind == document.Heading)
		first(signed, b.owner.hinted(hintAuthor) && b.words > 0 && b.words <= 3)
	}
}

// keepDatelines keeps the line under an entry's title that says when it was made, and by whom.
// In a short list there are too few of them for the forests, or for completeRecords, to see that they belong.
func (s *survey) keepDatelines() {
	const maxWords, maxEntryBlocks = 25, 6
	for _, b := range s.blocks {
		entry := s.places[b.owner.index].group
		if b.keep || b.words == 0 || b.words > maxWords || b.owner.all.blocks > 1 || b.owner.in(inHidden) || !holdsDate(b.owner.node) || s.isFurniture(b) {
			continue
		}
		if entry.first == b.index { // it is the first line of the entry's details
			entry = s.places[entry.index].group
		}
		b.keep = entry.end-entry.first <= maxEntryBlocks && slices.ContainsFunc(s.blocks[entry.first:b.index], func(title *block) bool { return title.keep })
	}
}

func holdsDate(n *html.Node) bool {
	for d := range n.Descendants() {
		if d.DataAtom == atom.Time || hasAttr(d, "datetime") {
			return true
		}
	}
	return false
}

func isPrice(b *block) bool {
	return b.digits > 0 && b.words <= 8 && (b.prices > 0 || b.owner.hinted(hintPrice))
}

// keepPrice keeps the price and the stock beside a product's name, which are short enough to be missed.
func (s *survey) keepPrice() {
	if s.headline < 0 {
		return
	}
	near := s.blocks[s.headline:min(len(s.blocks), s.headline+15)]
	for _, wanted := range []func(*block) bool{isPrice, saysStock} {
		if i := slices.IndexFunc(near, func(b *block) bool { return wanted(b) && !b.owner.in(inHidden|frameRegions) }); i >= 0 {
			near[i].keep = true
		}
	}
}

func saysStock(b *block) bool {
	return b.words <= 10 && textutil.ContainsAny(b.text, "n stock", "n Stock", "of stock", "of Stock")
}

// keepOpening keeps the summary, the byline and the date that stand between a story's headline and its text.
func (s *survey) keepOpening() {
	if s.headline < 0 {
		return
	}
	rest := s.blocks[s.headline+1 : min(len(s.blocks), s.headline+30)]
	for _, b := range rest[:max(0, slices.IndexFunc(rest, func(b *block) bool { return b.keep && b.proseWords > 0 }))] {
		t, e := &s.texts[b.index], b.owner
		credits := b.words <= 15 && b.words > 1 && (e.hinted(hintAuthor) || e.node.DataAtom == atom.Time || t.cues&cueDate != 0 && b.digits > 0)
		if !b.keep && t.earlier == 0 && !e.in(inHidden) && !s.isFurniture(b) && !isCaption(b) && (credits || b.proseWords > 0) {
			b.keep, b.framing = true, true
		}
	}
}
