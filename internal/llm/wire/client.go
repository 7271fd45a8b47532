// Package wire is what the providers' clients share: HTTP, event streams, and the reading of failures.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/textutil"
)

// Endpoint is one model at one address.
type Endpoint struct {
	llm.Info
	BaseURL   string
	Key       string
	KeyName   string // where the user sets the key
	Bearer    bool   // the key is a bearer token, even for an API that has a header of its own
	Headers   map[string]string
	Timeout   time.Duration // the longest silence
	MaxOutput int
	Blind     bool           // known to refuse images
	Params    map[string]any // added to every body
	CAFile    string         // certificate authorities to trust besides the system's
	Platform  Platform       // nil unless the model is at a cloud
	Face      advice.Face    // words the fixes in errors
}

// Object is a JSON object under construction.
type Object = map[string]any

// Client talks to an endpoint. It sends each request once; retries are the router's job.
type Client struct {
	Endpoint
	refusals refusals
	reached  atomic.Bool // the address has answered at least once
}

// Call is one HTTP request.
type Call struct {
	Path    string            // after the base URL
	Headers map[string]string // nil sends the key as a bearer token
	Body    Object            // nil makes it a GET
}

const (
	defaultTimeout = 5 * time.Minute
	drainTimeout   = 100 * time.Millisecond
	maxErrorBody   = 64 << 10
	maxReply       = 256 << 20
)

// ErrDone is how an event handler says that the reply is whole.
var ErrDone = errors.New("the reply is whole")

var errSilent = errors.New("the endpoint fell silent")

// Stream makes a call and hands each event of the reply to handle, until that returns ErrDone or the reply ends.
// A reply that is one JSON document comes as one event named Whole.
func (c *Client) Stream(ctx context.Context, call Call, handle func(Event) error) error {
	call, body, err := c.encode(ctx, call)
	if err != nil {
		return err
	}
	record := llm.Recorder(ctx)
	if record == nil || body == nil {
		return c.send(ctx, call, body, &watch{}, handle)
	}
	seen := &watch{copy: new(bytes.Buffer)}
	started := time.Now()
	err = c.send(ctx, call, body, seen, handle)
	exchange := llm.Exchange{
		Provider: c.Provider, Model: c.Model, URL: c.Address(call.Path), Status: seen.status,
		Request: json.RawMessage(c.scrub(string(body))), Response: c.scrub(seen.copy.String()),
		Started: started, Took: time.Since(started).Milliseconds(),
	}
	if !seen.first.IsZero() {
		exchange.FirstByte = seen.first.Sub(started).Milliseconds()
	}
	if err != nil {
		exchange.Error = err.Error()
	}
	record(exchange)
	return err
}

// encode gives a call its final form, and its body as it will be sent.
func (c *Client) encode(ctx context.Context, call Call) (_ Call, body []byte, err error) {
	if c.Platform != nil {
		call.Body = maps.Clone(call.Body)
		if call, err = c.Platform.Adapt(ctx, call); err != nil {
			return call, nil, c.adopt(err)
		}
	}
	if call.Body == nil {
		return call, nil, nil
	}
	maps.Copy(call.Body, c.Params)
	if body, err = plainjson.Marshal(call.Body); err != nil {
		return call, nil, c.Fail(llm.BadRequest, "the request can't be encoded: "+err.Error())
	}
	return call, body, nil
}

// JSON makes a call whose reply is one document.
func (c *Client) JSON(ctx context.Context, call Call, into any) error {
	return c.Stream(ctx, call, func(event Event) error {
		if err := c.Decode(event.Data, into); err != nil {
			return err
		}
		return ErrDone
	})
}

// Decode reads an event. One that is not the JSON expected means that the reply can't be trusted to be whole.
func (c *Client) Decode(data []byte, into any) error {
	if err := json.Unmarshal(data, into); err != nil {
		return c.Fail(llm.CutStream, "the reply is garbled or broke off: "+err.Error())
	}
	return nil
}

