package llmtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// TestTheFakesRejectWhatProvidersReject takes a request that was accepted, and breaks one thing in it.
func TestTheFakesRejectWhatProvidersReject(t *testing.T) {
	shared := [][2]string{{`"type":"object"`, `"type":"array"`}, {`"stream":true`, `"stream":true,"colour":1`}, {`"name":"look"`, `"name":"lo.ok"`}}
	for api, edits := range map[llmtest.API][][2]string{
		llmtest.Chat:       {{`"tool_call_id":"`, `"tool_call_id":"x`}, {`"arguments":"{}"`, `"arguments":{}`}, {`"role":"assistant"`, `"role":"assistant","reasoning":"x"`}},
		llmtest.Gemini:     {{`"thought_signature":"sig`, `"thought_signature":"x`}},
		llmtest.DeepSeek:   {{`"reasoning_content"`, `"name"`}},
		llmtest.OpenRouter: {{`"signature":"sig`, `"signature":"x`}},
		llmtest.Responses:  {{`"encrypted_content":"sig`, `"encrypted_content":"x`}, {`"store":false`, `"store":false,"max_output_tokens":15`}},
		llmtest.Anthropic: {{"Be brief.", "Be long."}, {"Look.", "Edited."}, {"Let me", "Do not"}, {`"text":"Seen."`, `"text":" "`},
			{`"stream":true`, `"stream":true,"temperature":0`}, {`"stream":true`, `"stream":true,"tool_choice":{"type":"any"}`}},
	} {
		fake := llmtest.Serve(t, api, llmtest.Script().Then(llmtest.Call("look", "{}")))
		req := llm.Request{System: "Be brief.", Tools: []llm.ToolDef{{Name: "look"}}, Messages: []llm.Message{{Role: llm.User, Text: "Look."}}}
		for range 2 {
			reply, err := fake.Open(t).Generate(t.Context(), req, nil)
			if err != nil {
				t.Fatal(err)
			}
			req.Messages = append(req.Messages, reply.Message, llm.Message{Role: llm.Tool, CallID: reply.Message.Calls[0].ID, Text: "Seen."})
		}
		path, ok := map[llmtest.API]string{llmtest.Responses: "/responses", llmtest.Anthropic: "/messages"}[api]
		if !ok {
			path = "/chat/completions"
		}
		for _, edit := range append(append(edits, shared...), [2]string{}) {
			request, _ := http.NewRequest(http.MethodPost, fake.URL+path, strings.NewReader(strings.ReplaceAll(string(fake.Bodies()[1]), edit[0], edit[1])))
			request.Header = http.Header{"Authorization": {"Bearer " + llmtest.Key}, "Anthropic-Version": {"2023-06-01"}}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if (response.StatusCode == http.StatusBadRequest) != (edit[0] != "") {
				t.Errorf("%s with %q: %d %.100s", api, edit, response.StatusCode, body)
			}
		}
	}
}

func TestAPersonTakesTheModelsSeat(t *testing.T) {
	seat := llmtest.NewSeat()
	if seat.Reply("too early") == nil {
		t.Error("a reply to nothing was taken")
	}
	model := llmtest.Serve(t, llmtest.Chat, seat).Open(t)
	req := llm.Request{System: "Be brief.", Tools: []llm.ToolDef{{Name: "look"}}, Messages: []llm.Message{{Role: llm.User, Text: "Look."}}}
	turn := func(typed string) (shown string, message llm.Message) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			shown, _ = seat.Next(t.Context(), false)
			if err := seat.Reply(typed); err != nil {
				t.Error(err)
			}
		}()
		reply, err := model.Generate(t.Context(), req, nil)
		if err != nil {
			t.Fatal(err)
		}
		<-done
		return shown, reply.Message
	}
	shown, message := turn("look here\nlook {\n\"at\": 1}\nlook\n")
	if !strings.Contains(shown, "Be brief.") || message.Text != "look here" || len(message.Calls) != 2 || message.Calls[0].Args != "{\n\"at\": 1}" {
		t.Fatalf("shown %q, replied %+v", shown, message)
	}
	req.Messages = append(req.Messages, message,
		llm.Message{Role: llm.Tool, CallID: message.Calls[0].ID, Text: "A \x1b[2Jpage"}, llm.Message{Role: llm.Tool, CallID: message.Calls[1].ID, Text: "More"})
	if shown, _ = turn("Done."); !strings.HasSuffix(shown, "tokens\n(2 messages as before)\n--- tool look\nA \uFFFD[2Jpage\n--- tool look\nMore\n") {
		t.Errorf("shown %q", shown)
	}
}
