package guard

import (
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/errand/errand/internal/hostname"
)

// reserved are the ranges that lead nowhere public, beyond those that netip knows.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, cidr := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48", "100::/64", "2001::/32", "fec0::/10",
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(cidr))
	}
	return prefixes
})

// IsPublic reports whether addr is on the open internet: not private, loopback, link-local or reserved,
// nor an IPv6 address that wraps such an IPv4 one.
func IsPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if !addr.IsGlobalUnicast() || addr.IsPrivate() {
		return false
	}
	if addr.Is6() {
		switch b := addr.As16(); {
		case [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b}: // NAT64
			return IsPublic(netip.AddrFrom4([4]byte(b[12:])))
		case b[0] == 0x20 && b[1] == 0x02: // 6to4
			return IsPublic(netip.AddrFrom4([4]byte(b[2:6])))
		}
	}
	for _, prefix := range reserved() {
		if prefix.Contains(addr) {
			return false
		}
	}
	return true
}

// parseTargets reads entries that may list several hosts, parted by commas.
// One that cannot be read matches nothing, so it still restricts a list for Only.
func parseTargets(entries ...string) []hostname.Pattern {
	var patterns []hostname.Pattern
	for _, entry := range entries {
		texts := []string{entry}
		if _, path, _ := strings.Cut(strings.Replace(entry, "://", "", 1), "/"); path == "" && !strings.ContainsAny(entry, "?#") {
			texts = strings.Split(entry, ",") // but a comma in a URL's path names no other host
		}
		for _, text := range texts {
			pattern, _ := parseTarget(text)
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func parseTarget(text string) (hostname.Pattern, bool) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "://") {
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" {
			return hostname.Pattern{}, false
		}
		return hostname.Pattern{Name: hostname.Canonical(u.Hostname()), Port: portOf(u)}, true
	}
	text, _, _ = strings.Cut(text, "/")
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.Trim(text, "[]")
	}
	return hostname.Pattern{Name: hostname.Canonical(host), Port: port}, host != ""
}

// localhosts are the three usual spellings of this machine, which servers redirect between.
// Naming one opens them all as private addresses; the lists of Only and Deny stay exact.
var localhosts = []string{"localhost", "127.0.0.1", "::1"}
