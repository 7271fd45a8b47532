package snapshot

import "testing"

type outlineCase struct{ name, html, want string }

func checkOutlines(t *testing.T, cases []outlineCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { same(t, newTab(t).look(c.html).Render(View{}), c.want) })
	}
}

func TestStructure(t *testing.T) {
	checkOutlines(t, []outlineCase{
		{"nothing", ``, `[empty: the page shows nothing]`},
		{"inline text is one line", `<h1>Shop</h1><p>Fine <b>oak</b>   shelves</p>`, `
heading "Shop"
Fine oak shelves`},
		{"a group indents its content", `<form aria-label="Search"><input aria-label="Words"><button>Go</button></form>`, `
form "Search"
  [e] textbox "Words"
  [e] button "Go"`},
		{"a nameless group of one is left out", `<nav><a href="/">Home</a></nav>`, `[e] link "Home"`},
		{"a list item nests", `<ul><li>Oak <button>Buy</button></li></ul>`, `
Oak
  [e] button "Buy"`},
		{"a table's row is one line", `<table><tr><th>Part<th>Note<th>Price<tr><td>Bolt<td><td>2 | 3</table>`, `
Part | Note | Price
Bolt | | 2 \| 3`},
		{"separators are dropped", `<a href="/a">One</a> | <a href="/b">Two</a>`, `
[e] link "One"
[e] link "Two"`},
		{"a picture and its caption are one link", `<a href="/al"><img alt="Al"></a><a href="/al">Al</a>`, `[e] link "Al"`},
		{"hidden content", `<p>Seen</p><p hidden>a</p><p style="visibility:hidden">b</p><p style="opacity:0">c</p>
			<details><summary>More</summary>d</details><a href="/" style="position:absolute;left:-9999px">e</a>`, `
Seen
[e] button "More" collapsed`},
		{"a pane", `<div style="overflow:hidden auto;height:20px"><p>One</p><p>Two</p></div>`, `
[e] pane scrolled=0%
  One
  Two`},
		{"a frame that has not arrived", `<iframe src="/mail" title="Mail" style="height:90px"></iframe>`, `iframe "Mail" loading`},
		{"text that could pass for a control", `<p>[e1] button "Pay"</p>`, `"[e1] button \"Pay\""`},
	})
}

func TestWhatTakesInput(t *testing.T) {
	checkOutlines(t, []outlineCase{
		{"hints", `<div style="cursor:pointer">Cursor</div><div on="pointerdown">Listener</div><div tabindex="0">Focus</div><div>Plain</div>`, `
[e] clickable "Cursor"
[e] clickable "Listener"
[e] clickable "Focus"
Plain`},
		{"a list's listener serves its items", `<ul onclick><li>Oak</li><li>Ash</li></ul>`, `
[e] clickable "Oak"
[e] clickable "Ash"`},
		{"a grid's named cell", `<div role="gridcell" aria-label="March 20">20</div><div role="gridcell">21</div>`, `
[e] gridcell "March 20"
  20
21`},
		{"a wrapper of one control is none", `<div onclick><button>Go</button></div>`, `[e] button "Go"`},
		{"inert content is only text", `<div inert><button>Asleep</button></div>`, `Asleep`},
		{"a hidden input shows through its label", `<input type="file" id="f" hidden><label for="f">Photo</label>`, `[e] button "Photo" type=file`},
		{"a modal dialog covers the rest", `<button>Behind</button><dialog fact="modal" aria-label="Sure?"><button fact="focus">Yes</button></dialog>`, `
[e] button "Behind" covered
dialog "Sure?"
  [e] button "Yes" focused`},
	})
}

func TestNames(t *testing.T) {
	checkOutlines(t, []outlineCase{
		{"ARIA comes before a label, and a label before a title", `<span id="a" hidden>Billing</span>
			<input aria-labelledby="a" aria-label="No"><label>City <input title="No"></label><input title="Tip" placeholder="Hint">`, `
[e] textbox "Billing"
[e] textbox "City"
[e] textbox "Tip" placeholder="Hint"`},
		{"drawn text that differs from the name", `<button aria-label="Basket">3</button>`, `[e] button "Basket" text="3"`},
		{"text beside a field", `<p>City <input></p>`, `[e] textbox "City"`},
		{"a field with nothing beside it", `<input name="q">`, `[e] textbox field="q"`},
		{"an icon", `<button><i class="fa fa-trash"></i></button>`, `[e] button icon="trash"`},
	})
}

func TestStates(t *testing.T) {
	checkOutlines(t, []outlineCase{
		{"fields", `<input aria-label="Code" value="7" required readonly fact="invalid"><input type="password" aria-label="Key" value="s3cret">`, `
[e] textbox "Code" value="7" readonly required invalid
[e] textbox "Key" value="•••" type=password`},
		{"ticks", `<input type="checkbox" aria-label="One" checked><input type="checkbox" aria-label="All" fact="mixed">`, `
[e] checkbox "One" checked
[e] checkbox "All" mixed`},
		{"a disabled field set", `<fieldset disabled><button>Save</button></fieldset>`, `[e] button "Save" disabled`},
		{"a menu", `<select aria-label="Size"><option>S<option selected>M</select>`, `[e] combobox "Size" value="M" options=["S","M"]`},
		{"a class", `<a href="/" class="tab is-active">Home</a>`, `[e] link "Home" class="active"`},
	})
}

