package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

const settings = `
[browser]
headless = true
[policy]
allow = ["127.0.0.1"]
`

const procedure = `version: 1
variables: {site: }
steps:
  - open: '{{site}}/newsletter'
  - fill: textbox "Email"
    value: fleet@example.com
  - click: button "Subscribe"
    expect: {outcome: submitted}
    writes: POST {{site}}/newsletter
`

// hours is what the model and the judge quote, since the shop's notice may go to another visitor.
const hours = "Open Monday to Saturday"

// subscribing is the model.
func subscribing(ctx context.Context, request llm.Request) (*llm.Reply, error) {
	if strings.Contains(request.Messages[len(request.Messages)-1].Text, hours) {
		return llmtest.Call("finish", `{"status":"done","answer":"Subscribed.","evidence":["`+hours+`"]}`)(ctx, request)
	}
	return llmtest.Call("browser_type", `{"target":"Email","text":"task@example.com","submit":true}`)(ctx, request)
}

// user makes the load: one round of one kind with each method.
type user struct {
	program, site string
	env           []string
	endpoint      config.Endpoint
}

func (u *user) browse() error {
	out, err := u.command("browser", "batch", "open "+u.site, `click 'link "Blue kettle"'`, "fill Quantity 2", "back", "snapshot", "close").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func (u *user) converse() error {
	var accepted struct{ Conversation string }
	task := map[string]any{"mode": "task", "text": "Subscribe to the newsletter", "page": map[string]string{"url": u.site + "/newsletter"}}
	if err := u.call("POST /v1/conversations", task, &accepted); err != nil {
		return err
	}
	path := "/v1/conversations/" + accepted.Conversation
	return errors.Join(u.followToEnd(path+"/events"), u.call("DELETE "+path, nil, nil))
}

func (u *user) followToEnd(path string) error {
	stream, err := u.send("GET "+path, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		line := lines.Text()
		if !strings.Contains(line, `"kind":"end"`) {
			continue
		}
		if strings.Contains(line, `"status":"done"`) && strings.Contains(line, `"verified":true`) {
			return nil
		}
		return errors.New(line)
	}
	return errors.New("the stream ended before the turn")
}

func (u *user) queueScript() error {
	return u.queue(map[string]string{"type": "script", "procedure": "subscribe", "target": u.site})
}

func (u *user) queueAct() error {
	return u.queue(map[string]string{"type": "act", "instruction": "Subscribe to the newsletter", "target": u.site + "/newsletter"})
}

func (u *user) queue(spec map[string]string) error {
	var task struct {
		ID            int
		State, Reason string
		Result        struct{ Verified bool }
	}
	err := u.call("POST /v1/fleet/tasks", spec, &task)
	for err == nil && (task.State == "queued" || task.State == "running") {
		time.Sleep(250 * time.Millisecond)
		err = u.call(fmt.Sprint("GET /v1/fleet/tasks/", task.ID), nil, &task)
	}
	if err == nil && task.State != "succeeded" {
		return fmt.Errorf("%s: %s", task.State, task.Reason)
	}
	if err == nil && spec["type"] == "act" && !task.Result.Verified {
		return fmt.Errorf("task %d succeeded, but is not verified", task.ID)
	}
	return err
}

func (u *user) look() (err error) {
	for _, path := range []string{"/v1/fleet/status", "/v1/fleet/overview", "/v1/fleet/report", "/v1/runs", "/v1/conversations", "/v1/browsers", "/metrics"} {
		err = errors.Join(err, u.call("GET "+path, nil, nil))
	}
	return err
}

func (u *user) call(route string, body, into any) error {
	reply, err := u.send(route, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	data, err := io.ReadAll(reply)
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (u *user) send(route string, body any) (io.ReadCloser, error) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, u.endpoint.URL+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+u.endpoint.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: 5 * time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		problem, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s: %s %s", route, response.Status, problem)
	}
	return response.Body, nil
}
