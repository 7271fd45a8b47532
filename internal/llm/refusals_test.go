package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/llm/openai"
	"github.com/errand/errand/internal/llm/wire"
)

func TestAModelThatRefusesToolsOnChatGoesOverToResponses(t *testing.T) {
	s := &seat{T: t, api: llmtest.Azure}
	s.play(llmtest.Call("weather", "{}"), llmtest.Say("Cold."))
	req := ask("Weather?")
	for range 2 {
		reply, err := s.model.Generate(t.Context(), req, nil)
		if err != nil {
			t.Fatal(err)
		}
		req.Messages = append(req.Messages, reply.Message)
		for _, call := range reply.Message.Calls {
			req.Messages = append(req.Messages, llm.Message{Role: llm.Tool, CallID: call.ID, Text: "-3"})
		}
	}
	if got := s.fake.Rejections(); len(got) != 1 || !strings.Contains(s.lastBody(), `"encrypted_content":"sig`) {
		t.Errorf("want one refusal, and the reasoning of the last event sent back; got %q and %s", got, s.lastBody())
	}
}

func TestWithoutResponsesReasoningIsTurnedOff(t *testing.T) {
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		paths = append(paths, r.URL.Path)
		switch {
		case r.URL.Path == "/responses":
			http.NotFound(w, r)
		case !strings.Contains(string(body), `"reasoning_effort":"none"`):
			http.Error(w, `{"error":{"message":"Function tools with reasoning_effort are not supported"}}`, http.StatusBadRequest)
		default:
			_, _ = io.WriteString(w, fine)
		}
	}))
	defer server.Close()
	model := openai.NewChat(wire.Endpoint{BaseURL: server.URL}, openai.Habits{})
	for range 2 {
		if got := outcome(model.Generate(t.Context(), ask("Go"), nil)); got != "Fine." {
			t.Fatal(got)
		}
	}
	if got := strings.Join(paths, " "); got != "/chat/completions /responses /chat/completions /chat/completions" {
		t.Errorf("asked %s", got)
	}
}

func TestASmallAccountGetsAShorterReplyOrAFinalNo(t *testing.T) {
	for name, c := range map[string]struct {
		api                          llmtest.API
		allowance, prompt, maxTokens int
		requests                     int
		problem                      string
	}{
		"a small balance":             {llmtest.OpenRouter, 3000, 10, 0, 2, ""},
		"a balance of next to none":   {llmtest.OpenRouter, 40, 10, 0, 1, "add credit"},
		"a reply over the minute's":   {llmtest.Groq, 8000, 2000, 16000, 2, ""},
		"a prompt over the minute's":  {llmtest.Groq, 8000, 9000, 1000, 1, "allows in a minute"},
		"the same, with no set limit": {llmtest.Groq, 8000, 9000, 0, 1, "allows in a minute"},
	} {
		s := &seat{T: t, api: c.api}
		s.play(llmtest.Say("Fine."))
		s.fake.Allowance = c.allowance
		req := ask(strings.Repeat("four", c.prompt))
		req.MaxTokens = c.maxTokens
		_, err := s.model.Generate(t.Context(), req, nil)
		isFinalNo := llm.KindOf(err) == llm.OutOfMoney && strings.Contains(err.Error(), c.problem)
		if len(s.fake.Bodies()) != c.requests || c.problem == "" && err != nil || c.problem != "" && !isFinalNo {
			t.Errorf("%s: %v after %d requests", name, err, len(s.fake.Bodies()))
		}
	}
}

func TestGeminisQuotasAreToldFromItsRateLimits(t *testing.T) {
	for quota, want := range map[string]llm.Kind{
		"GenerateRequestsPerDayPerProjectPerModel-FreeTier":    llm.OutOfMoney,
		"GenerateRequestsPerMinutePerProjectPerModel-FreeTier": llm.RateLimited,
	} {
		failure := new(wire.Client).Explain(http.StatusTooManyRequests, http.Header{}, []byte(`[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED",
			"message":"Quota exceeded for metric: generate_content_free_tier_requests, limit: 20\nPlease retry in 25s.",
			"details":[{"violations":[{"quotaId":"`+quota+`"}]}]}}]`))
		if failure.Kind != want || (failure.Wait > 0) != (want == llm.RateLimited) {
			t.Errorf("%s: %+v", quota, failure)
		}
	}
}

