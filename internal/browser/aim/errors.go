// Package aim has what all actions share in getting at a target: why one can't be used, and where it lies on the screen.
// It does no I/O.
package aim

import (
	"errors"
	"fmt"

	"github.com/errand/errand/internal/browser/snapshot"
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

// Error is the refusal to act on a target. Nothing was sent to the page.
type Error struct {
	Problem Problem
	Message string
	// Candidates are lines of the page as it is now, for the next try.
	Candidates []*snapshot.Line
}

func (e *Error) Error() string { return e.Message }

// Refuse says why a node is Unusable, in words that follow its name.
func Refuse(n *snapshot.Node, format string, args ...any) *Error {
	return &Error{Problem: Unusable, Message: n.Describe() + " " + fmt.Sprintf(format, args...)}
}

// ProblemOf gives the problem of the Error in err, or 0 if there is none.
func ProblemOf(err error) Problem {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Problem
	}
	return 0
}
