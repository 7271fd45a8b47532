package engine

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/trace"
)

// citing is a judge that allows every write, and finds its one criterion met by a quote. It keeps the latest request for a verdict.
func citing(kind job.CriterionKind, quote string) (_ *llmtest.Model, asked *string) {
	asked = new(string)
	return llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		reply := fmt.Sprintf(`{"criteria":[{"kind":%q,"text":"It is as asked"}]}`, kind)
		switch trace.NoteOf(ctx).Purpose {
		case judge.PurposeReview:
			reply = `{"decision":"allow"}`
		case judge.PurposeVerdict:
			*asked = req.Messages[0].Text
			reply = fmt.Sprintf(`{"criteria":[{"number":1,"verdict":"met","cite":[{"entry":1,"quote":%q}]}],"unasked":[],"misstated":[]}`, quote)
		}
		return llmtest.Say(reply)(ctx, req)
	}), asked
}

func TestTheJudgeSeesRowsDataFilesAndAnswers(t *testing.T) {
	site, _ := jobSite(t)
	collect, finish := llmtest.Call("collect_rows", ticketColumns), finishWith("to the end of the list", "null")
	const rows, lastRow = "30 rows from 3 pages, to the end of the list", `row 30: {"number":"30"`
	for _, c := range []struct {
		name     string
		steps    []llmtest.Step
		output   Output
		kind     job.CriterionKind
		cite     string
		shown    []string
		verified bool
	}{
		{"out", []llmtest.Step{collect, finish}, Output{File: "tickets.csv"}, job.ChangeCriterion, "errand itself saves the data as", []string{rows, lastRow, "tickets.csv\" right after"}, true},
		{"write_file", []llmtest.Step{collect, llmtest.Call("write_file", `{"path":"tickets.csv"}`), finish}, Output{}, job.ChangeCriterion, "wrote the file", []string{"the collected rows (" + rows}, true},
		{"no file", []llmtest.Step{collect, finish, finish, finish, finish}, Output{Schema: []byte(`{"type":"array"}`)}, job.ChangeCriterion, "the data has the form that was asked for", nil, false},
		{
			"schema and answer", []llmtest.Step{llmtest.Call("ask_user", `{"question":"Which?"}`), llmtest.Call("browser_snapshot", `{}`), finishWith("=Fault 2", `{"title":"=Fault 2","age":9041}`)},
			Output{Schema: []byte(`{"type":"object"}`)}, job.AnswerCriterion, "=Fault 2",
			[]string{"answers: the second)\n</task>", "written by the agent", `{"title":"=Fault 2","age":9041}`, "follows from the record: data.age = 9041"}, true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			if c.output.File != "" {
				c.output.File = filepath.Join(dir, c.output.File)
			}
			seat, asked := citing(c.kind, c.cite)
			outcome, err := Run(t.Context(), judged(t, c.steps...), agent.Task{Text: "Put the tickets in tickets.csv", URL: site + "/tickets?page=1&of=3"}, Request{
				Judge: seat, Output: c.output, WorkDir: dir, AskUser: func(context.Context, job.Question) (string, error) { return "the second", nil },
			})
			must(t, err)
			t.Log(*asked)
			if outcome.Verified != c.verified || (outcome.Status == job.Done) != c.verified {
				t.Errorf("%s: %s", outcome.Status, outcome.Reason)
			}
			for _, want := range c.shown {
				if !strings.Contains(*asked, want) {
					t.Errorf("the judge was not shown %q", want)
				}
			}
			if strings.Contains(*asked, "\n  - ") {
				t.Error("the judge was told that lines went")
			}
			written, _ := os.ReadFile(filepath.Join(dir, "tickets.csv"))
			if wantFile := c.verified && c.kind == job.ChangeCriterion; (strings.Count(string(written), "\n") == 31) != wantFile {
				t.Errorf("the file has %q", written)
			}
		})
	}
}

