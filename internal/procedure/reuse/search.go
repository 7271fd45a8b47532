package reuse

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// maxNamed is how many further procedures a search lists by name.
const maxNamed = 100

// searchTool reaches the procedures for which the list of tools had no room.
func (c *Catalog) searchTool() tool.Tool {
	spec := tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{
		Name:        "find_procedures",
		Description: "This site has more saved procedures. Search them by a few words or a name; the best become tools.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`),
	}}
	return tool.New(spec, func(_ context.Context, args struct{ Query string }) tool.Result {
		c.mu.Lock()
		defer c.mu.Unlock()
		var found, others []string
		for _, e := range c.offer(args.Query, func(e *entry) bool { return e.relevant }) {
			found = append(found, ToolName(e.Name))
		}
		for _, e := range c.load() {
			if e.relevant && !e.offered {
				others = append(others, e.Name)
			}
		}
		text := "These are tools now: " + strings.Join(found, ", ")
		if len(others) > 0 {
			text += fmt.Sprintf("\n%d others, to search for by name: %s", len(others), strings.Join(others[:min(len(others), maxNamed)], ", "))
		}
		return tool.Result{Text: text, Summary: "search the saved procedures"}
	})
}
