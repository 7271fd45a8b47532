package procedure

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

// meaning is a procedure without what depends on its layout. Files are read in NFC.
func meaning(p *Procedure) string {
	p.Source = nil
	for _, one := range append([]*Procedure{p}, p.Inline...) {
		for step := range nested(one.Steps) {
			step.Line, step.Column = 0, 0
		}
	}
	text, _ := json.Marshal(p)
	return norm.NFC.String(string(text))
}

// FuzzParse wants a file refused at a line, or else to mean the same once it has been saved.
func FuzzParse(f *testing.F) {
	for _, steps := range []string{
		"- open: https://example.com/{{sku}}\n- back\n- reload: ''\n  writes: POST /again",
		"- fill: textbox \"Name\"\n  value: |\n    {{name | upper}}\n    more\n  submit: yes\n  expect: {outcome: any, text: [a, b]}",
		"- select: combobox\n  value: [a, '']\n  also: 'id=x'\n  timeout: 5\n  optional: true",
		"- select: combobox\n  value: []",
		"- read: total\n  match: 'Total: (\\d+)'\n- assert: {value: '{{total}}', equals: ''}\nanswer: '{{total}}'",
		"- table: all\n  columns: [a]\n- drag: img\n  to: list\n- wait: 1s\n- dialog: accept\n  value: x",
	} {
		f.Add(head + steps)
	}
	sample, _ := os.ReadFile(sampleOfVersion2)
	f.Add(string(sample))
	for _, steps := range []string{
		"- each: [a, '{{sku}}']\n  remember: no\n  max: 2\n  steps: [{collect: '{{item}}'}]",
		"- if: Sold out\n  else: [back]\n  timeout: 1",
		"- call: a\n  as: r\n- collect: {A: '{{r.x}}'}\nprocedures: {a: {steps: [{call: b}, {read: x, match: y}]}, b: {steps: [{call: a}]}}",
	} {
		f.Add(head2 + steps)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse("p.yaml", []byte(text))
		if err != nil {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Message == "" {
				t.Fatalf("an unclear refusal: %#v", err)
			}
			return
		}
		saved := p.Marshal()
		if p.Link(nil) == nil { // what is worked out before a replay must come to an end
			_, _, _ = p.Outline(), loopKeys(p), jobOf(p, nil, "")
			_, _ = p.Named(nil)
		}
		again, err := Parse("p.yaml", saved)
		if err != nil {
			t.Fatalf("%v in\n%s", err, saved)
		}
		if before, after := meaning(p), meaning(again); before != after {
			t.Errorf("%s\nbecame\n%s", before, after)
		}
	})
}

// FuzzTemplates wants escaped text to come back as it was, and a value to stay in its place in an address or a target.
func FuzzTemplates(f *testing.F) {
	for _, text := range []string{"{{x}} {{{", "{{ x | cents }}", `../a&b="*"#`, "..", "€1,072.50"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bound := values{"x": text}
		_, _ = bound.expand(text, nil) // as a template it may be refused
		if got, err := bound.expand(Escape(text), nil); got != text && !strings.Contains(text, "{{"+secretPrefix) {
			t.Errorf("it came back as %q: %v", got, err)
		}
		filled, _ := FillAddress("https://example.com/a/{{x}}/b?q={{x}}&z=1", bound)
		address, err := url.Parse(filled)
		if err != nil {
			t.Fatal(err)
		}
		if path := address.ResolveReference(address).EscapedPath(); strings.Count(path, "/") != 3 || address.Query().Get("q") != text || len(address.Query()) != 2 {
			t.Errorf("the value changed where the address leads: %s", filled)
		}
		if target, err := bound.target(`link "{{x}}" near="Lamp"`, nil); err == nil && (target.Role != "link" || len(target.Qualifiers) != 1) {
			t.Errorf("the value changed the target: %+v", target)
		}
	})
}

// FuzzLists wants no empty item in a list, and every list to come back whole as a JSON array.
func FuzzLists(f *testing.F) {
	for _, text := range []string{"a, b", `"Doe, Jane", 12" pipe`, "a\r\n\r\nb,c", `["a", 1.10, null, {"b": 2}]`, "[draft], x"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		items := splitList(strings.ToValidUTF8(text, "?"))
		array, _ := json.Marshal(items)
		if slices.Contains(items, "") || len(items) > 0 && !slices.Equal(splitList(string(array)), items) {
			t.Errorf("it has the items %q", items)
		}
	})
}
