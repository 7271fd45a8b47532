package record

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// binding is a value that has a name: a variable, or something that a step reads.
type binding struct {
	name, value string
	// wholeOnly keeps it out of longer texts: an account's name in an address may well be another's.
	wholeOnly bool
	isSite    bool
	// since counts the events up to its reading, and is 0 for a variable.
	since int
}

// known lists the bindings that the step being written may use.
func (d *distiller) known() []binding {
	return slices.DeleteFunc(slices.Clone(d.bindings), func(b binding) bool { return b.since > d.readsUpTo })
}

// upTo hides what is read later than right after an event, until the function that it gives is called.
func (d *distiller) upTo(at int) func() {
	was := d.readsUpTo
	d.readsUpTo = at + 1
	return func() { d.readsUpTo = was }
}

// indexWhole finds words in a text, or gives -1.
func indexWhole(text, words string) int {
	for from := 0; words != ""; {
		at := strings.Index(text[from:], words)
		if at < 0 {
			break
		}
		if at += from; procedure.Whole(text, at, at+len(words)) {
			return at
		}
		from = at + 1
	}
	return -1
}

func contains(text, words string) bool {
	return indexWhole(locator.Fold(text), locator.Fold(words)) >= 0
}

func containsOnce(text, words string) bool {
	text, words = locator.Fold(text), locator.Fold(words)
	at := indexWhole(text, words)
	return at >= 0 && indexWhole(text[at+len(words):], words) < 0
}

// inTask reports whether the task speaks of a text, in the singular or the plural.
func (d *distiller) inTask(text string) bool {
	return len(locator.Words(text)) > 0 && !isShortWord(text) && (contains(d.task, text) || len(text) > 3 && contains(d.task, text+"s"))
}

// isShortWord reports a word that is too short to say anything by itself: one or two letters of an alphabet, and no abbreviation such as EU.
func isShortWord(word string) bool {
	letters := []rune(word)
	return len(letters) > 0 && len(letters) <= 2 && unicode.IsLower(letters[len(letters)-1]) && unicode.IsLetter(letters[0])
}

func (d *distiller) bound(value string) *binding {
	for _, b := range d.known() {
		if strings.EqualFold(b.value, value) {
			return &b
		}
	}
	return nil
}

// nameFor makes a new name of the first label that gives one.
func (d *distiller) nameFor(labels ...string) string {
	base := "value"
	for _, label := range labels {
		words := slices.DeleteFunc(locator.Words(label), func(word string) bool {
			return len(word) < 2 || strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) || unicode.IsDigit(rune(word[0])) || len(word) > 20
		})
		if telling := slices.DeleteFunc(slices.Clone(words), isShortWord); len(telling) > 0 {
			words = telling
		}
		if len(words) > 0 {
			base = strings.Join(slices.Compact(words[:min(len(words), 2)]), "_")
			break
		}
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(d.bindings, func(b binding) bool { return strings.ReplaceAll(b.name, "_", "") == strings.ReplaceAll(name, "_", "") })
	}
	name := base
	for count := 2; taken(name); count++ {
		name = fmt.Sprint(base, count)
	}
	return name
}

// declare makes a variable, and gives its placeholder.
func (d *distiller) declare(v procedure.Variable, b binding, labels ...string) string {
	v.Name = d.nameFor(labels...)
	b.name = v.Name
	d.result.Variables, d.bindings = append(d.result.Variables, v), append(d.bindings, b)
	return "{{" + v.Name + "}}"
}

// inherit takes over the task's values that an earlier pass made variables of, so that each is one wherever it stands.
// A short one is left to its own step: the 2 of a quantity is not that of a page.
func (d *distiller) inherit(earlier *distiller) {
	if earlier == nil {
		return
	}
	for _, b := range earlier.bindings {
		v := earlier.result.Variable(b.name)
		isDistinct := len(b.value) > 3 || len(b.value) == 3 && !locator.HasDigit(b.value)
		if v != nil && !v.Required && !b.isSite && !b.wholeOnly && isDistinct && d.inTask(b.value) && d.bound(b.value) == nil {
			d.result.Variables, d.bindings = append(d.result.Variables, *v), append(d.bindings, b)
		}
	}
}

