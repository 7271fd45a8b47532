package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/errand/errand/internal/plainjson"
)

// MaxSchemaBytes limits a schema, which goes to the model with every request.
const MaxSchemaBytes = 256 << 10

// envelope holds the model's answer, since providers want an object at the root, and "nothing" needs a way to be said.
const envelope = "extracted"

// Schema is a JSON Schema that has been checked.
type Schema struct {
	root *object
	// whole checks the result. part checks what one part of the source gave, which need not have everything.
	whole, part *jsonschema.Resolved
	// reply is the shape asked of the model, or nil if the schema can't be put in the envelope.
	reply json.RawMessage
	// lists names the root's lists of records. It is [""] if the root itself is one.
	lists []string
	// fixed are the values of every enum and const, which are chosen and not copied.
	fixed map[string]bool
}

// ParseSchema reads a JSON Schema of draft 7 or 2020-12.
func ParseSchema(data []byte) (*Schema, error) {
	if len(data) > MaxSchemaBytes {
		return nil, errors.New("the schema is over the limit of 256 KiB")
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errors.New("the schema is not UTF-8")
	}
	value, rest, err := parse(string(data))
	if err == nil && strings.TrimSpace(rest) != "" {
		err = errors.New("text follows its end")
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON, at line %d: %w", 1+strings.Count(string(data[:len(data)-len(strings.TrimSpace(rest))]), "\n"), err)
	}
	root, _ := value.(*object)
	if !slices.ContainsFunc([]string{"type", "properties", "items", "$ref", "anyOf", "oneOf", "allOf"}, func(key string) bool { return root.get(key) != nil }) {
		return nil, errors.New(`the schema has no "type": write a JSON Schema, like {"type":"object","properties":{"price":{"type":"number"}}}`)
	}
	if draft, _ := root.get("$schema").(string); strings.Contains(draft, "/draft-0") {
		root.set("$schema", "http://json-schema.org/draft-07/schema#")
	} else {
		root.remove("$schema")
	}
	s := &Schema{root: root, fixed: map[string]bool{}}
	if err := s.survey(); err != nil {
		return nil, fmt.Errorf("the schema %w", err)
	}
	if s.whole, err = resolve(root); err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	s.lists = s.findLists()
	s.reply = s.replyShape()
	s.part, err = resolve(s.forOnePart())
	return s, err
}

func resolve(root *object) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(plainjson.Encode(withFormats(root)), &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

// sameValue are the keywords whose schemas apply to the value itself, and innerValue those that apply to its parts.
var (
	sameValue  = []string{"anyOf", "oneOf", "allOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
	innerValue = []string{"properties", "patternProperties", "$defs", "definitions", "items", "prefixItems", "additionalProperties", "contains",
		"additionalItems", "propertyNames", "unevaluatedItems", "unevaluatedProperties"}
)

func subschemas(node *object, keywords ...string) (found []*object) {
	for _, keyword := range keywords {
		members, isList := node.get(keyword).([]any)
		if named := node.child(keyword); slices.Contains(innerValue[:4], keyword) || strings.HasPrefix(keyword, "dependen") {
			for _, name := range named.names() {
				members = append(members, named.get(name))
			}
		} else if !isList {
			members = []any{node.get(keyword)}
		}
		for _, member := range members {
			if schema, ok := member.(*object); ok {
				found = append(found, schema)
			}
		}
	}
	return found
}

func everySchema(root *object) []*object {
	all := []*object{root}
	for i := 0; i < len(all); i++ {
		all = append(all, subschemas(all[i], slices.Concat(sameValue, innerValue)...)...)
	}
	return all
}

// survey collects the fixed values, and refuses what the validator would take in silence or loop on.
func (s *Schema) survey() error {
	state := map[*object]bool{} // false while on the path, true once cleared
	var loops func(node *object) bool
	loops = func(node *object) bool {
		if cleared, met := state[node]; met || node == nil {
			return met && !cleared
		}
		state[node] = false
		state[node] = !slices.ContainsFunc(append(subschemas(node, sameValue...), target(s.root, node)), loops)
		return !state[node]
	}
	for _, node := range everySchema(s.root) {
		if ref := node.get("$ref"); ref != nil && target(s.root, node) == nil || node.get("$dynamicRef") != nil {
			return fmt.Errorf(`refers to %v, which is not in it: use references like "#/$defs/item"`, ref)
		}
		if loops(node) {
			return errors.New("refers to itself without end")
		}
		node.remove("$id") // it would move the base of references
		for _, kind := range types(node) {
			if !slices.Contains([]any{"object", "array", "string", "number", "integer", "boolean", "null"}, kind) {
				return fmt.Errorf("has the type %v; the types are object, array, string, number, integer, boolean and null", kind)
			}
		}
		choices, _ := node.get("enum").([]any)
		for _, choice := range append(slices.Clip(choices), node.get("const")) {
			s.fixed[string(plainjson.Encode(choice))] = true
		}
	}
	return nil
}

func types(node *object) (kinds []any) {
	switch given := node.get("type").(type) {
	case string:
		return []any{given}
	case []any:
		for _, kind := range given {
			kinds = append(kinds, fmt.Sprint(kind))
		}
	}
	return kinds
}

// target is the schema that node's $ref points at, or nil.
func target(root, node *object) *object {
	ref, _ := node.get("$ref").(string)
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		root = root.child(strings.NewReplacer("~1", "/", "~0", "~", "%20", " ").Replace(step))
	}
	return root
}

// branches are node and all the schemas that it refers to or offers as choices.
func branches(root, node *object) []*object {
	var all []*object
	for queue := []*object{node}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next != nil && !slices.Contains(all, next) {
			all = append(all, next)
			queue = append(append(queue, target(root, next)), subschemas(next, "anyOf", "oneOf", "allOf")...)
		}
	}
	return all
}

