package browser

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

const planted = `zebra quartz&"é/91`

func withSecrets(t *testing.T) SessionOptions {
	return SessionOptions{Isolated: true, Rules: Rules{Secrets: secret.Open(config.Home(t.TempDir()), secret.FromEnvironment([]string{
		"ERRAND_SECRET_KEY=" + planted, "ERRAND_SECRET_KEY_HOST=127.0.0.1",
		"ERRAND_SECRET_CODE=otpauth://totp/x?secret=JBSWY3DPEHPK3PXP", "ERRAND_SECRET_CODE_HOST=127.0.0.1",
	}))}}
}

func TestASecretIsFilledInAndNeverShown(t *testing.T) {
	s := serve(t, pages{
		"/": `<form action="/echo"><input name="key" aria-label="Key"><input type="password" aria-label="Password"><button>Send</button></form>`,
		"/echo": `<p id="out"></p><a id="link">More</a><p id="split"></p><script>const key = new URLSearchParams(location.search).get('key');
			say([key, key.toUpperCase(), encodeURIComponent(key), JSON.stringify(key), key.slice(0, 9) + '…'].join(' and '));
			$('link').href = '/' + 'x'.repeat(70) + encodeURIComponent(key); $('link').title = document.title = 'y'.repeat(112) + key;
			$('split').append(Object.assign(document.createElement('b'), {textContent: key.slice(0, 3)}), key.slice(3));
			console.log('z'.repeat(1990) + key, {key}); fetch('/post', {method: 'POST', body: JSON.stringify({key})});</script>`,
	}).in(shared, withSecrets(t))
	s.want(s.Navigate(t.Context(), s.url), "navigated", "[secrets] you can type these here, as written: {{secret.CODE}} {{secret.KEY}}")
	s.want(s.Evaluate(t.Context(), "1 + 1", ""), "unchanged", "[value] 2")
	s.fill("Key", "{{secret.NOPE}}", "failed", "there is no secret NOPE")
	s.fill("Key", "{{ secret.key }}", "changed", "!zebra")
	s.want(s.Evaluate(t.Context(), "1 + 1", ""), "blocked", "a secret was filled in")
	s.want(s.Press(t.Context(), "Control+c"), "blocked")
	s.want(s.Get(t.Context(), "value", "Key", ""), "•••")
	s.click("Send", "submitted", "{{secret.KEY}}")
	s.got("GET /echo?key=zebra+quartz%26%22%C3%A9%2F91", 1)
	for _, r := range []*Result{
		s.last, s.Snapshot(t.Context(), View{Full: true}), s.Console(t.Context(), "", true), s.Requests(t.Context(), true, true, ""), s.Request(t.Context(), 2, ""),
		s.Request(t.Context(), 2, "request-body"), s.Info(t.Context(), ""), s.Get(t.Context(), "html", "#out", ""), s.Tabs(t.Context()), s.Find(t.Context(), "", "a q", 0),
	} {
		if all := strings.ToLower(fmt.Sprint(r.Text(), r.Page)); r.Err != nil || strings.Contains(all, "zebr") || strings.Contains(all, "quartz") {
			t.Errorf("%s: %.3000s", r.Action, all)
		}
	}
	s.want(s.PDF(t.Context()), "blocked")
}

func TestASecretGoesOnlyToItsHost(t *testing.T) {
	s := serve(t, pages{
		"/":      `<input aria-label="Outer" oninput="fetch('/got?' + value)"><iframe src="{{site}}/inner"></iframe><iframe sandbox src="{{site}}/boxed"></iframe>`,
		"/inner": `<input aria-label="Inner" oninput="fetch('/inner-got?' + value.length)">`,
		"/boxed": `<input aria-label="Boxed">`,
	}).in(shared, withSecrets(t))
	s.want(s.Navigate(t.Context(), s.other), "navigated")
	s.fill("Outer", "{{secret.KEY}}", "blocked", "is for 127.0.0.1, and this field is on localhost")
	s.fill("Boxed", "{{secret.KEY}}", "blocked")
	s.fill("Inner", "{{secret.KEY}}", "changed")
	s.got("GET /inner-got?18", 1)
	s.want(s.Evaluate(t.Context(), "document.querySelector('input').value", ""), "unchanged", `[value] ""`)
	s.want(s.Evaluate(t.Context(), "(e) => e.value", "Inner"), "blocked")
}

