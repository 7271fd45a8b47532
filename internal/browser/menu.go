package browser

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
)

// chooseInMenu opens a menu, clicks each option, and closes the menu again.
func (a *action) chooseInMenu(menu *element, values []string) error {
	closed := a.tab.page
	var picks []choice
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
		} else if item.Role == "option" {
			picks = append(picks, choice{value, mentions(faceOf(menu.node, a.tab.page), value)})
		}
	}
	a.verify = append(a.verify, func() error { return a.checkChoices(menu.node, closed, picks) })
	return a.closeMenu(menu, closed)
}

// choice is an option that was clicked, and whether the menu's face then showed it.
type choice struct {
	value string
	shown bool
}

func mentions(text, value string) bool { return selector.Like(value).Fit(text) > 1 }

// faceOf is the text by which a combobox shows its choice. An input has that beside it.
func faceOf(menu *snapshot.Node, page *snapshot.Page) string {
	const levels = 2
	n := page.Successor(menu)
	if n == nil {
		return ""
	}
	face := n
	for level := 0; n.Tag == "input" && level < levels && face.Parent.Tag != "body" && face.Parent.Tag != "form" && face.Parent.Parent != nil; level++ {
		face = face.Parent
	}
	return n.Value() + "\n" + face.Text()
}

// checkChoices reads a combobox's choice back. It may show that in other words, such as "2 selected", but it must show something.
func (a *action) checkChoices(menu *snapshot.Node, closed *snapshot.Page, picks []choice) error {
	face := faceOf(menu, a.tab.page)
	if face == "" || menu.Role() != "combobox" && menu.Attr("aria-haspopup") != "listbox" {
		return nil
	}
	changes := snapshot.Diff(closed, a.tab.page)
	for i, p := range picks {
		elsewhere := slices.ContainsFunc(changes, func(c snapshot.Change) bool {
			return c.Kind != snapshot.Removed && mentions(c.Line.Name+" "+c.Line.Value(), p.value)
		})
		last := picks[len(picks)-1]
		switch {
		case mentions(face, p.value) || elsewhere:
		case p.shown && i < len(picks)-1 && mentions(face, last.value) && !strings.ContainsAny(face, "+0123456789"):
			return fmt.Errorf("%s holds one option at a time, and now has only %s", menu.Describe(), quoteAll([]string{last.value}))
		case face == faceOf(menu, closed):
			return fmt.Errorf("%s was clicked, but %s does not show it as chosen", quoteAll([]string{p.value}), menu.Describe())
		}
	}
	return nil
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

func isItem(line *snapshot.Line) bool {
	return line.Role == "option" || line.Role == "treeitem" || strings.HasPrefix(line.Role, "menuitem")
}

// itemFit says how well an item is the one named: by its whole name, or by its title without a flag, a count or a description.
// Anything less would take "Papua New Guinea" for "Guinea", or an offer to create it.
func itemFit(line *snapshot.Line, value string) int {
	const wholeWords, wholeName = 2, 3
	words := selector.Like(value)
	if fit := words.Fit(line.Name); fit != wholeWords {
		return max(0, fit-1)
	}
	titles := []string{line.Name}
	if line.Ref != "" {
		titles = append(titles, strings.Split(line.Node.Text(), "\n")...)
		for inner := range line.Node.Descendants() {
			// The marks that a filter puts around a match don't make it a title.
			if inner.Parent == line.Node && inner.Tag == "span" && !strings.Contains(inner.Attr("class"), "highlight") && !strings.Contains(inner.Attr("class"), "match") {
				titles = append(titles, inner.Text())
			}
		}
	}
	for _, title := range titles {
		for _, mark := range []string{" (", " - ", " – ", " — ", " <", ", ", ": "} {
			title, _, _ = strings.Cut(title, mark)
		}
		if words.Fit(strings.TrimFunc(title, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.So, r) })) >= wholeName {
			return 1
		}
	}
	return 0
}

// fitting lists the offered lines that fit a value best.
func (a *action) fitting(menu *element, closed *snapshot.Page, value string) (best []*snapshot.Line) {
	offered := a.offered(menu, closed)
	// Beside real items, the rest are the tags of what is chosen, which a click would remove.
	if n := a.tab.page.Node(menu.node.Key()); n != nil && n.Attr("aria-expanded") == "false" && a.tab.page == closed {
		return nil
	} else if slices.ContainsFunc(offered, isItem) && menu.node.Role() == "combobox" {
		offered = slices.DeleteFunc(offered, func(line *snapshot.Line) bool { return !isItem(line) })
	}
	fit := 1
	for _, line := range offered {
		// One line of text that came with a click is a message, not a menu.
		message := line.Ref == "" && len(offered) == 1 && !line.Node.Floats()
		if own := itemFit(line, value); line.IsField() || message || own < fit {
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

func (a *action) items(menu *element, closed *snapshot.Page) []*snapshot.Line {
	return slices.DeleteFunc(a.offered(menu, closed), func(line *snapshot.Line) bool { return !isItem(line) })
}

// leafThrough scrolls a list that draws only the items in view, down and then up, until it has drawn the one wanted.
func (a *action) leafThrough(menu *element, closed *snapshot.Page, value string) error {
	const mostScreens = 100
	for _, align := range []string{"start", "end"} {
		var last string
		for range mostScreens {
			items := a.items(menu, closed)
			if len(items) == 0 || len(a.fitting(menu, closed, value)) > 0 {
				return nil
			}
			edge := items[0]
			if align == "start" {
				edge = items[len(items)-1]
			}
			if edge.Name == last {
				break
			}
			last = edge.Name
			e, err := a.tab.hold(a.ctx, edge.Node)
			if err == nil {
				err = e.do(a.ctx, nil, "scrollInPane", align)
			}
			if err == nil {
				err = a.nextStep()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *action) menuItem(menu *element, closed *snapshot.Page, value string) (*snapshot.Line, error) {
	// Each way of bringing the option out is tried only if the one before did not.
	open := func() error {
		n := a.tab.page.Node(menu.node.Key())
		if n != nil && (n.Attr("aria-expanded") == "true" || n.Role() == "listbox" && !n.Has("aria-expanded")) && len(a.items(menu, closed)) > 0 {
			return nil // a click would close it, or choose whatever is in its middle
		}
		if menu.node.Role() == "radiogroup" {
			return nil
		}
		return a.click(menu, Click{})
	}
	filter := func() error { return a.filterMenu(menu, closed, value) }
	scroll := func() error { return a.leafThrough(menu, closed, value) }
	found := a.fitting(menu, closed, value)
	for _, reveal := range []func() error{open, filter, scroll} {
		if len(found) > 0 {
			break
		}
		if err := reveal(); err != nil {
			return nil, err
		}
		if err := a.nextStep(); err != nil {
			return nil, err
		}
		found = a.fitting(menu, closed, value)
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
	case len(names) == 0 || menu.node.Role() == "button" && len(a.items(menu, closed)) == 0 && !menu.node.Has("aria-expanded"):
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
			return line.Node.Floats() && closed.Ref(line.Ref) == nil && isItem(line)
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
