package selector

import (
	"strconv"
	"strings"
	"testing"
)

func TestWordsOfASnapshotLineAreWhole(t *testing.T) {
	for _, c := range []struct {
		target, text string
		fits         bool
	}{
		{`"Invoice 1"`, "Invoice 17", false},
		{`"Invoice 1"`, "Invoice 17, Invoice 1.", true},
		{`button "Delete"`, "Undelete", false},
		{`button "Del…"`, "Delete", true},
		{`button "保存"`, "保存する", true},
		{`text=elet`, "Delete", true},
	} {
		steps, err := Parse(c.target)
		if err != nil || (steps[0].Words.Fit(c.text) > 0) != c.fits {
			t.Errorf("%s on %q: want fits=%v (%v)", c.target, c.text, c.fits, err)
		}
	}
}

func TestSpacesInsideAPseudoClass(t *testing.T) {
	steps, err := Parse(`tr:has-text( "Oak" ) button`)
	if err != nil || len(steps) != 3 || steps[2].Query != "button" {
		t.Errorf("got %+v, %v", steps, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`button "Save" near="Row 1"`, `css=a >> nth=-1`, `role=button[name="Go"i]`, `text=/a+/i`, `tr:has-text("x") > td:text-is('y')`, `//a[@b]`, `visible=true`,
		`getByRole('row', { name: /Oak/ }).locator("a").filter({ hasText: 'x' }).nth(2)`, `getByText()`, `locator('a').filter()`, `"\`, `id=a"b`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		steps, err := Parse(text)
		if err == nil && len(steps) == 0 {
			t.Fatalf("%q gave neither steps nor an error", text)
		}
		for _, step := range steps {
			step.Words.Fit(text)
		}
		// Any name, quoted as a snapshot quotes it, is one step that finds that name.
		name := strings.Join(strings.Fields(strings.Map(func(r rune) rune { return map[bool]rune{true: r, false: ' '}[strconv.IsPrint(r)] }, text)), " ")
		if name == "" || len(name) > longest/3 {
			return
		}
		line := "button " + strconv.Quote(name)
		if steps, err := Parse(line); err != nil || len(steps) != 1 || steps[0].Engine != Role || steps[0].Words.Fit(name) == 0 {
			t.Fatalf("%s gave %+v, %v", line, steps, err)
		}
	})
}
