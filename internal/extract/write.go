package extract

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/plainjson"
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

// WriteCSV writes a header and one row a record. Inner objects become columns like "size.width", and lists JSON text.
func (r *Result) WriteCSV(w io.Writer) error {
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
	var out strings.Builder
	line := func(valueOf func(column string) any) {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = cell(valueOf(column))
		}
		if len(cells) == 1 && cells[0] == "" {
			cells[0] = `""` // readers skip a blank line
		}
		out.WriteString(strings.Join(cells, ",") + "\n")
	}
	line(func(column string) any { return column })
	for _, row := range rows {
		line(row.get)
	}
	_, err := io.WriteString(w, out.String())
	return err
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

// cell puts an apostrophe before text that a spreadsheet would run as a formula. It quotes semicolons and tabs too,
// which part cells in some countries' spreadsheets.
func cell(value any) string {
	text, isText := value.(string)
	if !isText && value != nil {
		text = string(plainjson.Encode(value))
	}
	start := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Cf, r) })
	if isText && (strings.IndexAny(start, "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r") == 0) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\t\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
