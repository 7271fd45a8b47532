package record_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/person"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/record"
)

// hand gives a recorded page real mouse and key events, as the live view does. It finds things by a tag, an id, a name or a role, written as in CSS.
type hand struct {
	*site
	session   *browser.Session
	recording *browser.Recording
	problems  []string
	// painted counts the tabs up to the one that was last filmed.
	painted atomic.Int32
}

func (s *site) show() *hand {
	s.Helper()
	h := &hand{site: s, session: shared.NewSession(browser.SessionOptions{Isolated: true})}
	h.must(h.session.Navigate(s.Context(), s.url+"/").Err)
	var err error
	h.recording, err = h.session.Record(s.Context())
	h.must(err)
	h.session.SetControl(browser.ByPerson)
	// Gestures are placed by the size of the picture.
	ctx, stop := context.WithCancel(s.Context())
	var cast sync.WaitGroup
	cast.Go(func() {
		h.session.Cast(ctx, func(scene browser.Scene, picture []byte) {
			if picture != nil {
				h.painted.Store(int32(scene.Tab) + 1)
			}
		})
	})
	h.awaitPicture(0)
	s.Cleanup(func() {
		stop()
		cast.Wait()
		h.recording.Stop()
		h.session.Close()
	})
	return h
}

func (h *hand) awaitPicture(tab int32) {
	h.until("a picture", func() bool { return h.painted.Load() == tab+1 })
}

func (h *hand) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *hand) do(gestures ...browser.Gesture) {
	h.Helper()
	for _, g := range gestures {
		h.must(h.session.Drive(h.Context(), g))
	}
}

func (h *hand) until(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatal("waited in vain for " + what)
		}
	}
}

// page is the recorder's latest look.
func (h *hand) page() (page *snapshot.Page) {
	h.Helper()
	h.until("a look", func() bool {
		actions, err := h.recording.Actions(h.Context())
		h.must(err)
		page = actions[len(actions)-1].After
		return page != nil
	})
	return page
}

// find waits until the recorder has seen an element, as it has by the time that a person reacts, and gives its middle.
func (h *hand) find(selector string) (at browser.Gesture) {
	h.Helper()
	h.until(selector, func() bool {
		for _, n := range h.page().Elements() {
			if slices.Contains([]string{n.Tag, "#" + n.Attr("id"), "[name=" + n.Attr("name") + "]", "[role=" + n.Attr("role") + "]"}, selector) {
				at = browser.Gesture{Kind: "move", X: float64(n.Box.X+n.Box.W/2) / 1280, Y: float64(n.Box.Y+n.Box.H/2) / 720}
			}
		}
		return at.Kind != ""
	})
	return at
}

func button(at browser.Gesture, kind string, clicks int) browser.Gesture {
	at.Kind, at.Button, at.Clicks = kind, "left", clicks
	if kind != "up" {
		at.Buttons = 1
	}
	return at
}

func (h *hand) click(selector string) {
	h.Helper()
	at := h.find(selector)
	h.do(at, button(at, "down", 1), button(at, "up", 1))
}

func (h *hand) press(keys ...string) {
	h.Helper()
	for _, key := range keys {
		h.do(browser.Gesture{Kind: "keydown", Key: key}, browser.Gesture{Kind: "keyup", Key: key})
	}
}

func (h *hand) write(text string) { h.press(strings.Split(text, "")...) }

func (h *hand) answer(text string) {
	h.Helper()
	h.until("a dialog", func() bool {
		tab, _ := h.session.Shown()
		return tab.Status().Dialog != ""
	})
	h.do(browser.Gesture{Kind: "dialog", Accept: true, Text: text})
}

// awaitAction waits until the recorder has heard of an action of a kind.
func (h *hand) awaitAction(kind person.Kind) {
	h.Helper()
	h.until("the action "+string(kind), func() bool {
		actions, err := h.recording.Actions(h.Context())
		return err == nil && actions[len(actions)-1].Kind == kind
	})
}

