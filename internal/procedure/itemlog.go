package procedure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/advice"
)

const itemLogVersion = 1

// itemToRedo is the state of an item that a person wants done again, whatever speaks against it.
const itemToRedo RowState = "redo"

// ItemLog remembers the items for which the loops of one job have written. A job is a procedure with one set of values.
// One replay at a time uses it.
type ItemLog struct {
	logFile
	lock *flock.Flock
	// lasting says that it is read from disk, and so also speaks for earlier replays.
	lasting bool
	// prepare, if set, opens the file before the first line is added. Without it and a file, nothing is written.
	prepare func() error
	// onEnd, if set, is called once a replay has left nothing to do.
	onEnd func()

	entries map[string]map[string]*itemEntry // by loop and key
	numbers int                              // the highest so far
	// entered has the loops that this replay has reached.
	entered map[string]bool
}

// itemEntry is a line of the log. A later line for an item replaces the earlier.
type itemEntry struct {
	Loop string `json:"loop"`
	identity
	// Number is what a person calls the item by.
	Number int      `json:"number"`
	State  RowState `json:"state"`
	Label  string   `json:"label"`
	Page   int      `json:"page,omitempty"`
	// Doubt says why an item that was never begun is unsure.
	Doubt string `json:"doubt,omitempty"`
	// Rows are those that it collected.
	Rows []Record `json:"rows,omitempty"`

	// settled says that a replay has come to its end since.
	settled bool
	// metIn is the list in which this replay met the item, or nil.
	metIn *recogniser
}

// itemMark is any other line: the head with which each replay begins, or the note that a replay came to its end.
type itemMark struct {
	Version int `json:"version,omitempty"`
	// Keys are what the items of each loop are known by.
	Keys []string `json:"keys,omitempty"`
	End  bool     `json:"end,omitempty"`
}

// UnsureItem is an item whose write may have left, and that is not repeated.
type UnsureItem struct {
	// Number is the one that --redo and --mark-done take.
	Number int    `json:"number"`
	Item   string `json:"item"`
	Reason string `json:"reason"`
}

func newItemLog() *ItemLog {
	return &ItemLog{entries: map[string]map[string]*itemEntry{}, entered: map[string]bool{}}
}

// loopKeys lists what the items are known by, for each loop that keeps progress.
func loopKeys(p *Procedure) (keys []string) {
	for step := range nested(p.Steps) {
		if step.keepsProgress() {
			key, _ := step.keys(p)
			keys = append(keys, key)
		} else if step.Callee != nil {
			keys = append(keys, loopKeys(step.Callee)...)
		}
	}
	return keys
}

// readItemLog loads the log at a path. Nothing is written there before it is needed, and in a dry run never.
func readItemLog(path string, p *Procedure, restart, dryRun bool) (*ItemLog, error) {
	data, err := readLog(path)
	if err != nil {
		return nil, err
	}
	l, head := newItemLog(), itemMark{Version: itemLogVersion, Keys: loopKeys(p)}
	l.lasting = true
	if err := l.load(path, data, head.Keys, restart, p.Face); err != nil {
		return nil, err
	}
	if dryRun {
		return l, nil
	}
	if l.IsEmpty() && len(data) > 0 {
		data, err = nil, os.Remove(path)
	}
	l.prepare = func() error {
		if err := l.open(path, len(data)); err != nil {
			return err
		}
		return l.append(head)
	}
	return l, err
}

func (l *ItemLog) load(path string, data []byte, keys []string, restart bool, face advice.Face) error {
	var keysThen []string
	for line := range bytes.Lines(data) {
		var e struct {
			itemMark
			itemEntry
		}
		switch err := json.Unmarshal(line, &e); {
		case e.Version > itemLogVersion:
			return fmt.Errorf("%s was written by a newer errand: upgrade errand", path)
		case restart:
			return nil
		case err != nil || !slices.Contains([]RowState{RowToDo, RowUnsure, RowDone, itemToRedo}, e.State):
			return fmt.Errorf("%s is damaged, so finished items can't be told; %s", path, face.Say(advice.RestartItems))
		case e.Version > 0:
			keysThen = e.Keys
		case e.End:
			for _, entry := range l.all() {
				entry.settled = true
			}
		default:
			l.keep(&e.itemEntry)
		}
	}
	// A loop that is added after the others changes nothing for those.
	if !l.IsEmpty() && !slices.Equal(keysThen, keys[:min(len(keys), len(keysThen))]) {
		return fmt.Errorf("items were done when the loops knew them by %q, and now they do by %q, so those can't be told; %s",
			keysThen, keys, face.Say(advice.RestoreKeys))
	}
	return nil
}

