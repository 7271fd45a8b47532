package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/llmtest"
)

// club serves a site with a form of two fields, a list of members, and a page behind a login. Its writes count as reservations.
func (w *world) club() string {
	site := http.NewServeMux()
	page := func(path, html string) {
		site.HandleFunc(path, func(rw http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(rw, "<!doctype html><title>Club</title><style>input { display: block; width: 90%; height: 20vh }</style>", html)
		})
	}
	page("/book", `<form method="post" action="/reserve"><input name="who" aria-label="Name" autofocus><textarea name="note" aria-label="Note"></textarea><button>Reserve</button></form>`)
	page("/login", `<h1>Sign in</h1><form method="post" action="/session"><input name="user" aria-label="User" autofocus><input type="password" aria-label="Password"><button>Sign in</button></form>`)
	rows := ""
	for i, name := range strings.Fields("Ada Bo Cleo Dan Eve Fay Gus") {
		rows += fmt.Sprintf("<tr><td>%s<td>%d", name, 10+i)
	}
	page("/members", "<table><tr><th>Name<th>Dues"+rows+"</table>")
	site.HandleFunc("POST /session", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Set-Cookie", "member=1")
		http.Redirect(rw, r, "/account", http.StatusSeeOther)
	})
	site.HandleFunc("/account", func(rw http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("member"); err != nil {
			http.Redirect(rw, r, "/login", http.StatusFound)
			return
		}
		fmt.Fprint(rw, "<!doctype html><title>Account</title><p>Your balance is 12 euros.")
	})
	site.HandleFunc("POST /reserve", func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.reserved = append(w.reserved, r.FormValue("who")) //nolint:gosec // the test's own page
		fmt.Fprintf(rw, "Reserved for %s. Pick it up by Friday.", w.reserved[len(w.reserved)-1])
	})
	served := httptest.NewServer(site)
	w.t.Cleanup(served.Close)
	return strings.Replace(served.URL, "127.0.0.1", "localhost", 1)
}

func openPage(address string) llmtest.Step {
	return llmtest.Call("browser_navigate", map[string]any{"url": address})
}

// daemon starts `errand serve` as a process of its own, which kill ends as a crash would.
func (w *world) daemon(address string) (endpoint config.Endpoint, kill func()) {
	program, err := os.Executable()
	w.must(err)
	before, _ := w.home.Endpoint()
	command := exec.CommandContext(w.t.Context(), program, "serve", "--listen", address)
	command.Env = append(os.Environ(), "ERRAND_HOME="+string(w.home))
	w.must(command.Start())
	kill = func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	w.t.Cleanup(kill)
	w.until("the daemon", func() bool {
		endpoint, err = w.home.Endpoint()
		return err == nil && endpoint.Instance != before.Instance
	})
	return endpoint, kill
}

// wantWholeCard checks, on a phone's screen, that a card's title and its answers are in view together.
func (p *person) wantWholeCard(screen string) {
	p.t.Helper()
	p.call("Emulation.setDeviceMetricsOverride", cdp.Params{"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": false})
	p.wait(`innerHeight === 640 && [...document.querySelectorAll('.approval h2, .approval button:enabled')].filter((part) => {
		const box = part.getBoundingClientRect();
		return [box.top + 2, box.bottom - 2].every((y) => part.contains(document.elementFromPoint(box.x + box.width / 2, y)));
	}).length === 5`)
	if *shots != "" {
		picture, err := p.page.Screenshot(p.t.Context())
		p.must(err)
		p.must(os.WriteFile(filepath.Join(*shots, screen+"-640.png"), picture, 0o600))
	}
	p.resize(p.sizes[0], "light")
}

