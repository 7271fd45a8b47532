package passage

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A term is a hashed word or run of characters.
type term uint64

// Runs of characters match "Färbung" to "Farben" and "indexed" to "indices" in any language, with no stemmer or dictionary.
const gramSize = 4

// script tells how a run of letters is cut into terms.
type script int

const (
	separator  script = iota
	spaced            // words stand between spaces
	ideographs        // one or two characters make a word
	unspaced          // an alphabet without spaces
)

func scriptOf(r rune) script {
	switch {
	case r < utf8.RuneSelf:
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return spaced
		}
		return separator
	case !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsNumber(r):
		return separator
	case r < 0x0e00:
		return spaced
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) || r == 'ー':
		return ideographs
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan):
		return unspaced
	}
	return spaced
}

// fold drops what doesn't bear on a match: case, width, accents, and the addresses of Markdown links.
func fold(text string) []rune {
	text = norm.NFKC.String(withoutAddresses(text))
	folded := make([]rune, 0, len(text))
	for i, r := range text {
		switch {
		case r == 'ß':
			folded = append(folded, 's', 's')
			continue
		case 0x300 <= r && r <= 0x36f || r == '\u00ad':
			continue
		case 0xc0 <= r && r < 0x500 || 0x1e00 <= r && r < 0x2000: // Latin, Greek and Cyrillic
			if parts := norm.NFD.PropertiesString(text[i:]).Decomposition(); parts != nil {
				r, _ = utf8.DecodeRune(parts)
			}
		}
		folded = append(folded, unicode.ToLower(r))
	}
	return folded
}

func withoutAddresses(text string) string {
	if !strings.Contains(text, "](") {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "](")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		text = after[addressEnd(after):]
	}
}

// addressEnd returns the place after the bracket that closes a link's address, which may hold brackets of its own.
func addressEnd(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth < 0 {
				return i + 1
			}
		case ' ', '\n':
			return i
		}
	}
	return len(text)
}

// eachTerm calls visit with every term of text, its weight, and the place at which its word starts.
// A word is one term of weight 1; runs weigh less, since every word yields several.
func eachTerm(text []rune, visit func(t term, weight float64, at int)) {
	var padded []rune
	for start := 0; start < len(text); {
		kind := scriptOf(text[start])
		end := start + 1
		for end < len(text) && scriptOf(text[end]) == kind {
			end++
		}
		run := text[start:end]
		grams := func(run []rune, size int, weight float64) {
			for i := 0; i+size <= len(run); i++ {
				visit(hash(run[i:i+size], size), weight, start+i)
			}
		}
		switch kind {
		case spaced:
			visit(hash(run, 0), 1, start)
			if len(run) >= gramSize-1 && !unicode.IsDigit(run[0]) {
				padded = append(append(append(padded[:0], ' '), run...), ' ')
				grams(padded, gramSize, 0.4)
			}
		case ideographs:
			grams(run, 1, 0.5)
			grams(run, 2, 1)
		case unspaced:
			grams(run, min(3, len(run)), 0.3)
			grams(run, 5, 0.15)
		}
		start = end
	}
}

// hash is FNV-1a. The salt keeps a word apart from a run of the same characters.
func hash(text []rune, salt int) term {
	h := term(14695981039346656037) + term(salt)<<32
	for _, r := range text {
		h = (h ^ term(r)) * 1099511628211
	}
	return h
}
