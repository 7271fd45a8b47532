package office

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/errand/errand/internal/archive/archivetest" //nolint:revive // it keeps the files readable
	"github.com/errand/errand/internal/read/document"
)

func wantPrintable(t *testing.T, doc *document.Document, err error) {
	t.Helper()
	if err != nil {
		return
	}
	if text := doc.Title + doc.Markdown(); !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\u009b") {
		t.Errorf("unprintable output %q", text)
	}
}

// fuzzParts changes one part of an archive at a time, since a changed zip file seldom passes its checksum.
// The parts are given as a name and then its content.
func fuzzParts(f *testing.F, parts ...string) {
	if doc, err := Read(Zip(parts...), 1<<20); err != nil || len(doc.Blocks) == 0 {
		f.Fatalf("the seed is not read: %v", err)
	}
	for i := range len(parts) / 2 {
		f.Add(uint(i), parts[2*i+1])
	}
	f.Fuzz(func(t *testing.T, which uint, content string) {
		changed := slices.Clone(parts)
		changed[2*(which%uint(len(parts)/2))+1] = content
		doc, err := Read(Zip(changed...), 1<<20)
		wantPrintable(t, doc, err)
	})
}

func officeParts(main, relations string, parts ...string) []string {
	return append(parts, "_rels/.rels", Relations("officeDocument", "main.xml"), "main.xml", main, "_rels/main.xml.rels", relations)
}

func FuzzDOCX(f *testing.F) {
	body := para(`<pStyle val="h"/>`, "Terms") + para(`<numPr><ilvl val="1"/><numId val="1"/></numPr>`, "Pay") +
		`<tbl><tr><tc><tcPr><gridSpan val="2"/><vMerge/></tcPr><p><r><footnoteReference id="2"/></r></p></tc></tr></tbl>`
	fuzzParts(f, officeParts(`<document><body>`+body+`</body></document>`,
		Relations("styles", "styles.xml", "numbering", "numbering.xml", "comments", "comments.xml"),
		"styles.xml", `<styles><style styleId="h"><basedOn val="g"/></style><style styleId="g"><name val="heading 2"/></style></styles>`,
		"numbering.xml", `<n><abstractNum abstractNumId="7"><lvl ilvl="1"><start val="3"/><numFmt val="lowerRoman"/><lvlText val="%1(%2)"/></lvl></abstractNum>`+
			`<num numId="1"><abstractNumId val="7"/><lvlOverride ilvl="1"><startOverride val="5"/></lvlOverride></num></n>`,
		"comments.xml", `<comments><comment id="1" author="Ann">`+para("", "Why?")+`</comment></comments>`)...)
}

func FuzzPPTX(f *testing.F) {
	shape := `<sp><nvSpPr><nvPr><ph type="body"/></nvPr></nvSpPr><txBody><p><pPr lvl="1"/><r><t>Point</t></r></p></txBody></sp>`
	fuzzParts(f, officeParts(`<presentation `+Namespace+`><sldIdLst><sldId r:id="1.xml"/></sldIdLst></presentation>`, Relations("slide", "1.xml"),
		"1.xml", `<sld `+Namespace+`>`+shape+`<chart r:id="chart.xml"/><tbl><tr><tc>`+para("", "a")+`</tc><tc hMerge="1"/></tr><tr><tc vMerge="1"/></tr></tbl></sld>`,
		"_rels/1.xml.rels", Relations("chart", "chart.xml", "notesSlide", "notes.xml"),
		"chart.xml", `<c><ser><tx><v>Sales</v></tx><cat><pt idx="0"><v>May</v></pt></cat><val><pt idx="0"><v>7</v></pt></val></ser></c>`,
		"notes.xml", "<notes>"+shape+"</notes>")...)
}

func FuzzXLSX(f *testing.F) {
	fuzzParts(f, officeParts(`<workbook `+Namespace+`><workbookPr date1904="1"/><sheets><sheet name="A" r:id="a.xml"/></sheets></workbook>`,
		Relations("worksheet", "a.xml", "styles", "styles.xml", "sharedStrings", "strings.xml"),
		"a.xml", `<w><row r="2" hidden="1"><c r="B2" t="s"><v>0</v></c><c s="1"><v>46000.5</v></c><c><f>A1</f></c></row><mergeCell ref="B2:C3"/></w>`,
		"styles.xml", `<s><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></s>`,
		"strings.xml", `<sst><si><r><t>na_x000A_me</t></r></si></sst>`)...)
}

func FuzzEPUB(f *testing.F) {
	fuzzParts(f, epubContainer, `<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>`,
		"b/book.opf", `<package><metadata><title>Book</title></metadata><item id="a" href="a.xhtml"/><itemref idref="a"/></package>`,
		"b/a.xhtml", `<html><head><title/></head><body><h1>One</h1><p>Then <a href="https://example.com/">this</a>.</p></body></html>`,
		"META-INF/encryption.xml", `<encryption><CipherReference URI="b/font.otf"/></encryption>`)
}

func FuzzArchive(f *testing.F) {
	f.Add(word(para("", "Terms")))
	f.Add(epub())
	f.Add([]byte("\xd0\xcf\x11\xe0"))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Read(data, 1<<20)
		wantPrintable(t, doc, err)
	})
}

func FuzzRTF(f *testing.F) {
	f.Add(`\ansicpg932{\fonttbl{\f1\fcharset238 A;}}\outlinelevel0 T\par{\f1 \'a3}\uc2\u-10179??{\pict\bin2 }}}{\*\footnote n}`)
	f.Add(`\trowd\intbl a\cell b\cell\row\pard{\listtext 1.\tab}{\field{\*\fldinst HYPERLINK "https://example.com/"}{\fldrslt c}}`)
	f.Fuzz(func(t *testing.T, body string) {
		doc, err := RTF([]byte(`{\rtf1 ` + body + `}`))
		wantPrintable(t, doc, err)
	})
}
