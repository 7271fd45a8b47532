package server

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/chatstore"
)

// A browser opens only six HTTP connections to a host, for all its tabs together. Streams of events would use them up,
// and no request, not even Stop, could be sent. WebSockets don't count among the six.

const eventsProtocol = "errand.events.v1"

// EventBatch is one message of the socket. One without events says that the viewer is up to date.
type EventBatch struct {
	Last   int               `json:"last" doc:"The id of the last event so far."`
	Events []json.RawMessage `json:"events" doc:"Each is an Event."`
}

func (s *Server) addEventSocket() {
	const path = "/v1/conversations/{id}/socket"
	s.Mount("GET "+path, http.HandlerFunc(s.serveEvents))
	op := operation("GET "+path, "Follow a conversation over a WebSocket")
	op.Description = "The same events as the stream has, in batches. It is for web pages, which have few HTTP connections."
	op.Parameters = []*huma.Param{
		{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}},
		{Name: "after", In: "query", Description: "The id of the last event that the viewer has.", Schema: &huma.Schema{Type: huma.TypeInteger}},
	}
	op.Responses = map[string]*huma.Response{"101": {Description: "Switching Protocols", Content: s.content("application/json", EventBatch{})}}
	s.openAPI().AddOperation(&op)
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.Atoi(r.URL.Query().Get("after"))
	if r.URL.Query().Has("after") && (err != nil || after < 0) {
		refuse(w, http.StatusUnprocessableEntity, "after must be the id of an event, or 0")
		return
	}
	c, err := s.conversation(r.Context(), r.PathValue("id"))
	if err != nil {
		refuse(w, http.StatusNotFound, err.Error())
		return
	}
	c.refresh(r.Context())
	// admit has checked the origin.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{eventsProtocol}, InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx := conn.CloseRead(s.life)
	c.log.follow(ctx, after, func(events []chatstore.Event) error {
		batch := EventBatch{Events: []json.RawMessage{}}
		for _, event := range events {
			batch.Events, after = append(batch.Events, event.Data), event.ID
		}
		batch.Last = after
		ctx, cancel := context.WithTimeout(ctx, sendPatience)
		defer cancel()
		return wsjson.Write(ctx, conn, batch)
	})
}
