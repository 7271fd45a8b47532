package server_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/llm/llmtest"
)

func openConsole(w *world, address string) *person {
	page, err := w.launch().OpenTab(w.t.Context(), address)
	w.must(err)
	return w.sitAt(page, [2]int{1280, 360})
}

func TestConsole(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	p := openConsole(w, c.URL+"/#token=stale")
	p.see("its token has changed")
	for _, wrong := range []string{"wrong", "“pasted” from a letter", c.URL + "/#token=%"} {
		p.fill("Link or token", wrong)
		p.wait(`!document.querySelector('[role=alert]')`)
		p.press("Enter")
		p.advised("Link or token", "not this server’s token")
	}
	p.check("console-sign-in")
	p.fill("Link or token", c.Link()+"&to=/chat")
	p.press("Enter")
	p.see("What should errand do?")
	p.check("console-empty")
	for _, page := range [][2]string{{"Browsers", "No browser is open"}, {"Runs", "No runs yet"}, {"Procedures", "No procedures yet"}} {
		p.tabTo(page[0])
		p.see(page[1])
	}
	p.check("console-no-procedures")

	// A link with a wrong token costs neither the tab's token nor a remembered one.
	for _, storage := range []string{"sessionStorage", "localStorage"} {
		p.eval(fmt.Sprintf(`{
			const token = sessionStorage.token;
			sessionStorage.clear();
			%s.token = token;
			history.replaceState(null, '', '#token=stale&to=/runs');
		}`, storage), nil)
		p.reload()
		p.see("No runs yet")
	}

	// A task, watched live, with an approval for each action.
	p.click("Chat")
	w.play(llmtest.Call("browser_navigate", map[string]any{"url": w.shop + "/kettle"}), typeName("Ada"), clickReserve(), finishFor("Ada"))
	p.say("Reserve the Harbour kettle for Ada at " + w.shop + "/kettle")
	p.click("Allow once")
	p.see(`click button "Reserve"`)
	p.wait(`document.querySelector('canvas[data-painted=true]')`)
	w.wantReserved()
	p.check("console-approval")
	p.click("For this session")
	p.see("Done", "Unverified", "Reserved for Ada")
	p.click("4 steps")
	p.check("console-done")

	// While the person has the page the agent waits, and what it had planned before is not done.
	p.click("Pause")
	p.see("Paused")
	p.click("Resume")
	w.play(llmtest.Call("browser_snapshot", "{}"))
	planned := make(chan struct{})
	w.play(gated(planned, clickReserve()), finishFor("Bé"))
	p.say("Reserve one for my colleague")
	p.see("Thinking")
	p.wait(`document.querySelector('[aria-busy=true] .steps .good')`)
	p.click("Take over")
	p.see("You’re in control")
	close(planned)
	p.see("Clicking")
	p.fill("Address", w.shop+"/kettle?again")
	p.press("Enter")
	w.until("the page", func() bool { return w.shown.Load() == 2 })
	p.clickIn(`document.querySelector('canvas')`, 0.75, 0.22) // on the heading, after which Tab goes to the field
	p.press("Tab")
	p.press("B")
	p.call("Input.insertText", cdp.Params{"text": "é"})
	p.press("Enter")
	w.awaitReservations(2)
	p.check("console-take-over")
	p.click("Hand back")
	p.see("Reserved for Bé", "The user, by hand")
	contains(t, w.lastInput(), "Already sent", "the user, by hand: POST")
	p.click("3 steps, 1 failed")
	p.see("Nothing was done, since you have been using the page")
	w.wantReserved("Ada", "Bé")
	p.click("Save as procedure")
	p.fill("Name", "by-hand")
	p.press("Enter")
	p.see("Saved as by-hand")
	byHand, err := os.ReadFile(w.home.Path("procedures", "by-hand.yaml"))
	w.must(err)
	contains(t, string(byHand), "/kettle?again", `fill: textbox "Name for the pickup"`, ": Bé", "submit: true", "POST {{site}}/reserve")
	w.must(os.Remove(w.home.Path("procedures", "by-hand.yaml")))

	p.click("Browsers")
	p.see("Reserve the Harbour kettle")
	p.check("console-browsers")
	p.click("Runs")
	p.see("Reserve one for my colleague")
	p.check("console-runs")
	p.click("Reserve the Harbour kettle for Ada at " + w.shop + "/kettle")
	p.see("Turn 4", "$0.0")
	p.wait(`document.querySelector('.picture img')?.naturalWidth > 500`)
	p.check("console-run")
	p.click("What the model saw")
	p.see(`button "Reserve"`)
	p.click("Since turn 3")
	p.wait(`[...document.querySelectorAll('.added')].some((line) => line.textContent.includes('Reserved for Ada'))`)
	p.check("console-diff")
	p.press("Escape")
	p.click("Save as procedure")
	p.fill("Name", "reserve")
	p.press("Enter")
	p.see("Saved as reserve")
	p.click("Procedures")
	p.see("Revision 1")
	p.check("console-procedures")
	p.click("Edit")
	p.fill("YAML", "steps: [")
	p.click("Save as a new revision")
	p.wait(`document.querySelector('dialog [role=alert]') && named('YAML').value === 'steps: ['`)
	p.check("console-edit")
}

