package webpage

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// nextPage finds the link to the next page of a list or of an article in parts.
func (p *Page) nextPage() string {
	if target := p.linkTarget(p.head.next); p.head.next != "" && !p.isHere(target) {
		return target
	}
	best, bestScore := "", 0
	following := strconv.Itoa(p.pageNumber() + 1)
	for _, a := range p.anchors {
		if score := nextScore(a, following); score > bestScore && !strings.HasPrefix(a.href, "#") {
			if target := p.target(a); target != "" && p.onSite(target) && !p.isHere(target) {
				best, bestScore = target, score
			}
		}
	}
	return best
}

func nextScore(a *anchor, following string) int {
	n := a.element.node
	if n.DataAtom != atom.A || a.end-a.start > 40 && !hasAttr(n, "rel") {
		return 0
	}
	classes := strings.ToLower(attr(n, "class") + " " + attr(a.element.parent.node, "class"))
	if hasWord(classes, "disabled", "is-disabled") || attr(n, "aria-disabled") == "true" || a.element.in(inHidden) {
		return 0
	}
	text := strings.ToLower(a.text())
	inPager := a.element.hinted(hintPager)
	switch {
	case saysNext(text) || saysNext(strings.ToLower(attr(n, "aria-label"))) || saysNext(strings.ToLower(attr(n, "title"))):
		if inPager || hasWord(attr(n, "rel"), "next") {
			return 5
		}
		return 3
	case hasWord(attr(n, "rel"), "next"):
		return 4
	case inPager && (strings.Contains(classes, "next") || hasWord(text, "›", ">", "→") && utf8.RuneCountInString(text) == 1):
		return 3
	case text == following && (inPager || strings.Contains(strings.ToLower(a.href), "page")):
		return 2
	case inPager && text == "»": // which can also mean the last page
		return 1
	}
	return 0
}

func saysNext(text string) bool {
	switch strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
	case "next", "next page", "go to next page", "next results", "older", "older posts", "older entries", "more results", "load more",
		"weiter", "nächste", "nächste seite", "suivant", "suivante", "page suivante", "siguiente", "página siguiente", "próxima", "próximo",
		"próxima página", "seguinte", "successiva", "successivo", "avanti", "volgende", "nästa", "neste", "næste", "następna", "další", "sonraki", //nolint:misspell // Italian
		"далее", "следующая", "следующая страница", "вперёд", "下一页", "下一頁", "下页", "次へ", "次のページ", "다음", "التالي", "ถัดไป":
		return true
	}
	return false
}

// pageNumber is the number that the pager or the address gives this page, or else 1.
func (p *Page) pageNumber() int {
	for _, e := range p.elements {
		if e.hinted(hintPager) && e.all.words < 4 &&
			(attr(e.node, "aria-current") == "page" || hasWord(attr(e.node, "class"), "current", "active", "selected")) {
			if n, err := strconv.Atoi(strings.TrimSpace(textOf(e.node))); err == nil {
				return n
			}
		}
	}
	if p.address != nil {
		rest := strings.ToLower(p.address.RequestURI())
		if i := strings.LastIndex(rest, "page"); i >= 0 {
			rest = strings.TrimLeft(rest[i+len("page"):], "=/-_")
			if n, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]); err == nil {
				return n
			}
		}
	}
	return 1
}

func (p *Page) isHere(target string) bool {
	if p.address == nil {
		return false
	}
	target, _, _ = strings.Cut(target, "#")
	here, _, _ := strings.Cut(p.address.String(), "#")
	return target == here
}

func (p *Page) onSite(target string) bool {
	u, err := url.Parse(target)
	return err == nil && (!isWeb(p.base) || strings.TrimPrefix(u.Host, "www.") == strings.TrimPrefix(p.base.Host, "www."))
}
