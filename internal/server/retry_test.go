package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

// configure writes the settings: the world's model, with more lines after it.
func (w *world) configure(more string) {
	w.must(w.home.WriteFile("config.toml", fmt.Appendf(nil, "model = 'fake/%s'\n%s%s", w.fake.Name, w.fake.Config("fake"), more)))
}

func TestAnEditReplacesTurnsAndMayChangeTheModel(t *testing.T) {
	w := newWorld(t)
	second := llmtest.Script(llmtest.Say("Crème brûlée it is."))
	other := llmtest.Serve(t, llmtest.Chat, second)
	w.configure(other.Config("second"))
	c := w.serve()
	w.play(llmtest.Say("Soup."), llmtest.Say("Fish."), llmtest.Say("Wine."))
	var id string
	for _, text := range []string{"A starter?", "A main course?", "A drink?"} {
		turn := c.send(id, server.Message{Text: text})
		c.await(turn, "end")
		id = turn.Conversation
	}
	messages, name := "POST /v1/conversations/"+id+"/messages", "second/"+other.Name
	contains(t, c.want(200, "GET /v1/models", nil), `[{"name":"fake/`, name)
	lacks(t, c.want(422, messages, server.Message{Text: "Hi", Model: "openai/gpt-5"}), "--")
	contains(t, c.want(422, messages, server.Message{Text: "Hi", Replaces: 4}), "no turn 4")
	c.want(422, "POST /v1/conversations", server.Message{Text: "Hi", Replaces: 1})

	c.await(c.send(id, server.Message{Text: "A dessert?", Replaces: 2, Model: name}), "end")
	shown := inputOf(second.Requests()[0])
	contains(t, shown, "A starter?", "Soup.", "A dessert?")
	lacks(t, shown, "main course", "Fish.", "drink")
	contains(t, c.want(409, messages, server.Message{Text: "A dessert?", Replaces: 2}), "already")

	contains(t, c.want(200, "GET /v1/conversations?search=BR%C3%9BL%C3%89E+cr%C3%A8me", nil), id, `"match":"Crème brûlée it is."`)
	lacks(t, c.want(200, "GET /v1/conversations?search=%25", nil), id)

	// The retry of an edit goes back as far as the edit did, also after a restart.
	c.server.Close()
	c = w.serve()
	w.play(llmtest.Say("Cheese."))
	c.await(c.send(id, server.Message{Text: "A dessert?", Replaces: 4}), "end")
	if got := w.lastInput(); got != "A starter?\nSoup.\nA dessert?\n" {
		t.Errorf("the model was shown %q", got)
	}
}

func TestARetryDoesNotRepeatAWrite(t *testing.T) {
	w := newWorld(t)
	w.configure("[policy]\nallow = ['localhost']\n")
	c := w.serve()
	w.play(typeName("Ada"), clickReserve(), finishFor("Ada"))
	turn := c.send("", server.Message{Mode: "task", Text: "Reserve it for Ada", Page: &server.Page{URL: w.shop + "/kettle"}})
	c.await(turn, "end")

	// The model is told. If it tries all the same, the write is stopped, and if it insists, the person is asked.
	w.play(clickReserve(), clickReserve())
	turn = c.send(turn.Conversation, server.Message{Mode: "task", Text: "Reserve it for Ada", Replaces: 1})
	card := c.await(turn, "approval")
	contains(t, w.lastInput(), "Already sent", "Ada", "was not sent: the very same request left in the earlier try")
	contains(t, card.Detail, "the very same request")

	// Taking over withdraws a card about a write too.
	thinking := w.hang()
	c.want(204, "PUT /v1/browsers/"+turn.Conversation+"/control", server.Handover{Control: "person"})
	contains(t, c.await(turn, "decision").Detail, "taken over")
	c.want(409, "POST /v1/conversations/"+turn.Conversation+"/approvals/"+card.Approval, server.Decision{Answer: "once"})
	<-thinking

	// A chat, whose history no longer has those turns, is told as well.
	w.play(llmtest.Say("It is reserved already."))
	c.await(c.send(turn.Conversation, server.Message{Text: "Is it reserved?", Replaces: 2}), "end")
	contains(t, w.lastInput(), "Already sent", "/reserve")
	w.wantReserved("Ada")
}
