// Package locator finds an element of a page by its role, name and surroundings, and writes such descriptions.
// Unlike the targets of the tools, nothing here matches in part: "Oak Lamp" is never "Oak Lamp XL".
package locator

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/browser/snapshot"
)

// Locator is written like a line of a snapshot: link "edit" near="Oak Lamp". Every part may be left out.
type Locator struct {
	// Role is an ARIA role or, for an element with none, its tag.
	Role       string
	Name       string
	Qualifiers []Qualifier
}

// Qualifier is one key="value" of a locator.
type Qualifier struct{ Key, Value string }

// Keys are the kinds of qualifier.
var Keys = []string{"near", "in", "column", "row", "nth", "id", "testid", "field", "href", "placeholder", "value", "class", "form", "css"}

// Parse reads a locator.
func Parse(text string) (l Locator, err error) {
	rest := strings.TrimSpace(text)
	for first := true; rest != ""; first, rest = false, strings.TrimSpace(rest) {
		if opensQuote(rest) {
			if l.Name != "" || len(l.Qualifiers) > 0 {
				return l, errors.New(`a quoted text needs a key before it, like near="Oak Lamp"`)
			}
			if l.Name, rest, err = cutValue(rest); err != nil {
				return l, err
			}
			continue
		}
		end := strings.IndexFunc(rest+" ", func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
		word := strings.ToLower(rest[:end])
		if rest = rest[end:]; !strings.HasPrefix(rest, "=") {
			if !first || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
				return l, fmt.Errorf(`%q is no target; write a role and a quoted name, like button "Save", or css="#save"`, text)
			}
			l.Role = word
			continue
		}
		qualifier := Qualifier{Key: word}
		if qualifier.Value, rest, err = cutValue(rest[1:]); err == nil {
			err = qualifier.check()
		}
		if err != nil {
			return l, err
		}
		l.Qualifiers = append(l.Qualifiers, qualifier)
	}
	if l.Role == "" && l.Name == "" && len(l.Qualifiers) == 0 {
		return l, errors.New(`the target is empty; write one like button "Save"`)
	}
	return l, nil
}

func (s Qualifier) check() error {
	place, count, _ := strings.Cut(s.Value, "/")
	number, err := strconv.Atoi(place)
	switch {
	case !slices.Contains(Keys, s.Key):
		return fmt.Errorf("a target has no %s=; use one of %s", s.Key, strings.Join(Keys, ", "))
	case s.Value == "":
		return fmt.Errorf("%s= has no value", s.Key)
	case (s.Key == "row" || s.Key == "nth") && (err != nil || number == 0 || strings.Trim(count, "0123456789") != ""):
		return fmt.Errorf("%s= takes a whole number: 1 is the first, -1 the last", s.Key)
	}
	return nil
}

// Word processors curl quotes.
func opensQuote(text string) bool {
	return strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "“") || strings.HasPrefix(text, "'")
}

func cutValue(text string) (value, rest string, err error) {
	if !opensQuote(text) {
		value, rest, _ = strings.Cut(text, " ")
		return value, rest, nil
	}
	closed := false
	if inner, curled := strings.CutPrefix(text, "“"); curled {
		value, rest, closed = strings.Cut(inner, "”")
	} else if text[0] == '\'' {
		value, rest, closed = strings.Cut(text[1:], "'")
	} else if decoder := json.NewDecoder(strings.NewReader(text)); decoder.Decode(&value) == nil {
		rest, closed = text[decoder.InputOffset():], true
	}
	if !closed {
		return "", "", fmt.Errorf(`%s lacks its closing quote, or has a backslash that should be \\`, snapshot.Shorten(text, 60))
	}
	return value, rest, nil
}

func (l Locator) String() string {
	var parts []string
	if l.Role != "" {
		parts = append(parts, l.Role)
	}
	if l.Name != "" {
		parts = append(parts, snapshot.Quote(l.Name))
	}
	for _, qualifier := range l.Qualifiers {
		if qualifier.Key == "row" || qualifier.Key == "nth" {
			parts = append(parts, qualifier.Key+"="+qualifier.Value)
		} else {
			parts = append(parts, qualifier.Key+"="+snapshot.Quote(qualifier.Value))
		}
	}
	return strings.Join(parts, " ")
}

// Map rewrites the name, whose key is "name", and the value of each qualifier.
func (l Locator) Map(rewrite func(key, value string) string) Locator {
	if l.Name != "" {
		l.Name = rewrite("name", l.Name)
	}
	l.Qualifiers = slices.Clone(l.Qualifiers)
	for i, qualifier := range l.Qualifiers {
		if qualifier.Key != "row" && qualifier.Key != "nth" {
			l.Qualifiers[i].Value = rewrite(qualifier.Key, qualifier.Value)
		}
	}
	return l
}

// With adds a qualifier.
func (l Locator) With(key, value string) Locator {
	l.Qualifiers = append(slices.Clone(l.Qualifiers), Qualifier{key, value})
	return l
}

// Has reports whether the locator has a qualifier with one of the keys.
func (l Locator) Has(keys ...string) bool { return len(l.only(keys...)) > 0 }

func (l Locator) only(keys ...string) []Qualifier {
	return slices.DeleteFunc(slices.Clone(l.Qualifiers), func(s Qualifier) bool { return !slices.Contains(keys, s.Key) })
}

// Literal writes text so that it matches only itself. In a pattern * stands for anything, and ** for a star.
func Literal(text string) string { return strings.ReplaceAll(text, "*", "**") }

// Fits reports whether a pattern matches the whole of a text, in any case and spacing.
func Fits(pattern, text string) bool { return glob(Fold(pattern), Fold(text)) }

// Fold is text as it is compared: in lower case, with single spaces.
func Fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

func glob(pattern, text string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == text
	}
	const star = "\xff" // which is in no UTF-8
	parts := strings.Split(strings.ReplaceAll(pattern, "**", star), "*")
	for i, part := range parts {
		part = strings.ReplaceAll(part, star, "*")
		found := false
		switch {
		case len(parts) == 1:
			return part == text
		case i == 0:
			text, found = strings.CutPrefix(text, part)
		case i == len(parts)-1:
			return strings.HasSuffix(text, part)
		default:
			_, text, found = strings.Cut(text, part)
		}
		if !found {
			return false
		}
	}
	return true
}

// Bare is a label without the punctuation that pages put around it.
func Bare(text string) string {
	text = strings.Trim(text, " \n:|·•–—,;")
	return strings.TrimPrefix(text, "- ")
}

// HasDigit reports whether a text has a digit.
func HasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// Words splits a text into its runs of letters and digits, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
