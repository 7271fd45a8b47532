package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/fleet/watch"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/textutil"
)

// turn is the work on one message. Each has the settings of its moment, and a trace of its own.
type turn struct {
	Message
	cfg       *config.Config
	mask      func(string) string
	procedure *procedure.Procedure
	files     []Attachment
	rules     taskRules

	conversation *conversation
	journal      *chatstore.Journal
	history      agent.History
	cancel       context.CancelFunc
	done         chan struct{}

	// job is nil until the engine has begun the work, and stays so for a question, which uses no tabs.
	job *engine.Job
	// shown is as much of the job's receipt as the events have told.
	shown job.Receipt

	// retries are the runs whose writes this turn must not repeat, and continues is the blocked turn that it takes up.
	retries   []string
	continues *turn
	// declined is set once the person has said no to an approval. The conversation's lock guards it.
	declined bool
	// missedHandBack is set from a hand-back until the model next hears from the browser.
	missedHandBack atomic.Bool
}

// newTurn refuses what is wrong with a message, before anything is stored or stopped.
func (s *Server) newTurn(message Message) (*turn, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	t := &turn{Message: message, cfg: cfg, mask: engine.OpenVault(cfg).Mask}
	// The live view is the window of errand's own browser.
	cfg.Browser.Headless, cfg.Browser.Extension = true, message.Extension
	switch t.Text = t.mask(strings.TrimSpace(t.Text)); {
	case t.Text == "":
		return nil, huma.Error422UnprocessableEntity("the message is empty")
	case t.Mode == "ask" && t.Page == nil:
		return nil, huma.Error422UnprocessableEntity("a question needs a page; without one, use the mode chat")
	case t.Tab != 0 && !t.Extension:
		return nil, huma.Error422UnprocessableEntity("a tab is one of the person's own browser, so set extension too")
	case len(t.Schema) > 0 && t.Mode != "task":
		return nil, huma.Error422UnprocessableEntity("only the mode task takes a schema")
	case len(t.Schema) > 0:
		if _, err := extract.ParseSchema(t.Schema); err != nil {
			return nil, huma.Error422UnprocessableEntity(err.Error())
		}
	case t.Mode == "replay":
		if t.procedure, err = s.loadProcedure(t.Text); err != nil {
			return nil, err
		}
		if t.Values, err = t.procedure.Bind(t.Values, cfg.Getenv); err != nil {
			return nil, huma.Error422UnprocessableEntity(err.Error())
		}
	}
	if err := checkModel(s.life, cfg, t.Model); err != nil {
		return nil, err
	}
	return t, t.checkMaterial(s.attachments())
}

// said is the message as the history has it. A replay's values stay out, since they may be secret.
func (t *turn) said() string {
	if t.Mode == "replay" {
		return "Replay " + t.procedure.Name
	}
	return t.Text
}

func (t *turn) opening() Event {
	event := Event{Kind: "message", Mode: t.Mode, Text: t.said(), ReadOnly: t.rules.readOnly}
	event.Model, event.Schema, event.Replaces, event.HandedBack = t.Model, t.Schema, t.Replaces, t.continues != nil
	if page := t.Page; page != nil {
		event.URL, event.Title, event.Selection = t.mask(page.URL), t.mask(page.Title), textutil.Clip(t.mask(page.Selection), 300)
	}
	t.tellMaterial(&event)
	return event
}

func (t *turn) run(ctx context.Context) Event {
	work := map[string]func(context.Context) (Event, error){"chat": t.chat, "task": t.task, "ask": t.ask, "replay": t.replay}[t.Mode]
	if t.rules.timeLimit > 0 {
		work = t.timed(work)
	}
	if t.Mode != "chat" {
		work = t.journalled(work)
	}
	end, err := work(ctx)
	end.Kind, end.Result = "end", resultOf(ctx, end, err)
	if t.job != nil && t.Extension {
		t.job.Session.LetGo()
	}
	if err := t.journal.EndTurn(end.Result); err != nil {
		end.Result.Warnings = append(end.Result.Warnings, err.Error())
	}
	end.Messages = len(t.history.Messages)
	return end
}

func resultOf(ctx context.Context, end Event, err error) *job.Result {
	switch {
	case err == nil:
		return end.Result
	case ctx.Err() != nil:
		return &job.Result{Status: job.Partial, Cause: job.Interrupted, Evidence: []job.Evidence{}}
	}
	return failure(err.Error())
}

// journalled adds a turn that is no chat to the history, so that a chat knows of it.
func (t *turn) journalled(work func(context.Context) (Event, error)) func(context.Context) (Event, error) {
	return func(ctx context.Context) (Event, error) {
		asked := t.said()
		if t.Page != nil {
			asked += "\n\n(On the page " + t.mask(t.Page.URL) + ")"
		}
		if err := t.history.Extend(t.journal, llm.Message{Role: llm.User, Text: asked}); err != nil {
			return Event{}, fmt.Errorf("the message could not be saved: %w", err)
		}
		end, err := work(ctx)
		end.Result = resultOf(ctx, end, err)
		t.conversation.mu.Lock()
		t.conversation.answers = append(t.conversation.answers, end.Result.Answer)
		t.conversation.mu.Unlock()
		answer := cmp.Or(end.Result.Answer, "(no answer)")
		if end.Result.Status != job.Done {
			answer = fmt.Sprintf("(Not done: %s)\n%s", cmp.Or(end.Result.Reason, string(end.Result.Status)), end.Result.Answer)
		}
		if err := t.history.Extend(t.journal, llm.Message{Role: llm.Assistant, Text: answer}); err != nil {
			end.Result.Warnings = append(end.Result.Warnings, "the answer could not be added to the history: "+err.Error())
		}
		return end, nil
	}
}