func TestCardsInTheConsole(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	club := w.club()
	endpoint, kill := w.daemon("127.0.0.1:0")
	b := w.launch()
	tab, err := b.OpenTab(t.Context(), endpoint.Link())
	w.must(err)
	p := w.sitAt(tab, [2]int{1280, 360})

	// One fill is one card, and a double click on it leaves the next card open, also after a reload.
	note := strings.Repeat("Please leave it at the door.\n", 20)
	fill := llmtest.Call("browser_fill_form", map[string]any{"fields": []map[string]string{{"target": "input", "value": "Bo"}, {"target": "textarea", "value": note}}})
	w.play(openPage(club+"/book"), fill, on(`textbox "Name`, "browser_type", map[string]any{"text": "Ada", "submit": true}), finishFor("Bo"))
	p.say("Reserve a table at " + club + "/book")
	p.see("fill 2 fields", "Please leave it at the door.")
	p.doubleClick("Allow once", `document.querySelector('.approval')?.innerText.includes('press Enter') && named('Allow once')`)
	p.reload()
	p.see("which sends the form to "+club+"/reserve", "Ada", "The form also holds")
	p.check("card-submit")
	p.wantWholeCard("card-submit")
	w.wantReserved()

	// Taking over withdraws the card, and what the person sends by hand is not sent again.
	p.click("Take over")
	p.see("Approval withdrawn, since the browser was taken over")
	p.wait(`!named('Allow once') && document.querySelector('canvas[data-painted=true]')`)
	p.clickIn(`document.querySelector('canvas')`, 0.5, 0.1) // in the field Name
	p.press("Enter")
	w.awaitReservations(1)
	p.click("Hand back")
	p.see("is reserved for Bo")
	w.wantReserved("Bo")
	p.check("card-withdrawn")

	// At a login wall, handing back is enough.
	p.click("New chat")
	w.play(openPage(club+"/account"), llmtest.Call("finish", `{"status":"blocked","answer":"The club wants a login."}`))
	p.say("What is my balance at " + club + "/account")
	p.wait(`named('Take over now')`)
	p.check("login-wall")
	p.click("Take over now")
	p.see("You’re in control")
	p.wait(`document.querySelector('canvas[data-painted=true]')`)
	p.clickIn(`document.querySelector('canvas')`, 0.5, 0.2) // in the field User
	p.press("Enter")
	p.wait(`named('Address').value.endsWith('/account')`)
	w.play(finishWith("done", "It is 12 euros.", "Your balance is 12 euros."))
	p.doubleClick("Hand back")
	p.see("You handed the browser back", "It is 12 euros.")
	p.check("handed-back")

	// An edit outlives a reload, and takes the place of the turns from there on.
	p.click("Edit the message")
	p.fill("Your message", "What do I owe at "+club+"/account")
	p.reload()
	p.holds("Your message", "What do I owe at "+club+"/account")
	p.check("edit")
	w.play(finishWith("done", "You owe nothing.", "Your balance is 12 euros."))
	p.click("Send again")
	p.see("You owe nothing.")
	w.play(finishWith("done", "You have 12 euros in credit.", "Your balance is 12 euros."))
	p.doubleClick("Retry")
	p.see("in credit")
	p.wait(`document.querySelectorAll('.replaced').length === 3 && document.querySelectorAll('.thread > .turn').length === 1`)
	lacks(t, w.lastInput(), "You owe nothing.", "What is my balance")
	p.check("retried")

	p.click("History")
	p.fill("Search the history", "CREDIT euros")
	p.wait(`document.querySelectorAll('main .list li').length === 1 && document.querySelector('.match')?.innerText.includes('12 euros in credit')`)
	p.check("history-search")
	p.click("What is my balance at " + club + "/account")

	// Stop works with more tabs open than a browser has connections.
	thinking := w.hang()
	p.say("Think it over")
	<-thinking
	var address string
	p.eval(`location.hash.slice(1)`, &address)
	for range 6 {
		other, err := b.OpenTab(t.Context(), endpoint.Link()+"&to="+address)
		w.must(err)
		w.must(other.Wait(t.Context(), `document.body.innerText.includes('Thinking')`))
	}
	p.call("Page.bringToFront", nil)
	p.click("Stop")
	p.see("Stopped")

	// A card does not outlive a daemon that is killed.
	w.play(openPage(club+"/book"), clickReserve())
	p.say("Reserve one more at " + club + "/book")
	p.wait(`named('Allow once')`)
	kill()
	p.see("The connection to errand is lost")
	w.daemon(strings.TrimPrefix(endpoint.URL, "http://"))
	p.see("errand stopped before this turn ended")
	p.wait(`!document.querySelector('.approval')`)
	w.wantReserved("Bo")
}

