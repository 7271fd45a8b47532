package server

import (
	"encoding/hex"
	"net/http"
	"slices"
	"strings"

	"github.com/errand/errand/internal/inbound"
)

// contentPolicy lets the console load only its own files. Pictures come through the API, and are shown as blobs.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// tokenProtocol carries the token, in hexadecimal, where a browser can set no header: on a WebSocket.
const tokenProtocol = "errand.token."

// admit is the one door. Whatever is not listed as open needs the token, also a path that doesn't exist.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	origin := r.Header.Get("Origin")
	guest := slices.Contains(s.options.Origins, origin)
	if guest {
		header.Set("Access-Control-Allow-Origin", origin)
	}
	_, open := s.open.Handler(r)
	switch {
	case r.URL.Path != "/healthz" && !inbound.KnownHost(r, s.options.Hosts):
		refuse(w, http.StatusForbidden, "this server doesn't go by that Host; name it with --allowed-hosts")
	case !guest && !inbound.SameOrigin(r):
		refuse(w, http.StatusForbidden, "web pages of another Origin may not use this server")
	case guest && r.Method == http.MethodOptions:
		header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID")
		w.WriteHeader(http.StatusNoContent)
	case open != "":
		s.open.ServeHTTP(w, r)
	case !s.hasToken(r):
		header.Set("WWW-Authenticate", `Bearer realm="errand"`)
		refuse(w, http.StatusUnauthorized, "send the header `Authorization: Bearer TOKEN`; `errand serve link --json` prints the token")
	default:
		defer s.options.Hold()()
		s.guarded.ServeHTTP(w, r)
	}
}

func (s *Server) hasToken(r *http.Request) bool {
	token, found := inbound.Bearer(r)
	if !found {
		_, encoded, _ := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), tokenProtocol)
		encoded, _, _ = strings.Cut(encoded, ",")
		decoded, _ := hex.DecodeString(encoded) // what isn't hexadecimal isn't the token
		token = string(decoded)
	}
	return inbound.SameToken(token, s.endpoint.Token)
}
