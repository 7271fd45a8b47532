package snapshot

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Tokens estimates what text costs a model, erring on the high side. A real tokenizer would add 100 ms to the first call.
func Tokens(text string) int {
	tenths := 0
	for i := 0; i < len(text); {
		c, start := text[i], i
		i++
		switch {
		case isLower(c) || isUpper(c):
			for i < len(text) && (isLower(text[i]) || isUpper(text[i]) && isUpper(text[i-1])) {
				i++
			}
			tenths += wordTenths(text[start:i])
		case isDigit(c):
			for i < len(text) && i-start < 3 && isDigit(text[i]) {
				i++
			}
			tenths += 10
		case c == ' ':
			for i < len(text) && text[i] == ' ' {
				i++
			}
			// One space joins the word or mark after it, but never a number.
			if i-start > 1 || i < len(text) && isDigit(text[i]) {
				tenths += 10
			}
		case c < utf8.RuneSelf:
			tenths += 9
		default:
			r, size := utf8.DecodeRuneInString(text[start:])
			i = start + size
			tenths += runeTenths(r, size)
		}
	}
	return (tenths + 9) / 10
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func wordTenths(word string) int {
	vowels := 0
	for i := range len(word) {
		if strings.IndexByte("aeiouy", word[i]) >= 0 {
			vowels++
		}
	}
	if vowels*4 < len(word) || len(word) > 14 { // capitals, or hardly a word
		return max(10, len(word)*6)
	}
	return max(10, len(word)*3)
}

func runeTenths(r rune, size int) int {
	switch {
	case unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Arabic, unicode.Hebrew, unicode.Thai, unicode.Devanagari):
		return 7
	case unicode.In(r, unicode.Latin, unicode.Hiragana, unicode.Katakana, unicode.P):
		return 12
	case size == 3 && unicode.In(r, unicode.Han, unicode.Hangul):
		return 18
	}
	return size * 9
}
