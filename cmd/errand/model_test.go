package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/trace"
)

// scripted makes a model of one reply a line, and repeats the last:
//
//	say TEXT | cut TEXT | hang | slow-down | TOOL {json} [&& TOOL {json}]...
//
// In a call, <<button "Save">> stands for the ref that the model was last shown for that control.
func scripted(text string) *llmtest.Model {
	var steps []llmtest.Step
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimSpace(line)
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "say":
			steps = append(steps, llmtest.Say(strings.NewReplacer(`\n`, "\n", `\e`, "\x1b").Replace(rest)))
		case "cut":
			steps = append(steps, llmtest.Cut(rest))
		case "hang":
			steps = append(steps, llmtest.Hang())
		case "slow-down":
			steps = append(steps, llmtest.Fail(&llm.Error{Kind: llm.RateLimited, Message: "slow down", Wait: 10 * time.Millisecond}))
		default:
			steps = append(steps, func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
				var message llm.Message
				for call := range strings.SplitSeq(withRefs(line, request), " && ") {
					name, args, _ := strings.Cut(call, " ")
					message.Calls = append(message.Calls, llm.ToolCall{Name: name, Args: args})
				}
				return llmtest.Answer(message)(ctx, request)
			})
		}
	}
	return llmtest.Script(steps...).Then(steps[len(steps)-1])
}

func withRefs(line string, request llm.Request) string {
	return regexp.MustCompile(`<<.*?>>`).ReplaceAllStringFunc(line, func(control string) string {
		shown := regexp.MustCompile(`\[(e\d{6})\] `+regexp.QuoteMeta(control[2:len(control)-2])).FindAllStringSubmatch(trace.Input(request), -1)
		if shown == nil {
			return "never-shown"
		}
		return shown[len(shown)-1][1]
	})
}

func serveModel(t *testing.T, ts *testscript.TestScript, args []string) {
	model := scripted(os.Expand(ts.ReadFile(args[0]), func(name string) string {
		if value := ts.Getenv(name); value != "" {
			return value
		}
		return "$" + name
	}))
	fake := llmtest.Serve(t, llmtest.Chat, model)
	ts.Setenv("ERRAND_BASE_URL", fake.URL)
	ts.Setenv("ERRAND_API_KEY", fake.Key)
	ts.Setenv("ERRAND_MODEL", fake.Name)
	fixtures.Store(key{ts, "model"}, model)
}

func awaitRequest(model *llmtest.Model, n int) (llm.Request, bool) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if requests := model.Requests(); len(requests) >= n {
			return requests[n-1], true
		}
	}
	return llm.Request{}, false
}

func printSent(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	request, came := awaitRequest(fixture[*llmtest.Model](ts, "model"), n)
	if !came {
		ts.Fatalf("request %d never came", n)
	}
	fmt.Fprint(ts.Stdout(), trace.Input(request))
}
