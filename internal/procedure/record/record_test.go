package record_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/procedure"
)

func steps(p *procedure.Procedure) string {
	var all []string
	for _, step := range p.Steps {
		all = append(all, step.String())
	}
	return strings.Join(all, "; ")
}

func TestDeadEndsAreDropped(t *testing.T) {
	s := serve(t, map[string]string{"/": `<a href="/help">Help</a> <a href="/form">Profile</a> <button>Nothing</button>`, "/help": "No help", "/form": formPage, "/posted": "Profile saved"})
	p := s.record("Set my city to Oslo", "Done.", []string{"Profile saved"},
		"!"+click("#absent"), click("Nothing"), click("Help"), "navigate_back {}", `navigate {"url":"/missing"}`, `navigate {"url":"/"}`, click("Profile"),
		fill("#city", "Olso"), fill("#city", "Oslo"), `scroll {"direction":"down"}`, click("#save"))
	if got, want := steps(p), `open {{site}}/; click link "Profile"; fill textbox "City"; click button "Save"; assert Profile saved`; got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	s.answers(p, "", "city", `Tromsø "{{site}}" *`)
	s.wantSent("/profile email=&city=Troms%C3%B8+%22%7B%7Bsite%7D%7D%22+*")
	s.change("/posted", "Profile saved", `<p role="alert">No such city</p>`)
	s.stops(p, `it says "No such city"`)
}

func TestAnswersAreReadAgain(t *testing.T) {
	for name, c := range map[string]struct {
		page, task, answer, quote string
		change                    []string
		want                      string
	}{
		"a cell":    {tablePage, "What does the Oak Lamp cost?", "It costs 54.00.", "Oak Lamp | 54.00", []string{pineRow + oakRow, oakRow + pineRow, "54.00", "1,061.50"}, "1,061.50"},
		"prose":     {`<p>We took RB-1 once. The present one takes ribbon RB-4471.</p>`, "Which ribbon?", "Ribbon RB-4471", "takes ribbon RB-4471", []string{"RB-4471", "X9"}, "X9"},
		"a name":    {`<p>Our head office is in Oslo, by the sea.</p>`, "Where is the head office?", "In Oslo.", "head office is in Oslo", []string{"Oslo", "New York"}, "New York"},
		"a term":    {`<dl><dt>Weight</dt><dd>3 kg</dd><dt>Stock</dt><dd>14</dd></dl>`, "What is the stock?", "14", "Stock 14", []string{"14", "0"}, "0"},
		"a yes":     {`<h1>Kettle</h1><p><span id="state">In stock</span></p>`, "Is the kettle in stock?", "Yes, it is in stock.", "In stock", []string{"In stock", "Sold out"}, "Sold out"},
		"an entry":  {`<ul><li><a href="/a">Blue kettle</a> €24.00</li><li><a href="/b">Teapot</a> €9.50</li></ul>`, "How much is the teapot?", "€9.50", "Teapot €9.50", []string{"9.50", "11.00"}, "€11.00"},
		"a no":      {`<p>Row F: no seats</p>`, "What is left in row F?", "There are no seats.", "Row F: no seats", []string{"no seats", "two seats"}, "two seats"},
		"in German": {`<p>Der Hauptsitz ist in Oslo, am Meer.</p>`, "Wo ist der Hauptsitz?", "Er ist in Oslo.", "Hauptsitz ist in Oslo", []string{"Oslo", "Bad Ems"}, "Bad Ems"},
		"a list":    {tablePage, "List all products", "Pine Shelf, Oak Lamp and Elm Desk", "Pine Shelf", []string{oakRow, ""}, "Pine Shelf, Elm Desk"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, map[string]string{"/": c.page})
			p := s.record(c.task, c.answer, []string{c.quote})
			s.change("/", c.change...)
			s.answers(p, c.want)
		})
	}
}

func TestAnAnswerThatWasWorkedOutIsNotRepeated(t *testing.T) {
	for task, answer := range map[string]string{
		"Which product is the cheapest?": "Pine Shelf, at 20.00", "What do all cost together?": "173.00", "How many products are there?": "There are 3.",
	} {
		s := serve(t, map[string]string{"/": tablePage})
		result := s.replay(s.record(task, answer, []string{"Pine Shelf | 20.00"}), procedure.Options{})
		if result.Status != job.Partial || result.Answer != "" {
			t.Errorf("%s: got %s with %q", task, result.Status, result.Answer)
		}
	}
}

