package secret

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Redacted stands in place of a credential that has no name.
const Redacted = "[redacted]"

// minKeyLength leaves out placeholders such as "ollama", which occur in ordinary text.
const minKeyLength = 8

// WithKeys gives a masker that also writes label in place of API keys and tokens.
func (m *Masker) WithKeys(label string, keys ...string) *Masker {
	for _, key := range keys {
		if len(key) >= minKeyLength {
			m = m.With(key, label)
		}
	}
	return m
}

// WithAddress gives a masker that also hides the parts of an address that can be its key, as in a webhook's or a hosted browser's:
// the account, the last segment of the path, and the query.
func (m *Masker) WithAddress(address string) *Masker {
	u, err := url.Parse(address)
	if err != nil {
		return m.With(address, Redacted)
	}
	// A short segment without a digit is a word such as "webhooks" or "chromium".
	const minWordlikeKey = 12
	segment := u.EscapedPath()[strings.LastIndex(u.EscapedPath(), "/")+1:]
	if len(segment) >= minWordlikeKey || strings.ContainsAny(segment, "0123456789") {
		m = m.WithKeys(Redacted, segment)
	}
	return m.With(u.User.String(), Redacted).WithKeys(Redacted, u.RawQuery)
}

// account matches the user and the password of an address, also of one that url.Parse refuses but a browser takes.
var account = regexp.MustCompile(`^([a-zA-Z][\w+.-]*://)[^/?#]*@`)

// WithoutAccount takes the user and the password out of an address.
func WithoutAccount(address string) string { return account.ReplaceAllString(address, "$1") }

const (
	// credentialName is how protocols and frameworks name a parameter, a header, a cookie or a JSON key that holds a credential.
	credentialName = `(?:[\w.-]*(?:token|secret|password|passwd|sess(?:ion)?[_-]?id|_session|api[_-]?key|access[_-]?key)|connect\.sid)`
	// queryOnlyName means a credential in an address, and may mean anything elsewhere.
	queryOnlyName = `(?:[\w-]*signature|key|sig|auth|sid|session|jwt)`
	jsonString    = `(?:[^"\\]|\\.)+`
)

var (
	isCredentialName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^` + credentialName + `$`) })
	isQueryOnlyName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^` + queryOnlyName + `$`) })
)

// IsCredential reports whether a parameter of an address holds a credential. Under a name such as key, a short value is an id.
func IsCredential(name, value string) bool {
	const minRandomLength = 16
	if isQueryOnlyName().MatchString(name) {
		return len(value) >= minRandomLength
	}
	return value != "" && isCredentialName().MatchString(name)
}

// credentialShapes match what is plainly a credential, whoever's it is. The first group is kept.
var credentialShapes = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		`()-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)`,
		`()\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35})`,
		`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
		`(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)[\w/-]+`,
		`(://)[^\s/:@"]+:[^\s/@"]+@`,
		`(?i)(\bBearer +|\bAuthorization"?: *"?\w+ +)[\w.~+/=-]{12,}`,
		`(?i)(cookies?\\?"? *[:=] *\\?["']?)[\w.$%-]+=(?:"[^"\s]*"|="[^"\s]*"|\\"|[^"\\\n])+`,
		`(?i)((?:[?&#;]|\\u0026)` + queryOnlyName + `=|` + credentialName + `=)[^\s&"'\\<>]+`,
		`(?i)(\b(?:x|api|private)-(?:` + credentialName + `|key): *)[^\s"'\\]+`,
		`(?i)(` + credentialName + `"\s*:\s*")` + jsonString,
		`(?i)("name"\s*:\s*"` + credentialName + `"\s*,\s*"value"\s*:\s*")` + jsonString,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

// Redact hides whatever has the shape of a credential, for text that leaves this machine. Mask known values first.
func Redact(text string) string {
	for _, pattern := range credentialShapes() {
		text = pattern.ReplaceAllString(text, "${1}"+Redacted)
	}
	return text
}

// RedactJSON masks and redacts value by value, so that the whole stays JSON. It gives nil for what is not JSON.
func RedactJSON(data json.RawMessage, mask func(string) string) json.RawMessage {
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return nil
	}
	redacted, _ := json.Marshal(redactValue("", value, mask)) // it has just been decoded
	return redacted
}

func redactValue(key string, value any, mask func(string) string) any {
	switch value := value.(type) {
	case string:
		// Some values are known only by their key, like that of "Cookie".
		prefix := key + `": "`
		if isCredentialName().MatchString(key) || Redact(prefix+value) != Redact(prefix)+Redact(value) {
			return Redacted
		}
		return Redact(mask(value))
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
			meaning := name
			if label, isPair := value["name"].(string); isPair && name == "value" { // as in a list of cookies or headers
				meaning = label
			}
			clean[Redact(mask(name))] = redactValue(meaning, item, mask)
		}
		return clean
	}
	return value
}
