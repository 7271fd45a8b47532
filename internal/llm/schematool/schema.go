package schematool

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

// Past these limits, as in a recursive schema, any value is allowed.
const (
	maxDepth = 6
	maxNodes = 400
)

// grammar is the schema of a call to any one of the tools. Servers write properties in the order given, so the name comes first.
func grammar(tools []llm.ToolDef) json.RawMessage {
	branches := make([]json.RawMessage, len(tools))
	for i, tool := range tools {
		branches[i] = fmt.Appendf(nil,
			`{"type":"object","properties":{"name":{"const":%s},"arguments":%s},"required":["name","arguments"],"additionalProperties":false}`,
			plainjson.Encode(tool.Name), arguments(tool, false).JSON())
	}
	return plainjson.Encode(wire.Object{"anyOf": branches})
}

// arguments reduces a tool's schema to the keywords that every server can turn into a grammar.
func arguments(tool llm.ToolDef, withDescriptions bool) wire.Members {
	budget := maxNodes
	var reduce func(raw json.RawMessage, depth int) wire.Members
	reduce = func(raw json.RawMessage, depth int) (out wire.Members) {
		if budget--; budget < 0 || depth > maxDepth {
			return nil
		}
		node := wire.ParseMembers(wire.Resolve(tool.Schema, raw))
		for _, member := range node {
			switch member.Name {
			case "type", "enum", "const", "required", "minItems":
				out = append(out, member)
			case "description":
				if withDescriptions {
					out = append(out, member)
				}
			case "items":
				out = out.With("items", reduce(member.Value, depth+1).JSON())
			case "anyOf", "oneOf":
				var branches []json.RawMessage
				for _, branch := range wire.List[json.RawMessage](member.Value) {
					branches = append(branches, reduce(branch, depth+1).JSON())
				}
				if len(branches) > 0 {
					out = out.With("anyOf", plainjson.Encode(branches))
				}
			case "properties":
				properties := wire.ParseMembers(member.Value)
				for i := range properties {
					properties[i].Value = reduce(properties[i].Value, depth+1).JSON()
				}
				extra := node.Get("additionalProperties")
				out = out.With("properties", properties.JSON()).With("additionalProperties", plainjson.Encode(extra != nil && string(extra) != "false"))
			}
		}
		return out
	}
	return reduce(wire.ToolSchema(wire.Resolve(tool.Schema, tool.Schema)), 0)
}

// describe lists tools as signatures, in about half the tokens of their schemas.
func describe(tools []llm.ToolDef) string {
	var text strings.Builder
	text.WriteString("Tools:\n")
	for _, tool := range tools {
		fmt.Fprintf(&text, "%s(%s): %s\n", tool.Name, parameters(arguments(tool, true)), oneLine(tool.Description))
	}
	text.WriteString(`Each turn, call one tool by writing {"name":"TOOL","arguments":{...}}`)
	return text.String()
}

func parameters(object wire.Members) string {
	required := wire.List[string](object.Get("required"))
	var list []string
	for _, property := range wire.ParseMembers(object.Get("properties")) {
		node := wire.ParseMembers(property.Value)
		entry := property.Name
		if !slices.Contains(required, property.Name) {
			entry += "?"
		}
		if kind := typeName(node); kind != "string" {
			entry += ": " + kind
		}
		var description string
		if json.Unmarshal(node.Get("description"), &description) == nil && description != "" {
			entry += " (" + strings.TrimSuffix(oneLine(description), ".") + ")"
		}
		list = append(list, entry)
	}
	return strings.Join(list, ", ")
}

func typeName(node wire.Members) string {
	var choices []string
	for _, value := range wire.List[json.RawMessage](node.Get("enum")) {
		choices = append(choices, string(value))
	}
	for _, branch := range wire.List[json.RawMessage](node.Get("anyOf")) {
		choices = append(choices, typeName(wire.ParseMembers(branch)))
	}
	switch kind := node.Get("type"); {
	case len(choices) > 0:
		return strings.Join(choices, "|")
	case node.Get("const") != nil:
		return string(node.Get("const"))
	case node.Get("properties") != nil:
		return "{" + parameters(node) + "}"
	case node.Get("items") != nil:
		return "[" + typeName(wire.ParseMembers(node.Get("items"))) + "]"
	case kind == nil:
		return "any"
	case kind[0] == '[':
		return strings.Join(wire.List[string](kind), "|")
	default:
		return strings.Trim(string(kind), `"`)
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
