package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

func TestAnActionWaitsForWhatItStarted(t *testing.T) {
	causes := map[string]string{
		"timers":    `setTimeout(() => setTimeout(() => setTimeout(done, 350), 350), 350)`,
		"debounce":  `setTimeout(() => fetch('/slow').then((r) => r.text()).then(() => setTimeout(done, 100)), 300)`,
		"xhr":       `const x = new XMLHttpRequest(); x.open('GET', '/slow'); x.onload = done; x.send()`,
		"slow body": `fetch('/drip').then((r) => r.text()).then(done)`,
		"module":    `import('/module.js').then(done)`,
		"animation": `this.animate({translate: '90px'}, 600).finished.then(done)`,
		"frames":    `let n = 0; const step = () => ++n < 20 ? requestAnimationFrame(step) : done(); step()`,
		"interval":  `let n = 0; const id = setInterval(() => ++n === 6 && (clearInterval(id), done()), 100)`,
		"worker":    `w.onmessage = done; w.postMessage(0)`,
		"observer":  `new IntersectionObserver(done).observe(this)`,
	}
	html := `<script>let name; const done = () => say('finished ' + name);
		const w = new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(postMessage, 200, 1)'])))</script>`
	for name, script := range causes {
		// Each shows something at once, so that only settling, and no second look, can catch the end.
		html += fmt.Sprintf(`<button onclick="name = this.textContent; say('begun'); %s">%s</button>`, script, name)
	}
	s := visit(t, pages{"/": strings.ReplaceAll(html, "name", "cause"),
		"/drip": func(w http.ResponseWriter, _ *http.Request) {
			w.(http.Flusher).Flush()
			time.Sleep(500 * time.Millisecond)
			fmt.Fprint(w, "late")
		},
		"/module.js": func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(400 * time.Millisecond)
			w.Header().Set("Content-Type", "text/javascript")
		},
	})
	for name := range causes {
		if r := s.Click(t.Context(), fmt.Sprintf("button %q", name), Click{}); !strings.Contains(r.Body, "finished "+name) || strings.Contains(r.Text(), "[pending]") {
			t.Errorf("%s: %s", name, r.Text())
		}
	}
}

func TestThePagesOwnWorkIsNotTheActions(t *testing.T) {
	s := visit(t, pages{"/": `<p id="clock">0</p><button>Dead</button><button onclick="say('live')">Live</button><button onclick="wanted = true">Queued</button><p id="q"></p><script>
		let wanted, ticks = 0;
		setInterval(() => { $('clock').textContent = ++ticks; }, 5);
		setInterval(() => { if (wanted) $('q').textContent = 'picked up'; }, 100);
		(function poll() { setTimeout(() => { fetch('/slow'); poll(); }, 200); })();
		new EventSource('/gate')</script>`})
	s.click("Dead", "unchanged", "![pending]")
	s.click("Live", "changed", "+ live", "![pending]")
	s.click("Queued", "changed", "+ picked up")
}

func TestWhatIsStillPendingIsNamedAndReportedLater(t *testing.T) {
	s := visit(t, pages{"/": `<button onclick="say('Working'); fetch('/gate', {method: 'POST'}).then(() => say('Stored'))">Save</button>`})
	s.click("Save", "changed", "[pending] still waiting for POST /gate", "no answer yet")
	if s.last.Write != WriteFailed {
		t.Errorf("a write of unknown fate counts as %q", s.last.Write)
	}
	s.release()
	s.want(s.Wait(t.Context(), Wait{Text: "Stored"}), "changed", "[late] POST /gate → 200", "~ Stored")
	if s.last.Write != WriteSent {
		t.Errorf("the late answer counts as %q", s.last.Write)
	}
	s.got("POST /gate", 1)
	s.want(s.Wait(t.Context(), Wait{TextGone: "Stored", Time: 50 * time.Millisecond}), "failed", "in vain")
}

func TestADelayedSaveThatFailsIsReportedOnce(t *testing.T) {
	s := visit(t, pages{"/": `<button onclick="say('Edited')">Edit</button>`})
	s.click("Edit", "changed", "![late]")
	save := cdp.Params{"expression": `fetch('/nowhere', {method: 'POST'}).then((reply) => reply.text())`, "awaitPromise": true}
	if err := s.current.root.call(t.Context(), "Runtime.evaluate", save, nil); err != nil {
		t.Fatal(err)
	}
	for _, reported := range []bool{true, false} {
		if text := s.Snapshot(t.Context(), View{}).Text(); strings.Contains(text, "[late] POST /nowhere → 404") != reported {
			t.Errorf("reported should be %t in %s", reported, text)
		}
	}
}

