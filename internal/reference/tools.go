package reference

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// ToolGroup is a section of the page of tools.
type ToolGroup struct {
	Title, Introduction string
	Tools               []tool.Spec
	// OfferedTo, if set, adds a column that says who gets each tool.
	OfferedTo func(name string) string
}

// Tools describes the tools of each group.
func Tools(groups ...ToolGroup) (string, error) {
	p := newPage("Tools", "These are errand's built-in tools, with the descriptions that a model gets. Required arguments are in bold. "+
		"The agent also has `finish` to end a run, `read_result` to read a result that was cut, and in a chat `browser` to hand work to a sub-agent.")
	for _, group := range groups {
		header := []string{"Tool", "Description", "Arguments"}
		if group.OfferedTo != nil {
			header = append(header, "Offered to")
		}
		var rows [][]string
		for _, spec := range group.Tools {
			var arguments schema
			if err := json.Unmarshal(spec.Schema, &arguments); err != nil {
				return "", fmt.Errorf("the schema of %s: %w", spec.Name, err)
			}
			row := []string{code(spec.Name), escape(sentence(spec.Description)), strings.Join(arguments.fields(), "<br>")}
			if group.OfferedTo != nil {
				row = append(row, group.OfferedTo(spec.Name))
			}
			rows = append(rows, row)
		}
		p.heading(2, group.Title)
		p.paragraph(group.Introduction)
		p.table(header, rows)
	}
	return p.String(), nil
}

// Specs gives the description of each tool.
func Specs(tools ...tool.Tool) (specs []tool.Spec) {
	for _, t := range tools {
		specs = append(specs, t.Spec())
	}
	return specs
}

const browserIntroduction = "[How the browser tools work](../browser-tools.md) explains targets and results. " +
	"The last column says who gets a tool by default: MCP clients, and errand's own agent with any model, " +
	"with a model that has vision, or with a large one (a context window of 64,000 tokens or more). " +
	"To get the others, use `errand mcp --caps all` or the setting `browser.tools`. `errand browser call` can use any but `browser_batch`."

// BrowserTools is the group of the browser's tools. mcpOnly are those that the MCP server adds.
func BrowserTools(mcpOnly ...tool.Spec) ToolGroup {
	forAgent := func(config browsing.Config) []tool.Spec {
		tools, _ := browsing.ForAgent(config, nil) // it fails only for an unknown extra tool
		return Specs(tools...)
	}
	// The first audience that has a tool is the widest.
	audiences := []struct {
		name  string
		tools []tool.Spec
	}{
		{"MCP, any model", forAgent(browsing.Config{})},
		{"MCP, vision", forAgent(browsing.Config{Vision: true})},
		{"MCP, large", forAgent(browsing.Config{Capable: true})},
		{"MCP", append(Specs(browsing.ForServer(browsing.Config{}, false)...), mcpOnly...)},
	}
	return ToolGroup{
		Title: "Browser", Introduction: browserIntroduction,
		Tools: append(Specs(browsing.ForServer(browsing.Config{}, true)...), mcpOnly...),
		OfferedTo: func(name string) string {
			for _, audience := range audiences {
				if slices.ContainsFunc(audience.tools, func(spec tool.Spec) bool { return spec.Name == name }) {
					return audience.name
				}
			}
			return "on request"
		},
	}
}

// schema is the part of a JSON Schema that the page shows.
type schema struct {
	Type        any // a name, or a list of names
	Description string
	Enum        []any
	Items       *schema
	Properties  map[string]schema
	Required    []string
}

// fields describes each property of an object, the required ones first.
func (s schema) fields() (lines []string) {
	for _, name := range s.Required {
		lines = append(lines, "**"+code(name)+"**"+s.Properties[name].details())
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains(s.Required, name) {
			lines = append(lines, code(name)+s.Properties[name].details())
		}
	}
	return lines
}

// details is what follows an argument's name: its type, unless it is a string, and its description.
func (s schema) details() (text string) {
	if kind := s.kind(); kind != "string" {
		text = " (" + kind + ")"
	}
	if s.Description != "" {
		text += ": " + escape(s.Description)
	}
	return text
}

func (s schema) kind() string {
	switch {
	case len(s.Enum) > 0:
		return alternatives(s.Enum)
	case s.Items != nil:
		return "list of " + s.Items.kind()
	case len(s.Properties) > 0:
		return "{" + strings.Join(s.fields(), ", ") + "}"
	}
	switch kind := s.Type.(type) {
	case string:
		return kind
	case []any:
		return alternatives(kind)
	}
	return "any"
}

func alternatives(values []any) string {
	var words []string
	for _, value := range values {
		words = append(words, fmt.Sprint(value))
	}
	return strings.Join(words, " / ")
}
