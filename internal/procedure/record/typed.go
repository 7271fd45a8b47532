package record

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
)

// labelsOf lists what a field's variable may be named after, the best first.
func labelsOf(n *snapshot.Node) []string {
	name, field := locator.NameOf(n), n.Attr("name")
	if at := strings.LastIndexByte(field, '['); at >= 0 {
		field = field[at:]
	}
	if len(locator.Words(name)) > 2 && len(field) > 2 {
		return []string{field, name}
	}
	return []string{name, n.Attr("placeholder"), parameterLabel(field)}
}

func (d *distiller) fill(e *event, at int) {
	step, n := &e.step, e.node()
	switch value := step.Value; {
	case value == "" || secret.Mentioned(value):
		step.Value = procedure.Escape(value)
	case n.IsSecret():
		if b := d.bound(value); b != nil && b.value == value && d.result.Variable(b.name) != nil && d.result.Variable(b.name).Secret {
			step.Value = "{{" + b.name + "}}"
			return
		}
		step.Value = d.declare(procedure.Variable{Required: true, Secret: true}, binding{value: value, wholeOnly: true}, "password")
		name := strings.Trim(step.Value, "{}")
		d.note("the password is not stored: %s", d.face.Say(advice.GivePassword(name, procedure.EnvName(name))))
	case step.SignIn && d.bound(value) == nil:
		labels := labelsOf(n)
		if words := locator.Fold(strings.Join(labels, " ")); strings.Contains(words, "user") || strings.Contains(words, "login") {
			labels = []string{"username"}
		}
		step.Value = d.declare(procedure.Variable{Default: value}, binding{value: value, wholeOnly: true}, labels...)
	case !step.Append && d.edit(e, at):
	default:
		step.Value = d.typed(value, at, labelsOf(n)...)
	}
}

// typed gives the template of a text that was typed: what an earlier page showed is read again, and all else is a variable.
func (d *distiller) typed(text string, at int, labels ...string) string {
	if text == "" {
		return ""
	}
	if d.events[at].person != nil {
		return d.typedByPerson(text, labels)
	}
	if b := d.bound(text); b != nil {
		isVariable := d.result.Variable(b.name) != nil
		// If the task has a text just once, all its uses mean the same.
		if b.value == text && (len(text) > 3 || !isVariable) || isVariable && !b.wholeOnly && containsOnce(d.task, text) {
			return "{{" + b.name + "}}"
		}
	}
	own := func(v procedure.Variable) string { return d.declare(v, binding{value: text}, labels...) }
	if d.inTask(text) {
		return own(procedure.Variable{Default: text})
	}
	if p, ok := d.carriedLabel(text, at); ok {
		return d.commit(p)
	}
	template := d.template(text, 3, asIs)
	// As a variable of its own, "Dear Larch" would go to Alder too.
	carried := slices.ContainsFunc(procedure.Uses(template), func(name string) bool {
		v := d.result.Variable(name)
		return v != nil && d.inTask(v.Default) && v.Default != text
	})
	for _, token := range tokens(text) {
		if b := d.bound(token); b != nil && d.result.Variable(b.name) == nil {
			carried = true
		}
		if where := indexWhole(template, token); where >= 0 && isData(token) && !d.inTask(token) && !d.amountInTask(token) {
			if placeholder := d.carried(token, at, labels); placeholder != "" {
				template, carried = template[:where]+placeholder+template[where+len(token):], true
			}
		}
	}
	if carried {
		return template
	}
	placeholder := own(procedure.Variable{Default: text})
	if slices.ContainsFunc(tokens(text), func(token string) bool { return isData(token) && !d.inTask(token) && !d.amountInTask(token) }) {
		d.note("the model worked %s out by itself, and every replay types the same unless it is given another", placeholder)
	}
	return placeholder
}