func TestTheChatShowsTheWorkInThePanelAndTheConsole(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	club, ctx := w.club(), t.Context()
	b := w.launch()
	tab, err := b.OpenTab(ctx, club+"/book")
	w.must(err)
	panel, err := b.OpenPanel(ctx)
	w.must(err)
	p := w.sitAt(panel, [2]int{400, 360})
	p.see("Ask about this page")
	p.click("Task")

	// A card is withdrawn when the person changes the form, and when they close the tab the task ends.
	w.play(clickReserve(), clickReserve())
	p.say("Reserve a table")
	p.see(`click button "Reserve", which sends the form`)
	w.must(tab.Eval(ctx, `document.forms[0].who.focus()`, nil))
	w.must(tab.Call(ctx, "Input.insertText", cdp.Params{"text": "Cleo"}, nil))
	p.see("Approval withdrawn, since the page changed", "The form holds", "Cleo")
	p.check("panel-card")
	p.wantWholeCard("panel-card")
	asked := len(w.model.Requests())
	_ = tab.Call(ctx, "Page.close", nil, nil) // the tab may go before its reply
	p.see("Nothing was done, since the tab was closed", "Needs you")
	p.check("panel-tab-closed")
	if w.wantReserved(); len(w.model.Requests()) != asked {
		t.Error("the task went on without its tab")
	}

	// A question, progress, data and a file.
	_, err = b.OpenTab(ctx, club+"/members")
	w.must(err)
	p.click("New chat")
	collect := llmtest.Call("collect_rows", `{"columns":[{"name":"Name","example":"Ada"},{"name":"Dues","example":"10"}],"next":""}`)
	save := llmtest.Call("write_file", `{"path":"members.csv"}`)
	w.play(llmtest.Call("plan", `{"text":"Copy the members, then save them.","done":17,"total":54}`),
		llmtest.Call("ask_user", `{"question":"Former members too?","options":["Yes","No"]}`), collect, save, finishWith("done", "Here they are.", "Gus"))
	p.say("Save the members")
	p.see("17 of 54", "Former members too?")
	p.fill("Or in your own words", "Only this year’s")
	p.check("panel-question")
	p.click("Answer")
	p.see("First 5 of 7 rows", "members.csv")
	p.click("Show more")
	p.see("Gus\t16")
	p.check("panel-data")
	p.wantDownload("CSV", "Gus,16")
	w.play(finishWith("done", "There are seven.", "Gus"))
	p.click("Edit the message")
	p.fill("Your message", "Count the members")
	p.check("panel-edit")
	p.press("Enter")
	p.see("Replaced: Save the members", "There are seven.")

	// The console asks for columns, and its chat mode has data and files too.
	endpoint, err := w.home.Endpoint()
	w.must(err)
	console, err := b.OpenTab(ctx, endpoint.Link())
	w.must(err)
	p = w.sitAt(console, [2]int{1280, 360})
	p.click("Ask for data")
	p.click("JSON Schema")
	p.fill("Schema", `{"type": "array"`)
	p.click("Use for this task")
	p.see("This is not JSON")
	p.click("Columns")
	p.fill("Column 1", "Name")
	p.click("Add a column")
	p.fill("Column 2", "Dues")
	p.choose("Type 2", "number")
	p.check("data-shape")
	p.click("Use for this task")
	p.see("2 columns")
	p.check("data-asked")
	w.play(openPage(club+"/members"), collect, finishWith("done", "Seven members.", "Gus"))
	p.say("List the members at " + club + "/members")
	p.see("Seven members.", "First 5 of 7 rows")
	p.wantDownload("JSON", `"Dues": 16`)

	p.click("Chat")
	w.play(llmtest.Call("browser", `{"task":"Copy the members"}`), llmtest.Call("browser_snapshot", "{}"), collect, finishWith("done", "Copied.", "Gus"), save, llmtest.Say("They are in the file."))
	p.say("Put them in a file")
	p.see("They are in the file.", "members.csv")
	p.wait(`document.querySelectorAll('.output').length === 2`)
	p.check("chat-data")
}

// wantDownload clicks a button, and waits for the page to hand the browser a file with a text.
func (p *person) wantDownload(button, text string) {
	p.t.Helper()
	p.eval(`URL.createObjectURL = (blob) => { blob.text().then((text) => { window.downloaded = text }); return '#' };
		HTMLAnchorElement.prototype.click = () => {}; 0`, nil)
	p.click(button)
	p.wait(fmt.Sprintf(`window.downloaded?.includes(%q)`, text))
}
