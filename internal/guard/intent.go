package guard

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Intent is what a browser is about to do, as the person who approves it is shown it. Its secrets are masked.
type Intent struct {
	// Summary is one line, such as `click button "Save", which sends the form`.
	Summary string `json:"summary"`
	// Page is the address of the page or frame that gets the input.
	Page string `json:"page"`
	// Within is the text of the row, card or dialog that the target is in.
	Within string `json:"within,omitempty"`
	// Values are what the action enters: texts, options, files or a script.
	Values []Field `json:"values,omitempty"`
	// Form is what the other fields hold, if the action may send them.
	Form []Field `json:"form,omitempty"`
}

// String has the summary on the first line, and then a value a line. Values are quoted, so that none can pass for a line of errand's.
func (i *Intent) String() string {
	lines := []string{i.Summary}
	if i.Within != "" {
		lines = append(lines, fmt.Sprintf("  in %q", i.Within))
	}
	for _, field := range i.Values {
		lines = append(lines, field.line())
	}
	if len(i.Form) > 0 && len(i.Values) > 0 {
		lines = append(lines, "the form also holds:")
	} else if len(i.Form) > 0 {
		lines = append(lines, "the form holds:")
	}
	for _, field := range i.Form {
		lines = append(lines, field.line())
	}
	return strings.Join(lines, "\n")
}

// Withdrawn says why a question was taken back before its answer counted. It is the cause of the approver's context.
type Withdrawn struct {
	// Reason is worded for the person, such as "the page changed".
	Reason string
	// Final means that the job can't go on by itself.
	Final bool
}

func (w *Withdrawn) Error() string { return "the question was withdrawn, since " + w.Reason }

// WhyWithdrawn gives the reason for which an approver's question was withdrawn, or "" if it was not.
func WhyWithdrawn(ctx context.Context) string {
	if withdrawn, ok := errors.AsType[*Withdrawn](context.Cause(ctx)); ok {
		return withdrawn.Reason
	}
	return ""
}
