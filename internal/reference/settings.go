package reference

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/config"
)

const settingsIntroduction = "These are all the keys of `config.toml`. [Configuration](../configuration.md) says where the file is, " +
	"and lists the environment variables. NAME stands for a name that you choose. A duration is written in quotes with its unit, such as `\"30s\"`."

// Settings describes every key of config.toml. The sources are the folders of the packages that declare the keys.
// A key's description is the comment of its field, and its default is its value when there is no file.
func Settings(sources ...string) (string, error) {
	comments, err := fieldComments(sources)
	if err != nil {
		return "", err
	}
	// With an empty home, the default paths come out relative to it.
	defaults, err := config.Parse("", nil, func(string) string { return "" })
	if err != nil {
		return "", err
	}
	w := settingsWriter{page: newPage("Settings", settingsIntroduction), comments: comments}
	w.section("", reflect.ValueOf(*defaults))
	return w.String(), errors.Join(w.faults...)
}

// settingsWriter walks the configuration's types, and notes the keys that have no description.
type settingsWriter struct {
	*page
	comments map[string]string // by package.Type.Field
	faults   []error
}

// setting is one key of a TOML table.
type setting struct {
	key   string
	field string // package.Type.Field
	value reflect.Value
}

// section describes the keys of one TOML table, and then the tables within it.
func (w *settingsWriter) section(name string, table reflect.Value) {
	var rows [][]string
	var tables []setting
	for _, s := range settingsOf(table) {
		s.key = strings.TrimPrefix(name+"."+s.key, ".")
		switch t := s.value.Type(); {
		case isTable(t):
			tables = append(tables, s)
		case t.Kind() == reflect.Map && isTable(t.Elem()):
			tables = append(tables, setting{key: s.key + ".NAME", value: reflect.Zero(t.Elem())})
		default:
			rows = append(rows, []string{code(strings.TrimPrefix(s.key, name+".")), typeName(t), literal(s.value), w.describe(s)})
		}
	}
	if name != "" && len(rows) > 0 {
		w.heading(2, code("["+name+"]"))
	}
	w.table([]string{"Key", "Type", "Default", "Meaning"}, rows)
	for _, inner := range tables {
		w.section(inner.key, inner.value)
	}
}

// describe turns the comment "Drain is how long…" into "How long…".
func (w *settingsWriter) describe(s setting) string {
	name := strings.TrimPrefix(path.Ext(s.field), ".")
	text, ok := strings.CutPrefix(w.comments[s.field], name+" ")
	if !ok {
		w.faults = append(w.faults, fmt.Errorf("%s has no description: give %s a comment that begins with its name", s.key, s.field))
		return ""
	}
	return sentence(strings.TrimPrefix(strings.TrimPrefix(text, "is "), "are "))
}

func settingsOf(table reflect.Value) (settings []setting) {
	for field, value := range table.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if field.Anonymous {
			settings = append(settings, settingsOf(value)...)
		} else if key != "" && key != "-" {
			settings = append(settings, setting{key: key, field: table.Type().String() + "." + field.Name, value: value})
		}
	}
	return settings
}

func isTable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != reflect.TypeFor[config.Duration]()
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Struct:
		return "duration"
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Int64:
		return "integer"
	case reflect.Float64:
		return "number"
	case reflect.Slice:
		return "list"
	case reflect.Map:
		return "table"
	}
	return "any"
}

// literal writes a default as it would stand in the file, and nothing for a zero value.
func literal(value reflect.Value) string {
	if value.IsZero() {
		return ""
	}
	switch v := value.Interface().(type) {
	case config.Duration:
		short := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(v.String())
		return code(strconv.Quote(short))
	case string:
		return code(strconv.Quote(v))
	default:
		return code(fmt.Sprint(v))
	}
}

// fieldComments reads the comment of each field of each struct in the folders.
func fieldComments(folders []string) (map[string]string, error) {
	comments := map[string]string{}
	for _, folder := range folders {
		names, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			addComments(comments, file)
		}
	}
	return comments, nil
}

func addComments(comments map[string]string, file *ast.File) {
	for node := range ast.Preorder(file) {
		spec, isType := node.(*ast.TypeSpec)
		if !isType {
			continue
		}
		structure, isStruct := spec.Type.(*ast.StructType)
		if !isStruct {
			continue
		}
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				comments[file.Name.Name+"."+spec.Name.Name+"."+name.Name] = field.Doc.Text()
			}
		}
	}
}
