package engine

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/guard"
)

// This file keeps a resumed or retried run from sending again what was sent before, whatever the model believes.

// noteSent logs a write that is about to leave, in case the run is resumed. That run may have to sign in again.
func (j *Job) noteSent(request *guard.Request) {
	if request.Cause != guard.ByPage && !request.Analytics && !request.SignIn {
		j.work.log.note(logLine{Sent: request.Fingerprint()})
	}
}

// refuseRepeats puts a reviewer before the job's own, if the run that it resumes or those that it retries have sent anything.
func (j *Job) refuseRepeats() error {
	if run := j.request.resumed; run != nil {
		j.addReviewer(&noRepeats{sent: run.sent, identify: (*guard.Request).Fingerprint, when: "before the run was stopped"})
	}
	retry := &noRepeats{identify: func(request *guard.Request) string { return request.Show().Likeness() }, when: "in the earlier try"}
	for _, run := range j.request.Retries {
		entries, err := guard.ReadJournal(filepath.Join(TraceRoot(j.cfg), run, journalFile))
		if err != nil {
			return err
		}
		written := map[string]bool{}
		for _, entry := range entries {
			if entry.Basis == guard.AsRead {
				continue
			}
			retry.sent = append(retry.sent, entry.Likeness())
			if host := guard.HostOf(entry.URL); !written[host] {
				retry.firsts, written[host] = append(retry.firsts, entry.Likeness()), true
			}
		}
	}
	j.addReviewer(retry)
	return nil
}

func (j *Job) addReviewer(r *noRepeats) {
	if len(r.sent) == 0 {
		return
	}
	r.face, r.next = j.cfg.Face, j.guarding.Reviewer
	r.routine, r.refused = map[string]bool{}, map[string]bool{}
	j.guarding.Reviewer = r
}

// noRepeats is the reviewer that refuses a repeat.
type noRepeats struct {
	// sent has what identify gave for each earlier request, and when says when they left.
	sent     []string
	identify func(*guard.Request) string
	when     string
	// firsts are those of sent that came first at their host. Only such a one can have been a sign-in.
	firsts []string
	face   advice.Face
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
	if request.SignIn && slices.Contains(r.firsts, id) || request.Cause == guard.ByPerson || !slices.Contains(r.sent, id) {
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
	case request.Cause == guard.AfterAction: // a page's timer that tries again is no reason to ask
		return &guard.Refusal{Reason: reason + " (" + r.face.Say(advice.AllowRead) + ")"}
	case r.refused[id]:
		return &guard.Objection{Reason: reason}
	}
	r.refused[id] = true
	return &guard.Refusal{Reason: reason + "; look at the site to see whether it took effect"}
}
