package server_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/server"
)

const engraveSource = `version: 2
task: Order an engraving
variables:
  name: {description: Who it is for}
  inscription: "For long service\nand good tea"
steps:
  - open: %s/inscribe
  - fill: textbox "Inscription"
    value: "{{name}}: {{inscription}}"
  - click: button "Order"
    expect: {text: Reserved for}
  - read: page
    from: button "Order"
  - collect: {Engraved for: "{{name}}"}
`

func TestConsoleProcedures(t *testing.T) {
	w := newWorld(t)
	c := w.serve()
	c.want(204, "PUT /v1/settings/sites/localhost", nil)
	source := fmt.Sprintf(engraveSource, w.shop)
	c.want(200, "PUT /v1/procedures/engrave", server.Revision{Source: source})
	c.refused("POST /v1/tasks", server.NewTask{Procedure: "engrave", Values: map[string]string{"name": " "}}, "values.name", "needs a value for name")
	c.want(409, "PUT /v1/procedures/engrave", server.Revision{Source: source, Replaces: new("")})
	saved := func() string {
		text, err := procedure.Store{Home: w.home}.Source("engrave")
		w.must(err)
		return string(text)
	}
	p := openConsole(w, c.Link()+"&to=/procedures")

	// An edit outlasts Escape, also twice over, and a reload.
	mine := strings.Replace(source, "Order an engraving", "Order my engraving", 1)
	p.click("Edit")
	p.fill("YAML", strings.Replace(source, "- open:", "- opne:", 1))
	p.click("Save as a new revision")
	p.advised("YAML", "Line 7: ")
	p.wait(`named('YAML').value.slice(0, named('YAML').selectionStart).split('\n').length === 7`)
	p.fill("YAML", mine)
	p.press("Escape")
	p.see("Discard what you typed?")
	p.check("console-discard")
	p.press("Escape")
	p.wait(`document.querySelectorAll('dialog').length === 1`)
	p.press("Escape")
	p.click("Keep editing")
	p.holds("YAML", mine)
	p.reload()
	p.see("Unsaved edit")
	p.click("Edit")
	p.holds("YAML", mine)

	// Another tab saves first. A double click on Save must not also answer the conflict.
	c.want(200, "PUT /v1/procedures/engrave", server.Revision{Source: strings.Replace(source, "Order an engraving", "Order their engraving", 1)})
	p.doubleClick("Save as a new revision", `named('Save over the other version')`)
	p.see("was changed after you opened it", "Order their engraving")
	p.check("console-conflict")
	contains(t, saved(), "their engraving")
	p.click("Save over the other version")
	p.see("Revision 3")
	contains(t, saved(), "my engraving")

	// A value keeps its lines, and a required one can't be left empty.
	p.click("Replay")
	p.holds("Inscription", "For long service\nand good tea")
	p.fill("Name", "Ada")
	p.fill("Name", " ")
	p.press("Enter")
	p.advised("Name", "Fill this in")
	p.fill("Inscription", "Steep\nfor five minutes")
	p.press("Enter")
	p.press("!")
	p.check("console-replay")
	p.fill("Name", "Ada")
	p.doubleClick("Replay")
	p.see("Done")
	w.wantReserved("Ada: Steep\nfor five minutes\n!")

	// Its rows are a table, in the chat and on the run's page, and the API has what its steps read.
	const row = `document.querySelector('th')?.textContent.includes('Engraved for') && document.querySelector('td').textContent === 'Ada'`
	p.wait(row)
	p.click("See the run")
	p.see("Tokens in", "1 write", "POST "+w.shop+"/reserve", "who: Ada: Steep")
	p.wait(row)
	p.check("console-run-replay")
	var runs server.RunList
	w.must(json.Unmarshal([]byte(c.want(200, "GET /v1/runs", nil)), &runs))
	contains(t, c.want(200, "GET /v1/runs/"+runs.Runs[0].ID+"/data?format=csv", nil), "Engraved for\nAda\n")
	contains(t, c.want(200, "GET /v1/tasks/"+runs.Runs[0].Conversation, nil), `"values":{"page":"Order"}`)

	// The replay's browser is listed with its state and its page, and can be closed.
	p.click("Browsers")
	p.see("Replay engrave", "Idle", strings.TrimPrefix(w.shop, "http://")+"/inscribe", "Opened ")
	p.click("Close the browser of: Replay engrave")
	p.see("No browser is open")
}

func TestConsoleBrowsersAndRuns(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	look := llmtest.Call("browser_navigate", map[string]any{"url": w.shop + "/kettle"})
	w.play(look, typeName("Ada"))
	c.await(c.send("", server.Message{Mode: "task", Text: "Reserve at " + w.shop}), "approval")
	for _, task := range []string{"First look at ", "Second look at "} {
		w.play(look, llmtest.Call("finish", `{"status":"failed","answer":"The shop has no teapots."}`))
		c.await(c.send("", server.Message{Mode: "task", Text: task + w.shop}), "end")
	}
	p := openConsole(w, c.Link()+"&to=/browsers")
	p.see("Needs you", "Idle")
	p.check("console-browsers-states")
	// The next row takes the place of the first, under the pointer.
	p.doubleClick("Close the browser of: Second look at "+w.shop, `document.querySelectorAll('main li').length === 2`)
	p.click("Close the browser of: Reserve at " + w.shop)
	p.click("Close it")
	p.wait(`!document.querySelector('dialog') && document.querySelectorAll('main li').length === 1`)
	contains(t, c.want(200, "GET /v1/browsers", nil), "First look")

	// The pages of a run that failed and of one that a crash cut off say so, and why.
	p.click("Runs")
	p.click("First look at " + w.shop)
	p.see("Why it failed", "The shop has no teapots.", "End without having done the task")
	p.check("console-run-failed")
	crashed := w.home.Path("runs", "20261225-095716-75272a")
	w.must(os.MkdirAll(crashed, 0o700))
	for name, text := range map[string]string{
		"run.json":        `{"version":1,"command":"run","task":"Order a lid","started":"2026-12-25T09:57:16Z"}`,
		"writes.jsonl":    `{"version":1,"basis":"unrestricted","method":"POST","url":"https://shop.example.com/order","fields":[{"name":"part","value":"lid"}]}` + "\n",
		"llm_calls.jsonl": "", "running.lock": "",
	} {
		w.must(os.WriteFile(filepath.Join(crashed, name), []byte(text), 0o600))
	}
	p.click("Runs")
	p.click("Order a lid")
	p.see("Cut off", "may have taken effect", "POST https://shop.example.com/order", "Outcome unknown")
	p.check("console-run-crashed")

	w.play(look, llmtest.Call("write_file", `{"path":"note.txt","text":"A note"}`),
		llmtest.Call("finish", `{"status":"done","answer":"One kettle.","evidence":["costs €49"],"data":[{"name":"Harbour kettle","price":49}]}`))
	c.task("POST /v1/tasks", server.NewTask{Task: "List the kettles at " + w.shop, Schema: json.RawMessage(`{"type":"array"}`)})
	p.click("Runs")
	p.click("List the kettles at " + w.shop)
	p.see("One kettle.", "note.txt", "Excel")
	p.wait(`document.querySelector('td')?.textContent === 'Harbour kettle'`)
	p.check("console-run-data")
}
