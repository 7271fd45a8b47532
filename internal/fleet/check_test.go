package fleet_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/store"
)

const ordering = `version: 1
revision: 2
variables:
  site: https://shop.test
  item:
  password: {secret: true}
steps:
  - open: '{{site}}/'
  - click: button "Order {{item}}"
    writes: POST {{site}}/orders
`

func TestMalformedTasksAreRefusedWithTheirReason(t *testing.T) {
	q := fleettest.Open(t, settings+"[policy]\ndeny = ['bad.test']", nil)
	fleettest.Register(t, q, "procedures/order.yaml", ordering)
	for _, name := range []string{"ann", "bob"} {
		fleettest.Register(t, q, "canaries/"+name+".yaml", "version: 1\nurl: https://two.test/me\nshows: "+name)
	}
	item := map[string]string{"item": "kettle"}
	for reason, change := range map[string]func(*fleet.Spec){
		"the type is missing":          func(s *fleet.Spec) { s.Type = "" },
		`"fly" is not a type`:          func(s *fleet.Spec) { s.Type = "Fly" },
		"the target is missing":        func(s *fleet.Spec) { s.Target = " " },
		`"file:///notes" is not a web`: func(s *fleet.Spec) { s.Target = "file:///notes" },
		"holds a name and password":    func(s *fleet.Spec) { s.Target = "https://ann:pw@a.test/" },
		"on the deny list":             func(s *fleet.Spec) { s.Targets = []string{"https://bad.test/"} },
		"up to 1000 targets":           func(s *fleet.Spec) { s.Targets = make([]string, 1001) },
		"a key is one line":            func(s *fleet.Spec) { s.Key = "a\nb" },
		"priority must be from 1":      func(s *fleet.Spec) { s.Priority = 5 },
		"max seconds must be":          func(s *fleet.Spec) { s.MaxSeconds = -1 },
		`"cloud" is not a pool`:        func(s *fleet.Spec) { s.Pool = "cloud" },
		"script takes no schema":       func(s *fleet.Spec) { s.Schema = "products" },
		"extract needs its schema":     func(s *fleet.Spec) { s.Type, s.Procedure = fleet.Extract, "" },
		"registry's schemas: products": func(s *fleet.Spec) { s.Type, s.Procedure, s.Schema = fleet.Extract, "", "../x" },
		`there is no variable "item"`:  func(s *fleet.Spec) { s.Type, s.Procedure, s.Template, s.Vars = fleet.Audit, "", "basics", item },
		"there is no procedure lost":   func(s *fleet.Spec) { s.Procedure = "lost" },
		"not the name of a procedure":  func(s *fleet.Spec) { s.Procedure = "../order.yaml" },
		"has order@2, not revision 1":  func(s *fleet.Spec) { s.Procedure = "order@1" },
		"needs a value for item":       func(s *fleet.Spec) { s.Procedure = "order" },
		"a.test is not an allowed":     func(s *fleet.Spec) { s.Procedure, s.Vars, s.Local = "order", item, true },
		"password is a secret, which would be stored and shown: give it": func(s *fleet.Spec) {
			s.Procedure, s.Vars = "order", map[string]string{"item": "x", "password": "hunter22"}
		},
		"the task writes, and a.test":   func(s *fleet.Spec) { s.Type, s.Procedure, s.Instruction = fleet.Act, "", "buy" },
		"must be text":                  func(s *fleet.Spec) { s.Vars = map[string]string{"site": "\x00"} },
		"several logins, so name one":   func(s *fleet.Spec) { s.Target = "https://two.test/" },
		"registry's canaries: ann, bob": func(s *fleet.Spec) { s.Login = "eve" },
	} {
		spec := reading("https://a.test/")
		change(&spec)
		if _, _, err := q.Add(t.Context(), spec); !errors.As(err, new(*fleet.Refusal)) || !strings.Contains(err.Error(), reason) {
			t.Errorf("want %q, got %v", reason, err)
		}
	}
	if tasks := must(q.List(t.Context(), fleet.Filter{})); len(tasks) > 0 {
		t.Errorf("stored: %+v", tasks[0])
	}
}

