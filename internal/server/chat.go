package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
)

// maxMessageBytes holds a PDF of 48 MiB.
const maxMessageBytes = 64 << 20

// Message starts a turn, and ends the one under way.
type Message struct {
	Mode string `json:"mode,omitempty" enum:"chat,task,ask,replay" default:"chat" doc:"chat has every tool; task must show evidence; ask answers from the page, with citations; replay repeats a procedure."`
	Text string `json:"text,omitempty" maxLength:"20000" doc:"For a replay, the procedure's name."`
	Page *Page  `json:"page,omitempty" doc:"What to ask about, or where a task begins."`

	Model    string `json:"model,omitempty" maxLength:"300" doc:"The model for this turn, such as one of GET /v1/models. By default the settings choose."`
	Replaces int    `json:"replaces,omitempty" minimum:"0" doc:"For an edit or a retry: the number, from 1, of the turn to replace with all that followed it. What those turns sent is not sent again unasked."`

	// Extension and Tab choose the person's own browser.
	Extension bool              `json:"extension,omitempty" doc:"Work in the person's own browser."`
	Tab       int               `json:"tab,omitempty" minimum:"0" doc:"The id of a tab that the person has given, and which shows the page."`
	Values    map[string]string `json:"values,omitempty" doc:"The variables of a replay."`
	Schema    json.RawMessage   `json:"schema,omitempty" doc:"For a task: a JSON Schema that the result's data must fit."`

	Files []string   `json:"files,omitempty" doc:"The ids of up to 10 files, from /v1/attachments. Later messages can use them too."`
	Tabs  []NamedTab `json:"tabs,omitempty" doc:"Up to 8 further tabs that the person has named."`
}

// Page is a page as the person has it.
type Page struct {
	URL       string `json:"url" minLength:"1" maxLength:"32000"`
	Title     string `json:"title,omitempty" maxLength:"1000"`
	Selection string `json:"selection,omitempty" maxLength:"200000" doc:"If given, a question is about this text, and a task or a chat is shown it."`
	HTML      string `json:"html,omitempty" doc:"With neither html nor file, errand fetches the address."`
	File      []byte `json:"file,omitempty" doc:"A PDF, or another document that isn't HTML."`
}

// Accepted says where a turn's events are to be had.
type Accepted struct {
	Conversation string `json:"conversation"`
	After        int    `json:"after" doc:"The id of the last event before this turn."`
}

// Conversation is one in the history.
type Conversation struct {
	chatstore.Info
	State string `json:"state" enum:"idle,working,asking"`
	Match string `json:"match,omitempty" doc:"An excerpt of the message that a search found."`
}

// Decision answers an approval.
type Decision struct {
	Answer string `json:"answer" enum:"no,once,session,always" doc:"session holds for this conversation, until the daemon stops."`
}

type byID struct {
	ID string `path:"id"`
}

// config reads the settings anew, so that a change holds from the next turn on.
func (s *Server) config() (*config.Config, error) {
	cfg, err := s.options.Config.Reload()
	if err != nil {
		return nil, huma.Error409Conflict(err.Error())
	}
	cfg.Face = advice.Console // nobody here has flags to pass
	return cfg, nil
}

// store opens the conversations on first use, which spares a daemon that only keeps browsers warm.
func (s *Server) store() (_ *chatstore.Store, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chats == nil {
		s.chats, err = chatstore.Open(s.life, s.options.Config.Home.Path("chats"))
	}
	return s.chats, err
}

