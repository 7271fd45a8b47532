package procedure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure/locator"
)

// This file fits a select step to values as a spreadsheet has them: an empty cell for no choice, and "bug, urgent" for two.

var errNoChoice = errors.New("skipped: the value is empty")

// choices gives the options that a step's values stand for, or errNoChoice if the control is to be left as it is.
func (r *replay) choices(step Step, filled []string) (chosen []string, err error) {
	if !slices.ContainsFunc(filled, func(value string) bool { return value == "" || len(splitList(value)) > 1 }) {
		return filled, nil
	}
	t, err := r.values.target(step.Subject, step.Also)
	if err != nil {
		return nil, err
	}
	find := r.finder(step, t)
	var control *snapshot.Node
	err = r.study(func(look browser.Look, _ func(*snapshot.Node) (string, error)) (err error) {
		control, err = find(look)
		return err
	})
	if err != nil {
		return nil, err
	}
	isNative := control.Tag == "select"
	takesSeveral := isNative && control.Has("multiple")
	for _, value := range filled {
		if takesSeveral && !hasOption(control, value) {
			chosen, r.severalChoices[value] = append(chosen, splitList(value)...), true
		} else if value != "" {
			chosen = append(chosen, value)
		}
	}
	switch {
	case len(chosen) > 0 || takesSeveral:
		return chosen, nil
	case isNative && hasOption(control, ""):
		return []string{""}, nil
	}
	if held := control.Value(); held != "" {
		r.notes = append(r.notes, fmt.Sprintf("%s has no empty choice, so it stays at %s", control.Describe(), snapshot.Quote(held)))
	}
	return nil, errNoChoice
}

func hasOption(list *snapshot.Node, value string) bool {
	for n := range list.Descendants() {
		if n.Tag == "option" && !n.Disabled() && (locator.Fold(n.Name()) == locator.Fold(value) || n.Has("value") && n.Attr("value") == value) {
			return true
		}
	}
	return false
}

// choose carries a select step out. A menu that the page draws shows its options only once it is open,
// so there a value with commas is first looked for whole, and then in its parts.
func (r *replay) choose(ctx context.Context, step Step) *browser.Result {
	result := r.session.Select(ctx, step.Subject, step.Values)
	var parts []string
	for _, value := range step.Values {
		parts = append(parts, splitList(value)...)
	}
	if len(parts) <= len(step.Values) || aim.ProblemOf(result.Err) != aim.Unusable || result.Write != browser.NoWrite {
		return result
	}
	for _, value := range step.Values {
		r.severalChoices[value] = true
	}
	whole := result.Detail
	if result = r.session.Select(ctx, step.Subject, parts); aim.ProblemOf(result.Err) == aim.Unusable {
		result.Detail = whole + "; as several choices: " + result.Detail
	}
	if result.Err != nil || result.Page == nil {
		return result
	}
	// In a menu that takes one choice, the last would have replaced the others.
	for _, part := range parts {
		if _, _, shows := FindText(locator.Literal(part), result.Page.Prose); !shows {
			result.Err = fmt.Errorf("%q was chosen, but the page no longer shows it; the menu may take only one choice", part)
			result.Detail = result.Err.Error()
		}
	}
	return result
}
