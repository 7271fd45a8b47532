package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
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
func resultExit(result *job.Result) error {
	exit := &exitError{status: exitFailed}
	switch {
	case result.Status == job.Done:
		return nil
	case result.Cause == job.Interrupted:
		return &exitError{status: exitInterrupted}
	case result.Status == job.Blocked:
		exit.status = exitBlocked
	case result.Cause == job.BadSetup || llm.KindOf(result.Err).Misconfigured():
		exit.status = exitUsage
	}
	if result.Reason != "" {
		exit.err = errors.New(result.Reason)
	}
	return exit
}

// modelExit gives a model's error its exit status: that of wrong usage if the settings are at fault.
func modelExit(err error) error {
	if err == nil {
		return nil
	}
	if _, inFile := errors.AsType[*config.Error](err); inFile || llm.KindOf(err).Misconfigured() {
		return &exitError{status: exitUsage, err: err}
	}
	return &exitError{status: exitFailed, err: err}
}

// readingExit gives the failure of a fetch, a question or an extraction its exit status.
func readingExit(err error) error {
	_, inSource := errors.AsType[*engine.SourceError](err)
	_, inHosts := errors.AsType[*guard.PatternError](err)
	switch {
	case errors.Is(err, read.ErrWall):
		return &exitError{status: exitBlocked, err: err}
	case inHosts, errors.Is(err, ask.ErrBadQuestion), errors.Is(err, read.ErrBadSource), errors.Is(err, fs.ErrNotExist):
		return &exitError{status: exitUsage, err: err}
	case inSource:
		return &exitError{status: exitFailed, err: err}
	}
	return modelExit(err)
}

func daemonExit(err error) error {
	if errors.Is(err, daemon.ErrLost) {
		return &exitError{status: exitFailed, err: fmt.Errorf("%w; the command may or may not have taken effect, and the session is gone", err)}
	}
	if refusal, ok := errors.AsType[*daemon.Error](err); ok && refusal.Code != daemon.CodeSettings {
		return &exitError{status: exitFailed, err: err}
	}
	return &exitError{status: exitUsage, err: err}
}
