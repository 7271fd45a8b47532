package procedure

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// This file reads and writes the steps that steer a replay: each, if, paginate, call and collect.

// pageFields are those of the page that paginate names.
var pageFields = []string{"url", "number"}

func (p *parser) needVersion2(line int, what string) {
	if p.version < 2 {
		p.fail(line, "%s needs `version: 2` at the top of the file", what)
	}
}

func (p *parser) flowStep(s Step, f map[string]*yaml.Node, known *scope) Step {
	p.needVersion2(s.Line, s.Action)
	switch subject := f[s.Action]; {
	case s.Action == "if":
		s.Expect = p.expect(subject, stateKeys)
	case s.Action == "each" && subject.Kind == yaml.SequenceNode:
		if s.Items = p.texts(subject); len(s.Items) > maxItems {
			p.fail(subject.Line, "a loop takes up to %d items", maxItems)
		}
	case s.Action == "collect" && subject.Kind == yaml.MappingNode && !isUnquotedTemplate(subject):
		s.Pairs = p.pairs(subject, "a row")
	default:
		s.Subject = p.text(subject)
	}
	s.As, s.Key, s.Also = p.text(f["as"]), p.text(f["key"]), p.texts(f["also"])
	if n := f["with"]; n != nil {
		s.Pairs = p.pairs(n, "with")
	}
	if n := f["remember"]; n != nil {
		s.Remember = new(p.flag(n))
	}
	if n := f["timeout"]; n != nil {
		s.Timeout = p.duration(n.Line, p.text(n))
	}
	if n := f["max"]; n != nil {
		limit := map[string]int{"each": maxItems, "paginate": maxPages}[s.Action]
		if s.Max, _ = strconv.Atoi(p.text(n)); s.Max < 1 || s.Max > limit {
			p.fail(n.Line, "max is a whole number from 1 to %d", limit)
		}
	}
	p.checkStep(&s, f, known)
	switch s.Action {
	case "if":
		p.branches(&s, f, known)
	case "each", "paginate":
		p.loopBody(&s, f, known)
	case "call":
		if f["as"] != nil {
			p.declare(f["as"].Line, declared{name: s.As, hasFields: true}, known)
		}
	}
	return s
}

// isUnquotedTemplate recognises {{name}}, which YAML takes for a mapping inside a mapping.
func isUnquotedTemplate(n *yaml.Node) bool {
	return len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
}

func (p *parser) pairs(n *yaml.Node, what string) (pairs []Pair) {
	const maxPairs = 200
	fields, order := p.fields(n, what, nil)
	if len(order) > maxPairs {
		p.fail(n.Line, "%s has up to %d names", what, maxPairs)
	}
	for _, name := range order {
		if name == "" {
			p.fail(fields[name].Line, "a name belongs before this value")
		}
		pairs = append(pairs, Pair{name, p.text(fields[name])})
	}
	return pairs
}

// branches lets both read a value of one name. What either reads is known afterwards, and is empty if the other was taken.
func (p *parser) branches(s *Step, f map[string]*yaml.Node, known *scope) {
	if f["then"] == nil && f["else"] == nil {
		p.fail(s.Line, "if needs then: with the steps to take when it holds")
	}
	then, otherwise := known.inner(), known.inner()
	s.Steps, s.Else = p.block(f["then"], "then", then), p.block(f["else"], "else", otherwise)
	for _, d := range then.names {
		known.add(d)
	}
	for key, d := range otherwise.names {
		if twin, inBoth := then.names[key]; inBoth && twin.name != d.name {
			p.fail(s.Line, "then reads %s and else reads %s; spell them alike", twin.name, d.name)
		} else if inBoth {
			d.columns = nil
		}
		known.add(d)
	}
}

func (p *parser) loopBody(s *Step, f map[string]*yaml.Node, known *scope) {
	if f["steps"] == nil {
		p.fail(s.Line, "%s needs steps: with the steps to repeat, indented below it", s.Action)
	}
	inner, line := known.inner(), cmp.Or(f["as"], f[s.Action]).Line
	if s.Action == "each" {
		item := declared{name: s.itemName()}
		if source, isName := soleName(s.Subject); isName {
			list, _ := known.find(source)
			if list.isSecret {
				p.fail(s.Line, "%s is a secret, whose parts would not be masked; a loop can't go through it", source)
			}
			// What a call has read is known only once it is linked.
			item.hasFields, item.columns = list.isTable || strings.Contains(source, "."), list.columns
		}
		p.declare(line, item, inner)
	} else if f["as"] != nil {
		p.declare(line, declared{name: s.As, hasFields: true, columns: pageFields}, inner)
	}
	if n := f["key"]; n != nil {
		p.checkTemplate(n.Line, s.Key, inner)
		if len(s.fieldsIn(Uses(s.Key))) == 0 {
			p.fail(n.Line, `key must tell the items apart, so it needs one of their values, like "{{%s.Id}}"`, s.itemName())
		}
	}
	s.Steps = p.block(f["steps"], "steps", inner)
}

