package server_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/llm/llmtest"
)

var patience = flag.Duration("patience", 2*time.Minute, "how long to wait for a screen")

var shots = flag.String("shots", "", "save a picture of every screen in this `folder`")

// launch starts the person's browser. Its extension starts the host, and that the daemon, as on a person's machine.
func (w *world) launch() *relaytest.Browser {
	w.t.Setenv("ERRAND_HOME", string(w.home))
	program, err := os.Executable()
	w.must(err)
	b, err := relaytest.Launch(w.t.Context(), relaytest.Options{Home: w.home, Program: program})
	w.must(err)
	w.t.Cleanup(func() {
		b.Close()
		cli.Run(context.Background(), []string{"serve", "stop"}, cli.Stdio{Out: io.Discard, Err: io.Discard})
	})
	return b
}

// person uses the console or the panel with real mouse and key events, and finds things by their names.
type person struct {
	*world
	page *relaytest.Page
	// sizes are the widths at which a screen is checked, in the light theme and in the dark.
	sizes [2]int
}

func (w *world) sitAt(page *relaytest.Page, sizes [2]int) *person {
	p := &person{w, page, sizes}
	axe, err := os.ReadFile("../../node_modules/axe-core/axe.min.js")
	if err != nil {
		w.t.Fatalf("%v: run npm ci", err)
	}
	p.eval(string(axe)+`;
		window.faults = [];
		for (const kind of ['error', 'unhandledrejection', 'securitypolicyviolation'])
			addEventListener(kind, (e) => faults.push(kind + ' ' + (e.message ?? e.reason ?? e.blockedURI)));
		window.named = (name) => {
			const all = [...([...document.querySelectorAll('dialog[open]')].at(-1) ?? document).querySelectorAll('button, a, label, summary, [aria-label]')];
			const found = all.findLast((e) => (e.ariaLabel ?? e.textContent).trim() === name && e.checkVisibility() && !e.disabled && !e.matches('nav, section, [role]'));
			return found?.control ?? found;
		}; 0`, nil)
	p.call("Emulation.setFocusEmulationEnabled", cdp.Params{"enabled": true})
	p.resize(sizes[0], "light")
	return p
}

func (p *person) call(method string, params cdp.Params) {
	p.t.Helper()
	p.must(p.page.Call(p.t.Context(), method, params, nil))
}

func (p *person) eval(expression string, result any) {
	p.t.Helper()
	p.must(p.page.Eval(p.t.Context(), expression, result))
}

func (p *person) wait(expression string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), *patience)
	defer cancel()
	err := p.page.Wait(ctx, expression)
	for err != nil && ctx.Err() == nil { // the PDF engine is compiled on first use, which on a busy machine takes long
		err = p.page.Wait(ctx, expression)
	}
	if err != nil {
		var text string
		p.eval(`document.body.innerText + '\n' + faults.join('\n')`, &text)
		p.t.Fatalf("%v; the screen has:\n%s", err, text)
	}
}

func (p *person) see(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.wait(fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
	}
}

func (p *person) click(name string) {
	p.t.Helper()
	element := fmt.Sprintf(`named(%q)`, name)
	p.wait(`!document.querySelector('.loading') && ` + element) // what loads would move it
	p.clickIn(element, 0.5, 0.5)
}

// clickIn clicks at shares of an element's width and height.
func (p *person) clickIn(element string, x, y float64) {
	p.t.Helper()
	var box struct{ X, Y, Width, Height float64 }
	p.eval(fmt.Sprintf(`(async () => {
		let box, before;
		do {
			before = JSON.stringify(box);
			%[1]s.scrollIntoView({block: 'nearest'});
			await new Promise((go) => setTimeout(go, 30));
			box = %[1]s.getBoundingClientRect().toJSON();
		} while (JSON.stringify(box) !== before);
		return box;
	})()`, element), &box)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		p.call("Input.dispatchMouseEvent", cdp.Params{"type": kind, "x": box.X + x*box.Width, "y": box.Y + y*box.Height, "button": "left", "clickCount": 1})
	}
}

