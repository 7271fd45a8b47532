// Package daemon is errand's long-lived process and its client: JSON-RPC 2.0, one message a line, on a Unix socket
// that only its owner can reach. The Server knows only its own lifetime; Browsers and other services add methods.
package daemon

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/mod/semver"
)

// Protocol is the version of the methods and their arguments. daemon.status and daemon.stop never change.
const Protocol = 1

const (
	methodStatus = "daemon.status"
	methodStop   = "daemon.stop"

	maxRequestBytes = 16 << 20
)

// The codes of an Error: those of JSON-RPC, then errand's own.
const (
	codeParse     = -32700
	codeRequest   = -32600
	codeNoMethod  = -32601
	codeBadParams = -32602
	codeInternal  = -32603
	// CodeStopping refuses a request that has not begun, so it may be sent to the next daemon.
	CodeStopping = -32000
	// CodeSettings means that the request's settings can't be used.
	CodeSettings = -32001
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

func errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

type request struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params,omitempty"`
}

type response struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

func requestLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxRequestBytes)
	return lines
}

// Build identifies one errand binary.
type Build struct {
	Version string `json:"version"`
	// Modified tells two builds of one version apart.
	Modified time.Time `json:"modified"`
}

// ThisBuild describes the running binary.
func ThisBuild(version string) Build {
	build := Build{Version: version}
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			build.Modified = info.ModTime()
		}
	}
	return build
}

func (b Build) newerThan(other Build) bool {
	if semver.IsValid(b.Version) && semver.IsValid(other.Version) {
		if order := semver.Compare(b.Version, other.Version); order != 0 {
			return order > 0
		}
	}
	return b.Modified.After(other.Modified)
}

// Status is what a daemon says of itself.
type Status struct {
	Protocol int       `json:"protocol"`
	Build    Build     `json:"build"`
	PID      int       `json:"pid"`
	Socket   string    `json:"socket"`
	Started  time.Time `json:"started"`
	// OnDemand is set if a client started it. Such a daemon exits when idle, and makes way for a newer one.
	OnDemand bool `json:"on_demand"`
}

type stopParams struct {
	// Drain lets running requests finish first.
	Drain bool `json:"drain"`
}
