package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/plainjson"
)

// Member is one field of a JSON object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Members is a JSON object that keeps its order, which steers what a model writes first.
type Members []Member

// ParseMembers reads an object. Anything else has no members.
func ParseMembers(raw json.RawMessage) (members Members) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		token, err := decoder.Token()
		name, isName := token.(string)
		var value json.RawMessage
		if err != nil || !isName || decoder.Decode(&value) != nil {
			return nil
		}
		members = append(members, Member{name, value})
	}
	return members
}

// Get is a member's value, or nil.
func (m Members) Get(name string) json.RawMessage {
	if i := slices.IndexFunc(m, func(member Member) bool { return member.Name == name }); i >= 0 {
		return m[i].Value
	}
	return nil
}

// With sets a member.
func (m Members) With(name string, value json.RawMessage) Members {
	if i := slices.IndexFunc(m, func(member Member) bool { return member.Name == name }); i >= 0 {
		m[i].Value = value
		return m
	}
	return append(m, Member{name, value})
}

// Without removes members.
func (m Members) Without(names ...string) Members {
	return slices.DeleteFunc(m, func(member Member) bool { return slices.Contains(names, member.Name) })
}

// JSON writes the object.
func (m Members) JSON() json.RawMessage {
	out := []byte{'{'}
	for i, member := range m {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, plainjson.Encode(member.Name)...), ':'), member.Value...)
	}
	return append(out, '}')
}

// List reads a JSON array. Anything else is empty.
func List[T any](raw json.RawMessage) (list []T) {
	if json.Unmarshal(raw, &list) != nil {
		return nil
	}
	return list
}

var combinators = []string{"anyOf", "oneOf", "allOf"}

// IsPlainObject reports whether a schema has the only root that hosted models take: an object, with no combinator.
func IsPlainObject(schema json.RawMessage) bool {
	root := ParseMembers(schema)
	return string(root.Get("type")) == `"object"` && !slices.ContainsFunc(combinators, func(name string) bool { return root.Get(name) != nil })
}

// ToolSchema widens a tool's schema to a plain object that has the properties of all its branches.
// Forms of older drafts are brought up to date. The tool still checks its arguments against the original.
func ToolSchema(schema json.RawMessage) json.RawMessage {
	schema = RewriteSchema(schema, modernize)
	root := ParseMembers(schema)
	properties := ParseMembers(root.Get("properties"))
	for _, combinator := range combinators {
		for _, branch := range List[json.RawMessage](root.Get(combinator)) {
			for _, property := range ParseMembers(ParseMembers(Resolve(schema, branch)).Get("properties")) {
				if properties.Get(property.Name) == nil {
					properties = append(properties, property)
				}
			}
		}
	}
	return root.Without(combinators...).Without("$schema", "not").
		With("type", json.RawMessage(`"object"`)).With("properties", properties.JSON()).JSON()
}

// Resolve follows a node's $ref within the schema root, one step. A reference that leads nowhere gives nil.
func Resolve(root, node json.RawMessage) json.RawMessage {
	ref := textOf(ParseMembers(node).Get("$ref"))
	if ref == "" {
		return node
	}
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		root = ParseMembers(root).Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	return root
}

// AskForJSON states a schema in the system prompt, for an endpoint that can't enforce it.
func AskForJSON(system string, schema json.RawMessage) string {
	return strings.TrimSpace(system + "\n\nReply with JSON only, with no code fence, that matches this JSON Schema:\n" + string(plainjson.Encode(schema)))
}
