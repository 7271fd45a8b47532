package engine

import (
	"context"
	"fmt"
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

func TestADelayedSaveWithNoAnswerYetIsNotListedAsSent(t *testing.T) {
	due, arrived := make(chan struct{}), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/due":
			w.Header().Set("Content-Type", "text/event-stream")
			w.(http.Flusher).Flush()
			<-due
			fmt.Fprint(w, "data: now\n\n")
		case "/save":
			close(arrived)
			<-r.Context().Done()
		default:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<p id=said></p><button id=autumn onclick="said.textContent = 'Deleted'">Delete</button><script>
				const due = new EventSource('/due')
				due.onmessage = () => { due.close(); fetch('/save', {method: 'POST'}) }</script>`)
		}
	}))
	defer site.Close()
	release := sync.OnceFunc(func() { close(due) })
	defer release()
	thinkThenClaim := func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		release()
		<-arrived
		return claim("Gone.")(ctx, req)
	}
	cfg, fake := scripted(t, os.Getenv("ERRAND_BROWSER"), "", clickOn("autumn"), thinkThenClaim, llmtest.Call("finish", `{"status":"partial"}`))
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Delete Autumn", URL: site.URL}, Request{Yes: true})
	must(t, err)
	if len(outcome.Writes) != 1 || outcome.Writes[0].State != job.WriteUnknown || !strings.Contains(lastBody(fake), "did not succeed") {
		t.Errorf("%+v", outcome.Result)
	}
}
