package llm_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/anthropic"
	"github.com/errand/errand/internal/llm/converse"
	"github.com/errand/errand/internal/llm/ollama"
	"github.com/errand/errand/internal/llm/openai"
	"github.com/errand/errand/internal/llm/wire"
)

// serve starts an endpoint whose reply is a function of the path and the body. A reply that starts "400 " is an error.
func serve(t testing.TB, answer func(path, body string) string) wire.Endpoint {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply, refused := strings.CutPrefix(answer(r.URL.Path, string(body)), "400 ")
		if strings.HasSuffix(r.URL.Path, "/api/chat") {
			w.Header().Set("Content-Type", "application/x-ndjson")
		}
		if refused {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return wire.Endpoint{Info: llm.Info{Provider: "p", Model: "m", Window: 32768}, BaseURL: server.URL + "/v1"}
}

func always(reply string) func(string, string) string {
	return func(string, string) string { return reply }
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func callChunks(deltas ...string) string {
	for i, delta := range deltas {
		deltas[i] = `{"choices":[{"delta":{"tool_calls":[` + delta + `]}}]}`
	}
	return sse(append(deltas, "[DONE]")...)
}

func outcome(reply *llm.Reply, err error) string {
	if err != nil {
		return string(llm.KindOf(err))
	}
	text := reply.Message.Text
	for _, call := range reply.Message.Calls {
		text += call.Name + call.Args
	}
	return text
}

const fine = `{"choices":[{"message":{"content":"Fine."},"finish_reason":"stop"}]}`

var oddChats = []struct{ name, reply, want string }{
	{"calls interleaved", callChunks(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\""}}`, `{"index":1,"id":"2","function":{"name":"b","arguments":"{"}}`,
		`{"index":0,"function":{"arguments":":1}"}}`, `{"index":1,"function":{"arguments":"}"}}`), `a{"x":1}b{}`},
	{"one index for all", callChunks(`{"index":0,"id":"1","function":{"name":"a"}}`, `{"index":0,"id":"2","function":{"name":"a","arguments":"{\"x\":"}}`,
		`{"index":0,"function":{"arguments":"1}"}}`), `a{}a{"x":1}`},
	{"no index, by id", callChunks(`{"id":"1","function":{"name":"a","arguments":"{"}}`, `{"id":"2","function":{"name":"b","arguments":"{}"}}`,
		`{"id":"1","function":{"arguments":"}"}}`), `a{}b{}`},
	{"name and id repeated", callChunks(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"x\":"}}`,
		`{"index":0,"id":"1","function":{"name":"a","arguments":"{}}"}}`), `a{"x":{}}`},
	{"a new id on each fragment", callChunks(`{"index":0,"id":"1","function":{"name":"a","arguments":"{"}}`, `{"index":0,"id":"2","function":{"arguments":"}"}}`), `a{}`},
	{"arguments as an object", callChunks(`{"function":{"name":"a","arguments":{"x":1}}}`), `a{"x":1}`},
	{"not streamed", `{"choices":[{"message":{"content":[{"type":"text","text":"Hi"}],"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}}]}`, "Hia{}"},
	{"no [DONE]", sse(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`), "Hi"},
	{"closed early", sse(`{"choices":[{"delta":{"content":"Hi"}}]}`), "cut_stream"},
	{"closed within an event", `data: {"choices":[{"delta":{"content":"H`, "cut_stream"},
	{"empty", "", "cut_stream"},
	{"no choices", `{"choices":[]}`, "unavailable"},
	{"an error in a 200", `{"error":{"code":402,"message":"No credit"}}`, "out_of_money"},
	{"an error in a choice", sse(`{"choices":[{"delta":{},"error":{"code":502,"message":"Gone"},"finish_reason":"error"}]}`, "[DONE]"), "unavailable"},
}

func TestOddChatReplies(t *testing.T) {
	for _, c := range oddChats {
		if got := outcome(openai.NewChat(serve(t, always(c.reply)), openai.Habits{}).Generate(t.Context(), ask("Go"), nil)); got != c.want {
			t.Errorf("%s: want %s, got %s", c.name, c.want, got)
		}
	}
}

func TestAnUnknownEndpointsRefusalsAreMet(t *testing.T) {
	req := ask("Go")
	req.Messages = append(req.Messages, llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "1", Name: "clock"}},
		Opaque: &llm.Opaque{Provider: "p", Model: "m", Data: json.RawMessage(`{"message":{"mood":"calm"}}`)}},
		llm.Message{Role: llm.Tool, CallID: "1", Images: []llm.Image{{MediaType: "image/png", Data: []byte{1}}}})
	req.MaxTokens, req.Options = 9, llm.Options{Temperature: new(1.0), TopP: new(0.5), ToolChoice: llm.ChooseAny}
	for rule, message := range map[string]string{
		"stream_options":          "Unrecognized request argument supplied: stream_options",
		"top_p":                   "`temperature` and `top_p` cannot both be specified for this model.",
		"tool_choice":             "tool_choice 'required' is not supported",
		`"max_tokens"`:            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
		"image_url":               "This model does not support image input",
		"mood":                    "property 'mood' is unsupported",
		"!reasoning_content":      "The reasoning_content in the thinking mode must be passed back",
		"!skip_thought_signature": "Function call is missing a thought_signature",
	} {
		text, needed := strings.CutPrefix(rule, "!")
		var requests atomic.Int64
		model := openai.NewChat(serve(t, func(_, body string) string {
			if requests.Add(1); strings.Contains(body, text) != needed {
				return fmt.Sprintf(`400 {"error":{"message":%q}}`, message)
			}
			return fine
		}), openai.Habits{})
		if got := outcome(model.Generate(t.Context(), req, nil)); got != "Fine." || requests.Load() != 2 {
			t.Errorf("%s: %s after %d requests", rule, got, requests.Load())
		}
	}
}

func TestSilentTruncationIsDetected(t *testing.T) {
	for _, c := range []struct {
		sent, read  int
		fingerprint string
		want        string
	}{
		{9000, 4096, "", "overflow"},
		{9000, 2500, "fp_ollama", "overflow"},
		{5000, 3900, "fp_ollama", "overflow"},
		{3000, 2900, "fp_ollama", "Fine."},
		{4100, 4096, "", "Fine."},
		{9000, 7000, "", "Fine."},
		{9000, 100, "", "Fine."}, // a server that can't count
	} {
		model := openai.NewChat(serve(t, func(path, _ string) string {
			if path == "/api/ps" {
				return `{"models":[{"name":"m:latest","context_length":4096}]}`
			}
			return fmt.Sprintf(`{"system_fingerprint":%q,"usage":{"prompt_tokens":%d},%s`, c.fingerprint, c.read, fine[1:])
		}), openai.Habits{MayTruncate: true})
		if got := outcome(model.Generate(t.Context(), ask(strings.Repeat("four", c.sent)), nil)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestLlamaCppsCacheHitsAreCounted(t *testing.T) {
	reply, err := openai.NewChat(serve(t, always(`{"timings":{"cache_n":90,"prompt_n":10,"predicted_n":5},`+fine[1:])), openai.Habits{}).Generate(t.Context(), ask("Go"), nil)
	if err != nil || reply.Usage != (llm.Usage{Input: 10, Cached: 90, Output: 5}) {
		t.Errorf("%+v, %v", reply, err)
	}
}

func anthropicReply(text, stop string) string {
	return sse(`{"type":"message_start","message":{"usage":{"input_tokens":10}}}`, `{"type":"content_block_start","content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","delta":{"text":"`+text+`"}}`, `{"type":"message_delta","delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":2}}`, `{"type":"message_stop"}`)
}

func TestAPausedTurnIsResumed(t *testing.T) {
	reply, err := anthropic.New(serve(t, func(_, body string) string {
		if strings.Contains(body, "First. ") {
			return anthropicReply("Second.", "end_turn")
		}
		return anthropicReply("First. ", "pause_turn")
	})).Generate(t.Context(), ask("Go"), nil)
	if outcome(reply, err) != "First. Second." || reply.Usage != (llm.Usage{Input: 20, Output: 4}) {
		t.Errorf("%+v, %v", reply, err)
	}
}

const ollamaReply = `{"message":{"content":"Hi","thinking":"Hm"}}
{"message":{"tool_calls":[{"function":{"name":"a","arguments":{"x":1}}}]}}
{"done":true,"prompt_eval_count":7,"eval_count":3}
`

func TestOllamaIsToldItsWindowAndNotToTruncate(t *testing.T) {
	model := ollama.New(serve(t, func(_, body string) string {
		if !strings.Contains(body, `"num_ctx":32768`) || !strings.Contains(body, `"truncate":false`) {
			return "400 " + body
		}
		if strings.Contains(body, `"thinking":"Hm"`) && strings.Contains(body, `"tool_name":"a"`) {
			return `{"message":{"content":"Half"}}`
		}
		return ollamaReply
	}))
	req := ask("Go")
	reply, err := model.Generate(t.Context(), req, nil)
	if outcome(reply, err) != `Hia{"x":1}` || reply.Usage.Input != 7 {
		t.Fatalf("%+v, %v", reply, err)
	}
	req.Messages = append(req.Messages, reply.Message, llm.Message{Role: llm.Tool, CallID: reply.Message.Calls[0].ID, Text: "ok"})
	if got := outcome(model.Generate(t.Context(), req, nil)); got != "cut_stream" {
		t.Errorf("the second turn gave %s", got)
	}
}

func TestEmbeddingsAreBatchedAndKeptInOrder(t *testing.T) {
	texts := []string{"", strings.Repeat("x", 200_000), strings.Repeat("x", 200_001)}
	for i := range 250 {
		texts = append(texts, strings.Repeat("x", i+1))
	}
	vectors, err := openai.NewEmbedder(serve(t, func(_, body string) string {
		var request struct{ Input []string }
		if json.Unmarshal([]byte(body), &request) != nil || len(request.Input) > 100 || len(body) > 310_000 || strings.Contains(body, `""`) {
			return "400 refused"
		}
		var data []string
		for i, text := range request.Input {
			data = append([]string{fmt.Sprintf(`{"index":%d,"embedding":[%d]}`, i, len(text))}, data...)
		}
		return `{"data":[` + strings.Join(data, ",") + `]}`
	})).Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatal(len(vectors), err)
	}
	for i, text := range texts {
		if int(vectors[i][0]) != cmp.Or(len(text), 1) {
			t.Errorf("text %d got the vector %v", i, vectors[i])
		}
	}
}

// FuzzReplies gives every client any bytes for a reply. It must fail with a decision, or give a reply that can be sent back.
func FuzzReplies(f *testing.F) {
	for _, c := range oddChats {
		f.Add(c.reply)
	}
	f.Add(ollamaReply)
	f.Add("event: contentBlockStart\ndata: " + `{"start":{"toolUse":{"name":"a"}}}` + "\n\nevent: messageStop\ndata: " + `{"stopReason":"tool_use"}`)
	f.Add(anthropicReply("Hi", "end_turn"))
	f.Add(`{"type":"message","content":[{"type":"thinking","signature":"s"},{"type":"tool_use","id":"1","name":"a","input":{"x":1}}]}`)
	f.Add(sse(`{"choices":[{"delta":{"x":{"a":[1]},"reasoning_details":[{"type":"reasoning.text","text":"a"}]}}]}`, `{"choices":[{"delta":{"x":{"a":"b"}}}]}`, "[DONE]"))
	f.Add(sse(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"1"}}`, `{"type":"response.completed","response":{"status":"completed"}}`))
	f.Add(`400 [{"error":{"message":"top_p is unsupported","code":400}}]`)
	var current atomic.Value
	endpoint := serve(f, func(string, string) string { return current.Load().(string) })
	f.Fuzz(func(t *testing.T, body string) {
		current.Store(body)
		for _, model := range []llm.Model{openai.NewChat(endpoint, openai.Habits{}), openai.NewResponses(endpoint), anthropic.New(endpoint), ollama.New(endpoint), converse.New(endpoint)} {
			req, streamed := ask("Go"), ""
			reply, err := model.Generate(context.Background(), req, func(piece string) { streamed += piece })
			if err != nil {
				if llm.KindOf(err) == "" || strings.ContainsAny(err.Error(), "\r\n") {
					t.Errorf("%T: %q", model, err)
				}
				continue
			}
			req.Messages = append(req.Messages, reply.Message)
			for _, call := range reply.Message.Calls {
				req.Messages = append(req.Messages, llm.Message{Role: llm.Tool, CallID: call.ID})
			}
			_, storing := json.Marshal(reply)
			_, sending := model.Generate(context.Background(), req, nil)
			if err := cmp.Or(storing, sending, llm.CheckHistory(req.Messages)); err != nil || streamed != reply.Message.Text {
				t.Errorf("%T: %+v after %q: %v", model, reply, streamed, err)
			}
		}
	})
}

func TestThinkingInTheContentIsNotTheAnswer(t *testing.T) {
	for content, want := range map[string]string{
		"\n<think>Is {it} so?</think>\n\nYes.\n": "Yes.\n",
		"<think>Never closed":                    "",
		" <thin> ice":                            " <thin> ice",
		"<th":                                    "<th",
		"Write <think>a</think>":                 "Write <think>a</think>",
	} {
		var chunks []string
		for _, r := range content {
			chunks = append(chunks, fmt.Sprintf(`{"choices":[{"delta":{"content":%q}}]}`, string(r)))
		}
		var sent atomic.Value
		model := openai.NewChat(serve(t, func(_, body string) string {
			sent.Store(body)
			return sse(append(chunks, "[DONE]")...)
		}), openai.Habits{})
		request, streamed := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hi"}}}, ""
		reply, err := model.Generate(t.Context(), request, func(piece string) { streamed += piece })
		if got := outcome(reply, err); got != want || streamed != want {
			t.Fatalf("%q gave %q, and streamed %q", content, got, streamed)
		}
		request.Messages = append(request.Messages, reply.Message, request.Messages[0])
		if _, err := model.Generate(t.Context(), request, nil); err != nil || want == "Yes.\n" && !strings.Contains(sent.Load().(string), "so?</think>") {
			t.Errorf("the block did not go back: %v, %s", err, sent.Load())
		}
	}
}

func TestEndpointsWithoutStreamsOrSystemMessages(t *testing.T) {
	model := openai.NewChat(serve(t, func(_, body string) string {
		switch {
		case strings.Contains(body, `"stream`):
			return `400 {"error":{"message":"Unsupported value: 'stream' does not support true with this model."}}`
		case strings.Contains(body, `"system"`):
			return `400 {"error":{"message":"System role not supported"}}`
		case !strings.Contains(body, `Be brief.\n\nHi`):
			return `400 {"error":{"message":"the instructions were lost"}}`
		}
		return fine
	}), openai.Habits{})
	reply, err := model.Generate(t.Context(), llm.Request{System: "Be brief.", Messages: []llm.Message{{Role: llm.User, Text: "Hi"}}}, nil)
	if outcome(reply, err) != "Fine." {
		t.Error(reply, err)
	}
}
