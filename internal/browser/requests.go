package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// noteRequests names the action's writes and failures, and decides what became of them. The caller holds the lock.
func (a *action) noteRequests() {
	const most = 4
	var lines, reads []string
	requests := a.requests()
	formPosted := slices.ContainsFunc(requests, func(r *request) bool { return r.kind == "Document" && r.frame == a.tab.main.id && r.isWrite() })
	for _, r := range requests {
		if r.kind == "Document" && r.frame == a.tab.main.id && r.failure != "" && r.failure != aborted {
			a.tab.activity.loadFailure = loadFailure(r.url, r.failure)
		}
		ownFrame := r.source.parent == nil || r.source.worker || r.frame == a.frame
		onArrival := r.kind != "Document" && !a.tab.activity.committed.IsZero() && r.began.After(a.tab.activity.committed)
		switch {
		case !r.isData() || r.isAnalytics() || !ownFrame || onArrival:
		case r.kind != "Document" && r.failure == aborted && formPosted: // such as a draft, which the form's own request cut short
		case r.isWrite():
			a.result.Write = worse(a.result.Write, r.fate())
			lines = append(lines, a.describeRequest(r))
		case r.kind == "Document":
		case r.status >= 400 || r.failure != "" && r.failure != aborted:
			a.fetched, lines = true, append(lines, a.describeRequest(r))
		default:
			a.fetched, reads = true, append(reads, a.describeRequest(r))
		}
	}
	a.quietReads = reads[:min(len(reads), 2)]
	if lines = slices.Compact(lines); len(lines) > most {
		lines = append(lines[:most-1], fmt.Sprintf("and %d more", len(lines)-most+1))
	}
	if len(lines) > 0 {
		a.note("request", "%s", strings.Join(lines, "; "))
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

func (a *action) describeRequest(r *request) string {
	return fmt.Sprintf("%s %s → %s", r.method, snapshot.Shorten(a.shortURL(r.url), 100), r.answerText())
}

func (r *request) answerText() string {
	switch {
	case r.status != 0:
		return strconv.Itoa(r.status)
	case strings.HasPrefix(r.failure, "net::ERR_BLOCKED_BY_CLIENT"):
		return "not sent"
	case r.failure != "":
		return r.failure
	case r.cut:
		return "the page left before the answer"
	}
	return "no answer yet"
}

// shortURL leaves out an origin that is the page's own. The caller holds the lock.
func (a *action) shortURL(address string) string {
	if page, err := url.Parse(a.tab.main.url); err == nil && page.Host != "" {
		if path, own := strings.CutPrefix(address, page.Scheme+"://"+page.Host+"/"); own {
			address = "/" + path
		}
	}
	return showURL(address)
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

// noteLateAnswers tells of writes that an earlier action stopped waiting for. The caller holds the lock.
func (a *action) noteLateAnswers() {
	for _, r := range a.tab.network.requests {
		if r.givenUp && r.isWrite() && (r.over() || r.status != 0) {
			r.givenUp, r.finished = false, true
			a.note("late", "%s", a.describeRequest(r))
			a.result.Write = worse(a.result.Write, r.fate())
		}
	}
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
