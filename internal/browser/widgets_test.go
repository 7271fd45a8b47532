package browser

import (
	"net/http"
	"strings"
	"testing"
)

// combobox is a menu that a page draws itself. The script fills the list l, and may call show.
func combobox(script string) string {
	return `<div id="b" role="combobox" aria-label="Land" aria-expanded="false" tabindex="0" style="width:200px">Choose</div>
		<div id="l" role="listbox" hidden style="position:absolute;width:200px;height:120px;overflow:auto"></div><script>
		const show = (on) => { $('l').hidden = !on; $('b').ariaExpanded = on };
		const offer = (...names) => $('l').innerHTML = names.map((name) => '<div role="option">' + name + '</div>').join('');
		$('b').onclick = () => show($('l').hidden);
		$('l').onclick = (e) => { $('b').textContent = e.target.closest('[role=option]').innerText; show(false) };` + script + `</script>`
}

func TestAMenuGivesTheOptionThatWasNamedOrNone(t *testing.T) {
	s := visit(t, pages{
		"/": combobox(`offer('Papua New Guinea', '<b>Guinea</b> Bissau', 'Create "Guinea"', '🇫🇷 France (12)', 'Spain<div>Sunny</div>')`),
		"/virtual": combobox(`const draw = () => { const first = $('l').scrollTop / 20 | 0;
			$('l').innerHTML = '<div style="height:1000px;position:relative">' + [0, 1, 2, 3, 4, 5].map((i) => '<div role="option" style="position:absolute;top:' + (first + i) * 20 + 'px">Zone ' + (first + i) + '</div>').join('') + '</div>' };
			draw(); $('l').onscroll = draw`),
		"/others": `<input id="i" list="d"><datalist id="d"><option>Bern</datalist><button onclick="say('Deleted')">Delete</button>`,
	})
	choose := func(target string, values ...string) *Result { return s.Select(t.Context(), target, values) }
	s.want(choose("#b", "Guinea"), "failed", "has no option", `"Papua New Guinea"`)
	s.want(choose("#b", "France"), "changed", "France (12)")
	s.want(choose("#b", "spain"), "changed", "Spain")
	s.open("/virtual")
	s.want(choose("#b", "Zone 17"), "changed", `value="Zone 17"`)
	s.want(choose("#b", "Zone 2"), "changed", `value="Zone 2"`)
	s.open("/others")
	s.want(choose("#i", "Bern"), "changed", `value="Bern"`)
	s.want(choose("Delete", "Deleted"), "failed", "was clicked, but showed no option")
}

func TestAChoiceIsReadBack(t *testing.T) {
	s := visit(t, pages{
		"/":        combobox(`offer('Chad', 'Peru')`),
		"/refuses": combobox(`offer('Chad', 'Peru'); $('l').onclick = () => { show(false); say('Sold out') }`),
		"/code":    combobox(`offer('Chad', 'Peru'); $('l').onclick = () => { show(false); $('b').textContent = '+51' }`),
		"/native": `<select id="s" onchange="this.value = 'S'; say('Sold out')"><option>S<option>L</select>
			<select id="c" onchange="say('did ' + this.value); this.value = ''"><option value="">Actions<option disabled value="x">Copy<option>Copy</select>
			<p id="p"></p><script>const draw = () => $('p').innerHTML = '<select aria-label="Size" onchange="draw(); say(1)"><option>S<option>L</select>' +
				'<label><input type="checkbox" onchange="draw(); say(2)">Gift</label>'; draw()</script>`,
	})
	choose := func(target string, values ...string) *Result { return s.Select(t.Context(), target, values) }
	s.want(choose("#b", "Chad", "Peru"), "failed", "one option at a time")
	s.open("/refuses")
	s.want(choose("#b", "Peru"), "failed", "does not show it as chosen", "Sold out")
	s.open("/code")
	s.want(choose("#b", "Peru"), "changed", "+51")
	s.open("/native")
	s.want(choose("#s", "L"), "failed", "did not keep the choice", "Sold out")
	s.want(choose("#c", "Copy"), "changed", "did Copy")
	s.want(choose("Size", "L"), "failed", "did not keep the choice")
	s.want(s.Check(t.Context(), "Gift", true), "failed", "did not take the new state")
}

func TestTogglesAreLeftAsAsked(t *testing.T) {
	s := visit(t, pages{"/": `<input type="checkbox" id="all"><script>$('all').indeterminate = true</script>
		<input type="radio" name="r" id="a" checked><input type="radio" name="r" id="b">`})
	s.want(s.Check(t.Context(), "#all", false), "changed", "!mixed", "! checked")
	s.want(s.Fill(t.Context(), []Field{{"#a", "true"}, {"#b", "true"}}), "failed", "did not keep it")
}