func (h *hand) mark(kind person.Kind, name, text string) {
	h.Helper()
	h.must(h.recording.Mark(h.Context(), kind, name, text, func([]browser.PersonAction) error { return nil }))
}

// finish gives the procedure as it is after a save and a load, and checks its steps.
func (h *hand) finish(steps string, variables ...record.Variable) *procedure.Procedure {
	h.Helper()
	h.recording.Stop()
	actions, err := h.recording.Actions(h.Context())
	h.must(err)
	h.problems = record.Problems(actions)
	recorder := &record.Recorder{StartURL: h.url + "/"}
	recorder.AddPerson(actions, variables...)
	p, _, err := recorder.ShownProcedure("test", "")
	h.must(err)
	var got []string
	for _, step := range p.Steps[1:] {
		got = append(got, step.String())
	}
	if strings.Join(got, "; ") != steps {
		h.Fatalf("want the steps %s\ngot %s\nwith the problems %q, in:\n%s", steps, strings.Join(got, "; "), h.problems, p.Marshal())
	}
	h.sent()
	return h.parse(string(p.Marshal()))
}

func TestAShownFormReplaysWithOtherValues(t *testing.T) {
	t.Parallel()
	s := serve(t, map[string]string{"/posted": `<p role=status id=done>Saved</p>`, "/": `<form method=post action=/save>
		<label>Title <input name=title></label> <label>Notes <textarea name=notes></textarea></label>
		<label>Size <select name=size><option>Small<option>Medium<option>Large</select></label>
		<input type=checkbox name=rush id=rush><label for=rush id=label>Rush</label>
		<input type=hidden name=colour><div role=combobox aria-label=Colour tabindex=0 id=menu onclick="list.hidden = false">Choose</div>
		<div role=listbox id=list style="position: absolute; top: 300px" hidden onmousedown="document.forms[0].colour.value = menu.textContent = event.target.textContent; list.hidden = true">
			<div role=option id=red>Red</div><div role=option>Blue</div></div>
		<label>Count <input name=count></label> <button>Save</button></form>`})
	h := s.show()
	h.click("[name=title]")
	h.write("Lidd")
	h.press("Backspace", "Tab", "a", "Enter", "b", "Tab", "M")
	h.click("#label")
	h.click("#menu")
	h.click("#red")
	h.click("[name=count]")
	h.press("2", "Enter")
	h.find("#done")
	p := h.finish(`fill textbox "Title"; fill textbox "Notes"; select combobox "Size"; check checkbox "Rush"; select combobox "Colour"; fill textbox "Count"`)
	s.answers(p, "", "title", "Spout", "size", "Large", "colour", "Blue", "count", "7")
	s.wantSent("/save title=Spout&notes=a%0D%0Ab&size=Large&rush=on&colour=Blue&count=7")
}

func TestAShownPasswordIsNeverKept(t *testing.T) {
	t.Parallel()
	for name, reveal := range map[string]string{
		"switched": `pw.type = 'text'`,
		"replaced": `pw.replaceWith(Object.assign(document.createElement('input'), {id: 'pw', name: 'pw', value: pw.value}))`,
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, map[string]string{"/posted": `<p id=done>Welcome</p>`, "/": `<form method=post action=/in>
				<label>Name <input name=who></label> <label>Code <input id=pw name=pw type=password></label>
				<button type=button id=eye onclick="` + reveal + `; this.name = 'open'">Show</button><button>Enter</button></form>`})
			h := s.show()
			h.click("[name=who]")
			h.write("ada")
			h.click("#pw")
			h.write("qui")
			h.click("#eye")
			h.find("[name=open]")
			h.click("#pw")
			h.press("End")
			h.write("nce")
			h.press("Enter")
			h.find("#done")
			p := h.finish(`fill textbox "Name"; fill textbox "Code"; click button "Show"; fill textbox "Code"`)
			if v := p.Variable("password"); strings.Contains(string(p.Source), "qui") || v == nil || !v.Secret {
				t.Fatalf("got:\n%s", p.Source)
			}
			s.answers(p, "", "password", "medlar")
			s.wantSent("/in who=ada&pw=medlar")
		})
	}
}

