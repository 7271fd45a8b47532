package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/norm"

	"github.com/errand/errand/internal/read/document"
)

// box is a rectangle on a page that has been turned so that its text runs to the right, with y growing downwards.
type box struct{ left, top, right, bottom float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.bottom - b.top }

func (b box) union(o box) box {
	return box{min(b.left, o.left), min(b.top, o.top), max(b.right, o.right), max(b.bottom, o.bottom)}
}

func (b box) overlapX(o box) float64 { return min(b.right, o.right) - max(b.left, o.left) }
func (b box) overlapY(o box) float64 { return min(b.bottom, o.bottom) - max(b.top, o.top) }

// word is a run of characters without white space.
type word struct {
	box
	text       string
	size       float64 // of its font
	hyphenated bool    // it ends its line with a hyphen, which text leaves out
}

type page struct {
	words            []word // in the order in which they are drawn
	links            []document.Link
	scanned, garbled bool
}

// pageReader reads the text of one loaded page.
type pageReader struct {
	*file
	page     requests.Page
	text     references.FPDF_TEXTPAGE
	quarters int  // how far its text is turned
	mirrored bool // its text is mostly right-to-left, and is laid out as its mirror image
}

func (f *file) readPage(number int) (page, error) {
	loaded, err := f.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: f.ref, Index: number - 1})
	if err != nil {
		return page{}, err
	}
	r := pageReader{file: f, page: requests.Page{ByReference: &loaded.Page}}
	defer func() { _, _ = f.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}) }()
	text, err := f.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: r.page})
	if err != nil {
		return page{}, err
	}
	r.text = text.TextPage
	defer func() { _, _ = f.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: r.text}) }()

	chars, err := r.characters()
	if err != nil {
		return page{}, err
	}
	unknown := 0
	for _, c := range chars {
		if c == unicode.ReplacementChar || unicode.Is(unicode.Co, c) || unicode.IsControl(c) && !unicode.IsSpace(c) && c != hyphenMark {
			unknown++
		}
	}
	r.quarters, r.mirrored = r.turn(len(chars)), isMostlyRightToLeft(chars)
	p := page{words: r.words(chars), garbled: unknown > 10 && unknown*4 > len(chars)}
	p.scanned = len(chars) < 80 && r.showsPicture(len(p.words) > 0)
	p.links = r.links(p.words)
	p.words = r.addFields(p.words)
	return p, nil
}

// PDFium puts one of these in place of a hyphen that ends a line.
const (
	hyphenMark     = 0x02
	hyphenTextMark = 0xfffe
)

// characters gives one rune for each of PDFium's character indices.
func (r *pageReader) characters() ([]rune, error) {
	count, err := r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: r.text})
	if err != nil || count.Count <= 0 {
		return nil, err
	}
	all, err := r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: r.text, Count: count.Count})
	if err != nil {
		return nil, err
	}
	chars := []rune(all.Text)
	if len(chars) == count.Count {
		return chars, nil
	}
	chars = make([]rune, count.Count) // some were left out or take two places, so ask for each
	for i := range chars {
		c, err := r.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: r.text, Index: i})
		if err != nil {
			return nil, err
		}
		chars[i] = rune(c.Unicode)
	}
	return chars, nil
}

func (r *pageReader) words(chars []rune) []word {
	if slices.ContainsFunc(chars, readsLeftwards) {
		return r.bidiWords(chars)
	}
	var words []word
	start := 0
	for i := 0; i <= len(chars); i++ {
		hyphen := i < len(chars) && (chars[i] == hyphenMark || chars[i] == hyphenTextMark)
		if i < len(chars) && !hyphen && !unicode.IsSpace(chars[i]) {
			continue
		}
		if text := spell(chars[start:i]); text != "" {
			first := r.charBox(start)
			w := word{box: first, text: text, hyphenated: hyphen}
			if i-1 > start {
				w.box = first.union(r.charBox(i - 1))
			}
			if n := len(words); n > 0 && math.Abs(words[n-1].height()-first.height()) < 0.01 {
				w.size = words[n-1].size
			} else {
				w.size = r.fontSize(start)
			}
			words = append(words, w)
		}
		start = i + 1
	}
	return words
}

// spell writes ligatures and the look-alikes of Chinese characters as the letters that one would search for.
func spell(chars []rune) string {
	var text strings.Builder
	for i := 0; i < len(chars); i++ {
		c := chars[i]
		if utf16.IsSurrogate(c) && i+1 < len(chars) {
			i++
			c = utf16.DecodeRune(c, chars[i])
		}
		switch {
		case c >= 0xfb00 && c <= 0xfb06 || c >= 0x2f00 && c <= 0x2fd5 || c >= 0xfb50 && c <= 0xfefc:
			text.WriteString(norm.NFKC.String(string(c)))
		case c == 0xf0b7 || c == 0xf0a7: // bullets in the Symbol and Wingdings fonts
			text.WriteRune('•')
		case !unicode.IsControl(c) && c != 0xfeff:
			text.WriteRune(c)
		}
	}
	return text.String()
}

