// Package procedure holds what errand has done once in a form that it can repeat without a model: the file format,
// the store, and the replay. Package record makes a procedure of a run.
package procedure

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
)

// FormatVersion is the newest that this build reads. A procedure is written in the oldest that has all its steps.
const FormatVersion = 2

// Schema is the JSON Schema of a procedure.
//
//go:embed procedure.schema.json
var Schema string

// Procedure is a task as steps.
type Procedure struct {
	Name string
	// Revision counts the saved versions of this name, from 1.
	Revision  int
	Task      string
	Variables []Variable
	Steps     []Step
	// Answer is a template over the variables and what the steps read.
	Answer string
	// Unanswered says why the task's answer can't be read from the page. A replay then ends as partial.
	Unanswered string
	// Inline are the procedures that the file defines for its own steps to call.
	Inline []*Procedure

	// Start, if set by StartAt, is opened in place of the first step's address. It is never saved.
	Start string
	// Face words the advice in the errors of a replay. It is never saved.
	Face advice.Face
	// File is where it was read from, and Source what that held.
	File   string
	Source []byte
}

// Variable is a value that a replay may be given.
type Variable struct {
	Name    string
	Default string
	// Required means that there is no default.
	Required bool
	// Secret values are masked in all that a replay prints or keeps.
	Secret      bool
	Description string
}

// Step is one action, such as click, on its subject: a target, an address, a key or the name of what is read.
type Step struct {
	Action, Subject string
	// From is the target of a read, and To that of a drag.
	From, To string
	// Also are further locators for the target.
	Also []string
	// Value is the text of a fill or a prompt; Values are the options of a select, or the files of an upload.
	Value  string
	Values []string
	// Replace is the part of a field's text that Value takes the place of. The rest stays.
	Replace                string
	Submit, Slowly, Append bool
	// Match is a regular expression whose group is the value that is read.
	Match     string
	Attribute string
	All       bool
	Columns   []string
	Expect    Expect
	// Writes are the requests that the step sends to alter something, like "POST {{site}}/issues/*/comments".
	Writes []string
	// Sends are the values that each of Writes must carry. One that lacks any is not sent.
	Sends []Fields
	// Optional steps are skipped if their target is not there, and so is a run of SignIn steps if that of its first is not.
	Optional, SignIn bool
	Timeout          time.Duration

	// Steps are the body of a loop, or what an if does when its condition holds. Else is what it does otherwise.
	Steps, Else []Step
	// Items are those of an each that lists them itself.
	Items []string
	// As names a loop's item or page, or the result of a call.
	As string
	// Key is the template that tells a loop's items apart, if the file gives one.
	Key string
	// Remember, if set, says whether a loop keeps its progress for all items or for none. By default it does for those that wrote.
	Remember *bool
	// Max is the number of items or pages after which a loop ends. 0 means all.
	Max int
	// Pairs are the values that a call passes, or the columns of a collected row.
	Pairs []Pair
	// Callee is the procedure that a call runs, once Link has found it.
	Callee *Procedure `json:"-"`

	// Line and Column are where it begins in its file.
	Line, Column int
}

// Pair is a name and its value, in a list that keeps their order.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Expect is what must hold after a step. It is all that an assert step has, and the condition of an if.
type Expect struct {
	Outcome      string
	URL          string
	Text, NoText []string
	Element      string
	Dialog       string
	Download     string
	// Value must be Equals, once both are filled in.
	Value, Equals string
}

// IsZero reports whether nothing is expected.
func (e Expect) IsZero() bool {
	return e.Outcome+e.URL+e.Element+e.Dialog+e.Download+e.Value+e.Equals == "" && len(e.Text)+len(e.NoText) == 0
}

// action says what a step of one kind takes.
type action struct {
	// targeted means that the subject is a locator.
	targeted bool
	// sends means that it gives the page input, and so may write.
	sends bool
	// flow means that it steers the replay or keeps its rows, and takes no keys but its own. These came with version 2.
	flow bool
	keys string
}

