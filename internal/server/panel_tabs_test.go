package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/llm/llmtest"
)

const shopTitle = "Harbour kettle · Northwind Kitchen"

// panelUser is a person at the side panel, with their browser and a second site, where they have an account.
type panelUser struct {
	*person
	browser *relaytest.Browser
	club    string
}

func newPanelUser(w *world) *panelUser {
	site := http.NewServeMux()
	for path, text := range map[string]string{
		"/summit": `<title>Summit kettle</title><h1>Summit kettle</h1><p>The Summit kettle costs €61.</p><iframe srcdoc="<p>Ships from Bergen.</p>"></iframe>`,
		"/diary":  `<title>My diary</title><p>Nobody is to read this entry.</p>`,
		"/login":  `<title>Sign in</title><form><label>Name <input></label><label>Password <input type=password></label></form>`,
		"/orders": `<title>Orders</title><main><p>Order 5512 is on its way to you.</p></main>`,
	} {
		site.HandleFunc(path, func(rw http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("club"); err != nil && path == "/orders" {
				http.Redirect(rw, r, "/login", http.StatusFound)
				return
			}
			fmt.Fprint(rw, "<!doctype html><meta charset=utf-8>"+text)
		})
	}
	club := httptest.NewServer(site)
	w.t.Cleanup(club.Close)
	return &panelUser{person: &person{world: w}, browser: w.launch(), club: club.URL}
}

func (u *panelUser) openTab(address string) *relaytest.Page {
	u.t.Helper()
	tab, err := u.browser.OpenTab(u.t.Context(), address)
	u.must(err)
	return tab
}

func (u *panelUser) turnTo(tab *relaytest.Page) {
	u.t.Helper()
	u.must(u.browser.Eval(u.t.Context(), fmt.Sprintf(`chrome.tabs.update(%d, {active: true}).then(() => 0)`, tab.TabID), nil))
}

func (u *panelUser) openPanel() {
	u.t.Helper()
	panel, err := u.browser.OpenPanel(u.t.Context())
	u.must(err)
	u.person = u.sitAt(panel, [2]int{400, 360})
	u.wait(`named('Message') && !document.querySelector('.loading')`)
}

func (u *panelUser) closePanel() {
	u.t.Helper()
	u.eval(`setTimeout(() => window.close()); 0`, nil)
	u.must(u.browser.Wait(u.t.Context(), `chrome.runtime.getContexts({contextTypes: ['SIDE_PANEL']}).then((all) => all.length === 0)`))
}

func (u *panelUser) typeText(text string) {
	u.t.Helper()
	u.wait(`named('Message')`)
	u.eval(`named('Message').focus()`, nil)
	u.call("Input.insertText", cdp.Params{"text": text})
}

// chooseItem picks the item of the composer's menu that is marked, once that is the one with a title.
func (u *panelUser) chooseItem(title string) {
	u.t.Helper()
	u.wait(fmt.Sprintf(`document.querySelector('[role=option][aria-selected=true] span')?.innerText === %q`, title))
	u.press("Enter")
}

// showsAbove waits until the composer shows exactly these as going along with the message.
func (u *panelUser) showsAbove(chips ...string) {
	u.t.Helper()
	u.wait(fmt.Sprintf(`[...document.querySelectorAll('.chip > .grow')].map((e) => e.textContent).join('|') === %q`, strings.Join(chips, "|")))
}

// awaitTurns waits until the chat has that many turns, and all have ended.
func (u *panelUser) awaitTurns(count int) {
	u.t.Helper()
	u.wait(fmt.Sprintf(`document.querySelectorAll('.turn').length === %d && !document.querySelector('[aria-busy=true]')`, count))
}

func (u *panelUser) wantBadge(text string) {
	u.t.Helper()
	u.must(u.browser.Wait(u.t.Context(), fmt.Sprintf(`chrome.action.getBadgeText({}).then((text) => text === %q)`, text)))
}

func (u *panelUser) wantUnseen(text string) {
	u.t.Helper()
	for _, request := range u.model.Requests() {
		if strings.Contains(inputOf(request), text) {
			u.t.Fatalf("the model was sent %q", text)
		}
	}
}

