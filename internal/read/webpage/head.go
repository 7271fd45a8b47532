package webpage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/read/document"
)

// head is what a page says about itself, wherever in it that stands.
type head struct {
	title, base, language, next, feed string
	itemTypes                         string // of its first few microdata items

	meta    map[string]string // by lower-case name; the first wins
	jsonLD  []json.RawMessage
	things  []map[string]any // the top-level objects of jsonLD
	frames  []string         // the addresses of those that show
	scripts []string         // the source of each that could run; empty if it is loaded from elsewhere
}

func readHead(root *html.Node) head {
	h := head{meta: map[string]string{}}
	for n := range root.Descendants() {
		if n.Type != html.ElementNode || n.Namespace != "" {
			continue
		}
		if len(h.itemTypes) < 200 {
			h.itemTypes += attr(n, "itemtype")
		}
		switch n.DataAtom {
		case atom.Html:
			h.language = attr(n, "lang")
		case atom.Title:
			h.title = cmp.Or(h.title, document.Squeeze(document.Printable(textOf(n))))
		case atom.Base:
			h.base = cmp.Or(h.base, attr(n, "href"))
		case atom.Meta:
			name := strings.ToLower(cmp.Or(attr(n, "property"), attr(n, "name"), attr(n, "itemprop"), attr(n, "http-equiv")))
			if name == "refresh" && n.Parent.DataAtom == atom.Noscript {
				continue // meant for those who cannot run the page's scripts
			}
			h.meta[name] = cmp.Or(h.meta[name], document.Printable(attr(n, "content")))
		case atom.Link:
			h.readLink(n)
		case atom.Frame, atom.Iframe:
			if source := attr(n, "src"); source != "" && !isHidden(n) && n.Parent.DataAtom != atom.Noscript {
				h.frames = append(h.frames, source)
			}
		case atom.Script:
			h.readScript(n)
		}
	}
	return h
}

func (h *head) readLink(n *html.Node) {
	rel, href := attr(n, "rel"), attr(n, "href")
	switch {
	case hasWord(rel, "canonical"):
		h.meta["link:canonical"] = cmp.Or(h.meta["link:canonical"], href)
	case hasWord(rel, "next"):
		h.next = cmp.Or(h.next, href)
	case hasWord(rel, "alternate") && hasWord(attr(n, "type"), "application/rss+xml", "application/atom+xml", "application/feed+json"):
		h.feed = cmp.Or(h.feed, href)
	}
}

func (h *head) readScript(n *html.Node) {
	kind := strings.ToLower(strings.TrimSpace(attr(n, "type")))
	source := ""
	if n.FirstChild != nil {
		source = n.FirstChild.Data
	}
	if kind == "" || kind == "module" || strings.HasSuffix(kind, "javascript") {
		h.scripts = append(h.scripts, source)
	}
	if !strings.HasPrefix(kind, "application/ld+json") {
		return
	}
	// Pages wrap it in comments or CDATA, and break lines inside its strings.
	source = strings.NewReplacer("<![CDATA[", "", "]]>", "", "\n", " ", "\r", " ", "\t", " ").Replace(source)
	start, end := strings.IndexAny(source, "{["), strings.LastIndexAny(source, "}]")
	if start < 0 || end < start {
		return
	}
	raw := []byte(source[start : end+1])
	var compact bytes.Buffer
	var value any
	if json.Unmarshal(raw, &value) == nil && json.Compact(&compact, raw) == nil {
		h.jsonLD = append(h.jsonLD, compact.Bytes())
		h.addThings(value)
	}
}

func (h *head) addThings(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			h.addThings(item)
		}
	case map[string]any:
		h.things = append(h.things, value)
		h.addThings(value["@graph"])
	}
}

// fact is the first value of a JSON-LD property, or the name of the thing that it holds.
func (h *head) fact(property string) string {
	for _, thing := range h.things {
		if name := nameOf(thing[property]); name != "" {
			return document.Printable(html.UnescapeString(name))
		}
	}
	return ""
}

func nameOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case map[string]any:
		return nameOf(value["name"])
	case []any:
		var names []string
		for _, item := range value {
			if name := nameOf(item); name != "" {
				names = append(names, name)
			}
		}
		return strings.Join(names, ", ")
	}
	return ""
}

func (h *head) canonical() string {
	return strings.TrimSpace(cmp.Or(h.meta["link:canonical"], h.meta["og:url"]))
}

func (h *head) description() string {
	return cmp.Or(h.meta["description"], h.meta["og:description"], h.meta["twitter:description"])
}

func (p *Page) describe(doc *document.Document) {
	h := &p.head
	doc.Title = cmp.Or(h.title, document.Squeeze(h.meta["og:title"]), h.fact("headline"))
	if outline := doc.Outline(); doc.Title == "" && len(outline) > 0 {
		doc.Title = outline[0].Text
	}
	doc.SetMeta("description", h.description())
	doc.SetMeta("author", cmp.Or(h.meta["author"], h.fact("author"), h.meta["article:author"], h.meta["dc.creator"], h.meta["citation_author"]))
	doc.SetMeta("published", cmp.Or(h.meta["article:published_time"], h.fact("datePublished"), h.meta["datepublished"], h.meta["date"], h.meta["dc.date"]))
	doc.SetMeta("modified", cmp.Or(h.meta["article:modified_time"], h.fact("dateModified"), h.meta["datemodified"], h.meta["og:updated_time"]))
	doc.SetMeta("site", cmp.Or(h.meta["og:site_name"], h.fact("publisher"), h.meta["application-name"]))
	doc.SetMeta("language", cmp.Or(h.language, h.meta["content-language"], h.meta["og:locale"]))
	doc.SetMeta("keywords", h.meta["keywords"])
	doc.SetMeta("type", h.meta["og:type"])
	for key, ref := range map[string]string{"canonical": h.canonical(), "image": h.meta["og:image"], "feed": h.feed} {
		if ref != "" {
			doc.SetMeta(key, p.linkTarget(ref))
		}
	}
}

// Refresh is where the page sends its reader at once by a meta refresh, if anywhere.
func (p *Page) Refresh() string {
	content := p.head.meta["refresh"]
	split := strings.IndexAny(content, ";,")
	if split < 0 {
		return ""
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(content[:split]), 64)
	if err != nil || seconds > 10 || seconds > 0 && p.elements[0].all.words > 100 {
		return ""
	}
	ref := strings.TrimSpace(content[split+1:])
	if name, value, ok := strings.Cut(ref, "="); ok && strings.EqualFold(strings.TrimSpace(name), "url") {
		ref = value
	}
	if target := p.linkTarget(strings.Trim(ref, `'" `)); !p.isHere(target) {
		return target
	}
	return ""
}
