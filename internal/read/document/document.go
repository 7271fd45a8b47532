// Package document is what every kind of source is read into.
package document

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Document is a source's main content, and what it says about itself.
type Document struct {
	// URL is the address after redirects; a file: URL for a file; empty for standard input.
	URL   string `json:"url"`
	Title string `json:"title"`
	// Kind is html, pdf, text, json, csv, xml, feed, transcript, docx, xlsx, pptx, epub, rtf, email or image.
	Kind string `json:"kind"`
	// Rung is what served it: file, stdin, http or browser.
	Rung string `json:"rung"`
	// Pages is the number of a PDF's pages, or of slides.
	Pages int `json:"pages,omitempty"`
	// Next is the address of the next page of a series, if there is one.
	Next string `json:"next,omitempty"`
	// Notes say what a reader should know, such as that some pages are scans.
	Notes []string `json:"notes,omitempty"`
	// Meta holds description, author, published, modified, site, language, canonical and the like.
	Meta   map[string]string `json:"metadata,omitempty"`
	JSONLD []json.RawMessage `json:"json_ld,omitempty"`
	Links  []Link            `json:"links,omitempty"`
	Blocks []Block           `json:"-"`
	Paging Paging            `json:"-"`
	// AsksForAccount says that a web page's content has a field for a password or for an account's name.
	AsksForAccount bool `json:"-"`
}

// Paging is what a web page shows of a way to go on that is no link.
type Paging struct {
	// Scripts says that the page has some, which may load more as it is scrolled.
	Scripts bool
	// NextButton is the label of a button that plainly leads on, such as "Next".
	NextButton string
	// Buttons are the labels of the others that stand at the end of the main content.
	Buttons []string
}

// BlockKind says what a block is.
type BlockKind string

// The kinds of block.
const (
	Paragraph BlockKind = "paragraph"
	Heading   BlockKind = "heading"
	ListItem  BlockKind = "item"
	Code      BlockKind = "code"
	Table     BlockKind = "table" // one row a line, header first; in Text, cells are parted by tabs
	Image     BlockKind = "image" // has Markdown, but no Text
)

// Block is one heading, paragraph, list item, table or piece of code. It can be of any length.
type Block struct {
	Kind     BlockKind
	Text     string
	Markdown string
	// Level is a heading's, from 1 to 6.
	Level int
	// Path is the headings that the block stands under, outermost first. A heading's own ends with itself.
	Path []string
	// Page is the PDF page or the slide, from 1; otherwise 0.
	Page int
	// Time is the place in a video, such as "1:02:03"; otherwise empty.
	Time string
	// Framing marks what stands around an article's running text: its headline, and the captions of its pictures.
	Framing bool
}

// Link is a link with the words around it.
type Link struct {
	URL    string `json:"url"`
	Text   string `json:"text"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Main is set on links in the main content, as against menus and footers.
	Main bool `json:"main"`
}

// Section is an entry of the outline.
type Section struct {
	Level int    `json:"level"`
	Text  string `json:"text"`
	Page  int    `json:"page,omitempty"`
}

// Outline lists the headings.
func (d *Document) Outline() []Section {
	var outline []Section
	for _, b := range d.Blocks {
		if b.Kind == Heading {
			outline = append(outline, Section{b.Level, b.Text, b.Page})
		}
	}
	return outline
}

// Text is the content as plain text, with a marker at each PDF page and the time before each part of a transcript.
func (d *Document) Text() string { return d.join(func(b *Block) string { return b.Text }) }

// Body is Text without the framing blocks.
func (d *Document) Body() string {
	return d.join(func(b *Block) string {
		if b.Framing {
			return ""
		}
		return b.Text
	})
}

// Markdown is the content as Markdown, with the same markers as Text.
func (d *Document) Markdown() string { return d.join(func(b *Block) string { return b.Markdown }) }

func (d *Document) join(form func(*Block) string) string {
	size := 0
	for i := range d.Blocks {
		size += len(form(&d.Blocks[i])) + 2
	}
	var out strings.Builder
	out.Grow(size)
	var last *Block
	for i := range d.Blocks {
		b := &d.Blocks[i]
		text := form(b)
		if text == "" {
			continue
		}
		if last != nil {
			out.WriteByte('\n')
			if last.Kind != ListItem || b.Kind != ListItem || last.Page != b.Page {
				out.WriteByte('\n')
			}
		}
		if b.Page > 0 && (last == nil || last.Page != b.Page) {
			fmt.Fprintf(&out, "[page %d]\n\n", b.Page)
		}
		if b.Time != "" {
			fmt.Fprintf(&out, "[%s] ", b.Time)
		}
		out.WriteString(text)
		last = b
	}
	return out.String()
}

// SetPaths fills in each block's Path from the headings before it.
func (d *Document) SetPaths() {
	var path []string
	var levels []int
	for i := range d.Blocks {
		b := &d.Blocks[i]
		if b.Kind == Heading {
			n := len(levels)
			for n > 0 && levels[n-1] >= b.Level {
				n--
			}
			levels = append(levels[:n], b.Level)
			path = append(path[:n:n], b.Text) // a copy, since earlier blocks share the old one
		}
		b.Path = path[:len(path):len(path)]
	}
}

// SetMeta records a fact unless it is empty or already known.
func (d *Document) SetMeta(key, value string) {
	value = Squeeze(value)
	if value == "" || d.Meta[key] != "" {
		return
	}
	if d.Meta == nil {
		d.Meta = map[string]string{}
	}
	d.Meta[key] = value
}
