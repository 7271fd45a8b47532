package procedure

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/procedure/locator"
)

// checkName admits a new name of a variable or a value.
func (p *parser) checkName(line int, name string, known map[string]bool) {
	if name == "" || len(name) > 64 || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		p.fail(line, "%.70q can't be a name; use letters, digits and _", name)
	}
	for other := range known {
		if columnKey(other) == columnKey(name) {
			p.fail(line, "the name %s is taken already", other)
		}
	}
	known[name] = true
}

func (p *parser) checkTemplate(line int, template string, known map[string]bool) {
	_, err := walk(template, func(name, filter, _ string) (string, error) {
		if !known[name] {
			return "", fmt.Errorf("{{%.64s}} is neither a variable nor read by an earlier step (known here: %s)", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		if filter != "" && !slices.Contains(filters, filter) {
			return "", fmt.Errorf("there is no filter %.20q; use one of %s", filter, strings.Join(filters, ", "))
		}
		return "", nil
	})
	if err != nil {
		p.fail(line, "%v", err)
	}
}

// checkStep finds now what would otherwise stop a replay half-way.
func (p *parser) checkStep(s *Step, fields map[string]*yaml.Node, known map[string]bool) {
	at := func(text string) int {
		for _, n := range fields {
			if line := lineOf(n, text); line > 0 {
				return line
			}
		}
		return s.Line
	}
	for _, text := range s.Texts() {
		p.checkTemplate(at(*text), *text, known)
	}
	for i, target := range slices.Concat([]string{s.Target(), s.To, s.Expect.Element}, s.Also) {
		if target == "" && (i > 0 || !actions[s.Action].targeted) {
			continue
		}
		if l, err := locator.Parse(target); err != nil {
			p.fail(at(target), "%v", err)
		} else if l.Role != "" && l.Role != strings.TrimSpace(target) && l.Name == "" && len(l.Signs) == 0 {
			p.fail(at(target), `%s lacks a role; write it like button "%[1]s"`, target)
		}
	}
	for _, write := range s.Writes {
		if method, address, _ := strings.Cut(write, " "); address == "" || method != strings.ToUpper(method) {
			p.fail(at(write), `a write is a method and an address, like "POST {{site}}/orders"`)
		}
	}
	if problem := s.problem(); problem != "" {
		p.fail(s.Line, "%s", problem)
	}
	if s.Action == "wait" {
		p.duration(s.Line, s.Subject)
	}
	if pattern, _ := (values{}).expand(s.Match, func(string, string) string { return "x" }); pattern != "" {
		if compiled, err := regexp.Compile(pattern); err != nil {
			p.fail(at(s.Match), "match is no regular expression (RE2): %v", err)
		} else if compiled.NumSubexp() > 1 {
			p.fail(at(s.Match), "match may have one group, around the value; write others as (?:...)")
		}
	}
	if s.Reads() {
		p.checkName(s.Line, s.Subject, known)
	}
}

func lineOf(n *yaml.Node, text string) int {
	if n.Kind == yaml.ScalarNode && n.Value == text && text != "" {
		return n.Line
	}
	for _, inner := range n.Content {
		if line := lineOf(inner, text); line > 0 {
			return line
		}
	}
	return 0
}

func (s *Step) problem() string {
	oneOf := func(choices ...string) string {
		if slices.Contains(choices, s.Subject) {
			return ""
		}
		return s.Action + " takes one of " + strings.Join(choices, ", ")
	}
	switch s.Action {
	case "open":
		if _, err := browser.ParseURL(s.Subject); s.Subject == "" || err != nil && !strings.HasPrefix(s.Subject, "/") && !strings.Contains(s.Subject, "{{") {
			return "open takes a web address, like https://example.com/"
		}
	case "press":
		if !browser.IsChord(s.Subject) && !strings.Contains(s.Subject, "{{") {
			return "press takes a key or a chord, like Enter or Control+a"
		}
	case "dialog":
		return oneOf("accept", "dismiss")
	case "scroll":
		return oneOf("down", "up", "left", "right", "top", "bottom")
	case "tab":
		if index, err := strconv.Atoi(s.Subject); err != nil || index < 0 {
			return oneOf("new", "last", "close", "a number from 0")
		}
	case "drag":
		if s.To == "" {
			return "drag needs to: with a target"
		}
	case "read":
		if s.From == "" && (s.Match == "" || s.Attribute != "") {
			return "read needs from: with a target, or match: with a regular expression"
		}
	case "fill":
		if s.Replace != "" && s.Append {
			return "replace and append don't go together"
		}
	}
	return ""
}