func TestAPageCannotForgeSteps(t *testing.T) {
	t.Parallel()
	s := serve(t, map[string]string{"/next": `<p id=arrived>Next</p>`, "/": `<input id=a aria-label=A><input type=checkbox id=b aria-label=B>
		<select id=c aria-label=C><option>1<option>2</select><label for=b id=d>B</label><button id=e>Other</button><button id=go>Go</button>
		<script>go.onclick = () => setTimeout(() => {
			document.title = typeof errandRecord + typeof window[Symbol.for('errand.record')];
			e.click(); b.click(); d.click();
			e.dispatchEvent(new PointerEvent('pointerdown', {bubbles: true}));
			a.focus(); document.execCommand('insertText', false, 'forged');
			a.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}));
			c.value = '2'; c.dispatchEvent(new Event('input', {bubbles: true}));
			history.pushState(0, '', '#one'); history.back();
			onpopstate = () => { location = '/next?' + document.title };
		}, 20)</script>`})
	h := s.show()
	h.click("#go")
	h.find("#arrived")
	if address := h.session.Address(); !strings.HasSuffix(address, "?undefinedundefined") {
		t.Errorf("the page can see the recorder: %s", address)
	}
	h.finish(`click button "Go"`)
}

func TestShownRowsDialogsAndMarks(t *testing.T) {
	t.Parallel()
	row := func(name, price string) string {
		return `<tr><td>` + name + `<td>` + price + `<td><button id=` + name + ` onclick="const why = prompt('Why?'); why && send('` + name + ` ' + why)">Drop</button>`
	}
	s := serve(t, map[string]string{
		"/":      `<style>li a {display: none} li:hover a {display: inline}</style><ul><li id=more>More <a href=/lamps>Lamps</a></ul>`,
		"/other": `<p id=other>Elsewhere</p>`,
		"/lamps": `<table><tr><th>Name<th>Price<th></tr>` + row("Oak", "12.50") + row("Ash", "31.00") + `</table>`,
	})
	h := s.show()
	h.do(h.find("#more"))
	h.click("a")
	h.find("#Oak")
	h.mark(person.Read, "cost", "12.50")
	h.click("#Oak")
	h.answer("broken")
	h.find("[role=status]")
	h.mark(person.Assert, "", "Sent")
	h.do(browser.Gesture{Kind: "open", Text: s.url + "/other"})
	h.find("#other")
	h.mark(person.Assert, "", "Elsewhere")
	h.do(browser.Gesture{Kind: "back"})
	h.awaitAction(person.Back)
	p := h.finish(`hover hoverable "More"; click link "Lamps"; read cost from cell column="Price" near="{{lamp}}"; click button "Drop" near="{{lamp}}"; `+
		`dialog accept; assert Sent; open {{site}}/other; assert Elsewhere; back`, record.Variable{Name: "lamp", Value: "Oak"})
	s.answers(p, "cost: 31.00", "lamp", "Ash", "reply", "ugly")
	s.wantSent("/act Ash ugly")
}

