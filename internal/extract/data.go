package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/sheet"
)

// This file serves a run that ends in data. It shares an extraction's schemas, checks and tables.

// Formats are the extensions of the files that data can be written to.
var Formats = []string{".csv", ".xlsx", ".json", ".jsonl"}

// AnyRows is the schema of a job that wants rows, and leaves their columns to the model.
func AnyRows() *Schema {
	s, _ := ParseSchema([]byte(`{"type":"array","items":{"type":"object"}}`)) // it is valid
	return s
}

// AddTo makes the schema that of a further property of a tool's arguments. Its definitions go to their root, where its references look.
func (s *Schema) AddTo(arguments json.RawMessage, name, description string) json.RawMessage {
	parsed, _, _ := parse(string(arguments)) // errand's own
	outer, own := parsed.(*object), clone(s.root).(*object)
	own.remove("$schema")
	if s.reply == nil { // its references would point elsewhere
		own, description = objectOf(), description+" It must fit this JSON Schema: "+string(plainjson.Encode(own))
	}
	for _, keyword := range []string{"$defs", "definitions"} {
		if own.get(keyword) != nil {
			outer.set(keyword, own.get(keyword))
			own.remove(keyword)
		}
	}
	if theirs, has := own.get("description").(string); has {
		description += " " + theirs
	}
	own.set("description", description)
	outer.child("properties").set(name, own)
	return plainjson.Encode(outer)
}

// ColumnAllows reports whether a field of the schema's records may have a type.
func (s *Schema) ColumnAllows(column, kind string) bool {
	list := s.root
	if len(s.lists) == 1 && s.lists[0] != "" {
		list = s.inner(s.root, "properties", s.lists[0])
	}
	return s.allows(s.inner(s.inner(list, "items"), "properties", column), kind)
}

// Complete gives the data of a claim, once it fits the schema. Rows, which may be nil, stand in for a list that the model
// has left out; usedRows says whether they did.
func (s *Schema) Complete(given, rows json.RawMessage) (data json.RawMessage, usedRows bool, err error) {
	value, _, _ := parse(string(given))
	if text, isText := value.(string); isText && !s.allows(s.root, "string") { // JSON in a string
		value, _, _ = parse(text)
	}
	if collected, _, _ := parse(string(rows)); collected != nil && len(s.lists) == 1 {
		value, usedRows = s.withRows(value, collected)
	}
	if value == nil && !s.allows(s.root, "null") {
		return nil, false, errors.New(`"data" is missing`)
	}
	if validate(s.whole, value) != nil { // a null may stand for a field that is left out
		value = s.tidy(value, s.root)
	}
	if err := validate(s.whole, value); err != nil {
		return nil, usedRows, fmt.Errorf("the data does not fit its schema: %w", err)
	}
	return plainjson.Encode(value), usedRows, nil
}

func (s *Schema) withRows(value, rows any) (_ any, used bool) {
	isLeftOut := func(list any) bool {
		items, isList := list.([]any)
		return list == nil || isList && len(items) == 0
	}
	name := s.lists[0]
	root, isObject := value.(*object)
	switch {
	case name == "" && isLeftOut(value):
		return rows, true
	case name != "" && value == nil:
		return objectOf(name, rows), true
	case name != "" && isObject && isLeftOut(root.get(name)):
		root.set(name, rows)
		return root, true
	}
	return value, false
}

// Unshown lists the texts and numbers of a model's data that none of the sources has, each with its place, up to a limit.
func (s *Schema) Unshown(data json.RawMessage, sources []*evidence.Source, limit int) (unshown []string) {
	excerpts := make([]*excerpt, len(sources))
	isShown := func(value any) bool {
		for i, source := range slices.Backward(sources) {
			if excerpts[i] == nil {
				excerpts[i] = newExcerpt(source.Text, source.URL)
			}
			if checked, shown := excerpts[i].check(value); shown && checked == value {
				return true
			}
			// Plain text may hold what Markdown would take for markup.
			if text, isText := value.(string); isText {
				if _, shown := source.Find(text); shown {
					return true
				}
			}
		}
		return false
	}
	var visit func(value any, path string)
	visit = func(value any, path string) {
		switch value := value.(type) {
		case *object:
			for _, key := range value.names() {
				visit(value.get(key), path+"."+key)
			}
		case []any:
			for i, item := range value {
				visit(item, fmt.Sprintf("%s[%d]", path, i))
			}
		case string, json.Number:
			if encoded := plainjson.Encode(value); len(unshown) < limit && value != "" && !s.fixed[string(encoded)] && !isShown(value) {
				unshown = append(unshown, fmt.Sprintf("%s = %s", path, encoded))
			}
		}
	}
	value, _, _ := parse(string(data))
	if text, isText := value.(string); isText && !s.allows(s.root, "string") {
		value, _, _ = parse(text)
	}
	visit(value, "data")
	return unshown
}

// Encode gives data as the content of a file with one of the Formats.
func (s *Schema) Encode(data json.RawMessage, extension string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	result := &Result{Data: data, Found: true, schema: s}
	switch extension = strings.ToLower(extension); extension {
	case ".json":
		err = result.WriteJSON(&out)
	case ".jsonl":
		err = result.WriteLines(&out)
	case ".csv", ".xlsx":
		err = sheet.Write(&out, extension, withJoinedLists(result.table()))
	default:
		err = fmt.Errorf("data is written as %s, and not as %q", strings.Join(Formats, ", "), extension)
	}
	return out.Bytes(), err
}

// withJoinedLists writes lists of texts as a person would, with commas. If that would be ambiguous anywhere, all stay JSON.
func withJoinedLists(table [][]any) [][]any {
	joined := make([][]any, len(table))
	for i, row := range table {
		joined[i] = slices.Clone(row)
		for j, value := range row {
			items, isList := value.([]any)
			texts := make([]string, len(items))
			for k, item := range items {
				if texts[k], _ = item.(string); texts[k] == "" || strings.Contains(texts[k], ",") {
					return table
				}
			}
			if isList {
				joined[i][j] = strings.Join(texts, ", ")
			}
		}
	}
	return joined
}
