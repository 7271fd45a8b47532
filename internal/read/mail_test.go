package read

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

func readText(t *testing.T, reader *Reader, text string, opts Options) (*Document, error) {
	reader.Stdin = strings.NewReader(text)
	return reader.Read(t.Context(), "-", opts)
}

const message = `From: =?iso-8859-2?q?=A3ukasz?= <l@example.com>
Subject: Invoice
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=A

--A
Content-Type: multipart/alternative; boundary=B

--B

Plain
--B
Content-Type: text/html; charset=iso-8859-2
Content-Transfer-Encoding: quoted-printable

<p>Dzi=EAkuj=
=EA <b>bardzo</b>
--B--
--A
Content-Type: application/octet-stream; name="rows.csv"
Content-Transfer-Encoding: base64

YSxiCjEsMgo=
--A
Content-Disposition: attachment; filename=old.xls
Content-Transfer-Encoding: base64

0M8R4A==
--A--
`

func TestMail(t *testing.T) {
	doc, err := readText(t, &Reader{}, strings.ReplaceAll(message, "\n", "\r\n"), Options{})
	const want = "From: Łukasz <l@example.com>\nSubject: Invoice\n\nDziękuję bardzo\n\nAttachment: rows.csv\n\na\tb\n1\t2\n\nAttachment: old.xls"
	if err != nil || doc.Text() != want || len(doc.Notes) != 1 || !strings.Contains(doc.Notes[0], `"old.xls": it is left out`) {
		t.Errorf("got %+v, %v", doc, err)
	}
	for want, text := range map[string]string{
		"damaged":   strings.TrimSuffix(message, "--A--\n"),
		"encrypted": strings.Replace(message, "multipart/mixed", "multipart/encrypted", 1),
	} {
		if _, err := readText(t, &Reader{}, text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASavedPageKeepsItsLinks(t *testing.T) {
	doc, err := readText(t, &Reader{}, "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=A\n\n--A\nContent-Type: text/html\n"+
		"Content-Location: https://example.com/a/\n\n<p>See <a href=b>this</a> page\n--A\nContent-Type: text/css\n\np{}\n--A--\n", Options{})
	if err != nil || doc.Markdown() != "See [this](https://example.com/a/b) page" {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestANamedEncodingBeatsTheGuess(t *testing.T) {
	doc, err := readText(t, &Reader{}, "\xa3ukasz", Options{Encoding: "windows-1250"})
	if err != nil || doc.Text() != "Łukasz" || len(doc.Notes) > 0 {
		t.Errorf("got %+v, %v", doc, err)
	}
}

// scannedPDF has a page of text and two scanned ones. PDFium rebuilds the table of objects that it lacks.
const scannedPDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 3/Kids[3 0 R 4 0 R 5 0 R]/MediaBox[0 0 99 99]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/Contents 7 0 R>> endobj
5 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
6 0 obj <<>> stream
q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q
endstream endobj
7 0 obj <<>> stream
BT /F 9 Tf 9 50 Td (Typed) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`

func TestPicturesAreReadByAModel(t *testing.T) {
	var wide bytes.Buffer
	if err := png.Encode(&wide, image.NewGray(image.Rect(0, 0, 9000, 10))); err != nil {
		t.Fatal(err)
	}
	model := llmtest.Script().Then(llmtest.Say("Total: 12"))
	seeing := &Reader{Vision: func(context.Context) (llm.Model, error) { return model, nil }}
	blind := &Reader{Vision: func(context.Context) (llm.Model, error) { return nil, errors.New("there is none") }}

	doc, err := readText(t, seeing, wide.String(), Options{})
	if err != nil || doc.Kind != "image" || doc.Text() != "Total: 12" || !strings.Contains(doc.Notes[0], "can misread") {
		t.Fatalf("got %+v, %v", doc, err)
	}
	if size, _, _ := image.DecodeConfig(bytes.NewReader(model.Requests()[0].Messages[0].Images[0].Data)); size.Width != shrunkSide {
		t.Errorf("it was sent %d wide", size.Width)
	}
	if _, err := readText(t, blind, wide.String(), Options{}); err == nil || !strings.Contains(err.Error(), "a model with vision could read it: there is none") {
		t.Errorf("without a model: %v", err)
	}
	attached := strings.Replace(message, "0M8R4A==", base64.StdEncoding.EncodeToString(wide.Bytes()), 1)
	if _, err := readText(t, seeing, attached, Options{MaxPictures: -1}); err != nil || len(model.Requests()) != 1 {
		t.Errorf("with no pictures allowed: %v, after %d requests", err, len(model.Requests()))
	}

	doc, err = readText(t, seeing, scannedPDF, Options{MaxPictures: 1})
	if err != nil || doc.Text() != "[page 1]\n\nTotal: 12\n\n[page 2]\n\nTyped" || !strings.Contains(doc.Notes[1], "page 3 is scanned, and left unread") {
		t.Errorf("got %+v, %v", doc, err)
	}
	if _, err := readText(t, blind, strings.Replace(scannedPDF, "Contents 7", "Contents 6", 1), Options{}); err == nil || !strings.Contains(err.Error(), "is scanned") {
		t.Errorf("without a model: %v", err)
	}
}
