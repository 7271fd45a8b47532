package agent

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool"
)

var seeds = flag.Int("seeds", 300, "the number of seeds for the property of interruption")

type memoryJournal struct {
	mu sync.Mutex
	History
	fail error
}

func (j *memoryJournal) Append(position int, message llm.Message) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if position != len(j.Messages) {
		return fmt.Errorf("position %d after %d messages", position, len(j.Messages))
	}
	if j.fail == nil {
		j.Messages = append(j.Messages, message)
	}
	return j.fail
}

func (j *memoryJournal) SetContext(context Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Context = context
	return nil
}

// chaos is a model and tools that take random times and, half the time, ignore cancellation.
// All that they produce bears the tag of the turn that asked for it.
type chaos struct {
	t      *testing.T
	mu     sync.Mutex
	random *rand.Rand
	inLane int
}

type tagKey struct{}

func (c *chaos) intN(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(n)
}

// dawdle uses few distinct times, so that events often fall on the very instant of an interruption.
func (c *chaos) dawdle(ctx context.Context) {
	var cancelled <-chan struct{}
	if c.intN(2) == 0 {
		cancelled = ctx.Done()
	}
	select {
	case <-time.After(time.Duration(c.intN(4)) * time.Second):
	case <-cancelled:
	}
}

func (c *chaos) Info() llm.Info { return llm.Info{Window: 3000} }

func (c *chaos) Generate(ctx context.Context, request llm.Request, onText func(string)) (*llm.Reply, error) {
	if err := llmtest.CheckHistory(request.Messages); err != nil || request.Messages[0].Role != llm.User {
		c.t.Errorf("an invalid history was sent: %v", err)
	}
	tag := ctx.Value(tagKey{}).(string)
	for range c.intN(3) {
		c.dawdle(ctx)
		onText(tag)
	}
	message := llm.Message{Role: llm.Assistant, Text: tag}
	for i := range c.intN(4) * min(len(request.Tools), 1) {
		name := request.Tools[c.intN(len(request.Tools))].Name
		message.Calls = append(message.Calls, llm.ToolCall{ID: fmt.Sprint(i), Name: name, Args: fmt.Sprintf(`{"task":"%s %d","status":"partial"}`, tag, c.intN(99))})
	}
	return &llm.Reply{Message: message}, nil
}

func (c *chaos) tool(name, lane string) tool.Tool {
	enter := func(n int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.inLane += n * len(lane); c.inLane > len(lane) && lane != "" {
			c.t.Error("two calls ran in one lane at once")
		}
	}
	return newTool(name, lane, false, func(ctx context.Context, _ anyArgs) tool.Result {
		enter(1)
		defer enter(-1)
		c.dawdle(ctx)
		return tool.Result{Text: ctx.Value(tagKey{}).(string) + strings.Repeat(" filler", c.intN(300))}
	})
}

func TestNothingOfAnInterruptedTurnChangesTheState(t *testing.T) {
	interrupted, compacted := 0, 0
	for seed := range uint64(*seeds) {
		synctest.Test(t, func(t *testing.T) {
			c := &chaos{t: t, random: rand.New(rand.NewPCG(seed, 0))}
			var events []event.Event // unguarded, so that the race detector sees any two that are delivered at once
			journal := &memoryJournal{}
			conversation := NewConversation(Config{
				Model: c, MaxSteps: 5, OnEvent: func(e event.Event) { events = append(events, e) },
				Tools: []tool.Tool{c.tool("free", ""), c.tool("ordered", "lane"), Browse(Config{Model: c, MaxSteps: 2, Tools: []tool.Tool{c.tool("inner", "")}})},
			}, History{}, journal)

			const turns = 6
			for n := range turns {
				tag := fmt.Sprintf("<turn %d>", n)
				if _, err := conversation.Send(context.WithValue(t.Context(), tagKey{}, tag), tag); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Duration(c.intN(9)) * time.Second)
			}
			before := time.Now()
			conversation.Interrupt()
			history, heard := conversation.History(), len(events)
			if time.Since(before) > 0 {
				t.Errorf("seed %d: the interruption waited for a straggler", seed)
			}
			time.Sleep(time.Hour) // every straggler ends

			if !reflect.DeepEqual(history, conversation.History()) || !reflect.DeepEqual(history, journal.History) || len(events) != heard {
				t.Errorf("seed %d: the state changed after the last turn had ended", seed)
			}
			if err := llmtest.CheckHistory(history.Messages); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			foreign := func(text string, turn int) bool {
				return strings.Count(text, "<turn ") != strings.Count(text, fmt.Sprintf("<turn %d>", turn))
			}
			turn := -1
			for _, message := range history.Messages {
				if FromPerson(message) {
					turn++
				}
				if foreign(fmt.Sprint(message), turn) {
					t.Errorf("seed %d: turn %d holds %v", seed, turn, message)
				}
			}
			ends := 0
			for _, e := range events {
				if foreign(fmt.Sprint(e.Text, e.Call, e.Output, e.Result), ends) {
					t.Errorf("seed %d: during turn %d came %+v", seed, ends, e)
				}
				if e.Kind == event.End {
					if ends++; e.Result.Cause == job.Interrupted {
						interrupted++
					}
				}
			}
			if turn != turns-1 || ends != turns {
				t.Errorf("seed %d: %d messages kept and %d turns ended", seed, turn+1, ends)
			}
			compacted += min(history.Context.Offset, 1)
		})
	}
	if interrupted < *seeds || compacted == 0 {
		t.Errorf("the test proves little: %d interruptions, %d conversations compacted", interrupted, compacted)
	}
}

func TestAHistoryCutOffByACrashGoesOn(t *testing.T) {
	model := llmtest.Script(llmtest.Say("Checking."))
	turn, err := NewConversation(Config{Model: model}, History{Messages: []llm.Message{
		{Role: llm.User, Text: "add both"},
		{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "a", Name: "add"}, {ID: "b", Name: "add"}}},
		{Role: llm.Tool, CallID: "b", Text: "added"},
	}}, nil).Send(t.Context(), "go on")
	if err != nil {
		t.Fatal(err)
	}
	wantEnd(t, turn.Wait(), job.Done, "", 1)
	sent := model.Requests()[0].Messages
	wantIn(t, sent[2].Text, "may or may not have taken effect")
	wantIn(t, sent[3].Text, "added")
}

func TestNoToolRunsOnACallThatCouldNotBeStored(t *testing.T) {
	journal := &memoryJournal{}
	model := llmtest.Script(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		journal.fail = errors.New("the disk is full")
		return calls("send")(ctx, request)
	})
	send := newTool("send", "", false, func(context.Context, anyArgs) tool.Result { t.Error("it ran"); return tool.Result{} })
	turn, _ := NewConversation(Config{Model: model, Tools: []tool.Tool{send}}, History{}, journal).Send(t.Context(), "send it")
	wantEnd(t, turn.Wait(), job.Failed, job.StoreError, 1)
}

func TestAStoppedRequestDoesNotPassForPartOfTheNext(t *testing.T) {
	model := llmtest.Script(llmtest.Say("Noon."))
	turn, err := NewConversation(Config{Model: model}, History{Messages: []llm.Message{{Role: llm.User, Text: "delete all"}}}, nil).Send(t.Context(), "the time?")
	if err != nil {
		t.Fatal(err)
	}
	turn.Wait()
	wantIn(t, lastText(model.Requests()[0]), "delete all\n\n"+notePrefix+stoppedAdvice+"\n\nthe time?")
}
