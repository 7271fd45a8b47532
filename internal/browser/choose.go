package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// Select chooses options by their text or value, in a native list or in a menu that the page draws itself.
func (s *Session) Select(ctx context.Context, target string, values []string) *Result {
	return s.run(ctx, evidence.Select, "select in "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, "select "+quoteAll(values)+" in")
		if err != nil {
			return err
		}
		return a.choose(e, values)
	})
}

func quoteAll(texts []string) string {
	const most = 12
	var quoted []string
	for _, text := range texts[:min(most, len(texts))] {
		quoted = append(quoted, snapshot.Quote(snapshot.Shorten(text, 60)))
	}
	if len(texts) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(quoted, ", ")
}

func (a *action) choose(e *element, values []string) error {
	n := e.node
	switch role := n.Role(); {
	case n.Disabled():
		return unusable(n, "is disabled")
	case n.Tag == "select":
		return a.chooseNative(n, values)
	case len(values) == 0:
		return errors.New("name at least one option")
	case n.Tag == "input" && n.Has("list") && len(values) == 1:
		// The browser draws these suggestions outside the page, and choosing one only types it.
		check, err := a.enter(e, values[0], Typing{})
		a.verify = append(a.verify, check)
		return err
	case n.Has("aria-haspopup") || n.Has("aria-expanded"):
	case role == "link" || n.Submits() || role == "checkbox" || role == "radio" || role == "option" || n.Line == nil && role == "heading":
		return unusable(n, "has no options to choose from; click it instead")
	}
	return a.chooseInMenu(e, values)
}

type option struct {
	Label, Value       string
	Selected, Disabled bool
}

func (a *action) chooseNative(n *snapshot.Node, values []string) error {
	e, err := a.tab.hold(a.ctx, n)
	if err != nil {
		return err
	}
	var options []option
	if err := e.do(a.ctx, &options, "options"); err != nil {
		return err
	}
	if len(values) != 1 && !n.Has("multiple") {
		return unusable(n, "takes exactly one option")
	}
	if n.Line != nil && n.Line.Covered() {
		if _, err := a.reach(e, aimOptions{}); isCovered(err) {
			return err
		}
	}
	places := []int{}
	for _, value := range values {
		place, err := placeOf(n, options, value)
		if err != nil {
			return err
		}
		places = append(places, place)
		a.record(n, options[place].Label)
	}
	var wanted []string
	for i, o := range options {
		if slices.Contains(places, i) {
			wanted = append(wanted, o.Label)
		}
	}
	chosen := func(options []option) bool {
		for i, o := range options {
			if o.Selected != slices.Contains(places, i) {
				return false
			}
		}
		return true
	}
	a.sent = true
	a.verify = append(a.verify, func() error {
		successor := a.tab.page.Successor(n)
		if successor == nil {
			return nil
		}
		var now []option
		list, err := a.tab.hold(a.ctx, successor)
		if err == nil {
			err = list.do(a.ctx, &now, "options")
		}
		if err != nil || slices.Equal(chosenLabels(now), wanted) {
			return err
		}
		// A list of commands goes back to its title once it has done one. Labels may change, as when they hold a count.
		if len(now) == len(options) && chosen(now) {
			return nil
		}
		if len(now) > 0 && now[0].Selected && now[0].isTitle() && len(snapshot.Diff(a.before, a.tab.page)) > 0 {
			a.note("select", "the page has set %s back", n.Describe())
			return nil
		}
		return fmt.Errorf("the page did not keep the choice in %s", n.Describe())
	})
	if chosen(options) {
		a.advice = "That was already chosen."
		return nil
	}
	return e.do(a.ctx, nil, "choose", places)
}

// isTitle recognises an option such as "Actions…", which is no choice.
func (o option) isTitle() bool {
	return o.Value == "" || o.Disabled || strings.HasSuffix(o.Label, "…") || strings.HasSuffix(o.Label, "...") || strings.HasPrefix(o.Label, "-")
}

func chosenLabels(options []option) (labels []string) {
	for _, o := range options {
		if o.Selected {
			labels = append(labels, o.Label)
		}
	}
	return labels
}

func placeOf(n *snapshot.Node, options []option, value string) (int, error) {
	const whole = 3 // the whole label, but for case
	words := selector.Like(value)
	place := -1
	for _, fits := range []func(option) bool{
		func(o option) bool { return o.Label == value },
		func(o option) bool { return o.Value == value },
		func(o option) bool { return words.Fit(o.Label) >= whole },
	} {
		if place < 0 {
			place = slices.IndexFunc(options, func(o option) bool { return fits(o) && !o.Disabled })
		}
		if place < 0 {
			place = slices.IndexFunc(options, fits)
		}
	}
	if place >= 0 && options[place].Disabled {
		return 0, unusable(n, "has %s, but it is disabled", snapshot.Quote(value))
	}
	if place >= 0 {
		return place, nil
	}
	var like, others []string
	for _, o := range options {
		if words.Fit(o.Label) > 0 {
			like = append(like, o.Label)
		} else {
			others = append(others, o.Label)
		}
	}
	return 0, unusable(n, "has no option %s; it has %s", quoteAll([]string{value}), quoteAll(append(like, others...)))
}
