package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

func TestAdviceSpeaksOfTheScreen(t *testing.T) {
	w := newWorld(t)
	c := w.serve()
	ending := func(message server.Message) string {
		var said []string
		turn := c.send("", message)
		for _, event := range c.follow(turn.Conversation, 0, "end") {
			if said = append(said, event.Detail); event.Result != nil {
				said = append(said, event.Result.Reason, event.Result.Answer)
			}
		}
		text := strings.Join(said, "\n")
		lacks(t, text, "--", "`errand", "config.toml", "ERRAND_")
		return text
	}
	contains(t, ending(server.Message{Text: "Hi"}), "choose one in Settings")

	w.configure("")
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer locked.Close()
	w.play(llmtest.Call("web_fetch", map[string]any{"url": locked.URL}), llmtest.Say("Nothing."))
	contains(t, ending(server.Message{Text: "Read " + locked.URL}), "HTTP 401", "ask for it as a task")

	source := "version: 1\nvariables:\n  pin: {secret: true}\nsteps:\n  - open: " + w.shop + "/kettle\n  - fill: textbox \"Name\"\n    value: '{{pin}}'\n"
	c.want(200, "PUT /v1/procedures/enter", server.Revision{Source: source})
	contains(t, c.want(422, "POST /v1/conversations", server.Message{Mode: "replay", Text: "enter"}), "needs a value for pin: give it with the replay")
	contains(t, ending(server.Message{Mode: "replay", Text: "enter", Values: map[string]string{"pin": "{{secret.PIN}}"}}), "Settings › Secrets")

	w.configure("[agent]\nmax_steps = 1\n")
	w.play(llmtest.Call("web_fetch", map[string]any{"url": w.shop + "/kettle"}), llmtest.Say("Nothing."))
	contains(t, ending(server.Message{Text: "Read the shop's page"}), "Trusted sites", "Most steps")

	w.must(w.home.WriteFile("config.toml", fmt.Appendf(nil, "model = 'fake/%s'\n%s", w.fake.Name, strings.ReplaceAll(w.fake.Config("fake"), w.fake.Key, "wrong"))))
	contains(t, ending(server.Message{Text: "Hi"}), "check the API key in Settings")
}

func TestARunOfTheTerminalIsShownWithTheScreensAdvice(t *testing.T) {
	w := newWorld(t)
	w.configure("[agent]\nmax_steps = 1\njudge = 'off'\n")
	cfg, err := config.Load(func(name string) string { return map[string]string{"ERRAND_HOME": string(w.home)}[name] })
	w.must(err)
	w.play(llmtest.Call("web_fetch", map[string]any{"url": w.shop + "/kettle"}), llmtest.Say("Nothing."))
	outcome, err := engine.Run(t.Context(), cfg, agent.Task{Text: "Read the shop's page"}, engine.Request{})
	w.must(err)
	contains(t, outcome.Reason, "raise it with --max-steps")
	shown := w.serve().want(200, "GET /v1/runs/"+filepath.Base(filepath.Dir(outcome.Trace)), nil)
	contains(t, shown, "reached the cap of 1 steps; raise “Most steps”")
}
