package browser

import (
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// What can come between a call and its reply.
var (
	errDialog    = errors.New("a dialog opened")
	errCrashed   = errors.New("the tab crashed")
	errTabClosed = errors.New("the tab closed")
	errTabLeft   = errors.New("the tab") // its fate follows
	errHung      = errors.New("the page stopped answering")
	errSlowLoad  = fmt.Errorf("the server gave no answer in %v, so loading was stopped", loadTime)
	errPageLeft  = errors.New("the page was replaced meanwhile")
)

// Problem says why a target could not be used, and so what to do next.
type Problem int

// The problems of a target.
const (
	Stale     Problem = iota + 1 // it has gone or become something else: look again
	NotFound                     // nothing fits
	Ambiguous                    // several fit: be more exact
	Covered                      // something lies on top: deal with that first
	Unusable                     // it is there, but hidden, disabled or of the wrong kind
)

// TargetError is the refusal to act on a target. Nothing was sent to the page.
type TargetError struct {
	Problem Problem
	Message string
	// Candidates are lines of the page as it is now, for the next try.
	Candidates []*snapshot.Line
}

func (e *TargetError) Error() string { return e.Message }

func unusable(n *snapshot.Node, format string, args ...any) *TargetError {
	return &TargetError{Problem: Unusable, Message: n.Describe() + " " + fmt.Sprintf(format, args...)}
}

func (e *TargetError) candidates() string {
	const most = 8
	var lines []string
	for _, line := range e.Candidates[:min(most, len(e.Candidates))] {
		lines = append(lines, snapshot.Shorten(line.String(), 300))
	}
	if more := len(e.Candidates) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("[… %d more]", more))
	}
	return strings.Join(lines, "\n")
}

// refusal is a policy's no. It makes an outcome blocked rather than failed.
type refusal struct {
	err     error
	inFrame bool
}

func (r *refusal) Error() string { return r.err.Error() }
func (r *refusal) Unwrap() error { return r.err }
