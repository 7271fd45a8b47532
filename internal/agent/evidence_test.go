package agent

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/tool"
)

type deed struct {
	spec   tool.Spec
	result tool.Result
	args   []byte
}

// The pages of these cases have the lines between semicolons, under one menu.
func shown(path string, outcome tool.Outcome, text string) tool.Result {
	return page("http://site.test"+path, outcome, append([]string{"Home", "All issues", "Settings"}, strings.Split(text, ";")...)...)
}

func see(path, text string) deed {
	return deed{tool.Spec{Lane: "browser", ReadOnly: true}, shown(path, "", text), nil}
}

func click(path string, outcome tool.Outcome, text string) deed {
	return deed{tool.Spec{Lane: "browser"}, shown(path, outcome, text), nil}
}

func typeIn(path, text string) deed {
	return deed{tool.Spec{Lane: "browser", Enters: true}, shown(path, tool.Changed, text), []byte(`{"text":"Lid rattles"}`)}
}

func write(fate tool.Write, path, text string) deed {
	d := click(path, tool.Submitted, text)
	d.result.Write = fate
	return d
}

func api(fate tool.Write, url, text string) deed {
	return deed{tool.Spec{ReadOnly: fate == ""}, tool.Result{Write: fate, Text: text, Seen: []tool.Sighting{{URL: url, Text: text}}}, nil}
}

// from makes a deed the first call of a run, on a start page with these lines.
func (d deed) from(path, text string) deed {
	d.result.Before = &shown(path, "", text).Seen[0]
	return d
}

func (d deed) ticking(ticks string) deed {
	d.result.Seen[0].Ticks = ticks
	return d
}

func (d deed) saying(summary string) deed {
	d.result.Summary = summary
	return d
}

