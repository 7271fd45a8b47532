package cli

import (
	"errors"
	"fmt"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/llm"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2 // wrong usage or configuration
	exitBlocked     = 3 // a person is needed
	exitInterrupted = 130
)

// exitError ends a command with a status. With no err, the command has already said what there is to say.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// resultExit gives the end of a run or a turn its exit status, and the line that explains it.
func resultExit(result *agent.Result) error {
	exit := &exitError{status: exitFailed}
	switch {
	case result.Status == agent.Done:
		return nil
	case result.Cause == agent.Interrupted:
		return &exitError{status: exitInterrupted}
	case result.Status == agent.Blocked:
		exit.status = exitBlocked
	case result.Cause == agent.BadSetup || llm.KindOf(result.Err).Misconfigured():
		exit.status = exitUsage
	}
	if result.Reason != "" {
		exit.err = errors.New(result.Reason)
	}
	return exit
}
