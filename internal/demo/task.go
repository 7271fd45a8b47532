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
		Text: `Open an issue titled "Kettle lid rattles" with the label bug.`,
		Path: "/issues/new",
		Check: func(state State, _ string) bool {
			return len(state.Issues) == 3 && state.Issues[2] == Issue{Number: 3, Title: "Kettle lid rattles", Label: "bug"}
		},
	}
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
