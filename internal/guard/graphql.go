package guard

import (
	"encoding/json"
	"slices"
	"strings"
)

// isQuery reports whether every operation of a GraphQL request, or of a batch, is written out and only reads.
func isQuery(r *Request, inAddress []Field) bool {
	if slices.ContainsFunc(inAddress, func(f Field) bool { return f.Name == "query" && !onlyReads(f.Value) }) {
		return false
	}
	fields := r.fields()
	if strings.HasPrefix(r.header("Content-Type"), "application/graphql") && len(fields) == 1 && fields[0].Name == "body" {
		return onlyReads(fields[0].Value)
	}
	var batch []json.RawMessage
	if json.Unmarshal(r.Body, &batch) != nil {
		return holdsQueries(fields, "query")
	}
	return len(batch) > 0 && !slices.ContainsFunc(batch, func(one json.RawMessage) bool { return !holdsQueries(jsonFields(nil, "", one, 0), "query") })
}

// holdsQueries looks at every field of the name, in any case: JSON may repeat a key.
func holdsQueries(fields []Field, name string) (found bool) {
	for _, f := range fields {
		if strings.EqualFold(f.Name, name) {
			if found = true; !onlyReads(f.Value) {
				return false
			}
		}
	}
	return found
}

// isSocketQuery reads a message of graphql-ws, or of the protocol before it.
func isSocketQuery(message []byte) bool {
	var m struct{ Type string }
	if json.Unmarshal(message, &m) != nil {
		return false
	}
	fields := jsonFields(nil, "", message, 0)
	if m.Type == "subscribe" || m.Type == "start" || slices.ContainsFunc(fields, func(f Field) bool { return f.Name == "payload.query" }) {
		return holdsQueries(fields, "payload.query")
	}
	return slices.Contains([]string{"connection_init", "connection_terminate", "ping", "pong", "complete", "stop"}, m.Type)
}

// onlyReads reports whether a document is made of queries, subscriptions and fragments alone.
func onlyReads(document string) bool {
	depth, definitions, between := 0, 0, true
	for rest := document; rest != ""; {
		length := tokenLength(rest)
		if length == 0 {
			return false
		}
		token := rest[:length]
		if rest = rest[length:]; token[0] == '#' || strings.Trim(token, " \t\r\n,") == "" {
			continue
		}
		if between {
			if !slices.Contains([]string{"query", "subscription", "fragment", "{"}, token) {
				return false
			}
			definitions, between = definitions+1, false
		}
		switch token {
		case "{", "(", "[":
			depth++
		case "}", ")", "]":
			if depth--; depth < 0 {
				return false
			}
			between = depth == 0 && token == "}"
		}
	}
	return between && definitions > 0
}

// tokenLength measures the name, string, comment or sign with which text begins. It is 0 for a string without an end.
func tokenLength(text string) int {
	upTo := func(ends func(rune) bool) int {
		if end := strings.IndexFunc(text, ends); end >= 0 {
			return max(1, end)
		}
		return len(text)
	}
	switch {
	case text[0] == '#':
		return upTo(func(r rune) bool { return r == '\n' || r == '\r' })
	case strings.HasPrefix(text, `"""`):
		for at := 3; at < len(text); at++ {
			if strings.HasPrefix(text[at:], `\"""`) {
				at += 3
			} else if strings.HasPrefix(text[at:], `"""`) {
				return at + 3
			}
		}
		return 0
	case text[0] == '"':
		for at := 1; at < len(text) && text[at] != '\n' && text[at] != '\r'; at++ {
			switch text[at] {
			case '\\':
				at++
			case '"':
				return at + 1
			}
		}
		return 0
	}
	return upTo(func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') })
}
