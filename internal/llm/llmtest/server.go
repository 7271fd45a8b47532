package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

// API is a provider's dialect.
type API string

// The dialects that there are fakes of. Those after Anthropic are Chat Completions with one provider's habits.
const (
	Chat       API = "chat"
	Responses  API = "responses"
	Anthropic  API = "anthropic"
	Gemini     API = "gemini"
	OpenRouter API = "openrouter"
	Groq       API = "groq"
	DeepSeek   API = "deepseek"
	// Azure is a current OpenAI model at another address: it serves both APIs, and takes tools only on Responses.
	Azure API = "azure"
)

// APIs are all the dialects.
var APIs = []API{Chat, Responses, Anthropic, Gemini, OpenRouter, Groq, DeepSeek}

// Key is the only key that a fake from Serve accepts.
const Key = "sk-test-0123456789abcdef"

// dialect is one API as its server sees it.
type dialect interface {
	path() string
	// read checks a request as strictly as the provider does. It reports a fault by calling reject.
	read(header http.Header, body object) llm.Request
	begin(out *events)
	text(out *events, piece string)
	end(out *events, reply *llm.Reply)
	// failure gives an error's HTTP status and body.
	failure(err *llm.Error) (int, any)
}

// Fake serves a model, usually a scripted one, through a provider's API, and rejects what the provider rejects.
// The model's errors go out in the provider's words, and a prompt over the model's window overflows.
type Fake struct {
	// URL is the base URL, once Serve has started the fake.
	URL string
	// Name is the model that requests must ask for, and Key the key that they must carry. Empty accepts any.
	Name, Key string
	// Allowance, if set, makes the account small: the reply tokens that OpenRouter's balance affords, or Groq's tokens a minute.
	Allowance int

	api   API
	cloud string // the preset, if the fake is a cloud
	model llm.Model

	mu         sync.Mutex
	bodies     []json.RawMessage
	rejections []string
}

// NewFake makes a handler for /v1/…, or for a cloud's own paths.
func NewFake(api API, model llm.Model) *Fake {
	if cloud, ok := clouds[api]; ok {
		return &Fake{api: cloud.dialect, cloud: cloud.preset, Name: cloud.model, Key: Key, model: model}
	}
	return &Fake{api: api, model: model}
}

// Serve starts a fake on loopback until the test ends.
func Serve(t testing.TB, api API, model llm.Model) *Fake {
	fake := NewFake(api, model)
	fake.Name, fake.Key = cmp.Or(fake.Name, "fake-model"), Key
	if api == Anthropic {
		fake.Name = "fake-claude-5-5"
	}
	server := httptest.NewServer(fake)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	fake.URL = server.URL
	if fake.cloud == "" {
		fake.URL += "/v1"
	}
	return fake
}

// Config is the TOML that makes the fake a provider. Its model is then provider + "/" + f.Name.
func (f *Fake) Config(provider string) string {
	kind := fmt.Sprintf("preset = %q", f.api)
	switch f.api {
	case Chat, Responses:
		kind = fmt.Sprintf("api = %q", f.api)
	case Azure:
		kind = "" // like any address that errand knows nothing of
	}
	if f.cloud != "" {
		region := map[string]string{"bedrock": AWSRegion, "vertex": GoogleLocation}[f.cloud]
		kind = fmt.Sprintf("preset = %q\nregion = %q\nproject = %q", f.cloud, region, GoogleProject)
	}
	return fmt.Sprintf("[providers.%s]\n%s\nbase_url = %q\nkey = %q\n[models.\"%s/%s\"]\nwindow = %d\n",
		provider, kind, f.URL, f.Key, provider, f.Name, f.model.Info().Window)
}

// Open gives errand's real client for the fake.
func (f *Fake) Open(t testing.TB) llm.Model {
	t.Helper()
	cfg, err := config.Parse("", []byte(f.Config("fake")), func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	model, err := models.Open(context.Background(), cfg, "fake/"+f.Name)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// Bodies are the latest requests, up to a thousand, as they came.
func (f *Fake) Bodies() []json.RawMessage {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.bodies)
}

// Rejections say why requests were invalid or too long. A client may recover from one, so tests should look here.
func (f *Fake) Rejections() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.rejections)
}