// inner is the schema that node has under a path of keywords and names.
func (s *Schema) inner(node *object, path ...string) *object {
	for _, branch := range branches(s.root, node) {
		for _, step := range path {
			branch = branch.child(step)
		}
		if branch != nil {
			return branch
		}
	}
	return nil
}

func (s *Schema) allows(node *object, kind string) bool {
	return slices.ContainsFunc(branches(s.root, node), func(branch *object) bool { return slices.Contains(types(branch), any(kind)) })
}

func (s *Schema) findLists() (lists []string) {
	if s.allows(s.root, "array") || s.inner(s.root, "items") != nil {
		return []string{""}
	}
	properties := s.inner(s.root, "properties")
	for _, name := range properties.names() {
		list := properties.child(name)
		if s.allows(list, "array") && (len(properties.keys) == 1 || s.inner(s.inner(list, "items"), "properties") != nil) {
			lists = append(lists, name)
		}
	}
	return lists
}

// forOnePart drops the demands that only the whole source can meet.
func (s *Schema) forOnePart() *object {
	root := clone(s.root).(*object)
	for _, branch := range branches(root, root) {
		branch.remove("required", "minItems", "minProperties")
		for _, property := range subschemas(branch, "properties") {
			property.remove("minItems")
		}
	}
	return root
}

// replyShape lets every field be null, or a model that is held to the schema would have to make one up.
func (s *Schema) replyShape() json.RawMessage {
	orNull := func(schema any) any { return objectOf("anyOf", []any{schema, objectOf("type", "null")}) }
	root := clone(s.root).(*object)
	for _, node := range everySchema(root) {
		if ref, has := node.get("$ref").(string); has && !strings.HasPrefix(ref, "#/$defs/") && !strings.HasPrefix(ref, "#/definitions/") {
			return nil
		}
		node.remove("minItems", "minProperties", "$schema")
		if properties := node.child("properties"); properties != nil {
			var required []any
			for _, name := range properties.names() {
				properties.set(name, orNull(properties.get(name)))
				required = append(required, name)
			}
			node.set("required", append([]any{}, required...))
		}
	}
	shape := objectOf("type", "object", "properties", objectOf(envelope, orNull(root)), "required", []any{envelope}, "additionalProperties", false)
	for _, keyword := range []string{"$defs", "definitions"} {
		if root.get(keyword) != nil {
			shape.set(keyword, root.get(keyword))
			root.remove(keyword)
		}
	}
	return plainjson.Encode(shape)
}

// tidy removes each null field that the schema doesn't let be null, and each record that is all nulls.
func (s *Schema) tidy(value any, node *object) any {
	switch value := value.(type) {
	case *object:
		for _, key := range value.names() {
			property := s.inner(node, "properties", key)
			switch field := value.get(key); {
			case field != nil:
				value.set(key, s.tidy(field, property))
			case s.allows(property, "null"):
			case s.allows(property, "array"):
				value.set(key, []any{})
			default:
				value.remove(key)
			}
		}
	case []any:
		kept := []any{}
		for _, item := range value {
			if _, isRecord := item.(*object); !isRecord || !isEmpty(item) {
				kept = append(kept, s.tidy(item, s.inner(node, "items")))
			}
		}
		return kept
	}
	return value
}

// empty is the value for "nothing found" that comes nearest to the schema.
func (s *Schema) empty() any {
	if slices.Contains(s.lists, "") {
		return []any{}
	}
	blank := objectOf()
	for _, name := range s.inner(s.root, "properties").names() {
		blank.set(name, nil)
	}
	if value := s.tidy(blank, s.root); validate(s.whole, value) == nil {
		return value
	}
	return nil
}

func validate(schema *jsonschema.Resolved, value any) error {
	var plain any
	if err := json.Unmarshal(plainjson.Encode(value), &plain); err != nil {
		return err
	}
	err := schema.Validate(plain)
	if err == nil {
		return nil
	}
	// The validator names every level on the way down; the last says it all.
	text := explainFormat(err.Error())
	return fmt.Errorf("%.400s", strings.TrimPrefix(text[max(strings.LastIndex(text, "validating "), 0):], "validating "))
}
