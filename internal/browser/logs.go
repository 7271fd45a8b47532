package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

const (
	maxMessages    = 1000
	longestMessage = 2000
)

// levels are those of console messages, the gravest first.
var levels = []string{"error", "warning", "info", "debug"}

type message struct {
	level, text string
	page        int
}

type consoleLog struct {
	messages []message
	page     int
}

func (c *consoleLog) turnPage() { c.page++ }

type consoleArgument struct {
	Type, Description string
	Value             json.RawMessage
	Preview           *struct {
		Properties []struct{ Name, Value string }
	}
}

func (arg consoleArgument) String() string {
	var text string
	switch {
	case json.Unmarshal(arg.Value, &text) == nil && text != "":
		return text
	case arg.Preview != nil && !strings.Contains(arg.Description, "Error"):
		var properties []string
		for _, property := range arg.Preview.Properties {
			properties = append(properties, property.Name+": "+property.Value)
		}
		return "{" + strings.Join(properties, ", ") + "}"
	}
	return cmp.Or(arg.Description, string(arg.Value), arg.Type)
}

func (c *consoleLog) record(event cdp.Event) {
	add := func(level, text string) {
		if len(c.messages) >= maxMessages {
			c.messages = slices.Delete(c.messages, 0, maxMessages/4)
		}
		c.messages = append(c.messages, message{level, strings.Clone(snapshot.Shorten(text, longestMessage)), c.page})
	}
	switch event.Method {
	case "Runtime.consoleAPICalled":
		on(event, func(e struct {
			Type string
			Args []consoleArgument
		}) {
			words := make([]string, len(e.Args))
			for i, arg := range e.Args {
				words[i] = arg.String()
			}
			add(cmp.Or(map[string]string{"error": "error", "assert": "error", "warning": "warning", "debug": "debug"}[e.Type], "info"), strings.Join(words, " "))
		})
	case "Runtime.exceptionThrown":
		on(event, func(e struct {
			Details struct {
				Text      string
				Exception consoleArgument
			} `json:"exceptionDetails"`
		}) {
			add("error", e.Details.Text+" "+e.Details.Exception.String())
		})
	case "Log.entryAdded":
		on(event, func(e struct {
			Entry struct{ Level, Text, URL string }
		}) {
			add(strings.Replace(e.Entry.Level, "verbose", "debug", 1), strings.TrimSpace(e.Entry.Text+" "+e.Entry.URL))
		})
	}
}

// Console gives the tab's console messages of a level and graver ones: of this page, or of all.
func (s *Session) Console(ctx context.Context, level string, all bool) *Result {
	return s.run(ctx, evidence.Inspect, "read the console", func(a *action) error {
		least := slices.Index(levels, cmp.Or(level, "info"))
		if least < 0 {
			return fmt.Errorf("the level is one of %v", levels)
		}
		var lines []string
		a.tab.locked(func() {
			for _, m := range a.tab.console.messages {
				if slices.Index(levels, m.level) <= least && (all || m.page == a.tab.console.page) {
					lines = append(lines, m.level+" "+snapshot.Quote(m.text))
				}
			}
		})
		a.result.Body = cmp.Or(strings.Join(lines, "\n"), "[empty: no messages]")
		return nil
	})
}

// Requests lists those of the current page. Scripts, pictures and the like that loaded well are left out unless static is set.
func (s *Session) Requests(ctx context.Context, static, all bool, pattern string) *Result {
	return s.run(ctx, evidence.Inspect, "list requests", func(a *action) error {
		filter, err := selector.Pattern(pattern)
		if err != nil {
			return err
		}
		var lines []string
		a.tab.locked(func() {
			for _, r := range a.tab.network.requests {
				number := a.tab.network.listed(r)
				if (number > 0 || all) && filter.Fit(r.url) > 0 && (static || r.isData() || r.status >= 400 || r.failure != "") {
					lines = append(lines, fmt.Sprintf("%d. %s %s → %s", number, r.method, showURL(r.url), r.answerText()))
				}
			}
		})
		a.result.Body = cmp.Or(strings.Join(lines, "\n"), "[empty: no requests]")
		return nil
	})
}

// listed is a request's number in the list: from 1 on this page, and from -1 backwards on earlier ones.
func (n *networkLog) listed(r *request) int {
	if r.number < n.pageStart {
		return r.number - n.pageStart
	}
	return r.number - n.pageStart + 1
}

// Request shows one request by its number in the list: its headers, or one part, such as response-body.
func (s *Session) Request(ctx context.Context, number int, part string) *Result {
	return s.run(ctx, evidence.Inspect, fmt.Sprint("read request ", number), func(a *action) (err error) {
		var r request
		a.tab.locked(func() {
			log := &a.tab.network
			if at := slices.IndexFunc(log.requests, func(r *request) bool { return log.listed(r) == number }); at >= 0 {
				r = *log.requests[at]
			}
		})
		if r.number == 0 {
			return fmt.Errorf("there is no request %d; browser_network_requests lists them", number)
		}
		body := &a.result.Body
		switch part {
		case "":
			*body = fmt.Sprintf("%s %s → %s\n[request-headers]\n%s\n[response-headers]\n%s", r.method, showURL(r.url), r.answerText(), writeHeaders(r.headers), writeHeaders(r.responseHeaders))
		case "request-headers":
			*body = writeHeaders(r.headers)
		case "response-headers":
			*body = writeHeaders(r.responseHeaders)
		case "request-body":
			*body = r.body
		case "response-body":
			var data []byte
			if data, err = r.responseBody(ctx); utf8.Valid(data) {
				*body = string(data)
			} else if masked := s.Mask(string(data)); masked != string(data) {
				*body = strings.ToValidUTF8(masked, "\uFFFD")
			} else {
				a.result.File = &File{MediaType: r.mime, Data: data}
			}
		default:
			return fmt.Errorf("there is no part %.30q", part)
		}
		return err
	})
}

func (r *request) askForBody() *cdp.Call {
	return r.source.send("Network.getResponseBody", cdp.Params{"requestId": r.id})
}

func (r *request) responseBody(ctx context.Context) ([]byte, error) {
	var reply struct {
		Body    string `json:"body"`
		Encoded bool   `json:"base64Encoded"`
	}
	call := r.reply
	if call == nil {
		call = r.askForBody()
	}
	if err := r.source.tab.wait(ctx, call, hangTime, &reply); err != nil {
		return nil, fmt.Errorf("the browser has not kept that body (%w)", err)
	}
	if reply.Encoded {
		return base64.StdEncoding.DecodeString(reply.Body)
	}
	return []byte(reply.Body), nil
}

func writeHeaders(headers map[string]string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value := headers[name]
		if lower := strings.ToLower(name); strings.HasSuffix(lower, "authorization") || strings.HasSuffix(lower, "cookie") {
			value = snapshot.Masked
		}
		lines = append(lines, name+": "+strings.ReplaceAll(value, "\n", ", "))
	}
	return strings.Join(lines, "\n")
}
