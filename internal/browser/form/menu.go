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

// menu is a control that a page draws itself, and whose options it shows when it is opened: a dropdown, a list or a tree.
type menu struct {
	*Driver
	control Element
	// closed is the page before the menu was touched.
	closed *snapshot.Page
}

// pick is an option that was clicked, and whether the menu's face then showed it.
type pick struct {
	value string
	shown bool
}

// chooseInMenu opens a menu, clicks each option that isn't chosen yet, and closes the menu again.
func (d *Driver) chooseInMenu(control Element, values []string) error {
	m := &menu{Driver: d, control: control, closed: d.page.Latest()}
	var picks []pick
	for i, value := range values {
		item, err := m.find(value)
		if errors.Is(err, errOnlyTagged) {
			d.report.Notef("%s was already chosen", snapshot.Quote(value))
			d.report.Advise("That was already chosen.")
			continue
		}
		if err != nil {
			return errors.Join(err, m.close())
		}
		if i+1 < len(values) {
			leadsOn, err := m.leadsTo(item, values[i+1])
			if err != nil {
				return err
			}
			if leadsOn {
				continue
			}
		}
		unconfirmed, err := m.choose(item, value)
		if err != nil || !d.page.Latest().SameDocument(m.closed) {
			return err
		}
		if unconfirmed && !strings.HasPrefix(item.Role, "menuitem") {
			picks = append(picks, pick{value, mentions(m.face(d.page.Latest()), value)})
		}
	}
	d.report.Verify(func() error { return m.check(picks) })
	return m.close()
}

// choose sees to it that an item is chosen. unconfirmed means that it was clicked, and does not itself show the choice.
func (m *menu) choose(item *snapshot.Line, value string) (unconfirmed bool, err error) {
	m.report.Entered(m.control.Node(), item.Name)
	selected, tagged := isSelected(item.Node), m.tagged(m.closed, value)
	doubtful := selected && !tagged && m.mayBeHighlight(item)
	if item.Node.Chosen() && !doubtful || selected && tagged {
		m.report.Notef("%s was already chosen", item.Label())
		m.report.Advise("That was already chosen.")
		return false, nil
	}
	open := m.page.Latest()
	if item, err = m.click(item); err != nil {
		return false, err
	}
	page := m.page.Latest()
	now := page.Successor(item.Node)
	if found := m.fitting(value); now == nil && len(found) == 1 && !m.tagged(page, value) {
		now = found[0].Node // the list was drawn anew
	}
	if now != nil && now.Chosen() && !doubtful {
		m.report.Changed()
		m.report.Notef("%s is chosen", item.Label())
		return false, nil
	}
	untouched := now != nil && isSelected(now) == selected && now.Attr("class") == item.Node.Attr("class") && len(snapshot.Diff(open, page)) == 0
	if untouched && !isItem(item) && !tagged {
		return false, aim.Refuse(m.control.Node(), "shows %s, but a click on that did nothing; look for a control beside it", item.Label())
	}
	unselected := selected && now != nil && now.Rendered() && !isSelected(now)
	untagged := tagged && page.Successor(m.control.Node()) != nil && !mentions(m.face(page), value)
	if !unselected && !untagged {
		return !tagged, nil
	}
	// It was chosen after all, and the click has taken it off.
	if item, err = m.find(value); err == nil {
		_, err = m.click(item)
	}
	return false, err
}

// mayBeHighlight reports whether an item is the only one marked as selected, which is how some lists mark where the keys are.
func (m *menu) mayBeHighlight(item *snapshot.Line) bool {
	checked, _ := item.Node.Checked()
	isOther := func(line *snapshot.Line) bool {
		return line.Node.Parent == item.Node.Parent && line.Node != item.Node && isSelected(line.Node)
	}
	return m.holdsChoice() && !checked && !slices.ContainsFunc(m.options(), isOther)
}

// isSelected reports whether an item, or the row that it is the text of, is marked as selected.
func isSelected(n *snapshot.Node) bool {
	row := n.Closest(func(at *snapshot.Node) bool { return at.Has("aria-selected") })
	return row != nil && row.Attr("aria-selected") == "true" && (row == n || row.Text() == n.Text())
}

// click clicks an item, or its successor if bringing it into view made the list draw itself anew.
func (m *menu) click(item *snapshot.Line) (*snapshot.Line, error) {
	err := m.clickNode(item.Node)
	if aim.ProblemOf(err) != aim.Stale {
		return item, err
	}
	if err := m.page.Settle(); err != nil {
		return item, err
	}
	found := m.fitting(item.Name)
	if len(found) != 1 {
		return item, err
	}
	return found[0], m.clickNode(found[0].Node)
}

