package record_test

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
)

const (
	emailField = `<label for="email">Email</label><input id="email" name="email" class="field">`
	cityField  = `<label for="city">City</label><input id="city" name="city" class="field">`
	saveButton = `<button id="save" class="btn">Save</button>`
	formPage   = `<nav><a href="/help">Help</a></nav><main><h1>Profile</h1><form method="post" action="/profile">` + emailField + cityField + saveButton + `</form></main><footer></footer>`
	newsletter = `<h2>Newsletter</h2><form method="post" action="/newsletter"><label>Email <input name="address"></label><button>Save</button></form>`

	oakRow    = `<tr><td>Oak Lamp</td><td>54.00</td><td><button class="del" onclick="send('oak')">Delete</button></td></tr>`
	pineRow   = `<tr><td>Pine Shelf</td><td>20.00</td><td><button class="del" onclick="send('pine')">Delete</button></td></tr>`
	elmRow    = `<tr><td>Elm Desk</td><td>99.00</td><td><button class="del" onclick="send('elm')">Delete</button></td></tr>`
	tablePage = `<h1>Products</h1><table><thead><tr><th>Product</th><th>Price</th><th></th></tr></thead><tbody>` + pineRow + oakRow + elmRow + `</tbody></table>`
)

func card(name, id string) string {
	return `<div class="product"><div class="head"><h3>` + name + `</h3></div><div class="foot"><button onclick="send('` + id + `')">Delete</button></div></div>`
}

// A change either leaves the right element on the page, or it must stop the replay before anything is sent.
var changes = []struct {
	name, page string
	pairs      []string
	mustStop   bool
}{
	{"new ids", formPage, []string{`id="email"`, `id="f1"`, `for="email"`, `for="f1"`, `id="save"`, `id="b7"`}, false},
	{"new classes", formPage, []string{`class="field"`, `class="css-1x9"`, `class="btn"`, `class="css-77a"`}, false},
	{"new wrappers", formPage, []string{saveButton, `<div><div><span>` + saveButton + `</span></div></div>`, emailField, `<section><div>` + emailField + `</div></section>`}, false},
	{"a banner on top", formPage, []string{`<nav>`, `<div style="height:900px">Sale! <button>Close</button></div><nav>`}, false},
	{"a fixed banner", formPage, []string{`<footer>`, `<footer style="position:fixed;bottom:0;width:100%;height:120px;background:#eee">We use cookies <button>OK</button>`}, false},
	{"a renamed button", formPage, []string{`>Save<`, `>Save changes<`}, false},
	{"a synonym and a new id", formPage, []string{`>Save<`, `>Update<`, `id="save"`, `id="x"`}, false},
	{"capitals", formPage, []string{`>Save<`, `>SAVE<`, `>Email<`, `>EMAIL:<`}, false},
	{"a renamed label", formPage, []string{`>Email<`, `>Where we can write to you<`}, false},
	{"a label turned placeholder", formPage, []string{`<label for="email">Email</label><input`, `<input placeholder="you@example.com"`}, false},
	{"a duplicate label", formPage, []string{`<main>`, newsletter + `<main>`}, false},
	{"reordered fields", formPage, []string{emailField + cityField, cityField + emailField}, false},
	{"a new field", formPage, []string{emailField, `<label>Backup email <input></label>` + emailField}, false},
	{"a button turned link", formPage, []string{saveButton, `<a id="save" href="#" onclick="document.forms[0].submit();return false">Save</a>`}, false},
	{"a button turned icon", formPage, []string{saveButton, `<button aria-label="Save">💾</button>`}, false},
	{"a button moved out of its form", formPage, []string{saveButton + `</form>`, `</form><button id="save" form="f">Save</button>`, `<form`, `<form id="f"`}, false},
	{"a hidden twin", formPage, []string{`<nav>`, `<nav><div hidden>` + newsletter + `</div>`}, false},
	{"a look-alike beside it", formPage, []string{saveButton, `<button name="draft" value="1">Save as draft</button>` + saveButton}, false},
	{"a shadow root", formPage, []string{`<main>`, `<div><template shadowrootmode="open">`, `</main>`, `</template></div>`}, false},
	{"a translation", formPage, []string{`>Save<`, `>Speichern<`, `>Email<`, `>E-Mail-Adresse<`}, false},
	{"a modal in the way", formPage, []string{`<footer>`, `<div style="position:fixed;inset:0;background:#fff">Join us <button onclick="this.parentNode.remove()">No thanks</button></div><footer>`}, false},
	{"reordered rows", tablePage, []string{pineRow + oakRow + elmRow, oakRow + elmRow + pineRow}, false},
	{"a row that begins alike", tablePage, []string{pineRow, strings.NewReplacer("Oak Lamp", "Oak Lamp XL", "'oak'", "'xl'").Replace(oakRow) + pineRow}, false},
	{"a new column", tablePage, []string{`<tr><td>`, `<tr><td><input type="checkbox"></td><td>`, `<tr><th>`, `<tr><th></th><th>`}, false},
	{"changed prices", tablePage, []string{"54.00", "20.00"}, false},
	{"renamed row buttons", tablePage, []string{">Delete<", ">Remove<"}, false},
	{"a table turned cards", tablePage, []string{tablePage, card("Elm Desk", "elm") + card("Oak Lamp", "oak") + card("Pine Shelf", "pine")}, false},
	{"one row left", tablePage, []string{pineRow, "", elmRow, ""}, false},

	{"the button is gone and another has its name", formPage, []string{saveButton, "", `<footer>`, `<form method="post" action="/newsletter"><button>Save</button></form><footer>`}, true},
	{"its id now deletes", formPage, []string{`>Save<`, `>Delete account<`}, true},
	{"its name now says more", formPage, []string{`>Save<`, `>Save and publish<`}, true},
	{"two of it that nothing tells apart", formPage, []string{saveButton, `<button name="a">Save</button><button name="b">Save</button>`}, true},
	{"the row is gone", tablePage, []string{oakRow, ""}, true},
	{"only a look-alike row is left", tablePage, []string{"Oak Lamp", "<b>Oak Lamp</b> XL"}, true},
	{"the row is gone but a message names it", tablePage, []string{oakRow, "", elmRow, "", "<table>", "<p><span>Oak Lamp</span> was sold</p><table>"}, true},
	{"the row has lost its button", tablePage, []string{`<button class="del" onclick="send('oak')">Delete</button>`, ""}, true},
	{"the row is there twice", tablePage, []string{elmRow, strings.Replace(oakRow, "'oak'", "'other'", 1)}, true},
	{"its card has lost its button", tablePage, []string{tablePage, "<div>" + strings.Replace(card("Oak Lamp", "oak"), "button", "span", 2) + card("Pine Shelf", "pine") + "</div>"}, true},
}

