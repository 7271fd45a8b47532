package locator

import (
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Locator {
	t.Helper()
	l, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestParseReadsWhatPeopleType(t *testing.T) {
	for text, want := range map[string]string{
		`link "edit" near="Oak \"XL\""`: `link "edit" near="Oak \"XL\""`,
		`  Button “Save”  `:             `button "Save"`,
		`cell 'a b' ROW=-1`:             `cell "a b" row=-1`,
		`css=#save`:                     `css="#save"`,
	} {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("%s was read as %s", text, got)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		``: "is empty", `button Save`: "is no target", `#save`: "is no target", `button "Save`: "closing quote",
		`link "a" "b"`: "needs a key", `link beside="a"`: "has no beside=", `link near=""`: "has no value", `link nth=0`: "whole number",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAPatternFitsTheWholeText(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		fits          bool
	}{
		{"oak lamp", " Oak\n Lamp", true}, {"Oak Lamp", "Oak Lamp XL", false}, {"Oak *", "Oak Lamp XL", true},
		{"a*b*c", "a-c-b", false}, {"ab*ba", "aba", false}, {"2**3", "2*3", true}, {"2**3", "2x3", false},
	} {
		if Fits(c.pattern, c.text) != c.fits {
			t.Errorf("Fits(%q, %q) is not %v", c.pattern, c.text, c.fits)
		}
	}
}
