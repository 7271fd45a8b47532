package form

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

// slide moves a slider that the page draws itself, by its keys or, if it heeds none, by dragging it.
func (d *Driver) slide(e Element, value string) error {
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(goal) || math.IsInf(goal, 0) {
		return aim.Refuse(e.Node(), "takes a number")
	}
	s := &slider{page: d.page, element: e, goal: goal}
	if err := s.read(); err != nil {
		return err
	}
	lowest, highest := bound(e, "aria-valuemin", math.Inf(-1)), bound(e, "aria-valuemax", math.Inf(1))
	if goal < lowest || goal > highest {
		return aim.Refuse(e.Node(), "goes from %g to %g and can't be set to %g", lowest, highest, goal)
	}
	d.report.Entered(e.Node(), value)
	start := s.now
	if err = d.Focus(e); err == nil {
		err = s.byKeys()
	}
	heedsNoKeys := aim.ProblemOf(err) == aim.Unusable || err == nil && s.now == start
	if heedsNoKeys || errors.Is(err, errTooFar) {
		err = s.byDragging(bound(e, "aria-valuemax", 100) - bound(e, "aria-valuemin", 0))
	}
	if err != nil {
		return err
	}
	check := func() error {
		if err := s.read(); err != nil || s.arrived() {
			return err
		}
		return fmt.Errorf("%s stops at %g and can't be set to %g", e.Node().Describe(), s.now, goal)
	}
	d.report.Verify(check)
	return check()
}

// isHiddenRange recognises a native slider that is kept out of sight, to take the keys for one that the page draws.
func isHiddenRange(n *snapshot.Node) bool {
	const maxSide = 2
	isSpeck := func(at *snapshot.Node) bool { return max(at.Box.W, at.Box.H) <= maxSide }
	return n.InputType() == "range" && (isSpeck(n) || isSpeck(n.Parent))
}

// stepOnto sets a native slider one step short of a value, and takes the last step with a key.
// A drawn slider shows whatever its input is given, but may tell the app only when a key or a drag ends.
func (d *Driver) stepOnto(e Element, value string) (arrived bool, err error) {
	read := func() (float64, error) {
		var held string
		if err := e.Call(&held, "read"); err != nil {
			return 0, err
		}
		return strconv.ParseFloat(held, 64)
	}
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return false, aim.Refuse(e.Node(), "takes a number")
	}
	now, err := read()
	if err != nil || now == goal {
		return false, err
	}
	var focused bool
	if err := e.Call(&focused, "focus"); err != nil || !focused {
		return false, err
	}
	key, step := "ArrowUp", bound(e, "step", 1)
	if goal < now {
		key, step = "ArrowDown", -step
	}
	if err := e.Call(nil, "pick", strconv.FormatFloat(goal-step, 'f', -1, 64)); err != nil {
		return false, err
	}
	if err := e.Call(nil, "twoFrames"); err != nil {
		return false, err
	}
	if err := d.page.Send(input.Chord(key)...); err != nil {
		return false, err
	}
	now, err = read()
	return now == goal, err
}

func bound(e Element, attribute string, otherwise float64) float64 {
	if value, err := strconv.ParseFloat(e.Node().Attr(attribute), 64); err == nil {
		return value
	}
	return otherwise
}

var errTooFar = errors.New("the slider has too many steps for its keys")

type slider struct {
	page      Page
	element   Element
	now, goal float64
}

func (s *slider) arrived() bool { return math.Abs(s.now-s.goal) < 1e-9 }

func (s *slider) read() error {
	var now *float64
	if err := s.element.Call(&now, "valueNow"); err != nil {
		return err
	}
	if now == nil {
		return aim.Refuse(s.element.Node(), "doesn't tell its value; drag it, or click it and press the arrow keys")
	}
	s.now = *now
	return nil
}

func (s *slider) byKeys() error {
	const fewPresses, maxPresses = 100, 5000
	arrows := [2]string{"ArrowLeft", "ArrowRight"}
	err := s.approach(arrows, fewPresses)
	if !errors.Is(err, errTooFar) {
		return err
	}
	if err := s.approach([2]string{"PageDown", "PageUp"}, maxPresses); err != nil {
		return err
	}
	return s.approach(arrows, maxPresses)
}

// byDragging drags the thumb along its track, whose length stands for a span of values, and corrects by what each drag did.
func (s *slider) byDragging(span float64) error {
	const maxDrags = 4
	thumb := s.element.Node()
	vertical := thumb.Attr("aria-orientation") == "vertical"
	length := func(n *snapshot.Node) float64 {
		if vertical {
			return -float64(n.Box.H) // values grow upwards
		}
		return float64(n.Box.W)
	}
	track := thumb.Closest(func(at *snapshot.Node) bool { return math.Abs(length(at)) >= 3*float64(min(thumb.Box.W, thumb.Box.H)) })
	if track == nil || span <= 0 {
		return nil
	}
	pixelsPerUnit := length(track) / span
	for drags := 0; drags < maxDrags && !s.arrived(); drags++ {
		was, by := s.now, (s.goal-s.now)*pixelsPerUnit
		if track == thumb { // it is all one element, which is pressed in its middle
			by = (s.goal - bound(s.element, "aria-valuemin", 0) - span/2) * pixelsPerUnit
		}
		deltaX, deltaY := by, 0.0
		if vertical {
			deltaX, deltaY = 0, by
		}
		if err := s.element.DragBy(deltaX, deltaY); err != nil {
			return err
		}
		if err := s.read(); err != nil || s.now == was {
			return err
		}
	}
	return nil
}

// press presses a key several times, and returns how far each press went.
func (s *slider) press(key string, times int) (float64, error) {
	was := s.now
	err := s.page.Send(slices.Repeat(input.Chord(key), times)...)
	if err == nil {
		err = s.element.Call(nil, "twoFrames") // some write their value only when they draw
	}
	if err == nil {
		err = s.read()
	}
	return (s.now - was) / float64(times), err
}

// approach gets as near to the goal as a pair of keys can, the first of which lowers the value.
func (s *slider) approach(keys [2]string, maxPresses float64) error {
	const maxRounds = 40
	times := 1.0
	for round := 0; round < maxRounds && times >= 1 && !s.arrived(); round++ {
		key, sign := keys[1], 1.0
		if s.goal < s.now {
			key, sign = keys[0], -1
		}
		step, err := s.press(key, int(times))
		if err != nil || step == 0 {
			return err
		}
		if step*sign < 0 { // it runs from right to left
			keys[0], keys[1] = keys[1], keys[0]
		}
		left := math.Abs((s.goal-s.now)/step) + 1e-6
		if left > maxPresses {
			return errTooFar
		}
		// Half of the way, since the steps may grow.
		times = min(left, max(1, left/2))
	}
	return nil
}
