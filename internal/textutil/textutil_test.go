package textutil

import "testing"

func TestCutsFallBetweenCharacters(t *testing.T) {
	for i, c := range []struct{ got, want string }{
		{Clip("größe", 3), "grö…"},
		{Clip("größe", 5), "größe"},
		{OneLine(" größe\n\t5 ", 7), "größe 5"},
		{OneLine("größe 55", 4), "grö…"},
		{OneLine("größe", -1), "…"},
	} {
		if c.got != c.want {
			t.Errorf("case %d gave %q, not %q", i, c.got, c.want)
		}
	}
}