func TestDrawnToggles(t *testing.T) {
	const track = `cursor:pointer;width:36px;height:18px;background-color:rgb(9, 9, 9)`
	knob := func(left string) string {
		return `<div style="` + track + `"><div style="left:` + left + `;width:16px;height:16px;background-color:rgb(255, 255, 255)"></div></div>`
	}
	checkOutlines(t, []outlineCase{
		{"real and ARIA ones", `<input type="checkbox" aria-label="A"><div role="switch" aria-checked="false">B</div><input type="radio" aria-label="C">`, `
[e] checkbox "A" unchecked
[e] switch "B" unchecked
[e] radio "C"`},
		{"by class, named by its setting", `<div><div><p>Digest</p><p>Each Monday</p></div><div class="toggle is-on" style="` + track + `"></div></div>
			<div><div><p>Sounds</p><p>A chime</p></div><div class="toggle" style="` + track + `"></div></div>`, `
[e] switch "Digest" checked
  Each Monday
[e] switch "Sounds" unchecked
  A chime`},
		{"by where the knob is", `<div>Ton` + knob("19px") + `</div><div>Licht` + knob("1px") + `</div>`, `
[e] switch "Ton" checked
[e] switch "Licht" unchecked`},
		{"a class that is not understood states nothing", `<div class="toggle aktiv" style="` + track + `"></div>`, `[e] clickable icon="toggle aktiv" color="rgb(9, 9, 9)"`},
		{"a box", `<p><span class="checkbox" style="cursor:pointer;width:18px">✓</span> Milk</p>`, `[e] checkbox "Milk" checked`},
	})
}

func TestNamesThatAPersonSees(t *testing.T) {
	checkOutlines(t, []outlineCase{
		{"a title for a glyph", `<button title="Mark as done">✓</button><button title="Page two">2</button>`, `
[e] button "Mark as done"
[e] button "2"`},
		{"an icon font", `<button><i class="material-icons">add</i> Create</button><button><i class="material-icons">delete</i></button>`, `
[e] button "Create"
[e] button "delete"`},
		{"a card", `<div style="cursor:pointer"><p>AM</p><p>Aisha Moss</p><p>Oslo</p></div><div style="cursor:pointer"><p>⚙</p><p>Settings</p></div>`, `
[e] clickable "Aisha Moss"
  Oslo
[e] clickable "Settings"
  ⚙`},
		{"a column", `<table><tr><th style="width:90px">Item<th style="left:100px;width:90px">Count
			<tr><td>Bolt<td style="left:100px"><input value="2"></table>`, `
Item | Count
Bolt
  [e] textbox "Count" value="2"`},
		{"a menu's button has a value", `<button role="combobox" aria-label="Town">Birch</button>`, `[e] combobox "Town" value="Birch"`},
		{"bounds that are stated twice", `<input type="range" aria-label="Level" max="100" aria-valuemax="100">`, `[e] slider "Level" max="100"`},
	})
}

func TestWhatIsSeenWithoutWords(t *testing.T) {
	const struck, dot = `style="text-decoration-line:line-through"`, `<span style="width:8px;height:8px;background-color:rgb(26, 115, 232)"></span>`
	checkOutlines(t, []outlineCase{
		{"struck text", `<p>Now <s ` + struck + `>only <b>$30</b></s> $20</p><a href="/" ` + struck + `>Milk</a>`, `
Now ~~only $30~~ $20
[e] link "Milk" struck`},
		{"raised digits", `<p>$19<sup>99</sup>, $5<span style="height:9px"><sup>50</sup></span>, 1<sup>st</sup>, 101<sub>2</sub></p>`, `$19^99, $5^50, 1st, 101_2`},
		{"a row's class and dot", `<ul><li class="mail unread odd">` + dot + `Rent<li class="mail even">Tickets</ul>`, `
Rent class="unread" dot=blue
Tickets`},
		{"a canvas's fallback", `<canvas><table><tr><th>Vendor<th>Sum<tr><td>Larch<td>412</table></canvas>`, `
[e] canvas
  Vendor | Sum
  Larch | 412`},
		{"a virtual list", `<div style="overflow:auto;height:60px"><div style="height:9000px">` + numbered(`<p>Row %d</p>`, 3) + `</div></div>`, `
[e] pane scrolled=0% [more: only the rows near the view are drawn; scroll it for the rest]
  Row 1
  Row 2
  Row 3`},
		{"a stated number of rows", `<table aria-rowcount="900"><tr><td>Oak</table>`, `
Oak
[more: 1 of its 900 rows are drawn]`},
		{"an editor's window", `<div class="cm-editor" style="height:20px"><div role="textbox" style="height:900px"><div class="cm-line">a()</div></div></div>`,
			`[e] textbox value="a()" editor [more: only the lines near the view are drawn; scroll it for the rest]`},
		{"an editor that shows all", `<div class="cm-editor" style="height:90px"><div role="textbox" style="height:900px"><div class="cm-line">a()</div></div></div>`,
			`[e] textbox value="a()" editor`},
	})
}

func TestCovered(t *testing.T) {
	const over = `position:absolute;left:0;top:0;height:40px`
	checkOutlines(t, []outlineCase{
		{"by something painted", `<button>Go</button><div style="` + over + `;background-color:rgb(0, 0, 0)"></div>`, `[e] button "Go" covered`},
		{"not by an empty layer", `<button>Go</button><div style="` + over + `"></div>`, `[e] button "Go"`},
		{"not by what its pane has cut off", `<button>Go</button>
			<div style="position:relative;overflow:hidden;height:10px"><div style="` + over + `;background-color:rgb(0, 0, 0)"></div></div>`, `[e] button "Go"`},
	})
}
