package hostname

import "testing"

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"Example.COM.": "example.com", "*.Bücher.example": "*.xn--bcher-kva.example", "::ffff:192.0.2.1": "192.0.2.1", "fe80::1%eth0": "fe80::1",
		"0xC0.0.01001": "192.0.2.1", "3221225985": "192.0.2.1", "１９２.０x.2.1": "192.0.2.1",
		// Go reads these as numbers, and a browser as names.
		"0b11": "0b11", "0o17": "0o17", "1_000": "1_000", "256.1.1.1": "256.1.1.1",
	} {
		if got := Canonical(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		pattern Pattern
		name    string
		want    bool
	}{
		{Pattern{"a.test", ""}, "a.test", true}, {Pattern{"a.test", "443"}, "a.test", true}, {Pattern{"a.test", "80"}, "a.test", false},
		{Pattern{"a.test", ""}, "www.a.test", false}, {Pattern{"*.a.test", ""}, "www.a.test", true}, {Pattern{"*.a.test", ""}, "a.test", false},
		{Pattern{"*.a.test", ""}, "data.test", false}, {Pattern{"*.2.1", ""}, "192.0.2.1", false}, {Pattern{Any, ""}, "192.0.2.1", true}, {Pattern{}, "", false},
	} {
		if got := c.pattern.Matches(c.name, "443"); got != c.want {
			t.Errorf("%v on %q: %v", c.pattern, c.name, got)
		}
	}
}
