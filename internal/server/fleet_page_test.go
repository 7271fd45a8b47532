package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/fleet/watch"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/server"
)

// TestFleetPage has one browser for the Fleet page and the Watches page.
func TestFleetPage(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	settings := fmt.Sprintf("[fleet]\nallow = ['a.example']\n[notify.team]\nservice = 'webhook'\nurl = %q\n[reports]\nrelogins_a_week = 2", hook.URL)
	w, q := newWorld(t), fleettest.Open(t, settings, nil, watch.Schemas...)
	w.home = q.Config.Home
	c := w.serveAt("127.0.0.1:0", func(s *server.Server) {
		s.AddFleet(server.Fleet{Queue: func() (*fleet.Queue, error) { return q, nil }})
	})
	p := openConsole(w, c.URL)
	p.fill("Link or token", c.Link())
	p.press("Enter")
	reviewResults(t, p, c, q)
	clickTwice(t, p, q)
	operateTasks(t, p, q)
	watchATaskChange(t, p, q)
	useWatches(p, c)
}

func endTask(p *person, q *fleet.Queue, outcome fleet.Outcome) int64 {
	task := fleettest.Add(p.t, q, fleet.Spec{Type: fleet.Act, Instruction: "Refund it.", Target: "https://a.example/"})
	p.must(q.Finish(p.t.Context(), fleettest.Begin(p.t, q, task.ID), outcome))
	return task.ID
}

func reviewResults(t *testing.T, p *person, c *client, q *fleet.Queue) {
	p.click("Fleet")
	p.see("No tasks yet")
	pending := &fleet.Write{Shown: guard.Shown{Method: "POST", URL: "https://a.example/refund", Fields: []guard.Field{{Name: "order", Value: "10452"}}}}
	endTask(p, q, fleet.Outcome{Ending: fleet.Done, Result: json.RawMessage(`{"answer": "<b>Refunded</b>"}`)})
	endTask(p, q, fleet.Outcome{Ending: fleet.Permanent, Reason: "the site is down"})
	endTask(p, q, fleet.Outcome{Ending: fleet.Rehearsed, Reason: "it stopped before a write", Pending: pending})
	p.see("<b>Refunded</b>", "the site is down", "it stopped before a write", "50%", "Re-logins in a week")
	p.check("fleet")
	p.click("Reject task 1")
	p.wait(`!document.body.innerText.includes('Results to check')`)
	p.click("Acknowledge all")
	p.wait(`!document.body.innerText.includes('the site is down')`)
	p.click("it stopped before a write")
	p.see("10452")
	p.fill("Note", "Asked for by the customer")
	p.click("Approve")
	p.see("the first added")
	contains(t, c.want(http.StatusOK, "GET /v1/fleet/report", nil), `"succeeded":0,"rejected":1,"failed":1`)
	contains(t, c.want(http.StatusOK, "GET /metrics", nil), `errand_tasks{pool="default",state="queued"} 1`, "errand_unacknowledged_failures 0")
}

// clickTwice makes each second click once the next row has slid under the pointer.
func clickTwice(t *testing.T, p *person, q *fleet.Queue) {
	for verb, ending := range map[string]fleet.Ending{"Retry": fleet.Permanent, "Reject": fleet.Done} {
		lower, upper := endTask(p, q, fleet.Outcome{Ending: ending}), endTask(p, q, fleet.Outcome{Ending: ending})
		p.reload()
		button := fmt.Sprint(verb, " task ", upper)
		p.doubleClick(button, fmt.Sprintf(`!named(%q)`, button))
		// A request from the second click would have been answered before this one.
		p.click("Tasks")
		p.see(fmt.Sprint("Task ", lower))
		if task, err := q.Get(t.Context(), lower); err != nil || !task.State.Final() || task.Verdict != "" {
			t.Errorf("a double click on %s reached the next row: %+v, %v", verb, task, err)
		}
		p.click("Overview")
	}
}

