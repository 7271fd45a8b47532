package webpage

import (
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

// Any change to the features, the hints or the cues calls for a new fit: see fit_test.go.

const (
	frameRegions = inNav | inFooter | inAside | inDialog
	frameHints   = hintMenu | hintFooter | hintSidebar | hintBreadcrumb | hintConsent | hintPopup
	clutterHints = hintAdvert | hintPromo | hintSignup | hintShare | hintRelated | hintPager | hintFilter | hintSignature | hintContents
	contentHints = hintContent | hintArticle | hintBody | hintDescription | hintMessage | hintDocs
)

// features describes block i by its text, its markup, its place and its page.
func (s *survey) features(f []float32, i int) []float32 {
	f = s.textFeatures(f, i)
	f = s.markupFeatures(f, s.blocks[i])
	f = s.placeFeatures(f, i)
	densest := s.densest.all
	return append(f, flag(s.kind.article), flag(s.kind.product), flag(s.kind.listing), flag(s.kind.forum),
		coarse(ratio(densest.proseWords, s.total.proseWords)), coarse(ratio(s.total.proseWords, s.total.words)), flag(s.total.prices > 8))
}

// coarse keeps a measure of the whole page from identifying the page.
func coarse(share float32) float32 { return float32(int(share * 5)) }

func (s *survey) textFeatures(f []float32, i int) []float32 {
	b, t := s.blocks[i], &s.texts[i]
	last, _ := utf8.DecodeLastRuneInString(b.text)
	first, _ := utf8.DecodeRuneInString(b.text)
	var styled [2]int32
	for _, m := range b.marks {
		if m.style <= italic && m.closes {
			styled[m.style] += int32(m.at)
		} else if m.style <= italic {
			styled[m.style] -= int32(m.at)
		}
	}
	size := int32(len(b.text))
	f = append(f, float32(b.words), float32(b.level), flag(b.kind == document.Code), flag(b.kind == document.Table),
		ratio(b.linkWords, b.words), float32(b.words-b.linkWords), ratio(b.stops, b.words), ratio(b.commas, b.words), ratio(b.digits, size), float32(b.prices),
		flag(last == '.' || last == '。' || last == '”' || last == '"' || last == '!'), flag(last == '?'), flag(last == ':'),
		flag(last == '…' || size > 3 && b.text[size-3:size-1] == ".."), flag(first == '(' || first == '['), flag(first == '“' || first == '"'),
		ratio(styled[bold], size), ratio(styled[italic], size),
		t.capitals, t.inTitle, t.onTopic, t.inSummary, float32(t.copies), float32(t.earlier), flag(i == s.headline))
	for c := range cueCount {
		f = append(f, flag(t.cues>>c&1 != 0)/float32(b.words+1)+flag(t.opening>>c&1 != 0), flag(t.section>>c&1 != 0))
	}
	return f
}

func (s *survey) markupFeatures(f []float32, b *block) []float32 {
	e := b.owner
	at := &s.places[e.index]
	tag := at.box.node.DataAtom
	f = append(f, flag(tag == atom.P), flag(tag == atom.Li), flag(tag == atom.Div), flag(e != at.box), flag(hasAttr(at.box.node, "class")),
		flag(e.in(frameRegions)), flag(e.hinted(frameHints)), flag(e.hinted(clutterHints)), flag(e.in(frameRegions) || e.hinted(frameHints|clutterHints)))
	for r := range regionCount {
		f = append(f, flag(e.within>>r&1 != 0))
	}
	var frame, clutter, content float32
	for h, near := range at.nearest {
		frame = max(frame, near*flag(frameHints>>h&1 != 0))
		clutter = max(clutter, near*flag(clutterHints>>h&1 != 0))
		content = max(content, near*flag(contentHints>>h&1 != 0))
	}
	return append(append(f, at.nearest[:]...), frame, clutter, content, content-max(frame, clutter))
}

func (s *survey) placeFeatures(f []float32, i int) []float32 {
	b, t := s.blocks[i], &s.texts[i]
	at, before := &s.places[b.owner.index], s.before[i]
	f = append(f, ratio(before.words, s.total.words), ratio(before.proseWords, s.total.proseWords), float32(s.places[at.box.index].twins))

	headline := s.before[max(0, s.headline)]
	known := flag(s.headline >= 0)
	f = append(f, known*float32(i-s.headline), known*float32(before.proseWords-headline.proseWords), known*float32(before.headings-headline.headings),
		known*float32(before.linkWords-headline.linkWords), ratio(at.besides.all.words, s.total.words), ratio(at.besides.all.proseWords, s.total.proseWords))

	if article := at.article; article != nil {
		f = append(f, 2*flag(article.first <= s.headline && s.headline < article.end)-1, ratio(article.all.proseWords, s.total.proseWords))
	} else {
		f = append(f, 0, -1)
	}
	densest := s.densest
	f = append(f, flag(densest.first <= i && i < densest.end), float32(min(0, i-densest.first)+max(0, i+1-densest.end)), float32(b.owner.depth-densest.depth))

	group := s.groupOf(b)
	for range 4 {
		place := &s.places[group.index]
		f = append(s.appendCounts(f, group.all), place.density/(s.places[densest.index].density+1), float32(place.twins),
			ratio(int32(i-group.first), int32(group.end-group.first-1)), ratio(group.all.images, group.all.blocks), ratio(group.all.controls, group.all.blocks))
		group = place.group
	}
	f = append(s.appendCounts(f, s.families[t.family]), float32(s.families[t.family].blocks))

	if record := at.record; record != nil {
		place := &s.places[record.index]
		f = append(f, float32(place.twins), float32(place.rank), float32(record.all.words), ratio(record.parent.all.words, s.total.words), float32(record.all.prices))
	} else {
		f = append(f, 0, -1, 0, 0, 0)
	}
	for _, j := range [...]int{i - 2, i - 1, i + 1, i + 2} {
		if j < 0 || j >= len(s.blocks) {
			f = append(f, -1, -1, -1)
			continue
		}
		other := s.blocks[j]
		f = append(f, float32(other.words), ratio(other.linkWords, other.words), flag(s.texts[j].family == t.family)-flag(other.kind == document.Heading))
	}
	for _, window := range [...][2]int{{i - 8, i}, {i + 1, i + 9}, {i - 30, i + 30}} {
		from, to := s.before[max(0, window[0])], s.before[min(len(s.blocks), window[1])]
		f = append(f, float32(to.proseWords-from.proseWords), ratio(to.linkWords-from.linkWords, to.words-from.words))
	}
	if t.heading < 0 {
		return append(f, 0, -1, 0)
	}
	return append(f, float32(s.blocks[t.heading].level), float32(i-t.heading), s.texts[t.heading].inTitle)
}

func (s *survey) appendCounts(f []float32, c counts) []float32 {
	return append(f, ratio(c.words, s.total.words), ratio(c.proseWords, s.total.proseWords), ratio(c.linkWords, c.words),
		ratio(c.proseWords, c.words), ratio(c.words, c.blocks), ratio(c.prices, c.blocks), ratio(c.headings, c.blocks))
}

// opinion is the first pass's verdict on a page, summed so that the second pass can see each block's company.
type opinion struct {
	*survey
	odds     []float32
	mass     []float32 // the expected words of content before each block
	families []float32
	core     *element // the element that best encloses the content
	sections []int    // where the section of each block ends
}

func (s *survey) opinion(odds []float32) *opinion {
	o := &opinion{survey: s, odds: odds, mass: make([]float32, len(odds)+1), families: make([]float32, len(s.families)), sections: make([]int, len(odds))}
	for i, b := range s.blocks {
		expected := odds[i] * float32(b.words)
		o.mass[i+1] = o.mass[i] + expected
		o.families[s.texts[i].family] += expected
	}
	for i, end := len(odds)-1, len(odds); i >= 0; i-- {
		o.sections[i] = end
		if s.blocks[i].kind == document.Heading {
			end = i
		}
	}
	best := float32(-1e9)
	for _, e := range s.elements {
		gain := o.mass[e.end] - o.mass[e.first] - 0.3*float32(e.all.words)
		if gain >= best && (e.first < e.end || e.parent == nil) {
			o.core, best = e, gain
		}
	}
	return o
}

// around is the mean odds of the words in a range of blocks, leaving out block i.
func (o *opinion) around(i, first, end int) float32 {
	first, end = max(0, first), min(len(o.odds), end)
	mass, words := o.mass[end]-o.mass[first], o.before[end].words-o.before[first].words
	if first <= i && i < end {
		mass, words = mass-(o.mass[i+1]-o.mass[i]), words-o.blocks[i].words
	}
	if words <= 0 {
		return -1
	}
	return mass / float32(words)
}

// features adds the first pass's verdicts on a block and those around it.
func (o *opinion) features(f []float32, i int) []float32 {
	b, t := o.blocks[i], &o.texts[i]
	all := o.mass[len(o.odds)] + 1
	f = append(o.survey.features(f, i), o.odds[i], o.mass[i]/all, (all-o.mass[i+1])/all,
		o.around(i, i-1, i), o.around(i, i+1, i+2), o.around(i, i-4, i), o.around(i, i+1, i+5), o.around(i, i-12, i+13),
		o.around(i, t.heading, o.sections[i]), o.families[t.family]/float32(o.survey.families[t.family].words+1), o.families[t.family]/all,
		flag(o.core.first <= i && i < o.core.end), coarse(o.around(-1, o.core.first, o.core.end)),
		coarse((o.mass[o.densest.end]-o.mass[o.densest.first])/all), o.odds[i]/max(0.1, o.around(-1, o.core.first, o.core.end)))
	group := o.groupOf(b)
	for range 4 {
		f = append(f, o.around(i, group.first, group.end), (o.mass[group.end]-o.mass[group.first])/all)
		group = o.places[group.index].group
	}
	return f
}
