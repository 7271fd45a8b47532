package browser

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// recordRequests turns the caught requests into facts. stopped says that a rule has stopped one of the action's writes.
func (r *recorder) recordRequests(ctx context.Context, happened activity, stopped bool) {
	const maxWrites, maxReads, maxReplies = 100, 10, 5
	facts := r.Facts
	var reads, replies int
	for _, sent := range r.caught {
		told := r.requestFacts(&sent.request)
		told.Late = sent.late
		if (stopped || len(happened.refusals) > 0) && told.Write && told.Document && sent.status == 0 && sent.failure == aborted {
			told.Fate = evidence.Stopped // a page that is stopped looks to the browser like one that was given up
			told.Problem = "not sent"
		}
		matters := told.Write || readFailed(told)
		if !matters {
			reads++
		}
		if !matters && reads > maxReads || len(facts.Requests) >= maxWrites+maxReads {
			continue
		}
		if matters && sent.hasShortReply() && replies < maxReplies {
			told.Reply = r.replyOf(ctx, &sent.request)
			replies++
		}
		facts.Requests = append(facts.Requests, told)
	}
	for _, message := range happened.socketMessages {
		facts.SocketMessages = append(facts.SocketMessages, r.session.fact(message, shortFact))
	}
}

// recordStopped adds the write that a rule stopped, if the tab's log lacks it, as it does a worker's or a WebSocket's.
func (r *recorder) recordStopped(shown guard.Shown) {
	facts := r.Facts
	at := slices.IndexFunc(facts.Requests, func(told evidence.Request) bool {
		return told.Method == shown.Method && told.URL == shown.URL && told.Status == 0
	})
	if at < 0 {
		at = len(facts.Requests)
		facts.Requests = append(facts.Requests, evidence.Request{Method: shown.Method, URL: shown.URL})
	}
	told := &facts.Requests[at]
	told.Write, told.Fate, told.Fields, told.Partial = true, evidence.Stopped, r.fieldFacts(shown), shown.Partial
}

func (r *recorder) requestFacts(sent *request) evidence.Request {
	write := guard.Request{Method: sent.method, URL: secret.WithoutAccount(sent.url), Headers: sent.headers, Body: []byte(sent.body), Partial: sent.hasBody && sent.body == "", Mask: r.session.Mask}
	shown := write.Show()
	told := evidence.Request{
		Method: sent.method, URL: shown.URL, Write: sent.isWrite(), Document: sent.kind == "Document",
		Fields: r.fieldFacts(shown), Partial: shown.Partial, Fate: evidence.Sent, Status: sent.status,
	}
	if sent.status == 0 {
		told.Problem = sent.answerText()
	}
	if sent.wasBlocked() {
		told.Fate = evidence.Stopped
	} else if sent.status == 0 && !sent.cut {
		told.Fate = evidence.Unanswered
	}
	return told
}

func (r *recorder) fieldFacts(shown guard.Shown) (fields []evidence.Field) {
	for _, field := range shown.Fields {
		if r.session.entered.isPassword(field.Value) {
			field.Value = snapshot.Masked
		}
		fields = append(fields, evidence.Field{Name: field.Name, Value: field.Value})
	}
	return fields
}

// hasShortReply reports whether the answer is data that the browser can hand over at once.
func (r *request) hasShortReply() bool {
	const maxBytes = 256 << 10
	return r.kind != "Document" && r.finished && r.received > 0 && r.received <= maxBytes
}

func (r *recorder) replyOf(ctx context.Context, sent *request) string {
	const patience = 300 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := sent.responseBody(ctx)
	if err != nil || !utf8.Valid(body) {
		return "" // the browser drops it when the page leaves
	}
	// An answer may hold a token that the page never shows.
	text := secret.Redact(r.session.Mask(string(body)))
	return r.session.fact(strings.TrimSpace(text), shortFact)
}
