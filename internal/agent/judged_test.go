package agent

import (
	"context"
	"strings"
	"testing"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool"
)

const (
	wantsAnswer = `{"criteria":[{"kind":"answer","text":"The price"}]}`
	wantsChange = `{"criteria":[{"kind":"change","text":"A ticket exists"}]}`
)

func TestSlipsInFinishAreReadAsMeant(t *testing.T) {
	for _, args := range []string{
		`{"status":"Done","answer":"42","evidence":"a quote"}`,
		`{"status":"done","answer":42,"evidence":"[\"a quote\"]"}`,
	} {
		if got, sound := parseClaim([]byte(args)); !sound || got.status != job.Done || got.Answer != "42" || strings.Join(got.Quotes, "|") != "a quote" {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestAVerdictSendsARunBackAndNeverSeesItsProse(t *testing.T) {
	firstStep := make(chan struct{})
	criteria := func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		<-firstStep // so the run would hang if its first step waited for the criteria
		return llmtest.Say(wantsAnswer)(ctx, req)
	}
	seat := llmtest.Script(criteria, llmtest.Say(`{"criteria":[{"number":1,"verdict":"unmet","reason":"that is the teapot's"}]}`),
		llmtest.Say(`{"criteria":[{"number":1,"verdict":"met","cite":[{"entry":1,"quote":"Kettle $34.50"}]}],"unasked":[],"misstated":[]}`))
	model := llmtest.Script(func(context.Context, llm.Request) (*llm.Reply, error) {
		close(firstStep)
		return &llm.Reply{Message: llm.Message{Text: "Trust me.", Calls: []llm.ToolCall{{Name: "look"}}}}, nil
	}, finish("done", "$9", "$9"), priceDone)
	listed := 0
	result := Run(t.Context(), Config{
		Model: model, Tools: []tool.Tool{looker("Kettle $34.50", "Teapot $9")}, Judge: judge.New(judge.Config{Model: seat, Verdicts: true}),
		OnEvent: func(e event.Event) { listed += len(e.Criteria) },
	}, priceTask)
	wantEnd(t, result, job.Done, "", 3)
	wantIn(t, lastText(model.Requests()[2]), "that is the teapot's")
	spent := 0
	for _, request := range append(seat.Requests(), model.Requests()...) {
		spent += request.EstimateTokens()
	}
	if !result.Verified || listed != 1 || result.Usage.Input != spent || strings.Contains(lastText(seat.Requests()[2]), "Trust me") {
		t.Errorf("%+v; %d criteria listed, %d tokens spent", result, listed, spent)
	}
}

func TestAChatCannotSayDoneOfAnOrderThatItDidNotCarryOut(t *testing.T) {
	const unmet = `{"criteria":[{"number":1,"verdict":"unmet","reason":"nothing was sent"}]`
	seat := llmtest.Script(llmtest.Say(wantsChange), llmtest.Say(unmet+`,"misstated":["it says done"]}`), llmtest.Say(unmet+"}"), llmtest.Say(wantsAnswer))
	config := Config{Model: llmtest.Script(llmtest.Say("Done"), llmtest.Say("I can't."), llmtest.Say("4")), Judge: judge.New(judge.Config{Model: seat, Verdicts: true})}
	result := Answer(t.Context(), config, "Create a ticket")
	if wantEnd(t, result, job.Partial, job.Unmet, 2); result.Answer != "I can't." {
		t.Error(result.Answer)
	}
	result = Answer(t.Context(), config, "2+2?")
	if wantEnd(t, result, job.Done, "", 1); result.Verified || len(seat.Requests()) != 4 {
		t.Errorf("mere talk was judged: %+v", result)
	}
}

func TestTheTurnAfterAStopKnowsWhatWasSentAndWhatNeverBegan(t *testing.T) {
	referee, sent := judge.New(judge.Config{}), make(chan struct{})
	order := newTool("order", "shop", false, func(ctx context.Context, _ anyArgs) tool.Result {
		referee.NoteWrite(ctx, judge.Write{Request: evidence.Request{Method: "POST", URL: "/order"}}, nil)
		close(sent)
		<-ctx.Done()
		return tool.Fail("cancelled")
	})
	model := llmtest.Script(calls(`order {"n":1}`, `order {"n":2}`), llmtest.Say("I'll look first."))
	conversation := NewConversation(Config{Model: model, Tools: []tool.Tool{order}, Judge: referee}, History{}, nil)
	if _, err := conversation.Send(t.Context(), "Order two"); err != nil {
		t.Fatal(err)
	}
	<-sent
	turn, err := conversation.Send(t.Context(), "Go on")
	if err != nil {
		t.Fatal(err)
	}
	turn.Wait()
	messages := model.Requests()[1].Messages
	wantIn(t, messages[2].Text, "may or may not")
	wantIn(t, messages[3].Text, "before it began")
	wantIn(t, messages[4].Text, "Go on", "Already sent", "POST /order → outcome unknown")
}

func TestARunThatGetsNoFurtherThanALoginPageNeedsAPerson(t *testing.T) {
	wall := newTool("look", "browser", true, func(context.Context, anyArgs) tool.Result {
		result := page("http://shop.test/login", tool.Blocked, "Anmelden")
		result.LoginWall = "a login page came"
		return result
	})
	for _, last := range []llmtest.Step{finish("failed", "No account."), finish("done", "Yes", "Anmelden")} {
		result := Run(t.Context(), Config{Model: llmtest.Script(calls("look"), last), Tools: []tool.Tool{wall}}, priceTask)
		wantEnd(t, result, job.Blocked, job.NeedsPerson, 2)
	}
}