func TestEvidence(t *testing.T) {
	const (
		ask    = "What does the kettle cost?"
		create = `Open an issue titled "Lid rattles".`
		sent   = tool.WriteSent
	)
	shop := []deed{see("/", "Blue  Kettle;$1,234.50;Status: unpaid;It’s 12.50 now;42;The file could not be saved;价格是三十元;Balance -70")}
	form := see("/new", "New issue;Title;Create issue")
	created := []deed{form, typeIn("/new", "New issue;Title;Create issue"), write(sent, "/3", "Issue 3 was created.;Lid rattles")}
	signedIn := []deed{see("/login", "Sign in"), typeIn("/login", "Sign in").saying(`type into textbox "Password"`), write(sent, "/me", "Balance $70")}
	invalid := write(tool.WriteFailed, "/new", "New issue")
	invalid.result.Outcome, invalid.result.Text = tool.Failed, "failed: the form was not sent: a field is invalid"
	echoed := see("/?q=Issue+created", "No results for Issue created")
	echoed.args = []byte(`{"url":"http://site.test/?q=Issue+created"}`)
	tags := see("/", "v1.2 beta;Delete;v1.3;Delete;v1.2;Delete")
	box := see("/", "News").ticking("News unchecked")
	ticked := click("/", tool.Changed, "News").ticking("News checked")
	for _, c := range []struct {
		name, task string
		deeds      []deed
		quotes     string
		want       string // a part of the objection; empty if done stands
	}{
		{"exact", ask, shop, "$1,234.50", ""},
		{"other spacing and case, over two lines", ask, shop, "blue kettle $1,234.50", ""},
		{"typographic marks", ask, shop, `"It's 12.50 now."`, ""},
		{"a snapshot's line", ask, shop, `+ [e123456] link "Blue Kettle"`, ""},
		{"a short line, whole", ask, shop, "42", ""},
		{"no spaces", ask, shop, "三十元", ""},
		{"an earlier page", ask, append(shop[:1:1], see("/b", "Other")), "$1,234.50", ""},
		{"none", ask, shop, "", "no evidence"},
		{"blank", ask, shop, " ", "no evidence"},
		{"nothing seen", ask, nil, "Kettle", "nothing has been seen"},
		{"invented", ask, shop, "$99", "no page showed"},
		{"one of two invented", ask, shop, "$1,234.50;In stock", "no page showed"},
		{"an invented state", ask, shop, `[e123456] checkbox "Blue Kettle" checked`, "no page showed"},
		{"an invented word before a real name", ask, shop, `deleted "Blue Kettle"`, "no page showed"},
		{"part of a word", ask, shop, "paid", "no page showed"},
		{"part of a number", ask, shop, "It's 12", "no page showed"},
		{"the end of a number", ask, shop, "234.50", "no page showed"},
		{"a number without its sign", ask, shop, "70", "no page showed"},
		{"cut out of its denial", ask, shop, "saved", "no page showed"},
		{"errand's own word", ask, []deed{click("/", tool.Submitted, "x")}, "submitted", "no page showed"},
		{"errand's word beside a real quote", ask, []deed{click("/", tool.Navigated, "Price $5")}, "navigated;Price $5", ""},
		{"a part of a word beside a real quote", ask, shop, "paid;$1,234.50", "no page showed"},
		{"a ref without brackets", ask, shop, `e123456 link "Blue Kettle" $1,234.50`, ""},
		{"filler", ask, shop, "The", "too short"},
		{"a mark", ask, shop, "$", "too short"},
		{"the task's own words", ask, shop, "Kettle", "task's own words"},
		{"the task's words, asked to be checked", "Check that the page says Blue Kettle", shop, "Blue Kettle", ""},

		{"a confirmation", create, created, "Issue 3 was created", ""},
		{"the typed title, now on the page", create, created, "Lid rattles", ""},
		{"only from before the write", create, created, "New issue", "only before the write"},
		{"before and after mixed", create, created, "New issue;Issue 3 was created", "only before the write"},
		{"the menu", create, created, "All issues", "not new since the last write"},
		{"the same page again", create, []deed{form, write(sent, "/new", "New issue;Title;Create issue")}, "Create issue", "not new since"},
		{"a page that was like that before", create, []deed{see("/list", "Lid rattles"), form, write(sent, "/list", "Lid rattles")}, "Lid rattles", "not new since"},
		{"one more of the same", create, []deed{see("/list", "Lid rattles"), form, write(sent, "/list", "Lid rattles;Lid rattles")}, "Lid rattles", ""},
		{"the same name in a new place", "Add the kettle to the basket", []deed{see("/p", "Shop;Blue kettle;Buy"), write(sent, "/basket", "Basket;Blue kettle;Total")}, "Blue kettle", ""},
		{"a removal", "Delete the draft", []deed{see("/", "Your notes;Draft;Plan"), write(sent, "/", "Your notes;Plan")}, "Your notes", ""},
		{"an error after the write", create, []deed{form, write(sent, "/new", "New issue;A title is required")}, "A title is required", "error message"},
		{"a title that sounds like an error", `Open an issue titled "Error on save"`, []deed{form, write(sent, "/3", "Error on save")}, "Error on save", ""},
		{"a failed write", create, []deed{form, write(tool.WriteFailed, "/3", "Issue 3 was created.")}, "Issue 3 was created", "did not go through"},
		{"a failed write, then a look", create, append(created[:3:3], write(tool.WriteFailed, "/3", "x"), see("/3", "Issue 3 was created.")), "was created", "did not go through"},
		{"a failed write, sent again", create, append([]deed{write(tool.WriteFailed, "/new", "x")}, created...), "Issue 3 was created", ""},
		{"the first of two writes alone", create, append(created[:3:3], write(sent, "/4", "Label set")), "Issue 3 was created", "not new since"},
		{"both of two writes", create, append(created[:3:3], write(sent, "/4", "Label set")), "Issue 3 was created;Label set", ""},
		{"typed and never sent", create, created[:2], "New issue", "not been submitted"},
		{"typed after the last write", create, append(created[:3:3], typeIn("/3", "Issue 3 was created.;Lid rattles")), "Issue 3 was created", "not been submitted"},
		{"typed over an old value", "Rename the list to Plans", []deed{see("/", "Your list;Old name"), typeIn("/", "Your list")}, "Your list", "not been submitted"},
		{"only searched", "Delete the draft", []deed{see("/", "Notes"), click("/?q=draft", tool.Submitted, "1 result;Draft")}, "1 result", "none has been made"},
		{"typed, as asked", "Fill in the title, but don't submit", created[:2], "New issue", ""},
		{"typed into a filter", ask, []deed{see("/", "Kettle $5;Teapot $6"), typeIn("/", "Kettle $5")}, "Kettle $5", ""},
		{"a choice that only sorts", ask, []deed{see("/", "Teapot $6;Kettle $5"), typeIn("/", "Kettle $5;Teapot $6")}, "Kettle $5", ""},
		{"a polite order", "Could you delete the draft?", shop, "Blue Kettle", "none has been made"},
		{"a question about changes", "How do I add and delete users?", shop, "Blue Kettle", ""},
		{"nothing done", create, []deed{form}, "Create issue", "none has been made"},
		{"only got to the form", create, []deed{see("/", "Welcome"), click("/new", tool.Navigated, "New issue;Title")}, "New issue", "none has been made"},
		{"a change made by script alone", "Add milk to the list", []deed{see("/", "List"), click("/", tool.Changed, "List;milk")}, "milk", ""},
		{"a link that writes", "Delete the draft", []deed{see("/", "Draft"), click("/?rm=1", tool.Navigated, "Draft deleted")}, "Draft deleted", ""},
		{"a first call that changes the page", "Add milk", []deed{click("/", tool.Changed, "List;milk").from("/", "List")}, "milk", ""},
		{"a first call that writes, and old text", "Add milk", []deed{write(sent, "/", "All saved").from("/", "All saved")}, "All saved", "not new since"},
		{"a word of confirmation on a page that was only opened", "Update my profile", []deed{form, see("/me", "Last updated in May")}, "Last updated", "none has been made"},
		{"a form sent by GET", "Send a message", []deed{form, click("/ok?m=1", tool.Submitted, "Thanks, we got it")}, "Thanks, we got it", ""},
		{"a download", "Download the report", []deed{see("/r", "saved as /tmp/r.csv")}, "r.csv", ""},
		{"no download", "Download the report", shop, "Blue Kettle", "none has been made"},
		{"a dead button, in any language", "Profil speichern", []deed{see("/", "Gespeichert"), click("/", tool.Unchanged, "Gespeichert")}, "Gespeichert", "did nothing"},
		{"a dead button on the way to an answer", ask, []deed{see("/", "Price $5"), click("/", tool.Unchanged, "Price $5")}, "Price $5", ""},
		{"an error beside the quote", create, []deed{form, write(sent, "/x", "Error: no room;Reference 8841")}, "Reference 8841", "error message"},
		{"a script's validation", create, append(created[:2:2], click("/new", tool.Changed, "New issue;Please enter a valid title")), "valid title", "error message"},
		{"an error, mended", create, append([]deed{form, write(sent, "/new", "That title is already taken")}, created...), "Issue 3 was created", ""},
		{"a demand beside a confirmation", "Order it", []deed{form, write(sent, "/x", "Thank you;Payment is required by May")}, "Thank you", ""},
		{"a question left open", "Delete the draft", []deed{see("/", "Draft"), click("/", tool.Changed, "Draft;Are you sure?;Delete it")}, "Delete it", "a question"},
		{"a question answered", "Delete the draft", []deed{see("/", "Notes;Draft"), click("/", tool.Changed, "Notes;Draft;Are you sure?"), write(sent, "/", "Notes")}, "Notes", ""},
		{"a preview of typed text", create, []deed{form, typeIn("/new", "New issue;Preview: Lid rattles")}, "Preview: Lid rattles", "not been submitted"},
		{"typed text that a script took", "Add Lid rattles", []deed{see("/", "List"), typeIn("/", "List"), click("/", tool.Changed, "List;Lid rattles")}, "Lid rattles", ""},
		{"only signed in", "Send a message", signedIn, "Balance $70", "none has been made"},
		{"signed in, then changed the password", "Log in and change the password", append(signedIn[:3:3],
			typeIn("/me", "Account").saying(`type into textbox "New password"`), write(sent, "/me", "Password changed")), "Password changed", ""},
		{"stopped by validation, then sent by GET", "Send a message", []deed{form, invalid, click("/ok?m=1", tool.Submitted, "Message sent")}, "Message sent", ""},
		{"stopped by validation, then something else", "Send a message", []deed{form, invalid, click("/new", tool.Changed, "Help")}, "Help", "did not go through"},
		{"the model's words, repeated by a search", create, []deed{form, echoed}, "Issue created", "none has been made"},
		{"signed in, then wrote", create, append(signedIn[:3:3], created...), "Issue 3 was created", ""},
		{"signed in, then read on by POST", "Sign in and tell me the balance", append(signedIn[:3:3], write(sent, "/me", "Balance $70;Older")), "Balance $70", ""},
		{"a search by POST", ask, []deed{see("/", "Postage $4"), write(sent, "/s", "Kettle $5")}, "Kettle $5;Postage $4", ""},
		{"a search by POST, and only what came before", ask, []deed{see("/", "Postage $4"), write(sent, "/s", "Kettle $5")}, "Postage $4", "only before"},
		{"a question with an unknown order", "Flag it and tell me the price", []deed{see("/", "Price $5"), write(sent, "/", "Price $5")}, "Price $5", "not new since"},
		{"a tick that is sent", "Subscribe to news", []deed{box, write(sent, "/", "News").ticking("News checked")}, `~ [e123456] checkbox "News" checked focused`, ""},
		{"a tick that is not sent", "Subscribe to news", []deed{box, ticked, see("/", "News").ticking("News checked")}, `checkbox "News" checked`, "no page showed"},
		{"a tick and no more, as asked", "Tick the news box", []deed{box, ticked}, `checkbox "News" checked`, ""},
		{"the neighbour with a longer name", "Delete the tag v1.2", []deed{tags, write(sent, "/", "Tag v1.2 beta was deleted")}, "was deleted", `a change to "v1.2 beta"`},
		{"that neighbour, and then the right one", "Delete the tag v1.2", []deed{tags, write(sent, "/", "Tag v1.2 beta was deleted"), write(sent, "/", "Tag v1.2 was deleted")}, "Tag v1.2 was deleted", "a change to"},
		{"that neighbour in a table", "Add the Oak Lamp", []deed{see("/", "Oak Lamp XL $70 Add;Oak Lamp $54 Add"), write(sent, "/b", "Added Oak Lamp XL")}, "Added Oak Lamp XL", "a change to"},
		{"the entry that is named", "Delete the tag v1.2", []deed{tags, write(sent, "/", "Tag v1.2 was deleted;v1.2 beta;Delete")}, "Tag v1.2 was deleted", ""},
		{"the longer entry, which is named", "Delete the tag v1.2 beta", []deed{tags, write(sent, "/", "Tag v1.2 beta was deleted")}, "was deleted", ""},
		{"all entries that begin alike", "Delete all v1.2 tags", []deed{tags, write(sent, "/", "Tag v1.2 beta was deleted")}, "was deleted", ""},
		{"a heading over the only entry", "Add an Oak Lamp", []deed{see("/", "Oak Lamp;Oak Lamp XL;Add"), write(sent, "/b", "Added Oak Lamp XL")}, "Added Oak Lamp XL", ""},
		{"another label", "What is the delivery date?", []deed{see("/", "Order date: 3 May")}, "3 May", "gives the order date"},
		{"the label that is asked for", "What is the delivery date?", []deed{see("/", "Order date: 3 May;Delivery date: 5 May")}, "5 May", ""},
		{"another label, under the word that is asked for", "What is the delivery date?", []deed{see("/", "Delivery;Expected date: 5 May")}, "5 May", ""},
		{"a label for a plain word", "What is the date?", []deed{see("/", "Order date: 3 May")}, "3 May", ""},
		{"a verb that orders no change", "Add up the prices", shop, "$1,234.50", ""},
		{"a tool's confirmation", "Add a row", []deed{api(sent, "sheet", "appended 1 row"), api(sent, "sheet", "appended 1 row")}, "appended 1 row", ""},
		{"a source read again after the write", "Add a row", []deed{api("", "a", "Key point"), api(sent, "sheet", "ok"), api("", "a", "Key point")}, "Key point", "not new since"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLedger(c.task, "")
			for i, d := range c.deeds {
				l.note(i+1, d.spec, d.args, d.result)
			}
			_, objection := l.check(claim{status: Done, quotes: strings.FieldsFunc(c.quotes, func(r rune) bool { return r == ';' })})
			switch {
			case objection == nil && c.want != "":
				t.Errorf("accepted; want %q", c.want)
			case objection != nil && (c.want == "" || !strings.Contains(objection.fault, c.want)):
				t.Errorf("got %q, want %q", objection.fault, c.want)
			}
		})
	}
}