func (m *menu) clickNode(n *snapshot.Node) error {
	e, err := m.page.Hold(n)
	if err != nil {
		return err
	}
	if err := e.Click(); err != nil {
		return err
	}
	return m.page.Settle()
}

func mentions(text, value string) bool { return selector.Like(value).Fit(text) > 1 }

// holdsChoice tells a control that shows what is chosen from a menu of commands.
func (m *menu) holdsChoice() bool {
	n := m.control.Node()
	return n.Role() == "combobox" || n.Attr("aria-haspopup") == "listbox"
}

// frame is the element in which the control shows its choice on a look, or nil. An input shows that beside itself.
func (m *menu) frame(page *snapshot.Page) *snapshot.Node {
	const maxLevels = 4
	frame := page.Successor(m.control.Node())
	if frame == nil || frame.Tag != "input" {
		return frame
	}
	for range maxLevels {
		outer := frame.Parent
		if frame.Text() != "" || outer == nil || slices.Contains([]string{"body", "form", "fieldset", "tr"}, outer.Tag) {
			break
		}
		frame = outer
	}
	return frame
}

// face is the text by which the control shows its choice.
func (m *menu) face(page *snapshot.Page) string {
	frame := m.frame(page)
	if frame == nil {
		return ""
	}
	return page.Successor(m.control.Node()).Value() + "\n" + frame.Text()
}

// tagged reports whether the control shows a value as a whole choice, as a tag does. Text that is merely typed doesn't count.
func (m *menu) tagged(page *snapshot.Page, value string) bool {
	frame := m.frame(page)
	if frame == nil || !m.holdsChoice() {
		return false
	}
	collapsed := page.Successor(m.control.Node()).Attr("aria-expanded") == "false"
	for holder, text := range frame.Pieces() {
		isOffer := holder.Closest(func(at *snapshot.Node) bool { return at.Role() == "listbox" || at.Role() == "tree" }) != nil
		if (collapsed || !isOffer) && strings.EqualFold(text, strings.TrimSpace(value)) {
			return true
		}
	}
	return false
}

// check reads the choice back. The control may show it in other words, such as "2 selected", but it must show something.
func (m *menu) check(picks []pick) error {
	page, name := m.page.Latest(), m.control.Node().Describe()
	face := m.face(page)
	if face == "" || !m.holdsChoice() {
		return nil
	}
	changes := snapshot.Diff(m.closed, page)
	for i, p := range picks {
		elsewhere := slices.ContainsFunc(changes, func(c snapshot.Change) bool {
			return c.Kind != snapshot.Removed && mentions(c.Line.Name+" "+c.Line.Value(), p.value)
		})
		last := picks[len(picks)-1]
		switch {
		case mentions(face, p.value) || elsewhere:
		case p.shown && i < len(picks)-1 && mentions(face, last.value) && !strings.ContainsAny(face, "+0123456789"):
			return fmt.Errorf("%s holds one option at a time, and now has only %s", name, QuoteAll([]string{last.value}))
		case face == m.face(m.closed):
			return fmt.Errorf("%s was clicked, but %s does not show it as chosen", QuoteAll([]string{p.value}), name)
		}
	}
	return nil
}

// close shuts a menu that is still open, since it would cover what comes next.
func (m *menu) close() error {
	// Escape is last, since in a dialog it may close that too.
	blur := func() error { return m.control.Call(nil, "blur") }
	escape := func() error { return m.page.Send(input.Chord("Escape")...) }
	for _, shut := range []func() error{blur, m.control.Click, escape} {
		if !m.leftOpen() {
			return nil
		}
		err := shut()
		if err == nil || aim.ProblemOf(err) != 0 {
			err = m.page.Settle()
		}
		if err != nil {
			return err
		}
	}
	if m.leftOpen() {
		m.report.Notef("the menu is still open; click outside it")
	}
	return nil
}

// leftOpen reports whether the menu is open, and was not so before.
func (m *menu) leftOpen() bool {
	n := m.page.Latest().Node(m.control.Node().Key())
	if n == nil || m.control.Node().Attr("aria-expanded") == "true" {
		return false
	}
	if n.Has("aria-expanded") {
		return n.Attr("aria-expanded") == "true"
	}
	return slices.ContainsFunc(m.items(), func(line *snapshot.Line) bool { return line.Node.Floats() && m.closed.Ref(line.Ref) == nil })
}
