package record

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// A model's task says which values matter. A person says so by marking them, and nothing is guessed from what pages showed.

// ShownProcedure is Procedure for a task that only a person did. The description may be empty.
func (r *Recorder) ShownProcedure(name, description string) (*procedure.Procedure, []string, error) {
	// A change has no answer to find, and picks no row by comparing.
	result := &job.Result{}
	result.Criteria = []job.Criterion{{Kind: job.ChangeCriterion}}
	p, notes, err := r.Procedure(name, description, result)
	if err != nil {
		return nil, nil, err
	}
	used := map[string]bool{}
	for i := range p.Steps {
		step := &p.Steps[i]
		if step.Action == "read" && step.From+step.Match == "" {
			return nil, nil, fmt.Errorf("%s can't be found on the page again; select all of one value, such as a cell or a figure", snapshot.Quote(snapshot.Shorten(step.Value, 80)))
		}
		for _, text := range step.Texts() {
			for _, name := range procedure.Uses(*text) {
				used[name] = true
			}
		}
	}
	// A replay would take a value for it, and do what was shown all the same.
	p.Variables = slices.DeleteFunc(p.Variables, func(v procedure.Variable) bool {
		if !used[v.Name] {
			notes = append(notes, fmt.Sprintf("no step has %s in what it enters or aims at, so there is no variable %s", snapshot.Quote(snapshot.Shorten(v.Default, 80)), v.Name))
		}
		return !used[v.Name]
	})
	return p, notes, nil
}

// declareMarked makes the variables that a person has named, ahead of all steps.
func (d *distiller) declareMarked() {
	if d.events[0].person == nil {
		return
	}
	for _, e := range d.events {
		if e.step.Action == "read" { // no other value may take its name, and no step knows it yet
			d.bindings = append(d.bindings, binding{name: e.step.Subject, since: len(d.events) + 1})
		}
	}
	for _, v := range d.events[0].person.variables {
		d.result.Variables = append(d.result.Variables, procedure.Variable{Name: v.Name, Default: v.Value})
		d.bindings = append(d.bindings, binding{name: v.Name, value: v.Value})
		d.task += "\n\"" + v.Value + `"` // so that it names a row, and is found in a longer text
	}
}

func (d *distiller) isMarked(name string) bool {
	first := d.events[0].person
	return d.result.Variable(name) == nil || first != nil && slices.ContainsFunc(first.variables, func(v Variable) bool { return v.Name == name })
}

func (d *distiller) namesRow(label string) bool {
	b := d.bound(label)
	return b != nil && d.result.Variable(b.name) != nil && d.isMarked(b.name)
}

// personStep is step for any event, with what a person's needs before and after.
func (d *distiller) personStep(at int) {
	e := d.events[at]
	if e.person == nil {
		d.step(at)
		return
	}
	step := &e.step
	switch {
	case step.Action == "read":
		d.readMarked(at)
		return
	case step.Action == "select" && !step.SignIn:
		for _, value := range step.Values {
			if d.bound(value) == nil && value != "" {
				d.declare(procedure.Variable{Default: value}, binding{value: value, wholeOnly: true}, labelsOf(e.node())...)
			}
		}
	}
	files, optional := slices.Clone(step.Values), step.Optional
	d.step(at)
	if step.Optional = step.Optional || optional; step.Optional {
		step.Timeout = 0 // or a replay would wait that long for what may never come
	}
	// A row that a variable names is not known by what was read from it.
	if n := e.node(); n != nil && slices.ContainsFunc(locator.Labels(locator.Item(n)), d.namesRow) {
		restore := d.upTo(-1)
		step.Subject, step.Also = d.target(e.aims[len(e.aims)-1], at)
		restore()
	}
	for i, path := range files {
		if v := d.result.Variable(strings.Trim(step.Values[i], "{}")); step.Action == "upload" && !filepath.IsAbs(path) && v != nil {
			v.Default, v.Required, v.Description = "", true, "the path of a file such as "+path
			d.note("the browser did not tell where %s is, so each replay must be given the variable %s", path, v.Name)
		}
	}
}

