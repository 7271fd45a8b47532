package intercept

import (
	"context"

	"github.com/errand/errand/internal/browser/inject"
)

// worker is a service worker or a shared worker, which belongs to an origin rather than to a tab.
type worker struct {
	place
	id, session string
	shared      bool
	// job is nil if no rules hold for the worker.
	job *job
	// A service worker that has stopped stays attached, and starts again for its next event.
	running, stopping bool
	held, guarded     bool
}

func (in *Interceptor) onAttached(parent string, e attachEvent) {
	if parent != "" || e.Info.Type == "page" {
		return
	}
	in.workers[e.Session] = &worker{
		place: place{e.Info.Context, Origin(e.Info.URL)}, id: e.Info.ID, session: e.Session, shared: e.Info.Type == "shared_worker",
	}
	in.onWorkerStarted(e.Session)
}

func (in *Interceptor) onWorkerStarted(session string) {
	if w := in.workers[session]; w != nil {
		w.running, w.guarded = true, false
		in.assign(w)
		in.conn.Send(session, "Runtime.runIfWaitingForDebugger", nil)
	}
}

func (in *Interceptor) onWorkerStopped(session string) {
	w := in.workers[session]
	if w == nil || !w.running {
		return
	}
	if len(in.formerJobs) >= maxRemembered {
		clear(in.formerJobs)
	}
	in.formerJobs[w.id] = w.job
	w.running, w.stopping, w.job = false, false, nil
	in.changed.Broadcast()
}

// formerJob gives the job of a request that a worker made before it ended, or nil. w is nil if the worker has gone for good.
// A worker that ends lets go of what it was holding, which then reaches the browser itself without a pass.
func (in *Interceptor) formerJob(w *worker, p *pausedRequest) *job {
	switch {
	case w == nil:
		return in.formerJobs[p.Frame]
	case !w.running, w.held && p.session == "" && p.isWrite():
		return in.formerJobs[w.id]
	}
	return nil
}

// jobFor picks the job that a worker answers to: the strictest open one that has been at its origin, or else the last that was.
func (in *Interceptor) jobFor(w *worker) *job {
	var found *job
	for c := range in.clients {
		j := c.job
		visited := c.context == w.context && (w.origin == "" || j.origins[w.origin])
		if visited && (found == nil || j.Strict || !found.coversWorkers()) {
			found = j
		}
	}
	if found == nil {
		found = in.visitors[w.place]
	}
	if found == nil || !found.coversWorkers() {
		return nil
	}
	return found
}

func (in *Interceptor) assignWorkers() {
	for _, w := range in.workers {
		if w.running {
			in.assign(w)
		}
	}
}

// assign puts a running worker under the job that it answers to. One that has worked for a sealed job is stopped first,
// so that nothing which that job set going passes to another.
func (in *Interceptor) assign(w *worker) {
	next := in.jobFor(w)
	if w.job != nil && w.job.sealed && next != w.job && in.stop(w) {
		return
	}
	w.job = next
	held, guarded := next != nil, next != nil && next.Strict
	if held && !w.held {
		in.hold(w.session, []string{kindAny})
	} else if w.held && !held {
		in.hold(w.session, nil)
	}
	if guarded && !w.guarded {
		in.guardWorker(w.session)
		in.conn.Send(w.session, "Network.enable", networkParams{}) // for noteResponse
	} else if w.guarded && !guarded {
		in.conn.Send(w.session, "Runtime.evaluate", evaluateParams{Expression: inject.GuardAPI + "?.lift()"})
	}
	w.held, w.guarded = held, guarded
}

// stop ends a worker, and reports whether it may. A shared worker doesn't start again by itself,
// so in a person's browser it is left to their tabs.
func (in *Interceptor) stop(w *worker) bool {
	if w.shared && !in.config.Launched {
		return false
	}
	if !w.stopping {
		w.stopping = true
		in.conn.Send("", "Target.closeTarget", targetParams{w.id})
	}
	return true
}

// stopWorkers returns when the job's workers have ended.
func (in *Interceptor) stopWorkers(ctx context.Context, j *job) {
	for _, w := range in.workers {
		if w.job == j {
			in.stop(w)
		}
	}
	in.await(ctx, func() bool {
		for _, w := range in.workers {
			if w.job == j && w.stopping {
				return false
			}
		}
		return true
	})
}

// workerOf gives the worker that made a request which is held at that worker or at the browser itself, or nil.
func (in *Interceptor) workerOf(p *pausedRequest) *worker {
	for _, w := range in.workers {
		if w.session == p.session || p.session == "" && w.id == p.Frame {
			return w
		}
	}
	return nil
}

// soleJob gives a strict job if nobody in the browser may write unasked, and otherwise nil.
func (in *Interceptor) soleJob() (found *job) {
	for c := range in.clients {
		if !in.config.Launched || !c.job.Strict {
			return nil
		}
		found = c.job
	}
	return found
}
