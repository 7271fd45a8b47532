package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
)

// Select chooses options by their text or value, in a native list or in a menu that the page draws itself.
func (s *Session) Select(ctx context.Context, target string, values []string) *Result {
	return s.run(ctx, acts, "select in "+snapshot.Shorten(target, 60), func(a *action) error {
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
		a.entered.add(n, options[place].Label)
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
	if chosen(options) {
		a.advice = "That was already chosen."
		return nil
	}
	a.verify = append(a.verify, func() error {
		var now []option
		if err := e.do(a.ctx, &now, "options"); err != nil || len(now) != len(options) || chosen(now) {
			return err
		}
		// A list of commands resets itself once it has done one.
		if len(snapshot.Diff(a.before, a.tab.page)) > 0 {
			a.note("select", "the page has set %s back", n.Describe())
			return nil
		}
		return fmt.Errorf("the page did not keep the choice in %s", n.Describe())
	})
	return e.do(a.ctx, nil, "choose", places)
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

// chooseInMenu opens a menu, clicks each option, and closes the menu again.
func (a *action) chooseInMenu(menu *element, values []string) error {
	closed := a.tab.page
	for _, value := range values {
		item, err := a.menuItem(menu, closed, value)
		if err != nil {
			return errors.Join(err, a.closeMenu(menu, closed))
		}
		a.entered.add(menu.node, item.Name)
		if item.Node.Chosen() {
			a.note("select", "%s was already chosen", item.Label())
			continue
		}
		e, err := a.tab.hold(a.ctx, item.Node)
		if err == nil {
			err = a.click(e, Click{})
		}
		if err == nil {
			err = a.nextStep()
		}
		if err != nil || !a.tab.page.SameDocument(closed) {
			return err
		}
		if now := a.tab.page.Node(item.Node.Key()); now != nil && now.Chosen() {
			a.effective = true
			a.note("select", "%s is chosen", item.Label())
		}
	}
	return a.closeMenu(menu, closed)
}

// offered lists the controls that belong to a menu: those inside it, those it names, and those that came with its opening.
func (a *action) offered(menu *element, closed *snapshot.Page) []*snapshot.Line {
	page := a.tab.page
	n := page.Node(menu.node.Key())
	var holders []*snapshot.Node
	if n != nil {
		holders = append(holders, n)
		for id := range strings.FieldsSeq(n.Attr("aria-controls") + " " + n.Attr("aria-owns")) {
			if named := n.ByID(id); named != nil {
				holders = append(holders, named)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(page.Lines), func(line *snapshot.Line) bool {
		inside := slices.ContainsFunc(holders, func(holder *snapshot.Node) bool { return holder.Contains(line.Node) })
		was := closed.Node(line.Node.Key())
		return line.Node == n || line.Ref == "" && line.Role != "" || !inside && was != nil && (was.Line != nil || was.Rendered() && line.Ref == "")
	})
}

func (a *action) menuItem(menu *element, closed *snapshot.Page, value string) (*snapshot.Line, error) {
	words := selector.Like(value)
	find := func() (best []*snapshot.Line) {
		fit := 2 // whole words at least
		for _, line := range a.offered(menu, closed) {
			if own := words.Fit(line.Name); line.IsField() || own < fit {
				continue
			} else if own > fit {
				best, fit = nil, own
			}
			best = append(best, line)
		}
		if slices.ContainsFunc(best, func(line *snapshot.Line) bool { return line.Ref != "" }) {
			best = slices.DeleteFunc(best, func(line *snapshot.Line) bool { return line.Ref == "" })
		}
		return best
	}
	// Each way of bringing the option out is tried only if the one before did not.
	open := func() error { return a.click(menu, Click{}) }
	filter := func() error { return a.filterMenu(menu, closed, value) }
	found := find()
	for _, reveal := range []func() error{open, filter} {
		if len(found) > 0 {
			break
		}
		if err := reveal(); err != nil {
			return nil, err
		}
		if err := a.nextStep(); err != nil {
			return nil, err
		}
		found = find()
	}
	if len(found) == 1 {
		return found[0], nil
	}
	var names []string
	for _, line := range a.offered(menu, closed) {
		if line.Name != "" && (len(found) == 0 || slices.Contains(found, line)) {
			names = append(names, line.Name)
		}
	}
	switch {
	case len(found) > 1:
		return nil, unusable(menu.node, "has several options like %s: %s", snapshot.Quote(value), quoteAll(names))
	case len(names) == 0:
		return nil, unusable(menu.node, "was clicked, but showed no option %s", quoteAll([]string{value}))
	}
	return nil, unusable(menu.node, "has no option %s; it shows %s", quoteAll([]string{value}), quoteAll(names))
}

// filterMenu types into the menu's search box, if it has one.
func (a *action) filterMenu(menu *element, closed *snapshot.Page, value string) error {
	box := a.tab.page.Focused()
	if box == nil || box.Tag != "input" || box.Has("readonly") {
		return nil
	}
	own := box.Key() == menu.node.Key() || slices.ContainsFunc(a.offered(menu, closed), func(line *snapshot.Line) bool { return line.Node == box })
	if !own {
		return nil
	}
	e, err := a.tab.hold(a.ctx, box)
	if err == nil {
		_, err = a.enter(e, value, Typing{})
	}
	return err
}

// closeMenu shuts a menu that is still open, since it would cover what comes next.
func (a *action) closeMenu(menu *element, closed *snapshot.Page) error {
	isOpen := func() bool {
		n := a.tab.page.Node(menu.node.Key())
		if n == nil || menu.node.Attr("aria-expanded") == "true" {
			return false // it was open before, and is left as found
		}
		return n.Attr("aria-expanded") == "true" || !n.Has("aria-expanded") && slices.ContainsFunc(a.offered(menu, closed), func(line *snapshot.Line) bool {
			return line.Node.Floats() && closed.Ref(line.Ref) == nil && (line.Role == "option" || strings.HasPrefix(line.Role, "menuitem"))
		})
	}
	// Escape is last, since in a dialog it may close that too.
	blur := func() error { return menu.do(a.ctx, nil, "blur") }
	toggle := func() error { return a.click(menu, Click{}) }
	escape := func() error { return a.input(chord("Escape")...) }
	for _, shut := range []func() error{blur, toggle, escape} {
		if !isOpen() {
			return nil
		}
		err := shut()
		if _, refused := errors.AsType[*TargetError](err); err == nil || refused {
			err = a.nextStep()
		}
		if err != nil {
			return err
		}
	}
	if isOpen() {
		a.note("select", "the menu is still open; click outside it")
	}
	return nil
}
