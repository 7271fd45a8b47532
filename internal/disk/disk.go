// Package disk reads and writes whole files with care.
package disk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// Replace writes a file in one step, for its owner only, so that a crash leaves the old one or the new. Its folder must exist.
func Replace(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// ReadUpTo reads a byte more than the limit, by which the caller can tell that it was passed.
func ReadUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}
