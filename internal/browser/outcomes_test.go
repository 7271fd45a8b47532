package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
)

func TestDialogs(t *testing.T) {
	s := visit(t, pages{"/": `<form method="post" action="/gone" onsubmit="return confirm('Delete it?')"><button>Delete</button></form>
		<button onclick="setTimeout(() => say(prompt('Name?', 'Al') + (alert('Thanks'), '')))">Ask</button>
		<button onclick="onbeforeunload = (e) => e.preventDefault(); say('dirty')">Edit</button>`, "/gone": `<h1>Deleted</h1>`})
	ctx := t.Context()
	s.want(s.AnswerDialog(ctx, true, ""), "failed", "no dialog is open")
	s.click("Ask", "changed", `[dialog] prompt "Name?" default="Al"`)
	s.click("Delete", "failed", "must be answered first", "[dialog]")
	s.want(s.Tabs(ctx), "[dialog]", "(current)")
	s.want(s.AnswerDialog(ctx, true, "Bo"), "changed", `[dialog] alert "Thanks"`)
	s.want(s.AnswerDialog(ctx, true, ""), "changed", "+ Bo")
	s.click("Delete", "changed", `confirm "Delete it?"`)
	s.want(s.AnswerDialog(ctx, false, ""), "changed", "!Deleted")
	s.got("POST /gone", 0)
	s.click("Delete", "changed", "[dialog]")
	s.want(s.AnswerDialog(ctx, true, ""), "submitted", "POST /gone → 200", "Deleted")

	s.open("/")
	s.click("Edit", "changed")
	s.want(s.Navigate(ctx, "/gone"), "changed", "[dialog] beforeunload")
	s.want(s.AnswerDialog(ctx, false, ""), "changed", "!Deleted")
	s.want(s.Navigate(ctx, "/gone"), "changed", "[dialog] beforeunload")
	s.want(s.AnswerDialog(ctx, true, ""), "navigated", "Deleted")
}

func TestTabs(t *testing.T) {
	s := visit(t, pages{
		"/":      `<a href="/terms" target="_blank">Terms</a><a href="/terms">Plain</a><button onclick="open('{{other}}/popup', '', 'width=300')">Connect</button><script>onmessage = (e) => say(e.data)</script>`,
		"/terms": `<title>Our terms</title><button>Agree</button>`,
		"/popup": `<button onclick="opener.postMessage('granted', '*'); window.close()">Allow</button>`,
	})
	ctx := t.Context()
	connect := s.ref(`button "Connect"`)
	s.click("Terms", "changed", "[tab] opened as 1: "+s.url+"/terms")
	s.want(s.SelectTab(ctx, 1), "navigated", "[tab] now on 1", `button "Agree"`)
	s.click(connect, "failed", "is in tab 0")
	s.want(s.CloseTab(ctx, -1), "changed", "closed", "[tab] now on 0", `link "Terms"`)
	s.click(connect, "changed", "[tab] opened as 1: "+s.other+"/popup")
	s.want(s.SelectTab(ctx, 1), "navigated")
	s.click("Allow", "changed", "[tab] now on 0")
	s.wait("granted")
	s.want(s.Click(ctx, "Plain", Click{Modifiers: []string{"ControlOrMeta"}}), "changed", "[tab] opened as 1")
	s.want(s.NewTab(ctx, s.url+"/terms"), "navigated", "[tab] now on 2", "!about:blank")
	s.want(s.Navigate(ctx, s.url), "navigated: opened\n")
	s.want(s.SelectTab(ctx, 7), "failed", "numbered 0 to 2")
}

func TestDownloads(t *testing.T) {
	s := visit(t, pages{
		"/":        `<a href="/file">Direct</a><a href="/file" target="_blank">Blank</a><a href="/waiting">Via page</a><a href="data:,made" download="../made.txt">Made</a>`,
		"/waiting": `<p>Your download starts now</p><script>setTimeout(() => location = '/file', 50)</script>`,
		"/file": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
			fmt.Fprint(w, "a,b")
		},
	})
	saved := func(name, content string) {
		t.Helper()
		if paths := s.last.Downloads; len(paths) != 1 || !strings.HasPrefix(paths[0], s.options.Downloads) || !strings.HasSuffix(paths[0], name) {
			t.Fatalf("want %s, got %s", name, s.last.Text())
		}
		if data, err := os.ReadFile(s.last.Downloads[0]); string(data) != content {
			t.Fatalf("%s holds %q (%v)", name, data, err)
		}
	}
	s.click("Direct", "changed", "[download] saved as")
	saved("report.csv", "a,b")
	s.want(s.Navigate(t.Context(), "/file"), "changed")
	saved("report (1).csv", "a,b")
	s.click("Blank", "changed")
	saved("report (2).csv", "a,b")
	s.click("Made", "changed")
	saved("made.txt", "made")
	s.click("Via page", "navigated", "Your download starts now")
	saved("report (3).csv", "a,b")
}

