package guard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
)

// WritePrefix begins the subject of a question about a write. Any answer beyond Once covers that method and path for the job.
const WritePrefix = "write:"

// maxUnsent bounds the writes that a dry run remembers having stopped.
const maxUnsent = 100

// Reviewer looks at a write before it leaves, and can only take permission away.
type Reviewer interface {
	// Review returns nil to let the write go on, an *Objection to have a person decide, and any other error to stop it.
	// A *Refusal says whether the job can go on without a person.
	Review(ctx context.Context, write *Request) error
}

// Objection is a reviewer's doubt about a write, which a person may overrule.
type Objection struct{ Reason string }

func (o *Objection) Error() string { return o.Reason }

// Held is a write that has not left, as a person is shown it.
type Held struct {
	Shown
	// Fingerprint is equal for requests that differ only in one-time tokens.
	Fingerprint string `json:"fingerprint"`
	// Cause and Action are those of the Request, and Objection is the reviewer's. They are set only in a Question.
	Cause     Cause  `json:"-"`
	Action    string `json:"-"`
	Objection string `json:"-"`
}

// Stopped is the error for a write that did not leave. It wraps a *Refusal.
type Stopped struct {
	Request Shown
	// EndsDryRun says that this is the write which a dry run is there to show.
	EndsDryRun bool
	refusal    *Refusal
}

func (s *Stopped) Error() string { return s.refusal.Reason }
func (s *Stopped) Unwrap() error { return s.refusal }

// stop gives the error that keeps a write from leaving.
func stop(r *Request, why *Refusal) *Stopped {
	shown := r.Show()
	address, _, _ := strings.Cut(shown.URL, "?")
	if r.Suspicion != "" {
		address += " (taken for a write, since " + r.Suspicion + ")"
	}
	reason := fmt.Sprintf("%s %.300s was not sent: %s", r.Method, address, why.Reason)
	return &Stopped{Request: shown, EndsDryRun: why == errDryRun, refusal: &Refusal{Reason: reason, NeedsPerson: why.NeedsPerson}}
}

var (
	errJobOver = &Refusal{Reason: "the task is over"}
	errDryRun  = &Refusal{Reason: "the dry run ends at this write", NeedsPerson: true}
)

// MayStopWrites reports whether Write may refuse a write, or wait, for another reason than its host.
func (g *Guard) MayStopWrites() bool { return g.rules.limitsWrites() || g.options.Reviewer != nil }

// WatchesWrites reports whether Write has anything to do.
func (g *Guard) WatchesWrites() bool {
	return g.MayStopWrites() || g.options.Journal != nil || g.rules.LimitsHosts()
}

func (r *Rules) limitsWrites() bool { return r.mode != Free || r.unattended }

// Write is the one gate for all that would alter something: a request of a page or a worker, a message on a WebSocket,
// a link that carries a token, the call of a tool. It returns nil once the write may leave and is in the journal,
// and otherwise a *Stopped. It may wait for a reviewer and for a person.
func (g *Guard) Write(ctx context.Context, r *Request) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	why := g.decide(ctx, r)
	tellObserver(ctx, r, why == nil)
	if g.options.OnWrite != nil && why == nil {
		g.options.OnWrite(ctx, r, nil)
	} else if g.options.OnWrite != nil {
		g.options.OnWrite(ctx, r, why)
	}
	if why != nil {
		return stop(r, why)
	}
	return nil
}

// decide holds the rules for writes, in the order in which they apply.
func (g *Guard) decide(ctx context.Context, r *Request) *Refusal {
	rules, isTool := g.rules, r.Method == MethodTool
	if err := rules.CheckHost(r.URL); err != nil && !isTool {
		return &Refusal{Reason: err.Error()}
	}
	if why := runCheck(ctx, r); why != nil {
		return why
	}
	readRule := slices.IndexFunc(rules.reads, func(rule ReadRule) bool { return rule.covers(r) })
	switch {
	case g.life.Err() != nil:
		return errJobOver
	case r.Analytics && !rules.limitsWrites():
		return nil
	case readRule >= 0:
		r.TakenForRead = true
		return g.journal(ctx, Entry{Shown: r.Show(), Basis: AsRead, Rule: rules.reads[readRule].text})
	case r.Analytics:
		return &Refusal{Reason: "analytics are dropped"}
	case rules.mode == ReadOnly:
		return &Refusal{Reason: "errand is read-only (" + rules.face.Say(advice.AllowRead) + ")"}
	case g.options.SignsIn != nil && g.options.SignsIn(r):
		return g.journal(ctx, Entry{Shown: r.Show(), Basis: AsRead, Rule: "signing in"})
	case rules.unattended && !rules.Allows(r.URL):
		return &Refusal{Reason: HostOf(r.URL) + " is not an allowed target: add it to allow under [fleet] in config.toml"}
	}

	// Without anybody to wait for, a write goes on even if its action has just been cancelled.
	waiting := ctx
	if !g.MayStopWrites() && !isTool {
		waiting = g.life
	}
	if g.writing.take(waiting) != nil {
		return &Refusal{Reason: "its action was cancelled"}
	}
	defer g.writing.release()
	basis, why := g.permit(ctx, r)
	if why == nil {
		why = g.journal(ctx, Entry{Shown: r.Show(), Basis: basis})
	}
	if why == nil {
		g.mu.Lock()
		g.wrote = true
		g.mu.Unlock()
	}
	return why
}

