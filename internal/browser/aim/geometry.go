package aim

import (
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

// Mapping takes a point of a frame to the tab's viewport: origin + x·across + y·down. It holds for a frame that is scaled or turned.
type Mapping struct{ origin, across, down input.Point }

// Identity is the mapping of the top frame.
var Identity = Mapping{across: input.Point{X: 1}, down: input.Point{Y: 1}}

// MappingOf is the mapping of a frame of a size, given where three of its corners lie in the viewport.
func MappingOf(topLeft, topRight, bottomLeft input.Point, width, height float64) Mapping {
	return Mapping{
		origin: topLeft,
		across: input.Point{X: (topRight.X - topLeft.X) / width, Y: (topRight.Y - topLeft.Y) / width},
		down:   input.Point{X: (bottomLeft.X - topLeft.X) / height, Y: (bottomLeft.Y - topLeft.Y) / height},
	}
}

// Apply takes a point of the frame to the viewport.
func (m Mapping) Apply(p input.Point) input.Point {
	return input.Point{X: m.origin.X + p.X*m.across.X + p.Y*m.down.X, Y: m.origin.Y + p.X*m.across.Y + p.Y*m.down.Y}
}

// Undo takes a point of the viewport to the frame.
func (m Mapping) Undo(p input.Point) input.Point {
	x, y := p.X-m.origin.X, p.Y-m.origin.Y
	determinant := m.across.X*m.down.Y - m.across.Y*m.down.X
	return input.Point{X: (x*m.down.Y - y*m.down.X) / determinant, Y: (y*m.across.X - x*m.across.Y) / determinant}
}

// Options are those of the act script's aim function.
type Options struct {
	Align  string `json:"align,omitempty"`
	Moving bool   `json:"moving,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Guard  bool   `json:"guard,omitempty"`
	Parts  []Part `json:"parts,omitempty"`
}

// Part is a control inside the target. Its box is in fractions of the target's, which holds in any frame and after scrolling.
type Part struct {
	Box [4]float32 `json:"box"`
	// Same means that it does the target's job, as the link in a tab does. Any other is to be avoided.
	Same bool `json:"same"`
}

// PartsOf tells the page of the controls that only a snapshot knows: those made by a listener, or inside a closed shadow root.
func PartsOf(n *snapshot.Node) (parts []Part) {
	const maxParts = 30
	if n.Box.W == 0 || n.Box.H == 0 {
		return nil
	}
	for inner := range n.Descendants() {
		if line := inner.Line; line != nil && line.Ref != "" {
			box := [4]float32{(line.Box.X - n.Box.X) / n.Box.W, (line.Box.Y - n.Box.Y) / n.Box.H, line.Box.W / n.Box.W, line.Box.H / n.Box.H}
			same := n.Line != nil && line.Name != "" && line.Name == n.Line.Name && !line.NamedByGuess()
			parts = append(parts, Part{box, same || isBackdropOf(n, line)})
			if len(parts) == maxParts {
				break
			}
		}
	}
	return parts
}

// isBackdropOf reports whether a part is the nameless shape on which an element's own name is written, as in a diagram.
func isBackdropOf(n *snapshot.Node, part *snapshot.Line) bool {
	if n.Line == nil || part.Name != "" {
		return false
	}
	for holder, text := range n.Pieces() {
		if text == n.Line.Name && part.Box.Contains(holder.Box) {
			return true
		}
	}
	return false
}
