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
)

// slide moves a slider that the page draws itself, by its keys.
func (d *Driver) slide(e Element, value string) error {
	const fewPresses, maxPresses = 100, 5000
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(goal) || math.IsInf(goal, 0) {
		return aim.Refuse(e.Node(), "takes a number")
	}
	s := &slider{page: d.page, element: e, goal: goal}
	if err := s.read(); err != nil {
		return err
	}
	if lowest, highest := bound(e, "aria-valuemin", math.Inf(-1)), bound(e, "aria-valuemax", math.Inf(1)); goal < lowest || goal > highest {
		return aim.Refuse(e.Node(), "goes from %g to %g and can't be set to %g", lowest, highest, goal)
	}
	if err := d.Focus(e); err != nil {
		return err
	}
	d.report.Entered(e.Node(), value)
	arrows := [2]string{"ArrowLeft", "ArrowRight"}
	err = s.approach(arrows, fewPresses)
	if errors.Is(err, errTooFar) {
		if err = s.approach([2]string{"PageDown", "PageUp"}, maxPresses); err == nil {
			err = s.approach(arrows, maxPresses)
		}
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

func bound(e Element, attribute string, otherwise float64) float64 {
	if value, err := strconv.ParseFloat(e.Node().Attr(attribute), 64); err == nil {
		return value
	}
	return otherwise
}

var errTooFar = errors.New("the slider has too many steps for its keys; drag it instead")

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
