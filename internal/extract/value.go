package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/errand/errand/internal/plainjson"
)

const maxDepth = 64

// object is a JSON object that keeps the order of its keys. The other values are []any, string, json.Number, bool and nil.
type object struct {
	keys   []string
	values map[string]any
}

// objectOf takes keys and values in turn.
func objectOf(pairs ...any) *object {
	o := &object{values: map[string]any{}}
	for i := 0; i < len(pairs); i += 2 {
		o.set(pairs[i].(string), pairs[i+1])
	}
	return o
}

// get is nil for a nil object, so that a path can be followed without checks.
func (o *object) get(key string) any {
	if o == nil {
		return nil
	}
	return o.values[key]
}

func (o *object) child(key string) *object {
	child, _ := o.get(key).(*object)
	return child
}

func (o *object) names() []string {
	if o == nil {
		return nil
	}
	return slices.Clone(o.keys)
}

func (o *object) set(key string, value any) {
	if _, has := o.values[key]; !has {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

func (o *object) remove(keys ...string) {
	for _, key := range keys {
		if o != nil {
			o.keys = slices.DeleteFunc(o.keys, func(k string) bool { return k == key })
			delete(o.values, key)
		}
	}
}

func (o *object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, key := range o.keys {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, plainjson.Encode(key)...), ':'), plainjson.Encode(o.values[key])...)
	}
	return append(out, '}'), nil
}

func clone(value any) any {
	copied, _, _ := parse(string(plainjson.Encode(value)))
	return copied
}

// parse reads the value that text begins with, and returns the text after it.
func parse(text string) (value any, rest string, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	value, err = parseValue(decoder, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return value, text[decoder.InputOffset():], err
}

func parseValue(decoder *json.Decoder, depth int) (any, error) {
	token, err := decoder.Token()
	opening, nests := token.(json.Delim)
	if err != nil || !nests {
		return token, err
	}
	if depth == maxDepth {
		return nil, fmt.Errorf("it nests deeper than the limit of %d", maxDepth)
	}
	list, fields := []any{}, objectOf()
	for decoder.More() {
		var key any
		if opening == '{' {
			if key, err = decoder.Token(); err != nil {
				return nil, err
			}
		}
		value, err := parseValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		if name, isField := key.(string); isField {
			fields.set(name, value)
		} else {
			list = append(list, value)
		}
	}
	if _, err := decoder.Token(); err != nil || opening == '{' {
		return fields, err
	}
	return list, nil
}

// walk visits every value, inner ones first, with its JSON Pointer. What visit returns takes the value's place.
func walk(value any, path string, visit func(path string, value any) any) any {
	switch value := value.(type) {
	case *object:
		for _, key := range value.keys {
			value.values[key] = walk(value.values[key], pointer(path, key), visit)
		}
	case []any:
		for i, item := range value {
			value[i] = walk(item, fmt.Sprintf("%s/%d", path, i), visit)
		}
	}
	return visit(path, value)
}

func pointer(path, key string) string {
	return path + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

// isEmpty reports whether a value holds nothing but nulls, empty text and empty lists.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case *object:
		return !slices.ContainsFunc(value.keys, func(key string) bool { return !isEmpty(value.values[key]) })
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isEmpty(item) })
	}
	return value == nil || value == ""
}

// merge adds what a later part gave: lists are joined, and otherwise the first value that was found stands.
func merge(first, later any) any {
	switch first := first.(type) {
	case *object:
		more, _ := later.(*object)
		for _, key := range more.names() {
			first.set(key, merge(first.get(key), more.get(key)))
		}
		return first
	case []any:
		more, _ := later.([]any)
		joined := first
		for _, item := range more {
			// A tag comes again on each page. Two like records, such as two equal payments, are both real.
			if text, isText := item.(string); !isText || !slices.Contains(first, any(text)) {
				joined = append(joined, item)
			}
		}
		return joined
	}
	if isEmpty(first) && later != nil {
		return later
	}
	return first
}
