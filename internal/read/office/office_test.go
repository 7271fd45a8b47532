package office

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/errand/errand/internal/archive"
	. "github.com/errand/errand/internal/archive/archivetest" //nolint:revive // it keeps the files readable
)

func wantMarkdown(t *testing.T, data []byte, want string) {
	t.Helper()
	doc, err := Read(data, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.ReplaceAll(doc.Markdown(), "\n\n", "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func para(properties, text string) string {
	return "<p><pPr>" + properties + "</pPr><r><t>" + text + "</t></r></p>"
}

func word(body string) []byte {
	return Office(`<document `+Namespace+`><body>`+body+`</body></document>`,
		Relations("styles", "styles.xml", "numbering", "numbering.xml", "footnotes", "notes.xml", "footer", "footer.xml", "hyperlink", "https://example.com/"),
		"styles.xml", `<styles><style styleId="berschrift2"><name val="heading 2"/></style></styles>`,
		"numbering.xml", `<numbering><abstractNum abstractNumId="7"><lvl ilvl="0"><start val="3"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerRoman"/><lvlText val="%1(%2)"/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="7"/></num></numbering>`,
		"notes.xml", `<footnotes><footnote id="0"><p/></footnote><footnote id="2">`+para("", "Before tax.")+`</footnote></footnotes>`,
		"footer.xml", `<ftr>`+para("", "Acme Ltd")+`</ftr>`)
}

func TestWord(t *testing.T) {
	item := func(depth int, text string) string {
		return para(fmt.Sprintf(`<numPr><ilvl val="%d"/><numId val="1"/></numPr>`, depth), text)
	}
	cell := func(properties, text string) string {
		return "<tc><tcPr>" + properties + "</tcPr>" + para("", text) + "</tc>"
	}
	wantMarkdown(t, word(para(`<pStyle val="berschrift2"/>`, "Terms")+item(0, "Pay")+item(1, "now")+item(1, "later")+item(0, "Ship")+item(1, "by sea")+
		`<p><r><t>It costs </t></r><del><r><delText>90</delText></r></del><ins><r><t>10</t></r></ins><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>
		<r><rPr><vanish/></rPr><t>unseen</t></r><r><footnoteReference id="2"/><t> at </t></r><hyperlink r:id="https://example.com/"><r><t>the *shop*</t></r></hyperlink>
		<r><AlternateContent><Choice><txbxContent>`+para("", "A box")+`</txbxContent></Choice><Fallback>`+para("", "A box")+`</Fallback></AlternateContent></r></p>`+
		`<tbl><tr>`+cell(`<gridSpan val="2"/>`, "Stock")+`</tr><tr>`+cell(`<vMerge val="restart"/>`, "Pears")+cell("", "4")+`</tr><tr>`+cell(`<vMerge/>`, "")+cell("", "5")+`</tr></tbl>`),
		`## Terms
3. Pay
   3(i) now
   3(ii) later
4. Ship
   4(i) by sea
It costs 10^3[footnote 2] at [the \*shop\*](https://example.com/)
A box
| Stock | Stock |
| --- | --- |
| Pears | 4 |
| Pears | 5 |
[footnote 2] Before tax.
[footer] Acme Ltd`)
}

func TestSlidesComeInTheOrderOfTheShow(t *testing.T) {
	shape := func(kind, text string) string {
		return `<sp><nvSpPr><nvPr><ph type="` + kind + `"/></nvPr></nvSpPr><txBody>` + para("", text) + `</txBody></sp>`
	}
	wantMarkdown(t, Office(`<presentation `+Namespace+`><sldIdLst><sldId id="9" r:id="s/2.xml"/><sldId id="8" r:id="s/1.xml"/></sldIdLst></presentation>`,
		Relations("slide", "s/1.xml", "slide", "s/2.xml"),
		"s/2.xml", "<sld>"+shape("body", "Point")+shape("title", "Plan")+shape("sldNum", "1")+"</sld>",
		"s/1.xml", `<sld `+Namespace+`><chart r:id="../chart.xml"/></sld>`,
		"s/_rels/1.xml.rels", Relations("chart", "../chart.xml", "notesSlide", "/notes.xml"),
		"chart.xml", `<chartSpace><ser><tx><v>Sales</v></tx><cat><pt idx="0"><v>May</v></pt></cat><val><pt idx="0"><v>7</v></pt></val></ser></chartSpace>`,
		"notes.xml", "<notes>"+shape("body", "Smile")+"</notes>"),
		"[page 1]\n# Plan\n- Point\n[page 2]\n[chart]\n| series | category | value |\n| --- | --- | --- |\n| Sales | May | 7 |\n[speaker's notes] Smile")
}

func epub(more ...string) []byte {
	return Zip(append(more, epubContainer, `<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>`,
		"b/book.opf", `<package><item id="a" href="a%20b.xhtml"/><item id="b" href="b.xhtml"/><itemref idref="b"/><itemref idref="a"/></package>`,
		"b/a b.xhtml", `<html><head><title/></head><body><p>Then.</p></body></html>`, "b/b.xhtml", `<h1>First</h1>`)...)
}

func TestEPUB(t *testing.T) { wantMarkdown(t, epub(), "# First\nThen.") }

func TestRTF(t *testing.T) {
	doc, err := RTF([]byte(`{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset238 Arial CE;}}{\*\generator X;}\pard\outlinelevel0 Title\par
\pard caf\'e9 {\f1 \'a3\'f3d\'9f} \u-10179?\u-8704? {\v unseen}{\pict\bin2 }}}10{\super 3}{\*\footnote\pard net} \{x\}\par
\trowd\intbl a\cell b\par c\cell\row\trowd\intbl 1\cell 2\cell\row\pard End}`))
	const want = "# Title\n\ncafé Łódź 😀 10^3 [net] {x}\n\n| a | b<br>c |\n| --- | --- |\n| 1 | 2 |\n\nEnd"
	if err != nil || doc.Markdown() != want {
		t.Errorf("got %+v, %v", doc, err)
	}
	if _, err := RTF([]byte(`{\rtf1 cut`)); !errors.Is(err, archive.ErrDamaged) {
		t.Errorf("a file that is cut short: %v", err)
	}
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for want, data := range map[string][]byte{
		"the limit is 1 MiB": word(para("", strings.Repeat("x", 2<<20))),
		"once unpacked":      word(`<tbl><tr><tc><tcPr><gridSpan val="60"/></tcPr>` + para("", strings.Repeat("x", 50_000)) + `</tc></tr></tbl>`),
		"damaged":            word("")[:200],
		"DRM":                epub("META-INF/encryption.xml", `<encryption><CipherReference URI="b/b.xhtml"/></encryption>`),
		"OpenDocument":       Zip("content.xml", "<a/>"),
		"unpack it":          Zip("a.txt", "a"),
	} {
		if _, err := Read(data, 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add(`<p><pPr><numPr><ilvl val="8"/><numId val="1"/></numPr></pPr></p><tbl><tr><tc/></tr></tbl>`)
	f.Add(`\u5\'\bin9 }`)
	f.Fuzz(func(_ *testing.T, body string) {
		_, _ = Read(word(body), 1<<20)
		_, _ = RTF([]byte(`{\rtf1 ` + body))
	})
}
