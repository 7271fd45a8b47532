package browser

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// at checks a point and has input there approved, by the host of the frame that lies under it.
func (a *action) at(p Point) (Point, error) {
	view := a.tab.view
	if p.X < 0 || p.Y < 0 || p.X >= view.width || p.Y >= view.height {
		return Point{}, fmt.Errorf("%v is outside the viewport of %g×%g; scroll first, and take a new screenshot", p, view.width, view.height)
	}
	d := a.tab.page.DocumentAt(float32(p.X), float32(p.Y))
	a.frame = d.Frame
	if n := controlAt(a.tab.page, p); n != nil {
		a.facts.addTarget(a.tab.page, n)
	}
	if err := a.permit(d, func() *snapshot.Node { return controlAt(a.tab.page, p) }); err != nil {
		return Point{}, err
	}
	return p, a.watchPixels()
}

// controlAt is the innermost control whose box holds a point, or nil.
func controlAt(page *snapshot.Page, p Point) *snapshot.Node {
	for _, line := range slices.Backward(page.Lines) {
		if line.Ref != "" && line.InView && !line.Covered() && line.Box.Contains(snapshot.Rect{X: float32(p.X), Y: float32(p.Y)}) {
			return line.Node
		}
	}
	return nil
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
	return s.run(ctx, evidence.Click, fmt.Sprint(how.Verb(), " at ", p), func(a *action) error {
		at, err := a.at(p)
		if err != nil {
			return err
		}
		events, err := a.tab.mouse.Click(at, how, true)
		if err != nil {
			return err
		}
		return a.input(events...)
	})
}

// MoveTo moves the mouse to a point of the viewport.
func (s *Session) MoveTo(ctx context.Context, p Point) *Result {
	return s.run(ctx, evidence.Hover, fmt.Sprint("move the mouse to ", p), func(a *action) error {
		at, err := a.at(p)
		if err != nil {
			return err
		}
		return a.input(a.tab.mouse.Move(at))
	})
}

// Wheel turns the mouse wheel by pixels, at a point or, with nil, where the mouse is.
func (s *Session) Wheel(ctx context.Context, p *Point, deltaX, deltaY float64) *Result {
	return s.run(ctx, evidence.Scroll, fmt.Sprintf("turn the wheel by %g,%g", deltaX, deltaY), func(a *action) error {
		if p == nil {
			p = new(a.tab.mouse.At)
		}
		at, err := a.at(*p)
		if err != nil {
			return err
		}
		a.scrollCounts = true
		return a.input(a.tab.mouse.Wheel(at, deltaX, deltaY)...)
	})
}
