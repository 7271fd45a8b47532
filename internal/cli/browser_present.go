package cli

import (
	"encoding/json"
	"slices"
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
	own, body := splitLines(result.Text[:result.BodyAt]), splitLines(result.Text[result.BodyAt:])
	var value string
	for i, line := range own {
		if text, isValue := strings.CutPrefix(line, "[value] "); isValue && value == "" {
			value = text
		} else if i == 0 || verb.IsMarker(line) {
			own[i] = verb.Reword(line)
		}
	}
	if json.Valid([]byte(value)) {
		r.Value = json.RawMessage(value)
	}

	switch {
	case command.Bare && r.OK:
		r.Text, r.Notes = result.Text[result.BodyAt:], own
		if r.Value = r.Text; command.IsJSON && json.Valid([]byte(r.Text)) {
			r.Value = json.RawMessage(r.Text)
		}
		return r
	case command.Verb == "eval" && result.Outcome == tool.Unchanged && value != "":
		r.Text, r.Notes = value, slices.Concat(own[2:], body)
		return r
	case quiet && r.OK && result.Outcome != "":
		body = slices.DeleteFunc(body, func(line string) bool { return !strings.HasPrefix(line, "[page] ") })
	case !command.Data || !r.OK:
		body = presentPage(body, command.ControlsOnly)
	}
	r.Text = strings.Join(append(own, body...), "\n")
	return r
}

// presentPage rewords the markers in a snapshot or a diff, where no line of the page can pass for one.
func presentPage(lines []string, controlsOnly bool) (shown []string) {
	for _, line := range lines {
		switch {
		case verb.IsMarker(line):
			shown = append(shown, verb.Reword(line))
		case !controlsOnly:
			shown = append(shown, line)
		case verb.HasRef(line):
			shown = append(shown, strings.TrimLeft(line, " "))
		}
	}
	return shown
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
