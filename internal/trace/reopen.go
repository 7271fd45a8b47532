package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Reopen goes on with the trace in a folder, for a run that is resumed. The caller sees to it that nobody else is writing there.
func Reopen(dir string, secrets []string) (*Trace, error) {
	info, found := Describe(dir)
	if !found || info.Version != Version {
		return nil, fmt.Errorf("%s has no trace that this errand can go on with", dir)
	}
	info.Status, info.Verified = "", false
	t := &Trace{dir: dir, idle: make(chan struct{}, 1), askedIn: map[string]int{}, info: info}
	t.keys = t.keys.WithKeys("[masked]", secrets...)
	calls, callsErr := wholeLines(t.Path())
	steps, stepsErr := wholeLines(filepath.Join(dir, stepsFile))
	t.info.Calls, t.steps = calls, steps
	t.markAlive()
	err := errors.Join(callsErr, stepsErr, t.writeInfo())
	if err == nil {
		t.file, err = os.OpenFile(t.Path(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		t.markEnded()
		return nil, err
	}
	return t, nil
}

// wholeLines counts a file's lines, and removes a last one that a crash has left unfinished.
func wholeLines(path string) (int, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return bytes.Count(data, []byte("\n")), os.Truncate(path, int64(bytes.LastIndexByte(data, '\n')+1))
}
