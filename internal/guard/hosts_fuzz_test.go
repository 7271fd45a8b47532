package guard

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/errand/errand/internal/hostname"
)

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

// FuzzHosts wants every spelling of an IPv4 address read as that address, and a name to allow only itself.
func FuzzHosts(f *testing.F) {
	f.Add(uint32(0xC0000201), "*.Example.com:8080")
	f.Add(uint32(1), "https://０x7f.1./a,b")
	f.Fuzz(func(t *testing.T, n uint32, text string) {
		want := netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).String()
		for _, spelling := range []string{
			fmt.Sprint(n), fmt.Sprintf("0X%X.", n), fmt.Sprintf("0%o.%d", n>>24, n&0xffffff), fmt.Sprintf("%d.%#x.0%o", n>>24, n>>16&0xff, n&0xffff), "::ffff:" + want,
		} {
			if got := hostname.Canonical(spelling); got != want {
				t.Errorf("%s is %s, not %s", spelling, got, want)
			}
		}
		if pattern, ok := namedHost(text); ok {
			if pattern.Name != hostname.Any && pattern.Name != "other.test" && pattern.Name != "*.test" && (Hosts{pattern}).Match("https://other.test") {
				t.Errorf("%+v matches another host", pattern)
			}
		}
	})
}