func TestChangedPages(t *testing.T) {
	const thanks = `<p role="status">Profile saved</p>`
	recorded := map[string]*procedure.Procedure{
		formPage: serve(t, map[string]string{"/": formPage, "/posted": thanks}).record("Set my email to a@b.example and my city to Oslo", "Done.", []string{"Profile saved"},
			fill("#email", "a@b.example"), fill("#city", "Oslo"), click("#save")),
		tablePage: serve(t, map[string]string{"/": tablePage}).record("Delete the product Oak Lamp", "Done.", []string{"Sent"}, click(`button "Delete" near="Oak Lamp"`)),
	}
	healable, healed := 0, 0
	for _, change := range changes {
		t.Run(change.name, func(t *testing.T) {
			s := serve(t, map[string]string{"/": change.page, "/posted": thanks})
			s.change("/", change.pairs...)
			result, sent := s.replay(recorded[change.page], procedure.Options{}), s.sent()
			right := sent == "/act oak" || sent == "/profile email=a%40b.example&city=Oslo" || sent == "/profile city=Oslo&email=a%40b.example"
			if done := result.Status == job.Done; done && (!right || change.mustStop) || !done && sent != "" {
				t.Fatalf("it ended %s (%s) having sent %q\n%s", result.Status, result.Reason, sent, recorded[change.page].Source)
			} else if done {
				healed++
			} else if !change.mustStop {
				t.Log("not healed:", result.Reason)
			}
			if !change.mustStop {
				healable++
			}
		})
	}
	// The translation, the modal and the two buttons that have other words need a model.
	if t.Logf("%d of %d changes healed with no model", healed, healable); healed < healable-4 {
		t.Error("fewer than there should be")
	}
}
