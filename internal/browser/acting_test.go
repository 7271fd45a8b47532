package browser

import (
	"os"
	"path/filepath"
	"testing"
)

func (s *site) choose(target, outcome string, values ...string) {
	s.Helper()
	s.want(s.Select(s.Context(), target, values), outcome)
}

// holds checks the value of an expression in the page.
func (s *site) holds(expression, want string) {
	s.Helper()
	if got := s.Evaluate(s.Context(), expression, "").Value; got != want {
		s.Fatalf("%s is %s, want %s; the last result was:\n%s", expression, got, want, s.last.Text())
	}
}

func TestTypingAsAPersonDoes(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<div id="doc" contenteditable><h2>Plan</h2><p><a href="/">Map</a> here</p></div>
		<textarea id="json" onkeyup="$('go').disabled = false"></textarea><button id="go" disabled>Import</button>
		<input id="port" list="ports"><datalist id="ports"><option value="OSL">Oslo</datalist>
		<p id="code"><input size="1"><input size="1"><input size="1"></p>
		<div role="grid"><div role="row"><div role="gridcell" id="cell">7</div><div role="gridcell" id="fixed">8</div></div></div>
		<script>$('code').oninput = ({target}) => { if (target.value = target.value.slice(-1)) target.nextSibling?.focus() };
		$('cell').ondblclick = () => { $('cell').innerHTML = '<input>'; $('cell').firstChild.focus() };
		$('cell').onkeydown = (e) => { if (e.key === 'Enter') $('cell').textContent = Math.min(50, e.target.value) }</script>`})
	s.want(s.Type(t.Context(), "#doc", " now", Typing{Append: true}), "changed")
	s.holds(`$('doc').querySelectorAll('h2, a').length + $('doc').lastChild.textContent.replace('\u00a0', ' ')`, `"2Map here now"`)
	s.fill("#json", "[{}]", "changed", `button "Import"`, "!disabled")
	s.choose("#port", "changed", "Oslo")
	s.holds(`$('port').value`, `"OSL"`)
	s.fill("#code input >> nth=0", "481", "changed")
	s.fill("#code input >> nth=0", "4815", "failed")
	s.fill("#cell", "12", "changed", "12")
	s.fill("#cell", "99", "failed", `now shows "50"`)
	s.fill("#fixed", "1", "failed", "opened no editor")
}

func TestSlidersThatWaitForTheHand(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<input type="range" id="key" onkeyup="say('key ' + value)"><input type="range" id="mouse" onmouseup="say('mouse ' + value)">
		<div style="width:400px;height:20px;position:relative;margin:20px"><div id="drawn" role="slider" aria-valuenow="0" aria-valuemin="0" aria-valuemax="40"
			style="position:absolute;width:20px;height:20px;margin-left:-10px;background:red" onpointerdown="setPointerCapture(event.pointerId)"
			onpointermove="if (event.buttons) style.left = 10 * (ariaValueNow = Math.round((event.x - 28) / 10)) + 'px'"></div></div>`})
	for target, want := range map[string]string{"#key": "key 30", "#mouse": "mouse 30", "#drawn": `value="30"`} {
		s.want(s.Fill(t.Context(), []Field{{target, "30"}}), "changed", want)
	}
}

