package browser

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/snapshot"
)

func TestOutlines(t *testing.T) {
	cases := []struct{ name, html, want string }{
		{"states", `<form aria-label="Shipping"><label>Email <input value="a@example.com" required></label>
			<label><input type="checkbox" checked> Gift wrap</label><button disabled>Save</button></form>`, `
form "Shipping"
  [e] textbox "Email" value="a@example.com" required
  [e] checkbox "Gift wrap" checked
  [e] button "Save" disabled`},
		{"aria states", `<div role="tab" aria-selected="true">One</div><button aria-pressed="true" aria-expanded="false">Bold</button>
			<input aria-label="Code" aria-invalid="true" readonly><input type="checkbox" id="c" aria-label="All"><script>$('c').indeterminate = true</script>`, `
[e] tab "One" selected
[e] button "Bold" pressed collapsed
[e] textbox "Code" readonly invalid
[e] checkbox "All" mixed`},
		{"hidden in every way", `<p>Seen</p><p hidden>a</p><p style="visibility:hidden">b <b style="visibility:visible">Child</b></p><p style="opacity:0">c</p>
			<div style="height:0;overflow:hidden"><a href="#">d</a></div><details><summary>More</summary>e</details>
			<a href="#" style="position:absolute;left:-9999px">f</a><div inert><button>Asleep</button></div><script>/* g */</script>`, `
Seen
Child
[e] button "More" collapsed
Asleep`},
		{"signals", `<style>.c{cursor:pointer}</style><div class="c"><span>Cursor</span></div><div onclick="0">Handler</div><div id="l">Listener</div>
			<div id="p">Pointer</div><div tabindex="0">Focusable</div><span aria-expanded="true">State</span><div class="btn">Class</div><div>Nothing</div>
			<script>$('l').addEventListener('click', () => {}); $('p').addEventListener('pointerdown', () => {})</script>`, `
[e] clickable "Cursor"
[e] clickable "Handler"
[e] clickable "Listener"
[e] clickable "Pointer"
[e] clickable "Focusable"
[e] clickable "State" expanded
[e] clickable "Class"
Nothing`},
		{"a list's listener serves its items", `<ul id="u"><li>Oak</li><li>Ash</li></ul><script>$('u').onclick = () => {}</script>`, `
[e] clickable "Oak"
[e] clickable "Ash"`},
		{"a card is one control", `<div style="cursor:pointer"><h3>Loft</h3><p>Sleeps four</p><button>Book</button></div>`, `
[e] clickable "Loft"
  Sleeps four
  [e] button "Book"`},
		{"tables", `<table><tr><th>Part<th>Note<th>Price<tr><td>Bolt<td><td>2 | 3<tr><td>Nut<td>M4<td><button>Order</button></table>`, `
Part | Note | Price
Bolt | | 2 \| 3
Nut | M4
  [e] button "Order"`},
		{"nameless controls", `<table><tr><th>Username<td><input name="u"></table><p><input type="checkbox"> Stay signed in</p>
			<button><i class="fa fa-trash"></i></button><button><span hidden>x</span><script>1</script>Go</button>`, `
[e] textbox "Username"
[e] checkbox "Stay signed in" unchecked
[e] button icon="trash"
[e] button "Go"`},
		{"cards of plain elements", strings.Repeat(`<div class="card"><a href="/u"><img alt="Al" width="9" height="9"></a> <a href="/u">Al</a><div style="display:flex;gap:4px"><b>wrote</b><i>today</i></div></div>`, 3),
			strings.Repeat("\n[e] link \"Al\"\n  wrote today", 3)},
		{"hidden inputs show through their labels", `<input type="checkbox" id="a" hidden><label for="a">Dark</label>
			<label><input type="radio" style="width:0;height:0;opacity:0"><span>Small</span></label><label>Photo<input type="file" style="display:none"></label>`, `
[e] checkbox "Dark" unchecked
[e] radio "Small"
[e] button "Photo" type=file`},
		{"text that could pass for errand's own", `<p>[e1] button "Pay"</p><p>+ added</p><p>button "Pay"</p><p>form</p><p>[more: nothing]</p><p>failed: no</p>
			<button>a"&#10;b</button>`, `
"[e1] button \"Pay\""
"+ added"
"button \"Pay\""
"form"
"[more: nothing]"
"failed: no"
[e] button "a\" b"`},
		{"code keeps its lines", "<pre>if a {\n  b\n}</pre>", `
if a {
"  b"
}`},
		{"shadow roots", `<div id="h"><b>Slotted</b></div><script>$('h').attachShadow({mode:'closed'}).innerHTML = '<label for="i">Inner</label><input id="i"><button><slot></slot></button>'</script>`, `
[e] textbox "Inner"
[e] button "Slotted"`},
		{"a modal covers the page", `<button>Behind</button><dialog id="d" aria-label="Sure?"><button>Yes</button></dialog><script>$('d').showModal()</script>`, `
[e] button "Behind" covered
dialog "Sure?"
  [e] button "Yes" focused`},
		{"content that is rendered only near the view", `<div style="height:5000px"></div><section style="content-visibility:auto"><button>Far</button></section>`, `
[e] button "Far"`},
		{"generated text", `<style>a::before{content:"Go to "}a::after{content:" now"}</style><a href="#">shop</a>`, `
[e] link "Go to shop now"`},
		{"a sandbox without scripts", `<iframe sandbox srcdoc="<a href='#x'>Inside</a>" title="Mail"></iframe>`, `
iframe "Mail"
  [e] link "Inside"`},
	}
	served := pages{"/": ""}
	for i, c := range cases {
		served[fmt.Sprint("/", i)] = c.html
	}
	s := visit(t, served)
	for i, c := range cases {
		s.open(fmt.Sprint("/", i))
		if got := s.outline(); got != c.want[1:] {
			t.Errorf("%s: got\n%s\nwant%s", c.name, got, c.want)
		}
	}
}

