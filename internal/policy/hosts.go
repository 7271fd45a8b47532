package policy

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// host is a name or address with a port. In a pattern, an empty port matches every port,
// and a name that begins with "*." matches every name below the rest, but not the rest itself.
type host struct{ name, port string }

func (h host) matches(other host) bool {
	if h.port != "" && h.port != other.port {
		return false
	}
	if suffix, wild := strings.CutPrefix(h.name, "*"); wild {
		_, notAddress := netip.ParseAddr(other.name)
		return suffix == "" || notAddress != nil && strings.HasSuffix(other.name, suffix)
	}
	return h.name == other.name
}

func (h host) String() string {
	if h.port == "" {
		return h.name
	}
	return net.JoinHostPort(h.name, h.port)
}

// short leaves out a port that goes without saying.
func (h host) short() string {
	if h.port == "80" || h.port == "443" {
		return h.name
	}
	return h.String()
}

type hosts []host

func (list hosts) match(h host) bool {
	return slices.ContainsFunc(list, func(pattern host) bool { return pattern.matches(h) })
}

// PatternError is an entry of a Config that names no host.
type PatternError struct{ Setting, Text string }

func (e *PatternError) Error() string { return e.Setting + ": " + e.Problem() }

// Problem is the error without the setting's name.
func (e *PatternError) Problem() string {
	return fmt.Sprintf("%q is not a host; write example.com, example.com:8080 or *.example.com", e.Text)
}

// parseHosts reads patterns, several to an entry if commas part them.
func parseHosts(setting string, entries []string) (hosts, error) {
	var list hosts
	for _, entry := range entries {
		for text := range strings.SplitSeq(entry, ",") {
			pattern, ok := parsePattern(strings.TrimSpace(text))
			if !ok {
				return nil, &PatternError{Setting: setting, Text: text}
			}
			list = append(list, pattern)
		}
	}
	return list, nil
}

func parsePattern(text string) (host, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return host{name: address.Unmap().String()}, true
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	// A path would suggest that only a part of the site is meant, which patterns can't say.
	if err != nil || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return host{}, false
	}
	h := host{name: canonicalName(u.Hostname()), port: strings.TrimLeft(u.Port(), "0")}
	if port, err := strconv.Atoi(h.port); u.Port() != "" && (err != nil || port > 65535) {
		return host{}, false
	}
	if _, err := netip.ParseAddr(h.name); err == nil || h.name == "*" {
		return h, true
	}
	name := strings.TrimPrefix(h.name, "*.")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	return h, name != "" && name == strings.Trim(name, ".") && !strings.ContainsFunc(name, odd)
}

// hostOf gives the host of a web address. It fails for anything that a browser might read otherwise than Go does.
func hostOf(rawURL string) (host, bool) {
	rawURL = strings.TrimPrefix(strings.TrimSpace(rawURL), "blob:")
	scheme, rest, _ := strings.Cut(rawURL, "://")
	port, web := map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}[strings.ToLower(scheme)]
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		rest = rest[:end]
	}
	u, err := url.Parse("//" + rest)
	if !web || err != nil || u.Hostname() == "" {
		return host{}, false
	}
	if u.Port() != "" {
		port = strings.TrimLeft(u.Port(), "0")
	}
	// A host may become a pattern, in which these signs would make it stand for others.
	name := canonicalName(u.Hostname())
	if _, notAddress := netip.ParseAddr(name); strings.ContainsAny(name, "*,") || notAddress != nil && strings.Contains(name, ":") {
		return host{}, false
	}
	return host{name, port}, true
}

func canonicalName(name string) string {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.Unmap().String()
	}
	rest, wild := strings.CutPrefix(name, "*.")
	if wild {
		return "*." + canonicalName(rest)
	}
	if ascii, err := idna.Lookup.ToASCII(name); err == nil {
		name = ascii
	}
	return strings.TrimSuffix(strings.ToLower(name), ".")
}
