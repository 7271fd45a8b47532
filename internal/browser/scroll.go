package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

var directions = []string{"down", "up", "left", "right", "top", "bottom"}

// Scroll moves the page, or the pane that is or holds a target. With no pixels it moves by most of a screen.
// With a target and no direction, it brings the target into view.
func (s *Session) Scroll(ctx context.Context, target, direction string, pixels int) *Result {
	if direction == "" && target == "" {
		direction = "down"
	}
	return s.run(ctx, evidence.Scroll, "scroll "+snapshot.Shorten(direction, 10), func(a *action) error {
		if direction != "" && !slices.Contains(directions, direction) {
			return fmt.Errorf("the direction is one of %v", directions)
		}
		e, err := a.holdOrPage(target)
		if err != nil {
			return err
		}
		a.sent, a.frame, a.scrolling = true, e.frame.id, true
		if direction == "" {
			if e.node == nil {
				return errors.New("give a direction to scroll a frame in")
			}
			a.result.Action, a.scrollCounts, a.advice = "scroll to "+e.node.Describe(), true, "It already is in view."
			return e.do(ctx, nil, "aim", aim.Options{Align: "center", Force: true})
		}
		var scrolled struct {
			Found, Moved bool
			Percent      int
			Wheel        *Point
		}
		if err := e.do(ctx, &scrolled, "scroll", direction, pixels); err != nil {
			return err
		}
		switch {
		case scrolled.Wheel != nil:
			a.scrollCounts, a.advice = true, "That is the end."
			return (&handle{e, a}).Wheel(scrolled.Wheel.X, scrolled.Wheel.Y)
		case !scrolled.Found:
			a.advice = "All of it is already in view."
		case !scrolled.Moved:
			a.advice = "That is the end."
		default:
			a.effective, a.result.Action = true, fmt.Sprintf("%s, now at %d%%", a.result.Action, scrolled.Percent)
		}
		return nil
	})
}

// holdOrPage holds a target, or with none the top frame.
func (a *action) holdOrPage(target string) (*element, error) {
	if target == "" {
		return a.tab.holdFrame(a.ctx, a.tab.main.id)
	}
	n, err := a.locate(target)
	if err != nil {
		return nil, err
	}
	if n.Content != nil && a.mode == acts {
		return a.tab.holdFrame(a.ctx, n.Content.Frame)
	}
	return a.tab.hold(a.ctx, n)
}