func (l *ItemLog) entry(loop, key string) *itemEntry { return l.entries[loop][key] }

func (l *ItemLog) keep(e *itemEntry) {
	if l.entries[e.Loop] == nil {
		l.entries[e.Loop] = map[string]*itemEntry{}
	}
	l.entries[e.Loop][e.Key], l.numbers = e, max(l.numbers, e.Number)
	if e.State == RowToDo {
		delete(l.entries[e.Loop], e.Key)
	}
}

// all lists the entries by their numbers.
func (l *ItemLog) all() (entries []*itemEntry) {
	for _, loop := range l.entries {
		entries = slices.AppendSeq(entries, maps.Values(loop))
	}
	slices.SortFunc(entries, func(a, b *itemEntry) int { return a.Number - b.Number })
	return entries
}

// put is on disk when it returns.
func (l *ItemLog) put(e *itemEntry) error {
	if e.settled = false; e.Number == 0 {
		e.Number = l.numbers + 1
	}
	l.keep(e)
	return l.write(e)
}

func (l *ItemLog) write(line any) error {
	if prepare := l.prepare; prepare != nil {
		if err := prepare(); err != nil {
			return fmt.Errorf("the record of finished items can't be written: %w", err)
		}
		l.prepare = nil
	}
	if l.file == nil {
		return nil
	}
	return l.append(line)
}

// decide takes a person's word on unsure items, by their numbers.
func (l *ItemLog) decide(numbers []int, state RowState) error {
	entries := l.all()
	for _, number := range numbers {
		at := slices.IndexFunc(entries, func(e *itemEntry) bool { return e.Number == number })
		if at < 0 {
			return fmt.Errorf("no item has the number %d; a replay with the same values gives the numbers of those that are unsure", number)
		}
		if entries[at].State == RowDone {
			continue // so that the same command, given twice, repeats nothing
		}
		entries[at].State, entries[at].Doubt = state, ""
		if err := l.put(entries[at]); err != nil {
			return err
		}
	}
	return nil
}

// IsEmpty reports whether no item is on record.
func (l *ItemLog) IsEmpty() bool { return len(l.all()) == 0 }

// Unsure lists the items that wait for a person's word, also those that have left their list.
func (l *ItemLog) Unsure() (items []UnsureItem) {
	for _, e := range l.all() {
		if e.State == RowUnsure {
			items = append(items, UnsureItem{e.Number, e.Label, cmp.Or(e.Doubt, "it stopped after a write may have left")})
		}
	}
	return items
}

// hasDoubts reports whether an item is unsure in a loop that this replay has reached.
func (l *ItemLog) hasDoubts() bool {
	return slices.ContainsFunc(l.all(), func(e *itemEntry) bool { return e.State == RowUnsure && l.entered[e.Loop] })
}

// rowsOfUnmet gives what an unfinished earlier replay collected for items that this one has not met, since they have left their list.
func (l *ItemLog) rowsOfUnmet() (rows []Record) {
	for _, e := range l.all() {
		if e.State == RowDone && e.metIn == nil && !e.settled && !l.hasDoneOuter(e.Loop) {
			rows = append(rows, e.Rows...)
		}
	}
	return rows
}

// hasDoneOuter reports whether a loop ran within an item that is done, and whose rows so include its own.
func (l *ItemLog) hasDoneOuter(loop string) bool {
	for at := path.Dir(loop); len(at) > 1; at = path.Dir(at) {
		if outer := l.entry(path.Dir(at), path.Base(at)); outer != nil && outer.State == RowDone {
			return true
		}
	}
	return false
}

// end notes that a replay has left nothing to do.
func (l *ItemLog) end() (err error) {
	if slices.ContainsFunc(l.all(), func(e *itemEntry) bool { return !e.settled }) {
		err = l.write(itemMark{End: true})
	}
	if l.onEnd != nil {
		l.onEnd()
	}
	return err
}

// Close lets other processes have the log. It may be called on nil.
func (l *ItemLog) Close() {
	if l == nil {
		return
	}
	if l.close(); l.lock != nil {
		_ = l.lock.Close() // exit frees it too
	}
}