func TestACodeFillsARowOfBoxes(t *testing.T) {
	s := serve(t, pages{"/": `<div oninput="event.target.nextElementSibling?.focus(); say([...children].filter((c) => /\d/.test(c.value)).length + ' digits')">
		<input maxlength="1" aria-label="First">` + strings.Repeat(`<input maxlength="1">`, 5) + `</div>`}).in(shared, withSecrets(t))
	s.open("/")
	s.fill("First", "{{secret.CODE}}", "changed", "6 digits")
	if shown := s.outline(); strings.Count(shown, `value="•••"`) != 6 {
		t.Error(shown)
	}
}

func TestScreenshotsCoverSecrets(t *testing.T) {
	s := serve(t, pages{"/": `<body style="color: red; font: bold 30px sans-serif"><input aria-label="Key" style="color: red; font: inherit" oninput="say(value)">
		<p style="color: blue">Plain</p><p id="out"></p>`}).in(shared, withSecrets(t))
	s.open("/")
	redAndBlue := func() (red, blue bool) {
		picture, err := png.Decode(bytes.NewReader(s.Screenshot(t.Context(), Shot{}).File.Data))
		if err != nil {
			t.Fatal(err)
		}
		for i := range 600 * 300 {
			r, g, b, _ := picture.At(i%600, i/600).RGBA()
			red, blue = red || r > 0xf000 && g+b < 0x2000, blue || b > 0xf000 && r+g < 0x2000
		}
		return red, blue
	}
	s.fill("Key", "harmless", "changed")
	if red, _ := redAndBlue(); !red {
		t.Fatal("ordinary text is covered")
	}
	s.fill("Key", "{{secret.KEY}}", "changed")
	if red, blue := redAndBlue(); red || !blue {
		t.Errorf("the secret shows: %t; the rest shows: %t", red, blue)
	}
}

func TestStorageStateComesBackWhole(t *testing.T) {
	notOverExtension(t, "the extension neither reads nor sets the person's cookies")
	s := serve(t, pages{"/": `<body><script>say(document.cookie + ' ' + localStorage.token)</script>`})
	file := filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(file, []byte("\uFEFF"+`{"cookies": [{"name": "id", "value": "7", "domain": "127.0.0.1", "path": "/", "expires": -1, "sameSite": "lax"}],
		"origins": [{"origin": "`+s.url+`", "localStorage": [{"name": "token", "value": "a'\"b"}]}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err := ReadState(file)
	if err != nil {
		t.Fatal(err)
	}
	s.in(shared, SessionOptions{Isolated: true, State: state}).open("/")
	s.shows(`id=7 a'"b`)
	s.got("GET /", 1)
	s.want(s.Tabs(t.Context()), "0: ", "!1: ")
	exported, err := s.Export(t.Context(), []string{s.url})
	if err != nil || fmt.Sprint(exported) != fmt.Sprint(state) {
		t.Errorf("got %v, %v; want %v", exported, err, state)
	}
	for text, want := range map[string]string{
		`[]`: "must be an object", "{\n\"cookies\": [oops": "line 2", `{"cookies": [{"name": "a"}]}`: "needs a domain",
		`{"cookies": 1}`: "wrong type", `{"origins": [{"origin": "example.com"}]}`: "not an origin",
	} {
		if _, err := parseState([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheWrongAccountStopsEveryCall(t *testing.T) {
	s := serve(t, pages{"/": "<h1>Home</h1>", "/me": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><header>Signed in as ann.lee@example.com.</header><p>Message from bob</p>`)
	}})
	for _, account := range []Account{{Name: "ann"}, {Name: "bob", Within: "header"}} {
		account.URL = s.url + "/me"
		s.in(shared, SessionOptions{Account: &account})
		if s.want(s.Navigate(t.Context(), s.url), "blocked", "is for the account"); guard.NeedsPerson(s.last.Err) == "" {
			t.Error("no person is called for")
		}
	}
	s.got("GET /", 0)
	s.in(shared, SessionOptions{Account: &Account{Name: "Ann.Lee@example.com", URL: s.url + "/me", Within: "header"}}).open("/")
}