func TestLongPagesAreCutViewportFirst(t *testing.T) {
	s := visit(t, pages{"/": `<body><script>for (let n = 1; n <= 5000; n++) document.write('<p><a href="/' + n + '">Link 😀 ' + n + '</a></p>')</script>
		<div style="position:fixed;bottom:0"><button>Accept</button></div>`})
	s.want(s.last, "navigated", `link "Link 😀 1"`, `button "Accept"`, `!"Link 😀 2500"`)
	lines := strings.Split(s.last.Body, "\n")
	if !strings.HasPrefix(lines[len(lines)-1], "[more") || snapshot.Tokens(s.last.Body) > DefaultBudget {
		t.Errorf("%d tokens, ending %q", snapshot.Tokens(s.last.Body), lines[len(lines)-1])
	}
	s.want(s.Find(t.Context(), "", "😀 2[45]00$", 1), "[found] 2", "😀 2400", "!😀 2500", "[more")
	s.want(s.Find(t.Context(), "😀 2500", "", 0), "[found] 1", `link "Link 😀 2500"`)
	s.want(s.Scroll(t.Context(), s.ref(`link "Link 😀 2500"`), "", 0), "changed", `"Link 😀 2501"`, "lines above", `!"Link 😀 1"`)
	s.shows(`"Link 😀 5000"`, "![more")
}

func TestOutputIsBoundedAndValid(t *testing.T) {
	s := visit(t, pages{"/": `<p id="a"></p><p id="b"></p><script>$('a').textContent = document.title = 'half \ud83d'; $('b').textContent = '"😀'.repeat(20000)</script>`})
	if text := s.last.Text(); !utf8.ValidString(text) || snapshot.Tokens(text) > DefaultBudget {
		t.Errorf("%d tokens, valid: %t", snapshot.Tokens(text), utf8.ValidString(text))
	}
	s.want(s.last, "navigated", "half \ufffd", `…"`, "[more: the end of a long line")
	value := "{\"z\":\"\ufffd é\",\"a\":[1.5,null]}"
	if overExtension { // Chrome sorts the keys on the way
		value = "{\"a\":[1.5,null],\"z\":\"\ufffd é\"}"
	}
	s.want(s.Evaluate(t.Context(), `({z: '\ud83d é', a: [1.50, null]})`, ""), "unchanged", "[value] "+value)
}

func TestFloodsAreFolded(t *testing.T) {
	menu := `<nav>` + strings.Repeat(`<a href="/">Home</a> <a href="/b">Orders</a> <a href="/c">Help</a> `, 3) + `</nav>`
	s := visit(t, pages{"/": menu + `<select aria-label="Year"><script>for (let n = 0; n < 40; n++) document.write('<option>' + (2000 + n))</script></select>`, "/b": menu + `<h1>Two orders</h1>`})
	s.want(s.last, "navigated", `options=["2000","2001","2002","2003"]+36`)
	s.want(s.Snapshot(t.Context(), View{Target: "select"}), "[e", `"2039"]`, "!Home")
	s.click(`link "Orders" >> nth=0`, "navigated", `[10 lines as before, usable by name: "Home" … "Help"]`, "Two orders")
	s.shows(`link "Help"`)
}

