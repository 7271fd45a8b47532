package gateway_test

import (
	"bufio"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/gateway"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/llm/models"
)

func TestAnEarlyFailureIsARealStatusForBothKindsOfCaller(t *testing.T) {
	for _, c := range []struct {
		upstream llm.Error
		status   int
		code     string
	}{
		{llm.Error{Kind: llm.RateLimited, Wait: time.Hour}, 429, "rate_limit_exceeded"},
		{llm.Error{Kind: llm.Unavailable, Final: true}, 503, "upstream_error"},
		{llm.Error{Kind: llm.Overflow}, 400, "context_length_exceeded"},
		{llm.Error{Kind: llm.BadRequest, Message: "no"}, 400, "invalid_request"},
		{llm.Error{Kind: llm.BadKey, Message: llmtest.Key}, 502, "upstream_error"},
		{llm.Error{Kind: llm.OutOfMoney}, 502, "upstream_error"},
	} {
		g, key, fake := over(t, llmtest.Anthropic, llmtest.Script().Then(llmtest.Fail(&c.upstream)), "")
		for _, stream := range []bool{true, false} {
			r := g.call(key, "/chat/completions", fmt.Sprintf(`{"model":"fast","stream":%t,%s}`, stream, hello))
			if r.status != c.status || r.code() != c.code || r.header.Get("Content-Type") != "application/json" ||
				strings.Contains(r.body, llmtest.Key) || strings.Contains(r.body, fake.URL) || (c.status == 429) != (r.header.Get("Retry-After") != "") {
				t.Errorf("%s gave %+v", c.upstream.Kind, r)
			}
		}
	}
}

func TestEachTokenIsPassedOnBeforeTheNextComes(t *testing.T) {
	received := make(chan struct{})
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for range 3 {
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"word"}}]}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
			select {
			case <-received:
			case <-r.Context().Done():
			}
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	}))
	defer provider.Close()
	g := start(t, parse(t, fmt.Sprintf("providers.p = {base_url = %q, timeout = '20s'}\nroutes.fast.models = ['p/m']", provider.URL)))
	reply, err := g.send(t.Context(), g.key("ada", "default"), "/chat/completions", `{"model":"fast","stream":true,`+hello+`}`)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	for lines := bufio.NewScanner(reply.Body); lines.Scan() && lines.Text() != "data: [DONE]"; {
		if strings.Contains(lines.Text(), `"error"`) {
			t.Fatal(lines.Text())
		} else if strings.Contains(lines.Text(), "word") {
			select {
			case received <- struct{}{}:
			case <-time.After(20 * time.Second):
				t.Fatal("a token came only after the provider had been given up on")
			}
		}
	}
}

func TestALateFailureEndsTheStreamWithAnError(t *testing.T) {
	g, key, _ := over(t, llmtest.Chat, llmtest.Script(llmtest.Cut("Half a"), llmtest.Say("Again.")), "")
	r := g.chat(key)
	if r.status != 200 || !strings.Contains(r.body, "Half") || !strings.Contains(r.body, `data: {"error"`) || strings.Contains(r.body, "DONE") || strings.Contains(r.body, "Again") {
		t.Errorf("%+v", r)
	}
}

func TestBadRequestsAreRefusedBeforeAnyProvider(t *testing.T) {
	g, key, fake := over(t, llmtest.Chat, llmtest.Script(), "models = ['fast']\n[routes.smart]\nmodels = ['p/fake-model']")
	with := func(field string) string { return `{"model":"fast",` + hello + `,` + field + `}` }
	for body, want := range map[string]string{
		`{`:                                  "400 not JSON",
		`[]`:                                 "400 the body can't be a JSON array",
		strings.Repeat("[", 20000):           "400 not JSON",
		`{` + hello + `}`:                    "400 model is required",
		`{"model":"fast"}`:                   "400 no messages",
		with(`"model":"smart"`):              "403 use one of fast",
		with(`"model":"p/fake-model"`):       "404 use one of fast",
		with(`"stream":"yes"`):               "400 stream can't be a JSON string",
		with(`"max_tokens":-1000000`):        "400 max_tokens",
		with(`"n":2`):                        "400 not supported",
		with(`"stop":[1]`):                   "400 stop",
		with(`"tool_choice":"any"`):          "400 tool_choice",
		with(`"tools":[{"type":"web"}]`):     "400 tools[0]",
		with(`"messages":[{"role":"x"}]`):    "400 messages[0].role",
		with(`"messages":[{"content":1}]`):   "400 messages[0].content",
		with(`"messages":[{"role":"tool"}]`): "400 not an open tool call",
		with(`"messages":[{"content":[{"type":"image_url","image_url":{"url":"` + fake.URL + `"}}]}]`): "400 data: URL",
	} {
		status, text, _ := strings.Cut(want, " ")
		if r := g.call(key, "/chat/completions", body); fmt.Sprint(r.status) != status || !strings.Contains(r.body, text) {
			t.Errorf("%.80s: want %s, got %d %s", body, want, r.status, r.body)
		}
	}
	for wrong, status := range map[string]int{"": 401, key + "x": 401, llmtest.Key: 401, g.key("bob", "a plan since removed"): 403} {
		if r := g.chat(wrong); r.status != status {
			t.Errorf("the key %q got %+v", wrong, r)
		}
	}
	if n, used := len(fake.Bodies()), g.standing(key).Requests.Used; n != 0 || used != 0 {
		t.Errorf("%d requests reached the provider, and %d were charged", n, used)
	}
}

