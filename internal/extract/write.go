package extract

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/sheet"
)

// WriteJSON writes the data, indented.
func (r *Result) WriteJSON(w io.Writer) error {
	var out bytes.Buffer
	if err := json.Indent(&out, r.Data, "", "  "); err != nil {
		return err
	}
	_, err := w.Write(append(out.Bytes(), '\n'))
	return err
}

// WriteLines writes one record a line.
func (r *Result) WriteLines(w io.Writer) error {
	var out bytes.Buffer
	records, _ := r.records()
	for _, record := range records {
		out.Write(append(plainjson.Encode(record), '\n'))
	}
	_, err := w.Write(out.Bytes())
	return err
}

// records are the items of the data's list, with their schema. Fields beside the list are repeated in each, so that none is lost.
// Data with no list, or with several, is one record.
func (r *Result) records() ([]any, *object) {
	s := r.schema
	value, _, _ := parse(string(r.Data))
	if list, isList := value.([]any); isList || slices.Equal(s.lists, []string{""}) {
		return list, s.inner(s.root, "items")
	}
	root, _ := value.(*object)
	if len(s.lists) == 1 {
		name := s.lists[0]
		list, _ := root.get(name).([]any)
		beside := slices.DeleteFunc(root.names(), func(key string) bool { return key == name })
		clashes := slices.ContainsFunc(list, func(item any) bool {
			record, isRecord := item.(*object)
			return len(beside) > 0 && (!isRecord || slices.ContainsFunc(beside, func(key string) bool { return slices.Contains(record.keys, key) }))
		})
		if !clashes && (len(list) > 0 || !r.Found) {
			for _, item := range list {
				for _, key := range beside {
					item.(*object).set(key, root.get(key))
				}
			}
			return list, s.inner(s.inner(s.root, "properties", name), "items")
		}
	}
	if !r.Found || value == nil {
		return nil, s.root
	}
	return []any{value}, s.root
}

// WriteCSV writes a header and one row a record.
func (r *Result) WriteCSV(w io.Writer) error { return sheet.Write(w, "csv", r.table()) }

// table is a header and one row a record. Inner objects become columns like "size.width".
func (r *Result) table() [][]any {
	records, schema := r.records()
	columns := r.schema.columns(schema, "", 0)
	rows := make([]*object, len(records))
	for i, record := range records {
		rows[i] = objectOf()
		flatten(record, "", rows[i])
		for _, name := range rows[i].keys {
			if !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	if len(columns) == 0 {
		columns = []string{"value"}
	}
	table := make([][]any, 1+len(rows))
	for _, column := range columns {
		table[0] = append(table[0], column)
		for i, row := range rows {
			table[i+1] = append(table[i+1], row.get(column))
		}
	}
	return table
}

func (s *Schema) columns(node *object, prefix string, depth int) (names []string) {
	properties := s.inner(node, "properties")
	for _, name := range properties.names() {
		if inner := properties.child(name); s.inner(inner, "properties") != nil && depth < 3 { // a schema may hold itself
			names = append(names, s.columns(inner, prefix+name+".", depth+1)...)
		} else {
			names = append(names, prefix+name)
		}
	}
	return names
}

func flatten(value any, name string, row *object) {
	fields, isObject := value.(*object)
	switch {
	case isObject:
		for _, key := range fields.keys {
			flatten(fields.get(key), strings.TrimPrefix(name+".", ".")+key, row)
		}
	case value == nil:
	case name == "":
		row.set("value", value)
	default:
		row.set(name, value)
	}
}
