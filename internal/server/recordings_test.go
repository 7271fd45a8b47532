package server_test

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/procedure"
)

// replayReserving replays a procedure at the command line, for another name.
func (w *world) replayReserving(name, who string) {
	w.t.Helper()
	var said bytes.Buffer
	args := []string{"replay", name, "--var", "who=" + who, "--headless", "--no-model", "--allow", "localhost"}
	if status := cli.Run(w.t.Context(), args, cli.Stdio{Out: io.Discard, Err: &said}); status != 0 {
		source, _ := os.ReadFile(w.home.Path("procedures", name+".yaml"))
		w.t.Fatalf("the replay ended with %d:\n%s\n%s", status, &said, source)
	}
}

// TestRecording shows a task in the console's live view and in the person's own tab, with no model set up.
func TestRecording(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	b := w.launch()
	tab, err := b.OpenTab(ctx, w.shop+"/kettle")
	w.must(err)
	page, err := b.OpenPanel(ctx)
	w.must(err)
	panel := w.sitAt(page, [2]int{400, 360})
	panel.click("Procedures")
	panel.click("Record this tab")
	panel.see("Do the task as you always would")
	own := &person{world: w, page: tab}
	own.clickIn(`document.forms[0].who`, 0.5, 0.5)
	own.call("Input.insertText", cdp.Params{"text": "Ada"})
	own.clickIn(`document.querySelector('form button')`, 0.5, 0.5)
	own.see("Reserved for Ada")
	own.eval(`getSelection().collapse(document.querySelector('[role=status]')); find('Friday')`, nil)
	panel.see(`click button "Reserve"`, "Selected: Friday")
	panel.click("Mark a text")
	panel.click("Read it")
	panel.fill("Name", "day")
	panel.check("panel-mark")
	panel.press("Enter")
	panel.see("read day")
	panel.check("panel-recording")

	// Turning to another tab stops it and hands the tab back, and the steps can still be saved.
	endpoint, err := w.home.Endpoint()
	w.must(err)
	other, err := b.OpenTab(ctx, endpoint.Link()+"&to=/procedures")
	w.must(err)
	panel.see("Recording stopped, since you left the tab")
	w.must(b.Wait(ctx, `chrome.storage.session.get('state').then(({state}) => Object.keys(state.held).length === 0)`))
	panel.click("Save")
	panel.fill("Name", "in-tab")
	panel.press("Enter")
	panel.see("Revision 1")
	w.replayReserving("in-tab", "Bob")
	w.wantReserved("Ada", "Bob")

	console := w.sitAt(other, [2]int{1280, 360})
	console.click("Record")
	console.fill("Page to begin on", w.shop+"/kettle")
	console.press("Enter")
	console.wait(`document.querySelector('canvas[data-painted=true]')`)
	console.clickIn(`document.querySelector('canvas')`, 0.75, 0.22) // on the heading, after which Tab goes to the field
	for _, key := range strings.Fields("Tab C l e o Enter") {
		console.press(key)
	}
	w.awaitReservations(3)
	console.see("Cleo")
	console.check("console-recording")
	console.click("Stop and save")
	console.fill("Name", "no name")
	console.press("Enter")
	console.see("can't name a procedure")
	console.check("console-recording-save")
	saveOverAnothersWork(console)
	w.replayReserving("in-view", "Dan")
	w.wantReserved("Ada", "Bob", "Cleo", "Dan")
}

// saveOverAnothersWork names the recording after a procedure that is changed while the dialog is open, and then after one that is made meanwhile.
func saveOverAnothersWork(p *person) {
	store := procedure.Store{Home: p.home}
	p.fill("What it does (optional)", "Reserve a kettle")
	p.fill("Name", "in-tab")
	p.wait(`named('Replace')`) // the dialog has read the list
	for _, conflict := range []struct{ name, advice string }{
		{"In-Tab", "was changed while this dialog was open"},
		{"in-view", "was made while this dialog was open"},
	} {
		_, err := store.SaveSource(conflict.name, []byte("version: 1\nsteps:\n  - open: https://theirs.example/\n"))
		p.must(err)
		p.fill("Name", conflict.name)
		p.press("Enter")
		p.wait(`!document.querySelector('dialog[open]') || document.querySelector('dialog [aria-invalid=true]')`)
		source, err := store.Source(conflict.name)
		p.must(err)
		contains(p.t, string(source), "theirs.example")
		p.advised("Name", conflict.advice)
		p.holds("What it does (optional)", "Reserve a kettle")
	}
	p.check("console-recording-conflict")
	p.click("Replace")
	p.wait(`location.hash === '#/procedures'`)
	p.see("Reserve a kettle")
}
