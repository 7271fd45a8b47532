package guard

import (
	"context"
	"errors"
	"fmt"
)

// Approver asks a person. It returns the context's error if that ends first.
type Approver interface {
	Approve(ctx context.Context, question Question) (Answer, error)
}

// Question asks whether an action may happen.
type Question struct {
	Subject string `json:"subject"` // a host, or tool:NAME, as --allow takes it
	Action  string `json:"action"`  // may hold text from a page or a model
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

// Refusal is the error for something that the policy does not permit.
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

// approve asks unless the subject is trusted. It calls isTrusted and trust with p.mu held.
func (p *Policy) approve(ctx context.Context, question Question, isTrusted func() bool, trust func()) error {
	settled := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.yes || isTrusted()
	}
	if settled() {
		return nil
	}
	unanswered := &Refusal{NeedsPerson: true, Reason: fmt.Sprintf(
		"acting on %s needs approval, and there is no terminal to ask at; pass --allow %[1]s, or --yes", question.Subject)}
	if p.approver == nil {
		return unanswered
	}
	select {
	case p.asking <- struct{}{}:
		defer func() { <-p.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if settled() { // by the answer to the question before
		return nil
	}
	answer, err := p.approver.Approve(ctx, question)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return unanswered
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch answer {
	case Once:
	case ThisRun, Always:
		trust()
	case Everything:
		p.yes = true
	default:
		return &Refusal{NeedsPerson: true, Reason: fmt.Sprintf("approval to act on %s was declined", question.Subject)}
	}
	if answer == Always && p.remember != nil {
		if err := p.remember(question.Subject); err != nil {
			return fmt.Errorf("the approval of %s holds for this run but could not be saved: %w", question.Subject, err)
		}
	}
	return nil
}
