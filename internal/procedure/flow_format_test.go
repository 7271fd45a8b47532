package procedure

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/config"
)

const (
	head2 = "version: 2\nvariables: {sku: 007, name: no, pin: {secret: true}}\nsteps:\n"
	// sampleOfVersion2 is a file as version 2 wrote it. It never changes.
	sampleOfVersion2 = "testdata/procedure-2.yaml"
)

func TestAProcedureOfVersion2OpensWhole(t *testing.T) {
	p, err := Store{Home: config.Home(t.TempDir())}.Load(sampleOfVersion2)
	if err != nil {
		t.Fatal(err)
	}
	if saved := p.Marshal(); string(saved) != string(p.Source) {
		t.Errorf("it is saved as\n%s", saved)
	}
	if writes := p.Writes(); !slices.Equal(writes, []string{"POST {{site}}/reminders"}) || p.Outline()[6] != `      if {{member.Dues}} is "overdue"` {
		t.Errorf("its writes are %q, and its steps %q", writes, p.Outline())
	}
	var schema jsonschema.Schema
	var value any
	_, _ = json.Unmarshal([]byte(Schema), &schema), yaml.Unmarshal(p.Source, &value)
	if resolved, err := schema.Resolve(nil); err != nil || resolved.Validate(value) != nil {
		t.Errorf("the schema refuses it: %v, %v", err, resolved.Validate(value))
	}
	if saved := parsed(t, head2+"- back").Marshal(); !strings.HasPrefix(string(saved), "version: 1\n") {
		t.Errorf("an older errand could not read\n%s", saved)
	}
}

func TestBrokenLoopsAreRefusedByLine(t *testing.T) {
	const table = "- table: t\n  columns: [Name]\n"
	deep := strings.Repeat("{if: a, then: [", 9) + "back" + strings.Repeat("]}", 9)
	for text, want := range map[string]string{
		head + "- each: [a]\n  steps: [back]":                                             ":4: each needs `version: 2`",
		head2 + "- each: [a]":                                                             ":4: each needs steps",
		head2 + "- each: members\n  steps: [back]":                                        ":4: each takes one table, list or variable",
		head2 + "- each: {{sku}}\n  steps: [back]":                                        ":4: text that begins with a brace needs quotes",
		head2 + "- collect: {{sku}}":                                                      ":4: text that begins with a brace needs quotes",
		head2 + "- each: '{{pin}}'\n  steps: [back]":                                      ":4: pin is a secret",
		head2 + "- each: [a]\n  as: sku\n  steps: [back]":                                 ":5: the name sku is taken",
		head2 + "- each: [a]\n  key: '{{sku}}'\n  steps: [back]":                          ":5: key must tell the items apart",
		head2 + "- each: [a]\n  max: 10001\n  steps: [back]":                              ":5: max is a whole number from 1 to 10000",
		head2 + "- each: [a]\n  steps:\n  - open: '/{{item.Id}}'":                         ":6: {{item.Id}} asks for a field, but item has none",
		head2 + "- each: [a]\n  steps: [{read: x, match: y}]\n- open: '/{{x}}'":           ":6: {{x}} is neither",
		head2 + table + "- open: '/{{t.Name}}'":                                           ":6: t is a whole table",
		head2 + table + "- each: '{{t}}'\n  steps:\n  - back\n  - open: '/{{item.Naem}}'": `:9: item has no field "Naem"; it has Name`,
		head2 + "- if: Sold out":                                                          ":4: if needs then",
		head2 + "- if: {outcome: changed}\n  then: [back]":                                `:4: an expectation has no key "outcome"`,
		head2 + "- if: a\n  then: []":                                                     ":5: then is a list of 1 to 500",
		head2 + "- " + deep:                                                               ":4: loops and conditions nest up to 8 deep",
		head2 + strings.Repeat("- {if: a, then: [back]}\n", 251):                          ":254: a procedure has up to 500 steps",
		head2 + "- paginate: Next\n  steps: [back]":                                       ":4: Next lacks a role",
		head2 + "- call: ../other.yaml":                                                   ":4: call takes the name of a procedure",
	} {
		if _, err := Parse("p.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "p.yaml"+want) {
			t.Errorf("%.200q: got %v, want %s", text, err, want)
		}
	}
}

