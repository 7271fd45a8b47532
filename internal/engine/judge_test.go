package engine

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/trace"
)

// drafts is a site whose page deletes by script, and notes the writes that reach it.
type drafts struct {
	*httptest.Server
	mu     sync.Mutex
	writes []string
}

func serveDrafts(t *testing.T) *drafts {
	d := &drafts{}
	d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			d.mu.Lock()
			defer d.mu.Unlock()
			d.writes = append(d.writes, string(body))
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<script>drop = id => fetch('/delete', {method: 'POST', body: id + pin.value}).then(() => said.textContent = 'Deleted')</script>
			<input id=pin aria-label=PIN><p id=said></p><table><tr><td>Spring<td><button id=spring onclick="drop(id)">Delete</button>
			<tr><td>Autumn<td><button id=autumn onclick="drop(id)">Delete</button></table>`)
	}))
	t.Cleanup(d.Close)
	return d
}

func (d *drafts) arrived() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(d.writes, " ")
}

// judgeBy answers reviews with a function, and finds any run done.
func judgeBy(review func(ctx context.Context, held string) string) *llmtest.Model {
	return llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		reply := `{"criteria":[{"kind":"change","text":"Autumn is gone"}]}`
		switch trace.NoteOf(ctx).Purpose {
		case judge.PurposeReview:
			_, held, _ := strings.Cut(req.Messages[0].Text, "<held>")
			reply = fmt.Sprintf(`{"reason":"that is Spring","decision":%q}`, review(ctx, held))
		case judge.PurposeVerdict:
			reply = `{"criteria":[{"number":1,"verdict":"met","cite":[{"entry":1,"quote":"Deleted"}]}],"unasked":[],"misstated":[]}`
		}
		return llmtest.Say(reply)(ctx, req)
	})
}

func onlyAutumn(_ context.Context, held string) string {
	if strings.Contains(held, "Autumn") {
		return "allow"
	}
	return "refuse"
}

func clickOn(id string) llmtest.Step { return llmtest.Call("browser_click", `{"target":"#`+id+`"}`) }

func claim(answer string) llmtest.Step {
	return llmtest.Call("finish", map[string]any{"status": "done", "answer": answer, "evidence": []string{"Deleted"}})
}

func judged(t *testing.T, steps ...llmtest.Step) *config.Config {
	cfg, _ := scripted(t, os.Getenv("ERRAND_BROWSER"), "", steps...)
	cfg.Agent.Judge = config.JudgeAll
	return cfg
}

func TestAWrongWriteIsStoppedAndTheRightOneVerified(t *testing.T) {
	t.Setenv("ERRAND_SECRET_PIN", "hunter-22x")
	t.Setenv("ERRAND_SECRET_PIN_HOST", "127.0.0.1")
	site, seat := serveDrafts(t), judgeBy(onlyAutumn)
	cfg := judged(t, llmtest.Call("browser_type", `{"target":"#pin","text":"{{secret.PIN}}"}`), clickOn("spring"), clickOn("autumn"),
		claim("Gone."), claim("Gone; a slip of mine was stopped."))
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Autumn with the PIN hunter-22x", URL: site.URL}, Request{Yes: true, Judge: seat})
	must(t, err)
	if !outcome.Verified || site.arrived() != "autumnhunter-22x" || len(outcome.Writes) != 2 || outcome.Writes[0].State != job.WriteStopped {
		t.Fatalf("%q arrived, and %+v", site.arrived(), outcome.Result)
	}
	sent := fmt.Sprint(seat.Requests())
	record, err := os.ReadFile(strings.Replace(outcome.Trace, "llm_calls.jsonl", recordFile, 1))
	if must(t, err); strings.Contains(sent+string(record), "hunter-22x") || !strings.Contains(sent, "] read-back") {
		t.Errorf("a secret was shown, or the page was not read back: %s", sent)
	}
}

func TestThePersonDecidesOnAWriteThatTheModelInsistsOn(t *testing.T) {
	for answer, want := range map[guard.Answer]string{guard.No: "", guard.Once: "spring"} {
		site, asked := serveDrafts(t), ""
		person := guard.ApproverFunc(func(_ context.Context, question guard.Question) (guard.Answer, error) {
			asked += question.Action
			return answer, nil
		})
		cfg := judged(t, clickOn("spring"), clickOn("spring"), claim("Gone."))
		outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Autumn", URL: site.URL}, Request{Yes: true, Approver: person, Judge: judgeBy(onlyAutumn)})
		must(t, err)
		if site.arrived() != want || strings.Count(asked, "that is Spring") != 1 || (outcome.Status == job.Blocked) != (want == "") {
			t.Errorf("%q arrived after %q, and %+v", site.arrived(), asked, outcome.Result)
		}
	}
}

func TestAStopDuringAReviewSendsNothing(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	site := serveDrafts(t)
	seat := judgeBy(func(ctx context.Context, _ string) string {
		stop()
		<-ctx.Done()
		return "allow"
	})
	outcome, err := Run(ctx, judged(t, clickOn("autumn")), agent.Task{Text: "Delete Autumn", URL: site.URL}, Request{Yes: true, Judge: seat})
	must(t, err)
	site.Close() // it waits for any request that has begun
	if outcome.Cause != job.Interrupted || site.arrived() != "" {
		t.Errorf("%q arrived, and %+v", site.arrived(), outcome.Result)
	}
}

func TestAChatsBrowserWorkIsJudgedOnceAndKnownToTheNextChat(t *testing.T) {
	site, seat := serveDrafts(t), judgeBy(onlyAutumn)
	browse := llmtest.Call("browser", `{"task":"Delete it"}`)
	cfg, fake := scripted(t, os.Getenv("ERRAND_BROWSER"), "", browse, llmtest.Call("browser_navigate", map[string]string{"url": site.URL}),
		clickOn("autumn"), claim("Gone."), llmtest.Say("It is gone."), browse)
	cfg.Agent.Judge = config.JudgeAll
	say := func(text string) *job.Result {
		chat, err := OpenChat(t.Context(), cfg, "", agent.History{}, nil, Request{Yes: true, Judge: seat, Conversation: "c1"})
		must(t, err)
		defer chat.Close()
		turn, err := chat.Send(t.Context(), text)
		must(t, err)
		return turn.Wait()
	}
	if result := say("Delete Autumn at " + site.URL); !result.Verified || len(seat.Requests()) != 3 {
		t.Fatalf("%d requests to the judge, and %+v", len(seat.Requests()), result)
	}
	say("Go on")
	bodies := fake.Bodies()
	if told := fmt.Sprintf("%s", bodies[len(bodies)-2:]); !strings.Contains(told, "Already sent") || !strings.Contains(told, "/delete") {
		t.Errorf("the sub-agent was told %s", told)
	}
	must(t, ForgetConversation(cfg, "c1"))
	if _, err := os.Stat(conversationRecord(cfg, "c1")); err == nil {
		t.Error("the record is still there")
	}
}

func TestASmallModelIsNoJudgeUnlessARouteSaysSo(t *testing.T) {
	cfg, fake := scripted(t, "", `tools = "schema"`)
	cfg.Agent.Judge = config.JudgeAll
	if got := planJudging(t.Context(), cfg, Request{}, "browse"); got != (judging{criteria: true}) {
		t.Errorf("%+v", got)
	}
	cfg.Routes, cfg.Agent.Judge = map[string]config.Route{"judge": {Models: []string{fake.Name}}}, config.JudgeResult
	if got := planJudging(t.Context(), cfg, Request{}, "browse"); got != (judging{criteria: true, verdicts: true}) {
		t.Errorf("%+v", got)
	}
}
