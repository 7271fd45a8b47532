package engine

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/internal/guard"
)

// This file keeps a resumed or retried run from sending again what was sent before, whatever the model believes.

// noteSent logs a write that is about to leave, in case the run is resumed.
func (j *Job) noteSent(request *guard.Request) {
	if request.Cause != guard.ByPage && !request.Analytics {
		j.work.log.note(logLine{Sent: request.Fingerprint()})
	}
}

// refuseRepeats puts a reviewer before the job's own, if the run that it resumes or those that it retries have sent anything.
func (j *Job) refuseRepeats() error {
	if run := j.request.resumed; run != nil {
		j.refuseRepeatsOf(run.sent, (*guard.Request).Fingerprint, "before the run was stopped")
	}
	var sent []string
	for _, run := range j.request.Retries {
		entries, err := guard.ReadJournal(filepath.Join(TraceRoot(j.cfg), run, journalFile))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Basis != guard.AsRead {
				sent = append(sent, entry.Likeness())
			}
		}
	}
	j.refuseRepeatsOf(sent, func(request *guard.Request) string { return request.Show().Likeness() }, "in the earlier try")
	return nil
}

func (j *Job) refuseRepeatsOf(sent []string, identify func(*guard.Request) string, when string) {
	if len(sent) > 0 {
		j.guarding.Reviewer = &noRepeats{sent: sent, identify: identify, when: when, next: j.guarding.Reviewer, routine: map[string]bool{}, refused: map[string]bool{}}
	}
}

// noRepeats is the reviewer that refuses a repeat.
type noRepeats struct {
	// sent has what identify gave for each earlier request, and when says when they left.
	sent     []string
	identify func(*guard.Request) string
	when     string
	// next is the judge, or nil.
	next guard.Reviewer

	mu sync.Mutex // guards the sets below, which hold some of sent
	// routine are those that a page sends without any input, such as its heartbeat.
	routine, refused map[string]bool
}

// Review implements guard.Reviewer.
func (r *noRepeats) Review(ctx context.Context, request *guard.Request) error {
	if err := r.check(request); err != nil || r.next == nil {
		return err
	}
	return r.next.Review(ctx, request)
}

// check refuses a repeat once. If the model tries again, the person decides: the first may never have arrived.
func (r *noRepeats) check(request *guard.Request) error {
	id := r.identify(request)
	if request.SignIn || request.Cause == guard.ByPerson || !slices.Contains(r.sent, id) {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	reason := "the very same request left " + r.when
	switch {
	case request.Cause == guard.ByPage:
		r.routine[id] = true
		return nil
	case request.Cause == guard.AfterAction && (r.routine[id] || request.IsGraphQLQuery()):
		return nil
	case request.Cause == guard.ByAction && r.refused[id]: // a page's timer that tries again is no reason to ask
		return &guard.Objection{Reason: reason}
	}
	r.refused[id] = true
	return &guard.Refusal{Reason: reason + "; look at the site to see whether it took effect"}
}
