package pdf

import (
	"fmt"
	"strings"
	"testing"
)

// onePage writes a PDF whose font F1 is Helvetica. PDFium rebuilds the table of objects that it lacks.
func onePage(catalogKeys, pageKeys, fontKeys, content string, more ...string) []byte {
	out := "%PDF-1.4\n"
	for i, object := range append([]string{
		"<</Type/Catalog/Pages 2 0 R" + catalogKeys + ">>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R" + pageKeys +
			"/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica" + fontKeys + ">>>>>>>>",
		"<<>>stream\n" + content + "\nendstream",
	}, more...) {
		out += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return []byte(out + "trailer <</Root 1 0 R>>")
}

func TestAFilledFormKeepsValuesBesideTheirLabels(t *testing.T) {
	const widget, fields = "<</Type/Annot/Subtype/Widget", "[5 0 R 6 0 R 7 0 R 8 0 R]"
	doc := mustRead(t, onePage("/AcroForm<</Fields"+fields+">>", "/Annots"+fields, "",
		show(10, 72, 700, "Name:")+show(10, 72, 680, "Country:")+show(10, 90, 600, "I accept")+show(10, 90, 580, "Send news"),
		widget+"/FT/Tx/T(a)/V(Ada Lovelace)/Rect[150 695 350 712]>>",
		widget+"/FT/Ch/Ff 131072/T(b)/V(no)/Opt[[(se)(Sweden)][(no)(Norway)]]/Rect[150 675 350 692]>>",
		widget+"/FT/Btn/T(c)/V/Yes/AS/Yes/Rect[72 598 84 610]>>",
		widget+"/FT/Btn/T(d)/V/Off/AS/Off/Rect[72 578 84 590]>>"))
	if got := strings.Join(strings.Fields(doc.Text()), " "); got != "[page 1] Name: Ada Lovelace Country: Norway ☒ I accept ☐ Send news" {
		t.Errorf("got %s", got)
	}
}

// The font draws the letters a to f for Hebrew and Arabic ones, and g for the ligature of lam and alef.
const toUnicode = `<<>>stream
begincmap 1 begincodespacerange <00> <ff> endcodespacerange
7 beginbfchar <61> <05e9> <62> <05dc> <63> <05d5> <64> <05dd> <65> <0633> <66> <0645> <67> <06440627> endbfchar endcmap
endstream`

func TestRightToLeft(t *testing.T) {
	for drawn, want := range map[string]string{
		"dcba 1,250.50 dcb dcba":            "שלום לום 1,250.50 שלום",
		"dcba OS 11 dcba":                   "שלום OS 11 שלום",
		"dcba 12% \\(dcb\\) dcba":           "שלום (לום) 12% שלום",
		"fge fge":                           "سلام سلام",
		"THE WORDS dcb dcba, ON PAGE 12 OK": "THE WORDS שלום לום, ON PAGE 12 OK",
	} {
		doc := mustRead(t, onePage("", "", "/ToUnicode 5 0 R", show(10, 300, 700, drawn), toUnicode))
		if got := doc.Blocks[0].Text; got != want {
			t.Errorf("%s: got %q, want %q", drawn, got, want)
		}
	}
	table := show(10, 100, 700, "dcb") + show(10, 400, 700, "dcba") + show(10, 100, 685, "7") + show(10, 400, 685, "dc")
	if got := mustRead(t, onePage("", "", "/ToUnicode 5 0 R", table, toUnicode)).Text(); got != "[page 1]\n\nשלום\tלום\nום\t7" {
		t.Errorf("a table's first column is its right one: got %q", got)
	}
}
