package engine

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/procedure"
)

// saveDrop saves a procedure that deletes two drafts of the site at an address.
func saveDrop(t *testing.T, cfg *config.Config, site string) {
	const step = "  - click: button \"Delete\" near=\"{{%s}}\"\n    writes: POST {{site}}/delete\n    expect: Deleted\n"
	source := "version: 1\ntask: Delete Spring and Winter\nvariables: {site: '" + site + "', first: Spring, second: Winter}\nsteps:\n  - open: '{{site}}/'\n"
	_, err := procedure.Store{Home: cfg.Home}.SaveSource("drop", []byte(source+fmt.Sprintf(step, "first")+fmt.Sprintf(step, "second")))
	must(t, err)
}

func isOffered(request llm.Request) bool {
	return slices.ContainsFunc(request.Tools, func(def llm.ToolDef) bool { return def.Name == "procedure_drop" })
}

func lastText(model *llmtest.Model) string {
	messages := model.Requests()[len(model.Requests())-1].Messages
	return messages[len(messages)-1].Text
}

func TestSavedProceduresAreReused(t *testing.T) {
	var browsers pool.Pool
	defer browsers.Close()
	cfg := judged(t)
	both := llmtest.Call("procedure_drop", `{"first":"Autumn","second":"Spring"}`)
	giveUp := llmtest.Call("finish", `{"status":"partial"}`)
	allowAll := func(context.Context, string) string { return "allow" }
	// start gives a site with a procedure, and a request whose tabs are in the one browser.
	start := func(t *testing.T, actor, seat *llmtest.Model) (*drafts, Request) {
		site, lease := serveDrafts(t), browsers.NewLease(pool.Expiry{})
		t.Cleanup(func() { lease.Release() })
		saveDrop(t, cfg, site.URL)
		return site, Request{Yes: true, Actor: actor, Judge: seat, Lease: lease}
	}
	browsers.KeepWarm = func(pool.Key) bool { return true }

	t.Run("in two replies, with a review of each write and a verdict", func(t *testing.T) {
		var held []string
		actor := llmtest.Script(both, claim("Gone."))
		site, request := start(t, actor, judgeBy(func(_ context.Context, write string) string { held = append(held, write); return "allow" }))
		draft, err := RunAndDraft(t.Context(), cfg, agent.Task{Text: "Get rid of Autumn and Spring", URL: site.URL}, request)
		must(t, err)
		if !draft.Verified || draft.Steps != 2 || site.arrived() != "autumn spring" || len(draft.Writes) != 2 || draft.Unfit == nil {
			t.Fatalf("%q arrived, and %+v", site.arrived(), draft.Result)
		}
		if len(held) != 2 || !strings.Contains(held[0], `in the row "Autumn`) || !strings.Contains(held[1], `in the row "Spring`) {
			t.Errorf("the judge reviewed %q", held)
		}
	})
	t.Run("a stop tells what was sent", func(t *testing.T) {
		actor := llmtest.Script(both, giveUp)
		site, request := start(t, actor, judgeBy(onlyAutumn))
		_, err := Run(t.Context(), cfg, agent.Task{Text: "Get rid of Autumn at " + site.URL + "."}, request)
		must(t, err)
		for _, want := range []string{"stopped at step 3", "the judge refused it", "don't call it again", `[sent] POST /delete → 200 body="autumn"`, `] button "Delete"`} {
			if !strings.Contains(lastText(actor), want) || site.arrived() != "autumn" {
				t.Fatalf("%q arrived, and the model was not told %q:\n%s", site.arrived(), want, lastText(actor))
			}
		}
	})
	t.Run("under the job's rules, on a site that is reached later", func(t *testing.T) {
		var site *drafts
		actor := llmtest.Script(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
			return llmtest.Call("browser_navigate", map[string]string{"url": site.URL})(ctx, request)
		}, both)
		site, request := start(t, actor, judgeBy(allowAll))
		request.Allow = []string{"127.0.0.1"}
		dry := *cfg
		dry.Writes.Mode = guard.DryRun
		outcome, err := Run(t.Context(), &dry, agent.Task{Text: "Get rid of Autumn and Spring"}, request)
		must(t, err)
		if isOffered(actor.Requests()[0]) || !isOffered(actor.Requests()[1]) || outcome.Status != job.Blocked || outcome.Unsent == nil || site.arrived() != "" {
			t.Fatalf("%q arrived, and %+v", site.arrived(), outcome.Result)
		}
	})
	t.Run("a replay that is partial is not told as done", func(t *testing.T) {
		actor := llmtest.Script(llmtest.Call("procedure_count", `{}`), giveUp)
		site, request := start(t, actor, judgeBy(allowAll))
		_, err := procedure.Store{Home: cfg.Home}.SaveSource("count", []byte("version: 1\nunanswered: it takes counting\nsteps:\n- open: "+site.URL))
		must(t, err)
		outcome, err := Run(t.Context(), cfg, agent.Task{Text: "How many are there?", URL: site.URL}, request)
		must(t, err)
		record, err := os.ReadFile(strings.Replace(outcome.Trace, "llm_calls.jsonl", recordFile, 1))
		if must(t, err); !strings.HasPrefix(lastText(actor), "failed: the steps ran, but") || !strings.Contains(string(record), "it takes counting") {
			t.Fatalf("the model was told %s", lastText(actor))
		}
	})
	t.Run("in a chat", func(t *testing.T) {
		site, request := start(t, llmtest.Script(both, llmtest.Say("Both are gone.")), judgeBy(allowAll))
		chat, err := OpenChat(t.Context(), cfg, "test", agent.History{}, nil, request)
		must(t, err)
		defer chat.Close()
		turn, err := chat.Send(t.Context(), "Get rid of Autumn and Spring at "+site.URL)
		must(t, err)
		if result := turn.Wait(); !result.Verified || site.arrived() != "autumn spring" {
			t.Fatalf("%q arrived, and %+v", site.arrived(), result)
		}
	})
	t.Run("a verified run can be saved and proved", func(t *testing.T) {
		site, request := start(t, llmtest.Script(clickOn("autumn"), claim("Gone.")), judgeBy(allowAll))
		outcome, kept, err := RunAndKeepDraft(t.Context(), cfg, agent.Task{Text: "Delete Autumn", URL: site.URL}, request)
		if must(t, err); !kept {
			t.Fatalf("%+v", outcome.Result)
		}
		saved, _, err := SaveDraft(cfg, outcome.ID, "later")
		must(t, err)
		p, err := procedure.Store{Home: cfg.Home}.Load(saved.Name)
		must(t, err)
		values, err := p.Bind(nil, os.Getenv)
		must(t, err)
		proof, err := Prove(t.Context(), cfg, p, values, Request{Yes: true, Lease: request.Lease})
		if must(t, err); !proof.Proved || site.arrived() != "autumn" {
			t.Fatalf("%q arrived, and %+v", site.arrived(), proof.Result)
		}
		p.Steps[1].Sends = []procedure.Fields{{{Name: "reason", Value: procedure.AnyValue}}}
		proof, err = Prove(t.Context(), cfg, p, values, Request{Yes: true, Lease: request.Lease})
		if must(t, err); proof.Proved || !strings.Contains(proof.Reason, "reason is missing") {
			t.Fatalf("%+v", proof.Result)
		}
	})
}

func TestProceduresOfOtherSitesChangeNoRequest(t *testing.T) {
	giveUp := llmtest.Call("finish", `{"status":"partial"}`)
	cfg, fake := scripted(t, "/no/such/browser", "", giveUp, giveUp)
	for range 2 {
		_, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Spring at shop.example.com:8080"}, Request{})
		must(t, err)
		saveDrop(t, cfg, "https://shop.example.com")
	}
	if bodies := fake.Bodies(); len(bodies) != 2 || string(bodies[0]) != string(bodies[1]) {
		t.Errorf("%s", bodies)
	}
}
