package secret

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// reading is one way to take the text at some place: the character meant, and where it ends.
type reading struct {
	r   rune
	end int
}

// readings lists every character that the text at a place may stand for, under up to so many layers of escapes.
func readings(text string, at, layers int) []reading {
	if at >= len(text) {
		return nil
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	if layers == 0 || r != '%' && r != '\\' && r != '&' {
		return []reading{{r, at + size}}
	}
	below := layer{text, layers - 1}
	all := readings(text, at, layers-1)
	for _, sign := range all { // those added meanwhile are not ranged over
		var found []reading
		switch sign.r {
		case '%':
			found = below.percent(sign.end, nil)
		case '\\':
			found = below.backslash(sign.end)
		case '&':
			found = below.entity(sign.end)
		}
		for _, one := range found {
			if !slices.Contains(all, one) {
				all = append(all, one)
			}
		}
	}
	return all
}

// layer reads what follows the sign of an escape. Letters and digits stand as they are; other signs may be escaped in turn.
type layer struct {
	text  string
	depth int
}

// after lists the places that follow a sign.
func (l layer) after(at int, sign rune) (ends []int) {
	for _, got := range readings(l.text, at, l.depth) {
		if got.r == sign {
			ends = append(ends, got.end)
		}
	}
	return ends
}

func (l layer) hex(at int, prefix string, digits int) (rune, bool) {
	rest, ok := strings.CutPrefix(l.text[at:], prefix)
	if !ok || len(rest) < digits || strings.Trim(rest[:digits], "0123456789abcdefABCDEF") != "" {
		return 0, false
	}
	code, err := strconv.ParseUint(rest[:digits], 16, 31)
	return rune(code), err == nil
}

func (l layer) percent(at int, before []byte) (found []reading) {
	code, ok := l.hex(at, "", 2)
	if !ok {
		return nil
	}
	bytes := append(slices.Clip(before), byte(code))
	if len(before) == 0 {
		found = append(found, reading{code, at + 2}) // ASCII or Latin-1
	}
	if utf8.FullRune(bytes) {
		r, _ := utf8.DecodeRune(bytes)
		return append(found, reading{r, at + 2})
	}
	for _, next := range l.after(at+2, '%') {
		found = append(found, l.percent(next, bytes)...)
	}
	return found
}

func (l layer) backslash(at int) (found []reading) {
	if code, ok := l.hex(at, "x", 2); ok {
		return []reading{{code, at + 3}}
	}
	if code, ok := l.hex(at, "u", 4); ok {
		for _, next := range l.after(at+5, '\\') {
			if low, ok := l.hex(next, "u", 4); ok && utf16.IsSurrogate(code) {
				found = append(found, reading{utf16.DecodeRune(code, low), next + 5})
			}
		}
		return append(found, reading{code, at + 5})
	}
	for _, got := range readings(l.text, at, l.depth) {
		switch got.r {
		case 'n', 'r', 't', 'f', 'v':
			got.r = ' '
		case 'b':
			got.r = '\b'
		}
		found = append(found, got)
	}
	return found
}

func (l layer) entity(at int) (found []reading) {
	const limit = 10
	read := func(prefix string, from int) {
		rest := l.text[from:min(len(l.text), from+limit)]
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isNameRune))]
		for _, end := range l.after(from+len(name), ';') {
			r, _ := utf8.DecodeRuneInString(html.UnescapeString(prefix + name + ";"))
			found = append(found, reading{r, end})
		}
	}
	read("&", at)
	for _, next := range l.after(at, '#') {
		read("&#", next)
	}
	return found
}
