package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

var tools = []llm.ToolDef{
	{Name: "weather", Description: "Look it up.", Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}}}`)},
	{Name: "clock", Schema: json.RawMessage(`{"oneOf":[{"properties":{"zone":{"type":"string"}}},{"properties":{"utc":{"type":"boolean"}}}]}`)},
}

func ask(text string) llm.Request {
	return llm.Request{System: "Be brief.", Tools: tools, Messages: []llm.Message{{Role: llm.User, Text: text}}}
}

// seat is the real client, talking to a strict fake that plays a script.
type seat struct {
	*testing.T
	api    llmtest.API
	script *llmtest.Model
	fake   *llmtest.Fake
	model  llm.Model
}

func (s *seat) play(steps ...llmtest.Step) {
	s.script = llmtest.Script(steps...)
	s.fake = llmtest.Serve(s.T, s.api, s.script)
	s.model = s.fake.Open(s.T)
}

func (s *seat) generate(req llm.Request) *llm.Reply {
	s.Helper()
	reply, err := s.model.Generate(s.Context(), req, nil)
	if err != nil {
		s.Fatal(err)
	}
	if rejections := s.fake.Rejections(); len(rejections) > 0 {
		s.Fatalf("rejected: %q", rejections)
	}
	return reply
}

// turn generates, and adds the reply and its results to the request, by way of JSON as a stored conversation is.
func (s *seat) turn(req *llm.Request) *llm.Reply {
	s.Helper()
	reply := s.generate(*req)
	var stored llm.Message
	if data, err := json.Marshal(reply.Message); err != nil || json.Unmarshal(data, &stored) != nil {
		s.Fatal(err)
	}
	req.Messages = append(req.Messages, stored)
	for _, call := range stored.Calls {
		req.Messages = append(req.Messages, llm.Message{Role: llm.Tool, CallID: call.ID, Text: "result of " + call.Name})
	}
	return reply
}

func (s *seat) seen() llm.Request { return s.script.Requests()[len(s.script.Requests())-1] }

func (s *seat) lastBody() string { return string(s.fake.Bodies()[len(s.fake.Bodies())-1]) }

func everyAPI(t *testing.T, test func(s *seat)) {
	t.Parallel()
	for _, api := range slices.Concat(llmtest.APIs, llmtest.Clouds) {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			test(&seat{T: t, api: api})
		})
	}
}

func TestTextAndCallsAreAssembledApart(t *testing.T) {
	everyAPI(t, func(s *seat) {
		const text = "Looking <now>, 世界 🙂\n\ndata: [DONE]"
		calls := []llm.ToolCall{{Name: "weather", Args: `{"city":"Zürich \"old\" 🙂"}`}, {Name: "weather", Args: `{"city":"Oslo"}`}, {Name: "clock", Args: "{}"}}
		usage := llm.Usage{Input: 10, Cached: 200, CacheWrite: 30, Output: 7}
		s.play(func(context.Context, llm.Request) (*llm.Reply, error) {
			return &llm.Reply{Message: llm.Message{Text: text, Calls: calls}, Usage: usage}, nil
		})
		var pieces []string
		reply, err := s.model.Generate(s.Context(), ask("Weather?"), func(piece string) { pieces = append(pieces, piece) })
		if err != nil {
			s.Fatal(err)
		}
		if reply.Message.Text != text || strings.Join(pieces, "") != text || len(pieces) < 3 {
			s.Errorf("text %q from pieces %q", reply.Message.Text, pieces)
		}
		ids := map[string]bool{"": true}
		for i := range reply.Message.Calls {
			ids[reply.Message.Calls[i].ID], reply.Message.Calls[i].ID = true, ""
		}
		if !reflect.DeepEqual(reply.Message.Calls, calls) || len(ids) != 4 || reply.Stop != llm.StopCalls || reply.Usage != usage {
			s.Errorf("got %+v with ids %v", reply, ids)
		}
		if seen := s.seen(); seen.System != "Be brief." || !strings.Contains(string(seen.Tools[1].Schema), `"utc"`) {
			s.Errorf("the provider saw %+v", seen)
		}
	})
}

func TestSignaturesAndReasoningComeBack(t *testing.T) {
	everyAPI(t, func(s *seat) {
		call := llmtest.Call("weather", `{"city": "<Oslo>"}`)
		s.play(call, call, call, llmtest.Say("Cold."))
		req := ask("Weather?")
		for range 4 {
			s.turn(&req)
		}
		marker := map[llmtest.API]string{
			llmtest.Responses: `"encrypted_content":"sig`, llmtest.Anthropic: `"signature":"sig`, llmtest.Gemini: `"thought_signature":"sig`,
			llmtest.OpenRouter: `"signature":"sig`, llmtest.Groq: `"reasoning":"Let me`, llmtest.DeepSeek: `"reasoning_content":"Let me`,
			llmtest.Chat: `"tool_calls"`, llmtest.AzureResource: `"encrypted_content":"sig`, llmtest.Vertex: `"thought_signature":"sig`,
			llmtest.Bedrock: `"signature":"sig`, llmtest.Converse: `"signature":"sig`, llmtest.VertexClaude: `"signature":"sig`,
		}[s.api]
		if body := s.lastBody(); strings.Count(body, marker) != 3 || strings.Contains(body, "drop_block") {
			s.Errorf("want %s three times, and no thinking dropped, in %s", marker, body)
		}
	})
}

