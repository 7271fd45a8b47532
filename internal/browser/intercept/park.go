package intercept

import (
	"net/http"
	"strings"
	"time"
)

// A browser sends the requests that it holds when its debugger goes: when a person cancels the debugging bar, or errand is killed.
// One that errand launched dies first. In any other, a write that has to wait is parked: it goes on to an address that
// can't be loaded, and is held again with that failure, which is then all that the browser could let go.
// To send the write after all, the failure is replaced by a redirect to its true address.

const (
	// parkAfter spares the redirect to writes that are decided at once.
	parkAfter = 50 * time.Millisecond
	// parkingPath follows "blob:" and the write's own origin, since a redirect from another would blank its Origin header.
	parkingPath = "/errand-parked"
	// ResumeHeader marks the redirect that resumes a parked write. No server sent it.
	ResumeHeader = "X-Errand-Resumed"
)

// askAndPark asks the rules about a write, and parks it if need be. It gives the function that answers the browser.
func (in *Interceptor) askAndPark(w *write, p *pausedRequest) (answer func(*pausedRequest, bool), err error) {
	if in.config.Launched || !w.job.Strict {
		return in.release, w.askRules()
	}
	verdict := make(chan error, 1)
	in.tasks.Go(func() { verdict <- w.askRules() })
	select {
	case err := <-verdict:
		return in.release, err
	case <-time.After(parkAfter):
	}
	parked := make(chan struct{})
	in.mu.Lock()
	in.parked[p.ID] = parked
	in.mu.Unlock()
	in.conn.Send(p.session, "Fetch.continueRequest", continueParams{ID: p.ID, URL: "blob:" + Origin(p.Request.URL) + parkingPath, InterceptResponse: true})
	err = <-verdict
	select {
	case <-parked:
	case <-time.After(workerPatience): // the page has given the request up
	}
	return in.resume, err
}

// onParked takes the events of a request that is on its way to being parked, and reports whether this was one.
func (in *Interceptor) onParked(p *pausedRequest) bool {
	if parked := in.parked[p.ID]; parked != nil {
		delete(in.parked, p.ID)
		close(parked)
		return true
	}
	if strings.HasPrefix(p.Request.URL, "blob:") && strings.HasSuffix(p.Request.URL, parkingPath) {
		in.conn.Send(p.session, "Fetch.continueRequest", continueParams{ID: p.ID}) // at the browser itself
		return true
	}
	return false
}

// resume is release for a parked write.
func (in *Interceptor) resume(p *pausedRequest, onward bool) {
	delete(in.parked, p.ID)
	if !onward {
		in.release(p, false)
		return
	}
	in.addPass(p, p.session)
	in.conn.Send(p.session, "Fetch.fulfillRequest", fulfillParams{ID: p.ID, Status: http.StatusTemporaryRedirect, Headers: []header{
		{"Location", p.Request.URL}, {ResumeHeader, "1"},
		{"Access-Control-Allow-Origin", p.header("Origin")}, {"Access-Control-Allow-Credentials", "true"},
	}})
}
