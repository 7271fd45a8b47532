package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/errand/errand/internal/hostname"
)

// Network lets through public addresses, and whatever the person named or allowed.
// It is safe for concurrent use. A nil Network lets everything through.
type Network struct {
	mu      sync.RWMutex
	allowed []hostname.Pattern
	only    []hostname.Pattern
	denied  []hostname.Pattern
	files   []string
}

// AddressError is a refusal. Its message names the fix.
type AddressError struct {
	Target string
	Reason string
}

func (e *AddressError) Error() string { return "refused " + e.Target + ": " + e.Reason }

// NewNetwork returns a Network that also lets through what is given, as by Allow.
func NewNetwork(allowed ...string) *Network {
	g := &Network{}
	g.Allow(allowed...)
	return g
}

// Allow lets through each host, host:port, *.domain, URL's host and port, or local file.
// A host without a port matches every port. A folder allows the files under it.
func (g *Network) Allow(targets ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, target := range targets {
		if path, ok := localPath(target); ok {
			g.files = append(g.files, path)
		} else {
			g.allowHosts(parseTargets(target))
		}
	}
}

// Only refuses every host but these, which it allows.
func (g *Network) Only(hosts ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	patterns := parseTargets(hosts...)
	g.only = append(g.only, patterns...)
	g.allowHosts(patterns)
}

// Deny refuses these hosts, whatever else is allowed.
func (g *Network) Deny(hosts ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.denied = append(g.denied, parseTargets(hosts...)...)
}

// allowHosts passes over "*": trusting every site does not name a private one.
func (g *Network) allowHosts(patterns []hostname.Pattern) {
	for _, pattern := range patterns {
		if slices.Contains(localhosts, pattern.Name) {
			for _, spelling := range localhosts {
				g.allowed = append(g.allowed, hostname.Pattern{Name: spelling, Port: pattern.Port})
			}
		} else if pattern.Name != hostname.Any {
			g.allowed = append(g.allowed, pattern)
		}
	}
}

// CheckURL judges a URL by its text alone. Names are judged later, by CheckAddr, Resolve or DialContext.
func (g *Network) CheckURL(rawURL string) error {
	if g == nil {
		return nil
	}
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil {
		return &AddressError{rawURL, "it is not a valid URL"}
	}
	switch u.Scheme {
	case "http", "https", "ws", "wss":
		return g.checkHost(u.Hostname(), portOf(u))
	case "file":
		if path, ok := localPath(rawURL); ok {
			return g.CheckFile(path)
		}
		return &AddressError{rawURL, "it is a file on another machine"}
	case "about", "data", "blob": // these reach nothing
		return nil
	}
	return &AddressError{rawURL, "only http and https addresses may be opened"}
}

func (g *Network) checkHost(host, port string) error {
	host = hostname.Canonical(host)
	if host == "" {
		return &AddressError{"the address", "it has no valid host"}
	}
	g.mu.RLock()
	outside := len(g.only) > 0 && !matchAny(g.only, host, port)
	denied := matchAny(g.denied, host, port)
	g.mu.RUnlock()
	if denied {
		return &AddressError{host, "it is on the deny list (policy.deny in config.toml)"}
	}
	if outside {
		return &AddressError{host, "it is not among the hosts given with --only"}
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return g.CheckAddr(host, port, addr)
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return g.CheckAddr(host, port, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}

// CheckAddr judges the address that host resolved to.
func (g *Network) CheckAddr(host, port string, addr netip.Addr) error {
	if g == nil || IsPublic(addr) {
		return nil
	}
	host = hostname.Canonical(host)
	g.mu.RLock()
	defer g.mu.RUnlock()
	if matchAny(g.allowed, host, port) || matchAny(g.allowed, hostname.Canonical(addr.String()), port) {
		return nil
	}
	return &AddressError{net.JoinHostPort(host, port), fmt.Sprintf("it is a private or local address (%s); to permit it, pass --allow %s", addr, host)}
}

// Resolve is CheckURL and then a check of every address of the URL's host, for clients that dial by themselves.
// A name that does not resolve passes, since the client will fail on it too or hand it to a proxy.
func (g *Network) Resolve(ctx context.Context, rawURL string) error {
	if err := g.CheckURL(rawURL); err != nil || g == nil {
		return err
	}
	u, _ := url.Parse(strings.TrimSpace(rawURL))
	host := hostname.Canonical(u.Hostname())
	if _, err := netip.ParseAddr(host); err == nil || host == "" || u.Scheme == "file" {
		return nil
	}
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return ctx.Err()
	}
	for _, addr := range addrs {
		if err := g.CheckAddr(host, portOf(u), addr); err != nil {
			return err
		}
	}
	return nil
}

// DialContext dials as net.Dialer does, and judges the very address that it is about to connect to,
// so that a name cannot pass a check and then resolve elsewhere.
func (g *Network) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 15 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.CheckAddr(host, port, to.Addr())
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if refusal, ok := errors.AsType[*AddressError](err); ok {
		return nil, refusal
	}
	return conn, err
}

func matchAny(patterns []hostname.Pattern, host, port string) bool {
	return slices.ContainsFunc(patterns, func(p hostname.Pattern) bool { return p.Matches(host, port) })
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return strings.TrimLeft(u.Port(), "0")
	case u.Scheme == "https" || u.Scheme == "wss":
		return "443"
	}
	return "80"
}
