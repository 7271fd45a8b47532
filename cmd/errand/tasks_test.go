//go:build unix

package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// serveAPI starts the daemon. Its send gives the body of the answer to a request under /v1, whose headers are names and values in turn.
func (m *machine) serveAPI() (daemon *exec.Cmd, send func(method, path, body string, headers ...string) string) {
	daemon, line := m.start("serve", "--listen", "127.0.0.1:0")
	address, _, _ := strings.Cut(strings.TrimPrefix(line, "errand: listening on "), ";")
	return daemon, func(method, path, body string, headers ...string) string {
		request, err := http.NewRequestWithContext(m.Context(), method, address+"/v1/"+path, strings.NewReader(body))
		check(m.T, err)
		request.Header.Set("Authorization", "Bearer open-sesame")
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := http.DefaultClient.Do(request)
		check(m.T, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		check(m.T, err)
		return string(text)
	}
}

func TestATaskThatACrashCutOffIsNotRunAgain(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	thinking := make(chan struct{})
	model := llmtest.Script(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		close(thinking)
		return llmtest.Hang()(ctx, request)
	})
	fake := llmtest.Serve(t, llmtest.Chat, model)
	m.env = []string{"ERRAND_BASE_URL=" + fake.URL, "ERRAND_API_KEY=" + fake.Key, "ERRAND_MODEL=" + fake.Name, "ERRAND_JUDGE=off"}
	const order = `{"task": "Order a lid"}`

	daemon, send := m.serveAPI()
	m.want(send("POST", "tasks?wait=0", order, "Idempotency-Key", "lid"), `"state":"running"`)
	<-thinking
	var listed struct{ Runs []struct{ ID, Status string } }
	check(t, json.Unmarshal([]byte(send("GET", "runs", "")), &listed))
	if len(listed.Runs) != 1 || listed.Runs[0].Status != "" {
		t.Fatalf("while it runs, the runs are %+v", listed)
	}
	check(t, daemon.Process.Kill())
	_ = daemon.Wait() // it was killed

	_, send = m.serveAPI()
	m.want(send("GET", "runs/"+listed.Runs[0].ID, ""), `"status":"crashed"`, "errand stopped before this run ended")
	m.want(send("POST", "tasks", order, "Idempotency-Key", "lid"), `"state":"ended"`, `"status":"failed"`, "may have taken effect")
	if asked := len(model.Requests()); asked != 1 {
		t.Errorf("the model was asked %d times", asked)
	}
}
