package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
)

// wordReader reads the parts of one .docx file, with tracked changes accepted.
type wordReader struct {
	file    *archive.Archive
	styles  map[string]*archive.Node
	lists   *numbering
	links   map[string]archive.Relation // of the part that is being read
	tracked bool
	err     error // the first that was met
}

func readWord(file *archive.Archive, name string, root *archive.Node) (*document.Document, error) {
	relations, err := file.Relations(name)
	if err != nil {
		return nil, err
	}
	w := &wordReader{file: file, styles: map[string]*archive.Node{}, links: relations.ByID()}
	for _, style := range w.part(relations.OfKind("styles")).All("style") {
		w.styles[style.Attr("styleId")] = style
	}
	w.lists = newNumbering(w.part(relations.OfKind("numbering")))
	doc := &document.Document{Kind: "docx"}
	w.blocks(doc, root.Child("body"))
	for _, kind := range []string{"footnotes", "endnotes", "comments", "header", "footer"} {
		w.appendix(doc, relations, kind)
	}
	if w.tracked {
		doc.Notes = append(doc.Notes, "it has tracked changes, and is read as if all were accepted")
	}
	return doc, w.err
}

func (w *wordReader) part(name string) *archive.Node {
	root, err := w.file.XML(name)
	w.err = cmp.Or(w.err, err)
	return root
}

// appendix adds the notes, comments, headers or footers, each as a paragraph with a label.
func (w *wordReader) appendix(doc *document.Document, relations archive.Relations, kind string) {
	seen := map[string]bool{}
	for _, relation := range relations {
		if relation.Kind != kind {
			continue
		}
		root := w.part(relation.Target)
		links, _ := w.file.Relations(relation.Target) // without them only the addresses are lost
		w.links = links.ByID()
		item := strings.TrimSuffix(kind, "s")
		items := root.All(item)
		if item == kind && root != nil {
			items = []*archive.Node{root}
		}
		for _, n := range items {
			text := w.innerText(n)
			label := strings.TrimSpace(item + " " + n.Attr("id"))
			if author := n.Attr("author"); author != "" {
				label += ", by " + author
			}
			if text != "" && !seen[label+text] {
				seen[label+text] = true
				addParagraph(doc, paragraphStyle{}, []run{{text: "[" + label + "] " + text}})
			}
		}
	}
}

func (w *wordReader) blocks(doc *document.Document, parent *archive.Node) {
	for _, n := range parent.Children {
		switch n.Name {
		case "p":
			w.paragraph(doc, n)
		case "tbl":
			w.table(doc, n)
		case "del", "moveFrom", "Fallback":
		case "altChunk":
			doc.Notes = append(doc.Notes, "it embeds another document, which is left out; saving it again in Word merges the two")
		default:
			w.blocks(doc, n)
		}
	}
}

func (w *wordReader) innerText(n *archive.Node) string {
	var inner document.Document
	w.blocks(&inner, n)
	return strings.ReplaceAll(inner.Text(), "\n\n", "\n")
}

func (w *wordReader) paragraph(doc *document.Document, p *archive.Node) {
	var floating document.Document // text boxes and pictures, which follow the paragraph that they are anchored in
	runs := w.runs(nil, p, "", &floating)
	style := w.styleOf(p.Child("pPr"), textOf(runs) != "")
	w.err = cmp.Or(w.err, w.file.Spend(len(style.marker)))
	addParagraph(doc, style, runs)
	doc.Blocks = append(doc.Blocks, floating.Blocks...)
}

