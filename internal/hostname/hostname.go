// Package hostname spells and compares hosts as a browser reads them, so that every rule about a host means the same one.
package hostname

import (
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Any is the pattern for every host.
const Any = "*"

// Canonical gives the one spelling of a host or a pattern, so that 0x7f.1 and full-width digits hide nothing.
func Canonical(name string) string {
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().WithZone("").String()
	}
	if rest, wild := strings.CutPrefix(name, "*."); wild {
		return "*." + Canonical(rest)
	}
	if ascii, err := idna.Lookup.ToASCII(name); err == nil {
		name = ascii
	} else if ascii, err := idna.Lookup.ToASCII(strings.ToLower(name)); err == nil { // a few capitals are allowed only once lowered
		name = ascii
	}
	name = strings.TrimRight(strings.ToLower(name), ".")
	if addr, ok := parseLooseIPv4(name); ok {
		return addr.String()
	}
	return name
}

// parseLooseIPv4 reads one to four numbers in decimal, octal or hex, the last of which fills the bytes left.
func parseLooseIPv4(name string) (netip.Addr, bool) {
	parts := strings.Split(name, ".")
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var value uint64
	for i, part := range parts {
		bits, base := 8, 10
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		if digits, hex := strings.CutPrefix(part, "0x"); hex {
			part, base = "0"+digits, 16
		} else if strings.HasPrefix(part, "0") {
			base = 8
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		value = value<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}), true
}

// Pattern is a canonical name and a port. An empty port stands for every port, and an empty name for no host.
// A name that begins with "*." stands for every name below the rest, but not for the rest itself.
type Pattern struct{ Name, Port string }

// Matches reports whether the pattern covers a canonical name and a port.
func (p Pattern) Matches(name, port string) bool {
	if p.Name == "" || p.Port != "" && p.Port != port {
		return false
	}
	if domain, wild := strings.CutPrefix(p.Name, "*."); wild {
		_, notAddress := netip.ParseAddr(name)
		return notAddress != nil && strings.HasSuffix(name, "."+domain)
	}
	return p.Name == Any || p.Name == name
}
