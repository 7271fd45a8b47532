package server_test

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

func TestEveryOperationNeedsTheToken(t *testing.T) {
	t.Setenv("ERRAND_TOKEN", "a-token-from-the-environment")
	c := newWorld(t).serve()
	if c.Token != "a-token-from-the-environment" {
		t.Fatalf("the token is %q", c.Token)
	}
	var document struct{ Paths map[string]map[string]any }
	c.must(json.Unmarshal([]byte(c.want(200, "GET /openapi.json", nil, "Authorization", "")), &document))
	if len(document.Paths) < 20 {
		t.Fatalf("the document has %d paths", len(document.Paths))
	}
	for path, methods := range document.Paths {
		for method := range methods {
			line := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
			c.want(401, line, nil, "Authorization", "")
			c.want(401, line, nil, "Authorization", "Bearer wrong")
			c.want(403, line, nil, "Origin", "https://site.example")
			c.want(403, line, nil, "Host", "rebound.example")
		}
	}
	c.want(200, "GET /healthz", nil, "Authorization", "", "Host", "balancer.example")
	c.want(200, "GET /v1/runs", nil, "Origin", guestOrigin)
	page := c.open("GET /", nil, "Authorization", "")
	defer page.Body.Close()
	contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'", "img-src 'self' blob:;", "frame-ancestors 'none'")
}

func TestBadRequestsSayWhyAndStoreNothing(t *testing.T) {
	c := newWorld(t).serve()
	c.must(c.home.WriteFile("elsewhere/run.json", []byte(`{"version":1}`)))
	for _, test := range []struct {
		status int
		line   string
		body   any
		says   string
	}{
		{422, "POST /v1/conversations", server.Message{Text: " \n"}, "empty"},
		{422, "POST /v1/conversations", server.Message{Text: strings.Repeat("x", 20001)}, "20000"},
		{422, "POST /v1/conversations", server.Message{Mode: "ask", Text: "what?"}, "needs a page"},
		{422, "POST /v1/conversations", server.Message{Text: "hi", Tab: 4}, "set extension"},
		{404, "POST /v1/conversations", server.Message{Mode: "replay", Text: c.home.Path("elsewhere/run.json")}, "no procedure"},
		{404, "POST /v1/conversations/feed/messages", server.Message{Text: "hi"}, "no such conversation"},
		{404, "GET /v1/runs/..%2Felsewhere", nil, "no such run"},
		{422, "PUT /v1/procedures/..%2Fx", server.Revision{Source: "version: 1\nsteps:\n  - open: https://example.com\n"}, "can't name a procedure"},
		{422, "PUT /v1/settings/sites/a.example,b.example", nil, "one host"},
		{422, "PUT /v1/settings/search", server.Search{Service: "exa"}, "exa needs it"},
		{422, "PUT /v1/settings/mcp/notes", server.NewMCPServer{}, "either command or url"},
		{422, "PUT /v1/settings/model", server.ModelChoice{Provider: "mine"}, "needs its address"},
		{422, "PUT /v1/settings/secrets/PIN", server.NewSecret{Value: "12345678", Hosts: []string{"*"}}, "host"},
	} {
		contains(t, c.want(test.status, test.line, test.body), test.says)
	}
	if list := c.want(200, "GET /v1/conversations", nil); strings.TrimSpace(list) != "[]" {
		t.Errorf("conversations: %s", list)
	}
	if _, err := os.Stat(c.home.ConfigFile()); err == nil {
		t.Error("a refused setting was saved")
	}
	contains(t, c.await(c.send("", server.Message{Text: "hi"}), "end").Result.Reason, "no model is set up")
}