// styleOf takes the outline level and the list from a paragraph's own properties, or else from the styles that it is based on.
func (w *wordReader) styleOf(properties *archive.Node, hasText bool) (style paragraphStyle) {
	const maxInherited, bodyLevel = 10, "9"
	var list, depth, outline string
	named := w.styles[properties.Child("pStyle").Attr("val")]
	deleted := !hasText && properties.Child("rPr", "del") != nil
	for range maxInherited {
		list = cmp.Or(list, properties.Child("numPr", "numId").Attr("val"))
		depth = cmp.Or(depth, properties.Child("numPr", "ilvl").Attr("val"))
		outline = cmp.Or(outline, properties.Child("outlineLvl").Attr("val"))
		name := strings.ToLower(named.Child("name").Attr("val")) // built-in styles have the same names in every language
		if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil {
			outline = cmp.Or(outline, strconv.Itoa(level-1))
		} else if name == "title" {
			outline = cmp.Or(outline, "0")
		}
		properties, named = named.Child("pPr"), w.styles[named.Child("basedOn").Attr("val")]
	}
	if level, err := strconv.Atoi(outline); err == nil && outline != bodyLevel {
		style.heading = level + 1
	}
	style.depth = depthOf(depth)
	if !deleted {
		style.marker = w.lists.next(list, style.depth)
	}
	return style
}

func isOn(property *archive.Node) bool {
	return property != nil && !slices.Contains([]string{"0", "false", "off"}, property.Attr("val"))
}

func (w *wordReader) runs(runs []run, parent *archive.Node, link string, floating *document.Document) []run {
	add := func(text string) { runs = append(runs, run{text, link}) }
	for _, n := range parent.Children {
		switch n.Name {
		case "t":
			add(n.Text())
		case "tab", "ptab":
			add("\t")
		case "br", "cr":
			add("\n")
		case "noBreakHyphen":
			add("-")
		case "footnoteReference", "endnoteReference", "commentReference":
			add("[" + strings.TrimSuffix(n.Name, "Reference") + " " + n.Attr("id") + "]")
		case "checkBox":
			add(document.Checkbox(isOn(cmp.Or(n.Child("checked"), n.Child("default")))))
		case "hyperlink":
			runs = w.runs(runs, n, w.links[n.RelationID()].Target, floating)
		case "txbxContent":
			w.blocks(floating, n)
		case "inline", "anchor":
			if len(n.All("pic"))+len(n.All("chart")) > 0 {
				addPicture(floating, n.Child("docPr").Attr("descr"))
			}
			runs = w.runs(runs, n, link, floating)
		case "del", "moveFrom":
			w.tracked = true
		case "pPr", "Fallback", "rt":
		default:
			w.tracked = w.tracked || n.Name == "ins"
			if isOn(n.Child("rPr", "vanish")) {
				continue
			}
			// Raised digits would otherwise join the number before them: 10 to the 3 is not 103.
			if n.Child("rPr", "vertAlign").Attr("val") == "superscript" && strings.ContainsAny(n.Child("t").Text(), "0123456789") || n.Name == "sup" {
				add("^")
			} else if n.Name == "den" {
				add("/")
			}
			runs = w.runs(runs, n, link, floating)
		}
	}
	return runs
}

// table repeats a merged cell in each place that it covers.
func (w *wordReader) table(doc *document.Document, table *archive.Node) {
	const maxSpan = 63 // Word's limit of columns
	count := func(property *archive.Node) int {
		n, _ := strconv.Atoi(property.Attr("val"))
		return min(max(n, 0), maxSpan)
	}
	var rows [][]string
	var above []string
	for _, tr := range table.All("tr") {
		if tr.Child("trPr", "del") != nil {
			w.tracked = true
			continue
		}
		row := make([]string, count(tr.Child("trPr", "gridBefore")))
		for _, cell := range tr.All("tc") {
			text := w.innerText(cell)
			if merge := cell.Child("tcPr", "vMerge"); merge != nil && merge.Attr("val") != "restart" && len(row) < len(above) {
				text = above[len(row)]
			}
			span := max(1, count(cell.Child("tcPr", "gridSpan")))
			w.err = cmp.Or(w.err, w.file.Spend(span*(len(text)+1)))
			if w.err != nil {
				return
			}
			row = append(row, slices.Repeat([]string{text}, span)...)
		}
		rows, above = append(rows, row), row
	}
	if len(rows) > 0 {
		doc.Blocks = append(doc.Blocks, document.NewTextTable(rows))
	}
}
