package schematool

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

var tools = []llm.ToolDef{
	{Name: "type", Description: "Type\ntext.", Schema: json.RawMessage(`{"type":"object","required":["target","text"],"properties":{
		"target":{"type":"string","description":"A ref.","pattern":"^e\\d+$"},"text":{"type":"string"},"submit":{"type":"boolean"}}}`)},
	{Name: "fill", Description: "Fill.", Schema: json.RawMessage(`{"type":"object","properties":{"fields":{"type":"array","items":{"$ref":"#/$defs/f"}}},
		"$defs":{"f":{"type":"object","properties":{"kind":{"enum":["a","b"]}}}}}`)},
}

// writer is a model that writes its text a byte at a time.
type writer struct {
	llm.Model
	text string
	stop llm.Stop
	seen llm.Request
}

func (w *writer) Generate(_ context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	w.seen = req
	for i := range len(w.text) {
		onText(w.text[i : i+1])
	}
	return &llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: w.text}, Stop: w.stop}, nil
}

func (w *writer) answer(req llm.Request) (reply *llm.Reply, pieces []string) {
	reply, _ = Wrap(w).Generate(context.Background(), req, func(piece string) { pieces = append(pieces, piece) })
	return reply, pieces
}

func TestTextBecomesACallOrWords(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "type", "arguments": {"text": "<a>"}}`:     `type{"text":"<a>"}`,
		"```json\n{\"name\":\"fill\",\"arguments\":{}}\n```": "fill{}",
		`{"name":"fill"}`: "fill{}",
		`{"name":"type","arguments":{"text":"cut o`:                `type{"text":"cut o`,
		`{"name":"type","argu`:                                     "type{",
		`{"name":"reply","arguments":{"text":"a\n\ud83d\ude42é"}}`: "a\n🙂é",
		`{"name":"reply","arguments":{"text":"cut o`:               "cut o",
		`{"arguments":{"text":"Hi"},"name":"reply"}`:               "Hi",
		"Plain prose.": "Plain prose.",
	} {
		reply, pieces := (&writer{text: text}).answer(llm.Request{Tools: tools})
		got := reply.Message.Text
		for _, call := range reply.Message.Calls {
			got += call.Name + call.Args
		}
		if got != want || strings.Join(pieces, "") != reply.Message.Text {
			t.Errorf("%s: want %q, got %q from %q", text, want, got, pieces)
		}
	}
}

func TestThePromptIsCompactAndOnlyGrows(t *testing.T) {
	w := &writer{text: `{"name":"type","arguments":{"target":"e1","text":"x"}}`}
	req := llm.Request{System: "Do it.", Tools: tools, Messages: []llm.Message{{Role: llm.User, Text: "Go."}}, Options: llm.Options{ToolChoice: llm.ChooseAny}}
	reply, _ := w.answer(req)
	first := w.seen
	const want = "Do it.\n\nTools:\ntype(target (A ref), text, submit?: boolean): Type text.\nfill(fields?: [{kind?: \"a\"|\"b\"}]): Fill.\n"
	if !strings.HasPrefix(first.System, want) || first.Tools != nil {
		t.Errorf("the prompt is %q", first.System)
	}
	req.Messages = append(req.Messages, reply.Message, llm.Message{Role: llm.Tool, CallID: reply.Message.Calls[0].ID, Text: "changed"}, llm.Message{Role: llm.User, Text: "Stop."})
	req.Options.ToolChoice = llm.ChooseNone
	w.answer(req)
	history := slices.Concat(first.Messages, []llm.Message{{Role: llm.Assistant, Text: w.text}, {Role: llm.User, Text: "Result of type:\nchanged\n\nStop."}})
	if w.seen.System != first.System || !reflect.DeepEqual(w.seen.Messages, history) {
		t.Errorf("the next request is %+v", w.seen)
	}
}

func TestTheSchemaAllowsOnlyWhatMayBeCalled(t *testing.T) {
	outputs := []string{
		`{"name":"type","arguments":{"target":"e1","text":"x"}}`, `{"name":"fill","arguments":{"fields":[{"kind":"a"}]}}`, `{"name":"reply","arguments":{"text":"x"}}`,
		`{"name":"type","arguments":{"text":"x"}}`, `{"name":"fill","arguments":{"fields":[{"kind":"c"}]}}`, `{"name":"fill","arguments":{"text":"x"}}`,
	}
	for choice, allowed := range map[string][]int{"": {0, 1, 2}, llm.ChooseAny: {0, 1}, llm.ChooseNone: {2}, "fill": {1}} {
		w := &writer{}
		w.answer(llm.Request{Tools: tools, Options: llm.Options{ToolChoice: choice}})
		var schema jsonschema.Schema
		if err := json.Unmarshal(w.seen.Schema, &schema); err != nil {
			t.Fatal(err)
		}
		resolved, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, output := range outputs {
			var value any
			_ = json.Unmarshal([]byte(output), &value)
			if err := resolved.Validate(value); (err == nil) != slices.Contains(allowed, i) {
				t.Errorf("with the choice %q, %s: %v", choice, output, err)
			}
		}
	}
}

func FuzzWordsAreStreamedWhole(f *testing.F) {
	f.Add("a \"b\" \\ \u2028 🙂 <\x01>")
	f.Fuzz(func(t *testing.T, words string) {
		words = strings.ToValidUTF8(words, "?")
		text := spell("reply", plainjson.Encode(wire.Object{"text": words}))
		// Without its closing braces the JSON does not parse, so all that comes out was streamed.
		if reply, _ := (&writer{text: text[:len(text)-2]}).answer(llm.Request{Tools: tools}); reply.Message.Text != words {
			t.Errorf("%q came out as %q", words, reply.Message.Text)
		}
		if reply, pieces := (&writer{text: words}).answer(llm.Request{Tools: tools}); strings.Join(pieces, "") != reply.Message.Text {
			t.Errorf("%q streamed for %q", pieces, reply.Message.Text)
		}
	})
}

func FuzzAnySchemaGivesAGrammar(f *testing.F) {
	f.Add(string(tools[1].Schema))
	f.Add(`{"properties":{"a":{"$ref":"#"},"b":{"anyOf":[{"$ref":"#"},{"type":["null"]}]}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		tool := []llm.ToolDef{{Name: "t", Schema: json.RawMessage(schema)}}
		if got := grammar(tool); !json.Valid(got) || !strings.Contains(describe(tool), "t(") {
			t.Errorf("%s", got)
		}
	})
}
