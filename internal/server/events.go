package server

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
)

const heartbeat = 15 * time.Second

// Event is something that happened in a conversation. A turn runs from a message to an end.
type Event struct {
	Kind string `json:"kind" enum:"message,run,criteria,step,text,discard,call,result,notice,approval,decision,question,reply,plan,progress,writes,end"`
	Text string `json:"text,omitempty" doc:"The message, a piece of the reply, a step as a line, a notice, the action to approve, a question or its reply."`

	Mode      string `json:"mode,omitempty" enum:"chat,task,ask,replay"`
	URL       string `json:"url,omitempty"`
	Title     string `json:"title,omitempty"`
	Selection string `json:"selection,omitempty"`

	Model      string          `json:"model,omitempty" doc:"The one that the message named."`
	Schema     json.RawMessage `json:"schema,omitempty"`
	Replaces   int             `json:"replaces,omitempty" doc:"The number of the turn that the message replaces, with all that followed it."`
	HandedBack bool            `json:"handed_back,omitempty" doc:"errand sent the message itself, when the person handed the browser back."`

	Run string `json:"run,omitempty" doc:"The id under /v1/runs."`

	Criteria []job.Criterion `json:"criteria,omitempty" doc:"What must be true at the end. They come again with each verdict."`
	Writes   []job.Write     `json:"writes,omitempty" doc:"Those that have been sent or stopped since the last such event."`

	Parent  string `json:"parent,omitempty" doc:"The call whose sub-agent the event comes from."`
	Call    string `json:"call,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Detail  string `json:"detail,omitempty" doc:"More on a step, the objection to a write, or why an approval was withdrawn."`
	Failed  bool   `json:"failed,omitempty"`
	Millis  int64  `json:"duration_ms,omitempty"`

	Approval string        `json:"approval,omitempty"`
	Subject  string        `json:"subject,omitempty" doc:"A host, tool:NAME or write:HOST."`
	Answer   string        `json:"answer,omitempty" enum:"no,once,session,always" doc:"A decision without one is a withdrawal."`
	Intent   *guard.Intent `json:"intent,omitempty" doc:"The action to approve, in its parts."`
	Request  *guard.Shown  `json:"request,omitempty" doc:"The write to approve. The title is then the action that caused it."`

	Question string    `json:"question,omitempty" doc:"The id to answer under."`
	Options  []string  `json:"options,omitempty" doc:"Likely answers."`
	Plan     *job.Plan `json:"plan,omitempty" doc:"The model's plan, and how far it has got."`

	Result    *job.Result    `json:"result,omitempty"`
	Citations []ask.Citation `json:"citations,omitempty"`
	Values    map[string]any `json:"values,omitempty" doc:"What the steps of a replay read."`
	Savable   bool           `json:"savable,omitempty" doc:"The run can be kept as a procedure."`
	Notes     []string       `json:"notes,omitempty" doc:"What to know before relying on that procedure, or why there is none."`
	Messages  int            `json:"message_count,omitempty" doc:"The length of the stored history at an end."`

	ReadOnly       bool `json:"read_only,omitempty" doc:"The message is a task that may change nothing. That holds for its whole conversation."`
	AwaitsHandBack bool `json:"awaits_hand_back,omitempty" doc:"The task goes on when a person takes its browser over and hands it back."`

	Files []Attachment `json:"files,omitempty" doc:"Those that came with a message."`
	Tabs  []TabTitle   `json:"tabs,omitempty" doc:"Those that a message named."`
	Tab   int          `json:"tab,omitempty" doc:"The tab of the person's own browser that a task begins in or, after a result, is in."`
}

func (s *Server) addEvents() {
	s.addEventSocket()
	op := operation("GET /v1/conversations/{id}/events", "Follow a conversation")
	op.Description = "Server-sent events, from the first or from the one after Last-Event-ID. Ids count up from 1 without gaps."
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: s.content("text/event-stream", Event{})}}
	huma.Register(s.API, op, func(ctx context.Context, in *struct {
		ID    string `path:"id"`
		After int    `header:"Last-Event-ID" minimum:"0"`
	}) (*huma.StreamResponse, error) {
		c, err := s.conversation(ctx, in.ID)
		if err != nil {
			return nil, explained(err)
		}
		c.refresh(ctx)
		return &huma.StreamResponse{Body: func(call huma.Context) {
			call.SetHeader("Content-Type", "text/event-stream")
			call.SetHeader("X-Accel-Buffering", "no")
			c.log.stream(ctx, call.BodyWriter().(http.ResponseWriter), in.After)
		}}, nil
	})
}
