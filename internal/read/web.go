package read

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

const userAgent = "Mozilla/5.0 (compatible; errand; +https://github.com/errand/errand)"

// ErrWall marks a check for bots, which only a person can pass.
var ErrWall = errors.New("it shows a check for bots")

func (r *Reader) wall() error { return fmt.Errorf("%w; %s", ErrWall, r.Face.Say(advice.PassWall)) }

// StatusError is an HTTP error. Its body is never content.
type StatusError struct {
	URL        string
	Status     int
	RetryAfter string
	face       advice.Face
}

func (e *StatusError) Error() string {
	message := strings.TrimSpace(fmt.Sprintf("%s answered HTTP %d %s", e.URL, e.Status, http.StatusText(e.Status)))
	switch {
	case e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden:
		return message + "; if it needs a login, " + e.face.Say(advice.SignInToRead)
	case e.Status == http.StatusNotFound || e.Status == http.StatusGone:
		return message + "; check the address"
	case e.RetryAfter != "":
		return fmt.Sprintf("%s; try again later (Retry-After: %.40q)", message, e.RetryAfter)
	case e.Status == http.StatusTooManyRequests || e.Status >= 500:
		return message + "; try again later"
	}
	return message
}

// refresh is how parsing reports a page that only sends its reader on.
type refresh struct{ to string }

func (r *refresh) Error() string { return "the page redirects to " + r.to }

func (r *Reader) readWeb(ctx context.Context, address *url.URL, opts Options) (*Document, error) {
	if r.AlwaysBrowser {
		return r.render(ctx, address.String(), opts)
	}
	if r.PreferBrowser {
		doc, err := r.render(ctx, address.String(), opts)
		_, refused := errors.AsType[*guard.Refusal](err)
		// A browser keeps some things to itself, such as a page that has another extension's frame.
		withheld := errors.Is(err, errNoRendering) && !refused || err == nil && len(doc.Blocks) == 0
		if !withheld {
			return doc, err
		}
	}
	client, target := r.client(), address.String()
	for range maxRedirects + 1 {
		response, err := r.get(ctx, client, target, opts)
		if err != nil {
			return nil, err
		}
		doc, err := r.parse(ctx, response, RungHTTP, opts)
		next, ok := errors.AsType[*refresh](err)
		if !ok {
			return doc, err
		}
		target = next.to
	}
	return nil, fmt.Errorf("could not fetch %s: %w", secret.WithoutAccount(address.String()), errRedirects)
}

func (r *Reader) render(ctx context.Context, address string, opts Options) (*Document, error) {
	if r.Browser == nil {
		return nil, fmt.Errorf("%s %w: there is none here", secret.WithoutAccount(address), errNoRendering)
	}
	if err := r.Guard.Visit(ctx, address); err != nil {
		return nil, err
	}
	response, err := r.Browser.Render(ctx, address)
	if r.PreferBrowser && errors.Is(err, ErrWall) { // it has had the browser that it would be said to need
		return nil, fmt.Errorf("cannot read %s: %w", secret.WithoutAccount(address), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", secret.WithoutAccount(address), errNoRendering, err)
	}
	response.URL = cmp.Or(response.URL, address)
	return r.rendered(ctx, response, opts)
}

// rendered reads what the browser has given.
func (r *Reader) rendered(ctx context.Context, response Response, opts Options) (*Document, error) {
	response.URL = secret.WithoutAccount(response.URL)
	if err := r.Guard.Visit(ctx, response.URL); err != nil {
		return nil, err
	}
	if response.Status >= 400 {
		return nil, r.statusError(response, "")
	}
	if int64(len(response.Body)) > r.maxBytes() {
		return nil, r.tooLarge(response.URL)
	}
	return r.parse(ctx, response, RungBrowser, opts)
}

var (
	errRedirects   = fmt.Errorf("it redirects more than %d times, probably in a loop", maxRedirects)
	errNoRendering = errors.New("needs a browser")
)

// client has cookies of its own, since some sites set one and redirect to see it.
func (r *Reader) client() *http.Client {
	r.transportOnce.Do(func() { r.transport = newTransport(r.Guard, r.Mask) })
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	return &http.Client{Transport: r.transport, Jar: jar, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errRedirects
		}
		return nil
	}}
}

