package guard

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/hostname"
)

// host is a pattern, or one host with its port.
type host hostname.Pattern

func (h host) String() string {
	if h.Port == "" {
		return h.Name
	}
	return net.JoinHostPort(h.Name, h.Port)
}

// short leaves out a port that goes without saying.
func (h host) short() string {
	if h.Port == "80" || h.Port == "443" {
		return h.Name
	}
	return h.String()
}

// Hosts is a list of host patterns.
type Hosts []host

// Match reports whether a web address is on one of the hosts.
func (list Hosts) Match(address string) bool {
	at, isWeb := hostOf(address)
	return isWeb && list.match(at)
}

func (list Hosts) match(h host) bool {
	return slices.ContainsFunc(list, func(pattern host) bool { return hostname.Pattern(pattern).Matches(h.Name, h.Port) })
}

// PatternError is an entry of a list that names no host.
type PatternError struct{ Setting, Text string }

func (e *PatternError) Error() string { return e.Setting + ": " + e.Problem() }

// Problem is the error without the setting's name.
func (e *PatternError) Problem() string {
	return fmt.Sprintf("%q is not a host; write example.com, example.com:8080 or *.example.com", e.Text)
}

// ParseHosts reads patterns such as example.com:8080 and *.example.com, several to an entry if commas part them.
// An error names the setting.
func ParseHosts(setting string, entries ...string) (Hosts, error) {
	var list Hosts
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

func isPattern(text string) bool {
	_, ok := parsePattern(text)
	return ok
}

func parsePattern(text string) (host, bool) {
	if _, err := netip.ParseAddr(text); err == nil {
		return host{Name: hostname.Canonical(text)}, true
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	// A path would suggest that only a part of the site is meant, which patterns can't say.
	if err != nil || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return host{}, false
	}
	h := host{Name: hostname.Canonical(u.Hostname()), Port: strings.TrimLeft(u.Port(), "0")}
	if port, err := strconv.Atoi(h.Port); u.Port() != "" && (err != nil || port > 65535) {
		return host{}, false
	}
	if _, err := netip.ParseAddr(h.Name); err == nil || h.Name == hostname.Any {
		return h, true
	}
	name := strings.TrimPrefix(h.Name, "*.")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	return h, name != "" && name == strings.Trim(name, ".") && !strings.ContainsFunc(name, odd)
}

// HostOf names the host of a web address as --allow takes it, or gives "".
func HostOf(address string) string {
	at, _ := hostOf(address)
	return at.short()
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
	name := hostname.Canonical(u.Hostname())
	if _, notAddress := netip.ParseAddr(name); strings.ContainsAny(name, "*,") || notAddress != nil && strings.Contains(name, ":") {
		return host{}, false
	}
	return host{Name: name, Port: port}, true
}
