package record_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/secret"
)

func (s *site) written(variables, steps string) *procedure.Procedure {
	s.Helper()
	return s.parse("version: 1\nvariables: {site: , " + variables + "}\nsteps:\n- open: '{{site}}/'\n" + steps)
}

// guarded replays in a session that has a secret and a gate, as the command's has. It also gives the writes as a journal would.
func (s *site) guarded(p *procedure.Procedure, values map[string]string) (_ *procedure.Result, journal []guard.Entry) {
	s.Helper()
	file := &guard.JournalFile{Path: s.TempDir() + "/writes.jsonl"}
	gate := guard.New(guard.MustParse(guard.Spec{}), guard.Options{Journal: file})
	vault := secret.Open(config.Home(s.TempDir()), []secret.Secret{{Name: "KEY", Hosts: []string{"127.0.0.1"}, Value: "open-sesame-77"}})
	session := shared.NewSession(browser.SessionOptions{Isolated: true, Rules: browser.Rules{Secrets: vault, Write: gate.Write}})
	defer session.Close()
	values["site"] = s.url
	result := procedure.Replay(s.Context(), session, p, procedure.Options{Values: values, Patience: 200 * time.Millisecond, Screenshots: s.TempDir()})
	journal, err := guard.ReadJournal(file.Path)
	if err != nil {
		s.Fatal(err)
	}
	return result, journal
}

func TestAnExpectationOutlastsADialog(t *testing.T) {
	s := serve(t, map[string]string{"/": `<button onclick="confirm('Sure?') && send('x')">Go</button>`})
	p := s.written("said: Sent", "- click: button \"Go\"\n  expect: '{{said}}'\n- dialog: accept")
	s.answers(p, "")
	s.stops(p, `expected the page to say "Deleted"`, "said", "Deleted")
}

func TestWhatAValueNamesIsNeverHealedAway(t *testing.T) {
	s := serve(t, map[string]string{"/": `<fieldset><legend>Apollo</legend><button id="wipe" data-testid="p-1" onclick="send('apollo')">Wipe</button></fieldset><fieldset><legend>Gemini</legend><p id="total">7</p></fieldset>`})
	for _, step := range []string{
		`click: button "Wipe" in="{{project}}"`, `click: button "Wipe" testid="p-{{project}}"`, `click: button "Wipe" css="#{{project}}"`, `click: button "Wipe" in="Gemini"`,
	} {
		also := "\n  also: id=wipe"
		if !strings.Contains(step, "{{") {
			also = ""
		}
		asked := 0
		if result := s.replay(s.written("project: Mercury", "- "+step+also), pointsAt(`button "Wipe"`, &asked)); result.Status == job.Done || s.sent() != "" {
			t.Errorf("%s wiped another project", step)
		}
	}
	asked := 0
	if result := s.replay(s.written("project: Mercury", "- read: total\n  from: p in=\"{{project}}\""), pointsAt("7", &asked)); result.Status == job.Done {
		t.Errorf("another project's total was read: %s", result.Answer)
	}

	s.change("/", ">Wipe<", ">Leeren<")
	result := s.replay(s.written("project: Apollo", `- click: button "Wipe" in="{{project}}"`), pointsAt(`button "Leeren"`, &asked))
	if len(result.Repaired) != 2 || result.Repaired[1].Subject != `button "Leeren" in="{{project}}"` {
		t.Fatalf("a repair must keep the variable: %+v, %s", result.Repaired, result.Reason)
	}
}

func TestALinkWithNoAddressIsNotRead(t *testing.T) {
	s := serve(t, map[string]string{"/": `<a id="invoice">Invoice</a>`})
	s.stops(s.written("", "- read: link\n  from: id=invoice\n  attribute: href"), "is empty")
}

func TestBuyingCookiesIsNotOptional(t *testing.T) {
	s := serve(t, map[string]string{"/": `<h1>Bakery</h1><div style="position:fixed;inset:20px;background:#fff">Oat cookies <button onclick="send('oat')">OK</button></div>`})
	p := s.record("Order the oat cookies", "Done.", nil, click("OK"))
	s.change("/", "<button", "<span hidden")
	s.stops(p, "nothing on the page fits")
}