func (s *Server) conversation(ctx context.Context, id string) (*conversation, error) {
	chats, err := s.store()
	if err != nil {
		return nil, err
	}
	if has, err := chats.Has(ctx, id); err != nil {
		return nil, err
	} else if !has {
		return nil, huma.Error404NotFound("there is no such conversation; it may have been deleted")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conversations[id] == nil {
		s.conversations[id] = newConversation(s, chats, id)
	}
	return s.conversations[id], nil
}

func (s *Server) addConversations() {
	accepting := func(pattern, summary string) huma.Operation {
		op := operation(pattern, summary)
		op.DefaultStatus, op.MaxBodyBytes, op.BodyReadTimeout = http.StatusAccepted, maxMessageBytes, sendPatience
		return op
	}
	route(s, "GET /v1/conversations", "List conversations", s.listConversations)
	route(s, "GET /v1/conversations/{id}", "Get a conversation", s.getConversation)
	route(s, "GET /v1/models", "List the models that a message can name", s.listModels)
	register(s, accepting("POST /v1/conversations", "Begin a conversation"), func(ctx context.Context, in *struct{ Body Message }) (*Accepted, error) {
		return s.accept(ctx, "", in.Body)
	})
	register(s, accepting("POST /v1/conversations/{id}/messages", "Send a message"), func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		Body Message
	}) (*Accepted, error) {
		return s.accept(ctx, in.ID, in.Body)
	})
	action(s, "POST /v1/conversations/{id}/stop", "Stop the turn under way", func(ctx context.Context, in *byID) error {
		c, err := s.conversation(ctx, in.ID)
		if err == nil {
			c.stop()
		}
		return err
	})
	action(s, "POST /v1/conversations/{id}/approvals/{approval}", "Answer an approval", func(ctx context.Context, in *struct {
		ID       string `path:"id"`
		Approval string `path:"approval"`
		Body     Decision
	}) error {
		c, err := s.conversation(ctx, in.ID)
		if err != nil {
			return err
		}
		if strings.HasPrefix(in.Approval, "q") {
			return huma.Error409Conflict("that is the id of a question, which is answered under /questions")
		}
		return c.decide(in.Approval, in.Body.Answer)
	})
	action(s, "DELETE /v1/conversations/{id}", "Delete a conversation and its runs", s.deleteConversation)
}

func (s *Server) accept(ctx context.Context, id string, message Message) (*Accepted, error) {
	if id == "" && message.Replaces > 0 {
		return nil, huma.Error422UnprocessableEntity("a new conversation has no turn to replace")
	}
	t, err := s.newTurn(message)
	if err != nil {
		return nil, err
	}
	chats, err := s.store()
	if err == nil && id == "" {
		id, err = chats.Create(ctx, t.said())
	}
	if err != nil {
		return nil, err
	}
	c, err := s.conversation(ctx, id)
	if err != nil {
		return nil, err
	}
	return c.begin(ctx, t)
}

func (s *Server) listConversations(ctx context.Context, in *struct {
	Search string `query:"search" maxLength:"500" doc:"Lists only those with a message or an answer that has all these words."`
}) ([]Conversation, error) {
	chats, err := s.store()
	if err != nil {
		return nil, err
	}
	var matches map[string]string
	if strings.TrimSpace(in.Search) != "" {
		if matches, err = chats.Search(ctx, in.Search); err != nil {
			return nil, err
		}
	}
	infos, err := chats.List(ctx)
	all := []Conversation{}
	for _, info := range infos {
		if match, found := matches[info.ID]; found || matches == nil {
			all = append(all, Conversation{Info: info, State: s.stateOf(info.ID), Match: match})
		}
	}
	return all, err
}

func (s *Server) getConversation(ctx context.Context, in *byID) (*Conversation, error) {
	c, err := s.conversation(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	info, err := c.chats.Find(ctx, c.id)
	return &Conversation{Info: info, State: c.state()}, err
}

func (s *Server) stateOf(id string) string {
	s.mu.Lock()
	c := s.conversations[id]
	s.mu.Unlock()
	if c == nil {
		return "idle"
	}
	return c.state()
}

func (s *Server) deleteConversation(ctx context.Context, in *byID) error {
	c, err := s.conversation(ctx, in.ID)
	if err != nil {
		return err
	}
	c.turnMu.Lock()
	defer c.turnMu.Unlock()
	c.stop()
	if err := c.log.drain(ctx); err != nil {
		return err
	}
	if err := c.chats.Delete(ctx, c.id); err != nil {
		return huma.Error409Conflict(err.Error())
	}
	c.log.wake()
	c.closeTabs()
	s.mu.Lock()
	delete(s.conversations, c.id)
	s.mu.Unlock()
	return errors.Join(s.attachments().forget(c.id), engine.ForgetConversation(s.options.Config, c.id))
}
