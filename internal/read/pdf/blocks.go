package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/read/document"
)

const (
	bullets        = "•◦▪■●○‣∙·–-*"
	maxHeadingSize = 200 // bytes
)

// blocksOf takes short paragraphs in a font larger than the body's for headings, ranked by size.
func blocksOf(paragraphs []*paragraph) []document.Block {
	body := bodySize(paragraphs)
	texts := make([]string, len(paragraphs))
	headingSizes := make([]float64, len(paragraphs))
	var ranks []float64
	for i, p := range paragraphs {
		texts[i] = p.text()
		if n := len(p.lines); n > 0 && n <= 3 && p.lines[0].size >= 1.14*body && len(texts[i]) <= maxHeadingSize && hasLetters(texts[i]) {
			headingSizes[i] = math.Round(p.lines[0].size)
			if !slices.Contains(ranks, headingSizes[i]) {
				ranks = append(ranks, headingSizes[i])
			}
		}
	}
	slices.Sort(ranks)
	blocks := make([]document.Block, len(paragraphs))
	for i, p := range paragraphs {
		marker, rest, _ := strings.Cut(texts[i], " ")
		switch {
		case p.table != nil:
			blocks[i] = document.NewTextTable(p.table)
		case headingSizes[i] > 0:
			blocks[i] = document.NewHeading(min(6, len(ranks)-slices.Index(ranks, headingSizes[i])), document.Squeeze(texts[i]))
		case rest != "" && isBullet(marker):
			blocks[i] = document.Block{Kind: document.ListItem, Text: texts[i], Markdown: "- " + document.NewParagraph(rest).Markdown}
		default:
			blocks[i] = document.NewParagraph(texts[i])
		}
		blocks[i].Page = p.page
	}
	return blocks
}

// bodySize is the font size that most of the text has.
func bodySize(paragraphs []*paragraph) float64 {
	amounts := map[float64]int{}
	best := 0.0
	for _, p := range paragraphs {
		for _, line := range p.lines {
			size := math.Round(line.size*2) / 2
			amounts[size] += len(line.text)
			if amounts[size] > amounts[best] {
				best = size
			}
		}
	}
	return best
}

// text joins the lines that only wrapped, and keeps the break after one that ends short, as in an address or in code.
func (p *paragraph) text() string {
	var text strings.Builder
	for i, line := range p.lines {
		text.WriteString(line.text)
		if i == len(p.lines)-1 {
			text.WriteString(line.whole()[len(line.text):])
			break
		}
		next := p.lines[i+1]
		last, _ := utf8.DecodeLastRuneInString(line.text)
		first, _ := utf8.DecodeRuneInString(next.text)
		nextWord, _, _ := strings.Cut(next.text, " ")
		needs := next.width()*float64(len(nextWord))/float64(len(next.text)) + 2*line.size
		if unspaced(first) {
			needs = 3 * line.size
		}
		switch {
		case line.hyphenated:
			lastWord := line.text[strings.LastIndexByte(line.text, ' ')+1:]
			if !unicode.IsLower(first) || !unicode.IsLower(last) || strings.Contains(lastWord+nextWord, "-") {
				text.WriteByte('-')
			}
		case p.right-line.right > needs || p.width() < 14*line.size && !unspaced(last) && !unicode.IsLower(first):
			text.WriteByte('\n')
		case !unspaced(last) || !unspaced(first):
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// unspaced is true of Chinese, Japanese and Thai, whose lines wrap between any two characters.
func unspaced(r rune) bool {
	return r >= 0x2e80 && r <= 0x9fff || r >= 0xff00 && r <= 0xff9f || unicode.Is(unicode.Thai, r)
}

func hasLetters(text string) bool {
	letters := 0
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters++
		}
	}
	return letters >= 2 && letters*3 >= utf8.RuneCountInString(text)
}

func isBullet(word string) bool {
	return utf8.RuneCountInString(word) == 1 && strings.Contains(bullets, word)
}

// isMarker is true of what begins a list item: a bullet, "3." or "b)".
func isMarker(word string) bool {
	label := strings.TrimRight(strings.TrimPrefix(word, "("), ".)")
	numbered := len(label) <= 2 && strings.Trim(label, "0123456789") == "" || len(label) == 1 && strings.HasSuffix(word, ")")
	return isBullet(word) || label != "" && label != word && numbered
}

func startsWithMarker(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	return isMarker(first)
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(".:!?。！？”\"", last)
}