func (p *person) press(key string) {
	p.t.Helper()
	event := cdp.Params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Enter": 13, "Tab": 9, "Escape": 27}[key]}
	if key == "Enter" {
		event["text"] = "\r"
	} else if len(key) == 1 {
		event["text"] = key
	}
	p.call("Input.dispatchKeyEvent", event)
	p.call("Input.dispatchKeyEvent", cdp.Params{"type": "keyUp", "key": key})
}

// tabTo reaches a control by the keyboard alone, and presses it.
func (p *person) tabTo(name string) {
	p.t.Helper()
	p.wait(fmt.Sprintf(`named(%q)`, name))
	for range 40 {
		var there bool
		if p.eval(fmt.Sprintf(`document.activeElement === named(%q)`, name), &there); there {
			p.press("Enter")
			return
		}
		p.press("Tab")
	}
	p.t.Fatalf("Tab never reaches %q", name)
}

func (p *person) fill(name, text string) {
	p.t.Helper()
	p.click(name)
	p.eval(`document.activeElement.select()`, nil)
	p.call("Input.insertText", cdp.Params{"text": text})
}

func (p *person) choose(name, value string) {
	p.t.Helper()
	p.wait(fmt.Sprintf(`named(%q)`, name))
	p.eval(fmt.Sprintf(`named(%[1]q).value = %q; named(%[1]q).dispatchEvent(new Event('change'))`, name, value), nil)
}

func (p *person) say(text string) {
	p.t.Helper()
	p.wait(`named('Message')?.value === ''`)
	p.fill("Message", text)
	p.press("Enter")
}

func (p *person) resize(width int, theme string) {
	p.call("Emulation.setDeviceMetricsOverride", cdp.Params{"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": false})
	p.call("Emulation.setEmulatedMedia", cdp.Params{"features": []cdp.Params{{"name": "prefers-color-scheme", "value": theme}, {"name": "prefers-reduced-motion", "value": "reduce"}}})
	p.wait(fmt.Sprintf(`innerWidth === %d && document.documentElement.classList.contains('dark') === %t`, width, theme == "dark"))
}

// check holds the screen to axe-core in both themes, and to its width.
func (p *person) check(screen string) {
	p.t.Helper()
	p.wait(`!document.querySelector('.loading')`)
	for _, i := range []int{1, 0} {
		theme := []string{"light", "dark"}[i]
		p.resize(p.sizes[i], theme)
		var findings []string
		p.eval(`axe.run({resultTypes: ['violations'], preload: false}).then(({violations}) => [
			...violations.filter((v) => ['serious', 'critical'].includes(v.impact)).flatMap((v) => v.nodes.map((n) => v.id + ': ' + n.html + ' ' + n.failureSummary)),
			...[...document.querySelectorAll('html, main, dialog, .thread, .live')].filter((e) => e.scrollWidth > e.clientWidth).map((e) => 'too wide: ' + e.cloneNode().outerHTML),
			...faults.splice(0)])`, &findings)
		if len(findings) > 0 {
			p.t.Errorf("%s, %s:\n%s", screen, theme, strings.Join(findings, "\n"))
		}
		if *shots != "" {
			picture, err := p.page.Screenshot(p.t.Context())
			p.must(err)
			p.must(os.WriteFile(filepath.Join(*shots, screen+"-"+theme+".png"), picture, 0o600))
		}
	}
}

// connectModel goes through the first-run screen, with a wrong key first.
func (p *person) connectModel() {
	p.t.Helper()
	p.see("Welcome to errand")
	p.check("panel-welcome")
	p.choose("Provider", "other")
	p.fill("Address", p.fake.URL)
	p.fill("Model (optional)", p.fake.Name)
	p.fill("API key", "sk-mistyped")
	p.click("Test and save")
	p.see("The provider refused that key")
	p.check("panel-wrong-key")
	if _, err := os.Stat(p.home.ConfigFile()); err == nil {
		p.t.Fatal("a model that doesn't answer was saved")
	}
	p.play(llmtest.Say("OK"))
	p.fill("API key", p.fake.Key)
	p.press("Enter")
	p.wait(`named('Message')`)
}
