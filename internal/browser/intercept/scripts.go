package intercept

import (
	"encoding/json"
	"fmt"

	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/guard"
)

// The functions through which injected scripts report. A page can call the first two itself.
const (
	socketBinding   = "errandMaySend"
	storageBinding  = "errandStored"
	passwordBinding = "errandPassword"
)

// maxPasswords bounds the password fields whose values a client remembers.
const maxPasswords = 100

// bindGuard gives a strict job's target or worker its bindings, and returns the scripts that use them.
func (in *Interceptor) bindGuard(session string) (sources []string) {
	in.conn.Send(session, "Runtime.addBinding", bindingParams{Name: socketBinding})
	if !in.config.Launched {
		return []string{inject.Guard}
	}
	in.conn.Send(session, "Runtime.addBinding", bindingParams{Name: storageBinding})
	return []string{inject.Guard, inject.Stores}
}

func (in *Interceptor) guardWorker(session string) {
	for _, source := range in.bindGuard(session) {
		in.conn.Send(session, "Runtime.evaluate", evaluateParams{Expression: source})
	}
}

func (in *Interceptor) onBinding(session string, call bindingCall) {
	payload := []byte(call.Payload)
	switch call.Name {
	case socketBinding:
		var message socketMessage
		if json.Unmarshal(payload, &message) == nil {
			in.onSocketMessage(session, call.Context, message)
		}
	case storageBinding:
		var stored change
		if json.Unmarshal(payload, &stored) == nil {
			in.noteScriptChange(session, &stored)
		}
	case passwordBinding:
		var password struct{ Field, Value string }
		if t := in.targets[session]; t != nil && json.Unmarshal(payload, &password) == nil {
			t.job.client.notePassword(password.Field, password.Value)
		}
	}
}

// socketMessage is one that the guard script holds, since the browser's interception doesn't see WebSockets.
type socketMessage struct {
	ID, URL, Text string
	Partial       bool
}

func (in *Interceptor) onSocketMessage(session string, context int, message socketMessage) {
	answer := func(onward bool) {
		expression := fmt.Sprintf("%s.answer(%s, %t)", inject.GuardAPI, literal(message.ID), onward)
		in.conn.Send(session, "Runtime.evaluate", evaluateParams{Expression: expression, Context: context})
	}
	j := in.jobAt(session)
	switch {
	case j == nil:
		answer(in.workers[session] != nil)
		return
	case j.sealed || j.Write == nil:
		answer(!j.sealed)
		return
	}
	var denied error
	if j.Request != nil {
		denied = j.Request(message.URL)
	}
	request := &guard.Request{Method: guard.MethodSocket, URL: message.URL, Body: []byte(message.Text), Partial: message.Partial}
	request.Analytics = j.isAnalyticsService(message.URL)
	w := j.hold(request, source{target: in.targets[session], kind: kindSocket}, denied)
	in.tasks.Go(func() {
		err := w.askRules()
		in.conclude(j, w, err, func() { answer(err == nil) })
	})
}

// notePassword keeps the latest value of each password field, so that a write which carries one can be masked.
func (c *Client) notePassword(field, value string) {
	if _, known := c.passwords[field]; !known && len(c.passwords) >= maxPasswords {
		clear(c.passwords)
	}
	if value != "" { // a page may empty the field before it sends the value
		c.passwords[field] = value
	}
}
