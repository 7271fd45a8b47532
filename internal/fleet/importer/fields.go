// Package importer reads tasks as people write them: rows of CSV, lines of JSON, and the text of an issue.
package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/fleet"
)

// fields are the names that a task's fields go by. The first of each is the API's.
var fields = [][]string{
	{"type", "task_type"}, {"target", "targets", "target_url", "target_urls", "url", "urls"}, {"schema", "schema_id"}, {"template", "audit_template"},
	{"procedure"}, {"instruction", "instructions"}, {"vars", "variables"}, {"max_seconds"}, {"dry_run_required", "dry_run"}, {"priority"},
	{"key", "idempotency_key"}, {"pool"}, {"login"},
}

const varPrefix = "var."

// bare is a name without its case, spaces and punctuation.
func bare(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}

// fieldOf gives the field that a name stands for, "var.NAME" for a variable, or nothing.
func fieldOf(name string) string {
	if kind, variable, _ := strings.Cut(strings.TrimSpace(name), "."); (bare(kind) == "var" || bare(kind) == "vars") && variable != "" {
		return varPrefix + strings.ToLower(variable)
	}
	name = bare(name)
	for _, names := range fields {
		if slices.ContainsFunc(names, func(known string) bool { return strings.ReplaceAll(known, "_", "") == name }) {
			return names[0]
		}
	}
	return ""
}

func unknown(name string) error {
	var names []string
	for _, field := range fields {
		names = append(names, field[0])
	}
	return fmt.Errorf("a task has no field %.60q; it has %s and %sNAME", name, strings.Join(names, ", "), varPrefix)
}

// builder makes a Spec of fields, one at a time.
type builder struct {
	fleet.Spec
	given []string
}

// set takes a field as fieldOf names it. An empty value is as good as none.
func (b *builder) set(field, value string) (err error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return nil
	}
	if field != "target" && field != "vars" && slices.Contains(b.given, field) {
		return fmt.Errorf("%s is given twice", field)
	}
	b.given = append(b.given, field)
	switch field {
	case "type":
		b.Type = fleet.Type(strings.ToLower(value))
	case "target":
		err = b.addTargets(value)
	case "vars":
		err = b.addVars(value)
	case "max_seconds":
		b.MaxSeconds, err = whole(field, value)
	case "priority":
		b.Priority, err = whole(field, value)
	case "dry_run_required":
		b.DryRun, err = truth(value)
	default:
		texts := map[string]*string{"schema": &b.Schema, "template": &b.Template, "procedure": &b.Procedure, "instruction": &b.Instruction, "key": &b.Key, "pool": &b.Pool, "login": &b.Login}
		if text := texts[field]; text != nil {
			*text = value
		} else {
			b.setVar(strings.TrimPrefix(field, varPrefix), value)
		}
	}
	return err
}

func (b *builder) setVar(name, value string) {
	if b.Vars == nil {
		b.Vars = map[string]string{}
	}
	b.Vars[name] = value
}

func (b *builder) spec() fleet.Spec {
	if len(b.Targets) == 1 {
		b.Target, b.Targets = b.Targets[0], nil
	}
	return b.Spec
}

// whole takes "30" and a spreadsheet's "30.0", but not "1.000" or "1,000", which may be a thousand.
func whole(field, value string) (int, error) {
	for _, zeros := range []string{".0", ",0", ".00", ",00"} {
		if digits, cut := strings.CutSuffix(value, zeros); cut && !strings.ContainsAny(digits, ".,") {
			value = digits
		}
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is %.30q; write a whole number from 1 up, in digits only", field, value)
	}
	return n, nil
}

func truth(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "y", "1", "x", "on":
		return true, nil
	case "false", "no", "n", "0", "off":
		return false, nil
	}
	return false, fmt.Errorf("dry_run_required is %.30q; write yes or no", value)
}

