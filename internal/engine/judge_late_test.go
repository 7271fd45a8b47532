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
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/trace"
)

// The model deletes a draft that the server keeps, and leaves for a page that writes as it loads and again while the judge thinks.
func TestAVerdictSeesAPageThatWasLeftAndWritesThatNoActionSent(t *testing.T) {
	due, arrived := make(chan struct{}), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, `<p id=said>Autumn is still here</p>
				<button id=autumn onclick="fetch('/delete', {method: 'POST'}).then(() => said.textContent = 'Deleted')">Delete</button>`)
		case "/inbox":
			fmt.Fprint(w, `<h1>Inbox</h1><script>fetch('/seen', {method: 'PUT'}); const due = new EventSource('/due')
				due.onmessage = () => { due.close(); fetch('/purge', {method: 'DELETE'}) }</script>`)
		case "/due":
			w.Header().Set("Content-Type", "text/event-stream")
			w.(http.Flusher).Flush()
			select {
			case <-due:
				fmt.Fprint(w, "data: now\n\n")
			case <-r.Context().Done():
			}
		case "/purge":
			close(arrived)
		}
	}))
	defer site.Close()

	var verdicts []string
	agrees := judgeBy(func(context.Context, string) string { return "allow" })
	seat := llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		if trace.NoteOf(ctx).Purpose == judge.PurposeVerdict {
			if verdicts = append(verdicts, req.Messages[0].Text); len(verdicts) == 1 {
				close(due)
				<-arrived
			}
		}
		return agrees.Generate(ctx, req, nil)
	})
	cfg := judged(t, clickOn("autumn"), llmtest.Call("browser_navigate", map[string]string{"url": site.URL + "/inbox"}), claim("Gone."))
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Autumn", URL: site.URL + "/"}, Request{Yes: true, Judge: seat})
	must(t, err)
	if len(verdicts) != 2 || !strings.Contains(verdicts[1], "/purge") {
		t.Fatalf("the verdicts were asked as %q", verdicts)
	}
	if _, readBack, _ := strings.Cut(verdicts[0], "] read-back"); !strings.Contains(readBack, "Autumn is still here") {
		t.Errorf("the page of the deletion was not read back: %s", verdicts[0])
	}
	for _, path := range []string{"/delete", "/seen", "/purge"} {
		if !strings.Contains(fmt.Sprint(outcome.Writes), path) {
			t.Errorf("the receipt lacks %s: %+v", path, outcome.Writes)
		}
	}
}

// serveDelayedSave serves a page that runs a script while the model thinks, so that no result of a tool tells of its saves.
// The step thinks until answer calls arrived, and then claims success.
func serveDelayedSave(t *testing.T, script string, answer func(w http.ResponseWriter, r *http.Request, arrived func())) (string, llmtest.Step) {
	due, arrived := make(chan struct{}), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/due":
			w.Header().Set("Content-Type", "text/event-stream")
			w.(http.Flusher).Flush()
			<-due
			fmt.Fprint(w, "data: now\n\n")
		case "/save":
			answer(w, r, func() { close(arrived) })
		default:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<p id=said></p><button id=autumn onclick="said.textContent = 'Deleted'">Delete</button><script>
				const save = body => fetch('/save', {method: 'POST', body}), due = new EventSource('/due')
				due.onmessage = () => { due.close(); `+script+` }</script>`)
		}
	}))
	t.Cleanup(site.Close)
	release := sync.OnceFunc(func() { close(due) })
	t.Cleanup(release)
	return site.URL, func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		release()
		<-arrived
		return claim("Gone.")(ctx, req)
	}
}

func TestASaveThatFailsAfterTheLastActionIsHeardBeforeTheEnd(t *testing.T) {
	site, thinkThenClaim := serveDelayedSave(t, `save('first').then(() => save('last'))`, func(w http.ResponseWriter, r *http.Request, arrived func()) {
		if body, _ := io.ReadAll(r.Body); string(body) == "last" {
			arrived()
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	giveUp := llmtest.Call("finish", map[string]any{"status": "failed", "answer": "It was not saved."})
	cfg, _ := scripted(t, os.Getenv("ERRAND_BROWSER"), "", clickOn("autumn"), thinkThenClaim, giveUp)
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Autumn", URL: site}, Request{Yes: true})
	must(t, err)
	if outcome.Status != job.Failed || len(outcome.Writes) != 2 || outcome.Writes[0].Status != 0 || outcome.Writes[1].Status != 500 {
		t.Errorf("%+v", outcome.Result)
	}
}

func TestADelayedSaveWithNoAnswerYetIsNotListedAsSent(t *testing.T) {
	site, thinkThenClaim := serveDelayedSave(t, `save()`, func(_ http.ResponseWriter, r *http.Request, arrived func()) {
		arrived()
		<-r.Context().Done()
	})
	cfg, fake := scripted(t, os.Getenv("ERRAND_BROWSER"), "", clickOn("autumn"), thinkThenClaim, llmtest.Call("finish", `{"status":"partial"}`))
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Autumn", URL: site}, Request{Yes: true})
	must(t, err)
	if len(outcome.Writes) != 1 || outcome.Writes[0].State != job.WriteUnknown || !strings.Contains(lastBody(fake), "did not succeed") {
		t.Errorf("%+v", outcome.Result)
	}
}
