package guard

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

// Journal is a file of JSON lines, made with its first entry. It is safe for concurrent use. A nil Journal keeps nothing.
type Journal struct {
	Path string
	mu   sync.Mutex
}

// Add returns once the entry is on the disk.
func (j *Journal) Add(entry Entry) error {
	if j == nil {
		return nil
	}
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
