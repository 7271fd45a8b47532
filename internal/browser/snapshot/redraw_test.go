package snapshot

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	tableRow = `<tr><td>%s</td><td><button>Delete</button></td></tr>`
	listItem = `<li>%s <button>Delete</button></li>`
	plainRow = `<div><span>%s</span> <button>Delete</button></div>`
	card     = `<div class="card"><div class="top"><a href="#">%s</a></div><div class="foot">Feb 24 <button>Delete</button></div></div>`
	fieldRow = `<div class="guest">Guest <input aria-label="Name" value="%s"><button>Delete</button></div>`
)

func TestRefsAcrossARedraw(t *testing.T) {
	list := func(names ...any) string { return `<ul>` + each(listItem, names...) + `</ul>` }
	const oak = `near="Oak`
	for _, c := range []struct {
		name, before, after string
		control             []string
		kept                bool
	}{
		{"the same list", list("Oak", "Ash"), list("Oak", "Ash"), []string{oak}, true},
		{"a row arrives", list("Oak", "Ash"), list("Elm", "Oak", "Ash"), []string{oak}, true},
		{"sorted", list("Oak", "Ash"), list("Ash", "Oak"), []string{oak}, true},
		{"the last row left", each(plainRow, "Oak", "Ash"), each(plainRow, "Oak"), []string{oak}, true},
		{"the pointer hides a part of its row", `<li>Oak <b>Feb 24</b><button>Delete</button><li>Ash <button>Delete</button>`,
			`<li>Oak <b hidden>Feb 24</b><button>Delete</button><li>Ash <button>Delete</button>`, []string{oak}, true},
		{"its row goes", list("Oak", "Ash"), list("Ash"), []string{oak}, false},
		{"another row in its place", list("Oak 12", "Ash"), list("Oak 13", "Ash"), []string{oak}, false},
		{"the only row is another", list("Oak"), list("Ash"), []string{"Delete"}, false},
		{"rows that say the same", list("Oak", "Oak"), list("Oak", "Oak"), []string{"Delete"}, false},
		{"one of two equal rows goes", list("Oak", "Oak"), list("Oak"), []string{"Delete"}, false},
		{"a copy of its row arrives", list("Oak", "Ash"), list("Oak", "Oak", "Ash"), []string{oak}, false},
		{"equal rows with ids", each(`<li>Oak <button id="%s">Delete</button>`, "a", "b"), each(`<li>Oak <button id="%s">Delete</button>`, "a", "b"),
			[]string{"Delete"}, true},
		{"another id", `<button id="drop-12">Delete</button>`, `<button id="drop-13">Delete</button>`, []string{"Delete"}, false},
		{"another section", `<h2>Open</h2>` + list("Oak", "Ash"), `<h2>Archived</h2>` + list("Oak", "Ash"), []string{oak}, false},
		{"a count above the list", `<h2>2 left</h2><button>Clear</button>` + list("Oak", "Ash"), `<h2>1 left</h2><button>Clear</button>` + list("Oak"),
			[]string{"Clear"}, true},
		{"a filter above a list", `<h2>Trees</h2><button>Filter</button>` + list("Oak", "Ash", "Elm") + `<p>Page 1</p>`,
			`<h2>Trees</h2><button>Filter</button><p>Nothing found</p>`, []string{"Filter"}, true},
		{"another record", `<h2>Invoice 12</h2><button>Delete</button>`, `<h2>Invoice 13</h2><button>Delete</button>`, []string{"Delete"}, false},
		{"another question", `<div role="dialog"><h2>Sure?</h2><p>Delete Oak?</p><div><button>Yes</button></div></div>`,
			`<div role="dialog"><h2>Sure?</h2><p>Delete Ash?</p><div><button>Yes</button></div></div>`, []string{"Yes"}, false},
		{"another record in an editor", `<input aria-label="Name" value="Oak"><button>Delete</button>`, `<input aria-label="Name" value="Ash"><button>Delete</button>`,
			[]string{"Delete"}, false},
		{"a form is filled", `<h2>Join</h2><input aria-label="Name"><button>Save</button>`,
			`<h2>Join</h2><input aria-label="Name" value="Al"><p>Too short</p><button>Save</button>`, []string{"Save"}, true},
		{"a button of its row is renamed", `<li>Oak <button>Star</button><button>Delete</button><li>Ash <button>Star</button><button>Delete</button>`,
			`<li>Oak <button>Starred</button><button>Delete</button><li>Ash <button>Star</button><button>Delete</button>`, []string{"Delete", oak}, true},
		{"numbered rows move up", numbered(`<li>Guest %d <input aria-label="Name" value="G%[1]d"><button>Delete</button>`, 2),
			`<li>Guest 1 <input aria-label="Name" value="G2"><button>Delete</button>`, []string{"Delete"}, false},
		{"a chip of another card", `<ul><li>Oak<ul><li>Work <button>×</button></ul><li>Ash</ul>`, `<ul><li>Oak<li>Ash<ul><li>Work <button>×</button></ul></ul>`,
			[]string{"×"}, false},
		{"a menu beside another view", `<nav><button>Mail</button><button>Help</button></nav><h1>One</h1>`,
			`<nav><button>Mail</button><button>Help</button></nav><h1>Two</h1>`, []string{"Help"}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			tab := newTab(t)
			tab.look(c.before)
			ref := tab.ref(c.control...)
			was := tab.page.Ref(ref)
			line := tab.look(c.after).Ref(ref)
			if (line != nil) != c.kept || line != nil && (line.Name != was.Name || !strings.HasPrefix(was.Near, line.Near)) {
				t.Errorf("%s is now %v", was, line)
			}
		})
	}
}

