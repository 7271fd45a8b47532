package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

func (c *client) task(line string, body any, headers ...string) (task server.Task) {
	c.t.Helper()
	c.must(json.Unmarshal([]byte(c.want(200, line, body, headers...)), &task))
	return task
}

func (c *client) wantEnd(task server.Task, status job.Status, cause job.Cause) {
	c.t.Helper()
	if task.State != "ended" || task.Result.Status != status || task.Result.Cause != cause {
		c.t.Fatalf("the task is %+v with %+v, want it to have ended as %s %s", task, task.Result, status, cause)
	}
}

func TestATaskAsksAndGivesItsData(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	c.refused("POST /v1/tasks", server.NewTask{}, "task", "give either")
	c.refused("POST /v1/tasks", server.NewTask{Task: "Go", Allow: []string{"a b"}}, "allow", "is not a host")
	c.refused("POST /v1/tasks", server.NewTask{Task: "Go", URL: "the shop"}, "url", "not a web address")
	contains(t, c.want(422, "POST /v1/tasks?wait=soon", server.NewTask{Task: "Go"}), "the wait is an invalid integer")
	c.want(404, "POST /v1/tasks", server.NewTask{Procedure: "none"})
	c.want(404, "GET /v1/tasks/none", nil)
	if listed := c.want(200, "GET /v1/conversations", nil); strings.TrimSpace(listed) != "[]" {
		t.Fatalf("a task that was refused is kept: %s", listed)
	}

	w.play(llmtest.Call("ask_user", `{"question":"For whom?","options":["Ada Byron"]}`),
		llmtest.Call("finish", `{"status":"done","answer":"Ada.","evidence":["Ada Byron"],"data":{"name":"Ada Byron"}}`))
	task := c.task("POST /v1/tasks", server.NewTask{Task: "Name the guest", Schema: []byte(`{"type":"object","required":["name"]}`)})
	if task.State != "waiting" || task.Prompt.Kind != "question" || task.Prompt.Text != "For whom?" {
		t.Fatalf("%+v", task)
	}
	answer := "POST /v1/tasks/" + task.ID + "/answer"
	for range 2 { // the second is a retry
		ended := c.task(answer, server.TaskAnswer{Prompt: task.Prompt.ID, Answer: "Ada Byron"})
		c.wantEnd(ended, job.Done, "")
		contains(t, string(ended.Result.Data), `{"name":"Ada Byron"}`)
	}
	c.want(409, answer, server.TaskAnswer{Prompt: task.Prompt.ID, Answer: "Bo"})
	contains(t, c.want(200, "GET /v1/runs/"+task.Run, nil), `"answer":"Ada."`, `"data":{"name":"Ada Byron"}`)
}

func TestARetriedTaskRunsOnce(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	order, key := server.NewTask{Task: "Think it over"}, []string{"Idempotency-Key", "order-17"}

	// The first client hangs up while the model thinks.
	thinking := w.hang()
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-thinking
		hangUp()
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/v1/tasks", strings.NewReader(`{"task": "Think it over"}`))
	w.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + c.Token}, key[0]: {key[1]}}
	if response, err := http.DefaultClient.Do(request); err == nil {
		response.Body.Close()
		t.Fatalf("the request was answered with %s", response.Status)
	}
	task := c.task("POST /v1/tasks?wait=0", order, key...)
	if task.State != "running" {
		t.Fatalf("%+v", task)
	}
	contains(t, c.want(422, "POST /v1/tasks", server.NewTask{Task: "Something else"}, key...), "used for a different request")
	c.wantEnd(c.task("POST /v1/tasks/"+task.ID+"/stop", nil), job.Partial, job.Interrupted)

	c.server.Close()
	c = w.serve()
	again := c.task("POST /v1/tasks", order, key...)
	c.wantEnd(again, job.Partial, job.Interrupted)
	if asked := len(w.model.Requests()); again.ID != task.ID || asked != 1 {
		t.Fatalf("the retry gave %s for %s, and the model was asked %d times", again.ID, task.ID, asked)
	}
}

func TestTasksHaveLimitsOfTimeAndNumber(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	var retries sync.WaitGroup
	for i := range 16 { // each of eight is sent twice at once
		retries.Go(func() {
			c.task("POST /v1/tasks?wait=0", server.NewTask{Task: "Think"}, "Idempotency-Key", fmt.Sprint(i/2))
		})
	}
	retries.Wait()
	response := c.open("POST /v1/tasks", server.NewTask{Task: "One more"})
	if response.Body.Close(); response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") == "" {
		t.Fatalf("a ninth task got %s, %v", response.Status, response.Header)
	}
	first := c.task("POST /v1/tasks?wait=0", server.NewTask{Task: "Think"}, "Idempotency-Key", "0")
	c.task("POST /v1/tasks/"+first.ID+"/stop", nil)

	late := c.task("POST /v1/tasks", server.NewTask{Task: "Think for ever", TimeLimit: 1})
	c.wantEnd(late, job.Partial, job.TimeLimit)
	contains(t, late.Result.Reason, "time limit of 1s")
}

// losingAnswers is a proxy that passes each request on, but hangs up in place of the first answer at each path.
func (c *client) losingAnswers() string {
	target, err := url.Parse(c.URL)
	c.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var seen sync.Map
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.URL.Path, true); again {
			proxy.ServeHTTP(w, r)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	c.t.Cleanup(front.Close)
	return front.URL
}

func TestTheExamplesOrderOnceOverABadConnection(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	script := filepath.Join(t.TempDir(), "run-task.js")
	if out, err := exec.Command("../../node_modules/.bin/esbuild", "../../examples/run-task.ts", "--bundle", "--platform=node", "--outfile="+script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, example := range []struct{ guest, program, file, input, asked string }{
		{"Ada", "python3", "../../examples/run_task.py", "Ada\nsession\n", "approval: "},
		{"Bo", "node", script, "", "question: For whom?"},
	} {
		w.play(llmtest.Call("ask_user", `{"question":"For whom?"}`), typeName(example.guest), clickReserve(), llmtest.Call("finish", map[string]any{
			"status": "done", "answer": "Reserved.", "evidence": []string{"Reserved for " + example.guest}, "data": []any{map[string]any{"name": "Harbour kettle", "price": 49}},
		}))
		cmd := exec.CommandContext(t.Context(), example.program, example.file, "Reserve the kettle, and give its price", w.shop+"/kettle")
		var said bytes.Buffer
		cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "ERRAND_URL="+c.losingAnswers(), "ERRAND_TOKEN="+c.Token), strings.NewReader(example.input), &said
		printed, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", example.file, err, &said)
		}
		contains(t, string(printed), `"name": "Harbour kettle"`, `"price": 49`)
		contains(t, said.String(), example.asked)
	}
	w.wantReserved("Ada", "Bo")
	w.until("the tabs to close", func() bool { return strings.TrimSpace(c.want(200, "GET /v1/browsers", nil)) == "[]" })
}
