package record

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// distiller turns events into steps, one after the other.
type distiller struct {
	face advice.Face
	task string
	// bareTask is the task without what it quotes.
	bareTask string
	// criteria are empty if the judge was off.
	criteria []job.Criterion
	events   []*event
	result   *procedure.Procedure
	bindings []binding
	notes    []string
	// credentials are the values that were taken out of addresses.
	credentials []string
	// varying are the parts of addresses that came with a value, and so may be others next time.
	varying map[string]bool
	// judged is a target that the model picked by comparing it with others.
	judged string
	// readsUpTo is the number of events whose reads may be used.
	readsUpTo int

	pages  map[*snapshot.Page]*locator.Page
	labels map[string]bool
}

func (d *distiller) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// Procedure makes a procedure of a run that is done. The notes say what a person should know before relying on it.
func (r *Recorder) Procedure(name, task string, result *job.Result) (_ *procedure.Procedure, notes []string, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.obstacle != nil {
		return nil, nil, r.obstacle
	}
	events := dropIdle(r.events)
	if len(events) == 0 {
		return nil, nil, errors.New("the run did nothing in the browser")
	}
	if first := events[0]; first.step.Action != "open" && first.step.Value == "" {
		return nil, nil, errors.New("the run began on a page that it had not opened; " + r.Face.Say(advice.GiveStartURL))
	}
	signInNotes := markSignIns(events, task, result.Criteria)
	// The first pass finds what is read where, and so which detours were none. The second names only what is left.
	// The third knows those names from its first step on.
	for i, e := range r.distill(task, events, result, nil).events {
		events[i].reads, events[i].asserts = e.reads, e.asserts
	}
	events = dropDetours(events)
	d := r.distill(task, events, result, r.distill(task, events, result, nil))
	d.result.Name = name
	for _, e := range d.events {
		d.result.Steps = append(append(d.result.Steps, e.step), e.reads...)
		if len(e.asserts) > 0 {
			d.result.Steps = append(d.result.Steps, procedure.Step{Action: "assert", Expect: procedure.Expect{Text: e.asserts}})
		}
	}
	d.notes = append(d.notes, signInNotes...)
	d.scrub(slices.Concat(r.passwords, d.credentials))
	return d.result, d.notes, nil
}

// withoutQuotes takes the quoted texts and the addresses out of a task.
func withoutQuotes(task string) string {
	return regexp.MustCompile(`"[^"]*"|“[^”]*”|\S+://\S+`).ReplaceAllString(task, "")
}

// distill goes through the events once. earlier, if not nil, is a pass through the same ones.
func (r *Recorder) distill(task string, events []*event, result *job.Result, earlier *distiller) *distiller {
	d := &distiller{
		face: r.Face,
		task: task, bareTask: withoutQuotes(task),
		criteria: result.Criteria, result: &procedure.Procedure{Task: task}, readsUpTo: len(events), varying: map[string]bool{}, pages: map[*snapshot.Page]*locator.Page{},
	}
	for _, e := range events {
		fresh := *e
		fresh.reads, fresh.asserts, fresh.step.Values = nil, nil, slices.Clone(e.step.Values)
		fresh.step.Expect.Text, fresh.step.Expect.NoText = slices.Clone(e.step.Expect.Text), slices.Clone(e.step.Expect.NoText)
		d.events = append(d.events, &fresh)
	}
	d.declareMarked()
	d.inherit(earlier)
	for at := range d.events {
		d.personStep(at)
	}
	d.orderLike(earlier)
	if d.asks(result) {
		d.answer(result)
	} else {
		d.assertEvidence(result.Evidence)
	}
	for at := range d.events {
		d.expect(at)
		d.events[at].loosen()
	}
	return d
}

func (d *distiller) step(at int) {
	e := d.events[at]
	step := &e.step
	if n := e.node(); n != nil {
		step.Subject, step.Also = d.target(e.aims[len(e.aims)-1], at)
		if step.Action == "drag" {
			step.To, _ = d.target(e.aims[0], at)
		}
		if step.Optional = step.Action == "click" && d.isConsent(at); step.Optional {
			step.Also = nil
		}
	}
	switch step.Action {
	case "open":
		step.Subject = d.address(step.Subject, at)
	case "tab":
		if step.Subject == "new" && step.Value != "" {
			step.Value = d.address(step.Value, at)
		}
	case "fill":
		d.fill(e, at)
	case "dialog":
		step.Value = d.typed(step.Value, at, "reply")
	case "select":
		for i, value := range step.Values {
			if step.Values[i] = d.template(value, 100, asIs); d.inTask(value) && !step.SignIn {
				step.Values[i] = d.variable(value, labelsOf(e.node())...)
			} else if p, ok := d.carriedLabel(value, at); ok {
				step.Values[i] = d.commit(p)
			}
		}
	case "upload":
		for i, path := range step.Values {
			step.Values[i] = d.variable(path, "file")
			d.bindings = append(d.bindings, binding{name: strings.Trim(step.Values[i], "{}") + " | filename", value: filepath.Base(path)})
		}
	case "assert":
		for _, texts := range [][]string{step.Expect.Text, step.Expect.NoText} {
			for i, text := range texts {
				texts[i] = cmp.Or(d.pattern(text, at), procedure.Escape(locator.Literal(text)))
			}
		}
	}
	d.noteVarying(e)
}

// scrub takes typed passwords out of wherever else they got to: the task, an address, a default, a quote.
func (d *distiller) scrub(passwords []string) {
	p := d.result
	// One that the task gives need not have been typed.
	p.Task = regexp.MustCompile(`(?i)(pass(?:word|phrase)(?: is|:|=)? *)("[^"]+"|'[^']+'|[^\s{]*[\d_!@#$%&*+-]\S*)`).ReplaceAllString(p.Task, "$1"+snapshot.Masked)
	slices.SortFunc(passwords, func(a, b string) int { return len(b) - len(a) })
	for _, password := range passwords {
		placeholder := "*"
		if b := d.bound(password); b != nil {
			placeholder = "{{" + b.name + "}}"
		}
		hide := func(text, with string) string {
			for _, form := range []string{password, procedure.Escape(password), url.QueryEscape(password), url.PathEscape(password), locator.Literal(password), regexp.QuoteMeta(password)} {
				// A short one is part of many words; one such as "password" is also in placeholders.
				if len(password) >= 6 && !strings.Contains(with, password) && strings.ContainsFunc(password, func(r rune) bool { return r < 'A' || r > 'z' }) {
					text = strings.ReplaceAll(text, form, with)
				} else if with == snapshot.Masked {
					for at := indexWhole(text, form); at >= 0; at = indexWhole(text, form) {
						text = text[:at] + "\x00" + text[at+len(form):]
					}
					text = strings.ReplaceAll(text, "\x00", with)
				}
			}
			return text
		}
		p.Task, p.Unanswered = hide(p.Task, snapshot.Masked), hide(p.Unanswered, snapshot.Masked)
		for i := range p.Steps {
			for _, text := range p.Steps[i].Texts() {
				*text = hide(*text, placeholder)
			}
		}
		for i, v := range p.Variables {
			if p.Variables[i].Description = hide(v.Description, snapshot.Masked); hide(v.Default, snapshot.Masked) != v.Default {
				p.Variables[i].Default, p.Variables[i].Required = "", true
			}
		}
		for i := range d.notes {
			d.notes[i] = hide(d.notes[i], snapshot.Masked)
		}
	}
}
