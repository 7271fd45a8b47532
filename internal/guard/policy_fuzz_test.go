package guard

import "testing"

// FuzzPatterns wants a pattern to read the same once it has been written.
func FuzzPatterns(f *testing.F) {
	for _, text := range []string{"*.Example.com.", "https://bücher.example:08080/", "[::ffff:10.0.0.1]:80", "::1", "*:443"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if pattern, ok := parsePattern(text); ok {
			if again, ok := parsePattern(pattern.String()); !ok || again != pattern {
				t.Errorf("%#v became %#v", pattern, again)
			}
		}
	})
}

// FuzzHostOf wants the host of an address, once allowed, to allow that address and no other host.
func FuzzHostOf(f *testing.F) {
	for _, address := range []string{`https://a@Example.com.:443\@b/`, "blob:http://[::1]:8080/x", "http://*/", "http://*.test/", "http://a,other.test/"} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		name := HostOf(address)
		allowed, err := ParseHosts("", name)
		if err == nil && (!allowed.Match(address) || name != "other.test" && allowed.Match("https://other.test/")) {
			t.Errorf("its host is %q", name)
		}
	})
}
