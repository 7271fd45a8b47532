package browser

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
)

const (
	// maxRequests is how many requests a tab remembers.
	maxRequests = 1000
	// maxEagerReply is the size of the largest answer to a write that is asked for as it ends, so that no result waits for it.
	maxEagerReply = 4 << 10
	// A response that nobody reads never ends, so silence ends the wait for it: sooner if no data has come at all.
	unreadSilence, streamSilence = 120 * time.Millisecond, time.Second
)

// request is one HTTP exchange. A redirect ends it and begins another under the same id.
type request struct {
	number            int
	id, frame, loader string
	source            *target
	kind              string // Document, XHR, Fetch, Script and so on
	method, url       string
	body              string
	hasBody           bool // also if the browser left it out for its size
	headers           map[string]string
	toAnalytics       bool     // it goes to an analytics service
	from              *request // that redirected here

	began, heard    time.Time
	status          int
	mime            string
	responseHeaders map[string]string
	received        int // bytes
	streaming       bool
	finished        bool
	reply           *cdp.Call // for the body, if that was asked for at once
	failure         string
	cut             bool // its page went first
	givenUp         bool // an action stopped waiting for it, and its end is news
	told            bool // an action took it for its own, or its failure has been reported
	toldPending     bool // it has been reported as having no answer yet
}

func (r *request) over() bool { return r.finished || r.failure != "" || r.cut }

// awaited reports whether the page may yet change because of this request.
func (r *request) awaited() bool {
	switch {
	case r.over() || r.givenUp || r.isAnalytics():
		return false
	case r.kind == "Fetch" && r.status != 0 && r.streaming:
		return time.Since(r.heard) < streamSilence
	case r.kind == "Fetch" && r.status != 0:
		return time.Since(r.heard) < unreadSilence && header(r.responseHeaders, "Content-Length") != "0" && r.status != http.StatusNoContent
	}
	return r.isData() || r.kind == "Script" || r.kind == "Stylesheet"
}

func (r *request) isData() bool { return r.kind == "Document" || r.kind == "XHR" || r.kind == "Fetch" }

// isAnalytics recognises the requests by which pages report on their visitors, which are neither awaited nor counted as writes.
// A beacon is among them here, since no page waits for its answer. The rules see it as a write.
func (r *request) isAnalytics() bool {
	return r.kind == "Ping" || r.kind == "CSPViolationReport" || r.toAnalytics
}

func (r *request) isWrite() bool {
	return r.isData() && !intercept.IsSafeMethod(r.method) && !r.isAnalytics()
}

// compact copies headers for the log: the decoder makes each map with room for 64, which takes 4 KB.
func compact(headers map[string]string) map[string]string { return maps.Collect(maps.All(headers)) }

func header(headers map[string]string, name string) string {
	for key, value := range headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

type networkLog struct {
	requests  []*request
	open      map[string]*request
	count     int
	pageStart int // the number of the first request of the present page
	ends      int // counts the moments at which a page was given something to act on
}

func (n *networkLog) find(id string) *request {
	for _, r := range slices.Backward(n.requests) {
		if r.id == id {
			return r
		}
	}
	return nil
}

func (n *networkLog) since(began time.Time) []*request {
	first, _ := slices.BinarySearchFunc(n.requests, began, func(r *request, at time.Time) int { return r.began.Compare(at) })
	return n.requests[first:]
}

func (n *networkLog) turnPage(document *request) {
	n.pageStart = n.count + 1
	for ; document != nil; document = document.from {
		n.pageStart = document.number
	}
}

func (n *networkLog) forgetEnded() {
	n.requests = slices.DeleteFunc(n.requests, func(r *request) bool { return n.open[r.id] != r })
}

func (n *networkLog) cutOff(affected func(*request) bool) {
	for id, r := range n.open {
		if affected(r) {
			r.cut = true
			delete(n.open, id)
		}
	}
}

type response struct {
	Status  int               `json:"status"`
	Mime    string            `json:"mimeType"`
	Headers map[string]string `json:"headers"`
}

func (r *request) answer(with *response) {
	r.status, r.mime, r.responseHeaders, r.heard = with.Status, with.Mime, compact(with.Headers), time.Now()
}

type networkEvent struct {
	ID      string `json:"requestId"`
	Loader  string `json:"loaderId"`
	Frame   string `json:"frameId"`
	Kind    string `json:"type"`
	Request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Body    string            `json:"postData"`
		HasBody bool              `json:"hasPostData"`
		Headers map[string]string `json:"headers"`
	} `json:"request"`
	Redirect *response `json:"redirectResponse"`
	Response *response `json:"response"`
	Length   int       `json:"dataLength"`
	Error    string    `json:"errorText"`
	Blocked  string    `json:"blockedReason"`
}

