package webpage

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/textutil"
)

// NeedsScripts reports whether the page is a shell whose content scripts have yet to bring.
func (p *Page) NeedsScripts() bool {
	if len(p.head.scripts) == 0 {
		return false
	}
	words, fallbackWords, waiting := p.tally()
	switch {
	case fallbackWords > 100: // the page brings its content for readers without scripts
		return false
	case words < 3, p.fillsPlaceholder(words < 60):
		return true
	case waiting:
		return words < 150
	}
	return words < 80 && p.hasEmptyMount() || words < 25 && slices.ContainsFunc(p.head.scripts, writesPage)
}

// AwaitsScripts reports whether the content that Document chose, however long, still has a placeholder in it.
func (p *Page) AwaitsScripts() bool {
	return len(p.head.scripts) > 0 && slices.ContainsFunc(p.blocks, func(b *block) bool {
		text := strings.ToLower(b.text)
		return b.keep && (b.kind == document.Paragraph || b.kind == document.ListItem) && isPlaceholder(b) &&
			(strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…")) && !strings.Contains(text, "comment") &&
			!b.owner.in(frameRegions|inHeader|inHidden|inButton) && !b.owner.hinted(frameHints|clutterHints|hintComment)
	})
}

// framesNote names the frames of a page that says little by itself, since its content is then likely to be in them.
func (p *Page) framesNote() []string {
	var addresses []string
	for _, source := range p.head.frames {
		if address := p.linkTarget(source); address != "" && !strings.HasPrefix(address, "about:") && len(addresses) < 5 {
			addresses = append(addresses, address)
		}
	}
	if words, _, _ := p.tally(); words >= 80 || len(addresses) == 0 {
		return nil
	}
	return []string{"it shows other pages in frames, which must be fetched by themselves: " + strings.Join(addresses, " ")}
}

// SaysSomething reports whether a shell is worth reading as it is, when its scripts cannot be run.
func (p *Page) SaysSomething() bool {
	words, _, waiting := p.tally()
	return words >= 3 && !waiting || words >= 40
}

// tally counts the words outside the page's frame and those for readers without scripts, and looks for a placeholder.
func (p *Page) tally() (words, fallbackWords int32, waiting bool) {
	for _, b := range p.blocks {
		switch e := b.owner; {
		case e.in(inNoscript):
			fallbackWords += b.words
		case e.in(inNav|inHeader|inFooter|inAside|inDialog|inHidden|inButton) || e.hinted(hintConsent|hintMenu|hintFooter|hintOffscreen):
		case isPlaceholder(b):
			waiting = true
		default:
			words += b.words
		}
	}
	return words, fallbackWords, waiting
}

// isPlaceholder knows the lines that stand in for content.
func isPlaceholder(b *block) bool {
	if b.words > 30 || b.codeWords > 0 {
		return false
	}
	text := strings.ToLower(b.text)
	if strings.Contains(text, "javascript") {
		return textutil.ContainsAny(text, "enable", "requires", "required", "turn on", "disabled", "aktivier", "activer")
	}
	if strings.Contains(text, "{{") && strings.Contains(text, "}}") && len(b.marks) == 0 && b.words < 6 {
		return true
	}
	trailsOff := strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…")
	return b.words <= 8 && (trailsOff || b.words == 1 || strings.Contains(text, "wait") || strings.HasPrefix(text, "loading")) && b.linkWords == 0 &&
		textutil.ContainsAny(text, "loading", "please wait", "fetching", "one moment", "redirecting", "laden", "lädt", "chargement", "cargando", "carregando", "загрузка", "加载", "読み込み")
}

// hasEmptyMount looks for the empty element that an application would be drawn in.
func (p *Page) hasEmptyMount() bool {
	for _, e := range p.elements {
		if e.all.words > 0 || e.in(inHidden) || e.node.DataAtom == atom.A || e.node.DataAtom == atom.Span {
			continue
		}
		n := e.node
		if n.DataAtom == atom.Main || n.Data == "app-root" || attr(n, "aria-busy") == "true" ||
			hasWord(attr(n, "id"), "root", "app", "__next", "__nuxt", "___gatsby", "main", "content", "application", "svelte", "results") ||
			hasWord(attr(n, "class"), "skeleton", "spinner") {
			return true
		}
	}
	return false
}

// fillsPlaceholder reports whether a script in the page names a placeholder in the content, and writes.
// On a short page, any element with next to no text could be one.
func (p *Page) fillsPlaceholder(short bool) bool {
	quoted := map[string]bool{}
	for _, script := range p.head.scripts {
		if len(script) < 20_000 && writesPage(script) { // a larger one is a library, which names everything
			for _, part := range strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune("'\"`#", r) }) {
				quoted[part] = true
			}
		}
	}
	return len(quoted) > 0 && slices.ContainsFunc(p.elements, func(e *element) bool {
		if !quoted[attr(e.node, "id")] || e.in(frameRegions|inHeader|inHidden|inButton|inForm) || e.hinted(frameHints|clutterHints|hintComment) {
			return false
		}
		if e.first == e.end {
			return short && breaksLine(e.node.DataAtom) || e.all.controls == 0 && e.in(inMain|inArticle) && p.elements[0].all.words < 300
		}
		return e.all.blocks == 1 && (isPlaceholder(p.blocks[e.first]) || short && e.all.words <= 8)
	})
}

// writesPage reports whether a script adds content or moves on to another page.
func writesPage(script string) bool {
	return textutil.ContainsAny(script, "innerHTML", "textContent", "innerText", "document.write", "insertAdjacentHTML", "replaceChildren",
		"appendChild", ".append(", "location.replace", "location.href", "location =")
}

// IsWall reports whether the page is a check for bots, and not what was asked for.
func (p *Page) IsWall() bool {
	if all := p.elements[0].all; all.words > 80 || all.blocks > 80 {
		return false
	}
	text := p.head.title
	for _, b := range p.blocks {
		text += "\n" + b.text
	}
	return textutil.ContainsAny(strings.ToLower(text), "verify you are human", "verify that you are human", "verifying you are human", "checking your browser",
		"are you a robot", "you're not a robot", "you are not a robot", "enable javascript and cookies to continue",
		"unusual traffic from your", "press & hold to confirm", "checking if the site connection is secure")
}
