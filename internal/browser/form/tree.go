package form

import (
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

// branchOf is the closed branch of a tree that a line is or lies in, or nil.
func branchOf(line *snapshot.Line) *snapshot.Node {
	item := line.Node.Closest(func(at *snapshot.Node) bool { return at.Role() == "treeitem" })
	if item == nil || item.Attr("aria-expanded") != "false" {
		return nil
	}
	return item
}

// unfold opens the branches of a tree, from the top, until it shows the option.
func (m *menu) unfold(value string) error {
	tried := map[snapshot.Key]bool{}
	for deadline := time.Now().Add(searchTime); len(m.fitting(value)) == 0 && time.Now().Before(deadline); {
		offered := m.offered()
		at := slices.IndexFunc(offered, func(line *snapshot.Line) bool { return branchOf(line) != nil && !tried[branchOf(line).Key()] })
		if at < 0 {
			// A tree that draws only the rows in view may have more branches below.
			if len(tried) == 0 {
				return nil
			}
			if moved, err := m.turnPage(1); err != nil || !moved {
				return err
			}
			continue
		}
		branch := branchOf(offered[at])
		tried[branch.Key()] = true
		if err := m.expand(branch); err != nil {
			return err
		}
	}
	return nil
}

// leadsTo reports whether an item is a branch of a tree that holds the next value, and so is a step of a path and no choice.
func (m *menu) leadsTo(item *snapshot.Line, next string) (bool, error) {
	if branch := branchOf(item); branch != nil && len(m.fitting(next)) == 0 {
		if err := m.expand(branch); err != nil {
			return false, err
		}
	}
	options, wanted := m.options(), m.fitting(next)
	at := slices.IndexFunc(options, func(line *snapshot.Line) bool { return line.Name == item.Name && indentOf(line) == indentOf(item) })
	if at < 0 || item.Role != "treeitem" {
		return false, nil
	}
	for _, line := range options[at+1:] {
		if indentOf(line) <= indentOf(options[at]) {
			break
		}
		if slices.Contains(wanted, line) {
			m.report.Notef("%s was only opened, as the way to %s", item.Label(), line.Label())
			return true, nil
		}
	}
	return false, nil
}

// indentOf is where a row's title begins.
func indentOf(line *snapshot.Line) float32 {
	for n := range line.Node.Descendants() {
		if n.Size() == 1 && Essence(n.Text()) != "" {
			return n.Box.X
		}
	}
	return line.Box.X
}

// expand opens a branch without choosing it: by the right arrow key if it takes the focus, and else by the icon before its title.
func (m *menu) expand(branch *snapshot.Node) error {
	if leaf, err := m.hidesExpander(branch); err != nil || leaf {
		return err
	}
	if branch.Has("tabindex") {
		e, err := m.page.Hold(branch)
		if err == nil {
			err = m.Focus(e)
		}
		if err == nil {
			err = m.page.Send(input.Chord("ArrowRight")...)
		}
		if err == nil {
			err = m.page.Settle()
		}
		if err != nil {
			return err
		}
		branch = m.page.Latest().Successor(branch)
	}
	if branch == nil || branch.Attr("aria-expanded") == "true" {
		return nil
	}
	icon := expanderOf(branch)
	if icon == nil {
		return nil // some trees mark their leaves as closed too
	}
	before := len(m.options())
	if err := m.clickNode(icon); err != nil {
		return err
	}
	now := m.page.Latest().Successor(branch)
	if len(m.options()) > before || now != nil && now.Attr("aria-expanded") == "true" {
		return nil
	}
	return fmt.Errorf("a click on the icon of %s did not open it, and may have chosen it; check that, and open the branches by clicking", branch.Describe())
}

// hidesExpander recognises a leaf that is marked as closed like a branch, and keeps the place of a branch's icon empty.
func (m *menu) hidesExpander(item *snapshot.Node) (bool, error) {
	icon := expanderOf(item)
	if icon == nil {
		return false, nil
	}
	e, err := m.page.Hold(icon)
	if err != nil {
		return false, err
	}
	var visible bool
	err = e.Call(&visible, "isVisible")
	return !visible, err
}

// expanderOf is the first small thing in a branch that is drawn ahead of its title and is no checkbox, or nil.
func expanderOf(branch *snapshot.Node) *snapshot.Node {
	const minSide, maxSide = 6, 48
	for n := range branch.Descendants() {
		if n.Size() == 1 && Essence(n.Text()) != "" {
			break // the title
		}
		_, isToggle := n.Checked()
		small := min(n.Box.W, n.Box.H) >= minSide && max(n.Box.W, n.Box.H) <= maxSide
		// An indent is as small, but is hidden from assistive tools or holds nothing.
		drawn := n.Tag == "button" || n.Tag == "svg" || n.Tag == "img" || n.Tag == "i" || n.Line != nil || n.Size() > 1 && n.Attr("aria-hidden") != "true"
		if small && drawn && !isToggle && Essence(n.Text()) == "" {
			return n
		}
	}
	return nil
}