// tagBox is a combobox whose input lies under its tags, and whose rows have no role and toggle. They scroll only by the wheel.
const tagBox = `<div id="frame" style="position:relative;width:300px;height:30px;cursor:pointer">
	<input id="box" role="combobox" aria-label="Towns" aria-expanded="false" readonly style="position:absolute;inset:0;opacity:0"><div id="tags" style="position:absolute;inset:0"></div></div>
	<div id="menu" hidden style="width:200px;height:100px;overflow:hidden;cursor:pointer"><div id="rows" style="position:relative;height:600px"></div></div>
	<script>const chosen = new Set(['Town 1']); let clicks = 0;
	const show = (on) => { $('menu').hidden = !on; $('box').ariaExpanded = on };
	const draw = () => { const first = $('menu').scrollTop / 20 | 0;
		$('tags').innerHTML = [...chosen].map((name) => '<b>' + name + '</b>').join(' ');
		$('rows').innerHTML = [0, 1, 2, 3, 4, 5].map((i) => first + i).map((n) => '<div aria-selected="' + chosen.has('Town ' + n) + '" style="position:absolute;top:' + 20 * n + 'px">Town ' + n + '</div>').join('') };
	$('frame').onmousedown = () => show($('menu').hidden);
	$('menu').onwheel = (e) => { e.preventDefault(); $('menu').scrollTop += e.deltaY; draw() };
	$('menu').onclick = ({target: {textContent: name}}) => { clicks++; chosen.delete(name) || chosen.add(name); draw() };
	draw()</script>`

func TestAChoiceIsAddedToThoseThatAreThere(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": tagBox})
	s.choose("#box", "changed", "Town 1", "Town 14")
	s.holds(`[...chosen, clicks]`, `["Town 1","Town 14",1]`)
	s.choose("#box", "failed", "Town 99")
	s.click("#box", "changed")
	s.want(s.Scroll(t.Context(), `#rows div >> nth=2`, "down", 300), "changed", "Town 17")
}

func TestChoosingInATree(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<div role="tree" id="tree"></div><script>
		const tree = {North: {Hills: {Birch: null}}, South: {Elm: null}}, opened = new Set();
		const rows = (branch, depth) => Object.entries(branch).map(([name, inner]) => '<div role="treeitem" data-name="' + name + '" style="padding-left:' + 20 * depth + 'px"' +
			(inner ? ' aria-expanded="' + opened.has(name) + '"><svg width="12" height="12"></svg>' : '>') + name + '</div>' + (opened.has(name) ? rows(inner, depth + 1) : '')).join('');
		$('tree').onclick = ({target}) => { const name = target.closest('div').dataset.name;
			target.matches('svg') ? opened.add(name) : say('chose ' + name); $('tree').innerHTML = rows(tree, 0) };
		$('tree').innerHTML = rows(tree, 0)</script>`})
	s.want(s.Select(t.Context(), "#tree", []string{"Birch"}), "changed", "chose Birch")
	s.want(s.Select(t.Context(), "#tree", []string{"South", "Elm"}), "changed", "chose Elm", "was only opened")
}

func TestControlsThatAMouseBarelyReaches(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<div role="button" aria-label="Enable" tabindex="0" style="position:absolute;left:-1px;top:-1px;width:1px;height:1px" onclick="say('on')"></div>
		<button style="position:absolute;left:-500px" onclick="say('trap')">Away</button>
		<div style="overflow:clip;width:100px"><div role="button" tabindex="0" style="translate:900px" onfocus="style.translate = 0" onclick="say('found')">Marker</div></div>
		<button aria-expanded="false" onpointerdown="ariaExpanded = true; document.body.style.padding = '60px'">Town</button>`})
	s.click("Enable", "changed", "on")
	s.click("Away", "failed", "!trap")
	s.click("Marker", "changed", "found")
	s.click("Town", "changed", "expanded")
	s.open("/#top")
	s.want(s.Navigate(t.Context(), s.url+"/#top"), "unchanged", "already was at that address", "!another element")
}

func TestFilePickersWithoutAnInput(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<button onclick="showOpenFilePicker().then(([h]) => h.getFile()).then((f) => f.text()).then(say)">Open</button>
		<button onclick="showSaveFilePicker({suggestedName: 'a.csv'}).then((h) => h.createWritable()).then(async (w) => { await w.write('a,b'); await w.write({type: 'write', position: 2, data: 'cd'}); await w.close() })">Save</button>`})
	file := filepath.Join(t.TempDir(), "note.txt")
	if err := os.WriteFile(file, []byte("hello"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.want(s.Upload(t.Context(), "Open", []string{file}), "changed", "hello")
	s.click("Save", "changed", "[download] saved as", "a.csv", "![upload]")
	if data, _ := os.ReadFile(s.last.Downloads[0]); string(data) != "a,cd" {
		t.Errorf("the file holds %q", data)
	}
}

func TestAPasskeySheetIsNamedAndCancelled(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<button onclick="navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}}).catch((e) => document.title = e.name)">Device</button>
		<button onclick="say('sent')">Code</button>`})
	s.want(s.Navigate(t.Context(), s.other), "navigated") // a passkey needs a host's name
	s.click("Device", "changed", "[passkey]")
	s.click("Code", "changed", "sent", "cancelled")
	s.holds("document.title", `"NotAllowedError"`)
}

