package webpage

import (
	"math/bits"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/textutil"
)

// survey is what is worked out once for a page, so that each block's features cost a fixed amount.
type survey struct {
	*Page
	total    counts
	kind     pageKind
	headline int // the block that best matches the title, or -1
	texts    []textFacts
	places   []place  // by element
	before   []counts // sums over the blocks before each, and one past the last
	families []counts
	densest  *element // the element with most prose close under it
}

// pageKind is what a page declares itself to be.
type pageKind struct{ article, product, listing, forum bool }

type textFacts struct {
	cues, opening, section cue // anywhere; in the first words; in the heading that it stands under
	capitals               float32
	inTitle                float32 // shares of its words or word pairs found there
	inSummary              float32
	onTopic                float32
	copies, earlier        int32 // blocks with the same text; those of them before it
	heading                int   // the one that it stands under, or -1
	family                 int   // blocks reached by the same tags and classes
}

// place is where an element stands among others.
type place struct {
	group     *element // the nearest ancestor that holds more blocks
	box       *element // itself, or the nearest ancestor that breaks lines
	record    *element // the nearest element, itself included, that is one of several alike
	besides   *element // the nearest ancestor that also holds the headline
	article   *element // the nearest
	furniture bool     // its name or an ancestor's says that it is not content
	shape     uint64
	twins     int32 // siblings of the same shape, itself included
	rank      int32 // among them
	density   float32
	nearest   *[hintCount]float32 // for each hint, the page's share of words in the nearest element that has it
}

func (p *Page) survey() *survey {
	s := &survey{Page: p, total: p.elements[0].all, kind: p.head.kind(), before: make([]counts, len(p.blocks)+1)}
	for i, b := range p.blocks {
		s.before[i+1] = s.before[i]
		s.before[i+1].add(b.counts)
	}
	s.readTexts()
	s.placeElements()
	s.findFamilies()
	return s
}

func (h *head) kind() pageKind {
	types := strings.ToLower(h.meta["og:type"])
	for _, thing := range h.things {
		types += " " + strings.ToLower(nameOf(thing["@type"]))
	}
	types += strings.ToLower(h.itemTypes)
	return pageKind{
		article: textutil.ContainsAny(types, "article", "blogposting"),
		product: strings.Contains(types, "product"),
		listing: textutil.ContainsAny(types, "itemlist", "collection", "product.group"),
		forum:   textutil.ContainsAny(types, "discussion", "qapage") || textutil.ContainsAny(strings.ToLower(h.meta["generator"]), "discourse", "bulletin", "bb"),
	}
}

// summaryPairs are the pairs of words in what the page says of itself, in its description and its JSON-LD.
func (h *head) summaryPairs() map[uint64]bool {
	pairs := map[uint64]bool{}
	var add func(value any)
	add = func(value any) {
		switch value := value.(type) {
		case string:
			var last uint64
			eachWord(html.UnescapeString(value), func(word uint64, _ bool) { pairs[chain(last, word)], last = true, word })
		case []any:
			for _, item := range value {
				add(item)
			}
		case map[string]any:
			for _, key := range []string{"description", "articleBody", "text", "name", "mainEntity", "acceptedAnswer", "itemListElement", "item"} {
				if value["@type"] != "BreadcrumbList" && value["@type"] != "Organization" {
					add(value[key])
				}
			}
		}
	}
	add(h.meta["description"])
	add(h.meta["og:description"])
	for _, thing := range h.things {
		add(thing)
	}
	return pairs
}

func (s *survey) readTexts() {
	title := map[uint64]bool{}
	eachWord(s.head.title+" "+s.head.meta["og:title"], func(word uint64, _ bool) { title[word] = true })
	summary, phrases := s.head.summaryPairs(), cuePhrases()
	s.texts, s.headline = make([]textFacts, len(s.blocks)), -1
	copies := make(map[string]int32, len(s.blocks))
	heading, best := -1, float32(0)
	for i, b := range s.blocks {
		t := &s.texts[i]
		var last uint64
		var n float32
		eachWord(b.text[:min(len(b.text), 2000)], func(word uint64, capital bool) {
			t.cues |= phrases[chain(0, word)] | phrases[chain(chain(0, last), word)]
			n++
			if n <= 2 {
				t.opening = t.cues
			}
			t.capitals += flag(capital)
			t.inTitle += flag(title[word])
			t.inSummary += flag(summary[chain(last, word)])
			last = word
		})
		if strings.Contains(b.text, "©") {
			t.cues |= cueLegal
		}
		t.onTopic = t.inTitle / float32(len(title)+1)
		t.capitals, t.inTitle, t.inSummary = t.capitals/max(n, 1), t.inTitle/max(n, 1), t.inSummary/max(n-1, 1)
		t.earlier = copies[b.text]
		copies[b.text]++
		if b.kind == document.Heading {
			heading = i
			score := t.inTitle*min(1, 2*t.onTopic) + 0.7*flag(b.level == 1) + 0.1*flag(b.owner.in(inMain|inArticle)) - 0.4*flag(b.owner.in(inNav|inHidden|inFooter|inAside))
			if score > max(best, 0.6) {
				s.headline, best = i, score
			}
		}
		t.heading = heading
		if heading >= 0 && s.blocks[heading].words <= 8 {
			t.section = s.texts[heading].cues
		}
	}
	for i, b := range s.blocks {
		s.texts[i].copies = copies[b.text]
	}
}

