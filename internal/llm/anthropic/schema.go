package anthropic

import (
	"encoding/json"
	"slices"

	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

const maxSchemaDepth = 32

// unenforceable are the keywords that structured output refuses. They move to the description, where the model still reads them.
var unenforceable = []string{
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "uniqueItems",
}

// closedSchema rewrites a schema for structured output, which wants every object closed.
// It fails where that would forbid what the schema allows, as for a map.
func closedSchema(schema json.RawMessage) (json.RawMessage, bool) {
	ok := wire.IsPlainObject(schema)
	var rewrite func(raw json.RawMessage, depth int) json.RawMessage
	rewrite = func(raw json.RawMessage, depth int) json.RawMessage {
		node := wire.ParseMembers(raw).Without("$schema")
		if ok = ok && depth < maxSchemaDepth; !ok || len(node) == 0 {
			return raw
		}
		var limits wire.Members
		for i, member := range node {
			switch member.Name {
			case "properties", "$defs", "definitions":
				children := wire.ParseMembers(member.Value)
				for j := range children {
					children[j].Value = rewrite(children[j].Value, depth+1)
				}
				node[i].Value = children.JSON()
			case "anyOf", "allOf":
				branches := wire.List[json.RawMessage](member.Value)
				for j := range branches {
					branches[j] = rewrite(branches[j], depth+1)
				}
				node[i].Value = plainjson.Encode(branches)
			case "items":
				node[i].Value = rewrite(member.Value, depth+1)
			case "additionalProperties":
				ok = ok && string(member.Value) == "false"
			default:
				if slices.Contains(unenforceable, member.Name) {
					limits = append(limits, member)
				}
			}
		}
		if node.Get("properties") != nil {
			node = node.With("additionalProperties", json.RawMessage("false"))
		} else if string(node.Get("type")) == `"object"` {
			ok = false
		}
		if len(limits) > 0 {
			var description string
			_ = json.Unmarshal(node.Get("description"), &description) // there may be none
			node = node.Without(unenforceable...).With("description", plainjson.Encode(description+" "+string(limits.JSON())))
		}
		return node.JSON()
	}
	schema = rewrite(schema, 0)
	return schema, ok
}
