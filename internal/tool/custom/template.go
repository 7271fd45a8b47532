package custom

import (
	"encoding/json"
	"fmt"
	"strings"
)

// arguments are a call's values. Numbers are json.Number, to keep their digits.
type arguments map[string]any

// template is text with places for arguments. It is cut up once, so nothing in a value is ever read as a placeholder.
type template []piece

// piece is fixed text, or an argument's name.
type piece struct{ text, argument string }

// compiler turns the strings of one tool's settings into templates, and remembers the first fault.
type compiler struct {
	known   map[string]bool
	getenv  func(string) string
	secrets []string
	fault   func(key, format string, args ...any) error
	err     error
}

func (c *compiler) fail(key, format string, args ...any) {
	if c.err == nil {
		c.err = c.fault(key, format, args...)
	}
}

// compile reads {{argument}} and ${VARIABLE}. Braces around anything but a name, such as {{.Field}}, are plain text.
func (c *compiler) compile(key, text string) template {
	var t template
	var fixed strings.Builder
	for text != "" {
		if name, rest, ok := enclosed(text, "${", "}"); ok {
			value := c.getenv(name)
			if value == "" {
				c.fail(key, "the variable %s is not set", name)
			}
			fixed.WriteString(value)
			c.secrets, text = append(c.secrets, value), rest
		} else if name, rest, ok := enclosed(text, "{{", "}}"); ok {
			if !c.known[name] {
				c.fail(key, "{{%s}} is not among the schema's properties", name)
			}
			t, text = append(t, piece{text: fixed.String()}, piece{argument: name}), rest
			fixed.Reset()
		} else {
			fixed.WriteByte(text[0])
			text = text[1:]
		}
	}
	return append(t, piece{text: fixed.String()})
}

func enclosed(text, opening, closing string) (name, rest string, ok bool) {
	inner, opens := strings.CutPrefix(text, opening)
	if !opens {
		return "", "", false
	}
	name, rest, ok = strings.Cut(inner, closing)
	name = strings.TrimSpace(name)
	return name, rest, ok && name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func (c *compiler) compileMap(key string, texts map[string]string) map[string]template {
	templates := map[string]template{}
	for name, text := range texts {
		templates[name] = c.compile(key+"."+name, text)
	}
	return templates
}

func (t template) isFixed() bool { return len(t) == 1 }

// sole returns the value of a template that is one argument and nothing else.
func (t template) sole(args arguments) (any, bool) {
	if len(t) != 3 || t[0].text != "" || t[2].text != "" {
		return nil, false
	}
	value := args[t[1].argument]
	return value, value != nil
}

// fill puts the arguments in. It reports false if one was left out of the call, whose place then stays empty.
func (t template) fill(args arguments) (text string, complete bool) {
	complete = true
	for _, p := range t {
		value := args[p.argument]
		switch {
		case p.argument == "":
			text += p.text
		case value == nil:
			complete = false
		default:
			text += asText(value)
		}
	}
	return text, complete
}

// each is fill for places that can repeat: a list gives one text for each item, and a missing argument none.
func (t template) each(args arguments) []string {
	value, _ := t.sole(args)
	if list, isList := value.([]any); isList {
		texts := make([]string, len(list))
		for i, item := range list {
			texts[i] = asText(item)
		}
		return texts
	}
	if text, complete := t.fill(args); complete {
		return []string{text}
	}
	return nil
}

func asText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}

// compileTree compiles each string in a table.
func (c *compiler) compileTree(key string, node any) any {
	switch node := node.(type) {
	case string:
		return c.compile(key, node)
	case []any:
		list := make([]any, len(node))
		for i, item := range node {
			list[i] = c.compileTree(key, item)
		}
		return list
	case map[string]any:
		table := map[string]any{}
		for name, item := range node {
			table[name] = c.compileTree(key, item)
		}
		return table
	}
	return node
}

// fillTree makes a value for JSON. An argument alone keeps its type, and one that was left out takes its field with it.
func fillTree(node any, args arguments) (any, bool) {
	switch node := node.(type) {
	case template:
		if value, ok := node.sole(args); ok {
			return value, true
		}
		return node.fill(args)
	case []any:
		list := []any{}
		for _, item := range node {
			if value, ok := fillTree(item, args); ok {
				list = append(list, value)
			}
		}
		return list, true
	case map[string]any:
		table := map[string]any{}
		for name, item := range node {
			if value, ok := fillTree(item, args); ok {
				table[name] = value
			}
		}
		return table, true
	}
	return node, true
}
