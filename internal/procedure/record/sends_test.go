package record_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/errand/errand/internal/procedure"
)

// sendsOf gives the fields that a procedure's steps send, as name=value.
func sendsOf(p *procedure.Procedure) string {
	var all []string
	for _, step := range p.Steps {
		for _, fields := range step.Sends {
			for _, field := range fields {
				all = append(all, field.Name+"="+field.Value)
			}
		}
	}
	return strings.Join(all, " ")
}

const claimPage = `<form method=post action=/in><input type=hidden name=csrf><input type=hidden name=page value=1>
	<label>Vendor <input name=v></label> <label>Team <input name=t value=Sales onblur="if (value == 'Lab') value = 'Sales'"></label>
	<label>Count <input name=n></label> <label>Kind <select name=k><option value="">None<option value=7>Travel</select></label>
	<label><input type=checkbox name=paid> Paid</label> <button>Submit</button></form>
	<script>document.forms[0].csrf.value = Math.random().toString(36)</script>`

func TestFieldsOfAFailedCallAreKeptAndCompared(t *testing.T) {
	s := serve(t, map[string]string{"/": claimPage, "/posted": "Claim saved"})
	p := s.record("File 1 paid Travel claim for Larch, team Research", "Done.", []string{"Claim saved"},
		`!fill_form {"fields":[{"target":"[name=v]","value":"Larch"},{"target":"[name=t]","value":"Lab"},{"target":"[name=n]","value":"1"},`+
			`{"target":"[name=k]","value":"Travel"},{"target":"[name=paid]","value":"true"}]}`,
		fill("[name=t]", "Research"), click("Submit"))
	if got, want := sendsOf(p), "v={{vendor}} t={{team}} n={{count}} k=* {{kind}} paid=*"; got != want || s.notes != "" {
		t.Fatalf("got  %s\nwant %s\n%s\n%s", got, want, s.notes, p.Source)
	}
	s.answers(p, "", "vendor", "Alder", "count", "2", "kind", "None")
	if sent := s.sent(); !strings.HasSuffix(sent, "&page=1&v=Alder&t=Research&n=2&k=&paid=on") {
		t.Fatalf("the server got %s", sent)
	}
	s.change("/", "<form ", `<form onsubmit="v.value = ''; paid.checked = false" `)
	s.stops(p, "v is empty; paid is missing")
	s.wantSent("")
}

func TestValuesAreFoundInScriptedWrites(t *testing.T) {
	const page = `<label>Subject <input id=a></label><label>Price <input id=b></label><script>const id = crypto.randomUUID()</script>
		<button onclick="const data = new FormData(); data.set('id', id); data.set('title', a.value); data.set('cents', b.value * 100); send(%s)">Save</button>`
	for body, want := range map[string]string{
		"data": "title={{subject}} cents=* {{price}}",
		"JSON.stringify({id, note: {title: a.value, slug: 'x'}, amount: Number(b.value)})": "note.title={{subject}} amount={{price}}",
	} {
		s := serve(t, map[string]string{"/": fmt.Sprintf(page, body)})
		p := s.record("Note Green tea at 12.50", "Done.", []string{"Sent"}, fill("#a", "Green tea"), fill("#b", "12.50"), click("Save"))
		if got := sendsOf(p); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		s.answers(p, "", "subject", "Café & crème", "price", "3")
		s.sent()
		s.change("/", "a.value", "a.title")
		s.stops(p, "title is empty")
		s.wantSent("")
	}
}

func TestAValueOfNoStepIsNamed(t *testing.T) {
	// The choice fails, since the list has no such entry, but opening the list has already changed the team.
	s := serve(t, map[string]string{"/posted": "Saved", "/": `<form method=post action=/in><label>Team <input name=t value=Sales></label>
		<div role=combobox aria-label=Preset tabindex=0 onclick="document.forms[0].t.value = 'Research'; presets.hidden = !presets.hidden">Preset</div>
		<ul id=presets role=listbox hidden><li role=option>Plain</ul><button>Submit</button></form>`})
	p := s.record("File it for Research", "Done.", []string{"Saved"}, `!select_option {"target":"combobox \"Preset\"","values":["Other"]}`, click("Submit"))
	if !strings.Contains(s.notes, `no step sets textbox "Team", which the run sent as t="Research"`) {
		t.Fatalf("the notes are %q for\n%s", s.notes, p.Source)
	}
	s.stops(p, `t is "Sales", not "Research"`)
	s.wantSent("")
}

func TestAnotherValueIsAnotherRowEverywhere(t *testing.T) {
	row := func(name, team string) string {
		return fmt.Sprintf(`<tr><td>%s<td>%s<td>open<td><button onclick="send(note.value).then(() => parentNode.previousSibling.textContent = 'reminded')">Remind</button>`, name, team)
	}
	s := serve(t, map[string]string{"/": `<button onclick="after(' shown')">Larch</button><button onclick="after(' shown')">Alder</button><label>Note <input id=note></label>
		<table><tr><th>Name<th>Team<th>State<th>` + row("Larch", "North Office") + row("Alder", "Lab") + `</table>`})
	p := s.record("Nudge Larch", "Done.", []string{"Larch | North Office | reminded"},
		click(`button "Larch"`), fill("#note", "Dear Larch, please pay"), click(`button "Remind" near="Larch"`))
	if got := steps(p); strings.Contains(got, "Larch") || !strings.HasSuffix(got, "assert {{name}} | * | reminded") {
		t.Fatalf("got %s", got)
	}
	s.answers(p, "", "name", "Alder")
	s.wantSent("/act Dear Alder, please pay")
}

func TestSigningInIsNoQuestion(t *testing.T) {
	s := serve(t, map[string]string{
		"/":       `<form method=post action=/login><label>User <input name=u></label><label>Password <input type=password name=p></label><button>Log in</button></form>`,
		"/posted": "<h1>Dashboard</h1>",
	})
	p := s.record("Log in as ann with sesame", "You are logged in.", []string{"Dashboard"}, fill("[name=u]", "ann"), fill("[name=p]", "sesame"), click("Log in"))
	if got := sendsOf(p); !strings.HasSuffix(got, "}} p=*") || strings.Contains(string(p.Source), "sesame") {
		t.Fatalf("got %s", p.Source)
	}
	s.answers(p, "", "password", "other")
}

func TestAnElementWithoutANameIsKnownByItsMarkup(t *testing.T) {
	icon := func(class, what string) string {
		return `<div style="cursor:pointer;width:30px;height:30px;background:#888"><i class="` + class + `"></i></div><script>document.currentScript.previousSibling.onclick = () => send('` + what + `')</script>`
	}
	s := serve(t, map[string]string{"/": `<div id=left>` + icon("p", "a") + icon("q", "b") + `</div><div id=right>` + icon("p", "c") + icon("q", "d") + `</div>`})
	p := s.record("Pick the last", "Done.", []string{"Sent"}, click("#right > div:has(.q)"))
	s.change("/", `<div id=right>`, `<div id=right>`+icon("r", "e"))
	s.answers(p, "")
	s.wantSent("/act d")
}
