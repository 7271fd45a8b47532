package errand

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// Tool is a function of yours that the model can call.
type Tool struct {
	build func() (tool.Tool, error)
}

// NewTool makes a tool that only reads. Its arguments are the JSON fields of the struct Args: those without omitempty are required,
// and a tag `jsonschema:"..."` describes one. What it returns can be quoted as evidence.
func NewTool[Args any](name, description string, run func(context.Context, Args) (string, error)) Tool {
	return Tool{func() (tool.Tool, error) { return buildTool(name, description, true, run) }}
}

// NewWritingTool is NewTool for one that alters something. It needs approval, and if its last call failed the run is not Done.
func NewWritingTool[Args any](name, description string, run func(context.Context, Args) (string, error)) Tool {
	return Tool{func() (tool.Tool, error) { return buildTool(name, description, false, run) }}
}

func buildTool[Args any](name, description string, readOnly bool, run func(context.Context, Args) (string, error)) (tool.Tool, error) {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 64 || strings.Trim(name, legal) != "" {
		return nil, fmt.Errorf("the tool name %q must be 1 to 64 letters, digits, _ or -", name)
	}
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		return nil, fmt.Errorf("the arguments of the tool %s: %w", name, err)
	}
	if schema.Type != "object" {
		return nil, fmt.Errorf("the arguments of the tool %s must be a struct", name)
	}
	spec := tool.Spec{ReadOnly: readOnly, ToolDef: llm.ToolDef{Name: name, Description: description}}
	if spec.Schema, err = json.Marshal(schema); err != nil {
		return nil, err
	}
	return tool.New(spec, func(ctx context.Context, args Args) tool.Result {
		text, err := run(ctx, args)
		if err != nil {
			return tool.Unsure(spec, "%v", err)
		}
		result := tool.Result{Text: text, Seen: []tool.SeenText{{URL: "tool:" + name, Text: text}}}
		if !readOnly {
			return tool.Confirmed(result)
		}
		return result
	}), nil
}
