// Package input makes the mouse, key and drag events that a person's hands would. It holds no locks:
// a Mouse belongs to the call that is running in its tab.
package input

import (
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

// Event is a command of CDP's Input domain.
type Event = cdp.Command

// Page is a tab that takes input.
type Page interface {
	// Send sends events, all at once, and waits until the page has taken the last.
	Send(events ...Event) error
	// Pause waits for a time, unless the call is cut short.
	Pause(time.Duration) error
	// TakeDrag gives, once, the data of an HTML drag that the page has begun.
	TakeDrag() *DragData
}

// KeyEvent is a key going down or up.
type KeyEvent struct {
	Type      string   `json:"type"`
	Key       string   `json:"key"`
	Code      string   `json:"code"`
	KeyCode   int      `json:"windowsVirtualKeyCode"`
	Modifiers int      `json:"modifiers"`
	Text      string   `json:"text,omitempty"`
	Commands  []string `json:"commands,omitempty"`
}

// InsertText enters text as an input method does, without keys.
type InsertText struct {
	Text string `json:"text"`
}

// MouseEvent is a move, a press, a release or a turn of the wheel.
type MouseEvent struct {
	Type string `json:"type"`
	Point
	Button    string  `json:"button,omitempty"`
	Buttons   int     `json:"buttons,omitempty"`
	Clicks    int     `json:"clickCount,omitempty"`
	Modifiers int     `json:"modifiers,omitempty"`
	Force     float64 `json:"force,omitempty"`
	DeltaX    float64 `json:"deltaX"`
	DeltaY    float64 `json:"deltaY"`
}

// DragEvent is a step of an HTML drag: dragEnter, dragOver, drop or dragCancel.
type DragEvent struct {
	Type string `json:"type"`
	Point
	Data *DragData `json:"data"`
}

// DragData is what an HTML drag carries.
type DragData struct {
	Items      []DragItem `json:"items"`
	Files      []string   `json:"files,omitempty"`
	Operations int        `json:"dragOperationsMask"`
}

// DragItem is the data of one media type.
type DragItem struct {
	MediaType string `json:"mimeType"`
	Data      string `json:"data"`
	Title     string `json:"title,omitempty"`
	BaseURL   string `json:"baseURL,omitempty"`
}

// interceptDrags has the browser hand over the HTML drags that pages begin, which would otherwise go to the system.
type interceptDrags struct {
	Enabled bool `json:"enabled"`
}

// Method implements cdp.Command.
func (KeyEvent) Method() string { return "Input.dispatchKeyEvent" }

// Method implements cdp.Command.
func (InsertText) Method() string { return "Input.insertText" }

// Method implements cdp.Command.
func (MouseEvent) Method() string { return "Input.dispatchMouseEvent" }

// Method implements cdp.Command.
func (DragEvent) Method() string { return "Input.dispatchDragEvent" }

func (interceptDrags) Method() string { return "Input.setInterceptDrags" }