// killDaemon kills the daemon that this test's browser has started.
func (u *panelUser) killDaemon() {
	u.t.Helper()
	var out bytes.Buffer
	var status struct{ PID int }
	cli.Run(u.t.Context(), []string{"serve", "status", "--json"}, cli.Stdio{Out: &out, Err: io.Discard})
	if err := json.Unmarshal(out.Bytes(), &status); err != nil || status.PID == 0 {
		u.t.Fatalf("no daemon in %s", out.String())
	}
	process, err := os.FindProcess(status.PID)
	u.must(err)
	u.must(process.Kill())
}

func finishWith(status, answer string, quotes ...string) llmtest.Step {
	return llmtest.Call("finish", map[string]any{"status": status, "answer": answer, "evidence": append([]string{}, quotes...)})
}

func TestPanelKeepsToItsTabs(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.setUpModel()
	w.must(w.home.Approve("localhost"))
	u := newPanelUser(w)
	diary, summit, shop := u.openTab(u.club+"/diary"), u.openTab(u.club+"/summit"), u.openTab(w.shop+"/kettle")
	u.openPanel()

	// A question compares the tabs that it names, and a follow-up still has them.
	u.typeText("Is it cheaper than @summ")
	u.wait(`document.querySelector('[role=listbox]')`)
	u.check("panel-mention")
	u.chooseItem("Summit kettle")
	u.holds("Message", "Is it cheaper than @Summit-kettle ")
	w.play(llmtest.Say(`Yes: €49 ["The Harbour kettle costs €49"] against €61 ["The Summit kettle costs €61"].`))
	u.press("Enter")
	u.awaitTurns(1)
	u.showsAbove(shopTitle, "Summit kettle")
	u.check("panel-compared")
	u.click("Source 2")
	w.must(summit.Wait(ctx, `CSS.highlights.has('errand')`))

	// A task has its selection, and can work in a named tab.
	u.turnTo(shop)
	u.showsAbove(shopTitle, "Summit kettle")
	w.must(shop.Eval(ctx, `getSelection().selectAllChildren(document.querySelector('#returns em'))`, nil))
	u.click("Task")
	u.showsAbove(shopTitle, "within 60 days", "Summit kettle")
	w.play(llmtest.Call("browser_tabs", `{"action":"list"}`), llmtest.Call("browser_tabs", `{"action":"select","index":1}`),
		llmtest.Call("browser_tabs", `{"action":"select","index":0}`), typeName("Bob"))
	thinking := w.hang()
	u.say("Reserve the cheaper one for Bob")
	<-thinking
	contains(t, w.lastInput(), "has selected this text", "within 60 days\n</data>", "now on 1", `heading "Summit kettle"`)

	// Another chat can't have the tab meanwhile.
	u.click("New chat")
	u.click("Task")
	u.say("Empty the form")
	u.see("already at work in that tab")
	u.click("History")
	u.click("Is it cheaper than @Summit-kettle")

	// The correction stays in the task's tab, also after a reload, and still has the selection.
	u.click("Leave Summit kettle out")
	u.turnTo(diary)
	u.reload()
	u.see("Stays in Harbour kettle")
	u.check("panel-elsewhere")
	w.play(typeName("Cleo"), clickReserve(), finishFor("Cleo"))
	u.say("No, for Cleo")
	u.awaitTurns(3)
	w.wantReserved("Cleo")
	contains(t, w.lastInput(), "within 60 days\n</data>")

	// So does a retry.
	w.play(finishFor("Cleo"))
	u.click("Retry")
	u.awaitTurns(4)
	contains(t, w.lastInput(), `heading "Harbour kettle"`)

	// web_fetch is signed in where the person is, also for a PDF, and says so where they are not.
	w.play(llmtest.Call("web_fetch", map[string]any{"url": u.club + "/orders"}), finishWith("blocked", "Please sign in."))
	u.say("Look at " + u.club + "/orders")
	u.awaitTurns(5)
	contains(t, w.lastInput(), "failed: cannot read", "a login page came instead")
	w.must(diary.Eval(ctx, `document.cookie = 'club=1'`, nil))
	w.must(shop.Eval(ctx, `document.cookie = 'member=1'`, nil))
	w.play(llmtest.Call("web_fetch", map[string]any{"url": u.club + "/orders"}), llmtest.Call("web_fetch", map[string]any{"url": w.shop + "/manual.pdf"}),
		finishWith("done", "It is on its way.", "Order 5512 is on its way to you."))
	u.click("Go on")
	u.awaitTurns(6)
	contains(t, w.lastInput(), "Order 5512", "Descale the kettle")
	w.must(u.browser.Wait(ctx, `chrome.tabs.query({url: ['*://*/manual.pdf', '*://*/orders']}).then((left) => left.length === 0)`))

	// With its tab closed, a task goes on in a new one, and never in the one that is being read.
	w.must(u.browser.Eval(ctx, fmt.Sprintf(`chrome.tabs.remove(%d)`, shop.TabID), nil))
	u.see("Goes on in a new tab of its own")
	w.play(typeName("Dan"), clickReserve(), finishFor("Dan"))
	u.say("One for Dan too")
	u.awaitTurns(7)
	w.wantReserved("Cleo", "Dan")
	u.see("Stays in Harbour kettle")
	u.wantUnseen("Nobody is to read")

	u.click("Work in this tab instead")
	u.showsAbove("My diary")
	w.play(finishWith("done", "It is private.", "Nobody is to read this entry."))
	u.say("What is here?")
	u.see("It is private.")

	// A named tab that has left its site is not read.
	u.click("@ Tabs")
	u.typeText(" @summit")
	u.chooseItem("Summit kettle")
	w.must(summit.Eval(ctx, fmt.Sprintf(`location = %q`, w.shop+"/film"), nil))
	w.must(summit.Wait(ctx, `document.title === 'Caring for a kettle'`))
	u.press("Enter")
	u.see("has gone to another site")
	u.holds("Message", " @Summit-kettle ")
}