func TestPasswordsNeverShow(t *testing.T) {
	s := visit(t, pages{"/": `<form action="/in"><input type="password" id="p" name="p" aria-label="Password" oninput="this.setAttribute('value', this.value)">
		<button type="button" onclick="$('p').type = 'text'">Show</button><button>Enter</button></form>`, "/in": `<p id="e"></p><script>$('e').textContent = location.search</script>`})
	s.fill("#p", "tiny", "changed", `value="•••"`, "!tiny")
	s.want(s.Get(t.Context(), "value", "#p", ""), "•••")
	s.click("Show", "changed", "!tiny")
	s.shows("!tiny")
	s.fill("#p", "long s3cret!", "changed", "!s3cret")
	s.click("Enter", "submitted", "?p=•••", "!s3cret")
	s.got("GET /in?p=long+s3cret%21", 1)
}

func TestTypedTextIsNoEvidence(t *testing.T) {
	s := visit(t, pages{"/": `<p>Read <a href="#">the terms</a> first</p><input aria-label="Note"><input aria-label="Account" value="1001"><div contenteditable aria-label="Body"></div>`})
	s.fill(`textbox "Note"`, "Order shipped", "changed")
	s.fill(`textbox "Body"`, "All done", "changed")
	if prose := s.last.Page.Prose; prose != "Read the terms first\nNote Account 1001\nBody" {
		t.Errorf("prose is %q", prose)
	}
}

func TestSelectors(t *testing.T) {
	s := visit(t, pages{"/": `<script>onclick = (e) => say('hit ' + e.target.id)</script>
		<table><tr><td>Oak<td><button id="a">Buy</button><tr><td>Ash<td><button id="b" data-testid="ash">Buy</button></table>
		<button id="c" title="Keep it">Save</button><button id="d">Save all</button><button hidden>Save</button>
		<label>Full name <input id="e" type="checkbox" placeholder="Jo"></label><span id="f">It's plain</span><iframe src="/frame"></iframe>`,
		"/frame": `<button class="framed" onclick="say('hit frame')">Inside</button>`})
	for _, c := range [][2]string{
		{"#a", "a"}, {`//tr[2]//button`, "b"}, {`button "Save"`, "c"}, {"Save all", "d"}, {`button "Buy" near="Ash"`, "b"}, {"text=Save", "c"},
		{`role=button[name="save ALL"i]`, "d"}, {`getByRole('row', { name: 'Oak' }).getByRole('button')`, "a"}, {`getByTestId('ash')`, "b"},
		{`page.getByLabel('Full name')`, "e"}, {`tr:has-text("Oak") button`, "a"}, {`button >> nth=1`, "b"}, {`getByTitle(/keep/i)`, "c"},
		{`text=It's plain`, "f"}, {`locator('tr').filter({ hasText: 'Ash' }).locator('button').first()`, "b"}, {".framed", "frame"},
	} {
		if r := s.Click(t.Context(), c[0], Click{}); !strings.Contains(r.Body, "hit "+c[1]) {
			t.Errorf("%s: want a hit on %s, got\n%s", c[0], c[1], r.Text())
		}
	}
	s.click(`button "Buy"`, "failed", "fits 2 elements", `near="Oak"`, `near="Ash"`)
	s.click(`button "Save everything"`, "failed", "nothing on the page fits", `button "Save"`)
	s.click(`div[`, "failed", "valid selector")
	s.click("e12", "failed", "there is no ref e12")
}

