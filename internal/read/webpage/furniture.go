package webpage

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

// plainClasses is the most kinds of class on a plain page. A site's template has hundreds.
const plainClasses = 24

// isPlain is true of pages with little styling. They are unlike those that the forests were fitted on,
// and their markup can be taken at its word.
func (s *survey) isPlain() bool {
	classes := map[uint64]bool{}
	for _, e := range s.elements {
		classes[chainText(0, attr(e.node, "class"))] = true
		if len(classes) > plainClasses {
			return false
		}
	}
	return true
}

// isFurniture reports whether a block's markup says that it is not content.
func (s *survey) isFurniture(b *block) bool {
	e, isLinks := b.owner, b.linkWords*2 > b.words
	switch {
	case e.in(inNav | inDialog), e.in(inButton) && b.kind != document.Heading && b.words < 5:
		return true
	case e.in(inAside) && (!e.in(inArticle) || isLinks), e.in(inFooter) && !e.in(inArticle|inQuote|inTable|inSection):
		return true
	case e.in(inHeader) && !e.in(inArticle|inMain|inSection) && b.index != s.headline:
		opensPage := s.places[e.index].besides.in(inHeader) && b.index > s.headline
		return isLinks || !opensPage && b.proseWords == 0
	}
	return s.places[e.index].furniture
}

// isNamedFurniture judges an element by its name. A restaurant's "menu" and a bank's "account" are content,
// so most names count only on a box of links.
func (s *survey) isNamedFurniture(e *element) bool {
	const suspect = frameHints | clutterHints&^(hintFilter|hintContents)
	if e.hints&e.inherited&suspect == 0 || e.first <= s.headline && s.headline < e.end {
		return false
	}
	if e.all.linkWords*2 > e.all.words && e.all.prices == 0 && (e.all.words*2 < s.total.words || e.hints&frameHints != 0) {
		return true
	}
	names := attr(e.node, "class")
	// An id such as "cookies" on a section of the text is made from its heading.
	if isSection := s.blocks[e.first].kind == document.Heading && (e.in(inMain|inArticle) || e.node.DataAtom == atom.Section || e.all.blocks == 1); !isSection {
		names += " " + attr(e.node, "id")
	}
	return slices.ContainsFunc(nameWords(names), func(word string) bool {
		switch word {
		case "ad", "ads", "advert", "adverts", "advertisement", "adsbygoogle", "sponsor", "sponsored", "promo", "consent", "gdpr", "popup", "modal",
			"newsletter", "subscribe", "breadcrumb", "breadcrumbs", "pagination", "pager", "related", "signature":
			return true
		case "nav", "navbar", "navigation", "footer", "sidebar":
			return !e.in(inMain|inArticle) && !e.parent.hinted(hintCard)
		case "share", "sharing", "social":
			return e.all.digits == 0 && e.all.proseWords == 0
		case "cookie", "cookies", "banner":
			return slices.ContainsFunc(s.texts[e.first:e.end], func(t textFacts) bool { return t.cues&(cueConsent|cueSignup|cueAdvert) != 0 })
		}
		return false
	})
}

func nameWords(names string) []string {
	var spaced strings.Builder
	for name := range strings.FieldsSeq(names) {
		if describesNothing(name) {
			continue
		}
		for i, r := range name {
			if i == 0 || unicode.IsUpper(r) && name[i-1] >= 'a' {
				spaced.WriteByte(' ')
			}
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// keepAllButFurniture leaves to the forests only what stands outside the marked content, and links that no markup explains.
func (s *survey) keepAllButFurniture() {
	var marked, prose, kept int32
	for _, b := range s.blocks {
		if b.owner.in(inMain | inArticle) {
			marked += b.words
		}
		if !s.isFurniture(b) {
			prose += b.proseWords
		}
	}
	for i, b := range s.blocks {
		switch group := s.groupOf(b).all; {
		case b.text == "" || s.isFurniture(b):
			b.keep = false
		case b.owner.in(inMain|inArticle) || b.kind != document.Paragraph:
			b.keep = true
		case b.linkWords*2 > b.words:
			isIndex := prose < 2*proseWords
			standsInText := group.linkWords*2 < group.words && i > s.headline && b.owner.all.links < 3
			b.keep = b.keep || marked == 0 && (isIndex || standsInText)
		case s.texts[i].cues&cueLegal != 0 && b.words <= 20 && i >= len(s.blocks)-2 && i > 2:
			b.keep = false
		default:
			b.keep = b.keep || marked*2 < s.total.words || b.words >= proseWords
		}
		if b.keep {
			kept += b.words
		}
	}
	for _, b := range s.blocks {
		b.keep = b.keep || kept == 0
	}
}