func TestHistoryMayBeEdited(t *testing.T) {
	everyAPI(t, func(s *seat) {
		s.play()
		s.script.Then(llmtest.Answer(llm.Message{Text: "Looking.", Calls: []llm.ToolCall{{Name: "weather", Args: "{}"}}}))
		req := ask("Weather?")
		s.turn(&req)
		s.turn(&req)
		req.Messages[2].Text = "[redacted]"
		s.turn(&req)
		req.System, req.Tools = "Be long.", tools[:1]
		s.turn(&req)
		req.Messages[1].Text = "Edited."
		s.turn(&req)
		if seen := s.seen().Messages; seen[1].Text != "Edited." || seen[2].Text != "[redacted]" {
			s.Errorf("the provider saw %+v", seen)
		}
	})
}

func TestAConversationMovesBetweenProviders(t *testing.T) {
	req := ask("Weather?")
	for range 2 {
		for _, api := range slices.Concat(llmtest.APIs, llmtest.Clouds) {
			s := &seat{T: t, api: api}
			s.play(llmtest.Call("weather", "{}"))
			s.turn(&req)
			req.Messages[len(req.Messages)-2].Opaque.Provider = string(api) // each fake's client is called "fake"
		}
	}
}

func TestAwkwardHistoriesAreMadeValid(t *testing.T) {
	everyAPI(t, func(s *seat) {
		s.play(llmtest.Say("Fine."))
		picture := []llm.Image{{MediaType: "image/png", Data: []byte("\x89PNG")}}
		const id = "functions.weather:0"
		req := ask("")
		req.Messages = []llm.Message{
			{Role: llm.Assistant, Text: "A summary cut the start off."},
			{Role: llm.User, Images: picture},
			{Role: llm.Assistant},
			{Role: llm.User, Text: " "},
			{Role: llm.Assistant, Text: "\n", Calls: []llm.ToolCall{{ID: id, Name: "weather", Args: `{"city":"Os`}, {ID: strings.Repeat("x", 90), Name: "clock"}}},
			{Role: llm.Tool, CallID: id, Images: picture, IsError: true},
			{Role: llm.Tool, CallID: strings.Repeat("x", 90), IsError: true},
			{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: id, Args: `[1]`}}},
			{Role: llm.Tool, CallID: id, Text: "bad \xff bytes"},
			{Role: llm.User, Text: "And?"},
			{Role: llm.Assistant, Text: "Interrupted"},
		}
		req.MaxTokens, req.Options.ToolChoice = 5, llm.ChooseAny
		s.generate(req)
		images := 0
		for _, message := range s.seen().Messages {
			images += len(message.Images)
		}
		if images != 2 || req.Messages[4].Calls[0].ID != id {
			s.Errorf("%d images arrived; the caller's history is now %+v", images, req.Messages)
		}
	})
}

func TestStopReasons(t *testing.T) {
	everyAPI(t, func(s *seat) {
		for _, stop := range []llm.Stop{llm.StopEnd, llm.StopLength, llm.StopRefusal} {
			message := llm.Message{Text: "So"}
			if stop == llm.StopLength {
				message.Calls = []llm.ToolCall{{Name: "weather"}}
			}
			s.play(func(context.Context, llm.Request) (*llm.Reply, error) {
				return &llm.Reply{Message: message, Stop: stop}, nil
			})
			reply := s.generate(ask("Go"))
			if reply.Stop != stop || stop == llm.StopLength && reply.Message.Calls[0].Args != "" {
				s.Errorf("want %s, got %+v", stop, reply)
			}
		}
	})
}

func TestASchemaReachesTheModel(t *testing.T) {
	everyAPI(t, func(s *seat) {
		for _, schema := range []string{`{"type":"object","properties":{"age":{"type":"integer","minimum":1}}}`, `{"type":"array","items":{"properties":{"age":{}}}}`} {
			s.play(llmtest.Say("{}"))
			s.generate(llm.Request{Schema: json.RawMessage(schema), Messages: ask("Who?").Messages})
			if seen := s.seen(); !strings.Contains(seen.System+string(seen.Schema), `"age"`) {
				s.Errorf("the provider saw %+v", seen)
			}
		}
	})
}

