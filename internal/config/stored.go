package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

var (
	// ErrNewer is the refusal of a file in a format that only a later errand knows.
	ErrNewer = errors.New("was written by a newer errand, and is left as it is: upgrade errand")
	// ErrDamaged is the refusal of a file that does not parse. It leaves out the parser's words, which could quote a secret.
	ErrDamaged = errors.New("is not valid: mend or delete the file")
)

// ReadJSON reads a file of the home whose "version" is at most the one given.
// Besides the system's errors, such as fs.ErrNotExist, it gives ErrNewer and ErrDamaged.
func (h Home) ReadJSON(name string, version int, into any) error {
	path := h.Path(name)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	// The version is read alone, since a newer format may give the other keys new shapes.
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > version {
		return fmt.Errorf("%s %w", path, ErrNewer)
	}
	if json.Unmarshal(data, into) != nil {
		return fmt.Errorf("%s %w", path, ErrDamaged)
	}
	return nil
}

// WriteJSON is WriteFile for a value, which must hold its "version".
func (h Home) WriteJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return h.WriteFile(name, append(data, '\n'))
}

// Lock keeps other processes from changing a file of the home between a read and a write.
func (h Home) Lock(name string) (unlock func(), err error) {
	if _, err := h.Dir(name, ".."); err != nil {
		return nil, err
	}
	lock := flock.New(h.Path(name + ".lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
