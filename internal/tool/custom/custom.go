// Package custom builds the tools that the configuration declares: an HTTP call, or a command.
package custom

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
)

// Shorter values of variables, such as a port, would blank out innocent text.

// action carries out a call. It leaves Write unset if it worked.
type action func(ctx context.Context, spec tool.Spec, args arguments) tool.Result

// New builds the tool of that name. Its error names the file, line and key at fault.
func New(cfg *config.Config, name string) (tool.Tool, error) {
	declared := cfg.Tools.Custom[name]
	c := &compiler{known: map[string]bool{}, getenv: cfg.Getenv, fault: func(key, format string, args ...any) error {
		return cfg.Errorf("tools.custom."+name+"."+key, format, args...)
	}}
	schema, encoded, err := readSchema(declared.Schema)
	if err != nil {
		return nil, c.fault("schema", "%v", err)
	}
	for property := range schema.Properties {
		c.known[property] = true
	}
	var act action
	if declared.URL != "" {
		act = compileCall(c, declared).run
	} else {
		act = compileCommand(c, declared).run
	}
	if c.err != nil {
		return nil, c.err
	}

	spec := tool.Spec{ToolDef: llm.ToolDef{Name: name, Description: declared.Description, Schema: encoded},
		Timeout:  cmp.Or(declared.Timeout.Duration, cfg.Tools.Timeout.Duration),
		ReadOnly: declared.Method == http.MethodGet || declared.Method == http.MethodHead}
	if declared.ReadOnly != nil {
		spec.ReadOnly = *declared.ReadOnly
	}
	if !spec.ReadOnly {
		spec.Lane = "custom writes"
	}
	// The values of variables are mostly keys, which a service may repeat.
	masker := new(secret.Masker).WithKeys("[hidden]", c.secrets...)
	return tool.New(spec, func(ctx context.Context, raw map[string]json.RawMessage) tool.Result {
		result := act(ctx, spec, decode(raw, schema))
		result.Text, result.Summary = masker.Mask(result.Text), name
		for i, seen := range result.Seen {
			result.Seen[i] = tool.SeenText{URL: "tool:" + name, Text: masker.Mask(seen.Text)}
		}
		if !spec.ReadOnly && !result.IsError() {
			return tool.Confirmed(result)
		}
		return result
	}), nil
}

func readSchema(declared any) (*jsonschema.Schema, json.RawMessage, error) {
	text, isText := declared.(string)
	if declared == nil {
		text = `{"properties":{}}`
	} else if !isText {
		text = asText(declared)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return nil, nil, fmt.Errorf("it is not a JSON Schema: %w", err)
	}
	if schema.Type != "" && schema.Type != "object" || len(schema.Types)+len(schema.OneOf)+len(schema.AnyOf)+len(schema.AllOf) > 0 {
		return nil, nil, errors.New(`its root must be a plain object, like {type = "object", properties = {city = {type = "string"}}}`)
	}
	schema.Type = "object"
	encoded, err := json.Marshal(&schema)
	if err == nil {
		_, err = schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	}
	return &schema, encoded, err
}

// decode takes the schema's own properties from a valid call, or their defaults.
func decode(raw map[string]json.RawMessage, schema *jsonschema.Schema) arguments {
	args := arguments{}
	for name, property := range schema.Properties {
		given := raw[name]
		if given == nil || string(given) == "null" {
			given = property.Default
		}
		decoder := json.NewDecoder(bytes.NewReader(given))
		decoder.UseNumber()
		var value any
		if decoder.Decode(&value) == nil {
			args[name] = value
		}
	}
	return args
}

func refuse(format string, args ...any) tool.Result {
	result := tool.Fail(format, args...)
	result.BadArgs = true
	return result
}

// rejected is the result of a call that was answered with a failure.
func rejected(spec tool.Spec, format string, args ...any) tool.Result {
	result := tool.Fail(format, args...)
	if !spec.ReadOnly {
		result.Write = tool.WriteFailed
	}
	return result
}

// readable returns output as text, or says that it is none.
func readable(output []byte) string {
	if bytes.IndexByte(output, 0) >= 0 {
		return fmt.Sprintf("[%d bytes that are not text]", len(output))
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(output), "\uFFFD"))
}