func (c *Client) send(parent context.Context, call Call, body []byte, seen *watch, handle func(Event) error) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	seen.patience, seen.pause = c.Timeout, llm.Pauses(ctx)
	if seen.patience == 0 {
		seen.patience = defaultTimeout
	}
	seen.timer = time.AfterFunc(seen.patience, func() { cancel(errSilent) })
	defer seen.timer.Stop()

	err := c.exchange(ctx, call, body, seen, handle)
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case errors.Is(context.Cause(ctx), errSilent):
		failure := c.Fail(llm.Unavailable, "no answer from "+c.Address("")+" for "+seen.patience.String())
		failure.Final = true // another model may be tried, but nobody wants this wait twice
		failure.Fix = "if the model is just slow, raise providers." + c.Provider + ".timeout"
		return failure
	case llm.KindOf(err) != "":
		return err
	case seen.status == 0:
		return c.unreachable(err)
	}
	return c.Fail(llm.CutStream, "the reply broke off: "+err.Error())
}

func (c *Client) exchange(ctx context.Context, call Call, body []byte, seen *watch, handle func(Event) error) error {
	client, err := HTTPClient(c.CAFile)
	if err != nil {
		failure := c.Fail(llm.NoModel, "the file of certificate authorities can't be used: "+err.Error())
		failure.Fix = "give the path of a PEM file"
		return failure
	}
	request, err := c.newRequest(ctx, call, body)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.reached.Store(true)
	seen.status, seen.body = response.StatusCode, response.Body
	if strings.HasPrefix(response.Header.Get("Content-Type"), amazonEventStream) {
		seen.body = &amazonEvents{frames: response.Body}
	}
	if response.StatusCode/100 != 2 {
		text, _ := io.ReadAll(io.LimitReader(seen, maxErrorBody)) // the status is enough to go on
		return c.Explain(response.StatusCode, response.Header, text)
	}
	err = ReadEvents(seen, strings.Contains(response.Header.Get("Content-Type"), "ndjson"), handle)
	switch {
	case errors.Is(err, ErrDone):
		// Reading to the end lets the connection be used again.
		seen.patience = drainTimeout
		_, _ = io.CopyN(io.Discard, seen, 4096)
		return nil
	case errors.Is(err, errNotEvents):
		failure := c.Fail(llm.DeadEndpoint, c.Address(call.Path)+" answered with a web page, not with a model's reply")
		failure.Fix, failure.Final = fixBaseURL, true
		return failure
	}
	return err
}

func (c *Client) newRequest(ctx context.Context, call Call, body []byte) (*http.Request, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	base, query, hasQuery := strings.Cut(c.BaseURL, "?")
	address := strings.TrimRight(base, "/") + call.Path
	if hasQuery {
		address += "?" + query
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "errand")
	if call.Headers == nil && c.Key != "" && c.Platform == nil {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for _, headers := range []map[string]string{call.Headers, c.Headers} {
		for name, value := range headers {
			request.Header.Set(name, value)
		}
	}
	if c.Platform != nil {
		return request, c.adopt(c.Platform.Authorize(request, body))
	}
	return request, nil
}

// Address is the URL of a path, fit to be shown: without password or query.
func (c *Client) Address(path string) string {
	u, err := url.Parse(c.BaseURL)
	if err != nil || u.Host == "" {
		return path
	}
	return c.scrub(u.Scheme + "://" + u.Host + strings.TrimRight(u.Path, "/") + path)
}

// scrub hides the endpoint's credentials.
func (c *Client) scrub(text string) string {
	keys := []string{c.Key}
	if c.Platform != nil {
		keys = append(keys, c.Platform.Secrets()...)
	}
	for name, value := range c.Headers {
		if textutil.ContainsAny(strings.ToLower(name), "auth", "key", "token", "secret", "cookie") {
			keys = append(keys, strings.TrimPrefix(value, "Bearer "))
		}
	}
	var masker *secret.Masker
	return masker.WithKeys("[key]", keys...).Mask(text)
}

// watch reads a reply, limiting its size and its silences, and keeps a copy for the trace.
type watch struct {
	body     io.Reader
	pause    func()
	timer    *time.Timer
	patience time.Duration
	status   int
	size     int
	first    time.Time
	copy     *bytes.Buffer
}

func (w *watch) Read(p []byte) (int, error) {
	if w.pause != nil {
		w.pause()
	}
	// The clock runs only while we wait, so that a slow consumer is not taken for a silent server.
	w.timer.Reset(w.patience)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if w.copy != nil && n > 0 {
		if w.first.IsZero() {
			w.first = time.Now()
		}
		w.copy.Write(p[:n])
	}
	if w.size += n; w.size > maxReply {
		return n, errors.New("it is over the limit of 256 MiB")
	}
	return n, err
}
