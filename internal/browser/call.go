package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/browser/snapshot"
)

const (
	// hangTime is how long a page may leave a call unanswered before it counts as stuck.
	hangTime = 10 * time.Second
	// frameTime is the same for a frame that the action is not in.
	frameTime = 2 * time.Second
	// loadTime is how long a server may take to begin a page.
	loadTime = 30 * time.Second
	// objectGroup holds the page objects of one call, which are released together.
	objectGroup = "errand"
)

// obstacle says why the tab can't answer now, if it can't. The caller holds the lock.
func (t *tab) obstacle() error {
	switch {
	case t.link.dead():
		return cdp.ErrClosed
	case t.session.isStopped():
		return &refusal{err: ErrStopped}
	case t.crashed:
		return errCrashed
	case t.closed:
		return t.loss()
	case t.dialog != nil:
		return errDialog
	}
	return nil
}

// loss says how a tab that is closed to the session came to be. The caller holds the lock.
func (t *tab) loss() error {
	if t.fate == "" {
		return errTabClosed
	}
	return fmt.Errorf("%w %s", errTabLeft, t.fate)
}

// wait waits for a reply, racing it against everything that would keep it from coming.
func (t *tab) wait(ctx context.Context, call *cdp.Call, patience time.Duration, result any) error {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	wasLoading, from := false, time.Now()
	for {
		var err error
		var changed <-chan struct{}
		var loading *request
		t.locked(func() { err, changed, loading = t.obstacle(), t.session.changed(), t.main.loading })
		select {
		case <-call.Done():
			if failure := call.Wait(ctx, result); failure == nil || err == nil {
				return t.explain(failure)
			}
		default:
		}
		// Chrome holds calls back during a navigation, and that is no hang.
		switch {
		case err != nil:
			return err
		case loading != nil:
			timer.Reset(loadTime - t.session.since(loading.began))
		case wasLoading:
			from = time.Now()
			timer.Reset(patience)
		}
		wasLoading = loading != nil
		select {
		case <-call.Done():
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timer.C:
			switch left := patience - t.session.since(from); {
			case wasLoading && t.session.since(loading.began) >= loadTime:
				return errSlowLoad
			case !wasLoading && left <= 0:
				return errHung
			case !wasLoading: // a write was held meanwhile
				timer.Reset(left)
			}
		}
	}
}

var pageLeftSigns = []string{"Cannot find context", "context was destroyed", "uniqueContextId not found", "navigated or closed", "Promise was collected", "Could not find object", "Not attached to an active page"}

// explain turns the browser's words for a vanished document into errPageLeft.
func (t *tab) explain(err error) error {
	if err == nil {
		return nil
	}
	var obstacle error
	t.locked(func() { obstacle = t.obstacle() })
	if obstacle != nil && !errors.Is(obstacle, errDialog) {
		return obstacle
	}
	for _, sign := range pageLeftSigns {
		if strings.Contains(err.Error(), sign) {
			return errPageLeft
		}
	}
	if errors.Is(err, cdp.ErrDetached) {
		return errPageLeft
	}
	return err
}

func (t *target) call(ctx context.Context, method string, params cdp.Params, result any) error {
	return t.tab.wait(ctx, t.send(method, params), hangTime, result)
}