// guardedTransport checks every request, redirects included, and every address that it dials.
type guardedTransport struct {
	guard           *guard.Guard
	mask            func(string) string
	direct, proxied *http.Transport
}

func newTransport(g *guard.Guard, mask func(string) string) *guardedTransport {
	direct := &http.Transport{
		DialContext:            g.DialContext,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		TLSHandshakeTimeout:    15 * time.Second,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
	proxied := direct.Clone()
	proxied.Proxy, proxied.DialContext = http.ProxyFromEnvironment, (&net.Dialer{Timeout: 15 * time.Second}).DialContext
	return &guardedTransport{g, mask, direct, proxied}
}

func (t *guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	address := request.URL.String()
	if request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, fmt.Errorf("it redirects to %s, which is not a web address", address)
	}
	transport, err := t.direct, t.guard.CheckURL(address)
	if proxy, _ := http.ProxyFromEnvironment(request); proxy != nil { // the person's own proxy may well be private
		transport, err = t.proxied, t.guard.Visit(request.Context(), address)
	}
	if err == nil {
		err = t.guard.Get(request.Context(), address, t.mask)
	}
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func (r *Reader) get(ctx context.Context, client *http.Client, address string, opts Options) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Response{}, fmt.Errorf("cannot read %q: %w", secret.WithoutAccount(address), ErrBadSource)
	}
	request.Header.Set("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8")
	if opts.Language != "" {
		request.Header.Set("Accept-Language", opts.Language+",*;q=0.5")
	}
	return r.send(client, request)
}

func (r *Reader) send(client *http.Client, request *http.Request) (Response, error) {
	request.Header.Set("Accept-Encoding", "gzip, deflate, br, zstd")
	if request.UserAgent() == "" {
		request.Header.Set("User-Agent", userAgent)
	}
	reply, err := client.Do(request)
	if err != nil {
		return Response{}, explain(secret.WithoutAccount(request.URL.String()), err)
	}
	defer reply.Body.Close()
	response := Response{URL: secret.WithoutAccount(reply.Request.URL.String()), Status: reply.StatusCode, ContentType: reply.Header.Get("Content-Type")}
	encodings := strings.Join(reply.Header.Values("Content-Encoding"), ",")
	if reply.StatusCode >= 300 {
		if body, err := decompress(reply.Body, encodings); err == nil {
			response.Body, _ = io.ReadAll(io.LimitReader(body, 256<<10)) // enough to recognise a wall
			body.Close()
		}
		return Response{}, r.statusError(response, reply.Header.Get("Retry-After"))
	}
	if reply.ContentLength > r.maxBytes() {
		return Response{}, r.tooLarge(response.URL)
	}
	if kind, _, _ := strings.Cut(response.ContentType, "/"); kind == "video" || kind == "audio" {
		return Response{}, r.unreadable(response.URL, response.ContentType)
	}
	body, err := decompress(reply.Body, encodings)
	if err != nil {
		return Response{}, fmt.Errorf("could not decompress %s: %w", response.URL, err)
	}
	defer body.Close()
	response.Body, err = r.readAll(body, response.URL)
	return response, err
}

func (r *Reader) statusError(response Response, retryAfter string) error {
	err := &StatusError{URL: response.URL, Status: response.Status, RetryAfter: retryAfter, face: r.Face}
	if isWall(response) {
		return fmt.Errorf("%s answered HTTP %d: %w", err.URL, err.Status, hiddenCause{r.wall(), err})
	}
	return err
}

// hiddenCause has one error's message, and matches another too.
type hiddenCause struct{ shown, hidden error }

func (e hiddenCause) Error() string   { return e.shown.Error() }
func (e hiddenCause) Unwrap() []error { return []error{e.shown, e.hidden} }

// explain words a failed request for a person.
func explain(address string, err error) error {
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return refusal
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("could not find the host %s; check the address and the network: %w", dns.Name, err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted (add a private authority to the system's store): %w", address, err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return fmt.Errorf("could not connect to %s; check the address and that the server is running: %w", address, op.Err)
	}
	return fmt.Errorf("could not fetch %s: %w", address, err)
}