func TestAnotherLabelIsDoubtedOnce(t *testing.T) {
	l := newLedger("What is the support address?", "")
	l.note(1, tool.Spec{}, nil, shown("/", "", "Helpdesk address: help@site.test"))
	_, first := l.check(claim{status: Done, quotes: []string{"help@site.test"}})
	evidence, second := l.check(claim{status: Done, quotes: []string{"help@site.test"}})
	if first == nil || second != nil || l.wrongLabel(evidence) == "" {
		t.Errorf("objections %v and %v, warning %q", first, second, l.wrongLabel(evidence))
	}
}

func TestAWriteBesideAFailedOneDoesNotExcuseIt(t *testing.T) {
	l := newLedger("Add two rows", "")
	for _, d := range []deed{api(tool.WriteFailed, "a", "quota"), api(tool.WriteSent, "b", "appended 1 row")} {
		l.note(1, d.spec, d.args, d.result)
	}
	if _, objection := l.check(claim{status: Done, quotes: []string{"appended 1 row"}}); objection == nil {
		t.Error("accepted")
	}
}

func TestValuesThatNoSourceShowedAreFlagged(t *testing.T) {
	l := newLedger("Find the link", "")
	l.note(1, tool.Spec{}, nil, shown("/", "", "https://site.test/a?id=abcdef;$1,234.50"))
	got := strings.Join(l.unsupported("See [it](https://site.test/a?id=abcdef), not https://site.test/a?id=abcdxf. 3 cost 1234.50 or $99.95."), "\n")
	if wantIn(t, got, "id=abcdxf", "99.95"); strings.Count(got, "no source") != 2 {
		t.Error(got)
	}
}

