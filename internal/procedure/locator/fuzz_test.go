package locator

import (
	"reflect"
	"testing"
	"unicode/utf8"
)

// FuzzParse wants a locator to say something of its element, and to read the same once it has been written.
func FuzzParse(f *testing.F) {
	for _, text := range []string{`link "edit" near="Oak \"Lamp\"" nth=-1`, `Button “Save” css=#a`, `cell 'x' row=2/5`, `""`, `cell row="1/a b"`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := Parse(text)
		if err != nil || !utf8.ValidString(text) { // files are decoded before this
			return
		}
		if again, err := Parse(l.String()); err != nil || !reflect.DeepEqual(l, again) {
			t.Errorf("%#v was written as %s, and read as %#v: %v", l, l, again, err)
		}
	})
}

// FuzzLiteral wants a literal pattern to fit its own text and no other.
func FuzzLiteral(f *testing.F) {
	f.Add("Oak * Lamp", "oak  x lamp")
	f.Add("***", "*")
	f.Fuzz(func(t *testing.T, text, other string) {
		if !Fits(Literal(text), text) || Fits(Literal(text), other) != (Fold(text) == Fold(other)) {
			t.Errorf("the pattern is %q", Literal(text))
		}
	})
}
