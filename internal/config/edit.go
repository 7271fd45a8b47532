package config

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Change gives a setting, named by a dotted key of bare words, a text, a number or a boolean.
type Change struct {
	Key   string
	Value any
}

// With gives the settings as they would be after the changes.
func (c *Config) With(changes ...Change) (*Config, error) {
	text := c.source
	for _, change := range changes {
		edited, err := setKey(text, change)
		if err != nil {
			return nil, c.Errorf(change.Key, "%v", err)
		}
		text = edited
	}
	return Parse(c.Home, text, c.Getenv)
}

// Save makes changes to config.toml as it is now, if the result is valid. Its comments and its order stay.
func (c *Config) Save(changes ...Change) error {
	const name = "config.toml"
	unlock, err := c.Home.Lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := readLimited(c.Home.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	now, err := Parse(c.Home, text, c.Getenv)
	if err == nil {
		now, err = now.With(changes...)
	}
	if err != nil {
		return err
	}
	if bytes.Contains(text, []byte("\r\n")) {
		now.source = bytes.ReplaceAll(now.source, []byte("\n"), []byte("\r\n"))
	}
	// A file that is a link into somebody's dotfiles stays one.
	if target, err := filepath.EvalSymlinks(c.Home.ConfigFile()); err == nil {
		return Home(filepath.Dir(target)).WriteFile(filepath.Base(target), now.source)
	}
	return c.Home.WriteFile(name, now.source)
}

// setKey tries each way to write a key, and takes the first after which the document differs by that key alone.
func setKey(text []byte, change Change) ([]byte, error) {
	path := strings.Split(change.Key, ".")
	encoded, err := toml.Marshal(map[string]any{"v": change.Value})
	if err != nil {
		return nil, err
	}
	value := strings.TrimSpace(strings.TrimPrefix(string(encoded), "v = "))
	lines := strings.SplitAfter(string(text), "\n")
	splice := func(from, to int, with string) string {
		return strings.Join(slices.Concat(lines[:from], []string{with}, lines[to:]), "")
	}
	assign := func(depth int) string { return strings.Join(path[depth:], ".") + " = " + value + "\n" }

	var tries []string
	for _, at := range keyLines(text) {
		line := lines[at.line-1]
		if before, after, _ := strings.Cut(line[at.column-1:], "="); !at.table && at.key == change.Key {
			// What follows the old value, a comment or the rest of an inline table, is found by trial.
			for end := range len(after) + 1 {
				if rest := strings.TrimLeft(after[end:], " \t"); (rest == "" || strings.ContainsAny(rest[:1], "#,}\n")) && toml.Unmarshal([]byte("v ="+after[:end]), new(any)) == nil {
					tries = append(tries, splice(at.line-1, at.line, line[:at.column-1]+before+"= "+value+after[end:]))
				}
			}
		} else if at.table && len(at.path) == len(path)-1 && slices.Equal(at.path, path[:len(at.path)]) {
			tries = append(tries, splice(at.line-1, at.line, strings.TrimSuffix(line, "\n")+"\n"+assign(len(at.path))))
		}
	}
	if last := len(path) - 1; last > 0 {
		tries = append(tries, strings.TrimLeft(strings.TrimRight(string(text), "\n")+"\n\n", "\n")+"["+strings.Join(path[:last], ".")+"]\n"+assign(last))
	}
	tries = append(tries, assign(0)+string(text))

	var wanted, one map[string]any
	if err := errors.Join(toml.Unmarshal(text, &wanted), toml.Unmarshal([]byte(assign(0)), &one)); err != nil {
		return nil, err
	}
	wanted = merged(wanted, one)
	for _, try := range tries {
		var got map[string]any
		if toml.Unmarshal([]byte(try), &got) == nil && reflect.DeepEqual(got, wanted) {
			return []byte(try), nil
		}
	}
	return nil, errors.New("it is written in a way that errand can't change safely; edit the file by hand")
}

func merged(base, over map[string]any) map[string]any {
	if base == nil {
		return over
	}
	for key, value := range over {
		if table, isTable := value.(map[string]any); isTable {
			old, _ := base[key].(map[string]any)
			value = merged(old, table)
		}
		base[key] = value
	}
	return base
}