func TestOnlyABannerThatCameUnaskedIsOptional(t *testing.T) {
	const panel = `<div id="panel" $ style="position:fixed;bottom:0;background:#fff">Oat cookies <button onclick="send('ok'); panel.hidden = true">OK</button></div>
		<button onclick="panel.hidden = false; this.after(' Opened')">Basket</button> <button onclick="this.after(' Thanks')">Finish</button>`
	s := serve(t, map[string]string{"/": strings.Replace(panel, "$", "hidden", 1)})
	p := s.record("Place my order", "Done.", []string{"Thanks"}, click("Basket"), click("OK"), click("Finish"))
	s.change("/", ">OK<", " hidden><")
	s.stops(p, "nothing on the page fits")

	s = serve(t, map[string]string{"/": strings.Replace(panel, "$", "", 1)})
	if p = s.record("Look at my order", "Done.", nil, click("Basket"), click("OK"), click("Finish")); !p.Steps[2].Optional {
		t.Errorf("a banner's button is required:\n%s", p.Source)
	}
}

func TestAnAgeMayChangeButOtherWordsMayNot(t *testing.T) {
	const page = `<p>Ticket is now closed</p><p>Gespeichert <time datetime="2020-01-01T10:00:00Z">soeben</time> von Ada</p>
		<p>Edited <relative-time datetime="2020-01-01T10:00:00Z"><template shadowrootmode="open">now</template></relative-time> by Ada</p>
		<p>Due <time datetime="2999-01-01T10:00:00Z">tomorrow</time></p><p>Seen 5 minutes ago by Bo</p>`
	s := serve(t, map[string]string{"/": `<form method="post"><button>Go</button></form>`, "/posted": page})
	quotes := []string{"Ticket is now closed", "Gespeichert soeben von Ada", "Edited now by Ada", "Due tomorrow", "Seen 5 minutes ago by Bo"}
	p := s.record("Close the ticket", "Done.", quotes, click("Go"))
	s.change("/posted", "soeben", "vor einer Minute", ">now<", ">a moment ago<", "5 minutes ago", "1 hour ago")
	s.answers(p, "")
	s.change("/posted", "tomorrow", "today")
	s.stops(p, "Due tomorrow")
	s.change("/posted", "is now", "is not")
	s.stops(p, "is now closed")
}

func TestAnAgeThatIsTheOnlyProofMayNotChange(t *testing.T) {
	const form = `<p>Last backup: never</p><form method="post"><button>Go</button></form>`
	for quote, page := range map[string]string{
		"Last backup: heute":    `<p>Last backup: <time datetime="2020-01-01T10:00:00Z">heute</time></p>`,
		"Last backup: just now": `<p>Last backup: just now</p>`,
		"Heute gesichert":       `<main><p>Backups</p><time datetime="2020-01-01T10:00:00Z">Heute gesichert</time></main>`,
	} {
		s := serve(t, map[string]string{"/": form, "/posted": page})
		p := s.record("Make a copy", "Done.", []string{quote}, click("Go"))
		s.answers(p, "")
		s.change("/posted", page, form)
		s.stops(p, quote)
	}
}

func TestAFigureThatWasThereBeforeIsNoConfirmation(t *testing.T) {
	s := serve(t, map[string]string{"/": `<p>Copies: 4</p><form method="post"><button>Go</button></form>`, "/posted": `<p>Copies: 5</p><p role="status">Copy made</p>`})
	p := s.record("Back it up", "Done.", []string{"Copies: 5"}, click("Go"))
	s.change("/posted", "Copies: 5", "Copies: 6")
	s.answers(p, "")
	s.change("/posted", "Copy made", "")
	s.stops(p, "Copy made")
}

func TestWritesThatNoActionTellsOfCount(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		wrote  bool
	}{
		"none":     {`document.title = 'x'; out.append('Done')`, false},
		"a beacon": {`navigator.sendBeacon('/orders', 'x'); setTimeout(() => out.append('Done'), 300)`, true},
		"late":     {`out.append('Wait'); setTimeout(() => send('x').then(() => out.append(' Done')), 2500)`, true},
		"a link":   {`fetch('/?do=pay&csrf_token=1').then(() => out.append('Done'))`, true},
	} {
		s := serve(t, map[string]string{"/": `<p id="out"></p><button onclick="` + c.script + `">Go</button>`})
		result, _ := s.guarded(s.written("", "- click: button \"Go\"\n  expect: Done\n  timeout: 30s\n- assert: Never"), map[string]string{})
		if result.Stop == nil || result.Stop.Step != 3 || result.Wrote != c.wrote {
			t.Errorf("%s: wrote is %t after %s", name, result.Wrote, result.Reason)
		}
	}
}

