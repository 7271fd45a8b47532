package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/plainjson"
)

// maxSchemaDepth is how far down RewriteSchema goes. What lies deeper is left as it is.
const maxSchemaDepth = 32

// RewriteSchema applies change to every schema within a JSON Schema, the innermost first, and last to the whole.
// Values that are data, such as a default or an enum, are left alone.
func RewriteSchema(schema json.RawMessage, change func(Members) Members) json.RawMessage {
	return rewriteSchema(schema, change, 0)
}

func rewriteSchema(raw json.RawMessage, change func(Members) Members, depth int) json.RawMessage {
	if depth > maxSchemaDepth {
		return raw
	}
	if list := List[json.RawMessage](raw); len(list) > 0 {
		for i := range list {
			list[i] = rewriteSchema(list[i], change, depth+1)
		}
		return plainjson.Encode(list)
	}
	node := ParseMembers(raw)
	if len(node) == 0 {
		return raw
	}
	for i, member := range node {
		switch member.Name {
		case "properties", "patternProperties", "$defs", "definitions":
			children := ParseMembers(member.Value)
			for j := range children {
				children[j].Value = rewriteSchema(children[j].Value, change, depth+1)
			}
			node[i].Value = children.JSON()
		case "items", "prefixItems", "additionalItems", "additionalProperties", "contains", "anyOf", "oneOf", "allOf", "not", "if", "then", "else":
			node[i].Value = rewriteSchema(member.Value, change, depth+1)
		}
	}
	return change(node).JSON()
}

// Describe adds a sentence to a schema's description.
func (m Members) Describe(sentence string) Members {
	return m.With("description", plainjson.Encode(strings.TrimSpace(textOf(m.Get("description"))+" "+sentence)))
}

// modernize rewrites the forms of older drafts that draft 2020-12 forbids. Providers check tools against that draft,
// and one bad tool fails the whole request.
func modernize(node Members) Members {
	if items := node.Get("items"); bytes.HasPrefix(items, []byte("[")) {
		node = widenTuple(node, List[json.RawMessage](items))
	}
	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		flag, bound := string(node.Get(exclusive)), node.Get(inclusive)
		switch {
		case flag == "true" && bound != nil:
			node = node.With(exclusive, bound).Without(inclusive)
		case flag == "true", flag == "false":
			node = node.Without(exclusive)
		}
	}
	if !bytes.HasPrefix(node.Get("required"), []byte("[")) {
		node = node.Without("required")
	}
	return node
}

// widenTuple turns a tuple into a list of any of its types, and says the order in words.
// The newer keyword prefixItems would be exact, but not every provider knows it.
func widenTuple(node Members, positions []json.RawMessage) Members {
	kinds := slices.Clone(positions)
	if rest := node.Get("additionalItems"); ParseMembers(rest) != nil {
		kinds = append(kinds, rest)
	}
	kinds = slices.CompactFunc(kinds, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
	node = node.Without("additionalItems")
	switch len(kinds) {
	case 0:
		return node.With("items", json.RawMessage("{}"))
	case 1:
		return node.With("items", kinds[0])
	}
	return node.With("items", plainjson.Encode(Object{"anyOf": kinds})).Describe("The items, in order: " + string(plainjson.Encode(positions)))
}

// SingleTypes rewrites each list of types as alternatives, for Gemini, where a type is one word. Null is left out.
func SingleTypes(schema json.RawMessage) json.RawMessage {
	return RewriteSchema(schema, func(node Members) Members {
		types := List[string](node.Get("type"))
		if len(types) > 1 {
			types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
		}
		switch len(types) {
		case 0:
			return node
		case 1:
			return node.With("type", plainjson.Encode(types[0]))
		}
		ownKeywords := map[string][]string{"array": {"items"}, "object": {"properties", "required"}}
		var branches []json.RawMessage
		for _, name := range types {
			branch := Members{{"type", plainjson.Encode(name)}}
			for _, keyword := range ownKeywords[name] {
				if value := node.Get(keyword); value != nil {
					branch, node = branch.With(keyword, value), node.Without(keyword)
				}
			}
			branches = append(branches, branch.JSON())
		}
		return node.Without("type").With("anyOf", plainjson.Encode(branches))
	})
}