// turn is the number of quarter turns, anticlockwise, that most of a sample of characters have.
func (r *pageReader) turn(count int) int {
	var votes [4]int
	for i := 0; i < count; i += count/9 + 1 {
		if m, err := r.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: r.text, Index: i}); err == nil {
			votes[int(math.Round(math.Atan2(float64(m.Matrix.B), float64(m.Matrix.A))/(math.Pi/2)))&3]++
		}
	}
	best := 0
	for quarters, n := range votes {
		if n > votes[best] {
			best = quarters
		}
	}
	return best
}

func (r *pageReader) upright(rect structs.FPDF_FS_RECTF) box {
	left, right := float64(min(rect.Left, rect.Right)), float64(max(rect.Left, rect.Right))
	b := box{left, -float64(max(rect.Top, rect.Bottom)), right, -float64(min(rect.Top, rect.Bottom))}
	for range r.quarters {
		b = box{-b.bottom, b.left, -b.top, b.right}
	}
	if r.mirrored {
		b.left, b.right = -b.right, -b.left
	}
	return b
}

func (r *pageReader) charBox(index int) box {
	loose, err := r.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: r.text, Index: index})
	if err != nil {
		return box{}
	}
	return r.upright(loose.Rect)
}

func (r *pageReader) fontSize(index int) float64 {
	size, err := r.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: r.text, Index: index})
	if err != nil {
		return 10
	}
	scale := 1.0
	if m, err := r.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: r.text, Index: index}); err == nil {
		scale = math.Hypot(float64(m.Matrix.C), float64(m.Matrix.D))
	}
	return max(1, math.Abs(size.FontSize)*scale)
}

// showsPicture looks for an image; with large set, for one that covers most of the page, as a scan with a stamp on it does.
func (r *pageReader) showsPicture(large bool) bool {
	count, err := r.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: r.page})
	if err != nil {
		return false
	}
	size, err := r.GetPageSize(&requests.GetPageSize{Page: r.page})
	if err != nil {
		return false
	}
	for i := range min(count.Count, 100) {
		object, err := r.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: r.page, Index: i})
		if err != nil {
			continue
		}
		kind, err := r.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil || kind.Type != enums.FPDF_PAGEOBJ_IMAGE && (large || kind.Type != enums.FPDF_PAGEOBJ_FORM) {
			continue
		}
		b, err := r.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
		if !large || err == nil && float64((b.Right-b.Left)*(b.Top-b.Bottom)) > 0.7*size.Width*size.Height {
			return true
		}
	}
	return false
}

const maxLinksOnPage = 500

func (r *pageReader) links(words []word) []document.Link {
	var links []document.Link
	for position := 0; position < maxLinksOnPage; {
		next, err := r.FPDFLink_Enumerate(&requests.FPDFLink_Enumerate{Page: r.page, StartPos: position})
		if err != nil || next.Link == nil || next.NextStartPos == nil || *next.NextStartPos <= position {
			break
		}
		position = *next.NextStartPos
		action, err := r.FPDFLink_GetAction(&requests.FPDFLink_GetAction{Link: *next.Link})
		if err != nil || action.Action == nil {
			continue
		}
		uri, err := r.FPDFAction_GetURIPath(&requests.FPDFAction_GetURIPath{Document: r.ref, Action: *action.Action})
		if err != nil || uri.URIPath == nil || !strings.HasPrefix(*uri.URIPath, "http") && !strings.HasPrefix(*uri.URIPath, "mailto:") {
			continue
		}
		link := document.Link{URL: document.Squeeze(document.Printable(*uri.URIPath)), Main: true}
		if area, err := r.FPDFLink_GetAnnotRect(&requests.FPDFLink_GetAnnotRect{Link: *next.Link}); err == nil && area.Rect != nil {
			link.Before, link.Text, link.After = wordsAround(words, r.upright(*area.Rect))
		}
		links = append(links, link)
	}
	return links
}

func wordsAround(words []word, area box) (before, inside, after string) {
	const contextWords = 8
	first, end := -1, -1
	for i, w := range words {
		if w.overlapX(area) > min(w.width(), area.width())/2 && w.overlapY(area) > min(w.height(), area.height())/2 {
			if first < 0 {
				first = i
			}
			end = i + 1
		}
	}
	if first < 0 {
		return "", "", ""
	}
	return joinWords(words[max(0, first-contextWords):first]), joinWords(words[first:end]), joinWords(words[end:min(len(words), end+contextWords)])
}

func joinWords(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}
