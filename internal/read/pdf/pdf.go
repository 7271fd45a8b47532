// Package pdf reads the text of PDFs in reading order, with PDFium in a WebAssembly sandbox that has no file system.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"strconv"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/errand/errand/internal/read/document"
)

// MaxPages is the length of the longest PDF that is read.
const MaxPages = 5000

// Why a PDF gives no text.
var (
	ErrEncrypted = errors.New("the PDF is encrypted and needs a password; save a copy without one, as with `qpdf --decrypt`")
	ErrScanned   = errors.New("the PDF is scanned: its pages are pictures with no text")
	ErrBlank     = errors.New("the PDF has no text: its pages are blank, or hold only drawings")
	ErrDamaged   = errors.New("the PDF is damaged or incomplete; download or save it again")
)

// Result is the text of a PDF, and the pages that have none because they are scanned.
type Result struct {
	*document.Document
	Scans []Scan
}

// Scan is a scanned page. JPEG is nil if it was not drawn.
type Scan struct {
	Page int
	JPEG []byte
}

// Read reads a PDF. The compiled engine is kept in cacheDir, unless that is empty.
// If there are scanned pages, wanted is asked how many of them to draw.
func Read(ctx context.Context, data []byte, cacheDir string, wanted func() int) (*Result, error) {
	instance, err := newInstance(ctx, cacheDir)
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = instance.Kill() }) // it fails only if closed already
	doc, err := read(instance, data, wanted)
	if !stopWatching() {
		return nil, ctx.Err()
	}
	instance.Close()
	return doc, err
}

// file is an open PDF.
type file struct {
	pdfium.Pdfium
	ref  references.FPDF_DOCUMENT
	form *references.FPDF_FORMHANDLE // nil if it has none
}

func read(instance pdfium.Pdfium, data []byte, wanted func() int) (*Result, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return nil, ErrEncrypted
	} else if err != nil {
		return nil, ErrDamaged
	}
	f := &file{Pdfium: instance, ref: opened.Document}
	count, err := f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.ref})
	if err != nil {
		return nil, ErrDamaged
	}
	if count.PageCount > MaxPages {
		return nil, fmt.Errorf("the PDF has %d pages, and the limit is %d; split it, as with `qpdf --split-pages`", count.PageCount, MaxPages)
	}
	defer f.openForm()()

	doc := &document.Document{Kind: "pdf", Pages: count.PageCount}
	var paragraphs []*paragraph
	var scanned, damaged, garbled []int
	for number := 1; number <= doc.Pages; number++ {
		page, err := f.readPage(number)
		switch {
		case err != nil:
			damaged = append(damaged, number)
			continue
		case page.scanned:
			scanned = append(scanned, number)
		case page.garbled:
			garbled = append(garbled, number)
		}
		doc.Links = append(doc.Links, page.links...)
		paragraphs = append(paragraphs, layOut(page.words, number)...)
	}
	switch {
	case len(paragraphs)+len(scanned) > 0:
	case len(damaged) > 0:
		return nil, ErrDamaged
	default:
		return nil, ErrBlank
	}
	NotePages(doc, damaged, "damaged, and left out")
	NotePages(doc, garbled, "set in fonts that do not say which letters they show, so some text is missing or wrong")
	doc.Blocks = blocksOf(paragraphs)
	f.describe(doc)
	return &Result{doc, f.draw(scanned, wanted)}, nil
}

// draw makes pictures of the first pages, large enough for small print.
func (f *file) draw(pages []int, wanted func() int) (scans []Scan) {
	const maxSide = 2000
	if len(pages) == 0 {
		return nil
	}
	limit := wanted()
	for i, number := range pages {
		scans = append(scans, Scan{Page: number})
		if i >= limit {
			continue
		}
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: f.ref, Index: number - 1}}
		drawn, err := f.RenderPageInPixels(&requests.RenderPageInPixels{Page: page, Width: maxSide, Height: maxSide})
		if err != nil {
			continue
		}
		var out bytes.Buffer
		if jpeg.Encode(&out, drawn.Result.RenderedImage, nil) == nil {
			scans[i].JPEG = out.Bytes()
		}
		drawn.Cleanup()
	}
	return scans
}

// NotePages adds a note such as "pages 2-4, 7 are" and what is said of them, unless there are no pages.
func NotePages(doc *document.Document, pages []int, what string) {
	var ranges []string
	for i := 0; i < len(pages); i++ {
		text := strconv.Itoa(pages[i])
		first := i
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		if i > first {
			text += "-" + strconv.Itoa(pages[i])
		}
		ranges = append(ranges, text)
	}
	if len(pages) == 1 {
		doc.Notes = append(doc.Notes, "page "+ranges[0]+" is "+what)
	} else if len(pages) > 1 {
		doc.Notes = append(doc.Notes, "pages "+strings.Join(ranges, ", ")+" are "+what)
	}
}

func (f *file) describe(doc *document.Document) {
	info := func(tag string) string {
		value, err := f.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: f.ref, Tag: tag})
		if err != nil {
			return ""
		}
		return document.Squeeze(document.Printable(value.Value))
	}
	doc.Title = info("Title")
	if doc.Title == "" || strings.EqualFold(doc.Title, "untitled") {
		if outline := doc.Outline(); len(outline) > 0 && outline[0].Page == 1 {
			doc.Title = outline[0].Text
		}
	}
	doc.SetMeta("author", info("Author"))
	doc.SetMeta("description", info("Subject"))
	doc.SetMeta("keywords", info("Keywords"))
	for key, tag := range map[string]string{"published": "CreationDate", "modified": "ModDate"} {
		stamp := strings.TrimPrefix(info(tag), "D:")
		if day, err := time.Parse("20060102", stamp[:min(8, len(stamp))]); err == nil {
			doc.SetMeta(key, day.Format(time.DateOnly))
		}
	}
}