func TestTheBrowserDoesNotMakeEvidenceOfAModelsOwnFile(t *testing.T) {
	dir := t.TempDir()
	cfg, fake := jobConfig(t, llmtest.Call("write_file", `{"path":"note.html","text":"<h1>It is paid in full.</h1>"}`),
		llmtest.Call("browser_navigate", map[string]string{"url": "file://" + filepath.ToSlash(filepath.Join(dir, "note.html"))}),
		finishWith("It is paid in full.", "null"), llmtest.Call("finish", `{"status":"partial"}`))
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Say in note.html whether it is paid"}, Request{Yes: true, WorkDir: dir})
	must(t, err)
	if outcome.Status != job.Partial || !strings.Contains(lastBody(fake), "in your own words") {
		t.Errorf("%+v\n%s", outcome.Result, lastBody(fake))
	}
}

func TestACappedRunGoesOnWithItsRows(t *testing.T) {
	site, _ := jobSite(t)
	out := filepath.Join(t.TempDir(), "tickets.csv")
	must(t, os.WriteFile(out, []byte("theirs"), 0o600))
	cfg := judged(t, llmtest.Call("collect_rows", ticketColumns), llmtest.Say("I have the rows."), finishWith("to the end of the list", "null"))
	cfg.Agent.MaxSteps = 1
	seat, _ := citing(job.ChangeCriterion, "errand itself saves the data as")
	capped, err := Run(t.Context(), cfg, agent.Task{Text: "Save the tickets", URL: site + "/tickets?page=1&of=2"}, Request{Judge: seat, Output: Output{File: out}})
	must(t, err)
	if kept, _ := os.ReadFile(out); capped.Cause != job.StepCap || string(kept) != "theirs" {
		t.Fatalf("the file has %q after %+v", kept, capped.Result)
	}
	resumed, err := Resume(t.Context(), cfg, capped.ID, "", Request{Judge: seat})
	must(t, err)
	if written, _ := os.ReadFile(out); !resumed.Verified || strings.Count(string(written), "\n") != 21 {
		t.Errorf("the file has %q after %+v", written, resumed.Result)
	}
	if _, err := Resume(t.Context(), cfg, capped.ID, "", Request{}); err == nil || !strings.Contains(err.Error(), "is done") {
		t.Errorf("once more: %v", err)
	}
}

func TestARunThatWasInterruptedDuringAWriteDoesNotRepeatIt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var orders atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			orders.Add(1)
			interrupt()
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<h1>Orders so far: %d</h1><form method=post action=/order><button id=order>Order</button></form>`, orders.Load())
	}))
	defer site.Close()
	cfg := judged(t, clickOn("order"), clickOn("order"), finishWith("Orders so far: 1", "null"))
	seat, asked := citing(job.ChangeCriterion, "Orders so far: 1")
	request := Request{Yes: true, Judge: seat}
	stopped, err := Run(ctx, cfg, agent.Task{Text: "Order once", URL: site.URL}, request)
	must(t, err)
	if stopped.Cause != job.Interrupted {
		t.Fatalf("%+v", stopped.Result)
	}
	resumed, err := Resume(t.Context(), cfg, stopped.ID, "", request)
	must(t, err)
	if t.Log(*asked); orders.Load() != 1 || !resumed.Verified || len(resumed.Writes) != 2 || resumed.Writes[1].State != job.WriteStopped {
		t.Errorf("%d orders; %+v", orders.Load(), resumed.Result)
	}
}

func TestAResumedRunKeepsTheStricterMode(t *testing.T) {
	for _, pair := range [][2]guard.Mode{{guard.Free, guard.Confirm}, {guard.Confirm, guard.DryRun}, {guard.Confirm, guard.ReadOnly}, {guard.DryRun, guard.ReadOnly}} {
		if stricter(pair[0], pair[1]) != pair[1] || stricter(pair[1], pair[0]) != pair[1] {
			t.Errorf("%q gives way to %q", pair[1], pair[0])
		}
	}
}
