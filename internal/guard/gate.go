package guard

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
)

// Mode says what becomes of writes. Each is named as its flag is.
type Mode string

// The modes.
const (
	Free     Mode = ""
	ReadOnly Mode = "read-only"
	DryRun   Mode = "dry-run"
	Confirm  Mode = "confirm-writes"
)

// Gate judges writes. It is safe for concurrent use once its fields are set.
type Gate struct {
	Mode  Mode
	Reads []ReadRule
	// Hosts says where writes may go at all.
	Hosts   *Policy
	Journal *Journal
	// Approver is asked in the mode Confirm, unless the call has one of its own.
	Approver Approver

	asking   sync.Mutex // one question at a time; guards the rest
	approved map[string]bool
}

// Stopped is the error for a write that did not leave. It wraps a *Refusal.
type Stopped struct {
	Request Shown
	Mode    Mode
	refusal *Refusal
}

func (s *Stopped) Error() string { return s.refusal.Reason }
func (s *Stopped) Unwrap() error { return s.refusal }

// Stop gives the error that keeps a write from leaving.
func (g *Gate) Stop(r *Request, needsPerson bool, why string) error {
	shown := r.Show()
	address, _, _ := strings.Cut(shown.URL, "?")
	if r.Suspicion != "" {
		address += " (taken for a write, since " + r.Suspicion + ")"
	}
	reason := fmt.Sprintf("%s %.300s was not sent: %s", r.Method, address, why)
	return &Stopped{Request: shown, Mode: g.Mode, refusal: &Refusal{Reason: reason, NeedsPerson: needsPerson}}
}

// Pass returns nil once a write may leave and is in the journal, and otherwise a *Stopped. It may wait for a person.
func (g *Gate) Pass(ctx context.Context, r *Request) error {
	entry := Entry{Shown: r.Show(), Basis: Unrestricted}
	stop := func(needsPerson bool, why string) error { return g.Stop(r, needsPerson, why) }
	if err := g.Hosts.Visit(r.URL); err != nil && r.Method != MethodTool {
		return stop(false, err.Error())
	}
	for _, rule := range g.Reads {
		if entry.Basis != AsRead && rule.covers(r) {
			entry.Basis, entry.Rule = AsRead, rule.text
		}
	}
	switch {
	case g.Mode == Free && r.Analytics:
		return nil
	case g.Mode == Free || entry.Basis == AsRead:
	case r.Analytics:
		return stop(false, "analytics are dropped")
	case g.Mode == DryRun:
		return stop(true, "the dry run ends at this write")
	case g.Mode != Confirm:
		return stop(false, "errand is read-only (if it only signs in or searches, a person can let it through with --allow-read)")
	default:
		if objection := g.ask(ctx, entry.Shown); objection != "" {
			return stop(true, objection)
		}
		entry.Basis = Approved
	}
	if err := g.Journal.Add(entry); err != nil {
		return stop(true, fmt.Sprintf("it can't be put in the journal (%v)", err))
	}
	return nil
}

func (g *Gate) ask(ctx context.Context, write Shown) (objection string) {
	const nobody = "--confirm-writes wants a person's approval, and there is nobody to ask"
	approver := cmp.Or(ApproverOf(ctx), g.Approver)
	if approver == nil {
		return nobody
	}
	g.asking.Lock()
	defer g.asking.Unlock()
	address, _, _ := strings.Cut(write.URL, "?")
	endpoint := write.Method + " " + address
	if g.approved[endpoint] {
		return ""
	}
	answer, err := No, ctx.Err()
	if err == nil {
		answer, err = approver.Approve(ctx, Question{Subject: WritePrefix + cmp.Or(HostOf(write.URL), write.URL), Action: write.String()})
	}
	switch {
	case ctx.Err() != nil:
		return "nobody approved it in time"
	case err != nil:
		return nobody
	case answer == No:
		return "it was declined"
	case answer != Once:
		if g.approved == nil {
			g.approved = map[string]bool{}
		}
		g.approved[endpoint] = true
	}
	return ""
}

// WritePrefix begins the subject of a question about a write. Any answer beyond Once covers that method and path for the run.
const WritePrefix = "write:"
