package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// Approver asks a person. It returns the context's error if that ends first.
type Approver interface {
	Approve(ctx context.Context, question Question) (Answer, error)
}

// ApproverFunc makes an Approver of a function.
type ApproverFunc func(context.Context, Question) (Answer, error)

// Approve calls the function.
func (f ApproverFunc) Approve(ctx context.Context, question Question) (Answer, error) {
	return f(ctx, question)
}

// Question asks whether an action may happen.
type Question struct {
	Subject string `json:"subject"` // a host, or tool:NAME, as --allow takes it
	Action  string `json:"action"`  // may hold text from a page or a model
	// Write is the request that waits for the answer, if the question is about one.
	Write *Held `json:"-"`
	// Intent is the action in its parts, if the question is about one in a browser.
	Intent *Intent `json:"-"`
}

type approverKey struct{}

// WithApprover names who is asked during one call, where that differs from call to call.
func WithApprover(ctx context.Context, approver Approver) context.Context {
	return context.WithValue(ctx, approverKey{}, approver)
}

// Answer says how far an approval reaches.
type Answer int

// The answers to a Question.
const (
	No         Answer = iota
	Once              // this action
	ThisRun           // this subject, until errand ends
	Always            // this subject, also in later runs
	Everything        // every subject, until errand ends
)

// Refusal is the error for something that the rules do not permit.
type Refusal struct {
	Reason string
	// NeedsPerson is set when an approval is lacking, and the run can't go on without one.
	// Otherwise a standing rule applies, and the model may find another way.
	NeedsPerson bool
}

func (r *Refusal) Error() string { return r.Reason }

// NeedsPerson gives the reason why err calls for a person, or "" if it does not.
func NeedsPerson(err error) string {
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.NeedsPerson {
		return refusal.Reason
	}
	return ""
}

// Act is called before an action, such as `open https://example.com/?q=x`, that concerns the site at an address.
// It waits for the person's approval unless the host is trusted, and gives a *Refusal if the action may not happen.
func (g *Guard) Act(ctx context.Context, address, action string) error {
	return g.act(ctx, address, Question{Action: action})
}

// Permit is Act for input to the page or frame at an address.
func (g *Guard) Permit(ctx context.Context, address string, intent *Intent) error {
	return g.act(ctx, address, Question{Action: intent.String(), Intent: intent})
}

// Trusts reports whether Act would allow anything at an address without a question.
func (g *Guard) Trusts(address string) bool {
	at, _ := subjectOf(address)
	return g.rules.CheckHost(address) == nil && (g.rules.yes || g.rules.allow.match(at) || g.isApproved(Question{}, at.String()))
}

func (g *Guard) act(ctx context.Context, address string, question Question) error {
	if err := g.rules.CheckHost(address); err != nil {
		return err
	}
	at, subject := subjectOf(address)
	if g.rules.allow.match(at) {
		return nil
	}
	question.Subject = subject
	return g.approveAction(ctx, question, at.String())
}

// subjectOf gives the host of an address, and its name in a question. A page with no host goes by its scheme: --allow file.
func subjectOf(address string) (host, string) {
	if at, isWeb := hostOf(address); isWeb {
		return at, at.short()
	}
	scheme, _, _ := strings.Cut(address, ":")
	return host{Name: scheme, Port: "0"}, scheme
}

// approveAction asks about a host or a tool that the rules don't trust. An answer for the whole job is kept under key.
func (g *Guard) approveAction(ctx context.Context, question Question, key string) error {
	if g.rules.yes {
		return nil
	}
	answer, err := g.ask(ctx, question, key)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return &Refusal{NeedsPerson: true, Reason: fmt.Sprintf(
			"acting on %s needs approval, and there is no terminal to ask at; pass --allow %[1]s, or --yes", question.Subject)}
	case answer == No:
		return &Refusal{NeedsPerson: true, Reason: fmt.Sprintf("approval to act on %s was declined", question.Subject)}
	case answer == Always && g.options.Remember != nil:
		if err := g.options.Remember(question.Subject); err != nil {
			return fmt.Errorf("the approval of %s holds for this run but could not be saved: %w", question.Subject, err)
		}
	}
	return nil
}

var errNobodyToAsk = errors.New("there is nobody to ask")

// ask puts a question to the person, unless an earlier answer under the same key covers it. An empty key is never covered.
func (g *Guard) ask(ctx context.Context, question Question, key string) (Answer, error) {
	if g.isApproved(question, key) {
		return Once, nil
	}
	approver, _ := ctx.Value(approverKey{}).(Approver)
	approver = cmp.Or(approver, g.options.Approver)
	if approver == nil {
		return No, errNobodyToAsk
	}
	if err := g.asking.take(ctx); err != nil {
		return No, err
	}
	defer g.asking.release()
	if g.isApproved(question, key) { // by the answer to the question before
		return Once, nil
	}
	answer, err := approver.Approve(ctx, question)
	if err = cmp.Or(ctx.Err(), err); err != nil || answer < Once || answer > Everything {
		return No, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if answer != Once && key != "" {
		g.approved[key] = true
	}
	if answer == Everything && question.Write == nil {
		g.approvedAll = true
	}
	return answer, nil
}

func (g *Guard) isApproved(question Question, key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.approved[key] || g.approvedAll && question.Write == nil
}
