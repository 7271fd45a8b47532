package snapshot

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// Quote writes text as a JSON string, the one form in which a page's words stand next to errand's own.
func Quote(text string) string {
	return string(json.AppendEscape(make([]byte, 0, len(text)+2), text, 0))
}

// Shorten cuts text to a number of characters, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for at := range text {
		if limit == 0 {
			return strings.TrimRight(text[:at], " \u200d") + "…"
		}
		limit--
	}
	return text
}

// unreadable are characters that show nothing to a person: controls, direction marks, tags and the glyphs of icon fonts.
func unreadable(r rune) bool {
	const joiner, nonJoiner = '\u200d', '\u200c' // these shape emoji and several scripts
	return r != joiner && r != nonJoiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func isClean(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			return false
		}
	}
	return true
}

// clean folds white space as a browser does, and drops what can't be read.
func clean(text string) string {
	if isClean(text) {
		return text
	}
	out := make([]byte, 0, len(text))
	gap := false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			gap = len(out) > 0
		case r > ' ' && r <= '~' || !unreadable(r):
			if gap {
				out, gap = append(out, ' '), false
			}
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// isSeparator reports whether text is only the punctuation that stands between links.
func isSeparator(text string) bool {
	return strings.Trim(text, " |·•,;:/\\»«›‹>()[]-–—.") == ""
}

// plain writes page text bare, unless it could then pass for a node, a diff line or a marker.
func plain(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	switch {
	case text == "", strings.ContainsRune(`[" `, rune(text[0])), first == "+", first == "-", first == "~",
		strings.HasPrefix(rest, `"`), (rest == "" || rest == "loading") && groupRoles[first], outcomeWords[strings.TrimSuffix(first, ":")]:
		return Quote(text)
	}
	return text
}

var outcomeWords = set("changed unchanged navigated submitted blocked failed")

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// classWords splits class names into their words: "btn-primary isActive" has btn, primary, is and active.
func classWords(class string) []string {
	var words []string
	start := -1
	for i, r := range class + " " {
		if start >= 0 && (!unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(rune(class[i-1]))) {
			words, start = append(words, strings.ToLower(class[start:i])), -1
		}
		if start < 0 && unicode.IsLetter(r) {
			start = i
		}
	}
	return words
}

// lastWord is the end of a class name, which is where a state stands: "active" in "tab--active" and "isActive".
func lastWord(class string) string {
	if words := classWords(class); len(words) > 0 {
		return words[len(words)-1]
	}
	return ""
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// hasWords reports whether text is more than glyphs and punctuation.
func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// isInitials reports whether text is one or two capitals, as on an avatar.
func isInitials(text string) bool {
	return text != "" && len(text) <= 4 && utf8.RuneCountInString(text) <= 2 && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsUpper(r) })
}

// letters is text without its numbers and punctuation.
func letters(text string) string { return strings.Join(classWords(text), " ") }
