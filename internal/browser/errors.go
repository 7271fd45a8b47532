package browser

import (
	"errors"
	"fmt"

	"github.com/errand/errand/internal/browser/aim"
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

// TargetError is the refusal to act on a target. Nothing was sent to the page.
type TargetError = aim.Error

// StaleError says that an action was given up, since the page is no longer the one that it was planned for.
// The action's result shows a model the page anew.
type StaleError struct {
	reason string
	// ForPerson is the reason as the person at the browser is told it.
	ForPerson string
}

func (e *StaleError) Error() string { return e.reason + "; this is how it stands now" }

// refusal is a policy's no. It makes an outcome blocked rather than failed.
type refusal struct {
	err     error
	inFrame bool
}

func (r *refusal) Error() string { return r.err.Error() }
func (r *refusal) Unwrap() error { return r.err }
