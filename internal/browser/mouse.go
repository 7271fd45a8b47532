package browser

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

type (
	// Click says how to click.
	Click = input.Click
	// Point is a place in the viewport.
	Point = input.Point
)

// Click clicks an element with real mouse events, or fails without clicking anything else.
func (s *Session) Click(ctx context.Context, target string, how Click) *Result {
	return s.run(ctx, evidence.Click, how.Verb()+" "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, how.Verb())
		if err != nil {
			return err
		}
		if err := a.checkFormOnClick(e.node); err != nil {
			return err
		}
		a.scrollCounts = true
		switch n := e.node; {
		case n.Tag == "select" && n.Role() == "combobox":
			return aim.Refuse(n, "is a list of options, which browser_select_option chooses from")
		case n.Tag == "option" && n.Closest(isSelect) != nil && !n.Rendered():
			list, err := a.hold(n.Closest(isSelect))
			if err != nil {
				return err
			}
			return a.form().Choose(list, []string{n.Name()})
		case n.Role() == "textbox" || n.Role() == "searchbox":
			a.advice = "It has the focus now; use browser_type to enter text."
		case n.Tag == "canvas":
			if err := a.watchPixels(); err != nil {
				return err
			}
		}
		return e.click(how)
	})
}

func isSelect(n *snapshot.Node) bool { return n.Tag == "select" }

func (e *handle) click(how Click) error {
	a := e.a
	if e.node.Disabled() {
		return aim.Refuse(e.node, "is disabled; first do what it waits for, such as filling the required fields")
	}
	// A click that the guard swallowed did nothing, so it may be aimed anew.
	const tries = 4
	for try := 1; ; try++ {
		at, err := e.reach(aim.Options{Guard: true})
		if aim.ProblemOf(err) == aim.Unusable && isForScreenReaders(e.node) && how.Verb() == "click" {
			return e.activate()
		}
		if aim.ProblemOf(err) == aim.Unusable && try == 1 && e.node.Attr("tabindex") == "0" && e.bringByFocus() {
			at, err = e.reach(aim.Options{Guard: true})
		}
		if err != nil {
			return err
		}
		verdict, err := e.guardedClick(at, how)
		switch {
		case err != nil || verdict == "hit":
			return err
		case verdict == "slipped":
			return errors.New(e.node.Describe() + " moved between press and release, so it was not clicked; look, then try again")
		case verdict != "missed":
			return errors.New("the click was sent, but " + e.node.Describe() + " never saw it; look at the page before trying again")
		case try == tries:
			return aim.Refuse(e.node, "is covered as soon as the mouse gets there, so it was not clicked")
		}
		a.moving = true
	}
}

// isForScreenReaders recognises a button or link of a pixel or so, which is meant to be used though no mouse can reach it.
func isForScreenReaders(n *snapshot.Node) bool {
	const maxSide = 2
	offered := n.Line != nil && (n.Line.Role == "button" || n.Line.Role == "link") && n.Attr("tabindex") != "-1"
	return offered && n.Box.W > 0 && n.Box.H > 0 && max(n.Box.W, n.Box.H) <= maxSide
}

// bringByFocus gives an element the focus, at which a map or a carousel moves to show it, and reports whether it took that.
func (e *handle) bringByFocus() bool {
	return e.a.form().Focus(e) == nil && e.a.nextStep() == nil
}

// activate clicks an element as a screen reader does, without the mouse.
func (e *handle) activate() error {
	e.a.sent = true
	e.a.announce()
	return e.Call(nil, "activate")
}

func (e *handle) guardedClick(at Point, how Click) (verdict string, err error) {
	a := e.a
	there := a.moving && a.tab.mouse.At == at // another move would set off again whatever made the last try miss
	events, err := a.tab.mouse.Click(at, how, !there)
	if err == nil && e.frame.target != a.tab.root {
		err = e.hoverUntilSeen(at)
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
func (e *handle) hoverUntilSeen(at Point) error {
	a := e.a
	const tries = 30
	for range tries {
		var verdict string
		if err := a.input(a.tab.mouse.Move(at)); err != nil {
			return err
		}
		if err := e.do(a.ctx, &verdict, "peek"); err != nil || verdict != "unseen" {
			return err
		}
		if err := a.tab.pause(a.ctx, nil, pollGap); err != nil {
			return err
		}
	}
	return aim.Refuse(e.node, "is in a frame that the mouse doesn't reach")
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
		at, err := e.reach(aim.Options{Guard: inFrame})
		if err != nil {
			return err
		}
		if inFrame {
			return errors.Join(e.hoverUntilSeen(at), e.do(a.ctx, nil, "disarm"))
		}
		return a.input(a.tab.mouse.Move(at))
	})
}