func TestShownDragsUploadsAndWhatHasNoStep(t *testing.T) {
	t.Parallel()
	s := serve(t, map[string]string{"/": `<p id=card onpointerdown="held = true">Card</p><p id=bin onpointerup="held && send('moved')">Bin</p>
		<style>#card {user-select: none}</style><canvas></canvas><button id=attach>Attach</button>
		<script>held = false; attach.onclick = () => {
			const input = Object.assign(document.createElement('input'), {type: 'file'});
			input.onchange = () => send(input.files[0].name).then(() => attach.name = 'done');
			input.click();
		}</script>`})
	files := []string{filepath.Join(t.TempDir(), "one.txt"), filepath.Join(t.TempDir(), "two.txt")}
	h := s.show()
	for _, file := range files {
		h.must(os.WriteFile(file, []byte("text"), 0o600))
	}
	from, to := h.find("#card"), h.find("#bin")
	h.do(from, button(from, "down", 1), button(to, "move", 0), button(to, "up", 1))
	h.find("[role=status]")
	h.click("canvas")
	h.click("#attach")
	h.until("the chooser", h.recording.WantsFiles)
	h.must(h.recording.GiveFiles(t.Context(), files[:1]))
	h.find("[name=done]")
	p := h.finish(`drag clickable "Card"; upload button "Attach"`)
	if len(h.problems) != 1 || !strings.Contains(h.problems[0], "canvas") || p.Variable("file").Default != files[0] {
		t.Errorf("got the problems %q, and:\n%s", h.problems, p.Source)
	}
	s.answers(p, "", "file", files[1])
	s.wantSent("/act moved; /act two.txt")
}

func TestShownFramesTabsAndEditors(t *testing.T) {
	t.Parallel()
	s := serve(t, map[string]string{
		"/frame": `<button id=inner onclick="send('framed')">Inner</button>`,
		"/tab": `<div id=note contenteditable role=textbox aria-label=Note onkeydown="event.key === 'Enter' && (event.preventDefault(), send(this.innerText), this.innerText = '')"
			style="height: 600px"></div><script>onload = () => fetch('/act', {method: 'POST', body: 'ready'})</script>`,
		"/": `<iframe id=f></iframe><script>f.src = location.origin.replace('127.0.0.1', 'localhost') + '/frame'</script>
			<svg width=200 height=60><g><rect id=shape width=120 height=30 onclick="send('shape')" /><text x=5 y=20 pointer-events=none>Pump</text></g></svg>
			<a href=#part id=jump>Part</a> <a href=/tab target=_blank id=away>Notes</a>`,
	})
	h := s.show()
	h.click("#inner")
	h.find("[role=status]")
	h.click("#shape")
	h.until("its answer", func() bool { return strings.Count(h.page().Prose((*snapshot.Line).IsField), "Sent") == 2 })
	h.click("#jump")
	h.until("the jump", func() bool { return strings.HasSuffix(h.page().URL, "#part") })
	h.click("#away")
	h.until("the new tab", func() bool { return strings.Contains(s.sent(), "ready") })
	h.awaitPicture(1)
	middle := browser.Gesture{X: 0.5, Y: 0.5}
	h.do(button(middle, "down", 1), button(middle, "up", 1))
	h.find("#note")
	h.press("h", "i", "Enter")
	h.find("[role=status]")
	h.do(browser.Gesture{Kind: "reload"})
	h.awaitAction(person.Reload)
	p := h.finish(`click button "Inner"; click g "Pump"; click link "Part"; click link "Notes"; tab last; fill textbox "Note"; press Enter; reload`)
	s.answers(p, "", "note", "bye")
	s.wantSent("/act framed; /act shape; /act ready; /act bye; /act ready")
}

func TestScrollingIsAStepIfItLoadedTheTarget(t *testing.T) {
	t.Parallel()
	s := serve(t, map[string]string{"/": `<style>button {display: block; height: 60px}</style><div id=list></div><script>
		const more = (from) => { for (let n = from; n < from + 20; n++) list.insertAdjacentHTML('beforeend', '<button id=b' + n + ' onclick="send(id)">Item ' + n + '</button>') };
		more(0);
		onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 10 && list.children.length < 40 && (more(20), scrollBy(0, 200))</script>`})
	h := s.show()
	h.do(browser.Gesture{Kind: "wheel", X: 0.5, Y: 0.5, DeltaY: 2000})
	at, blank := h.find("#b20"), browser.Gesture{X: 0.5, Y: 0.5}
	h.do(button(blank, "down", 1), button(blank, "up", 1), button(at, "down", 1), button(at, "up", 1))
	h.find("[role=status]")
	s.answers(h.finish(`scroll bottom; click button "Item 20"`), "")
	s.wantSent("/act b20")
}
