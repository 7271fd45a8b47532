package browser

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// caughtRequest is a copy of a request that the result tells of, so that it can be read without the lock.
type caughtRequest struct {
	request
	late bool
}

// catchRequests copies the action's requests for the result, and decides what became of its writes. The caller holds the lock.
func (a *action) catchRequests() {
	requests := a.requests()
	formPosted := slices.ContainsFunc(requests, func(r *request) bool { return r.kind == "Document" && r.frame == a.tab.main.id && r.isWrite() })
	for _, r := range requests {
		r.told = true
		if r.kind == "Document" && r.frame == a.tab.main.id && r.failure != "" && r.failure != aborted {
			a.tab.activity.loadFailure = a.loadFailure(r.url, r.failure)
		}
		ownFrame := r.source.parent == nil || r.source.worker || r.frame == a.frame
		onArrival := r.kind != "Document" && !a.tab.activity.committed.IsZero() && r.began.After(a.tab.activity.committed)
		cutByForm := r.kind != "Document" && r.failure == aborted && formPosted // as a draft's request is
		if !r.isData() || r.isAnalytics() || !ownFrame || onArrival || cutByForm {
			continue
		}
		if r.isWrite() {
			a.result.Write = worse(a.result.Write, r.fate())
		} else if r.kind != "Document" {
			a.fetched = true
		}
		a.facts.caught = append(a.facts.caught, caughtRequest{request: *r})
	}
}

func (r *request) fate() Write {
	// One whose page went first, or that became a download, has left all the same.
	if r.status >= 400 || r.status == 0 && !r.cut {
		return WriteFailed
	}
	return WriteSent
}

func worse(a, b Write) Write {
	if a == WriteFailed || b == NoWrite {
		return a
	}
	return b
}

// These stand for the answer to a request that has none.
const (
	noAnswerYet   = "no answer yet"
	pageLeftFirst = "the page left before the answer"
)

func (r *request) wasBlocked() bool {
	return strings.HasPrefix(r.failure, "net::ERR_BLOCKED_BY_CLIENT")
}

func (r *request) answerText() string {
	switch {
	case r.status != 0:
		return strconv.Itoa(r.status)
	case r.wasBlocked():
		return "not sent"
	case r.failure != "":
		return r.failure
	case r.cut:
		return pageLeftFirst
	}
	return noAnswerYet
}

// requests lists those that the action caused. The caller holds the lock.
func (a *action) requests() []*request {
	t := a.tab
	recent := t.network.since(t.activity.began)
	earlier := t.network.requests[:len(t.network.requests)-len(recent)]
	return slices.DeleteFunc(slices.Clone(recent), func(r *request) bool {
		if r.source.parent != nil && !r.source.worker && r.frame != a.frame && r.kind != "Document" && !r.isWrite() {
			return true // another site's frame, busy on its own account
		}
		if r.kind == "Script" && r.loader == "" && !r.source.worker && !r.over() && !a.tab.hasWorker(r.id) {
			return true // a shared worker's script, whose end the page is never told of
		}
		// A long poll that was hanging before is the page's own, however often it is renewed.
		return a.others[r.url] || r.method == http.MethodGet && r.kind != "Document" && slices.ContainsFunc(earlier, func(old *request) bool {
			return old.givenUp && old.loader == r.loader && withoutQuery(old.url) == withoutQuery(r.url) && old.status == 0
		})
	})
}

// hasWorker reports whether a dedicated worker has the id, which the request for its script bears too.
func (t *tab) hasWorker(id string) bool {
	for _, target := range t.instance.targets {
		if target.id == id {
			return true
		}
	}
	return false
}

func (a *action) giveUpRequests() {
	for _, r := range a.requests() {
		r.givenUp = r.givenUp || r.awaited()
	}
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
