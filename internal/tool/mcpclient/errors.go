package mcpclient

import (
	"errors"
	"fmt"
)

// The reasons why a server can't be used. They are typed, so that each face can give advice in its own words.
var (
	// ErrNoAnswer means that a server did not list its tools in time.
	ErrNoAnswer = errors.New("it did not answer")
	// ErrKeyRefused means that a remote server did not accept the key in its entry.
	ErrKeyRefused = errors.New("it answered HTTP 401: check the Authorization header of its entry")
	// ErrTooManyTools means that a server lists more tools than errand takes.
	ErrTooManyTools = fmt.Errorf("it lists more than the limit of %d tools", maxTools)
)

// OpenError is the failure to start or reach the server of an entry.
type OpenError struct {
	Entry Entry
	Err   error
}

func (e *OpenError) Error() string { return fmt.Sprintf("MCP server %s: %v", e.Entry.Name, e.Err) }
func (e *OpenError) Unwrap() error { return e.Err }

// ProcessError adds to a failure what is known of a local server's process.
type ProcessError struct {
	Err error
	// ExitStatus is 0 unless the process has ended by itself with a failure.
	ExitStatus int
	// Stderr is the end of what it wrote there, on one line.
	Stderr string
}

func (e *ProcessError) Error() string {
	message := e.Err.Error()
	if e.ExitStatus > 0 {
		message = fmt.Sprintf("it ended with exit status %d", e.ExitStatus)
	}
	if e.Stderr != "" {
		message += fmt.Sprintf("; its last words: %q", e.Stderr)
	}
	return message
}

func (e *ProcessError) Unwrap() error { return e.Err }

// HTTPError adds to a failure the status of a remote server's last answer.
type HTTPError struct {
	Err    error
	Status int
}

func (e *HTTPError) Error() string { return e.Err.Error() }
func (e *HTTPError) Unwrap() error { return e.Err }

// RedirectError means that a remote server sent errand on to another origin, which is not followed.
type RedirectError struct{ Origin string }

func (e *RedirectError) Error() string {
	return fmt.Sprintf("it points on to %s, where its credentials may not go: if that is right, put it in url", e.Origin)
}
