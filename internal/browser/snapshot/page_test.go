package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestMalformedCapturesAreRefused(t *testing.T) {
	const node = `"nodeType":[9,1],"nodeName":[0,0],"nodeValue":[0,0],"backendNodeId":[1,2],"attributes":[[],[]]`
	for _, data := range []string{
		`{}`, `null`, `{"documents":[7]}`, `{"documents":[{"nodes":{"parentIndex":["a"]}}]}`, `{"strings":{}}`,
		`{"documents":[{"nodes":{"parentIndex":[-1]}}]}`,
		`{"documents":[{"nodes":{"parentIndex":[-1,1],` + node + `}}]}`,
		`{"documents":[{"nodes":{"parentIndex":[-1,0],` + node + `},"layout":{"nodeIndex":[5],"styles":[[]],"bounds":[[0,0,1,1]],"text":[-1]}}]}`,
	} {
		var capture Capture
		err := capture.ParseValidJSON([]byte(data))
		if err == nil {
			_, err = capture.Decode()
		}
		if err == nil {
			t.Errorf("%s was decoded", data)
		}
	}
}

func TestACaptureMayHaveSpacesAndUnknownFields(t *testing.T) {
	tab := newTab(t)
	var spaced bytes.Buffer
	unknown := `{"new":{"a":[[],[1]],"b":["]}",{}],"c":[[2,3]],"d":null},`
	if err := json.Indent(&spaced, append([]byte(unknown), tab.capture(`<button>Go</button>`)[1:]...), "", " "); err != nil {
		t.Fatal(err)
	}
	same(t, tab.build(spaced.Bytes()).Render(View{}), `[e] button "Go"`)
}

func TestTablesRepeatMergedCells(t *testing.T) {
	page := newTab(t).look(`<table><caption>Stock</caption><tr><th rowspan="2">Oak<td colspan="2">none<tr><td>3<td><input value="4"></table>`)
	same(t, fmt.Sprint(page.Tables(nil)), `[{Stock [[Oak none none] [Oak 3 4]]}]`)
}

func TestInfoSortsControlsByKind(t *testing.T) {
	page := newTab(t).look(`<form action="go" method="post"><input name="q" aria-label="Words" value="oak"><button>Go</button></form><a href="/x">Next</a>`)
	info := page.Info(page.Lines)
	form := info.Forms[0]
	got := []string{form.Method, form.Action, form.Fields[0].Field, form.Fields[0].Value, info.Buttons[0].Name, info.Links[0].URL}
	same(t, strings.Join(got, " "), "POST https://shop.example/go q oak Go https://shop.example/x")
}

func TestMaskReachesTextAndAttributes(t *testing.T) {
	tab := newTab(t)
	d := tab.look(`<p>Key s3cret</p><button aria-label="Copy s3cret"></button>`).Document
	d.Mask(strings.NewReplacer("s3cret", Masked).Replace)
	same(t, Build(d, viewWidth, tab.refs).Render(View{}), "Key •••\n[e] button \"Copy •••\"")
}

func TestWalls(t *testing.T) {
	const login = `<input aria-label="User"><input type="password" aria-label="Password">`
	for _, c := range []struct {
		html    string
		arrival Arrival
		wall    Wall
		whole   bool
	}{
		{`<p>Verify you are human</p>`, Arrival{}, Challenge, true},
		{`<p>Verify you are human, they say.</p>` + numbered(`<p>Paragraph %d of an article about walls</p>`, 40), Arrival{}, "", false},
		{`<div class="g-recaptcha" style="height:70px"></div>`, Arrival{}, Captcha, true},
		{login + `<div class="g-recaptcha" style="height:70px"></div>`, Arrival{}, Captcha, false},
		{login, Arrival{Asked: "https://shop.example/orders"}, Login, true},
		{login, Arrival{Asked: "https://shop.example/login"}, "", false},
	} {
		if wall, whole := newTab(t).look(c.html).Wall(c.arrival); wall != c.wall || whole != c.whole {
			t.Errorf("%.60s: got %q, whole %t", c.html, wall, whole)
		}
	}
}

func TestSecuritySignals(t *testing.T) {
	for html, want := range map[string]string{
		`<p>Too many requests</p>`:                   "it says that there have been too many requests",
		`<label>Verification code <input></label>`:   "it asks for a second factor",
		`<p>We sent a verification code at noon</p>`: "",

		`<label>Bestätigungscode <input autocomplete="one-time-code" inputmode="numeric"></label>`: "it asks for a second factor",
		`<label>Name <input autocomplete="one-time-code"></label>`:                                 "",
	} {
		same(t, newTab(t).look(html).SecuritySignal(200), want)
	}
}

func TestAnAppThatHasNotDrawn(t *testing.T) {
	const script = `<script src="/app.js"></script>`
	for html, want := range map[string]bool{
		`<div id="root"></div>` + script:                                      true,
		`<header>Budget <button>Help</button></header><main></main>` + script: true,
		`<p>Wird geladen…</p>` + script:                                       true,
		`<div id="root"></div>`:                                               false,
		`<h1>Thank you</h1>` + script:                                         false,
		`<p>Loading…</p><input aria-label="Search">` + script:                 false,
	} {
		if page := newTab(t).look(html); (page.IsBareApp() && page.ShowsNoContent()) != want {
			t.Errorf("%s: want %t", html, want)
		}
	}
}
