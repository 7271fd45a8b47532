package intercept

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// workerPatience is how long a worker has to say whether it only passes a request on.
const workerPatience = 2 * time.Second

func (in *Interceptor) onPaused(session string, p *pausedRequest) {
	p.session = session
	t, w := in.targets[session], in.workerOf(p)
	switch {
	case in.onParked(p):
	case t != nil && t.standIn:
		t.send("Fetch.fulfillRequest", fulfillParams{ID: p.ID, Status: http.StatusOK, Headers: []header{{"Content-Type", "text/html"}}})
	case in.usePass(p):
		in.release(p, true)
	case t != nil:
		if p.Kind == kindDocument {
			t.loading(p.Request.URL)
		}
		in.decide(t.owner(), t, p)
	case session == "" && p.Kind == kindDocument && !p.isWrite():
		in.release(p, true) // its tab has seen it
	case in.formerJob(w, p) != nil:
		in.decide(in.formerJob(w, p), nil, p)
	case w != nil && w.guarded && w.job != nil && p.isWrite() && in.soleJob() == nil:
		in.decideUnlessRelayed(w, p)
	case w != nil && w.job != nil:
		in.decide(w.job, nil, p)
	case w != nil && in.visitors[w.place] != nil:
		in.release(p, true) // its job had no rules for workers
	case w == nil && session != "":
		in.release(p, false) // of a tab that its session has left
	case in.frames[p.Frame] != nil && in.frames[p.Frame].owner().coversWorkers():
		in.decide(in.frames[p.Frame].owner(), nil, p)
	case in.frames[p.Frame] == nil && p.isWrite() && in.soleJob() != nil:
		in.decide(in.soleJob(), nil, p)
	default:
		in.release(p, true)
	}
}

// decide puts a request to a job's rules, and answers the browser. t is nil unless the request is held at an open target.
func (in *Interceptor) decide(j *job, t *Target, p *pausedRequest) {
	address := p.Request.URL
	isVisit := p.Kind == kindDocument && t != nil && j.Visit != nil
	var denied error
	if !isVisit && j.Request != nil && strings.HasPrefix(address, "http") {
		denied = j.Request(address)
	}
	var suspicion string
	if t != nil {
		suspicion = t.page.suspicion(p)
		j.client.input.noteRequest(t, p)
	}
	isWrite := j.Write != nil && (p.isWrite() || suspicion != "")
	if isWrite && j.sealed || !isWrite && !isVisit {
		in.release(p, !isWrite && denied == nil)
		return
	}
	var w *write
	if isWrite {
		request := p.write()
		request.Suspicion = suspicion
		w = j.hold(request, source{target: t, frame: p.Frame, kind: p.Kind}, denied)
		if in.config.Extension && suspicion != "" && p.Kind == kindDocument && p.Frame == t.page.id {
			// The extension may load a tab's page again as it hands the tab back, which would repeat this write.
			in.conn.Send("", "Relay.neverReload", neverReloadParams{Target: t.page.id, URL: address})
		}
	}
	// The rules may look a name up, or ask a model or a person, which the reader of events can't wait for.
	in.tasks.Go(func() {
		var err error
		if isVisit {
			err = j.Visit(in.life, address)
		}
		if err != nil {
			t.refused(p.Frame, err)
		}
		answer := in.release
		if err == nil && w != nil {
			answer, err = in.askAndPark(w, p)
		}
		in.conclude(j, w, err, func() { answer(p, err == nil) })
	})
}

// decideUnlessRelayed lets a service worker pass on what a tab has asked of it. That tab is another's, since a strict job's bypass it.
func (in *Interceptor) decideUnlessRelayed(w *worker, p *pausedRequest) {
	j := w.job
	pending := j.hold(p.write(), source{}, nil) // so that closing waits for the answer
	in.tasks.Go(func() {
		relayed := in.ask(w.session, inject.GuardAPI+"?.relays("+literal(p.Request.Method+" "+p.Request.URL)+")", workerPatience)
		in.conclude(j, pending, nil, func() {
			if relayed {
				in.release(p, true)
			} else {
				in.decide(j, nil, p)
			}
		})
	})
}

// ask reports whether an expression is true in a page or worker. Without an answer in time, it isn't.
func (in *Interceptor) ask(session, expression string, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(in.life, patience)
	defer cancel()
	var reply struct{ Result struct{ Value bool } }
	err := in.conn.Send(session, "Runtime.evaluate", evaluateParams{Expression: expression, ReturnByValue: true}).Wait(ctx, &reply)
	return err == nil && reply.Result.Value
}

// release lets a held request go on, or fails it.
func (in *Interceptor) release(p *pausedRequest, onward bool) {
	if !onward {
		reason := "BlockedByClient"
		if p.Kind == kindDocument {
			reason = "Aborted" // which leaves the page that was there in place
		}
		in.conn.Send(p.session, "Fetch.failRequest", failParams{p.ID, reason})
		return
	}
	if p.session != "" && p.isWrite() && in.kinds != nil {
		in.addPass(p, "") // it is held once more at the browser itself
	}
	in.conn.Send(p.session, "Fetch.continueRequest", continueParams{ID: p.ID})
}

// addPass lets a write that has been allowed go by unasked, the next time that it is held at a CDP session.
func (in *Interceptor) addPass(p *pausedRequest, session string) {
	if len(in.passes) >= maxRemembered {
		clear(in.passes)
	}
	in.passes[fingerprintOf(p.write(), session, p.Network)]++
}

func (in *Interceptor) usePass(p *pausedRequest) bool {
	if len(in.passes) == 0 {
		return false
	}
	key := fingerprintOf(p.write(), p.session, p.Network)
	left := in.passes[key]
	if left > 1 {
		in.passes[key]--
	} else {
		delete(in.passes, key)
	}
	return left > 0
}

// fingerprint stands for a write's method, address and body.
type fingerprint [sha256.Size]byte

func fingerprintOf(r *guard.Request, scope ...string) fingerprint {
	head := strings.Join(append(scope, r.Method, r.URL, ""), " ")
	return sha256.Sum256(append([]byte(head), r.Body...))
}

func (p *pausedRequest) isWrite() bool { return !IsSafeMethod(p.Request.Method) }

func (p *pausedRequest) write() *guard.Request {
	r := p.Request
	write := &guard.Request{
		Method: r.Method, URL: secret.WithoutAccount(r.URL), Headers: r.Headers,
		Partial: r.HasBody && len(r.Parts) == 0, Analytics: p.isAnalytics(),
	}
	for _, part := range r.Parts {
		write.Body = append(write.Body, part.Bytes...)
		write.Partial = write.Partial || part.Bytes == nil
	}
	return write
}
