package plain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/read/document"
)

const (
	// MaxDepth is the deepest nesting of JSON or XML that is read.
	MaxDepth = 200
	// Deeper levels are indented no further, which keeps the output linear in the input.
	maxIndent = 12
)

// ErrTooDeep refuses a document nested past MaxDepth.
var ErrTooDeep = fmt.Errorf("it is nested more than %d levels deep, which is the limit", MaxDepth)

// JSON lays out one JSON value, or JSON Lines, keeping the order of keys and every digit of numbers.
// A JSON Feed is read as a feed. An error names the line that is wrong.
func JSON(text, address string) (*document.Document, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	var values []json.RawMessage
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) && len(values) > 0 {
			break
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		values = append(values, value)
	}
	if doc := jsonFeed(values[0], address); doc != nil && len(values) == 1 {
		return doc, nil
	}
	var out bytes.Buffer
	for i, value := range values {
		if i > 0 {
			out.WriteByte('\n')
		}
		if err := layOutJSON(&out, value, len(values) == 1); err != nil {
			return nil, err
		}
	}
	return &document.Document{Kind: "json", Blocks: []document.Block{document.NewCode("json", out.String())}}, nil
}

func syntaxError(text string, err error) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	switch {
	case !ok:
		return errors.New("it is not valid JSON: it ends too soon")
	case strings.Contains(syntax.Error(), "max depth"):
		return ErrTooDeep
	}
	return fmt.Errorf("it is not valid JSON: line %d: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
}

// layOutJSON writes valid JSON again, with \u escapes spelled out so that the text can be read and searched.
func layOutJSON(out *bytes.Buffer, value []byte, indent bool) error {
	depth := 0
	var last byte
	breakLine := func() {
		if indent {
			out.WriteString("\n" + strings.Repeat("  ", min(depth, maxIndent)))
		}
	}
	for i := 0; i < len(value); i++ {
		c := value[i]
		if c <= ' ' {
			continue
		}
		opened, closes := last == '{' || last == '[', c == '}' || c == ']'
		if closes {
			depth--
		}
		if opened != closes || last == ',' {
			breakLine()
		}
		last = c
		switch c {
		case '"':
			end := i + 1
			for ; value[end] != '"'; end++ {
				if value[end] == '\\' {
					end++
				}
			}
			writeJSONString(out, value[i:end+1])
			i = end
			continue
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return ErrTooDeep
			}
		}
		out.WriteByte(c)
		if c == ':' && indent {
			out.WriteByte(' ')
		}
	}
	return nil
}

func writeJSONString(out *bytes.Buffer, quoted []byte) {
	var text string
	if !bytes.ContainsRune(quoted, '\\') || json.Unmarshal(quoted, &text) != nil || document.Printable(text) != text {
		out.Write(quoted)
		return
	}
	out.Write(plainjson.Encode(text))
}