func TestAHighlightIsNoChoice(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": combobox(`offer('Chad', 'Peru'); $('l').ariaMultiSelectable = true; $('l').firstChild.ariaSelected = true`)})
	s.want(s.Select(t.Context(), "#b", []string{"Chad"}), "changed", "!already")
	s.holds(`$('b').textContent`, `"Chad"`)
}

func TestADialogIsNoMenu(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<div id="app"></div><script>const draw = (more = '') => $('app').innerHTML = '<a href="#">Portland</a><button id="add" onclick="draw(list)">Add</button>' + more;
		const list = '<div style="position:fixed;inset:0;background:white"><p>Nurses</p><button>Invite</button><p><a href="#" onclick="draw(); say(1234)">Portland</a></div>';
		draw()</script>`})
	s.want(s.Select(t.Context(), "#add", []string{"Portland"}), "changed", "1234")
	s.want(s.Select(t.Context(), "#add", []string{"Nurses"}), "failed", "did nothing", `button "Invite"`)
}

func TestADrawnSliderTellsItsAppWhenAKeyMovesIt(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<div style="position:absolute;width:1px;height:1px;overflow:hidden"><input type="range" id="bags" aria-label="Bags" max="5" step="0.1" value="1"></div>
		<script>const saved = [];
		document.onkeydown = (e) => { e.preventDefault(); $('bags').stepUp(e.key === 'ArrowUp' ? 1 : -1); saved.push($('bags').value) }</script>`})
	for _, value := range []string{"3.3", "5", "0"} {
		s.want(s.Fill(t.Context(), []Field{{"#bags", value}}), "changed")
	}
	s.holds("saved", `["3.3","5","0"]`)
}

func TestFillingAComboboxThatForgetsTypedText(t *testing.T) {
	t.Parallel()
	const box = `<input id="crop" role="combobox" aria-controls="list" aria-expanded="false" value="Oats">`
	const list = `<div id="list" role="listbox" hidden><div role="option">Rye</div></div><script>let chosen = 'Oats';
		const show = (on) => { $('list').hidden = !on; $('crop').ariaExpanded = on };
		$('crop').oninput = () => show(true);
		$('crop').onblur = () => { $('crop').value = chosen; show(false) };
		$('list').onmousedown = (e) => e.preventDefault();
		$('list').onclick = (e) => { $('crop').value = chosen = e.target.textContent; show(false) }</script>`
	s := visit(t, pages{"/": `<p>` + box + `<button aria-haspopup="listbox">Open</button></p>` + list, "/search": box + list})
	s.want(s.Fill(t.Context(), []Field{{"#crop", "Rye"}}), "changed", "!not chosen")
	s.holds("chosen", `"Rye"`)
	s.open("/search")
	s.want(s.Fill(t.Context(), []Field{{"#crop", "Rye"}}), "changed", "its option is not chosen")
	s.holds("chosen", `"Oats"`)
}

func TestAClickOnADiagramsBoxLandsOnItsBody(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<svg width="300" height="100"><g id="box" onclick="" style="cursor:pointer">
		<rect x="10" y="30" width="100" height="30" fill="tan" onmousedown="say('body')"/><text x="30" y="50" pointer-events="none">Shout</text>
		<circle cx="105" cy="20" r="10"/></g></svg>`})
	s.click("#box", "changed", "body")
}