func TestPanelTakesSelections(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.setUpModel()
	u := newPanelUser(w)
	summit := u.openTab(u.club + "/summit")

	// The menu's pick waits for a panel that is closed.
	w.play(llmtest.Say("Bergen is a port in Norway."))
	w.must(u.browser.PickFromMenu(ctx, "explain", summit.TabID, "Ships from Bergen."))
	u.openPanel()
	u.see("Bergen is a port in Norway.")
	contains(t, w.lastInput(), "Explain this", "Ships from Bergen.")

	u.click("Settings")
	u.fill("Translate into", "German")
	w.play(llmtest.Say(`Versand aus Bergen. ["Ships from Bergen"]`))
	w.must(u.browser.PickFromMenu(ctx, "translate", summit.TabID, "Ships from Bergen."))
	u.awaitTurns(2)
	contains(t, w.lastInput(), "Translate this into German")

	w.must(u.browser.PickFromMenu(ctx, "ask", summit.TabID, "Summit kettle"))
	u.wait(`named('Leave the selection out') && document.activeElement === named('Message')`)
	u.check("panel-picked")
	u.click("Leave the selection out")

	w.must(summit.Eval(ctx, `frames[0].focus(); frames[0].getSelection().selectAllChildren(frames[0].document.body)`, nil))
	w.play(llmtest.Say(`Bergen ["Ships from Bergen"].`))
	u.say("From where?")
	u.awaitTurns(3)
	u.wantUnseen("costs €61")

	w.must(summit.Eval(ctx, `document.cookie = 'member=1'`, nil))
	pdf := u.openTab(strings.Replace(w.shop, "localhost", "127.0.0.1", 1) + "/manual.pdf")
	u.click("New chat")
	u.see("Ask about this PDF")
	w.must(pdf.Wait(ctx, `document.contentType === 'application/pdf'`))
	w.must(u.browser.SelectAllInPDF(ctx, pdf.TabID))
	u.wait(`dispatchEvent(new Event('focus')) && document.querySelector('.chip')?.innerText.includes('Descale the kettle')`)
	w.play(llmtest.Say(`Monthly ["with vinegar monthly"].`))
	u.say("How often?")
	u.awaitTurns(1)
	u.wait(`document.querySelector('.said').innerText.includes('Descale the kettle')`)
}
