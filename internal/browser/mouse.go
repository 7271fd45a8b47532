package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// Click says how to click. The zero value is one click of the left button.
type Click struct {
	Button    string // left, right or middle
	Double    bool
	Modifiers []string
}

var buttonBits = map[string]int{"left": 1, "right": 2, "middle": 4}

func (c Click) verb() string {
	switch {
	case c.Double:
		return "double-click"
	case c.Button == "right" || c.Button == "middle":
		return c.Button + "-click"
	}
	return "click"
}

func (t *tab) mouseEvent(kind string, at point, more cdp.Params) inputEvent {
	t.mouse = at
	params := cdp.Params{"type": kind, "x": at.X, "y": at.Y}
	for name, value := range more {
		params[name] = value
	}
	return inputEvent{"Input.dispatchMouseEvent", params}
}

func (t *tab) clickEvents(at point, how Click) ([]inputEvent, error) {
	button := cmp.Or(how.Button, "left")
	if buttonBits[button] == 0 {
		return nil, fmt.Errorf("there is no mouse button %q: use left, right or middle", button)
	}
	held, err := parseModifiers(how.Modifiers)
	if err != nil {
		return nil, err
	}
	events := append(held.down(), t.mouseEvent("mouseMoved", at, cdp.Params{"modifiers": held.bits()}))
	for count := 1; count == 1 || count == 2 && how.Double; count++ {
		events = append(events,
			t.mouseEvent("mousePressed", at, cdp.Params{"button": button, "buttons": buttonBits[button], "clickCount": count, "modifiers": held.bits(), "force": 0.5}),
			t.mouseEvent("mouseReleased", at, cdp.Params{"button": button, "clickCount": count, "modifiers": held.bits()}))
	}
	return append(events, held.up()...), nil
}

// Click clicks an element with real mouse events, or fails without clicking anything else.
func (s *Session) Click(ctx context.Context, target string, how Click) *Result {
	return s.run(ctx, evidence.Click, how.verb()+" "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, how.verb())
		if err != nil {
			return err
		}
		if err := a.checkFormOnClick(e.node); err != nil {
			return err
		}
		a.scrollCounts = true
		switch n := e.node; {
		case n.Tag == "select" && n.Role() == "combobox":
			return unusable(n, "is a list of options, which browser_select_option chooses from")
		case n.Tag == "option" && n.Closest(isSelect) != nil && !n.Rendered():
			return a.chooseNative(n.Closest(isSelect), []string{n.Name()})
		case n.Role() == "textbox" || n.Role() == "searchbox":
			a.advice = "It has the focus now; use browser_type to enter text."
		case n.Tag == "canvas":
			if err := a.watchPixels(); err != nil {
				return err
			}
		}
		return a.click(e, how)
	})
}

func isSelect(n *snapshot.Node) bool { return n.Tag == "select" }

func (a *action) click(e *element, how Click) error {
	if e.node.Disabled() {
		return unusable(e.node, "is disabled; first do what it waits for, such as filling the required fields")
	}
	// A click that the guard swallowed did nothing, so it may be aimed anew.
	const tries = 4
	for try := 1; ; try++ {
		at, err := a.reach(e, aimOptions{Guard: true})
		if err != nil {
			return err
		}
		verdict, err := a.guardedClick(e, at, how)
		switch {
		case err != nil || verdict == "hit":
			return err
		case verdict == "slipped":
			return errors.New(e.node.Describe() + " moved between press and release, so it was not clicked; look, then try again")
		case verdict != "missed":
			return errors.New("the click was sent, but " + e.node.Describe() + " never saw it; look at the page before trying again")
		case try == tries:
			return unusable(e.node, "is covered as soon as the mouse gets there, so it was not clicked")
		}
		a.moving = true
	}
}

func (a *action) guardedClick(e *element, at point, how Click) (verdict string, err error) {
	there := a.moving && a.tab.mouse == at
	events, err := a.tab.clickEvents(at, how)
	if there { // another move would set off again whatever made the last try miss
		events = slices.DeleteFunc(events, func(event inputEvent) bool { return event.params["type"] == "mouseMoved" })
	}
	if err == nil && e.frame.target != a.tab.root {
		err = a.hoverUntilSeen(e, at)
	}
	if err == nil {
		err = a.input(events...)
	}
	var leaving bool
	a.tab.locked(func() { leaving = a.tab.main.navigating() || a.tab.frame(e.frame.id).navigating() })
	if err != nil || leaving {
		e.frame.target.send("Runtime.callFunctionOn", e.params("disarm"))
		return "hit", err
	}
	if err = e.do(a.ctx, &verdict, "disarm"); errors.Is(err, errPageLeft) {
		return "hit", nil // a swallowed click would not have taken the page away
	}
	return verdict, err
}

// hoverUntilSeen moves the mouse until a frame in another process sees it. The browser routes the mouse by the last
// picture that it drew, and a press that went to the wrong frame could not be taken back.
func (a *action) hoverUntilSeen(e *element, at point) error {
	const tries = 30
	for range tries {
		var verdict string
		if err := a.input(a.tab.mouseEvent("mouseMoved", at, nil)); err != nil {
			return err
		}
		if err := e.do(a.ctx, &verdict, "peek"); err != nil || verdict != "unseen" {
			return err
		}
		if err := a.tab.pause(a.ctx, nil, pollGap); err != nil {
			return err
		}
	}
	return unusable(e.node, "is in a frame that the mouse doesn't reach")
}

// Hover moves the mouse onto an element, and brings it into view if need be.
func (s *Session) Hover(ctx context.Context, target string) *Result {
	return s.run(ctx, evidence.Hover, "hover "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, "hover")
		if err != nil {
			return err
		}
		a.scrollIsOwn, a.scrollCounts = true, true
		inFrame := e.frame.target != a.tab.root
		at, err := a.reach(e, aimOptions{Guard: inFrame})
		if err != nil {
			return err
		}
		if inFrame {
			return errors.Join(a.hoverUntilSeen(e, at), e.do(a.ctx, nil, "disarm"))
		}
		return a.input(a.tab.mouseEvent("mouseMoved", at, nil))
	})
}

// Focus gives an element the keyboard's focus.
func (s *Session) Focus(ctx context.Context, target string) *Result {
	return s.run(ctx, evidence.Focus, "focus "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, "focus")
		if err != nil {
			return err
		}
		a.advice = "It has the focus now."
		return a.focus(e)
	})
}

func (a *action) focus(e *element) error {
	var focused bool
	a.sent = true
	if err := e.do(a.ctx, &focused, "focus"); err != nil || focused {
		return err
	}
	return unusable(e.node, "can't take the keyboard's focus")
}