func TestAToastIsNotWaitedAway(t *testing.T) {
	s := visit(t, pages{"/": `<button onclick="$('t').hidden = false; setTimeout(() => $('t').hidden = true, 1800)">Copy</button><p id="t" hidden>Copied to clipboard</p>`})
	s.click("Copy", "changed", `[briefly] "Copied to clipboard"`)
	if !strings.Contains(s.last.Page.Prose, "Copied to clipboard") {
		t.Errorf("it can't serve as evidence: %q", s.last.Page.Prose)
	}
}

func TestLoading(t *testing.T) {
	s := visit(t, pages{
		"/":      `<a href="/parts">Parts</a><a href="/shell">Shell</a><a href="#" onclick="return true">Nowhere</a>`,
		"/shell": `<p id="out">Loading…</p><script>setTimeout(() => say('Twelve orders'), 1200)</script>`,
		"/parts": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<!doctype html><p>First", strings.Repeat(" ", 2048))
			w.(http.Flusher).Flush()
			time.Sleep(500 * time.Millisecond)
			fmt.Fprint(w, "<p>Last")
		},
	})
	ctx := t.Context()
	s.want(s.Back(ctx), "failed", "no page to go back to")
	s.click("Nowhere", "unchanged")
	s.click("Parts", "navigated", "Last")
	s.want(s.Back(ctx), "navigated", `link "Shell"`)
	s.click("Shell", "navigated", "Twelve orders")
	s.want(s.Navigate(ctx, "/none"), "navigated", "HTTP 404")
	s.want(s.Navigate(ctx, "javascript:alert(1)"), "failed", "can't be opened")
	s.want(s.Navigate(ctx, "http://"), "failed", "not a web address")
}

func TestASlowFrameDoesNotHoldThePage(t *testing.T) {
	var s *site
	s = serve(t, pages{"/": `<button onclick="say('on')">Go</button><iframe src="{{other}}/late"></iframe>`, "/late": func(w http.ResponseWriter, _ *http.Request) {
		if response, err := http.Get(s.url + "/gate"); err == nil {
			response.Body.Close()
		}
		fmt.Fprint(w, "<!doctype html><button>Arrived</button>")
	}}).in(shared, SessionOptions{})
	s.open("/")
	s.want(s.last, "navigated", "iframe loading", "[pending]")
	s.click("Go", "changed", "+ on", "![pending]")
	s.release()
	s.wait("Arrived")
}

func TestScrolling(t *testing.T) {
	s := visit(t, pages{"/": `<body style="margin:0;overflow:hidden"><div id="feed" style="height:100vh;overflow:auto" onscroll="if (this.scrollTop > 900 && !$('more')) this.insertAdjacentHTML('beforeend', '<p id=more>More posts')">
		<p style="height:2000px">Posts</p><p>Old</p></div>`})
	s.want(s.last, "navigated", "pane scrolled=0%")
	s.want(s.Scroll(t.Context(), "", "up", 0), "unchanged", "That is the end")
	s.want(s.Scroll(t.Context(), "", "bottom", 0), "changed", "now at 100%", "+ More posts")
}

func TestParseURL(t *testing.T) {
	for given, want := range map[string]string{
		"example.com/a": "https://example.com/a", "localhost:3000": "http://localhost:3000", "127.0.0.1/x": "http://127.0.0.1/x", " http://a/100% ": "http://a/100%",
		"chrome://settings": "", "mailto:a@example.com": "", "two words": "", "": "", "view-source:http://a": "",
	} {
		if got, _ := ParseURL(given); got != want {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}

func TestReadingAFileIsWaitedFor(t *testing.T) {
	s := visit(t, pages{"/": `<script>const large = new Blob(Array(40).fill(new Uint8Array(1 << 20)))</script>
		<button onclick="say('Reading'); large.arrayBuffer().then(() => say('by promise'))">Promise</button>
		<button onclick="say('Reading'); const reader = new FileReader(); reader.onload = () => say('by reader'); reader.readAsArrayBuffer(large)">Reader</button>`})
	s.click("Promise", "changed", "by promise", "![pending]")
	s.click("Reader", "changed", "by reader", "![pending]")
}
