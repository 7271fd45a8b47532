package cli

import (
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/cli/verb"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/tool"
)

// present turns a tool's result into what the command line shows of it.
func present(command verb.Command, result daemon.ToolResult, quiet bool) report {
	r := report{OK: !result.Failed(), Outcome: result.Outcome, Text: result.Text, URL: result.URL, Title: result.Title, NeedsPerson: result.NeedsPerson}
	switch {
	case result.BadCall:
		r.status = exitUsage
	case result.Outcome == tool.Blocked && result.NeedsPerson != "":
		r.status = exitBlocked
	case result.Failed():
		r.status = exitFailed
	}
	if command.Data && r.OK {
		return r
	}
	var lines []string
	for i, line := range strings.Split(result.Text, "\n") {
		value, isValue := strings.CutPrefix(line, "[value] ")
		switch {
		case isValue && json.Valid([]byte(value)):
			r.Value = json.RawMessage(value)
			if command.Verb == "eval" && result.Outcome == tool.Unchanged {
				lines, line = nil, value
			}
		case isValue:
		case i == 0 && result.Outcome != "", verb.IsMarker(line):
			if quiet && r.OK && result.Outcome != "" && strings.HasPrefix(line, "[more") {
				continue
			}
			line = verb.Reword(line)
		case quiet && r.OK && result.Outcome != "", command.ControlsOnly && !verb.HasRef(line):
			continue
		case command.ControlsOnly:
			line = strings.TrimLeft(line, " ")
		}
		lines = append(lines, line)
	}
	r.Text = strings.Join(lines, "\n")
	return r
}
