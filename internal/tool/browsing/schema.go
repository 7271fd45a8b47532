package browsing

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// param is one argument of a tool.
type param struct {
	name, kind, description string
	choices                 []string
	items                   *param  // of an array
	fields                  []param // of an object
	required                bool
	rare                    bool // left out of the agent's list, though accepted
	advanced                bool // rare, but in a capable agent's list
}

func text(name string) param    { return param{name: name, kind: "string"} }
func number(name string) param  { return param{name: name, kind: "number"} }
func integer(name string) param { return param{name: name, kind: "integer"} }
func flag(name string) param    { return param{name: name, kind: "boolean"} }

func oneOf(name string, choices ...string) param {
	return param{name: name, kind: "string", choices: choices}
}

func list(name string, items param) param { return param{name: name, kind: "array", items: &items} }

func (p param) needed() param                 { p.required = true; return p }
func (p param) seldom() param                 { p.rare = true; return p }
func (p param) forCapable() param             { p.rare, p.advanced = true, true; return p }
func (p param) says(description string) param { p.description = description; return p }

// Arguments that many tools share. Playwright's element describes the target for a person's approval; errand names it itself.
var (
	element  = text("element").seldom()
	target   = text("target").says("ref or selector")
	filename = text("filename").says("save to this file instead").seldom()
)

func schemaOf(params []param, lean bool) json.RawMessage {
	return json.RawMessage(param{kind: "object", fields: params}.schema(lean))
}

// schema is written by hand because the order of properties matters: constrained models fill them in it.
func (p param) schema(lean bool) string {
	quoted := func(value any) string { data, _ := json.Marshal(value); return string(data) }
	parts := []string{`"type":"` + p.kind + `"`}
	if p.description != "" && !lean {
		parts = append(parts, `"description":`+quoted(p.description))
	}
	if p.choices != nil {
		parts = append(parts, `"enum":`+quoted(p.choices))
	}
	if p.items != nil && p.kind == "array" {
		parts = append(parts, `"items":`+p.items.schema(lean))
	} else if p.items != nil {
		parts = append(parts, `"additionalProperties":`+p.items.schema(lean))
	} else if p.kind == "object" {
		var properties, required []string
		for _, field := range p.fields {
			if field.required {
				required = append(required, field.name)
			}
			if !lean || !field.rare {
				properties = append(properties, quoted(field.name)+":"+field.schema(lean))
			}
		}
		if parts = append(parts, `"properties":{`+strings.Join(properties, ",")+"}"); required != nil {
			parts = append(parts, `"required":`+quoted(required))
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// formerNames are what earlier versions of Playwright MCP called an argument.
var formerNames = map[string]string{"target": "ref", "startTarget": "startRef", "endTarget": "endRef"}

func mend(fields map[string]any, params []param) {
	for _, p := range params {
		value, given := fields[p.name]
		if !given {
			if value, given = fields[formerNames[p.name]]; !given {
				continue
			}
		}
		fields[p.name] = p.mended(value)
	}
}

func (p param) mended(value any) any {
	written, isText := value.(string)
	switch items, isList := value.([]any); {
	case value == nil:
	case p.kind == "array" && isList:
		for i := range items {
			items[i] = p.items.mended(items[i])
		}
	case p.kind == "array":
		return []any{p.items.mended(value)}
	case p.kind == "object":
		if fields, ok := value.(map[string]any); ok {
			mend(fields, p.fields)
		}
	case p.kind == "string":
		switch value.(type) {
		case bool, json.Number:
			return fmt.Sprint(value)
		}
	case p.kind == "boolean" && (written == "true" || written == "false"):
		return written == "true"
	case isText && p.kind != "boolean":
		if _, err := strconv.ParseFloat(written, 64); err == nil && json.Valid([]byte(written)) {
			return json.Number(written)
		}
	}
	return value
}
