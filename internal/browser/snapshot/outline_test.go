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
		{"a pane", `<div style="overflow-y:auto;height:20px"><p>One</p><p>Two</p></div>`, `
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
