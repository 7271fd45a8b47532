package record

import (
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// This file accounts for the values that a run's writes carried. One that a step entered goes under the writing step's sends,
// and one that a field came to hold without a step is named in a note. All others are the page's own, such as tokens and ids.

const (
	// A value of under distinctLength characters, such as 1, may equal a field of the page's own by chance.
	distinctLength = 3
	// maxSends keeps a step well within what a procedure may hold.
	maxSends = 100
)

// request is a write with the values that it carried.
type request struct {
	method, url string
	fields      []guard.Field
}

// requests are the event's writes as the gate held them or, without a gate, as the browser's log has them.
func (e *event) requests() (all []request) {
	if len(e.held) > 0 {
		return e.held
	}
	for _, told := range e.Result.Facts.Requests {
		if !told.Write || told.Late {
			continue
		}
		fields := guard.QueryFields(told.URL)
		for _, field := range told.Fields {
			fields = append(fields, guard.Field(field))
		}
		all = append(all, request{told.Method, told.URL, fields})
	}
	return all
}

// sends writes down what each of a step's writes must carry.
func (d *distiller) sends(at int) {
	e := d.events[at]
	if len(e.step.Writes) == 0 {
		return
	}
	inputs, untracked := d.inputsOf(at), d.untrackedInputs(at)
	var all []procedure.Fields
	for _, declared := range e.step.Writes {
		var fields procedure.Fields
		// A replay compares the first request to an address, so only that one is described.
		if first := slices.IndexFunc(e.requests(), func(r request) bool { return d.declares(declared, r) }); first >= 0 {
			fields = d.matchFields(e.requests()[first], inputs, untracked)
		}
		all = append(all, fields)
	}
	for len(all) > 0 && len(all[len(all)-1]) == 0 {
		all = all[:len(all)-1]
	}
	e.step.Sends = all
}

func (d *distiller) declares(declared string, r request) bool {
	u, err := url.Parse(r.url)
	return err == nil && d.declaration(r.method, u) == declared
}

// matchFields ties the fields of a request to where their values came from.
func (d *distiller) matchFields(r request, inputs, untracked []input) (fields procedure.Fields) {
	a := &fieldMatcher{wanted: map[int]string{}}
	a.fields = slices.DeleteFunc(slices.Clone(r.fields), func(field guard.Field) bool { return procedure.IsBlank(field.Value) || field.Name == "" })
	// Names come first, since two fields may have been given the same value.
	var unnamed []input
	for _, in := range inputs {
		if !a.byName(in) {
			unnamed = append(unnamed, in)
		}
	}
	for _, in := range unnamed {
		a.byValue(in)
	}
	for _, in := range untracked {
		if at := a.carrierOf(in); at >= 0 {
			a.wanted[at] = in.wantedAs(a.fields[at])
			d.note("no step sets %s, which the run sent as %s=%s; add a step for it, since a replay stops if the page does not fill it in",
				in.node.Describe(), a.fields[at].Name, in.shown(a.fields[at]))
		}
	}
	for at, field := range a.fields {
		wanted := procedure.Field{Name: field.Name, Value: a.wanted[at]}
		if wanted.Value != "" && !slices.Contains(fields, wanted) && len(fields) < maxSends {
			fields = append(fields, wanted)
		}
	}
	return fields
}

// fieldMatcher holds the fields of one request that are not empty, and what a replay is to want of those that have been accounted for.
type fieldMatcher struct {
	fields []guard.Field
	wanted map[int]string
}

// open lists the fields that fit and have yet to be accounted for.
func (a *fieldMatcher) open(fits func(guard.Field) bool) (found []int) {
	for at, field := range a.fields {
		if a.wanted[at] == "" && fits(field) {
			found = append(found, at)
		}
	}
	return found
}

// byName accounts for the field that is named after an input's control, and reports whether there is one.
func (a *fieldMatcher) byName(in input) bool {
	if same := a.open(func(field guard.Field) bool { return in.names(field) && in.isIn(field) }); len(same) > 0 {
		a.wanted[same[0]] = in.template
		return true
	}
	named := a.open(in.names)
	if len(named) == 0 {
		return false
	}
	// The same value under another name is the better sign, unless the control has just this name.
	if field := a.fields[named[0]]; field.Name != in.field && len(a.open(in.isAllOf)) > 0 {
		return false
	}
	if a.wanted[named[0]] = in.inAnyForm(); in.ticks && a.fields[named[0]].Value == "true" {
		a.wanted[named[0]] = "true" // false is not empty either
	}
	return true
}

// byValue accounts for the field that has an input's value. Where that may be chance, it is only wanted not to be empty.
func (a *fieldMatcher) byValue(in input) {
	found, distinct := a.open(in.isAllOf), len([]rune(in.value)) >= distinctLength
	if in.chosen {
		found = a.open(func(field guard.Field) bool { return field.Value == in.value })
	} else if len(found) == 0 && len([]rune(in.value)) > distinctLength {
		found = a.open(in.isIn)
	}
	if len(found) == 1 && distinct {
		a.wanted[found[0]] = in.template
		return
	}
	if len(found) == 0 {
		found = a.open(func(field guard.Field) bool { return slices.Contains(in.forms, field.Value) })
	}
	if len(found) > 0 && !in.chosen {
		a.wanted[found[0]] = in.inAnyForm()
	}
}

// carrierOf finds the field that carried what a control held, or gives -1.
func (a *fieldMatcher) carrierOf(in input) int {
	for _, fits := range []func(guard.Field) bool{in.names, in.isAllOf} {
		if found := a.open(fits); len(found) > 0 {
			return found[0]
		}
	}
	return -1
}

// input is a value that went into a page ahead of a write.
type input struct {
	node *snapshot.Node
	// value is as it was in the run, and template as a step has it. A secret has neither.
	value, template string
	// field is the name under which the control's form sends it, and labels are what a script might call it.
	field  string
	labels []string
	// forms are other ways to write the value: an option's own value, an amount in cents.
	forms []string
	// ticks marks a box that was ticked, and chosen a row or an entry that was picked by its text.
	ticks, chosen bool
	// exact marks a value of no step's that a replay must find as it was.
	exact bool
}

func inputAt(n *snapshot.Node) input {
	in := input{node: n, field: n.Attr("name")}
	for _, label := range []string{in.field, n.Attr("id"), locator.NameOf(n)} {
		if label = form.Essence(label); label != "" {
			in.labels = append(in.labels, label)
		}
	}
	return in
}

// names reports whether a field is named after the control. Within JSON, the last key of its path counts.
func (in input) names(field guard.Field) bool {
	path := strings.TrimRight(field.Name, ".0123456789")
	key := path[strings.LastIndexByte(path, '.')+1:]
	return field.Name == in.field || slices.Contains(in.labels, form.Essence(field.Name)) || slices.Contains(in.labels, form.Essence(key))
}

func (in input) isIn(field guard.Field) bool {
	if start, cut := strings.CutSuffix(field.Value, "…"); cut && len(start) > 1000 { // as the browser's log has a long one
		return strings.HasPrefix(form.Essence(in.value), form.Essence(start))
	}
	return in.value != "" && procedure.Carries(field.Value, in.value)
}

func (in input) isAllOf(field guard.Field) bool {
	return in.isIn(field) && procedure.Carries(in.value, field.Value)
}

func (in input) inAnyForm() string {
	if len(procedure.Uses(in.template)) == 0 {
		return procedure.AnyValue
	}
	return procedure.AnyValue + " " + in.template
}

func (in input) wantedAs(field guard.Field) string {
	if !in.exact || in.node.IsSecret() || !in.node.Rendered() || len(field.Value) > 200 {
		return procedure.AnyValue
	}
	return procedure.Escape(field.Value)
}

func (in input) shown(field guard.Field) string {
	if in.node.IsSecret() || !in.node.Rendered() {
		return snapshot.Masked
	}
	return snapshot.Quote(snapshot.Shorten(field.Value, 60))
}