// addTargets takes addresses that are set apart by space, or by a comma, semicolon or bar that is in no query.
func (b *builder) addTargets(value string) error {
	if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}
	words := strings.Fields(value)
	for i, word := range words {
		if i < len(words)-1 {
			word = strings.TrimRight(word, ",;|")
		}
		if word == "" || word == "-" || word == "*" {
			continue
		}
		word = unquote(word)
		if label, address, isLink := strings.Cut(word, "]("); isLink && label == "["+strings.TrimSuffix(address, ")") {
			word = label[1:]
		}
		if len(words) > 1 && !strings.Contains(word, "://") {
			return fmt.Errorf("%.60q in the target is no web address; write a space within an address as %%20", word)
		}
		if !strings.ContainsAny(word, "?#") && strings.Count(word, "://") > 1 {
			word = regexp.MustCompile(`(?i)[,;|](https?://)`).ReplaceAllString(word, " $1")
		}
		b.Targets = append(b.Targets, strings.Fields(word)...)
	}
	return nil
}

func unquote(value string) string {
	for _, marks := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"<", ">"}} {
		inner, opened := strings.CutPrefix(value, marks[0])
		if inner, closed := strings.CutSuffix(inner, marks[1]); opened && closed && !strings.Contains(inner, marks[1]) && (marks[0] != "<" || strings.Contains(inner, "://")) {
			return inner
		}
	}
	return value
}

// addVars takes a JSON object, or a line of NAME=VALUE or NAME: VALUE for each.
func (b *builder) addVars(value string) error {
	if strings.HasPrefix(value, "{") {
		return eachMember([]byte(value), func(name string, raw json.RawMessage) error {
			text, err := scalar(name, raw)
			name = strings.ToLower(name)
			if _, twice := b.Vars[name]; twice {
				return fmt.Errorf("the variable %.60s is given twice", name)
			}
			b.setVar(name, text)
			return err
		})
	}
	for line := range strings.Lines(value) {
		line = strings.TrimLeft(strings.TrimSpace(line), "-* ")
		at := strings.IndexAny(line, "=:")
		switch {
		case line == "":
		case at < 1:
			return fmt.Errorf("%.60q among the variables has no name; write NAME=VALUE, one on each line", line)
		case regexp.MustCompile(`[,;]\s*\w+=`).MatchString(line[at:]) && unquote(strings.TrimSpace(line[at+1:])) == strings.TrimSpace(line[at+1:]):
			return fmt.Errorf("%.60q may be one variable or several; write one on each line, or put quotes around the value", line)
		default:
			if err := b.set(varPrefix+strings.ToLower(strings.TrimSpace(line[:at])), unquote(strings.TrimSpace(line[at+1:]))); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachMember goes through one JSON object in order. Unlike a map, it shows a name that is there twice.
func eachMember(object []byte, do func(name string, value json.RawMessage) error) error {
	if err := json.Unmarshal(object, new(json.RawMessage)); err != nil {
		return fmt.Errorf("this is not JSON: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return errors.New(`a task is a JSON object, like {"type": "audit", …}`)
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err = cmp.Or(err, decoder.Decode(&value)); err == nil {
			err = do(fmt.Sprint(name), value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scalar keeps a number's digits as they were written.
func scalar(name string, raw json.RawMessage) (text string, err error) {
	switch raw[0] {
	case '{', '[':
		return "", fmt.Errorf("%.60s must be text, a number or true or false", name)
	case '"', 'n':
		err = json.Unmarshal(raw, &text)
		return text, err
	}
	return string(raw), nil
}

func fromJSON(object []byte, ignored func(string) bool) (fleet.Spec, error) {
	var b builder
	err := eachMember(object, func(name string, raw json.RawMessage) error {
		field, values := fieldOf(name), []json.RawMessage{raw}
		switch {
		case ignored(name):
			return nil
		case field == "":
			return unknown(name)
		case field == "vars" && raw[0] == '{':
			return b.set(field, string(raw))
		case field == "target" && raw[0] == '[':
			values = nil
			_ = json.Unmarshal(raw, &values) // it has been found to be an array
		}
		for _, value := range values {
			text, err := scalar(name, value)
			if err = cmp.Or(err, b.set(field, text)); err != nil {
				return err
			}
		}
		return nil
	})
	return b.spec(), err
}
