package fleet_test

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/procedure"
)

func TestACallIsCheckedAndPinnedWithItsTask(t *testing.T) {
	q := fleettest.Open(t, "[fleet]\nallow = ['shop.test']", nil)
	calling := func(name string) string { return "version: 2\nsteps: [call: " + name + "]" }
	const posting = "version: 1\nsteps: [{click: button \"Order\", writes: POST /orders}]"
	fleettest.Register(t, q, "procedures/inner.yaml", posting)
	fleettest.Register(t, q, "procedures/outer.yaml", calling("inner"))
	fleettest.Register(t, q, "procedures/leaky.yaml", calling("private"))
	fleettest.Register(t, q, "procedures/old.yaml", calling("inner@7"))
	for _, name := range []string{"inner", "private"} {
		if _, err := (procedure.Store{Home: q.Config.Home}).SaveSource(name, []byte(strings.ReplaceAll(posting, "Order", "Unreviewed"))); err != nil {
			t.Fatal(err)
		}
	}
	for reason, spec := range map[string]fleet.Spec{
		"leaky.yaml:2: private can't be called: a procedure of the registry calls only": {Procedure: "leaky", Target: "https://shop.test/"},
		"the registry has inner@1, not revision 7":                                      {Procedure: "old", Target: "https://shop.test/"},
		"other.test is not an allowed target":                                           {Procedure: "outer", Target: "https://other.test/"},
	} {
		spec.Type = fleet.Script
		if _, _, err := q.Add(t.Context(), spec); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %s", err, reason)
		}
	}

	task := fleettest.Add(t, q, fleet.Spec{Type: fleet.Script, Procedure: "outer", Target: "https://shop.test/"})
	fleettest.Register(t, q, "procedures/inner.yaml", strings.ReplaceAll(posting, "Order", "Edited"))
	if source, err := q.Source(t.Context(), task); err != nil || !strings.Contains(source, `button "Order"`) {
		t.Errorf("%v:\n%s", err, source)
	}
}