// The schema is what MCP servers really send: a draft-07 tuple, older flags, union types, and names from a query string.
const awkwardSchema = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","required":["filter[state]"],"properties":{
	"filter[state]":{"type":["string","null"]}, "filter_state_":{"type":["string","array"],"items":{"type":"string"}},
	"page":{"type":"object","properties":{"$top":{"type":"integer","minimum":0,"exclusiveMinimum":true,"required":true}}},
	"items":{"type":"array","items":[{"type":"number"},{"type":"string"}],"additionalItems":false,"default":{"items":[1]}}}}`

func TestAnAwkwardToolSchemaFailsNoRequest(t *testing.T) {
	everyAPI(t, func(s *seat) {
		// The model uses the names that it was shown.
		callAsShown := func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
			properties := wire.ParseMembers(wire.ParseMembers(req.Tools[0].Schema).Get("properties"))
			top := wire.ParseMembers(wire.ParseMembers(properties.Get("page")).Get("properties"))[0].Name
			return llmtest.Call("list", `{"`+properties[0].Name+`" : "$top", "page": {"`+top+`": 1}}`)(ctx, req)
		}
		s.play(callAsShown, llmtest.Say("Done."))
		req := ask("List them.")
		req.Tools = []llm.ToolDef{{Name: "list", Schema: json.RawMessage(awkwardSchema)}}
		if got := s.turn(&req).Message.Calls[0].Args; got != `{"filter[state]" : "$top", "page": {"$top": 1}}` {
			s.Errorf("the tool would get %s", got)
		}
		s.turn(&req)
		shown := string(s.seen().Tools[0].Schema)
		if !strings.Contains(shown, `"default":{"items":[1]}`) || !strings.Contains(shown, `"exclusiveMinimum":0`) || !strings.Contains(shown, "in order") {
			s.Errorf("something was lost from %s", shown)
		}
		if body := s.lastBody(); s.api == llmtest.Anthropic && (!strings.Contains(body, `"signature":"sig`) || strings.Contains(body, "drop_block")) {
			s.Errorf("the aliases cost Claude its thinking: %s", body)
		}
	})
}

func TestAReplyThatFailedItsSchemaIsDiscarded(t *testing.T) {
	s := &seat{T: t, api: llmtest.Anthropic}
	s.play(func(context.Context, llm.Request) (*llm.Reply, error) {
		return &llm.Reply{Message: llm.Message{Calls: []llm.ToolCall{{Name: "weather", Args: "{}"}}}, Stop: "schema_enforcement_failed"}, nil
	}, llmtest.Call("clock", "{}"))
	if got := outcome(s.generate(ask("Go")), nil); got != "clock{}" {
		t.Errorf("got %s", got)
	}
}

func TestAnthropicsAuthTokenIsABearerToken(t *testing.T) {
	var header http.Header
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header = r.Header
		http.Error(w, `{"error":{"message":"bad token `+llmtest.Key+`"}}`, http.StatusUnauthorized)
	}))
	defer server.Close()
	cfg, err := config.Parse("", nil, func(name string) string {
		return map[string]string{"ANTHROPIC_AUTH_TOKEN": llmtest.Key, "ANTHROPIC_BASE_URL": server.URL}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	failure, ok := errors.AsType[*llm.Error](models.Try(t.Context(), cfg, ""))
	if !ok || failure.Fix != "check ANTHROPIC_AUTH_TOKEN" || strings.Contains(failure.Message, llmtest.Key) {
		t.Errorf("got %v", failure)
	}
	if header.Get("Authorization") != "Bearer "+llmtest.Key || header.Get("X-Api-Key") != "" {
		t.Errorf("sent %v", header)
	}
}

func TestClaudeAtACloudIsAskedToCacheByAMarkOnTheLastBlock(t *testing.T) {
	for _, api := range []llmtest.API{llmtest.Bedrock, llmtest.VertexClaude} {
		s := &seat{T: t, api: api}
		s.play(llmtest.Call("weather", "{}"), llmtest.Say("Cold."))
		req := ask("Weather?")
		s.turn(&req)
		s.turn(&req)
		if body := s.lastBody(); strings.Count(body, "cache_control") != 1 || !strings.Contains(body, `"type":"tool_result","cache_control"`) {
			t.Errorf("%s: %s", api, body)
		}
	}
}

func TestConverseTakesAHistoryOfCallsWhenNoToolIsOffered(t *testing.T) {
	s := &seat{T: t, api: llmtest.Converse}
	s.play(llmtest.Call("weather", "{}"), llmtest.Say("Cold."))
	req := ask("Weather?")
	s.turn(&req)
	req.Options.ToolChoice = llm.ChooseNone
	s.turn(&req)
	if seen := s.seen(); len(seen.Tools) > 0 || !strings.Contains(seen.Messages[2].Text, "result of weather") {
		t.Errorf("the provider saw %+v", seen)
	}
}
