package schematool

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/llm/wire"
)

// speech streams the text argument of the reply tool while the JSON around it is still being written.
type speech struct {
	tool    string
	out     wire.Text
	name    string // of the tool being called, once known
	pending string
	inText  bool
	over    bool
}

const maxPreamble = 512

func (s *speech) take(piece string) {
	if s.over {
		return
	}
	s.pending += piece
	if !s.inText && !s.findText() {
		s.over = len(s.pending) > maxPreamble
		return
	}
	n, closed := wholeCharacters(s.pending)
	var text string
	if json.Unmarshal([]byte(`"`+s.pending[:n]+`"`), &text) != nil {
		s.over = true
		return
	}
	s.out.Add(text)
	s.pending, s.over = s.pending[n:], closed
}

// findText moves past {"name":"reply","arguments":{"text":" once all of that has come.
func (s *speech) findText() bool {
	parts := strings.SplitN(s.pending, `"`, 10)
	if len(parts) > 4 && strings.TrimSpace(parts[0]) == "{" && parts[1] == "name" {
		s.name = parts[3]
	}
	if len(parts) < 10 || s.name != s.tool || parts[5] != "arguments" || parts[7] != "text" || strings.TrimSpace(parts[8]) != ":" {
		return false
	}
	s.pending, s.inText = parts[9], true
	return true
}

// wholeCharacters measures the start of a JSON string's body that can be decoded already, and says if the string ends there.
func wholeCharacters(body string) (n int, closed bool) {
	for n < len(body) {
		rest := body[n:]
		_, size := utf8.DecodeRuneInString(rest)
		switch {
		case rest[0] == '"':
			return n, true
		case !utf8.FullRuneInString(rest):
			return n, false
		case strings.HasPrefix(rest, `\u`):
			size = 6
			isHighHalf := len(rest) >= 4 && strings.ContainsAny(rest[2:3], "dD") && strings.ContainsAny(rest[3:4], "89abAB")
			if isHighHalf && len(rest) < 12 {
				return n, false
			}
			if isHighHalf && rest[6:8] == `\u` && strings.ContainsAny(rest[8:9], "dD") && strings.ContainsAny(rest[9:10], "cdefCDEF") {
				size = 12
			}
		case rest[0] == '\\':
			size = 2
		}
		if size > len(rest) {
			break
		}
		n += size
	}
	return n, false
}
