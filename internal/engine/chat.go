package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/trace"
)

// Chat is a conversation with every tool. Browser work goes to a sub-agent.
type Chat struct {
	*agent.Conversation
	Model llm.Info
	// Status, if set, is what Close writes into the trace.
	Status string
	kit    *kit
}

// OpenChat begins a conversation, or goes on from a history. The title is for the trace.
func OpenChat(ctx context.Context, cfg *config.Config, title string, history agent.History, journal agent.Journal, options Options) (*Chat, error) {
	k, err := newKit(cfg, options)
	if err != nil {
		return nil, err
	}
	loop, err := k.loop(ctx, models.Smart)
	browse, browseErr := k.loop(ctx, models.Browse)
	if err = cmp.Or(err, browseErr); err != nil {
		return nil, err
	}
	tools, err := k.open(ctx, "chat", title, "", loop.Model.Info())
	if err != nil {
		return nil, err
	}
	for _, message := range history.Messages {
		if agent.FromPerson(message) {
			k.guard.AllowNamedIn(message.Text)
		}
	}
	browse.Model, browse.Tools, browse.MaxSteps = k.trace.Wrap(browse.Model), k.browserToolsFor(browse), cfg.Agent.BrowserSteps
	loop.Model, loop.Tools = k.trace.Wrap(loop.Model), append(tools, agent.Browse(browse))
	conversation := agent.NewConversation(loop, history, journal)
	k.browser.session.OnStop(func() {
		k.warn(browser.ErrStopped.Error())
		conversation.Interrupt()
	})
	return &Chat{Conversation: conversation, Model: loop.Model.Info(), kit: k}, nil
}

// Send is the conversation's Send. Private addresses and files that the text names can be reached from then on.
func (c *Chat) Send(ctx context.Context, text string) (*agent.Turn, error) {
	c.kit.guard.AllowNamedIn(text)
	defer func() {
		if unsent := c.kit.unsent.Swap(nil); unsent != nil {
			for line := range strings.Lines("the dry run stopped before sending " + unsent.String()) {
				c.kit.warn(strings.TrimSpace(line))
			}
		}
	}()
	return c.Conversation.Send(ctx, c.kit.browser.secrets.Mask(text))
}

// Trace is the path of the chat's llm_calls.jsonl.
func (c *Chat) Trace() string { return c.kit.trace.Path() }

// Close ends the running turn, the browser and the tools' servers.
func (c *Chat) Close() {
	c.Interrupt()
	c.kit.close(cmp.Or(c.Status, "closed"))
}

// ChatTitle names the trace of a conversation at the command line.
func ChatTitle(id string) string { return "conversation " + id }

// ForgetConversation removes the traces of a conversation.
func ForgetConversation(cfg *config.Config, id string) error {
	return trace.Remove(TraceRoot(cfg), func(info trace.Info) bool {
		return info.Conversation == id || info.Command == "chat" && info.Task == ChatTitle(id)
	})
}
