package outbox

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/errand/errand/internal/secret"
)

// Message is what is said, before it is put in any service's words.
type Message struct {
	// Kind is "result", "refusal", "escalation", "summary" or "watch".
	Kind string `json:"kind"`
	// Title is errand's own words. Text may come from pages, models and issues, and is always shown as plain text.
	Title string `json:"title"`
	Text  string `json:"text"`
	Link  string `json:"link,omitempty"`
	// Data is for programs, and goes to plain webhooks only.
	Data json.RawMessage `json:"data,omitempty"`
}

func (m Message) redacted(mask func(string) string) Message {
	m.Title = secret.Redact(mask(m.Title))
	m.Text = secret.Redact(mask(m.Text))
	m.Data = secret.RedactJSON(m.Data, mask)
	return m
}

// Defuse keeps text from pinging anyone or ending its code block, by a space of no width. An e-mail address is left whole.
func Defuse(text string) string {
	var out strings.Builder
	var last rune
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			continue
		}
		if r == '`' && last == '`' || r == '!' && last == '<' {
			out.WriteRune('\u200b')
		}
		out.WriteRune(r)
		if r == '@' && (last > unicode.MaxASCII || !unicode.IsLetter(last) && !unicode.IsDigit(last)) {
			out.WriteRune('\u200b')
		}
		last = r
	}
	return out.String()
}

// Block is defused text as a code block of at most so many UTF-16 units, the strictest way to count. A cut is marked.
func Block(text string, limit int) string {
	const mark = "\n[cut: the rest is in errand]"
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	room := limit - len("\n```\n\n```") - len(mark)
	for at, r := range text {
		room -= utf16.RuneLen(r)
		if room < 0 {
			text = text[:at] + mark
			break
		}
	}
	return "\n```\n" + text + "\n```"
}
