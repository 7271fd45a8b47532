package browser

import (
	"bytes"
	"image"
	"image/color"
	"strings"
	"testing"
)

func TestClicksLandOnTheirTarget(t *testing.T) {
	const hit = `onclick="say('hit'); return false"`
	cases := map[string]string{
		"wrapped":      `<p style="width:20ch;font:16px/40px monospace">Please do read our <a href="#" id="t" ` + hit + `>a b</a> and <a href="#" onclick="say('wrong')">the other one</a></p>`,
		"far-down":     `<div style="height:3000px"></div><a href="#" id="t" ` + hit + `>Far</a>`,
		"empty-box":    `<a href="#" id="t" ` + hit + `><span style="float:right">Floated</span></a>`,
		"contents":     `<div id="t" style="display:contents" ` + hit + `><b>No box</b></div>`,
		"under-header": `<div style="position:fixed;inset:0 0 auto;height:450px;background:#eee" onclick="say('wrong')"></div><div style="height:900px"></div><button id="t" ` + hit + `>Low</button><div style="height:2000px"></div>`,
		"half-covered": `<button id="t" style="width:200px" ` + hit + `>Wide</button><div style="position:absolute;inset:0 auto auto 0;width:150px;height:60px" onclick="say('wrong')"></div>`,
		"row":          `<div id="t" style="width:300px;text-align:center" ` + hit + `>Row <button onclick="say('wrong'); event.stopPropagation()" style="width:200px">Delete</button></div>`,
		"sideways":     `<div style="width:200px;overflow:auto"><div style="width:3000px;text-align:right"><button id="t" ` + hit + `>Right</button></div></div>`,
		"smooth":       `<style>html{scroll-behavior:smooth}</style><div style="height:3000px"></div><button id="t" ` + hit + `>Far</button>`,
		"svg":          `<svg width="200" height="200"><circle id="t" cx="100" cy="100" r="80" fill="none" stroke="red" stroke-width="14" ` + hit + `/></svg>`,
	}
	served := pages{"/": ""}
	for name, html := range cases {
		served["/"+name] = html
	}
	s := visit(t, served)
	for name := range cases {
		s.open("/" + name)
		if r := s.Click(t.Context(), "#t", Click{}); r.Outcome != Changed || !strings.Contains(r.Body, "+ hit") {
			t.Errorf("%s: %s", name, r.Text())
		}
	}
}

func TestClicksThatCannotWorkFail(t *testing.T) {
	s := visit(t, pages{"/": `<button style="position:fixed;bottom:20px" onclick="say('wrong')">Buy</button>
		<div style="position:fixed;inset:auto 0 0;height:90px;background:#eee">We use cookies <button onclick="this.parentNode.remove()">Reject</button></div>
		<button disabled>Send</button><div role="button" aria-disabled="true" onclick="say('wrong')">Next</div><button>Dead</button>
		<button onmouseover="$('trap').hidden = false" onclick="say('wrong')">Lure</button>
		<div id="trap" hidden style="position:fixed;inset:0 0 auto;height:200px" onclick="say('wrong')">Advert</div>`})
	s.shows(`button "Buy" covered`)
	s.click("Buy", "failed", `covered by div "We use cookies Reject"`, `] button "Reject"`)
	s.click("Send", "failed", "is disabled")
	s.click("Next", "failed", "is disabled")
	s.click("Dead", "unchanged", "Try another element")
	s.click("Lure", "failed", "covered")
	s.shows("!wrong")
}

func TestAButtonThatSlipsAwayIsNotReportedAsClicked(t *testing.T) {
	s := visit(t, pages{"/": `<input id="i" onblur="$('e').hidden = false"><p id="e" hidden style="height:80px">Too short</p><p><button onclick="say('saved')">Save</button></p>`})
	s.fill("#i", "x", "changed")
	s.click("Save", "failed", "was not clicked", "+ Too short", "!saved")
	s.click("Save", "changed", "+ saved")
}

func TestButtonsAndModifiers(t *testing.T) {
	s := visit(t, pages{"/": `<button ondblclick="say('double')" oncontextmenu="say('menu'); return false" onclick="event.shiftKey && say('shift')">B</button>
		<div class="tile" onclick="this.classList.toggle('lit')">Tile</div>`})
	s.want(s.Click(t.Context(), "button", Click{Double: true}), "changed", "double")
	s.want(s.Click(t.Context(), "button", Click{Button: "right"}), "changed", "menu")
	s.want(s.Click(t.Context(), "button", Click{Modifiers: []string{"Shift"}}), "changed", "shift")
	s.click("Tile", "changed", `(class "lit" added)`)
}

func TestFramesAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1, 2} {
		s := serve(t, pages{
			"/":       `<div style="height:900px"></div><iframe src="{{other}}/middle" style="border:20px solid;padding:9px;width:500px;height:300px;transform:scale(.7) rotate(5deg)"></iframe>`,
			"/middle": `<iframe src="/same" style="margin:40px;zoom:1.2"></iframe>`,
			"/same":   `<iframe src="{{site}}/inner" style="height:90px;width:220px"></iframe>`,
			"/inner":  `<button onclick="say('wrong')">A</button><button onclick="say('hit ' + $('i').value)">B</button><button onclick="say('wrong')">C</button><input id="i" aria-label="Seat" size="3">`,
		}).in(shared, SessionOptions{Device: Device{Scale: scale}})
		s.open("/")
		s.wait("Seat")
		s.fill(`textbox "Seat"`, "4C", "changed")
		s.click(`button "B"`, "changed", "+ hit 4C")
	}
}

func TestAFrameUnderACoverIsNotClicked(t *testing.T) {
	s := visit(t, pages{"/": `<iframe src="{{other}}/f"></iframe><div style="position:fixed;inset:0" onclick="say('wrong')">Subscribe</div>`, "/f": `<button>Pay</button>`})
	s.wait("Pay")
	s.click(`button "Pay"`, "failed", `covered by clickable "Subscribe"`, "!wrong")
}

func TestDrag(t *testing.T) {
	s := visit(t, pages{"/": `<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
		<div id="one" style="touch-action:none;user-select:none;height:40px">One</div><div id="two" style="height:40px">Two</div><div style="height:2000px"></div>
		<div id="bin" style="height:80px" ondragover="return false" ondrop="say('binned ' + event.dataTransfer.getData('text')); return false">Bin</div>
		<script>let held; $('one').onpointerdown = () => held = true; $('two').onpointerup = () => held && $('two').after($('one'))</script>`})
	s.want(s.Drag(t.Context(), "#one", "#two"), "changed", "moved")
	s.want(s.Drag(t.Context(), "#card", "#bin"), "changed", "+ binned card")
	s.want(s.Drop(t.Context(), "#bin", nil, map[string]string{"text/plain": "note"}), "changed", "binned note")
	s.want(s.Drop(t.Context(), "#two", nil, map[string]string{"text/plain": "note"}), "failed", "takes no such drop")
}

func TestScreenshotsAndCoordinatesAgree(t *testing.T) {
	for _, scale := range []float64{1, 2.5} {
		s := serve(t, pages{"/": `<body style="margin:0"><div style="height:1000px"></div><canvas id="c" width="900" height="600"></canvas><button>Help</button><div style="height:20000px"></div><script>
			const paint = (colour) => { const g = $('c').getContext('2d'); g.fillStyle = colour; g.fillRect(700, 300, 6, 6); };
			paint('#f00'); scrollTo(0, 1000);
			$('c').onclick = (e) => Math.abs(e.offsetX - 703) < 4 && Math.abs(e.offsetY - 303) < 4 && paint('#00f');</script>`}).in(shared, SessionOptions{Device: Device{Scale: scale}})
		s.open("/")
		s.want(s.last, "navigated", "[canvas]")
		picture := func(shot Shot) image.Image {
			r := s.Screenshot(t.Context(), shot)
			if s.last = r; r.Err != nil {
				t.Fatal(r.Text())
			}
			decoded, _, err := image.Decode(bytes.NewReader(r.File.Data))
			if err != nil {
				t.Fatal(err)
			}
			return decoded
		}
		marked := picture(Shot{Refs: true})
		if got := color.RGBAModel.Convert(marked.At(703, 303)); marked.Bounds().Dx() != 1280 || got != (color.RGBA{255, 0, 0, 255}) {
			t.Fatalf("at scale %g the picture is %v, and the dot %v", scale, marked.Bounds(), got)
		}
		s.ref(`button "Help"`)
		s.want(s.ClickAt(t.Context(), Point{X: 100, Y: 100}, Click{}), "unchanged")
		s.want(s.ClickAt(t.Context(), Point{X: 703, Y: 303}, Click{}), "changed", "[picture]")
		s.want(s.ClickAt(t.Context(), Point{X: 2000, Y: 10}, Click{}), "failed", "outside the viewport")
		if size := picture(Shot{Target: "#c"}).Bounds().Size(); size != image.Pt(900, 600) {
			t.Errorf("the canvas came out as %v", size)
		}
		s.want(s.Wheel(t.Context(), &Point{X: 50, Y: 50}, 0, 300), "changed")
		if scale == 1 {
			if height := picture(Shot{FullPage: true}).Bounds().Dy(); height > 8000 || !strings.Contains(s.last.Text(), "[cut]") {
				t.Errorf("a tall page gave %d pixels: %s", height, s.last.Text())
			}
		}
	}
}

func TestAShapeThatAScriptMovesIsClickedAtRest(t *testing.T) {
	s := visit(t, pages{"/": `<svg width="900" height="200"><rect id="r" role="button" aria-label="Go" width="400" height="100" onclick="say(left ? 'in flight' : 'at rest')"/></svg>
		<script>var left = 0; setInterval(() => left && $('r').setAttribute('transform', 'translate(' + --left + ')'), 4)</script>`})
	s.quietly(`left = 150; $('r').setAttribute('transform', 'translate(150)')`)
	s.click(`button "Go"`, "changed", "at rest")
}
