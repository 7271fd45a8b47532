package plain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/read/webpage"
)

// feed is RSS, Atom or JSON Feed. Its entries' content is HTML.
type feed struct {
	title, description, next string
	entries                  []entry
}

type entry struct{ title, link, date, author, content, attachment string }

// XML reads an RSS or Atom feed as its entries, and other XML as it is.
func XML(text, address string) (*document.Document, error) {
	if !IsFeed(text) {
		return &document.Document{Kind: "xml", Blocks: []document.Block{document.NewCode("xml", strings.TrimSpace(text))}}, nil
	}
	root, err := parseXML(text)
	if err != nil {
		return nil, err
	}
	channel := cmp.Or(root.child("channel"), root)
	f := feed{
		title:       channel.child("title").plain(),
		description: cmp.Or(channel.child("description"), channel.child("subtitle")).plain(),
		next:        channel.link("next"),
	}
	items := channel.children
	if channel != root { // RSS 1.0 has its items beside the channel
		items = append(items, root.children...)
	}
	for _, item := range items {
		if item.name != "item" && item.name != "entry" {
			continue
		}
		e := entry{
			title:      item.child("title").plain(),
			link:       cmp.Or(item.link("alternate"), item.child("link").plain()),
			date:       cmp.Or(item.child("pubDate"), item.child("published"), item.child("date"), item.child("updated")).plain(),
			author:     cmp.Or(item.child("author").child("name"), item.child("creator"), item.child("author")).plain(),
			content:    cmp.Or(item.child("encoded"), item.child("content"), item.child("description"), item.child("summary"), item.child("group").child("description")).markup(),
			attachment: item.link("enclosure"),
		}
		if guid := item.child("guid").plain(); e.link == "" && strings.HasPrefix(guid, "http") {
			e.link = guid
		}
		f.entries = append(f.entries, e)
	}
	return f.document(address), nil
}

// IsFeed reports whether text is XML whose root is that of a feed.
func IsFeed(text string) bool {
	decoder := newXMLDecoder(text[:min(len(text), 8192)])
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		switch token := token.(type) {
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				return false
			}
		case xml.StartElement:
			name := token.Name.Local
			return name == "rss" || name == "feed" || name == "RDF" && strings.Contains(text, "purl.org/rss/")
		}
	}
}

func jsonFeed(value []byte, address string) *document.Document {
	if !bytes.Contains(value, []byte("jsonfeed.org")) {
		return nil
	}
	var in struct {
		Version, Title, Description string
		Next                        string `json:"next_url"`
		Items                       []struct {
			Title, URL, Summary string
			HTML                string `json:"content_html"`
			Text                string `json:"content_text"`
			Date                string `json:"date_published"`
			Authors             []struct{ Name string }
		}
	}
	if json.Unmarshal(value, &in) != nil || !strings.Contains(in.Version, "jsonfeed.org/version") {
		return nil
	}
	f := feed{title: in.Title, description: in.Description, next: in.Next}
	for _, item := range in.Items {
		e := entry{title: item.Title, link: item.URL, date: item.Date, content: cmp.Or(item.HTML, textAsHTML(cmp.Or(item.Text, item.Summary)))}
		if len(item.Authors) > 0 {
			e.author = item.Authors[0].Name
		}
		f.entries = append(f.entries, e)
	}
	return f.document(address)
}

