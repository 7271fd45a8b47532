package server_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/llm/llmtest"
)

// chooseFiles does what the system's file chooser does after "Attach files".
func (p *person) chooseFiles(paths ...string) {
	p.t.Helper()
	var input struct{ Result struct{ ObjectID string } }
	p.must(p.page.Call(p.t.Context(), "Runtime.evaluate", cdp.Params{"expression": `document.querySelector('.composer [type=file]')`}, &input))
	p.call("DOM.setFileInputFiles", cdp.Params{"objectId": input.Result.ObjectID, "files": paths})
}

// paste has a script fill a clipboard, named data, and pastes that into the message.
func (p *person) paste(script string) {
	p.t.Helper()
	p.eval(`{const data = new DataTransfer(); `+script+`;
		named('Message').dispatchEvent(new ClipboardEvent('paste', {clipboardData: data, bubbles: true, cancelable: true}))}`, nil)
}

func TestPanelLosesNothing(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.setUpModel()
	spare := llmtest.Script(llmtest.Say("The spare model answers."))
	w.addSettings("vision = true\n" + llmtest.Serve(t, llmtest.Chat, spare).Config("spare"))
	u := newPanelUser(w)
	u.openTab(w.shop + "/kettle")
	u.openPanel()

	// Text and files outlast a reload and the closing of the panel.
	folder := t.TempDir()
	prices, empty := filepath.Join(folder, "prices.csv"), filepath.Join(folder, "empty.txt")
	w.must(os.WriteFile(prices, []byte("Item,Price\nCopper pot,83\n"), 0o600))
	w.must(os.WriteFile(empty, nil, 0o600))
	u.typeText("What is a pot?\nAnd the total?")
	u.chooseFiles(prices, empty)
	u.see("“empty.txt” is not attached: it is empty", "25 bytes")
	u.paste(fmt.Sprintf(`data.items.add(new File([Uint8Array.from(atob(%q), (c) => c.charCodeAt(0))], 'image.png'))`, base64.StdEncoding.EncodeToString(blankPicture())))
	u.wait(`!document.querySelector('.spinner') && named('Remove image.png')`)
	u.check("panel-files")
	u.reload()
	u.closePanel()
	u.openPanel()
	u.holds("Message", "What is a pot?\nAnd the total?")
	u.showsAbove(shopTitle, "prices.csv", "image.png")

	// They are sent though the daemon was killed meanwhile.
	u.killDaemon()
	w.play(llmtest.Say("Total: 90"), llmtest.Say(`83 ["Copper pot"], of 90 ["Total: 90"].`))
	u.click("Send")
	u.awaitTurns(1)
	u.holds("Message", "")
	u.showsAbove(shopTitle, "prices.csv, image.png")
	if contains(t, w.lastInput(), "Copper pot", "And the total?"); len(w.lastPictures()) != 1 {
		t.Errorf("the model was shown %d pictures", len(w.lastPictures()))
	}
	u.check("panel-files-sent")

	// Each chat has its own draft, which a refusal leaves as it is.
	u.typeText("For the first chat")
	u.click("New chat")
	u.holds("Message", "")
	u.typeText("For a new chat")
	u.click("History")
	u.click("What is a pot? And the total?")
	u.holds("Message", "For the first chat")
	u.click("New chat")
	u.holds("Message", "For a new chat")
	settings, err := os.ReadFile(w.home.ConfigFile())
	w.must(err)
	w.addSettings("flavour = 1")
	u.click("Send")
	u.see("flavour")
	u.holds("Message", "For a new chat")
	w.must(w.home.WriteFile("config.toml", settings))

	// A message is saved as a prompt, and a slash brings it back.
	u.click("/ Prompts")
	u.chooseItem("Save this message as a prompt…")
	u.fill("Name", "Fresh start")
	u.check("panel-prompt")
	u.press("Enter")
	u.wait(`!document.querySelector('dialog')`)
	u.fill("Message", "/")
	u.see("Edit prompts…")
	u.check("panel-slash")
	u.typeText("fresh")
	u.chooseItem("fresh-start")
	u.holds("Message", "For a new chat")

	u.click("/ Prompts")
	u.wait(`document.querySelector('[role=listbox]')`)
	u.clickIn(`document.querySelector('[role=option]:last-child')`, 0.5, 0.5)
	u.see("/fresh-start")
	u.check("panel-prompts")
	u.click("Close")

	// The chosen model answers, and stays with its chat. A long paste becomes a file.
	u.paste(`data.setData('text/plain', 'Long text. '.repeat(2000))`)
	u.click("Remove Pasted text.txt")
	u.click("Leave the page out")
	u.choose("Model for this chat", "spare/fake-model")
	u.click("Send")
	u.see("The spare model answers.")
	u.reload()
	u.holds("Model for this chat", "spare/fake-model")
	u.choose("Model for this chat", "")

	// With the panel closed, the badge tells of a card, and then of a question.
	u.click("Task")
	closed, answered := make(chan struct{}), make(chan struct{})
	w.play(gated(closed, typeName("Ada")), gated(answered, llmtest.Call("ask_user", `{"question":"Which colour?","options":["Blue"]}`)))
	u.say("Reserve it for Ada")
	u.holds("Message", "")
	u.closePanel()
	u.wantBadge("")
	close(closed)
	u.wantBadge("1")
	u.openPanel()
	u.click("For this session")
	u.wantBadge("")
	u.click("New chat")
	close(answered)
	u.see("Another chat needs you")
	u.check("panel-waiting")
	u.click("Open it")
	closed = make(chan struct{})
	w.play(gated(closed, finishWith("blocked", "Please sign in first.")))
	u.click("Blue")
	u.wantBadge("")

	// A task that ends in need of the person keeps the badge until they have seen it, also if the worker is stopped.
	u.closePanel()
	w.must(u.browser.StopWorker(ctx))
	close(closed)
	u.wantBadge("1")
	u.openPanel()
	u.see("Please sign in first.")
	u.wantBadge("")

	// A card dies with its daemon, and so does its badge.
	w.play(llmtest.Call("ask_user", `{"question":"Which size?"}`))
	u.click("Go on")
	u.wantBadge("1")
	u.closePanel()
	u.killDaemon()
	u.wantBadge("")
}

func TestConsoleKeepsDrafts(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	w.must(w.home.WriteFile("procedures/look.yaml", []byte("version: 1\nname: look\ntask: Look at the kettle\nsteps:\n  - open: "+w.shop+"/kettle\n")))
	c := w.serve()
	p := openConsole(w, c.Link())
	p.click("Chat")
	p.fill("Message", "Half a thought")
	p.paste(`data.items.add(new File(['Copper pot, 83'], 'prices.txt'))`)
	p.wait(`!document.querySelector('.spinner') && named('Remove prices.txt')`)
	p.reload()
	p.holds("Message", "Half a thought")
	p.wait(`named('Chat').checked && named('Remove prices.txt')`)
	p.click("/ Prompts")
	p.see("Look at the kettle")
	p.check("console-composer")
	p.press("Enter")
	p.see("Replay look")
	p.click("Cancel")

	// With the daemon gone, the message stays where it is.
	c.server.Close()
	p.click("Send")
	p.see("can’t be reached")
	p.holds("Message", "Half a thought")
}
