// Package inbound checks the requests that reach errand's own servers: their host, origin and token.
package inbound

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// KnownHost stops a page whose own name has been pointed at this machine. Hosts are the names allowed besides localhost.
func KnownHost(r *http.Request, hosts []string) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		// An address can't be pointed elsewhere, but over loopback no other should turn up.
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || address.IsUnspecified() || local != nil && !local.IP.IsLoopback() {
			return true
		}
	}
	return strings.EqualFold(name, "localhost") || slices.ContainsFunc(hosts, func(host string) bool {
		return host == "*" || strings.EqualFold(host, name) || strings.EqualFold(host, r.Host)
	})
}

// SameOrigin holds for every method: a GET opens a stream.
func SameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
}

// Bearer gives the token of a request's Authorization header, if that has the scheme.
func Bearer(r *http.Request) (token string, found bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	return token, true
}

// SameToken takes a time that tells nothing of the wanted token, not even its length.
func SameToken(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
