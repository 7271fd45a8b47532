package llmtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/llm"
)

// Seat is a model whose replies a person writes. Requests wait in line, and are shown one at a time.
type Seat struct {
	mu      sync.Mutex
	line    []*waiting
	arrived chan struct{} // closed, and replaced, when a request joins the line
	before  llm.Request   // the last one answered, with its answer
	count   int
}

type waiting struct {
	number int
	req    llm.Request
	shown  bool
	reply  chan llm.Message
}

// NewSeat makes an empty seat.
func NewSeat() *Seat { return &Seat{arrived: make(chan struct{})} }

// Info implements llm.Model.
func (s *Seat) Info() llm.Info { return llm.Info{Provider: "manual", Model: "person"} }

// Generate implements llm.Model.
func (s *Seat) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	s.mu.Lock()
	s.count++
	w := &waiting{number: s.count, req: req, reply: make(chan llm.Message, 1)}
	s.line = append(s.line, w)
	close(s.arrived)
	s.arrived = make(chan struct{})
	s.mu.Unlock()
	select {
	case message := <-w.reply:
		return Script(Answer(message)).Generate(ctx, req, onText)
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.line = slices.DeleteFunc(s.line, func(other *waiting) bool { return other == w })
		return nil, ctx.Err()
	}
}

// Next waits for a request and shows it. Unless full is set, it leaves out what the last one had too.
func (s *Seat) Next(ctx context.Context, full bool) (string, error) {
	for {
		s.mu.Lock()
		if len(s.line) > 0 {
			defer s.mu.Unlock()
			s.line[0].shown = true
			if full {
				return s.line[0].show(llm.Request{}), nil
			}
			return s.line[0].show(s.before), nil
		}
		arrived := s.arrived
		s.mu.Unlock()
		select {
		case <-arrived:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// Reply answers the request last shown. A line `TOOL {json}`, or a tool's name alone, is a call; other lines are text.
func (s *Seat) Reply(text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.line) == 0 || !s.line[0].shown {
		return errors.New("no request that you have seen is waiting: ask for the next one")
	}
	w := s.line[0]
	message := parseReply(text, w.req.Tools)
	s.line, s.before = s.line[1:], w.req
	s.before.Messages = append(slices.Clip(w.req.Messages), message)
	w.reply <- message
	return nil
}

func parseReply(text string, tools []llm.ToolDef) llm.Message {
	message := llm.Message{Role: llm.Assistant}
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		name, args, _ := strings.Cut(strings.TrimSpace(line), " ")
		args = strings.TrimSpace(args)
		isTool := slices.ContainsFunc(tools, func(tool llm.ToolDef) bool { return tool.Name == name })
		if isTool && args == "" || len(tools) > 0 && isName(name, 64) && strings.HasPrefix(args, "{") {
			// Arguments may go on over several lines. Those that never parse are sent as they are.
			more := args + "\n" + rest
			var whole json.RawMessage
			if decoder := json.NewDecoder(strings.NewReader(more)); args != "" && decoder.Decode(&whole) == nil {
				args, rest = string(whole), strings.TrimLeft(more[decoder.InputOffset():], " \r\n")
			} else if args == "" {
				args = "{}"
			}
			message.Calls = append(message.Calls, llm.ToolCall{ID: "call_" + rand.Text()[:8], Name: name, Args: args})
		} else {
			message.Text += line + "\n"
		}
		text = rest
	}
	message.Text = strings.TrimSpace(message.Text)
	return message
}

func (w *waiting) show(before llm.Request) string {
	var out strings.Builder
	req := w.req
	fmt.Fprintf(&out, "=== request %d, about %d tokens\n", w.number, req.EstimateTokens())
	if req.System != before.System {
		fmt.Fprintf(&out, "--- system\n%s\n", req.System)
	}
	if len(req.Tools) > 0 && !reflect.DeepEqual(req.Tools, before.Tools) {
		out.WriteString("--- tools\n")
		for _, tool := range req.Tools {
			fmt.Fprintf(&out, "%s: %s\n  %s\n", tool.Name, tool.Description, tool.Schema)
		}
	}
	same := 0
	for same < min(len(req.Messages), len(before.Messages)) && reflect.DeepEqual(req.Messages[same], before.Messages[same]) {
		same++
	}
	if same > 0 {
		fmt.Fprintf(&out, "(%d messages as before)\n", same)
	}
	names := map[string]string{}
	for i, message := range req.Messages {
		text := message.Text + strings.Repeat("\n[image]", len(message.Images))
		for _, call := range message.Calls {
			names[call.ID] = " " + call.Name
			text += "\n" + call.Name + " " + call.Args
		}
		if i >= same {
			fmt.Fprintf(&out, "--- %s%s\n%s\n", message.Role, names[message.CallID], strings.TrimPrefix(text, "\n"))
		}
	}
	if req.Schema != nil {
		fmt.Fprintf(&out, "--- reply with JSON of this schema\n%s\n", req.Schema)
	}
	// A page's text must not drive the terminal.
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return '\uFFFD'
		}
		return r
	}, out.String())
}