func TestEventsResumeWithNoneLostOrDoubled(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	answer := strings.TrimSpace(strings.Repeat("Every word counts. ", 300))
	w.play(llmtest.Say(answer))
	turn := c.send("", server.Message{Text: "Count"})
	var text string
	seen := 0
	for over := false; !over; seen++ { // a new connection for every event
		event := c.follow(turn.Conversation, seen, "")[0]
		if over = event.Kind == "end"; event.Kind == "text" {
			text += event.Text
		}
	}
	if text != answer {
		t.Errorf("the pieces make %q", text)
	}

	thinking := w.hang()
	c.send(turn.Conversation, server.Message{Text: "Think"})
	<-thinking
	c.server.Close()
	c = w.serve()
	if end := c.await(server.Accepted{Conversation: turn.Conversation, After: seen}, "end"); end.Result.Cause != job.Interrupted {
		t.Errorf("the turn that the daemon's end cut short: %+v", end.Result)
	}
}

func TestATurnThatACrashLeftOpenEndsAsFailed(t *testing.T) {
	w := newWorld(t)
	chats, err := chatstore.Open(t.Context(), w.home.Path("chats"))
	w.must(err)
	id, err := chats.Create(t.Context(), "Pay")
	w.must(err)
	w.must(chats.AddEvents(t.Context(), id, [][]byte{[]byte(`{"kind":"message","mode":"task","text":"Pay"}`), []byte(`{"kind":"approval","approval":"A"}`)}))
	w.must(chats.Close())
	c := w.serve()
	if end := c.await(server.Accepted{Conversation: id}, "end"); end.Result.Status != job.Failed {
		t.Errorf("it ended as %+v", end.Result)
	}
	c.want(409, "POST /v1/conversations/"+id+"/approvals/A", server.Decision{Answer: "once"})
}

func TestTheTerminalAndTheConsoleShareConversations(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	t.Setenv("ERRAND_HOME", string(w.home))
	c := w.serve()
	c.want(204, "PUT /v1/settings/secrets/PIN", server.NewSecret{Value: "open-sesame-42", Hosts: []string{"bank.example"}})
	w.play(llmtest.Say(`€49 ["The kettle costs €49"]`), llmtest.Say("From the terminal"), llmtest.Say("From the console"))
	turn := c.send("", server.Message{Mode: "ask", Text: "Price? My PIN is open-sesame-42", Page: &server.Page{URL: w.shop, HTML: "<p>The kettle costs €49. open-sesame-42</p>"}})
	first := c.follow(turn.Conversation, 0, "end")
	if end := first[len(first)-1]; end.Result.Status != job.Done || len(end.Citations) != 1 {
		t.Fatalf("%+v", end)
	}
	if status := cli.Run(t.Context(), []string{"chat", "--resume", turn.Conversation, "And you?"}, cli.Stdio{In: strings.NewReader(""), Out: io.Discard, Err: io.Discard}); status != 0 {
		t.Fatalf("errand chat ended with %d", status)
	}
	contains(t, c.await(server.Accepted{Conversation: turn.Conversation, After: len(first)}, "end").Result.Answer, "From the terminal")
	c.await(c.send(turn.Conversation, server.Message{Text: "Again"}), "end")
	contains(t, w.lastInput(), "Price?", "€49", "From the terminal")

	events, _ := json.Marshal(first)
	sent, _ := json.Marshal(w.fake.Bodies())
	all := string(events) + string(sent)
	for _, path := range []string{"conversations", "runs", "runs/" + first[1].Run + "/turns/1", "settings/secrets", "settings/model"} {
		all += c.want(200, "GET /v1/"+path, nil)
	}
	if strings.Contains(all, "open-sesame-42") || strings.Contains(all, w.fake.Key) {
		t.Errorf("a secret or a key got out:\n%s", all)
	}
	c.want(204, "DELETE /v1/conversations/"+turn.Conversation, nil)
	contains(t, c.want(200, "GET /v1/runs", nil), `"total":0`)
}