// typedByPerson gives the template of a text that a person typed. It is a variable of its own, unless it has marked values in it.
func (d *distiller) typedByPerson(text string, labels []string) string {
	if b := d.bound(text); b != nil && b.value == text && (len(text) > 3 || d.isMarked(b.name)) {
		return "{{" + b.name + "}}"
	}
	all := d.bindings
	d.bindings = slices.DeleteFunc(d.known(), func(b binding) bool { return !d.isMarked(b.name) })
	template, marked := d.template(text, 1, asIs), d.bindings
	if d.bindings = all; len(procedure.Uses(template)) > 0 {
		return template
	}
	for _, b := range marked {
		if cents, err := procedure.Cents(b.value); err == nil && cents == text && strings.ContainsAny(b.value, ".,") {
			return "{{" + b.name + " | cents}}"
		}
	}
	return d.declare(procedure.Variable{Default: text}, binding{value: text}, labels...)
}

// readMarked makes a read step of a marked text. If nothing finds that again, the step is left without a place to read from.
func (d *distiller) readMarked(at int) {
	e := d.events[at]
	name, text := e.step.Subject, e.step.Value
	var occurrences []occurrence
	for _, s := range d.occurrences(at+1, exactly(text)) {
		if s.event == at {
			occurrences = append(occurrences, s)
		}
	}
	// A place that has nothing else comes first.
	slices.SortStableFunc(occurrences, func(a, b occurrence) int { return cmp.Compare(rank(a.whole), rank(b.whole)) })
	for _, planner := range []func(occurrence) (plan, bool){d.planRead, d.planByPlace} {
		for _, s := range occurrences[:min(len(occurrences), maxTries)] {
			p, ok := planner(s)
			if !ok {
				continue
			}
			noted := len(d.notes)
			d.commit(p)
			if d.notes = d.notes[:noted]; p.from != nil && p.from.Has("row", "nth") {
				d.note("%s is read from the same place in its list, whatever stands there by then", name)
			}
			e.step, e.reads = e.reads[len(e.reads)-1], e.reads[:len(e.reads)-1]
			e.step.Subject, d.bindings[len(d.bindings)-1].name = name, name
			return
		}
	}
}

// rank sorts what is to come first ahead of the rest.
func rank(first bool) int {
	if first {
		return 0
	}
	return 1
}

// planByPlace plans to read a value whose row no variable names: from the first row if the person has sorted the list,
// else from the row with the same label as now, else from the same place among its like.
func (d *distiller) planByPlace(s occurrence) (plan, bool) {
	n := s.holder
	if s.page.Place(n).Row >= 0 {
		n = n.Closest(func(at *snapshot.Node) bool { return at.Parent.Role() == "row" })
	}
	isSorted := slices.ContainsFunc(d.events[:s.event], func(e *event) bool { return reorders(e) && e.page() != nil && e.page().URL == s.page.URL })
	var ways []locator.Locator
	for _, l := range s.page.Nameless(n) {
		if l.Has("column") && isSorted {
			ways = append(ways, l.With("row", "1"))
		}
		ways = append(ways, s.page.Anchors(l, n, func(label string) string {
			if label == s.value {
				return ""
			}
			return locator.Pattern(label)
		})...)
		if all := s.page.All(l); slices.Contains(all, n) {
			ways = append(ways, l.With("nth", fmt.Sprintf("%d/%d", slices.Index(all, n)+1, len(all))))
		}
	}
	matches := []string{""}
	if n.Text() != s.value {
		matches, _ = d.contexts(n.Text(), s.value)
	}
	for _, l := range ways {
		for _, match := range matches {
			p := plan{occurrence: s, from: &l, match: match}
			if found, err := procedure.Read(s.page, d.literalStep(p), d.values()); err == nil && slices.Equal(found.Values, []string{s.value}) {
				return p, true
			}
		}
	}
	return plan{}, false
}

// loosen lets a person's step pass though it changes nothing, if it was not the kind that must.
func (e *event) loosen() {
	if e.person != nil && e.person.loose && e.step.Expect.Outcome == "changed" && len(e.Writes) == 0 {
		e.step.Expect.Outcome = "any"
	}
}

// CheckMarkName refuses a name that a variable or a read value can't have.
func CheckMarkName(name string, taken []string) error {
	if !regexp.MustCompile(`^[A-Za-z]\w{0,63}$`).MatchString(name) {
		return fmt.Errorf("%.70q can't name a value; use letters, digits and _, like order_number", name)
	}
	key := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	if slices.ContainsFunc(append(slices.Clone(taken), "site"), func(other string) bool { return key(other) == key(name) }) {
		return fmt.Errorf("the name %s is taken; choose another", name)
	}
	return nil
}

// HasPassword reports whether a text is one that the person typed into a password field.
func HasPassword(actions []browser.PersonAction, text string) bool {
	return slices.ContainsFunc(actions, func(a browser.PersonAction) bool { return a.Node != nil && a.Node.IsSecret() && a.Value == text })
}
