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
