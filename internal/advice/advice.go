// Package advice words the part of a message that tells a person what to do about it.
// At a terminal that is often a flag, and in the console it is a control. Messages travel on as plain text,
// so the code that makes one is told which face it is for, and picks the words then.
package advice

// Face is where a person reads a job's messages.
type Face int

// The faces.
const (
	Terminal Face = iota // also MCP, the fleet and the Go API
	Console              // also the side panel and the HTTP API
)

// Remedy is one way to mend a fault, in the words of each face.
type Remedy struct{ terminal, console string }

// Say gives a remedy in the face's words.
func (f Face) Say(r Remedy) string {
	if f == Console {
		return r.console
	}
	return r.terminal
}
