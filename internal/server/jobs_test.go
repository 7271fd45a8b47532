package server_test

import (
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

func TestATaskWithASchemaAsksAndGivesDataAndAFile(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	schema := []byte(`{"type":"array","items":{"type":"object","required":["name"]}}`)
	contains(t, c.want(422, "POST /v1/conversations", server.Message{Text: "Who?", Schema: schema}), "only the mode task")
	c.want(422, "POST /v1/conversations", server.Message{Mode: "task", Text: "Who?", Schema: []byte(`{"type":3}`)})

	w.play(llmtest.Call("ask_user", `{"question":"For whom?","options":["Ada Byron","Bo"]}`), llmtest.Call("write_file", `{"path":"note.txt","text":"A note"}`),
		llmtest.Call("finish", `{"status":"done","answer":"Ada.","evidence":["Ada Byron"],"data":[{"name":"Ada Byron"}]}`))
	turn := c.send("", server.Message{Mode: "task", Text: "Name the guest", Schema: schema})
	question := c.await(turn, "question")
	answer := "POST /v1/conversations/" + turn.Conversation + "/questions/" + question.Question
	c.want(422, answer, server.Reply{Text: " "})
	c.want(204, answer, server.Reply{Text: question.Options[0]})
	if result := c.await(turn, "end").Result; result.Status != job.Done || string(result.Data) != `[{"name":"Ada Byron"}]` {
		t.Fatalf("%+v", result)
	}
	c.want(409, answer, server.Reply{Text: "Bo"})
	run := "GET /v1/runs/" + c.await(turn, "run").Run
	contains(t, c.want(200, run+"/data?format=csv", nil), "name\nAda Byron\n")
	contains(t, c.want(200, run+"/files/1", nil), "A note")
	c.want(404, run+"/files/2", nil)
}
