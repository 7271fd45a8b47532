package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

const orderClaim = "The order is placed."

// chatAtTerminal runs `errand chat` and gives what it printed.
func chatAtTerminal(ctx context.Context, args ...string) string {
	var out bytes.Buffer
	cli.Run(ctx, append([]string{"chat"}, args...), cli.Stdio{In: strings.NewReader(""), Out: &out, Err: io.Discard})
	return out.String()
}

func TestATerminalTurnIsRetoldAndExportedAsItEnded(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	t.Setenv("ERRAND_HOME", string(w.home))
	c := w.serve()

	type steps = []llmtest.Step
	claim, fetch := llmtest.Say(orderClaim), llmtest.Call("web_fetch", map[string]string{"url": w.shop + "/film.vtt"})
	cutOff := func(context.Context, llm.Request) (*llm.Reply, error) {
		return &llm.Reply{Message: llm.Message{Text: orderClaim}, Stop: llm.StopLength}, nil
	}
	criteria := llmtest.Say(`{"criteria":[{"kind":"change","text":"A kettle is ordered"}]}`)
	unmet := llmtest.Say(`{"criteria":[{"number":1,"verdict":"unmet","reason":"nothing was sent","cite":[]}],"unasked":[],"misstated":[]}`)
	// The criteria are asked for alongside the first step, so the two requests come in either order.
	either := func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		if len(request.Tools) == 0 {
			return criteria(ctx, request)
		}
		return claim(ctx, request)
	}
	for _, test := range []struct {
		name, flag string
		steps      steps
		status     job.Status
		cause      job.Cause
	}{
		{"an answer", "--judge=off", steps{claim}, job.Done, ""},
		{"the step cap", "--max-steps=1", steps{fetch, claim}, job.Partial, job.StepCap},
		{"the cost cap", "--max-cost=0.000001", steps{fetch, claim}, job.Partial, job.CostCap},
		{"the length limit", "--judge=off", steps{cutOff}, job.Partial, ""},
		{"the model's error", "--judge=off", steps{fetch, llmtest.Fail(&llm.Error{Kind: llm.BadRequest, Message: "no"})}, job.Failed, job.ModelError},
		{"a refused claim", "--judge=result", steps{either, either, unmet}, job.Partial, job.Unmet},
		{"no verdict", "--judge=result", steps{either, either, claim, claim}, job.Failed, job.NoVerdict},
	} {
		w.play(test.steps...)
		var printed struct {
			Conversation string
			job.Result
		}
		w.must(json.Unmarshal([]byte(chatAtTerminal(t.Context(), "--json", test.flag, "Order a kettle at "+w.shop)), &printed))
		if printed.Status != test.status || printed.Cause != test.cause || len(w.steps) > 0 {
			t.Fatalf("%s: the terminal ended with %+v, and %d steps are left", test.name, printed.Result, len(w.steps))
		}
		if retold := c.await(server.Accepted{Conversation: printed.Conversation}, "end").Result; !reflect.DeepEqual(*retold, printed.Result) {
			t.Errorf("%s: retold as %+v, want %+v", test.name, *retold, printed.Result)
		}
		contains(t, chatAtTerminal(t.Context(), "export", printed.Conversation), "**Result: "+string(test.status), printed.Reason)
		contains(t, chatAtTerminal(t.Context(), "export", printed.Conversation, "--json"), `"result":{"status":"`+string(test.status))
	}
}

func TestATerminalThatDiedBeforeItsClaimWasCheckedIsNotRetoldAsDone(t *testing.T) {
	w := newWorld(t)
	chats, err := chatstore.Open(t.Context(), w.home.Path("chats"))
	w.must(err)
	id := chatstore.NewID()
	journal, err := chats.Claim(id)
	w.must(err)
	w.must(journal.Append(0, llm.Message{Role: llm.User, Text: "Order a kettle"}))
	w.must(journal.Append(1, llm.Message{Role: llm.Assistant, Text: orderClaim}))
	w.must(journal.Close())
	w.must(chats.Close())
	if end := w.serve().await(server.Accepted{Conversation: id}, "end").Result; end.Status != job.Partial || end.Answer != "" {
		t.Errorf("retold as %+v", end)
	}
}

// The sample was stored before turns had results.
func TestAnOlderChatSaysThatItsResultsWereNotStored(t *testing.T) {
	w := newWorld(t)
	t.Setenv("ERRAND_HOME", string(w.home))
	w.must(os.CopyFS(w.home.Path("chats"), os.DirFS("../../cmd/errand/testdata/home-1/chats")))
	var info chatstore.Info
	w.must(json.Unmarshal([]byte(chatAtTerminal(t.Context(), "export", "last", "--json")), &info))
	contains(t, chatAtTerminal(t.Context(), "export", "last"), "**Result: not stored")
	end := w.serve().await(server.Accepted{Conversation: info.ID}, "end").Result
	if end.Status != job.Done || end.Verified || end.Answer == "" || len(end.Warnings) != 1 {
		t.Errorf("retold as %+v", end)
	}
}

func TestAConsoleTurnIsExportedAsItEnded(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	t.Setenv("ERRAND_HOME", string(w.home))
	c := w.serve()
	w.play(llmtest.Fail(&llm.Error{Kind: llm.BadRequest, Message: "no"}))
	turn := c.send("", server.Message{Text: "Order a kettle"})
	c.await(turn, "end")
	contains(t, chatAtTerminal(t.Context(), "export", turn.Conversation), "**Result: failed")
}