func TestLongAndReversedSliders(t *testing.T) {
	s := visit(t, pages{"/": `<script>const slide = (e, sign) => { e.preventDefault();
		e.target.ariaValueNow = +e.target.ariaValueNow + ({ArrowRight: sign, ArrowLeft: -sign, PageUp: 100, PageDown: -100})[e.key] }</script>
		<div id="a" role="slider" tabindex="0" aria-valuenow="0" aria-valuemax="9000" onkeydown="slide(event, 1)">a</div>
		<div id="b" role="slider" tabindex="0" aria-valuenow="5" onkeydown="slide(event, -1)">b</div>`})
	s.want(s.Fill(t.Context(), []Field{{"#a", "3017"}, {"#b", "9"}}), "changed", `value="3017"`, `value="9"`)
	s.want(s.Fill(t.Context(), []Field{{"#a", "9001"}}), "failed", "can't be set to 9001", "!value=")
}

func TestDragsGoAtAHandsPaceAndAreReadBack(t *testing.T) {
	s := visit(t, pages{"/": `<style>div { height: 40px; user-select: none }</style>
		<section><div id="a">A</div><div id="b">B</div></section><div id="card" draggable="true" ondragstart="say('Dragging')">Card</div><p id="shut">Shut</p><script>
		let timer, held; $('b').onpointerdown = () => timer = setTimeout(() => held = true, 150);
		onpointermove = (e) => { clearTimeout(timer); const box = $('a').getBoundingClientRect(); if (held && e.y < box.y + box.height / 2 - 1) $('a').before($('b')) };
		onpointerup = () => held = false</script>`})
	s.want(s.Drag(t.Context(), "#b", "#a"), "changed", "moved")
	s.want(s.Drag(t.Context(), "#card", "#shut"), "failed", "did not take the drop")
}

func TestClicksAmongInnerControls(t *testing.T) {
	const row = `<div id="t" style="width:300px;text-align:center" onclick="say('hit')">Row <span id="in" style="display:inline-block;width:90px;margin-right:30px">Delete</span></div>
		<script>const wrong = (e) => { say('wrong'); e.stopPropagation() };`
	cases := pages{
		"/":       row + `$('in').addEventListener('click', wrong)</script>`,
		"/shadow": row + `$('in').attachShadow({mode: 'closed'}).appendChild(Object.assign(document.createElement('button'), {textContent: 'Delete', style: 'width:90px', onclick: wrong}))</script>`,
		"/tab":    `<div id="t" role="tab" style="padding:30px"><a href="#" onclick="say('hit'); return false">Second</a></div>`,
		"/deaf": `<div style="height:99px;overflow:auto" onscroll="$('in').style.pointerEvents = 'none'; setTimeout(() => $('in').style.pointerEvents = '', 150)">
			<div id="in" style="padding:900px 0"><button id="t" onclick="say('hit')">Far</button></div></div>`,
	}
	s := visit(t, cases)
	for path := range cases {
		s.open(path)
		s.click("#t", "changed", "+ hit")
	}
}

func TestWhatOnlyTheMouseReveals(t *testing.T) {
	s := visit(t, pages{"/": `<style>.m ul, .hidden { display: none } .m:hover ul { display: block } li button { visibility: hidden } li:hover button { visibility: visible }</style>
		<ol><li>Eggs <button>Remove</button></ol><div class="m">Account<ul><li><a href="/">Log out</a></ul></div><div>Saved <a class="hidden" href="/">Undo</a></div>
		<p><span onmouseenter="$('p').hidden = false">Help</span> <a id="p" href="/" hidden>Manual</a><p><span onmouseenter="">Tip</span>`})
	s.shows(`!"Saved"`, `!"Tip"`, `hoverable "Help"`)
	eggs, account := s.ref(`hoverable "Eggs"`), s.ref(`hoverable "Account"`)
	s.want(s.Hover(t.Context(), eggs), "changed", `button "Remove"`)
	s.want(s.Hover(t.Context(), account), "changed", `link "Log out"`)
}

func TestControlsWithoutWords(t *testing.T) {
	s := visit(t, pages{"/": `<body style="margin:0"><svg width="99" height="99" style="display:block"><circle cx="30" cy="40" r="9" fill="red" onclick=""/></svg>
		<div onclick="" style="height:20px;background-color: teal"></div>
		<button class="ql-bold"><svg width="9" height="9"><path class="ql-stroke" d="M0 0h9"/></svg></button>
		<button><svg width="9" height="9"><use href="/all.svg#icon-trash"/></svg></button><button class="spinner-up"><i class="icon-triangle"></i></button><div role="menuitem" aria-haspopup="true">Share</div><div class="drop-area">Done</div>
		<section><table><tr><td>Name<td>Ada</table><input name="answer"></section><section><label><input type="checkbox">Gift</label><input name="note"></section>
		<ul><li><a href="/1">select</a> <a href="/2">orders</a><li><a href="/3">select</a> <a href="/4">users</a><li><a href="/5">select</a> <a href="/6">posts</a></ul><a href="/7">orders</a>
		<table><tr><th><input type="checkbox"><th>Tree<tr><td><input type="checkbox"> <a href="/8">edit</a><td>Oak<tr><td><input type="checkbox"> <a href="/9">edit</a><td>Ash</table>`})
	s.shows(`color="red" shape=circle at=30,40`, `color="teal"`, `icon="bold"`, `icon="trash"`, `icon="triangle up"`, `"Share" submenu`, `clickable "Done"`, `textbox field="answer"`, `textbox field="note"`, `!checkbox "edit"`)
	s.click(`checkbox near="Ash"`, "changed", "checked")
	s.click(`link "select" near="orders"`, "navigated", "/1")
}

