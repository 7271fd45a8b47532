package browser

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/guard"
)

// socketBinding is the function through which the guard script asks whether a message may be sent.
const socketBinding = "errandMaySend"

// guardSockets has a target hold its WebSocket messages, which the browser's own interception doesn't see.
func guardSockets(conn *cdp.Conn, session string, worker bool) {
	conn.Send(session, "Runtime.addBinding", cdp.Params{"name": socketBinding})
	if worker {
		conn.Send(session, "Runtime.evaluate", cdp.Params{"expression": inject.Guard})
	} else {
		conn.Send(session, "Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": inject.Guard, "runImmediately": true})
	}
}

func quoteJS(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}

// onSocketMessage answers the guard script of a page or a worker.
func (inst *instance) onSocketMessage(source *target, event cdp.Event) {
	on(event, func(e struct {
		Name, Payload string
		Context       int `json:"executionContextId"`
	}) {
		var message struct {
			ID, URL, Text string
			Partial       bool
		}
		if e.Name != socketBinding || json.Unmarshal([]byte(e.Payload), &message) != nil {
			return
		}
		var s *Session
		origin := attempt{kind: "WebSocket"}
		if source != nil {
			s, origin.tab = source.tab.session, source.tab
		} else if w := inst.shield.workers[event.Session]; w != nil {
			s = inst.masterOf(w)
		}
		answer := func(onward bool) {
			inst.conn.Send(event.Session, "Runtime.evaluate", cdp.Params{"expression": fmt.Sprintf("%s.answer(%s, %t)", inject.GuardAPI, quoteJS(message.ID), onward), "contextId": e.Context})
		}
		if s == nil || s.options.Write == nil {
			answer(source == nil)
			return
		}
		var ruledOut error
		if s.options.Request != nil {
			ruledOut = s.options.Request(message.URL)
		}
		write := &guard.Request{Method: guard.MethodSocket, URL: message.URL, Body: []byte(message.Text), Partial: message.Partial, Analytics: isTelemetry(origin.kind, message.URL)}
		inst.deliberate(s, true, func(ctx context.Context) func() {
			err := s.submit(ctx, write, origin, ruledOut)
			return func() { answer(err == nil) }
		})
	})
}
