package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// New makes a tool of a function. Arguments are checked against the spec's schema before run sees them.
func New[Args any](spec Spec, run func(context.Context, Args) Result) Tool {
	return &funcTool[Args]{spec: spec, run: run, schema: sync.OnceValues(func() (*jsonschema.Resolved, error) {
		var schema jsonschema.Schema
		if err := json.Unmarshal(spec.Schema, &schema); err != nil {
			return nil, err
		}
		return schema.Resolve(nil)
	})}
}

type funcTool[Args any] struct {
	spec   Spec
	run    func(context.Context, Args) Result
	schema func() (*jsonschema.Resolved, error) // resolved on first use, to keep start-up short
}

func (t *funcTool[Args]) Spec() Spec { return t.spec }

func (t *funcTool[Args]) Run(ctx context.Context, raw json.RawMessage) Result {
	schema, err := t.schema()
	if err != nil {
		return Fail("the schema of %s is broken: %v", t.spec.Name, err)
	}
	var args Args
	if err := decodeArgs(raw, schema, &args); err != nil {
		result := Fail("bad arguments for %s: %v", t.spec.Name, err)
		result.BadArgs = true
		return result
	}
	return t.run(ctx, args)
}

func decodeArgs(raw json.RawMessage, schema *jsonschema.Resolved, into any) error {
	if len(raw) == 0 || string(raw) == "null" {
		raw = json.RawMessage("{}")
	}
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return fmt.Errorf("they are not JSON: %w", err)
	}
	fields, isObject := value.(map[string]any)
	if !isObject {
		return errors.New("they must be a JSON object")
	}
	// Models write null for an argument that they mean to leave out.
	for name, field := range fields {
		if field == nil {
			delete(fields, name)
		}
	}
	if err := schema.Validate(fields); err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}
