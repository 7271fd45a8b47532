package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// useWatches goes through the Watches page, with real checks of a page whose price it changes.
func useWatches(p *person, c *client) {
	var price atomic.Value
	price.Store("1.299,00 €")
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><h1>Harbour kettle</h1><p>Since 1990<p class=price>%s`, price.Load())
	}))
	defer shop.Close()

	p.click("Watches")
	p.see("No watches yet")
	p.click("New watch")
	p.fill("Name", "kettle")
	p.fill("Address", shop.URL)
	p.fill("The value now", "1.299,00")
	p.choose("Tell me", "below")
	p.fill("Limit", "cheap")
	p.click("Check and add")
	p.advised("Limit", "write the limit like 25")
	p.check("watches-new")
	p.reload()
	p.holds("The value now", "1.299,00")
	p.fill("Limit", "1000")
	p.doubleClick("Check and add")
	p.see("Notifies when it is below 1000.", "1.299,00 €")

	price.Store("949,50 €")
	p.click("Check now")
	p.see("It has changed. Notice for team: kettle is below 1000.", "Condition met", "949,50 € since")
	p.wait(`document.querySelectorAll('.plot circle').length === 2`)
	p.check("watches-plot")
	p.eval(`document.querySelector('.plot [role=slider]').focus()`, nil)
	p.press("ArrowLeft")
	p.see("1.299,00 € since")

	price.Store("&lt;b>Sold out&lt;/b>")
	p.click("Check now")
	p.see("The check failed.", `"<b>Sold out</b>" holds no number`, "Broken")
	p.check("watches-broken")
	p.click("Watches")
	p.see("Nothing is making the scheduled checks", "<b>Sold out</b>")
	p.check("watches-list")
	p.click("kettle")
	p.click("Delete kettle")
	p.click("Delete")
	p.see("No watches yet")
	c.want(http.StatusNotFound, "GET /v1/watches/kettle", nil)
}
