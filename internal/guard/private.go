package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/hostname"
)

// CheckURL judges an address by its text alone: against the lists of hosts, and then as a private address or a file.
// What a name resolves to is judged by Visit or DialContext.
func (g *Guard) CheckURL(address string) error {
	if g == nil {
		return nil
	}
	if err := g.rules.CheckHost(address); err != nil || g.options.OpenPrivate {
		return err
	}
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(address)), ":")
	switch scheme {
	case "about", "data", "blob": // these reach nothing
		return nil
	case "file":
		if path, isLocal := FilePath(address); isLocal {
			return g.CheckFile(path)
		}
		return refused(address, "it is a file on another machine")
	}
	at, isWeb := hostOf(address)
	if !isWeb {
		return refused(address, "only valid http and https addresses may be opened")
	}
	if ip, err := netip.ParseAddr(at.Name); err == nil {
		return g.checkIP(at, ip)
	}
	if at.Name == "localhost" || strings.HasSuffix(at.Name, ".localhost") {
		return g.checkIP(at, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}

// Visit is CheckURL and then a check of every address of the host, for a client that dials by itself, as a browser does.
// A name that does not resolve passes, since the client will fail on it too or hand it to a proxy.
func (g *Guard) Visit(ctx context.Context, address string) error {
	if err := g.CheckURL(address); err != nil || g.opensPrivate() {
		return err
	}
	at, isWeb := hostOf(address)
	if _, notIP := netip.ParseAddr(at.Name); !isWeb || notIP == nil || strings.HasPrefix(address, "blob:") {
		return nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", at.Name)
	if err != nil {
		return ctx.Err()
	}
	for _, ip := range ips {
		if err := g.checkIP(at, ip); err != nil {
			return err
		}
	}
	return nil
}

// DialContext dials as net.Dialer does, and judges the very address that it is about to connect to,
// so that a name cannot pass a check and then resolve elsewhere.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 15 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.checkIP(host{Name: hostname.Canonical(name), Port: port}, to.Addr())
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nil, refusal
	}
	return conn, err
}

// checkIP judges the address that a host resolved to.
func (g *Guard) checkIP(at host, ip netip.Addr) error {
	if g.opensPrivate() || IsPublic(ip) {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.namedHosts.match(at) || g.namedHosts.match(host{Name: hostname.Canonical(ip.String()), Port: at.Port}) {
		return nil
	}
	return refused(at.String(), fmt.Sprintf("it is a private or local address (%s); to permit it, %s", ip, g.rules.face.Say(advice.AllowHost(at.Name))))
}

func (g *Guard) opensPrivate() bool { return g == nil || g.options.OpenPrivate }

func refused(target, why string) error { return &Refusal{Reason: "refused " + target + ": " + why} }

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
