package server_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/server"
)

const guestOrigin = "chrome-extension://guest"

// client uses the API of a server in this process.
type client struct {
	*world
	config.Endpoint
	server *server.Server
}

func (w *world) serve() *client { return w.serveAt("127.0.0.1:0") }

func (w *world) serveAt(address string, additions ...func(*server.Server)) *client {
	cfg, err := config.Load(func(name string) string {
		if name == "ERRAND_HOME" {
			return string(w.home)
		}
		return os.Getenv(name)
	})
	w.must(err)
	s, err := server.New(server.Options{Config: cfg, Listen: address, Origins: []string{guestOrigin}})
	w.must(err)
	for _, add := range additions {
		add(s)
	}
	w.must(s.Start())
	w.t.Cleanup(s.Close)
	return &client{w, s.Endpoint(), s}
}

// open sends a request like "GET /v1/runs". Headers are names and values in turn.
func (c *client) open(line string, body any, headers ...string) *http.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, bytes.NewReader(data))
	c.must(err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+c.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	return response
}

// want gives the body of an answer that must have the status.
func (c *client) want(status int, line string, body any, headers ...string) string {
	c.t.Helper()
	response := c.open(line, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.must(err)
	if response.StatusCode != status {
		c.t.Fatalf("%s: status %d, want %d: %s", line, response.StatusCode, status, text)
	}
	return string(text)
}

// send begins a conversation if id is empty.
func (c *client) send(id string, message server.Message) (accepted server.Accepted) {
	c.t.Helper()
	path := "/v1/conversations"
	if id != "" {
		path += "/" + id + "/messages"
	}
	c.must(json.Unmarshal([]byte(c.want(http.StatusAccepted, "POST "+path, message)), &accepted))
	return accepted
}

// follow reads the events after an id up to one of a kind, or one alone if kind is empty. Their ids must count up.
func (c *client) follow(id string, after int, kind string) (events []server.Event) {
	c.t.Helper()
	response := c.open("GET /v1/conversations/"+id+"/events", nil, "Last-Event-ID", strconv.Itoa(after))
	defer response.Body.Close()
	for reader := bufio.NewReader(response.Body); ; {
		line, err := reader.ReadString('\n')
		c.must(err)
		if number, is := strings.CutPrefix(line, "id: "); is && number != strconv.Itoa(after+len(events)+1)+"\n" {
			c.t.Fatalf("event %s follows %d", number, after+len(events))
		} else if data, is := strings.CutPrefix(line, "data: "); is {
			var event server.Event
			c.must(json.Unmarshal([]byte(data), &event))
			if events = append(events, event); kind == "" || event.Kind == kind {
				return events
			}
		}
	}
}

// await gives a turn's first event of a kind.
func (c *client) await(turn server.Accepted, kind string) server.Event {
	c.t.Helper()
	events := c.follow(turn.Conversation, turn.After, kind)
	return events[len(events)-1]
}
