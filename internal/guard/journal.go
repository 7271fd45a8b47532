package guard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/errand/errand/internal/plainjson"
)

// JournalVersion is the format of a journal's lines.
const JournalVersion = 1

// Basis says why a write was let through.
type Basis string

// The reasons to let a write through.
const (
	Unrestricted Basis = "unrestricted"
	Approved     Basis = "approved"
	// AsRead means that a rule takes the request for a read.
	AsRead Basis = "read"
)

// Entry is one line of a journal. It says that a request may have left, not that it arrived.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Basis   Basis     `json:"basis"`
	Rule    string    `json:"rule,omitempty"`
	Shown
}

// Journal keeps the writes that a guard lets through. A write that it can't keep is not sent.
type Journal interface {
	Add(ctx context.Context, entry Entry) error
}

// JournalFile is a Journal of JSON lines, made with its first entry. It is safe for concurrent use.
type JournalFile struct {
	Path string
	mu   sync.Mutex
}

// MoveTo changes the journal's path, unless it has an entry already.
func (j *JournalFile) MoveTo(path string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err := os.Stat(j.Path); err != nil {
		j.Path = path
	}
}

// Add returns once the entry is on the disk.
func (j *JournalFile) Add(_ context.Context, entry Entry) error {
	entry.Version, entry.Time = JournalVersion, time.Now().UTC()
	line, err := plainjson.Line(entry)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(j.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	before, err := file.Stat()
	if err == nil {
		if _, err = file.Write(line); err != nil {
			_ = os.Truncate(j.Path, before.Size()) // half a line would spoil the next
		}
	}
	return cmp.Or(err, file.Sync(), file.Close())
}

// ReadJournal gives a journal's entries. No file means no writes; a last line without its end was never acted on.
func ReadJournal(path string) (entries []Entry, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var entry Entry
		if err := json.Unmarshal(line, &entry); entry.Version > JournalVersion {
			return nil, fmt.Errorf("%s was written by a newer errand: upgrade", path)
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(entries)+1, err)
		}
		entries = append(entries, entry)
	}
	return entries, err
}