func TestWithoutAListOnlyTheCommandLineAllowsAScriptItsTarget(t *testing.T) {
	q := fleettest.Open(t, "", nil)
	fleettest.Register(t, q, "procedures/order.yaml", ordering)
	spec := fleet.Spec{Type: fleet.Script, Procedure: "order", Target: "https://a.test/", Vars: map[string]string{"item": "kettle"}}
	if _, _, err := q.Add(t.Context(), spec); err == nil {
		t.Error("a task from the API may write anywhere")
	}
	spec.Local = true
	task := must(q.Get(t.Context(), fleettest.Add(t, q, spec).ID))
	fleettest.Register(t, q, "procedures/order.yaml", strings.Replace(ordering, "Order", "Delete", 1))
	if source := must(q.Source(t.Context(), task)); task.Procedure != "order@2" || source != ordering || fmt.Sprint(task.Allow) != "[a.test]" {
		t.Errorf("%+v is pinned to %s", task, source)
	}
}

func TestAFullDiskLosesNoAcceptedTask(t *testing.T) {
	q := fleettest.Open(t, settings, nil)
	ctx, spec := t.Context(), acting
	running := fleettest.Begin(t, q, fleettest.Add(t, q, spec).ID)
	must(q.DB.ExecContext(ctx, "PRAGMA max_page_count = 120"))
	spec.Instruction = strings.Repeat("x", 20_000)
	accepted, err := 0, error(nil)
	for ; err == nil; accepted++ {
		_, _, err = q.Add(ctx, spec)
	}
	outcome := fleet.Outcome{Ending: fleet.Done, Result: []byte(`"` + strings.Repeat("y", 100_000) + `"`)}
	if errors.As(err, new(*fleet.Refusal)) || !strings.Contains(err.Error(), "free some space") || q.Finish(ctx, running, outcome) == nil {
		t.Fatalf("on a full disk: %v", err)
	}
	must(q.DB.ExecContext(ctx, "PRAGMA max_page_count = 100000"))
	ok(t, q.Finish(ctx, running, outcome))
	if tasks := must(q.List(ctx, fleet.Filter{})); len(tasks) != accepted || accepted < 3 {
		t.Errorf("%d were accepted, and %d are there", accepted, len(tasks))
	}
	checkBooks(t, q)
}

func TestEachFormatOpensWholeAndANewerOneIsRefused(t *testing.T) {
	for _, sample := range must(filepath.Glob("testdata/version*.db")) {
		t.Run(filepath.Base(sample), func(t *testing.T) { opensWhole(t, sample) })
	}
}

func opensWhole(t *testing.T, sample string) {
	path := filepath.Join(t.TempDir(), "fleet.db")
	ok(t, os.WriteFile(path, must(os.ReadFile(sample)), 0o600))
	q := fleettest.Open(t, "", map[string]string{"ERRAND_DATABASE_URL": path})
	checkBooks(t, q)
	done, dry := want(t, q, 1, fleet.Succeeded, ""), want(t, q, 2, fleet.Review, "dry run")
	if done.Key != "done" || done.Attempts[0].Journal[0].Method != http.MethodPost || dry.Pending.Fields[0].Name == "" || len(must(q.Schedules(t.Context()))) != 1 {
		t.Errorf("%+v\n%+v", done, dry)
	}
	if !strings.Contains(must(q.Source(t.Context(), fleettest.Begin(t, q, 3).Task)), "steps:") {
		t.Error("the queued task has lost its procedure")
	}
	checkBooks(t, q)
	must(q.DB.ExecContext(t.Context(), `INSERT INTO fleet_schema_version (version_id, is_applied) VALUES (999, 1)`))
	if _, err := fleet.Open(t.Context(), q.Config); !errors.Is(err, store.ErrNewer) {
		t.Errorf("a newer database: %v", err)
	}
}