// Whatever rows come, go or move, by a redraw or in recycled nodes, a ref is on its own record or nowhere.
func TestARefNeverPassesToAnotherRecord(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	records := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"Oak", "Ash", "Elm", "Bill 1", "Bill 2", "Bill 12"}), 1, 5, rapid.ID)
	for _, format := range []string{tableRow, listItem, plainRow, card, fieldRow} {
		rapid.Check(t, func(r *rapid.T) {
			tab := newTab(t)
			owners := map[string]string{}
			var earlier []string
			for range 4 {
				names := records.Draw(r, "rows")
				var body strings.Builder
				for _, name := range names {
					body.WriteString(strings.Replace(fmt.Sprintf(format, name), "<button", `<button title="`+name+`"`, 1))
				}
				if format == fieldRow && len(names) > 1 && len(names) == len(earlier) {
					continue // one field with another value can't be told from typing
				}
				open := map[string]string{tableRow: "<table>", listItem: "<ul>"}[format]
				for _, line := range tab.look(`<h1>Bills</h1>` + open + body.String()).Lines {
					if line.Role != "button" {
						continue
					}
					name := line.Node.Attr("title")
					owner, known := owners[line.Ref]
					if known && owner != name {
						r.Fatalf("%s: the ref of %s went to %s", format, owner, name)
					}
					if !known && slices.Contains(earlier, name) && len(earlier) > 1 && len(names) > 1 {
						r.Fatalf("%s: %s lost its ref", format, name)
					}
					owners[line.Ref] = name
				}
				earlier = names
			}
		})
	}
}

func TestRefsOutlastALoadingScreen(t *testing.T) {
	tab := newTab(t)
	body := `<ul>` + each(listItem, "Oak", "Ash") + `</ul>`
	tab.refs.Shown(tab.look(body))
	ash := tab.ref("Ash")
	tab.look(`<p>Loading…</p>`)
	if line := tab.look(body).Ref(ash); line == nil || line.Near != "Ash" {
		t.Errorf("Ash's ref is now %v", line)
	}
}

func TestARedrawnPasswordStaysMasked(t *testing.T) {
	tab := newTab(t)
	tab.look(`<input type="password" aria-label="Key" value="s3cret">`)
	same(t, tab.look(`<input aria-label="Key" value="s3cret">`).Render(View{}), `[e] textbox "Key" value="•••"`)
}
