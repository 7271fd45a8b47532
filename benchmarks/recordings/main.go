// Command recordings plays real providers' recorded replies to errand's clients, and checks what they assemble.
//
// The recordings are those of the Go module charm.land/fantasy (Apache-2.0), read from the module cache. Each holds a whole
// conversation, so the next recorded request shows what another client made of a reply: that is the reference.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/anthropic"
	"github.com/errand/errand/internal/llm/openai"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/plainjson"
)

const module = "charm.land/fantasy@v0.48.0"

type cassette struct {
	Interactions []struct {
		Request  struct{ URL, Body string }
		Response struct{ Body string }
	}
}

type tally struct{ replies, compared, cuts, faults int }

func main() {
	_ = exec.Command("go", "mod", "download", module).Run() // it objects to the module's Go version, but unpacks it
	cache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		log.Fatal(err)
	}
	tallies := map[string]*tally{}
	root := filepath.Join(strings.TrimSpace(string(cache)), module, "providertests", "testdata")
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		var c cassette
		data, err := os.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(data, &c)
		}
		check(strings.TrimPrefix(path, root), c, tallies)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	var sum tally
	const row = "%-52s %8v %9v %6v %7v\n"
	fmt.Printf(row, "endpoint", "replies", "compared", "cut", "faults")
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		fmt.Printf(row, name, t.replies, t.compared, t.cuts, t.faults)
		sum = tally{sum.replies + t.replies, sum.compared + t.compared, sum.cuts + t.cuts, sum.faults + t.faults}
	}
	fmt.Printf(row, "all", sum.replies, sum.compared, sum.cuts, sum.faults)
	if sum.faults > 0 {
		os.Exit(1)
	}
}

func check(name string, c cassette, tallies map[string]*tally) {
	for i, exchange := range c.Interactions {
		address, _ := url.Parse(exchange.Request.URL)
		api := filepath.Base(address.Path)
		if api != "completions" && api != "responses" && api != "messages" {
			continue
		}
		if tallies[address.Host+" "+api] == nil {
			tallies[address.Host+" "+api] = &tally{}
		}
		t := tallies[address.Host+" "+api]
		fault := func(format string, args ...any) {
			t.faults++
			fmt.Printf("%s #%d: %.300s\n", name, i, fmt.Sprintf(format, args...))
		}
		t.replies++
		body := exchange.Response.Body
		reply, sentBack, err := play(api, body)
		if err != nil {
			fault("%v", err)
			continue
		}
		if reply.Message.Text == "" && len(reply.Message.Calls) == 0 || reply.Usage.Prompt() == 0 || reply.Usage.Output == 0 {
			fault("no content or no usage: %+v", reply)
		}
		if t.cuts++; !noticesCut(api, body[:len(body)/2], reply) {
			fault("half of the reply passed for a whole one")
		}
		if i+1 == len(c.Interactions) || len(reply.Message.Calls) == 0 {
			continue
		}
		t.compared++
		before, ours := essentials(exchange.Request.Body), essentials(sentBack)
		for _, want := range essentials(c.Interactions[i+1].Request.Body) {
			if !slices.Contains(before, want) && !slices.Contains(ours, want) {
				fault("not sent back: %s", want)
			}
		}
	}
}

// noticesCut allows success only if the half holds the whole message, as when padding or usage follows it.
func noticesCut(api, half string, whole *llm.Reply) bool {
	reply, _, err := play(api, half)
	return err != nil || wire.Digest(reply.Message) == wire.Digest(whole.Message)
}

// play gives a client the recorded body, and returns its reply and the request that it would make next.
func play(api, body string) (reply *llm.Reply, next string, err error) {
	requests := make(chan []byte, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		requests <- request
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	endpoint := wire.Endpoint{Info: llm.Info{Provider: "recorded", Model: "model"}, BaseURL: server.URL}
	model := map[string]llm.Model{
		"completions": openai.NewChat(endpoint, openai.Habits{}), "responses": openai.NewResponses(endpoint), "messages": anthropic.New(endpoint),
	}[api]
	req := llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Go."}}}
	if reply, err = model.Generate(context.Background(), req, nil); err != nil {
		return nil, "", err
	}
	req.Messages = append(req.Messages, reply.Message)
	_, err = model.Generate(context.Background(), req, nil)
	for len(requests) > 0 {
		next = string(<-requests)
	}
	return reply, next, err
}

// essentials lists what a request's history must carry: each call's id, name and arguments, and all signed reasoning.
func essentials(request string) (found []string) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case map[string]any:
			if key == "input" && value["type"] == nil && value["role"] == nil {
				found = append(found, "arguments="+string(plainjson.Encode(value)))
				return
			}
			for name, field := range value {
				if name != "tools" && value["type"] != "tool_result" {
					visit(name, field)
				}
			}
		case string:
			var args any
			if key == "arguments" && json.Unmarshal([]byte(value), &args) == nil {
				visit("input", args)
			} else if value != "" && slices.Contains([]string{"id", "call_id", "name", "signature", "thinking", "encrypted_content", "data"}, key) {
				found = append(found, key+"="+value)
			}
		}
	}
	var body any
	_ = json.Unmarshal([]byte(request), &body)
	visit("", body)
	return found
}
