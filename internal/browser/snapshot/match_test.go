package snapshot

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/selector"
)

// matches gives the ids of the elements that a selector fits.
func matches(t *testing.T, page *Page, target string) string {
	t.Helper()
	steps, err := selector.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	var nodes []*Node
	for _, step := range steps {
		nodes = page.Match(step, nodes)
	}
	var ids []string
	for _, n := range nodes {
		ids = append(ids, n.Attr("id"))
	}
	return strings.Join(ids, " ")
}

func TestMatch(t *testing.T) {
	page := newTab(t).look(`<table><tr><td>Oak<td><button id="a">Buy</button><tr><td>Ash<td><button id="b">Buy</button></table>
		<button id="c">Save</button><button id="d">Save all</button><label>Full name <input id="e"></label>`)
	for target, want := range map[string]string{
		`button "Buy"`: "a b", `button "Buy" near="Ash"`: "b", `button "Save"`: "c", `text=Save all`: "d", `text=Full name`: "e",
		`getByLabel('Full name')`: "e", `role=button >> nth=-1`: "d", `link "Buy"`: "",
	} {
		if got := matches(t, page, target); got != want {
			t.Errorf("%s fits %q, want %q", target, got, want)
		}
	}
}

func TestFindGivesTheRow(t *testing.T) {
	page := newTab(t).look(`<ul>` + each(`<li>%s <button>Buy</button>`, "Oak", "Ash", "Elm") + `</ul>`)
	text, count := page.Find(selector.Like("ash"), 500, 0)
	if same(t, text, "Ash\n[e] button \"Buy\""); count != 1 {
		t.Errorf("%d matches", count)
	}
}

func TestLikeOffersTheSameRowFirst(t *testing.T) {
	page := newTab(t).look(`<ul>` + each(`<li>%s <button>Buy</button>`, "Oak", "Ash") + `</ul>`)
	same(t, page.Like(Former{Role: "button", Name: "Buy", Near: "Ash"})[0].String(), `[e] button "Buy" near="Ash"`)
}

func TestAControlAnswersToItsGlyphToo(t *testing.T) {
	page := newTab(t).look(`<button id="a" title="Close">×</button>`)
	same(t, matches(t, page, `button "Close"`)+matches(t, page, `button "×"`), "aa")
}

func TestFindAndNearKeepToACard(t *testing.T) {
	page := newTab(t).look(`<h1>Two cards</h1>` + each(`<div class="card"><div><button>Hide</button></div><p>%s</p><p>Sleeps four</p><p>Free</p></div>`, "Loft", "Barn"))
	text, _ := page.Find(selector.Like("Barn"), 500, 0)
	same(t, text, "[e] button \"Hide\"\nBarn\nSleeps four\nFree")
	same(t, page.Like(Former{Role: "button", Name: "Hide", Near: "Barn"})[0].Near, "Barn Sleeps four Free")
}
