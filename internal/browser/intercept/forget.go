package intercept

import (
	"maps"
	"time"
)

// lingerTime is how long a page or a worker that has gone still answers to its job.
// Chromium gives the last requests of a closed page 30 seconds.
//
// After that it must be forgotten. A job's rules refer to its whole record, and a browser may serve jobs for weeks.
const lingerTime = time.Minute

// later calls forget under the lock, when nothing that has gone by now can send any more.
func (in *Interceptor) later(forget func()) {
	time.AfterFunc(lingerTime, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		forget()
	})
}

func (in *Interceptor) removeTarget(t *Target) {
	delete(in.targets, t.session)
	in.later(func() {
		maps.DeleteFunc(in.frames, func(_ string, owner *Target) bool { return owner == t })
	})
}

func (in *Interceptor) removeWorker(gone *worker) {
	delete(in.workers, gone.session)
	in.later(func() {
		if !in.hasWorker(func(w *worker) bool { return w.id == gone.id }) {
			delete(in.formerJobs, gone.id)
		}
	})
}

// noteVisitor makes an ended job answer for the workers at a place. If none has shown itself after a while, the job left none.
func (in *Interceptor) noteVisitor(at place, j *job) {
	if !j.coversWorkers() {
		in.visitors[at] = &job{} // all that matters is that it had no rules for them
		return
	}
	in.visitors[at] = j
	in.later(func() {
		if in.visitors[at] == j && !in.hasWorker(func(w *worker) bool { return w.place == at }) {
			delete(in.visitors, at)
		}
	})
}

func (in *Interceptor) hasWorker(matches func(*worker) bool) bool {
	for _, w := range in.workers {
		if matches(w) {
			return true
		}
	}
	return false
}
