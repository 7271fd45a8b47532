package server_test

import (
	"fmt"

	"github.com/errand/errand/internal/browser/cdp"
)

// doubleClick clicks a control, lets the page answer until settled holds, and makes the second click on whatever is there by then.
// Without settled, the second click follows at once.
func (p *person) doubleClick(name string, settled ...string) {
	p.t.Helper()
	p.eval(`addEventListener('mousedown', (e) => { window.pressed = {x: e.clientX, y: e.clientY} }, {capture: true, once: true})`, nil)
	p.click(name)
	for _, expression := range settled {
		p.wait(expression)
	}
	var at struct{ X, Y float64 }
	p.eval(`pressed`, &at)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		p.call("Input.dispatchMouseEvent", cdp.Params{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 2})
	}
}

// wantDisabledAtFirst checks that the button with a text takes no click at the moment when a change brings it.
func (p *person) wantDisabledAtFirst(text string, change func()) {
	p.t.Helper()
	p.eval(fmt.Sprintf(`window.disabledAtFirst = false;
	new MutationObserver((_, observer) => {
		const button = [...document.querySelectorAll('button')].find((button) => button.textContent === %q);
		if (!button) return;
		disabledAtFirst = button.disabled;
		observer.disconnect();
	}).observe(document.body, {subtree: true, childList: true, characterData: true})`, text), nil)
	change()
	var disabled bool
	if p.eval(`disabledAtFirst`, &disabled); !disabled {
		p.t.Errorf("%s took clicks from the moment that it appeared", text)
	}
}

// reload loads the page again, as F5 does.
func (p *person) reload() {
	p.t.Helper()
	p.call("Page.reload", nil)
	p.wait(`!window.named && document.readyState === 'complete'`)
	p.sitAt(p.page, p.sizes)
}

// holds waits until the field of that name has the value.
func (p *person) holds(name, value string) {
	p.t.Helper()
	p.wait(fmt.Sprintf(`named(%q)?.value === %q`, name, value))
}

// advised waits for advice beside the field of that name, and checks that it speaks of the form alone.
func (p *person) advised(name, advice string) {
	p.t.Helper()
	said := fmt.Sprintf(`document.getElementById(named(%q)?.id + '-advice')?.innerText`, name)
	p.wait(fmt.Sprintf(`%s?.includes(%q)`, said, advice))
	var text string
	p.eval(said, &text)
	speaksOfTheForm(p.t, text)
}
