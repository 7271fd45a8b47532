package worker

import (
	"os"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
)

func TestARetriedLoopGoesOnWithTheItemsThatAreLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1", nil).start()
	fleettest.Register(t, r.Queue, "procedures/all.yaml", `version: 2
variables: {site: https://shop.test}
steps:
  - open: '{{site}}/'
  - each: [cup, pot]
    as: thing
    steps:
      - if: {value: '{{thing}}', equals: pot}
        then: [open: '{{site}}/', {assert: In stock, timeout: 0.1}]
      - {call: order, with: {item: '{{thing}}'}}
`)
	task := r.script("all", "")
	r.await(task, fleet.Review, "")
	r.wantWrites("[/orders/cup:1]")
	r.shop.set("page", "In stock")
	must(r.Retry(t.Context(), task, fleet.Answer{}))
	r.await(task, fleet.Succeeded, "")
	r.wantWrites("[/orders/pot:1]")

	// Another task begins anew. Its retry finds no progress, as on another machine.
	r.shop.set("page", "")
	task = r.script("all", "")
	r.await(task, fleet.Review, "")
	if err := os.RemoveAll(r.Config.Home.Path("procedures", "progress")); err != nil {
		t.Fatal(err)
	}
	must(r.Retry(t.Context(), task, fleet.Answer{}))
	r.await(task, fleet.Failed, "no record of the items")
	r.wantWrites("[/orders/cup:1]")
}
