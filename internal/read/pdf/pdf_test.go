package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/errand/errand/internal/read/document"
)

// build writes a PDF with one content stream a page. F1 is Helvetica, and F2 a Japanese font that is not embedded.
func build(trailer, pageKeys string, pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
		`<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3
		/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>/FontDescriptor<</Type/FontDescriptor/FontName/HeiseiMin-W3/Flags 6
		/FontBBox[0 -141 1000 859]/Ascent 859/Descent -141/ItalicAngle 0/StemV 69/CapHeight 709>>>>]>>`,
		"<</Title(A report)/Author(Harbour board)/CreationDate(D:20250102030405Z)>>"}
	kids := ""
	for _, content := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R/F2 4 0 R>>>>/Contents %d 0 R%s>>", len(objects)+2, pageKeys),
			fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	out, offsets := "%PDF-1.4\n", ""
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(out))
		out += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R/Info 5 0 R%[4]s>>\nstartxref\n%d\n%%%%EOF\n",
		out, len(objects)+1, offsets, trailer, len(out))
}

func show(size, x, y int, lines ...string) (content string) {
	for i, line := range lines {
		content += fmt.Sprintf("BT /F1 %d Tf %d %d Td (%s) Tj ET\n", size, x, y-i*size*6/5, line)
	}
	return content
}

const scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"

func mustRead(t *testing.T, data []byte) *document.Document {
	t.Helper()
	doc, err := Read(t.Context(), data, "", drawAll)
	if err != nil {
		t.Fatal(err)
	}
	return doc.Document
}

func drawAll() int { return MaxPages }

func TestStructure(t *testing.T) {
	link := "/Annots[<</Subtype/Link/Rect[70 655 100 672]/A<</S/URI/URI(https://example.com/pier)>>>>]"
	doc := mustRead(t, build("", link,
		show(20, 72, 700, "The pier")+show(10, 72, 660, "Work on the new pier begins in the spring, and the con-", "struction will take two years, as was agreed.")+
			show(10, 72, 620, `\225 Stone`, `\225 Steel`),
		"",
		show(14, 72, 700, "Costs")+show(10, 72, 600, "Item")+show(10, 250, 600, "Price")+show(10, 72, 585, "Stone")+show(10, 250, 585, "1,200")))
	const want = "[page 1]\n\n# The pier\n\nWork on the new pier begins in the spring, and the construction will take two years, as was agreed.\n\n" +
		"- Stone\n- Steel\n\n[page 3]\n\n## Costs\n\n| Item | Price |\n| --- | --- |\n| Stone | 1,200 |"
	if got := doc.Markdown(); got != want {
		t.Errorf("got\n%s", got)
	}
	if doc.Pages != 3 || doc.Title != "A report" || doc.Meta["published"] != "2025-01-02" || len(doc.Notes) != 0 {
		t.Errorf("got %+v", doc)
	}
	if l := doc.Links[0]; l.URL != "https://example.com/pier" || l.Text != "Work" || !strings.HasPrefix(l.After, "on the new") {
		t.Errorf("got %+v", l)
	}
}

func TestColumnsInAnyOrderOfDrawing(t *testing.T) {
	left := []string{"The left column opens the story and", "runs on for a few lines until it has", "said all that it came here to say and", "then it ends."}
	right := []string{"The right column takes it from there", "and carries the story further down to", "the foot of the page."}
	title, across := show(18, 72, 740, "A title that runs right across both of the columns"), ""
	for i := range left {
		if across += show(10, 72, 700-12*i, left[i]); i < len(right) {
			across += show(10, 320, 700-12*i, right[i])
		}
	}
	want := "[page 1]\n\nA title that runs right across both of the columns\n\n" + strings.Join(left, " ") + "\n\n" + strings.Join(right, " ")
	inOrder := title + show(10, 72, 700, left...) + show(10, 320, 700, right...)
	for name, content := range map[string]string{
		"in order":     inOrder,
		"right first":  title + show(10, 320, 700, right...) + show(10, 72, 700, left...),
		"line by line": title + across,
		"turned":       "0 1 -1 0 790 0 cm\n" + inOrder,
	} {
		if got := mustRead(t, build("", "", content)).Text(); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestJapanese(t *testing.T) {
	content := ""
	for i, line := range []string{"港の新しい桟橋の工事は春に始", "まります。"} {
		hex := ""
		for _, unit := range utf16.Encode([]rune(line)) {
			hex += fmt.Sprintf("%04X", unit)
		}
		content += fmt.Sprintf("BT /F2 12 Tf 72 %d Td <%s> Tj ET\n", 700-16*i, hex)
	}
	if got := mustRead(t, build("", "", content)).Blocks[0].Text; got != "港の新しい桟橋の工事は春に始まります。" {
		t.Errorf("got %q", got)
	}
}

func TestNoTextSaysWhy(t *testing.T) {
	key := "<" + strings.Repeat("ab", 32) + ">"
	for want, data := range map[error][]byte{
		ErrBlank:     build("", "", ""),
		ErrDamaged:   []byte("%PDF-1.4\n1 0 obj\n<</Type"),
		ErrEncrypted: build("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", "", show(10, 72, 700, "secret")),
	} {
		if _, err := Read(t.Context(), data, "", drawAll); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestScannedPagesAreDrawn(t *testing.T) {
	result, err := Read(t.Context(), build("", "", show(10, 72, 700, "Cover"), scan, scan+show(8, 300, 20, "3")), "", func() int { return 1 })
	if err != nil || len(result.Scans) != 2 || result.Scans[0].Page != 2 || result.Scans[1].JPEG != nil {
		t.Fatalf("got %+v, %v", result, err)
	}
	if size, err := jpeg.DecodeConfig(bytes.NewReader(result.Scans[0].JPEG)); err != nil || size.Height != 2000 || size.Width > 1600 {
		t.Errorf("got %+v, %v", size, err)
	}
}

func TestLimits(t *testing.T) {
	long := strings.Replace(string(build("", "", "")), "/Count 1/", fmt.Sprintf("/Count %d/", MaxPages+1), 1)
	if _, err := Read(t.Context(), []byte(long), "", drawAll); err == nil || !strings.Contains(err.Error(), "the limit is 5000") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 * maxOpen { // a cancelled read must give its sandbox back
		if _, err := Read(ctx, build("", "", show(10, 72, 700, "x")), "", drawAll); err == nil {
			t.Error("a cancelled read worked")
		}
	}
	mustRead(t, build("", "", show(10, 72, 700, "Still works")))
}

func FuzzLayoutKeepsEveryWord(f *testing.F) {
	f.Add([]byte{0, 0, 9, 90, 0, 9, 0, 12, 9, 90, 12, 9, 0, 24, 200})
	f.Fuzz(func(t *testing.T, data []byte) {
		var words []word
		for ; len(data) >= 3; data = data[3:] {
			x, y := float64(data[0]), float64(data[1])
			words = append(words, word{box: box{x, y, x + float64(data[2]), y + 10}, text: "w", size: 10, hyphenated: data[2] == 1})
		}
		doc := document.Document{Blocks: blocksOf(layOut(words, 1))}
		if got := strings.Count(doc.Text(), "w"); got != len(words) {
			t.Errorf("%d words became %d", len(words), got)
		}
	})
}
