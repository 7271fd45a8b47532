// Package plainjson writes JSON with <, > and & as they are, so that people, models and grep can read the text in it.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Line is a value on one line, with its newline.
func Line(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// Marshal is Line without the newline.
func Marshal(value any) ([]byte, error) {
	line, err := Line(value)
	return bytes.TrimSuffix(line, []byte("\n")), err
}

// Encode is Marshal for a value that can't fail to encode.
func Encode(value any) json.RawMessage {
	data, _ := Marshal(value)
	return data
}
