// Package webpage reads HTML: it cuts a page into blocks, picks those that are its main content,
// and writes them as text and Markdown.
package webpage

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"github.com/errand/errand/internal/read/document"
)

// Page is a parsed page, cut into blocks.
type Page struct {
	address  *url.URL // nil when unknown
	base     *url.URL
	head     head
	elements []*element // in document order, so parents come before their children
	blocks   []*block
	anchors  []*anchor
}

// Parse reads a page in UTF-8. Its address may be empty.
func Parse(source, address string) (*Page, error) {
	root, err := parseTree(source)
	if err != nil {
		return nil, err
	}
	p := &Page{head: readHead(root)}
	if u, err := url.Parse(address); err == nil && u.IsAbs() {
		p.address, p.base = u, u
	}
	// A saved page still knows where it came from, which is where its links lead.
	if u, err := url.Parse(p.head.canonical()); err == nil && isWeb(u) && !isWeb(p.base) {
		p.base = u
	}
	if u, err := url.Parse(p.resolve(p.head.base)); err == nil && p.head.base != "" && u.IsAbs() {
		p.base = u
	}
	cut(p, root)
	p.measure()
	return p, nil
}

// Document gives the page's main content, or with whole set, all that it shows.
func (p *Page) Document(whole bool) *document.Document {
	if whole {
		for _, b := range p.blocks {
			b.keep = true
		}
		p.dropHidden()
	} else {
		p.selectMain()
	}
	doc := &document.Document{Kind: "html", Blocks: p.render(), Links: p.links(), Next: p.nextPage(), JSONLD: p.head.jsonLD}
	doc.Paging, doc.AsksForAccount = p.paging(), p.asksForAccount()
	p.describe(doc)
	doc.Notes = append(doc.Notes, p.framesNote()...)
	return doc
}

// resolve makes a reference absolute as a browser does. It is empty if the reference cannot be read.
func (p *Page) resolve(ref string) string {
	ref = strings.TrimFunc(ref, func(r rune) bool { return r <= ' ' })
	if strings.ContainsAny(ref, "\t\r\n\\%") {
		ref = repairReference(ref)
	}
	u, err := url.Parse(ref)
	if err != nil {
		u, err = url.Parse("./" + ref)
		if err != nil || strings.Contains(ref, "//") { // a colon in the first segment
			return ""
		}
	}
	if p.base != nil {
		if ref == "" || ref[0] == '#' {
			here := *p.base
			here.Fragment, here.RawFragment = u.Fragment, u.RawFragment
			return here.String()
		}
		u = p.base.ResolveReference(u)
	}
	return strings.ReplaceAll(document.Printable(u.String()), " ", "%20")
}

// repairReference forgives what browsers forgive: line breaks, backslashes and a lone percent sign.
func repairReference(ref string) string {
	const hex = "0123456789abcdefABCDEF"
	var out strings.Builder
	inPath := true
	for i := range len(ref) {
		switch c := ref[i]; {
		case c == '\t' || c == '\r' || c == '\n':
		case c == '\\' && inPath:
			out.WriteByte('/')
		case c == '%' && inPath && (i+2 >= len(ref) || strings.IndexByte(hex, ref[i+1]) < 0 || strings.IndexByte(hex, ref[i+2]) < 0):
			out.WriteString("%25")
		default:
			inPath = c == '#' || inPath && c != '?'
			out.WriteByte(c)
		}
	}
	return out.String()
}

// linkTarget is where a link leads, or empty if it runs a script or holds its data.
func (p *Page) linkTarget(href string) string {
	if strings.TrimSpace(href) == "#" {
		return ""
	}
	target := p.resolve(href)
	for _, scheme := range []string{"javascript:", "vbscript:", "data:", "blob:"} {
		if strings.HasPrefix(target, scheme) {
			return ""
		}
	}
	return target
}

func isWeb(u *url.URL) bool {
	return u != nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func attr(n *html.Node, name string) string {
	value, _ := lookupAttr(n, name)
	return value
}

func hasAttr(n *html.Node, name string) bool {
	_, ok := lookupAttr(n, name)
	return ok
}

func lookupAttr(n *html.Node, name string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// hasWord reports whether a list parted by spaces, such as a class or rel attribute, holds one of the words.
func hasWord(list string, words ...string) bool {
	for field := range strings.FieldsSeq(list) {
		for _, word := range words {
			if len(field) == len(word) && strings.EqualFold(field, word) {
				return true
			}
		}
	}
	return false
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}