// orderLike puts the variables back in the order of their steps.
func (d *distiller) orderLike(earlier *distiller) {
	if earlier == nil {
		return
	}
	place := func(v procedure.Variable) int {
		return slices.IndexFunc(earlier.result.Variables, func(old procedure.Variable) bool { return old.Name == v.Name })
	}
	slices.SortStableFunc(d.result.Variables, func(a, b procedure.Variable) int { return place(a) - place(b) })
}

// variable gives the placeholder for a value, which becomes a variable's default if it has no name yet.
func (d *distiller) variable(value string, labels ...string) string {
	if b := d.bound(value); b != nil {
		return "{{" + b.name + "}}"
	}
	return d.declare(procedure.Variable{Default: value}, binding{value: value}, labels...)
}

func (d *distiller) values() map[string]string {
	values := map[string]string{}
	for _, b := range d.bindings {
		values[b.name] = b.value
	}
	return values
}

// template puts names in place of the values that a text has, and passes the rest through literal.
// A value of under shortest characters is replaced only if it is the whole text.
func (d *distiller) template(text string, shortest int, literal func(string) string) string {
	if b := d.bound(text); b != nil && text != "" {
		return "{{" + b.name + "}}"
	}
	longestFirst := slices.SortedStableFunc(slices.Values(d.known()), func(a, b binding) int { return cmp.Compare(len(b.value), len(a.value)) })
	for _, b := range longestFirst {
		at := indexWhole(text, b.value)
		if lower := strings.ToLower(text); at < 0 && shortest <= 1 && len(b.value) > 3 && len(lower) == len(text) && len(strings.ToLower(b.value)) == len(b.value) {
			at = indexWhole(lower, strings.ToLower(b.value)) // a page may show it in capitals
		}
		if at < 0 && shortest <= 1 && len(b.value) > 3 && locator.HasDigit(b.value) {
			at = strings.Index(text, b.value) // as in 10:00-16:00
		}
		if at >= 0 && len(b.value) >= shortest && (!b.wholeOnly || shortest <= 1) {
			return d.template(text[:at], shortest, literal) + "{{" + b.name + "}}" + d.template(text[at+len(b.value):], shortest, literal)
		}
	}
	return procedure.Escape(literal(text))
}

func asIs(text string) string { return text }

// figureMark stands for a figure in a text that has yet to become a pattern.
const figureMark = "\x01"

// withWildcards is a pattern for a text in which figures may differ: numbers, dates and ids.
// The unit of an age changes with its figure. That is known only in English, and serves pages that don't mark their times up (see markAges).
func withWildcards(text string) string {
	age := regexp.MustCompile(`(?i)\b(?:just now|(?:an?|` + figureMark + `) (?:second|minute|hour|day)s? ago)\b|` + figureMark + `(?: (?:second|minute|hour|day)s? ago)?`)
	return starMarked(age.ReplaceAllString(markFigures(text), figureMark))
}

// starFigures is withWildcards, but keeps the words of an age.
func starFigures(text string) string { return starMarked(markFigures(text)) }

func markFigures(text string) string {
	return regexp.MustCompile(`[^\s()"'#]*\d[^\s()"']*?([.,;:!?)"']*(?:\s|$))`).ReplaceAllString(text, figureMark+"$1")
}

func starMarked(text string) string {
	return regexp.MustCompile(figureMark+`(?:\s*`+figureMark+`)*`).ReplaceAllString(locator.Literal(text), "*")
}

// tokens splits a text at its spaces, and takes the punctuation off each part.
func tokens(text string) (all []string) {
	for field := range strings.FieldsSeq(text) {
		if token := strings.TrimRight(strings.TrimLeft(field, `"'“‘(*_[`+"`"), `"'”’).,;:!?*_]`+"`"); len(locator.Words(token)) > 0 {
			all = append(all, token)
		}
	}
	return all
}

// isData recognises what nobody makes up: a figure, a reference, an address.
func isData(token string) bool { return locator.HasDigit(token) || strings.Contains(token[1:], "@") }

// amountInTask reports whether the task has a figure in another form: 129.00 for 12900 or 129.
func (d *distiller) amountInTask(figure string) bool {
	return slices.ContainsFunc(tokens(d.task), func(token string) bool {
		cents, err := procedure.Cents(token)
		same, _ := procedure.Cents(figure)
		return err == nil && (cents == figure || cents == same)
	})
}
