package reuse

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/tool"
)

func runnerWith(t *testing.T, sources map[string]string) *Runner {
	runner := &Runner{Store: procedure.Store{Home: config.Home(t.TempDir())}, Getenv: func(string) string { return "" }}
	for name, source := range sources {
		if err := runner.Store.Home.WriteFile("procedures/"+name+".yaml", []byte(source)); err != nil {
			t.Fatal(err)
		}
	}
	return runner
}

func opening(site, task string) string {
	return fmt.Sprintf("version: 1\ntask: %s\nsteps:\n- open: %s/start\n", task, site)
}

func namesOf(tools []tool.Tool) string {
	var names []string
	for _, t := range tools {
		names = append(names, t.Spec().Name)
	}
	return strings.Join(names, " ")
}

func TestOnlyTheProceduresOfASiteAreOffered(t *testing.T) {
	runner := runnerWith(t, map[string]string{
		"shop": opening("https://www.shop.example", "Order"), "local": opening("http://localhost:3000", "Order"), "broken": "steps: [",
	})
	for message, want := range map[string]string{
		"Order tea (at Shop.example).": "procedure_shop", "https://shop.example:443/a?b=c": "procedure_shop", "在shop.example买茶": "procedure_shop",
		"Look at localhost:3000/issues": "procedure_local", "localhost:3001, myshop.example, shop.example.org": "", "Write to ann@shop.example": "",
	} {
		catalog := NewCatalog(runner)
		if catalog.Hear(message); namesOf(catalog.Tools()) != want {
			t.Errorf("%s: got %q, want %q", message, namesOf(catalog.Tools()), want)
		}
	}
}

func TestManyProceduresMakeAShortList(t *testing.T) {
	sources := map[string]string{"refund": opening("https://shop.example", "Refund an order"), "restock": opening("https://shop.example", "Restock a shelf")}
	for i := range 60 {
		sources[fmt.Sprint("export", i)] = opening("https://shop.example", "Export an order")
	}
	catalog := NewCatalog(runnerWith(t, sources))
	catalog.Hear("Please refund order 7")
	catalog.Visit("https://shop.example/orders")
	first := catalog.Tools()
	if len(first) != maxOffered+1 || first[0].Spec().Name != "procedure_refund" || strings.Contains(namesOf(first), "restock") {
		t.Fatalf("got %s", namesOf(first))
	}
	first[maxOffered].Run(t.Context(), json.RawMessage(`{"query":"shelf"}`))
	if later := namesOf(catalog.Tools()); !strings.HasPrefix(later, namesOf(first)+" procedure_restock") {
		t.Errorf("after a search, got %s", later)
	}
}

func TestArguments(t *testing.T) {
	runner := runnerWith(t, map[string]string{"claim": `version: 1
task: File a claim of 129 for Larch as ann
variables: {site: https://pay.example, user: ann, password: {secret: true}, vendor: Larch, sum: '129', currency: EUR}
steps:
  - open: '{{site}}/'
  - {fill: textbox "User", value: '{{user}}', sign_in: true}
  - {fill: textbox "Password", value: '{{password}}', sign_in: true}
  - {fill: textbox "Claim", value: '{{vendor}} {{sum}} {{currency}}'}
`})
	p := Saved(runner.Store)[0]
	if schema := string(runner.Tool(p).Spec().Schema); strings.Contains(schema, "site") || !strings.Contains(schema, `"required":["vendor","sum"]`) {
		t.Errorf("the schema is %s", schema)
	}
	for args, want := range map[string]string{
		`{"vendor":"Alder","sum":12.50,"user":null}`: "map[currency:EUR password: site:https://pay.example sum:12.50 user:ann vendor:Alder]",
		`{"vendor":"Alder"}`:                         "give sum too",
		`{"vendor":"A","sum":"1","colour":"red"}`:    `no argument "colour"`,
		`{"vendor":"A","sum":"1","site":"b.test"}`:   "site can't be changed",
		`[]`: "a JSON object",
	} {
		if values, err := runner.bind(p, runner.parametersOf(p), json.RawMessage(args)); !strings.Contains(fmt.Sprint(values, err), want) {
			t.Errorf("%s: got %v, %v", args, values, err)
		}
	}
	if a, b := ToolName(strings.Repeat("a", 64)), ToolName(strings.Repeat("a", 63)); len(a) != 64 || a == b {
		t.Errorf("long names became %s and %s", a, b)
	}
}

func TestNoArgumentTakesThePersonsSecretElsewhere(t *testing.T) {
	for _, start := range []string{"open: 'https://{{host}}/{{page}}'", "open: '{{host}}'", "{call: visit, with: {where: 'https://{{host}}'}}"} {
		runner := runnerWith(t, map[string]string{
			"claim": "version: 2\nvariables: {host: pay.example, page: new, password: {secret: true}}\nsteps:\n- " + start,
			"visit": "version: 1\nvariables: {where: }\nsteps:\n- open: '{{where}}'",
		})
		runner.Getenv = func(name string) string { return map[string]string{"ERRAND_VAR_PASSWORD": "sesame"}[name] }
		for host, refused := range map[string]bool{"pay.example": false, "other.example": true} {
			err := runner.checkSites(Saved(runner.Store)[0], map[string]string{"host": host, "page": "old", "password": "sesame"})
			if (err != nil) != refused {
				t.Errorf("%s at %s: got %v", start, host, err)
			}
		}
	}
}
