package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/tool/rows"
)

const (
	// logFile, in a run's folder, has all that is needed to go on with the run, besides its record.
	logFile    = "job.jsonl"
	logVersion = 1
)

// logLine is one line of that file. It has one field besides its version.
type logLine struct {
	Version  int            `json:"version"`
	Order    *order         `json:"order,omitempty"`
	Message  *llm.Message   `json:"message,omitempty"`
	Context  *agent.Context `json:"context,omitempty"`
	Progress *progress      `json:"progress,omitempty"`
	Table    *rows.Table    `json:"table,omitempty"`
	// Sent is the fingerprint of a write that is about to leave.
	Sent string `json:"sent,omitempty"`
}

// order is what a run was asked to do, and the limits that it was given. Its permissions are not kept: they must be given again.
type order struct {
	Task    string     `json:"task"`
	URL     string     `json:"url,omitempty"`
	Schema  []byte     `json:"schema,omitempty"`
	File    string     `json:"file,omitempty"`
	WorkDir string     `json:"work_dir,omitempty"`
	Profile string     `json:"profile,omitempty"`
	Mode    guard.Mode `json:"mode,omitempty"`
	Only    []string   `json:"only,omitempty"`
}

// runLog appends to a run's logFile, and holds the lock that says that the run is alive. A nil one keeps nothing.
type runLog struct {
	lock *flock.Flock
	// mask hides secrets in each line.
	mask func(string) string

	mu   sync.Mutex
	file *os.File
	err  error // the first failure to write
}

// openLog takes the lock of the run in a folder.
func openLog(dir string) (*runLog, error) {
	lock := flock.New(filepath.Join(dir, "job.lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("run %s is still running", filepath.Base(dir)))
	}
	file, err := os.OpenFile(filepath.Join(dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &runLog{lock: lock, file: file}, nil
}

// note adds a line. A failure is kept for the transcript's next message, which then ends the run.
func (l *runLog) note(line logLine) {
	if l != nil {
		_ = l.add(line)
	}
}

func (l *runLog) add(line logLine) error {
	line.Version = logVersion
	text := l.mask(string(plainjson.Encode(line))) + "\n"
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		_, l.err = l.file.WriteString(text)
	}
	return l.err
}

// Append implements agent.Journal. Pictures are not kept.
func (l *runLog) Append(_ int, message llm.Message) error {
	message.Images = nil
	return l.add(logLine{Message: &message})
}

// SetContext implements agent.Journal.
func (l *runLog) SetContext(context agent.Context) error { return l.add(logLine{Context: &context}) }

func (l *runLog) close() {
	if l != nil {
		_, _ = l.file.Close(), l.lock.Close() // nothing is buffered, and the lock goes with the process at the latest
	}
}

// stoppedRun is a run as its log has it.
type stoppedRun struct {
	order
	dir      string
	log      *runLog
	history  agent.History
	progress progress
	table    *rows.Table
	sent     []string
	// answer is what the person says on resuming it.
	answer string
}

// loadRun takes over the run in a folder. The caller closes its log.
func loadRun(dir string) (*stoppedRun, error) {
	path := filepath.Join(dir, logFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s can't be resumed, because `errand run` did not start it; to continue a conversation, send another message", filepath.Base(dir))
	}
	log, err := openLog(dir)
	if err != nil {
		return nil, err
	}
	run := &stoppedRun{dir: dir, log: log}
	if err := run.read(path); err != nil {
		log.close()
		return nil, fmt.Errorf("run %s can't be resumed: %w", filepath.Base(dir), err)
	}
	return run, nil
}

func (r *stoppedRun) read(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// A kill may have left a last line unfinished. Nothing was done on the strength of it.
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for text := range bytes.Lines(data) {
		var line logLine
		switch err := json.Unmarshal(text, &line); {
		case line.Version > logVersion:
			return errors.New("it was begun by a newer errand: upgrade")
		case err != nil:
			return fmt.Errorf("%s is damaged: %w", path, err)
		case line.Order != nil:
			r.order = *line.Order
		case line.Message != nil:
			r.history.Messages = append(r.history.Messages, *line.Message)
		case line.Context != nil:
			r.history.Context = *line.Context
		case line.Progress != nil:
			r.progress = *line.Progress
		case line.Table != nil:
			r.table = line.Table
		case line.Sent != "":
			r.sent = append(r.sent, line.Sent)
		}
	}
	if r.Task == "" {
		return errors.New("it was stopped before it began; run the task again")
	}
	return os.Truncate(path, int64(len(data)))
}
