package procedure

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/disk"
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

// progressPath gives the path, without an extension, under which a procedure keeps its progress with a subject, such as a file of rows.
// Progress goes by the procedure's name, so that it outlasts a repair and a move. If another file of that name began it,
// and is still there, this one gets progress of its own.
func (s Store) progressPath(p *Procedure, subject string) (string, error) {
	dir, err := s.Home.Dir("procedures", "progress")
	if err != nil {
		return "", err
	}
	name, _, _ := strings.Cut(strings.ToLower(p.Name), "@")
	file := realPath(p.File)
	if s.holds(p) {
		file = realPath(s.Home.Path(current(name)))
	}
	byName, own := filepath.Join(dir, digest(name, subject)), filepath.Join(dir, digest(name, subject, unrevised(file)))
	if exists(own + ".owner") {
		return own, nil
	}
	path := byName
	switch owner, _ := os.ReadFile(byName + ".owner"); {
	case unrevised(string(owner)) == unrevised(file), len(owner) == 0 && exists(byName+".jsonl"): // an older errand noted no owner
		return byName, nil
	case exists(string(owner)):
		path = own
	}
	return path, disk.Replace(path+".owner", []byte(file))
}

// unrevised is what the paths of a file and of its repaired revisions, such as bill.yaml and bill@2.yaml, have in common.
func unrevised(path string) string {
	dir, name := filepath.Split(path)
	name, _, _ = strings.Cut(strings.TrimSuffix(name, filepath.Ext(name)), "@")
	return dir + name
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
