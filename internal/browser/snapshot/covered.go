package snapshot

import (
	"cmp"
	"slices"
)

// cover is an element that may lie over others, with the part of it that is in sight.
type cover struct {
	*Node
	shown Rect
}

// mayCover reports whether n would hide what lies under it, or is the backdrop of a dialog or a menu.
func (n *Node) mayCover(s scope) bool {
	if !n.is(positioned) && !s.floating || n.is(noPointerEvents) || !n.Box.overlaps(s.clip) {
		return false
	}
	if n.fillsScreen() {
		return true
	}
	// The box of an inline element spans all its lines, and so more than it draws on.
	return !s.faded && (n.is(painted) && n.is(isBlock|isInlineBlock) || n.Tag == "iframe" || n.Tag == "img" || n.Tag == "video")
}

func (n *Node) fillsScreen() bool { return n.is(fixed) && n.Box.Contains(n.Doc.view) }

// markCovered marks the lines that lie wholly under something, or outside a modal dialog.
// It is a forecast from boxes and paint order; a click tests for itself.
func markCovered(lines []*Line, covers []cover) {
	const maxCovers = 100
	slices.SortFunc(covers, func(a, b cover) int { return cmp.Compare(b.shown.area(), a.shown.area()) })
	covers = covers[:min(len(covers), maxCovers)]
	for _, line := range lines {
		for n := line.Node; n != nil && !line.covered; n = n.Doc.Owner {
			outsideModal := n.Doc.modal != nil && !n.Doc.modal.Contains(n)
			line.covered = outsideModal || slices.ContainsFunc(covers, func(c cover) bool { return c.hides(line, n) })
		}
	}
}

// hides reports whether the cover lies over a line. n is the line's node, or the frame that holds it in the cover's document.
func (c cover) hides(line *Line, n *Node) bool {
	paint := line.paint
	if n != line.Node {
		paint = n.paint
	}
	if c.Doc != n.Doc || c.paint <= paint || c.Contains(n) || n.Contains(c.Node) {
		return false
	}
	over := c.fillsScreen() || line.InView && line.Box.area() > 0 && c.shown.Contains(line.Box)
	if !over || decorates(c.Node, n) {
		return false
	}
	if line.kind != controlLine {
		return true
	}
	for inner := range n.Descendants() { // a part of the control may be lifted above the cover
		if inner.paint > c.paint && inner.visible() {
			return false
		}
	}
	return true
}

// decorates reports whether cover is a part of the control's own label, through which clicks reach it.
func decorates(cover, control *Node) bool {
	return slices.ContainsFunc(control.Doc.labels[control], func(label *Node) bool { return label.Contains(cover) })
}
