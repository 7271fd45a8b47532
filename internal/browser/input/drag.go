package input

import (
	"errors"
	"time"
)

// A drag goes at a hand's pace. Pages tell it from a click by a short hold, and look for the place to drop on a timer.
const (
	holdTime  = 300 * time.Millisecond
	stepTime  = 20 * time.Millisecond
	dwellTime = 100 * time.Millisecond
	dragSteps = 6
)

// Goal says where a drag ends. It is asked only once the button is down, since it may have to be scrolled to.
type Goal struct {
	// Find gives the point, and whether that is in view. With scroll, it brings the point into view.
	Find func(scroll bool) (at Point, inView bool, err error)
	// BeforeDrop, if set, is called when an HTML drag is about to be dropped.
	BeforeDrop func() error
}

// To is the goal of a drag that ends at a point of the viewport.
func To(at Point) Goal {
	return Goal{Find: func(bool) (Point, bool, error) { return at, true, nil }}
}

// drag is one in progress.
type drag struct {
	page  Page
	mouse *Mouse
	data  *DragData // nil unless the page has begun an HTML drag
}

// Drag drags from a point to a goal, whether the page uses HTML drag and drop or follows the pointer.
// The button is let go whatever happens, but a drag that fails drops nothing.
func (m *Mouse) Drag(page Page, start Point, goal Goal) error {
	page.TakeDrag()
	d := &drag{page: page, mouse: m}
	err := page.Send(interceptDrags{true}, m.Move(start), m.press("left", 1, nil))
	if err == nil {
		err = d.carry(start, goal)
	}
	var last []Event
	switch {
	case d.data != nil && err == nil:
		last = append(last, DragEvent{"drop", m.At, d.data})
	case d.data != nil:
		last = append(last, DragEvent{"dragCancel", m.At, d.data})
	case err != nil:
		m.At = start
	}
	return errors.Join(err, page.Send(append(last, m.release("left", 1, nil), interceptDrags{false})...))
}

func (d *drag) carry(start Point, goal Goal) error {
	if err := d.page.Pause(holdTime); err != nil {
		return err
	}
	end, inView, err := goal.Find(false)
	if err == nil && !inView {
		// The drag must be under way before the page scrolls, or it would begin on whatever comes under the mouse.
		for _, by := range []float64{4, 8, 12} {
			err = errors.Join(err, d.move(Point{start.X + by, start.Y}))
		}
		if err == nil {
			end, _, err = goal.Find(true)
		}
	}
	if err != nil {
		return err
	}
	// The last point thrice: some libraries choose the place only on a move after the one that arrives, or after an animation.
	for step := 1; step <= dragSteps+2; step++ {
		part, pace := float64(step)/dragSteps, stepTime
		if step >= dragSteps {
			part, pace = 1, dwellTime
		}
		if err := d.move(Point{start.X + (end.X-start.X)*part, start.Y + (end.Y-start.Y)*part}); err != nil {
			return err
		}
		if err := d.page.Pause(pace); err != nil {
			return err
		}
	}
	if d.data != nil && goal.BeforeDrop != nil {
		return goal.BeforeDrop()
	}
	return nil
}

func (d *drag) move(to Point) error {
	moved := d.mouse.Move(to)
	if d.data != nil {
		return d.page.Send(DragEvent{"dragOver", to, d.data})
	}
	moved.Button, moved.Buttons, moved.Force = "left", buttonBits["left"], pressure
	if err := d.page.Send(moved); err != nil {
		return err
	}
	d.data = d.page.TakeDrag()
	if d.data == nil {
		return nil
	}
	return d.page.Send(DragEvent{"dragEnter", to, d.data}, DragEvent{"dragOver", to, d.data})
}

// Outside is the data of a drag that comes from outside the browser: files, or texts by media type.
func Outside(files []string, texts map[string]string) *DragData {
	const copyOperation = 1
	data := &DragData{Items: []DragItem{}, Files: files, Operations: copyOperation}
	for mediaType, text := range texts {
		data.Items = append(data.Items, DragItem{MediaType: mediaType, Data: text})
	}
	return data
}