// watchATaskChange keeps a task's page open while the task comes to ask for an approval, and then ends.
func watchATaskChange(t *testing.T, p *person, q *fleet.Queue) {
	task := fleettest.Add(t, q, fleet.Spec{Type: fleet.Act, Instruction: "Pay it.", Target: "https://a.example/", Priority: 1})
	attempt := fleettest.Begin(t, q, task.ID)
	p.eval(fmt.Sprintf(`location.hash = '#/fleet/%d'`, task.ID), nil)
	p.wait(`named('Cancel it')`)
	// Approve comes to stand where Cancel stood, and must not take a click that was meant for that.
	p.wantDisabledAtFirst("Approve", func() {
		pending := &fleet.Write{Shown: guard.Shown{Method: "POST", URL: "https://a.example/pay", Fields: []guard.Field{}}}
		p.must(q.Finish(t.Context(), attempt, fleet.Outcome{Ending: fleet.Rehearsed, Pending: pending}))
		p.wait(`named('Approve')`)
	})

	// A result is shown before it is accepted, also if it has no answer.
	task = fleettest.Add(t, q, fleet.Spec{Type: fleet.Act, Instruction: "File it.", Target: "https://a.example/", Priority: 1})
	const result = `{"answer": "", "warnings": ["text was typed and never sent"], "writes": [{"action": "click File", "method": "POST", "url": "https://a.example/file", "state": "sent"}]}`
	p.must(q.Finish(t.Context(), fleettest.Begin(t, q, task.ID), fleet.Outcome{Ending: fleet.Done, Result: json.RawMessage(result)}))
	p.eval(fmt.Sprintf(`location.hash = '#/fleet/%d'`, task.ID), nil)
	p.see("Is this result right?", "POST https://a.example/file", "Text was typed and never sent")
	p.check("fleet-result")
}

const refund = `version: 1
variables:
  site: https://a.example
  order:
steps:
  - open: '{{site}}/orders/{{order}}'
  - click: button "Refund"
    writes: POST {{site}}/refund
`

func operateTasks(t *testing.T, p *person, q *fleet.Queue) {
	_, err := procedure.Store{Home: p.home}.SaveSource("refund", []byte(refund))
	p.must(err)
	p.click("New task")
	p.choose("Procedure", "refund")
	p.fill("Address", "https://b.example/")
	p.click("Queue it")
	p.advised("order", "Fill this in")
	p.fill("order", "A&B_7")
	p.click("Queue it")
	p.advised("Address", "Trusted sites under Settings")
	p.check("fleet-new")
	p.fill("Address", "https://a.example/")
	p.doubleClick("Queue it")
	p.see("Task 8", "refund, revision 1", "order = A&B_7", "Added")
	p.click("Cancel it")
	p.see("It was cancelled", "Ended")
	p.check("fleet-task")

	p.click("Fleet")
	p.click("Tasks")
	p.see("Task 8", "Task 1")
	p.check("fleet-tasks")
	p.fill("Find", "a&b_")
	p.wait(`document.querySelectorAll('.tasks > li').length === 1`)
	p.wantDisabledAtFirst("Cancel", func() {
		p.click("Retry task 8")
		p.wait(`named('Cancel task 8')`)
	})
	p.fill("Find", "the customer")
	p.click("Refund it.")
	p.see("Task 3", "Asked for by the customer")

	p.click("Fleet")
	p.click("New task")
	p.choose("Procedure", "refund")
	p.fill("Address", "https://a.example/")
	p.fill("order", "9")
	p.choose("Run it", "cron")
	p.fill("Cron line", "daily")
	p.fill("Name of the schedule", "refunds")
	p.click("Schedule it")
	p.advised("Cron line", "write it like")
	p.choose("Run it", "1-5")
	p.fill("At", "7:30")
	p.click("Schedule it")
	p.see("Monday to Friday at 07:30", "order = 9")
	p.check("fleet-schedules")

	for name, source := range map[string]string{
		"refund-one": "version: 2\nsteps:\n  - call: Refund@1\n    with: {order: '1'}\n",
		"month-end":  "version: 2\nsteps:\n  - call: refund-one\n",
		"has-own":    "version: 2\nsteps:\n  - call: refund\nprocedures:\n  refund:\n    steps:\n      - open: https://a.example/\n",
	} {
		_, err := procedure.Store{Home: p.home}.SaveSource(name, []byte(source))
		p.must(err)
	}
	p.click("Procedures")
	p.click("Delete refund")
	p.see("does not stop the schedule “refunds”", "The procedures “month-end” and “refund-one” call it")
	p.check("fleet-procedure-in-use")
	p.click("Cancel")
	p.click("Fleet")
	p.click("Schedules")
	p.click("Delete refunds")
	p.click("Delete")
	p.see("No schedules yet")
	if tasks, err := q.List(t.Context(), fleet.Filter{After: 7}); err != nil || len(tasks) != 1 || tasks[0].State != fleet.Queued {
		t.Errorf("the console added %+v, %v", tasks, err)
	}

	p.click("New task")
	p.choose("What to do", "audit")
	p.choose("Template", "basics")
	p.fill("Address", "https://a.example/1\nhttps://a.example/2\n")
	p.click("Queue it")
	p.see("Audit with basics", "Its targets", "https://a.example/2")
	p.click("Fleet")
	p.click("New task")
	p.choose("What to do", "act")
	p.fill("Instruction", "Close issue 7")
	p.fill("Address", "https://a.example/")
	p.choose("Before it changes anything", "yes")
	p.click("Queue it")
	p.see("Close issue 7", "Its first write needs approval")
}
