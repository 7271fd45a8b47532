package procedure

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/textutil"
)

// AnyValue stands for whatever is not empty. Followed by a space and a template, as in "* {{label}}",
// it stands for that value in a form of the page's own, such as an id. Nothing is then wanted for an empty one.
const AnyValue = "*"

// Field is a value that a write must carry. Those within JSON are named by their path, like order.items.0.sku.
type Field struct {
	Name string
	// Value is a template, or begins with AnyValue.
	Value string
}

// Fields are the values that one write must carry. It may carry any others.
type Fields []Field

// sendCheck compares the writes of a replay with what their step says that they carry. The gate asks it while a write is held.
type sendCheck struct {
	installed bool

	mu sync.Mutex
	// awaited are the writes of the latest input that have yet to pass.
	awaited []awaitedWrite
}

// awaitedWrite is an entry of a step's writes with its fields, filled in.
type awaitedWrite struct {
	write  string
	fields []wantedField
}

type wantedField struct {
	name string
	// value is empty if any will do.
	value string
}

// expectSends comes before a step's action. What it expects holds until the next input, since a page may send late.
func (r *replay) expectSends(step Step) {
	if !actions[step.Action].sends && len(step.Sends) == 0 {
		return
	}
	var awaited []awaitedWrite
	writes := r.declaredWrites(step)
	for i, fields := range step.Sends {
		awaited = append(awaited, awaitedWrite{writes[i], r.wanted(fields)})
	}
	if !r.sends.installed && len(awaited) > 0 {
		r.ctx, r.sends.installed = guard.WithCheck(r.ctx, r.sends.check), true
	}
	r.sends.await(awaited)
}

// wanted fills fields in, and leaves out those that this replay has no value for.
func (r *replay) wanted(fields Fields) (wanted []wantedField) {
	for _, field := range fields {
		template, anyForm := strings.CutPrefix(field.Value, AnyValue+" ")
		value, _ := r.values.expand(template, nil) // the step that typed it has reported a value that won't do
		switch {
		case strings.TrimSpace(value) == "", anyForm && choseNothing(r.last.Page, field.Name, value):
		case anyForm || field.Value == AnyValue || secret.Mentioned(value):
			wanted = append(wanted, wantedField{name: field.Name})
		case r.severalChoices[value]:
			for _, choice := range splitList(value) {
				wanted = append(wanted, wantedField{field.Name, choice})
			}
		default:
			wanted = append(wanted, wantedField{field.Name, value})
		}
	}
	return wanted
}

// choseNothing reports whether a page's list shows the wanted option, and that option has no value, as "Nobody" may.
func choseNothing(page *snapshot.Page, name, label string) bool {
	if page == nil {
		return false
	}
	for _, line := range page.Lines {
		list := line.Node
		if list.Tag != "select" || list.Attr("name") != name || locator.Fold(list.Value()) != locator.Fold(label) {
			continue
		}
		for option := range list.Descendants() {
			if value, has := option.Lookup("value"); has && value == "" && option.Name() == list.Value() {
				return true
			}
		}
	}
	return false
}

func (c *sendCheck) await(writes []awaitedWrite) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaited = writes
}

// end leaves later writes alone. The session may go on to other work, under the context of its latest call.
func (c *sendCheck) end() { c.await(nil) }

// check refuses an awaited write that lacks a value. Once one has passed, further ones to its address are not compared.
func (c *sendCheck) check(request *guard.Request) error {
	if request.Cause != guard.ByAction && request.Cause != guard.AfterAction {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.awaited, func(w awaitedWrite) bool { return writeFits(w.write, request.Method, request.URL) })
	if at < 0 || request.IsGraphQLQuery() {
		return nil
	}
	wanted := c.awaited[at].fields
	carried, complete := request.Values()
	isKnown := func(field wantedField) bool { return len(namedLike(carried, field.name)) > 0 }
	if request.Cause == guard.AfterAction && !slices.ContainsFunc(wanted, isKnown) {
		return nil // a heartbeat, to an address that serves many purposes
	}
	var faults []string
	for _, field := range wanted {
		if fault := field.lackIn(carried, request.Mask); fault != "" && (complete || isKnown(field)) {
			faults = append(faults, fault)
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("it lacks what the procedure sends: %s", strings.Join(faults[:min(len(faults), 5)], "; "))
	}
	c.awaited = slices.Delete(slices.Clone(c.awaited), at, at+1)
	return nil
}

// lackIn says how a request's fields fall short of this one, or nothing if they don't.
func (w wantedField) lackIn(carried []guard.Field, mask func(string) string) string {
	alike := namedLike(carried, w.name)
	named := slices.DeleteFunc(slices.Clone(alike), func(field guard.Field) bool { return field.Name != w.name })
	if len(named) == 0 {
		named = alike
	}
	isFilled := func(field guard.Field) bool { return !IsBlank(field.Value) }
	hasValue := func(field guard.Field) bool { return Carries(field.Value, w.value) }
	switch {
	case w.value == "" && slices.ContainsFunc(named, isFilled):
		return ""
	case w.value != "" && slices.ContainsFunc(alike, hasValue):
		return ""
	case w.value != "" && len(alike) == 0 && slices.ContainsFunc(carried, hasValue):
		return "" // the page names the field otherwise now
	case len(named) == 0:
		return w.name + " is missing"
	case !isFilled(named[0]):
		return w.name + " is empty"
	}
	quote := func(text string) string {
		if mask != nil {
			text = mask(text)
		}
		return snapshot.Quote(snapshot.Shorten(text, 80))
	}
	return fmt.Sprintf("%s is %s, not %s", w.name, quote(named[0].Value), quote(w.value))
}

var numberedWord = regexp.MustCompile(`[A-Za-z]*\d[A-Za-z\d]*`)

// namedLike picks the fields of a name, whatever ids and positions are in it: qty[17] is like qty[204].
func namedLike(fields []guard.Field, name string) (alike []guard.Field) {
	shape := numberedWord.ReplaceAllString(name, "0")
	for _, field := range fields {
		if numberedWord.ReplaceAllString(field.Name, "0") == shape {
			alike = append(alike, field)
		}
	}
	return alike
}

// IsBlank reports whether the value of a request's field says nothing.
func IsBlank(value string) bool {
	return slices.Contains([]string{"", "null", "[]", "{}"}, strings.TrimSpace(value))
}

var markup = regexp.MustCompile(`<[^<>]*>`)

// Carries reports whether a field of a request holds a value: alone or among other words, in any case and punctuation,
// marked up as HTML, or as the same amount.
func Carries(field, value string) bool {
	if got, want := amountOf(field), amountOf(value); got != "" && want != "" {
		return got == want
	}
	words := locator.Words(value)
	if len(words) == 0 {
		return strings.Contains(html.UnescapeString(field), strings.TrimSpace(value))
	}
	for _, text := range []string{field, html.UnescapeString(markup.ReplaceAllString(field, " "))} {
		if form.Essence(text) == form.Essence(value) {
			return true
		}
		all, part := " "+strings.Join(locator.Words(text), " ")+" ", strings.Join(words, " ")
		// Where a script has no spaces, nothing says where a word ends.
		if strings.Contains(all, " "+part+" ") || strings.ContainsFunc(part, textutil.Unspaced) && strings.Contains(all, part) {
			return true
		}
	}
	return false
}

// amountOf gives the cents of a text that is plainly an amount, and else nothing.
func amountOf(text string) string {
	if strings.ContainsFunc(text, unicode.IsLetter) {
		return ""
	}
	cents, _ := Cents(text) // empty for what is no amount
	return cents
}
