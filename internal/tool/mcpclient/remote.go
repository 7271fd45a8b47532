package mcpclient

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool/signin"
)

const maxBodyBytes = 16 << 20

// remote is the wire to a server on HTTP. It adds the entry's headers, or the stored sign-in's token.
type remote struct {
	entry   Entry
	account signin.Account
	sse     bool

	mu         sync.Mutex
	lastStatus int
	lastErr    error
}

func newRemote(cfg *config.Config, entry Entry, sse bool) *remote {
	return &remote{entry: entry, account: Account(cfg, entry), sse: sse}
}

// Account is where a server's sign-in is kept.
func Account(cfg *config.Config, entry Entry) signin.Account {
	return signin.Account{Home: cfg.Home, Name: entry.Name, Kind: "mcp", Resource: entry.URL}
}

func (r *remote) Connect(ctx context.Context) (mcp.Connection, error) {
	client := &http.Client{Transport: r}
	if r.sse {
		return (&mcp.SSEClientTransport{Endpoint: r.entry.URL, HTTPClient: client}).Connect(ctx)
	}
	// The tool list is fixed for a run, so there is nothing to hear between calls.
	return (&mcp.StreamableClientTransport{Endpoint: r.entry.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 2}).Connect(ctx)
}

func (r *remote) release() {}

// explain prefers the HTTP layer's own error, which the SDK flattens and puts the address in. An address may hold a key.
func (r *remote) explain(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastErr != nil {
		return r.lastErr
	}
	return &HTTPError{Err: err, Status: r.lastStatus}
}

// maySpeakSSE reports whether the server refused a POST as those of the older transport do.
func (r *remote) maySpeakSSE() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastStatus == http.StatusNotFound || r.lastStatus == http.StatusMethodNotAllowed || r.lastStatus == http.StatusBadRequest
}

func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.send(req)
	if req.Method != http.MethodDelete {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.lastErr = err; err == nil {
			r.lastStatus = resp.StatusCode
		}
	}
	if err != nil {
		return nil, err
	}
	// This says that the session is gone. If the body is a JSON-RPC error, the SDK takes it for the refusal of one call.
	if resp.StatusCode == http.StatusNotFound && req.Header.Get("Mcp-Session-Id") != "" {
		_ = resp.Body.Close()
		resp.Body, resp.ContentLength = http.NoBody, 0
	}
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind != "text/event-stream" { // the SDK caps each event
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxBodyBytes)
	}
	return resp, nil
}

func (r *remote) send(original *http.Request) (*http.Response, error) {
	if home, _ := url.Parse(r.entry.URL); original.URL.Host != home.Host || original.URL.Scheme != home.Scheme {
		return nil, &RedirectError{Origin: original.URL.Scheme + "://" + original.URL.Host}
	}
	req := original.Clone(original.Context())
	for name, value := range r.entry.Headers {
		req.Header.Set(name, string(value))
	}
	hasOwnKey := req.Header.Get("Authorization") != ""
	for refused := ""; ; {
		sent, missing := "", error(&signin.Needed{Name: r.entry.Name, Why: "it refuses the sign-in"})
		if !hasOwnKey {
			token, err := r.account.Token(req.Context(), refused)
			switch {
			case err == nil:
				sent = token.AccessToken
				req.Header.Set("Authorization", "Bearer "+sent)
			case refused == "" && errors.As(err, new(*signin.Needed)):
				missing = err // perhaps it needs none
			default:
				return nil, err
			}
		}
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			return resp, err
		}
		_, _ = io.CopyN(io.Discard, resp.Body, 1<<16)
		_ = resp.Body.Close()
		if hasOwnKey {
			return nil, ErrKeyRefused
		}
		if sent == "" || refused != "" {
			return nil, missing
		}
		refused, req = sent, req.Clone(req.Context())
		if req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}
