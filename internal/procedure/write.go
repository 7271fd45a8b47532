package procedure

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mapping builds YAML whose keys keep their order, and leaves out what is empty.
type mapping struct{ yaml.Node }

func newMapping(style yaml.Style) *mapping {
	return &mapping{yaml.Node{Kind: yaml.MappingNode, Style: style}}
}

func scalar(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	// The encoder's block style loses leading blanks and breaks.
	if strings.Contains(text, "\n") && strings.TrimLeft(text, " \t\n") != text {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func plain(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func (m *mapping) node(key string, value *yaml.Node) {
	m.Content = append(m.Content, scalar(key), value)
}

func (m *mapping) text(key, value string) {
	if value != "" {
		m.node(key, scalar(value))
	}
}

func (m *mapping) flag(key string, on bool) {
	if on {
		m.node(key, plain("true"))
	}
}

func (m *mapping) texts(key string, values []string) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		list.Content = append(list.Content, scalar(value))
	}
	if len(values) == 1 {
		m.node(key, list.Content[0])
	} else if len(values) > 1 {
		m.node(key, list)
	}
}

func (e Expect) node() *yaml.Node {
	m := newMapping(yaml.FlowStyle)
	m.text("outcome", e.Outcome)
	m.text("url", e.URL)
	m.texts("text", e.Text)
	m.texts("no_text", e.NoText)
	m.text("element", e.Element)
	m.text("dialog", e.Dialog)
	m.text("download", e.Download)
	if e.Value != "" {
		m.text("value", e.Value)
		m.node("equals", scalar(e.Equals))
	}
	return &m.Node
}

func blockNode(steps []Step) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, step := range steps {
		list.Content = append(list.Content, step.node())
	}
	return list
}

func (s Step) node() *yaml.Node {
	if actions[s.Action].flow {
		return s.flowNode()
	}
	if (s.Action == "back" || s.Action == "reload") && s.Subject == "" && s.Expect.IsZero() && len(s.Writes) == 0 && !s.SignIn && s.Timeout == 0 {
		return plain(s.Action)
	}
	m := newMapping(0)
	if s.Action == "assert" {
		m.node("assert", s.Expect.node())
	} else {
		m.node(s.Action, scalar(s.Subject))
	}
	m.text("from", s.From)
	m.text("to", s.To)
	m.text("replace", s.Replace)
	if s.Action == "fill" || s.Value != "" {
		m.node("value", scalar(s.Value))
	}
	m.texts("value", s.Values)
	m.text("match", s.Match)
	m.text("attribute", s.Attribute)
	m.texts("columns", s.Columns)
	m.flag("all", s.All)
	m.flag("append", s.Append)
	m.flag("slowly", s.Slowly)
	m.flag("submit", s.Submit)
	m.texts("also", s.Also)
	if s.Action != "assert" && !s.Expect.IsZero() {
		m.node("expect", s.Expect.node())
	}
	m.texts("writes", s.Writes)
	m.sends(s.Sends)
	m.flag("optional", s.Optional)
	m.flag("sign_in", s.SignIn)
	if s.Timeout > 0 {
		m.text("timeout", s.Timeout.String())
	}
	return &m.Node
}

func (v Variable) node() *yaml.Node {
	if !v.Required && !v.Secret && v.Description == "" {
		return scalar(v.Default)
	}
	m := newMapping(yaml.FlowStyle)
	if !v.Required {
		m.node("default", scalar(v.Default))
	}
	m.flag("secret", v.Secret)
	m.text("description", v.Description)
	return &m.Node
}

// needsVersion2 reports whether a step has something that the first format lacks.
func (s Step) needsVersion2() bool {
	return actions[s.Action].flow || len(s.Sends) > 0 || s.Action == "table" && s.Optional
}

// Marshal writes a procedure as YAML.
func (p *Procedure) Marshal() []byte {
	version := 1
	if len(p.Inline) > 0 || slices.ContainsFunc(p.Steps, Step.needsVersion2) {
		version = 2
	}
	m := newMapping(0)
	m.node("version", plain(strconv.Itoa(version)))
	m.text("name", p.Name)
	p.define(m)
	if len(p.Inline) > 0 {
		all := newMapping(0)
		for _, inline := range p.Inline {
			one := newMapping(0)
			inline.define(one)
			all.node(inline.Name, &one.Node)
		}
		m.node("procedures", &all.Node)
	}
	return encode(&m.Node)
}

// define adds what a file and a procedure inside it have in common.
func (p *Procedure) define(m *mapping) {
	m.node("revision", plain(strconv.Itoa(max(p.Revision, 1))))
	m.text("task", p.Task)
	if len(p.Variables) > 0 {
		variables := newMapping(0)
		for _, v := range p.Variables {
			variables.node(v.Name, v.node())
		}
		m.node("variables", &variables.Node)
	}
	m.node("steps", blockNode(p.Steps))
	m.text("answer", p.Answer)
	m.text("unanswered", p.Unanswered)
}

func encode(root *yaml.Node) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(root) // a tree of scalars into memory
	_ = encoder.Close()
	return out.Bytes()
}

// rewrite gives the source with another revision and other steps. Those that have their line and are as they were keep their comments.
func (p *Procedure) rewrite(revision int, steps []Step) ([]byte, error) {
	root, err := parseYAML(p.File, p.Source)
	if err != nil {
		return nil, err
	}
	numbered := false
	for pair := range slices.Chunk(root.Content, 2) {
		switch strings.ToLower(pair[0].Value) {
		case "revision":
			pair[1].Value, numbered = strconv.Itoa(revision), true
		case "steps":
			rewriteBlock(pair[1], p.Steps, steps)
		}
	}
	if !numbered {
		root.Content = slices.Insert(root.Content, 2, scalar("revision"), plain(strconv.Itoa(revision)))
	}
	return encode(root), nil
}

// rewriteBlock makes a list that was read as the old steps hold the new ones.
func rewriteBlock(list *yaml.Node, old, steps []Step) {
	nodes := list.Content
	list.Content = nil
	used := 0 // the steps keep their order, and several may share a line
	for _, step := range steps {
		n := step.node()
		if at := slices.IndexFunc(old[used:], func(s Step) bool { return s.Line == step.Line }); at >= 0 {
			at += used
			used = at + 1
			switch {
			case bytes.Equal(encode(old[at].node()), encode(n)):
				n = nodes[at]
			case actions[step.Action].flow: // a repair changes only the steps inside it
				n = nodes[at]
				rewriteInner(n, old[at], step)
			default:
				n.HeadComment = nodes[at].HeadComment
			}
		}
		list.Content = append(list.Content, n)
	}
}

func rewriteInner(n *yaml.Node, old, step Step) {
	for pair := range slices.Chunk(n.Content, 2) {
		switch strings.ToLower(strings.TrimSpace(pair[0].Value)) {
		case "steps", "then":
			rewriteBlock(pair[1], old.Steps, step.Steps)
		case "else":
			rewriteBlock(pair[1], old.Else, step.Else)
		}
	}
}
