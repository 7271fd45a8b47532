package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/trace"
)

// TestThreeHundredTurns holds a stored conversation, through errand's real clients, against fakes that reject what the providers do.
// Every turn reads one to three pages of 1 to 8 KB, and every tenth one of 200 KB, in a window of 32K tokens.
func TestThreeHundredTurns(t *testing.T) {
	const turns, window = 300, 32768
	for _, api := range []llmtest.API{llmtest.Chat, llmtest.Responses, llmtest.Anthropic} {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			model := llmtest.Script().Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
				last := request.Messages[len(request.Messages)-1]
				if len(request.Tools) == 0 || last.Role == llm.Tool {
					return llmtest.Say(strings.Repeat("Here is what I found. ", 12))(ctx, request)
				}
				var message llm.Message
				for range 1 + random.IntN(6)/4 + random.IntN(6)/5 {
					message.Calls = append(message.Calls, llm.ToolCall{Name: "page", Args: fmt.Sprintf(`{"size":%d}`, 1000+random.IntN(7000))})
				}
				if strings.HasSuffix(last.Text, "0") {
					message.Calls[0].Args = `{"size":200000}`
				}
				return llmtest.Answer(message)(ctx, request)
			})
			fake := llmtest.Serve(t, api, model)
			page := tool.New(tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{Name: "page", Description: "Read.", Schema: json.RawMessage(`{"type":"object"}`)}},
				func(_ context.Context, args struct{ Size int }) tool.Result {
					line := fmt.Sprintf("A line of the page of size %d.\n", args.Size)
					return tool.Result{Text: strings.Repeat(line, args.Size/len(line))}
				})

			chats, err := chatstore.Open(t.Context(), t.TempDir())
			must(t, err)
			defer chats.Close()
			journal, err := chats.Claim("long")
			must(t, err)
			defer journal.Close()
			config := agent.Config{Model: fake.Open(t), Tools: []tool.Tool{page}}
			conversation := agent.NewConversation(config, agent.History{}, journal)
			for n := 1; n <= turns; n++ {
				turn, err := conversation.Send(t.Context(), fmt.Sprint("Read the pages for question ", n))
				must(t, err)
				if result := turn.Wait(); result.Status != job.Done {
					t.Fatalf("turn %d: %+v", n, result)
				}
				if n%70 == 0 { // as after a restart
					history, err := chats.History(t.Context(), "long")
					must(t, err)
					conversation = agent.NewConversation(config, history, journal)
				}
			}
			if rejections := fake.Rejections(); len(rejections) > 0 {
				t.Errorf("%d requests were rejected, the first because %s", len(rejections), rejections[0])
			}

			var previous string
			var repeated, total, largest, compactions int
			for _, request := range model.Requests() {
				largest = max(largest, request.EstimateTokens())
				if len(request.Tools) == 0 {
					previous = ""
					compactions++
					continue
				}
				input := trace.Input(request)
				if previous != "" {
					same := 0
					for same < min(len(input), len(previous)) && input[same] == previous[same] {
						same++
					}
					repeated, total = repeated+same, total+len(input)
				}
				previous = input
			}
			share := float64(repeated) / float64(total)
			t.Logf("largest request %d tokens, %d compactions, %.1f%% of the other prompts repeat the one before", largest, compactions, 100*share)
			if largest > window || share < 0.8 || compactions == 0 {
				t.Fail()
			}
			history, err := chats.History(t.Context(), "long")
			must(t, err)
			if len(history.Messages) < 4*turns || history.Messages[0].Text != "Read the pages for question 1" {
				t.Errorf("only %d messages are stored", len(history.Messages))
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
