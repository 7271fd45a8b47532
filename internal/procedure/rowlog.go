package procedure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

const rowLogVersion = 1

// RowState is how far a row has got.
type RowState string

// The states of a row. One that is to do has none.
const (
	RowToDo RowState = ""
	// RowUnsure is a row whose write may have left, though it never finished.
	RowUnsure RowState = "unsure"
	RowDone   RowState = "done"
)

// RowLog remembers which rows of one file a procedure has finished. A row is known by its values, not its place,
// so the file may be sorted or added to between runs.
type RowLog struct {
	logFile
	lock    *flock.Flock
	keys    map[int]string // by line
	entries map[string]entry
	// itemsDir has a log for each unfinished row in which a loop has written.
	itemsDir string
}

// Resume says what becomes of the rows that earlier runs finished.
type Resume int

// The ways to resume.
const (
	// IfAlike goes on only if the rows would get the same values as those did.
	IfAlike Resume = iota
	Regardless
	Restart
)

// entry is a line of the log. A head has only the version, the columns and digests of what all rows were given.
type entry struct {
	Version int               `json:"version,omitempty"`
	Columns []string          `json:"columns,omitempty"`
	Given   map[string]string `json:"given,omitempty"`
	Row     string            `json:"row,omitempty"`
	State   RowState          `json:"state,omitempty"`
	Answer  string            `json:"answer,omitempty"`
	// Lacks says why a row that ran to its end is only partial.
	Lacks string `json:"lacks,omitempty"`
	// Output is what a finished row collected or read.
	Output []Record `json:"output,omitempty"`
}

// OpenRowLog takes the log for these rows, which no other process then can. given is what all rows share:
// the other variables, and such settings as say where they are done.
func (s Store) OpenRowLog(p *Procedure, rows *Rows, given map[string]string, resume Resume) (_ *RowLog, err error) {
	base, err := s.progressPath(p, realPath(rows.File))
	if err != nil {
		return nil, err
	}
	path := base + ".jsonl"
	l := &RowLog{lock: flock.New(path + ".lock"), keys: map[int]string{}, entries: map[string]entry{}, itemsDir: base + ".items"}
	if locked, err := l.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another errand is working through %s with %s; wait for it to end", rows.File, p.Name)
	}
	defer func() {
		if err != nil {
			l.Close()
		}
	}()
	// A secret stays out, since even its hash could be guessed at.
	isSecret := func(name string) bool { return p.Variable(name) != nil && p.Variable(name).Secret }
	head := entry{Version: rowLogVersion, Columns: slices.DeleteFunc(slices.Sorted(slices.Values(rows.Columns)), isSecret), Given: map[string]string{}}
	for name, value := range given {
		if !isSecret(name) {
			head.Given[name] = digest(strings.TrimSuffix(value, "/"))
		}
	}
	if err := l.nameRows(rows, head.Columns); err != nil {
		return nil, err
	}
	data, err := readLog(path)
	if err != nil {
		return nil, err
	}
	if err := l.load(path, data, head, resume); err != nil {
		return nil, err
	}
	if resume == Restart {
		if err := os.RemoveAll(l.itemsDir); err != nil {
			return nil, err
		}
	}
	if !l.hasProgress() || resume == Restart {
		data = nil
	}
	err = l.open(path, len(data))
	if err == nil && (data == nil || resume == Regardless) {
		err = l.append(head)
	}
	return l, err
}

// nameRows gives each row its key. Equal rows are numbered.
func (l *RowLog) nameRows(rows *Rows, columns []string) error {
	equals := map[string][]Row{}
	for _, row := range rows.Rows {
		var cells []string
		for _, column := range columns {
			cells = append(cells, row.Values[column])
		}
		key := digest(cells...)
		equals[key] = append(equals[key], row)
		if len(columns) == 0 && len(row.Values) > 0 || !maps.Equal(equals[key][0].Values, row.Values) {
			return &Error{rows.File, row.Line, "only a secret tells this row from another, and secrets are not remembered; add a column for a variable that is none, such as an id"}
		}
		l.keys[row.Line] = fmt.Sprint(key, "-", len(equals[key]))
	}
	return nil
}

func (l *RowLog) load(path string, data []byte, now entry, resume Resume) error {
	var head entry
	for line := range bytes.Lines(data) {
		var e entry
		switch err := json.Unmarshal(line, &e); {
		case e.Version > rowLogVersion:
			return fmt.Errorf("%s was written by a newer errand: upgrade errand", path)
		case resume == Restart:
			return nil
		case err != nil:
			return fmt.Errorf("%s is damaged, so finished rows can't be told; --restart does all rows again", path)
		case e.Version > 0:
			head = e
		case e.State == RowToDo:
			delete(l.entries, e.Row)
		default:
			l.entries[e.Row] = e
		}
	}
	hasProgress := head.Version > 0 && l.hasProgress()
	if hasProgress && !slices.Equal(head.Columns, now.Columns) {
		return fmt.Errorf("the file had the columns %s when rows of it were done, so those can't be told now; put the columns back, or do all rows again with --restart", strings.Join(head.Columns, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(now.Given)) {
		if was := head.Given[name]; hasProgress && resume == IfAlike && was != "" && was != now.Given[name] {
			return fmt.Errorf("rows of this file were done with another value for %s; --restart does all rows with this one, and --keep-done only those that are left", name)
		}
	}
	return nil
}

// hasProgress reports whether a row is finished or unsure, or a loop in one has begun.
func (l *RowLog) hasProgress() bool {
	begun, _ := os.ReadDir(l.itemsDir) // there may be none
	return len(l.entries)+len(begun) > 0
}

func (l *RowLog) itemsPath(line int) string { return filepath.Join(l.itemsDir, l.keys[line]+".jsonl") }

// State gives how far the row at a line has got, and its answer if it is done.
func (l *RowLog) State(line int) (RowState, string) {
	e := l.entries[l.keys[line]]
	return e.State, e.Answer
}

// Lacks says why a finished row was only partial, if it was.
func (l *RowLog) Lacks(line int) string { return l.entries[l.keys[line]].Lacks }

// Output gives what a finished row collected or read.
func (l *RowLog) Output(line int) []Record { return l.entries[l.keys[line]].Output }

// Set is on disk when it returns.
func (l *RowLog) Set(line int, state RowState) error { return l.put(line, entry{State: state}) }

// Finish is Set for a row that ran to its end.
func (l *RowLog) Finish(line int, answer, lacks string, output ...Record) error {
	return l.put(line, entry{State: RowDone, Answer: answer, Lacks: lacks, Output: output})
}

func (l *RowLog) put(line int, e entry) error {
	if e.Row = l.keys[line]; e.Row == "" {
		return fmt.Errorf("no row begins at line %d", line)
	}
	l.entries[e.Row] = e
	err := l.append(e)
	if err == nil && e.State == RowDone {
		_ = os.Remove(l.itemsPath(line)) // few rows have one; without it, --redo repeats the whole row
	}
	return err
}

// Close lets other processes have the log.
func (l *RowLog) Close() {
	l.close()
	_ = l.lock.Close()
}
