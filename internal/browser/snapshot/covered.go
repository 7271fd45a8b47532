package snapshot

import "slices"

// markCovered marks the lines that lie wholly under a positioned element, or outside a modal dialog.
// It is a forecast from boxes and paint order; a click tests for itself.
func markCovered(lines []*Line, covers []*Node) {
	const maxCovers = 100
	slices.SortFunc(covers, func(a, b *Node) int { return int(b.Box.area() - a.Box.area()) })
	covers = covers[:min(len(covers), maxCovers)]
	for _, line := range lines {
		n, box, paint := line.Node, line.Box, line.paint
		for ; n != nil && !line.covered; n = n.Doc.Owner {
			if n != line.Node {
				paint = n.paint
			}
			line.covered = n.Doc.modal != nil && !n.Doc.modal.Contains(n)
			for _, cover := range covers {
				if line.covered {
					break
				}
				screen := cover.is(fixed) && cover.Box.Contains(cover.Doc.view)
				if !line.InView && !screen {
					continue
				}
				line.covered = cover.Doc == n.Doc && cover.paint > paint && (screen || box.area() > 0 && cover.Box.Contains(box)) &&
					!cover.Contains(n) && !n.Contains(cover) && !decorates(cover, n)
			}
		}
	}
}

// decorates reports whether cover is a part of the control's own label, through which clicks reach it.
func decorates(cover, control *Node) bool {
	return slices.ContainsFunc(control.Doc.labels[control], func(label *Node) bool { return label.Contains(cover) })
}