// earlier tells what was said before the turn's own message.
func (t *turn) earlier() string {
	return agent.History{Messages: t.history.Messages[:len(t.history.Messages)-1]}.Earlier()
}

func (t *turn) request() engine.Request {
	request := engine.Request{Approver: t, OnEvent: t.onEvent, OnLeftOut: t.tellLeftOut, Lease: t.conversation.tabs, Pictures: true, OnStart: t.onStart}
	request.Conversation, request.AskUser, request.Output.Schema = t.conversation.id, t.askUser, t.Schema
	request.Model, request.Retries = t.Model, t.retries
	request.Material = t.material()
	for _, message := range t.history.Messages {
		if agent.FromPerson(message) {
			request.Told = append(request.Told, message.Text)
		}
	}
	if t.Page != nil {
		request.Told = append(request.Told, t.Page.URL)
	}
	t.conversation.mu.Lock()
	defer t.conversation.mu.Unlock()
	request.Private = slices.Clone(t.conversation.answers)
	return request
}

func (t *turn) onStart(j *engine.Job) {
	t.announce(j)
	t.job = j
	t.conversation.mu.Lock()
	t.conversation.job = j
	t.conversation.mu.Unlock()
	j.Session.SetControl(browser.ByAgent) // a new message hands the browser back
	if others := t.givenTabs(); t.Tab != 0 || len(others) > 0 {
		j.Session.Give(t.Tab, others...)
	}
	if t.Mode == "task" && t.Page != nil { // its first look is no call, and may already meet a login wall
		t.showBrowser()
	}
}

// announce ties the job's trace to the conversation.
func (t *turn) announce(j *engine.Job) {
	j.Trace.PartOf(t.conversation.id)
	t.conversation.log.add(Event{Kind: "run", Run: j.Trace.ID()})
}

// ask answers from the page as the person has it. It touches none of their tabs.
func (t *turn) ask(ctx context.Context) (Event, error) {
	t.cfg.Browser.Extension = false // a page that the model follows is rendered elsewhere
	page := t.Page
	request := engine.Request{Model: t.Model, OnEvent: t.onEvent, OnStart: t.announce}
	request.Reading.Held, request.Material = page.held(), t.material()
	request.Reading.OnRead = func(doc *read.Document) {
		for _, note := range doc.Notes {
			t.notice(note)
		}
	}
	answer, err := engine.Ask(ctx, t.cfg, page.URL, ask.Question{Text: t.Text, Earlier: t.earlier()}, request)
	if err != nil {
		return Event{}, err
	}
	return Event{Result: &answer.Result, Citations: answer.Citations}, nil
}

func (t *turn) chat(ctx context.Context) (Event, error) {
	chat, err := engine.OpenChat(ctx, t.cfg, t.Text, t.history, t.journal, watch.WithTools(t.cfg, t.request()))
	if err != nil {
		return Event{}, err
	}
	defer chat.Close()
	defer func() { t.history = chat.History() }()
	answering, err := chat.Send(ctx, t.Text)
	if err != nil {
		return Event{}, fmt.Errorf("the message could not be saved: %w", err)
	}
	result := answering.Wait()
	chat.Status = engine.StatusOf(result)
	return Event{Result: result}, nil
}

func (t *turn) task(ctx context.Context) (Event, error) {
	task, request := agent.Task{Text: t.Text, Earlier: t.earlier()}, t.request()
	if t.Page != nil {
		task.URL, request.Opened = t.Page.URL, t.Tab != 0
	} else if session := t.conversation.tabs.Session(); session != nil && config.IsHTTPURL(session.Address()) {
		task.URL, request.Opened = session.Address(), true
	}
	draft, err := engine.RunAndDraft(ctx, t.cfg, task, request)
	if err != nil {
		return Event{}, err
	}
	end := Event{Result: draft.Result}
	t.tellUnsent(draft.Unsent)
	switch {
	case draft.Status != job.Done:
	case t.continues != nil:
		end.Notes = []string{"it is only the part of the task that followed a hand-back"}
	case draft.Unfit != nil:
		end.Notes = []string{draft.Unfit.Error()}
	default:
		if err := draft.Keep(); err != nil {
			end.Notes = []string{err.Error()}
		} else {
			end.Savable, end.Notes = true, draft.Notes
		}
	}
	return end, nil
}

func (t *turn) replay(ctx context.Context) (Event, error) {
	replayer, err := engine.NewReplayer(t.cfg, t.procedure, t.request())
	if err != nil {
		return Event{}, err
	}
	defer replayer.Close()
	t.showBrowser()
	replayed, err := replayer.Replay(ctx, t.Values)
	if err != nil {
		return Event{}, err
	}
	result := *replayed.WithReceipt()
	if replayed.Stop != nil {
		t.tellUnsent(replayed.Unsent)
	}
	if replayed.Stop != nil && replayed.Wrote {
		result.Warnings = slices.Concat(result.Warnings, []string{"a write was sent before the stop, or may have been: look at the site before replaying this again"})
	}
	if saved := replayed.Saved; saved != nil {
		t.notice(fmt.Sprintf("saved the repair as revision %d", saved.Revision))
	}
	return Event{Result: &result, Values: replayed.Values}, nil
}
