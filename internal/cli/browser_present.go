package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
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
	body, value := splitLines(result.Text[result.BodyAt:]), result.Value
	var notes []string
	for _, note := range result.Notes {
		notes = append(notes, splitLines(verb.Reword(note.String()))...)
	}
	own := splitLines(verb.Reword(result.Headline))
	if value != "" {
		own = append(own, browser.Note{Kind: "value", Text: value}.String())
	}
	own = append(own, notes...)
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
		r.Text, r.Notes = value, slices.Concat(notes, body)
		return r
	case quiet && r.OK && result.Outcome != "":
		body = nil
	case !command.Data || !r.OK:
		body = presentPage(body, command.ControlsOnly)
	}
	r.changes = slices.Concat(notes, body)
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