// itemName is what the steps of an each call their item.
func (s Step) itemName() string { return cmp.Or(s.As, "item") }

// fieldsIn picks the names that are the item of an each, or a field of it. They come sorted, each once.
func (s Step) fieldsIn(names []string) (fields []string) {
	for _, name := range names {
		if owner, _, _ := strings.Cut(name, "."); owner == s.itemName() {
			fields = append(fields, name)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

func (p *parser) inline(n *yaml.Node) (all []*Procedure) {
	p.needVersion2(n.Line, "procedures")
	definitions, order := p.fields(n, "procedures", nil)
	if len(order) > maxCallees {
		p.fail(n.Line, "a file defines up to %d procedures besides its own", maxCallees)
		return nil
	}
	for _, name := range order {
		root := definitions[name]
		if err := CheckName(name); err != nil {
			p.fail(root.Line, "%v", err)
		} else if slices.ContainsFunc(all, func(other *Procedure) bool { return strings.EqualFold(other.Name, name) }) {
			p.fail(root.Line, "%s is given twice", name)
		}
		f, _ := p.fields(root, "a procedure inside another", []string{"revision", "task", "variables", "steps", "answer", "unanswered"})
		defined := p.definition(root, f)
		defined.Name = name
		all = append(all, defined)
	}
	return all
}

func pairsNode(pairs []Pair) *yaml.Node {
	m := newMapping(0)
	for _, pair := range pairs {
		m.node(pair.Name, scalar(pair.Value))
	}
	return &m.Node
}

func (s Step) flowNode() *yaml.Node {
	m, body := newMapping(0), "steps"
	switch {
	case s.Action == "if":
		m.node("if", s.Expect.node())
		body = "then"
	case len(s.Items) > 0:
		list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range s.Items {
			list.Content = append(list.Content, scalar(item))
		}
		m.node("each", list)
	case s.Action == "collect" && len(s.Pairs) > 0:
		m.node("collect", pairsNode(s.Pairs))
	default:
		m.node(s.Action, scalar(s.Subject))
	}
	if s.Action == "call" && len(s.Pairs) > 0 {
		m.node("with", pairsNode(s.Pairs))
	}
	m.texts("also", s.Also)
	m.text("as", s.As)
	m.text("key", s.Key)
	if s.Remember != nil {
		m.node("remember", plain(strconv.FormatBool(*s.Remember)))
	}
	if s.Max > 0 {
		m.node("max", plain(strconv.Itoa(s.Max)))
	}
	if s.Timeout > 0 {
		m.text("timeout", s.Timeout.String())
	}
	if len(s.Steps) > 0 {
		m.node(body, blockNode(s.Steps))
	}
	if len(s.Else) > 0 {
		m.node("else", blockNode(s.Else))
	}
	return &m.Node
}

// AllSteps visits every step that a replay may take: those inside loops and conditions, and those of called procedures.
func (p *Procedure) AllSteps() iter.Seq[*Step] { return reachable(p.Steps) }

// reachable visits steps in the order of their file, with those inside them and those that they call.
func reachable(steps []Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) { visit(steps, true, yield) }
}

// nested is reachable without the steps of called procedures, which have names of their own.
func nested(steps []Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) { visit(steps, false, yield) }
}

func visit(steps []Step, intoCalls bool, yield func(*Step) bool) bool {
	for i := range steps {
		step := &steps[i]
		if !yield(step) || !visit(step.Steps, intoCalls, yield) || !visit(step.Else, intoCalls, yield) {
			return false
		}
		if intoCalls && step.Callee != nil && !visit(step.Callee.Steps, intoCalls, yield) {
			return false
		}
	}
	return true
}

// anyStep reports whether one of some steps passes a test.
func anyStep(steps iter.Seq[*Step], test func(*Step) bool) bool {
	for step := range steps {
		if test(step) {
			return true
		}
	}
	return false
}

// countSteps counts steps with those inside them.
func countSteps(steps []Step) (count int) {
	for range nested(steps) {
		count++
	}
	return count
}

// cloneSteps copies steps and those inside them, so that the copy can be changed.
func cloneSteps(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Steps, steps[i].Else = cloneSteps(steps[i].Steps), cloneSteps(steps[i].Else)
	}
	return steps
}

// Outline gives a line for each step, indented by how deep it stands. A line's place is its step's number.
func (p *Procedure) Outline() []string { return outline(p.Steps, "", "") }

func outline(steps []Step, indent, lead string) (lines []string) {
	for _, step := range steps {
		lines = append(lines, indent+lead+step.String())
		lines = append(lines, outline(step.Steps, indent+"  ", "")...)
		lines = append(lines, outline(step.Else, indent+"  ", "else: ")...)
	}
	return lines
}