func TestConsoleTabsAndDialogs(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	p := openConsole(w, w.serve().Link())
	w.play(llmtest.Call("browser_navigate", map[string]any{"url": w.shop + "/gift"}))
	thinking := w.hang()
	p.say("Have a look at " + w.shop + "/gift")
	<-thinking
	p.click("Take over")
	p.see("You’re in control")
	p.wait(`document.querySelector('canvas[data-painted=true]')`)
	p.clickIn(`document.querySelector('canvas')`, 0.5, 0.5)
	p.see("The page asks: Which name?")
	p.check("console-dialog")
	host := strings.TrimPrefix(w.shop, "http://")
	p.click("gift · " + host)
	p.wait(`named('Address').value.endsWith('/gift') && !named('Your answer')`)
	p.click("engrave · " + host)
	p.click("Your answer")
	p.press("m")
	p.press("Enter")
	w.awaitReservations(1)
	w.wantReserved("Adam")
}

func TestConsoleOutlivesTheDaemon(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	p := openConsole(w, c.Link())
	p.see("What should errand do?")
	p.click("Chat") // the mode
	w.play(llmtest.Say("## Kettles\n\n| Model | Price |\n|---|---|\n| Harbour | €49 |\n\n1. Fill it\n2. Boil it\n\n> Mind the steam\n\n```\nboil --gently\n```"))
	p.say("Compare the kettles")
	p.wait(`named('Copy the answer')`)
	c.server.Close()
	p.see("The connection to errand is lost")
	p.check("console-lost")
	w.serveAt(strings.TrimPrefix(c.URL, "http://"))
	w.play(llmtest.Say("You are welcome."))
	p.say("Thanks")
	p.see("You are welcome.")
	p.wait(`document.querySelectorAll('.turn').length === 2 && document.querySelectorAll('table').length === 1`)
}

func TestConsoleSettings(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	p := openConsole(w, w.serve().Link()+"&to=/settings")
	p.fill("Most steps", "25")
	p.press("Enter")
	p.see("Saved.", "fake/"+p.fake.Name)
	p.check("console-models")
	p.click("Tools")
	p.choose("Service", "searxng")
	searx := searchService(t)
	p.fill("Address", "localhost:8888")
	p.press("Enter")
	p.advised("Address", "beginning with https://")
	p.fill("Address", searx)
	p.press("Enter")
	p.see("web_search")
	p.check("console-tools")
	p.click("Trusted sites")
	p.fill("Site", "https://Shop.example.com/basket")
	p.press("Enter")
	p.wait(`named('Delete shop.example.com')`)
	p.check("console-sites")
	p.click("Secrets")
	p.fill("Name", "shop_password")
	p.fill("Sites", "*")
	p.fill("Value", "correct horse")
	p.press("Enter")
	p.advised("Sites", "can't be for every host")
	p.click("Models") // what was typed outlasts a look elsewhere, and a password is not stored for that
	p.click("Secrets")
	p.holds("Value", "correct horse")
	p.wait(`!JSON.stringify([localStorage, sessionStorage]).includes('correct horse')`)
	p.fill("Sites", "https://shop.example.com/login")
	p.press("Enter")
	p.wait(`named('Delete SHOP_PASSWORD') && named('Value').value === ''`)
	p.check("console-secrets")
	p.fill("Name", "Shop_Password")
	p.fill("Sites", "other.example.com")
	p.fill("Value", "another horse")
	p.press("Enter")
	p.see("Replace SHOP_PASSWORD?")
	p.click("Replace")
	p.see("other.example.com · ")
	saved, err := os.ReadFile(p.home.ConfigFile())
	p.must(err)
	contains(p.t, string(saved), "max_steps = 25", fmt.Sprintf("url = '%s'", searx))
}
