package webpage

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// hint is what the words in an element's class, id or label suggest that it is.
type hint uint64

const (
	hintContent hint = 1 << iota
	hintArticle
	hintBody
	hintMenu
	hintHeader
	hintFooter
	hintSidebar
	hintBreadcrumb
	hintPager
	hintAdvert
	hintPromo
	hintConsent
	hintPopup
	hintSignup
	hintShare
	hintRelated
	hintComment
	hintMessage
	hintAuthor
	hintMeta
	hintTags
	hintCaption
	hintMedia
	hintTitle
	hintDescription
	hintProduct
	hintPrice
	hintCart
	hintReview
	hintFilter
	hintCard
	hintList
	hintCarousel
	hintFold
	hintHero
	hintAction
	hintForm
	hintOffscreen
	hintHidden
	hintContents
	hintLegal
	hintSignature
	hintQuote
	hintDocs
	hintWidget
	hintCount = iota
)

var hintWords = sync.OnceValue(func() map[string]hint {
	words := map[string]hint{}
	for h, list := range map[hint]string{
		hintContent:     "content main maincontent primary",
		hintArticle:     "article entry story post blog hentry news",
		hintBody:        "body text prose rte richtext rich wysiwyg markdown paragraph copy articlebody cooked bbwrapper usertext",
		hintMenu:        "nav navbar navigation menu submenu megamenu mega dropdown subnav topnav navbox sitemap",
		hintHeader:      "header masthead topbar announcement",
		hintFooter:      "footer foot colophon bottom",
		hintSidebar:     "sidebar aside rail side secondary sidenav",
		hintBreadcrumb:  "breadcrumb crumb",
		hintPager:       "pagination pager paging paginate paginator pagenav pagenavi",
		hintAdvert:      "ad advert advertisement advertising adsbygoogle sponsor sponsored dfp taboola outbrain adslot",
		hintPromo:       "promo promotion banner cta upsell donate paywall",
		hintConsent:     "cookie consent gdpr onetrust cookiebot cky cmplz privacy",
		hintPopup:       "modal popup overlay dialog drawer tooltip popover lightbox flyout offcanvas toast",
		hintSignup:      "newsletter subscribe subscription signup login signin register optin account",
		hintShare:       "share sharing social follow sharedaddy addthis facebook print",
		hintRelated:     "related recommended recommendation popular trending similar more recent latest suggested recirc relatedposts also next prev previous crosssell",
		hintComment:     "comment disqus respond commentlist",
		hintMessage:     "message reply replies answer question thread topic forum discussion postbody",
		hintAuthor:      "author byline bio avatar profile user username member contributor",
		hintMeta:        "meta date time timestamp published updated dateline stat count info metadata",
		hintTags:        "tag category categories label badge chip pill keyword",
		hintCaption:     "caption credit figcaption",
		hintMedia:       "image img photo gallery video player media figure thumbnail thumb",
		hintTitle:       "title headline heading name",
		hintDescription: "description desc summary excerpt intro overview detail spec specification feature lead subtitle abstract standfirst dek",
		hintProduct:     "product pdp sku collection catalog",
		hintPrice:       "price pricing money",
		hintCart:        "cart basket checkout wishlist shipping delivery quantity variant swatch swatches minicart payment",
		hintReview:      "review rating testimonial star",
		hintFilter:      "filter facet sort refinement refine toolbar search",
		hintCard:        "card tile teaser item",
		hintList:        "list grid result listing feed archive loop",
		hintCarousel:    "carousel slider slide swiper slick owl splide",
		hintFold:        "accordion faq collapse collapsible tab tabpanel toggle expand spoiler",
		hintHero:        "hero jumbotron",
		hintAction:      "btn button action control vote reaction like feedback helpful edit",
		hintForm:        "form field input contact",
		hintOffscreen:   "sr visually visuallyhidden screenreader skip offscreen assistive reader",
		hintHidden:      "hidden hide invisible mobile",
		hintContents:    "toc tableofcontents outline",
		hintLegal:       "copyright legal disclaimer disclosure terms footnote",
		hintSignature:   "signature sig",
		hintQuote:       "quote blockquote pullquote tweet twitter embed instagram",
		hintDocs:        "doc documentation document admonition callout note highlight code api",
		hintWidget:      "widget module",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] |= h
		}
	}
	return words
})

func hintsOf(n *html.Node) hint {
	var h hint
	for _, a := range n.Attr {
		switch a.Key {
		case "class", "id", "itemprop", "data-testid", "data-component", "data-section-type", "slot":
			h |= hintsIn(a.Val)
		case "aria-label":
			h |= hintsIn(a.Val) & (hintPager | hintBreadcrumb | hintAdvert | hintConsent | hintShare)
		}
	}
	if n.DataAtom == 0 && n.Type == html.ElementNode {
		h |= hintsIn(n.Data)
	}
	return h
}

// hintsIn looks up the words of names such as "site-footer", "post_body" or "shareButtons".
func hintsIn(names string) hint {
	words := hintWords()
	var h hint
	var buffer [24]byte
	for name := range strings.FieldsSeq(names) {
		if describesNothing(name) {
			continue
		}
		word := buffer[:0]
		for i := 0; i <= len(name); i++ {
			var c byte
			if i < len(name) {
				c = name[i]
			}
			upper, lower := c >= 'A' && c <= 'Z', c >= 'a' && c <= 'z'
			if len(word) > 0 && !lower && (!upper || name[i-1] >= 'a') {
				found, ok := words[string(word)]
				if !ok && word[len(word)-1] == 's' {
					found = words[string(word[:len(word)-1])]
				}
				h, word = h|found, word[:0]
			}
			if (upper || lower) && len(word) < len(buffer) {
				word = append(word, c|0x20)
			}
		}
	}
	return h
}

// describesNothing is true of utility classes, and of those that give a post's topics or a state.
func describesNothing(name string) bool {
	prefix, _, found := strings.Cut(name, "-")
	if !found {
		return false
	}
	switch prefix {
	case "tag", "category", "has", "no", "with", "is", "text", "bg", "overflow", "justify", "items", "border", "font",
		"margin", "padding", "align", "bottom", "grid", "list", "format", "status":
		return !strings.HasSuffix(name, "-item")
	}
	return strings.ContainsAny(name, ":[")
}
