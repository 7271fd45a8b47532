// Package textutil has the few helpers for text that the standard library lacks.
package textutil

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Counted is a number with its noun, whose plural must be regular.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Clip keeps the first so many characters, and marks a cut after them.
func Clip(text string, limit int) string {
	if letters := []rune(text); len(letters) > limit {
		return string(letters[:limit]) + "…"
	}
	return text
}

// OneLine turns each run of white space into one space, and cuts the text to a width that includes the mark of the cut.
func OneLine(text string, width int) string {
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > width {
		letters = append(letters[:max(width-1, 0)], '…')
	}
	return string(letters)
}

// ContainsAny reports whether text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Unspaced reports a character of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
