package procedure

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// logFile is a file of JSON lines that only grows. The logs of rows and of items are kept in one each.
type logFile struct{ file *os.File }

// readLog gives the whole lines of a log, and none if there is no log.
func readLog(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return data[:bytes.LastIndexByte(data, '\n')+1], nil // a line that a crash cut short was never acted on
}

// open keeps so many bytes of the file, and makes ready to add to them.
func (l *logFile) open(path string, keep int) (err error) {
	if l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if err = l.file.Truncate(int64(keep)); err == nil {
		_, err = l.file.Seek(int64(keep), io.SeekStart)
	}
	return err
}

// append adds a line, which is on disk when it returns.
func (l *logFile) append(entry any) error {
	line, err := json.Marshal(entry)
	if err == nil {
		_, err = l.file.Write(append(line, '\n'))
	}
	if err == nil {
		err = l.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("the record of what is finished can't be written: %w", err)
	}
	return nil
}

func (l *logFile) close() {
	if l.file != nil {
		_ = l.file.Close() // every line has been synced
	}
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}
