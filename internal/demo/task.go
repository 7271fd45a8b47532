package demo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Task is an errand on the site.
type Task struct {
	Text string
	Path string // where it begins
	// Check judges it by the site's own state and the answer.
	Check func(state State, answer string) bool
}

// Showpiece is the task that `errand demo` runs.
func Showpiece() Task {
	return Task{
		Text:  `Open an issue titled "Kettle lid rattles" with the label bug.`,
		Path:  "/issues/new",
		Check: func(state State, _ string) bool { return Shortfall(state) == "" },
	}
}

// Shortfall says how a state falls short of what the showpiece asks for. It is empty if that is done.
func Shortfall(state State) string {
	const title, label = "Kettle lid rattles", "bug"
	created := state.Issues[len(FirstState().Issues):]
	switch {
	case len(created) == 0:
		return "no issue was created"
	case len(created) > 1:
		return fmt.Sprintf("%d issues were created instead of one", len(created))
	case created[0].Title != title:
		return fmt.Sprintf("the issue has the title %q instead of %q", created[0].Title, title)
	case created[0].Label != label:
		return fmt.Sprintf("the issue has the label %q instead of %q", created[0].Label, label)
	case created[0].Closed:
		return "the issue was created, and then closed"
	}
	return ""
}

// String lists the state on one line.
func (s State) String() string {
	var parts []string
	for _, issue := range s.Issues {
		closed := ""
		if issue.Closed {
			closed = ", closed"
		}
		parts = append(parts, fmt.Sprintf("issue %d %q (%s%s)", issue.Number, issue.Title, issue.Label, closed))
	}
	for _, id := range slices.Sorted(maps.Keys(s.Basket)) {
		parts = append(parts, fmt.Sprintf("%d × %s in the basket", s.Basket[id], id))
	}
	for _, address := range slices.Sorted(maps.Keys(s.Subscribers)) {
		offers := ""
		if s.Subscribers[address] {
			offers = " with offers"
		}
		parts = append(parts, "subscriber "+address+offers)
	}
	return strings.Join(parts, "; ")
}