func (f *feed) document(address string) *document.Document {
	doc := &document.Document{Kind: "feed", Title: oneLine(f.title), Next: webAddress(address, f.next)}
	doc.SetMeta("description", oneLine(f.description))
	if doc.Title != "" {
		doc.Blocks = append(doc.Blocks, document.NewHeading(1, doc.Title))
	}
	if description := oneLine(f.description); description != "" {
		doc.Blocks = append(doc.Blocks, document.NewParagraph(description))
	}
	for _, e := range f.entries {
		link := webAddress(address, e.link)
		heading := document.NewHeading(2, cmp.Or(oneLine(e.title), link, "Untitled"))
		if link != "" {
			heading.Markdown = "## [" + document.Escape(heading.Text) + "](" + document.Destination(link) + ")"
			doc.Links = append(doc.Links, document.Link{URL: link, Text: heading.Text, After: oneLine(e.date), Main: true})
		}
		doc.Blocks = append(doc.Blocks, heading)
		if byline := strings.Trim(oneLine(e.date)+" · "+oneLine(e.author), " ·"); byline != "" {
			doc.Blocks = append(doc.Blocks, document.NewParagraph(byline))
		}
		if attachment := webAddress(address, e.attachment); attachment != "" {
			e.content += `<p><a href="` + html.EscapeString(attachment) + `">Attachment</a>`
		}
		page, err := webpage.Parse(e.content, cmp.Or(link, address))
		if err != nil {
			doc.Notes = append(doc.Notes, fmt.Sprintf("the content of %q is left out: %v", heading.Text, err))
			continue
		}
		content := page.Document(true)
		for _, b := range content.Blocks {
			if b.Kind == document.Heading { // it stands under the entry's own
				b = document.NewHeading(min(6, b.Level+2), b.Text)
			}
			doc.Blocks = append(doc.Blocks, b)
		}
		doc.Links = append(doc.Links, content.Links...)
	}
	return doc
}

func oneLine(text string) string { return document.Squeeze(document.Printable(text)) }

func textAsHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), "\n", "<br>")
}

func webAddress(base, ref string) string {
	u, err := url.Parse(oneLine(ref))
	if err != nil || ref == "" {
		return ""
	}
	if from, err := url.Parse(base); err == nil && base != "" {
		u = from.ResolveReference(u)
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.String()
}

// node is an XML element, known by its local name. Its methods accept nil.
type node struct {
	name     string
	atom     bool
	attrs    map[string]string
	children []*node
	text     strings.Builder
	source   string // all that stands between its tags
}

// newXMLDecoder forgives what feeds get wrong, such as HTML's entities. It never expands a document's own entities.
func newXMLDecoder(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is decoded already
	return decoder
}

func parseXML(text string) (*node, error) {
	decoder := newXMLDecoder(text)
	var open []*node
	var starts []int64
	for {
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, fmt.Errorf("it is not a valid feed: %w", err)
		}
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			n := &node{name: token.Name.Local, atom: strings.HasSuffix(token.Name.Space, "/Atom"), attrs: map[string]string{}}
			for _, a := range token.Attr {
				n.attrs[a.Name.Local] = a.Value
			}
			if last >= MaxDepth {
				return nil, ErrTooDeep
			} else if last >= 0 {
				open[last].children = append(open[last].children, n)
			}
			open, starts = append(open, n), append(starts, decoder.InputOffset())
		case xml.CharData:
			if last >= 0 {
				open[last].text.Write(token)
			}
		case xml.EndElement:
			open[last].source = text[starts[last]:max(before, starts[last])]
			if last == 0 {
				return open[0], nil
			}
			open, starts = open[:last], starts[:last]
		}
	}
}

// child is the first of that name that holds something.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	for _, c := range n.children {
		if c.name == name && strings.TrimSpace(c.source) != "" && c.attrs["url"] == "" {
			return c
		}
	}
	return nil
}

func (n *node) link(rel string) string {
	for _, c := range n.children {
		if c.name == "link" && c.attrs["href"] != "" && cmp.Or(c.attrs["rel"], "alternate") == rel {
			return c.attrs["href"]
		} else if c.name == rel && c.attrs["url"] != "" {
			return c.attrs["url"]
		}
	}
	return ""
}

func (n *node) markup() string {
	switch {
	case n == nil:
		return ""
	case len(n.children) > 0:
		return n.source
	case n.atom && !strings.Contains(n.attrs["type"], "html"):
		return textAsHTML(n.text.String())
	}
	return n.text.String()
}

func (n *node) plain() string {
	if n == nil {
		return ""
	}
	if len(n.children) > 0 || n.attrs["type"] == "html" {
		if page, err := webpage.Parse(n.markup(), ""); err == nil {
			return page.Document(true).Text()
		}
	}
	text := strings.TrimSpace(n.text.String())
	if n.name == "title" && !n.atom { // RSS titles are often escaped twice
		return html.UnescapeString(text)
	}
	return text
}