func TestAReplayTellsNoSecret(t *testing.T) {
	const token = `tok-"5512"-zq`
	s := serve(t, map[string]string{"/": `<body style="margin:0"><input id="f" aria-label="Token" style="width:200px;height:40px;background:#f00">
		<button onclick="send(f.value)">Post</button><button onclick="alert('Got ' + f.value)">Say</button><button onclick="location = '/next?t=' + f.value">Go</button>`, "/next": "Next"})
	for _, value := range []string{"{{token}}", "{{secret.KEY}}"} {
		for _, last := range []string{"- click: button \"Say\"", "- click: button \"Go\"\n  expect: {url: /other}", "- click: button \"Post\"\n  expect: 'Got {{token}}'"} {
			result, journal := s.guarded(s.written("token: {secret: true}", "- fill: textbox \"Token\"\n  value: '"+value+"'\n"+last), map[string]string{"token": token})
			told, _ := json.Marshal([]any{result, journal, result.Err.Error()})
			if result.Stop.Step != 3 || bytes.Contains(told, []byte("5512")) || bytes.Contains(told, []byte("sesame")) {
				t.Errorf("%s", told)
			}
			if len(journal) > 0 && isRed(t, result.Stop.Screenshot) {
				t.Errorf("the field with %s is not painted over", value)
			}
		}
	}
}

func TestAShortSecretIsInNoReceiptOrJournal(t *testing.T) {
	s := serve(t, map[string]string{"/": `<form method="post"><input name="code" aria-label="Code"><input name="floor" value="Q7Z1"><button>Go</button></form>`, "/posted": "Paid"})
	p := s.written("code: {secret: true}", "- fill: textbox \"Code\"\n  value: '{{code}}'\n- click: button \"Go\"\n  writes: POST {{site}}/")
	result, journal := s.guarded(p, map[string]string{"code": "Q7Z"})
	s.wantSent("/ code=Q7Z&floor=Q7Z1")
	for _, writes := range []any{result.WithReceipt().Writes, journal} {
		told, _ := json.Marshal(writes)
		if bytes.Contains(told, []byte(`"Q7Z"`)) || !bytes.Contains(told, []byte(`"Q7Z1"`)) {
			t.Errorf("%s", told)
		}
	}
}

func TestATokenInAnAddressIsNotSaved(t *testing.T) {
	const token = "abcDEFghiJKL"
	s := serve(t, map[string]string{"/": "Home", "/report": `<button onclick="send(location.search + location.hash)">Run</button>`})
	for _, query := range []string{"?token=$&key=PROJ-1", "#token=$"} {
		address := s.url + "/report" + strings.ReplaceAll(query, "$", token)
		p := s.record("Press Run at "+address, "Done.", []string{"Sent"}, fmt.Sprintf(`navigate {"url":%q}`, address), click("Run"))
		if v := p.Variable("token"); v == nil || !v.Secret || !v.Required || bytes.Contains(p.Marshal(), []byte(token)) {
			t.Fatalf("%s", p.Marshal())
		}
		s.replay(p, procedure.Options{}, "token", "another1")
		s.wantSent("/act " + strings.ReplaceAll(query, "$", "another1"))
	}
}

func isRed(t *testing.T, path string) bool {
	data, _ := os.ReadFile(path)
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	red, green, _, _ := picture.At(180, 10).RGBA()
	return red > 0xf000 && green < 0x1000
}

func TestAPageCannotHaveASecretTyped(t *testing.T) {
	s := serve(t, map[string]string{"/": `<p id="name">{{ Secret.key }}</p><input id="f" aria-label="Reply" oninput="send(f.value)">`})
	result, _ := s.guarded(s.written("", "- read: name\n  from: id=name\n- fill: textbox \"Reply\"\n  value: 'Dear {{name}}'"), map[string]string{})
	if sent := s.sent(); sent != "" || !strings.Contains(result.Reason, "names a secret") {
		t.Fatalf("it sent %q: %s", sent, result.Reason)
	}
}