func TestErrandAsACallerKeepsEachProvidersState(t *testing.T) {
	for _, api := range llmtest.APIs {
		call := llmtest.Call("look", `{"at":"<b>"}`)
		g, key, fake := over(t, api, llmtest.Script(call, call, llmtest.Say("Seen.")), "")
		model, err := models.Open(t.Context(), parse(t, fmt.Sprintf("providers.team = {base_url = %q, key = %q}", g.url, key)), "team/fast")
		if err != nil {
			t.Fatal(err)
		}
		req := llm.Request{Tools: []llm.ToolDef{{Name: "look"}}, Messages: []llm.Message{{Role: llm.User, Text: "Look."}}}
		var reply *llm.Reply
		for range 3 {
			if reply, err = model.Generate(t.Context(), req, nil); err != nil {
				t.Fatal(api, err)
			}
			req.Messages = append(req.Messages, reply.Message)
			for _, call := range reply.Message.Calls {
				req.Messages = append(req.Messages, llm.Message{Role: llm.Tool, CallID: call.ID, Text: "ok"})
			}
		}
		last := string(fake.Bodies()[2])
		carried := api == llmtest.Chat || strings.Count(last, `":"sig`) == 2 || strings.Count(last, "Let me") == 2
		if reply.Message.Text != "Seen." || reply.Usage.Cost == 0 || len(fake.Rejections()) > 0 || !carried || strings.Contains(last, "drop_block") {
			t.Errorf("%s: %+v; rejections %q; last request %s", api, reply, fake.Rejections(), last)
		}
	}
}

func TestStateFromAnotherUserIsIgnored(t *testing.T) {
	g, key, fake := over(t, llmtest.DeepSeek, llmtest.Script().Then(llmtest.Say("Hi.")), "")
	_, state, _ := strings.Cut(g.chat(key).body, `"errand_state":"`)
	state, _, _ = strings.Cut(state, `"`)
	body := `{"model":"fast","messages":[{"role":"user","content":"a"},{"role":"assistant","content":"Hi.","errand_state":"` + state + `"},{"role":"user","content":"b"}]}`
	for i, sender := range []string{key, g.key("bob", "team")} {
		if r := g.call(sender, "/chat/completions", body); r.status != 200 || strings.Contains(string(fake.Bodies()[i+1]), "Let me") != (sender == key) {
			t.Errorf("%+v after %s", r, fake.Bodies()[i+1])
		}
	}
}

func TestAConversationStaysWithOneProvider(t *testing.T) {
	a, b := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(llmtest.Say("from-a"))), llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(llmtest.Say("from-b")))
	g := start(t, parse(t, a.Config("a")+b.Config("b")+"[routes.fast]\nmodels = ['a/fake-model', 'b/fake-model']\norder = 'round-robin'"))
	key := g.key("ada", "default")
	turns := []string{"from-a", "from-b", "from-a"}
	if first := g.call(key, "/chat/completions", `{"model":"fast","messages":[{"role":"user","content":"who begins?"}]}`); strings.Contains(first.body, "from-a") {
		turns = []string{"from-b", "from-a", "from-b"}
	}
	for i, want := range turns {
		messages := fmt.Sprintf(`{"role":"user","content":"topic %d"}`, i)
		for range 4 {
			if r := g.call(key, "/chat/completions", `{"model":"fast","messages":[`+messages+`]}`); !strings.Contains(r.body, want) {
				t.Errorf("conversation %d: %s", i, r.body)
			}
			messages += `,{"role":"assistant","content":"x"},{"role":"user","content":"more"}`
		}
	}
}

func TestABadSetUpFailsAtTheStart(t *testing.T) {
	const route = "providers.p.base_url = 'http://127.0.0.1:8787/v1'\nroutes.fast.models = ['p/m']\n"
	for toml, want := range map[string]string{
		"": "no model is set up",
		"routes.fast.models = ['openai/gpt-6-luna']":    "set OPENAI_API_KEY",
		route + "gateway.plans.free.models = ['fastt']": `config.toml:3: gateway.plans.free.models: "fastt"`,
		route: "the gateway's own address",
	} {
		if _, err := gateway.New(t.Context(), parse(t, toml), nil, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", toml, err)
		}
	}
}
