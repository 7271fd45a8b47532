package snapshot

import (
	"slices"
	"testing"
)

type diffCase struct{ name, before, after, want string }

func checkDiffs(t *testing.T, cases []diffCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			tab := newTab(t)
			tab.look(c.before)
			same(t, tab.change(c.after), c.want)
		})
	}
}

func TestDiffsInPlace(t *testing.T) {
	checkDiffs(t, []diffCase{
		{"nothing", `<p node="1">One</p>`, `<p node="1">One</p>`, ``},
		{"focus is no change", `<button node="1">Go</button>`, `<button node="1" fact="focus">Go</button>`, ``},
		{"text", `<p node="1">One</p>`, `<p node="1">Two</p>`, `~ Two`},
		{"a value", `<input node="1" aria-label="A">`, `<input node="1" aria-label="A" value="x">`, `~ [e] textbox "A" value="x"`},
		{"a menu's options are not repeated", `<select node="1" aria-label="Size"><option selected>S<option>M</select>`,
			`<select node="1" aria-label="Size"><option>S<option selected>M</select>`, `~ [e] combobox "Size" value="M"`},
		{"one goes and one comes", `<p>Empty</p>`, `<button>Pay</button>`, `
- "Empty"
+ [e] button "Pay"`},
		{"a move", `<p>Oak</p><p>Ash</p><p>Elm</p>`, `<p>Ash</p><p>Elm</p><p>Oak</p>`, `~ Oak (moved after "Elm")`},
		{"much goes", numbered(`<p>Line %d</p>`, 9), ``, `
- "Line 1"
- "Line 2"
- "Line 3"
- "Line 4"
- [5 more lines]`},
	})
}

func TestFleetingText(t *testing.T) {
	tab := newTab(t)
	before := tab.look(`<p node="1">Sent 1</p>`)
	between := tab.look(`<p node="1">Sent 2</p><p>Loading…</p><p>Out of stock</p>`)
	if got := Fleeting(before, between, tab.look(`<p node="1">Sent 3</p>`)); !slices.Equal(got, []string{"Out of stock"}) {
		t.Errorf("got %q", got)
	}
}

func TestDiffsOfARedraw(t *testing.T) {
	mail := func(class, from, subject, star string) string {
		return `<div class="` + class + `"><div>` + from + `</div><div>` + subject + `</div><div>Feb 24</div><button>` + star + `</button></div>`
	}
	rent, tickets, recipe := mail("mail", "Al", "Rent", "Star"), mail("mail", "Bo", "Tickets", "Star"), mail("mail", "Cy", "Recipe", "Star")
	links := `<nav>` + numbered(`<a href="#f%d">Folder %[1]d</a>`, 9) + `</nav>`
	const veil = `<div style="position:fixed;left:0;top:0;height:720px"><h2>Rename</h2><input aria-label="Name"><button>Apply</button></div>`
	checkDiffs(t, []diffCase{
		{"nothing", links + rent + tickets, links + rent + tickets, ``},
		{"one state", links + rent + tickets, links + rent + mail("mail", "Bo", "Tickets", "Starred"), `~ [e] button "Starred" (in "Bo")`},
		{"a tick", `<li><input type="checkbox" aria-label="Oak"><li><input type="checkbox" aria-label="Ash">`,
			`<li><input type="checkbox" aria-label="Oak"><li><input type="checkbox" aria-label="Ash" checked>`, `~ [e] checkbox "Ash" checked`},
		{"one row for another, each whole", rent + tickets, rent + recipe, `
- "Bo" "Tickets" (4 lines)
+ Cy | Recipe | Feb 24
+   [e] button "Star"`},
		{"a row moves", rent + tickets + recipe, tickets + recipe + rent, `~ Al (moved after "Cy")`},
		{"a row's class", mail("mail unread", "Al", "Rent", "Star") + tickets, rent + tickets, `~ Al (class "unread" removed)`},
		{"a row's text, and so its refs", `<li><p>Oak</p><p>1</p><button>More</button><li><p>Ash</p><p>1</p><button>More</button>`,
			`<li><p>Oak</p><p>1</p><button>More</button><li><p>Ash</p><p>2</p><button>More</button>`, `
~ 2 (in "Ash")
~ [e] button "More" near="Ash 2"`},
		{"rows that can't be told apart", rent + rent, rent + rent,
			`[redrawn with new refs: 2 unchanged controls]`},
		{"a dialog comes first", `<p>Idle</p>` + links, `<p>Busy</p>` + links + veil, `
+ heading "Rename"
+ [e] textbox "Name"
+ [e] button "Apply"
~ Busy`},
		{"a dialog goes", links + veil, links, `- heading "Rename" (3 lines)`},
	})
}