// permit takes a write past the dry run, the reviewer and the person. The caller holds g.writing.
func (g *Guard) permit(ctx context.Context, r *Request) (Basis, *Refusal) {
	mode := g.rules.mode
	if mode == DryRun && !g.Wrote() {
		return Approved, g.rehearse(r)
	}
	if g.options.Reviewer != nil {
		err := g.options.Reviewer.Review(ctx, r)
		if objection, ok := errors.AsType[*Objection](err); ok {
			return Approved, g.confirm(ctx, r, objection)
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", &Refusal{Reason: err.Error(), NeedsPerson: NeedsPerson(err) != ""}
		}
	}
	if mode != Free {
		return Approved, g.confirm(ctx, r, nil)
	}
	if r.Method == MethodTool && !g.rules.tools[r.URL] {
		if err := g.approveAction(ctx, toolQuestion(r), ToolPrefix+r.URL); err != nil {
			return "", &Refusal{Reason: err.Error(), NeedsPerson: NeedsPerson(err) != ""}
		}
	}
	return Unrestricted, nil
}

// rehearse ends a dry run at its write, unless a person has approved that very write.
func (g *Guard) rehearse(r *Request) *Refusal {
	held := Held{Shown: r.Show(), Fingerprint: r.Fingerprint()}
	if held.Fingerprint == g.rules.rehearsed {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.unsent) < maxUnsent {
		g.unsent = append(g.unsent, held)
	}
	return errDryRun
}

// confirm asks a person about one write. No earlier answer covers one that the reviewer objects to.
func (g *Guard) confirm(ctx context.Context, r *Request, objection *Objection) *Refusal {
	held := &Held{Shown: r.Show(), Fingerprint: r.Fingerprint(), Cause: r.Cause, Action: r.Action}
	question := Question{Subject: WritePrefix + cmp.Or(HostOf(held.URL), held.URL), Action: held.String(), Write: held}
	address, _, _ := strings.Cut(held.URL, "?")
	endpoint, wanted := held.Method+" "+address, "--confirm-writes wants a person's approval"
	if objection != nil {
		question.Action += "\n" + objection.Reason
		held.Objection = objection.Reason
		endpoint, wanted = "", objection.Reason+"; only a person can overrule that"
	}
	answer, err := g.ask(ctx, question, endpoint)
	if withdrawn, ok := errors.AsType[*Withdrawn](err); ok {
		return &Refusal{NeedsPerson: withdrawn.Final, Reason: withdrawn.Error()}
	}
	switch {
	case ctx.Err() != nil:
		return &Refusal{NeedsPerson: true, Reason: "nobody approved it in time"}
	case err != nil:
		return &Refusal{NeedsPerson: true, Reason: wanted + ", and there is nobody to ask"}
	case answer == No:
		return &Refusal{NeedsPerson: true, Reason: "it was declined"}
	}
	return nil
}

func toolQuestion(r *Request) Question {
	var args bytes.Buffer
	_ = json.Compact(&args, r.Body) // the loop passes only valid JSON
	question := Question{Subject: ToolPrefix + r.URL, Action: args.String()}
	if r.Mask != nil {
		question.Action = r.Mask(question.Action)
	}
	return question
}

func (g *Guard) journal(ctx context.Context, entry Entry) *Refusal {
	if g.options.Journal == nil {
		return nil
	}
	if err := g.options.Journal.Add(ctx, entry); err != nil {
		return &Refusal{NeedsPerson: true, Reason: fmt.Sprintf("it can't be put in the journal (%v)", err)}
	}
	return nil
}

// Get is asked before a plain HTTP client loads an address. One that carries an anti-forgery token is a write.
// mask hides secrets, and may be nil.
func (g *Guard) Get(ctx context.Context, address string, mask func(string) string) error {
	if g == nil || !CarriesForgeryToken(address) {
		return nil
	}
	return g.Write(ctx, &Request{Method: http.MethodGet, URL: address, Suspicion: "it carries an anti-forgery token", Cause: ByAction, Mask: mask})
}

// forgeryTokens name the parameters with which frameworks protect what alters something.
var forgeryTokens = []string{"sectok", "sesskey", "_wpnonce", "_token", "authenticity_token", "form_key", "__requestverificationtoken"}

// CarriesForgeryToken reports whether an address has such a parameter, which shows that loading it alters something.
func CarriesForgeryToken(address string) bool {
	address, _, _ = strings.Cut(address, "#")
	_, query, _ := strings.Cut(strings.ToLower(address), "?")
	return slices.ContainsFunc(formFields(query), func(f Field) bool {
		isToken := slices.Contains(forgeryTokens, f.Name) || strings.Contains(f.Name, "csrf") || strings.Contains(f.Name, "xsrf")
		return isToken && f.Value != ""
	})
}

// Wrote reports whether a write other than a read has been let through.
func (g *Guard) Wrote() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.wrote
}

// Unsent lists the writes that a dry run has stopped, the pages' own among them.
func (g *Guard) Unsent() []Held {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.unsent)
}