func (t *target) onNetwork(event cdp.Event) {
	tab, log := t.tab, &t.tab.network
	update := func(apply func(*request, networkEvent)) {
		on(event, func(e networkEvent) {
			r := log.open[e.ID]
			if r == nil {
				return
			}
			wasAwaited := r.awaited()
			if apply(r, e); r.over() {
				delete(log.open, e.ID)
			}
			if wasAwaited {
				log.ends++
				tab.session.notify()
			}
		})
	}
	switch event.Method {
	case "Network.requestWillBeSent":
		on(event, t.onRequest)
	case "Network.responseReceived":
		update(func(r *request, e networkEvent) { r.answer(cmp.Or(e.Response, &response{})) })
	case "Network.dataReceived":
		update(func(r *request, e networkEvent) {
			r.heard, r.streaming, r.received = time.Now(), true, r.received+e.Length
		})
	case "Network.loadingFinished":
		update(func(r *request, _ networkEvent) {
			r.finished = true
			if r.isWrite() && r.hasShortReply() && r.received <= maxEagerReply {
				r.reply = r.askForBody()
			}
		})
	case "Network.loadingFailed":
		update(func(r *request, e networkEvent) {
			r.failure = cmp.Or(e.Error, e.Blocked, "failed")
			// Any other failure goes on to show an error page.
			if f := tab.frames[r.frame]; f != nil && f.loading == r && (r.failure == aborted || f != tab.main) {
				f.arrived()
			}
		})
	case "Network.webSocketFrameSent":
		tab.activity.noteSocketMessage(event)
		tab.session.writesSent.Add(1)
	case "Network.webSocketFrameReceived":
		if !tab.activity.socketSent.IsZero() {
			tab.activity.socketSent = time.Time{}
			log.ends++
			tab.session.notify()
		}
	}
}

const aborted = "net::ERR_ABORTED"

func (t *target) onRequest(e networkEvent) {
	if !strings.HasPrefix(e.Request.URL, "http") && e.Kind != "Document" {
		return
	}
	log := &t.tab.network
	if e.Redirect != nil && header(e.Redirect.Headers, intercept.ResumeHeader) != "" {
		return // the same request goes on
	}
	log.count++
	r := &request{
		number: log.count, id: e.ID, frame: e.Frame, loader: e.Loader, source: t, kind: e.Kind,
		method: e.Request.Method, url: e.Request.URL, body: e.Request.Body, hasBody: e.Request.HasBody,
		headers: compact(e.Request.Headers), began: time.Now(),
	}
	if e.Kind == "Document" {
		t.interception.Loading(r.url)
	} else {
		r.toAnalytics = intercept.ReportsOnVisitor(t.tab.main.url, r.url)
	}
	if earlier := log.open[e.ID]; earlier != nil && e.Redirect != nil {
		earlier.answer(e.Redirect)
		earlier.finished, r.from = true, earlier
	}
	if len(log.requests) >= maxRequests {
		dropped := log.requests[:maxRequests/4]
		log.cutOff(func(old *request) bool { return old.number <= dropped[len(dropped)-1].number })
		log.requests = slices.Delete(log.requests, 0, len(dropped))
	}
	log.requests, log.open[e.ID] = append(log.requests, r), r
	if e.Kind == "Document" && e.ID == e.Loader {
		f := t.tab.frame(e.Frame)
		f.loading, f.requested = r, time.Time{}
		t.tab.session.notify()
	}
}
