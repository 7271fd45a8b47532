package watch

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// Each case finds an example on one page, and must then read the right value from that page as it later is.
func TestAnExampleLeadsToItsPlace(t *testing.T) {
	card := func(name, price string) string {
		return `<div class=card><h3>` + name + `</h3><span class=price>` + price + `</span></div>`
	}
	onSale := strings.NewReplacer("price", "sale").Replace
	row := func(name, price string) string { return `<tr><td>` + name + `<td><b>` + price + `</b>` }
	const table = `<table><tr><th>Item<th>Price`
	cases := []struct{ name, example, near, now, later, want string }{
		{"by its id", "27.40", "", `<p>127.40<p id=p>$27.40`, `<p>3<p id=p>Sold out`, "Sold out"},
		{"in parts", "1.299,00 €", "", `<p class=cost><b>1.299</b>,<i>00</i>&nbsp;€`, `<p class=cost><b>999</b>,<i>00</i>&nbsp;€`, "999,00 €"},
		{"in prose", "$34.50", "", `<p>Order 1042 is late. The kettle costs $34.50.<p>Hi`, `<p>Order 7 is late. The kettle costs $1,024.00.<p>Hi`, "$1,024.00"},
		{"by its currency", "34.50", "", `<p>Holds 1.7 litres<p>$34.50, 12 in stock`, `<p>Holds 1.7 litres<p>$9.00, sold out`, "9.00"},
		{"by the word after it", "12", "", `<p>Holds 1.7 litres<p>12 left`, `<p>Holds 1.7 litres<p>3 left`, "3"},
		{"by the line above", "12", "", `<p>Holds 1.7 litres<dl><dt>Stock<dd>12<dt>Weight<dd>2</dl>`, `<dl><dt>Weight<dd>2<dt>Stock<dd>3</dl>`, "3"},
		{"by its card", "30", "", card("Pot", "12") + card("Kettle", "30"), card("Kettle", "28") + card("Pot", "30"), "28"},
		{"by its row", "30", "", table + row("Pot", "12") + row("Kettle", "30"), table + row("Kettle", "28") + row("Pot", "30"), "28"},
		{"not by its status", "30", "", table + "<th>Status" + row("Pot", "12<td>fine") + row("Kettle", "30<td>under review"),
			table + "<th>Status" + row("Pot", "12<td>under review") + row("Kettle", "28<td>fine"), "28"},
		{"not by a mark that moves on", "30", "", card("Pot", "12") + onSale(card("Kettle", "30")), onSale(card("Pot", "9")) + card("Kettle", "35"), "nothing on the page fits"},
		{"a product that has gone", "30", "", card("Pot", "12") + card("Kettle", "30"), card("Pot", "12"), "nothing on the page fits"},
		{"shown twice", "30", "", card("Pot", "30") + card("Kettle", "30"), "", `in 2 places: "Pot 30", "Kettle 30"`},
		{"chosen by its neighbour", "30", "kettle", card("Pot", "30") + card("Kettle", "30"), card("Kettle", "28") + card("Pot", "30"), "28"},
		{"chosen by its heading", "30", "Oslo", "<h2>Rome</h2>" + table + row("Kettle", "30") + "</table><h2>Oslo</h2>" + table + row("Kettle", "30"),
			"<h2>Rome</h2>" + table + row("Kettle", "31") + "</table><h2>Oslo</h2>" + table + row("Kettle", "28"), "28"},
		{"words", "sold out", "", `<p>Kettle<p class=stock>Sold out`, `<p>Kettle<p class=stock>3 in stock`, "3 in stock"},
		{"only a part of another number", "7.4", "", `<p>27.40`, "", "not shown"},
	}
	var html atomic.Value
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><meta charset=utf-8><h1>Shop</h1>", html.Load())
	}))
	defer site.Close()
	err := inBrowser(t.Context(), fleettest.Open(t, "", nil).Config, &Spec{}, []string{site.URL}, func(ctx context.Context, j *engine.Job) error {
		show := func(text string) (page *snapshot.Page) {
			html.Store(text)
			j.Session.Navigate(browser.WithWatcher(ctx, &browser.Watcher{Done: func(after browser.Aftermath) { page = after.Page }}), site.URL)
			return page
		}
		for _, c := range cases {
			var found procedure.Reading
			step, err := locate(locator.On(show(c.now)), c.example, c.near)
			if err == nil {
				found, err = procedure.Read(locator.On(show(c.later)), step, nil)
			}
			if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && locator.Fold(found.Values[0]) != locator.Fold(c.want) {
				t.Errorf("%s: %s %s read %q, %v; want %q", c.name, step.From, step.Match, found.Values, err, c.want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
