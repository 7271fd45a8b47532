package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser/cdp"
)

// Control says who drives a session.
type Control string

// Unless the agent has control, no call begins. One that has begun runs to its end.
const (
	ByAgent  Control = "agent"
	Paused   Control = "paused"
	ByPerson Control = "person"
)

var errHandled = errors.New("nothing was done, since the user has been using the page meanwhile; this is how it stands now")

// wheel is what a session shares with a person who watches it. Its lock is never held together with another.
type wheel struct {
	mu      sync.Mutex
	control Control       // empty for ByAgent
	resumed chan struct{} // nil while the agent has control
	current *tab          // the agent's
	chosen  *tab          // the person's, if another
	known   int           // the number of tabs when the person last chose
	inputs  int           // clicks, keys and navigations by the person
	noticed int           // as many of them as the agent has been told of
}

// SetControl pauses the session, gives it to a person, or hands it back.
func (s *Session) SetControl(to Control) {
	w := &s.wheel
	w.mu.Lock()
	defer w.mu.Unlock()
	w.control, w.chosen, w.known = to, nil, 0
	if to != ByAgent && w.resumed == nil {
		w.resumed = make(chan struct{})
	} else if to == ByAgent && w.resumed != nil {
		close(w.resumed)
		w.resumed = nil
	}
}

// Handled counts what a person has done in the session by hand.
func (s *Session) Handled() int {
	s.wheel.mu.Lock()
	defer s.wheel.mu.Unlock()
	return s.wheel.inputs
}

// awaitControl returns when the agent may go on, or ctx ends.
func (s *Session) awaitControl(ctx context.Context) {
	s.wheel.mu.Lock()
	resumed := s.wheel.resumed
	s.wheel.mu.Unlock()
	if resumed == nil {
		return
	}
	if s.options.Waiting != nil {
		defer s.options.Waiting(ctx)()
	}
	select {
	case <-resumed:
	case <-ctx.Done():
	}
}

func (w *wheel) follow(t *tab) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current = t
}

// mindPerson refuses input that was planned before a person used the page. A replay finds its targets anew, and goes on.
func (a *action) mindPerson() error {
	w := &a.wheel
	w.mu.Lock()
	handled := w.inputs > w.noticed
	w.current, w.noticed = a.tab, w.inputs
	w.mu.Unlock()
	if handled && a.mode == acts && a.watcher().Find == nil {
		a.mode, a.showPage = reads, true
		return errHandled
	}
	return nil
}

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
func (s *Session) Drive(ctx context.Context, g Gesture) error {
	s.wheel.mu.Lock()
	allowed := s.wheel.control == ByPerson
	if allowed && g.Kind != "move" && g.Kind != "wheel" && g.Kind != "tab" {
		s.wheel.inputs++
	}
	s.wheel.mu.Unlock()
	if !allowed {
		return errors.New("take over first")
	}
	t, tabs := s.shown()
	if t == nil && g.Kind == "open" {
		if err := s.openForPerson(ctx); err != nil {
			return err
		}
		t, tabs = s.shown()
	}
	if t == nil {
		return errors.New("no page is open")
	}
	if g.Kind == "tab" {
		return s.choose(tabs, g.Tab)
	}
	var size struct{ width, height float64 }
	t.locked(func() { size.width, size.height = t.cast.Metadata.Width, t.cast.Metadata.Height })
	event, err := g.event(size.width, size.height)
	if err == nil {
		t.root.send(event.method, event.params)
	}
	return err
}

func (s *Session) openForPerson(ctx context.Context) error {
	if err := s.callMu.lockContext(ctx); err != nil {
		return err
	}
	defer s.callMu.unlock()
	t, _, err := s.ready(ctx)
	s.wheel.follow(t)
	return err
}

func (s *Session) choose(tabs []*tab, index int) error {
	if index < 0 || index >= len(tabs) {
		return fmt.Errorf("there is no tab %d", index)
	}
	s.wheel.mu.Lock()
	s.wheel.chosen = tabs[index]
	s.wheel.mu.Unlock()
	tabs[index].root.send("Page.bringToFront", nil)
	return nil
}

func (g Gesture) event(width, height float64) (inputEvent, error) {
	switch g.Kind {
	case "move", "down", "up", "wheel":
		kind := map[string]string{"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased", "wheel": "mouseWheel"}[g.Kind]
		params := cdp.Params{
			"type": kind, "x": g.X * width, "y": g.Y * height, "deltaX": g.DeltaX, "deltaY": g.DeltaY,
			"buttons": g.Buttons, "clickCount": g.Clicks, "modifiers": g.Modifiers,
		}
		if g.Button != "" {
			params["button"] = g.Button
		}
		return inputEvent{"Input.dispatchMouseEvent", params}, nil
	case "keydown", "keyup":
		return g.keyEvent()
	case "text":
		return inputEvent{"Input.insertText", cdp.Params{"text": g.Text}}, nil
	case "open":
		address, err := webAddress(g.Text)
		return inputEvent{"Page.navigate", cdp.Params{"url": address}}, err
	case "back":
		return inputEvent{"Runtime.evaluate", cdp.Params{"expression": "history.back()"}}, nil
	case "reload":
		return inputEvent{"Page.reload", nil}, nil
	case "dialog":
		return inputEvent{"Page.handleJavaScriptDialog", cdp.Params{"accept": g.Accept, "promptText": g.Text}}, nil
	}
	return inputEvent{}, fmt.Errorf("there is no kind of input %.40q", g.Kind)
}

func (g Gesture) keyEvent() (inputEvent, error) {
	k, err := parseKey(g.Key)
	if err != nil {
		return inputEvent{}, fmt.Errorf("the key %.40q can't be sent", g.Key)
	}
	if g.Kind == "keyup" {
		return k.event("keyUp", g.Modifiers), nil
	}
	down := k.event("rawKeyDown", g.Modifiers)
	command := g.Modifiers&(modifierBits["Control"]|modifierBits["Meta"]) != 0
	if k.text != "" && !command {
		down.params["type"], down.params["text"] = "keyDown", k.text
	}
	// The person's system need not be the browser's, so Command works on Linux, and Control on macOS.
	if name := editingCommands[k.code]; name != "" && command {
		down.params["commands"] = []string{name}
	}
	return down, nil
}

func webAddress(text string) (string, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%.80q is not a web address; write it like https://example.com/page", text)
	}
	return text, nil
}
