package mcpserver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/inbound"
)

// Path is where the server answers over HTTP.
const Path = "/mcp"

// forgetTime is how long a silent client's session id stays good, unless its tabs stay longer still.
const forgetTime = 24 * time.Hour

// Access says who may use the server over HTTP.
type Access struct {
	// Token must come with every request, as a bearer token.
	Token string
	// Hosts are the names, besides localhost, under which the server may be reached. "*" is any.
	Hosts []string
}

// ServeHTTP serves streamable HTTP until ctx ends, and returns when the browser has gone.
func ServeHTTP(ctx context.Context, listener net.Listener, access Access, options Options) error {
	if access.Token == "" {
		return errors.New("MCP over HTTP needs a token")
	}
	s := newServer(ctx, options)
	defer s.close()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.protocol }, &mcp.StreamableHTTPOptions{
		SessionTimeout:             max(forgetTime, options.Idle),
		DisableLocalhostProtection: true, // guard checks the Host, and knows the names that are allowed
	})
	web := &http.Server{Handler: access.guard(handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	defer web.Close()
	defer context.AfterFunc(ctx, func() { web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (a Access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, found := inbound.Bearer(r)
		switch {
		case !inbound.KnownHost(r, a.Hosts):
			http.Error(w, "this server doesn't go by that Host; name it with --allowed-hosts", http.StatusForbidden)
		case !inbound.SameOrigin(r):
			http.Error(w, "web pages of another Origin may not use this server", http.StatusForbidden)
		case r.URL.Path != Path && r.URL.Path != Path+"/" && r.URL.Path != "/":
			http.Error(w, "use streamable HTTP at "+Path, http.StatusNotFound)
		case !found || !inbound.SameToken(token, a.Token):
			w.Header().Set("WWW-Authenticate", `Bearer realm="errand"`)
			http.Error(w, "send the header `Authorization: Bearer TOKEN`; `errand mcp token` prints the token", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
