package procedure

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/procedure/locator"
)

func (p *parser) checkTemplate(line int, template string, known *scope) {
	if p.fault != nil {
		return // and each further fault would list all names again
	}
	_, err := walk(template, func(name, filter, _ string) (string, error) {
		if filter != "" && !slices.Contains(filters, filter) {
			return "", fmt.Errorf("there is no filter %.20q; use one of %s", filter, strings.Join(filters, ", "))
		}
		return "", known.check(name)
	})
	if err != nil {
		p.fail(line, "%v", err)
	}
}

// checkStep finds now what would otherwise stop a replay half-way.
func (p *parser) checkStep(s *Step, fields map[string]*yaml.Node, known *scope) {
	at := func(text string) int {
		for key, n := range fields {
			if key == "steps" || key == "then" || key == "else" {
				continue
			}
			if line := lineOf(n, text); line > 0 {
				return line
			}
		}
		return s.Line
	}
	for _, text := range s.Texts() {
		// Finding the line takes a search, so only a fault is worth it.
		if p.fault == nil {
			if p.checkTemplate(s.Line, *text, known); p.fault != nil {
				p.fault.Line = at(*text)
			}
		}
	}
	for i, target := range slices.Concat([]string{s.Target(), s.To, s.Expect.Element}, s.Also) {
		if target == "" && (i > 0 || !actions[s.Action].targeted) {
			continue
		}
		if l, err := locator.Parse(target); err != nil {
			p.fail(at(target), "%v", err)
		} else if l.Role != "" && l.Role != strings.TrimSpace(target) && l.Name == "" && len(l.Qualifiers) == 0 {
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
		p.declare(s.Line, declared{name: s.Subject, isTable: s.Action == "table", columns: s.Columns}, known)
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
	case "call":
		if !isReference(s.Subject) {
			return "call takes the name of a procedure, like sign-in or sign-in@2"
		}
	case "each":
		if _, isName := soleName(s.Subject); !isName && len(s.Items) == 0 {
			return `each takes one table, list or variable, like "{{members}}", or its items, like [red, green]`
		}
	case "collect":
		if _, isName := soleName(s.Subject); !isName && len(s.Pairs) == 0 {
			return `collect takes a table, a list or a loop's item, like "{{members}}", or a row's columns, like {Name: "{{name}}"}`
		}
	case "fill":
		if s.Replace != "" && s.Append {
			return "replace and append don't go together"
		}
	}
	return ""
}
