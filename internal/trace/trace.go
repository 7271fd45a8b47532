// Package trace keeps what models were sent and what they replied, verbatim, in one folder for each run.
package trace

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
)

// Version is the format of the files of a trace.
const Version = 1

const (
	callsFile = "llm_calls.jsonl"
	infoFile  = "run.json"
	// closeGrace is how long Close waits for a cancelled request to be written.
	closeGrace = 250 * time.Millisecond
)

// Info is the content of run.json.
type Info struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Command string    `json:"command"`
	Task    string    `json:"task"`
	Started time.Time `json:"started"`
	// Conversation is the id of the one that the run is a turn of.
	Conversation string `json:"conversation,omitempty"`
	// Status is empty while the run lasts, and if it was killed.
	Status string `json:"status,omitempty"`
	// Verified is that of its last result.
	Verified bool      `json:"verified,omitempty"`
	Millis   int64     `json:"duration_ms,omitempty"`
	Calls    int       `json:"calls"`
	Usage    llm.Usage `json:"usage"`
}

// Note is what the caller knows of a request.
type Note struct {
	Purpose string     `json:"purpose,omitempty"` // "step" or "summary" in the loop; "criteria", "review" or "verdict" for the judge
	Parent  string     `json:"parent,omitempty"`  // the call that started this sub-agent
	Step    int        `json:"step,omitempty"`
	Page    *tool.Page `json:"page,omitempty"`
}

// Call is one line of llm_calls.jsonl.
type Call struct {
	Version int `json:"version"`
	Number  int `json:"n"`
	Note
	Model   string      `json:"model"`
	Started time.Time   `json:"started"`
	Millis  int64       `json:"duration_ms"`
	Request llm.Request `json:"request"`
	Reply   *llm.Reply  `json:"reply,omitempty"`
	Error   string      `json:"error,omitempty"`
	// Exchanges are the same on the wire, with every retry.
	Exchanges []llm.Exchange `json:"exchanges,omitempty"`
}

type noteKey struct{}

// SetVerified notes whether a verdict stands behind the run's result. Close stores it.
func (t *Trace) SetVerified(verified bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.info.Verified = verified
}

// NoteOf is the note that a context has, if any.
func NoteOf(ctx context.Context) Note {
	note, _ := ctx.Value(noteKey{}).(Note)
	return note
}

// WithNote has the requests made under the context recorded with a note.
func WithNote(ctx context.Context, note Note) context.Context {
	return context.WithValue(ctx, noteKey{}, note)
}

// Trace is a run's record while it is written. It is safe for concurrent use.
type Trace struct {
	dir     string
	keys    *secret.Masker
	conceal func(string) string

	mu      sync.Mutex
	info    Info
	file    *os.File
	alive   *flock.Flock
	err     error // the first failure to write
	pending int
	steps   int
	askedIn map[string]int // the turn of each tool call, by its id
	idle    chan struct{}  // gets a signal whenever pending falls to zero
}

// Start makes a trace in a new folder under root. The secrets are masked wherever they turn up.
func Start(root, command, task string, secrets []string) (*Trace, error) {
	suffix := make([]byte, 3)
	_, _ = rand.Read(suffix) // it never fails
	now := time.Now()
	id := now.UTC().Format("20060102-150405-") + hex.EncodeToString(suffix)
	t := &Trace{dir: filepath.Join(root, id), idle: make(chan struct{}, 1), askedIn: map[string]int{}, info: Info{Version: Version, ID: id, Command: command, Task: task, Started: now}}
	t.keys = t.keys.WithKeys("[masked]", secrets...)
	err := os.MkdirAll(t.dir, 0o700)
	if err == nil {
		t.markAlive()
		err = t.writeInfo()
	}
	if err == nil {
		t.file, err = os.OpenFile(t.Path(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		t.markEnded()
		return nil, err
	}
	return t, nil
}

// Path is that of the trace's llm_calls.jsonl.
func (t *Trace) Path() string { return filepath.Join(t.dir, callsFile) }

// ID names the trace to `errand trace`.
func (t *Trace) ID() string { return filepath.Base(t.dir) }

// IDOf gives the id of the trace whose llm_calls.jsonl is at path.
func IDOf(path string) string { return filepath.Base(filepath.Dir(path)) }

// Wrap gives a model whose every request and reply goes into the trace.
func (t *Trace) Wrap(model llm.Model) llm.Model { return recorded{model, t} }

type recorded struct {
	llm.Model
	trace *Trace
}

func (m recorded) Generate(ctx context.Context, request llm.Request, onText func(string)) (*llm.Reply, error) {
	m.trace.mu.Lock()
	m.trace.pending++
	m.trace.mu.Unlock()

	request = m.trace.concealed(request)
	call := Call{Version: Version, Model: m.Info().Name(), Started: time.Now(), Request: request}
	call.Note, _ = ctx.Value(noteKey{}).(Note)
	reply, err := m.Model.Generate(llm.WithRecorder(ctx, func(e llm.Exchange) { call.Exchanges = append(call.Exchanges, e) }), request, onText)
	call.Reply, call.Millis = reply, time.Since(call.Started).Milliseconds()
	if err != nil {
		call.Error = err.Error()
	}
	m.trace.add(call)
	return reply, err
}

func (t *Trace) add(call Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending--
	if t.pending == 0 {
		select {
		case t.idle <- struct{}{}:
		default:
		}
	}
	if t.file == nil {
		return
	}
	t.info.Calls++
	call.Number = t.info.Calls
	if call.Reply != nil {
		t.info.Usage.Add(call.Reply.Usage)
		for _, asked := range call.Reply.Message.Calls {
			t.askedIn[asked.ID] = call.Number
		}
	}
	line, err := plainjson.Line(call)
	if err == nil {
		_, err = t.file.Write(t.mask(line))
	}
	if err == nil {
		err = t.writeInfo()
	}
	t.note(err)
}

// Close notes how the run ended. It returns the first error met in writing, since a full disk must not end a run halfway.
func (t *Trace) Close(status string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for grace := time.After(closeGrace); t.pending > 0 && grace != nil; {
		t.mu.Unlock()
		select {
		case <-t.idle:
		case <-grace:
			grace = nil
		}
		t.mu.Lock()
	}
	if t.file == nil {
		return t.err
	}
	t.info.Status, t.info.Millis = status, time.Since(t.info.Started).Milliseconds()
	t.note(t.writeInfo())
	t.note(t.file.Close())
	t.file = nil
	t.markEnded()
	return t.err
}

func (t *Trace) writeInfo() error {
	data, err := plainjson.Line(t.info)
	if err != nil {
		return err
	}
	path := filepath.Join(t.dir, infoFile)
	if err := os.WriteFile(path+".draft", t.mask(data), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".draft", path)
}
