package person

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/browser/snapshot"
)

// This file picks, among an element and those around it, the one that a step should name.

const (
	// maxNamedSize is the most nodes of an element that is still known by its text.
	maxNamedSize = 40
	// maxIconSide is the largest side, in pixels, of an element without text that is still a thing to click.
	maxIconSide = 64
)

// isControl reports whether a snapshot offers the node for input. A pane that only scrolls is not.
func isControl(n *snapshot.Node) bool {
	return n.Line != nil && n.Line.Ref != "" && n.Line.Role != "pane" && n.Tag != "body" && n.Tag != "html"
}

func isField(n *snapshot.Node) bool { return n.Line != nil && n.Line.IsField() }

func holdsControl(n *snapshot.Node) bool {
	for inner := range n.Descendants() {
		if isControl(inner) {
			return true
		}
	}
	return false
}

// isPlainText recognises a short text with nothing in it to click.
func isPlainText(n *snapshot.Node) bool {
	return n.Size() <= maxNamedSize && n.Text() != "" && !holdsControl(n)
}

// clicked gives the target of a click. A replay aims at the middle of its target, and that of a large area may be some
// other control. So a click on a background, which at most closes a menu, is given a harmless text to go to.
func clicked(page *snapshot.Page, path []*snapshot.Node) (n *snapshot.Node, background bool) {
	control := slices.IndexFunc(path, isControl)
	if control >= 0 && labelledShape(path[control]) != nil {
		return labelledShape(path[control]), false
	}
	if control >= 0 && (path[control].Line.Role != "clickable" && path[control].Line.Name != "" || path[control].Size() <= maxNamedSize || isField(path[control])) {
		return path[control], false
	}
	path = slices.DeleteFunc(slices.Clone(path), func(n *snapshot.Node) bool { return !n.Rendered() })
	if len(path) == 0 {
		return nil, true
	}
	// A shape may have its text beside it, in a group of about its own size.
	const slack = 2
	box := path[0].Box
	for _, n := range path {
		if n.Box.W > slack*max(box.W, maxIconSide) || n.Box.H > slack*max(box.H, maxIconSide) {
			break
		}
		if isPlainText(n) {
			return n, false
		}
	}
	if box.W <= maxIconSide && box.H <= maxIconSide {
		return path[0], false
	}
	if control >= 0 && !holdsControl(path[control]) {
		return path[control], false
	}
	return harmlessText(page, path[0]), true
}

// labelledShape gives the group of a nameless shape and the text that is drawn over it, as a diagram has them, or nil.
func labelledShape(shape *snapshot.Node) *snapshot.Node {
	const slack = 1.5
	group := shape.Parent
	if shape.Line.Role != "clickable" || shape.Line.Name != "" || group == nil || group.Size() > maxNamedSize {
		return nil
	}
	for holder := range group.Pieces() {
		if shape.Box.Contains(holder.Box) && group.Box.W <= slack*shape.Box.W && group.Box.H <= 2*slack*shape.Box.H {
			return group
		}
	}
	return nil
}

// harmlessText is a visible text without figures that is no control, at best a heading inside an area. It may be nil.
func harmlessText(page *snapshot.Page, area *snapshot.Node) *snapshot.Node {
	var best *snapshot.Node
	bestRank := -1
	for _, line := range page.Lines {
		n := line.Node
		usable := line.Ref == "" && line.InView && !line.Covered() && !strings.ContainsFunc(line.Name, unicode.IsDigit)
		if !usable || n.Tag == "label" || n.Closest(isControl) != nil || !isPlainText(n) {
			continue
		}
		rank := 0
		if area.Contains(n) {
			rank += 2
		}
		if line.Role == "heading" {
			rank++
		}
		if rank > bestRank {
			best, bestRank = n, rank
		}
	}
	return best
}

// edited gives the field whose value has changed. The control of an editor may be inside it, and that of a hidden input around it.
func edited(path []*snapshot.Node) *snapshot.Node {
	if isControl(path[0]) {
		return path[0]
	}
	for inner := range path[0].Descendants() {
		if isControl(inner) && isField(inner) {
			return inner
		}
	}
	if at := slices.IndexFunc(path, isField); at >= 0 {
		return path[at]
	}
	return path[0]
}

// takesFiles gives the element that files were dropped on or put into.
func takesFiles(path []*snapshot.Node) *snapshot.Node {
	at := slices.IndexFunc(path, func(n *snapshot.Node) bool {
		return isControl(n) || n.Rendered() && (n.FileInput() != nil || n.Text() != "")
	})
	return path[max(at, 0)]
}

// dragged gives the thing that a drag from an element moves, or nil if it began on a background.
func dragged(pressed *snapshot.Node) *snapshot.Node {
	if isControl(pressed) && labelledShape(pressed) != nil {
		return labelledShape(pressed)
	}
	marked := pressed.Closest(func(n *snapshot.Node) bool { return n.Attr("draggable") == "true" })
	// A handle has no text, and is the only part by which its row can be moved.
	if isHandle := pressed.Text() == "" && max(pressed.Box.W, pressed.Box.H) <= maxIconSide; isHandle && marked == nil {
		return cmp.Or(pressed.Closest(func(n *snapshot.Node) bool { return isControl(n) && n.Size() <= maxNamedSize }), pressed)
	}
	return cmp.Or(marked, pressed.Closest(func(n *snapshot.Node) bool { return n.Size() <= maxNamedSize && (isControl(n) || n.Text() != "") }))
}

// droppedOn gives what lay under the end of a drag before anything moved, or nil.
func droppedOn(page *snapshot.Page, moved *snapshot.Node, x, y float32) *snapshot.Node {
	var smallest *snapshot.Node
	area := func(n *snapshot.Node) float32 { return n.Box.W * n.Box.H }
	for _, n := range page.Elements() {
		under := n.Doc == moved.Doc && area(n) > 0 && n.Box.Contains(snapshot.Rect{X: x, Y: y})
		if under && !moved.Contains(n) && (smallest == nil || area(n) <= area(smallest)) {
			smallest = n
		}
	}
	isPeer := func(n *snapshot.Node) bool {
		return n.Tag == moved.Tag && firstClass(n) == firstClass(moved) && !n.Contains(moved) && n.Text() != ""
	}
	isNamed := func(n *snapshot.Node) bool {
		return isControl(n) || n.Has("id") || n.Has("aria-label") || n.Has("data-testid") || n.Size() <= maxNamedSize && n.Text() != ""
	}
	goal := cmp.Or(smallest.Closest(isPeer), smallest.Closest(isNamed))
	if goal == nil || goal.Tag == "body" || goal.Tag == "html" {
		return nil
	}
	return goal
}

func firstClass(n *snapshot.Node) string {
	first, _, _ := strings.Cut(n.Attr("class"), " ")
	return first
}
