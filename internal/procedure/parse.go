package procedure

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/sheet"
)

// The limits of a procedure.
const (
	maxBytes = 1 << 20
	// maxSteps counts nested steps too.
	maxSteps = 500
	// maxDepth is how far loops and conditions nest in one procedure, and also how far calls do.
	maxDepth = 8
)

// Error is a fault in a procedure, or in a file of rows.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, max(e.Line, 1), e.Message) }

// parser keeps the first fault, so that its callers need not stop at each.
type parser struct {
	file  string
	fault *Error
	// version is the file's format.
	version int
	// steps counts those of the procedure so far, and depth the blocks around the one that is being read.
	steps, depth int
}

func (p *parser) fail(line int, format string, args ...any) {
	if p.fault == nil {
		p.fault = &Error{File: p.file, Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

// Parse reads a procedure in YAML or JSON, and refuses one that could not run to its end. file is for messages.
func Parse(file string, data []byte) (*Procedure, error) {
	if len(data) > maxBytes {
		return nil, &Error{File: file, Message: "a procedure may have up to 1 MB"}
	}
	data = []byte(sheet.DecodeText(data))
	root, err := parseYAML(file, data)
	if err != nil {
		return nil, err
	}
	p := &parser{file: file}
	result := p.procedure(root)
	if p.fault != nil {
		return nil, p.fault
	}
	result.File, result.Source = file, data
	for _, inline := range result.Inline {
		inline.File = file
	}
	return result, nil
}

func parseYAML(file string, data []byte) (*yaml.Node, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(&second); errors.Is(err, io.EOF) || err == nil && second.Content[0].Tag == "!!null" {
			return document.Content[0], nil
		} else if err == nil {
			return nil, &Error{file, second.Line, "a second document begins here; a file holds one procedure"}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil, &Error{File: file, Message: "the file is empty; a procedure has at least version and steps"}
	}
	fault := &Error{File: file, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, err := fmt.Sscanf(fault.Message, "line %d:", &fault.Line); err == nil {
		_, fault.Message, _ = strings.Cut(fault.Message, ": ")
	}
	fault.Message = "this is not YAML (" + fault.Message + `); indent with spaces, and put 'quotes' around text that has ": " or begins with a quote or a brace`
	return nil, fault
}

// fields gives a mapping's values by key. known, if not nil, lists the keys that it may have.
func (p *parser) fields(n *yaml.Node, what string, known []string) (fields map[string]*yaml.Node, order []string) {
	fields = map[string]*yaml.Node{}
	if n.Kind != yaml.MappingNode {
		p.fail(n.Line, "%s must be lines of key: value", what)
		return fields, nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key := strings.TrimSpace(pair[0].Value)
		if known != nil {
			key = strings.ToLower(key)
		}
		if fields[key] != nil {
			p.fail(pair[0].Line, "%s is given twice", key)
		} else if known != nil && !slices.Contains(known, key) {
			p.fail(pair[0].Line, "%s has no key %.40q; it may have %s", what, key, strings.Join(known, ", "))
		}
		fields[key], order = pair[1], append(order, key)
	}
	return fields, order
}

// text takes every scalar as it is written: 007, 1.10 and no are text.
func (p *parser) text(n *yaml.Node) string {
	switch {
	case n == nil:
	case n.Kind == yaml.AliasNode || n.Anchor != "" || n.Style&yaml.TaggedStyle != 0:
		p.fail(n.Line, "YAML takes a leading *, & or ! for its own; put quotes around the text")
	case n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle:
		p.fail(n.Line, `text that begins with a brace needs quotes, like "{{name}}"`)
	case n.Kind != yaml.ScalarNode:
		p.fail(n.Line, "a single text belongs here")
	case n.Style == 0 && len(n.LineComment) > 1 && n.LineComment[1] != ' ':
		p.fail(n.Line, "YAML takes %.30q for a comment; put quotes around the whole text, or a space after the #", n.LineComment)
	default:
		return n.Value
	}
	return ""
}

func (p *parser) texts(n *yaml.Node) (texts []string) {
	if n == nil {
		return nil
	} else if n.Kind != yaml.SequenceNode {
		return []string{p.text(n)}
	}
	for _, item := range n.Content {
		texts = append(texts, p.text(item))
	}
	return texts
}

func (p *parser) flag(n *yaml.Node) bool {
	on, known := map[string]bool{"true": true, "yes": true, "false": false, "no": false}[strings.ToLower(p.text(n))]
	if n != nil && !known {
		p.fail(n.Line, "true or false belongs here")
	}
	return on
}

func (p *parser) duration(line int, text string) time.Duration {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 || d > 2*time.Minute {
		p.fail(line, "a time of up to 2m belongs here, like 10s")
	}
	return d
}

func (p *parser) procedure(root *yaml.Node) *Procedure {
	// The version comes first: a newer file may have keys that are unknown here.
	if top, _ := p.fields(root, "a procedure", nil); top["version"] != nil {
		if version, _ := strconv.Atoi(top["version"].Value); version > FormatVersion {
			p.fail(top["version"].Line, "this procedure is in format %d, from a newer errand; this one knows only %d: upgrade errand", version, FormatVersion)
		}
	}
	f, _ := p.fields(root, "a procedure", []string{"version", "name", "revision", "task", "variables", "steps", "answer", "unanswered", "procedures", "$schema"})
	if f["version"] == nil {
		p.fail(root.Line, "the line `version: %d` is missing", FormatVersion)
	} else if p.version = map[string]int{"1": 1, "2": 2}[p.text(f["version"])]; p.version == 0 {
		p.fail(f["version"].Line, "version is that of the format, and must be 1 or 2")
	}
	result := p.definition(root, f)
	result.Name = p.text(f["name"])
	if n := f["procedures"]; n != nil {
		result.Inline = p.inline(n)
	}
	return result
}

// definition reads what a file and a procedure inside it have in common.
func (p *parser) definition(root *yaml.Node, f map[string]*yaml.Node) *Procedure {
	result := &Procedure{Revision: 1, Task: p.text(f["task"]), Answer: p.text(f["answer"]), Unanswered: p.text(f["unanswered"])}
	if n := f["revision"]; n != nil {
		if result.Revision, _ = strconv.Atoi(p.text(n)); result.Revision < 1 {
			p.fail(n.Line, "revision is a whole number from 1")
		}
	}
	known := &scope{}
	if n := f["variables"]; n != nil && n.Tag != "!!null" {
		variables, order := p.fields(n, "variables", nil)
		for _, name := range order {
			v := p.variable(name, variables[name])
			p.declare(variables[name].Line, declared{name: name, isSecret: v.Secret}, known)
			result.Variables = append(result.Variables, v)
		}
	}
	if p.steps = 0; f["steps"] == nil {
		p.fail(root.Line, "there are no steps")
	}
	result.Steps = p.block(f["steps"], "steps", known)
	if n := f["answer"]; n != nil {
		p.checkTemplate(n.Line, result.Answer, known)
	}
	return result
}

// block reads a list of steps, if there is one.
func (p *parser) block(n *yaml.Node, key string, known *scope) (steps []Step) {
	switch {
	case n == nil:
		return nil
	case n.Kind != yaml.SequenceNode || len(n.Content) == 0 || len(n.Content) > maxSteps:
		p.fail(n.Line, "%s is a list of 1 to %d entries, each beginning with a dash", key, maxSteps)
	case p.depth > maxDepth:
		p.fail(n.Line, "loops and conditions nest up to %d deep; move some into a procedure of their own, and call that", maxDepth)
	}
	p.depth++
	for _, entry := range n.Content {
		if p.steps++; p.steps > maxSteps {
			p.fail(entry.Line, "a procedure has up to %d steps, those in loops and conditions included", maxSteps)
		}
		if p.fault != nil {
			break
		}
		steps = append(steps, p.step(entry, known))
	}
	p.depth--
	return steps
}

func (p *parser) variable(name string, n *yaml.Node) Variable {
	if n.Kind != yaml.MappingNode || len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode {
		return Variable{Name: name, Default: p.text(n), Required: n.Tag == "!!null"}
	}
	f, _ := p.fields(n, "a variable", []string{"default", "secret", "description"})
	v := Variable{Name: name, Default: p.text(f["default"]), Required: f["default"] == nil, Secret: p.flag(f["secret"]), Description: p.text(f["description"])}
	if v.Secret && !v.Required && !strings.HasPrefix(v.Default, "{{"+secretPrefix) {
		p.fail(n.Line, `a secret has no place in a procedure; leave the default out, or make it "{{secret.NAME}}"`)
	}
	return v
}

func (p *parser) step(n *yaml.Node, known *scope) Step {
	if n.Kind == yaml.ScalarNode && (n.Value == "back" || n.Value == "reload") {
		return Step{Action: n.Value, Line: n.Line}
	}
	s := Step{Line: n.Line, Column: n.Column}
	_, order := p.fields(n, "a step", nil)
	for _, key := range order {
		if _, isAction := actions[strings.ToLower(key)]; isAction && s.Action != "" {
			p.fail(n.Line, "this step has both %s and %s; begin each step with a dash", s.Action, key)
		} else if isAction {
			s.Action = strings.ToLower(key)
		}
	}
	if s.Action == "" {
		p.fail(n.Line, "this step has no action (it has %.60s); use one of %s", strings.Join(order, ", "), strings.Join(slices.Sorted(maps.Keys(actions)), ", "))
		return s
	}
	f, _ := p.fields(n, "a step that is "+s.Action, stepKeys(s.Action))
	if actions[s.Action].flow {
		return p.flowStep(s, f, known)
	}
	s.From, s.To, s.Also, s.Replace, s.Match = p.text(f["from"]), p.text(f["to"]), p.texts(f["also"]), p.text(f["replace"]), p.text(f["match"])
	s.Submit, s.Slowly, s.Append, s.All = p.flag(f["submit"]), p.flag(f["slowly"]), p.flag(f["append"]), p.flag(f["all"])
	s.Optional, s.SignIn, s.Attribute, s.Columns, s.Writes = p.flag(f["optional"]), p.flag(f["sign_in"]), p.text(f["attribute"]), p.texts(f["columns"]), p.texts(f["writes"])
	s.Sends = p.sends(f["sends"], s.Writes)
	if s.Action == "select" || s.Action == "upload" {
		s.Values = p.texts(f["value"])
	} else {
		s.Value = p.text(f["value"])
	}
	if value := f["value"]; (s.Action == "fill" || s.Action == "select" || s.Action == "upload") && (value == nil || value.Tag == "!!null" || s.Action != "fill" && len(s.Values) == 0) {
		p.fail(n.Line, `%s needs a value; to clear a field write value: "", and put quotes around a text that begins with #`, s.Action)
	}
	if n := f["timeout"]; n != nil {
		s.Timeout = p.duration(n.Line, p.text(n))
	}
	if s.Action == "assert" {
		s.Expect = p.expect(f["assert"], stateKeys)
	} else if s.Subject = p.text(f[s.Action]); f["expect"] != nil {
		s.Expect = p.expect(f["expect"], slices.Concat([]string{"outcome", "dialog", "download"}, stateKeys))
	}
	p.checkStep(&s, f, known)
	return s
}

func stepKeys(name string) []string {
	if actions[name].flow {
		return append([]string{name}, strings.Fields(actions[name].keys)...)
	}
	keys := append([]string{name}, strings.Fields(actions[name].keys+" timeout sign_in")...)
	if actions[name].targeted {
		keys = append(keys, "also", "optional")
	}
	if name != "assert" && name != "read" && name != "table" {
		keys = append(keys, "expect", "writes", "sends")
	}
	return keys
}

var stateKeys = []string{"url", "text", "no_text", "element", "value", "equals"}

func (p *parser) expect(n *yaml.Node, keys []string) (e Expect) {
	if n.Kind == yaml.ScalarNode {
		e.Text = p.texts(n)
	} else {
		f, _ := p.fields(n, "an expectation", keys)
		e = Expect{
			Outcome: p.text(f["outcome"]), URL: p.text(f["url"]), Text: p.texts(f["text"]), NoText: p.texts(f["no_text"]), Element: p.text(f["element"]),
			Dialog: p.text(f["dialog"]), Download: p.text(f["download"]), Value: p.text(f["value"]), Equals: p.text(f["equals"]),
		}
		if (f["value"] == nil) != (f["equals"] == nil) {
			p.fail(n.Line, "value and equals go together")
		}
		for _, key := range keys {
			if f[key] != nil && key != "equals" && strings.TrimSpace(f[key].Value) == "" && len(f[key].Content) == 0 {
				p.fail(f[key].Line, "%s is empty, so it would always hold; a text that begins with # needs quotes", key)
			}
		}
	}
	switch {
	case e.IsZero() || slices.Contains(slices.Concat(e.Text, e.NoText), ""):
		p.fail(n.Line, "this expects nothing, so it would always hold")
	case e.Outcome != "" && !slices.Contains(outcomes, e.Outcome):
		p.fail(n.Line, "outcome is one of %s", strings.Join(outcomes, ", "))
	}
	return e
}

var outcomes = []string{"changed", "navigated", "submitted", "any"}
