package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// A drag goes at a hand's pace. Pages tell it from a click by a short hold, and look for the place to drop on a timer.
const (
	holdTime  = 300 * time.Millisecond
	stepTime  = 20 * time.Millisecond
	dwellTime = 100 * time.Millisecond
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
		slices.Reverse(a.targets)
		return a.drag(start, func() error { return nil }, func(bool) (point, bool, error) { return end, true, nil })
	})
}

// Drag drags one element onto another, whether the page uses HTML drag and drop or follows the pointer.
func (s *Session) Drag(ctx context.Context, from, to string) *Result {
	return s.run(ctx, evidence.Drag, "drag "+snapshot.Shorten(from, 60), func(a *action) error {
		goal, err := a.aimAt(to, "drag onto")
		if err != nil {
			return err
		}
		e, err := a.aimAt(from, "drag")
		if err != nil {
			return err
		}
		slices.Reverse(a.targets)
		a.result.Action += " onto " + goal.node.Describe()
		start, err := a.reach(e, aimOptions{})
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
		return a.drag(start, beforeDrop, func(scroll bool) (point, bool, error) {
			if scroll {
				at, err := a.reach(goal, aimOptions{Force: true})
				return at, true, err
			}
			at, missed, err := a.tryAim(goal, aimOptions{Force: true})
			return pastMiddle(start, at, was, cmp.Or(onto, goal.node)), missed == nil, err
		})
	})
}

// drag presses at start, and only then asks where to go, since the goal may have to be scrolled to.
func (a *action) drag(start point, beforeDrop func() error, goal func(scroll bool) (at point, inView bool, err error)) (err error) {
	const steps = 6
	t := a.tab
	t.locked(func() { t.dragged = nil })
	if err := t.root.call(a.ctx, "Input.setInterceptDrags", cdp.Params{"enabled": true}, nil); err != nil {
		return err
	}
	defer t.root.send("Input.setInterceptDrags", cdp.Params{"enabled": false})

	var data cdp.Params // of an HTML drag, once the page has begun one
	move := func(to point) error {
		if data == nil {
			if err := a.input(t.mouseEvent("mouseMoved", to, cdp.Params{"button": "left", "buttons": 1, "force": 0.5})); err != nil {
				return err
			}
			if t.locked(func() { data = t.dragged }); data == nil {
				return nil
			}
			if err := a.input(dragEvent("dragEnter", to, data)); err != nil {
				return err
			}
		}
		t.mouse = to
		return a.input(dragEvent("dragOver", to, data))
	}
	defer func() {
		// The button is let go whatever happened, but a drag that failed drops nothing.
		var last []inputEvent
		if data != nil && err == nil {
			last = append(last, dragEvent("drop", t.mouse, data))
		} else if data != nil {
			last = append(last, dragEvent("dragCancel", t.mouse, data))
		} else if err != nil {
			t.mouse = start
		}
		err = errors.Join(err, a.input(append(last, t.mouseEvent("mouseReleased", t.mouse, cdp.Params{"button": "left", "clickCount": 1}))...))
	}()

	if err := a.input(t.mouseEvent("mouseMoved", start, nil), t.mouseEvent("mousePressed", start, cdp.Params{"button": "left", "buttons": 1, "clickCount": 1, "force": 0.5})); err != nil {
		return err
	}
	if err := a.tab.pause(a.ctx, nil, holdTime); err != nil {
		return err
	}
	end, inView, err := goal(false)
	if err == nil && !inView {
		// The drag must be under way before the page scrolls, or it would begin on whatever comes under the mouse.
		for _, by := range []float64{4, 8, 12} {
			err = errors.Join(err, move(point{start.X + by, start.Y}))
		}
		if err == nil {
			end, _, err = goal(true)
		}
	}
	if err != nil {
		return err
	}
	// The last point thrice: some libraries choose the place only on a move after the one that arrives, or after an animation.
	for step := 1; step <= steps+2; step++ {
		part, pace := float64(step)/steps, stepTime
		if step >= steps {
			part, pace = 1, dwellTime
		}
		if err := move(point{start.X + (end.X-start.X)*part, start.Y + (end.Y-start.Y)*part}); err != nil {
			return err
		}
		if err := a.tab.pause(a.ctx, nil, pace); err != nil {
			return err
		}
	}
	if data != nil {
		return beforeDrop()
	}
	return nil
}

func dragEvent(kind string, at point, data cdp.Params) inputEvent {
	return inputEvent{"Input.dispatchDragEvent", cdp.Params{"type": kind, "x": at.X, "y": at.Y, "data": data}}
}

// pastMiddle moves the end of a drag among equals a little further, since a list swaps two items only once the middle is crossed.
func pastMiddle(start, end point, dragged, goal *snapshot.Node) point {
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
