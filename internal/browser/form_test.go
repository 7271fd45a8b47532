package browser

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestTypingIsRefusedBeforeAnythingIsCleared(t *testing.T) {
	s := visit(t, pages{"/": `<input id="n" type="number" value="7"><input id="r" readonly value="kept"><input id="m" maxlength="3" value="abc">
		<input id="d" type="date" value="2030-01-02"><fieldset disabled><input id="x" value="off"></fieldset><p id="p">Text</p><input id="g" type="range" step="5">`})
	before := s.outline()
	for _, c := range [][3]string{
		{"#n", "seven", "takes only a number"}, {"#r", "new", "is read-only"}, {"#m", "abcd", "at most 3"}, {"#m", "a\nb", "holds one line"},
		{"#d", "2/1/2030", "such as 2031-03-14"}, {"#x", "on", "is disabled"}, {"#p", "x", "takes no text"}, {"#g", "52", "in steps of 5"},
	} {
		s.fill(c[0], c[1], "failed", c[2])
	}
	if after := s.outline(); after != before {
		t.Errorf("the page went from\n%s\nto\n%s", before, after)
	}
}

func TestTypingIsReadBack(t *testing.T) {
	s := visit(t, pages{"/": `<input id="plain" value="old"><input id="upper" oninput="this.value = this.value.toUpperCase()">
		<input id="digits" oninput="this.value = this.value.replace(/\D/g, '')"><input id="revert" oninput="setTimeout(() => this.value = 'mine', 150)">
		<input id="keyup" onkeyup="say('saw ' + this.value)"><input id="mask"><textarea id="area"></textarea><input id="time" type="time" onchange="say(this.value)">
		<div id="rich" contenteditable><p>Old <b>text</b></p></div>
		<p><input id="otp" maxlength="1" oninput="this.nextSibling.focus()"><input maxlength="1" oninput="this.nextSibling.focus()"><input maxlength="1"></p>
		<script>let keys = ''; document.onkeydown = (e) => { if (e.target.id === 'mask' && /^\d$/.test(e.key)) { e.preventDefault(); e.target.value = [...(keys += e.key)].join('-'); } };
		$('mask').oninput = (e) => e.target.value = [...keys].join('-')</script>`})
	s.fill("#plain", "né 😀", "changed", `value="né 😀"`)
	s.fill("#plain", "né 😀", "unchanged", "already held")
	s.want(s.Type(t.Context(), "#plain", "!", Typing{Append: true}), "changed", `value="né 😀!"`)
	s.fill("#plain", "", "changed", "!value=")
	s.fill("#upper", "ab1", "changed", `value="AB1"`)
	s.fill("#digits", "a1b2", "failed", `now holds "12"`)
	s.fill("#revert", "yours", "failed", `now holds "mine"`)
	s.fill("#keyup", "lamp", "changed", "saw lamp")
	s.fill("#mask", "123", "changed", `value="1-2-3"`)
	s.fill("#area", "one\r\ntwo", "changed", `value="one\ntwo"`)
	s.want(s.Press(t.Context(), "Enter"), "changed", `value="one\ntwo\n"`)
	s.want(s.Press(t.Context(), "ControlOrMeta+a"), "unchanged")
	s.want(s.Press(t.Context(), "Shift+x"), "changed", `value="X"`)
	s.want(s.Press(t.Context(), "Tab"), "unchanged", "[focus]", "type=time")
	s.want(s.Press(t.Context(), "Hyper"), "failed", "there is no key")
	s.fill("#time", "17:30", "changed", "17:30")
	s.fill("#rich", "New words", "changed", `value="New words"`)
	s.fill("#otp", "481", "changed", `value="4"`, `value="8"`, `value="1"`)
}

func TestToggles(t *testing.T) {
	s := visit(t, pages{"/": `<label><input type="radio" checked> Red</label><div id="d">Plain</div><label><input type="checkbox" onclick="return false"> Stuck</label>
		<input type="checkbox" id="h" hidden><label for="h">I accept <a href="/terms">the long terms of this shop</a></label>
		<div role="switch" aria-checked="false" onclick="this.ariaChecked = 'true'">Wi-Fi</div>
		<div role="slider" aria-label="Heat" tabindex="0" aria-valuenow="4" onkeydown="this.ariaValueNow = +this.ariaValueNow + (event.key === 'ArrowRight' ? 2 : -2)">|</div>`})
	ctx := t.Context()
	s.want(s.Check(ctx, `radio "Red"`, false), "failed", "can't be cleared")
	s.want(s.Check(ctx, "#d", true), "failed", "is not a checkbox")
	s.want(s.Check(ctx, `checkbox "Stuck"`, true), "failed", "did not take the new state")
	s.want(s.Check(ctx, `checkbox "I accept"`, true), "changed", " checked")
	s.want(s.Check(ctx, `checkbox "I accept"`, true), "unchanged", "already")
	s.want(s.Fill(ctx, []Field{{`switch "Wi-Fi"`, "true"}, {`slider "Heat"`, "10"}}), "changed", `"Wi-Fi" checked`, `value="10"`)
	s.want(s.Fill(ctx, []Field{{`slider "Heat"`, "7"}}), "failed", "can't be set to 7")
}

