package agent

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
)

// Conversation answers one message after another. A turn ends when the model replies without a tool call.
// It is safe for concurrent use, but Config.OnEvent must not call Send or Interrupt.
type Conversation struct {
	session *session

	mu      sync.Mutex
	current *Turn
}

// Turn is the work on one message.
type Turn struct {
	cancel context.CancelFunc
	done   chan struct{}
	result *job.Result
}

// NewConversation begins a conversation, or goes on from a history. The journal may be nil.
func NewConversation(config Config, history History, journal Journal) *Conversation {
	return &Conversation{session: newSession(config.withDefaults(chatPrompt()), history, journal, false)}
}

// Send ends the running turn, if there is one, and starts on a new message. When it returns, the message is in the journal,
// and no token, tool result or answer of an earlier turn can reach the history or the listener any more.
func (c *Conversation) Send(ctx context.Context, text string) (*Turn, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the message is empty")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interrupt()
	s, before := c.session, c.History()
	// Calls are still open only after a crash.
	neverBegan := func(call llm.ToolCall) bool {
		return isRecorded(call.Name) && s.Judge.NeverBegan(before.lastFromPerson(), call.ID)
	}
	if err := s.transcript.closeCalls(neverBegan); err != nil {
		return nil, err
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	if err := s.transcript.add(llm.Message{Role: llm.User, Text: text}); err != nil {
		return nil, err
	}
	if err := s.transcript.addWrites(s.Judge.WritesUntold()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	turn := &Turn{cancel: cancel, done: make(chan struct{})}
	c.current = turn
	config := s.Config
	s.Material = nil
	go func() {
		defer close(turn.done)
		defer cancel()
		scope := openScope(ctx, config, judge.Task{Text: text, Earlier: before.Earlier()})
		t := s.newTurn(scope, scope.judged.Checker())
		if err := t.showMaterial(ctx, config.Material); err != nil {
			turn.result = t.report(storeFailure(err))
			return
		}
		turn.result = t.run(ctx)
	}()
	return turn, nil
}

// Interrupt ends the running turn, if there is one. It does not wait for a model or a tool that is slow to notice.
func (c *Conversation) Interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interrupt()
}

func (c *Conversation) interrupt() {
	if c.current != nil {
		c.current.cancel()
		<-c.current.done
	}
}

// History is a copy of the conversation so far.
func (c *Conversation) History() History { return c.session.transcript.snapshot() }

// Done is closed when the turn has ended.
func (t *Turn) Done() <-chan struct{} { return t.done }

// Wait gives the turn's result once it has ended.
func (t *Turn) Wait() *job.Result {
	<-t.done
	return t.result
}

// Answer is a conversation of one turn.
func Answer(ctx context.Context, config Config, text string) *job.Result {
	turn, err := NewConversation(config, History{}, nil).Send(ctx, text)
	if err != nil {
		return &job.Result{Status: job.Failed, Reason: err.Error(), Evidence: []job.Evidence{}, Err: err}
	}
	return turn.Wait()
}