// carried gives the placeholder for a figure that an earlier page showed, as it is or as an amount, and nothing if none did.
func (d *distiller) carried(token string, at int, labels []string) string {
	if b := d.bound(token); b != nil {
		return "{{" + b.name + "}}"
	}
	inCents := func(piece string) string {
		for _, amount := range tokens(piece) {
			if cents, err := procedure.Cents(amount); err == nil && cents == token && strings.ContainsAny(amount, ".,") {
				return amount
			}
		}
		return ""
	}
	// A small number is on many pages by chance, so only its row can vouch for it.
	p, ok, seen := d.carry(at, exactly(token), func(p plan) bool { return p.value == token && (len(token) > 2 || p.anchored) })
	if ok {
		return d.commit(p)
	}
	p, ok, seenInCents := d.carry(at, inCents, func(plan) bool { return true })
	if ok {
		return strings.Replace(d.commit(p), "}}", " | cents}}", 1)
	}
	if len(token) <= 2 || !seen && !seenInCents {
		return ""
	}
	placeholder := d.declare(procedure.Variable{Required: true, Description: "was " + token + ", which the model took from a page"}, binding{value: token}, labels...)
	d.note("%s came from a page in a way that can't be repeated, so each replay must be given %s", token, placeholder)
	return placeholder
}

// edit records a small change to a long text as that change alone, so that a replay keeps what others have written since.
func (d *distiller) edit(e *event, at int) bool {
	was, now := strings.SplitAfter(e.aims[0].held, "\n"), strings.SplitAfter(strings.ReplaceAll(e.step.Value, "\r\n", "\n"), "\n")
	trim := func(lines []string) []string {
		text := strings.TrimRight(strings.Join(lines, ""), "\n")
		return strings.SplitAfter(text+"\n", "\n")[:strings.Count(text, "\n")+1]
	}
	was, now = trim(was), trim(now)
	head, tail := 0, 0
	for head < min(len(was), len(now)) && was[head] == now[head] {
		head++
	}
	for tail < min(len(was), len(now))-head && was[len(was)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	if len(was) < 2 || 2*(head+tail) < len(was) || slices.Equal(was, now) {
		return false
	}
	// Widened by whole lines until it is there once, and begins with more than a blank.
	from, end := head, tail
	old := func() string { return strings.TrimSuffix(strings.Join(was[from:len(was)-end], ""), "\n") }
	for strings.TrimSpace(old()) == "" || strings.Count(e.aims[0].held, old()) != 1 || old()[0] == '\n' && from > 0 || len(now)-end == from {
		if from > 0 {
			from--
		} else if end > 0 {
			end--
		} else {
			return false
		}
	}
	before, changed := strings.Join(was[head:len(was)-tail], ""), strings.Join(now[head:len(now)-tail], "")
	template := procedure.Escape(strings.Join(now[from:head], "")) + d.changedLines(before, changed, at) + procedure.Escape(strings.Join(now[len(now)-tail:len(now)-end], ""))
	e.step.Replace, e.step.Value = procedure.Escape(old()), strings.TrimSuffix(template, "\n")
	return true
}

// changedLines makes variables of the figures that the task gives and the old lines lack. Lines that are new are one value.
func (d *distiller) changedLines(before, changed string, at int) string {
	if text := strings.TrimSpace(changed); before == "" && text != "" {
		return strings.Replace(changed, text, d.typed(text, at, "text"), 1)
	}
	template := procedure.Escape(changed)
	for _, token := range tokens(d.task) {
		if where := strings.Index(template, token); where >= 0 && isData(token) && !strings.Contains(before, token) && strings.Count(template, token) == 1 {
			label, _, _ := strings.Cut(changed[strings.LastIndexByte(changed[:max(0, strings.Index(changed, token))], '\n')+1:], token)
			template = template[:where] + d.variable(token, label) + template[where+len(token):]
		}
	}
	for _, token := range tokens(changed) {
		if where := indexWhole(template, token); where >= 0 && isData(token) && !strings.Contains(before, token) && !d.inTask(token) {
			if placeholder := d.carried(token, at, nil); placeholder != "" {
				template = template[:where] + placeholder + template[where+len(token):]
			}
		}
	}
	return template
}