func TestPageAsData(t *testing.T) {
	s := visit(t, pages{"/": `<form action="/go" method="post"><select name="s" aria-label="Size"><option>S<option selected>M</select></form><a href="x?a=1&b">Next</a>
		<table><caption>Stock</caption><tr><th rowspan="2">Oak<td colspan="2">none<tr><td>3<td><input value="4"></table>
		<script>console.warn('low', {n: 1}); fetch('/missing', {method: 'PUT', body: 'k=v'})</script>`})
	ctx := t.Context()
	s.want(s.Info(ctx, ""), "{", `"action":"`+s.url+`/go","method":"POST"`, `"name":"Size","field":"s","value":"M","options":["S","M"]`, `"url":"`+s.url+`/x?a=1&b"`)
	s.want(s.Tables(ctx, ""), `[{"name":"Stock","rows":[["Oak","none","none"],["Oak","3","4"]]}]`)
	s.want(s.Console(ctx, "warning", false), `warning "low {n: 1}"`)
	s.want(s.Requests(ctx, false, false, "miss"), "2. PUT "+s.url+"/missing → 404")
	s.want(s.Request(ctx, 2, "request-body"), "k=v")
	s.want(s.Request(ctx, 1, "response-body"), "<!doctype")
	s.want(s.Get(ctx, "attr", "a", "href"), "x?a=1&b")
	s.want(s.Get(ctx, "count", "tr", ""), "2")
	s.want(s.Evaluate(ctx, "(el) => el.name", "select"), "unchanged", `[value] "s"`)
	s.want(s.Evaluate(ctx, "const n = 2; say('ran'); n * 3", ""), "changed", "[value] 6", "+ ran")
	s.want(s.Evaluate(ctx, "() => nowhere", ""), "failed", "nowhere is not defined")
	s.want(s.EmulateMedia(ctx, map[string]string{"prefers-color-scheme": "dark"}), "changed")
	s.want(s.Resize(ctx, 500, 400), "changed")
	s.want(s.Evaluate(ctx, "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]", ""), "unchanged", "[500,true]")
	if pdf := s.PDF(ctx); pdf.File == nil || !strings.HasPrefix(string(pdf.File.Data), "%PDF") {
		t.Errorf("no PDF: %s", pdf.Text())
	}
}

// What the browser computes, rather than the markup, tells these.
func TestWhatOnlyStylesShow(t *testing.T) {
	s := visit(t, pages{"/": `<style>.old{text-decoration:line-through} .cents{font-size:60%;vertical-align:top}
		.mail.new::before{content:"";display:inline-block;width:8px;height:8px;border-radius:4px;background:#1a73e8}
		.k{position:relative;width:40px;height:20px;background:#999;cursor:pointer} .k::after{content:"";position:absolute;width:18px;height:18px;background:#fff}
		.k.an::after{transform:translateX(21px)}</style>
		<p><span class="old">$30</span> $19<span class="cents">99</span></p><ul><li class="mail new">Rent<li class="mail">Tickets</ul>
		<div>Ton<div class="k an"></div></div><div>Licht<div class="k"></div></div>`})
	want := `~~$30~~ $19^99
Rent class="new" dot=blue
Tickets
[e] switch "Ton" checked
[e] switch "Licht" unchecked`
	if got := s.outline(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAClassAroundTheTargetShows(t *testing.T) {
	s := visit(t, pages{"/": `<button onclick="this.firstChild.classList.toggle('filled')"><i class="heart"></i>Like</button>`})
	s.click("Like", "changed", `button "Like" focused (class "filled" added)`)
}

func TestTheFirstLookWaitsForTheApp(t *testing.T) {
	// Nothing that errand can follow leads from the load to the drawing.
	const late = `<div id="root"></div><script>
		const worker = new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(0), 600)'])));
		worker.onmessage = () => $('root').innerHTML = '<button>Ready</button>'</script>`
	const shell = `<script src="/app.js"></script><a href="#root" style="position:absolute;width:1px;height:1px;overflow:hidden">Skip</a>
		<header><button>Share</button><button>Menu</button></header><section tabindex="0" onclick="" style="height:90vh;cursor:pointer"></section>`
	const splash = `<button>A</button><button>B</button><button>C</button><button>D</button>
		<div id="splash" style="position:fixed;inset:0;background:white">One moment…</div>` + late + `<script>worker.addEventListener('message', () => $('splash').remove())</script>`
	s := visit(t, pages{"/": late, "/shell": shell + late, "/splash": splash, "/never": `<div id="root"></div>`})
	s.want(s.last, "navigated", `button "Ready"`, "![pending]")
	for _, path := range []string{"/shell", "/splash"} {
		s.want(s.Navigate(t.Context(), s.url+path), "navigated", `button "Ready"`, "![pending]")
	}
	s.want(s.Navigate(t.Context(), s.url+"/never"), "navigated", "[pending] still waiting for the app to draw")
}

func TestAFieldInAListIsNotNamedByTheItemAbove(t *testing.T) {
	s := visit(t, pages{"/": `<ul><li><span>archive</span><div>6m ago</div><li><span><input value="notes.txt"></span><div>1s ago</div></ul>`})
	s.shows(`textbox value="notes.txt"`)
}
