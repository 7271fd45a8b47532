package procedure

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/secret"
)

// These bound the receipt of a long loop or a talkative page. The journal has every write.
const (
	maxListedWrites = 200
	maxPageWrites   = 50
)

// byPage stands as the action of a write that no step set off, as in a run's receipt.
const byPage = "the page, by itself"

// receipt is the writes of a replay, as a run's receipt lists them.
type receipt struct {
	writes               []job.Write
	pageWrites, unlisted int
}

// gateLog collects the writes that the gate decides on. A step's own result lacks those that a page sends as it loads, or later.
type gateLog struct {
	mu      sync.Mutex // guards all below, since pages send at any time
	writes  []job.Write
	dropped int
}

// add takes a write. One that the running step set off has no Action yet.
func (l *gateLog) add(request *guard.Request, leaves bool) {
	if request.Analytics || request.TakenForRead {
		return
	}
	shown := request.Show()
	write := job.Write{Method: shown.Method, URL: secret.WithoutAccount(shown.URL), State: job.WriteSent}
	if request.Cause != guard.ByAction {
		write.Action = byPage
	}
	if !leaves {
		write.State, write.Reason = job.WriteStopped, "not sent"
	}
	for _, field := range shown.Fields {
		write.Fields = append(write.Fields, evidence.Field(field))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.writes) < maxListedWrites {
		l.writes = append(l.writes, write)
	} else {
		l.dropped++
	}
}

func (l *gateLog) take() (writes []job.Write, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	writes, dropped = l.writes, l.dropped
	l.writes, l.dropped = nil, 0
	return writes, dropped
}

// listWrites adds the writes since the last call to the receipt. requests are those that an action's result tells of, with their answers.
func (r *replay) listWrites(action string, requests []evidence.Request) {
	requests = slices.DeleteFunc(slices.Clone(requests), func(request evidence.Request) bool { return !request.Write })
	decided, dropped := r.gate.take()
	r.receipt.unlisted += dropped
	for _, write := range decided {
		at := slices.IndexFunc(requests, func(request evidence.Request) bool {
			return !request.Late && request.Method == write.Method && sameEndpoint(request.URL, write.URL)
		})
		if at >= 0 {
			r.listRequest(action, requests[at])
			requests = slices.Delete(requests, at, at+1)
			continue
		}
		write.Action = cmp.Or(write.Action, action)
		r.receipt.add(r.maskWrite(write))
	}
	for _, request := range requests {
		r.listRequest(action, request)
	}
}

func sameEndpoint(a, b string) bool {
	a, _, _ = strings.Cut(a, "?")
	b, _, _ = strings.Cut(b, "?")
	return a == b
}

func (r *replay) listRequest(action string, request evidence.Request) {
	write := r.maskWrite(job.Write{
		Action: action, Method: request.Method, URL: request.URL, Fields: request.Fields,
		State: job.StateOf(request), Status: request.Status, Reason: request.Problem,
	})
	list := &r.receipt
	unanswered := -1
	for i, other := range list.writes {
		awaitsAnswer := other.State == job.WriteUnknown || other.State == job.WriteSent && other.Status == 0
		if awaitsAnswer && other.Method == write.Method && other.URL == write.URL {
			unanswered = i
		}
	}
	switch {
	case request.Late && unanswered >= 0: // the answer to the latest such write
		earlier := &list.writes[unanswered]
		earlier.State, earlier.Status, earlier.Reason = write.State, write.Status, write.Reason
	case !request.Late || len(list.writes) < maxListedWrites:
		list.add(write)
	}
}

func (r *replay) maskWrite(write job.Write) job.Write {
	write.URL, write.Reason, write.Fields = r.mask(write.URL), r.mask(write.Reason), slices.Clone(write.Fields)
	for i, field := range write.Fields {
		write.Fields[i].Value = r.mask(field.Value)
	}
	return write
}

func (list *receipt) add(write job.Write) {
	if write.Action == byPage {
		list.pageWrites++
	}
	if len(list.writes) >= maxListedWrites || write.Action == byPage && list.pageWrites > maxPageWrites {
		list.unlisted++
		return
	}
	list.writes = append(list.writes, write)
}

// closeReceipt puts the writes into the result.
func (r *replay) closeReceipt() {
	r.listWrites(byPage, nil)
	r.result.Writes = r.receipt.writes
	if listed := len(r.receipt.writes); r.receipt.unlisted > 0 {
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf("only %d of %d writes are listed", listed, listed+r.receipt.unlisted))
	}
}

// WithReceipt gives the result as a run's would be: with its downloads among its files.
func (r *Result) WithReceipt() *job.Result {
	result := r.Result
	result.Files = slices.Clone(r.Files)
	for _, path := range r.Downloads {
		if about, err := os.Stat(path); err == nil {
			result.Files = append(result.Files, job.File{Path: path, Bytes: about.Size(), Downloaded: true})
		}
	}
	return &result
}