func TestWalls(t *testing.T) {
	const login = `<form><input aria-label="User"><input type="password" aria-label="Password"><button>Sign in</button></form>`
	const widget = `<iframe title="reCAPTCHA" src="/recaptcha/anchor" height="78"></iframe>`
	s := visit(t, pages{
		"/": `<a href="/account">Account</a><a href="/account">Log in</a>`, "/signin": login,
		"/account":          func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/signin", http.StatusFound) },
		"/recaptcha/anchor": `<div role="checkbox" onclick="fetch('/solved')">I'm not a robot</div>`,
		"/captcha":          `<h1>One more step</h1>` + widget,
		"/contact":          `<input aria-label="Name"><textarea aria-label="Message"></textarea>` + widget,
		"/challenge":        `<title>Just a moment...</title><p>Checking your browser before you go on.</p>`,
		"/article":          `<h1>Why sites ask "are you a robot?"</h1>` + strings.Repeat("<p>They ask you to verify you are human, and here is why that is.</p>", 30),
	})
	for path, want := range map[string]snapshot.Wall{"/captcha": snapshot.Captcha, "/challenge": snapshot.Challenge, "/account": snapshot.Login, "/signin": "", "/article": "", "/contact": ""} {
		if r := s.Navigate(t.Context(), s.url+path); r.Wall != want || (r.Outcome == Blocked) != (want != "") || r.Body == "" {
			t.Errorf("%s: want the wall %q, got %q: %s", path, want, r.Wall, r.Text())
		}
	}
	s.open("/contact")
	s.want(s.last, "navigated", "[wall]")
	s.click(`checkbox "I'm not a robot"`, "blocked", "only a person")
	s.got("GET /solved", 0)
	s.open("/")
	s.click("Log in", "navigated")
	s.open("/")
	s.click("Account", "blocked", "login page", `textbox "User"`)
}

func TestRulesHoldBelowTheTools(t *testing.T) {
	var s *site
	s = serve(t, pages{
		"/":       `<a href="/bounce">Bounce</a><a href="{{other}}/secret" target="_blank">Popup</a><iframe src="{{other}}/secret"></iframe><button onclick="fetch('/did')">Do</button><input type="file">`,
		"/bounce": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, s.other+"/secret", http.StatusFound) },
	})
	var asked []string
	s.in(shared, SessionOptions{Rules: Rules{
		Confined: overExtension, // or the popup would be emptied only after its request
		Visit: func(_ context.Context, url string) error {
			if strings.HasPrefix(url, s.other) {
				return errors.New("not that host")
			}
			return nil
		},
		Act: func(_ context.Context, url string, intent *guard.Intent) error {
			if asked = append(asked, url+" "+intent.Summary); strings.Contains(intent.Summary, "Do") {
				return errors.New("not approved")
			}
			return nil
		},
		Upload: func(string) error { return errors.New("not that file") },
	}})
	s.open("/")
	s.want(s.last, "navigated", "[frame] not loaded: not that host")
	s.want(s.Navigate(t.Context(), s.other+"/secret"), "blocked: not that host")
	s.click("Bounce", "blocked: not that host")
	s.click("Popup", "", "not that host")
	s.click("Do", "blocked: not approved")
	s.want(s.Upload(t.Context(), "input", []string{"browser.go"}), "blocked: not that file")
	s.got("GET /secret", 0)
	s.got("GET /did", 0)
	if want := s.url + `/ click button "Do"`; asked[len(asked)-1] != want {
		t.Errorf("asked %q, want %q last", asked, want)
	}
}

func TestSource(t *testing.T) {
	s := serve(t, pages{"/": `<div id="h"></div><script>fetch('/slow?x').then((r) => r.text()).then((text) => $('h').attachShadow({mode: 'open'}).innerHTML = '<p>' + text)</script>`}).in(shared, SessionOptions{})
	source, result := s.Source(t.Context(), s.url)
	if result.Err != nil || !strings.Contains(string(source.Data), `<div id="h"><p>answer to x</p>`) {
		t.Fatalf("%s\n%+v", result.Text(), source)
	}
	if source, _ = s.Source(t.Context(), s.url+"/none"); source.Status != http.StatusNotFound || string(source.Data) != "no such page\n" {
		t.Errorf("%+v", source)
	}
}