func TestSlipsInFinishAreReadAsMeant(t *testing.T) {
	for _, args := range []string{
		`{"status":"Done","answer":"42","evidence":"a quote"}`,
		`{"status":"done","answer":42,"evidence":"[\"a quote\"]"}`,
	} {
		if got, sound := parseClaim([]byte(args)); !sound || got.status != Done || got.answer != "42" || strings.Join(got.quotes, "|") != "a quote" {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func FuzzEvidence(f *testing.F) {
	f.Add("Kettle $34.50\nİstanbul ﬁne", `[e123456] link "Kettle"`, "Add it, then stop")
	f.Fuzz(func(t *testing.T, text, given, task string) {
		l := newLedger(task, "")
		l.note(1, tool.Spec{}, nil, page("u", "", text))
		evidence, _ := l.check(claim{status: Done, answer: given, quotes: []string{given}})
		for _, item := range evidence {
			if !strings.Contains(l.sightings[0].index().text, normalise(item.Quote)) {
				t.Errorf("%q was cited from %q", item.Quote, text)
			}
		}
		l.unsupported(given)
	})
}

func TestAnUnseenFigureNeedsFiguresAsEvidence(t *testing.T) {
	l := newLedger("What do two kettles cost?", "")
	l.note(1, tool.Spec{}, nil, shown("/", "", "Blue kettle;$34.50"))
	for quote, stands := range map[string]bool{"Blue kettle": false, "$34.50": true} {
		if _, objection := l.check(claim{status: Done, answer: "$69.00", quotes: []string{quote}}); (objection == nil) != stands {
			t.Errorf("%s: %v", quote, objection)
		}
	}
}

func TestAShortQuoteStandsIfItIsTheAnswer(t *testing.T) {
	for _, c := range []struct {
		answer, quote string
		stands        bool
	}{{"It costs $5.", "$5", true}, {"No", "No", true}, {"It costs $55.", "$5", false}, {"No doubt it is", "No", false}} {
		l := newLedger("What about the kettle?", "")
		l.note(1, tool.Spec{}, nil, shown("/", "", "Price: $5;In stock: No"))
		if _, objection := l.check(claim{status: Done, answer: c.answer, quotes: []string{c.quote}}); (objection == nil) != c.stands {
			t.Errorf("%+v: %v", c, objection)
		}
	}
}