// folderOf writes procedures of version 2, in pairs of a name and a text, and gives the path of the first.
func folderOf(t *testing.T, pairs ...string) string {
	dir := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		if err := os.WriteFile(filepath.Join(dir, pair[0]+".yaml"), []byte("version: 2\n"+pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, pairs[0]+".yaml")
}

func TestBadCallsAreRefusedByFileAndLine(t *testing.T) {
	const needs = "variables: {user: , pin: {secret: true}}\nsteps: [{read: total, match: x}]"
	fan := func(callee string) string { return "steps:\n" + strings.Repeat("- call: "+callee+"\n", 100) }
	for want, files := range map[string][]string{
		"a.yaml:4: a calls itself (a → a)":           {"a", "steps:\n- back\n- call: a"},
		"c.yaml:4: a calls itself (a → b → c → a)":   {"a", "steps: [call: b]", "b", "steps: [call: c]", "c", "steps:\n- if: x\n  then: [call: a]"},
		"a.yaml:4: own calls itself":                 {"a", "steps: [call: own]\nprocedures:\n  own: {steps: [call: own]}"},
		"a.yaml:2: lost can't be called":             {"a", "steps: [call: lost]"},
		"b.yaml:2: this step has no action":          {"a", "steps: [call: b]", "b", "steps: [clik: x]"},
		"a.yaml:2: b needs a value for user":         {"a", "steps: [call: b]", "b", needs},
		`a.yaml:2: b has no variable "usr"`:          {"a", "steps: [{call: b, with: {usr: x}}]", "b", needs},
		"a.yaml:3: pin is a secret of b":             {"a", "variables: {user: x, pin: 1234}\nsteps: [call: b]", "b", needs},
		"a.yaml:2: {{r.sum}} is used, but b doesn't": {"a", "steps: [{call: b, as: r}]\nanswer: '{{r.sum}}'", "b", "steps: [{read: total, match: x}]"},
		"has more than 5000 steps":                   {"a", fan("b"), "b", fan("c"), "c", fan("d"), "d", "steps: [back]"},
	} {
		if _, err := (Store{Home: config.Home(t.TempDir())}).Load(folderOf(t, files...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestATrialOnAnotherSiteStaysThereInCalls(t *testing.T) {
	const caller = "variables: {site: 'https://real.test'}\nsteps: [call: b, open: '{{site}}/a']"
	for callee, want := range map[string]string{
		"variables: {site: 'https://real.test'}\nsteps: [open: '{{site}}/b']":                            "[https://trial.test/b https://trial.test/a]",
		"variables: {site: , shop: 'https://real.test'}\nsteps: [open: '{{site}}/b', open: '{{shop}}/']": "a.yaml:3: this call would go back to real.test",
		"steps: [open: 'https://real.test/b']":                                                           "b.yaml:2: this step would go back to real.test",
	} {
		p, err := Store{Home: config.Home(t.TempDir())}.Load(folderOf(t, "a", caller, "b", callee))
		if err != nil {
			t.Fatal(err)
		}
		given := map[string]string{}
		got := fmt.Sprint(p.StartAt("https://trial.test", given))
		if got == "<nil>" {
			named, _ := p.Named(given)
			got = fmt.Sprint(named)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABundleHasAllThatItCalls(t *testing.T) {
	p, err := Store{Home: config.Home(t.TempDir())}.Load(folderOf(t,
		"a", "steps: [call: own, call: b, call: b]\nprocedures: {own: {steps: [open: /a]}}",
		"b", "steps: [call: own]\nprocedures: {own: {steps: [open: /b]}}"))
	if err != nil {
		t.Fatal(err)
	}
	source, _ := p.Bundle()
	bundle := parsed(t, string(source))
	if err := bundle.Link(nil); err != nil {
		t.Fatal(err)
	}
	opened := ""
	for step := range bundle.AllSteps() {
		opened += step.Address()
	}
	if opened != "/a/b/b" {
		t.Errorf("it opens %s:\n%s", opened, source)
	}
}

func TestARepairInALoopKeepsTheCommentsAroundIt(t *testing.T) {
	p := parsed(t, head2+"  - each: [a]\n    steps:\n      # first look\n      - back\n      - click: button \"Old\"\n")
	steps := cloneSteps(p.Steps)
	steps[0].Steps[1].Subject = `button "New"`
	if saved, err := p.rewrite(2, steps); err != nil || !strings.Contains(string(saved), "# first look\n      - back\n      - click: button \"New\"") {
		t.Errorf("%v:\n%s", err, saved)
	}
}

func TestListsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"a, b,": "a|b", `"Doe, Jane", Roe`: "Doe, Jane|Roe", "a, b\r\n\r\nc\n": "a, b|c", `["a, b", 1.10]`: "a, b|1.10", `12" pipe, cap`: `12" pipe|cap`, " ": "", "[draft] x": "[draft] x",
	} {
		if got := strings.Join(splitList(text), "|"); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// Allocations stand for time, which a busy machine would blur.
func TestReadingIsLinearInVariables(t *testing.T) {
	cost := func(count int) float64 {
		var text strings.Builder
		given := map[string]string{}
		text.WriteString("version: 1\nsteps: [back]\nvariables:\n")
		for n := range count {
			fmt.Fprintf(&text, "  v%d: x\n", n)
			given[fmt.Sprint("V", n)] = "y"
		}
		return testing.AllocsPerRun(1, func() {
			if _, err := parsed(t, text.String()).Bind(given, os.Getenv); err != nil {
				t.Fatal(err)
			}
		})
	}
	if few, many := cost(500), cost(2000); many > 5*few {
		t.Errorf("four times the variables cost %.0f times as much", many/few)
	}
}
