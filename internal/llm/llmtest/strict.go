package llmtest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// fields is JSON that a fake writes, and object is JSON that it reads.
type (
	fields = map[string]any
	object map[string]json.RawMessage
)

// require rejects the request being read, by a panic that the fake turns into a 400.
func require(ok bool, format string, args ...any) {
	if !ok {
		panic(&llm.Error{Kind: llm.BadRequest, Message: fmt.Sprintf(format, args...)})
	}
}

// refusal is an HTTP error in a provider's own words.
type refusal struct {
	status     int
	amazonType string // the name of AWS's exception
	body       any
}

func (r *refusal) Error() string { return encode(r.body) }

// refuse rejects the request being read, like require but with any status.
func refuse(status int, body any) { panic(&refusal{status: status, body: body}) }

func get[T any](o object, name string) (value T) {
	require(o[name] == nil || json.Unmarshal(o[name], &value) == nil, "Invalid type for '%s'.", name)
	return value
}

func (o object) text(name string) string   { return get[string](o, name) }
func (o object) child(name string) object  { return get[object](o, name) }
func (o object) list(name string) []object { return get[[]object](o, name) }
func (o object) has(name string) bool      { return o[name] != nil && string(o[name]) != "null" }
func (o object) isText(name string) bool   { return o.has(name) && o[name][0] == '"' }
func (o object) isList(name string) bool   { return o.has(name) && o[name][0] == '[' }

// only rejects any field that is not among the names, which spaces part.
func (o object) only(names string) {
	for name := range o {
		require(slices.Contains(strings.Fields(names), name), "Unknown parameter: '%s'.", name)
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// sign stands in for a provider's signature.
func sign(values ...any) string {
	return fmt.Sprintf("sig%.12x", sha256.Sum256([]byte(encode(values))))
}

func isName(name string, longest int) bool {
	return name != "" && len(name) <= longest && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func addTool(req *llm.Request, tool object, schemaField string) {
	name := tool.text("name")
	require(isName(name, 64), "Invalid tool name %q: it must match ^[a-zA-Z0-9_-]{1,64}$.", name)
	require(!slices.ContainsFunc(req.Tools, func(t llm.ToolDef) bool { return t.Name == name }), "Tool names must be unique.")
	requireObjectRoot(tool.child(schemaField), "function '"+name+"'")
	eachSchema(tool[schemaField], func(schema object) {
		isFlag := func(keyword string) bool {
			return string(schema[keyword]) == "true" || string(schema[keyword]) == "false"
		}
		require(!schema.isList("items") && !isFlag("exclusiveMinimum") && !isFlag("exclusiveMaximum") && !isFlag("required"),
			"tools.%s: JSON schema is invalid. It must match JSON Schema draft 2020-12", name)
	})
	req.Tools = append(req.Tools, llm.ToolDef{Name: name, Description: tool.text("description"), Schema: tool[schemaField]})
}

// eachSchema visits a schema and those within it.
func eachSchema(raw json.RawMessage, visit func(object)) {
	var schema object
	if json.Unmarshal(raw, &schema) != nil {
		return
	}
	visit(schema)
	inner := []json.RawMessage{schema["items"], schema["additionalProperties"]}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
		inner = append(inner, get[[]json.RawMessage](schema, keyword)...)
	}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		inner = slices.AppendSeq(inner, maps.Values(schema.child(keyword)))
	}
	for _, child := range inner {
		eachSchema(child, visit)
	}
}

func requireObjectRoot(schema object, what string) {
	require(string(schema["type"]) == `"object"` && !schema.has("anyOf") && !schema.has("oneOf") && !schema.has("allOf"),
		"Invalid schema for %s: schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.", what)
}

func requirePairs(messages []llm.Message) {
	err := CheckHistory(messages)
	require(err == nil, "Invalid messages: %v.", err)
}

func imageOf(dataURL string) llm.Image {
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(dataURL, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	require(err == nil && len(data) > 0 && strings.HasPrefix(mediaType, "image/"), "Invalid data URL.")
	return llm.Image{MediaType: mediaType, Data: data}
}

// readOptions reads what OpenAI's two APIs name alike.
func readOptions(body object) llm.Options {
	options := llm.Options{Temperature: get[*float64](body, "temperature"), TopP: get[*float64](body, "top_p")}
	options.OneCall = string(body["parallel_tool_calls"]) == "false"
	require(!body.has("tool_choice") || body.has("tools"), "'tool_choice' is only allowed when 'tools' are specified.")
	if body.isText("tool_choice") {
		options.ToolChoice = map[string]string{"none": llm.ChooseNone, "required": llm.ChooseAny}[body.text("tool_choice")]
	} else {
		choice := body.child("tool_choice")
		options.ToolChoice = choice.text("name") + choice.child("function").text("name")
	}
	return options
}

// fragments cuts text into short pieces, as arguments arrive.
func fragments(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), max(7, len(text)/20)) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}
