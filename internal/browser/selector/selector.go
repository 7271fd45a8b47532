// Package selector parses the targets that are not refs: Playwright's selectors and locators, and snapshot lines.
package selector

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Engine says how a step finds elements.
type Engine string

// The engines. Nth, Having and Near narrow the elements of the step before.
const (
	CSS         Engine = "css"
	XPath       Engine = "xpath"
	Role        Engine = "role"
	Text        Engine = "text"
	Label       Engine = "label"
	Placeholder Engine = "placeholder"
	Alt         Engine = "alt"
	Title       Engine = "title"
	Nth         Engine = "nth"
	Having      Engine = "has-text"
	Near        Engine = "near"
)

// Step finds elements inside those of the step before.
type Step struct {
	Engine Engine
	Query  string // the CSS, the XPath or the role
	Words  Words
	Index  int // from 0, or from the end if negative
}

const longest = 2000

// Parse reads a selector.
func Parse(text string) ([]Step, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "page.")
	if text == "" || len(text) > longest {
		return nil, fmt.Errorf("a target takes 1 to %d characters", longest)
	}
	if strings.HasPrefix(text, "getBy") || strings.HasPrefix(text, "locator(") {
		return parseLocator(text)
	}
	var steps []Step
	for _, part := range split(text, ">>") {
		more, err := parsePart(strings.TrimPrefix(part, "internal:"))
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	if len(steps) == 0 {
		return nil, errors.New("the selector names no element")
	}
	return steps, nil
}

func parsePart(part string) ([]Step, error) {
	engine, rest, found := strings.Cut(part, "=")
	if !found || strings.Trim(engine, "abcdefghijklmnopqrstuvwxyz-") != "" {
		engine, rest = "", part
	}
	rest = strings.TrimSpace(rest)
	switch Engine(engine) {
	case CSS:
		return parseCSS(rest)
	case XPath:
		return []Step{{Engine: XPath, Query: rest}}, nil
	case Role:
		return parseRole(rest)
	case Text, Label, Placeholder, Alt, Title, Having, Near:
		words, err := parseWords(rest, true)
		return []Step{{Engine: Engine(engine), Words: words}}, err
	case Nth:
		index, err := strconv.Atoi(rest)
		if err != nil {
			return nil, errors.New("nth= takes a whole number")
		}
		return []Step{{Engine: Nth, Index: index}}, nil
	case "id", "data-testid", "data-test-id", "data-test", "testid":
		return []Step{byAttribute(strings.Replace("="+engine, "=testid", "=data-testid", 1)[1:], unquote(rest))}, nil
	case "visible":
		return nil, nil // visible elements are preferred anyway
	case "":
		return parseBare(part)
	}
	return nil, fmt.Errorf("there is no selector engine %q", engine)
}

func parseBare(part string) ([]Step, error) {
	if strings.HasPrefix(strings.TrimLeft(part, "("), "//") || strings.HasPrefix(part, "..") {
		return []Step{{Engine: XPath, Query: part}}, nil
	}
	// A line of a snapshot: role "name" near="text", of which the role, or the name, may be left out.
	parts := split(part, " ")
	parts = slices.DeleteFunc(parts, func(word string) bool { return word == "" })
	step := Step{Engine: Text}
	if len(parts) > 1 && strings.Trim(parts[0], "abcdefghijklmnopqrstuvwxyz") == "" {
		step, parts = Step{Engine: Role, Query: parts[0]}, parts[1:]
	}
	if len(parts) == 0 {
		return nil, errors.New("a part of the selector is empty")
	}
	if isQuoted(parts[0]) {
		step.Words, parts = asShown(parts[0]), parts[1:]
	} else if step.Engine == Text || !strings.HasPrefix(parts[0], "near=") {
		return parseCSS(part)
	}
	steps := []Step{step}
	for _, rest := range parts {
		if near, ok := strings.CutPrefix(rest, "near="); ok {
			steps = append(steps, Step{Engine: Near, Words: asShown(near)})
		}
	}
	return steps, nil
}

// asShown reads a text that was copied from a snapshot: "Invoice 1" must never stand for "Invoice 17", unless it was cut short.
func asShown(quoted string) Words {
	text, cut := strings.CutSuffix(unquote(quoted), "…")
	return Words{text: text, whole: !cut}
}

