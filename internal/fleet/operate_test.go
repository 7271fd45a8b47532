package fleet_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
)

func boundActions(t *testing.T, q *fleet.Queue) {
	ctx, id := t.Context(), fleettest.Add(t, q, acting).ID
	fail := func() fleet.Answer {
		ok(t, q.Finish(ctx, fleettest.Begin(t, q, id), fleet.Outcome{Ending: fleet.Permanent}))
		return fleet.Answer{StateID: must(q.Get(ctx, id)).StateID}
	}
	first := fail()
	must(q.Retry(ctx, id, first))
	if _, err := q.Cancel(ctx, id, first); !errors.As(err, new(*fleet.Refusal)) {
		t.Errorf("cancelling a task that was shown as failed: %v", err)
	}
	second := fail()
	if _, err := q.Retry(ctx, id, first); !errors.As(err, new(*fleet.Refusal)) {
		t.Errorf("a retry for the first failure met the second: %v", err)
	}
	must(q.Accept(ctx, id, second))
	if _, err := q.Reject(ctx, id, second); !errors.As(err, new(*fleet.Refusal)) {
		t.Errorf("a second verdict from the same screen: %v", err)
	}
}

func finding(t *testing.T, q *fleet.Queue) {
	for _, instruction := range []string{`Refund "Kettle" at 50%`, "Refund 500 <b>lamps</b>"} {
		spec := acting
		spec.Instruction = instruction
		fleettest.Add(t, q, spec)
	}
	must(q.Cancel(t.Context(), 2, fleet.Answer{Note: "Wrong shop!"}))
	for text, want := range map[string]string{
		"refund": "[1 2]", `"KETTLE"`: "[1]", "50%": "[1]", "5_0": "[]", "<b>": "[2]", "shop!": "[2]", "#1": "[1]", "' OR 1=1 --": "[]",
	} {
		ids := []int64{}
		for _, task := range must(q.List(t.Context(), fleet.Filter{Text: text, Brief: true})) {
			ids = append(ids, task.ID)
		}
		if fmt.Sprint(ids) != want {
			t.Errorf("%q finds %v, want %s", text, ids, want)
		}
	}
}