func TestValuesAreCarriedFromPageToPage(t *testing.T) {
	s := serve(t, map[string]string{
		"/":      `<table><tr><th>Product</th><th>New price</th><th>Status</th></tr><tr><td>Elm Desk</td><td>80.00</td><td>rejected</td></tr><tr><td>Oak Lamp</td><td>72.50</td><td>approved</td></tr></table>`,
		"/admin": `<label>Cents <input id="cents"></label>` + regexp.MustCompile(`send\(('\w+')\)`).ReplaceAllString(tablePage, `send($1+cents.value)`),
	})
	s.change("/admin", "Delete", "Set")
	p := s.record("Apply the approved price", "Done.", []string{"Sent"}, `navigate {"url":"/admin"}`, fill("#cents", "7250"), click(`button "Set" near="Oak Lamp"`))
	s.change("/", "approved", "late", "rejected", "approved", "80.00", "1,080.05")
	s.answers(p, "new_price: 1,080.05\nproduct: Elm Desk")
	s.wantSent("/act elm108005")
	s.change("/", "1,080.05", "1.080")
	s.stops(p, "not plainly an amount")
	s.wantSent("")
}

func TestAnEditKeepsWhatOthersWrote(t *testing.T) {
	s := serve(t, map[string]string{"/": "<form method=post action=/save><textarea name=t aria-label=Text rows=9>[a]\nwait = 30\n[b]\nwait = 30\nlogo = {{x}}</textarea><button>Save</button></form>", "/posted": "Saved"})
	p := s.record("Set the wait of b to 45", "Done.", []string{"Saved"}, fill("textarea", "[a]\nwait = 30\n[b]\nwait = 45\nlogo = {{x}}"), click("Save"))
	s.change("/", "[a]", "[new]")
	s.answers(p, "", "wait", "60")
	s.wantSent("/save t=%5Bnew%5D%0D%0Await+%3D+30%0D%0A%5Bb%5D%0D%0Await+%3D+60%0D%0Alogo+%3D+%7B%7Bx%7D%7D")
}

func TestATypedPasswordIsNeverStored(t *testing.T) {
	const login = `<form method="post" action="/login"><label>User <input name="u"></label><label>Password <input type="password" name="p"></label><button>Log in</button></form>`
	for _, password := range []string{"hunter2!&x", "sesame"} {
		s := serve(t, map[string]string{"/": login, "/posted": `Welcome, your password is ` + password + `. <button onclick="send('go')">Go</button>`})
		p := s.record("Log in as ann with the password "+password+" and press Go", "Done.", []string{"your password is " + password},
			fill("[name=u]", "ann"), fill("[name=p]", password), click("Log in"), click("Go"))
		if strings.Contains(string(p.Source), password[:6]) {
			t.Fatalf("the password is in:\n%s", p.Source)
		}
		if _, err := p.Bind(nil, os.Getenv); err == nil || !strings.Contains(err.Error(), "--var password=") {
			t.Fatalf("got %v", err)
		}
		s.change("/", login, s.pages["/posted"])
		if result := s.replay(p, procedure.Options{SignedIn: true}, "password", password); result.Status != job.Done {
			t.Fatalf("a browser that is signed in: %s\n%s", result.Reason, p.Source)
		}
		s.wantSent("/act go")
	}
}

func TestAHandWrittenProcedure(t *testing.T) {
	s := serve(t, map[string]string{"/": strings.Replace(tablePage, "send('elm')", "confirm('Really?') && send('elm')", 1)})
	p := s.parse(`
version: 1
variables: {site: , product: Elm Desk}
steps:
  - open: "{{site}}/"
  - click: button "Accept cookies"
    optional: true
  - table: prices
    columns: [Price, Product]
  - read: price
    from: cell column="Price" near="{{product}}"
  - assert: {value: "{{price}}", equals: 99.00, no_text: Error}
  - click: button near="{{product}}"
    expect: {dialog: "Really?"}
  - dialog: accept
    writes: POST {{site}}/act
    expect: Sent
answer: "{{product | upper}} cost {{price}}"
`)
	result := s.replay(p, procedure.Options{})
	if rows, _ := result.Values["prices"].([]map[string]string); result.Answer != "ELM DESK cost 99.00" || len(rows) != 3 || rows[1]["Product"] != "Oak Lamp" {
		t.Fatalf("got %+v", result)
	}
	s.wantSent("/act elm")
	s.stops(p, `expected {{price}} to be "99.00", but it is "54.00"`, "product", "Oak Lamp")
	s.stops(p, "nothing on the page fits", "product", "Elm*")
	s.change("/", "Really?", "Delete everything?")
	s.stops(p, `it says "Delete everything?"`)
	s.wantSent("")
}