func TestARefusedOptionIsDroppedForGood(t *testing.T) {
	s := &seat{T: t, api: llmtest.Responses}
	s.play(llmtest.Say("One."), llmtest.Say("Two."))
	req := ask("Go")
	req.Options.Temperature = new(0.0)
	for range 2 {
		if _, err := s.model.Generate(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
	}
	if got := s.fake.Rejections(); len(got) != 1 {
		t.Errorf("rejections: %q", got)
	}
}

func TestFailuresCarryADecision(t *testing.T) {
	everyAPI(t, func(s *seat) {
		for _, sent := range []llm.Error{
			{Kind: llm.OutOfMoney}, {Kind: llm.BadKey, Message: llmtest.Key}, {Kind: llm.UnknownModel}, {Kind: llm.Overflow, Window: 4096},
			{Kind: llm.BadRequest, Message: "No.\n\x1b[2J"}, {Kind: llm.RateLimited, Wait: time.Hour}, {Kind: llm.Unavailable, Final: true},
		} {
			s.play(llmtest.Fail(&sent))
			_, err := s.model.Generate(s.Context(), ask("Go"), nil)
			got, ok := errors.AsType[*llm.Error](err)
			if !ok || got.Kind != sent.Kind || (sent.Wait-got.Wait).Abs() > time.Minute || len(s.fake.Bodies()) != 1 {
				s.Errorf("sent %s, got %#v after %d requests", sent.Kind, err, len(s.fake.Bodies()))
			} else if strings.ContainsAny(err.Error(), "\n\x1b") || strings.Contains(err.Error(), llmtest.Key) {
				s.Errorf("not one clean line: %q", err)
			}
		}
	})
}

func TestAnOverflowTeachesTheWindow(t *testing.T) {
	s := &seat{T: t, api: llmtest.Anthropic}
	s.play()
	s.script.About.Window = 1000
	_, err := s.model.Generate(t.Context(), ask(strings.Repeat("word ", 2000)), nil)
	if llm.KindOf(err) != llm.Overflow || s.model.Info().Window != 1000 {
		t.Errorf("%v, window %d", err, s.model.Info().Window)
	}
}

func TestABrokenStreamIsAnErrorAndIsNeverSpliced(t *testing.T) {
	everyAPI(t, func(s *seat) {
		overloaded := func(context.Context, llm.Request) (*llm.Reply, error) {
			return &llm.Reply{Message: llm.Message{Text: "Half a"}}, &llm.Error{Kind: llm.Unavailable}
		}
		for kind, step := range map[llm.Kind]llmtest.Step{llm.CutStream: llmtest.Cut("Half a"), llm.Unavailable: overloaded} {
			s.play(step, llmtest.Say("Second try."))
			var text string
			reply, err := s.model.Generate(s.Context(), ask("Go"), func(piece string) { text += piece })
			if reply != nil || llm.KindOf(err) != kind || text != "Half a" {
				s.Errorf("want %s, got %v, %v after %q", kind, reply, err, text)
			}
		}
	})
}

func TestEveryAttemptIsRecordedWithoutTheKey(t *testing.T) {
	everyAPI(t, func(s *seat) {
		s.play(llmtest.Fail(&llm.Error{Kind: llm.RateLimited, Wait: time.Millisecond}), llmtest.Say("Done."))
		var exchanges []llm.Exchange
		var notices []string
		ctx := llm.WithRecorder(s.Context(), func(e llm.Exchange) { exchanges = append(exchanges, e) })
		ctx = llm.WithNotices(ctx, func(line string) { notices = append(notices, line) })
		if _, err := s.model.Generate(ctx, ask("My key is "+llmtest.Key), nil); err != nil {
			s.Fatal(err)
		}
		if len(exchanges) != 2 || exchanges[0].Status != 429 || !strings.Contains(exchanges[1].Response, "Done.") || len(notices) != 1 {
			s.Fatalf("recorded %+v, told %q", exchanges, notices)
		}
		if want := strings.ReplaceAll(s.lastBody(), llmtest.Key, "[key]"); string(exchanges[1].Request) != want {
			s.Errorf("recorded %s\nsent %s", exchanges[1].Request, want)
		}
	})
}

func TestCancellingEndsTheRequest(t *testing.T) {
	everyAPI(t, func(s *seat) {
		ctx, cancel := context.WithCancel(s.Context())
		dropped := make(chan struct{})
		s.play(func(served context.Context, _ llm.Request) (*llm.Reply, error) {
			cancel()
			<-served.Done()
			close(dropped)
			return nil, served.Err()
		})
		if _, err := s.model.Generate(ctx, ask("Go"), nil); !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
		<-dropped
	})
}