func (f *Fake) dialect(path string) dialect {
	switch {
	case f.api == Responses, f.api == Azure && strings.HasSuffix(path, "/responses"):
		return &responsesDialect{late: f.api == Azure}
	case f.api == Anthropic:
		return &anthropicDialect{}
	case f.api == Converse:
		return &converseDialect{}
	}
	return &chatDialect{api: f.api, allowance: f.Allowance}
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d := f.dialect(r.URL.Path)
	if r.Method != http.MethodPost || f.cloud == "" && r.URL.Path != d.path() {
		http.NotFound(w, r)
		return
	}
	out := &events{w: w, amazon: f.cloud == "bedrock"}
	req, err := f.admit(d, r)
	if err == nil {
		err = f.answer(r.Context(), d, req, out)
	}
	if err == nil {
		return
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		w.Header().Set("X-Amzn-Errortype", refused.amazonType)
		writeJSON(w, refused.status, refused.body)
		return
	}
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		failure = &llm.Error{Kind: llm.Unavailable, Message: err.Error()}
	}
	status, body := d.failure(failure)
	amazon := amazonFailure(failure)
	if out.amazon {
		status, body = amazon.status, amazon.body
		w.Header().Set("X-Amzn-Errortype", amazon.amazonType)
	}
	switch {
	case failure.Kind == llm.CutStream, failure.Kind == llm.DeadEndpoint:
		panic(http.ErrAbortHandler)
	case out.started && out.amazon:
		out.frame("exception", strings.ToLower(amazon.amazonType[:1])+amazon.amazonType[1:], body)
	case out.started:
		out.fail(f.api, body)
	default:
		if failure.Wait > 0 && f.api != Gemini { // which says it only in the body
			w.Header().Set("Retry-After", strconv.FormatFloat(failure.Wait.Seconds(), 'f', -1, 64))
		}
		if failure.Final {
			w.Header().Set("X-Should-Retry", "false")
		}
		writeJSON(w, status, body)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (f *Fake) admit(d dialect, r *http.Request) (req llm.Request, err error) {
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return req, err
	}
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.bodies = append(f.bodies[max(len(f.bodies)-999, 0):], raw)
		switch thrown := recover().(type) {
		case nil:
		case *llm.Error:
			f.rejections, err = append(f.rejections, thrown.Message), thrown
		case *refusal:
			f.rejections, err = append(f.rejections, thrown.Error()), thrown
		default:
			panic(thrown)
		}
	}()
	key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if f.api == Anthropic {
		key = cmp.Or(r.Header.Get("X-Api-Key"), key)
	}
	if f.cloud == "" && f.Key != "" && key != f.Key {
		return req, &llm.Error{Kind: llm.BadKey, Message: key}
	}
	var body object
	require(json.Unmarshal(raw, &body) == nil, "We could not parse the JSON body of your request.")
	if f.cloud != "" {
		f.enterCloud(r, raw, body)
	}
	if f.Name != "" && body.text("model") != f.Name {
		return req, &llm.Error{Kind: llm.UnknownModel, Message: body.text("model")}
	}
	require(string(body["stream"]) == "true", "This fake only streams.")
	req = d.read(r.Header, body)
	if size, window := req.EstimateTokens(), f.model.Info().Window; window > 0 && size > window {
		panic(&llm.Error{Kind: llm.Overflow, Window: window, Message: fmt.Sprintf("%d tokens are over the window", size)})
	}
	return req, nil
}

func (f *Fake) answer(ctx context.Context, d dialect, req llm.Request, out *events) error {
	reply, err := f.model.Generate(ctx, req, func(piece string) {
		if !out.started {
			d.begin(out)
		}
		d.text(out, piece)
	})
	if err != nil {
		return err
	}
	if !out.started {
		d.begin(out)
	}
	d.end(out, reply)
	return nil
}

// events writes server-sent events.
type events struct {
	w       http.ResponseWriter
	started bool
	amazon  bool // events go out as chunks of Amazon's binary stream
}

func (e *events) raw(text string) {
	if !e.started {
		e.started = true
		e.w.Header().Set("Content-Type", "text/event-stream")
	}
	_, _ = io.WriteString(e.w, text+"\n\n") // a client that left is noticed through the context
	_ = http.NewResponseController(e.w).Flush()
}

func (e *events) data(value any) { e.raw("data: " + encode(value)) }

func (e *events) named(name string, value fields) {
	value["type"] = name
	if e.amazon {
		e.frame("event", "chunk", fields{"bytes": []byte(encode(value)), "p": "abcd"})
		return
	}
	e.raw("event: " + name + "\ndata: " + encode(value))
}

func (e *events) fail(api API, body any) {
	switch api {
	case Anthropic:
		e.named("error", body.(fields))
	case Responses:
		e.named("response.failed", fields{"response": fields{"status": "failed", "error": body.(fields)["error"]}})
	default:
		e.data(body)
	}
}
