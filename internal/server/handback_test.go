package server_test

import (
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

func TestATaskKeepsItsRulesAfterAHandBack(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	needPerson := llmtest.Call("finish", `{"status":"blocked","answer":"The shop wants a login."}`)
	// goOn runs a task until it is blocked, hands its browser back, and has the model try to reserve.
	goOn := func(order server.NewTask, first ...llmtest.Step) (id string) {
		t.Helper()
		order.Task, order.URL, order.Allow = "Reserve it for Ada", w.shop+"/kettle", []string{"localhost"}
		w.play(append(first, needPerson)...)
		task := c.task("POST /v1/tasks", order)
		if task.Result == nil || task.Result.Status != job.Blocked {
			t.Fatalf("%+v", task)
		}
		blocked := c.follow(task.ID, 0, "end")
		w.play(typeName("Ada"), clickReserve(), llmtest.Call("finish", `{"status":"partial"}`))
		for _, control := range []server.Handover{{Control: "person"}, {Control: "agent"}} {
			c.want(204, "PUT /v1/browsers/"+task.ID+"/control", control)
		}
		c.follow(task.ID, len(blocked), "end")
		return task.ID
	}

	id := goOn(server.NewTask{ReadOnly: true})
	contains(t, w.lastInput(), "errand is read-only")
	w.play(typeName("Bea"), clickReserve(), llmtest.Call("finish", `{"status":"partial"}`))
	again := c.send(id, server.Message{Mode: "task", Text: "Reserve it for Bea", Page: &server.Page{URL: w.shop + "/kettle"}})
	c.want(204, "POST /v1/conversations/"+id+"/approvals/"+c.await(again, "approval").Approval, map[string]string{"answer": "session"})
	c.await(again, "end")
	contains(t, w.lastInput(), "Bea", "errand is read-only")
	w.wantReserved()

	goOn(server.NewTask{}, typeName("Ada"), clickReserve())
	contains(t, w.lastInput(), "the very same request left")
	w.wantReserved("Ada")
}

func TestAChatShowsTheBrowserOfAProcedure(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	w.must(w.home.WriteFile("procedures/look.yaml", []byte("version: 1\nsteps:\n  - open: "+w.shop+"/kettle\n")))
	c := w.serve()
	w.play(llmtest.Call("procedure_look", `{}`), llmtest.Say("It is open."))
	turn := c.send("", server.Message{Text: "Look at " + w.shop})
	c.await(turn, "end")
	contains(t, c.want(200, "GET /v1/browsers", nil), turn.Conversation, "/kettle")
}