func TestATargetNeverMeansItsNeighbour(t *testing.T) {
	s := visit(t, pages{"/": `<p>Invoice 17 <button onclick="say('wrong')">Pay</button><p>Invoice 2 <button>Pay</button><p><button onclick="say('wrong')">Row 17</button>
		<code>x</code><button onclick="say('named')">Code</button><div>` + strings.Repeat(`<i onclick="say('place ' + [...this.parentNode.children].indexOf(this))">o </i>`, 300) + `</div>`})
	s.click(`button "Pay" near="Invoice 1"`, "failed", "nothing on the page fits")
	s.click(`button "Row 1"`, "failed", "nothing on the page fits")
	s.click("Code", "changed", "named")
	s.click("i >> nth=199", "changed", "place 199")
	s.click("i >> nth=-2", "changed", "place 298")
}

func TestOneRecycledRowEndsItsRefs(t *testing.T) {
	s := visit(t, pages{"/": `<ul><li><b id="n">Alice Ames</b> <button onclick="say('wrong')">Delete</button><li>Bob Best <b id="q">1</b> <button onclick="say('hit')">Delete</button>
		<li>Cy Cole <button>Delete</button><li>Di Dale <button>Delete</button></ul>`})
	alice, bob := s.ref(`button "Delete"`), s.ref(`button "Delete"`, "Bob")
	s.quietly(`$('n').textContent = 'Eve Eden'; $('q').textContent = 2`)
	s.click(alice, "failed", "stale")
	s.click(bob, "changed", "hit")
}

func TestWallsAreNotJudgedByPartsOfWords(t *testing.T) {
	s := visit(t, pages{
		"/":        `<button>Press and hold to record</button>`,
		"/lessons": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/door", http.StatusFound) },
		"/door":    `<input aria-label="Name"><input type="password" aria-label="Password">`,
	})
	s.want(s.Navigate(t.Context(), s.url+"/lessons"), "blocked", "a login page")
}

func TestADocumentInDesignModeIsAField(t *testing.T) {
	s := visit(t, pages{"/": `<iframe id="f" title="Body"></iframe><script>$('f').contentDocument.designMode = 'on'; $('f').contentDocument.body.innerText = 'old'</script>`})
	s.fill(s.ref(`textbox value="old"`), "new", "changed", `value="new"`)
}

func TestSlidersKeepTheirRefsAsTheirValuesChange(t *testing.T) {
	s := visit(t, pages{"/": strings.Repeat(`<span class="slider-handle" tabindex="0" style="display:block;height:9px" onclick="this.nextSibling.textContent++"></span><p>5</p>`, 3)})
	first := s.ref("clickable")
	s.click(first, "changed", `click clickable icon="slider handle"`, "6")
	s.click(first, "changed", "7")
}

func TestAPressedLookBesideAClockIsNoEffect(t *testing.T) {
	s := visit(t, pages{"/": `<button onclick="this.classList.add('ripple'); this.append(document.createElement('span'))">Dead</button><p id="c">0</p>
		<script>setInterval(() => $('c').textContent++, 50)</script>`})
	s.click("Dead", "unchanged")
}

func TestTypingIntoATerminal(t *testing.T) {
	s := visit(t, pages{"/": `<p>$ <span id="o"></span>&block;<input id="i" style="opacity:0" onkeydown="/^[a-z ]$/.test(event.key) && $('o').append(event.key); return false">`})
	s.fill("#i", "ls a", "changed", "$ ls a")
	s.fill("#i", "b7", "failed")
}

// On a slow machine the picker is open, and under the mouse, before the text is first read back.
func TestAPickersPreviewIsNotTheFieldsValue(t *testing.T) {
	s := visit(t, pages{"/": `<input id="day" oninput="if (!pointed) { typed = this.value; this.value = '2031-02-27' }" onmouseenter="pointed = true; this.value = typed"
		onkeydown="this.value = typed"><script>let pointed, typed = ''</script>`})
	s.fill("#day", "2031-03-14", "changed", `value="2031-03-14"`)
}
