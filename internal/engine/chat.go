package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/tool/web"
	"github.com/errand/errand/internal/trace"
)

// Chat is a conversation with every tool. Browser work goes to a sub-agent.
type Chat struct {
	*agent.Conversation
	Model llm.Info
	// Status, if set, is what Close writes into the trace.
	Status string
	job    *Job
}

// OpenChat begins a conversation, or goes on from a history. The title is for the trace.
func OpenChat(ctx context.Context, cfg *config.Config, title string, history agent.History, journal agent.Journal, request Request) (*Chat, error) {
	request.judging = planJudging(ctx, cfg, request, models.Smart)
	j, err := newJob(cfg, "chat", title, request)
	if err != nil {
		return nil, err
	}
	loop, err := j.loop(ctx, models.Smart)
	browse, browseErr := j.loop(ctx, models.Browse)
	if err = cmp.Or(err, browseErr); err != nil {
		return nil, err
	}
	judgeModel, err := j.judgeModel(ctx, loop.Model)
	if err != nil {
		return nil, err
	}
	j.openSession(browse.Model.Info())
	if browse.Tools, err = j.browserTools(browse, ""); err != nil {
		return nil, err
	}
	if err := j.begin(); err != nil {
		return nil, err
	}
	if loop.Judge, err = j.openJudge(judgeModel); err != nil {
		j.Close(string(job.Failed))
		return nil, err
	}
	j.offerProcedures(agent.Task{}, &loop, &browse)
	j.recall(history.Messages)
	browse.Tools, browse.Recap, loop.Recap = append(browse.Tools, j.jobTools(browse)...), j.work.recap, j.work.recap
	browse.Model, browse.MaxSteps = j.Trace.Wrap(browse.Model), cfg.Agent.BrowserSteps
	loop.Model = j.Trace.Wrap(loop.Model)
	loop.Tools = append(j.otherTools(ctx, loop.Model.Info()), agent.Browse(browse))
	if !loop.Coach {
		loop.Tools = append(loop.Tools, j.fileWriter().Tool())
	}
	loop.Material = j.materialFor(ctx, loop.Model.Info())
	conversation := agent.NewConversation(loop, history, journal)
	j.Session.OnStop(func() {
		j.warn(browser.ErrStopped.Error())
		conversation.Interrupt()
	})
	return &Chat{Conversation: conversation, Model: loop.Model.Info(), job: j}, nil
}

// recall tells the guard of an earlier part of the conversation. What was fetched from the web is as public as its site;
// whether a browser or another tool showed something private is no longer known, so that counts as private.
func (j *Job) recall(messages []llm.Message) {
	sources := map[string]string{}
	for _, message := range messages {
		for _, call := range message.Calls {
			sources[call.ID] = web.SourceOf(call)
		}
		if agent.FromPerson(message) {
			j.hear(message.Text)
		} else if message.Role != llm.Assistant {
			j.Guard.Saw(cmp.Or(sources[message.CallID], earlierTurn), message.Text)
		}
	}
}

// earlierTurn is the source of private text whose own source is no longer known.
const earlierTurn = "an earlier turn"

// Send is the conversation's Send. Private addresses and files that the text names can be reached from then on.
func (c *Chat) Send(ctx context.Context, text string) (*agent.Turn, error) {
	c.job.hear(text)
	defer func() {
		if unsent := c.job.unsent.Swap(nil); unsent != nil {
			for line := range strings.Lines("the dry run stopped before sending " + unsent.String()) {
				c.job.warn(strings.TrimSpace(line))
			}
		}
	}()
	return c.Conversation.Send(browser.WithAnswers(ctx, c.job.work.answers), c.job.Mask(text))
}

// Trace is the path of the chat's llm_calls.jsonl.
func (c *Chat) Trace() string { return c.job.Trace.Path() }

// Close ends the running turn, the browser and the tools' servers.
func (c *Chat) Close() {
	c.Interrupt()
	c.job.Close(cmp.Or(c.Status, "closed"))
}

// ChatTitle names the trace of a conversation at the command line.
func ChatTitle(id string) string { return "conversation " + id }

// ForgetConversation removes the record and the traces of a conversation.
func ForgetConversation(cfg *config.Config, id string) error {
	if err := os.Remove(conversationRecord(cfg, id)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return trace.Remove(TraceRoot(cfg), func(info trace.Info) bool {
		return info.Conversation == id || info.Command == "chat" && info.Task == ChatTitle(id)
	})
}
