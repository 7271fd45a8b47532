package office

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
)

// readSlides reads a .pptx file. Each slide is a page: its title, its other shapes from back to front, and the speaker's notes.
func readSlides(file *archive.Archive, name string, root *archive.Node) (*document.Document, error) {
	relations, err := file.Relations(name)
	if err != nil {
		return nil, err
	}
	doc := &document.Document{Kind: "pptx"}
	parts := relations.ByID()
	for _, listed := range root.Child("sldIdLst").All("sldId") {
		doc.Pages++
		first := len(doc.Blocks)
		if err := readSlide(doc, file, parts[listed.RelationID()].Target); err != nil {
			return nil, err
		}
		for i := range doc.Blocks[first:] {
			doc.Blocks[first+i].Page = doc.Pages
		}
	}
	return doc, nil
}

// slide is one that is being added to a document.
type slide struct {
	doc   *document.Document
	file  *archive.Archive
	parts map[string]archive.Relation
}

func readSlide(doc *document.Document, file *archive.Archive, name string) error {
	root, err := file.XML(name)
	if root == nil {
		return cmp.Or(err, archive.ErrDamaged)
	}
	relations, err := file.Relations(name)
	if err != nil {
		return err
	}
	if root.Attr("show") != "" && !root.Is("show") {
		doc.Notes = append(doc.Notes, fmt.Sprintf("slide %d is hidden in the show, and included here", doc.Pages))
	}
	s := slide{doc, file, relations.ByID()}
	for _, shape := range root.All("sp") {
		if isTitle(shape) {
			addParagraph(doc, paragraphStyle{heading: 1}, []run{{text: s.text(shape)}})
		}
	}
	if err := s.shapes(root); err != nil {
		return err
	}
	notes, err := file.XML(relations.OfKind("notesSlide"))
	for _, shape := range notes.All("sp") {
		if text := s.text(shape); text != "" && placeholder(shape).Attr("type") == "body" {
			addParagraph(doc, paragraphStyle{}, []run{{text: "[speaker's notes] " + text}})
		}
	}
	return err
}

func placeholder(shape *archive.Node) *archive.Node { return shape.Child("nvSpPr", "nvPr", "ph") }

func isTitle(shape *archive.Node) bool {
	return slices.Contains([]string{"title", "ctrTitle"}, placeholder(shape).Attr("type"))
}

func (s slide) shapes(parent *archive.Node) (err error) {
	for _, n := range parent.Children {
		switch n.Name {
		case "sp":
			s.shape(n)
		case "tbl":
			err = s.table(n)
		case "pic":
			addPicture(s.doc, n.Child("nvPicPr", "cNvPr").Attr("descr"))
		case "chart":
			err = s.chart(s.parts[n.RelationID()].Target)
		case "relIds": // SmartArt
			var diagram *archive.Node
			diagram, err = s.file.XML(s.parts[n.Attr("dm")].Target)
			for _, p := range diagram.All("p") {
				addParagraph(s.doc, paragraphStyle{marker: "-"}, s.runs(p))
			}
		case "Fallback":
		default:
			err = s.shapes(n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s slide) shape(shape *archive.Node) {
	kind := placeholder(shape).Attr("type")
	if isTitle(shape) || kind == "sldNum" {
		return
	}
	isBody := placeholder(shape) != nil && (kind == "" || kind == "body")
	for _, p := range shape.All("p") {
		properties := p.Child("pPr")
		style := paragraphStyle{depth: depthOf(properties.Attr("lvl"))}
		if isBody && properties.Child("buNone") == nil || cmp.Or(properties.Child("buChar"), properties.Child("buAutoNum")) != nil {
			style.marker = "-"
		}
		addParagraph(s.doc, style, s.runs(p))
	}
}

func (s slide) runs(p *archive.Node) (runs []run) {
	for _, n := range p.Children {
		text := n.Child("t").Text()
		if raised, _ := strconv.Atoi(n.Child("rPr").Attr("baseline")); raised > 0 && strings.ContainsAny(text, "0123456789") {
			text = "^" + text
		} else if n.Name == "br" {
			text = "\n"
		}
		runs = append(runs, run{text, s.parts[n.Child("rPr", "hlinkClick").RelationID()].Target})
	}
	return runs
}

func (s slide) text(n *archive.Node) string {
	var lines []string
	for _, p := range n.All("p") {
		lines = append(lines, textOf(s.runs(p)))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// table repeats a merged cell in each place that it covers.
func (s slide) table(table *archive.Node) error {
	var rows [][]string
	var above []string
	for _, tr := range table.All("tr") {
		var row []string
		for i, cell := range tr.All("tc") {
			text := s.text(cell)
			if cell.Is("hMerge") && i > 0 {
				text = row[i-1]
			} else if cell.Is("vMerge") && i < len(above) {
				text = above[i]
			}
			if err := s.file.Spend(len(text)); err != nil {
				return err
			}
			row = append(row, text)
		}
		rows, above = append(rows, row), row
	}
	if len(rows) > 0 {
		s.doc.Blocks = append(s.doc.Blocks, document.NewTextTable(rows))
	}
	return nil
}

// chart gives a chart's figures as a table, with a row for each point.
func (s slide) chart(name string) error {
	root, err := s.file.XML(name)
	addParagraph(s.doc, paragraphStyle{}, []run{{text: "[chart] " + s.text(root.Child("chart", "title"))}})
	rows := [][]string{{"series", "category", "value"}}
	for _, series := range root.All("ser") {
		label := ""
		for _, value := range series.Child("tx").All("v") {
			label = oneLine(value.Text())
		}
		categories := map[string]string{}
		for _, point := range cmp.Or(series.Child("cat"), series.Child("xVal")).All("pt") {
			categories[point.Attr("idx")] = cmp.Or(categories[point.Attr("idx")], oneLine(point.Child("v").Text()))
		}
		for _, point := range cmp.Or(series.Child("val"), series.Child("yVal")).All("pt") {
			category := categories[point.Attr("idx")]
			if err := s.file.Spend(len(label) + len(category)); err != nil {
				return err
			}
			rows = append(rows, []string{label, category, oneLine(point.Child("v").Text())})
		}
	}
	if len(rows) > 1 {
		s.doc.Blocks = append(s.doc.Blocks, document.NewTextTable(rows))
	}
	return err
}
