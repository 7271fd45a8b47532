package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/browser/snapshot"
)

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
		return "", &TargetError{Problem: aim.Stale, Message: e.node.Describe() + " has gone from the page; look again"}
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
