package form

import "testing"

func TestConveys(t *testing.T) {
	for _, c := range []struct {
		got, typed string
		want       bool
	}{
		{"(202) 555-0143", "2025550143", true}, {"1,200.00", "1200", true}, {"$12.50", "12.5", true}, {"4242 4242", "42424242", true}, {"a b", "a  b ", true},
		{"125", "12.5", false}, {"12.00", "1200", false}, {"3", "-3", false}, {"ab", "a@b", false}, {"", "!!", false}, {"oldnew", "new", false},
	} {
		if conveys(c.got, c.typed) != c.want {
			t.Errorf("%q for %q: want %t", c.got, c.typed, c.want)
		}
	}
}

func TestAnOptionIsFoundByLabelThenValueThenAnyCase(t *testing.T) {
	options := []option{{Label: "One", Value: "2"}, {Label: "2", Value: "x"}, {Label: "Oak", Disabled: true}, {Label: "Oak"}}
	for value, want := range map[string]int{"2": 1, "x": 1, "one": 0, "Oak": 3} {
		if got, err := placeOf(nil, options, value); got != want || err != nil {
			t.Errorf("%s: got %d, %v", value, got, err)
		}
	}
}
