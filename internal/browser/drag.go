package browser

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// DragBetween drags from one point of the viewport to another.
func (s *Session) DragBetween(ctx context.Context, from, to Point) *Result {
	return s.run(ctx, evidence.Drag, fmt.Sprint("drag from ", from, " to ", to), func(a *action) error {
		end, err := a.at(to)
		if err != nil {
			return err
		}
		start, err := a.at(from)
		if err != nil {
			return err
		}
		slices.Reverse(a.facts.targets)
		return a.tab.mouse.Drag(actionPage{a}, start, input.To(end))
	})
}

// Drag drags one element onto another, whether the page uses HTML drag and drop or follows the pointer.
func (s *Session) Drag(ctx context.Context, from, to string) *Result {
	return s.run(ctx, evidence.Drag, "drag "+snapshot.Shorten(from, 60), func(a *action) error {
		a.proposal.dragged = from
		goal, err := a.aimAt(to, "drag onto")
		if err != nil {
			return err
		}
		a.proposal.dragged = ""
		e, err := a.aimAt(from, "drag")
		if err != nil {
			return err
		}
		slices.Reverse(a.facts.targets)
		a.result.Action += " onto " + goal.node.Describe()
		start, err := e.reach(aim.Options{})
		if err != nil {
			return err
		}
		// What is dragged may have moved without any line changing.
		was, onto := e.node, goal.node
		if was.Parent.Key() == onto.Parent.Key() {
			onto = was.Doc.Node(onto.Backend) // as of the same look
		}
		accepted := true
		a.verify = append(a.verify, func() error {
			now := a.tab.page.Node(was.Key())
			if now != nil && (now.Box != was.Box && a.totalEffects().Scrolls == 0 || now.Parent.Backend != was.Parent.Backend) {
				a.effective = true
				a.note("moved", "%s is now at %.0f,%.0f", now.Describe(), now.Box.X, now.Box.Y)
			} else if now != nil && !accepted {
				return fmt.Errorf("%s did not take the drop", goal.node.Describe())
			}
			return nil
		})
		if err := goal.do(a.ctx, nil, "watchDrop"); err != nil {
			return err
		}
		beforeDrop := func() error { return goal.do(a.ctx, &accepted, "dropAccepted") }
		find := func(scroll bool) (Point, bool, error) {
			if scroll {
				at, err := goal.reach(aim.Options{Force: true})
				return at, true, err
			}
			at, missed, err := goal.tryAim(aim.Options{Force: true})
			return pastMiddle(start, at, was, cmp.Or(onto, goal.node)), missed == nil, err
		}
		return a.tab.mouse.Drag(actionPage{a}, start, input.Goal{Find: find, BeforeDrop: beforeDrop})
	})
}

// pastMiddle moves the end of a drag among equals a little further, since a list swaps two items only once the middle is crossed.
func pastMiddle(start, end Point, dragged, goal *snapshot.Node) Point {
	const part, aligned = 0.2, 4
	from, to := dragged.Box, goal.Box
	if dragged.Parent != goal.Parent || dragged.Tag != goal.Tag || from.W != to.W && from.H != to.H {
		return end
	}
	if across := end.X - start.X; math.Abs(across) > aligned {
		end.X += math.Copysign(part*float64(to.W), across)
	}
	if down := end.Y - start.Y; math.Abs(down) > aligned {
		end.Y += math.Copysign(part*float64(to.H), down)
	}
	return end
}