// pointsAt is a model that answers with the ref of a line.
func pointsAt(line string, asked *int) procedure.Options {
	return procedure.Options{Model: func(context.Context) (llm.Model, error) {
		return llmtest.Script(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
			*asked++
			answer := line
			if ref := regexp.MustCompile(`\[(e\d+)\] ` + line).FindStringSubmatch(request.Messages[0].Text); ref != nil {
				answer = ref[1]
			}
			return llmtest.Call("repair", map[string]string{"answer": answer})(ctx, request)
		}), nil
	}}
}

func TestAModelSaysWhetherOtherWordsMeanTheSame(t *testing.T) {
	s := serve(t, map[string]string{"/": tablePage})
	p := s.record("Delete the product Oak Lamp", "Done.", []string{"Sent"}, click(`button "Delete" near="Oak Lamp"`))
	s.change("/", pineRow, "", elmRow, "", ">Delete<", ">Remove<")
	asked := 0
	if result := s.replay(p, pointsAt(`button "Remove"`, &asked)); result.Status != job.Done || asked != 1 {
		t.Fatalf("asked %d times: %s", asked, result.Reason)
	}
	s.wantSent("/act oak")
	s.change("/", `class="del"`, `class="other"`)
	s.replay(p, pointsAt(`button "Remove"`, &asked))
	s.wantSent("")
}

func TestAModelRepairsOneStep(t *testing.T) {
	s := serve(t, map[string]string{"/": formPage, "/posted": `Saved as <b class="number">N-17</b>`})
	p := s.record("Set my city to Oslo. Which number does it get?", "N-17", []string{"N-17"}, fill("#city", "Oslo"), click("#save"))
	p.File, p.Name = filepath.Join(t.TempDir(), "mine.yaml"), "mine"
	s.change("/", saveButton, `<button>Speichern</button><button name="x">Delete account</button>`)

	asked := 0
	options := pointsAt(`button "Delete account"`, &asked)
	options.Screenshots = t.TempDir()
	result := s.replay(p, options)
	if _, err := os.Stat(result.Stop.Screenshot); err != nil || result.Stop.Step != 3 || !strings.Contains(result.Reason, "refused") {
		t.Fatalf("got %+v, %v", result.Stop, err)
	}
	s.wantSent("")

	result = s.replay(p, pointsAt(`button "Speichern"`, &asked))
	saved, err := procedure.Store{Home: config.Home(t.TempDir())}.Revise(p, result.Repaired)
	if err != nil || result.Answer != "N-17" || !strings.Contains(saved.Diff, `-  - click: button "Save"`) || !strings.Contains(saved.Diff, `+  - click: button "Speichern"`) {
		t.Fatalf("got %+v, %+v, %v", result, saved, err)
	}
	if p, err = (procedure.Store{}).Load(saved.Path); err != nil || p.Revision != 2 {
		t.Fatal(p, err)
	}
	s.answers(p, "N-17")

	s.change("/posted", `Saved as <b class="number">N-17</b>`, `<p id="ticket">N-18</p>`)
	if result = s.replay(p, pointsAt("N-18", &asked)); result.Answer != "N-18" {
		t.Fatalf("a read: %s", result.Reason)
	}
	s.change("/posted", `<p id="ticket">N-18</p>`, `Saved as <b class="number">N-19</b>`)
	s.change("/", `<footer>`, `<div style="position:fixed;inset:0;background:#fff">Join us <button onclick="this.parentNode.remove()">No thanks</button></div><footer>`)
	if result = s.replay(p, pointsAt(`button "No thanks"`, &asked)); result.Answer != "N-19" || len(result.Repaired) != len(p.Steps)+1 {
		t.Fatalf("a modal: %s", result.Reason)
	}

	s.change("/", `position:fixed`, `display:none`, `<button name="x">Delete account`, `<button name="x">Speichern`)
	if asked = 0; s.replay(p, pointsAt(`button "Speichern"`, &asked)).Status == job.Done || asked > 0 {
		t.Fatal("doubt between two elements must stop a replay, and is not for a model to settle")
	}
}
