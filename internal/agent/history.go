package agent

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
)

const defaultWindow = 32768

// History is a whole conversation. Messages only ever grow; Context says how much of them the model is shown.
type History struct {
	Messages []llm.Message `json:"messages"`
	Context  Context       `json:"context"`
}

// FromPerson reports whether the person wrote a message. The runtime's corrections have the user's role too.
func FromPerson(message llm.Message) bool {
	return message.Role == llm.User && !strings.HasPrefix(message.Text, notePrefix)
}

// Earlier tells the last few things that the person and the assistant said, for a model that does not see the history.
func (h History) Earlier() string {
	const maxMessages, maxLength = 8, 1500
	var lines []string
	for _, message := range h.Messages {
		if FromPerson(message) {
			lines = append(lines, "User: "+textutil.Clip(message.Text, maxLength))
		} else if message.Role == llm.Assistant && len(message.Calls) == 0 {
			lines = append(lines, "Assistant: "+textutil.Clip(message.Text, maxLength))
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxMessages):], "\n")
}

// lastFromPerson is the text of the person's latest message.
func (h History) lastFromPerson() string {
	for _, message := range slices.Backward(h.Messages) {
		if FromPerson(message) {
			return message.Text
		}
	}
	return ""
}

// Extend adds a message to a history that no loop is working on.
func (h *History) Extend(journal Journal, message llm.Message) error {
	t := newTranscript(*h, journal, 0)
	defer func() { *h = t.History }()
	if err := t.closeCalls(func(llm.ToolCall) bool { return false }); err != nil {
		return err
	}
	return t.add(message)
}

// NoteWrites adds a note of writes that the messages no longer tell of, if there are any.
func (h *History) NoteWrites(journal Journal, writes string) error {
	if writes == "" {
		return nil
	}
	return h.Extend(journal, llm.Message{Role: llm.User, Text: writesNote(writes)})
}

// Context cuts a history down to what fits a model. Its positions are indexes of Messages.
type Context struct {
	// Summary stands in for the messages before Offset.
	Summary string `json:"summary,omitempty"`
	Offset  int    `json:"offset"`
	// Redacted is the position before which large tool results are shown as stubs.
	Redacted int `json:"redacted"`
}

// Journal stores a history as it grows. The loop acts on nothing, and tells of no result, that the journal has not taken.
type Journal interface {
	Append(position int, message llm.Message) error
	SetContext(Context) error
}

// transcript is a History in use. One goroutine at a time alters it, and that one may read it without the lock.
type transcript struct {
	mu sync.RWMutex
	History
	window int

	journal Journal
	// density corrects estimates of tokens by what the provider counted.
	density float64
}

func newTranscript(history History, journal Journal, window int) *transcript {
	history.Messages = slices.Clone(history.Messages)
	return &transcript{History: history, journal: journal, window: cmp.Or(window, defaultWindow), density: 1}
}

func (t *transcript) add(message llm.Message) error {
	if t.journal != nil {
		if err := t.journal.Append(len(t.Messages), message); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Messages = append(t.Messages, message)
	return nil
}

func (t *transcript) setContext(context Context) error {
	if t.journal != nil {
		if err := t.journal.SetContext(context); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Context = context
	return nil
}

func (t *transcript) snapshot() History {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return History{Messages: slices.Clone(t.Messages), Context: t.Context}
}

func (t *transcript) last() llm.Message { return t.Messages[len(t.Messages)-1] }

// closeCalls answers the calls that an interruption or a crash left open, since no provider takes a call without a result.
func (t *transcript) closeCalls(neverBegan func(llm.ToolCall) bool) error {
	at := len(t.Messages) - 1
	for at >= 0 && t.Messages[at].Role == llm.Tool {
		at--
	}
	if at < 0 {
		return nil
	}
	for _, call := range t.Messages[at].Calls {
		if slices.ContainsFunc(t.Messages[at+1:], func(m llm.Message) bool { return m.CallID == call.ID }) {
			continue
		}
		text := interruptedText
		if neverBegan(call) {
			text = notBegunText
		}
		if err := t.add(llm.Message{Role: llm.Tool, CallID: call.ID, IsError: true, Text: text}); err != nil {
			return err
		}
	}
	return nil
}

const (
	interruptedText = "failed: interrupted before its result came; it may or may not have taken effect, so check before doing it again"
	notBegunText    = "failed: interrupted before it began, so it did nothing"
)

// addWrites tells the model of writes that it does not know of, if there are any.
func (t *transcript) addWrites(writes string) error {
	if writes == "" {
		return nil
	}
	return t.add(llm.Message{Role: llm.User, Text: writesNote(writes)})
}

// calibrate learns from the provider's count of a request. It never trusts a count below the estimate, which a truncating server gives.
func (t *transcript) calibrate(request llm.Request, usage llm.Usage) {
	if estimate := request.EstimateTokens(); estimate > 0 && usage.Prompt() > 0 {
		t.density = min(max(float64(usage.Prompt())/float64(estimate), 1), 3)
	}
}

func (t *transcript) tokens(request llm.Request) int {
	return int(float64(request.EstimateTokens()) * t.density)
}