// parseCSS splits a selector at Playwright's own pseudo-classes, which the browser doesn't know.
func parseCSS(css string) ([]Step, error) {
	css = strings.ReplaceAll(css, ":visible", "")
	for _, pseudo := range []string{":has-text(", ":text-is(", ":text(", ":contains("} {
		before, after, found := strings.Cut(css, pseudo)
		if !found {
			continue
		}
		parts := split(after, ")")
		if len(parts) < 2 {
			return nil, fmt.Errorf("%s lacks its closing bracket", pseudo)
		}
		words := Words{text: unquote(parts[0]), exact: pseudo == ":text-is("}
		steps := []Step{{Engine: Text, Words: words}}
		if before != "" {
			head, err := parseCSS(before + strings.Repeat("*", len(before)-len(strings.TrimSuffix(before, " "))))
			if err != nil {
				return nil, err
			}
			head[len(head)-1].Words = words
			steps = append(head, Step{Engine: Having, Words: words})
		}
		_, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(after), parts[0]), ")")
		rest = strings.TrimSpace(rest)
		if rest == "" {
			return steps, nil
		}
		tail, err := parseCSS(rest)
		return append(steps, tail...), err
	}
	return []Step{{Engine: CSS, Query: css}}, nil
}

func parseRole(text string) ([]Step, error) {
	role, attributes, _ := strings.Cut(text, "[")
	step := Step{Engine: Role, Query: strings.TrimSpace(role)}
	for _, attribute := range split(attributes, "]") {
		name, value, _ := strings.Cut(strings.TrimPrefix(attribute, "["), "=")
		var err error
		switch strings.TrimSpace(name) {
		case "name":
			step.Words, err = parseWords(strings.TrimSpace(value), false)
		case "", "level":
		default:
			err = fmt.Errorf("role= takes a name, but not %s", name)
		}
		if err != nil {
			return nil, err
		}
	}
	return []Step{step}, nil
}

func byAttribute(name, value string) Step {
	return Step{Engine: CSS, Query: "[" + name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\a `).Replace(value) + `"]`}
}

// Words match a name or a text. The zero value matches all.
type Words struct {
	text    string
	exact   bool
	whole   bool // no part of a word will do
	pattern *regexp.Regexp
}

// Like matches text that contains these words, in any case.
func Like(text string) Words { return Words{text: text} }

// Literal is the text that a match must contain, or empty if that is not known.
func (w Words) Literal() string { return w.text }

// Fit says how well text matches: 0 not at all, 1 in part, 2 as whole words, 3 but for case, 4 exactly.
func (w Words) Fit(text string) int {
	switch {
	case w.pattern != nil && w.pattern.MatchString(text), w.pattern == nil && w.text == "":
		return 1
	case w.pattern != nil:
		return 0
	}
	text, wanted := strings.Join(strings.Fields(text), " "), strings.Join(strings.Fields(w.text), " ")
	lower, wantedLower := strings.ToLower(text), strings.ToLower(wanted)
	switch {
	case text == wanted:
		return 4
	case w.exact:
		return 0
	case lower == wantedLower:
		return 3
	case !strings.Contains(lower, wantedLower):
		return 0
	case hasWords(lower, wantedLower):
		return 2
	case w.whole:
		return 0
	}
	return 1
}

// hasWords reports whether words stand in text with no letter or digit joined on. Scripts without spaces have no such joins.
func hasWords(text, words string) bool {
	joins := func(r rune) bool { return unicode.IsDigit(r) || unicode.IsLower(r) }
	for from := 0; words != ""; from++ {
		at := strings.Index(text[from:], words)
		if at < 0 {
			break
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(words):])
		if !joins(before) && !joins(after) {
			return true
		}
	}
	return false
}

// Pattern compiles a regular expression, written bare or as /source/flags.
func Pattern(text string) (Words, error) {
	if end := strings.LastIndexByte(text, '/'); strings.HasPrefix(text, "/") && end > 0 && strings.Trim(text[end+1:], "gimsuy") == "" {
		flags := text[end+1:]
		if text = text[1:end]; strings.Contains(flags, "i") {
			text = "(?i)" + text
		}
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return Words{}, fmt.Errorf("the regular expression can't be used (RE2 syntax, without look-around): %w", err)
	}
	return Words{pattern: pattern}, nil
}

func parseWords(text string, quotedIsExact bool) (Words, error) {
	if len(text) > 2 && text[0] == '/' && strings.Count(text, "/") > 1 {
		return Pattern(text)
	}
	if body := strings.TrimSpace(strings.TrimRight(text, "is")); isQuoted(body) {
		return Words{text: unquote(body), exact: strings.HasSuffix(text, "s") || quotedIsExact && !strings.HasSuffix(text, "i")}, nil
	}
	return Words{text: text}, nil
}