func TestAFormStopsAtItsFirstFailure(t *testing.T) {
	s := visit(t, pages{"/": `<input id="a"><input id="b" readonly><input id="c"><select id="s" onchange="$('a').value = ''"><option>X<option>Y</select>`})
	s.want(s.Fill(t.Context(), []Field{{"#a", "1"}, {"#b", "2"}, {"#c", "3"}}), "failed: field 2 of 3", `value="1"`, `!value="3"`)
	s.want(s.Fill(t.Context(), []Field{{"#a", "kept?"}, {"#s", "Y"}}), "failed", `now holds ""`)
}

func TestSelect(t *testing.T) {
	s := visit(t, pages{"/": `<select id="s"><option value="1">Oak<option value="2">Ash<option disabled>Elm</select><a href="/">Link</a>
		<div id="m" role="combobox" aria-label="Labels" aria-expanded="false" tabindex="0" onclick="event.target === this && show($('l').hidden)" style="position:relative;width:200px">Pick
			<div id="l" hidden style="position:absolute;background:#eee" onclick="event.target.classList.toggle('checked')"><a class="item" href="#">bug</a><br><a class="item" href="#">bug report</a></div></div>
		<button id="b" aria-haspopup="listbox" onclick="$('far').hidden = false">Size</button><p>Small</p>
		<ul id="far" role="listbox" hidden onclick="$('b').textContent = event.target.textContent; this.hidden = true"><li role="option">Small<li role="option">Large</ul>
		<script>const show = (on) => { $('l').hidden = !on; $('m').ariaExpanded = on }</script>`})
	choose := func(target string, values ...string) *Result { return s.Select(t.Context(), target, values) }
	s.want(choose("#s", "ash"), "changed", `value="Ash"`)
	s.want(choose("#s", "2"), "unchanged", "already")
	s.want(choose("#s", "Elm"), "failed", "disabled")
	s.want(choose("#s", "Fir"), "failed", `it has "Oak", "Ash", "Elm"`)
	s.want(choose(`link "Link"`, "x"), "failed", "has no options")
	s.want(choose("#m", "bug"), "changed", `link "bug" is chosen`, "!expanded")
	s.want(choose("#m", "bug"), "unchanged", "already chosen")
	s.want(choose("#m", "idea"), "failed", `it shows "bug", "bug report"`)
	s.shows(`combobox "Labels" value="Pick" collapsed`)
	s.want(choose("#b", "Small"), "changed", `button "Small"`)
}

func TestWhatBecameOfAForm(t *testing.T) {
	s := visit(t, pages{
		"/": `<form method="post" action="/saved"><input name="zip" aria-label="Zip" required><button>Send</button><button formaction="/broken">Break</button></form>
			<form onsubmit="fetch('/saved', {method: 'POST'}); return false"><button>Quiet</button></form>
			<form onsubmit="say('Fix the name'); return false"><button>Checked</button></form>
			<button onclick="navigator.sendBeacon('/saved')">Tracked</button>`,
		"/saved":  `<h1>Saved</h1>`,
		"/broken": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "oops", http.StatusInternalServerError) },
	})
	wrote := func(want Write) {
		t.Helper()
		if s.last.Write != want {
			t.Fatalf("write is %q, want %q: %s", s.last.Write, want, s.last.Text())
		}
	}
	s.click("Send", "failed", `the form was not sent: textbox "Zip" is invalid`)
	wrote(WriteFailed)
	s.click("Checked", "changed", "sent no request", "+ Fix the name")
	wrote(NoWrite)
	s.click("Tracked", "unchanged")
	wrote(NoWrite)
	s.click("Quiet", "submitted", "[request] POST /saved → 200")
	wrote(WriteSent)
	s.want(s.Type(t.Context(), `textbox "Zip"`, "123", Typing{Submit: true}), "submitted", `heading "Saved"`)
	wrote(WriteSent)
	s.want(s.Reload(t.Context()), "failed", "would send again")
	s.got("POST /saved zip=123", 1)
	s.open("/")
	s.fill(`textbox "Zip"`, "1", "changed")
	s.click("Break", "submitted", "HTTP 500")
	wrote(WriteFailed)
}

func TestUploads(t *testing.T) {
	const show = `say('got ' + [...files].map((f) => f.name))`
	s := visit(t, pages{"/": `<input type="file" id="f" onchange="` + show + `"><button onclick="$('f').click()">Attach</button>
		<div id="z" style="height:60px" ondragover="return false" ondrop="const {files} = event.dataTransfer; ` + show + `; return false">Drop here</div><p id="p">Nothing</p>`})
	file := func(name string) []string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	ctx := t.Context()
	s.want(s.Upload(ctx, "#f", file("a.txt")), "changed", "got a.txt")
	s.want(s.Upload(ctx, "Attach", file("b.txt")), "changed", "got b.txt")
	s.click("Attach", "changed", "[upload]")
	s.want(s.Upload(ctx, "", file("c.txt")), "changed", "got c.txt")
	s.want(s.Upload(ctx, "#z", file("d.txt")), "changed", "got d.txt")
	s.want(s.Upload(ctx, "#p", file("e.txt")), "failed", "takes no such drop")
	s.want(s.Upload(ctx, "#f", []string{"missing.txt"}), "failed", "there is no file")
	s.want(s.Upload(ctx, "#f", append(file("f.txt"), file("g.txt")...)), "failed", "one file at a time")
}
