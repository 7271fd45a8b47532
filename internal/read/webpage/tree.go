package webpage

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// flatDepth is the nesting kept of a page that is too deep for the parser, whose own limit is 512.
	flatDepth = 120
	// maxTags bounds memory, of which a tag takes up to 700 bytes.
	maxTags = 2_000_000
)

func parseTree(source string) (*html.Node, error) {
	if tags := strings.Count(source, "<") - strings.Count(source, "</"); tags > maxTags {
		return nil, fmt.Errorf("the page has %d tags, and the limit is %d; split it", tags, maxTags)
	}
	// With scripting off, noscript is parsed as markup: some forums keep their posts there.
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		root, err = html.ParseWithOptions(strings.NewReader(flatten(source)), html.ParseOptionEnableScripting(false))
	}
	if err != nil {
		return nil, fmt.Errorf("the page nests its elements more than 512 deep: %w", err)
	}
	return root, nil
}

// flatten drops the tags past flatDepth and keeps their text, much as browsers do. Unclosed tags are the usual cause.
func flatten(source string) string {
	var out strings.Builder
	var open []string
	dropped := map[string]int{}
	tokens := html.NewTokenizer(strings.NewReader(source))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		nameBytes, _ := tokens.TagName()
		name, tag := string(nameBytes), atom.Lookup(nameBytes)
		switch {
		case name == "" || !nests(tag):
		case kind == html.EndTagToken && dropped[name] > 0:
			dropped[name]--
			raw = breakFor(tag)
		case kind == html.EndTagToken:
			for i := len(open) - 1; i >= 0; i-- {
				if open[i] == name {
					open = append(open[:i], open[i+1:]...)
					break
				}
			}
		case len(open) >= flatDepth:
			dropped[name]++
			raw = breakFor(tag)
		default:
			open = append(open, name)
		}
		out.WriteString(raw)
	}
	return out.String()
}

// nests is false for elements that are empty, hold raw text, or are closed by the next of their kind.
func nests(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Source, atom.Track, atom.Wbr, atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Iframe,
		atom.P, atom.A, atom.Li, atom.Option, atom.Td, atom.Th, atom.Tr,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return false
	}
	return true
}

func breakFor(tag atom.Atom) string {
	if breaksLine(tag) {
		return "<hr>"
	}
	return ""
}

func breaksLine(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure,
		atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr,
		atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Noscript, atom.Ol, atom.P, atom.Pre, atom.Section,
		atom.Summary, atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul,
		atom.Listing, atom.Plaintext, atom.Xmp, atom.Template:
		return true
	}
	return false
}

// showsNoText is true of elements whose content is never read as part of the page.
func showsNoText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Svg, atom.Iframe, atom.Noframes, atom.Noembed, atom.Canvas,
		atom.Audio, atom.Video, atom.Select, atom.Datalist, atom.Textarea, atom.Rp, atom.Rt, atom.Map, atom.Meta, atom.Link:
		return true
	case atom.Template:
		return !hasAttr(n, "shadowrootmode")
	}
	return false
}

func isHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		switch a.Key {
		case "hidden":
			// React streams finished content in hidden holders, which a script then moves into place.
			if a.Val != "until-found" && !strings.HasPrefix(attr(n, "id"), "S:") {
				return true
			}
		case "style":
			style := inlineStyle(n)
			if strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") {
				return n.DataAtom != atom.Body && n.DataAtom != atom.Html // hidden only until scripts have run
			}
		}
	}
	return n.DataAtom == atom.Dialog && !hasAttr(n, "open")
}

// isOrnament finds what a line of text is better without: icons, a heading's own anchor, line numbers.
func isOrnament(n *html.Node) bool {
	class := attr(n, "class")
	if class != "" && hasWord(class, "headerlink", "hash-link", "mw-editsection", "linenos", "lineno", "lnt",
		"linenodiv", "line-numbers-rows", "react-syntax-highlighter-line-number", "rouge-gutter", "material-icons",
		"material-symbols-outlined", "material-symbols-rounded", "material-icons-outlined", "katex-html") {
		// Some themes put the heading's words inside its anchor.
		return n.DataAtom != atom.A || countWords(textOf(n)) == 0
	}
	if n.DataAtom == atom.A && strings.HasPrefix(attr(n, "href"), "#") && n.FirstChild != nil && n.FirstChild == n.LastChild {
		return hasWord(n.FirstChild.Data, "#", "¶", "§", "🔗") && len(strings.Fields(n.FirstChild.Data)) == 1
	}
	return false
}

func headingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	if attr(n, "role") != "heading" {
		return 0
	}
	if level := attr(n, "aria-level"); len(level) == 1 && level >= "1" && level <= "6" {
		return int(level[0] - '0')
	}
	return 2
}
