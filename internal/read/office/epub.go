package office

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/read/webpage"
	"github.com/errand/errand/internal/textutil"
)

const epubContainer = "META-INF/container.xml"

var errProtected = errors.New("the book is encrypted against copying (DRM); only the reader that it was bought for can open it")

// readEPUB reads a book's chapters in their order.
func readEPUB(file *archive.Archive) (*document.Document, error) {
	container, err := file.XML(epubContainer)
	if err != nil {
		return nil, err
	}
	name := container.Child("rootfiles", "rootfile").Attr("full-path")
	book, err := file.XML(name)
	if book == nil {
		return nil, cmp.Or(err, archive.ErrDamaged)
	}
	doc := &document.Document{Kind: "epub", Title: oneLine(book.Child("metadata", "title").Text())}
	for key, name := range map[string]string{"author": "creator", "published": "date", "language": "language"} {
		doc.SetMeta(key, oneLine(book.Child("metadata", name).Text()))
	}
	chapters := map[string]string{}
	for _, item := range book.All("item") {
		chapters[item.Attr("id")] = archive.Resolve(name, item.Attr("href"))
	}
	encrypted := encryptedFiles(file)
	// In XHTML any element may close itself. To an HTML parser, <title/> would hold the rest of the chapter.
	selfClosed := regexp.MustCompile(`<(title|script|style|textarea|iframe|a|div|span|p)(\s[^<>]*)?/>`)
	for _, entry := range book.All("itemref") {
		chapter := chapters[entry.Attr("idref")]
		if encrypted[chapter] {
			return nil, errProtected
		}
		data, err := file.Read(chapter)
		if err != nil {
			return nil, err
		}
		page, err := webpage.Parse(selfClosed.ReplaceAllString(textutil.Decode(data, "").Text, "<$1$2></$1>"), "")
		if err != nil {
			return nil, fmt.Errorf("%.100q: %w", chapter, err)
		}
		content := page.Document(true)
		doc.Blocks = append(doc.Blocks, content.Blocks...)
		for _, link := range content.Links {
			if strings.HasPrefix(link.URL, "http") {
				doc.Links = append(doc.Links, link)
			}
		}
	}
	return doc, nil
}

// encryptedFiles may be only the fonts, which free books scramble too.
func encryptedFiles(file *archive.Archive) map[string]bool {
	names := map[string]bool{}
	list, _ := file.XML("META-INF/encryption.xml") // most books have none
	for _, reference := range list.All("CipherReference") {
		names[archive.Resolve("", reference.Attr("URI"))] = true
	}
	return names
}
