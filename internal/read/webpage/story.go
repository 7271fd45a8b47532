package webpage

import (
	"math"
	"strings"

	"github.com/errand/errand/internal/read/document"
)

const storyFeatureCount = 22

// storyFeatures describe the page by the content that the first pass found. They tell a story
// (one running text, such as news or a blog post) from a shop, a forum, a listing or a manual.
func (o *opinion) storyFeatures() []float32 {
	var all, prose, links, headings, code, prices, records, messages, products, cards, docs, items, quoted float32
	var topFamily float32
	for _, mass := range o.families {
		topFamily = max(topFamily, mass)
	}
	for i, b := range o.blocks {
		odds, e := o.odds[i], b.owner
		mass := odds * float32(b.words)
		all += mass
		prose += mass * flag(b.proseWords >= 20)
		links += odds * float32(b.linkWords)
		headings += odds * float32(b.headings)
		code += odds * float32(b.codeWords)
		prices += odds * flag(b.prices > 0 && b.words < 8)
		records += mass * flag(o.places[e.index].record != nil)
		messages += mass * flag(e.hinted(hintMessage|hintComment))
		products += mass * flag(e.hinted(hintProduct))
		cards += mass * flag(e.hinted(hintCard|hintFold|hintCarousel))
		docs += mass * flag(e.hinted(hintDocs))
		items += mass * flag(e.hinted(hintArticle) || e.in(inArticle|inArticleBody))
		quoted += mass * flag(strings.ContainsAny(b.text, "“\"«„"))
	}
	all++
	h := &o.head
	dated := h.meta["article:published_time"] != "" || h.fact("datePublished") != "" || h.meta["datepublished"] != ""
	return []float32{
		1, flag(o.kind.article), flag(o.kind.product), flag(o.kind.listing), flag(o.kind.forum), flag(dated),
		flag(h.meta["author"] != "" || h.meta["article:author"] != "" || h.fact("author") != ""),
		prose / all, links / all, min(1, 25*headings/all), min(1, 10*code/all), min(1, 50*prices/all), records / all, messages / all,
		products / all, cards / all, docs / all, items / all, quoted / all, topFamily / all,
		(o.mass[o.densest.end] - o.mass[o.densest.first]) / all, float32(math.Log(float64(all))) / 8,
	}
}

// trimStory drops what stands in or near a story without being part of it.
func (o *opinion) trimStory(odds []float32) {
	body := o.storyBody(odds)
	pointer := false
	for i, b := range o.blocks {
		e, t := b.owner, &o.texts[i]
		isLink := b.words > 0 && b.linkWords*10 >= b.words*9
		announces := t.opening&(cueElsewhere|cueAdvert) != 0 && b.words <= 5
		switch {
		case b.kind == document.Code || b.kind == document.Table || b.text == "":
		case e.in(inQuote) && !e.in(inAside) && i > 0 && o.blocks[i-1].keep && o.blocks[i-1].owner.in(inQuote):
			b.keep = true // who is quoted
		case isCaption(b) && !body.hinted(hintCaption):
			b.keep = false // until its picture is kept
		case e.hinted(hintComment) && !body.hinted(hintComment) && (i < body.first || i >= body.end),
			pointer && b.linkWords*2 > b.words,
			t.opening&(cueElsewhere|cueSignup|cueShare) != 0 && b.linkWords*2 > b.words,
			t.opening&cueAdvert != 0 && b.words <= 4,
			announces && i+1 < len(o.blocks) && o.blocks[i+1].linkWords*2 > o.blocks[i+1].words,
			isLink && b.kind != document.Heading && !e.in(inList) && b.words >= 6 && odds[i] < 0.9:
			b.keep = false
		case i < body.first || i >= body.end:
			b.keep = b.keep && odds[i] > 0.6
		}
		pointer = announces || pointer && b.linkWords*2 > b.words
	}
}

// storyBody is the innermost element that holds most of the likely text.
func (o *opinion) storyBody(odds []float32) *element {
	mass := make([]float32, len(odds)+1)
	for i, b := range o.blocks {
		mass[i+1] = mass[i] + odds[i]*float32(b.words)*flag(b.keep)*(1-0.95*flag(b.owner.hinted(hintComment)))
	}
	body := o.elements[0]
	for _, e := range o.elements {
		if e.end-e.first > 1 && mass[e.end]-mass[e.first] > 0.8*mass[len(odds)] {
			body = e
		}
	}
	return body
}
