package engine

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/textutil"
)

// The first request's whole body is measured, as it goes on the wire with web search on. Four bytes make a token.
func TestInstructionsAndToolsStayUnder1500Tokens(t *testing.T) {
	for i := range 30 { // more names than there is room for
		t.Setenv(fmt.Sprint("ERRAND_SECRET_SHOP_PASSWORD_", i), "not-shown")
	}
	giveUp := llmtest.Call("finish", `{"status":"failed"}`)
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script(giveUp, giveUp))
	env := map[string]string{"ERRAND_BASE_URL": fake.URL, "ERRAND_API_KEY": fake.Key, "ERRAND_MODEL": fake.Name, "ERRAND_JUDGE": "off", "BRAVE_API_KEY": "unused"}
	cfg, err := config.Parse(config.Home(t.TempDir()), nil, func(name string) string { return env[name] })
	must(t, err)
	// A small model has none of the tools for rows, files, questions and plans.
	for i, c := range []struct {
		request       Request
		tools, tokens int
	}{{Request{browserOnly: true}, 12, 1500}, {Request{}, 16, 1950}} {
		_, err = Run(t.Context(), cfg, agent.Task{Text: "x"}, c.request)
		must(t, err)
		body := fake.Bodies()[i]
		var request struct{ Tools []any }
		must(t, json.Unmarshal(body, &request))
		t.Logf("%d tools, %d tokens", len(request.Tools), len(body)/4)
		if len(request.Tools) < c.tools || len(body)/4 >= c.tokens {
			t.Errorf("%s", body)
		}
	}

	cfg, fake = scripted(t, "", `tools = "schema"`, llmtest.Say(`{"name":"finish","arguments":{"status":"failed","answer":"","evidence":[]}}`))
	_, err = Run(t.Context(), cfg, agent.Task{Text: "x"}, Request{})
	must(t, err)
	if body := string(fake.Bodies()[0]); textutil.ContainsAny(body, "collect_rows", "write_file", "ask_user") {
		t.Errorf("a small model got %s", body)
	}
}

func TestStartAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"example.com/a b": "https://example.com/a b", " localhost:3000 ": "http://localhost:3000", "127.0.0.1:81/x": "http://127.0.0.1:81/x",
		"HTTP://Example.com": "HTTP://Example.com", "file:///tmp/a.html": "file:///tmp/a.html",
		"ftp://example.com": "", "https://": "", "mailto:me@example.com": "", "not a url": "",
	} {
		if task, err := checkTask(agent.Task{Text: "x", URL: given}); (err != nil) != (want == "") || err == nil && task.URL != want {
			t.Errorf("%q: got %q, %v", given, task.URL, err)
		}
	}
}
