package guard

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/errand/errand/internal/hostname"
)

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
		for _, pattern := range parseTargets(text) {
			if pattern.Name != hostname.Any && pattern.Name != "other.test" && pattern.Name != "*.test" && pattern.Matches("other.test", "443") {
				t.Errorf("%+v matches another host", pattern)
			}
		}
	})
}
