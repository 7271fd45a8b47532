package browser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

// coverTime is how long a cover gets to go by itself, as one that says "loading" does.
const coverTime = 500 * time.Millisecond

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// mapping takes a point of a frame to the tab's viewport: origin + x·across + y·down.
type mapping struct{ origin, across, down point }

var identity = mapping{across: point{1, 0}, down: point{0, 1}}

func (m mapping) apply(p point) point {
	return point{m.origin.X + p.X*m.across.X + p.Y*m.down.X, m.origin.Y + p.X*m.across.Y + p.Y*m.down.Y}
}

func (m mapping) undo(p point) point {
	x, y, determinant := p.X-m.origin.X, p.Y-m.origin.Y, m.across.X*m.down.Y-m.across.Y*m.down.X
	return point{(x*m.down.Y - y*m.down.X) / determinant, (y*m.across.X - x*m.across.Y) / determinant}
}

type aimOptions struct {
	Align  string `json:"align,omitempty"`
	Moving bool   `json:"moving,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Guard  bool   `json:"guard,omitempty"`
	Parts  []part `json:"parts,omitempty"`
}

// part is a control inside the target. Its box is in fractions of the target's, which holds in any frame and after scrolling.
type part struct {
	Box [4]float32 `json:"box"`
	// Same means that it does the target's job, as the link in a tab does. Any other is to be avoided.
	Same bool `json:"same"`
}

// partsOf tells the page of the controls that only a snapshot knows: those made by a listener, or inside a closed shadow root.
func partsOf(n *snapshot.Node) (parts []part) {
	const most = 30
	if n.Box.W == 0 || n.Box.H == 0 {
		return nil
	}
	for inner := range n.Descendants() {
		if line := inner.Line; line != nil && line.Ref != "" {
			box := [4]float32{(line.Box.X - n.Box.X) / n.Box.W, (line.Box.Y - n.Box.Y) / n.Box.H, line.Box.W / n.Box.W, line.Box.H / n.Box.H}
			if parts = append(parts, part{box, n.Line != nil && line.Name != "" && line.Name == n.Line.Name}); len(parts) == most {
				break
			}
		}
	}
	return parts
}

// miss is a failed try at aiming, and the frame in which it failed.
type miss struct {
	problem string
	in      *element
}

// reach finds a point of the viewport at which the mouse gets to an element, scrolling only if it must.
func (a *action) reach(e *element, options aimOptions) (point, error) {
	var failure error
	for deadline := time.Now().Add(coverTime); ; {
		for _, options.Align = range []string{"", "center", "end", "start"} {
			options.Moving = a.moving
			at, missed, err := a.tryAim(e, options)
			if err == nil && missed == nil && options.Align != "" && !options.Force {
				// Scrolling may have recycled the node, and what it set off is not the action's doing.
				if e.node, err = a.afterScrolling(e.node); err == nil {
					options.Align = ""
					at, missed, err = a.tryAim(e, options)
				}
			}
			if err != nil || missed == nil {
				return at, err
			}
			if problem := a.explainMiss(e, missed); missed.problem != "outside" || failure == nil {
				failure = problem
			}
			if missed.problem != "outside" && missed.problem != "covered" {
				return point{}, failure
			}
		}
		if time.Now().After(deadline) {
			return point{}, failure
		}
	}
}

func (a *action) afterScrolling(n *snapshot.Node) (*snapshot.Node, error) {
	if a.scrollIsOwn {
		a.sent = true
	}
	return a.again(n)
}

func (a *action) tryAim(e *element, options aimOptions) (point, *miss, error) {
	var aimed struct {
		point
		Problem string
	}
	if !options.Force {
		options.Parts = partsOf(e.node)
	}
	if err := e.do(a.ctx, &aimed, "aim", options); err != nil {
		return point{}, nil, err
	}
	if aimed.Problem != "" {
		return point{}, &miss{aimed.Problem, e}, nil
	}
	if e.node.Doc.Owner == nil {
		return aimed.point, nil, nil
	}
	if options.Align != "" {
		// The frames around it scroll a moment later, each in its own process.
		top, err := a.tab.holdFrame(a.ctx, a.tab.main.id)
		if err == nil {
			err = top.do(a.ctx, nil, "twoFrames")
		}
		if err != nil {
			return point{}, nil, err
		}
	}
	return a.throughFrames(e.node.Doc, aimed.point, options.Force)
}

// throughFrames takes a point of a frame to the viewport, and checks that nothing lies over it in any frame around.
func (a *action) throughFrames(d *snapshot.Document, inner point, force bool) (point, *miss, error) {
	mappings, err := a.mappings(d)
	if err != nil {
		return point{}, nil, err
	}
	at := mappings[d].apply(inner)
	for ; d.Owner != nil && !force; d = d.Owner.Doc {
		owner, err := a.tab.hold(a.ctx, d.Owner)
		if err != nil {
			return point{}, nil, err
		}
		var problem string
		if err := owner.do(a.ctx, &problem, "showsThrough", mappings[d.Owner.Doc].undo(at)); err != nil || problem != "" {
			return point{}, &miss{problem, owner}, err
		}
	}
	return at, nil, nil
}

// mappings works out where a document, and each around it, lies in the viewport.
func (a *action) mappings(d *snapshot.Document) (map[*snapshot.Document]mapping, error) {
	var chain []*snapshot.Document
	for ; d != nil; d = d.Owner.Doc {
		if chain = append(chain, d); d.Owner == nil {
			break
		}
	}
	slices.Reverse(chain)
	found := map[*snapshot.Document]mapping{chain[0]: identity}
	// Chrome gives a box relative to the outermost frame of its process, yet in the zoomed pixels of its own frame.
	process, outer := a.tab.root, identity
	processZoom, zoom := a.tab.view.scale, a.tab.view.scale
	for _, d := range chain[1:] {
		var box struct{ Model struct{ Content [8]float64 } }
		if err := process.call(a.ctx, "DOM.getBoxModel", cdp.Params{"backendNodeId": d.Owner.Backend}, &box); err != nil {
			return nil, err
		}
		inner, err := a.tab.holdFrame(a.ctx, d.Frame)
		var size struct{ X, Y, Zoom float64 }
		if err == nil {
			err = inner.do(a.ctx, &size, "viewSize")
		}
		if err != nil {
			return nil, err
		}
		if size.X == 0 || size.Y == 0 {
			return nil, unusable(d.Owner, "has no size")
		}
		corner := func(i int) point {
			factor := cmp.Or(zoom, 1) / cmp.Or(processZoom, 1)
			return outer.apply(point{box.Model.Content[2*i] * factor, box.Model.Content[2*i+1] * factor})
		}
		origin, right, bottom := corner(0), corner(1), corner(3)
		found[d] = mapping{origin, point{(right.X - origin.X) / size.X, (right.Y - origin.Y) / size.X}, point{(bottom.X - origin.X) / size.Y, (bottom.Y - origin.Y) / size.Y}}
		if zoom = size.Zoom; inner.frame.target != process {
			process, outer, processZoom = inner.frame.target, found[d], zoom
		}
	}
	return found, nil
}

func (a *action) explainMiss(e *element, missed *miss) error {
	switch missed.problem {
	case "gone":
		return &TargetError{Problem: Stale, Message: e.node.Describe() + " has gone from the page; look again"}
	case "hidden":
		return unusable(e.node, "is hidden; first open what holds it")
	case "moving":
		return unusable(e.node, "keeps moving, so a click could miss; wait, or focus it and press Enter")
	case "outside":
		return unusable(e.node, "can't be brought under the mouse: it is off the page, clipped, or takes no clicks")
	}
	failure := &TargetError{Problem: Covered, Message: e.node.Describe() + " is covered by something else, so nothing was done"}
	covers, err := missed.in.find(a.ctx, "cover")
	if err != nil || len(covers) == 0 {
		return failure
	}
	page := a.tab.page
	inDocument := page.Node(missed.in.node.Key())
	if inDocument == nil {
		return failure
	}
	if cover := inDocument.Doc.Node(covers[0].backend); cover != nil {
		overlay := cover.Overlay()
		if overlay.Contains(inDocument) {
			overlay = cover
		}
		failure.Message = fmt.Sprintf("%s is covered by %s, so nothing was done; close that first", e.node.Describe(), overlay.Describe())
		if failure.Candidates = page.Controls(overlay); len(failure.Candidates) == 0 {
			// A backdrop: the dialog that it belongs to is whatever is left uncovered.
			failure.Candidates = slices.DeleteFunc(page.Controls(page.Root()), func(line *snapshot.Line) bool { return line.Covered() || !line.InView })
		}
	}
	return failure
}

func isCovered(err error) bool {
	target, ok := errors.AsType[*TargetError](err)
	return ok && target.Problem == Covered
}
