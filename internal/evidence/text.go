package evidence

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/errand/errand/internal/textutil"
)

// Text is a source made ready for searching.
type Text struct {
	raw    string
	joined string // the tokens, each with a space before and after
	tokens []token
}

// token is a word, a number, a sign, or one character of a script without spaces.
type token struct{ at, start, end int } // in joined, and in raw

// NewText indexes a source.
func NewText(raw string) *Text {
	t := &Text{raw: raw}
	joined := []byte{' '}
	eachToken(raw, func(word string, start, end int) {
		t.tokens = append(t.tokens, token{len(joined), start, end})
		joined = append(append(joined, word...), ' ')
	})
	t.joined = string(joined)
	return t
}

// Words cuts text into the tokens that quotes are compared by.
func Words(text string) (words []string) {
	eachToken(text, func(word string, _, _ int) { words = append(words, word) })
	return words
}

// Find looks for a quote, whole words only, and returns it as the source has it. Letter case, spacing and punctuation
// may differ, but not signs or the marks within a number. An ellipsis may stand for a short stretch.
func (t *Text) Find(quote string) (string, bool) {
	start, end, found := t.span(quote)
	return t.raw[start:end], found
}

// span gives the bytes of the source that a quote covers.
func (t *Text) span(quote string) (start, end int, found bool) {
	if first, last, ok := t.locate(Words(quote), 0); ok {
		return t.tokens[first].start, t.tokens[last].end, true
	}
	const maxGap = 40 // tokens
	var pieces [][]string
	for piece := range strings.SplitSeq(strings.ReplaceAll(quote, "…", "..."), "...") {
		if words := Words(piece); len(words) > 0 {
			pieces = append(pieces, words)
		}
	}
	for from := 0; len(pieces) > 1; {
		first, last, ok := t.locate(pieces[0], from)
		if !ok {
			break
		}
		for _, piece := range pieces[1:] {
			next, end, found := t.locate(piece, last+1)
			if ok = found && next-last <= maxGap; !ok {
				break
			}
			last = end
		}
		if ok { // with what the ellipsis hid, which may be a "not"
			return t.tokens[first].start, t.tokens[last].end, true
		}
		from = first + 1
	}
	return 0, 0, false
}

// locate returns the first and last token of words, at or after the token from.
func (t *Text) locate(words []string, from int) (first, last int, ok bool) {
	if len(words) == 0 || from >= len(t.tokens) {
		return 0, 0, false
	}
	offset := t.tokens[from].at - 1
	at := strings.Index(t.joined[offset:], " "+strings.Join(words, " ")+" ")
	if at < 0 {
		return 0, 0, false
	}
	first = sort.Search(len(t.tokens), func(i int) bool { return t.tokens[i].at > offset+at })
	return first, first + len(words) - 1, true
}

func eachToken(text string, visit func(word string, start, end int)) {
	start := -1
	var before rune
	flush := func(end int) {
		if start >= 0 {
			if word := canonical(text[start:end]); word != "" {
				visit(word, start, end)
			}
		}
		start = -1
	}
	for i, r := range text {
		_, size := utf8.DecodeRuneInString(text[i:])
		after, _ := utf8.DecodeRuneInString(text[i+size:])
		switch {
		case unspaced(r) || unicode.Is(unicode.Sc, r) || strings.ContainsRune("%+<>=", r):
			flush(i)
			start = i
			flush(i + size)
		case inWord(r):
			if start >= 0 && unicode.IsDigit(before) && unicode.IsLetter(r) { // 5kg is 5 kg
				flush(i)
			}
			if start < 0 {
				start = i
			}
		case (r == '.' || r == ',') && unicode.IsDigit(before) && unicode.IsDigit(after), r == '\u00ad':
		case (r == '-' || r == '−') && unicode.IsDigit(after) && !inWord(before) && before != '-':
			flush(i)
			start = i
		default:
			flush(i)
		}
		before = r
	}
	flush(len(text))
}

func canonical(word string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '−':
			return '-'
		case '\u00ad', ' ':
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(word))
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// CountWords estimates the words of a text in any script.
func CountWords(text string) int {
	characters := 0
	for _, r := range text {
		if unspaced(r) {
			characters++
		}
	}
	return max(len(strings.Fields(text)), characters/2)
}

func unspaced(r rune) bool { return textutil.Unspaced(r) && inWord(r) }
