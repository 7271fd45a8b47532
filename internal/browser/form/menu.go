package form

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
)

// chooseInMenu opens a menu, clicks each option, and closes the menu again.
func (d *Driver) chooseInMenu(menu Element, values []string) error {
	closed := d.page.Latest()
	var picks []choice
	for _, value := range values {
		item, err := d.menuItem(menu, closed, value)
		if err != nil {
			return errors.Join(err, d.closeMenu(menu, closed))
		}
		d.report.Entered(menu.Node(), item.Name)
		if item.Node.Chosen() {
			d.report.Notef("%s was already chosen", item.Label())
			continue
		}
		if item, err = d.clickItem(menu, closed, item); err == nil {
			err = d.page.Settle()
		}
		if err != nil || !d.page.Latest().SameDocument(closed) {
			return err
		}
		if now := d.page.Latest().Node(item.Node.Key()); now != nil && now.Chosen() {
			d.report.Changed()
			d.report.Notef("%s is chosen", item.Label())
		} else if item.Role == "option" {
			picks = append(picks, choice{value, mentions(faceOf(menu.Node(), d.page.Latest()), value)})
		}
	}
	d.report.Verify(func() error { return d.checkChoices(menu.Node(), closed, picks) })
	return d.closeMenu(menu, closed)
}

// clickItem clicks an item, or its successor if bringing it into view made the list draw itself anew.
func (d *Driver) clickItem(menu Element, closed *snapshot.Page, item *snapshot.Line) (*snapshot.Line, error) {
	for again := false; ; again = true {
		e, err := d.page.Hold(item.Node)
		if err == nil {
			err = e.Click()
		}
		if aim.ProblemOf(err) != aim.Stale || again {
			return item, err
		}
		if err := d.page.Settle(); err != nil {
			return item, err
		}
		found := d.fitting(menu, closed, item.Name)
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
func (d *Driver) checkChoices(menu *snapshot.Node, closed *snapshot.Page, picks []choice) error {
	face := faceOf(menu, d.page.Latest())
	if face == "" || menu.Role() != "combobox" && menu.Attr("aria-haspopup") != "listbox" {
		return nil
	}
	changes := snapshot.Diff(closed, d.page.Latest())
	for i, p := range picks {
		elsewhere := slices.ContainsFunc(changes, func(c snapshot.Change) bool {
			return c.Kind != snapshot.Removed && mentions(c.Line.Name+" "+c.Line.Value(), p.value)
		})
		last := picks[len(picks)-1]
		switch {
		case mentions(face, p.value) || elsewhere:
		case p.shown && i < len(picks)-1 && mentions(face, last.value) && !strings.ContainsAny(face, "+0123456789"):
			return fmt.Errorf("%s holds one option at a time, and now has only %s", menu.Describe(), QuoteAll([]string{last.value}))
		case face == faceOf(menu, closed):
			return fmt.Errorf("%s was clicked, but %s does not show it as chosen", QuoteAll([]string{p.value}), menu.Describe())
		}
	}
	return nil
}

// offered lists the controls that belong to a menu: those inside it, those it names, and those that came with its opening.
func (d *Driver) offered(menu Element, closed *snapshot.Page) []*snapshot.Line {
	page := d.page.Latest()
	n := page.Node(menu.Node().Key())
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
func (d *Driver) filterMenu(menu Element, closed *snapshot.Page, value string) error {
	box := d.page.Latest().Focused()
	if box == nil || box.Tag != "input" || box.Has("readonly") {
		return nil
	}
	own := box.Key() == menu.Node().Key() || slices.ContainsFunc(d.offered(menu, closed), func(line *snapshot.Line) bool { return line.Node == box })
	if !own {
		return nil
	}
	e, err := d.page.Hold(box)
	if err == nil {
		_, err = d.enter(e, value, Typing{})
	}
	return err
}

// closeMenu shuts a menu that is still open, since it would cover what comes next.
func (d *Driver) closeMenu(menu Element, closed *snapshot.Page) error {
	isOpen := func() bool {
		n := d.page.Latest().Node(menu.Node().Key())
		if n == nil || menu.Node().Attr("aria-expanded") == "true" {
			return false // it was open before, and is left as found
		}
		return n.Attr("aria-expanded") == "true" || !n.Has("aria-expanded") && slices.ContainsFunc(d.offered(menu, closed), func(line *snapshot.Line) bool {
			return line.Node.Floats() && closed.Ref(line.Ref) == nil && isItem(line)
		})
	}
	// Escape is last, since in a dialog it may close that too.
	blur := func() error { return menu.Call(nil, "blur") }
	toggle := func() error { return menu.Click() }
	escape := func() error { return d.page.Send(input.Chord("Escape")...) }
	for _, shut := range []func() error{blur, toggle, escape} {
		if !isOpen() {
			return nil
		}
		err := shut()
		if err == nil || aim.ProblemOf(err) != 0 {
			err = d.page.Settle()
		}
		if err != nil {
			return err
		}
	}
	if isOpen() {
		d.report.Notef("the menu is still open; click outside it")
	}
	return nil
}
