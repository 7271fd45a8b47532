package webpage

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/textutil"
)

// paging lists the buttons that may lead to more of the main content, which has been chosen by now.
func (p *Page) paging() document.Paging {
	const (
		maxLabel, maxButtons = 40, 12
		// A pager stands at the top and the bottom at most. A button that comes more often belongs to each record.
		maxCopies = 2
		// How many blocks before and after the end of the main content a button may stand.
		before, after = 3, 15
	)
	end := 0
	for i, b := range p.blocks {
		if b.keep && b.text != "" && !b.owner.in(inButton|inNav|inFooter|inAside) && !b.owner.hinted(hintPager) {
			end = i
		}
	}
	paging := document.Paging{Scripts: len(p.head.scripts) > 0}
	copies := map[string]int{}
	var buttons []*element
	block := 0 // an element without text has no blocks of its own, and stands where the one before it does
	near := map[*element]bool{}
	for _, e := range p.elements {
		if e.first < e.end {
			block = e.first
		}
		if p.isButton(e) && !e.in(inHidden|inDialog) {
			copies[labelOf(e.node)]++
			buttons = append(buttons, e)
			near[e] = block >= end-before && block <= end+after && !e.in(inFooter|inHeader|inAside)
		}
	}
	for _, e := range buttons {
		label := labelOf(e.node)
		switch {
		case label == "" || len([]rune(label)) > maxLabel || copies[label] > maxCopies || isDisabled(e) || inSlideshow(e):
		case leadsOn(e, label):
			paging.NextButton = label
		case near[e] && len(paging.Buttons) < maxButtons && !slices.Contains(paging.Buttons, label):
			paging.Buttons = append(paging.Buttons, label)
		}
	}
	return paging
}

func (p *Page) isButton(e *element) bool {
	switch n := e.node; n.DataAtom {
	case atom.Button:
		return true
	case atom.Input:
		return hasWord(attr(n, "type"), "button", "submit")
	case atom.A:
		href := strings.TrimSpace(attr(n, "href"))
		return href == "" || href == "#" || strings.HasPrefix(href, "javascript:") || href[0] == '#' && e.hinted(hintPager)
	default:
		return attr(n, "role") == "button"
	}
}

func labelOf(n *html.Node) string {
	const maxElements = 20 // a button holds an icon and a word or two
	var text strings.Builder
	count := 0
	for d := range n.Descendants() {
		count++
		if count > maxElements {
			return ""
		}
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	clean := func(label string) string { return document.Squeeze(document.Printable(label)) }
	return cmp.Or(clean(attr(n, "aria-label")), clean(text.String()), clean(attr(n, "value")), clean(attr(n, "title")))
}

func isDisabled(e *element) bool {
	return hasAttr(e.node, "disabled") || attr(e.node, "aria-disabled") == "true" ||
		strings.Contains(strings.Join(slices.DeleteFunc(strings.Fields(classesAround(e)), func(class string) bool { return strings.Contains(class, ":") }), " "), "disabled")
}

func classesAround(e *element) string {
	return strings.ToLower(attr(e.node, "class") + " " + attr(e.node, "id") + " " + attr(e.parent.node, "class"))
}

func inSlideshow(e *element) bool {
	for at, depth := e, 0; at != nil && depth < 4; at, depth = at.parent, depth+1 {
		names := strings.ToLower(attr(at.node, "class") + attr(at.node, "aria-roledescription"))
		if textutil.ContainsAny(names, "carousel", "slider", "swiper", "slick", "gallery", "slideshow", "lightbox", "datepicker") {
			return true
		}
	}
	return false
}

func leadsOn(e *element, label string) bool {
	names := strings.NewReplacer("-", "", "_", "").Replace(classesAround(e))
	return saysNext(strings.ToLower(label)) || hasWord(attr(e.node, "rel"), "next") || strings.Contains(names, "loadmore") ||
		e.hinted(hintPager) && (strings.Contains(names, "next") || hasWord(label, "›", ">", "→"))
}
