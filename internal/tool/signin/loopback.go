// Package signin is OAuth for a program on a person's own machine: the loopback redirect, and tokens kept and refreshed.
package signin

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const patience = 5 * time.Minute

// Show brings a consent page's address to the person.
type Show func(address string)

// Loopback catches the redirect that ends a sign-in. It serves one sign-in.
type Loopback struct{ listener net.Listener }

// Listen opens a port on 127.0.0.1; 0 takes any.
func Listen(port int) (*Loopback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("there is no port for the sign-in to come back to: %w", err)
	}
	return &Loopback{listener}, nil
}

// URL is the address to redirect to.
func (l *Loopback) URL() string { return "http://" + l.listener.Addr().String() }

// Close frees the port.
func (l *Loopback) Close() { _ = l.listener.Close() }

// Await shows the consent page, and returns the query of the redirect that carries the page's state.
func (l *Loopback) Await(ctx context.Context, consentURL string, show Show) (url.Values, error) {
	consent, err := url.Parse(consentURL)
	if err != nil || consent.Scheme != "https" && consent.Scheme != "http" || consent.Query().Get("state") == "" {
		return nil, fmt.Errorf("%.100q is not the address of a consent page", consentURL)
	}
	state := []byte(consent.Query().Get("state"))
	arrived := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if subtle.ConstantTimeCompare([]byte(query.Get("state")), state) != 1 {
			http.Error(w, "This is not the sign-in that errand is waiting for.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "errand has your answer. Close this tab, and see the terminal for the result.")
		select {
		case arrived <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(l.listener) }()
	defer func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // lets the page above reach the browser
		_ = server.Close()
	}()

	show(consentURL)
	select {
	case query := <-arrived:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused: %.200q", cmp.Or(query.Get("error_description"), query.Get("error"), "no code came back"))
		}
		return query, nil
	case <-time.After(patience):
		return nil, errors.New("nobody signed in within five minutes")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
