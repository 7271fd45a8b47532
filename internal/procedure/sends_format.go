package procedure

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxFields bounds the fields that are compared in one write.
const maxFields = 200

// sends reads the key of that name: the fields of the step's first write, or a list with those of each write in turn.
func (p *parser) sends(n *yaml.Node, writes []string) (all []Fields) {
	if n == nil {
		return nil
	}
	entries := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		entries = n.Content
	}
	if len(entries) > len(writes) {
		p.fail(n.Line, "sends gives the fields of the requests under writes, in their order; this step has %d under writes and %d under sends", len(writes), len(entries))
		return nil
	}
	for _, entry := range entries {
		values, names := p.fields(entry, "sends", nil)
		var fields Fields
		for _, name := range names {
			for _, value := range p.texts(values[name]) {
				if value == "" {
					p.fail(values[name].Line, `%.60s needs a value, like "{{title}}", or "*" for any that is not empty`, name)
				}
				fields = append(fields, Field{name, value})
			}
		}
		if len(fields) > maxFields {
			p.fail(entry.Line, "sends may name up to %d fields of a request", maxFields)
		}
		all = append(all, fields)
	}
	return all
}

func (m *mapping) sends(all []Fields) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, fields := range all {
		list.Content = append(list.Content, fields.node())
	}
	if len(all) == 1 {
		m.node("sends", list.Content[0])
	} else if len(all) > 1 {
		m.node("sends", list)
	}
}

// node gives a name that is there several times once, with a list.
func (f Fields) node() *yaml.Node {
	var names []string
	values := map[string][]string{}
	for _, field := range f {
		if !slices.Contains(names, field.Name) {
			names = append(names, field.Name)
		}
		values[field.Name] = append(values[field.Name], field.Value)
	}
	m := newMapping(0)
	for _, name := range names {
		m.texts(name, values[name])
	}
	return &m.Node
}

// sendTexts lists the templates among a step's fields.
func (s *Step) sendTexts() (texts []*string) {
	for _, fields := range s.Sends {
		for i := range fields {
			texts = append(texts, &fields[i].Value)
		}
	}
	return texts
}
