package selector

import (
	"encoding/json"
	"strings"
)

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func isQuoted(text string) bool {
	return len(text) >= 2 && isQuote(text[0]) && text[len(text)-1] == text[0]
}

func unquote(text string) string {
	if text = strings.TrimSpace(text); !isQuoted(text) {
		return text
	}
	var plain string
	if json.Unmarshal([]byte(text), &plain) == nil {
		return plain
	}
	return strings.NewReplacer(`\\`, `\`, `\`+text[:1], text[:1]).Replace(text[1 : len(text)-1])
}

// split cuts text at each separator that is outside quotes and brackets.
func split(text, separator string) []string {
	var parts []string
	var quote byte
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		// An apostrophe inside a word opens nothing.
		case isQuote(c) && (i == 0 || strings.IndexByte(" =(:,[", text[i-1]) >= 0):
			quote = c
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+len(separator)
			i = start - 1
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth = max(0, depth-1)
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}
