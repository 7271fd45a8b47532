package live

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/input"
)

// Gesture is one piece of a person's input.
type Gesture struct {
	// Kind is move, down, up, wheel, keydown, keyup, text, open, back, reload, tab or dialog.
	Kind string `json:"kind"`
	// X and Y are shares of the picture's width and height.
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	DeltaX  float64 `json:"delta_x"`
	DeltaY  float64 `json:"delta_y"`
	Button  string  `json:"button"`
	Buttons int     `json:"buttons"`
	Clicks  int     `json:"clicks"`
	// Modifiers add up Alt 1, Control 2, Meta 4 and Shift 8.
	Modifiers int    `json:"modifiers"`
	Key       string `json:"key"`
	// Text is what is pasted, the address to open, or the answer to a prompt.
	Text   string `json:"text"`
	Tab    int    `json:"tab"`
	Accept bool   `json:"accept"`
}

// Drive sends a person's input to the tab that Cast shows. It waits for no answer, and asks for no approval:
// the session's rules for addresses and writes still hold.
func (c *Controller) Drive(ctx context.Context, g Gesture) error {
	if !c.admit(g) {
		return errors.New("take over first")
	}
	t, tabs := c.Shown()
	if t == nil && g.Kind == "open" {
		opened, err := c.open(ctx)
		if err != nil {
			return err
		}
		c.Follow(opened)
		t, tabs = c.Shown()
	}
	if t == nil {
		return errors.New("no page is open")
	}
	if g.Kind == "tab" {
		return c.choose(tabs, g.Tab)
	}
	command, err := g.command(t.Screencast().size())
	if err != nil {
		return err
	}
	if g.Kind != "move" && g.Kind != "wheel" {
		t.NoteInput()
	}
	t.Send(command)
	return nil
}

// admit reports whether the person has control, and counts a gesture that may change the page.
func (c *Controller) admit(g Gesture) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.control == ByPerson && g.Kind != "move" && g.Kind != "wheel" && g.Kind != "tab" {
		c.inputs++
	}
	return c.control == ByPerson
}

func (c *Controller) choose(tabs []Tab, index int) error {
	if index < 0 || index >= len(tabs) {
		return fmt.Errorf("there is no tab %d", index)
	}
	c.mu.Lock()
	c.chosen = tabs[index]
	c.mu.Unlock()
	tabs[index].Send(cdp.Bare("Page.bringToFront"))
	return nil
}

var mouseTypes = map[string]string{"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased", "wheel": "mouseWheel"}

func (g Gesture) command(width, height float64) (cdp.Command, error) {
	switch g.Kind {
	case "move", "down", "up", "wheel":
		return input.MouseEvent{
			Type: mouseTypes[g.Kind], Point: input.Point{X: g.X * width, Y: g.Y * height}, DeltaX: g.DeltaX, DeltaY: g.DeltaY,
			Button: g.Button, Buttons: g.Buttons, Clicks: g.Clicks, Modifiers: g.Modifiers,
		}, nil
	case "keydown", "keyup":
		return input.RemoteKey(g.Key, g.Modifiers, g.Kind == "keydown")
	case "text":
		return input.InsertText{Text: g.Text}, nil
	case "open":
		address, err := webAddress(g.Text)
		return cdp.Navigate{URL: address}, err
	case "back":
		return GoBack{Expression: "history.back()"}, nil
	case "reload":
		return cdp.Bare("Page.reload"), nil
	case "dialog":
		return cdp.HandleDialog{Accept: g.Accept, Text: g.Text}, nil
	}
	return nil, fmt.Errorf("there is no kind of input %.40q", g.Kind)
}

// GoBack is the command for the Back button.
type GoBack struct {
	Expression string `json:"expression"`
}

// Method implements cdp.Command.
func (GoBack) Method() string { return "Runtime.evaluate" }

func webAddress(text string) (string, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%.80q is not a web address; write it like https://example.com/page", text)
	}
	return text, nil
}
