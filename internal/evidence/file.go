package evidence

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	// RecordVersion is the format of the lines of a record's file.
	RecordVersion = 1
	// maxStoredSource is how much of one page's text is stored, in bytes.
	maxStoredSource = 256 << 10
)

// OpenRecord reads the record in a file of JSON lines, and goes on with it. The file is made with its first line.
// Every line passes through mask, which hides secrets.
func OpenRecord(path string, mask func(string) string) (*Record, error) {
	r := &Record{file: recordFile{path: path, mask: mask}}
	r.catchUp()
	return r, r.file.err
}

// recordFile is the stored form of a Record, whose lock guards it. Without a path it stores nothing.
type recordFile struct {
	path string
	mask func(string) string
	// size is how much of the file has been read or written. torn says that a crash left its last line without an end.
	size int64
	torn bool
	err  error
}

// readNew gives the lines that have not been read or written yet. A damaged line is passed over.
func (f *recordFile) readNew() (changes []change) {
	if f.path == "" {
		return nil
	}
	data, err := readFrom(f.path, f.size)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.err = cmp.Or(f.err, err)
	}
	whole := bytes.LastIndexByte(data, '\n') + 1
	f.size += int64(whole)
	f.torn = whole < len(data)
	for line := range bytes.Lines(data[:whole]) {
		var c change
		err := json.Unmarshal(line, &c)
		if c.Version > RecordVersion {
			f.err = fmt.Errorf("%s was written by a newer errand: upgrade", f.path)
		} else if err == nil && !c.lacksSource() {
			changes = append(changes, c)
		}
	}
	return changes
}

// lacksSource reports whether a line has null in place of a page, which only damage causes.
func (c change) lacksSource() bool {
	return c.Begin != nil && slices.Contains(c.Begin.Sources, nil) || c.End != nil && slices.Contains(c.End.Sources, nil)
}

func readFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

func (f *recordFile) append(c change) {
	if f.path == "" {
		return
	}
	c.Version = RecordVersion
	if c.End != nil {
		c.End = c.End.shortened()
	}
	data, _ := json.Marshal(c) // plain data
	line := f.mask(string(data)) + "\n"
	if f.torn {
		line = "\n" + line
	}
	f.err = cmp.Or(f.err, f.write(line))
}

func (f *recordFile) write(line string) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(line); err == nil {
		f.size, err = file.Seek(0, io.SeekCurrent)
	}
	return cmp.Or(err, file.Close())
}

// shortened is the report as it is stored.
func (r *Report) shortened() *Report {
	shorten := func(source *Source) *Source {
		if source == nil || len(source.Text) <= maxStoredSource {
			return source
		}
		return &Source{URL: source.URL, InBrowser: source.InBrowser, Text: source.Text[:maxStoredSource]}
	}
	stored := *r
	stored.Before, stored.Shown, stored.Sources = shorten(r.Before), shorten(r.Shown), nil
	for _, source := range r.Sources {
		stored.Sources = append(stored.Sources, shorten(source))
	}
	return &stored
}
