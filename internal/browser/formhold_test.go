package browser

import "testing"

const issueForm = `<form method="post" action="/sent"><label>Title <input name="t"></label>
<label>Label <select name="l"><option>none<option>bug<option>bug report<option>idea</select></label><button>Create</button></form>`

func TestAFormIsHeldUntilANamedOptionIsSet(t *testing.T) {
	s := visit(t, pages{"/": issueForm, "/sent": "Created"})
	ctx := WithFormCheck(t.Context(), `Open an issue titled "An idea fails" with the label Bug.`)
	const why = `the task mentions "bug", but`
	s.want(s.Type(ctx, "Title", "An idea fails", Typing{Submit: true}), "blocked: nothing was typed or sent", why, `combobox "Label" is "none"`)
	s.want(s.Type(ctx, "Title", "An idea fails", Typing{}), "changed")
	s.want(s.Press(ctx, "enter"), "blocked: the form was not sent", why)
	s.want(s.Select(ctx, "Label", []string{"absent"}), "failed")
	held := s.Click(ctx, "Create", Click{})
	s.want(held, "blocked", why)
	if held.Write != NoWrite {
		t.Errorf("a form that is held is no failed write: %q", held.Write)
	}
	s.want(s.Focus(ctx, "Create"), "")
	s.want(s.Press(ctx, "Space"), "blocked", why)
	s.want(s.Select(ctx, "Label", []string{"bug"}), "changed")
	s.want(s.Click(ctx, "Create", Click{}), "submitted")
	s.got("POST /sent t=An+idea+fails&l=bug", 1)
	s.got("POST /sent t=An+idea+fails&l=none", 0)
}

func TestWhichFormsAreHeld(t *testing.T) {
	form := func(fields string) string {
		return `<form method="post" action="/sent">` + fields + `<button>Go</button></form>`
	}
	const size = `<label>Größe <select><option>klein<option>groß</select></label>`
	const ship = `<label><input type="radio" name="s" checked>Post</label><label><input type="radio" name="s">Express</label>`
	const city = `<option>Oslo<option>York<option>New York<option>Rome</select>`
	for _, c := range []struct {
		name, html, task string
		fields           []Field
		mention          string // empty if the form goes at once
		firm             bool
	}{
		{"German", form(size), "Bestelle es in Groß", nil, "groß", true},
		{"Japanese", form(`<select aria-label="色"><option>白<option>赤</select>`), "赤のシャツを注文して", nil, "赤", true},
		{"a radio button", form(ship), "Send it by express", nil, "Express", true},
		{"a radio button that is right", form(ship), "Send it by post, not express", nil, "", false},
		{"a list set as it was", form(size), "Nicht groß", []Field{{"Größe", "klein"}}, "groß", false},
		{"a longer option", form(`<select aria-label="To">` + city), "Fly to New York", []Field{{"To", "York"}}, "New York", false},
		{"a shorter option", form(`<select aria-label="To">` + city), "Fly to New York", []Field{{"To", "New York"}}, "", false},
		{"another list's option", form(`<select aria-label="A">` + city + `<select aria-label="B">` + city), "Visit Rome", []Field{{"A", "Rome"}}, "", false},
		{"an option within typed text", issueForm[:len(issueForm)-len(`<button>Create</button></form>`)] + `<button>Go</button></form>`, `Report "A bug in the cart"`, []Field{{"Title", "A bug in the cart"}}, "", false},
		{"part of a word, and a code", form(`<select aria-label="S"><option>-<option>OR<option>art</select>`), "Start now or never", nil, "", false},
		{"a checkbox", form(`<label><input type="checkbox">Gift wrap</label>`), "Order it with gift wrap", nil, "Gift wrap", false},
		{"a number", form(`<input type="number" aria-label="N" value="1">`), "Book 4 seats", nil, "4", false},
		{"a number on the page", `<h1>Room 4</h1>` + form(`<input type="number" aria-label="N" value="1">`), "Book room 4", nil, "", false},
		{"an address", form(`<input type="email" aria-label="E">`), "Invite ada@example.com.", nil, "ada@example.com", false},
		{"quoted text", form(`<textarea aria-label="T"></textarea>`), "Réponds «merci bien»", nil, "merci bien", false},
		{"a script's form", `<div><input aria-label="Name">` + size + `<button onclick="say('sent')">Go</button></div>`, "Ada, groß", []Field{{"Name", "Ada"}}, "groß", true},
		{"another form's field", `<form>` + size + `</form>` + form(""), "groß", nil, "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := visit(t, pages{"/": c.html, "/sent": "Sent"})
			ctx := WithFormCheck(t.Context(), c.task)
			if c.fields != nil {
				s.want(s.Fill(ctx, c.fields), "")
			}
			if c.mention != "" {
				s.want(s.Click(ctx, `button "Go"`, Click{}), "blocked", `mentions "`+c.mention+`"`)
			}
			if last := s.Click(ctx, `button "Go"`, Click{}); (last.Err != nil) != c.firm {
				t.Error(last.Text())
			}
		})
	}
}
