package agent

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/tool"
)

// switches remembers the named boxes of a run, to catch an order about one that was never carried out.
type switches struct {
	// states has the states in which each was ever seen, sent or not: a form may be blank again once it is sent.
	states map[string][]string
	acts   []string // what the actions were aimed at
	byTool bool     // a tool wrote, and may have set a box out of sight
}

func (s *switches) note(spec tool.Spec, result tool.Result) {
	if !spec.ReadOnly && !result.IsError() {
		s.acts = append(s.acts, normalise(result.Summary))
		s.byTool = s.byTool || result.Page == nil && result.Write != tool.NoWrite
	}
	if result.Before != nil {
		s.see(result.Before.Ticks)
	}
	for _, seen := range result.Seen {
		s.see(seen.Ticks)
	}
}

func (s *switches) see(ticks string) {
	if s.states == nil {
		s.states = map[string][]string{}
	}
	for line := range strings.SplitSeq(ticks, "\n") {
		words := wordsOf(normalise(line))
		if last := len(words) - 1; last > 0 {
			if name := strings.Join(words[:last], " "); !slices.Contains(s.states[name], words[last]) {
				s.states[name] = append(s.states[name], words[last])
			}
		}
	}
}

// orders are the ways to ask for each state.
var orders = map[string][]string{
	"checked":   {"turn on %s", "switch on %s", "turn %s on", "switch %s on", "enable %s", "tick %s"},
	"unchecked": {"turn off %s", "switch off %s", "turn %s off", "switch %s off", "disable %s", "untick %s", "uncheck %s"},
}

// untouched objects if the task orders a box on or off, and that box was never so and never acted on.
// An order must be a whole clause, so that one with a denial or a longer name is not mistaken for it.
func (s *switches) untouched(task string) *objection {
	task = normalise(task)
	if s.byTool || onlyAsks(task) || anyListed(task, "if unless or when whether") {
		return nil
	}
	var clauses []string
	for _, clause := range regexp.MustCompile(`[,.;:!]|\band\b|\bthen\b`).Split(task, -1) {
		words := slices.DeleteFunc(wordsOf(clause), func(word string) bool { return listed(word, "please also the box checkbox option") })
		clauses = append(clauses, strings.Join(words, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(s.states)) {
		for state, wordings := range orders {
			ordered := slices.ContainsFunc(wordings, func(wording string) bool { return slices.Contains(clauses, fmt.Sprintf(wording, name)) })
			if ordered && !slices.Contains(s.states[name], state) && !slices.ContainsFunc(s.acts, func(act string) bool { return hasPhrase(act, name) }) {
				return object(fmt.Sprintf("the task wants %q %s, and it was never changed", clip(name, 80), state),
					"Set that box, put back any that you changed by mistake, and save again."+orGiveUp)
			}
		}
	}
	return nil
}