var actions = map[string]action{
	"open":         {},
	"back":         {},
	"reload":       {},
	"tab":          {keys: "value"},
	"scroll":       {},
	"wait":         {},
	"click":        {targeted: true, sends: true},
	"double_click": {targeted: true, sends: true},
	"right_click":  {targeted: true, sends: true},
	"hover":        {targeted: true},
	"fill":         {targeted: true, sends: true, keys: "value replace submit slowly append"},
	"select":       {targeted: true, sends: true, keys: "value"},
	"check":        {targeted: true, sends: true},
	"uncheck":      {targeted: true, sends: true},
	"upload":       {targeted: true, sends: true, keys: "value"},
	"drag":         {targeted: true, sends: true, keys: "to"},
	"press":        {sends: true},
	"dialog":       {sends: true, keys: "value"},
	"read":         {keys: "from also match attribute all optional"},
	"table":        {keys: "from columns optional"},
	"assert":       {},
	"each":         {flow: true, keys: "as steps key remember max"},
	"if":           {flow: true, keys: "then else timeout"},
	"paginate":     {flow: true, targeted: true, keys: "as steps max also timeout"},
	"call":         {flow: true, keys: "with as"},
	"collect":      {flow: true},
}

// Target is the step's locator, or empty.
func (s Step) Target() string {
	if actions[s.Action].targeted {
		return s.Subject
	}
	return s.From
}

// Reads reports whether the step gives a value its name.
func (s Step) Reads() bool { return s.Action == "read" || s.Action == "table" }

func (s Step) String() string {
	switch {
	case s.Action == "assert":
		e := s.Expect
		return strings.Join(strings.Fields("assert "+strings.Join(slices.Concat(e.Text, e.NoText, []string{e.URL, e.Element, e.Value}), " ")), " ")
	case s.Action == "if":
		return "if " + s.Expect.condition()
	case len(s.Items) > 0:
		return "each " + strings.Join(s.Items, ", ")
	case s.Action == "collect" && len(s.Pairs) > 0:
		var names []string
		for _, column := range s.Pairs {
			names = append(names, Escape(column.Name))
		}
		return "collect " + strings.Join(names, ", ")
	case s.From != "":
		return s.Action + " " + s.Subject + " from " + s.From
	}
	return strings.TrimSpace(s.Action + " " + s.Subject)
}

// condition words an expectation as an if tests it.
func (e Expect) condition() string {
	var parts []string
	add := func(text, words string) {
		if text != "" {
			parts = append(parts, words)
		}
	}
	add(e.Value, e.Value+` is "`+e.Equals+`"`)
	add(e.URL, "the address is "+e.URL)
	add(e.Element, "there is "+e.Element)
	for _, text := range e.Text {
		add(text, `the page says "`+text+`"`)
	}
	for _, text := range e.NoText {
		add(text, `the page doesn't say "`+text+`"`)
	}
	return strings.Join(parts, " and ")
}

// Texts lists the templates of a step, so that they can be checked or rewritten. Those of the steps inside it are not among them.
func (s *Step) Texts() []*string {
	e := &s.Expect
	texts := []*string{&s.Subject, &s.From, &s.To, &s.Value, &s.Replace, &s.Match, &e.URL, &e.Element, &e.Dialog, &e.Download, &e.Value, &e.Equals}
	for _, list := range [][]string{s.Also, s.Values, s.Items, s.Writes, e.Text, e.NoText} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for i := range s.Pairs {
		texts = append(texts, &s.Pairs[i].Value)
	}
	return append(texts, s.sendTexts()...)
}

// Writes lists the requests that the procedure declares, those of signing in included.
func (p *Procedure) Writes() (writes []string) {
	for step := range p.AllSteps() {
		writes = append(writes, step.Writes...)
	}
	return writes
}

// Variable finds one by its name.
func (p *Procedure) Variable(name string) *Variable {
	if at := slices.IndexFunc(p.Variables, func(v Variable) bool { return v.Name == name }); at >= 0 {
		return &p.Variables[at]
	}
	return nil
}
