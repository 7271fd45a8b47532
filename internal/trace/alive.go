package trace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// aliveFile is locked for as long as a trace is written. The system frees the lock however the process ends.
const aliveFile = "running.lock"

// markAlive waits a moment, since Crashed may be holding the lock. A trace does without one where there are no locks.
func (t *Trace) markAlive() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	t.alive = flock.New(filepath.Join(t.dir, aliveFile))
	_, _ = t.alive.TryLockContext(ctx, 5*time.Millisecond)
}

func (t *Trace) markEnded() {
	if t.alive != nil {
		_, _ = t.alive.Close(), os.Remove(t.alive.Path()) // a file that stays behind is not locked, and so says the same
	}
}

// Crashed reports whether the trace in a folder has no status and never will, since its process has died.
func Crashed(dir string) bool {
	lock := flock.New(filepath.Join(dir, aliveFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); !free && !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	info, found := Describe(dir) // it may just have ended
	return found && info.Status == ""
}