// pause waits until something happens in the session, or for a time at most.
func (t *tab) pause(ctx context.Context, changed <-chan struct{}, most time.Duration) error {
	timer := time.NewTimer(most)
	defer timer.Stop()
	select {
	case <-changed:
	case <-timer.C:
	case <-t.link.conn.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var err error
	t.locked(func() { err = t.obstacle() })
	return err
}

// until waits for a condition on what events write, and reports whether it came to hold in time.
func (t *tab) until(ctx context.Context, most time.Duration, holds func() bool) (bool, error) {
	for deadline := time.Now().Add(most); ; {
		var done bool
		var changed <-chan struct{}
		t.locked(func() { done, changed = holds(), t.session.changed() })
		if done || time.Now().After(deadline) {
			return done, nil
		}
		if err := t.pause(ctx, changed, time.Until(deadline)); err != nil {
			return false, err
		}
	}
}

// evaluation is the reply to Runtime.evaluate and Runtime.callFunctionOn.
type evaluation struct {
	Result struct {
		Type        string          `json:"type"`
		Value       json.RawMessage `json:"value"`
		Special     string          `json:"unserializableValue"`
		Description string          `json:"description"`
		Object      string          `json:"objectId"`
		Deep        struct {
			Value json.RawMessage `json:"value"`
		} `json:"deepSerializedValue"`
	} `json:"result"`
	Exception *struct {
		Text      string `json:"text"`
		Exception struct {
			Description string `json:"description"`
			Value       any    `json:"value"`
		} `json:"exception"`
	} `json:"exceptionDetails"`
}

// scriptError is an exception that a script threw.
type scriptError string

func (e scriptError) Error() string { return snapshot.Quote(snapshot.Shorten(string(e), 300)) }

func (e *evaluation) err() error {
	if e.Exception == nil {
		return nil
	}
	message, _, _ := strings.Cut(e.Exception.Exception.Description, "\n    at ")
	if message == "" {
		message = fmt.Sprint(e.Exception.Text, " ", e.Exception.Exception.Value)
	}
	return scriptError(message)
}

func (e *evaluation) decode(result any) error {
	if err := e.err(); err != nil || result == nil || e.Result.Value == nil {
		return err
	}
	return json.Unmarshal(e.Result.Value, result)
}

// deepValue is a string or a node in a deeply serialized array.
type deepValue struct {
	text    string
	backend int32
}

// asNodes asks for an array whose nodes come with their backend ids, which saves a call for each.
func asNodes(params cdp.Params) cdp.Params {
	delete(params, "returnByValue")
	params["objectGroup"] = objectGroup
	params["serializationOptions"] = cdp.Params{"serialization": "deep", "maxDepth": 1}
	return params
}

func (e *evaluation) nodes() ([]deepValue, error) {
	if err := e.err(); err != nil || e.Result.Deep.Value == nil {
		return nil, err
	}
	var items []struct {
		Type  string
		Value json.RawMessage
		Same  int `json:"weakLocalObjectReference"` // a node that comes again is written only once
	}
	err := json.Unmarshal(e.Result.Deep.Value, &items)
	values, known := make([]deepValue, len(items)), map[int]int32{}
	for i, item := range items {
		var node struct {
			Backend int32 `json:"backendNodeId"`
		}
		switch {
		case item.Type == "string":
			err = errors.Join(err, json.Unmarshal(item.Value, &values[i].text))
		case item.Type != "node":
		case item.Value == nil:
			values[i].backend = known[item.Same]
		default:
			err = errors.Join(err, json.Unmarshal(item.Value, &node))
			values[i].backend, known[item.Same] = node.Backend, node.Backend
		}
	}
	return values, err
}

func watchExpression(call string) string { return inject.API + "?." + call }

// watchCall builds the parameters that call the watch script in a frame.
func watchCall(f frame, call string) cdp.Params {
	return cdp.Params{"expression": watchExpression(call), "uniqueContextId": f.page.unique, "returnByValue": true, "awaitPromise": true, "silent": true}
}

// element is a node, held in its frame's isolated world. With no node it stands for the frame.
type element struct {
	node   *snapshot.Node
	frame  frame
	object string
}

func (t *tab) hold(ctx context.Context, n *snapshot.Node) (*element, error) {
	e, err := t.holdFrame(ctx, n.Doc.Frame)
	if err != nil {
		return nil, err
	}
	if !n.Doc.Is(e.frame.page.unique) {
		return nil, errPageLeft
	}
	e.node = n
	e.object, err = e.resolve(ctx, e.frame.isolated)
	return e, err
}

func (t *tab) holdFrame(ctx context.Context, id string) (*element, error) {
	f, ok := t.frameNow(id)
	if !ok {
		return nil, errPageLeft
	}
	if f.isolated.id != 0 {
		return &element{frame: f}, nil
	}
	// A document that was there before errand has no world of ours yet.
	var created struct {
		ID int `json:"executionContextId"`
	}
	if err := f.target.call(ctx, "Page.createIsolatedWorld", cdp.Params{"frameId": id, "worldName": isolatedWorld}, &created); err != nil {
		return nil, err
	}
	f.isolated.id = created.ID
	return &element{frame: f}, f.target.call(ctx, "Runtime.evaluate", cdp.Params{"expression": inject.Act, "contextId": created.ID}, nil)
}

func (e *element) resolve(ctx context.Context, in world) (string, error) {
	var resolved struct {
		Object struct {
			ID string `json:"objectId"`
		}
	}
	err := e.frame.target.call(ctx, "DOM.resolveNode", cdp.Params{"backendNodeId": e.node.Backend, "executionContextId": in.id, "objectGroup": objectGroup}, &resolved)
	if _, refused := errors.AsType[*cdp.Error](err); refused {
		return "", &TargetError{Problem: Stale, Message: e.node.Describe() + " has gone from the page; look again"}
	}
	return resolved.Object.ID, err
}

// params builds a call of one of the act script's functions, with the element (or null) as its first argument.
func (e *element) params(function string, args ...any) cdp.Params {
	arguments := []cdp.Params{{"value": nil}}
	if e.object != "" {
		arguments[0] = cdp.Params{"objectId": e.object}
	}
	for _, arg := range args {
		arguments = append(arguments, cdp.Params{"value": arg})
	}
	return cdp.Params{
		"functionDeclaration": "(...args) => " + inject.API + "." + function + "(...args)", "arguments": arguments,
		"executionContextId": e.frame.isolated.id, "returnByValue": true, "awaitPromise": true, "silent": true,
	}
}

// do calls a function of the act script and decodes what it returns into result, which may be nil.
func (e *element) do(ctx context.Context, result any, function string, args ...any) error {
	var reply evaluation
	if err := e.frame.target.call(ctx, "Runtime.callFunctionOn", e.params(function, args...), &reply); err != nil {
		return err
	}
	return reply.decode(result)
}

// find calls a function of the act script that returns elements, and gives their backend ids.
func (e *element) find(ctx context.Context, function string, args ...any) ([]deepValue, error) {
	var reply evaluation
	if err := e.frame.target.call(ctx, "Runtime.callFunctionOn", asNodes(e.params(function, args...)), &reply); err != nil {
		return nil, err
	}
	return reply.nodes()
}
