package browser

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
		a.record(menu.node, item.Name)
		if item.Node.Chosen() {
			a.note("select", "%s was already chosen", item.Label())
			continue
		}
		if item, err = a.clickItem(menu, closed, item); err == nil {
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

// clickItem clicks an item, or its successor if bringing it into view made the list draw itself anew.
func (a *action) clickItem(menu *element, closed *snapshot.Page, item *snapshot.Line) (*snapshot.Line, error) {
	for again := false; ; again = true {
		e, err := a.tab.hold(a.ctx, item.Node)
		if err == nil {
			err = a.click(e, Click{})
		}
		if target, ok := errors.AsType[*TargetError](err); !ok || target.Problem != Stale || again {
			return item, err
		}
		if err := a.nextStep(); err != nil {
			return item, err
		}
		found := a.fitting(menu, closed, item.Name)
		if len(found) != 1 {
			return item, err
		}
		item = found[0]
	}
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
