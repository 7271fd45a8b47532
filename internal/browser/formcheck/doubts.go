package formcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/snapshot"
)

// form is a form as it would be sent.
type form struct {
	page   *snapshot.Page
	fields []*snapshot.Line
	// set has the controls that the run has set.
	set map[snapshot.Key]bool
	// typedInto is about to get the text typed, and then Enter.
	typedInto *snapshot.Node
	typed     string
}

// doubt is a field that does not hold something which the task mentions.
type doubt struct {
	field   *snapshot.Line
	mention string
	// firm marks an option of a field that was never set.
	firm bool
}

func (d doubt) String() string {
	state := "is empty"
	if checked, isToggle := d.field.Node.Checked(); isToggle {
		state = fmt.Sprintf("is %t", checked)
	} else if value := d.field.Value(); value != "" {
		state = "is " + snapshot.Quote(snapshot.Shorten(value, 60))
	}
	return fmt.Sprintf("the task mentions %s, but [%s] %s %s", snapshot.Quote(snapshot.Shorten(d.mention, 80)), d.field.Ref, d.field.Label(), state)
}

func (f form) isSet(field *snapshot.Line) bool {
	return f.set[field.Node.Key()] || field.Node == f.typedInto
}

func (f form) value(field *snapshot.Line) string {
	if field.Node == f.typedInto {
		return f.typed
	}
	return field.Value()
}

// doubts compares the form with a task.
func (f form) doubts(task string) (doubts []doubt) {
	// What a field already holds is accounted for: "bug" in the title "A bug in the cart" asks for no label.
	rest := task
	for _, field := range f.fields {
		if field.Node.Tag != "select" {
			rest = without(rest, f.value(field))
		}
	}
	literals := f.missingLiterals(rest)
	for _, field := range f.fields {
		if option := f.namedOption(field, rest); option != "" {
			doubts = append(doubts, doubt{field: field, mention: option, firm: !f.isSet(field)})
			continue
		}
		if f.isSet(field) || field.Role == "radio" || mentions(task, field.Value()) {
			continue
		}
		if at := slices.IndexFunc(literals, func(l literal) bool { return l.fits(field) }); at >= 0 {
			doubts = append(doubts, doubt{field: field, mention: literals[at].text})
			literals = slices.Delete(literals, at, at+1)
		} else if label := strings.Trim(field.Name, " *:"); mentions(rest, label) {
			doubts = append(doubts, doubt{field: field, mention: label})
		}
	}
	return doubts
}

// namedOption gives the longest option of a list, or the radio button, that the task names in place of the chosen one.
func (f form) namedOption(field *snapshot.Line, task string) (named string) {
	n := field.Node
	if field.Role == "radio" {
		for _, other := range f.fields {
			checked, _ := other.Node.Checked()
			sameGroup := other.Role == "radio" && other.Node.Attr("name") == n.Attr("name")
			if sameGroup && checked && (f.isSet(other) || mentions(task, other.Name)) {
				return ""
			}
		}
		if mentions(task, field.Name) {
			return field.Name
		}
		return ""
	}
	if n.Tag != "select" {
		return ""
	}
	// An option may be part of a longer one, or belong to another list that already has it.
	chosenIsNamed := mentions(task, field.Value())
	for _, other := range f.fields {
		if other != field && other.Node.Tag == "select" {
			task = without(task, other.Value())
		}
	}
	for option := range n.Descendants() {
		if option.Tag != "option" || option.Disabled() {
			continue
		}
		name := option.Name()
		isChosen := slices.Contains(strings.Split(field.Value(), ", "), name) || name == field.Value()
		outranksChosen := !chosenIsNamed || n.Has("multiple") || mentions(name, field.Value())
		if !isChosen && outranksChosen && len(name) > len(named) && mentions(task, name) {
			named = name
		}
	}
	return named
}

// literal is a value that a task spells out, and the type of input that takes it.
type literal struct{ text, inputType string }

// literalPattern matches quoted text, an email address or a number.
var literalPattern = regexp.MustCompile(`["“„«「]([^"“”„«»「」]+)["”“»」]|([^\s@]+@[^\s@]+\.\pL+)|\b(\d+(?:[.,]\d+)?)\b`)

// missingLiterals leaves out those that the page shows: they name the thing to act on, and are no value for a field.
func (f form) missingLiterals(task string) (literals []literal) {
	shown := f.page.Prose(func(*snapshot.Line) bool { return false })
	for _, groups := range literalPattern.FindAllStringSubmatch(task, -1) {
		for i, inputType := range []string{"text", "email", "number"} {
			if text := strings.TrimSpace(groups[i+1]); text != "" && !mentions(shown, text) {
				literals = append(literals, literal{text, inputType})
			}
		}
	}
	return literals
}

func (l literal) fits(field *snapshot.Line) bool {
	switch l.inputType {
	case "number":
		return field.Role == "spinbutton"
	case "email":
		return field.Node.InputType() == "email"
	}
	return field.Role == "textbox" && field.Value() == ""
}

func mentions(text, phrase string) bool { return without(text, phrase) != text }

// without takes the first mention of a phrase, as whole words, out of a text.
// A phrase of one or two letters, such as the state code OR, must also match in letter case.
func without(text, phrase string) string {
	words := strings.Fields(phrase)
	if !strings.ContainsFunc(phrase, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return text
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	pattern := strings.Join(words, `\s+`)
	if utf8.RuneCountInString(phrase) > 2 {
		pattern = "(?i)" + pattern
	}
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return text
	}
	for _, span := range matcher.FindAllStringIndex(text, -1) {
		if !splitsWord(text, span[0]) && !splitsWord(text, span[1]) {
			return text[:span[0]] + " " + text[span[1]:]
		}
	}
	return text
}

// splitsWord reports whether a position lies inside a word. Scripts without letter case may not mark words at all, so it never does there.
func splitsWord(text string, at int) bool {
	inWord := func(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsDigit(r) }
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return inWord(before) && inWord(after)
}
