package webpage

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

func (c *cutter) preformatted(n *html.Node) {
	var text strings.Builder
	c.writeCode(&text, n)
	source := strings.TrimRight(strings.TrimLeft(document.Printable(text.String()), "\n"), " \t\n")
	switch {
	case source == "":
	case c.inCell || c.inHeading:
		c.writeStyled(source, code)
	default:
		fenced := document.NewCode(codeLanguage(n), source)
		c.add(&block{kind: document.Code, text: source, markdown: fenced.Markdown, owner: c.at})
	}
}

func (c *cutter) writeCode(out *strings.Builder, n *html.Node) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type == html.TextNode:
			out.WriteString(strings.ReplaceAll(child.Data, "\u00a0", " "))
		case child.Type != html.ElementNode || showsNoText(child) || isOrnament(child) || isHidden(child) ||
			child.DataAtom == atom.Button || hasWord(attr(child, "class"), "ln", "line-number"):
		case child.DataAtom == atom.Br:
			out.WriteByte('\n')
		default:
			if href, ok := lookupAttr(child, "href"); ok && child.DataAtom == atom.A { // as in a server's index of files
				c.page.anchors = append(c.page.anchors, &anchor{element: c.at, href: href, label: textOf(child)})
			}
			c.writeCode(out, child)
			// Highlighters often give each line an element of its own, with no newline between them.
			next := child.NextSibling
			isLine := child.DataAtom == atom.Div || child.DataAtom == atom.Tr || child.DataAtom == atom.Li || child.DataAtom == atom.P ||
				hasWord(attr(child, "class"), "line", "code-line")
			if isLine && next != nil && next.Type == html.ElementNode && next.DataAtom != atom.Br &&
				(child.FirstChild == nil || !strings.HasSuffix(out.String(), "\n")) {
				out.WriteByte('\n')
			}
		}
	}
}

// codeLanguage looks where highlighters name it: on the code element, the pre, or a wrapper.
func codeLanguage(pre *html.Node) string {
	var places []*html.Node
	for child := range pre.ChildNodes() {
		if child.DataAtom == atom.Code {
			places = append(places, child)
			break
		}
	}
	for n, up := pre, 0; n != nil && n.DataAtom != atom.Body && up < 3; n, up = n.Parent, up+1 {
		places = append(places, n)
	}
	for _, n := range places {
		names := []string{attr(n, "data-language"), attr(n, "data-lang")}
		for class := range strings.FieldsSeq(strings.ReplaceAll(attr(n, "class"), "brush: ", "lang-")) {
			for _, prefix := range []string{"language-", "lang-", "highlight-source-", "highlight-"} {
				if name, ok := strings.CutPrefix(class, prefix); ok {
					names = append(names, strings.TrimSuffix(name, ";"))
					break
				}
			}
		}
		for _, name := range names {
			name = strings.ToLower(name)
			if name != "" && name != "default" && name != "none" && !strings.ContainsFunc(name, notInLanguageName) {
				return name
			}
		}
	}
	return ""
}

func notInLanguageName(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789+#-_.", r)
}
