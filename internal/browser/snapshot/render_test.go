package snapshot

import (
	"strings"
	"testing"
)

func TestABudgetKeepsTheViewport(t *testing.T) {
	page := newTab(t).look(numbered(`<p>Line %d</p>`, 500) + `<div style="position:fixed;top:0;width:60px"><button>Accept</button></div>`)
	text := page.Render(View{Budget: 400})
	if Tokens(text) > 400 || page.Fits(400) || !page.Fits(10_000) {
		t.Errorf("%d tokens", Tokens(text))
	}
	for _, part := range []string{"Line 30\n", `button "Accept"`, "lines below"} {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestALongLineIsCutAndClosed(t *testing.T) {
	text := newTab(t).look(`<p>"` + strings.Repeat("word ", 2000) + `</p>`).Render(View{Budget: 200})
	if Tokens(text) > 200 || !strings.Contains(text, "…\"\n[more: the end of a long line") {
		t.Error(text)
	}
}

func TestDepthAndBoxes(t *testing.T) {
	page := newTab(t).look(`<ul><li>Oak <button>Buy</button></li></ul>`)
	same(t, page.Render(View{Depth: 1, Boxes: true}), "Oak box=0,0,24,20")
}

func TestTheLastPagesMenuIsFolded(t *testing.T) {
	tab := newTab(t)
	menu := `<nav>` + each(`<a href="/%s">%[1]s</a>`, "Home", "Orders", "Stock", "Staff", "Help") + `</nav>`
	first := tab.look(menu + `<h1>Start</h1>`)
	same(t, tab.look(menu+`<h1>Orders</h1>`).Render(View{Since: first}), `
[6 lines as before, usable by name: "Home" … "Help"]
heading "Orders"`)
}

func TestProseLeavesOutWhatWasTyped(t *testing.T) {
	page := newTab(t).look(`<p>Read <a href="/t">the terms</a> first</p><p><input aria-label="Note" value="Shipped"><input aria-label="Account" value="1001"></p>`)
	same(t, page.Prose(func(l *Line) bool { return l.Name == "Note" }), "Read the terms first\nNote Account 1001")
}

func TestTheDigestFollowsContent(t *testing.T) {
	tab := newTab(t)
	first := tab.look(`<button>One</button>`).Digest()
	if tab.look(`<button>One</button>`).Digest() != first || tab.look(`<button>Two</button>`).Digest() == first {
		t.Error("the digest must differ exactly when the content does")
	}
}
