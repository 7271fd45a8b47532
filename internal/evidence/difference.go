package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/textutil"
)

// Differences lists where two JSON documents differ, by path. Some apps send their whole state with every change,
// and only the difference from the last time says what a write does. It reports false unless both are JSON.
func Differences(before, after []byte) ([]Field, bool) {
	var documents [2]any
	for i, data := range [][]byte{before, after} {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if decoder.Decode(&documents[i]) != nil {
			return nil, false
		}
	}
	return compare(nil, "", documents[0], documents[1]), true
}

func compare(fields []Field, path string, before, after any) []Field {
	oldObject, wasObject := before.(map[string]any)
	newObject, isObject := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch {
	case wasObject && isObject:
		both := maps.Clone(oldObject)
		maps.Copy(both, newObject)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			fields = compare(fields, strings.TrimPrefix(path+"."+key, "."), oldObject[key], newObject[key])
		}
	case wasList && isList:
		return compareLists(fields, path, oldList, newList)
	case encode(before) != encode(after):
		fields = append(fields, Field{path, encode(before) + " → " + encode(after)})
	}
	return fields
}

// compareLists leaves out the entries that both lists have, wherever they stand. As many going as coming are taken for edits.
func compareLists(fields []Field, path string, before, after []any) []Field {
	went, came := lacking(before, after), lacking(after, before)
	if len(went)+len(came) == 0 && encode(before) != encode(after) {
		return append(fields, Field{path, "reordered"})
	}
	if len(went) == len(came) {
		for i, at := range went {
			entry := fmt.Sprint(path, ".", came[i])
			if _, isObject := before[at].(map[string]any); isObject {
				fields = append(fields, Field{entry, "was " + outline(before[at])})
			}
			fields = compare(fields, entry, before[at], after[came[i]])
		}
		return fields
	}
	for _, at := range went {
		fields = append(fields, Field{fmt.Sprint(path, ".", at), "removed " + outline(before[at])})
	}
	for _, at := range came {
		fields = append(fields, Field{fmt.Sprint(path, ".", at), "added " + encode(after[at])})
	}
	return fields
}

// lacking gives the positions of the entries that the others lack.
func lacking(entries, others []any) (positions []int) {
	stock := map[string]int{}
	for _, other := range others {
		stock[encode(other)]++
	}
	for at, entry := range entries {
		text := encode(entry)
		stock[text]--
		if stock[text] < 0 {
			positions = append(positions, at)
		}
	}
	return positions
}

// outline tells an entry from its neighbours, by those of its own values that are short texts.
func outline(entry any) string {
	object, isObject := entry.(map[string]any)
	if !isObject {
		return encode(entry)
	}
	short := map[string]any{}
	for key, value := range object {
		if text, isText := value.(string); isText && text != "" && len(text) <= 80 || key == "id" {
			short[key] = value
		}
	}
	return textutil.Clip(encode(short), 400)
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}
