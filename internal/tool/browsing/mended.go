package browsing

import (
	"bytes"
	"encoding/json"
)

// Mended gives a call's arguments as the browser tool of that name understands them.
func Mended(name string, args json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	var fields map[string]any
	if decoder.Decode(&fields) != nil || fields == nil {
		return args
	}
	for _, d := range definitions() {
		if d.name == name {
			mend(fields, d.params)
		}
	}
	if mended, err := json.Marshal(fields); err == nil {
		return mended
	}
	return args
}
