package procedure

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/sheet"
)

const head = "version: 1\nvariables: {sku: 007, name: no, pin: {secret: true}}\nsteps:\n"

func parsed(t *testing.T, text string) *Procedure {
	t.Helper()
	p, err := Parse("p.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBrokenProceduresAreRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                        "p.yaml:1: the file is empty",
		"steps: [back]":                                           "p.yaml:1: the line `version: 2` is missing",
		"\nversion: 3\nfuture: x":                                 "p.yaml:2: this procedure is in format 3",
		head + "- back\n- clik: x":                                "p.yaml:5: this step has no action",
		head + "- click: Save":                                    `p.yaml:4: Save lacks a role; write it like button "Save"`,
		head + "- click: '#save'":                                 "p.yaml:4: \"#save\" is no target",
		head + "- click: a\n  open: b":                            "p.yaml:4: this step has both click and open",
		head + "- click: a\n  expects: b":                         `p.yaml:5: a step that is click has no key "expects"`,
		head + "- fill: textbox":                                  "p.yaml:4: fill needs a value",
		head + "- press: Entr":                                    "p.yaml:4: press takes a key",
		head + "- assert: {text: }":                               "p.yaml:4: text is empty",
		head + "- back\n---\nversion: 1":                          "p.yaml:5: a second document",
		head + "- back\n\t- back":                                 "this is not YAML",
		head + "- fill: textbox\n  value: {{sku}}":                "p.yaml:5: text that begins with a brace needs quotes",
		head + "- fill: textbox\n  value: '{{skew}}'":             "p.yaml:5: {{skew}} is neither a variable",
		head + "- fill: textbox\n  value: Fixes #12":              `p.yaml:5: YAML takes "#12" for a comment`,
		head + "- fill: textbox\n  value: a\n  value: b":          "p.yaml:6: value is given twice",
		head + "- open: '{{a}}'\n- read: a\n  match: x":           "p.yaml:4: {{a}} is neither",
		head + "- read: a\n  match: (":                            "p.yaml:5: match is no regular expression",
		"version: 1\nvariables:\n  p: {secret: true, default: x}": "p.yaml:3: a secret has no place",
	} {
		if _, err := Parse("p.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestValuesSurviveAsWritten(t *testing.T) {
	p := parsed(t, "\uFEFF"+strings.ReplaceAll(head+"- fill: textbox “Name”\n  value: 1.10\n", "\n", "\r\n"))
	if p.Variables[0].Default != "007" || p.Variables[1].Default != "no" || p.Steps[0].Value != "1.10" {
		t.Fatalf("got %+v", p)
	}
	for _, text := range []string{"", " a ", "\n x\n\n", "a #b", "null", "{{x}} {{{", "a: b", "\t", "é\u2028", "a\r\nb", "- x\n  y \n"} {
		p.Steps[0].Value, p.Variables[0].Default = Escape(text), text
		again := parsed(t, string(p.Marshal()))
		if got, err := (values{}).expand(again.Steps[0].Value, nil); got != text || again.Variables[0].Default != text || again.Variables[0].Required {
			t.Errorf("%q came back as %q and %q: %v", text, got, again.Variables[0].Default, err)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	v := values{"site": "http://h/", "x": `../a&b="{{site}}"*`}
	if got, _ := v.expand("{{site}}/p/{{x}}?q={{x}}", asAddress); got != "http://h/p/..%2Fa&b=%22%7B%7Bsite%7D%7D%22%2A?q=..%2Fa%26b%3D%22%7B%7Bsite%7D%7D%22%2A" {
		t.Error(got)
	}
	if got, _ := v.target(`link "{{x}}"`, nil); got.Name != `../a&b="{{site}}"**` || !got.FixedName {
		t.Error(got)
	}
	if _, err := (values{"x": ""}).target(`link "{{x}}"`, nil); err == nil {
		t.Error("an empty name would fit every link")
	}
}

func TestCents(t *testing.T) {
	for amount, want := range map[string]string{
		"€1,072.50": "107250", "1.072,5 kr": "107250", "-3": "-300", "$.50": "50", "1.080": "", "$1.5k": "", "2.5 million": "", "50¢": "", "12.5%": "", "Rs.50": "", "": "",
		"１２．５０": "", "１2.50": "", "1\u00a0072,50": "107250",
	} {
		if got, err := Cents(amount); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", amount, got, err)
		}
	}
}

func TestSchemaFitsTheParser(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{demo.Procedure: true, string(parsed(t, demo.Procedure).Marshal()): true, head + "- back": true, head + "- clik: x": false, head + "- fill: x": false} {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil || (resolved.Validate(value) == nil) != valid {
			t.Errorf("%s: %v, %v", text, err, resolved.Validate(value))
		}
	}
	described := 0
	for _, step := range schema.Defs["step"].OneOf[1:] {
		described++
		var keys []string
		for key := range step.Properties {
			keys = append(keys, key)
		}
		if want := stepKeys(step.Required[0]); !slices.Equal(slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(want))) {
			t.Errorf("the schema has %v, and the parser %v", keys, want)
		}
	}
	if described != len(actions) {
		t.Errorf("the schema has %d actions of %d", described, len(actions))
	}
}

func rowsOf(t *testing.T, path, text string) (*Procedure, *Rows, error) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	p := parsed(t, head+"- back")
	rows, err := p.ReadRows(path, sheet.Options{Ignore: []string{"notes"}})
	return p, rows, err
}

func TestRowsAsPeopleSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	for _, text := range []string{
		"sku,name\n007,\"Café, big\"\n", "\uFEFFSKU;Name\r\n007;Café, big\r\n;\r\n", "sep=;\nname;sku;\nCaf\xe9, big; 007;\n",
		"Products, May\n\nsku\tname\tNotes\r007\tCafé, big\tx", "sku, name\n\"=\"\"007\"\"\", \"Cafe\u0301, big\"\nsku,name\n",
	} {
		if _, rows, err := rowsOf(t, path, text); err != nil || len(rows.Rows) != 1 || !reflect.DeepEqual(rows.Rows[0].Values, map[string]string{"sku": "007", "name": "Café, big"}) {
			t.Errorf("%q: got %+v, %v", text, rows, err)
		}
	}
	for text, want := range map[string]string{
		"sku,naem\n1,a": `:1: the column "naem" is no variable`, "sku,name\n1,a,b": ":2: cell 3 has no column", "sku,name\n1,a\n2": ":3: this row has 1 cells",
		"1,a": "no header names a variable", "sku\n4.00638E+12": "a spreadsheet put", "sku\n{{ Secret.X }}": "names a secret", "sku,name\n1,\"a": ":2: ", "sku\n": "no rows",
		"name,sku\n,pcs\na,1": ":2: this row seems to give the columns' units", "name,sku\na,1\nTotal:,1": ":3: this row seems to be the total",
	} {
		if _, _, err := rowsOf(t, path, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestTheRowLogKnowsRowsByTheirValues(t *testing.T) {
	store, path := Store{Home: config.Home(t.TempDir())}, filepath.Join(t.TempDir(), "rows.csv")
	p, rows, _ := rowsOf(t, path, "sku\na\na\nb\n")
	rowLog, err := store.OpenRowLog(p, rows, nil, IfAlike)
	if err != nil || rowLog.Finish(2, "yes", "") != nil || rowLog.Set(4, RowUnsure) != nil {
		t.Fatal(err)
	}
	if _, err := store.OpenRowLog(p, rows, nil, IfAlike); err == nil {
		t.Fatal("two runs got the same ledger")
	}
	_, _ = rowLog.file.WriteString(`{"row":"cut sh`)
	rowLog.Close()

	_, rows, _ = rowsOf(t, path, "sku\nb\nc\na\na\n")
	if rowLog, err = store.OpenRowLog(p, rows, nil, IfAlike); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[int]RowState{2: RowUnsure, 3: RowToDo, 4: RowDone, 5: RowToDo} {
		if got, _ := rowLog.State(line); got != want {
			t.Errorf("line %d is %q, want %q", line, got, want)
		}
	}
	rowLog.Close()
	_, rows, _ = rowsOf(t, path, "sku,name\na,x\n")
	if _, err := store.OpenRowLog(p, rows, nil, IfAlike); err == nil || !strings.Contains(err.Error(), "--restart") {
		t.Errorf("with a new column, every row would be done again: %v", err)
	}
}

func TestRevisionsAreKept(t *testing.T) {
	store := Store{Home: config.Home(t.TempDir())}
	p := parsed(t, head+"- open: /first")
	p.Name = "Job"
	saved, err := store.Save(p)
	if err != nil || os.WriteFile(saved.Path, []byte(head+"- open: /by-hand"), 0o600) != nil {
		t.Fatal(err)
	}
	p.Steps[0].Subject = "/third"
	if _, err := store.Save(p); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"job@1": "/first", "job@2": "/by-hand", "job@3": "/third", "JOB": "/third"} {
		if got, err := store.Load(name); err != nil || got.Steps[0].Subject != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestARowLogOfVersion1OpensWholeAndANewerOneIsLeftAlone(t *testing.T) {
	store := Store{Home: config.Home(t.TempDir())}
	p, rows, _ := rowsOf(t, filepath.Join(t.TempDir(), "rows.csv"), "sku\na\nb\nc\n")
	rowLog, err := store.OpenRowLog(p, rows, nil, IfAlike)
	if err != nil {
		t.Fatal(err)
	}
	rowLog.Close()
	path := rowLog.file.Name()

	sample, _ := os.ReadFile("testdata/ledger-1.jsonl")
	_ = os.WriteFile(path, sample, 0o600)
	if rowLog, err = store.OpenRowLog(p, rows, nil, IfAlike); err != nil {
		t.Fatal(err)
	}
	rowLog.Close()
	for line, want := range map[int]string{2: "done yes", 3: "unsure ", 4: " "} {
		if state, answer := rowLog.State(line); string(state)+" "+answer != want {
			t.Errorf("line %d is %q with %q, want %q", line, state, answer, want)
		}
	}

	const newer = "{\"version\":2}\n"
	_ = os.WriteFile(path, []byte(newer), 0o600)
	_, err = store.OpenRowLog(p, rows, nil, Restart)
	if left, _ := os.ReadFile(path); err == nil || string(left) != newer {
		t.Errorf("got %v, and the file is now %q", err, left)
	}
}
