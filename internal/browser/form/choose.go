package form

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
)

// Choose chooses options by their text or value, in a native list or in a menu that the page draws itself.
func (d *Driver) Choose(e Element, values []string) error {
	n := e.Node()
	switch role := n.Role(); {
	case n.Disabled():
		return aim.Refuse(n, "is disabled")
	case n.Tag == "select":
		return d.chooseNative(e, values)
	case len(values) == 0:
		return errors.New("name at least one option")
	case n.Tag == "input" && n.Has("list") && len(values) == 1:
		return d.chooseSuggestion(e, values[0])
	case n.Has("aria-haspopup") || n.Has("aria-expanded"):
	case role == "link" || n.Submits() || role == "checkbox" || role == "radio" || role == "option" || n.Line == nil && role == "heading":
		return aim.Refuse(n, "has no options to choose from; click it instead")
	}
	return d.chooseInMenu(e, values)
}

// chooseSuggestion types the value of one of an input's suggestions, which the browser draws outside the page.
// Any other text is typed as it is, since such a field takes that too.
func (d *Driver) chooseSuggestion(e Element, value string) error {
	var options []option
	if err := e.Call(&options, "options"); err != nil {
		return err
	}
	if place, err := placeOf(e.Node(), options, value); err == nil {
		value = options[place].Value
	}
	return d.Type(e, value, Typing{})
}

// typeOrChoose types into a combobox, where text that matches an option is not yet a choice and may go with the focus.
// A dropdown has that option chosen. Elsewhere it is only pointed out, since a click on a suggestion may start a search.
func (d *Driver) typeOrChoose(e Element, value string) error {
	m := &menu{Driver: d, control: e, closed: d.page.Latest()}
	check, err := d.enter(e, value, Typing{})
	if err != nil {
		return err
	}
	isOffered := func() bool {
		return slices.ContainsFunc(m.items(), func(item *snapshot.Line) bool { return strings.EqualFold(item.Name, value) })
	}
	if hasOpener(e.Node()) {
		if err := d.page.Settle(); err != nil {
			return err
		}
		if isOffered() {
			return d.chooseInMenu(e, []string{value})
		}
	}
	d.report.Verify(func() error {
		if isOffered() {
			d.report.Notef("%s is typed, but its option is not chosen; click that if the field needs a choice", QuoteAll([]string{value}))
		}
		return check()
	})
	return nil
}

// hasOpener reports whether a combobox has a button beside it that opens its list, as a dropdown does.
func hasOpener(box *snapshot.Node) bool {
	for n := range box.Parent.Children() {
		if n.Role() == "button" && n.Attr("aria-haspopup") == "listbox" {
			return true
		}
	}
	return false
}

type option struct {
	Label, Value       string
	Selected, Disabled bool
}

func (d *Driver) chooseNative(e Element, values []string) error {
	n := e.Node()
	var options []option
	if err := e.Call(&options, "options"); err != nil {
		return err
	}
	if len(values) != 1 && !n.Has("multiple") {
		return aim.Refuse(n, "takes exactly one option")
	}
	covered := checkUncovered(e)
	if covered != nil && drawnTwin(n) == nil {
		return covered
	}
	places := []int{}
	for _, value := range values {
		place, err := placeOf(n, options, value)
		if err != nil {
			return err
		}
		places = append(places, place)
		d.report.Entered(n, options[place].Label)
	}
	var wanted []string
	for i, o := range options {
		if slices.Contains(places, i) {
			wanted = append(wanted, o.Label)
		}
	}
	if covered != nil {
		twin, err := d.page.Hold(drawnTwin(n))
		if err != nil {
			return err
		}
		return d.chooseInMenu(twin, wanted)
	}
	chosen := func(options []option) bool {
		for i, o := range options {
			if o.Selected != slices.Contains(places, i) {
				return false
			}
		}
		return true
	}
	d.report.Acted()
	d.report.Verify(func() error {
		successor := d.page.Latest().Successor(n)
		if successor == nil {
			return nil
		}
		var now []option
		list, err := d.page.Hold(successor)
		if err == nil {
			err = list.Call(&now, "options")
		}
		if err != nil || slices.Equal(chosenLabels(now), wanted) {
			return err
		}
		// A list of commands goes back to its title once it has done one. Labels may change, as when they hold a count.
		if len(now) == len(options) && chosen(now) {
			return nil
		}
		if len(now) > 0 && now[0].Selected && now[0].isTitle() && len(snapshot.Diff(d.page.Before(), d.page.Latest())) > 0 {
			d.report.Notef("the page has set %s back", n.Describe())
			return nil
		}
		return fmt.Errorf("the page did not keep the choice in %s", n.Describe())
	})
	if chosen(options) {
		d.report.Advise("That was already chosen.")
		return nil
	}
	return e.Call(nil, "choose", places)
}

// drawnTwin is the combobox that a page draws beside a native list which it has shrunk out of sight, or nil.
func drawnTwin(list *snapshot.Node) *snapshot.Node {
	const maxSide = 2
	if min(list.Box.W, list.Box.H) > maxSide {
		return nil
	}
	for sibling := range list.Parent.Children() {
		if !list.Before(sibling) {
			continue
		}
		for _, n := range slices.AppendSeq([]*snapshot.Node{sibling}, sibling.Descendants()) {
			if n.Line != nil && n.Line.Role == "combobox" {
				return n
			}
		}
		break
	}
	return nil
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
		return 0, aim.Refuse(n, "has %s, but it is disabled", snapshot.Quote(value))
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
	return 0, aim.Refuse(n, "has no option %s; it has %s", QuoteAll([]string{value}), QuoteAll(append(like, others...)))
}
