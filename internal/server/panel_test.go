package server_test

import (
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestPanel(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.must(w.home.WriteFile("config.toml", []byte("flavour = 1")))
	b := w.launch()
	tab, err := b.OpenTab(ctx, w.shop+"/kettle")
	w.must(err)
	panel, err := b.OpenPanel(ctx)
	w.must(err)
	p := w.sitAt(panel, [2]int{400, 360})
	p.see("errand can’t be reached", "flavour")
	p.check("panel-unreachable")
	w.must(os.Remove(w.home.ConfigFile()))
	p.click("Try again")
	p.connectModel()
	p.see("Ask about this page", "Harbour kettle")
	p.check("panel-empty")

	// A question is answered from the page as it stands, with no debugger, and its citation scrolls to the passage.
	w.must(b.Eval(ctx, `window.attached = () => chrome.storage.session.get('state').then(({state}) => Object.keys(state?.held ?? {}).length); 0`, nil))
	w.must(tab.Eval(ctx, `document.querySelector('#returns').insertAdjacentHTML('beforeend', ' <span style="visibility: hidden">hidden-from-customers <span style="visibility: visible">Members get a free lid.</span></span>')`, nil))
	w.play(llmtest.Say("Yes, and the terms are generous:\n\n- You have **60 days**, even after using it [\"return any kettle within 60 days, even if it has been used\"].\n" +
		"- The enamel has a guarantee of **five years** [\"The enamel is guaranteed for five years\"]."))
	p.say("Can I return it after trying it?")
	p.wait(`named('Source 1')`)
	if contains(t, w.lastInput(), "Members get a free lid"); strings.Contains(w.lastInput(), "hidden-from-customers") {
		t.Error("the model was sent hidden text")
	}
	w.must(b.Wait(ctx, `attached().then((n) => n === 0)`))
	p.see("Quotes checked")
	p.wait(`!/verified/i.test(document.body.innerText)`)
	p.check("panel-answer")
	p.click("Source 1")
	w.must(tab.Wait(ctx, `scrollY > 100 && String([...CSS.highlights.get('errand')][0]).includes('any kettle within 60 days')`))

	// A selection is all that is sent, and an answer's HTML and images stay text.
	w.must(tab.Eval(ctx, `getSelection().selectAllChildren(document.querySelector('#returns'))`, nil))
	w.play(llmtest.Say("<b id=bold>Used</b> is fine [\"even if it has been used\"]. ![pixel](" + w.shop + "/pixel.png) [go](javascript:void(0))"))
	p.say("What does this mean?")
	p.see("<b id=bold>Used</b>", "Image: pixel")
	p.wait(`!document.querySelector('[aria-busy=true], #bold, img, a[href^=javascript]')`)
	if contains(t, w.lastInput(), "within 60 days", "Can I return it after trying it?"); strings.Contains(w.lastInput(), "1.7 litres") {
		t.Error("more than the selection was sent")
	}
	w.must(tab.Eval(ctx, `getSelection().empty(); window.neverReloaded = true`, nil))

	// A task waits for its approval, which the keyboard can give.
	p.click("New chat")
	p.click("Task")
	w.play(llmtest.Call("browser_snapshot", "{}"), typeName("Ada"), clickReserve(), finishFor("Ada"))
	p.say("Reserve this kettle for Ada")
	p.see("Act on localhost")
	w.must(b.Wait(ctx, `attached().then((n) => n === 1)`))
	w.must(tab.Wait(ctx, `document.forms[0].who.value === ''`))
	p.check("panel-approval")
	p.tabTo("For this session")
	p.see("Done", "Reserved for Ada")
	w.wantReserved("Ada")
	w.must(tab.Wait(ctx, `neverReloaded`))
	w.must(b.Wait(ctx, `attached().then((n) => n === 0)`))
	p.check("panel-done")
	p.click("Save as procedure")
	p.fill("Name", "reserve")
	p.check("panel-save")
	p.press("Enter")
	p.see("Saved as reserve")

	// Typing interrupts, and the approval for the session still holds.
	w.play(llmtest.Call("browser_snapshot", "{}"), typeName("Bob"))
	thinking := w.hang()
	p.say("Reserve another for Bob")
	<-thinking
	w.play(llmtest.Call("browser_snapshot", "{}"), typeName("Cleo"), clickReserve(), finishFor("Cleo"))
	p.say("No, make it for Cleo")
	p.see("Stopped", "is reserved for Cleo")
	contains(t, w.lastInput(), "Reserve another for Bob")
	w.wantReserved("Ada", "Cleo")

	thinking = w.hang()
	p.say("And one more")
	<-thinking
	p.click("Stop")
	w.play(llmtest.Call("browser_snapshot", "{}"))
	thinking = w.hang()
	p.wait(`!document.querySelector('[aria-busy=true]')`)
	p.click("Go on")
	<-thinking
	w.must(b.CancelBar(ctx))
	p.see("Needs you")
	p.check("panel-stopped")

	// A replay asks no model, in a conversation that has no approval yet.
	asked := len(w.model.Requests())
	p.click("Procedures")
	p.see("Reserve this kettle for Ada")
	p.check("panel-procedures")
	p.click("Replay")
	p.wait(`document.querySelector("dialog textarea")`)
	p.eval(`{const name = [...document.querySelectorAll('dialog textarea')].find((field) => field.value === 'Ada'); name.focus(); name.select()}`, nil)
	p.call("Input.insertText", cdp.Params{"text": "Dan"})
	p.check("panel-replay")
	p.press("Enter")
	p.click("Always allow")
	p.see("no model", "Done")
	w.wantReserved("Ada", "Cleo", "Dan")
	if trusted, _ := w.home.Approvals(); len(trusted) != 1 || len(w.model.Requests()) != asked {
		t.Errorf("trusted %q, after %d more requests", trusted, len(w.model.Requests())-asked)
	}

	p.click("Settings")
	p.check("panel-settings")
	p.click("History")
	p.see("Replay reserve")
	p.check("panel-history")
	p.click("Can I return it after trying it?")
	p.see("the terms are generous")
}

func TestPanelReadsVideosAndPDFs(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.setUpModel()
	b := w.launch()
	film, err := b.OpenTab(ctx, w.shop+"/film")
	w.must(err)
	panel, err := b.OpenPanel(ctx)
	w.must(err)
	p := w.sitAt(panel, [2]int{400, 360})
	p.see("Caring for a kettle")
	w.play(llmtest.Say(`Twice ["rinse it twice with cold water"].`))
	p.say("How often do I rinse it?")
	p.click("Source 1")
	w.must(film.Wait(ctx, `document.querySelector('video').currentTime === 75`))

	// Only the person's cookie opens the PDF.
	w.must(film.Eval(ctx, `document.cookie = 'member=1'`, nil))
	pdf, err := b.OpenTab(ctx, w.shop+"/manual.pdf")
	w.must(err)
	p.click("New chat")
	p.see("Ask about this PDF")
	w.play(llmtest.Say(`Monthly ["Descale the kettle with vinegar monthly"].`))
	p.say("How often do I descale it?")
	p.see("Page 2")
	p.click("Source 1")
	w.must(pdf.Wait(ctx, `location.hash === '#page=2' && performance.getEntriesByType('navigation')[0].type === 'reload'`))

	// The daemon that the host started has the console too, with the fleet.
	endpoint, err := w.home.Endpoint()
	w.must(err)
	console, err := b.OpenTab(ctx, endpoint.Link()+"&to=/fleet")
	w.must(err)
	p = w.sitAt(console, [2]int{1280, 360})
	p.wait(`document.querySelector('h1')?.innerText === 'Fleet' && location.hash === '#/fleet'`)
	p.check("console-fleet")
	p.click("Runs")
	p.see("Quotes checked")
	p.check("console-runs-questions")
}
