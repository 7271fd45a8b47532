package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

// coverTime is how long a cover gets to go by itself, as one that says "loading" does.
const coverTime = 500 * time.Millisecond

// miss is a failed try at aiming, and the frame in which it failed.
type miss struct {
	problem string
	in      *element
}

// reach finds a point of the viewport at which the mouse gets to an element, scrolling only if it must.
func (e *handle) reach(options aim.Options) (Point, error) {
	a := e.a
	var failure error
	for deadline := time.Now().Add(coverTime); ; {
		for _, options.Align = range []string{"", "center", "end", "start"} {
			options.Moving = a.moving
			at, missed, err := e.tryAim(options)
			if err == nil && missed == nil && options.Align != "" && !options.Force {
				// Scrolling may have recycled the node, and what it set off is not the action's doing.
				a.sent = a.sent || a.scrollIsOwn
				if e.node, err = a.again(e.node); err == nil {
					options.Align = ""
					at, missed, err = e.tryAim(options)
				}
			}
			if err != nil || missed == nil {
				return at, err
			}
			if problem := a.tab.explainMiss(a.ctx, e.element, missed); missed.problem != "outside" || failure == nil {
				failure = problem
			}
			if missed.problem != "outside" && missed.problem != "covered" {
				return Point{}, failure
			}
		}
		if time.Now().After(deadline) {
			return Point{}, failure
		}
	}
}

func (e *handle) tryAim(options aim.Options) (Point, *miss, error) {
	a := e.a
	var aimed struct {
		Point
		Problem string
	}
	if !options.Force {
		options.Parts = aim.PartsOf(e.node)
	}
	if err := e.do(a.ctx, &aimed, "aim", options); err != nil {
		return Point{}, nil, err
	}
	if aimed.Problem != "" {
		return Point{}, &miss{aimed.Problem, e.element}, nil
	}
	if e.node.Doc.Owner == nil {
		return aimed.Point, nil, nil
	}
	if options.Align != "" {
		// The frames around it scroll a moment later, each in its own process.
		top, err := a.tab.holdFrame(a.ctx, a.tab.main.id)
		if err == nil {
			err = top.do(a.ctx, nil, "twoFrames")
		}
		if err != nil {
			return Point{}, nil, err
		}
	}
	return a.tab.throughFrames(a.ctx, e.node.Doc, aimed.Point, options.Force)
}

// throughFrames takes a point of a frame to the viewport, and checks that nothing lies over it in any frame around.
func (t *tab) throughFrames(ctx context.Context, d *snapshot.Document, inner Point, force bool) (Point, *miss, error) {
	mappings, err := t.mappings(ctx, d)
	if err != nil {
		return Point{}, nil, err
	}
	at := mappings[d].Apply(inner)
	for ; d.Owner != nil && !force; d = d.Owner.Doc {
		owner, err := t.hold(ctx, d.Owner)
		if err != nil {
			return Point{}, nil, err
		}
		var problem string
		if err := owner.do(ctx, &problem, "showsThrough", mappings[d.Owner.Doc].Undo(at)); err != nil || problem != "" {
			return Point{}, &miss{problem, owner}, err
		}
	}
	return at, nil, nil
}

// mappings works out where a document, and each around it, lies in the viewport.
func (t *tab) mappings(ctx context.Context, d *snapshot.Document) (map[*snapshot.Document]aim.Mapping, error) {
	var chain []*snapshot.Document
	for ; d.Owner != nil; d = d.Owner.Doc {
		chain = append(chain, d)
	}
	chain = append(chain, d)
	slices.Reverse(chain)
	found := map[*snapshot.Document]aim.Mapping{chain[0]: aim.Identity}
	// Chrome gives a box relative to the outermost frame of its process, yet in the zoomed pixels of its own frame.
	process, outer := t.root, aim.Identity
	processZoom, zoom := t.view.scale, t.view.scale
	for _, d := range chain[1:] {
		var box struct{ Model struct{ Content [8]float64 } }
		if err := process.call(ctx, "DOM.getBoxModel", cdp.Params{"backendNodeId": d.Owner.Backend}, &box); err != nil {
			return nil, err
		}
		inner, err := t.holdFrame(ctx, d.Frame)
		var size struct{ X, Y, Zoom float64 }
		if err == nil {
			err = inner.do(ctx, &size, "viewSize")
		}
		if err != nil {
			return nil, err
		}
		if size.X == 0 || size.Y == 0 {
			return nil, aim.Refuse(d.Owner, "has no size")
		}
		corner := func(i int) Point {
			factor := cmp.Or(zoom, 1) / cmp.Or(processZoom, 1)
			return outer.Apply(Point{X: box.Model.Content[2*i] * factor, Y: box.Model.Content[2*i+1] * factor})
		}
		found[d] = aim.MappingOf(corner(0), corner(1), corner(3), size.X, size.Y)
		zoom = size.Zoom
		if inner.frame.target != process {
			process, outer, processZoom = inner.frame.target, found[d], zoom
		}
	}
	return found, nil
}

func (t *tab) explainMiss(ctx context.Context, e *element, missed *miss) error {
	switch missed.problem {
	case "gone":
		return &TargetError{Problem: aim.Stale, Message: e.node.Describe() + " has gone from the page; look again"}
	case "hidden":
		return aim.Refuse(e.node, "is hidden; first open what holds it")
	case "moving":
		return aim.Refuse(e.node, "keeps moving, so a click could miss; wait, or focus it and press Enter")
	case "outside":
		return aim.Refuse(e.node, "can't be brought under the mouse: it is off the page, clipped, or takes no clicks")
	}
	failure := &TargetError{Problem: aim.Covered, Message: e.node.Describe() + " is covered by something else, so nothing was done"}
	covers, err := missed.in.find(ctx, "cover")
	if err != nil || len(covers) == 0 {
		return failure
	}
	page := t.page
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
