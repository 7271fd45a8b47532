package intercept

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/disk"
)

// undoFileName is the file in a lasting profile that carries the changes still to be undone past the end of the process.
const undoFileName = "errand-undo.json"

// flushTime is how long a browser may take to write local storage to disk. If it is killed sooner, an undoing is lost.
const flushTime = 90 * time.Second

type undoFile struct {
	Version int       `json:"version"`
	Changes []*change `json:"changes"`
}

// undoList has the changes of ended jobs that are still to be undone, oldest first.
type undoList struct {
	changes []*change
	// unflushed have been undone, but stay in the file until flushed fires or the browser ends in order.
	unflushed []*change
	flushed   *time.Timer
	path      string    // empty without a lasting profile
	saved     []*change // what the file holds, which includes those of open jobs
}

func loadUndoList(profile string) undoList {
	if profile == "" {
		return undoList{}
	}
	path := filepath.Join(profile, undoFileName)
	file, _ := readUndoFile(path) // PrepareProfile has read it before
	return undoList{changes: file.Changes, path: path, saved: slices.Clone(file.Changes)}
}

func readUndoFile(path string) (file undoFile, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err == nil && (file.Version != 1 || slices.Contains(file.Changes, nil)) {
		err = errors.New("this version of errand did not write it")
	}
	if err != nil {
		return undoFile{}, fmt.Errorf("can't read %s (%w); if you delete it, a page may send a write that errand once stopped", path, err)
	}
	return file, nil
}

// AwaitsUndo reports whether a lasting profile has changes that are still to be undone.
func AwaitsUndo(profile string) bool {
	_, err := os.Stat(filepath.Join(profile, undoFileName))
	return profile != "" && err == nil
}

// PrepareProfile is for a lasting profile that is locked, and whose browser has yet to start with dataDir as its own folder.
// If changes wait to be undone, it unregisters the service workers, which background sync could otherwise wake first. Sites register them again.
func PrepareProfile(profile, dataDir string) error {
	file, err := readUndoFile(filepath.Join(profile, undoFileName))
	if len(file.Changes) == 0 {
		return err
	}
	workers := filepath.Join(dataDir, "Default", "Service Worker")
	return errors.Join(os.RemoveAll(filepath.Join(workers, "Database")), os.RemoveAll(filepath.Join(workers, "ScriptCache")))
}

// saveUndo brings the file up to date with what would have to be undone if the process ended now.
func (in *Interceptor) saveUndo() {
	list := &in.undo
	if list.path == "" {
		return
	}
	changes := slices.Concat(list.unflushed, list.changes)
	for c := range in.clients {
		changes = append(changes, c.job.storage.toUndo(lasting)...)
	}
	changes = slices.DeleteFunc(changes, func(ch *change) bool { return ch.isolation != "" })
	if slices.Equal(changes, list.saved) {
		return
	}
	var err error
	if len(changes) == 0 {
		err = os.Remove(list.path)
	} else {
		err = disk.Replace(list.path, []byte(literal(undoFile{Version: 1, Changes: changes})))
	}
	if err == nil { // otherwise it is tried again with the next change
		list.saved = changes
	}
}

// Undo gives the scripts that take out of the session's storage what ended jobs left queued there, by the origin
// at which each must run before any page does. Call done once they all have.
func (c *Client) Undo() (scripts map[string]string, done func()) {
	in := c.in
	in.mu.Lock()
	defer in.mu.Unlock()
	changes := slices.DeleteFunc(slices.Clone(in.undo.changes), func(ch *change) bool { return ch.isolation != c.isolation })
	return undoScripts(changes), func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.undo.changes = slices.DeleteFunc(in.undo.changes, func(ch *change) bool { return slices.Contains(changes, ch) })
		in.undo.unflushed = append(in.undo.unflushed, changes...)
		if in.undo.flushed == nil {
			in.undo.flushed = time.AfterFunc(flushTime, in.Flushed)
		}
		in.undo.flushed.Reset(flushTime)
	}
}

// Flushed forgets the changes that have been undone. It is for when the browser is about to end in order.
func (in *Interceptor) Flushed() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.undo.unflushed) > 0 && in.life.Err() == nil {
		in.undo.unflushed = nil
		in.undo.flushed.Stop()
		in.saveUndo()
	}
}

// UndoInTabs is Undo for the session storage of the present job, which lasts as long as each tab does.
func (c *Client) UndoInTabs() (scripts map[string]string) {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	return undoScripts(c.job.storage.toUndo(func(ch *change) bool { return !lasting(ch) }))
}

func undoScripts(changes []*change) map[string]string {
	byOrigin := map[string][]*change{}
	for _, ch := range changes {
		byOrigin[ch.Origin] = append(byOrigin[ch.Origin], ch)
	}
	scripts := map[string]string{}
	for origin, own := range byOrigin {
		scripts[origin] = "(() => {" + inject.Undo + "\n; return errandUndo(" + literal(own) + ") })()"
	}
	return scripts
}
