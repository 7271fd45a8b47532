package input

import (
	"cmp"
	"fmt"
)

// Point is a place in the viewport in CSS pixels, as in a screenshot of the default scale.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

func (p Point) String() string { return fmt.Sprintf("%g,%g", p.X, p.Y) }

// Click says how to click. The zero value is one click of the left button.
type Click struct {
	Button    string // left, right or middle
	Double    bool
	Modifiers []string
}

// Verb names the click, such as "double-click".
func (c Click) Verb() string {
	switch {
	case c.Double:
		return "double-click"
	case c.Button == "right" || c.Button == "middle":
		return c.Button + "-click"
	}
	return "click"
}

var buttonBits = map[string]int{"left": 1, "right": 2, "middle": 4}

// pressure is what pointer events tell of a mouse whose button is down.
const pressure = 0.5

// Mouse is the pointer of one tab.
type Mouse struct{ At Point }

// Move is the event that takes the pointer to a point.
func (m *Mouse) Move(to Point) MouseEvent {
	m.At = to
	return MouseEvent{Type: "mouseMoved", Point: to}
}

// Wheel is the events that turn the wheel at a point.
func (m *Mouse) Wheel(at Point, deltaX, deltaY float64) []Event {
	return []Event{m.Move(at), MouseEvent{Type: "mouseWheel", Point: at, DeltaX: deltaX, DeltaY: deltaY}}
}

// Click is the events of a click at a point. Without move, the pointer must be there already.
func (m *Mouse) Click(at Point, how Click, move bool) ([]Event, error) {
	button := cmp.Or(how.Button, "left")
	if buttonBits[button] == 0 {
		return nil, fmt.Errorf("there is no mouse button %q: use left, right or middle", button)
	}
	held, err := parseModifiers(how.Modifiers)
	if err != nil {
		return nil, err
	}
	events := held.down()
	if move {
		arrival := m.Move(at)
		arrival.Modifiers = held.bits()
		events = append(events, arrival)
	}
	events = append(events, m.press(button, 1, held), m.release(button, 1, held))
	if how.Double {
		events = append(events, m.press(button, 2, held), m.release(button, 2, held))
	}
	return append(events, held.up()...), nil
}

func (m *Mouse) press(button string, clicks int, held modifiers) MouseEvent {
	return MouseEvent{Type: "mousePressed", Point: m.At, Button: button, Buttons: buttonBits[button], Clicks: clicks, Modifiers: held.bits(), Force: pressure}
}

func (m *Mouse) release(button string, clicks int, held modifiers) MouseEvent {
	return MouseEvent{Type: "mouseReleased", Point: m.At, Button: button, Clicks: clicks, Modifiers: held.bits()}
}