func TestStalledViewersHoldNothingUp(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	w.play(llmtest.Call("browser_snapshot", "{}"), typeName("Ada"))
	turn := c.send("", server.Message{Mode: "task", Text: "Reserve it for Ada", Page: &server.Page{URL: w.shop + "/kettle"}})
	conversation := "POST /v1/conversations/" + turn.Conversation
	approval := c.await(turn, "approval")
	contains(t, c.want(200, "GET /v1/conversations", nil), `"state":"asking"`)

	unread := c.open("GET /v1/conversations/"+turn.Conversation+"/events", nil)
	defer unread.Body.Close()
	live, _, err := websocket.Dial(t.Context(), c.URL+"/v1/browsers/"+turn.Conversation+"/live", //nolint:bodyclose // the library does
		&websocket.DialOptions{Subprotocols: []string{"errand.live.v1", "errand.token." + hex.EncodeToString([]byte(c.Token))}})
	c.must(err)
	defer func() { _ = live.CloseNow() }()
	live.SetReadLimit(-1)
	c.must(wsjson.Write(t.Context(), live, map[string]string{"kind": "text", "text": "intruding"}))
	for refused := false; !refused; {
		_, data, err := live.Read(t.Context())
		c.must(err)
		refused = strings.Contains(string(data), "take over first")
	}

	// Declining ends the run, and the page stays as it was.
	c.want(http.StatusNoContent, conversation+"/approvals/"+approval.Approval, server.Decision{Answer: "no"})
	if end := c.await(turn, "end"); end.Result.Status != job.Blocked || end.Savable {
		t.Errorf("after a no: %+v", end.Result)
	}

	// Neither viewer reads any more.
	c.want(204, "PUT /v1/settings/sites/localhost", nil)
	w.play(llmtest.Call("browser_snapshot", "{}"), typeName("Ada"), clickReserve(), finishFor("Ada"))
	if end := c.await(c.send(turn.Conversation, server.Message{Mode: "task", Text: "Do reserve it for Ada"}), "end"); end.Result.Status != job.Done || !end.Savable {
		t.Errorf("%+v, %q", end.Result, end.Notes)
	}
	w.wantReserved("Ada")

	// Trust that is withdrawn is gone from the next turn on, in the same tab.
	c.want(204, "DELETE /v1/settings/sites/localhost", nil)
	w.play(llmtest.Call("browser_snapshot", "{}"), clickReserve())
	turn = c.send(turn.Conversation, server.Message{Mode: "task", Text: "Once more"})
	c.await(turn, "approval")
	c.want(204, conversation+"/stop", nil)
	if end := c.await(turn, "end"); end.Result.Cause != job.Interrupted {
		t.Errorf("after a stop: %+v", end.Result)
	}
	w.wantReserved("Ada")
}

func TestEditsKeepWhatAPersonWrote(t *testing.T) {
	c := newWorld(t).serve()
	source := "version: 1\n# checked by hand\nsteps:\n  - open: https://example.com\n"
	c.want(200, "PUT /v1/procedures/Visit", server.Revision{Source: source})
	contains(t, c.want(200, "PUT /v1/procedures/visit", server.Revision{Source: source + "  - reload:\n"}), `"revision":2`, "# checked by hand", `"reload"`)
	c.want(422, "PUT /v1/procedures/visit", server.Revision{Source: "steps: ["})
	contains(t, c.want(200, "GET /v1/procedures", nil), `"revision":2`)
	c.want(204, "DELETE /v1/procedures/visit", nil)
	c.want(404, "DELETE /v1/procedures/visit", nil)

	notes := server.NewMCPServer{Command: "notes", Env: map[string]string{"KEY": "not-to-be-shown"}}
	c.must(c.home.WriteFile("mcp.json", []byte(`{"mine": 1, "mcpServers": {"old": {"command": "old", "odd": true}}}`)))
	c.want(204, "PUT /v1/settings/mcp/notes", notes)
	saved, _ := os.ReadFile(c.home.Path("mcp.json"))
	contains(t, string(saved), `"mine": 1`, `"odd": true`, "not-to-be-shown")
	if list := c.want(200, "GET /v1/settings/mcp", nil); !strings.Contains(list, "notes") || strings.Contains(list, "not-to-be-shown") {
		t.Errorf("the servers: %s", list)
	}
	c.must(c.home.WriteFile("mcp.json", []byte("// mine\n{\"mcpServers\": {}}")))
	contains(t, c.want(422, "PUT /v1/settings/mcp/notes", notes), "has comments")
}
