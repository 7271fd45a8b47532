package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/job"
)

func TestOnlyASignInIsMarkedAsOne(t *testing.T) {
	form := func(fields string) string {
		return `<form method=post action=/in>` + fields + `<label>Code <input type=password name=p></label><button id=go>Go</button></form>`
	}
	const (
		account  = `<label>A <input name=a></label>`
		declared = `<label>A <input name=a autocomplete=username></label>`
		next     = `<h1>Here you are</h1><button id=more onclick="send('more')">More</button>`
	)
	submit := []string{fill("[name=a]", "ann"), fill("[name=p]", "sesame"), click("#go")}
	andMore := slices.Concat(submit, []string{click("#more")})
	after := func(calls ...string) []string { return slices.Concat(calls, andMore) }
	for _, c := range []struct {
		name, page string
		calls      []string
		kind       job.CriterionKind // empty if the judge is off
		marked     int
	}{
		{"an account and a password", form(account + `<input type=checkbox name=remember>`), andMore, job.ChangeCriterion, 3},
		{"further fields beside a declared account", form(declared + `<input name=server value=10.0.0.5><select name=driver><option>SQLite</select>`), andMore, job.ChangeCriterion, 3},
		{"the only write of a question", form(account), submit, job.AnswerCriterion, 3},
		{"a recipient and an amount", form(account + `<label>B <input name=b></label>`), after(fill("[name=b]", "40")), job.ChangeCriterion, 0},
		{"an amount that the page filled in", form(account + `<label>B <input name=b value=40></label>`), andMore, job.ChangeCriterion, 0},
		{"an amount beside a declared account", form(declared + `<label>B <input name=b value="40,00 €"></label>`), andMore, job.ChangeCriterion, 0},
		{"an amount alone", form(account), slices.Concat([]string{fill("[name=a]", "40")}, andMore[1:]), job.ChangeCriterion, 0},
		{"a deletion", strings.Replace(form(account), ">Go<", ">Delete my account<", 1), andMore, job.ChangeCriterion, 0},
		{"the only write of a change", form(account), submit, job.ChangeCriterion, 0},
		{"the only write of what may be a change", form(account), submit, "", 0},
		{"a value from an earlier page", `<form action=/confirm><input name=sum><button id=on>On</button></form>`, after(fill("[name=sum]", "4000"), click("#on")), job.ChangeCriterion, 0},
		{"after another write", `<button id=add onclick="send('add')">Add</button>` + form(account), after(click("#add")), job.ChangeCriterion, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := serve(t, map[string]string{"/": c.page, "/posted": next, "/confirm": form(account + `<input type=hidden name=sum value=4000>`)})
			if c.kind != "" {
				s.criteria = []job.Criterion{{Kind: c.kind, Text: "it is done"}}
			}
			p := s.record("Do it", "Here you are", nil, c.calls...)
			if marked := strings.Count(string(p.Source), "sign_in: true"); marked != c.marked {
				t.Errorf("want %d steps marked in:\n%s", c.marked, p.Source)
			}
			if told := strings.Contains(s.notes, "sign_in"); told != (c.marked == 0) {
				t.Errorf("the notes are %q", s.notes)
			}
		})
	}
}
