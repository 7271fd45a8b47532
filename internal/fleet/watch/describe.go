package watch

import (
	"cmp"
	"fmt"
	"strings"
)

// Often says when the watch is checked, like "every 1h".
func (s *Spec) Often() string {
	if s.Cron != "" {
		return "on the schedule " + s.Cron
	}
	return "every " + s.Every
}

// Awaits says what the watch notifies of, like "when price is below 25".
func (s *Spec) Awaits() string {
	switch {
	case s.When == nil:
		return "when it changes"
	case s.When.Value == onlyValue:
		return "when it " + s.When.String()
	}
	return "when " + s.When.Value + " " + s.When.String()
}

// String tells a person, or a model, what was set up and what the page shows now.
func (a *Added) String() string {
	w := a.Watch
	lines := []string{fmt.Sprintf("%s reads %s %s, and notifies %s %s.",
		w.Name, cmp.Or(w.Procedure, w.URL), w.Often(), strings.Join(a.Notifies, " and "), w.Awaits())}
	if w.Read != "" {
		lines = append(lines, "Element: "+w.Read)
	}
	if a.Check != nil {
		lines = append(lines, "Now: "+a.Check.Change())
		lines = append(lines, a.Check.Warnings...)
	}
	if w.Met {
		lines = append(lines, "The condition holds already, so the next notice comes once it has been false and turns true again.")
	}
	if !a.Served {
		lines = append(lines, "No daemon is running, so nothing checks it yet: start one with `errand serve`.")
	}
	return strings.Join(lines, "\n")
}
