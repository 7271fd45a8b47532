package outbox

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

// Message is what is said, before it is put in any service's words.
type Message struct {
	// Kind is "result", "refusal", "escalation" or "summary".
	Kind string `json:"kind"`
	// Title is errand's own words. Text may come from pages, models and issues, and is always shown as plain text.
	Title string `json:"title"`
	Text  string `json:"text"`
	Link  string `json:"link,omitempty"`
	// Data is for programs, and goes to plain webhooks only.
	Data json.RawMessage `json:"data,omitempty"`
}

const redacted = "[redacted]"

// credentials match what is plainly a key, whoever's it is. The first group is kept.
var credentials = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		`()-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)`,
		`()\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35})`,
		`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
		`(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)[\w/-]+`,
		`(://)[^\s/:@"]+:[^\s/@"]+@`,
		`(?i)(\bBearer +|\bAuthorization"?: *"?\w+ +)[\w.~+/=-]{12,}`,
		`(?i)((?:[?&#;]|\\u0026)(?:[\w-]*(?:token|secret|password|passwd|signature|session_?id|api_?key)|key|sig|auth)=)[^\s&"'\\<>]+`,
		`(?i)((?:token|secret|password|api[_-]?key)"\s*:\s*")(?:[^"\\]|\\.)+`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

// Redact hides the values that mask knows, and whatever else has the shape of a credential.
func Redact(text string, mask func(string) string) string {
	text = mask(text)
	for _, pattern := range credentials() {
		text = pattern.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}

func (m Message) redacted(mask func(string) string) Message {
	m.Title, m.Text = Redact(m.Title, mask), Redact(m.Text, mask)
	decoder := json.NewDecoder(strings.NewReader(string(m.Data)))
	decoder.UseNumber()
	var data any
	if m.Data = nil; decoder.Decode(&data) == nil {
		m.Data, _ = json.Marshal(redactValue("", data, mask))
	}
	return m
}

// redactValue goes value by value, so that the whole stays JSON.
func redactValue(key string, value any, mask func(string) string) any {
	switch value := value.(type) {
	case string:
		if named := key + `":"x`; Redact(named, strings.Clone) != named {
			return redacted
		}
		return Redact(value, mask)
	case json.Number:
		if masked := mask(value.String()); masked != value.String() {
			return masked
		}
	case []any:
		for i := range value {
			value[i] = redactValue(key, value[i], mask)
		}
	case map[string]any:
		clean := map[string]any{}
		for name, item := range value {
			clean[Redact(name, mask)] = redactValue(name, item, mask)
		}
		return clean
	}
	return value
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
func Block(text string, most int) string {
	const mark = "\n[cut: the rest is in errand]"
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	room := most - len("\n```\n\n```") - len(mark)
	for at, r := range text {
		if room -= utf16.RuneLen(r); room < 0 {
			text = text[:at] + mark
			break
		}
	}
	return "\n```\n" + text + "\n```"
}
