package agent

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type anyArgs = map[string]any

func newTool(name, lane string, readOnly bool, run func(context.Context, anyArgs) tool.Result) tool.Tool {
	return tool.New(tool.Spec{Lane: lane, ReadOnly: readOnly, ToolDef: llm.ToolDef{Name: name, Description: name, Schema: json.RawMessage(`{"type":"object"}`)}}, run)
}

// page is the result of a browser tool that leaves these lines on show.
func page(url string, outcome tool.Outcome, lines ...string) tool.Result {
	text := strings.Join(lines, "\n")
	return tool.Result{
		Text: strings.TrimSpace(string(outcome) + "\n" + text), Outcome: outcome,
		Seen: []tool.SeenText{{URL: url, Text: text}}, Page: &tool.Page{URL: url, Digest: url + text},
	}
}

func looker(lines ...string) tool.Tool {
	return newTool("look", "browser", true, func(context.Context, anyArgs) tool.Result { return page("http://shop.test/", "", lines...) })
}

func finish(status, answer string, quotes ...string) llmtest.Step {
	return llmtest.Call("finish", anyArgs{"status": status, "answer": answer, "evidence": quotes})
}

// calls is one reply with several calls, each given as its name and arguments.
func calls(texts ...string) llmtest.Step {
	var message llm.Message
	for _, text := range texts {
		name, args, _ := strings.Cut(text, " ")
		message.Calls = append(message.Calls, llm.ToolCall{Name: name, Args: args})
	}
	return llmtest.Answer(message)
}

func lastText(request llm.Request) string { return request.Messages[len(request.Messages)-1].Text }

func wantEnd(t *testing.T, result *job.Result, status job.Status, cause job.Cause, steps int) {
	t.Helper()
	if result.Status != status || result.Cause != cause || result.Steps != steps {
		t.Fatalf("got %s (%s: %s) after %d steps, want %s (%s) after %d", result.Status, result.Cause, result.Reason, result.Steps, status, cause, steps)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, clip(text, 1000))
		}
	}
}