func (s *survey) placeElements() {
	s.places = make([]place, len(s.elements))
	root := s.elements[0]
	s.places[0] = place{group: root, box: root, besides: root, nearest: new([hintCount]float32)}
	twins := make(map[uint64]int32, len(s.blocks))
	for _, e := range s.elements[1:] {
		if e.first < e.end {
			at := &s.places[e.index]
			firstClass, _, _ := strings.Cut(strings.TrimSpace(attr(e.node, "class")), " ")
			at.shape = chainText(chain(0, uint64(e.node.DataAtom)), firstClass)
			key := chain(at.shape, uint64(e.parent.index))
			at.rank = twins[key]
			twins[key]++
		}
	}
	for _, e := range s.elements[1:] {
		if e.first == e.end {
			continue
		}
		at, up := &s.places[e.index], &s.places[e.parent.index]
		at.twins = twins[chain(at.shape, uint64(e.parent.index))]
		at.group, at.box, at.record, at.besides, at.nearest = up.group, up.box, up.record, up.besides, up.nearest
		if e.parent.end-e.parent.first > e.end-e.first {
			at.group = e.parent
		}
		if breaksLine(e.node.DataAtom) {
			at.box = e
		}
		at.article = up.article
		if e.node.DataAtom == atom.Article {
			at.article = e
		}
		at.furniture = up.furniture || s.isNamedFurniture(e)
		if at.twins >= 3 && e.end-e.first >= 2 {
			at.record = e
		}
		if e.first <= s.headline && s.headline < e.end {
			at.besides = e
		}
		if e.hints != 0 && e.node.DataAtom != atom.Body && e.node.DataAtom != atom.Html {
			at.nearest = new(*up.nearest)
			for rest := uint64(e.hints); rest != 0; rest &= rest - 1 {
				at.nearest[bits.TrailingZeros64(rest)] = 1 - ratio(e.all.words, s.total.words+1)
			}
		}
	}
	s.findDensest()
}

// findDensest credits each block's prose to the three groups above it, less at each step.
func (s *survey) findDensest() {
	s.densest = s.elements[0]
	for _, b := range s.blocks {
		if b.owner.in(inHidden|inFooter|inNav|inDialog) || b.owner.hinted(hintConsent) {
			continue
		}
		credit := float32(b.proseWords+b.codeWords/2) * (1 - 0.7*flag(b.owner.hinted(hintComment)))
		e := s.groupOf(b)
		for range 3 {
			s.places[e.index].density += credit
			if s.places[e.index].density > s.places[s.densest.index].density {
				s.densest = e
			}
			if e.parent == nil {
				break
			}
			e, credit = s.places[e.index].group, credit/2
		}
	}
}

// groupOf is the innermost element that holds a block and others.
func (s *survey) groupOf(b *block) *element {
	if b.owner.end-b.owner.first > 1 {
		return b.owner
	}
	return s.places[b.owner.index].group
}

func (s *survey) findFamilies() {
	known := map[uint64]int{}
	for i, b := range s.blocks {
		e := s.places[b.owner.index].box
		key := uint64(e.depth)
		for up := 0; e != nil && up < 4; e, up = e.parent, up+1 {
			key = chain(key, s.places[e.index].shape)
		}
		family, ok := known[key]
		if !ok {
			family, known[key] = len(s.families), len(s.families)
			s.families = append(s.families, counts{})
		}
		s.texts[i].family = family
		s.families[family].add(b.counts)
	}
}

func flag(set bool) float32 {
	if set {
		return 1
	}
	return 0
}

func ratio(part, whole int32) float32 { return float32(part) / float32(max(whole, 1)) }
