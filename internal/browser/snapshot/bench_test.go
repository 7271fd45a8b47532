package snapshot

import "testing"

// BenchmarkLook gives the cost of all that errand does with a capture: decode, build, compare and write.
func BenchmarkLook(b *testing.B) {
	const product = `<li><h3><a href="/item/%d">Shelf %[1]d in oak</a></h3><p>Finished in wool, from %[1]d.00</p><button>Add shelf %[1]d</button></li>`
	const order = `<li><h3><a href="/item/%d">Shelf %[1]d in oak</a></h3><p>Finished in wool, from %[1]d.00</p><button>Order</button></li>`
	for _, c := range []struct {
		name, row string
		elements  int
		redrawn   bool
	}{{"200", product, 200, false}, {"20000", product, 20_000, false}, {"twins", order, 20_000, false}, {"redrawn", order, 20_000, true}} {
		b.Run(c.name, func(b *testing.B) {
			tab := newTab(b)
			body := "<ul>" + numbered(c.row, c.elements/5) + "</ul>"
			captures := [2][]byte{tab.capture(body)}
			captures[1] = captures[0]
			if c.redrawn {
				captures[1] = tab.capture(body)
			}
			before := tab.build(captures[0])
			b.ReportAllocs()
			for round := 1; b.Loop(); round++ {
				var capture Capture
				if err := capture.ParseValidJSON(captures[round%2]); err != nil {
					b.Fatal(err)
				}
				docs, _ := capture.Decode()
				docs[0].Identify("load")
				docs[0].Node(1) // as a look does for the focus and the listeners
				page := Build(docs[0], viewWidth, tab.refs)
				Diff(before, page)
				page.Render(View{})
				page.Digest()
				page.Prose(func(*Line) bool { return false })
				page.Ticks()
				before = page
			}
		})
	}
}
