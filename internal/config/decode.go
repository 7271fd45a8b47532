package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault in the configuration.
type Error struct {
	File    string
	Line    int // 0 if the fault is on no line
	Key     string
	Problem string
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(":%d", e.Line)
	}
	if e.Key != "" {
		place += ": " + e.Key
	}
	return place + ": " + e.Problem
}

// Errorf blames a dotted key, such as "agent.max_steps", and finds its line, or that of the nearest table around it.
func (c *Config) Errorf(key, format string, args ...any) error {
	fault := &Error{File: c.Home.ConfigFile(), Key: key, Problem: fmt.Sprintf(format, args...)}
	longest := 0
	for _, at := range keyLines(c.source) {
		if len(at.key) > longest && strings.HasPrefix(strings.ToLower(key)+".", strings.ToLower(at.key)+".") {
			fault.Line, longest = at.line, len(at.key)
		}
	}
	return fault
}

func (c *Config) decode(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	// Windows editors save a byte-order mark, and PowerShell's > saves UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return &Error{File: c.Home.ConfigFile(), Problem: "save the file as UTF-8"}
	}
	c.source = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))

	// The version comes first: a newer file is likely to hold keys that this build would call unknown.
	var head struct{ Version int }
	if err := toml.Unmarshal(c.source, &head); err != nil {
		return c.explain(err)
	}
	if head.Version > Version {
		return c.Errorf("version", "the file has format %d, from a newer errand; this one reads up to %d: upgrade errand", head.Version, Version)
	}
	if err := toml.NewDecoder(bytes.NewReader(c.source)).DisallowUnknownFields().Decode(c); err != nil {
		return c.explain(err)
	}
	return nil
}

// explain puts the decoder's error in the words of the file.
func (c *Config) explain(err error) error {
	fault := &Error{File: c.Home.ConfigFile(), Problem: strings.TrimPrefix(err.Error(), "toml: ")}
	var unknown *toml.StrictMissingError
	var bad *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		fault.Line, _ = unknown.Errors[0].Position()
		path := c.firstUnknown(fault.Line, unknown.Errors[0].Key())
		fault.Key = strings.Join(path, ".")
		fault.Problem = "unknown key"
		if known := keysOf(typeAt(path[:len(path)-1])); len(known) > 0 {
			fault.Problem += "; the keys here are " + strings.Join(known, ", ")
		}
	case errors.As(err, &bad):
		var column int
		fault.Line, column = bad.Position()
		path := c.keyAt(fault.Line, column)
		fault.Key = strings.Join(path, ".")
		if want := describe(typeAt(path)); want != "" && strings.HasPrefix(fault.Problem, "cannot ") {
			fault.Problem = "must be " + want
		}
	default: // the decoder gives no place for a bare number that is to be a Duration
		for _, at := range keyLines(c.source) {
			if t := typeAt(at.path); t != nil && element(t) == reflect.TypeFor[Duration]() && !at.quoted {
				return &Error{File: fault.File, Line: at.line, Key: at.key, Problem: "must be " + describe(t)}
			}
		}
	}
	return fault
}

// firstUnknown gives an unknown key's whole path, of which the decoder leaves out inline tables.
func (c *Config) firstUnknown(line int, reported []string) []string {
	for _, at := range keyLines(c.source) {
		if at.line == line && typeAt(at.path) == nil {
			for typeAt(at.path[:len(at.path)-1]) == nil {
				at.path = at.path[:len(at.path)-1]
			}
			return at.path
		}
	}
	return reported
}

// keyAt is the last key that starts before a position. On a line that does not parse, it is the text before "=".
func (c *Config) keyAt(line, column int) (path []string) {
	var table []string
	found := false
	for _, at := range keyLines(c.source) {
		if at.line < line || at.line == line && at.column <= column {
			path, found = at.path, at.line == line
			if at.table {
				table = at.path
			}
		}
	}
	if lines := bytes.Split(c.source, []byte("\n")); !found && line >= 1 && line <= len(lines) {
		if name, _, ok := bytes.Cut(lines[line-1], []byte("=")); ok {
			return append(slices.Clone(table), string(bytes.TrimSpace(name)))
		}
		if toml.Unmarshal(c.source, new(map[string]any)) != nil {
			return table
		}
	}
	return path
}

type keyLine struct {
	path          []string
	key           string
	line, column  int
	table, quoted bool
}

// keyLines lists the keys of a document, as far as it parses.
func keyLines(source []byte) (found []keyLine) {
	var parser unstable.Parser
	parser.Reset(source)
	var visit func(node *unstable.Node, path []string) []string
	visit = func(node *unstable.Node, path []string) []string {
		var start unstable.Position
		path = slices.Clone(path)
		for keys := node.Key(); keys.Next(); {
			path = append(path, string(keys.Node().Data))
			if start.Line == 0 {
				start = parser.Shape(keys.Node().Raw).Start
			}
		}
		isTable := node.Kind != unstable.KeyValue
		found = append(found, keyLine{path, strings.Join(path, "."), start.Line, start.Column, isTable, !isTable && node.Value().Kind == unstable.String})
		if !isTable && node.Value().Kind == unstable.InlineTable {
			for children := node.Value().Children(); children.Next(); {
				if children.Node().Kind == unstable.KeyValue {
					visit(children.Node(), path)
				}
			}
		}
		return path
	}
	var table []string
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table, unstable.ArrayTable:
			table = visit(node, nil)
		case unstable.KeyValue:
			visit(node, table)
		}
	}
	return found
}

// typeAt is the Go type behind a key, or nil if there is no such key.
func typeAt(path []string) reflect.Type {
	t := reflect.TypeFor[Config]()
	for _, name := range path {
		switch t = element(t); t.Kind() {
		case reflect.Interface:
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			fields := reflect.VisibleFields(t)
			i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return strings.EqualFold(keyOf(f), name) })
			if i < 0 {
				return nil
			}
			t = fields[i].Type
		default:
			return nil
		}
	}
	return t
}

func element(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

func keyOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	if name == "-" {
		return ""
	}
	return name
}

func keysOf(t reflect.Type) (keys []string) {
	if t == nil || element(t).Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(element(t)) {
		if key := keyOf(field); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func describe(t reflect.Type) string {
	if t == nil {
		return ""
	}
	if t == reflect.TypeFor[Duration]() {
		return `a length of time in quotes, like "30s"`
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int, reflect.Int64:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		return "a list in square brackets, each item " + describe(t.Elem())
	case reflect.Map, reflect.Struct:
		return "a table"
	}
	return ""
}
