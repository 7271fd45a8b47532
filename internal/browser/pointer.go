package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

// Point is a place in the viewport in CSS pixels, as in a screenshot of the default scale.
type Point struct{ X, Y float64 }

func (p Point) String() string { return fmt.Sprintf("%g,%g", p.X, p.Y) }

// at checks a point and has input there approved, by the host of the frame that lies under it.
func (a *action) at(p Point) (point, error) {
	view := a.tab.view
	if p.X < 0 || p.Y < 0 || p.X >= view.width || p.Y >= view.height {
		return point{}, fmt.Errorf("%v is outside the viewport of %g×%g; scroll first, and take a new screenshot", p, view.width, view.height)
	}
	d := a.tab.page.DocumentAt(float32(p.X), float32(p.Y))
	a.frame = d.Frame
	if err := a.permit(d); err != nil {
		return point{}, err
	}
	return point(p), a.watchPixels()
}

// watchPixels lets a change in the picture count as an effect, for input to things that are only drawn.
func (a *action) watchPixels() error {
	if a.pixels != nil {
		return nil
	}
	picture := func() ([]byte, error) {
		return a.tab.picture(a.ctx, cdp.Params{"format": "png", "optimizeForSpeed": true})
	}
	var err error
	if a.pixels, err = picture(); err != nil {
		return err
	}
	a.verify = append(a.verify, func() error {
		after, err := picture()
		if err == nil && !bytes.Equal(after, a.pixels) && len(snapshot.Diff(a.before, a.tab.page)) == 0 {
			a.effective = true
			a.note("picture", "only the picture changed; take a screenshot to see how")
		}
		return err
	})
	return nil
}

// ClickAt clicks a point of the viewport.
func (s *Session) ClickAt(ctx context.Context, p Point, how Click) *Result {
	return s.run(ctx, acts, fmt.Sprint(how.verb(), " at ", p), func(a *action) error {
		at, err := a.at(p)
		if err != nil {
			return err
		}
		events, err := a.tab.clickEvents(at, how)
		if err != nil {
			return err
		}
		return a.input(events...)
	})
}

// MoveTo moves the mouse to a point of the viewport.
func (s *Session) MoveTo(ctx context.Context, p Point) *Result {
	return s.run(ctx, acts, fmt.Sprint("move the mouse to ", p), func(a *action) error {
		at, err := a.at(p)
		if err != nil {
			return err
		}
		return a.input(a.tab.mouseEvent("mouseMoved", at, nil))
	})
}

// Wheel turns the mouse wheel by pixels, at a point or, with nil, where the mouse is.
func (s *Session) Wheel(ctx context.Context, p *Point, deltaX, deltaY float64) *Result {
	return s.run(ctx, acts, fmt.Sprintf("turn the wheel by %g,%g", deltaX, deltaY), func(a *action) error {
		if p == nil {
			p = &Point{a.tab.mouse.X, a.tab.mouse.Y}
		}
		at, err := a.at(*p)
		if err != nil {
			return err
		}
		a.scrollCounts = true
		return a.input(a.tab.mouseEvent("mouseMoved", at, nil), a.tab.mouseEvent("mouseWheel", at, cdp.Params{"deltaX": deltaX, "deltaY": deltaY}))
	})
}

// DragBetween drags from one point of the viewport to another.
func (s *Session) DragBetween(ctx context.Context, from, to Point) *Result {
	return s.run(ctx, acts, fmt.Sprint("drag from ", from, " to ", to), func(a *action) error {
		end, err := a.at(to)
		if err != nil {
			return err
		}
		start, err := a.at(from)
		if err != nil {
			return err
		}
		return a.drag(start, func(bool) (point, bool, error) { return end, true, nil })
	})
}

// Drag drags one element onto another, whether the page uses HTML drag and drop or follows the pointer.
func (s *Session) Drag(ctx context.Context, from, to string) *Result {
	return s.run(ctx, acts, "drag "+snapshot.Shorten(from, 60), func(a *action) error {
		goal, err := a.aimAt(to, "drag onto")
		if err != nil {
			return err
		}
		e, err := a.aimAt(from, "drag")
		if err != nil {
			return err
		}
		a.result.Action += " onto " + goal.node.Describe()
		start, err := a.reach(e, aimOptions{})
		if err != nil {
			return err
		}
		// What is dragged may have moved without any line changing.
		was := e.node
		a.verify = append(a.verify, func() error {
			now := a.tab.page.Node(was.Key())
			if now != nil && (now.Box != was.Box && a.totalEffects().Scrolls == 0 || now.Parent.Backend != was.Parent.Backend) {
				a.effective = true
				a.note("moved", "%s is now at %.0f,%.0f", now.Describe(), now.Box.X, now.Box.Y)
			}
			return nil
		})
		return a.drag(start, func(scroll bool) (point, bool, error) {
			if scroll {
				at, err := a.reach(goal, aimOptions{Force: true})
				return at, true, err
			}
			at, missed, err := a.tryAim(goal, aimOptions{Force: true})
			return at, missed == nil, err
		})
	})
}

// drag presses at start, and only then asks where to go, since the goal may have to be scrolled to.
func (a *action) drag(start point, goal func(scroll bool) (at point, inView bool, err error)) (err error) {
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
	// The last point twice: some libraries choose the place only on the move after the one that arrives.
	for step := 1; step <= steps+1; step++ {
		part := min(1, float64(step)/steps)
		if err := move(point{start.X + (end.X-start.X)*part, start.Y + (end.Y-start.Y)*part}); err != nil {
			return err
		}
	}
	return nil
}

func dragEvent(kind string, at point, data cdp.Params) inputEvent {
	return inputEvent{"Input.dispatchDragEvent", cdp.Params{"type": kind, "x": at.X, "y": at.Y, "data": data}}
}
