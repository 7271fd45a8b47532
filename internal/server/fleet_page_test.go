package server_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/server"
)

func TestFleetPage(t *testing.T) {
	w, q := newWorld(t), fleettest.Open(t, "[fleet]\nallow = ['a.example']", nil, notify.Schemas...)
	c := w.serveAt("127.0.0.1:0", func(s *server.Server) {
		s.AddFleet(server.Fleet{Queue: func() (*fleet.Queue, error) { return q, nil }})
	})
	p := openConsole(w, c.URL)
	p.fill("Link or token", c.Link())
	p.press("Enter")
	p.click("Fleet")
	p.see("No tasks yet")

	pending := &fleet.Write{Shown: guard.Shown{Method: "POST", URL: "https://a.example/refund", Fields: []guard.Field{{Name: "order", Value: "10452"}}}}
	for _, outcome := range []fleet.Outcome{
		{Ending: fleet.Done, Result: json.RawMessage(`{"answer": "<b>Refunded</b>"}`)},
		{Ending: fleet.Permanent, Reason: "the site is down"},
		{Ending: fleet.Rehearsed, Reason: "it stopped before a write", Pending: pending},
	} {
		task := fleettest.Add(t, q, fleet.Spec{Type: fleet.Act, Instruction: "Refund it.", Target: "https://a.example/"})
		w.must(q.Finish(t.Context(), fleettest.Begin(t, q, task.ID), outcome))
	}
	p.see("<b>Refunded</b>", "the site is down", "it stopped before a write", "50%")
	p.check("fleet")
	p.click("Reject task 1")
	p.wait(`!document.body.innerText.includes('Results to check')`)
	p.click("Acknowledge all")
	p.wait(`!document.body.innerText.includes('the site is down')`)
	p.click("it stopped before a write")
	p.see("10452")
	p.click("Approve")
	p.see("the first added")
	contains(t, c.want(http.StatusOK, "GET /v1/fleet/report", nil), `"succeeded":0,"rejected":1,"failed":1`)
	contains(t, c.want(http.StatusOK, "GET /metrics", nil), `errand_tasks{pool="default",state="queued"} 1`, "errand_unacknowledged_failures 0")
}
