package locator

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
)

// Each control has a mark, data-is, by which the tests know it and which no locator can see.
const (
	oak  = `<tr><td>Oak Lamp<td>12<td><button data-is="oak">Edit</button>`
	xl   = `<tr><td>Oak Lamp XL<td>30<td><button data-is="xl">Edit</button>`
	pine = `<tr><td>Pine Shelf<td>7<td><button data-is="pine">Edit</button>`
	shop = `<table><tr><th>Item<th>Price<th>Action` + oak + xl + pine + `</table>
		<form aria-label="Billing"><input name="city" aria-label="City" data-is="billing"><button id="save" data-is="save">Save</button></form>
		<form aria-label="Shipping"><input name="town" aria-label="City" data-is="shipping"></form>`
)

// pagesOf captures each text as a page of one real browser.
func pagesOf(t *testing.T, texts ...string) (pages []*Page) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<!doctype html>", texts[strings.Count(r.URL.Path, "i")%len(texts)])
	}))
	defer server.Close()
	chromium := browser.New(browser.Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")})
	defer chromium.Close()
	session := chromium.NewSession(browser.SessionOptions{})
	defer session.Close()
	for i := range texts {
		var page *snapshot.Page
		watcher := &browser.Watcher{Done: func(after browser.Aftermath) { page = after.Page }}
		if result := session.Navigate(browser.WithWatcher(t.Context(), watcher), server.URL+"/"+strings.Repeat("i", i)); page == nil {
			t.Fatalf("page %d: %+v", i, result)
		}
		pages = append(pages, On(page))
	}
	return pages
}

// outcome is the mark of the element that a target finds, or "none" or "unsure".
func outcome(p *Page, target Target) string {
	n, _, miss := p.Find(target)
	switch {
	case miss == nil:
		return n.Attr("data-is")
	case miss.Unsure:
		return "unsure"
	}
	return "none"
}

func TestFind(t *testing.T) {
	pages := pagesOf(t, shop,
		strings.NewReplacer(oak+xl+pine, pine+xl+oak, ">Save<", ">Save changes<").Replace(shop),
		strings.NewReplacer(oak, "", ">Save<", ">Delete<").Replace(shop))
	first, reordered, reduced := pages[0], pages[1], pages[2]
	noLabels := func(string) string { return "" }

	t.Run("by what a person writes", func(t *testing.T) {
		for text, want := range map[string]string{
			`button "edit" near="Oak Lamp"`: "oak", `button "Edit" near="Oak Lamp *"`: "xl", `button "Edit" near="Oak"`: "none",
			`button "Edit"`: "unsure", `button "Edit" nth=-1`: "pine", `button "Edit" row=2`: "xl", `button "Sav"`: "none",
			`textbox "City" in="Shipping"`: "shipping", `field=city`: "billing", `link "Save"`: "none", `id=save`: "save",
		} {
			if got := outcome(first, Target{Locator: mustParse(t, text)}); got != want {
				t.Errorf("%s gave %s, want %s", text, got, want)
			}
		}
	})
	t.Run("by a description, after the page has changed", func(t *testing.T) {
		controls := slices.Concat(first.All(Locator{Role: "button"}), first.All(Locator{Role: "textbox"}))
		if len(controls) != 6 {
			t.Fatalf("%d controls", len(controls))
		}
		for _, n := range controls {
			mark, target := n.Attr("data-is"), first.Describe(n, noLabels)
			if outcome(first, target) != mark || outcome(reordered, target) != mark {
				t.Errorf("%s is lost as %+v", mark, target)
			}
			// A row that has gone is not its neighbour, and Delete is not Save although it has the same id.
			want := mark
			if mark == "oak" || mark == "save" {
				want = "none"
			}
			if got := outcome(reduced, target); got != want {
				t.Errorf("%+v gave %s, want %s", target, got, want)
			}
		}
	})
	t.Run("a model's proposal stays in the target's row", func(t *testing.T) {
		target := Target{Locator: mustParse(t, `link "Change" near="Oak Lamp"`)}
		for _, n := range first.All(Locator{Role: "button"}) {
			if err := first.Admits(target, n); (err == nil) != (n.Attr("data-is") == "oak") {
				t.Errorf("%s: %v", n.Attr("data-is"), err)
			}
		}
	})
	t.Run("a cell knows its column", func(t *testing.T) {
		cells := first.All(mustParse(t, `cell column="Price" near="Pine Shelf"`))
		if len(cells) != 1 || NameOf(cells[0]) != "7" || first.Place(cells[0]).ColumnName() != "Price" {
			t.Errorf("%d cells", len(cells))
		}
	})
}
