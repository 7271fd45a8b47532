package secret

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
)

const (
	// minStub is the least of a value that is masked next to an ellipsis.
	minStub = 4
	// minUnmarked is the same where nothing marks the cut. It must also be half of the value.
	minUnmarked = 12
	// maxEncodingDepth is how often a character may have been escaped over again.
	maxEncodingDepth = 3
	maxPlaces        = 200
)

// Masker hides values however a page writes them. It never changes, and a nil Masker hides nothing.
//
// Each character may be in either case, percent-encoded, escaped as in JSON or a script, or an HTML entity.
// The whole may be in Base64 or hexadecimal, and cut short at either end.
type Masker struct {
	forms  []form
	starts [256]bool
}

// form is one way to write a value.
type form struct {
	runes []rune
	label string
	// number must stand by itself, or a PIN would be found in every longer figure.
	number bool
}

// With gives a masker that also writes label in place of value.
func (m *Masker) With(value, label string) *Masker {
	next := &Masker{}
	if m != nil {
		next.forms, next.starts = slices.Clone(m.forms), m.starts
	}
	for _, text := range writings(value) {
		f := form{runes: []rune(text), label: label, number: strings.Trim(text, "0123456789") == ""}
		if text == "" || slices.ContainsFunc(next.forms, func(known form) bool { return slices.Equal(known.runes, f.runes) }) {
			continue
		}
		next.forms = append(next.forms, f)
		for _, start := range []string{text, strings.ToLower(text), strings.ToUpper(text), "%", `\`, "&", "…", ".", "{"} {
			next.starts[start[0]] = true
		}
	}
	// The longest first, for a value that begins with another.
	slices.SortStableFunc(next.forms, func(a, b form) int { return len(b.runes) - len(a.runes) })
	return next
}

func writings(value string) []string {
	const minEncoded = 6
	texts := []string{strings.Join(strings.Fields(value), " ")}
	if len(value) < minEncoded {
		return texts
	}
	texts = append(texts, hex.EncodeToString([]byte(value)))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		texts = append(texts, encoding.EncodeToString([]byte(value)))
		// Within a longer text, as in user:password, it starts at any of three offsets and shares its outer characters.
		for offset, shared := range []int{0, 2, 3} {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			texts = append(texts, encoded[shared:(offset+len(value))*8/6])
		}
	}
	return texts
}

// Mask gives text with a label in place of each value.
func (m *Masker) Mask(text string) string {
	if m == nil {
		return text
	}
	var out strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if !m.starts[text[at]] {
			continue
		}
		if _, length := placeholderAt(text[at:]); length > 0 {
			at += length - 1
		} else if from, to, label := m.find(text, at); to > 0 {
			out.WriteString(text[copied:from])
			out.WriteString(label)
			copied, at = to, to-1
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// find gives the span of the longest value that begins at a place, or right after an ellipsis there.
func (m *Masker) find(text string, at int) (from, to int, label string) {
	gap, firsts := ellipsis(text[at:]), readings(text, at, maxEncodingDepth)
	for _, f := range m.forms {
		if gap == 0 && !slices.ContainsFunc(firsts, func(first reading) bool { return alike(first.r, f.runes[0]) }) {
			continue
		}
		count, length := follow(text[at:], f.runes)
		end := at + length
		switch {
		case count < min(minStub, len(f.runes)) || end <= to:
		case f.number && (count < len(f.runes) || !standsAlone(text, at, end)):
		case count == len(f.runes), count >= max(minUnmarked, len(f.runes)/2), isCut(text[end:]):
			from, to, label = at, end, f.label
		}
		for skip := 1; gap > 0 && !f.number && skip <= len(f.runes)-minStub; skip++ {
			if count, length := follow(text[at+gap:], f.runes[skip:]); skip+count == len(f.runes) && at+gap+length > to {
				from, to, label = at+gap, at+gap+length, f.label
			}
		}
	}
	return from, to, label
}

func ellipsis(text string) int {
	if strings.HasPrefix(text, "…") || strings.HasPrefix(text, "...") {
		return 3
	}
	return 0
}

// isCut reports whether an ellipsis comes next, perhaps after a space or half an escape.
func isCut(rest string) bool {
	const maxEscape = 8
	if rest != "" && strings.ContainsRune(`%\& `, rune(rest[0])) {
		rest = rest[:min(len(rest), maxEscape+3)]
		if rest[0] != ' ' {
			return strings.Contains(rest, "…") || strings.Contains(rest, "...")
		}
		rest = rest[1:]
	}
	return ellipsis(rest) > 0
}

func standsAlone(text string, from, to int) bool {
	digit := func(at int) bool { return at >= 0 && at < len(text) && text[at] >= '0' && text[at] <= '9' }
	afterEscape := from >= 3 && text[from-3] == '%'
	inRef := from >= 1 && text[from-1] == 'e' && (from == 1 || !unicode.IsLetter(rune(text[from-2])))
	return (afterEscape || !digit(from-1)) && !digit(to) && !inRef
}

// follow counts the runes with which text can be read to begin, and the most bytes that they take.
func follow(text string, runes []rune) (count, length int) {
	// "%25" is one percent sign or three characters, so several places may have been reached.
	var here, there [8]int
	places, next := here[:1], there[:0]
	for ; count < len(runes); count++ {
		want := runes[count]
		for i := 0; i < len(places); i++ {
			for _, got := range readings(text, places[i], maxEncodingDepth) {
				if alike(got.r, want) && !slices.Contains(next, got.end) {
					next = append(next, got.end)
				}
				if count > 0 && runes[count-1] == ' ' && alike(got.r, ' ') && !slices.Contains(places, got.end) && len(places) < maxPlaces {
					places = append(places, got.end) // white space counts as one
				}
			}
		}
		if len(next) == 0 {
			break
		}
		length, places, next = slices.Max(next), next, places[:0]
	}
	return count, length
}

func alike(got, want rune) bool {
	return got == want || want == ' ' && (got == '+' || unicode.IsSpace(got)) || unicode.ToLower(got) == unicode.ToLower(want)
}
