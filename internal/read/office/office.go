// Package office reads what office programs and publishers save: .docx, .xlsx, .pptx, .epub and .rtf.
package office

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/read/plain"
	"github.com/errand/errand/internal/sheet"
)

// Read reads an archive by what it holds, whatever its name. It unpacks no more than limit bytes.
func Read(data []byte, limit int64) (*document.Document, error) {
	file, err := archive.Open(data, limit)
	if err != nil {
		return nil, err
	}
	if file.Has(epubContainer) {
		return readEPUB(file)
	}
	name, root, err := file.Main()
	if err != nil {
		return nil, err
	}
	var doc *document.Document
	switch {
	case file.Has("content.xml"):
		err = errors.New("it is an OpenDocument file; save it as .docx, .xlsx, .pptx or PDF")
	case root.Child("body") != nil:
		doc, err = readWord(file, name, root)
	case root.Child("sheets") != nil:
		doc, err = readWorkbook(file)
	case root != nil && root.Name == "presentation":
		doc, err = readSlides(file, name, root)
	default:
		err = errors.New("it is a zip archive, and no .docx, .xlsx, .pptx or .epub; unpack it, and name one of its files")
	}
	if err != nil {
		return nil, err
	}
	describe(doc, file)
	return doc, nil
}

// describe adds the file's properties. They are not worth failing for.
func describe(doc *document.Document, file *archive.Archive) {
	relations, _ := file.Relations("")
	properties, _ := file.XML(relations.OfKind("core-properties"))
	doc.Title = cmp.Or(oneLine(properties.Child("title").Text()), doc.Title)
	if outline := doc.Outline(); doc.Title == "" && len(outline) > 0 {
		doc.Title = outline[0].Text
	}
	for key, name := range map[string]string{"author": "creator", "published": "created", "modified": "modified"} {
		doc.SetMeta(key, oneLine(properties.Child(name).Text()))
	}
}

func oneLine(text string) string { return document.Squeeze(document.Printable(text)) }

func readWorkbook(file *archive.Archive) (*document.Document, error) {
	sheets, err := sheet.ReadWorkbook(file, true)
	if err != nil {
		return nil, err
	}
	doc := &document.Document{Kind: "xlsx"}
	for _, s := range sheets {
		name := oneLine(s.Name)
		if len(s.Rows) == 0 {
			continue
		}
		if s.Hidden {
			doc.Notes = append(doc.Notes, fmt.Sprintf("the sheet %q is hidden, and left out", name))
			continue
		}
		if len(s.HiddenRows) > 0 {
			doc.Notes = append(doc.Notes, fmt.Sprintf("the sheet %q has rows that are hidden or filtered out (%d, from row %d); they are included",
				name, len(s.HiddenRows), s.HiddenRows[0]))
		}
		if len(s.Uncalculated) > 0 {
			doc.Notes = append(doc.Notes, fmt.Sprintf("the sheet %q has formulas whose results were not saved (%d, from %s); the formulas are shown",
				name, len(s.Uncalculated), s.Uncalculated[0]))
		}
		for _, row := range s.Rows {
			for i, cell := range row.Cells {
				row.Cells[i] = document.Printable(cell)
			}
		}
		doc.Blocks = append(doc.Blocks, document.NewHeading(1, name))
		plain.AddTable(doc, s.Rows)
	}
	return doc, nil
}

// run is a piece of a paragraph, and the address that it links to.
type run struct{ text, link string }

func textOf(runs []run) string {
	var text strings.Builder
	for _, r := range runs {
		text.WriteString(r.text)
	}
	return strings.TrimSpace(document.Printable(text.String()))
}

// paragraphStyle says what kind of block a paragraph is.
type paragraphStyle struct {
	heading int
	// marker is "-" for a bullet, or a number as it is shown, such as "3.2".
	marker string
	depth  int
}

// addParagraph adds a block unless the runs are empty.
func addParagraph(doc *document.Document, style paragraphStyle, runs []run) {
	text := textOf(runs)
	if text == "" {
		return
	}
	if style.heading > 0 {
		doc.Blocks = append(doc.Blocks, document.NewHeading(min(style.heading, 6), oneLine(strings.TrimPrefix(style.marker, "-")+" "+text)))
		return
	}
	var markdown strings.Builder
	for len(runs) > 0 {
		link, end := runs[0].link, 0
		var piece strings.Builder
		for ; end < len(runs) && runs[end].link == link; end++ {
			piece.WriteString(runs[end].text)
		}
		runs = runs[end:]
		escaped := document.Escape(document.Printable(piece.String()))
		if address := oneLine(link); strings.HasPrefix(address, "http") || strings.HasPrefix(address, "mailto:") {
			escaped = "[" + escaped + "](" + document.Destination(address) + ")"
			doc.Links = append(doc.Links, document.Link{URL: address, Text: oneLine(piece.String()), Main: true})
		}
		markdown.WriteString(escaped)
	}
	block := document.Block{Kind: document.Paragraph, Text: text, Markdown: document.EscapeLineStarts(strings.TrimSpace(markdown.String()))}
	if style.marker != "" {
		block.Kind = document.ListItem
		block.Markdown = strings.Repeat("   ", style.depth) + document.Escape(style.marker) + " " + block.Markdown
		if style.marker != "-" {
			block.Text = style.marker + " " + text
		}
	}
	doc.Blocks = append(doc.Blocks, block)
}

func addPicture(doc *document.Document, description string) {
	doc.Blocks = append(doc.Blocks, document.Block{Kind: document.Image, Markdown: "[picture" + strings.TrimSuffix(": "+document.Escape(oneLine(description)), ": ") + "]"})
}
